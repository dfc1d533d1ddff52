// One sweep: each tile updates its own copies of the grains, and `reconcile` then averages them.
// CPU twin: `solve/sweep.rs`.
//
// A grain with c copies has 1/c of its mass in each, so the average is exactly the velocity that
// all impulses together give it.
//
// No control kernel runs between sweeps. Each of the two kernels leaves in `tally` what the other
// reads, so the sweeps recorded after the stopping rule is met do nothing.

// The velocity and spin of one copy of a grain. Every sweep stores and loads it, so it leaves out
// the masses, which `predicted` has. A vec3f would be padded.
struct CopyMotion {
    velocity_xy: vec2f,
    velocity_z: f32,
    spin_x: f32,
    spin_yz: vec2f,
}

// Few colours have more contacts in a tile than this.
const SWEEP_THREADS = 128u;

// The tile's own grains, then its foreign copies. Those that do not fit stay in `copy_motion`.
var<workgroup> slot_velocities: array<vec4f, SLOTS>;
var<workgroup> slot_spins: array<vec4f, SLOTS>;
var<workgroup> colour_ends: array<u32, COLOURS + 1u>;
var<workgroup> shared_work: TileWork;

// What all threads of a sweep's workgroup need to know of their tile.
struct TileWork {
    tile: Tile,
    number: u32,
    slot_count: u32,         // 0 if the sweeps have paused
    colours: u32,
    beta: f32,
    factor: f32,             // see `step_factor`
}

// Nesterov's factor for sweep `number`.
fn momentum(number: u32) -> f32 {
    if JACOBI { return bitcast<f32>(atomicLoad(&tally[TALLY_MOMENTUM])); }
    if number % MOMENTUM_CYCLE >= MOMENTUM_CYCLE - CALM_SWEEPS { return MAX_MOMENTUM / 2.0; }
    let onset = uniforms.long_solve;
    let length = f32(max(number % MOMENTUM_CYCLE, onset)) / f32(onset);
    let beta = min(f32(number + 4u) / f32(number + 7u), 1.0 - (1.0 - MAX_MOMENTUM) / length);
    return select(beta, 0.0, number == 0u);
}

// The index in `copy_motion`, which holds the tiles' own grains and then the foreign copies.
fn copy_of_foreign(foreign: u32) -> u32 {
    return plan.tiles * GPU_TILE + foreign;
}

fn copy_in(work: TileWork, slot: u32) -> u32 {
    let foreign = copy_of_foreign(work.tile.first_foreign + slot - GPU_TILE);
    return select(foreign, work.number * GPU_TILE + slot, slot < GPU_TILE);
}

// The motion from which a slot starts a sweep.
fn start_of(work: TileWork, slot: u32) -> Motion {
    if slot == WALL_SLOT { return Motion(); }
    var grain = min(work.number * GPU_TILE + slot, plan.grains - 1u);
    if slot >= GPU_TILE {
        grain = load_foreign_copy(work.tile.first_foreign + slot - GPU_TILE).grain;
    }
    return load_predicted(grain);
}

fn read_local_slot(slot: u32) -> Motion {
    let velocity = slot_velocities[slot];
    let spin = slot_spins[slot];
    return Motion(velocity.xyz, velocity.w, spin.xyz, spin.w);
}

fn write_local_slot(slot: u32, motion: Motion) {
    slot_velocities[slot] = vec4f(motion.velocity, motion.inverse_mass);
    slot_spins[slot] = vec4f(motion.spin, motion.spin_mobility);
}

fn copy_of(motion: Motion) -> CopyMotion {
    return CopyMotion(motion.velocity.xy, motion.velocity.z, motion.spin.x, motion.spin.yz);
}

// `motion` with the velocity and spin of a copy.
fn as_copied(motion: Motion, copy: CopyMotion) -> Motion {
    var after = motion;
    after.velocity = vec3f(copy.velocity_xy, copy.velocity_z);
    after.spin = vec3f(copy.spin_x, copy.spin_yz);
    return after;
}

fn read_slot(work: TileWork, slot: u32) -> Motion {
    if slot < SLOTS { return read_local_slot(slot); }
    if slot == WALL_SLOT { return Motion(); }
    return as_copied(start_of(work, slot), load_copy_motion(copy_in(work, slot)));
}

fn write_slot(work: TileWork, slot: u32, motion: Motion) {
    if slot < SLOTS {
        write_local_slot(slot, motion);
    } else if slot != WALL_SLOT {
        store_copy_motion(copy_in(work, slot), copy_of(motion));
    }
}

fn pushed(motion: Motion, impulse: vec3f, twist: vec3f) -> Motion {
    var after = motion;
    after.velocity += motion.inverse_mass * impulse;
    after.spin += motion.spin_mobility * twist;
    return after;
}

// The motions of a contact's two sides, or of their copies.
struct ContactMotions {
    owner: Motion,
    other: Motion,
}

// What an update sees: the running copies, or for Gauss-Jacobi those from before the sweep.
fn as_seen(work: TileWork, row: Row, running: ContactMotions) -> ContactMotions {
    if JACOBI {
        return ContactMotions(start_of(work, owner_slot(row)), start_of(work, other_slot(row)));
    }
    return running;
}

// What an update adds to the normal and the tangential impulse for a unit of speed.
fn gains_of(motions: ContactMotions, drift: Drift, body_row: BodyContactRow) -> vec2f {
    var mobilities = vec2f(motions.owner.inverse_mass + motions.other.inverse_mass);
    mobilities.y += motions.owner.spin_mobility + motions.other.spin_mobility;
    if JACOBI {
        mobilities = vec2f(1.0 / published_gain(motions.owner, motions.other));
    }
    if HAS_PISTONS && drift.piston != NONE {
        mobilities += frames[drift.piston].copy_mobility;
    }
    if body_row.body != NONE {
        mobilities += most_at(mobility_of_body_row(body_row), body_row.lever);
    }
    // A contact supplied between two fixed things gets no impulse.
    return select(1.0 / mobilities, vec2f(TINY), mobilities.x <= TINY);
}

// Updates one contact, or when `warming` applies its impulse. Returns its squared change of speed.
fn update_contact(work: TileWork, number: u32, warming: bool) -> f32 {
    let row = load_row(number);
    var impulse = load_impulse(number);
    let drift = drift_of(number, row, true);
    let body_row = body_row_of(number, row);
    var motions = ContactMotions(read_local_slot(owner_slot(row)), read_slot(work, other_slot(row)));
    var change = impulse.current;
    var change2 = 0.0;
    if warming {
        change -= load_attraction(number) * row.normal;
    } else {
        let seen = as_seen(work, row, motions);
        let velocity = contact_velocity(seen.owner, seen.other, row.normal) - drift.velocity;
        let gains = work.factor * gains_of(motions, drift, body_row);
        let start = impulse.current + work.beta * (impulse.current - impulse.previous);
        let was_idle = all(impulse.current == vec3f()) && all(impulse.previous == vec3f());
        impulse.previous = next_previous(impulse.current, impulse.previous, work.beta);
        impulse.current = project_row(number, start, row, velocity, gains);
        if JACOBI {
            impulse.current = start + uniforms.lambda * (impulse.current - start);
        }
        if !was_idle || any(impulse.current != vec3f()) {
            store_swept(number, impulse);
        }
        change = impulse.current - start;
        change2 = squared(change / gains.x);
        note_update(change, impulse.current - impulse.previous, gains.x);
    }
    let twist = cross(change, row.normal);
    motions = ContactMotions(pushed(motions.owner, change, twist), pushed(motions.other, -change, twist));
    if HAS_TORQUE {
        let normal_impulse = max(dot(impulse.current, row.normal), 0.0);
        change2 = max(change2, update_torque(number, row, normal_impulse, &motions, work.beta, warming));
    }
    let net = impulse.current - load_attraction(number) * row.normal;
    if body_row.body != NONE {
        push_body(number, body_row, Twist(net, torque_of(number)), warming);
    }
    if HAS_PISTONS && drift.piston != NONE {
        add_to_sum(push_sum(drift.piston), dot(net, frames[drift.piston].direction));
        add_to_sum(push_sum(drift.piston) + 1u, f32(warming));
    }
    write_local_slot(owner_slot(row), motions.owner);
    write_slot(work, other_slot(row), motions.other);
    return change2;
}

// Each lane up to COLOURS fetches one colour's end, so that all wait for memory at once. The lane
// of the last colour leaves the work for the others.
fn plan_tile(lane: u32, number: u32, paused: bool, beta: f32) {
    if lane > COLOURS { return; }
    let tile = load_tile(number);
    var ends = vec2u(tile.first_row, tile.end_row);
    if lane > 0u {
        ends.x = load_colour_end(number * COLOURS + lane - 1u);
    }
    if lane < COLOURS {
        ends.y = load_colour_end(number * COLOURS + lane);
    }
    colour_ends[lane] = ends.y;
    if ends.y == tile.end_row && (ends.x < ends.y || lane == 0u) {
        let counts = u32(!paused) * vec2u(GPU_TILE + tile.foreign_copies, lane + 1u);
        shared_work = TileWork(tile, number, counts.x, counts.y, beta, step_factor());
    }
}

fn finish_colour(work: TileWork) {
    workgroupBarrier();
    if work.slot_count > SLOTS {
        storageBarrier();
    }
}

// Goes through the tile that `plan_tile` left in `shared_work`, colour by colour.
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
        let end = colour_ends[colour];
        let stride = select(SWEEP_THREADS, 1u, serial);
        for (var row = select(first + lane, end, serial && lane > 0u); row < end; row += stride) {
            change2 = max(change2, update_contact(work, row, warming));
        }
        first = end;
        finish_colour(work);
    }

    for (var slot = lane; slot < min(work.slot_count, SLOTS); slot += SWEEP_THREADS) {
        store_copy_motion(copy_in(work, slot), copy_of(read_local_slot(slot)));
    }
    return sqrt(change2) / uniforms.lambda;
}

@compute @workgroup_size(SWEEP_THREADS)
fn sweep(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group_number(group_id);
    let done = atomicLoad(&tally[TALLY_SWEEPS]);
    let paused = atomicLoad(&tally[TALLY_PAUSED]) != 0u;
    if tile == 0u && lane == 0u {
        atomicStore(&tally[TALLY_SWEPT], select(done + 1u, 0u, paused));
    }
    if tile >= plan.tiles { return; }
    plan_tile(lane, tile, paused, momentum(done));
    raise_together(TALLY_CHANGE, sweep_tile(lane, false));
    if JACOBI {
        // The copies are stored, so their memory can hold each lane's sums.
        workgroupBarrier();
        slot_spins[lane] = vec4f(update_sums, 0.0, 0.0);
        workgroupBarrier();
        if lane == 0u {
            var sums = vec4f();
            for (var other = 0u; other < SWEEP_THREADS; other++) {
                sums += slot_spins[other];
            }
            store_sweep_sum(tile, sums);
        }
    }
    check_loops();
}
