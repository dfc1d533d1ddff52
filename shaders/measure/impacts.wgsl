// Counts the collisions of a step by their energy. CPU twin: `measure/impacts.rs`.

// The squared speed at which a row's gap closes. `closing` is the velocity of the other side against the
// owner without contacts. `falling` is 1 if only the owner falls, -1 if only the other does, else 0.
fn landing_speed2(row: Row, closing: vec3f, falling: f32) -> f32 {
    let fall = -dot(plan.gravity, row.normal) * falling;
    return impact_speed2(dot(closing, row.normal) - fall * plan.step / 2.0, fall, row.gap);
}

fn lands(number: u32) -> bool {
    let impulse = load_impulse(number);
    return dot(impulse.current, load_row(number).normal) > 0.0 && impulse.next_rebound >= 0.0;
}

// The energy of approach of a contact that lands within the solve, or else 0.
fn landing_energy(index: u32, other: u32, number: u32) -> f32 {
    if !lands(number) || is_undefined(number) { return 0.0; }
    let row = load_row(number);
    var closing = drift_of(number, row, false).velocity - start_motion(index, load_grain(index)).velocity;
    var inverse_masses = vec2f(membership_of(index).w, 0.0);
    if other != NONE {
        closing += start_motion(other, load_grain(other)).velocity;
        inverse_masses.y = membership_of(other).w;
    }
    let falling = sign(inverse_masses.x) - sign(inverse_masses.y);
    return 0.5 * landing_speed2(row, closing, falling) / (inverse_masses.x + inverse_masses.y);
}

// The energy of approach of the impacts in the main pass, of the contact at this `position` among a grain's. All
// points at which a convex grain meets one other thing make one impact, which is counted at the first.
fn impact_energy(index: u32, other: u32, position: u32) -> f32 {
    let contacts = contacts_of(index);
    let key = load_row(load_contact_row(position)).key;
    let has_points = is_shifted(load_row_shifts(load_contact_row(position)));
    let points = select(vec2u(position, position + 1u), contacts, has_points);
    var energy = 0.0;
    for (var point = points.x; point < points.y; point++) {
        let number = load_contact_row(point);
        if load_row(number).key != key { continue; }
        if point < position { return 0.0; }
        energy += load_collision_sum(number).energy + landing_energy(index, other, number) / (1.0 + load_row_shifts(number).sharers);
    }
    return energy;
}

// One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn count_impacts(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains || plan.kind != PASS_MAIN { return; }
    let grain = load_grain(index);
    let place = load_place(index);
    let contacts = contacts_of(index);
    for (var position = contacts.x; position < contacts.y; position++) {
        let number = load_contact_row(position);
        let partner = partner_in(index, number);
        let energy = impact_energy(index, partner.other, position);
        if energy <= 0.0 { continue; }
        let point = wrapped(point_of(place, grain.moved + place.radius * arm_in_row(number)));
        let entry = surface_entries(grain, partner).x;
        let materials = vec2u(entry / MAX_MATERIALS, entry % MAX_MATERIALS);
        let bins = BINS_PER_DECADE * log2(energy / uniforms.lowest_energy) / log2(10.0);
        let bin = min(u32(max(bins, 0.0)), IMPACT_BINS - 1u);
        let share = energy / uniforms.lowest_energy / pow(10.0, f32(bin) / BINS_PER_DECADE);
        for (var spectrum = 0u; spectrum < uniforms.spectra; spectrum++) {
            if zone_contains(load_spectrum_zone(spectrum), point) {
                add_to_sums(first_bin_sum(spectrum, materials, bin), 2u, vec4f(1.0, share, 0.0, 0.0));
            }
        }
    }
}
