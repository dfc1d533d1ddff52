// A convex piece inside a drum, whose round shell is met exactly.

// From a round shape's axis to `point`.
fn radial(shape: CollisionShape, point: vec3f) -> vec3f {
    return across(point - shape.origin, shape.axes[2]);
}

// The direction from its axis to `point`; any across the axis for a point on it.
fn outward_from(drum: CollisionShape, point: vec3f) -> vec3f {
    let own = (point - drum.origin) * drum.axes;
    return drum.axes * normalize_or(vec3f(own.xy, 0.0), UP.zxy);
}

fn drum_holds(drum: CollisionShape, point: vec3f) -> bool {
    return drum.kind == SOLID_DRUM
        && abs(dot(point - drum.origin, drum.axes[2])) < drum.half.z
        && length(radial(drum, point)) < drum.half.x;
}

// Adds the contacts of a sphere of radius `rounding` around a point inside, with the shell and an end.
fn add_point_in_drum(drum: CollisionShape, point: vec3f, rounding: f32) {
    let end = drum.axes[2] * side_of(dot(point - drum.origin, drum.axes[2]));
    for (var n = 0u; n < 2u; n++) {
        let way = select(outward_from(drum, point), end, n == 1u);
        let gap = select(drum.half.x, drum.half.z, n == 1u) - dot(point - drum.origin, way) - rounding;
        add_spot(Spot(point + rounding * way, gap, -way));
    }
}

fn rim_point(cylinder: CollisionShape, end: f32, spoke: vec2f) -> vec3f {
    return placed(cylinder, vec3f(cylinder.half.x * spoke, end * cylinder.half.z));
}

// Whether a corner of a cylinder's rim is as far from the drum's axis as its two neighbours.
fn is_rim_peak(drum: CollisionShape, cylinder: CollisionShape, end: f32, corner: u32) -> bool {
    var distances = vec3f();
    for (var n = 0u; n < 3u; n++) {
        let spoke = ring_corner((corner + RING_CORNERS + n - 1u) % RING_CORNERS);
        distances = vec3f(distances.yz, squared(radial(drum, rim_point(cylinder, end, spoke))));
    }
    return distances.y >= max(distances.x, distances.z);
}

// The point of the rim near that corner which is farthest from the drum's axis.
fn outermost_of_rim(drum: CollisionShape, cylinder: CollisionShape, end: f32, corner: u32) -> vec3f {
    var spoke = ring_corner(corner);
    for (var round = 0u; round < RIM_REFINEMENTS; round++) {
        let outward = radial(drum, rim_point(cylinder, end, spoke)) * cylinder.axes;
        spoke = normalize_or(vec3f(outward.xy, 0.0), vec3f(spoke, 0.0)).xy;
    }
    return rim_point(cylinder, end, spoke);
}

fn add_in_drum(piece: Piece, drum: CollisionShape) {
    let shape = piece.shape;
    let points = outer_points(piece, drum.axes[2]);
    for (var n = 0u; n < select(points.corners, 2u * RING_CORNERS, is_cylinder(shape)); n++) {
        let end = select(-1.0, 1.0, n >= RING_CORNERS);
        var point = vec3f();
        if !is_cylinder(shape) {
            point = corner_of(piece, points, n);
        } else if is_rim_peak(drum, shape, end, n % RING_CORNERS) {
            point = outermost_of_rim(drum, shape, end, n % RING_CORNERS);
        } else {
            continue;
        }
        add_point_in_drum(drum, point, rounding_of(shape));
    }
    // Both ends are planes. Something round that nearly fills the drum can cross it in one step, and
    // gets three more: opposite and to each side.
    let opposite = outward_from(drum, placed(shape, shape.center));
    for (var n = 0u; n < select(2u, 5u, radius_of(shape) > 0.0); n++) {
        let axis = select(select(cross(opposite, drum.axes[2]), opposite, n == 4u), drum.axes[2], n < 2u);
        let normal = (1.0 - 2.0 * f32(n & 1u)) * axis;
        add_plane(piece, normal, drum.origin - select(drum.half.x, drum.half.z, n < 2u) * normal);
    }
}
