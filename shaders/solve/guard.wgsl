// Measures how far a solve is from exact, and what overlap the step would leave.
// CPU twin: `solve/guard.rs`.
//
// An active contact stays at least `gap + step × parting speed` apart all along its straight path.
// Any other pair can only meet if a grain leaves its envelope. So only those grains are traced, and
// those whose contacts with a curved wall hold only nearby.

// Notes the overlap that a contact of this `radius` would end with, from its `gaps` before and after
// the step. Returns how much more it may.
fn check_gaps(gaps: vec2f, radius: f32) -> f32 {
    let allowed = min(gaps.x, -radius * uniforms.overlap_limit);
    raise_real(TALLY_OVERLAP, -gaps.y / radius);
    raise(TALLY_TOO_DEEP, u32(gaps.y < allowed));
    return gaps.y - allowed;
}

fn gives_relief(kind: u32) -> bool {
    return uniforms.gives_relief != 0u && kind == PASS_MAIN;
}

// Lowers the bias of a row that may overlap by only so much `room` more, if that is within
// RELIEF_ZONE. The CPU's `relieved_bias` explains why.
fn give_relief(number: u32, row: Row, room: f32, radius: f32) {
    let limit = radius * uniforms.overlap_limit;
    let intrusion = RELIEF_ZONE * limit - room;
    if gives_relief(plan.kind) && intrusion > 0.0 {
        let lowered = row.bias - (RELIEF_DEPTH * limit + intrusion) / plan.travel;
        set_real(number, WORD_BIAS, max(lowered, min(row.bias, -limit / plan.travel)));
    }
}

// The largest residual of the contacts that this thread has checked, and that contact's owner.
var<private> worst_residual2: f32;
var<private> worst_grain: u32;

// Returns whether the contact is loaded, its load, and its load times its squared slip speed.
fn check_contact(tile_number: u32, tile: Tile, number: u32) -> vec3f {
    let row = load_row(number);
    let impulse = load_impulse(number).current;
    let grains = vec2u(tile_number * GPU_TILE + owner_slot(row), partner_of(tile_number, row).other);
    let motions = solved_in_row(tile_number, tile, number, row);
    let owner = motions.owner;
    let other = motions.other;
    let radius = min(size_of_grain(grains.x), size_of_grain(select(grains.y, grains.x, grains.y == NONE)));

    let drift = drift_of(number, row, false).velocity;
    let velocity = owner.velocity - other.velocity - drift;
    let state = select(NOT_LANDED, load_impulse(number).rebound, HAS_LAWS);
    let yielding = yields(number);
    raise(TALLY_NIPPED, u32(yielding || state == WEDGED));
    let normal_impulse = dot(impulse, row.normal);
    let true_gaps = row.gap + vec2f(0.0, plan.travel * dot(velocity, row.normal));
    let gaps = rigid_gaps(number, true_gaps, radius, normal_impulse);
    if yielding {
        // More sweeps can hold a wedged contact only until it yields.
        let is_too_deep = gaps.y < min(gaps.x, -radius * uniforms.overlap_limit);
        raise(TALLY_WEDGE_TOO_DEEP, u32(state == WEDGED && is_too_deep));
    } else {
        let room = check_gaps(gaps, radius);
        if state != WEDGED {
            give_relief(number, row, room, radius);
        }
        note_worst_overlap(grains.x, -gaps.y / radius);
    }

    let gain = published_gain(owner, other);
    let surface_velocity = contact_velocity(owner, other, row.normal) - drift;
    let error = (impulse - project_row(number, impulse, row, surface_velocity, vec2f(gain))) / gain;
    let along = dot(error, row.normal);
    let residual2 = max(along * along, squared(error) - along * along);
    worst_grain = select(worst_grain, grains.x, residual2 > worst_residual2);
    worst_residual2 = max(worst_residual2, residual2);

    if HAS_TORQUE {
        let of_torque =
            torque_residual2(number, row, max(normal_impulse, 0.0), motions);
        worst_residual2 = max(worst_residual2, of_torque);
    }
    let load = select(normal_impulse, 0.0, yielding || state == WEDGED);
    return vec3f(f32(normal_impulse > 0.0), load, load * squared(velocity));
}

// All lanes must call it.
fn check_contacts(number: u32, lane: u32) {
    let tile = load_tile(number);
    var sums = vec3f();
    for (var row = tile.first_row + lane; row < tile.end_row; row += GPU_TILE) {
        sums += check_contact(number, tile, row);
    }
    raise_together(TALLY_RESIDUAL, sqrt(worst_residual2));
    if worst_residual2 > 0.0 {
        note_worst_residual(worst_grain, worst_residual2);
    }
    let total = workgroup_sum(lane, vec4f(sums, 0.0));
    if lane == 0u {
        // An f32 counts a tile's contacts exactly, but not a large bed's.
        atomicAdd(&tally[TALLY_LOADED], u32(total.x));
        store_partial(number, total);
    }
}

// The deepest overlap of a grain with one that it has no contact with, on their straight paths.
fn unlisted_overlap(place: Place, grain: Grain, travel: vec3f, other: u32) -> f32 {
    let near = load_place(other);
    let theirs = load_grain(other);
    if is_gone(theirs) || (within_reach(place, near) && envelopes_touch(place, grain, other)) { return 0.0; }
    let offset = between(place, near) + (grain.moved - theirs.moved);
    let path = travel - plan.travel * solved_motion(other).velocity;
    let closest = length(offset + share_until_touch(offset, path, 0.0) * path);
    return (place.radius + near.radius - closest) / min(place.radius, near.radius);
}

// The deepest such overlap of a grain that ends `excess` beyond its skin, or else within it.
fn trace(place: Place, grain: Grain, travel: vec3f, excess: f32) -> f32 {
    var overlap = 0.0;
    for (var level = 0u; level <= plan.top_level; level++) {
        // Of two grains that both left, the one that went farther finds the other.
        let span = span_of(reach_of(place) + 2.0 * excess, level);
        let images = images_of(place, span);
        for (var n = 0; n < images.total; n++) {
            var walk = walk_around(place, image_number(images, n), span, level);
            for (; is_walking(walk); walk = walk_on(walk)) {
                let grains = grains_at(walk);
                for (var other = grains.x; other < grains.y; other++) {
                    overlap = max(overlap, unlisted_overlap(place, grain, travel, other));
                }
            }
        }
    }
    return overlap;
}

// Measures a grain's overlap along its path with the walls' true shapes, rather than their planes.
fn trace_walls(grain: u32, place: Place, moved: vec3f, travel: vec3f) {
    let point = point_of(place, moved);
    // Of a convex grain this follows the largest sphere within, which no wall may pass through.
    var radius = place.radius;
    if HAS_CONVEX {
        let solid = surface_of(grain, vec3f());
        radius = solid.size * solid.shape.thickness;
    }
    for (var wall = first_wall(grain); wall != NONE; wall = next_wall(grain, wall + 1u)) {
        let frame = frame_of(wall);
        let overrun = plan.travel * unexpected_motion(frame, from_origin(frame, point)).linear;
        let path = local_travel(frame, point, travel - overrun, frame.speed);
        if frame.shape == SHAPE_EMPTY || length(path) < SHORT_TRAVEL * place.radius { continue; }
        let overlap = overlap_along(frame, local(frame, point), path, radius);
        let added = overlap - elastic_wall_overlap(grain, overlap, place.radius);
        raise_real(TALLY_OVERLAP, added);
        note_worst_overlap(grain, added);
        if added > uniforms.overlap_limit + uniforms.wall_tolerance
            && overlap > overlap_along(frame, local(frame, point), vec3f(), radius)
        {
            raise(TALLY_MISSED_PAIR, 1u);
            raise(TALLY_MISSED_WALL, 1u);
        }
    }
}

fn check_grain(index: u32) {
    let place = load_place(index);
    let motion = note_motion(index);
    let grain = load_grain(index);
    if is_gone(grain) { return; }
    let travel = plan.travel * motion.velocity;
    let sane = is_finite(motion.velocity) && is_finite(motion.spin)
        && length(travel) < MAX_SOLVED_TRAVEL * uniforms.radius
        && length(vec3f(place.anchor) + grain.moved + travel) < POSITION_RANGE;
    if !sane {
        raise(TALLY_FAULT, FAULT_DIVERGED);
        return;
    }
    if is_instant() { return; }
    let turn = plan.travel * length(motion.spin) / place.radius;
    if is_member(grain) && turn > TURN_EXCESS * MAX_CLUMP_TURN {
        raise(TALLY_OVERSHOT, 1u);
    }
    let escapes = length(travel) > grain.envelope;
    if escapes {
        let excess = max(length(grain.moved + travel) - place.skin, 0.0);
        let cell = f32(plan.cell);
        // A long trace, or one among much smaller grains, costs more than a new search.
        if 2.0 * excess > cell || 2.0 * place.radius + length(travel) > MAX_TRACED_CELLS * cell {
            raise(TALLY_MISSED_PAIR, 1u);
            return;
        }
        let overlap = trace(place, grain, travel, excess);
        raise_real(TALLY_OVERLAP, overlap);
        note_worst_overlap(index, overlap);
        raise(TALLY_MISSED_PAIR, u32(overlap > uniforms.overlap_limit));
    }
    if (escapes || (grain.flags & ON_PATH) != 0u) && !is_ghost(grain) && !is_in_nip(index) {
        trace_walls(index, place, grain.moved, travel);
    }
}

// One workgroup per tile. The first threads also check that no piston goes farther than expected.
@compute @workgroup_size(GPU_TILE)
fn guard(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group_id) >= plan.tiles { return; }
    check_contacts(group_number(group_id), lane);
    let index = thread_number(Thread(group_id, lane));
    if HAS_PISTONS && index < uniforms.walls {
        let overrun = plan.travel * (abs(frames[index].speed) - abs(frames[index].expected_speed));
        raise(TALLY_MISSED_PAIR, u32(overrun > ENVELOPE_MARGIN * uniforms.radius));
    }
    if index < plan.grains {
        check_grain(index);
    }
    check_loops();
}
