// Judges a solve: how far it is from exact, and what overlap the step would leave.
// CPU twin: `guard.rs`.
//
// A listed pair stays at least `gap + step × parting speed` apart all along its straight path.
// Any other pair can only meet if a grain leaves its envelope, so only those grains are traced.

// Returns whether the contact is loaded, its load, and its load times its squared slip speed.
fn check_contact(tile: u32, number: u32) -> vec3f {
    let row = load_row(number);
    let impulse = load_impulse(number).current;
    let grains = vec2u(tile * GPU_TILE + owner_slot(row), load_pair(row.pair).other);
    let owner = load_motion(grains.x);
    let other = motion_of(grains.y);
    let radius = min(load_place(grains.x).radius, load_place(select(grains.y, grains.x, grains.y == NONE)).radius);

    let velocity = owner.velocity - other.velocity;
    let end_gap = row.gap + plan.step * dot(velocity, row.normal);
    raise_real(TALLY_OVERLAP, -end_gap / radius);
    raise(TALLY_TOO_DEEP, u32(end_gap < min(row.gap, -radius * params.overlap_limit)));

    let gain = PUBLISHED_GAIN / (owner.inverse_mass + other.inverse_mass);
    let error = (impulse - project(impulse, row, contact_velocity(owner, other, row.normal), gain, 1.0)) / gain;
    let along = dot(error, row.normal);
    raise_real(TALLY_RESIDUAL, sqrt(max(along * along, squared(error) - along * along)));

    let pressure = dot(impulse, row.normal);
    return vec3f(f32(pressure > 0.0), pressure, pressure * squared(velocity));
}

// One workgroup a tile.
@compute @workgroup_size(GPU_TILE)
fn check_contacts(thread: Thread) {
    let number = group_number(thread.group);
    if number >= params.tiles { return; }
    let tile = load_tile(number);
    var sums = vec3f();
    for (var row = tile.first_row + thread.lane; row < tile.end_row; row += GPU_TILE) {
        sums += check_contact(number, row);
    }
    let total = workgroup_sum(thread.lane, vec4f(sums, 0.0));
    if thread.lane == 0u {
        // An f32 counts a tile's contacts exactly, but not a large bed's.
        atomicAdd(&tally[TALLY_LOADED], u32(total.x));
        store_partial(number, total);
    }
}

// The deepest overlap with anything unlisted, of a grain that ends `excess` beyond its envelope.
fn trace(place: Place, moved: vec3f, travel: vec3f, excess: f32) -> f32 {
    var overlap = 0.0;
    // Of two grains that both left, the one that went farther finds the other.
    let reach = reach_of(place) + 2.0 * excess;
    for (var level = 0u; level <= plan.top_level; level++) {
        for (var walk = walk_around(place, reach, level); is_walking(walk); walk = walk_on(walk)) {
            let grains = grains_at(walk);
            for (var other = grains.x; other < grains.y; other++) {
                let near = load_place(other);
                if within_reach(place, near) { continue; }
                let offset = between(place, near) + (moved - load_grain(other).moved);
                let path = travel - plan.step * load_motion(other).velocity;
                let closest = length(offset + share_until_touch(offset, path, 0.0) * path);
                overlap = max(overlap, (place.radius + near.radius - closest) / min(place.radius, near.radius));
            }
        }
    }
    for (var number = 0u; number < params.faces; number++) {
        let away = away_from(seen_from(load_face(number), place), vec3f());
        if away.distance >= reach_of(place) {
            overlap = max(overlap, 1.0 - (away.distance + dot(away.normal, moved + travel)) / place.radius);
        }
    }
    return overlap;
}

// One thread a grain.
@compute @workgroup_size(GPU_TILE)
fn check_grains(thread: Thread) {
    let index = thread_number(thread);
    if index >= params.grains { return; }
    let place = load_place(index);
    let motion = load_motion(index);
    let moved = load_grain(index).moved;
    let travel = plan.step * motion.velocity;
    let excess = length(moved + travel) - place.envelope;
    let sane = is_finite(motion.velocity) && is_finite(motion.spin)
        && length(travel) < MAX_SOLVED_TRAVEL * params.radius
        && length(vec3f(place.anchor) + moved + travel) < POSITION_RANGE;
    if !sane {
        raise(TALLY_FAULT, FAULT_DIVERGED);
    } else if excess <= 0.0 {
        return;
    } else if level_of(reach_of(place), plan.cell) > 0u || 2.0 * excess > f32(plan.cell) {
        // A long trace, or one among much smaller grains, costs more than a new search.
        raise(TALLY_MISSED_PAIR, 1u);
    } else {
        let overlap = trace(place, moved, travel, excess);
        raise_real(TALLY_OVERLAP, overlap);
        raise(TALLY_MISSED_PAIR, u32(overlap > params.overlap_limit));
        check_loops();
    }
}
