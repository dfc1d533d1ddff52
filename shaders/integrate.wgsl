// Commits a solve: moves and turns the grains, and removes those in a sink.
// CPU twin: `integrate.rs`.

// Lets the gap of a supplied contact follow the motion.
@compute @workgroup_size(GPU_TILE)
fn move_supplied(thread: Thread) {
    if thread_number(thread) >= params.supplied { return; }
    var contact = load_supplied(thread_number(thread));
    let owner = load_index_of(contact.grain);
    if owner == NONE { return; }
    let pair = load_pair(contact.pair);
    let drift = drift_of(pair.row, load_row(pair.row), false).velocity;
    let velocity = load_motion(owner).velocity - motion_of(pair.other).velocity - drift;
    contact.gap += plan.travel * dot(velocity, contact.normal);
    store_supplied(thread_number(thread), contact);
}

// The `rebound` of a row that stays in a wedge or a nip, or has the energy of an impact to give back, or else
// `otherwise`.
fn rebound_of_row(tile: u32, number: u32, otherwise: f32) -> f32 {
    let row = load_row(number);
    let law = load_law(number);
    let pressure = dot(load_impulse(number).current, row.normal);
    let other = motion_of(load_pair(row.pair).other).velocity + drift_of(number, row, false).velocity;
    let parting = dot(load_motion(tile * GPU_TILE + owner_slot(row)).velocity - other, row.normal);
    let state = next_state(number, (row.gap + plan.travel * parting) / law.radius);
    if state != NOT_LANDED {
        return state;
    }
    let bounced = rebound_by_law(law, pressure - load_pull(number), parting, otherwise);
    return select(otherwise, bounced, pressure > 0.0 && law.restitution > 0.0);
}

// Gives each contact its `rebound` for the next step. Only one that carried load has landed.
// One workgroup a tile.
@compute @workgroup_size(GPU_TILE)
fn note_landings(thread: Thread) {
    if group_number(thread.group) >= plan.tiles { return; }
    let tile = load_tile(group_number(thread.group));
    for (var row = tile.first_row + thread.lane; row < tile.end_row; row += GPU_TILE) {
        if is_extra(plan.kind) {
            take_back(row);
            continue;
        }
        var impulse = load_impulse(row);
        if !HAS_LAWS && impulse.rebound == NOT_LANDED && impulse.next_rebound == NOT_LANDED { continue; }
        let loaded = dot(impulse.current, load_row(row).normal) > 0.0;
        var rebound = select(NOT_LANDED, impulse.next_rebound, loaded);
        if HAS_LAWS {
            rebound = rebound_of_row(group_number(thread.group), row, rebound);
        }
        if rebound != impulse.rebound {
            impulse.rebound = rebound;
            store_impulse(row, impulse);
        }
    }
}

// The lag of something whose contacts changed its velocity by `held_back`. Only in free flight does
// it have one.
fn lag_after(lag: f32, held_back: vec3f, acceleration: vec3f) -> f32 {
    let times = select(vec2f(plan.span, plan.lag), vec2f(lag), is_instant());
    return select(0.0, times.y, squared(held_back) < squared(FREE_FLIGHT * times.x * acceleration));
}

fn advanced(index: u32, before: Grain, place: Place) -> Grain {
    let motion = load_motion(index);
    var grain = before;
    grain.moved += plan.travel * (motion.velocity + flow_at(point_of(place, before.moved)));
    if plan.separating != 0u || grain.inverse_mass == 0.0 {
        return grain;
    }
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
    for (var sink = 0u; sink < select(params.sinks, 0u, plan.separating != 0u); sink++) {
        if zone_contains(load_zone(params.gates + sink), point) {
            return sink;
        }
    }
    return NONE;
}

// Whether there is one. If so the host is told.
fn departs(id: u32, center: Point) -> bool {
    let sink = sink_at(center);
    if sink != NONE {
        store_departure(atomicAdd(&tally[TALLY_DEPARTURES], 1u), vec2u(id, sink));
    }
    return sink != NONE;
}

// Removes a sphere, and returns the flag that says so.
fn leave(id: u32) -> u32 {
    note_index(id, NONE);
    atomicAdd(&tally[TALLY_LEAVING], 1u);
    return GONE;
}

// Notes how a grain limits the next step. Returns its kinetic energy, speed and envelope.
fn note_speed(grain: Grain, place: Place) -> vec4f {
    let speed = length(grain.velocity);
    let speed2 =
        squared(grain.velocity + grain.lag * plan.gravity) + squared(grain.spin) / SPIN_RATIO;
    let gained_speed = length(params.gravity) * params.tick * f32(TICKS_PER_STEP);
    let leeway =
        select(place.envelope, SHORT_TRAVEL * place.radius, (grain.traits & ON_SHAPE) != 0u);
    let room = leeway - length(grain.moved);
    raise_real(TALLY_TOP_SPEED, speed);
    raise_real(TALLY_PACE_SPEED, speed * max(1.0, params.radius / (MAX_OWN_TRAVEL * place.radius)));
    raise_real(TALLY_URGENCY, select(1.0 / TINY, (speed + gained_speed) / room, room > 1e-9));
    var energy = select(0.5 * speed2 / grain.inverse_mass, 0.0, is_member(grain));
    if is_member(grain) && is_first(grain) {
        energy = note_clump(grain, place);
    }
    return vec4f(energy, speed, place.envelope, 0.0);
}

// One thread a grain.
@compute @workgroup_size(GPU_TILE)
fn move_grains(thread: Thread) {
    if group_number(thread.group) >= plan.tiles { return; }
    let index = thread_number(thread);
    var sums = vec4f();
    if index < plan.grains {
        let place = load_place(index);
        var grain = load_grain(index);
        let counts = grain.inverse_mass > 0.0 && !is_borrowed(grain);
        if !is_bound(grain) {
            grain = advanced(index, grain, place);
            if counts && departs(grain.id, point_of(place, grain.moved)) {
                grain.traits |= leave(grain.id);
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
