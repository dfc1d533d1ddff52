// The state machine of a step, and how a pass begins and ends. CPU twin: `control/step_control.rs`.
//
// The host records every phase of a step, over and over. Only the current phase has workgroups in
// `launches`, and the control kernel that follows it chooses the next. So a step resumes wherever a
// batch of work ends, and its result never depends on where that is.

fn phase() -> u32 {
    return atomicLoad(&tally[TALLY_PHASE]);
}

fn groups_in(domain: u32) -> u32 {
    switch domain {
        // The first thread counts the sweeps, with grains or without.
        case DOMAIN_TILES: { return max(next_plan.tiles, 1u); }
        case DOMAIN_BUCKET_BLOCKS: { return scan_block_count(next_plan.scan_length); }
        case DOMAIN_BODIES: { return groups_for(uniforms.bodies); }
        case DOMAIN_EACH_BODY: { return uniforms.bodies; }
        case DOMAIN_PARTS: { return groups_for(uniforms.parts); }
        case DOMAIN_LINKS: { return groups_for(uniforms.joints + next_plan.body_contacts); }
        case DOMAIN_LINK_TILES: { return uniforms.link_tiles; }
        case DOMAIN_EACH_OWNER: { return uniforms.bodies + uniforms.walls; }
        case DOMAIN_SHAPES: { return groups_for(uniforms.shapes); }
        case DOMAIN_SHAPE_PAIRS: { return groups_for(uniforms.shape_pairs); }
        default: { return 1u; }
    }
}

// No control kernel runs between the sort and the search for pairs.
fn set_launch(of_phase: u32, domain: u32, launch: vec4u) {
    launches[of_phase * DOMAINS + domain] = launch;
    if of_phase == PHASE_SORT_GRAINS {
        launches[PHASE_FIND_PAIRS * DOMAINS + domain] = launch;
    }
}

// Gives the workgroups to the kernels of the next phase, which is PHASE_FAILED after a fault.
fn enter(wanted: u32) {
    let next = select(wanted, PHASE_FAILED, atomicLoad(&tally[TALLY_FAULT]) != 0u);
    for (var domain = 0u; domain < select(DOMAIN_BODIES, DOMAINS, HAS_BODIES); domain++) {
        let groups = groups_in(domain);
        let lines = (groups + DISPATCH_WIDTH - 1u) / DISPATCH_WIDTH;
        set_launch(phase(), domain, vec4u());
        set_launch(next, domain, vec4u(min(groups, DISPATCH_WIDTH), lines, 1u, 0u));
    }
    atomicStore(&tally[TALLY_PHASE], next);
}

// The sum of what kernels have left for so many `tiles`, and of so many `more` after those, for lane 0.
// On ranks the host has made the first tile's the sum of all, and the order must not depend on their
// number.
fn sum_partials(lane: u32, tiles: u32, more: u32) -> vec4f {
    let summed = select(tiles, min(tiles, 1u), ON_RANKS);
    var sum = vec4f();
    for (var part = lane; part < summed + more; part += GPU_TILE) {
        sum += load_partial(select(tiles + part - summed, part, part < summed));
    }
    return workgroup_sum(lane, sum);
}

// The sum over the tiles and bodies, if the current phase is the one that left it.
fn sum_tiles(lane: u32, leaving_phase: u32) -> vec4f {
    let has_left = u32(phase() == leaving_phase);
    return sum_partials(lane, has_left * next_plan.tiles, has_left * groups_for(uniforms.bodies));
}

// The ticks until `time`, up to 2³¹.
fn ticks_until(time: vec2u) -> u32 {
    if time.y < control.now.y || (time.y == control.now.y && time.x < control.now.x) { return 0u; }
    let high = time.y - control.now.y - u32(time.x < control.now.x);
    return select(1u << 31u, min(time.x - control.now.x, 1u << 31u), high == 0u);
}

fn all_grains() -> f32 {
    return select(f32(control.present), uniforms.all_grains, ON_RANKS);
}

fn set_grains(grains: u32) {
    next_plan.grains = grains;
    // The first tile also moves the pistons, which an empty rank must follow and bodies may push.
    next_plan.tiles = max(groups_for(grains), u32(ON_RANKS || (HAS_PISTONS && HAS_BODIES)));
    atomicStore(&tally[TALLY_GRAINS], grains);
    atomicStore(&tally[TALLY_ADDED], control.added);
}

// Takes in what the host has changed since the last step.
fn take_host_changes() {
    let added = uniforms.added - control.added;
    // On ranks the speed is that of all, and negative if none has added a grain.
    let grown = select(added > 0u, uniforms.added_speed >= 0.0, ON_RANKS);
    let has_new_boundaries = control.boundary_version != uniforms.boundary_version;
    control.stale |=
        u32(grown || has_new_boundaries || control.supplied_version != uniforms.supplied_version);
    control.supplied_version = uniforms.supplied_version;
    control.boundary_version = uniforms.boundary_version;
    control.added = uniforms.added;
    control.present += added;
    control.pace_speed = max(control.pace_speed, select(0.0, uniforms.added_speed, grown));
    control.boundaries_start = select(control.boundaries_start, control.now, has_new_boundaries);
    set_grains(next_plan.grains + added);
    plan_buckets();
    // While anything moves, the host sets new boundary conditions long before this wraps.
    next_plan.time = f32(control.now.x - control.boundaries_start.x) * uniforms.tick;
}

// Starts a step or its next pass, unless it is time to pause or a log is full. Returns whether.
fn begin_pass() -> bool {
    if phase() == PHASE_NEW {
        control.separation_passes = uniforms.overlapping * SEPARATION_PASSES;
        control.kind = select(first_pass(), PASS_SEPARATION, uniforms.overlapping != 0u);
        control.wanted = uniforms.rest_step;
        enter(PHASE_READY);
    }
    let log_is_full = atomicLoad(&tally[TALLY_STEPS]) - uniforms.steps_read >= LOG_LENGTH
        || atomicLoad(&tally[TALLY_INCIDENTS]) > uniforms.incident_capacity / 2u
        || atomicLoad(&tally[TALLY_CROSSINGS]) > uniforms.crossing_limit;
    let pauses = (ticks_until(uniforms.pause) == 0u || log_is_full) && begins_step(control.kind);
    if phase() != PHASE_READY || pauses { return false; }
    take_host_changes();
    control.halvings = 0u;
    control.extra_searches = 0u;
    control.nip_redos = 0u;
    next_plan.nip_growth = 0.0;
    if begins_step(control.kind) {
        control.ticks = choose_ticks();
    }
    plan_body_contacts();
    begin_attempt(needs_search());
    return true;
}

// Moves the clock, and enters the main pass in the step's record.
fn end_main_pass() {
    control.previous_step = step_length();
    control.flow_speed = control.next_flow_speed;
    let low = control.now.x + control.ticks;
    control.now = vec2u(low, control.now.y + u32(low < control.ticks));
    control.record.ticks = control.ticks;
    control.record.span = next_plan.span;
    control.record.contacts = control.latest.contacts;
}

// Takes in what `integrate` measured. After a step's last pass it logs the step.
fn end_pass(sums: vec4f) {
    let top_speed = take_real(TALLY_TOP_SPEED);
    let pace_speed = take_real(TALLY_PACE_SPEED);
    let turn_rate = take_real(TALLY_TURN_RATE);
    let urgency = take_real(TALLY_URGENCY);
    let leaving = take(TALLY_LEAVING);
    control.present -= leaving;
    control.stale = u32((ON_RANKS && sums.w > 0.0) || separates(control.kind));
    enter(PHASE_READY);
    if control.kind == PASS_SEPARATION {
        control.separation_passes--;
        if control.latest.overlap <= uniforms.overlap_limit / 2.0 || control.separation_passes == 0u {
            control.kind = first_pass();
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
        control.skin_sum = sums.z;
        control.record.top_speed = top_speed;
        control.record.kinetic_energy = sums.x;
    }
    control.record.converged |= u32(begins_step(control.kind));
    control.record.converged &= control.latest.converged;
    control.record.residual = max(control.record.residual, control.latest.residual);
    control.record.overlap = max(control.record.overlap, control.latest.overlap);

    control.kind = pass_after(control.kind);
    if begins_step(control.kind) {
        atomicStore(&tally[TALLY_HAS_BACKUP], 0u);
        store_log(next_plan.log_entry, control.record);
        atomicAdd(&tally[TALLY_STEPS], 1u);
        control.record = LoggedStep();
    }
}

// Ends a pass that has moved the grains, and begins the next attempt, if one is due. Returns whether.
fn next_attempt(sums: vec4f) -> bool {
    if phase() == PHASE_REDO {
        begin_attempt(control.extra_searches > 0u || is_straining());
        return true;
    }
    if phase() == PHASE_INTEGRATE {
        end_pass(sums);
        if uniforms.stepwise != 0u { return false; }
    }
    return begin_pass();
}

var<workgroup> wall_clock: WallClock;

// The control kernel between two attempts. It also places the walls, one thread for each.
@compute @workgroup_size(GPU_TILE)
fn turn_step(@builtin(local_invocation_index) lane: u32) {
    let sums = sum_tiles(lane, PHASE_INTEGRATE);
    if lane == 0u {
        resume_awaited();
        let walls = select(0u, uniforms.walls, next_attempt(sums));
        let next = next_plan;
        wall_clock = WallClock(next.time, next.step, next.span, next.separating, next.widening, walls);
        finished_submissions++;
    }
    let clock = workgroupUniformLoad(&wall_clock);
    if lane < clock.walls {
        place_wall(lane, clock);
    }
}

// Every submission ends with this or with `turn_step`, by which the host learns that none was cut short.
@compute @workgroup_size(1)
fn count_submission() {
    finished_submissions++;
}
