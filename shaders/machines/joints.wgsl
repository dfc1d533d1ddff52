// A joint as rows of the solve. CPU twin: `machines/joints.rs`.
//
// The rows are made orthogonal in the metric of the two masses, so one pass over them solves the
// joint exactly, however long its levers.

fn row_direction(row: JointRow) -> Twist {
    return Twist(row.linear, row.angular);
}

// How fast a joint in a closed loop yields to an impulse.
fn compliant_motion(joint: Joint, impulse: Twist) -> Twist {
    return Twist(joint.softness.x * impulse.linear, joint.softness.y * impulse.angular);
}

// Stores the rows, and returns the gain of the last.
fn build_rows(number: u32, joint: Joint, pose: JointPose, directions: Directions, ends: LinkEnds) -> f32 {
    var rows: array<JointRow, JOINT_ROWS>;
    var responses: array<Twist, JOINT_ROWS>;
    for (var n = 0u; n < directions.rows; n++) {
        var direction = direction_of(pose, nth_direction(directions, n));
        for (var earlier = 0u; earlier < n; earlier++) {
            let overlap = rows[earlier].gain * twist_dot(responses[earlier], direction);
            direction = plus(direction, -overlap, row_direction(rows[earlier]));
        }
        responses[n] = plus(response(ends, direction), 1.0, compliant_motion(joint, direction));
        rows[n] = JointRow(direction.linear, 1.0 / twist_dot(responses[n], direction), direction.angular);
        store_joint_row(JOINT_ROWS * number + n, rows[n]);
    }
    return rows[directions.rows - 1u].gain;
}

// Turns a joint's impulse with its axes.
fn carry_impulse(number: u32, turn: mat3x3f) {
    var stored = load_joint_impulse(number);
    stored.current = Twist(turn * stored.current.linear, turn * stored.current.angular);
    if !is_expanding() {
        store_saved_joint(number, stored);
    }
    let impulse = scaled(plan.link_carry, stored.current);
    let actuation = plan.link_carry * stored.actuation;
    store_joint_impulse(number, JointImpulse(impulse, impulse, actuation, actuation));
}

fn build_joint(number: u32) {
    let coupling = load_coupling(number);
    let first = load_body(coupling.first_body);
    let second = body_or_world(coupling.second_body);
    var joint = load_joint(number);
    let pose = pose_of(coupling, first, second, joint.coordinate);
    let directions = directions_of(coupling.freedom);
    let ends = LinkEnds(
        end_of(coupling.first_body, motion_of_body(first)),
        end_of(coupling.second_body, motion_of_body(second)),
        pose.first_lever,
        pose.second_lever,
    );
    carry_impulse(number, pose.axes * transpose(joint.axes));

    let levers = vec2f(length(ends.first_lever), length(ends.second_lever));
    let softness = f32(coupling.in_loop) * LOOP_SOFTNESS * inverse_mass_of(ends);
    let turning = most_turning(ends.first.mobility) + most_turning(ends.second.mobility);
    joint = Joint(
        scaled(plan.recovery_rate, error_beyond_play(pose, levers.x + levers.y)),
        Twist(),
        pose.axes,
        ends.first_lever,
        directions.held,
        ends.second_lever,
        directions.rows,
        Actuator(),
        vec2f(softness, softness / (dot(levers, levers) + inverse_mass_of(ends) / turning)),
        vec2f(length(pose.error.linear), length(pose.error.angular)),
        pose.coordinate,
        pose.swing,
    );
    joint.bias = curved_bias(joint, ends);
    let gain = build_rows(number, joint, pose, directions, ends);
    if directions.rows > directions.held {
        let free = nth_direction(directions, directions.held);
        let last_motion = plus(relative_motion(ends), 1.0, curve(joint, ends, plan.step - 2.0 * plan.span));
        let now =
            Coordinate(joint.coordinate, twist_dot(direction_of(pose, free), last_motion), gain);
        joint.actuator = actuator_of(coupling, load_drive(number), now);
        let past = max(coupling.limits.x - now.position, now.position - coupling.limits.y);
        joint.error = max(joint.error, past * vec2f(f32(free < 3u), f32(free >= 3u)));
    }
    store_joint(number, joint);
}

// Solves a joint, or steps towards that by a factor and with a damping. Returns the squared speed
// that the change stands for.
fn update_joint(
    number: u32,
    joint: Joint,
    factors: vec2f,
    impulse: ptr<function, JointImpulse>,
    ends: ptr<function, LinkEnds>,
) -> f32 {
    // The rows are orthogonal, so each can start from the same motion.
    let biased = plus(relative_motion(*ends), 1.0, joint.bias);
    let motion = plus(biased, 1.0, compliant_motion(joint, (*impulse).current));
    var change = Twist();
    var twice_energy = 0.0;
    for (var n = 0u; n < joint.rows; n++) {
        let row = load_joint_row(JOINT_ROWS * number + n);
        let speed = twist_dot(row_direction(row), motion);
        let gain = factors.x * row.gain;
        var size = -factors.y * gain * speed;
        if n == joint.held {
            let before = (*impulse).actuation;
            (*impulse).actuation += factors.y * (actuated(joint.actuator, before, speed, gain) - before);
            size = dot((*impulse).actuation - before, vec3f(1.0));
        }
        change = plus(change, size, row_direction(row));
        twice_energy += size * (size / gain);
    }
    (*impulse).current = plus((*impulse).current, 1.0, change);
    if JACOBI {
        let progress = plus((*impulse).current, -1.0, (*impulse).previous);
        update_sums += vec2f(twice_energy, -twist_dot(response(*ends, change), progress) / factors.x);
    }
    *ends = applied(*ends, change);
    return twice_energy * inverse_mass_of(*ends) / (factors.x * factors.y * factors.y);
}

fn sweep_joint(number: u32, link_pass: LinkPass, ends: ptr<function, LinkEnds>) -> f32 {
    var joint = load_joint(number);
    var impulse = load_joint_impulse(number);
    // The line search needs a linear problem.
    if link_pass.is_first && !JACOBI {
        joint.bias = curved_bias(joint, *ends);
        store_joint(number, joint);
    }
    if link_pass.is_first {
        let before = impulse;
        impulse.current = extrapolated(before.current, before.previous, link_pass.beta);
        impulse.actuation += link_pass.beta * (before.actuation - before.previous_actuation);
        impulse.previous = Twist(
            next_previous(before.current.linear, before.previous.linear, link_pass.beta),
            next_previous(before.current.angular, before.previous.angular, link_pass.beta),
        );
        impulse.previous_actuation =
            next_previous(before.actuation, before.previous_actuation, link_pass.beta);
    }
    let change2 = update_joint(number, joint, link_pass.factors, &impulse, ends);
    store_joint_impulse(number, impulse);
    return change2;
}

// One end's share of the square of `swing_frequency`.
fn swing_frequency2(freedom: u32, joint: Joint, mobility: Mobility, lever: vec3f, force: vec3f) -> f32 {
    let axis = joint.axes[0];
    let most = most_at(mobility, lever);
    let turning = abs(dot(force, lever)) * ((most - mobility.linear) / max(squared(lever), TINY));
    switch freedom {
        case FREEDOM_REVOLUTE: {
            return abs(dot(force, across(lever, axis))) * dot(axis, mobility.angular * axis);
        }
        case FREEDOM_BALL: { return turning; }
        // In a string of beads each is pulled aside by two.
        case FREEDOM_ROD, FREEDOM_TETHER: {
            return turning + 2.0 * length(most * force) / max(joint.coordinate, 1.0);
        }
        default: { return 0.0; }
    }
}

// A pull on a lever acts as a spring against turning. Its direction is fixed within a step, so a
// light link under a heavy load needs steps that follow that spring. This is an upper estimate of
// its angular frequency.
fn swing_frequency(freedom: u32, joint: Joint, ends: LinkEnds, force: vec3f) -> f32 {
    let first = swing_frequency2(freedom, joint, ends.first.mobility, ends.first_lever, force);
    let second = swing_frequency2(freedom, joint, ends.second.mobility, ends.second_lever, force);
    return sqrt(max(first + second, 0.0));
}

// `ends` have the solved motion.
fn record_joint(number: u32, ends: LinkEnds) {
    let joint = load_joint(number);
    let impulse = load_joint_impulse(number);
    if is_extra(plan.kind) {
        store_joint_impulse(number, load_saved_joint(number));
    }
    if plan.separating != 0u { return; }
    let entry = plan.log_entry * uniforms.joints + number;
    let earlier = load_joint_log(entry);
    var speed = 0.0;
    if joint.rows > joint.held {
        let row = load_joint_row(JOINT_ROWS * number + joint.held);
        speed = twist_dot(row_direction(row), plus(relative_motion(ends), 1.0, joint.bias));
    }
    let record = JointRecord(
        impulse.current.linear + f32(adds_to_log()) * earlier.impulse,
        impulse.actuation.y + f32(adds_to_log()) * earlier.effort,
        impulse.current.angular + f32(adds_to_log()) * earlier.moment,
        joint.coordinate + plan.travel * speed,
        joint.error,
        speed,
        slip_of(joint.actuator, impulse.actuation.y, speed),
    );
    store_joint_log(entry, record);

    var freedom = load_coupling(number).freedom;
    if freedom == FREEDOM_REVOLUTE && has_spare(joint.actuator, impulse.actuation.y) {
        freedom = FREEDOM_FIXED;
    }
    // A solve that takes no time adds its impulses to those of the step.
    let force = record.impulse / select(plan.span, plan.step, is_instant());
    let frequency = swing_frequency(freedom, joint, ends, force);
    raise_real(TALLY_TURN_RATE, max(joint.swing / MAX_TURN, frequency / MAX_SWING_PHASE));
}
