// The contacts of bodies with each other and with walls. CPU twin: `machinery/contacts.rs`.

// The gains along the `normal` and across it, for what has this `response` to a unit of impulse. Off
// a body's centre a push also makes the contact slip, so both are lowered until neither can overshoot.
fn gains_for(response: mat3x3f, normal: vec3f) -> vec2f {
    let first = normalize(across(select(UP, UP.zxy, abs(normal.z) > 0.7), normal));
    let second = cross(normal, first);
    let pushed = response * normal;
    let dragged = response * first;
    let slips = vec2f(dot(dragged, first), dot(response * second, second));
    // Scaled, since the square of a heavy body's mobility is too small for an f32.
    let pushing = dot(pushed, normal);
    let spread = vec2f(dot(dragged, second), (slips.x - slips.y) / 2.0) / pushing;
    let slipping = (slips.x + slips.y) / (2.0 * pushing) + length(spread);
    let coupling = length(across(pushed / pushing, normal)) / sqrt(slipping);
    return 1.0 / (pushing * (1.0 + coupling) * vec2f(1.0, slipping));
}

// The change of the ends' velocity against each other, for a unit of impulse along each axis.
fn point_response(ends: Ends) -> mat3x3f {
    return mat3x3f(
        response(ends, Twist(UP.zxy, vec3f())).linear,
        response(ends, Twist(UP.yzx, vec3f())).linear,
        response(ends, Twist(UP, vec3f())).linear,
    );
}

// A piston that a body touches. As with a grain, each such contact has a copy of it to itself, and
// after a sweep the piston takes the impulses of grains and bodies together.
// CPU twin: `machinery/piston.rs`.
struct PistonCopy {
    direction: vec3f,
    mobility: f32,           // the copy's inverse mass
    speed: f32,              // of the whole piston, as solved so far
    predicted_speed: f32,
}

fn is_on_piston(contact: BodyContact) -> bool {
    return HAS_PISTONS && contact.wall != NONE && frames[contact.wall].inverse_mass > 0.0;
}

// All zeros for any other contact.
fn piston_of(contact: BodyContact) -> PistonCopy {
    if !is_on_piston(contact) {
        return PistonCopy();
    }
    let frame = frames[contact.wall];
    return PistonCopy(frame.direction, frame.copy_mobility, frame.speed, frame.predicted_speed);
}

// Adds a contact's impulse to the sums that `reconcile_piston` takes.
fn push_piston(number: u32, warming: bool) {
    let contact = load_body_contact(number);
    if !is_on_piston(contact) { return; }
    let push = dot(load_body_impulse(number).current, piston_of(contact).direction);
    add_to_sum(push_sum(contact.wall), push);
    add_to_sum(push_sum(contact.wall) + 1u, f32(warming));
}

// Of the first side's surface against the second's, with a piston at this speed.
fn surface_velocity(contact: BodyContact, ends: Ends, piston_speed: f32) -> vec3f {
    return relative_motion(ends).linear - contact.drift - piston_speed * piston_of(contact).direction;
}

// The radians in a unit of time at which it goes round the inside of a drum, at that `velocity`.
fn orbit_rate(contact: BodyContact, ends: Ends, velocity: vec3f) -> f32 {
    let rolling =
        contact.centers.x * ends.first.motion.angular - contact.centers.y * ends.second.motion.angular;
    let slide = dot(contact.tangent, velocity + cross(rolling, contact.normal)) - contact.axis_speed;
    return f32(plan.kind == PASS_MAIN) * abs(slide) / max(contact.orbit_radius, TINY);
}

// The mean speed at which a drum's curve closes the gap in the step. The impulse acts along the
// normal of the step's start, so this is SHAKE, which takes no energy from what slides.
// CPU twin: `machinery/orbit.rs`.
fn orbit_sag(contact: BodyContact, ends: Ends, velocity: vec3f) -> f32 {
    if contact.orbit_radius == 0.0 {
        return 0.0;
    }
    let sine = min(plan.step * orbit_rate(contact, ends, velocity), 1.0);
    return contact.orbit_radius * sine * sine / (1.0 + sqrt(1.0 - sine * sine)) / plan.step;
}

// The same for a rim that rolls on a face, whose lowest point runs round it. The guard halves a step
// in which it sinks beyond the overlap limit, so the sweeps need not follow it there.
// CPU twin: `machinery/rim.rs`.
fn rim_sag(contact: BodyContact, ends: Ends) -> f32 {
    let roll = plan.step * dot(relative_motion(ends).angular - contact.wall_spin, contact.rim_roll);
    let depth = min(roll * roll, contact.thickness * params.overlap_limit);
    return f32(plan.kind == PASS_MAIN) * depth / plan.step;
}

fn sag_of(contact: BodyContact, ends: Ends, velocity: vec3f) -> f32 {
    return orbit_sag(contact, ends, velocity) + rim_sag(contact, ends);
}

// The same as a solve takes it. The line search needs a linear problem.
fn solved_sag(contact: BodyContact, ends: Ends, velocity: vec3f) -> f32 {
    if JACOBI {
        return contact.first_sag;
    }
    return sag_of(contact, ends, velocity);
}

// Notes the motion of the contact's wall at `point`.
fn place_on_wall(contact: ptr<function, BodyContact>, point: Point) {
    let frame = frames[(*contact).wall];
    let normal = (*contact).normal;
    let drift = carried(frame, point) / plan.step + flow_at(point) + belt_velocity(frame, normal);
    // A drum's gap follows its axis, and not the chord that its surface travels.
    let lever = frame.arm + from_origin(frame, point) + (*contact).centers.y * normal;
    let orbits = ((*contact).orbit_radius > 0.0) & (plan.kind == PASS_MAIN);
    let axis = f32(orbits) * (motion_at(motion_of_frame(frame), lever).linear - drift);
    (*contact).drift = drift + dot(axis, normal) * normal;
    (*contact).axis_speed = dot(axis, (*contact).tangent);
    (*contact).wall_spin = frame.angular_velocity;
}

fn build_body_contact(number: u32) {
    var contact = load_body_contact(number);
    var impulse = load_body_impulse(number);
    let body = load_body(contact.first_body);
    let other = body_or_world(contact.second_body);
    let ends = Ends(
        end_of(contact.first_body, motion_of_body(body)),
        end_of(contact.second_body, motion_of_body(other)),
        contact.first_lever,
        contact.second_lever,
    );
    if contact.wall != NONE {
        place_on_wall(&contact, Point(body.anchor, body.offset + contact.first_lever));
    }
    var piston_speed = 0.0;
    if is_on_piston(contact) {
        piston_speed = load_wall_motion(contact.wall).piston_speed;
    }
    let velocity = surface_velocity(contact, ends, piston_speed);
    contact.first_parting = dot(velocity, contact.normal);
    contact.first_sag = sag_of(contact, ends, velocity);
    contact.inverse_mass = body.inverse_mass + other.inverse_mass;
    contact.gains = gains_for(point_response(ends), contact.normal);

    // Gravity closes a contact only if one side is held: two free bodies fall alike.
    let fall = -dot(plan.gravity, contact.normal) * f32(contact.second_body == NONE);
    let closing = fall * plan.span - contact.first_parting;
    let approach = Approach(contact.gap, contact.thickness, closing, fall, contact.restitution);
    contact.offset = recoil_of(approach, contact.first_parting, impulse.rebound >= 0.0);
    contact.bias = parting_bias(approach, select(impulse.rebound, NOT_LANDED, stores_impacts()));
    impulse.next_rebound = select(rebound_after(approach), NOT_LANDED, impulse.rebound >= 0.0);

    // Each main solve starts the torque from nothing, and the other passes leave it alone.
    let resists = HAS_TURNING & (contact.rolling + contact.twisting > 0.0) & (plan.kind == PASS_MAIN);
    contact.turning_gain = 0.0;
    if resists {
        let gains = gains_for(ends.first.mobility.angular + ends.second.mobility.angular, contact.normal);
        contact.turning_gain = min(gains.x, gains.y);
        impulse.torque = vec3f();
        impulse.previous_torque = vec3f();
    }
    store_kept_contact(number, vec4f(impulse.current, 0.0));
    impulse.current *= plan.link_carry;
    impulse.previous = impulse.current;
    store_body_contact(number, contact);
    store_body_impulse(number, impulse);
}

// Steps the torque against rolling and twisting, and bounds it by the pressure. Returns the squared
// speed that the change stands for. CPU twin: `machinery/rolling.rs`.
fn update_body_torque(
    contact: BodyContact,
    impulse: ptr<function, BodyImpulse>,
    ends: ptr<function, Ends>,
) -> f32 {
    var turning = Turning();
    turning.rolling = contact.rolling;
    turning.twisting = contact.twisting;
    turning.gain = contact.turning_gain;
    // As the first body sees it, so that body stands still.
    turning.wall_spin = contact.wall_spin - relative_motion(*ends).angular;
    let before = (*impulse).torque;
    let pressure = max(dot((*impulse).current, contact.normal), 0.0);
    (*impulse).torque = bound_torque(turning, before, Motion(), Motion(), contact.normal, pressure);
    let change = (*impulse).torque - before;
    *ends = applied(*ends, Twist(vec3f(), change));
    return squared(change * (contact.thickness / contact.turning_gain));
}

// Projects the impulse on its cone, and returns the squared change of the contact's speed.
fn update_body_contact(
    contact: BodyContact,
    factors: vec2f,
    impulse: ptr<function, BodyImpulse>,
    ends: ptr<function, Ends>,
) -> f32 {
    let piston = piston_of(contact);
    // Unequal gains would make the line search's sums mean nothing.
    let own = select(contact.gains, vec2f(min(contact.gains.x, contact.gains.y)), JACOBI);
    let gains = factors.x * own / (1.0 + own * piston.mobility);
    let velocity = surface_velocity(contact, *ends, (*impulse).piston_speed);
    var bias = contact.bias - solved_sag(contact, *ends, velocity);
    if stores_impacts() & ((*impulse).rebound > 0.0) {
        bias = min(bias, release_bias(contact, *impulse, velocity, gains.x));
    }
    let friction = select(contact.friction, 0.0, plan.separating != 0u);
    let row = Row(contact.normal, bias, 0u, friction, contact.gap, 0u);
    let before = (*impulse).current;
    let after = project(before, row, velocity, gains);
    (*impulse).current = after - (1.0 - factors.y) * (after - before);
    let change = (*impulse).current - before;
    note_update(change, (*impulse).current - (*impulse).previous, gains.x);
    *ends = applied(*ends, Twist(change, vec3f()));
    (*impulse).piston_speed -= piston.mobility * dot(change, piston.direction);
    let change2 = squared(change / (factors.y * gains.x));
    if HAS_TURNING && contact.turning_gain > 0.0 {
        return max(change2, update_body_torque(contact, impulse, ends));
    }
    return change2;
}

fn sweep_body_contact(number: u32, stride: Stride, ends: ptr<function, Ends>) -> f32 {
    let contact = load_body_contact(number);
    var impulse = load_body_impulse(number);
    if stride.is_first {
        let before = impulse;
        impulse.current += stride.beta * (before.current - before.previous);
        impulse.previous = remembered(before.current, before.previous, stride.beta);
        if HAS_TURNING && contact.turning_gain > 0.0 {
            impulse.torque += stride.beta * (before.torque - before.previous_torque);
            impulse.previous_torque = before.torque;
        }
        impulse.piston_speed = piston_of(contact).predicted_speed;
    }
    let change2 = update_body_contact(contact, stride.factors, &impulse, ends);
    store_body_impulse(number, impulse);
    return change2;
}

fn is_loaded(number: u32) -> bool {
    return dot(load_body_impulse(number).current, load_body_contact(number).normal) > 0.0;
}

// What a solve makes of a body's contact.
struct Outcome {
    velocity: vec3f,
    opening: f32,            // the mean rate at which its gap grows
    step_rate: f32,          // the steps that a unit of time needs to follow it round a drum
}

// `ends` have the solved motion.
fn outcome_of(number: u32, ends: Ends) -> Outcome {
    let contact = load_body_contact(number);
    let velocity = surface_velocity(contact, ends, piston_of(contact).speed);
    return Outcome(
        velocity,
        dot(velocity, contact.normal) - sag_of(contact, ends, velocity),
        f32(is_loaded(number)) * orbit_rate(contact, ends, velocity) / MAX_ORBIT_TURN,
    );
}

// How far the two shapes may sink into each other as they turn, over the square of the time.
fn sinking_of(contact: BodyContact, ends: Ends, velocity: vec3f) -> f32 {
    let first = ends.first.motion.angular;
    let second = ends.second.motion.angular;
    // Either body may bear the face, which turns into the way of what slides on it.
    let axis = cross(velocity, contact.normal);
    let digs = max(dot(first, axis), dot(second, axis));
    let inward = cross(first, cross(first, ends.first_lever))
        - cross(second, cross(second, ends.second_lever));
    // In a drum the sag has allowed for the arcs of both points.
    let arcs = f32(contact.orbit_radius == 0.0) * -dot(inward, contact.normal) / 2.0;
    let spin = first - second - contact.wall_spin;
    let rims = squared(cross(spin, contact.first_rim)) + squared(cross(spin, contact.second_rim));
    return max(digs, 0.0) + max(arcs, 0.0) + rims;
}

// `ends` have the solved motion.
fn check_body_contact(number: u32, ends: Ends) {
    let contact = load_body_contact(number);
    let outcome = outcome_of(number, ends);
    let room = check_gap(contact.gap, outcome.opening, contact.thickness);
    // The tolerance shrinks with the step, or many short ones would add up to any overlap.
    let tolerance = contact.thickness * params.wall_tolerance * plan.travel / params.rest_step;
    let unseen = plan.travel * plan.travel * sinking_of(contact, ends, outcome.velocity);
    raise(TALLY_OVERSHOT, u32(unseen > max(room, tolerance)));
    raise(TALLY_OVERSHOT, u32(plan.travel * outcome.step_rate > TURN_EXCESS));
    if is_loaded(number) {
        atomicAdd(&tally[TALLY_LOADED], 1u);
    }
}

// Only a contact that carried load has landed. `ends` have the solved motion.
fn record_body_contact(number: u32, ends: Ends) {
    var contact = load_body_contact(number);
    var impulse = load_body_impulse(number);
    let outcome = outcome_of(number, ends);
    if is_extra(plan.kind) {
        impulse.current = taken_back(load_kept_contact(number).xyz, impulse.current);
    } else {
        impulse.rebound = select(
            select(NOT_LANDED, impulse.next_rebound, is_loaded(number)),
            stored_rebound(contact, impulse, outcome.velocity, outcome.opening),
            stores_impacts(),
        );
    }
    contact.gap += plan.travel * outcome.opening;
    store_body_contact(number, contact);
    store_body_impulse(number, impulse);
    raise_real(TALLY_TURN_RATE, outcome.step_rate);
}
