// What acts along a joint's coordinate: a spring, a motor and the limits.
// CPU twin: `machines/actuator.rs`.

// A joint's coordinate as a step begins.
struct Coordinate {
    position: f32,
    speed: f32,              // its mean over the last step
    gain: f32,               // the impulse that changes that by a unit
}

// Newmark's mean of three positions keeps a spring's energy at any stiffness. The damper takes the
// mean of two speeds, or more of the later where that would ring.
fn spring_of(coupling: Coupling, now: Coordinate) -> vec2f {
    let earlier = min(plan.span * coupling.damping / 2.0, now.gain);
    let stretch = now.position - coupling.rest - (2.0 * plan.span - plan.step) * now.speed / 4.0;
    return vec2f(
        plan.span * coupling.stiffness * stretch + earlier * now.speed,
        plan.span * (coupling.stiffness * plan.step / 4.0 + coupling.damping) - earlier,
    );
}

fn target_at(drive: Drive, time: f32) -> f32 {
    return drive.value + drive.slope * time + drive.amplitude * sine(drive.phase + drive.rate * time);
}

// The speed that follows a position's motion through the step, and catches up with it.
fn speed_to_follow(drive: Drive, position: f32, turns: bool) -> f32 {
    let middle = drive.phase + drive.rate * (plan.time + plan.step / 2.0);
    let wave = 2.0 * sine(drive.rate * plan.step / 2.0) * sine(middle + PI / 2.0) / plan.step;
    let fastest = CATCH_UP * select(MAX_TRAVEL * uniforms.radius, MAX_TURN, turns) / uniforms.rest_step;
    let behind = plan.follow_rate * (target_at(drive, plan.time) - position);
    return drive.slope + drive.amplitude * wave + clamp(behind, -fastest, fastest);
}

fn actuator_of(coupling: Coupling, drive: Drive, now: Coordinate) -> Actuator {
    let gaps = vec2f(now.position - coupling.limits.x, coupling.limits.y - now.position);
    let closing = gaps * select(vec2f(plan.recovery_rate), vec2f(1.0 / plan.step), gaps > vec2f());
    let most = select(plan.span, 1.0, drive.max_effort >= UNBOUNDED) * drive.max_effort;
    var actuator =
        Actuator(spring_of(coupling, now), vec2f(-most, most), vec2f(-closing.x, closing.y), 0.0);
    switch drive.command {
        case COMMAND_POSITION: {
            actuator.aim = speed_to_follow(drive, now.position, coupling.freedom == FREEDOM_REVOLUTE);
        }
        case COMMAND_SPEED: { actuator.aim = target_at(drive, plan.time + plan.step / 2.0); }
        case COMMAND_EFFORT: {
            actuator.efforts = vec2f(clamp(plan.span * target_at(drive, plan.time), -most, most));
        }
        default: { actuator.efforts = vec2f(); }
    }
    actuator.aim *= f32(plan.separating == 0u);
    // No limit could stop a motor of unbounded effort, so it stops itself.
    if drive.max_effort >= UNBOUNDED {
        actuator.aim = min(max(actuator.aim, actuator.speeds.x), actuator.speeds.y);
    }
    return actuator;
}

// Updates the impulses of spring, motor and limits in turn, for a coordinate of this `speed`.
fn actuated(actuator: Actuator, impulses: vec3f, speed: f32, gain: f32) -> vec3f {
    // The impulse that would stop the coordinate.
    let stop = impulses.x + impulses.y + impulses.z - gain * speed;
    let damping = actuator.spring.y;
    let spring = damping / (gain + damping) * (stop - impulses.y - impulses.z)
        - gain / (gain + damping) * actuator.spring.x;
    let wanted = stop + gain * actuator.aim - spring - impulses.z;
    let motor = clamp(wanted, actuator.efforts.x, actuator.efforts.y);
    let bounds = stop + gain * actuator.speeds - spring - motor;
    return vec3f(spring, motor, max(bounds.x, 0.0) + min(bounds.y, 0.0));
}

// Whether the motor could give more than this, either way, and so holds the coordinate.
fn has_spare(actuator: Actuator, effort: f32) -> bool {
    return actuator.efforts.x < effort && effort < actuator.efforts.y;
}

// By how much a motor that has effort to spare misses its speed.
fn slip_of(actuator: Actuator, effort: f32, speed: f32) -> f32 {
    return f32(has_spare(actuator, effort)) * abs(speed - actuator.aim);
}
