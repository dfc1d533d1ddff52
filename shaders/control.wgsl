// Step control: which phase comes next, when a solve stops, and what follows it.
// CPU twins: `control.rs`, which explains the fields, and `step.rs`.
//
// The host records every phase of a step, over and over. Only the phase in hand has workgroups in
// `launches`; the kernel here that follows it chooses the next. So a step resumes wherever a batch
// of work ends, and its result never depends on where that is.

struct Control {
    now: vec2u,
    boundaries_start: vec2u,
    supplies: u32,           // these three as last seen in `params`
    settings: u32,
    added: u32,
    present: u32,            // the grains that have not left
    separation_passes: u32,
    kind: u32,               // of the pass in hand
    stale: u32,
    ticks: u32,
    halvings: u32,
    jammed: u32,
    researches: u32,
    wanted: f32,
    previous_step: f32,
    impulse_span: f32,
    load_depth: f32,
    flow_speed: f32,
    next_flow_speed: f32,
    free_speed: f32,
    pace_speed: f32,
    piston_speed: f32,
    turn_rate: f32,
    step_factor: f32,        // these two of the line search
    theta: f32,
    speed_sum: f32,
    envelope_sum: f32,
    urgency: f32,            // one over the longest step that the envelopes cover
    nipped: u32,
    nip_redos: u32,
    usual_force: f32,
    nip_test: NipTest,
    latest: Latest,
    record: Record,
}

// What the guard found of the last solve.
struct Latest {
    residual: f32,
    overlap: f32,
    contacts: u32,
    converged: u32,
}

fn phase() -> u32 {
    return atomicLoad(&tally[TALLY_PHASE]);
}

fn groups_in(domain: u32) -> u32 {
    switch domain {
        // The first thread counts the sweeps, with grains or without.
        case DOMAIN_TILES: { return max(next_plan.tiles, 1u); }
        case DOMAIN_BUCKET_BLOCKS: { return scan_block_count((1u << next_plan.bucket_bits) + 1u); }
        case DOMAIN_GRAIN_BLOCKS: { return scan_block_count(next_plan.grains + 1u); }
        case DOMAIN_WALLS: { return params.walls; }
        case DOMAIN_SUPPLIED: { return groups_for(params.supplied); }
        case DOMAIN_BODIES: { return groups_for(params.bodies); }
        case DOMAIN_EACH_BODY: { return params.bodies; }
        case DOMAIN_PARTS: { return groups_for(params.parts); }
        case DOMAIN_LINKS: { return groups_for(params.joints + params.body_contacts); }
        case DOMAIN_LINK_TILES: { return params.link_tiles; }
        default: { return 1u; }
    }
}

fn enter(wanted: u32) {
    let next = select(wanted, PHASE_FAILED, atomicLoad(&tally[TALLY_FAULT]) != 0u);
    for (var domain = 0u; domain < select(DOMAIN_BODIES, DOMAINS, HAS_BODIES); domain++) {
        let groups = groups_in(domain);
        let lines = (groups + DISPATCH_WIDTH - 1u) / DISPATCH_WIDTH;
        launches[phase() * DOMAINS + domain] = vec4u();
        launches[next * DOMAINS + domain] = vec4u(min(groups, DISPATCH_WIDTH), lines, 1u, 0u);
    }
    atomicStore(&tally[TALLY_PHASE], next);
}

// The sum of the first `count` that kernels have left, for lane 0. On ranks the host has made the
// first the sum of all.
fn sum_partials(lane: u32, count: u32) -> vec4f {
    var sum = vec4f();
    for (var part = lane; part < select(count, min(count, 1u), ON_RANKS); part += GPU_TILE) {
        sum += load_partial(part);
    }
    return workgroup_sum(lane, sum);
}

// The sum over the tiles and bodies, if the phase in hand is the one that left it.
fn sum_tiles(lane: u32, leaving_phase: u32) -> vec4f {
    let count = next_plan.tiles + groups_for(params.bodies);
    return sum_partials(lane, select(0u, count, phase() == leaving_phase));
}

// The ticks until `time`, up to 2³¹.
fn ticks_until(time: vec2u) -> u32 {
    if time.y < control.now.y || (time.y == control.now.y && time.x < control.now.x) {
        return 0u;
    }
    let high = time.y - control.now.y - u32(time.x < control.now.x);
    return select(1u << 31u, min(time.x - control.now.x, 1u << 31u), high == 0u);
}

fn all_grains() -> f32 {
    return select(f32(next_plan.grains), params.all_grains, ON_RANKS);
}

// Whether the envelopes are too tight for the step in hand, or wastefully wide.
fn needs_search() -> bool {
    let step = step_length();
    let at_rest = SKIN_MARGIN * params.radius + length(params.gravity) * step * step;
    let needed = at_rest * all_grains() + step * control.speed_sum;
    return (control.stale | params.moving) != 0u
        || step * control.urgency > 1.0
        || control.envelope_sum > SKIN_EXCESS * needed;
}

fn set_grains(grains: u32) {
    next_plan.grains = grains;
    // The first tile also moves the pistons, which an empty rank must follow and bodies may push.
    next_plan.tiles = max(groups_for(grains), u32(ON_RANKS || (HAS_PISTONS && HAS_BODIES)));
    atomicStore(&tally[TALLY_GRAINS], grains);
    atomicStore(&tally[TALLY_ADDED], control.added);
}

fn plan_buckets() {
    next_plan.bucket_bits = firstLeadingBit(max(2u * control.present, 64u) - 1u) + 1u;
}

// Takes in what the host has changed since the last step.
fn catch_up() {
    let added = params.added - control.added;
    // On ranks the speed is that of all, and negative if none has added a grain.
    let grown = select(added > 0u, params.added_speed >= 0.0, ON_RANKS);
    let restated = control.settings != params.settings;
    control.stale |= u32(grown || restated || control.supplies != params.supplies);
    control.supplies = params.supplies;
    control.settings = params.settings;
    control.added = params.added;
    control.present += added;
    control.pace_speed = max(control.pace_speed, select(0.0, params.added_speed, grown));
    control.boundaries_start = select(control.boundaries_start, control.now, restated);
    set_grains(next_plan.grains + added);
    plan_buckets();
    // A boundary conditions in which anything moves ends long before this wraps.
    next_plan.time = f32(control.now.x - control.boundaries_start.x) * params.tick;
}

@compute @workgroup_size(1)
fn begin_step() {
    if phase() == PHASE_NEW {
        control.separation_passes = params.overlapping * SEPARATION_PASSES;
        control.kind = select(PASS_MAIN, PASS_SEPARATION, params.overlapping != 0u);
        control.wanted = params.rest_step;
        enter(PHASE_READY);
    }
    let log_is_full = atomicLoad(&tally[TALLY_STEPS]) - params.steps_read >= LOG_LENGTH;
    let pauses = (ticks_until(params.pause) == 0u || log_is_full) && !is_extra(control.kind);
    if phase() != PHASE_READY || pauses { return; }
    catch_up();
    control.halvings = 0u;
    control.researches = 0u;
    control.nip_redos = 0u;
    if !is_extra(control.kind) {
        control.ticks = choose_ticks();
    }
    begin_attempt(needs_search());
}

fn take_corner(word: u32) -> vec3i {
    return vec3i(vec3u(take(word), take(word + 1u), take(word + 2u))) - COORDINATE_BIAS;
}

@compute @workgroup_size(1)
fn plan_grid() {
    if phase() != PHASE_MEASURE { return; }
    let reach = take_real(TALLY_REACH);
    let low = -take_corner(TALLY_LOW_X);
    let extent = select(vec3u(take_corner(TALLY_HIGH_X) - low), vec3u(), control.present == 0u);
    let cell = max(u32(ceil(2.0 * min(reach, FINEST_REACH * params.radius))), 1u);
    next_plan.grid_low = low;
    next_plan.grid_extent = extent;
    next_plan.cell = cell;
    next_plan.top_level = level_of(reach, cell);

    // The axes take bits in turn until each has what it needs, so that a flat bed spends few on
    // its height and one far grain cannot starve the other axes.
    var axis_bits = vec3u();
    var bit = 0u;
    for (var turn = 0u; turn < 3u * 32u && bit < next_plan.bucket_bits; turn++) {
        if (extent[turn % 3u] / cell) >> (turn / 3u) != 0u {
            axis_bits |= select(vec3u(), vec3u(1u << bit), vec3u(turn % 3u) == vec3u(0u, 1u, 2u));
            bit++;
        }
    }
    next_plan.axis_bits = axis_bits;
    next_plan.listed = control.present;
    next_plan.scan_first = params.first_bucket;
    next_plan.scan_length = (1u << bit) + 1u;
    enter(PHASE_SORT);
}

@compute @workgroup_size(1)
fn begin_count() {
    if phase() != PHASE_SORT { return; }
    set_grains(control.present);
    next_plan.scan_first = 0u;
    next_plan.scan_length = next_plan.grains + 1u;
    enter(PHASE_COUNT);
}

// Waits while the pairs do not fit; the host then makes room.
@compute @workgroup_size(1)
fn admit_pairs() {
    if phase() != PHASE_COUNT && phase() != PHASE_AWAIT_PAIRS { return; }
    let pairs = load_counter(next_plan.grains);
    atomicStore(&tally[TALLY_PAIRS], pairs);
    atomicStore(&tally[TALLY_GHOSTS], 0u);
    next_plan.scan_length = 0u;
    enter(select(PHASE_LIST, PHASE_AWAIT_PAIRS, pairs > params.pair_room));
}

@compute @workgroup_size(1)
fn admit_ghosts() {
    if phase() != PHASE_LIST && phase() != PHASE_AWAIT_GHOSTS { return; }
    let ghosts = atomicLoad(&tally[TALLY_GHOSTS]);
    enter(select(PHASE_TILE, PHASE_AWAIT_GHOSTS, ghosts > params.ghost_room));
}

@compute @workgroup_size(1)
fn end_search() {
    if phase() != PHASE_TILE { return; }
    control.stale = 0u;
    control.record.searches++;
    enter(phase_after_search());
}

fn resume_sweeps() {
    atomicStore(&tally[TALLY_PAUSED], 0u);
    enter(PHASE_SWEEP);
}

// The line search along the warm start. `sums` are the load, energy, work and local gain.
fn best_factor(sums: vec4f) -> f32 {
    let slope = sums.z / max(sums.y, TINY);
    let gain = sums.z * slope;
    return select(
        1.0,
        clamp(1.0 - slope * (gain / max(gain + 3.0 * sums.w, TINY)), 0.0, 2.0),
        sums.y > 0.0,
    );
}

// Twice the kinetic energy that the warm start gives a piston or body: in x as it counts in the
// load depth (see `SolverParams::depth_share`), and in y whole.
fn presser_energy(energy: f32, inverse_mass: f32) -> vec4f {
    return vec4f(energy / (1.0 + params.bed_mass * inverse_mass), energy, 0.0, 0.0);
}

// The sum of that over the pistons and bodies, for lane 0.
fn sum_pressers(lane: u32) -> vec4f {
    if !HAS_PISTONS && !HAS_BODIES { return vec4f(); }
    var sum = vec4f();
    if HAS_PISTONS && lane < params.walls {
        let frame = frames[lane];
        let change = frame.speed - frame.free_speed;
        let energy = select(0.0, change * change / frame.inverse_mass, frame.inverse_mass > 0.0);
        sum = presser_energy(energy, frame.inverse_mass);
    }
    for (var group = lane; group < groups_for(params.bodies); group += GPU_TILE) {
        sum += load_partial(next_plan.tiles + group);
    }
    return workgroup_sum(lane, sum);
}

// Has the warm start scaled and applied again, or sets the stopping rule.
@compute @workgroup_size(GPU_TILE)
fn begin_sweeps(@builtin(local_invocation_index) lane: u32) {
    let of_grains = sum_partials(lane, select(0u, next_plan.tiles, phase() == PHASE_PREPARE));
    let of_pressers = sum_pressers(lane);
    if lane != 0u || phase() != PHASE_PREPARE { return; }
    let sums = of_grains + vec4f(0.0, of_pressers.y, 0.0, 0.0);
    control.free_speed = take_real(TALLY_FREE_SPEED);
    let factor = select(1.0, best_factor(sums), next_plan.weighing != 0u);
    next_plan.weighing = 0u;
    next_plan.laws_act = take(TALLY_LAWS_ACT);
    control.nip_test.is_suspect |= u32(factor > NIP_RESCALE);
    if abs(factor - 1.0) > RESCALE_BAND {
        next_plan.carry = factor;
        next_plan.link_carry = 1.0;
        return;
    }
    var least = EXTRA_SWEEPS;
    if control.halvings + control.researches == 0u && control.kind == PASS_MAIN {
        let energy = of_grains.y + of_pressers.x;
        let depth = select(0.0, sqrt(sums.x) / sqrt(max(energy, TINY)), energy > 0.0);
        control.load_depth = max(depth, DEPTH_DECAY * control.load_depth);
        let for_depth = u32(min(ceil(params.sweeps_per_depth * control.load_depth), 1e9));
        least = max(params.min_sweeps, for_depth);
    }
    let threshold = select(
        settled_change(),
        params.tolerance * control.free_speed,
        params.tolerance > 0.0,
    );
    next_plan.sweep_floor = select(least, SEPARATION_SWEEPS, control.kind == PASS_SEPARATION);
    next_plan.sweep_cap = select(params.max_sweeps, SEPARATION_SWEEPS, control.kind == PASS_SEPARATION);
    next_plan.threshold = threshold;
    begin_nip_test(least);
    next_plan.free_speed = control.free_speed;
    if JACOBI {
        begin_line_search();
    }
    atomicStore(&tally[TALLY_SWEEPS], 0u);
    resume_sweeps();
}

@compute @workgroup_size(1)
fn end_sweeps() {
    if phase() == PHASE_SWEEP && atomicLoad(&tally[TALLY_PAUSED]) != 0u {
        enter(PHASE_CHECK);
    }
}

fn follow_usual_force(mean: f32) {
    let last = control.usual_force;
    let weight = next_plan.acceleration_scale;
    var most = USUAL_FORCE_RATE * last;
    if next_plan.nipped != 0u {
        // The limits that follow this force now raise it too, so it stops at what weight explains.
        most = min(most, max(last, weight * pow(max(all_grains(), 1.0), 1.0 / 3.0)));
    }
    let followed = clamp(mean, last / USUAL_FORCE_RATE, most);
    control.usual_force = max(select(mean, followed, last > 0.0), weight);
}

// Sweeps on, redoes the step, or commits it.
@compute @workgroup_size(GPU_TILE)
fn judge(@builtin(local_invocation_index) lane: u32) {
    let sums = sum_tiles(lane, PHASE_CHECK);
    if lane != 0u || phase() != PHASE_CHECK { return; }
    let sweeps = atomicLoad(&tally[TALLY_SWEEPS]);
    let too_deep = take(TALLY_TOO_DEEP) != 0u;
    let missed_pair = take(TALLY_MISSED_PAIR) != 0u;
    let missed_wall = take(TALLY_MISSED_WALL) != 0u;
    let overshot = take(TALLY_OVERSHOT) != 0u;
    let residual = take_real(TALLY_RESIDUAL) / max(control.free_speed, TINY);
    let settled = take_real(TALLY_LAST_CHANGE) <= settled_change();
    let converged = select(settled, residual <= params.tolerance, params.tolerance > 0.0);
    control.latest = Latest(residual, take_real(TALLY_OVERLAP), take(TALLY_LOADED), u32(converged && !missed_pair));
    control.next_flow_speed = sqrt(max(sums.z, 0.0) / max(sums.y, TINY));
    next_plan.nipped = take(TALLY_NIPPED);
    next_plan.wedge_breaks = take(TALLY_WEDGE_TOO_DEEP);
    next_plan.deepest = take(TALLY_DEEPEST);
    next_plan.unsettled = u32(!converged || missed_pair) * take(TALLY_UNSETTLED);
    let found_wedge = finds_wedge(sweeps, sums.w);
    let is_pending = control.nip_test.is_suspect != 0u && !nip_test_can_tell();
    let is_accepted = converged && (!too_deep || control.jammed != 0u) && !is_pending;
    if !is_accepted && !found_wedge && sweeps < next_plan.sweep_cap {
        next_plan.sweep_floor = sweeps + EXTRA_SWEEPS;
        next_plan.threshold *= TIGHTENING;
        resume_sweeps();
        return;
    }

    control.record.sweeps += sweeps;
    control.record.contact_updates += f32(sweeps) * f32(atomicLoad(&tally[TALLY_PAIRS]));
    let is_short =
        step_length() < SHORTEST_STEP * params.step_share * pace() || control.ticks == 1u;
    let may_halve = (params.fixed_step | control.jammed) == 0u && control.kind == PASS_MAIN && !is_short;
    // A wall that wider envelopes did not catch bends too much for the step.
    let bends = missed_wall && control.researches > 0u;
    // A shorter step breaks a cycle of friction, and lets gaps take up more of a heavy impact.
    let stalls = !converged && step_length() > params.shortest_retry * pace();
    // In shorter steps a wedge shares its overlap among its contacts, and mostly comes free.
    let wedges = next_plan.wedge_breaks != 0u && step_length() > WEDGE_STEP * pace();
    control.nipped = next_plan.nipped | u32(found_wedge);
    if found_wedge {
        control.nip_redos++;
        control.record.redos++;
        begin_attempt(true);
        next_plan.nip_growth = next_plan.last_growth;
    } else if (too_deep || overshot || bends || stalls || wedges) && may_halve {
        control.halvings++;
        control.record.redos++;
        control.ticks /= 2u;
        control.wanted = step_length();
        begin_attempt(true);
    } else if missed_pair && !is_extra(control.kind)
        && control.researches < select(MAX_RESEARCHES, 1u, control.jammed != 0u) {
        control.researches++;
        control.record.redos++;
        begin_attempt(true);
    } else {
        if control.kind == PASS_MAIN {
            control.jammed = u32((too_deep || missed_wall) && params.fixed_step == 0u);
            follow_usual_force(sums.y / f32(max(control.latest.contacts, 1u)) / next_plan.span);
            atomicStore(&tally[TALLY_MAIN_SWEEPS], sweeps);
        }
        next_plan.log_entry = atomicLoad(&tally[TALLY_STEPS]) % LOG_LENGTH;
        enter(PHASE_COMMIT);
    }
}

// Moves the clock, and begins the step's record.
fn end_main_pass() {
    control.previous_step = step_length();
    control.flow_speed = control.next_flow_speed;
    let low = control.now.x + control.ticks;
    control.now = vec2u(low, control.now.y + u32(low < control.ticks));
    control.record.ticks = control.ticks;
    control.record.span = next_plan.span;
    control.record.contacts = control.latest.contacts;
    control.record.converged = 1u;
}

@compute @workgroup_size(GPU_TILE)
fn end_pass(@builtin(local_invocation_index) lane: u32) {
    let sums = sum_tiles(lane, PHASE_COMMIT);
    if lane != 0u || phase() != PHASE_COMMIT { return; }
    let top_speed = take_real(TALLY_TOP_SPEED);
    let pace_speed = take_real(TALLY_PACE_SPEED);
    let turn_rate = take_real(TALLY_TURN_RATE);
    let urgency = take_real(TALLY_URGENCY);
    let leaving = take(TALLY_LEAVING);
    control.present -= leaving;
    control.stale = u32(select(leaving > 0u, sums.w > 0.0, ON_RANKS) || separates(control.kind));
    enter(PHASE_READY);
    if control.kind == PASS_SEPARATION {
        control.separation_passes--;
        if control.latest.overlap <= params.overlap_limit / 2.0 || control.separation_passes == 0u {
            control.kind = PASS_MAIN;
        }
        control.impulse_span = 0.0;
        return;
    }
    if control.kind == PASS_MAIN {
        end_main_pass();
    }
    if control.kind != PASS_PROJECTION {
        control.pace_speed = pace_speed;
        control.piston_speed = take_real(TALLY_PISTON_SPEED);
        control.turn_rate = turn_rate;
        control.urgency = urgency;
        control.speed_sum = sums.y;
        control.envelope_sum = sums.z;
        control.record.top_speed = top_speed;
        control.record.kinetic_energy = sums.x;
    }
    control.record.converged &= control.latest.converged;
    control.record.residual = max(control.record.residual, control.latest.residual);
    control.record.overlap = max(control.record.overlap, control.latest.overlap);

    control.kind = pass_after(control.kind);
    if control.kind == PASS_MAIN {
        store_log(next_plan.log_entry, control.record);
        atomicAdd(&tally[TALLY_STEPS], 1u);
        control.record = Record();
    }
}
