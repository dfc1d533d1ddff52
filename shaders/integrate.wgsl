// Commits a solve: sums the wall loads, and moves and turns the grains. CPU twin: `integrate.rs`.

// The impulse of a grain on one wall.
fn load_on_wall(grain: u32, wall: u32) -> WallLoad {
    var load = WallLoad();
    let pairs = pairs_of(grain);
    // Walls come after the grains that the search found.
    for (var p = pairs.y; p > pairs.x; p--) {
        let pair = load_pair(p - 1u);
        if pair.key < FACE_KEY { break; }
        if pair.other != NONE || pair.partner / MAX_MATERIALS != wall { continue; }
        let place = load_place(grain);
        let impulse = -load_impulse(pair.row).current;
        let arm = place.offset + load_grain(grain).moved - place.radius * load_row(pair.row).normal;
        load.linear += vec4f(impulse, 0.0);
        load.angular += vec4f(cross(vec3f(place.anchor) + arm, impulse), 0.0);
    }
    return load;
}

fn sum_loads(lane: u32, load: WallLoad) -> WallLoad {
    return WallLoad(workgroup_sum(lane, load.linear), workgroup_sum(lane, load.angular));
}

// A bit for each wall that the tile touches.
var<workgroup> touched_walls: array<atomic<u32>, MAX_WALLS / 32u>;

// One workgroup a tile.
@compute @workgroup_size(GPU_TILE)
fn sum_tile_loads(thread: Thread) {
    let tile = group_number(thread.group);
    if tile >= params.tiles { return; }
    if thread.lane < MAX_WALLS / 32u {
        atomicStore(&touched_walls[thread.lane], 0u);
    }
    workgroupBarrier();
    let pairs = pairs_of(thread_number(thread));
    for (var p = pairs.y; p > pairs.x; p--) {
        let pair = load_pair(p - 1u);
        if pair.key < FACE_KEY { break; }
        let wall = pair.partner / MAX_MATERIALS;
        atomicOr(&touched_walls[wall / 32u], u32(pair.other == NONE) << (wall % 32u));
    }
    for (var first = 0u; first < params.walls; first += 32u) {
        let touched = workgroupUniformLoad(&touched_walls[first / 32u]);
        for (var wall = first; wall < min(first + 32u, params.walls); wall++) {
            var load = WallLoad();
            if extractBits(touched, wall - first, 1u) != 0u {
                load = sum_loads(thread.lane, load_on_wall(thread_number(thread), wall));
            }
            if thread.lane == 0u {
                store_tile_load(wall * params.tiles + tile, load);
            }
        }
    }
}

// One workgroup a wall.
@compute @workgroup_size(GPU_TILE)
fn log_wall_loads(thread: Thread) {
    let wall = group_number(thread.group);
    var load = WallLoad();
    for (var tile = thread.lane; tile < params.tiles; tile += GPU_TILE) {
        let part = load_tile_load(wall * params.tiles + tile);
        load.linear += part.linear;
        load.angular += part.angular;
    }
    load = sum_loads(thread.lane, load);
    if thread.lane == 0u {
        store_wall_log(plan.log_entry * params.walls + wall, load);
    }
}

// Lets the gap of a supplied contact follow the motion.
@compute @workgroup_size(GPU_TILE)
fn move_supplied(thread: Thread) {
    if thread_number(thread) >= params.supplied { return; }
    var contact = load_supplied(thread_number(thread));
    let owner = load_motion(load_index_of(contact.grain));
    let other = motion_of(index_or_none(contact.other));
    contact.gap += plan.step * dot(owner.velocity - other.velocity, contact.normal);
    store_supplied(thread_number(thread), contact);
}

// Only a contact that carried load has landed. One workgroup a tile.
@compute @workgroup_size(GPU_TILE)
fn note_landings(thread: Thread) {
    if group_number(thread.group) >= params.tiles { return; }
    let tile = load_tile(group_number(thread.group));
    for (var row = tile.first_row + thread.lane; row < tile.end_row; row += GPU_TILE) {
        var impulse = load_impulse(row);
        if impulse.rebound < 0.0 && impulse.next_rebound < 0.0 { continue; }
        let loaded = dot(impulse.current, load_row(row).normal) > 0.0;
        impulse.rebound = select(NOT_LANDED, impulse.next_rebound, loaded);
        store_impulse(row, impulse);
    }
}

// The exponential map. Its series serves small angles, for which a driver's sine is too coarse.
fn rotation(angle: vec3f) -> vec4f {
    let half2 = squared(angle) / 4.0;
    if half2 > 0.02 {
        let half_angle = sqrt(half2);
        return vec4f(angle * (0.5 * sin(half_angle) / half_angle), cos(half_angle));
    }
    let axis = angle * (0.5 - half2 * (1.0 / 12.0 - half2 / 240.0));
    return vec4f(axis, 1.0 - half2 * (0.5 - half2 / 24.0));
}

fn quaternion_product(a: vec4f, b: vec4f) -> vec4f {
    return vec4f(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

fn advanced(before: Grain, motion: Motion, radius: f32) -> Grain {
    var grain = before;
    grain.moved += plan.step * motion.velocity;
    if plan.separating != 0u {
        return grain;
    }
    let held_back = motion.velocity - free_motion(before, 1u).velocity;
    let flying = squared(held_back) < squared(FREE_FLIGHT * plan.span * plan.gravity);
    grain.lag = select(0.0, plan.lag, flying);
    grain.velocity = motion.velocity;
    grain.spin = motion.spin;
    let turn = rotation(motion.spin * (plan.step / radius));
    grain.orientation = normalize(quaternion_product(turn, before.orientation));
    return grain;
}

// Also sums kinetic energy, speeds and envelopes. One thread a grain.
@compute @workgroup_size(GPU_TILE)
fn move_grains(thread: Thread) {
    if group_number(thread.group) >= params.tiles { return; }
    let index = thread_number(thread);
    var sums = vec4f();
    if index < params.grains {
        let place = load_place(index);
        let grain = advanced(load_grain(index), load_motion(index), place.radius);
        store_grain(index, grain);

        let speed = length(grain.velocity);
        let speed2 = squared(grain.velocity + grain.lag * plan.gravity) + squared(grain.spin) / SPIN_RATIO;
        sums = vec4f(0.5 * speed2 / grain.inverse_mass, speed, place.envelope, 0.0);
        let gained_speed = length(params.gravity) * params.tick * f32(TICKS_PER_STEP);
        let room = place.envelope - length(grain.moved);
        raise_real(TALLY_TOP_SPEED, speed);
        raise_real(TALLY_URGENCY, select(1.0 / TINY, (speed + gained_speed) / room, room > 1e-9));
    }
    store_tile_sum(thread, sums);
}
