// Rolling and twisting friction: a torque against the relative rotation of a contact's two sides,
// bounded by its normal impulse. CPU twin: `models/rolling.rs`.

// The state of one row.
struct Rolling {
    torque: vec3f,           // the angular impulse on the owner
    rolling: f32,            // the most of it across the normal, for a unit of normal impulse
    previous: vec3f,         // `torque` before the last sweep
    twisting: f32,           // the same as `rolling`, about the normal
    wall_spin: vec3f,        // the angular velocity of the other side, if that is no grain
    gain: f32,               // the torque for a unit of angular velocity
    curvatures: vec2f,       // one over the two radii; 0 for a wall
}

// The coefficients of rolling and twisting friction.
fn rolling_coefficients(materials: vec2u) -> vec2f {
    return vec2f(rolling_friction_between(materials), twisting_friction_between(materials));
}

// Bounds a torque by the first of the `limits` across the normal, and by the second about it.
fn within_torque_limits(torque: vec3f, normal: vec3f, limits: vec2f) -> vec3f {
    return within_disc(across(torque, normal), limits.x)
        + clamp(dot(torque, normal), -limits.y, limits.y) * normal;
}

// Steps the torque `start` against the relative rotation, and bounds it.
fn project_torque(
    state: Rolling, start: vec3f, motions: ContactMotions, normal: vec3f, normal_impulse: f32,
) -> vec3f {
    let spin = motions.owner.spin * state.curvatures.x - motions.other.spin * state.curvatures.y
        - state.wall_spin;
    let limits = vec2f(state.rolling, state.twisting) * normal_impulse;
    return within_torque_limits(start - state.gain * spin, normal, limits);
}

// The squared surface speed that a change of torque stands for.
fn torque_speed2(state: Rolling, change: vec3f) -> f32 {
    let curvature = max(state.curvatures.x, state.curvatures.y);
    return squared(change / max(state.gain * curvature, TINY));
}

// A row's state, with a body's spin as solved or as `predicted` for the next sweep.
fn rolling_of(number: u32, body_row: BodyContactRow, predicted: bool) -> Rolling {
    var state = load_rolling(number);
    if body_row.body != NONE {
        state.wall_spin = motion_of_body_row(body_row, predicted).angular;
    }
    return state;
}

fn build_rolling(contact: NewContact) {
    if !HAS_ROLLING { return; }
    let curvatures = contact.sides.curvatures;
    let torque = plan.carry * load_rolling(contact.number).torque;
    let limits = rolling_coefficients(contact.sides.materials) / contact.sides.size_curvature;
    let partner = contact.partner;
    let wall_spin = select(vec3f(), frame_of(partner.wall).angular_velocity, partner.other == NONE);
    let state = Rolling(torque, limits.x, torque, limits.y, wall_spin, 0.0, curvatures);
    store_rolling(contact.number, state);
}

// Steps the torque `start` as the method does: by the first of the `factors` on the gain, and the
// second on the change.
fn step_torque(
    state: Rolling, start: vec3f, motions: ContactMotions, normal: vec3f, normal_impulse: f32, factors: vec2f,
) -> vec3f {
    if !JACOBI { return project_torque(state, start, motions, normal, normal_impulse); }
    var shortened = state;
    shortened.gain *= factors.x;
    let change = factors.y * (project_torque(shortened, start, motions, normal, normal_impulse) - start);
    note_update(change, start + change - state.previous, shortened.gain);
    return start + change;
}

// Updates a row's torque, or when `warming` only applies it. Returns the squared change of speed.
fn update_rolling(
    number: u32,
    row: Row,
    normal_impulse: f32,
    motions: ptr<function, ContactMotions>,
    work: TileWork,
    warming: bool,
) -> f32 {
    let body_row = body_row_of(number, row);
    var state = rolling_of(number, body_row, true);
    var change = state.torque;
    if !warming {
        let spin_mobilities = vec2f((*motions).owner.spin_mobility, (*motions).other.spin_mobility);
        var mobility = dot(spin_mobilities, state.curvatures * state.curvatures);
        if body_row.body != NONE {
            mobility += most_turning(mobility_of_body_row(body_row));
        }
        state.gain = select(1.0 / mobility, 0.0, mobility == 0.0 || plan.separating != 0u);
        let start = state.torque + work.beta * (state.torque - state.previous);
        state.previous = next_previous(state.torque, state.previous, work.beta);
        let factors = vec2f(work.factor, uniforms.lambda);
        state.torque = step_torque(state, start, as_seen(work, row, *motions), row.normal, normal_impulse, factors);
        change = state.torque - start;
        store_rolling(number, state);
    }
    (*motions).owner = pushed((*motions).owner, vec3f(), state.curvatures.x * change);
    (*motions).other = pushed((*motions).other, vec3f(), -state.curvatures.y * change);
    return select(torque_speed2(state, change / work.factor), 0.0, warming);
}

fn rolling_residual2(number: u32, row: Row, normal_impulse: f32, motions: ContactMotions) -> f32 {
    let state = rolling_of(number, body_row_of(number, row), false);
    let projected = project_torque(state, state.torque, motions, row.normal, normal_impulse);
    return torque_speed2(state, projected - state.torque);
}

// The torque that stops the relative rotation in a collision, within the limits.
fn rolling_in_collision(collision: Collision, twist: vec3f, normal_impulse: f32) -> vec3f {
    let owner = collision.owner;
    let other = collision.other;
    let curvatures = vec2f(owner.curvature, other.curvature);
    let mobility = dot(vec2f(owner.spin_mobility, other.spin_mobility), curvatures * curvatures);
    if !HAS_ROLLING || mobility == 0.0 { return vec3f(); }
    let rotation = owner.curvature * (owner.flight.spin + owner.spin_mobility * twist)
        - other.curvature * (other.flight.spin + other.spin_mobility * twist) - collision.wall_spin;
    let limits = rolling_coefficients(collision.materials) * normal_impulse / (curvatures.x + curvatures.y);
    return within_torque_limits(-rotation / mobility, collision.normal, limits);
}

// The two limits of a contact between bodies, for a unit of normal impulse.
fn body_torque_limits(contact: BodyContact) -> vec2f {
    return contact.model_parameters.yz;
}

// Each main solve starts a body contact's torque from 0, and the other passes leave it alone.
fn build_body_rolling(
    contact: ptr<function, BodyContact>, impulse: ptr<function, BodyImpulse>, ends: LinkEnds,
) {
    let limits = body_torque_limits(*contact);
    (*contact).torque_gain = 0.0;
    if HAS_ROLLING & (limits.x + limits.y > 0.0) & (plan.kind == PASS_MAIN) {
        let mobility = ends.first.mobility.angular + ends.second.mobility.angular;
        let gains = gains_for(mobility, (*contact).normal);
        (*contact).torque_gain = min(gains.x, gains.y);
        (*impulse).torque = vec3f();
        (*impulse).previous_torque = vec3f();
    }
}

// Returns the squared speed that the change of torque stands for.
fn update_body_rolling(
    contact: BodyContact, factors: vec2f, impulse: ptr<function, BodyImpulse>, ends: ptr<function, LinkEnds>,
) -> f32 {
    var state = Rolling();
    state.rolling = body_torque_limits(contact).x;
    state.twisting = body_torque_limits(contact).y;
    state.gain = contact.torque_gain;
    state.previous = (*impulse).previous_torque;
    // In the first body's frame, only the other side turns.
    state.wall_spin = contact.wall_spin - relative_motion(*ends).angular;
    let before = (*impulse).torque;
    let normal_impulse = max(dot((*impulse).current, contact.normal), 0.0);
    (*impulse).torque = step_torque(state, before, ContactMotions(), contact.normal, normal_impulse, factors);
    let change = (*impulse).torque - before;
    *ends = applied(*ends, Twist(vec3f(), change));
    return squared(change * (contact.thickness / (factors.x * factors.y * contact.torque_gain)));
}
