// The contacts of convex grains, as the rows take them. CPU twin: `rows/convex.rs`.
//
// To the solve a convex grain is the sphere around it. For each contact that sphere is *shifted* until it
// touches there, and moves as that part of the grain does. So all that holds for spheres holds for it.

// What a convex grain's contact has beyond a sphere's. Any other contact has zeros.
struct ContactShifts {
    own: vec3f,              // of the owner's sphere, in its radii
    own_easing: f32,         // its `spin_factor_of`, less 1
    other: vec3f,
    other_easing: f32,
    sizes: vec2f,            // the two `size_of_grain`; 0 for a wall
    sharers: f32,            // the further contacts that share its crushing force and its impacts
    unused: u32,
}

fn is_shifted(shifts: ContactShifts) -> bool {
    return HAS_CONVEX && shifts.sizes.x > 0.0;
}

fn smaller_size(shifts: ContactShifts) -> f32 {
    return select(shifts.sizes.x, min(shifts.sizes.x, shifts.sizes.y), shifts.sizes.y > 0.0);
}

// From the centre of a row's owner to the point of contact, in its radii.
fn arm_in_row(number: u32) -> vec3f {
    return load_row_shifts(number).own - load_row(number).normal;
}

// The grains of a contact as it can turn them.
fn eased(motions: ContactMotions, shifts: ContactShifts) -> ContactMotions {
    var both = motions;
    if HAS_CONVEX {
        both.owner.spin_mobility *= 1.0 + shifts.own_easing;
        both.other.spin_mobility *= 1.0 + shifts.other_easing;
    }
    return both;
}

// The motions of the shifted spheres.
fn at_shifts(motions: ContactMotions, shifts: ContactShifts) -> ContactMotions {
    var both = motions;
    if HAS_CONVEX {
        both.owner.velocity += cross(both.owner.spin, shifts.own);
        both.other.velocity += cross(both.other.spin, shifts.other);
    }
    return both;
}

// Bounds on the change of a contact's normal and tangential speed for a unit of impulse, which the two
// sides' turning gives. Each includes the coupling of the two directions, or a sweep would overshoot.
fn turning_mobilities(motions: ContactMotions, shifts: ContactShifts, normal: vec3f) -> vec2f {
    let mobilities = vec2f(motions.owner.spin_mobility, motions.other.spin_mobility);
    if !HAS_CONVEX { return vec2f(0.0, mobilities.x + mobilities.y); }
    let aside = mat2x3f(across(shifts.own, normal), across(shifts.other, normal));
    let aside2 = vec2f(squared(aside[0]), squared(aside[1]));
    let along = vec2f(dot(shifts.own, normal) - 1.0, dot(shifts.other, normal) + 1.0);
    let coupling = length(aside * (mobilities * along));
    return coupling + vec2f(dot(mobilities, aside2), dot(mobilities, aside2 + along * along));
}

// A unit vector that tells a contact from the others with its key. It is the opposite for the other grain.
fn mark_with(normal: vec3f, shifts: ContactShifts) -> vec3f {
    if !is_shifted(shifts) { return normal; }
    return normalize(normal + MARK_TILT * cross(shifts.own + shifts.other, normal));
}
