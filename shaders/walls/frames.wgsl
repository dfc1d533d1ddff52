// The walls as they stand in the current step. CPU twin: `machines/walls.rs`.
//
// A piston takes part in the solve as a body with one copy for each of its contacts.

// How a wall moves: see the engine's `WallMotion`. A wave has its rate in the `w` of its amplitude.
struct WallMotion {
    sway: vec4f,
    rock: vec4f,
    keyed_start: vec4f,
    steady_start: vec4f,
    velocity: vec3f,
    sway_phase: f32,
    keyed_spin: vec3f,
    rock_phase: f32,
    steady_spin: vec3f,
    turns: u32,
    fixed_center: u32,       // whether the torque centre stays behind when the pivot moves
    piston_acceleration: f32,
    piston_travel: f32,      // these two change with each step
    piston_speed: f32,
}

// The pose and motion of a wall or part during one step. Vectors are in world axes.
struct WallFrame {
    rotation: mat3x3f,       // at the start, as is the geometry's origin
    turn: vec4f,             // the rotation that the step adds
    anchor: vec3i,
    shape: u32,
    offset: vec3f,
    first_node: u32,
    arm: vec3f,              // from the pivot to the origin
    nodes: u32,
    shift: vec3f,            // the pivot's displacement, without a piston's
    rounding: f32,
    angular_velocity: vec3f,
    material: u32,
    belt: vec3f,
    first_sum: u32,          // of its map, or NONE
    belt_top: vec3f,         // with `belt` and `belt_bends`, the engine's `Belt`
    belt_bends: u32,
    middle: vec3f,           // from the origin; see `Repetition`
    repeats: u32,            // a bit for each of its `axes`, then for each that it `outreaches`
    torque_center: vec3f,    // from the pivot
    copy_mobility: f32,      // a piston's inverse mass times the number of its contacts
    direction: vec3f,        // this and the next five are of a piston
    inverse_mass: f32,
    free_speed: f32,         // its speed without contacts
    expected_speed: f32,     // the speed that the search for contacts assumes
    speed: f32,              // as solved so far
    predicted_speed: f32,    // the same with momentum added
    body: u32,               // of a part; NONE for a wall
    reach: f32,              // of a part, from its origin
    spare: vec2u,
}

// The velocity that the surface of a row's other side has besides a grain's own: that of a wall, or
// of the cell's strain.
struct Drift {
    velocity: vec3f,
    piston: u32,             // the wall's number if it is a piston, or else NONE
}

fn wave_at(amplitude: vec4f, phase: f32, time: f32) -> vec3f {
    return amplitude.xyz * sine(phase + amplitude.w * time);
}

fn rotation_at(motion: WallMotion, time: f32) -> vec4f {
    let steady = quaternion_product(rotation(time * motion.steady_spin), motion.steady_start);
    let keyed = quaternion_product(rotation(time * motion.keyed_spin), motion.keyed_start);
    let rock = rotation(wave_at(motion.rock, motion.rock_phase, time));
    return quaternion_product(steady, quaternion_product(rock, keyed));
}

// The acceleration that the oscillations give at `time` to the end of a `lever` from the pivot.
fn shaking_at(motion: WallMotion, time: f32, lever: vec3f) -> vec3f {
    let sway = motion.sway.w * motion.sway.w * wave_at(motion.sway, motion.sway_phase, time);
    let rock = motion.rock.w * motion.rock.w * wave_at(motion.rock, motion.rock_phase, time);
    let steady = quaternion_product(rotation(time * motion.steady_spin), motion.steady_start);
    return -sway - cross(rotated(steady, rock), lever);
}

// The pivot's displacement from `time` over `span`, without cancellation and without a piston's.
fn shift_of(motion: WallMotion, time: f32, span: f32) -> vec3f {
    let sway = wave_at(motion.sway, motion.sway_phase + PI / 2.0, time + span / 2.0);
    return span * motion.velocity + 2.0 * sine(motion.sway.w * span / 2.0) * sway;
}

// What `place_wall` needs of a plan, which the control kernel that calls it is still writing.
struct WallClock {
    time: f32,
    step: f32,
    span: f32,
    separating: u32,
    widening: u32,
    walls: u32,              // 0 unless an attempt begins
}

// Moves a wall from its `first_frame` to the start of an attempt.
fn place_wall(wall: u32, clock: WallClock) {
    let motion = load_wall_motion(wall);
    var frame = load_first_frame(wall);
    var moved = shift_of(motion, 0.0, clock.time) + motion.piston_travel * frame.direction;
    frame.torque_center -= f32(motion.fixed_center) * moved;
    // While grains are moved apart, nothing else moves.
    let step = select(clock.step, 0.0, clock.separating != 0u);
    if motion.turns != 0u {
        let now = rotation_at(motion, clock.time);
        let since = quaternion_product(now, conjugate(rotation_at(motion, 0.0)));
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
            quaternion_product(rotation_at(motion, clock.time + step), conjugate(now)),
            NO_TURN,
            step == 0.0,
        );
        frame.angular_velocity = angle_of(frame.turn) / clock.step;
    }
    frame.offset += moved;
    frame.shift = shift_of(motion, clock.time, step);
    if step == 0.0 {
        frame.belt = vec3f();
        frame.inverse_mass = 0.0;
    } else {
        frame.free_speed = motion.piston_speed + clock.span * motion.piston_acceleration;
    }
    let solved = next_frames[wall].speed;
    let overran = clock.widening != 0u && abs(solved) > abs(frame.free_speed);
    frame.expected_speed = select(frame.free_speed, solved, overran);
    frame.speed = frame.free_speed;
    frame.predicted_speed = frame.free_speed;
    next_frames[wall] = frame;
}

// Whether the grains' impulses move it: a piston, or a part of a body.
fn is_movable(frame: WallFrame) -> bool {
    return frame.body != NONE || frame.inverse_mass > 0.0;
}

// From the geometry's origin to `point`, in world axes.
fn from_origin(frame: WallFrame, point: Point) -> vec3f {
    return seen_from(frame.anchor, frame.offset, point);
}

// A point's nearest image, in the geometry's axes at the start of the step.
fn local(frame: WallFrame, point: Point) -> vec3f {
    return from_origin(frame, image_by(frame, point, vec3f())) * frame.rotation;
}

// The step's change of `local`, for a grain that moves by `travel` and a piston at this `speed`.
fn local_travel(frame: WallFrame, start: Point, travel: vec3f, speed: f32) -> vec3f {
    let point = image_by(frame, start, vec3f());
    let relative = travel + plan.step * (flow_at(point) - speed * frame.direction) - frame.shift;
    let lever = frame.arm + from_origin(frame, point) + relative;
    return (relative + swing(conjugate(frame.turn), lever)) * frame.rotation;
}

// How far the wall's material at `point` is carried, against the even flow and without a piston.
fn carried(frame: WallFrame, point: Point) -> vec3f {
    return frame.shift + swing(frame.turn, frame.arm + from_origin(frame, point))
        - plan.step * flow_at(point);
}

// The velocity of a wall's belt, where its surface has this `normal`.
fn belt_velocity(frame: WallFrame, normal: vec3f) -> vec3f {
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

// A row's drift, with a piston's or body's speed as solved or as `predicted` for the next sweep.
fn drift_of(number: u32, row: Row, predicted: bool) -> Drift {
    if !HAS_DRIFT || (other_slot(row) != WALL_SLOT && !is_straining()) {
        return Drift(vec3f(), NONE);
    }
    var drift = load_drift(number);
    drift.velocity += motion_of_body_row(body_row_of(number, row), predicted).linear;
    if HAS_PISTONS && drift.piston != NONE {
        let speed =
            select(frames[drift.piston].speed, frames[drift.piston].predicted_speed, predicted);
        drift.velocity +=
            (speed - frames[drift.piston].free_speed) * frames[drift.piston].direction;
    }
    return drift;
}

// Gives a piston the speed that all impulses leave it, and predicts the next with momentum `beta`.
// Returns its `change_energy`.
fn reconcile_piston(wall: u32, beta: f32, warming: bool) -> vec2f {
    if !HAS_PISTONS || wall >= uniforms.walls { return vec2f(); }
    let inverse_mass = next_frames[wall].inverse_mass;
    let push = take_sum(push_sum(wall));
    let speed = next_frames[wall].free_speed - inverse_mass * push;
    let change = speed - next_frames[wall].predicted_speed;
    next_frames[wall].predicted_speed = speed + beta * (speed - next_frames[wall].speed);
    next_frames[wall].speed = speed;
    if warming {
        next_frames[wall].copy_mobility = take_sum(push_sum(wall) + 1u) * inverse_mass;
    }
    let counts = inverse_mass > 0.0 && counts_machines();
    return f32(counts) * change_energy(change * change, speed * speed, inverse_mass);
}
