// One sweep: each tile updates its own copies of the grains. CPU twin: `solve/sweep.rs`.
//
// No control kernel runs between sweeps. Each workgroup applies the stopping rule to what the last
// sweep left in `tally`, so the sweeps that were recorded beyond that do nothing.

// A slot in workgroup memory is these two.
struct SlotVelocity {
    velocity: vec3f,
    inverse_mass: f32,       // of the copy: see `signed_inverse_mass`
}

struct SlotSpin {
    spin: vec3f,
    copy: u32,               // where it goes in `copy_motion`, or NONE
}

// The tile's own grains, then its foreign copies. Those that do not fit stay in `copy_motion`.
var<workgroup> slot_velocities: array<SlotVelocity, SLOTS>;
var<workgroup> slot_spins: array<SlotSpin, SLOTS>;
var<workgroup> colour_ends: array<u32, COLOURS>;
var<workgroup> shared_work: TileWork;
// The first and the last round of the rows that the threads hold.
var<workgroup> held_rounds: array<u32, 2>;

// What all threads of a sweep's workgroup need to know of their tile.
struct TileWork {
    tile: Tile,              // all zeros if the sweeps have paused
    number: u32,
    slot_count: u32,
    done: u32,               // the sweeps so far
    beta: f32,
    factor: f32,             // see `step_factor`
    scale: f32,              // on the warm start: see `plan.warm_scale`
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

// The turn of impulses and copies that the work writes. The warm start writes the first.
fn next_turn(work: TileWork, warming: bool) -> u32 {
    return select(1u - work.done % 2u, 0u, warming);
}

// The warm start finds a foreign slot's record, and leaves it for the sweeps.
fn record_of(work: TileWork, slot: u32, warming: bool) -> Slot {
    if warming && slot >= GPU_TILE { return foreign_slot(grain_in_slot(work.number, slot), work.number); }
    return load_slot(slot_index(work.number, work.tile, slot));
}

// The motion from which a slot's copy starts. The first copy of a grain also stores their mean.
fn start_of_copy(work: TileWork, slot: u32, record: Slot, warming: bool) -> Motion {
    let keeps_mean = !RECONCILES && copy_rank(record) == 0u;
    if warming {
        let grain = grain_in_slot(work.number, slot);
        let motion = load_motion(grain);
        if keeps_mean {
            store_copy(last_mean_index(record, 0u), twist_of(motion));
        }
        return part_of(motion, parts_of(grain));
    }
    if RECONCILES { return predicted_in(work, slot); }
    let progress = progress_of(record, work.done % 2u);
    let solved = plus(progress.before, work.scale, progress.change);
    if keeps_mean && (copy_count(record) > 1u || work.scale != 1.0) {
        store_copy(last_mean_index(record, next_turn(work, false)), solved);
    }
    let predicted = plus(solved, work.beta, progress.change);
    return motion_with(predicted, f32(copy_count(record)) * record.inverse_mass);
}

fn predicted_in(work: TileWork, slot: u32) -> Motion {
    if slot == WALL_SLOT { return Motion(); }
    return load_predicted(grain_in_slot(work.number, slot));
}

fn start_slot(work: TileWork, slot: u32, warming: bool) {
    let record = record_of(work, slot, warming);
    if warming && slot >= GPU_TILE {
        store_slot(slot_index(work.number, work.tile, slot), record);
    }
    var motion = Motion();
    var copy = NONE;
    if copy_rank(record) != NO_COPY {
        motion = start_of_copy(work, slot, record, warming);
        copy = run_start(record, next_turn(work, warming)) + copy_rank(record);
    }
    if slot < SLOTS {
        slot_velocities[slot] = SlotVelocity(motion.velocity, signed_inverse_mass(motion));
        slot_spins[slot] = SlotSpin(motion.spin, copy);
    } else {
        store_copy(copy, twist_of(motion));
    }
}

// Where a slot that does not fit in workgroup memory lies in `copy_motion`.
fn spilled_copy(work: TileWork, slot: u32, warming: bool) -> u32 {
    let record = record_of(work, slot, warming);
    return run_start(record, next_turn(work, warming)) + copy_rank(record);
}

fn read_local_slot(slot: u32) -> Motion {
    let first = slot_velocities[slot];
    return motion_with(Twist(first.velocity, slot_spins[slot].spin), first.inverse_mass);
}

fn write_local_slot(slot: u32, motion: Motion) {
    slot_velocities[slot].velocity = motion.velocity;
    slot_spins[slot].spin = motion.spin;
}

fn read_slot(work: TileWork, slot: u32, warming: bool) -> Motion {
    if slot < SLOTS { return read_local_slot(slot); }
    if slot == WALL_SLOT { return Motion(); }
    let grain = grain_in_slot(work.number, slot);
    let copy = load_copy(spilled_copy(work, slot, warming));
    return motion_with(copy, parts_of(grain) * load_slot(grain).inverse_mass);
}

fn write_slot(work: TileWork, slot: u32, motion: Motion, warming: bool) {
    if slot < SLOTS {
        write_local_slot(slot, motion);
    } else if slot != WALL_SLOT {
        store_copy(spilled_copy(work, slot, warming), twist_of(motion));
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
        return ContactMotions(predicted_in(work, owner_slot(row)), predicted_in(work, other_slot(row)));
    }
    return running;
}

// What an update adds to the normal and the tangential impulse for a unit of speed.
// `turning` are the `turning_mobilities`.
fn gains_of(motions: ContactMotions, turning: vec2f, drift: Drift, body_row: BodyContactRow) -> vec2f {
    var mobilities = motions.owner.inverse_mass + motions.other.inverse_mass + turning;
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

// A row as a thread holds it until its round.
struct HeldRow {
    number: u32,
    row: Row,
    start: vec3f,            // its impulse, with momentum added
    previous: vec3f,         // what its previous impulse becomes
    replaces_zero: bool,     // whether its new impulse is to be stored over a zero
}

// Does all that needs no grain, for the row of this `number`.
fn hold_row(work: TileWork, number: u32, swept: SweptRow) -> HeldRow {
    let current = work.scale * swept.current;
    let earlier = swept.previous;
    let previous = next_previous(current, earlier, work.beta);
    // As a rule the current impulse becomes the previous one where it lies.
    if (work.scale != 1.0 || (JACOBI && work.beta < 0.0)) && number < work.tile.end_row {
        store_turn(number, work.done % 2u, previous);
    }
    let start = current + work.beta * (current - earlier);
    return HeldRow(number, swept.row, start, previous, all(earlier == vec3f()));
}

// Updates one contact, or when `warming` applies its impulse. Returns its squared change of speed.
fn update_contact(work: TileWork, held: HeldRow, warming: bool) -> f32 {
    let number = held.number;
    let row = held.row;
    let drift = drift_of(number, row, true);
    let body_row = body_row_of(number, row);
    let shifts = load_row_shifts(number);
    var motions = ContactMotions(read_local_slot(owner_slot(row)), read_slot(work, other_slot(row), warming));
    motions = eased(motions, shifts);
    var impulse = held.start;
    var change = impulse;
    var change2 = 0.0;
    if warming {
        change -= load_attraction(number) * row.normal;
    } else {
        let seen = at_shifts(as_seen(work, row, motions), shifts);
        let velocity = contact_velocity(seen.owner, seen.other, row.normal) - drift.velocity;
        let gains = work.factor * gains_of(motions, turning_mobilities(motions, shifts, row.normal), drift, body_row);
        impulse = project_row(number, held.start, row, velocity, gains);
        if JACOBI {
            impulse = held.start + uniforms.lambda * (impulse - held.start);
        }
        if !held.replaces_zero || any(impulse != vec3f()) {
            store_turn(number, next_turn(work, false), impulse);
        }
        change = impulse - held.start;
        change2 = squared(change / gains.x);
        note_update(change, impulse - held.previous, gains.x);
    }
    var twists = mat2x3f(cross(change, row.normal), cross(change, row.normal));
    if HAS_CONVEX {
        twists += mat2x3f(cross(shifts.own, change), cross(change, shifts.other));
    }
    motions = ContactMotions(pushed(motions.owner, change, twists[0]), pushed(motions.other, -change, twists[1]));
    if HAS_TORQUE {
        let normal_impulse = max(dot(impulse, row.normal), 0.0);
        change2 = max(change2, update_torque(number, row, normal_impulse, &motions, work, warming));
    }
    let net = impulse - load_attraction(number) * row.normal;
    if body_row.body != NONE {
        // Where a tile's rows start is arbitrary, and must not choose the stripe.
        let stripe = (work.number + number - work.tile.first_row) % STRIPES;
        push_body(stripe, body_row, Twist(net, torque_of(number)), warming);
    }
    if HAS_PISTONS && drift.piston != NONE {
        add_to_sum(push_sum(drift.piston), dot(net, frames[drift.piston].direction));
        add_to_sum(push_sum(drift.piston) + 1u, f32(warming));
    }
    write_local_slot(owner_slot(row), motions.owner);
    write_slot(work, other_slot(row), motions.other, warming);
    return change2;
}

// The work of a sweep on the tile of this `number`, after so many are `done`.
fn work_on(number: u32, done: u32) -> TileWork {
    let tile = load_tile(number);
    let scale = select(1.0, plan.warm_scale, SWEEP_RESCALES && done == 0u);
    return TileWork(tile, number, GPU_TILE + tile.foreign_copies, done, momentum(done), step_factor(), scale);
}

// Past the tile's rows it is the last of them. A branch would make the thread wait for its fetch.
fn clamped_row(work: TileWork, number: u32) -> u32 {
    return min(number, max(work.tile.end_row, 1u) - 1u);
}

// When the row of this `number` is solved: by its colour, or one by one after all colours.
fn round_of(number: u32) -> u32 {
    let first_uncoloured = colour_ends[COLOURS - 1u];
    var colour = 0u;
    for (var stride = COLOURS / 2u; stride > 0u; stride /= 2u) {
        colour += select(0u, stride, colour_ends[colour + stride - 1u] <= number);
    }
    return select(colour, COLOURS + number - first_uncoloured, number >= first_uncoloured);
}

fn finish_round(work: TileWork) {
    workgroupBarrier();
    if work.slot_count > SLOTS {
        storageBarrier();
    }
}

// Goes through the tile that lane 0 has left in `shared_work`. Returns the largest change of speed.
//
// The threads hold GPU_TILE consecutive rows, whatever their colours, and fetch the next so many
// while they solve those. So no colour waits for memory.
fn sweep_tile(number: u32, lane: u32, warming: bool) -> f32 {
    if lane < COLOURS {
        colour_ends[lane] = load_colour_end(number * COLOURS + lane);
    }
    let work = workgroupUniformLoad(&shared_work);
    var ahead = load_swept(clamped_row(work, work.tile.first_row + lane), work.done % 2u);
    for (var slot = lane; slot < work.slot_count; slot += GPU_TILE) {
        start_slot(work, slot, warming);
    }
    finish_round(work);

    var change2 = 0.0;
    for (var first = work.tile.first_row; first < work.tile.end_row; first += GPU_TILE) {
        let held = hold_row(work, first + lane, ahead);
        ahead = load_swept(clamped_row(work, held.number + GPU_TILE), work.done % 2u);
        let own_round = round_of(clamped_row(work, held.number));
        if lane == 0u || lane == GPU_TILE - 1u {
            held_rounds[min(lane, 1u)] = own_round;
        }
        let rounds = workgroupUniformLoad(&held_rounds);
        for (var round = rounds[0]; round <= rounds[1]; round++) {
            if round == own_round && held.number < work.tile.end_row {
                change2 = max(change2, update_contact(work, held, warming));
            }
            finish_round(work);
        }
    }

    for (var slot = lane; slot < min(work.slot_count, SLOTS); slot += GPU_TILE) {
        if slot_spins[slot].copy != NONE {
            store_copy(slot_spins[slot].copy, twist_of(read_local_slot(slot)));
        }
    }
    return sqrt(change2) / uniforms.lambda;
}

// Counts the tile's next sweep and returns its work, which is none if the stopping rule holds.
// Each tile keeps its own count, since it cannot know whether another has started. The first tile's
// is the one in `tally`.
fn begin_sweep(number: u32) -> TileWork {
    var done = load_tile_sweeps(number);
    if number == 0u {
        done = atomicLoad(&tally[TALLY_SWEEPS]);
    }
    let pauses = pauses_after(plan, done);
    if number == 0u {
        atomicStore(&tally[TALLY_SWEPT], select(done + 1u, 0u, pauses));
        if !pauses {
            count_sweep(done);
        }
    }
    if pauses || number >= plan.tiles { return TileWork(); }
    store_tile_sweeps(number, done + 1u);
    return work_on(number, done);
}

// One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn sweep(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group_number(group_id);
    if tile >= max(plan.tiles, 1u) { return; }
    if lane == 0u {
        shared_work = begin_sweep(tile);
    }
    let change = sweep_tile(tile, lane, false);
    raise_together(change_word(shared_work.done + 1u), change);
    if JACOBI {
        // The copies are stored, so their memory can hold each lane's sums.
        workgroupBarrier();
        slot_spins[lane].spin = vec3f(update_sums, 0.0);
        workgroupBarrier();
        if lane == 0u && tile < plan.tiles {
            var sums = vec3f();
            for (var other = 0u; other < GPU_TILE; other++) {
                sums += slot_spins[other].spin;
            }
            store_partial(tile, vec4f(sums, 0.0));
        }
    }
    check_loops();
}
