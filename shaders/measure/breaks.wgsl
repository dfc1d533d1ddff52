// Finds the grains that a step may break. CPU twin: `measure/breaks.rs`.

// The entries of a grain's material against itself.
fn own_entries(index: u32) -> vec2u {
    return vec2u(material_of(load_grain(index)) * (MAX_MATERIALS + 1u));
}

// Whether a crushing force breaks the grain at `first` rather than that at `second`.
fn is_weaker(first: u32, second: u32) -> bool {
    let own = crushing_strength_between(own_entries(first));
    let theirs = crushing_strength_between(own_entries(second));
    return own < theirs || (own == theirs && size_of_grain(first) < size_of_grain(second));
}

// Logs the grain at `index` if it can break, and `is_crushed` or has taken enough `energy`.
fn log_break(index: u32, energy: f32, is_crushed: bool) {
    let radius = size_of_grain(index);
    let inverse_mass = load_grain(index).inverse_mass;
    let size = select(2.0 * radius * energy * inverse_mass, UNLIMITED, is_crushed);
    let can_break = radius >= breaking_radius_between(own_entries(index)) && inverse_mass > 0.0;
    if can_break && size >= breaking_impact_between(own_entries(index)) {
        log_incident(INCIDENT_BREAK, index, vec2u(NONE), bitcast<u32>(size));
    }
}

// Two grains share the energy of an impact equally. One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn find_breaks(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains || plan.kind != PASS_MAIN { return; }
    let contacts = contacts_of(index);
    for (var position = contacts.x; position < contacts.y; position++) {
        let number = load_contact_row(position);
        let other = partner_in(index, number).other;
        let energy = impact_energy(index, other, position);
        // A solve may touch the limit of a force in passing, but then the grain does not give way.
        let gives_way = load_row(number).gap < -uniforms.overlap_limit * load_law(number).radius;
        let is_crushed = gives_way && is_pinched(number) && !is_undefined(number);
        if energy <= 0.0 && !is_crushed { continue; }
        if other == NONE {
            log_break(index, energy, is_crushed);
        } else {
            log_break(index, energy / 2.0, is_crushed && !is_weaker(other, index));
            log_break(other, energy / 2.0, is_crushed && is_weaker(other, index));
        }
    }
}
