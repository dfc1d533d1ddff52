// The loads on the walls, and their maps. Nothing here changes the motion of a grain.
// CPU twin: `measure/loads.rs`.

// An impulse on a wall, and its moment. In the log, their `w` hold a piston's travel and speed.
// Before that, the first `w` is the engine's `surface_work`.
struct WallLoad {
    linear: vec4f,
    angular: vec4f,
}

// The impulse on a row's owner, less the attraction.
fn net_impulse(number: u32) -> vec3f {
    return load_impulse(number).current - load_attraction(number) * load_row(number).normal;
}

// A row's impulse and torque as they count in loads, with those of its collisions. The force on a
// rigid grain in a nip is undefined, and does not count.
fn counted_load(number: u32) -> CollisionSum {
    var load = CollisionSum();
    if HAS_COLLISIONS && plan.kind == PASS_MAIN {
        load = load_collision_sum(number);
    }
    if !is_undefined(number) {
        load.impulse += net_impulse(number);
        load.torque += torque_of(number);
    }
    return load;
}

// The normal force times the sliding distance, from the work of friction as the slip goes from
// `before` to `after`. It is exact wherever in a step the sliding ends.
fn wear_of(normal_impulse: f32, tangential: vec3f, friction: f32, before: vec3f, after: vec3f) -> f32 {
    let slip = (before + after) / 2.0;
    let from_work = max(-dot(tangential, slip) / max(friction, TINY), 0.0);
    return select(normal_impulse * length(slip), from_work, friction > 0.0);
}

// What a row with this `load` adds to a wall's `surface_work`. `lever` leads from the pivot to the contact.
fn surface_work(wall: u32, number: u32, load: CollisionSum, lever: vec3f) -> f32 {
    if !HAS_DRIFT { return 0.0; }
    var work = dot(load.impulse, belt_velocity(frames[wall], load_row(number).normal));
    if HAS_COLLISIONS && load.energy > 0.0 {
        // A collision meets the wall at its mean velocity over the step.
        let shaking = shaking_at(load_wall_motion(wall), plan.time, lever);
        work += plan.step / 2.0 * dot(load_collision_sum(number).impulse, shaking);
    }
    return work;
}

// The impulse of a grain on one wall, and its moment about the wall's torque centre.
fn load_on_wall(grain: u32, wall: u32) -> WallLoad {
    var load = WallLoad();
    let contacts = contacts_of(grain);
    // Walls come after the pairs.
    for (var position = contacts.y; position > contacts.x; position--) {
        let number = load_contact_row(position - 1u);
        let partner = partner_in(grain, number);
        if precedes_walls(partner) { break; }
        if partner.other != NONE || partner.wall != wall { continue; }
        let place = load_place(grain);
        let frame = frames[wall];
        let point =
            point_of(place, load_grain(grain).moved + place.radius * arm_in_row(number));
        let lever = from_origin(frame, image_by(frame, point, vec3f())) + frame.arm - frame.torque_center;
        let counted = counted_load(number);
        load.linear -= vec4f(counted.impulse, -surface_work(wall, number, counted, lever + frame.torque_center));
        load.angular -= vec4f(cross(lever, counted.impulse) + counted.torque, 0.0);
    }
    return load;
}

fn sum_loads(lane: u32, load: WallLoad) -> WallLoad {
    return WallLoad(workgroup_sum(lane, load.linear), workgroup_sum(lane, load.angular));
}

// The load on the wall or fixed group of this `number` over all tiles, for lane 0.
fn total_load(lane: u32, number: u32) -> WallLoad {
    var load = WallLoad();
    for (var tile = lane; tile < plan.tiles; tile += GPU_TILE) {
        let part = load_tile_load(number * plan.tiles + tile);
        load = WallLoad(load.linear + part.linear, load.angular + part.angular);
    }
    return sum_loads(lane, load);
}

// What an `entry` of the log becomes with a pass's `load`.
fn logged_load(entry: u32, load: WallLoad) -> WallLoad {
    if !adds_to_log() { return load; }
    let earlier = load_wall_log(entry);
    return WallLoad(load.linear + earlier.linear, load.angular + earlier.angular);
}

// A bit for each wall that the tile touches.
var<workgroup> touched_walls: array<atomic<u32>, MAX_WALLS / 32u>;

// All lanes of the tile's workgroup must call it.
fn sum_tile_loads(tile: u32, lane: u32) {
    if lane < MAX_WALLS / 32u {
        atomicStore(&touched_walls[lane], 0u);
    }
    workgroupBarrier();
    let grain = tile * GPU_TILE + lane;
    let contacts = contacts_of(grain);
    for (var position = contacts.y; position > contacts.x; position--) {
        let partner = partner_in(grain, load_contact_row(position - 1u));
        if precedes_walls(partner) { break; }
        if partner.other == NONE && partner.wall < uniforms.walls {
            atomicOr(&touched_walls[partner.wall / 32u], 1u << (partner.wall % 32u));
        }
    }
    for (var first = 0u; first < uniforms.walls; first += 32u) {
        let touched = workgroupUniformLoad(&touched_walls[first / 32u]);
        for (var wall = first; wall < min(first + 32u, uniforms.walls); wall++) {
            var load = WallLoad();
            if extractBits(touched, wall - first, 1u) != 0u {
                load = sum_loads(lane, load_on_wall(grain, wall));
            }
            if lane == 0u {
                store_tile_load(wall * plan.tiles + tile, load);
            }
        }
    }
}

// It also moves a piston on. All lanes of a workgroup must call it.
fn log_wall_load(wall: u32, lane: u32) {
    let total = total_load(lane, wall);
    if lane != 0u || plan.separating != 0u { return; }
    var motion = load_wall_motion(wall);
    motion.piston_speed = frames[wall].speed;
    motion.piston_travel += plan.travel * motion.piston_speed;
    store_wall_motion(wall, motion);
    raise_real(TALLY_PISTON_SPEED, abs(motion.piston_speed));
    let entry = plan.log_entry * uniforms.walls + wall;
    store_work_log(entry, vec4f(total.linear.w + select(0.0, load_work_log(entry).x, adds_to_log())));
    var load = logged_load(entry, total);
    load.linear.w = motion.piston_travel;
    load.angular.w = motion.piston_speed;
    store_wall_log(entry, load);
}

// What a contact adds to its triangle of a wall's map: normal impulse, impact energy, wear load.
fn mark_of(index: u32, grain: Grain, number: u32) -> vec3f {
    let row = load_row(number);
    let counted = counted_load(number);
    let of_collisions = vec3f(dot(counted.impulse, row.normal), counted.energy, counted.wear);
    if is_undefined(number) { return of_collisions; }
    let impulse = load_impulse(number);
    let normal_impulse = dot(impulse.current, row.normal);
    let drift = drift_of(number, row, false).velocity;
    let start = start_motion(index, grain);
    let offset = surplus_of(index) - drift;
    let before = contact_velocity(start, Motion(), -arm_in_row(number)) + offset - plan.span * plan.gravity;
    let after = contact_velocity(load_motion(index), Motion(), -arm_in_row(number)) + offset;
    let tangential = across(impulse.current, row.normal);
    let slips = mat2x3f(across(before, row.normal), across(after, row.normal));
    let wear = wear_of(normal_impulse, tangential, row.friction, slips[0], slips[1]);

    let speed2 = landing_speed2(row, drift - start.velocity, 1.0);
    let energy = select(0.0, 0.5 * speed2 / grain.inverse_mass / (1.0 + load_row_shifts(number).sharers), lands(number));
    return of_collisions + vec3f(0.0, energy, wear);
}

// One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn mark_walls(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains || plan.separating != 0u { return; }
    let grain = load_grain(index);
    var position = contacts_of(index).y;
    for (var n = load_last_wall_contact(index); n != NONE; n = load_wall_contact(n).earlier) {
        position--;
        let contact = load_wall_contact(n);
        // Parts have no maps.
        if contact.wall >= uniforms.walls { continue; }
        let first = frames[contact.wall].first_sum;
        if first == NONE { continue; }
        let number = load_contact_row(position);
        let mark = mark_of(index, grain, number);
        let frame = frames[contact.wall];
        let place = load_place(index);
        let point = local(frame, point_of(place, grain.moved + place.radius * arm_in_row(number)));
        let triangle = (first - first_map_sum()) / 3u + contact.triangle;
        add_to_sums(first + 3u * contact.triangle, 3u, vec4f(mark, 0.0));
        add_to_sums(first_impulse_sum(triangle), 3u, vec4f(-counted_load(number).impulse * frame.rotation, 0.0));
        add_to_sums(first_center_sum(triangle), 4u, max(mark.x, 0.0) * vec4f(point, 1.0));
    }
}
