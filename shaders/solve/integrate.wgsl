// Commits a solve: moves and turns the grains, and removes those in a sink.
// CPU twin: `integrate.rs`.

// All that needs the grains where they were, and the rows as they were solved. One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn measure_tile(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group_id) >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    sum_tile_loads(group_number(group_id), lane);
    if thread_number(thread) >= plan.grains { return; }
    log_incidents(thread_number(thread));
    if uniforms.supplied > 0u {
        move_supplied(thread_number(thread));
    }
}

// Leaves each row of a tile the state with which it starts the next step.
fn update_contact_states(number: u32, lane: u32) {
    let tile = load_tile(number);
    for (var row = tile.first_row + lane; row < tile.end_row; row += GPU_TILE) {
        if is_extra(plan.kind) {
            restore_impulse(row);
        } else {
            update_model_state(number, row);
        }
    }
}

// The next `lag` of a grain or body whose contacts changed its velocity by `held_back`. It is 0
// except in free flight.
fn lag_after(lag: f32, held_back: vec3f, acceleration: vec3f) -> f32 {
    let times = select(vec2f(plan.span, plan.lag), vec2f(lag), is_instant());
    return select(0.0, times.y, squared(held_back) < squared(FREE_FLIGHT * times.x * acceleration));
}

// A grain after the step.
fn advanced(index: u32, before: Grain, place: Place) -> Grain {
    let motion = load_motion(index);
    var grain = before;
    grain.moved += plan.travel * (motion.velocity + flow_at(point_of(place, before.moved)));
    if plan.separating != 0u || grain.inverse_mass == 0.0 { return grain; }
    let held_back = motion.velocity - start_motion(index, before).velocity;
    let after = blown(
        point_of(place, grain.moved),
        against_flow(motion.velocity + surplus_of(index)),
        lag_after(grain.lag, held_back, plan.gravity),
        place.radius,
        grain.inverse_mass,
    );
    grain.velocity = after.xyz;
    grain.lag = after.w;
    grain.spin = motion.spin;
    grain.orientation = turned(before.orientation, motion.spin * (plan.travel / place.radius));
    return grain;
}

// The sink that removes a grain whose centre ends at `center`, or NONE.
fn sink_at(center: Point) -> u32 {
    let point = wrapped(center);
    for (var sink = 0u; sink < select(uniforms.sinks, 0u, plan.separating != 0u); sink++) {
        if zone_contains(load_zone(uniforms.gates + sink), point) { return sink; }
    }
    return NONE;
}

// Whether a sink removes a grain. If so, the host is told.
fn departs(id: u32, center: Point, velocity: vec3f) -> bool {
    let sink = sink_at(center);
    if sink != NONE {
        store_departure(atomicAdd(&tally[TALLY_DEPARTURES], 1u), vec2u(id, sink));
        log_crossing(uniforms.gates + sink, 1.0, id, center, velocity);
    }
    return sink != NONE;
}

// Counts a sphere as removed, and returns the flag that says so.
fn leave() -> u32 {
    atomicAdd(&tally[TALLY_LEAVING], 1u);
    return GONE;
}

// Notes how a grain limits the next step. Returns its kinetic energy and its speed.
fn note_speed(grain: Grain, place: Place) -> vec2f {
    let now = grain.velocity + grain.lag * plan.gravity;
    // In air, a grain at rest holds the next step's buoyancy in its velocity.
    let speed = length(select(grain.velocity, now, HAS_AIR && uniforms.viscosity > 0.0));
    let speed2 = squared(now) + squared(grain.spin) / SPIN_RATIO;
    raise_real(TALLY_TOP_SPEED, speed);
    raise_real(TALLY_PACE_SPEED, speed * max(1.0, uniforms.radius / (MAX_OWN_TRAVEL * place.radius)));
    raise_real(TALLY_URGENCY, urgency_of(place, grain));
    var energy = select(0.5 * speed2 / grain.inverse_mass, 0.0, is_member(grain));
    if is_member(grain) && is_first(grain) {
        energy = note_clump(grain, place);
    }
    return vec2f(energy, speed);
}

// Returns the grain's kinetic energy, speed and skin, and on ranks whether it has left.
fn move_grain(index: u32) -> vec4f {
    let place = load_place(index);
    var grain = load_grain(index);
    let counts = grain.inverse_mass > 0.0 && !is_ghost(grain);
    if !is_bound(grain) && !is_gone(grain) {
        grain = advanced(index, grain, place);
        let velocity = grain.velocity + grain.lag * plan.gravity;
        if counts && departs(grain.id, point_of(place, grain.moved), velocity) {
            grain.flags |= leave();
        }
        store_grain(index, grain);
        log_escape(index, place, grain);
    }
    var speeds = vec2f();
    if counts && !is_gone(grain) {
        speeds = note_speed(grain, place);
    }
    // The skins of those that have left count too, so that many of them bring a search.
    return vec4f(speeds, f32(counts) * place.skin, f32(ON_RANKS && is_gone(grain)));
}

// One workgroup per tile, and at least one. They also share out the logging of the walls' loads.
@compute @workgroup_size(GPU_TILE)
fn integrate(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    let groups = max(plan.tiles, 1u);
    if number >= groups { return; }
    for (var wall = number; wall < uniforms.walls; wall += groups) {
        log_wall_load(wall, lane);
    }
    if !HAS_GRAINS || number >= plan.tiles { return; }
    update_contact_states(number, lane);
    let thread = Thread(group_id, lane);
    var sums = vec4f();
    if thread_number(thread) < plan.grains {
        sums = move_grain(thread_number(thread));
    }
    store_tile_sum(thread, sums);
}
