// What a contact needs to know of how its two shapes are curved around it.
// CPU twin: `machines/collision/curvature.rs` in `granum-engine`, which explains each quantity.

// One shape at a contact.
struct ShapeSide {
    shape: CollisionShape,
    point: vec3f,            // on its surface
    outward: vec3f,          // the normal, as it leaves the shape
}

// From a shape's middle to its farthest point.
fn extent_of(shape: CollisionShape) -> f32 {
    return select(length(shape.half), UNBOUNDED, shape.kind == SOLID_PLANE);
}

// The cosine between the normal and the way out from its axis.
fn lean_of(side: ShapeSide) -> f32 {
    let own = (side.point - side.shape.origin) * side.shape.axes;
    return dot(normalize_or(vec3f(own.xy, 0.0), vec3f()), side.outward * side.shape.axes);
}

// 0 on a face, an edge, a corner or the inside of a drum.
fn rolling_radius(side: ShapeSide) -> f32 {
    return f32(!is_cylinder(side.shape) || lean_of(side) > ROLLING_LEAN) * radius_of(side.shape);
}

// If `inner` lies on the shell of `drum` from within: the radius of its orbit, and the way along
// `normal` from `point` to the centre of curvature of each. Otherwise zeros.
fn orbit_in(drum: ShapeSide, inner: ShapeSide, point: vec3f, normal: vec3f) -> vec3f {
    let is_round = inner.shape.kind == SOLID_ROUND
        || abs(dot(inner.shape.axes[2], drum.shape.axes[2])) > PARALLEL;
    let own = f32(is_round) * rolling_radius(inner);
    let room = drum.shape.half.x - own;
    let centers = mat2x3f(
        drum.point - radial(drum.shape, drum.point) - point, inner.point - own * inner.outward - point,
    );
    let orbits = drum.shape.kind == SOLID_DRUM && lean_of(drum) < -PARALLEL && room > LEAST_ORBIT * own;
    return select(vec3f(), vec3f(room, normal * centers), orbits);
}

// Whether it offers the contact a flat face. A sheet's cannot be told from its edges.
fn offers_face(side: ShapeSide) -> bool {
    let shape = side.shape;
    if shape.kind == SOLID_POLYTOPE {
        return snaps_to(shape.axes * load_shape_face(face_towards(shape, side.outward)).normal, side.outward);
    }
    return shape.kind == SOLID_PLANE
        || (is_cylinder(shape) && length(cross(shape.axes[2], side.outward)) < SNAP);
}

// The `rim` and the `rim_roll` of a `BodyContact`, for one side; zeros if that is not on a rim.
fn rim_of(side: ShapeSide, other: ShapeSide, tolerance: f32) -> mat2x3f {
    let axis = side.shape.axes[2];
    let radius = side.shape.half.x;
    let spoke = radial(side.shape, side.point);
    let is_on_rim = length(spoke) >= ON_RIM * radius
        && abs(dot(side.point - side.shape.origin, axis)) >= side.shape.half.z - extent_of(other.shape)
        && lean_of(side) >= -PARALLEL;
    if !is_cylinder(side.shape) || !is_on_rim { return mat2x3f(); }
    let running = radius / (2.0 * max(length(cross(axis, side.outward)), ROUNDING));
    let bulge = BULGE * min(radius, extent_of(other.shape));
    let bulging = bulge * bulge / tolerance;
    let is_lowest = abs(dot(cross(axis, normalize(spoke)), side.outward)) < LOWEST * lean_of(side);
    let rolls = running < bulging && is_lowest && offers_face(other);
    let roll = sqrt(running) * dot(axis, side.outward) * normalize(spoke);
    return mat2x3f(sqrt(min(running, bulging)) * axis, f32(rolls) * roll);
}

// Fills in a contact's shape, from its normal and first lever. Returns the reduced radius on which
// the two roll. For `tipping` see `reduce_spots`.
fn set_curvature(
    contact: ptr<function, BodyContact>, first: ShapeSide, second: ShapeSide, tipping: f32,
) -> f32 {
    let normal = (*contact).normal;
    let in_first = orbit_in(first, second, (*contact).first_lever, normal);
    let in_second = orbit_in(second, first, (*contact).first_lever, normal);
    let orbit = select(in_second.xzy, in_first, in_first.x > 0.0);
    let axis = select(second.shape.axes[2], first.shape.axes[2], in_first.x > 0.0);
    (*contact).tangent = f32(orbit.x > 0.0) * normalize_or(cross(axis, normal), vec3f());
    (*contact).orbit_radius = orbit.x;
    let cores = vec2f(rounding_of(first.shape), -rounding_of(second.shape));
    (*contact).centers = select(cores, orbit.yz, orbit.x > 0.0);

    let overlap_limit = uniforms.overlap_limit * manifold.thickness;
    let own = rim_of(first, second, UNLISTED_SHARE * overlap_limit);
    let other = rim_of(second, first, UNLISTED_SHARE * overlap_limit);
    // Beyond that angle a point sinks fast, so it takes all the room that the guard gives.
    let may_tip = tipping < UNBOUNDED;
    (*contact).first_rim = select(own[0], sqrt(overlap_limit) / tipping * normal, may_tip);
    (*contact).second_rim = select(other[0], vec3f(), may_tip);
    (*contact).rim_roll = select(other[1], own[1], any(own[1] != vec3f()));

    // To a body, as to a grain, a wall is flat.
    let radii = vec2f(rolling_radius(first), f32((*contact).wall == NONE) * rolling_radius(second));
    return select(radii.x + radii.y, radii.x * radii.y / max(radii.x + radii.y, TINY), all(radii > vec2f()));
}
