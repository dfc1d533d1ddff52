// Applies gravity, then finds each contact's normal, gap and allowed closing speed.
// CPU twin: `contacts/build_contacts.rs`.
//
// A normal is taken where the free motion first touches, or comes closest. Any normal bounds a
// half-space that keeps the pair apart, and this one leaves a near miss alone.

// One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn apply_gravity(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let motion = start_motion(index, load_grain(index));
    store_motion(index, motion);
    store_predicted(index, part_of(motion, parts_of(load_grain_copies(index))));
}

// What this step's forces have added to the velocity of a wall's body or piston.
fn lead_of(wall: u32, place: Place) -> vec3f {
    let frame = frame_of(wall);
    if HAS_PARTS && frame.body != NONE {
        let lever = frame.arm + from_origin(frame, point_of(place, vec3f()));
        let added = plus(motion_of_frame(frame), -1.0, motion_of_body(load_body(frame.body)));
        return motion_at(added, lever).linear;
    }
    if HAS_PISTONS && frame.inverse_mass > 0.0 {
        return plan.span * load_wall_motion(wall).piston_acceleration * frame.direction;
    }
    return vec3f();
}

// Stores a row's normal and gap. Until `build_contact` its bias holds the wall's rise, and its
// friction the `lead_of` the wall along the normal.
fn store_geometry(number: u32, plane: WallContact, rise: f32, lead: f32) {
    var row = load_row(number);
    row.bias = rise;
    row.friction = lead;
    row.normal = plane.normal;
    row.gap = plane.gap;
    store_row(number, row);
}

// One thread per supplied contact.
@compute @workgroup_size(GPU_TILE)
fn place_supplied(thread: Thread) {
    if thread_number(thread) >= uniforms.supplied { return; }
    let contact = load_supplied(thread_number(thread));
    if load_index_of(contact.grain) == NONE { return; }
    let pair = load_pair(contact.pair);
    var gap = contact.gap;
    if pair.other == NONE && contact.other != NONE {
        // Its other grain has left, so it forgets its load and stays wider than a step can close.
        gap = 64.0 * uniforms.radius + 4.0 * load_place(load_index_of(contact.grain)).skin;
        store_impulse(pair.row, Impulse(vec3f(), NOT_LANDED, vec3f(), NOT_LANDED));
        set_torque(pair.row, vec3f());
    }
    var lead = 0.0;
    if contact.other == NONE {
        lead = dot(lead_of(wall_of(pair), load_place(load_index_of(contact.grain))), contact.normal);
    }
    store_geometry(pair.row, WallContact(contact.normal, gap), 0.0, lead);
}

// One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn place_wall_contacts(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let grain = load_grain(index);
    let end = pairs_of(index).y;
    for (var p = end - wall_contact_count(grain); p < end; p++) {
        let row = load_pair(p).row;
        var plane = wall_contact_of(p);
        plane.gap += dot(plane.normal, grain.moved);
        // A grain that has landed on a bulge and slid off it ends its impact along the same normal.
        // Under the relaxed law the gap is no sign of that, since every sliding contact floats.
        let landed = keeps_normal(load_impulse(row)) && uniforms.relaxed == 0u;
        if landed && plane.gap > uniforms.slop * load_place(index).radius {
            plane = WallContact(load_row(row).normal, 0.0);
        }
        let lead = dot(lead_of(wall_of(load_pair(p)), load_place(index)), plane.normal);
        store_geometry(row, plane, rise_of(p, grain.moved), lead);
    }
    if HAS_LAWS {
        spread_nip(index, vec2u(end - wall_contact_count(grain), end));
    }
}

// The two sides of a contact. The other is a grain, a wall or a part.
struct ContactSides {
    offset: vec3f,           // from the other's centre to the owner's
    radius_sum: f32,         // 0 unless the other is a grain
    radius: f32,             // the smaller
    materials: vec2u,        // from `surface_entries`
    curvatures: vec2f,       // one over the radii; 0 for a wall
    owner: Motion,
    other: Motion,
    drift: Drift,
    has_collided: bool,      // either of them, in this step
    bounces_in_solve: bool,  // whether `resolve_impacts` leaves it to the solve
}

fn sides_of(owner: u32, pair: Pair, normal: vec3f) -> ContactSides {
    let place = load_place(owner);
    let grain = load_grain(owner);
    var sides = ContactSides();
    sides.radius = place.radius;
    sides.materials = surface_entries(grain, pair);
    sides.curvatures.x = 1.0 / place.radius;
    sides.owner = start_motion(owner, grain);
    sides.has_collided = has_collided(owner);
    sides.bounces_in_solve =
        is_bound(grain) || pair.key >= SUPPLIED_KEY || attracts(sides.materials);
    if pair.other != NONE {
        let near = load_place(pair.other);
        let other = load_grain(pair.other);
        sides.offset = between(place, near) + (grain.moved - other.moved);
        sides.radius_sum = place.radius + near.radius;
        sides.radius = min(place.radius, near.radius);
        sides.curvatures.y = 1.0 / near.radius;
        sides.other = start_motion(pair.other, other);
        sides.has_collided |= has_collided(pair.other);
        sides.bounces_in_solve |= is_bound(other);
        sides.drift =
            Drift(select(vec3f(), -strain_rate() * sides.offset, pair.key < WALL_KEY), NONE);
    } else if HAS_DRIFT {
        sides.drift = wall_drift(
            wall_of(pair),
            point_of(place, grain.moved),
            place.radius,
            normal,
            free_motion(grain).velocity,
        );
        sides.bounces_in_solve |= is_movable(frame_of(wall_of(pair)));
    }
    return sides;
}

// The path of a grain that has collided is bent, and `travel` is its chord. Returns whether only
// that chord passes through the other grain, so that the two have not met.
fn only_cuts(sides: ContactSides, travel: vec3f) -> bool {
    let offset = sides.offset;
    let radius_sum2 = sides.radius_sum * sides.radius_sum;
    let closing = dot(offset, travel);
    return sides.has_collided && closing < 0.0 && squared(offset + travel) > radius_sum2
        && closing * closing > squared(travel) * (squared(offset) - radius_sum2);
}

// Returns the contact's squared speed without the solve, and its squared load over its mass.
fn build_contact(tile: u32, number: u32) -> vec2f {
    var row = load_row(number);
    var impulse = load_impulse(number);
    let pair = load_pair(row.pair);
    let owner = tile * GPU_TILE + owner_slot(row);
    let sides = sides_of(owner, pair, row.normal);
    let velocity = sides.owner.velocity - sides.other.velocity - sides.drift.velocity;
    var drift = sides.drift;
    if HAS_PARTS && pair.other == NONE {
        let place = load_place(owner);
        let point = point_of(place, load_grain(owner).moved - place.radius * row.normal);
        drift.velocity -= build_body_row(number, wall_of(pair), point);
    }
    store_drift(number, drift);
    let landed = keeps_normal(impulse);
    let travel = plan.travel * velocity;
    let cuts = pair.key < WALL_KEY && !landed && only_cuts(sides, travel);
    if pair.key < WALL_KEY {
        // The normal is that of the first touch or the closest approach, or else of the end.
        let share = select(share_until_touch(sides.offset, travel, sides.radius_sum), 1.0, cuts);
        let swept = sides.offset + share * travel;
        row.normal = select(swept / sqrt(max(squared(swept), TINY)), row.normal, landed);
        row.gap = dot(sides.offset, row.normal) - sides.radius_sum;
    }

    // Gravity closes a contact only if one side is held: two free grains fall alike.
    let fall = dot(plan.gravity, row.normal)
        * (sign(sides.other.inverse_mass) - sign(sides.owner.inverse_mass));
    let closing = -dot(velocity, row.normal);
    let inverse_mass = sides.owner.inverse_mass + sides.other.inverse_mass;
    let falling = sign(sides.owner.inverse_mass) - sign(sides.other.inverse_mass);
    let lead = select(row.friction, 0.0, pair.key < WALL_KEY);
    let before = velocity - plan.span * falling * plan.gravity + lead * row.normal;
    let lift = select(row.bias, 0.0, pair.key < WALL_KEY) / plan.step;
    // A fixed grain that meets a body counts as one of the mean mass.
    let nonzero = select(inverse_mass, 1.0, inverse_mass == 0.0);
    let contact = NewContact(
        number, owner, pair, sides, row.normal, row.gap, before, closing - lead, fall, lift, nonzero,
    );

    impulse.current *= plan.carry;
    row.bias = bias_by_models(contact, impulse);
    if cuts {
        // Along the normal of the end, the gap is negative without any overlap.
        row.bias = (row.gap + max(sides.radius_sum - length(sides.offset), 0.0)) / plan.step;
    }
    row.friction = select(friction_between(sides.materials), 0.0, plan.separating != 0u);
    let attraction = build_models(contact, &impulse);
    impulse.previous = impulse.current;
    store_row(number, row);
    store_impulse(number, impulse);

    let slip = across(
        contact_velocity(sides.owner, sides.other, row.normal) - sides.drift.velocity, row.normal,
    );
    let parting = row.bias - closing;
    // A nip's load is not the weight of any grains, so it adds nothing to the load depth.
    let load = select(dot(impulse.current, row.normal) - attraction, 0.0, impulse.rebound <= WEDGED);
    return vec2f(max(parting * parting, squared(slip)), inverse_mass * load * load);
}

// One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn build_contacts(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if number >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    let tile = load_tile(number);
    var free_speed2 = 0.0;
    var load = 0.0;
    for (var row = tile.first_row + lane; row < tile.end_row; row += GPU_TILE) {
        let measures = build_contact(number, row);
        free_speed2 = max(free_speed2, measures.x);
        load += measures.y;
    }
    raise_together(TALLY_FREE_SPEED, sqrt(free_speed2));
    store_tile_sum(thread, vec4f(load, 0.0, 0.0, 0.0));
}
