// Applies gravity, then finds each contact's normal, gap and allowed closing speed.
// CPU twin: `build_contacts.rs`.
//
// A normal is taken where the free motion first touches, or comes closest. Any normal bounds a
// half-space that keeps the pair apart, and this one leaves a near miss alone.

// One thread a grain.
@compute @workgroup_size(GPU_TILE)
fn apply_gravity(thread: Thread) {
    let index = thread_number(thread);
    if index >= params.grains { return; }
    let motion = free_motion(load_grain(index), load_share(index).copies);
    store_motion(index, motion);
    store_predicted(index, motion);
}

fn store_geometry(number: u32, contact: Away) {
    var row = load_row(number);
    row.normal = contact.normal;
    row.gap = contact.distance;
    store_row(number, row);
}

// One thread a supplied contact.
@compute @workgroup_size(GPU_TILE)
fn place_supplied(thread: Thread) {
    if thread_number(thread) >= params.supplied { return; }
    let contact = load_supplied(thread_number(thread));
    store_geometry(load_pair(contact.pair).row, Away(contact.normal, contact.gap));
}

// One thread a grain. Its faces come last among the pairs that the search found.
@compute @workgroup_size(GPU_TILE)
fn place_faces(thread: Thread) {
    let index = thread_number(thread);
    let pairs = pairs_of(index);
    for (var p = pairs.y; p > pairs.x; p--) {
        let pair = load_pair(p - 1u);
        if pair.key < FACE_KEY { break; }
        if pair.key >= SUPPLIED_KEY { continue; }
        let place = load_place(index);
        let face = seen_from(load_face(pair.key - FACE_KEY), place);
        let landed = load_impulse(pair.row).rebound >= 0.0;
        let held = load_row(pair.row).normal;
        store_geometry(pair.row, face_contact(face, load_grain(index), place.radius, landed, held));
    }
}

// A contact that has just `landed` ends its impact along the `held` normal.
fn face_contact(face: NearFace, grain: Grain, radius: f32, landed: bool, held: vec3f) -> Away {
    let away = away_from(face, grain.moved);
    let nearest = Away(away.normal, away.distance - radius);
    if !face.is_panel {
        return nearest;
    }
    // The nearest face, edge or corner is endless along the axes where its normal is zero.
    let travel = plan.step * free_motion(grain, 1u).velocity;
    let across = select(vec3f(), travel, away.normal != vec3f());
    let share = share_until_touch(away.distance * away.normal, across, radius);
    let normal = select(away_from(face, grain.moved + share * travel).normal, held, landed);
    let support = select(face.low, face.high, normal > vec3f());
    let gap = dot(grain.moved - support, normal) - radius;
    // Past a corner the half-space may already hold the grain; the nearest point's never does.
    if gap < min(nearest.distance, 0.0) {
        return nearest;
    }
    return Away(normal, gap);
}

// A contact's two grains, seen together.
struct Meeting {
    offset: vec3f,           // from the other's centre to the owner's
    touch: f32,              // the sum of the radii
    radius: f32,             // the smaller
    surface: vec2f,          // friction and restitution
    owner: Motion,
    other: Motion,
}

fn meeting_of(owner: u32, pair: Pair) -> Meeting {
    let place = load_place(owner);
    let grain = load_grain(owner);
    let surface = min(materials[grain.material], materials[pair.partner % MAX_MATERIALS]).xy;
    var meeting = Meeting(vec3f(), 0.0, place.radius, surface, free_motion(grain, 1u), Motion());
    if pair.other != NONE {
        let near = load_place(pair.other);
        let other = load_grain(pair.other);
        meeting.offset = between(place, near) + (grain.moved - other.moved);
        meeting.touch = place.radius + near.radius;
        meeting.radius = min(place.radius, near.radius);
        meeting.other = free_motion(other, 1u);
    }
    return meeting;
}

// The closing speed that a gap allows; negative to undo an overlap.
fn allowed_closing(gap: f32, radius: f32) -> f32 {
    let depth = max(min(gap + radius * params.slop, 0.0), -radius * plan.recovery_depth);
    return select(depth * plan.recovery_rate, gap / plan.step, gap > 0.0);
}

// An impact lands without bouncing, and parts in the next step at the speed given here.
// `approach` is the closing speed at the step's start, and `fall` the acceleration that adds to it.
fn rebound_after(approach: f32, fall: f32, gap: f32, restitution: f32) -> f32 {
    let impact = sqrt(max(approach * approach + 2.0 * fall * max(gap, 0.0), 0.0));
    let parting = select(0.0, impact * restitution, approach > BOUNCE_SPEED * plan.speed_scale);
    return select(NOT_LANDED, parting, approach > LANDING_SPEED * plan.speed_scale);
}

// Returns the contact's squared speed before the solve, and its inverse mass times its squared
// normal impulse.
fn build_contact(tile: u32, number: u32) -> vec2f {
    var row = load_row(number);
    var impulse = load_impulse(number);
    let pair = load_pair(row.pair);
    let meeting = meeting_of(tile * GPU_TILE + owner_slot(row), pair);
    let velocity = meeting.owner.velocity - meeting.other.velocity;
    let landed = impulse.rebound >= 0.0;
    if pair.key < FACE_KEY {
        let travel = plan.step * velocity;
        let swept = meeting.offset + share_until_touch(meeting.offset, travel, meeting.touch) * travel;
        row.normal = select(swept / sqrt(max(squared(swept), TINY)), row.normal, landed);
        row.gap = dot(meeting.offset, row.normal) - meeting.touch;
    }

    // Gravity closes a contact only against a wall: two grains fall alike.
    let fall = select(0.0, -dot(plan.gravity, row.normal), pair.other == NONE);
    let half_step_fall = fall * plan.step / 2.0;
    let closing = -dot(velocity, row.normal);
    row.bias = allowed_closing(row.gap, meeting.radius);
    if impulse.rebound > 0.0 {
        row.bias = min(row.bias, min(half_step_fall - impulse.rebound, 0.0));
    }
    row.friction = select(meeting.surface.x, 0.0, plan.separating != 0u);
    let rebound = rebound_after(closing - half_step_fall, fall, row.gap, meeting.surface.y);
    impulse.next_rebound = select(rebound, NOT_LANDED, landed);
    impulse.current *= plan.carry;
    impulse.previous = impulse.current;
    store_row(number, row);
    store_impulse(number, impulse);

    let slip = contact_velocity(meeting.owner, meeting.other, row.normal) + closing * row.normal;
    let parting = row.bias - closing;
    let pressure = dot(impulse.current, row.normal);
    let inverse_mass = meeting.owner.inverse_mass + meeting.other.inverse_mass;
    return vec2f(max(parting * parting, squared(slip)), inverse_mass * pressure * pressure);
}

// One workgroup a tile.
@compute @workgroup_size(GPU_TILE)
fn build_contacts(thread: Thread) {
    let number = group_number(thread.group);
    if number >= params.tiles { return; }
    let tile = load_tile(number);
    var free_speed2 = 0.0;
    var load = 0.0;
    for (var row = tile.first_row + thread.lane; row < tile.end_row; row += GPU_TILE) {
        let measures = build_contact(number, row);
        free_speed2 = max(free_speed2, measures.x);
        load += measures.y;
    }
    raise_real(TALLY_FREE_SPEED, sqrt(free_speed2));
    store_tile_sum(thread, vec4f(load, 0.0, 0.0, 0.0));
}
