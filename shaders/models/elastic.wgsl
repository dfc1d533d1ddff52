// Elastic contacts after Hertz and Mindlin, as a compliance in the solve. CPU twin:
// `models/elastic.rs`, which explains the method.

// The springs of a row. All is 0 if it is rigid.
struct ContactSpring {
    held: vec3f,             // the tangential impulse as the step begins
    slip_softness: f32,      // the slip that a unit of tangential impulse beyond that allows
    softness: f32,           // the closing speed that a normal impulse allows, over its power of 2/3
    hertz: f32,              // the force over the overlap to the power of 3/2
    range: f32,              // the overlap up to which all is elastic, whatever the force
    overlap: f32,            // the elastic part of the overlap as the step begins
}

// How much of an `overlap` is elastic, in a contact of this `radius` that carries a `normal_impulse`.
fn elastic_part(spring: ContactSpring, overlap: f32, radius: f32, normal_impulse: f32) -> f32 {
    if overlap <= spring.range || spring.range == 0.0 { return clamp(overlap, 0.0, spring.range); }
    let explained = pow(max(normal_impulse / (plan.span * spring.hertz), TINY), 2.0 / 3.0);
    let part = select(explained, overlap, overlap <= ELASTIC_RANGE * explained);
    return min(part, DEEPEST_ELASTIC * radius);
}

// The time by which a critically damped spring follows its load, at this `depth`.
fn damping_time(hertz: f32, depth: f32, inverse_mass: f32) -> f32 {
    return 2.0 * inverseSqrt(1.5 * hertz * sqrt(depth) * inverse_mass);
}

// Sets a row's springs for a step, from its warm start. Returns the elastic part of its overlap, and
// the speed at which that would part it without any force.
fn build_spring(contact: NewContact, impulse: vec3f) -> vec2f {
    if !HAS_SPRINGS { return vec2f(); }
    let sides = contact.sides;
    var spring = ContactSpring();
    var rate = 0.0;
    if compliance_between(sides.materials) > 0.0 && plan.separating == 0u {
        let root = sqrt(reduced_radius(sides));
        let mindlin = 8.0 * root / shear_compliance_between(sides.materials);
        spring.hertz = 4.0 / 3.0 * root / compliance_between(sides.materials);
        let typical_time = damping_time(spring.hertz, TYPICAL_DEPTH * sides.radius, contact.inverse_mass);
        let is_soft = typical_time > SOFT_TIME * uniforms.rest_step;
        let usual = ELASTIC_RANGE * pow(max(plan.usual_force / spring.hertz, TINY), 2.0 / 3.0) / sides.radius;
        spring.range = sides.radius * clamp(usual, select(ELASTIC_SLOP, DEEPEST_ELASTIC, is_soft), DEEPEST_ELASTIC);
        let normal_impulse = dot(impulse, contact.normal);
        spring.overlap = elastic_part(spring, -contact.gap, sides.radius, normal_impulse);
        let least = select(TYPICAL_DEPTH, LEAST_DEPTH, normal_impulse > 0.0);
        let depth = max(spring.overlap, least * sides.radius);
        let own_time = damping_time(spring.hertz, depth, contact.inverse_mass);
        rate = 1.0 / ((1.0 + DAMPING_STEPS) * plan.step + own_time);
        spring.softness = rate * pow(spring.hertz * plan.span, -2.0 / 3.0);
        spring.slip_softness = 1.0 / (mindlin * sqrt(depth) * plan.span * plan.step);
        spring.held = select(across(impulse, contact.normal), load_spring(contact.number).held, plan.is_rescaled != 0u);
    }
    store_spring(contact.number, spring);
    return spring.overlap * vec2f(1.0, rate);
}

// The closing speed that a row's spring allows at this `normal_impulse`, beyond its bias.
fn spring_speed(number: u32, normal_impulse: f32) -> f32 {
    if !HAS_SPRINGS { return 0.0; }
    return load_spring(number).softness * pow(max(normal_impulse, TINY), 2.0 / 3.0);
}

// The impulse of a row's springs, from the one that would keep it `rigid` at these `gains`.
//
// The normal one is the p for which p + a p^(2/3) = rigid. With y = p^(1/3) / a that reads y³ + y² = t.
fn sprung(number: u32, rigid: TrialImpulse, gains: vec2f) -> TrialImpulse {
    let spring = load_spring(number);
    if spring.softness == 0.0 { return rigid; }
    let a = gains.x * spring.softness;
    let t = max(rigid.normal_impulse / max(a * a * a, 1e-15 * rigid.normal_impulse + TINY), 1e-20);
    var y = sqrt(t) * pow(1.0 + t, -1.0 / 6.0);
    for (var round = 0u; round < 2u; round++) {
        y -= (y * y * (y + 1.0) - t) / (y * (3.0 * y + 2.0));
    }
    let weight = gains.y * spring.slip_softness;
    return TrialImpulse(
        (rigid.tangential_impulse + weight * spring.held) / (1.0 + weight),
        rigid.normal_impulse * y / (y + 1.0),
    );
}

// How much of a grain's `overlap` with a wall its contacts with walls would take as elastic, in radii.
fn elastic_wall_overlap(grain: u32, overlap: f32, radius: f32) -> f32 {
    if !HAS_SPRINGS { return 0.0; }
    let contacts = wall_contacts_of(grain);
    var most = 0.0;
    for (var position = contacts.x; position < contacts.y; position++) {
        let number = load_contact_row(position);
        let normal_impulse = dot(load_impulse(number).current, load_row(number).normal);
        most = max(most, elastic_part(load_spring(number), overlap * radius, radius, normal_impulse));
    }
    return most / radius;
}
