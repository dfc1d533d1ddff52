// Attractions that need a contact to have touched: liquid bridges, and the cohesion that pressing
// leaves. CPU twin: `models/bonds.rs`.
//
// A row's `bond` is 0 for none, else TOUCHED or the force that has consolidated it. `memory_bond`
// keeps it while the rows are laid out anew.

fn can_bond(materials: vec2u) -> bool {
    return HAS_BONDS && rupture_between(materials) + cohesion_between(materials) > 0.0;
}

// Forms or breaks a row's bond by its gap, and returns the impulse with which it pulls.
fn build_bond(contact: NewContact) -> f32 {
    if !HAS_BONDS { return 0.0; }
    let sides = contact.sides;
    let gap = max(contact.gap, 0.0);
    let rupture = rupture_between(sides.materials) * sides.radius;
    let range = ADHESION_RANGE * sides.radius;
    var bond = load_bond(contact.number);
    bond = select(bond, max(bond, TOUCHED), gap <= uniforms.slop * sides.radius);
    bond = select(bond, min(bond, TOUCHED), gap > range);
    bond = select(0.0, bond, gap <= max(range, rupture) && can_bond(sides.materials));
    store_bond(contact.number, bond);
    if bond == 0.0 { return 0.0; }

    // Willett, Adams, Johnson and Seville (2000).
    let volume = bridge_volume_between(sides.materials) * sides.radius * sides.radius * sides.radius;
    let stretch = select(0.0, gap * sqrt(2.0 * reduced_radius(sides) / max(volume, TINY)), volume > 0.0);
    let weakening = 1.0 + stretch * (1.05 + 2.5 * stretch);
    let bridge = capillarity_between(sides.materials) * reduced_radius(sides) / weakening;
    let pressed = cohesion_between(sides.materials) * bond;
    return bridge * time_within(contact, rupture) + pressed * time_within(contact, range);
}

// Lets a row bond if it carried a `normal_impulse`. If its new `rebound` shows no impact and no nip,
// it is consolidated by what exceeds its attraction.
fn update_bond(number: u32, normal_impulse: f32, rebound: f32) {
    if !HAS_BONDS || normal_impulse <= 0.0 || plan.separating != 0u { return; }
    let bond = max(load_bond(number), TOUCHED);
    let force = (normal_impulse - load_attraction(number)) / plan.span;
    let is_pressed = rebound == NOT_LANDED && force > bond;
    store_bond(number, bond + select(0.0, CONSOLIDATION_RATE * (force - bond), is_pressed));
}
