// Commits a solve: moves and turns the grains, and removes those in a sink.
// CPU twin: `integrate.rs`.

// Lets the gap of a supplied contact follow the motion.
@compute @workgroup_size(GPU_TILE)
fn move_supplied(thread: Thread) {
    if thread_number(thread) >= uniforms.supplied { return; }
    var contact = load_supplied(thread_number(thread));
    let owner = load_index_of(contact.grain);
    if owner == NONE { return; }
    let pair = load_pair(contact.pair);
    let drift = drift_of(pair.row, load_row(pair.row), false).velocity;
    let velocity = load_motion(owner).velocity - motion_of(pair.other).velocity - drift;
    contact.gap += plan.travel * dot(velocity, contact.normal);
    store_supplied(thread_number(thread), contact);
}

// Leaves each row the state with which it starts the next step. One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn update_contact_states(thread: Thread) {
    let number = group_number(thread.group);
    if number >= plan.tiles { return; }
    let tile = load_tile(number);
    for (var row = tile.first_row + thread.lane; row < tile.end_row; row += GPU_TILE) {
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
    grain.lag = lag_after(grain.lag, held_back, plan.gravity);
    grain.velocity = motion.velocity + surplus_of(index);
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
fn departs(id: u32, center: Point) -> bool {
    let sink = sink_at(center);
    if sink != NONE {
        store_departure(atomicAdd(&tally[TALLY_DEPARTURES], 1u), vec2u(id, sink));
    }
    return sink != NONE;
}

// Counts a sphere as removed, and returns the flag that says so.
fn leave(id: u32) -> u32 {
    note_index(id, NONE);
    atomicAdd(&tally[TALLY_LEAVING], 1u);
    return GONE;
}

// Notes how a grain limits the next step. Returns its kinetic energy, speed and skin.
fn note_speed(grain: Grain, place: Place) -> vec4f {
    let speed = length(grain.velocity);
    let speed2 =
        squared(grain.velocity + grain.lag * plan.gravity) + squared(grain.spin) / SPIN_RATIO;
    let gained_speed = length(uniforms.gravity) * uniforms.tick * f32(TICKS_PER_STEP);
    let leeway =
        select(place.skin, SHORT_TRAVEL * place.radius, (grain.flags & ON_SHAPE) != 0u);
    let room = leeway - length(grain.moved);
    raise_real(TALLY_TOP_SPEED, speed);
    raise_real(TALLY_PACE_SPEED, speed * max(1.0, uniforms.radius / (MAX_OWN_TRAVEL * place.radius)));
    raise_real(TALLY_URGENCY, select(1.0 / TINY, (speed + gained_speed) / room, room > 1e-9));
    var energy = select(0.5 * speed2 / grain.inverse_mass, 0.0, is_member(grain));
    if is_member(grain) && is_first(grain) {
        energy = note_clump(grain, place);
    }
    return vec4f(energy, speed, place.skin, 0.0);
}

// One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn move_grains(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group_id) >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    let index = thread_number(thread);
    var sums = vec4f();
    if index < plan.grains {
        let place = load_place(index);
        var grain = load_grain(index);
        let counts = grain.inverse_mass > 0.0 && !is_ghost(grain);
        if !is_bound(grain) {
            grain = advanced(index, grain, place);
            if counts && departs(grain.id, point_of(place, grain.moved)) {
                grain.flags |= leave(grain.id);
            }
            store_grain(index, grain);
        }
        if counts && !is_gone(grain) {
            sums = note_speed(grain, place);
        }
        // All ranks must search again if a grain has left any.
        sums.w = f32(ON_RANKS && is_gone(grain));
    }
    store_tile_sum(thread, sums);
}
