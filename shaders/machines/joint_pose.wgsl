// A joint's axes, levers, coordinate and error as a step begins.
// CPU twin: `machines/joint_pose.rs`.

struct JointPose {
    axes: mat3x3f,           // they turn with the second body; a rod or tether has only x
    first_lever: vec3f,      // from each body's centre to where the impulses act on it
    second_lever: vec3f,
    coordinate: f32,
    error: Twist,            // by how much it is apart, in the directions that it holds
    swing: f32,              // the rate at which a rod or tether swings
}

// The angle of `turn` about x that is nearest to `near`. A driver's arc tangent is only a guess.
fn angle_near(turn: vec4f, near: f32) -> f32 {
    let guess = atan2(turn.x, turn.w);
    let miss = turn.x * sine(guess + PI / 2.0) - turn.w * sine(guess);
    let angle = 2.0 * (guess + miss / max(length(turn.xw), TINY));
    return angle + 2.0 * PI * round((near - angle) / (2.0 * PI));
}

// An angle continues from the last `coordinate`, however many turns it has made.
fn pose_of(coupling: Coupling, first: Body, second: Body, coordinate: f32) -> JointPose {
    var pose = JointPose();
    pose.first_lever = rotated(first.orientation, coupling.first_anchor);
    pose.second_lever = rotated(second.orientation, coupling.second_anchor);
    let apart = seen_from(
        second.anchor + coupling.world_anchor, second.offset, Point(first.anchor, first.offset),
    );
    let offset = apart + (pose.first_lever - pose.second_lever);
    let spans = coupling.freedom == FREEDOM_ROD || coupling.freedom == FREEDOM_TETHER;
    if coupling.second_body == NONE {
        pose.second_lever = vec3f();
    } else if !spans {
        pose.second_lever += offset;
    }
    if spans {
        let slip = motion_at(motion_of_body(first), pose.first_lever).linear
            - motion_at(motion_of_body(second), pose.second_lever).linear;
        let along = normalize_or(offset, UP);
        let sideways = length(across(slip, along));
        pose.axes = mat3x3f(along, vec3f(), vec3f());
        pose.coordinate = length(offset);
        // A slack tether's ends may pass each other, and that turns nothing.
        pose.swing = sideways / max(pose.coordinate, 1.0);
        pose.error.linear =
            f32(coupling.freedom == FREEDOM_ROD) * (pose.coordinate - coupling.rest) * along;
        return pose;
    }

    let own = quaternion_product(first.orientation, coupling.first_frame);
    let frame = quaternion_product(second.orientation, coupling.second_frame);
    let turn = quaternion_product(conjugate(frame), own);
    pose.axes = matrix_of(frame);
    pose.error = Twist(offset, select(2.0, -2.0, turn.w < 0.0) * rotated(frame, turn.xyz));
    if coupling.freedom == FREEDOM_BALL {
        pose.error.angular = vec3f();
    } else if coupling.freedom == FREEDOM_REVOLUTE {
        pose.coordinate = angle_near(turn, coordinate);
        pose.error.angular = cross(pose.axes[0], matrix_of(own)[0]);
    } else if coupling.freedom == FREEDOM_PRISMATIC {
        pose.coordinate = dot(offset, pose.axes[0]);
        pose.error.linear = across(offset, pose.axes[0]);
    }
    return pose;
}

fn beyond(error: vec3f, play: f32) -> vec3f {
    return error * max(1.0 - play / max(length(error), TINY), 0.0);
}

// The error without what rounding in f32 explains. Redundant rows would fight over that.
fn error_beyond_play(pose: JointPose, size: f32) -> Twist {
    return Twist(
        beyond(pose.error.linear, JOINT_PLAY * size), beyond(pose.error.angular, JOINT_PLAY),
    );
}

// Travel along x, y and z, then rotation about them.
fn direction_of(pose: JointPose, number: u32) -> Twist {
    let axis = pose.axes * vec3f(vec3u(number % 3u) == vec3u(0u, 1u, 2u));
    return Twist(f32(number < 3u) * axis, f32(number >= 3u) * axis);
}

// A joint's directions, one hexadecimal digit each from the lowest: those that it holds, then that
// of its coordinate.
struct Directions {
    digits: u32,
    held: u32,
    rows: u32,
}

fn directions_of(freedom: u32) -> Directions {
    switch freedom {
        case FREEDOM_BALL: { return Directions(0x210u, 3u, 3u); }
        case FREEDOM_REVOLUTE: { return Directions(0x321054u, 5u, 6u); }
        case FREEDOM_PRISMATIC: { return Directions(0x021543u, 5u, 6u); }
        case FREEDOM_ROD: { return Directions(0u, 1u, 1u); }
        case FREEDOM_TETHER: { return Directions(0u, 0u, 1u); }
        default: { return Directions(0x210543u, 6u, 6u); }
    }
}

fn nth_direction(directions: Directions, n: u32) -> u32 {
    return extractBits(directions.digits, 4u * n, 4u);
}
