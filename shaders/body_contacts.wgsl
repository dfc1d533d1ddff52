// The contacts of bodies with each other and with walls. CPU twin: `machinery/contacts.rs`.

fn velocity_for(ends: Ends, impulse: vec3f) -> vec3f {
    return response(ends, Twist(impulse, vec3f())).linear;
}

// Off a body's centre a push also makes the contact slip, so both gains are lowered until neither
// can overshoot.
fn gains_between(ends: Ends, normal: vec3f) -> vec2f {
    let first = normalize(across(select(UP, UP.zxy, abs(normal.z) > 0.7), normal));
    let second = cross(normal, first);
    let pushed = velocity_for(ends, normal);
    let dragged = velocity_for(ends, first);
    let slips = vec2f(dot(dragged, first), dot(velocity_for(ends, second), second));
    // Scaled, since the square of a heavy body's mobility is too small for an f32.
    let pushing = dot(pushed, normal);
    let spread = vec2f(dot(dragged, second), (slips.x - slips.y) / 2.0) / pushing;
    let slipping = (slips.x + slips.y) / (2.0 * pushing) + length(spread);
    let coupling = length(across(pushed / pushing, normal)) / sqrt(slipping);
    return 1.0 / (pushing * (1.0 + coupling) * vec2f(1.0, slipping));
}

fn build_body_contact(number: u32) {
    var contact = load_body_contact(number);
    var impulse = load_body_impulse(number);
    let body = load_body(contact.first_body);
    let ends = Ends(
        end_of(contact.first_body, motion_of_body(body)),
        end_of(contact.second_body, motion_of_body(body_or_world(contact.second_body))),
        contact.first_lever,
        contact.second_lever,
    );
    if contact.wall != NONE {
        let frame = frames[contact.wall];
        let point = Point(body.anchor, body.offset + contact.first_lever);
        contact.drift =
            carried(frame, point) / plan.step + flow_at(point) + belt_velocity(frame, contact.normal);
    }
    // Gravity closes a contact only if one side is held: two free bodies fall alike.
    let fall = -dot(plan.gravity, contact.normal) * f32(contact.second_body == NONE);
    let closing =
        dot(contact.drift - relative_motion(ends).linear, contact.normal) + fall * plan.span;
    let approach = Approach(contact.gap, contact.thickness, closing, fall, contact.restitution);
    contact.bias = parting_bias(approach, impulse.rebound);
    contact.gains = gains_between(ends, contact.normal);
    store_kept_contact(number, vec4f(impulse.current, 0.0));
    impulse.next_rebound = select(rebound_after(approach), NOT_LANDED, impulse.rebound >= 0.0);
    impulse.current *= plan.link_carry;
    impulse.previous = impulse.current;
    store_body_contact(number, contact);
    store_body_impulse(number, impulse);
}

// Projects the impulse on its cone, and returns the squared change of the contact's speed.
fn update_body_contact(
    contact: BodyContact,
    factors: vec2f,
    impulse: ptr<function, Impulse>,
    ends: ptr<function, Ends>,
) -> f32 {
    let friction = select(contact.friction, 0.0, plan.separating != 0u);
    let row = Row(contact.normal, contact.bias, 0u, friction, contact.gap, 0u);
    let velocity = relative_motion(*ends).linear - contact.drift;
    // Unequal gains would make the line search's sums mean nothing.
    let gains = factors.x * select(contact.gains, vec2f(min(contact.gains.x, contact.gains.y)), JACOBI);
    let before = (*impulse).current;
    let after = project(before, row, velocity, gains);
    (*impulse).current = after - (1.0 - factors.y) * (after - before);
    let change = (*impulse).current - before;
    note_update(change, (*impulse).current - (*impulse).previous, gains.x);
    *ends = applied(*ends, Twist(change, vec3f()));
    return squared(change / (factors.y * gains.x));
}

fn sweep_body_contact(number: u32, stride: Stride, ends: ptr<function, Ends>) -> f32 {
    var impulse = load_body_impulse(number);
    if stride.is_first {
        let current = impulse.current;
        impulse.current += stride.beta * (current - impulse.previous);
        impulse.previous = remembered(current, impulse.previous, stride.beta);
    }
    let change2 = update_body_contact(load_body_contact(number), stride.factors, &impulse, ends);
    store_body_impulse(number, impulse);
    return change2;
}

fn is_loaded(number: u32) -> bool {
    return dot(load_body_impulse(number).current, load_body_contact(number).normal) > 0.0;
}

// `ends` have the solved motion.
fn check_body_contact(number: u32, ends: Ends) {
    let contact = load_body_contact(number);
    let velocity = relative_motion(ends).linear - contact.drift;
    let room = check_gap(contact.gap, dot(velocity, contact.normal), contact.thickness);
    // Either body may bear the face, which turns into the way of what slides on it.
    let axis = cross(velocity, contact.normal);
    let digs = max(dot(ends.first.motion.angular, axis), dot(ends.second.motion.angular, axis));
    let unseen = plan.travel * plan.travel * digs;
    raise(TALLY_OVERSHOT, u32(unseen > max(room, 0.0) + contact.thickness * params.wall_tolerance));
    if is_loaded(number) {
        atomicAdd(&tally[TALLY_LOADED], 1u);
    }
}

// Only a contact that carried load has landed. `ends` have the solved motion.
fn record_body_contact(number: u32, ends: Ends) {
    var contact = load_body_contact(number);
    var impulse = load_body_impulse(number);
    if is_extra(plan.kind) {
        impulse.current = taken_back(load_kept_contact(number).xyz, impulse.current);
    } else {
        impulse.rebound = select(NOT_LANDED, impulse.next_rebound, is_loaded(number));
    }
    contact.gap += plan.travel * dot(relative_motion(ends).linear - contact.drift, contact.normal);
    store_body_contact(number, contact);
    store_body_impulse(number, impulse);
}
