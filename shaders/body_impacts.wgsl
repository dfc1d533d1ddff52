// How a body's contact bounces. CPU twin: `machinery/impact.rs`.
//
// The law is that of `contact_law.rs`. With its names and w = u1 + max(u0, e u0), landing stores
// S = -e p w, and the next step obeys p w = S. `rebound` keeps S as sqrt(S * inverse mass).

// Whether that law holds in the solve in hand. It is not linear, so the published methods store a
// parting speed.
fn stores_impacts() -> bool {
    return !JACOBI & (params.newton == 0u) & (plan.kind == PASS_MAIN);
}

fn precession_at(body: u32, lever: vec3f) -> vec3f {
    if body == NONE {
        return vec3f();
    }
    return cross(load_rigid(body).precession, lever);
}

// w, at this `velocity` of the two surfaces against each other. Precession comes after the impulses,
// so they do no work on it.
fn working_speed(contact: BodyContact, velocity: vec3f) -> f32 {
    let precession = precession_at(contact.first_body, contact.first_lever)
        - precession_at(contact.second_body, contact.second_lever);
    return dot(velocity - precession, contact.normal) + contact.offset;
}

// The bias with which an update of this `gain` leads to p w = S. It works in speeds, since the square
// of a heavy body's impulse is too large for an f32.
fn release_bias(contact: BodyContact, impulse: BodyImpulse, velocity: vec3f, gain: f32) -> f32 {
    let before = dot(impulse.current, contact.normal) / gain;
    let stopping = before - working_speed(contact, velocity);
    let stored = impulse.rebound * impulse.rebound / (contact.inverse_mass * gain);
    let after = (stopping + sqrt(stopping * stopping + 4.0 * stored)) / 2.0;
    return before - after - dot(velocity, contact.normal);
}

// The rebound that the next step starts from. In this one the gap grows at the rate `opening`.
fn stored_rebound(contact: BodyContact, impulse: BodyImpulse, velocity: vec3f, opening: f32) -> f32 {
    let earlier = contact.first_parting + contact.first_sag * (2.0 * plan.span / plan.step - 1.0);
    let is_fast = -min(opening, earlier) > sqrt(bounce_speed2(contact.thickness));
    let stored = max(impulse.rebound, 0.0);
    let struck = contact.inverse_mass * dot(impulse.current, contact.normal);
    let left = contact.restitution * (stored * stored - struck * working_speed(contact, velocity));
    let goes_on = (is_fast || stored > 0.0) && left > LEAST_STORED * stored * stored;
    return select(NOT_LANDED, sqrt(max(left, TINY)), goes_on);
}
