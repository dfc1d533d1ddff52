// A body through one step: its free motion, what the solve adds, and its move.
// CPU twin: `machines/bodies.rs`.
//
// A sweep first updates the grains' contacts, those with bodies too. Then the bodies take the
// grains' push, and the links are swept on them.

// A body, or the world for NONE.
fn body_or_world(number: u32) -> Body {
    if number == NONE {
        var world = Body();
        world.orientation = NO_TURN;
        return world;
    }
    return load_body(number);
}

// A body's motion as the step begins.
fn motion_of_body(body: Body) -> Twist {
    return Twist(body.velocity, rotated(body.orientation, body.spin));
}

// The motion from which a body's copies start a sweep of the links.
fn start_of_body(state: SolverBody) -> Twist {
    return plus(plus(state.free, 1.0, motion_change(state.mobility, state.push)), 1.0, state.linked_ahead);
}

// An upper bound on the speed of any point of a body that can touch something.
fn speed_of_body(body: Body, motion: Twist) -> f32 {
    return length(motion.linear) + body.reach * length(motion.angular);
}

// A fallen body's speed grows without end, so it does not bound the step.
fn has_fallen(body: Body) -> bool {
    return dot(vec3f(body.anchor) + body.offset, uniforms.gravity) > body.pit;
}

// Keeps a fallen body from leaving the range of positions, which would end the run.
fn slowed_fall(body: Body, velocity: vec3f) -> vec3f {
    let room = max(FALL_RANGE * POSITION_RANGE - length(vec3f(body.anchor)), 0.0);
    let share = min(room / (FALL_STEPS * uniforms.rest_step) / max(length(velocity), 1e-20), 1.0);
    return select(velocity, share * velocity, has_fallen(body));
}

// The most that a body is to turn in a step, in radians.
fn most_turn(body: Body) -> f32 {
    return select(MAX_TURN, MAX_FALLEN_TURN, has_fallen(body));
}

// A body's spin in its own axes, once it has taken the impulses and before it turns.
fn struck_spin(body: Body, state: SolverBody) -> vec3f {
    return state.kicked + rotated(conjugate(body.orientation), state.solved.angular - state.free.angular);
}

// What a round of `tumble` adds to its precession, for the spin that the impulses leave. With the
// precession of the spin before them, every blow would add energy.
fn precession_change(body: Body, state: SolverBody) -> vec3f {
    let spin = struck_spin(body, state);
    let turn = plan.travel * rotated(conjugate(body.orientation), state.solved.angular);
    let precession = rotated(body.orientation, spin_after(body.inertia, spin, turn) - spin) / 2.0;
    let is_followed = (length(turn) <= MAX_FOLLOWED_TURN) & (plan.separating == 0u);
    return select(vec3f(), precession - state.precession, is_followed);
}

// Leaves the workgroup's sum after those of the tiles.
fn store_body_sum(thread: Thread, value: vec4f) {
    let sum = workgroup_sum(thread.lane, value);
    if thread.lane == 0u && group_number(thread.group) < groups_for(uniforms.bodies) {
        store_partial(plan.tiles + group_number(thread.group), sum);
    }
}

// One thread per body.
@compute @workgroup_size(GPU_TILE)
fn apply_loads(thread: Thread) {
    let number = thread_number(thread);
    if number >= uniforms.bodies { return; }
    var state = SolverBody();
    let body = load_body(number);
    if plan.kind != PASS_SEPARATION {
        state.mobility = mobility_of(body.inverse_mass, 1.0 / body.inertia, body.orientation);
    }
    if plan.separating == 0u {
        let load = load_applied(number);
        let torque = rotated(conjugate(body.orientation), load.angular);
        state.acceleration = plan.gravity + body.inverse_mass * load.linear;
        state.kicked = body.spin + plan.span * torque / body.inertia;
        state.free = Twist(
            slowed_fall(body, body.velocity + plan.span * state.acceleration),
            rotated(body.orientation, tumble(body.inertia, state.kicked)),
        );
        state.precession = state.free.angular - rotated(body.orientation, state.kicked);
    }
    store_solver_body(number, state);
    raise_real(
        TALLY_FREE_SPEED, length(state.free.linear) + uniforms.radius * length(state.free.angular),
    );
}

// The kernels of the bodies serve the warm start and the sweeps alike.
fn is_warming() -> bool {
    return phase() == PHASE_BUILD_CONTACTS;
}

// False for a sweep that was recorded after the stopping rule was met.
fn is_solving() -> bool {
    return is_warming() || atomicLoad(&tally[TALLY_SWEPT]) != 0u;
}

var<workgroup> stripe_sums: array<Twist, STRIPES>;

// Sums over a body's workgroup in a fixed order. Only lane 0 gets the sum.
fn sum_stripes(lane: u32, value: Twist) -> Twist {
    stripe_sums[lane] = value;
    workgroupBarrier();
    var sum = Twist();
    for (var stripe = 0u; stripe < select(0u, STRIPES, lane == 0u); stripe++) {
        sum = plus(sum, 1.0, stripe_sums[stripe]);
    }
    return sum;
}

// Averages a body's copies, and predicts the next sweep's start. One workgroup per body.
@compute @workgroup_size(STRIPES)
fn reconcile_bodies(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if number >= uniforms.bodies { return; }
    let copies = load_body_copies(number);
    let solving = is_solving() && plan.kind != PASS_SEPARATION;
    var changes = Twist();
    for (var n = copies.first + lane; n < copies.end && solving; n += STRIPES) {
        changes = plus(changes, 1.0, load_copy_change(load_copy_by_body(n)));
    }
    changes = sum_stripes(lane, changes);
    if lane != 0u || !solving { return; }

    var state = load_solver_body(number);
    let share = 1.0 / f32(max(copies.used, 1u));
    let beta = f32(!is_warming()) * select(momentum(atomicLoad(&tally[TALLY_SWEPT])), 1.0, JACOBI);
    let solved = plus(start_of_body(state), share, changes);
    let linked = plus(state.linked_ahead, share, changes);
    state.last_change = plus(solved, -1.0, state.predicted);
    state.predicted = extrapolated(solved, state.solved, beta);
    state.linked_ahead = extrapolated(linked, state.linked, beta);
    state.solved = solved;
    state.linked = linked;
    // The line search needs a linear problem.
    if !JACOBI && !is_warming() {
        let change = precession_change(load_body(number), state);
        state.precession += change;
        state.free.angular += change;
        state.solved.angular += change;
        state.predicted.angular += change;
    }
    store_solver_body(number, state);
}

// Sums the `machine_energy` of the change that the grains make. One thread per body.
@compute @workgroup_size(GPU_TILE)
fn weigh_bodies(thread: Thread) {
    var sums = vec4f();
    if thread_number(thread) < uniforms.bodies {
        let state = load_solver_body(thread_number(thread));
        let energy = twist_dot(state.push, motion_change(state.mobility, state.push));
        sums = machine_energy(energy, load_body(thread_number(thread)).inverse_mass);
    }
    store_body_sum(thread, sums);
}

// One thread per body.
@compute @workgroup_size(GPU_TILE)
fn check_bodies(thread: Thread) {
    let number = thread_number(thread);
    if number >= uniforms.bodies { return; }
    if thread.lane == 0u {
        store_partial(plan.tiles + group_number(thread.group), vec4f());
    }
    let body = load_body(number);
    let motion = load_solver_body(number).solved;
    let travel = plan.travel * speed_of_body(body, motion);
    let sane = is_finite(motion.linear) && is_finite(motion.angular)
        && travel < MAX_SOLVED_TRAVEL * uniforms.radius
        && length(vec3f(body.anchor) + plan.travel * motion.linear) < POSITION_RANGE;
    raise(TALLY_FAULT, select(FAULT_DIVERGED, FAULT_NONE, sane));
    let spins = plan.travel * length(motion.angular) > TURN_EXCESS * most_turn(body);
    raise(TALLY_OVERSHOT, u32(spins || travel > load_body_copies(number).leeway));
}

// Returns the body's kinetic energy.
fn move_body(number: u32) -> f32 {
    var body = load_body(number);
    let state = load_solver_body(number);
    let motion = state.solved;
    let to_own = conjugate(body.orientation);
    let spin = struck_spin(body, state);
    body.orientation = turned(body.orientation, plan.travel * motion.angular);
    // Rounding to the nearest keeps a small travel exact, whichever its sign.
    let offset = body.offset + plan.travel * motion.linear;
    body.anchor += vec3i(round(offset));
    body.offset = offset - round(offset);
    if plan.separating != 0u {
        store_body(number, body);
        return 0.0;
    }
    body.spin = spin_after(body.inertia, spin, plan.travel * rotated(to_own, motion.angular));
    body.velocity = motion.linear;
    body.lag = lag_after(body.lag, motion.linear - state.free.linear, state.acceleration);
    store_body(number, body);
    let entry = plan.log_entry * uniforms.bodies + number;
    store_body_log(entry, plus(state.push, f32(adds_to_log()), load_body_log(entry)));

    let speed = select(speed_of_body(body, motion), 0.0, has_fallen(body));
    raise_real(TALLY_TOP_SPEED, speed);
    raise_real(TALLY_PACE_SPEED, select(0.0, speed, body.reach > 0.0));
    raise_real(TALLY_TURN_RATE, length(motion.angular) / most_turn(body));
    let now = motion.linear + body.lag * state.acceleration;
    return 0.5 * (squared(now) / body.inverse_mass + dot(body.spin, body.inertia * body.spin));
}

// One thread per body.
@compute @workgroup_size(GPU_TILE)
fn move_bodies(thread: Thread) {
    var sums = vec4f();
    if thread_number(thread) < uniforms.bodies && plan.kind != PASS_SEPARATION {
        sums.x = move_body(thread_number(thread));
    }
    store_body_sum(thread, sums);
}
