// Projected Gauss-Jacobi and accelerated projected gradient descent, which differ only in what
// follows a sweep. CPU twins: `fixed_point.rs` and `apgd.rs` in `granum-ccp`.
//
// A sweep steps all impulses from the same motion, by a factor times each one's own gain. If the
// energy of the change exceeds what that factor presumes, the sweep is undone and the factor is
// halved. That is Tasora and Anitescu's safeguard, and De and others' line search.

// What a thread's updates add up to: each squared change over its gain, and the slope of the
// objective along the step from the last impulses.
var<private> update_sums: vec2f;

// The share of its own gain by which each impulse steps.
fn step_factor() -> f32 {
    if !JACOBI { return 1.0; }
    return bitcast<f32>(atomicLoad(&tally[TALLY_STEP_FACTOR]));
}

// What `previous` becomes in a sweep with momentum `beta`. A sweep that undoes the last keeps it.
fn next_previous(current: vec3f, previous: vec3f, beta: f32) -> vec3f {
    return select(current, previous, JACOBI && beta < 0.0);
}

// Adds an update to `update_sums`. `change` leads from where it started, and `progress` from the
// impulse before the sweep.
fn note_update(change: vec3f, progress: vec3f, gain: f32) {
    if JACOBI && gain > 0.0 {
        update_sums += vec2f(dot(change / gain, change), -dot(change / gain, progress));
    }
}

// Twice the energy of a change of motion, and twice the energy of that motion's rounding error.
fn change_energy(change2: f32, speed2: f32, inverse_mass: f32) -> vec2f {
    return vec2f(change2, 1e-12 * speed2) / max(inverse_mass, TINY);
}

// Sets the factor and the momentum with which a solve starts.
fn begin_line_search() {
    let accelerated = uniforms.accelerated != 0u;
    let resumed = accelerated && control.step_factor > 0.0;
    control.step_factor = select(uniforms.omega, control.step_factor, resumed);
    control.theta = 1.0;
    atomicStore(&tally[TALLY_STEP_FACTOR], bitcast<u32>(control.step_factor));
    atomicStore(&tally[TALLY_MOMENTUM], 0u);
}

// Nesterov's factor for the next sweep. It starts afresh when the last step went uphill.
fn accelerate(slope: f32) -> f32 {
    let theta = control.theta;
    let next = (theta * sqrt(theta * theta + 4.0) - theta * theta) / 2.0;
    let restarts = slope > 0.0;
    control.theta = select(next, 1.0, restarts);
    control.step_factor = min(control.step_factor / 0.9, 1.0);
    return select(theta * (1.0 - theta) / (theta * theta + next), 0.0, restarts);
}

// Adds up the changes of each grain's copies, and sums their energy. One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn add_copies(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group_id) >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    var sums = earlier_tile_sum(thread);
    if atomicLoad(&tally[TALLY_SWEPT]) != 0u {
        var energy = reconcile_piston(thread_number(thread), 1.0, false);
        if thread_number(thread) < plan.grains {
            energy += reconcile_grain(thread_number(thread), 1.0);
        }
        sums = vec4f(sums.xy, energy);
    }
    store_tile_sum(thread, sums);
}

// Sums the energy of the bodies' last changes. One thread per body.
@compute @workgroup_size(GPU_TILE)
fn sum_body_changes(thread: Thread) {
    var energy = vec2f();
    if thread_number(thread) < uniforms.bodies {
        let body = load_body(thread_number(thread));
        let state = load_solver_body(thread_number(thread));
        let change2 = speed2_of(body, state.last_change);
        energy = change_energy(change2, speed2_of(body, state.solved), body.inverse_mass);
    }
    store_body_sum(thread, vec4f(0.0, 0.0, energy));
}

// Twice a body's kinetic energy in this motion, over its mass.
fn speed2_of(body: Body, motion: Twist) -> f32 {
    let spin = rotated(conjugate(body.orientation), motion.angular);
    return squared(motion.linear) + dot(spin, body.inverse_mass * body.inertia * spin);
}

// Judges the sweep that just ran. A momentum of -1 takes the next one back to where it began.
@compute @workgroup_size(GPU_TILE)
fn search_line(@builtin(local_invocation_index) lane: u32) {
    let swept = atomicLoad(&tally[TALLY_SWEPT]);
    let machines = groups_for(uniforms.bodies) + uniforms.link_tiles;
    let sums = sum_partials(lane, min(swept, 1u) * plan.tiles, min(swept, 1u) * machines);
    if lane != 0u || swept == 0u { return; }
    let accelerated = uniforms.accelerated != 0u;
    let allowed = sums.x * select(2.0 * 0.999 / uniforms.lambda, 1.0, accelerated) + sums.w;
    let fails = sums.z > allowed && control.step_factor > LEAST_STEP_FACTOR;
    var beta = 0.0;
    if fails {
        beta = -1.0;
        control.step_factor /= 2.0;
        control.theta = 1.0;
    } else if accelerated {
        beta = accelerate(sums.y);
    }
    atomicStore(&tally[TALLY_STEP_FACTOR], bitcast<u32>(control.step_factor));
    atomicStore(&tally[TALLY_MOMENTUM], bitcast<u32>(beta));
}

// `add_copies` has predicted the next sweep with a momentum of 1. This gives the grains and pistons
// the one that `search_line` has chosen.
@compute @workgroup_size(GPU_TILE)
fn predict_grains(thread: Thread) {
    let index = thread_number(thread);
    let swept = atomicLoad(&tally[TALLY_SWEPT]);
    if swept == 0u { return; }
    let beta = momentum(swept);
    if HAS_PISTONS && index < uniforms.walls {
        let speed = next_frames[index].speed;
        next_frames[index].predicted_speed = speed + beta * (next_frames[index].predicted_speed - speed);
        next_frames[index].speed = select(speed, next_frames[index].predicted_speed, beta < 0.0);
    }
    if index >= plan.grains { return; }
    var motion = load_motion(index);
    let predicted = load_predicted(index);
    motion.velocity += beta * (predicted.velocity - motion.velocity);
    motion.spin += beta * (predicted.spin - motion.spin);
    store_predicted(index, motion);
    if beta < 0.0 {
        store_motion(index, motion);
    }
}

// The same as `predict_grains`, for the bodies.
@compute @workgroup_size(GPU_TILE)
fn predict_bodies(thread: Thread) {
    let swept = atomicLoad(&tally[TALLY_SWEPT]);
    if thread_number(thread) >= uniforms.bodies || swept == 0u { return; }
    var state = load_solver_body(thread_number(thread));
    state.predicted = extrapolated(state.solved, state.predicted, -momentum(swept));
    state.linked_ahead = extrapolated(state.linked, state.linked_ahead, -momentum(swept));
    if momentum(swept) < 0.0 {
        state.solved = state.predicted;
        state.linked = state.linked_ahead;
    }
    store_solver_body(thread_number(thread), state);
}
