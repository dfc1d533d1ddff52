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
    let beta = min(f32(number + 4u) / f32(number + 7u), MAX_MOMENTUM);
    return select(beta, 0.0, number == 0u || params.jacobi != 0u);
}

// `copy` holds the tiles' own grains, then the ghosts.
fn ghost_copy(ghost: u32) -> u32 {
    return params.tiles * GPU_TILE + ghost;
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
    var grain = min(work.number * GPU_TILE + slot, params.grains - 1u);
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
    let split = motion.split_inverse_mass;
    return Motion(motion.velocity + split * impulse, split, motion.spin + split * twist, motion.inverse_mass);
}

// Updates one contact, or when `warming` applies its stored impulse. Returns the squared change
// of its speed.
fn update_contact(work: TileWork, number: u32, warming: bool) -> f32 {
    let row = load_row(number);
    var impulse = load_impulse(number);
    let owner = slots[owner_slot(row)];
    let other = read_slot(work, other_slot(row));
    var change = impulse.current;
    var stiffness = owner.split_inverse_mass + other.split_inverse_mass;
    if !warming {
        let start = impulse.current + work.beta * (impulse.current - impulse.previous);
        impulse.previous = impulse.current;
        if params.jacobi != 0u {
            // Every contact sees the velocities from before the sweep.
            let velocity = contact_velocity(start_of(work, owner_slot(row)), start_of(work, other_slot(row)), row.normal);
            let gain = params.omega * PUBLISHED_GAIN / (owner.inverse_mass + other.inverse_mass);
            impulse.current = start + params.lambda * (project(start, row, velocity, gain, 1.0) - start);
            stiffness = 1.0 / (gain * params.lambda);
        } else {
            let velocity = contact_velocity(owner, other, row.normal);
            impulse.current = project(start, row, velocity, 1.0 / stiffness, TANGENT_RATIO);
        }
        store_impulse(number, impulse);
        change = impulse.current - start;
    }
    let twist = SPIN_RATIO * cross(change, row.normal);
    slots[owner_slot(row)] = pushed(owner, change, twist);
    write_slot(work, other_slot(row), pushed(other, -change, twist));
    return squared(stiffness * change);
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
    return sqrt(change2);
}

@compute @workgroup_size(SWEEP_THREADS)
fn warm_start(thread: Thread) {
    let tile = group_number(thread.group);
    if tile >= params.tiles { return; }
    if thread.lane == 0u {
        shared_work = plan_tile(tile, false, 0.0);
    }
    sweep_tile(thread.lane, true);
}

@compute @workgroup_size(SWEEP_THREADS)
fn sweep(thread: Thread) {
    let tile = group_number(thread.group);
    if tile >= params.tiles { return; }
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
    velocity /= f32(max(share.copies, 1u));
    spin /= f32(max(share.copies, 1u));
    motion.velocity += velocity;
    motion.spin += spin;
    store_motion(grain, motion);
    motion.velocity += beta * velocity;
    motion.spin += beta * spin;
    store_predicted(grain, motion);
    return (squared(velocity) + squared(spin) / SPIN_RATIO) / motion.inverse_mass;
}

// Adds the energy beside the load that `build_contacts` left: their ratio gives the load depth.
@compute @workgroup_size(GPU_TILE)
fn reconcile_warm_start(thread: Thread) {
    let tile = group_number(thread.group);
    if tile >= params.tiles { return; }
    var sums = vec4f();
    if thread.lane == 0u {
        sums = load_partial(tile);
    }
    if thread_number(thread) < params.grains {
        sums.y = average_copies(thread_number(thread), 0.0);
    }
    store_tile_sum(thread, sums);
}

@compute @workgroup_size(GPU_TILE)
fn reconcile(thread: Thread) {
    let grain = thread_number(thread);
    let swept = atomicLoad(&tally[TALLY_SWEPT]);
    if grain >= params.grains || swept == 0u { return; }
    average_copies(grain, momentum(swept));
    if grain == 0u {
        let change = take_real(TALLY_CHANGE);
        let settled = swept >= plan.sweep_floor && change <= plan.threshold;
        atomicStore(&tally[TALLY_LAST_CHANGE], bitcast<u32>(change));
        atomicStore(&tally[TALLY_SWEEPS], swept);
        atomicStore(&tally[TALLY_PAUSED], u32(settled || swept >= plan.sweep_cap));
    }
}
