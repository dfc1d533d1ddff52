// Sums the stress of a periodic cell, times its volume and the time. CPU twin: `measure/virial.rs`.

// The xx, yy, zz and the symmetric xz of an impulse times a distance.
fn virial_components(impulse: vec3f, way: vec3f) -> vec4f {
    return vec4f(impulse * way, (impulse.x * way.z + impulse.z * way.x) / 2.0);
}

// From a point of contact to the centre of a grain's mass. `inward` leads to its sphere's, in radii.
fn lever_into(index: u32, inward: vec3f) -> vec3f {
    if index == NONE { return vec3f(); }
    return load_place(index).radius * inward - membership_of(index).xyz;
}

fn virial_of(index: u32) -> vec4f {
    var sum = vec4f();
    let contacts = contacts_of(index);
    for (var position = contacts.x; position < contacts.y; position++) {
        let number = load_contact_row(position);
        let normal = load_row(number).normal;
        let shifts = load_row_shifts(number);
        let branch = lever_into(index, normal - shifts.own) - lever_into(partner_in(index, number).other, -normal - shifts.other);
        sum += virial_components(counted_load(number).impulse, branch);
    }
    let grain = load_grain(index);
    if plan.kind == PASS_MAIN && grain.inverse_mass > 0.0 && !is_gone(grain) && !is_ghost(grain) {
        sum += virial_components(grain.velocity / grain.inverse_mass, plan.span * grain.velocity);
    }
    return sum;
}

// One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn sum_virial(thread: Thread) {
    var own = vec4f();
    if thread_number(thread) < plan.grains && plan.separating == 0u {
        own = virial_of(thread_number(thread));
    }
    let sum = workgroup_sum(thread.lane, own);
    if thread.lane == 0u {
        add_to_sums(uniforms.first_meter, VIRIAL_SUMS, sum);
    }
}
