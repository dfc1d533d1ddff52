// Applies gravity, then finds each contact's normal, gap and allowed closing speed.
// CPU twin: `build_contacts.rs`.
//
// A normal is taken where the free motion first touches, or comes closest. Any normal bounds a
// half-space that keeps the pair apart, and this one leaves a near miss alone.

// One thread a grain.
@compute @workgroup_size(GPU_TILE)
fn apply_gravity(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let motion = start_motion(index, load_grain(index));
    store_motion(index, motion);
    store_predicted(index, part_of(motion, parts_of(load_share(index))));
}

// What a wall's drift has beyond the velocity with which a body or piston began the step.
fn lead_of(wall: u32, place: Place) -> vec3f {
    let frame = frame_of(wall);
    if HAS_PARTS && frame.body != NONE {
        let lever = frame.arm + from_origin(frame, point_of(place, vec3f()));
        return motion_at(plus(motion_of_frame(frame), -1.0, motion_of_body(load_body(frame.body))), lever).linear;
    }
    if HAS_PISTONS && frame.inverse_mass > 0.0 {
        return plan.span * load_wall_motion(wall).piston_acceleration * frame.direction;
    }
    return vec3f();
}

// Until `build_contact` the row's bias holds the wall's rise, and its friction the lead.
fn store_geometry(number: u32, touch: WallContact, rise: f32, lead: f32) {
    var row = load_row(number);
    row.bias = rise;
    row.friction = lead;
    row.normal = touch.normal;
    row.gap = touch.gap;
    store_row(number, row);
}

// One thread a supplied contact.
@compute @workgroup_size(GPU_TILE)
fn place_supplied(thread: Thread) {
    if thread_number(thread) >= params.supplied { return; }
    let contact = load_supplied(thread_number(thread));
    if load_index_of(contact.grain) == NONE { return; }
    let pair = load_pair(contact.pair);
    var gap = contact.gap;
    if pair.other == NONE && contact.other != NONE {
        // Its other grain has left, so it forgets its load and stays wider than a step can close.
        gap = 64.0 * params.radius + 4.0 * load_place(load_index_of(contact.grain)).envelope;
        store_impulse(pair.row, Impulse(vec3f(), NOT_LANDED, vec3f(), NOT_LANDED));
        store_turning(pair.row, Turning());
    }
    var lead = 0.0;
    if contact.other == NONE {
        lead = dot(lead_of(wall_of(pair), load_place(load_index_of(contact.grain))), contact.normal);
    }
    store_geometry(pair.row, WallContact(contact.normal, gap), 0.0, lead);
}

// One thread a grain.
@compute @workgroup_size(GPU_TILE)
fn place_touches(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let grain = load_grain(index);
    let end = pairs_of(index).y;
    for (var p = end - touches_of(grain); p < end; p++) {
        let row = load_pair(p).row;
        var touch = load_touch(p);
        touch.gap += dot(touch.normal, grain.moved);
        // A grain that has landed on a bulge and slid off it ends its impact along the same normal.
        // Under the relaxed law the gap is no sign of that, since every sliding contact floats.
        let landed = load_impulse(row).rebound >= 0.0 && params.relaxed == 0u;
        if landed && touch.gap > params.slop * load_place(index).radius {
            touch = WallContact(load_row(row).normal, 0.0);
        }
        let lead = dot(lead_of(wall_of(load_pair(p)), load_place(index)), touch.normal);
        store_geometry(row, touch, rise_of(p, grain.moved), lead);
    }
    if HAS_LAWS {
        spread_nip(index, vec2u(end - touches_of(grain), end));
    }
}

// A contact's two grains, seen together.
struct Meeting {
    offset: vec3f,           // from the other's centre to the owner's
    touch: f32,              // the sum of the radii
    radius: f32,             // the smaller
    materials: vec2u,        // from `surface_entries`
    curvatures: vec2f,       // one over the radii; 0 for a wall
    owner: Motion,
    other: Motion,
    drift: Drift,
    has_collided: bool,      // either of them, in this step
    bounces_in_solve: bool,  // whether `collide` leaves its impacts alone
}

fn meeting_of(owner: u32, pair: Pair, normal: vec3f) -> Meeting {
    let place = load_place(owner);
    let grain = load_grain(owner);
    var meeting = Meeting();
    meeting.radius = place.radius;
    meeting.materials = surface_entries(grain, pair);
    meeting.curvatures.x = 1.0 / place.radius;
    meeting.owner = start_motion(owner, grain);
    meeting.has_collided = has_collided(owner);
    meeting.bounces_in_solve =
        is_bound(grain) || pair.key >= SUPPLIED_KEY || adhesion_between(meeting.materials) > 0.0;
    if pair.other != NONE {
        let near = load_place(pair.other);
        let other = load_grain(pair.other);
        meeting.offset = between(place, near) + (grain.moved - other.moved);
        meeting.touch = place.radius + near.radius;
        meeting.radius = min(place.radius, near.radius);
        meeting.curvatures.y = 1.0 / near.radius;
        meeting.other = start_motion(pair.other, other);
        meeting.has_collided |= has_collided(pair.other);
        meeting.bounces_in_solve |= is_bound(other);
        meeting.drift =
            Drift(select(vec3f(), -strain_rate() * meeting.offset, pair.key < WALL_KEY), NONE);
    } else if HAS_DRIFT {
        meeting.drift = wall_drift(
            wall_of(pair),
            point_of(place, grain.moved),
            place.radius,
            normal,
            free_motion(grain).velocity,
        );
        meeting.bounces_in_solve |= yields(frame_of(wall_of(pair)));
    }
    return meeting;
}

// The path of a grain that has collided is bent. If its chord, the `travel`, only cuts through the
// other grain, the two have not met.
fn only_cuts(meeting: Meeting, travel: vec3f) -> bool {
    let offset = meeting.offset;
    let touch2 = meeting.touch * meeting.touch;
    let closing = dot(offset, travel);
    return meeting.has_collided && closing < 0.0 && squared(offset + travel) > touch2
        && closing * closing > squared(travel) * (squared(offset) - touch2);
}

// The impulse of adhesion: the pull-off force, for as long as the gap stays in its range at the
// `parting` speed. Beside it, the squared speed that leaving that range takes from a rebound.
fn adhere(meeting: Meeting, gap: f32, parting: f32) -> vec2f {
    let force = adhesion_between(meeting.materials) / (meeting.curvatures.x + meeting.curvatures.y);
    let range = ADHESION_RANGE * meeting.radius;
    let left = max(range - gap, 0.0);
    let pull = force * plan.span * (left / max(max(plan.step * parting, left), TINY));
    let escape2 = 2.0 * force * range * (meeting.owner.inverse_mass + meeting.other.inverse_mass);
    return vec2f(select(pull, 0.0, plan.separating != 0u), escape2);
}

fn build_turning(number: u32, pair: Pair, meeting: Meeting) {
    let torque = plan.carry * load_turning(number).torque;
    let limits =
        surface_between(meeting.materials).zw / (meeting.curvatures.x + meeting.curvatures.y);
    let wall_spin = select(vec3f(), frame_of(wall_of(pair)).angular_velocity, pair.other == NONE);
    store_turning(
        number,
        Turning(torque, limits.x, torque, limits.y, wall_spin, 0.0, meeting.curvatures),
    );
}

// Returns the contact's squared speed before the solve, and its inverse mass times its squared
// pressure.
fn build_contact(tile: u32, number: u32) -> vec2f {
    var row = load_row(number);
    var impulse = load_impulse(number);
    let pair = load_pair(row.pair);
    let owner = tile * GPU_TILE + owner_slot(row);
    let meeting = meeting_of(owner, pair, row.normal);
    let velocity = meeting.owner.velocity - meeting.other.velocity - meeting.drift.velocity;
    var drift = meeting.drift;
    if HAS_PARTS && pair.other == NONE {
        let place = load_place(owner);
        let point = point_of(place, load_grain(owner).moved - place.radius * row.normal);
        drift.velocity -= build_grip(number, wall_of(pair), point);
    }
    store_drift(number, drift);
    let landed = impulse.rebound >= 0.0;
    let travel = plan.travel * velocity;
    let cuts = pair.key < WALL_KEY && !landed && only_cuts(meeting, travel);
    if pair.key < WALL_KEY {
        // The normal is that of the first touch or the closest approach, or else of the end.
        let share = select(share_until_touch(meeting.offset, travel, meeting.touch), 1.0, cuts);
        let swept = meeting.offset + share * travel;
        row.normal = select(swept / sqrt(max(squared(swept), TINY)), row.normal, landed);
        row.gap = dot(meeting.offset, row.normal) - meeting.touch;
    }

    // Gravity closes a contact only if one side is held: two free grains fall alike.
    let fall = dot(plan.gravity, row.normal)
        * (sign(meeting.other.inverse_mass) - sign(meeting.owner.inverse_mass));
    let closing = -dot(velocity, row.normal);
    let surface = surface_between(meeting.materials);
    let inverse_mass = meeting.owner.inverse_mass + meeting.other.inverse_mass;
    // A fixed grain that meets a body counts as one of the mean mass.
    let yielding = select(inverse_mass, 1.0, inverse_mass == 0.0);
    let falling = sign(meeting.owner.inverse_mass) - sign(meeting.other.inverse_mass);
    let lead = select(row.friction, 0.0, pair.key < WALL_KEY);
    let before = velocity - plan.span * falling * plan.gravity + lead * row.normal;
    impulse.current *= plan.carry;

    let approach = Approach(row.gap, meeting.radius, closing - lead, fall, surface.y);
    let lift = select(row.bias, 0.0, pair.key < WALL_KEY) / plan.step;
    let is_nipped = impulse.rebound <= NIPPED;
    let is_held = is_nipped && holds(dot(impulse.current, row.normal), yielding);
    let allowed = grain_closing(approach, length(across(before, row.normal)), is_nipped, is_held) - lift;
    row.bias = with_rebound(approach, allowed, lift, select(impulse.rebound, NOT_LANDED, HAS_LAWS));
    row.bias = left_to_bounce(approach, row.bias, impulse.rebound);
    if cuts {
        // Along the normal of the end, the gap is negative without any overlap.
        row.bias = (row.gap + max(meeting.touch - length(meeting.offset), 0.0)) / plan.step;
    }
    row.friction = select(surface.x, 0.0, plan.separating != 0u);

    let restitution = f32(HAS_IMPACTS && meeting.bounces_in_solve) * surface.y;
    var rebound = landing(approach, lift, select(restitution, 0.0, HAS_LAWS));
    var adhesion = vec2f();
    if HAS_ADHESION {
        adhesion = adhere(meeting, row.gap, dot(before, row.normal));
        rebound = min(rebound, sqrt(max(rebound * rebound - adhesion.y, 0.0)));
    }
    let pull = adhesion.x;
    let may_land = impulse.rebound == NOT_LANDED && !meeting.has_collided;
    impulse.next_rebound = select(NOT_LANDED, rebound, may_land);
    if HAS_LAWS {
        // The speed of a grain that has collided is a mean, which says nothing of energy.
        let counts = f32((plan.kind == PASS_MAIN) & !meeting.has_collided);
        var law = Law(0.0, 0.0, counts * restitution, UNLIMITED, yielding, meeting.radius, 0u, 0.0);
        let is_pressed_in = pair.key >= WALL_KEY && (load_grain(owner).traits & PRESSED_IN) != 0u;
        limit_force(&law, &impulse, row, strength_between(meeting.materials), is_pressed_in);
        recall_energy(&law, approach, counts * impulse.rebound, dot(before, row.normal), adhesion.y);
        store_law(number, law);
        raise(TALLY_LAWS_ACT, u32(law.stored > 0.0 || law.limit < UNLIMITED));
    }
    impulse.previous = impulse.current;
    store_row(number, row);
    store_impulse(number, impulse);
    store_pull(number, pull);
    if HAS_TURNING {
        build_turning(number, pair, meeting);
    }

    let slip = across(
        contact_velocity(meeting.owner, meeting.other, row.normal) - meeting.drift.velocity,
        row.normal,
    );
    let parting = row.bias - closing;
    // The load of a nip passes through no layers, so it counts in no depth.
    let pressure = select(dot(impulse.current, row.normal) - pull, 0.0, impulse.rebound <= WEDGED);
    return vec2f(max(parting * parting, squared(slip)), inverse_mass * pressure * pressure);
}

// One workgroup a tile.
@compute @workgroup_size(GPU_TILE)
fn build_contacts(thread: Thread) {
    let number = group_number(thread.group);
    if number >= plan.tiles { return; }
    let tile = load_tile(number);
    var free_speed2 = 0.0;
    var load = 0.0;
    for (var row = tile.first_row + thread.lane; row < tile.end_row; row += GPU_TILE) {
        let measures = build_contact(number, row);
        free_speed2 = max(free_speed2, measures.x);
        load += measures.y;
    }
    raise_together(TALLY_FREE_SPEED, sqrt(free_speed2));
    store_tile_sum(thread, vec4f(load, 0.0, 0.0, 0.0));
}
