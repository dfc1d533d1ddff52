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

// Twin of `SolverParams::least_sweeps`.
fn least_sweeps(depth: f32, is_calm: bool) -> u32 {
    var for_depth = uniforms.sweeps_per_depth * depth;
    if is_calm {
        for_depth = min(for_depth, uniforms.sweeps_per_root_depth * sqrt(depth));
    }
    return max(uniforms.min_sweeps, u32(min(ceil(for_depth), 1e9)));
}

// Sets the stopping rule, unless the warm start is to be scaled and applied again. Where all that it
// does is in proportion to it, the first sweep scales it instead: see SWEEP_RESCALES.
@compute @workgroup_size(GPU_TILE)
fn begin_sweeps(@builtin(local_invocation_index) lane: u32) {
    let of_grains = sum_partials(lane, select(0u, next_plan.tiles, phase() == PHASE_BUILD_CONTACTS), 0u);
    let of_machines = sum_machine_energies(lane);
    if lane != 0u || phase() != PHASE_BUILD_CONTACTS { return; }
    let sums = of_grains + vec4f(0.0, of_machines.y, 0.0, 0.0);
    control.free_speed = take_real(TALLY_FREE_SPEED);
    let factor = select(1.0, best_factor(sums), next_plan.weighing != 0u);
    next_plan.weighing = 0u;
    next_plan.laws_act = take(TALLY_LAWS_ACT);
    control.is_calm &= u32(abs(factor - 1.0) <= CALM_BAND);
    control.nip_test.is_suspect |= u32(factor > NIP_RESCALE);
    control.copies_moved = f32(take(TALLY_COPIES_MOVED));
    atomicStore(&tally[TALLY_COPIES], 0u);
    if HAS_EXTRA_PASSES && next_plan.compressed_turn != NONE {
        enter(PHASE_INTEGRATE);
        return;
    }
    if abs(factor - 1.0) > RESCALE_BAND {
        if !SWEEP_RESCALES {
            next_plan.carry = factor;
            next_plan.is_rescaled = 1u;
            next_plan.link_carry = 1.0;
            return;
        }
        next_plan.warm_scale = factor;
    }
    var least = EXTRA_SWEEPS;
    if control.halvings + control.extra_searches == 0u && control.kind == PASS_MAIN {
        let energy = of_grains.y + of_machines.x;
        let depth = select(0.0, sqrt(sums.x) / sqrt(max(energy, TINY)), next_plan.warm_scale * energy > 0.0);
        control.load_depth = max(depth, DEPTH_DECAY * control.load_depth);
        least = least_sweeps(control.load_depth, control.is_calm != 0u);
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
    atomicStore(&tally[change_word(1u)], 0u);
    enter(PHASE_SWEEP);
}

// The word of the tally that holds the largest change of speed in the sweep of this `number`, from 1.
// A sweep reads one such word, raises the next and clears the third.
fn change_word(number: u32) -> u32 {
    return TALLY_CHANGE0 + number % 3u;
}

fn change_in(number: u32) -> f32 {
    return bitcast<f32>(atomicLoad(&tally[change_word(number)]));
}

// Whether the stopping rule of this plan holds after so many `sweeps`. It never does after one that
// the line search is to undo.
fn pauses_after(rule: StepPlan, sweeps: u32) -> bool {
    let share = select(1.0, THOROUGH_CHANGE, HAS_CONVEX && sweeps < uniforms.thorough_sweeps);
    let settled = sweeps >= rule.sweep_floor && change_in(sweeps) <= share * rule.threshold;
    let is_due = sweeps >= min(rule.sweep_cap, rule.nip_test_due);
    return sweeps > 0u && (settled || is_due) && !(JACOBI && momentum(sweeps) < 0.0);
}

fn note_residual(rule: StepPlan, sweeps: u32) {
    if rule.kind == PASS_MAIN && sweeps - 1u < uniforms.history_length {
        store_history(sweeps - 1u, change_in(sweeps) / max(rule.free_speed, TINY));
    }
}

// Counts the sweep that is starting, after so many are `done`.
fn count_sweep(done: u32) {
    note_residual(plan, done);
    atomicStore(&tally[TALLY_SWEEPS], done + 1u);
    atomicStore(&tally[change_word(done + 2u)], 0u);
}

@compute @workgroup_size(1)
fn end_sweeps() {
    let sweeps = atomicLoad(&tally[TALLY_SWEEPS]);
    if phase() == PHASE_SWEEP && pauses_after(next_plan, sweeps) {
        note_residual(next_plan, sweeps);
        next_plan.newest = sweeps % 2u;
        enter(PHASE_GUARD);
    }
}
