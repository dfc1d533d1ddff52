// The mechanics of one rigid body or clump. CPU twin: `rigid/twist.rs`.

// A velocity and an angular velocity, or an impulse and its moment, in world axes.
struct Twist {
    linear: vec3f,
    angular: vec3f,
}

// One over a mass and an inertia, in world axes.
struct Mobility {
    angular: mat3x3f,
    linear: f32,
}

// `first` plus `factor` times `second`.
fn plus(first: Twist, factor: f32, second: Twist) -> Twist {
    return Twist(first.linear + factor * second.linear, first.angular + factor * second.angular);
}

fn scaled(factor: f32, twist: Twist) -> Twist {
    return Twist(factor * twist.linear, factor * twist.angular);
}

fn twist_dot(first: Twist, second: Twist) -> f32 {
    return dot(first.linear, second.linear) + dot(first.angular, second.angular);
}

// Extrapolates from `before` through `now`, with the momentum `beta`.
fn extrapolated(now: Twist, before: Twist, beta: f32) -> Twist {
    return plus(now, beta, plus(now, -1.0, before));
}

// The motion of the point at `lever`.
fn motion_at(motion: Twist, lever: vec3f) -> Twist {
    return Twist(motion.linear + cross(motion.angular, lever), motion.angular);
}

// The impulse on the centre, of one at `lever`.
fn applied_at(impulse: Twist, lever: vec3f) -> Twist {
    return Twist(impulse.linear, impulse.angular + cross(lever, impulse.linear));
}

// `inverse_moments` are about the principal axes.
fn mobility_of(inverse_mass: f32, inverse_moments: vec3f, orientation: vec4f) -> Mobility {
    let axes = matrix_of(orientation);
    let weighted = mat3x3f(
        inverse_moments.x * axes[0], inverse_moments.y * axes[1], inverse_moments.z * axes[2],
    );
    return Mobility(weighted * transpose(axes), inverse_mass);
}

// The mobility of one of so many equal parts of a body.
fn split(mobility: Mobility, parts: f32) -> Mobility {
    return Mobility(parts * mobility.angular, parts * mobility.linear);
}

// The change of motion for an impulse on the centre.
fn motion_change(mobility: Mobility, impulse: Twist) -> Twist {
    return Twist(mobility.linear * impulse.linear, mobility.angular * impulse.angular);
}

// An upper bound on the change of angular velocity for a unit of torque.
fn most_turning(mobility: Mobility) -> f32 {
    return mobility.angular[0].x + mobility.angular[1].y + mobility.angular[2].z;
}

// An upper bound on the change of velocity at `lever`, for a unit of impulse there.
fn most_at(mobility: Mobility, lever: vec3f) -> f32 {
    return mobility.linear + most_turning(mobility) * squared(lever)
        - dot(lever, mobility.angular * lever);
}

// The spin, in its principal axes, of a body that has kept its momentum and turned by `angle`.
fn spin_after(inertia: vec3f, spin: vec3f, angle: vec3f) -> vec3f {
    return spin + swing(rotation(-angle), inertia * spin) / inertia;
}

// The angular velocity at which a free body turns for a step: the mean of its spin before and
// after. That keeps its energy as well as its momentum.
fn tumble(inertia: vec3f, spin: vec3f) -> vec3f {
    var mean = spin;
    for (var round = 0u; round < TUMBLE_ROUNDS; round++) {
        mean = (spin + spin_after(inertia, spin, plan.travel * mean)) / 2.0;
    }
    return mean;
}
