// The mechanics of one contact between solid spheres. CPU twins: `tile.rs` and `sweep.rs`.

// A solid sphere's moment of inertia is m r² over this.
const SPIN_RATIO = 2.5;
// Its surface yields this many times more to a tangential impulse than to a normal one.
const TANGENT_RATIO = 3.5;
// The published gain of a contact is this over its inverse mass: 3 over the trace of its block.
const PUBLISHED_GAIN = 0.375;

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

// Steps `impulse` against the contact's `velocity` by `gain`, and projects it on the cone.
// `ratio` is the normal gain over the tangential one; 1 gives the Euclidean projection.
fn project(impulse: vec3f, row: Row, velocity: vec3f, gain: f32, ratio: f32) -> vec3f {
    let push = dot(impulse, row.normal) - gain * (dot(velocity, row.normal) + row.bias);
    let trial = impulse - gain / ratio * velocity;
    let drag = trial - dot(trial, row.normal) * row.normal;
    let drag_size = sqrt(max(squared(drag), TINY));
    var pressure = max(push, 0.0);
    if params.relaxed != 0u {
        let lift = row.friction * ratio;
        pressure = max(pressure, (lift * drag_size + push) / (lift * row.friction + 1.0));
    }
    return pressure * row.normal + min(row.friction * pressure / drag_size, 1.0) * drag;
}

// The motion that a grain would have without contacts.
fn free_motion(grain: Grain, copies: u32) -> Motion {
    let split = grain.inverse_mass * f32(max(copies, 1u));
    if plan.separating != 0u {
        return Motion(vec3f(), split, vec3f(), grain.inverse_mass);
    }
    return Motion(grain.velocity + plan.span * plan.gravity, split, grain.spin, grain.inverse_mass);
}
