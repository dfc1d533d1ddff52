// The impact law: how contacts bounce. CPU twin: `models/impact/`, which explains the method.
//
// Most collisions of spheres follow Newton's law in `resolve_impacts`. All others land in one solve
// and part in the next. With the restitution e, the normal impulse p, the parting speeds u0 before
// a step and u1 after it, and w = u1 + max(u0, e u0), landing stores the energy S = -e p w, and the
// next step obeys p w = S. A contact's `rebound` keeps S as the root of S times its inverse mass.

// A contact's two sides as they near each other.
struct Approach {
    gap: f32,
    radius: f32,             // the smaller of the two
    closing: f32,            // the speed at which the gap would close without contacts
    fall: f32,               // the acceleration that is part of that
    restitution: f32,
}

// The energy that a row has stored in an impact, and how it gives that back.
struct Release {
    stored: f32,             // S, or 0 for none
    recoil: f32,             // w less the parting speed after the step
    restitution: f32,
    closing: f32,            // the closing speed before the step
}

fn has_landed(rebound: f32) -> bool {
    return rebound >= 0.0;
}

fn approach_of(contact: NewContact) -> Approach {
    let restitution = restitution_between(contact.sides.materials);
    return Approach(contact.gap, contact.sides.radius, contact.closing, contact.fall, restitution);
}

// The restitution that the solve must give a contact, since `resolve_impacts` does not.
fn restitution_in_solve(sides: ContactSides) -> f32 {
    return f32(HAS_COLLISIONS && sides.bounces_in_solve) * restitution_between(sides.materials);
}

// The square of the least speed at which a contact with this smaller radius bounces.
fn bounce_speed2(radius: f32) -> f32 {
    let of_gravity = BOUNCE_SPEED * BOUNCE_SPEED * length(uniforms.gravity) * radius;
    return max(of_gravity, plan.least_bounce * plan.least_bounce);
}

// Whether two materials collide at this closing speed, if the smaller grain has this `radius`.
fn bounces_at(materials: vec2u, closing: f32, radius: f32) -> bool {
    return closing > 0.0 && closing * closing > bounce_speed2(radius)
        && restitution_between(materials) > 0.0;
}

// The normal impulse of a collision, by Newton's law.
fn collision_impulse(materials: vec2u, closing: f32, inverse_mass: f32) -> f32 {
    return (1.0 + restitution_between(materials)) * closing / inverse_mass;
}

// The last step's closing speed. It is 0 for a contact at rest, although gravity closes that too.
fn closing_before(approach: Approach) -> f32 {
    return approach.closing - approach.fall * plan.span;
}

// Whether a contact closes fast enough to bounce. The speed `lift`, at which a wall's bend closes
// it, does not count.
fn bounces(approach: Approach, lift: f32) -> bool {
    return (closing_before(approach) - lift > sqrt(bounce_speed2(approach.radius)))
        & (approach.restitution > 0.0);
}

// Lowers the `allowed` closing speed of a contact that has to part: at its `rebound`, or by
// Newton's law in the same step. The compression of Poisson's law stops it.
fn with_rebound(approach: Approach, allowed: f32, lift: f32, rebound: f32) -> f32 {
    let before = closing_before(approach);
    let strikes = bounces(approach, lift) & (approach.gap <= before * plan.step);
    let is_main = plan.kind == PASS_MAIN;
    if is_main & (uniforms.newton != 0u) & strikes { return -approach.restitution * before; }
    if HAS_EXTRA_PASSES & (plan.kind == PASS_COMPRESSION) & strikes { return 0.0; }
    let parting = min(approach.fall * plan.step / 2.0 - rebound, 0.0);
    return select(allowed, min(allowed, parting), is_main & (rebound > 0.0));
}

// Poisson's law: the `impulse` of compression plus the restitution times its normal part. An impulse
// that stopped only a creep, with this `mobility`, stays as it is.
fn expanded(impulse: vec3f, normal: vec3f, mobility: f32, restitution: f32) -> vec3f {
    let normal_impulse = dot(impulse, normal);
    let has_struck = normal_impulse * mobility > BOUNCE_SPEED * plan.speed_scale;
    return impulse + f32(has_struck) * restitution * normal_impulse * normal;
}

// Whether an impact lands in one solve and parts in the next.
fn parts_later() -> bool {
    return uniforms.newton + uniforms.poisson == 0u;
}

// The `allowed` closing speed of a grain's contact, once its impact is taken into account.
fn bias_with_impact(contact: NewContact, allowed: f32, rebound: f32) -> f32 {
    let approach = approach_of(contact);
    let bias = with_rebound(approach, allowed, contact.lift, select(rebound, NOT_LANDED, HAS_LAWS));
    // RATTLE leaves a contact open that is about to bounce, since the next step needs its speed.
    let is_left = HAS_COLLISIONS & is_instant() & (bounces(approach, 0.0) | (rebound > 0.0));
    return select(bias, max(bias, plan.clearance), is_left);
}

// The squared speed at which a `gap` closes. `approach` is the closing speed at the step's start,
// and `fall` the acceleration that adds to it.
fn impact_speed2(approach: f32, fall: f32, gap: f32) -> f32 {
    return max(approach * approach + 2.0 * fall * max(gap, 0.0), 0.0);
}

// The `rebound` of a contact that lands in this step. Without a `ContactLaw` that is the speed at
// which it parts in the next.
fn landing(approach: Approach, lift: f32, restitution: f32) -> f32 {
    let start = approach.closing - approach.fall * plan.step / 2.0;
    let impact = sqrt(impact_speed2(start, approach.fall, approach.gap));
    let parts = start - lift > sqrt(bounce_speed2(approach.radius));
    let lands = closing_before(approach) - lift > LANDING_SPEED * plan.speed_scale;
    return select(NOT_LANDED, f32(parts) * impact * restitution, lands && !is_extra(plan.kind));
}

// What a contact's `rebound` becomes if this step loads it. For `escape2` see `Attraction`.
fn next_rebound_of(contact: NewContact, rebound: f32, escape2: f32) -> f32 {
    let restitution = select(restitution_in_solve(contact.sides), 0.0, HAS_LAWS);
    var next = landing(approach_of(contact), contact.lift, restitution);
    if HAS_ATTRACTION {
        next = min(next, sqrt(max(next * next - escape2, 0.0)));
    }
    return select(NOT_LANDED, next, rebound == NOT_LANDED && !contact.sides.has_collided);
}

// What w has more than the parting speed after a step, for a contact that had this one before.
// Under gravity the impulses of both steps also carry the weight. With the last term a drop still
// rebounds to e² of its height, wherever in the step it lands.
fn recoil_of(approach: Approach, parting: f32, is_landed: bool) -> f32 {
    let flight = select(saturate(approach.gap / max(-parting * plan.step, 1e-20)), 1.0, is_landed);
    return max(parting, approach.restitution * parting)
        + (1.0 - approach.restitution) * approach.fall * plan.step * (flight - 0.5);
}

// What a contact has to give back in this step, from the `last_rebound` that the last one left.
fn release_of(contact: NewContact, last_rebound: f32, escape2: f32) -> Release {
    // The speed of a grain that has collided is a mean over the step, which says nothing of energy.
    let counts = f32((plan.kind == PASS_MAIN) & !contact.sides.has_collided);
    let rebound = counts * last_rebound;
    let parting = dot(contact.last_velocity, contact.normal);
    var approach = approach_of(contact);
    approach.restitution = counts * restitution_in_solve(contact.sides);
    var is_stored = rebound > 0.0;
    var stored2 = rebound * rebound;
    if HAS_ATTRACTION && is_stored {
        // Attraction slows the speed at which the contact would part if it were alone.
        let closing = max(-parting, 0.0);
        let mean = (closing + approach.restitution * closing) / 2.0;
        let free = mean - closing + sqrt(mean * mean + stored2);
        let held = sqrt(max(free * free - escape2, 0.0));
        approach.restitution *= held / max(free, 1e-20);
        stored2 = (held + closing) * (held - approach.restitution * closing);
        is_stored = held > 0.0;
    }
    let stored = select(0.0, max(stored2 / contact.inverse_mass, 1e-20), is_stored);
    return Release(stored, recoil_of(approach, parting, rebound > 0.0), approach.restitution, -parting);
}

// The normal impulse that gives the stored energy back, or the one `keeping` the gap if that is
// larger. For the other arguments see `normal_impulse_by_law`.
fn with_release(release: Release, keeping: f32, stopping: f32, gain: f32, attraction: f32) -> f32 {
    let half = (stopping - attraction - gain * release.recoil) / 2.0;
    let releasing = attraction + half + sqrt(half * half + gain * release.stored);
    return select(keeping, max(keeping, releasing), release.stored > 0.0);
}

// A row's `rebound` in the next step if it has energy to give back then, or else `otherwise`.
fn rebound_by_law(
    law: ContactLaw, normal_impulse: f32, attraction: f32, parting: f32, otherwise: f32,
) -> f32 {
    let release = law.release;
    let work = (normal_impulse - attraction) * (parting + release.recoil);
    let left = release.restitution * (release.stored - work);
    let closing = max(release.closing, -parting);
    let strikes = left > 0.0 && closing > 0.0 && closing * closing > bounce_speed2(law.radius);
    let goes_on = select(strikes, left > LEAST_STORED * release.stored, release.stored > 0.0);
    let is_elastic = normal_impulse > 0.0 && release.restitution > 0.0;
    return select(otherwise, sqrt(max(left * law.inverse_mass, TINY)), goes_on && is_elastic);
}

// Whether the contacts of bodies store their impacts in the current solve. That law is not linear,
// so under the published methods they keep a parting speed instead.
fn stores_impacts() -> bool {
    return !JACOBI & parts_later() & (plan.kind == PASS_MAIN);
}

// The rebound of two contacts together. Stored energies add, and parting speeds do not.
fn combined_rebound(first: f32, second: f32) -> f32 {
    let adds = stores_impacts() && min(first, second) >= 0.0;
    return select(max(first, second), length(vec2f(first, second)), adds);
}

fn body_restitution(contact: BodyContact) -> f32 {
    return contact.model_parameters.x;
}

// Sets the recoil, the bias and the next rebound of a contact between bodies.
fn build_body_impact(built: ptr<function, BodyContact>, impulse: ptr<function, BodyImpulse>) {
    let contact = *built;
    let rebound = (*impulse).rebound;
    // Gravity closes a contact only if one side is held: two free bodies fall alike.
    let fall = -dot(plan.gravity, contact.normal) * f32(contact.second_body == NONE);
    let closing = fall * plan.span - contact.first_parting;
    let approach = Approach(contact.gap, contact.thickness, closing, fall, body_restitution(contact));
    (*built).recoil = recoil_of(approach, contact.first_parting, has_landed(rebound));
    let allowed = allowed_closing(contact.gap, contact.thickness);
    (*built).bias = with_rebound(approach, allowed, 0.0, select(rebound, NOT_LANDED, stores_impacts()));
    let next = landing(approach, 0.0, f32(parts_later()) * approach.restitution);
    (*impulse).next_rebound = select(next, NOT_LANDED, has_landed(rebound));
}

fn precession_at(body: u32, lever: vec3f) -> vec3f {
    if body == NONE { return vec3f(); }
    return cross(load_solver_body(body).precession, lever);
}

// w for a contact between bodies, at this `velocity` of their surfaces against each other.
// Precession comes after the impulses, so they do no work on it.
fn working_speed(contact: BodyContact, velocity: vec3f) -> f32 {
    let precession = precession_at(contact.first_body, contact.first_lever)
        - precession_at(contact.second_body, contact.second_lever);
    return dot(velocity - precession, contact.normal) + contact.recoil;
}

// Lowers the `bias` so that an update of this `gain` leads to p w = S. It works in speeds, since
// the square of a heavy body's impulse is too large for an f32.
fn body_bias_with_release(
    contact: BodyContact, impulse: BodyImpulse, velocity: vec3f, gain: f32, bias: f32,
) -> f32 {
    if !(stores_impacts() & (impulse.rebound > 0.0)) { return bias; }
    let before = dot(impulse.current, contact.normal) / gain;
    let stopping = before - working_speed(contact, velocity);
    let stored = impulse.rebound * impulse.rebound / (contact.inverse_mass * gain);
    let after = (stopping + sqrt(stopping * stopping + 4.0 * stored)) / 2.0;
    return min(bias, before - after - dot(velocity, contact.normal));
}

// The `rebound` with which a contact between bodies starts the next step.
fn next_body_rebound(contact: BodyContact, impulse: BodyImpulse, outcome: ContactOutcome) -> f32 {
    let normal_impulse = dot(impulse.current, contact.normal);
    let earlier = contact.first_parting + contact.first_sag * (2.0 * plan.span / plan.step - 1.0);
    let is_fast = -min(outcome.opening, earlier) > sqrt(bounce_speed2(contact.thickness));
    let stored = max(impulse.rebound, 0.0);
    let work = contact.inverse_mass * normal_impulse * working_speed(contact, outcome.velocity);
    let left = body_restitution(contact) * (stored * stored - work);
    let goes_on = (is_fast || stored > 0.0) && left > LEAST_STORED * stored * stored;
    return select(
        select(NOT_LANDED, impulse.next_rebound, normal_impulse > 0.0),
        select(NOT_LANDED, sqrt(max(left, TINY)), goes_on),
        stores_impacts(),
    );
}
