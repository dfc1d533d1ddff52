// Adhesion: a constant force that pulls two sides together while their gap is small.
// CPU twin: `models/adhesion.rs`.

// The pull-off force acts for as long as the gap stays within its range, at the last parting speed.
// `adhesion_between` gives that force for a unit of reduced radius.
fn adhesion_of(contact: NewContact) -> Attraction {
    if !HAS_ADHESION { return Attraction(); }
    let sides = contact.sides;
    let force = adhesion_between(sides.materials) / (sides.curvatures.x + sides.curvatures.y);
    let range = ADHESION_RANGE * sides.radius;
    let left = max(range - contact.gap, 0.0);
    let parting = dot(contact.last_velocity, contact.normal);
    let impulse = force * plan.span * (left / max(max(plan.step * parting, left), TINY));
    let escape2 = 2.0 * force * range * (sides.owner.inverse_mass + sides.other.inverse_mass);
    return Attraction(select(impulse, 0.0, plan.separating != 0u), escape2);
}
