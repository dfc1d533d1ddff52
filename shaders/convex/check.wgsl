// The guard's check of convex grains where they end the step. CPU twin: `solve/check_convex.rs`.
//
// Their rows are linear in the turn, and leave out the corners that were not expected to come near.

// How a grain moves in the step.
struct GrainMove {
    travel: vec3f,
    sway: f32,               // the farthest that its turning moves a point of its surface
    angle: vec3f,
    escapes: bool,           // whether it leaves its envelope
}

fn move_of(index: u32) -> GrainMove {
    let motion = load_motion(index);
    let grain = load_grain(index);
    let travel = plan.travel * motion.velocity;
    let sway = f32(is_convex(grain)) * plan.travel * length(motion.spin);
    return GrainMove(travel, sway, plan.travel / load_place(index).radius * motion.spin, length(travel) > grain.envelope);
}

// Asks a grain's rows with this `key` to end higher than the lowest of them now does, for an overlap of this
// `depth` in radii. Returns whether it has any.
fn relieve_rows(owner: u32, key: u32, depth: f32) -> bool {
    let contacts = contacts_of(owner);
    let tile = owner / GPU_TILE;
    var lowest = UNBOUNDED;
    for (var position = contacts.x; position < contacts.y; position++) {
        let number = load_contact_row(position);
        let row = load_row(number);
        if row.key != key { continue; }
        let motions = solved_in_row(tile, load_tile(tile), number, row);
        let velocity = motions.owner.velocity - motions.other.velocity - drift_of(number, row, false).velocity;
        lowest = min(lowest, row.gap + plan.travel * dot(velocity, row.normal));
    }
    let rise = depth - (1.0 - RELIEF_DEPTH) * uniforms.overlap_limit;
    for (var position = contacts.x; position < contacts.y; position++) {
        let number = load_contact_row(position);
        let row = load_row(number);
        if row.key == key {
            let allowed = (row.gap - lowest - rise * smaller_size(load_row_shifts(number))) / plan.travel;
            set_real(number, WORD_BIAS, min(row.bias, allowed));
        }
    }
    return lowest < UNBOUNDED;
}

// Whether any of a grain's rows with this `key` yields, so that they may overlap, and whether all those are wedged.
fn yielding_rows(owner: u32, key: u32) -> vec2<bool> {
    var found = vec2(false, true);
    if !HAS_LAWS { return found; }
    let contacts = contacts_of(owner);
    for (var position = contacts.x; position < contacts.y; position++) {
        let number = load_contact_row(position);
        if load_row(number).key == key && yields(number) {
            found = vec2(true, found.y && load_impulse(number).rebound == WEDGED);
        }
    }
    return found;
}

// Notes the `overlaps` with which a grain and what has this `key` end and begin the step. One that was there
// before is left to the rows.
fn note_true_overlap(owner: u32, key: u32, overlaps: vec2f, escapes: bool) {
    let depth = overlaps.x;
    if depth <= uniforms.overlap_limit || overlaps.y > uniforms.max_overlap { return; }
    let yielding = yielding_rows(owner, key);
    raise(TALLY_WEDGE_TOO_DEEP, u32(all(yielding)));
    if yielding.x { return; }
    raise_real(TALLY_OVERLAP, depth);
    note_worst_overlap(owner, depth);
    if depth <= (uniforms.overlap_limit + uniforms.max_overlap) / 2.0 { return; }
    let is_relieved = gives_relief(plan.kind) && depth < MOST_RELIEVED * uniforms.overlap_limit
        && relieve_rows(owner, key, depth);
    raise(TALLY_TOO_DEEP, u32(is_relieved));
    raise(TALLY_OVERSHOT, u32(!is_relieved && !escapes));
    raise(TALLY_MISSED_PAIR, u32(!is_relieved && escapes));
    raise(TALLY_MISSED_WALL, u32(!is_relieved && escapes && key >= WALL_KEY));
}

fn check_convex_pair(owner: u32, other: u32) {
    let a = move_of(owner);
    let b = move_of(other);
    let size = min(size_of_grain(owner), size_of_grain(other));
    let offset = between(load_place(owner), load_place(other)) + (load_grain(owner).moved - load_grain(other).moved);
    let travel = a.travel - b.travel + plan.travel * flow_across(offset);
    let escapes = a.escapes || b.escapes;
    if !escapes && a.sway + b.sway + CHECKED_TRAVEL * length(travel) <= CHECKED_SWAY * uniforms.overlap_limit * size { return; }
    var overlaps = vec2f();
    // The start is measured only if the end is too deep.
    for (var share = 1.0; share == 1.0 || (share == 0.0 && overlaps.x > uniforms.overlap_limit); share -= 1.0) {
        let first = moved_solid(surface_of(owner, share * a.angle), offset + share * travel);
        let guess = normalize_or(offset, UP);
        let gap = separation_of(first, surface_of(other, share * b.angle), guess, -uniforms.overlap_limit * size).gap;
        overlaps += max(-gap / size, 0.0) * vec2f(share, 1.0 - share);
    }
    note_true_overlap(owner, load_grain(other).id, overlaps, escapes);
}

fn check_convex_wall(index: u32, wall: u32) {
    let frame = frame_of(wall);
    let own = move_of(index);
    let point = point_of(load_place(index), load_grain(index).moved);
    let overrun = plan.travel * unexpected_motion(frame, from_origin(frame, point)).linear;
    let travel = local_travel(frame, point, own.travel - overrun, frame.speed);
    let moves = own.escapes || own.sway + CHECKED_TRAVEL * length(travel) > CHECKED_SWAY * uniforms.overlap_limit * size_of_grain(index);
    if !moves || frame.shape == SHAPE_EMPTY || !may_reach(frame, point, load_place(index).radius + length(travel)) { return; }
    var overlaps = vec2f();
    for (var share = 1.0; share == 1.0 || (share == 0.0 && overlaps.x > uniforms.overlap_limit); share -= 1.0) {
        var solid = moved_solid(surface_of(index, share * own.angle), local(frame, point) + share * travel);
        solid.shape.axes = transpose(matrix_of(select(NO_TURN, frame.turn, share == 1.0)) * frame.rotation) * solid.shape.axes;
        search_around(frame, solid, 0.0);
        overlaps += max(-manifold.lowest / solid.size, 0.0) * vec2f(share, 1.0 - share);
    }
    note_true_overlap(index, WALL_KEY + wall, overlaps, own.escapes);
}

// One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn check_convex(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains || plan.separating != 0u || is_gone(load_grain(index)) { return; }
    let grain = load_grain(index);
    let pairs = load_pair_range(index);
    for (var p = pairs.x; p < pairs.y; p++) {
        let other = load_pair(p) & ~ACTIVE_PAIR;
        if is_convex_pair(grain, other) && may_meet(index, other) {
            check_convex_pair(index, other);
        }
    }
    if is_convex(grain) && meets_walls(grain) {
        for (var wall = first_wall(index); wall != NONE; wall = next_wall(index, wall + 1u)) {
            check_convex_wall(index, wall);
        }
    }
    check_loops();
}
