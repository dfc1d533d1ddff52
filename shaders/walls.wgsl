// The walls as they stand in the step in hand. CPU twin: `surroundings.rs`.
//
// A piston takes part in the solve as a body with one copy for each of its contacts.

fn wave_at(amplitude: vec4f, phase: f32, time: f32) -> vec3f {
    return amplitude.xyz * sine(phase + amplitude.w * time);
}

fn rotation_at(wall_motion: WallMotion, time: f32) -> vec4f {
    let steady = quaternion_product(rotation(time * wall_motion.steady_spin), wall_motion.steady_start);
    let keyed = quaternion_product(rotation(time * wall_motion.keyed_spin), wall_motion.keyed_start);
    let rock = rotation(wave_at(wall_motion.rock, wall_motion.rock_phase, time));
    return quaternion_product(steady, quaternion_product(rock, keyed));
}

// The pivot's displacement from `time` over `span`, without cancellation and without a piston's.
fn shift_of(wall_motion: WallMotion, time: f32, span: f32) -> vec3f {
    let sway = wave_at(wall_motion.sway, wall_motion.sway_phase + PI / 2.0, time + span / 2.0);
    return span * wall_motion.velocity + 2.0 * sine(wall_motion.sway.w * span / 2.0) * sway;
}

// The host has left each wall's frame at the start of the boundary conditions in its motion. One thread a wall.
@compute @workgroup_size(GPU_TILE)
fn place_walls(@builtin(local_invocation_index) wall: u32) {
    if wall >= params.walls { return; }
    let wall_motion = load_wall_motion(wall);
    var frame = load_first_frame(wall);
    var moved = shift_of(wall_motion, 0.0, plan.time) + wall_motion.piston_travel * frame.direction;
    frame.torque_center -= f32(wall_motion.fixed_center) * moved;
    // While grains are moved apart, nothing else moves.
    let step = select(plan.step, 0.0, plan.separating != 0u);
    if wall_motion.turns != 0u {
        let now = rotation_at(wall_motion, plan.time);
        let since = quaternion_product(now, conjugate(rotation_at(wall_motion, 0.0)));
        moved += swing(since, frame.arm);
        frame.arm += swing(since, frame.arm);
        frame.belt += swing(since, frame.belt);
        frame.belt_top += swing(since, frame.belt_top);
        frame.middle += swing(since, frame.middle);
        frame.rotation += mat3x3f(
            swing(since, frame.rotation[0]),
            swing(since, frame.rotation[1]),
            swing(since, frame.rotation[2]),
        );
        frame.turn = select(
            quaternion_product(rotation_at(wall_motion, plan.time + step), conjugate(now)),
            NO_TURN,
            step == 0.0,
        );
        frame.angular_velocity = angle_of(frame.turn) / plan.step;
    }
    frame.offset += moved;
    frame.shift = shift_of(wall_motion, plan.time, step);
    if step == 0.0 {
        frame.belt = vec3f();
        frame.inverse_mass = 0.0;
    } else {
        frame.free_speed = wall_motion.piston_speed + plan.span * wall_motion.piston_acceleration;
    }
    let solved = next_frames[wall].speed;
    let overran = plan.widening != 0u && abs(solved) > abs(frame.free_speed);
    frame.expected_speed = select(frame.free_speed, solved, overran);
    frame.speed = frame.free_speed;
    frame.predicted_speed = frame.free_speed;
    next_frames[wall] = frame;
}

// Whether the grains' impulses move it: a piston, or a part of a body.
fn yields(frame: Frame) -> bool {
    return frame.body != NONE || frame.inverse_mass > 0.0;
}

// From the geometry's origin to `point`, in world axes.
fn from_origin(frame: Frame, point: Point) -> vec3f {
    return seen_from(frame.anchor, frame.offset, point);
}

// A point's nearest image, in the geometry's axes at the start of the step.
fn local(frame: Frame, point: Point) -> vec3f {
    return from_origin(frame, image_by(frame, point, vec3f())) * frame.rotation;
}

// How that changes, for a grain that moves by `travel` and a piston at this `speed`.
fn local_travel(frame: Frame, start: Point, travel: vec3f, speed: f32) -> vec3f {
    let point = image_by(frame, start, vec3f());
    let relative = travel + plan.step * (flow_at(point) - speed * frame.direction) - frame.shift;
    let lever = frame.arm + from_origin(frame, point) + relative;
    return (relative + swing(conjugate(frame.turn), lever)) * frame.rotation;
}

// How far the wall's material at `point` is carried, against the even flow and without a piston.
fn carried(frame: Frame, point: Point) -> vec3f {
    return frame.shift + swing(frame.turn, frame.arm + from_origin(frame, point))
        - plan.step * flow_at(point);
}

// That of a wall's belt, where its surface has this `normal`. CPU twin: `belt.rs` in the model.
fn belt_velocity(frame: Frame, normal: vec3f) -> vec3f {
    let along = across(frame.belt, normal);
    let speed = length(frame.belt);
    let returns = dot(normal, frame.belt_top) < -BELT_PLAY;
    let bent = along * (select(speed, -speed, returns) / max(length(along), TINY));
    // At its ends the belt runs straight down or up.
    let is_end = length(along) <= 2.0 * BELT_PLAY * speed;
    let curved = select(bent, -dot(frame.belt, normal) * frame.belt_top, is_end);
    return select(along, curved, frame.belt_bends != 0u);
}

// The velocity of a wall's surface under a grain whose own is expected to be `velocity`.
fn wall_drift(wall: u32, point: Point, radius: f32, normal: vec3f, velocity: vec3f) -> Drift {
    let frame = frame_of(wall);
    let image = image_by(frame, point, -radius * normal);
    let carrying = carried(frame, image) / plan.step + frame.free_speed * frame.direction;
    let surface = belt_velocity(frame, normal) - radius * cross(frame.angular_velocity, normal);
    // The impulse acts along the normal of the step's start, but the gap ends along the last.
    let tilt = dot(swing(frame.turn, normal), velocity - carrying);
    return Drift(carrying + surface - tilt * normal, select(NONE, wall, frame.inverse_mass > 0.0));
}

// A row's drift, with a piston's or body's speed as solved or as the next sweep is to take it.
fn drift_of(number: u32, row: Row, predicted: bool) -> Drift {
    if !HAS_DRIFT || (other_slot(row) != STILL && all(params.cell_growth == vec3f())) {
        return Drift(vec3f(), NONE);
    }
    var drift = load_drift(number);
    drift.velocity += motion_of_grip(grip_of(number, row), predicted).linear;
    if HAS_PISTONS && drift.piston != NONE {
        let speed =
            select(frames[drift.piston].speed, frames[drift.piston].predicted_speed, predicted);
        drift.velocity +=
            (speed - frames[drift.piston].free_speed) * frames[drift.piston].direction;
    }
    return drift;
}

// Gives a piston the speed that all impulses leave it, and predicts the next with momentum `beta`.
// Returns the jolt.
fn reconcile_piston(wall: u32, beta: f32, warming: bool) -> vec2f {
    if !HAS_PISTONS || wall >= params.walls { return vec2f(); }
    let inverse_mass = next_frames[wall].inverse_mass;
    let push = take_sum(push_sum(wall));
    let speed = next_frames[wall].free_speed - inverse_mass * push;
    let jolt = speed - next_frames[wall].predicted_speed;
    next_frames[wall].predicted_speed = speed + beta * (speed - next_frames[wall].speed);
    next_frames[wall].speed = speed;
    if warming {
        next_frames[wall].copy_mobility = take_sum(push_sum(wall) + 1u) * inverse_mass;
    }
    // All ranks hold the piston, and the first counts it.
    let counts = inverse_mass > 0.0 && (!ON_RANKS || params.rank == 0u);
    return f32(counts) * jolt_of(jolt * jolt, speed * speed, inverse_mass);
}
