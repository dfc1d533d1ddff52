// The control kernels of `warm_start` and `sweep`, and the stopping rule.
// CPU twin: `solve/solve_control.rs`.

// Twice the kinetic energy that the warm start gives a piston or body: in x as it counts in the
// load depth (see `SolverParams::depth_share`), and in y whole.
fn machine_energy(energy: f32, inverse_mass: f32) -> vec4f {
    return vec4f(energy / (1.0 + uniforms.bed_mass * inverse_mass), energy, 0.0, 0.0);
}

// The sum of that over the pistons and bodies, for lane 0.
fn sum_machine_energies(lane: u32) -> vec4f {
    if !HAS_PISTONS && !HAS_BODIES { return vec4f(); }
    var sum = vec4f();
    if HAS_PISTONS && lane < uniforms.walls {
        let frame = frames[lane];
        let change = frame.speed - frame.free_speed;
        let energy = select(0.0, change * change / frame.inverse_mass, frame.inverse_mass > 0.0);
        sum = machine_energy(energy, frame.inverse_mass);
    }
    for (var group = lane; group < groups_for(uniforms.bodies); group += GPU_TILE) {
        sum += load_partial(next_plan.tiles + group);
    }
    return workgroup_sum(lane, sum);
}

// Sets the stopping rule, unless the warm start is to be scaled and applied again.
@compute @workgroup_size(GPU_TILE)
fn begin_sweeps(@builtin(local_invocation_index) lane: u32) {
    let of_grains = sum_partials(lane, select(0u, next_plan.tiles, phase() == PHASE_BUILD_CONTACTS));
    let of_machines = sum_machine_energies(lane);
    if lane != 0u || phase() != PHASE_BUILD_CONTACTS { return; }
    let sums = of_grains + vec4f(0.0, of_machines.y, 0.0, 0.0);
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
    if control.halvings + control.extra_searches == 0u && control.kind == PASS_MAIN {
        let energy = of_grains.y + of_machines.x;
        let depth = select(0.0, sqrt(sums.x) / sqrt(max(energy, TINY)), energy > 0.0);
        control.load_depth = max(depth, DEPTH_DECAY * control.load_depth);
        let for_depth = u32(min(ceil(uniforms.sweeps_per_depth * control.load_depth), 1e9));
        least = max(uniforms.min_sweeps, for_depth);
    }
    let threshold = select(
        settled_change(), uniforms.tolerance * control.free_speed, uniforms.tolerance > 0.0,
    );
    next_plan.sweep_floor = select(least, SEPARATION_SWEEPS, control.kind == PASS_SEPARATION);
    next_plan.sweep_cap = select(uniforms.max_sweeps, SEPARATION_SWEEPS, control.kind == PASS_SEPARATION);
    next_plan.threshold = threshold;
    begin_nip_test(least);
    next_plan.free_speed = control.free_speed;
    if JACOBI {
        begin_line_search();
    }
    atomicStore(&tally[TALLY_SWEEPS], 0u);
    resume_sweeps();
}

fn resume_sweeps() {
    atomicStore(&tally[TALLY_PAUSED], 0u);
    enter(PHASE_SWEEP);
}

// Notes how far a sweep has come, and pauses the sweeps if they `may` and the stopping rule holds.
fn count_sweep(swept: u32, may: bool) {
    let change = take_real(TALLY_CHANGE);
    let settled = swept >= plan.sweep_floor && change <= plan.threshold;
    if plan.kind == PASS_MAIN && swept <= HISTORY_LENGTH {
        store_history(swept - 1u, change / max(plan.free_speed, TINY));
    }
    atomicStore(&tally[TALLY_LAST_CHANGE], bitcast<u32>(change));
    atomicStore(&tally[TALLY_SWEEPS], swept);
    let is_due = swept >= min(plan.sweep_cap, plan.nip_test_due);
    atomicStore(&tally[TALLY_PAUSED], u32(may && (settled || is_due)));
}

@compute @workgroup_size(1)
fn end_sweeps() {
    if phase() == PHASE_SWEEP && atomicLoad(&tally[TALLY_PAUSED]) != 0u {
        enter(PHASE_GUARD);
    }
}
