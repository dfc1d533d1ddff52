// Adhesion: a constant force that pulls two sides together while their gap is small.
// CPU twin: `models/adhesion.rs`.

// The time for which a force of this `range` acts in a step, at the contact's last parting speed.
fn time_within(contact: NewContact, range: f32) -> f32 {
    let left = max(range - contact.gap, 0.0);
    let parting = dot(contact.last_velocity, contact.normal);
    let span = select(plan.span, 0.0, plan.separating != 0u);
    return span * (left / max(max(plan.step * parting, left), TINY));
}

// `adhesion_between` gives the pull-off force for a unit of reduced radius.
fn adhesion_of(contact: NewContact) -> Attraction {
    if !HAS_ADHESION { return Attraction(); }
    let sides = contact.sides;
    let force = adhesion_between(sides.materials) * reduced_radius(sides);
    let range = ADHESION_RANGE * sides.radius;
    let escape2 = 2.0 * force * range * (sides.owner.inverse_mass + sides.other.inverse_mass);
    return Attraction(force * time_within(contact, range), escape2);
}
