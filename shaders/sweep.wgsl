// The warm start and the sweeps: each tile updates its own copies of the grains, and `reconcile`
// averages them. CPU twin: `sweep.rs`.
//
// A grain with c copies has 1/c of its mass in each, so the average is exactly the velocity that
// all impulses together give it.
//
// No control kernel runs between sweeps. Each of the two kernels leaves in `tally` what the other
// reads, so the sweeps recorded after the stopping rule is met do nothing.

// Few colours have more contacts in a tile than this.
const SWEEP_THREADS = 128u;

// The tile's own grains, then its ghosts. Those that do not fit stay in `copy`.
var<workgroup> slots: array<Motion, SLOTS>;
var<workgroup> colour_ends: array<u32, COLOURS>;
var<workgroup> shared_work: TileWork;

struct TileWork {
    tile: Tile,
    number: u32,
    slot_count: u32,         // 0 if the sweeps have paused
    colours: u32,
    beta: f32,
}

// Nesterov's factor for sweep `number`.
fn momentum(number: u32) -> f32 {
    if number % MOMENTUM_CYCLE >= MOMENTUM_CYCLE - CALM_SWEEPS && params.jacobi == 0u {
        return MAX_MOMENTUM / 2.0;
    }
    let onset = select(LONG_SOLVE, LONG_HEAVY_SOLVE, params.rescales != 0u);
    let length = f32(max(number % MOMENTUM_CYCLE, onset)) / f32(onset);
    let beta = min(f32(number + 4u) / f32(number + 7u), 1.0 - (1.0 - MAX_MOMENTUM) / length);
    return select(beta, 0.0, number == 0u || params.jacobi != 0u);
}

// `copy` holds the tiles' own grains, then the ghosts.
fn ghost_copy(ghost: u32) -> u32 {
    return plan.tiles * GPU_TILE + ghost;
}

fn copy_in(work: TileWork, slot: u32) -> u32 {
    let ghost = ghost_copy(work.tile.first_ghost + slot - GPU_TILE);
    return select(ghost, work.number * GPU_TILE + slot, slot < GPU_TILE);
}

// The motion from which a slot starts a sweep.
fn start_of(work: TileWork, slot: u32) -> Motion {
    if slot == STILL {
        return Motion();
    }
    var grain = min(work.number * GPU_TILE + slot, plan.grains - 1u);
    if slot >= GPU_TILE {
        grain = load_ghost(work.tile.first_ghost + slot - GPU_TILE).grain;
    }
    return load_predicted(grain);
}

fn read_slot(work: TileWork, slot: u32) -> Motion {
    if slot < SLOTS {
        return slots[slot];
    }
    if slot == STILL {
        return Motion();
    }
    return load_copy(copy_in(work, slot));
}

fn write_slot(work: TileWork, slot: u32, motion: Motion) {
    if slot < SLOTS {
        slots[slot] = motion;
    } else if slot != STILL {
        store_copy(copy_in(work, slot), motion);
    }
}

fn pushed(motion: Motion, impulse: vec3f, twist: vec3f) -> Motion {
    var after = motion;
    after.velocity += motion.inverse_mass * impulse;
    after.spin += motion.spin_mobility * twist;
    return after;
}

// The copies of a contact's two grains.
struct Both {
    owner: Motion,
    other: Motion,
}

// What an update sees: the running copies, or for Gauss-Jacobi those from before the sweep.
fn as_seen(work: TileWork, row: Row, running: Both) -> Both {
    if params.jacobi != 0u {
        return Both(start_of(work, owner_slot(row)), start_of(work, other_slot(row)));
    }
    return running;
}

// What an update adds to the normal and the tangential impulse for a unit of speed.
fn gains_of(both: Both, drift: Drift) -> vec2f {
    var mobilities = vec2f(both.owner.inverse_mass + both.other.inverse_mass);
    mobilities.y += both.owner.spin_mobility + both.other.spin_mobility;
    if params.jacobi != 0u {
        mobilities = vec2f(1.0 / (params.omega * published_gain(both.owner, both.other)));
    }
    if HAS_PISTONS && drift.piston != NONE {
        mobilities += frames[drift.piston].copy_mobility;
    }
    // A contact supplied between two fixed things gets no impulse.
    return select(1.0 / mobilities, vec2f(TINY), mobilities.x <= TINY);
}

// Updates a row's torque, or when `warming` only applies it. Returns the squared change of speed.
fn update_turning(
    work: TileWork,
    number: u32,
    row: Row,
    pressure: f32,
    both: ptr<function, Both>,
    warming: bool,
) -> f32 {
    var turning = load_turning(number);
    var change = turning.torque;
    if !warming {
        let seen = as_seen(work, row, *both);
        let mobility = turning_mobility(turning, seen.owner, seen.other);
        // Gauss-Jacobi shares each body's spin between this torque and the friction.
        let share = select(1.0, params.omega / 2.0, params.jacobi != 0u);
        turning.gain = select(share / mobility, 0.0, mobility == 0.0 || plan.separating != 0u);
        let start = turning.torque + work.beta * (turning.torque - turning.previous);
        let bound = bound_torque(turning, start, seen.owner, seen.other, row.normal, pressure);
        change = params.lambda * (bound - start);
        turning.previous = turning.torque;
        turning.torque = start + change;
        store_turning(number, turning);
    }
    (*both).owner = pushed((*both).owner, vec3f(), turning.curvatures.x * change);
    (*both).other = pushed((*both).other, vec3f(), -turning.curvatures.y * change);
    return select(turning_speed2(turning, change), 0.0, warming);
}

// Updates one contact, or when `warming` applies its stored impulse. Returns the squared change
// of its speed.
fn update_contact(work: TileWork, number: u32, warming: bool) -> f32 {
    let row = load_row(number);
    var impulse = load_impulse(number);
    let drift = drift_of(number, row, true);
    var both = Both(slots[owner_slot(row)], read_slot(work, other_slot(row)));
    var change = impulse.current;
    var change2 = 0.0;
    if warming {
        change -= load_pull(number) * row.normal;
    } else {
        let seen = as_seen(work, row, both);
        let velocity = contact_velocity(seen.owner, seen.other, row.normal) - drift.velocity;
        let gains = gains_of(both, drift);
        let start = impulse.current + work.beta * (impulse.current - impulse.previous);
        impulse.previous = impulse.current;
        impulse.current = project(start, row, velocity, gains);
        if params.jacobi != 0u {
            impulse.current = start + params.lambda * (impulse.current - start);
        }
        store_impulse(number, impulse);
        change = impulse.current - start;
        change2 = squared(change / gains.x);
    }
    let twist = cross(change, row.normal);
    both = Both(pushed(both.owner, change, twist), pushed(both.other, -change, twist));
    if HAS_TURNING {
        let pressure = max(dot(impulse.current, row.normal), 0.0);
        change2 = max(change2, update_turning(work, number, row, pressure, &both, warming));
    }
    if HAS_PISTONS && drift.piston != NONE {
        let net = impulse.current - load_pull(number) * row.normal;
        add_to_sum(push_sum(drift.piston), dot(net, frames[drift.piston].direction));
        add_to_sum(push_sum(drift.piston) + 1u, f32(warming));
    }
    slots[owner_slot(row)] = both.owner;
    write_slot(work, other_slot(row), both.other);
    return change2;
}

fn plan_tile(number: u32, paused: bool, beta: f32) -> TileWork {
    var work = TileWork(load_tile(number), number, 0u, 0u, beta);
    if paused {
        return work;
    }
    work.slot_count = GPU_TILE + work.tile.ghosts;
    for (var end = work.tile.first_row; end < work.tile.end_row; work.colours++) {
        if work.colours < COLOURS {
            end = load_colour_end(number * COLOURS + work.colours);
            colour_ends[work.colours] = end;
        } else {
            end = work.tile.end_row;
        }
    }
    return work;
}

fn finish_colour(work: TileWork) {
    workgroupBarrier();
    if work.slot_count > SLOTS {
        storageBarrier();
    }
}

// Goes through the tile that lane 0 left in `shared_work`, colour by colour.
fn sweep_tile(lane: u32, warming: bool) -> f32 {
    let work = workgroupUniformLoad(&shared_work);
    for (var slot = lane; slot < work.slot_count; slot += SWEEP_THREADS) {
        write_slot(work, slot, start_of(work, slot));
    }
    finish_colour(work);

    var change2 = 0.0;
    var first = work.tile.first_row;
    for (var colour = 0u; colour < work.colours; colour++) {
        // Lane 0 takes the contacts without a colour one by one.
        let serial = colour == COLOURS;
        let end = select(colour_ends[colour % COLOURS], work.tile.end_row, serial);
        let stride = select(SWEEP_THREADS, 1u, serial);
        for (var row = select(first + lane, end, serial && lane > 0u); row < end; row += stride) {
            change2 = max(change2, update_contact(work, row, warming));
        }
        first = end;
        finish_colour(work);
    }

    for (var slot = lane; slot < min(work.slot_count, SLOTS); slot += SWEEP_THREADS) {
        store_copy(copy_in(work, slot), slots[slot]);
    }
    return sqrt(change2) / params.lambda;
}

@compute @workgroup_size(SWEEP_THREADS)
fn warm_start(thread: Thread) {
    let tile = group_number(thread.group);
    if tile >= plan.tiles { return; }
    if thread.lane == 0u {
        shared_work = plan_tile(tile, false, 0.0);
    }
    sweep_tile(thread.lane, true);
}

@compute @workgroup_size(SWEEP_THREADS)
fn sweep(thread: Thread) {
    let tile = group_number(thread.group);
    if tile >= plan.tiles { return; }
    if thread.lane == 0u {
        let done = atomicLoad(&tally[TALLY_SWEEPS]);
        let paused = atomicLoad(&tally[TALLY_PAUSED]) != 0u;
        shared_work = plan_tile(tile, paused, momentum(done));
        if tile == 0u {
            atomicStore(&tally[TALLY_SWEPT], select(done + 1u, 0u, paused));
        }
    }
    raise_real(TALLY_CHANGE, sweep_tile(thread.lane, false));
    check_loops();
}

// Averages a grain's copies, and predicts the next sweep's start with momentum `beta`.
// Returns twice the kinetic energy of the change.
fn average_copies(grain: u32, beta: f32) -> f32 {
    // Averaging the changes leaves an untouched grain exactly as it was.
    var motion = load_motion(grain);
    let share = load_share(grain);
    var velocity = vec3f();
    var spin = vec3f();
    if share.at_home != 0u {
        let copy = load_copy(grain);
        velocity = copy.velocity - motion.velocity;
        spin = copy.spin - motion.spin;
    }
    for (var ghost = share.first_ghost; ghost != NONE; ghost = load_ghost(ghost).next) {
        let copy = load_copy(ghost_copy(ghost));
        velocity += copy.velocity - motion.velocity;
        spin += copy.spin - motion.spin;
    }
    velocity /= parts_of(share);
    spin /= parts_of(share);
    motion.velocity += velocity;
    motion.spin += spin;
    store_motion(grain, motion);
    motion.velocity += beta * velocity;
    motion.spin += beta * spin;
    store_predicted(grain, part_of(motion, parts_of(share)));
    return (squared(velocity) + squared(spin) / SPIN_RATIO) / max(motion.inverse_mass, TINY);
}

// Adds the energy beside the load that `build_contacts` left: their ratio gives the load depth.
@compute @workgroup_size(GPU_TILE)
fn reconcile_warm_start(thread: Thread) {
    let tile = group_number(thread.group);
    if tile >= plan.tiles { return; }
    var sums = vec4f();
    if thread.lane == 0u {
        sums = load_partial(tile);
    }
    if thread_number(thread) < plan.grains {
        sums.y = average_copies(thread_number(thread), 0.0);
    }
    sums.y += reconcile_piston(thread_number(thread), 0.0, true);
    store_tile_sum(thread, sums);
}

@compute @workgroup_size(GPU_TILE)
fn reconcile(thread: Thread) {
    let grain = thread_number(thread);
    let swept = atomicLoad(&tally[TALLY_SWEPT]);
    if swept == 0u { return; }
    reconcile_piston(grain, momentum(swept), false);
    if grain >= plan.grains { return; }
    average_copies(grain, momentum(swept));
    if grain == 0u {
        let change = take_real(TALLY_CHANGE);
        let settled = swept >= plan.sweep_floor && change <= plan.threshold;
        atomicStore(&tally[TALLY_LAST_CHANGE], bitcast<u32>(change));
        atomicStore(&tally[TALLY_SWEEPS], swept);
        atomicStore(&tally[TALLY_PAUSED], u32(settled || swept >= plan.sweep_cap));
    }
}

// Adds the work of the pressures on the parting speeds, and twice what updating each contact would
// gain. One workgroup a tile. CPU twin: `warm_start.rs`.
@compute @workgroup_size(GPU_TILE)
fn weigh_warm_start(thread: Thread) {
    let number = group_number(thread.group);
    if number >= plan.tiles || plan.weighing == 0u { return; }
    let tile = load_tile(number);
    var sums = vec4f();
    if thread.lane == 0u {
        sums = load_partial(number);
    }
    for (var n = tile.first_row + thread.lane; n < tile.end_row; n += GPU_TILE) {
        let row = load_row(n);
        let both = Both(
            load_motion(number * GPU_TILE + owner_slot(row)),
            motion_of(load_pair(row.pair).other),
        );
        let velocity = both.owner.velocity - both.other.velocity - drift_of(n, row, false).velocity;
        let parting = dot(velocity, row.normal) + row.bias;
        let pressure = dot(load_impulse(n).current, row.normal);
        let inverse_mass = both.owner.inverse_mass + both.other.inverse_mass;
        let excess = min(parting / max(inverse_mass, 1e-20), pressure);
        sums += vec4f(0.0, 0.0, pressure * parting, inverse_mass * excess * excess);
    }
    store_tile_sum(thread, sums);
}
