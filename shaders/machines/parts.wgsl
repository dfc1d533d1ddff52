// The parts of bodies, as walls that grains can meet. CPU twin: `machines/wall_frame.rs`.

// The frame of a wall or part. The parts are numbered after the walls.
fn frame_of(wall: u32) -> WallFrame {
    if HAS_PARTS && wall >= uniforms.walls { return load_part_frame(wall - uniforms.walls); }
    return frames[wall];
}

// A part's body is expected to keep its motion, or that of the last solve. One thread per part.
@compute @workgroup_size(GPU_TILE)
fn place_parts(thread: Thread) {
    if thread_number(thread) >= uniforms.parts { return; }
    let part = load_part(thread_number(thread));
    let body = load_body(part.body);
    var motion = motion_of_body(body);
    if plan.separating != 0u {
        motion = Twist();
    } else if plan.widening != 0u {
        motion = load_solver_body(part.body).solved;
    }
    var frame = WallFrame();
    frame.rotation = matrix_of(quaternion_product(body.orientation, part.rotation));
    frame.turn = rotation(plan.step * motion.angular);
    frame.arm = rotated(body.orientation, part.origin);
    frame.anchor = body.anchor;
    frame.offset = body.offset + frame.arm;
    frame.shift = plan.step * motion.linear;
    frame.angular_velocity = motion.angular;
    frame.shape = part.shape;
    frame.first_node = part.first_node;
    frame.nodes = part.nodes;
    frame.rounding = part.rounding;
    frame.material = part.material;
    frame.first_sum = NONE;
    frame.body = part.body;
    frame.reach = part.reach;
    store_part_frame(thread_number(thread), frame);
}

// False only for a part that is farther than `radius` from `point`.
fn may_reach(frame: WallFrame, point: Point, radius: f32) -> bool {
    return !HAS_PARTS || frame.body == NONE
        || length(from_origin(frame, point)) < frame.reach + radius;
}

fn near_words() -> u32 {
    return (uniforms.parts + 31u) / 32u;
}

// Sets a bit for each part that the tile's grains may meet. One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn cull_parts(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group_number(group_id);
    if tile >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    let index = min(thread_number(thread), max(plan.grains, 1u) - 1u);
    let place = load_place(index);
    let grain = load_grain(index);
    let anchor = moved_by(point_of(place, vec3f()), grain.moved).anchor;
    empty_tile_box(lane);
    workgroupBarrier();
    // The guard traces a grain that leaves its envelope for no longer a way than this.
    let traced = MAX_TRACED_CELLS * f32(plan.cell) - 2.0 * place.radius;
    let reach = i32(place.radius + max(envelope_of(place, grain), traced)) + 3;
    widen_tile_box(anchor, reach);
    workgroupBarrier();
    for (var word = lane; word < near_words(); word += GPU_TILE) {
        var bits = 0u;
        for (var part = 32u * word; part < min(32u * word + 32u, uniforms.parts); part++) {
            let frame = load_part_frame(part);
            let origin = frame.anchor + vec3i(frame.offset);
            let nearest = Point(clamp(origin, tile_corner(0u), tile_corner(1u)), vec3f());
            let rates = length(frame.angular_velocity) + length(stretch_rate());
            let travel = length(carried(frame, nearest)) + 2.0 * plan.step * rates * frame.reach;
            bits |= u32(may_reach(frame, nearest, travel)) << (part % 32u);
        }
        store_near_part(tile * near_words() + word, bits);
    }
}

// The first wall from `first` on, or else the first such part near the grain's tile, or NONE.
fn next_wall(grain: u32, first: u32) -> u32 {
    if first < uniforms.walls { return first; }
    for (var part = first - uniforms.walls; HAS_PARTS && part < uniforms.parts; part = (part | 31u) + 1u) {
        let bits = load_near_part(grain / GPU_TILE * near_words() + part / 32u) >> (part % 32u);
        if bits != 0u { return uniforms.walls + part + countTrailingZeros(bits); }
    }
    return NONE;
}

// The first of those that a grain can meet. A fixed grain meets only parts.
fn first_wall(grain: u32) -> u32 {
    let is_fixed = HAS_FIXED && load_grain(grain).inverse_mass == 0.0;
    return next_wall(grain, select(0u, uniforms.walls, is_fixed));
}

// The motion that a frame has of its pivot, without a piston's.
fn motion_of_frame(frame: WallFrame) -> Twist {
    return Twist(frame.shift / plan.step, frame.angular_velocity);
}

// How much faster than expected a frame's body moves, at `offset` from its origin.
fn unexpected_motion(frame: WallFrame, offset: vec3f) -> Twist {
    if !HAS_PARTS || frame.body == NONE { return Twist(); }
    let excess = plus(load_solver_body(frame.body).solved, -1.0, motion_of_frame(frame));
    return motion_at(excess, frame.arm + offset);
}

// No part may go farther than the envelopes allow for. One thread per part.
@compute @workgroup_size(GPU_TILE)
fn check_parts(thread: Thread) {
    if thread_number(thread) >= uniforms.parts { return; }
    let frame = load_part_frame(thread_number(thread));
    let excess = unexpected_motion(frame, vec3f());
    let overrun = plan.travel * (length(excess.linear) + frame.reach * length(excess.angular));
    raise(TALLY_MISSED_PAIR, u32(overrun > ENVELOPE_MARGIN * uniforms.radius));
}
