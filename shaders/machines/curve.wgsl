// What the curved paths of two bodies add to their motion at a joint.
// CPU twin: `machines/curve.rs`.
//
// The sweeps take this from the motion as solved, so that a joint holds at the end of the step as
// in SHAKE. Any error that is left to recovery does work against the joint's load.

// The mean velocity during `step` of the point at `lever`, less that with which it starts.
fn arc(spin: vec3f, lever: vec3f, step: f32) -> vec3f {
    let turn2 = squared(step * spin);
    let velocity = cross(spin, lever);
    return step * (0.5 - turn2 / 24.0) * cross(spin, velocity)
        - turn2 * (1.0 / 6.0 - turn2 / 120.0) * velocity;
}

fn followed_spin(end: LinkEnd, step: f32) -> vec3f {
    let spin = end.motion.angular;
    return spin * (MAX_FOLLOWED_TURN / max(length(step * spin), MAX_FOLLOWED_TURN));
}

// By how much the mean motion of the first end against the second during `step` differs from
// `relative_motion`. That is in the second's axes, or along a rod or tether. A negative step looks
// back.
fn curve(joint: Joint, ends: LinkEnds, step: f32) -> Twist {
    let first = followed_spin(ends.first, step);
    let second = followed_spin(ends.second, step);
    let arcs = arc(first, ends.first_lever, step) - arc(second, ends.second_lever, step);
    let slip = relative_motion(ends).linear + arcs;
    // Only a rod or tether has a single row.
    if joint.rows == 1u {
        let along = joint.axes[0];
        // A slack tether's ends may pass each other.
        let reached = max(joint.coordinate + step * dot(slip, along), 1.0);
        return Twist(arcs + step * squared(across(slip, along)) / (2.0 * reached) * along, vec3f());
    }
    let twisting = step * cross(first, second);
    return Twist(
        arcs + step * (cross(slip, second) + arc(-second, slip, step)),
        twisting / 2.0 - step / 12.0 * cross(first + second, twisting),
    );
}

// A joint's bias for the paths that the `ends` take at their present motion.
fn curved_bias(joint: Joint, ends: LinkEnds) -> Twist {
    return plus(joint.recovery, 1.0, curve(joint, ends, f32(plan.kind == PASS_MAIN) * plan.step));
}
