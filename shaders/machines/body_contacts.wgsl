// The contacts of bodies with each other and with walls. CPU twin: `machines/contacts.rs`.

// The gains along the `normal` and across it, for what has this `response` to a unit of impulse.
// Off a body's centre a push also makes the contact slip, so both are lowered until neither can
// overshoot.
fn gains_for(response: mat3x3f, normal: vec3f) -> vec2f {
    let first = normalize(across(select(UP, UP.zxy, abs(normal.z) > 0.7), normal));
    let second = cross(normal, first);
    let pushed = response * normal;
    let sheared = response * first;
    let slips = vec2f(dot(sheared, first), dot(response * second, second));
    // Scaled, since the square of a heavy body's mobility is too small for an f32.
    let pushing = dot(pushed, normal);
    let spread = vec2f(dot(sheared, second), (slips.x - slips.y) / 2.0) / pushing;
    let slipping = (slips.x + slips.y) / (2.0 * pushing) + length(spread);
    let coupling = length(across(pushed / pushing, normal)) / sqrt(slipping);
    return 1.0 / (pushing * (1.0 + coupling) * vec2f(1.0, slipping));
}

// The change of the ends' velocity against each other, for a unit of impulse along each axis.
fn point_response(ends: LinkEnds) -> mat3x3f {
    return mat3x3f(
        response(ends, Twist(UP.zxy, vec3f())).linear,
        response(ends, Twist(UP.yzx, vec3f())).linear,
        response(ends, Twist(UP, vec3f())).linear,
    );
}

// A piston that a body touches. As with a grain, each such contact has a copy of it to itself, and
// after a sweep the piston takes the impulses of grains and bodies together.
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
    if !is_on_piston(contact) { return PistonCopy(); }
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

// The velocity of the first side's surface against the second's, with a piston at this speed.
fn surface_velocity(contact: BodyContact, ends: LinkEnds, piston_speed: f32) -> vec3f {
    return relative_motion(ends).linear - contact.drift - piston_speed * piston_of(contact).direction;
}

// The angular speed of a contact round the inside of a drum, at this `velocity` of its surfaces.
fn orbit_rate(contact: BodyContact, ends: LinkEnds, velocity: vec3f) -> f32 {
    let turning =
        contact.centers.x * ends.first.motion.angular - contact.centers.y * ends.second.motion.angular;
    let slide = dot(contact.tangent, velocity + cross(turning, contact.normal)) - contact.axis_speed;
    return f32(plan.kind == PASS_MAIN) * abs(slide) / max(contact.orbit_radius, TINY);
}

// The mean speed at which a drum's curve closes the gap in the step. The impulse acts along the
// normal of the step's start, so this is SHAKE, which takes no energy from what slides.
fn orbit_sag(contact: BodyContact, ends: LinkEnds, velocity: vec3f) -> f32 {
    if contact.orbit_radius == 0.0 { return 0.0; }
    let sine = min(plan.step * orbit_rate(contact, ends, velocity), 1.0);
    return contact.orbit_radius * sine * sine / (1.0 + sqrt(1.0 - sine * sine)) / plan.step;
}

// The same for a rim that rolls on a face, whose lowest point runs round it. The guard halves a
// step in which it sinks beyond the overlap limit, so the sweeps need not follow it there.
fn rim_sag(contact: BodyContact, ends: LinkEnds) -> f32 {
    let roll = plan.step * dot(relative_motion(ends).angular - contact.wall_spin, contact.rim_roll);
    let depth = min(roll * roll, contact.thickness * uniforms.overlap_limit);
    return f32(plan.kind == PASS_MAIN) * depth / plan.step;
}

fn sag_of(contact: BodyContact, ends: LinkEnds, velocity: vec3f) -> f32 {
    return orbit_sag(contact, ends, velocity) + rim_sag(contact, ends);
}

// The sag that a solve uses. The line search needs a linear problem, and so keeps the first.
fn solved_sag(contact: BodyContact, ends: LinkEnds, velocity: vec3f) -> f32 {
    if JACOBI { return contact.first_sag; }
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
    let ends = LinkEnds(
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
    build_body_models(&contact, &impulse, ends);
    if is_expanding() {
        let restitution = body_restitution(contact);
        impulse.current = expanded(impulse.current, contact.normal, 1.0 / contact.gains.x, restitution);
    } else {
        let instant = f32(adds_to_log()) * load_saved_contact(number).instant;
        store_saved_contact(number, SavedContact(impulse.current, instant));
    }
    impulse.current *= plan.link_carry;
    impulse.previous = impulse.current;
    store_body_contact(number, contact);
    store_body_impulse(number, impulse);
}

// Projects the impulse on its cone, and returns the squared change of the contact's speed.
fn update_body_contact(
    contact: BodyContact,
    factors: vec2f,
    impulse: ptr<function, BodyImpulse>,
    ends: ptr<function, LinkEnds>,
) -> f32 {
    let piston = piston_of(contact);
    // Unequal gains would make the line search's sums mean nothing.
    let own = select(contact.gains, vec2f(min(contact.gains.x, contact.gains.y)), JACOBI);
    let gains = factors.x * own / (1.0 + own * piston.mobility);
    let velocity = surface_velocity(contact, *ends, (*impulse).piston_speed);
    let allowed = contact.bias - solved_sag(contact, *ends, velocity);
    let bias = body_bias_by_models(contact, *impulse, velocity, gains.x, allowed);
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
    if HAS_TORQUE && contact.torque_gain > 0.0 {
        return max(change2, update_body_torque(contact, factors, impulse, ends));
    }
    return change2;
}

fn sweep_body_contact(number: u32, link_pass: LinkPass, ends: ptr<function, LinkEnds>) -> f32 {
    let contact = load_body_contact(number);
    var impulse = load_body_impulse(number);
    if link_pass.is_first {
        let before = impulse;
        impulse.current += link_pass.beta * (before.current - before.previous);
        impulse.previous = next_previous(before.current, before.previous, link_pass.beta);
        if HAS_TORQUE && contact.torque_gain > 0.0 {
            impulse.torque += link_pass.beta * (before.torque - before.previous_torque);
            impulse.previous_torque = next_previous(before.torque, before.previous_torque, link_pass.beta);
        }
        impulse.piston_speed = piston_of(contact).predicted_speed;
    }
    let change2 = update_body_contact(contact, link_pass.factors, &impulse, ends);
    store_body_impulse(number, impulse);
    return change2;
}

fn is_loaded(number: u32) -> bool {
    return dot(load_body_impulse(number).current, load_body_contact(number).normal) > 0.0;
}

// What a solve makes of a body's contact.
struct ContactOutcome {
    velocity: vec3f,
    opening: f32,            // the mean rate at which its gap grows
    step_rate: f32,          // the steps that a unit of time needs to follow it round a drum
}

// `ends` have the solved motion.
fn outcome_of(number: u32, ends: LinkEnds) -> ContactOutcome {
    let contact = load_body_contact(number);
    let velocity = surface_velocity(contact, ends, piston_of(contact).speed);
    return ContactOutcome(
        velocity,
        dot(velocity, contact.normal) - sag_of(contact, ends, velocity),
        f32(is_loaded(number)) * orbit_rate(contact, ends, velocity) / MAX_ORBIT_TURN,
    );
}

// How far the two shapes may sink into each other as they turn, over the square of the time.
fn sinking_of(contact: BodyContact, ends: LinkEnds, velocity: vec3f) -> f32 {
    let first = ends.first.motion.angular;
    let second = ends.second.motion.angular;
    // The gap of a ball or a capsule follows its centre of curvature, however it spins.
    let centers = f32(contact.orbit_radius == 0.0) * contact.centers;
    let passing = velocity + cross(centers.x * first - centers.y * second, contact.normal);
    // Either body may bear the face, which turns into the way of what passes over it.
    let axis = cross(passing, contact.normal);
    let digs = max(dot(first, axis), dot(second, axis));
    let inward = cross(first, cross(first, ends.first_lever + centers.x * contact.normal))
        - cross(second, cross(second, ends.second_lever + centers.y * contact.normal));
    // In a drum the sag has allowed for the arcs of both points.
    let arcs = f32(contact.orbit_radius == 0.0) * -dot(inward, contact.normal) / 2.0;
    let spin = first - second - contact.wall_spin;
    let rims = squared(cross(spin, contact.first_rim)) + squared(cross(spin, contact.second_rim));
    return max(digs, 0.0) + max(arcs, 0.0) + rims;
}

// `ends` have the solved motion.
fn check_body_contact(number: u32, ends: LinkEnds) {
    let contact = load_body_contact(number);
    let outcome = outcome_of(number, ends);
    let room = check_gaps(contact.gap + vec2f(0.0, plan.travel * outcome.opening), contact.thickness);
    // The tolerance shrinks with the step, or many short ones would add up to any overlap.
    let tolerance = contact.thickness * uniforms.wall_tolerance * plan.travel / uniforms.rest_step;
    let unseen = plan.travel * plan.travel * sinking_of(contact, ends, outcome.velocity);
    raise(TALLY_OVERSHOT, u32(unseen > max(room, tolerance)));
    raise(TALLY_OVERSHOT, u32(plan.travel * outcome.step_rate > TURN_EXCESS));
    if is_loaded(number) && counts_machines() {
        atomicAdd(&tally[TALLY_LOADED], 1u);
    }
}

// Leaves a contact as the next step needs it. `ends` have the solved motion.
fn record_body_contact(number: u32, ends: LinkEnds) {
    var contact = load_body_contact(number);
    var impulse = load_body_impulse(number);
    let outcome = outcome_of(number, ends);
    let saved = load_saved_contact(number);
    if is_extra(plan.kind) {
        store_saved_contact(number, SavedContact(saved.impulse, saved.instant + impulse.current));
        impulse.current = restored_impulse(saved.impulse, impulse.current);
    } else {
        impulse.rebound = next_body_state(contact, impulse, outcome);
        impulse.current += saved.instant;
    }
    contact.gap += plan.travel * outcome.opening;
    store_body_contact(number, contact);
    store_body_impulse(number, impulse);
    raise_real(TALLY_TURN_RATE, outcome.step_rate);
}
