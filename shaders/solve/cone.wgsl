// The update of one contact between solid spheres: a step against its velocity, and the projection
// on the friction cone. CPU twin: `cone.rs` in granum-base.

// The velocity of the owner's surface against the other's.
fn contact_velocity(owner: Motion, other: Motion, normal: vec3f) -> vec3f {
    return owner.velocity - other.velocity - cross(owner.spin + other.spin, normal);
}

// The published methods' gain: 3 over the trace of the contact's block of the Delassus matrix.
fn published_gain(owner: Motion, other: Motion) -> f32 {
    let mobility = owner.inverse_mass + other.inverse_mass
        + (owner.spin_mobility + other.spin_mobility) * 2.0 / 3.0;
    return 1.0 / max(mobility, TINY);
}

// An impulse that is yet to be bounded by friction.
struct TrialImpulse {
    tangential_impulse: vec3f,
    normal_impulse: f32,
}

// Steps `impulse` against the contact's `velocity` by a normal and a tangential gain.
fn trial_of(impulse: vec3f, row: Row, velocity: vec3f, gains: vec2f) -> TrialImpulse {
    let push = dot(impulse, row.normal) - gains.x * (dot(velocity, row.normal) + row.bias);
    var trial = TrialImpulse(across(impulse - gains.y * velocity, row.normal), max(push, 0.0));
    if uniforms.relaxed != 0u {
        // Under the relaxed law, sliding adds to the normal impulse.
        let lift = row.friction * gains.x / gains.y;
        let size = sqrt(max(squared(trial.tangential_impulse), TINY));
        let on_cone = (lift * size + push) / (lift * row.friction + 1.0);
        trial.normal_impulse = max(trial.normal_impulse, on_cone);
    }
    return trial;
}

// `vector`, shortened to at most this `radius`.
fn within_disc(vector: vec3f, radius: f32) -> vec3f {
    return min(radius / sqrt(max(squared(vector), TINY)), 1.0) * vector;
}

// Bounds the tangential impulse by the friction that the normal impulse allows.
fn within_cone(trial: TrialImpulse, row: Row) -> vec3f {
    return trial.normal_impulse * row.normal
        + within_disc(trial.tangential_impulse, row.friction * trial.normal_impulse);
}

// Steps `impulse` as `trial_of` does, and projects it on the friction cone in the metric of the
// gains. Equal gains give the Euclidean projection.
fn project(impulse: vec3f, row: Row, velocity: vec3f, gains: vec2f) -> vec3f {
    return within_cone(trial_of(impulse, row, velocity, gains), row);
}

// `project` for the row of this number, whose impulse the contact models may change.
fn project_row(number: u32, impulse: vec3f, row: Row, velocity: vec3f, gains: vec2f) -> vec3f {
    var trial = trial_of(impulse, row, velocity, gains);
    if HAS_SPRINGS {
        trial = sprung(number, trial, gains);
    }
    if HAS_LAWS && plan.laws_act != 0u {
        let stopping = dot(impulse, row.normal) - gains.x * dot(velocity, row.normal);
        trial.normal_impulse = normal_impulse_by_law(number, trial.normal_impulse, stopping, gains.x);
    }
    return within_cone(trial, row);
}
