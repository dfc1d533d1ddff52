// The mechanics of one contact between solid spheres. CPU twins: `tile.rs` and `sweep.rs`.

// A solid sphere's moment of inertia is m r² over this.
const SPIN_RATIO = 2.5;

fn owner_slot(row: Row) -> u32 {
    return row.slots % GPU_TILE;
}

fn other_slot(row: Row) -> u32 {
    return row.slots / GPU_TILE;
}

// The solved motion of a grain, or of a wall for NONE.
fn motion_of(grain: u32) -> Motion {
    if grain == NONE {
        return Motion();
    }
    return load_motion(grain);
}

// The velocity of the owner's surface against the other's.
fn contact_velocity(owner: Motion, other: Motion, normal: vec3f) -> vec3f {
    return owner.velocity - other.velocity - cross(owner.spin + other.spin, normal);
}

// 3 over the trace of a contact's block.
fn published_gain(owner: Motion, other: Motion) -> f32 {
    let mobility = owner.inverse_mass + other.inverse_mass
        + (owner.spin_mobility + other.spin_mobility) * 2.0 / 3.0;
    return 1.0 / max(mobility, TINY);
}

// An impulse that is yet to be bounded by friction.
struct Trial {
    drag: vec3f,
    pressure: f32,
}

// Steps `impulse` against the contact's `velocity` by a normal and a tangential gain.
fn trial_of(impulse: vec3f, row: Row, velocity: vec3f, gains: vec2f) -> Trial {
    let push = dot(impulse, row.normal) - gains.x * (dot(velocity, row.normal) + row.bias);
    let drag = across(impulse - gains.y * velocity, row.normal);
    var pressure = max(push, 0.0);
    if params.relaxed != 0u {
        let lift = row.friction * gains.x / gains.y;
        let drag_size = sqrt(max(squared(drag), TINY));
        pressure = max(pressure, (lift * drag_size + push) / (lift * row.friction + 1.0));
    }
    return Trial(drag, pressure);
}

fn within_cone(trial: Trial, row: Row) -> vec3f {
    let drag_size = sqrt(max(squared(trial.drag), TINY));
    return trial.pressure * row.normal + min(row.friction * trial.pressure / drag_size, 1.0) * trial.drag;
}

// Makes that step, and projects the impulse on the cone in the metric of the gains. Equal gains give
// the Euclidean projection.
fn project(impulse: vec3f, row: Row, velocity: vec3f, gains: vec2f) -> vec3f {
    return within_cone(trial_of(impulse, row, velocity, gains), row);
}

// The motion that a grain would have without contacts.
fn free_motion(grain: Grain) -> Motion {
    let spin_mobility = select(SPIN_RATIO * grain.inverse_mass, 0.0, (grain.traits & LOCKED) != 0u);
    if plan.separating != 0u || grain.inverse_mass == 0.0 {
        return Motion(vec3f(), grain.inverse_mass, vec3f(), spin_mobility);
    }
    return Motion(
        grain.velocity + plan.span * plan.gravity,
        grain.inverse_mass,
        grain.spin,
        spin_mobility,
    );
}

// Into how many parts a grain's mass is split. Gauss-Jacobi's copies are whole, and their changes
// add.
fn parts_of(share: Share) -> f32 {
    return select(f32(max(share.copies, 1u)), 1.0, JACOBI);
}

fn part_of(motion: Motion, parts: f32) -> Motion {
    return Motion(
        motion.velocity,
        parts * motion.inverse_mass,
        motion.spin,
        parts * motion.spin_mobility,
    );
}
