// Takes two shapes apart into pairs of convex pieces, and collects their contacts. A sheet never meets
// another sheet or a drum here: the host finds the contacts of scenes in which it can.

fn absolute(matrix: mat3x3f) -> mat3x3f {
    return mat3x3f(abs(matrix[0]), abs(matrix[1]), abs(matrix[2]));
}

// False only if two boxes, each with a centre, axes and half extents, are beyond the margin.
fn boxes_are_near(center: vec3f, axes: mat3x3f, half: vec3f, other: CollisionShape) -> bool {
    let offset = other.origin - center;
    let turn = absolute(transpose(axes) * other.axes);
    let margin = manifold.margin + ROUNDING * (length(half) + length(other.half));
    return all(abs(offset * axes) <= half + turn * other.half + margin)
        && all(abs(offset * other.axes) <= other.half + half * turn + margin);
}

// The same for a box and any shape.
fn is_box_near(center: vec3f, axes: mat3x3f, half: vec3f, other: CollisionShape) -> bool {
    if other.kind != SOLID_PLANE { return boxes_are_near(center, axes, half, other); }
    let normal = other.axes[2];
    return dot(center - other.origin, normal) - dot(abs(normal * axes), half) <= manifold.margin;
}

// The first leaf of a sheet, from the node `start` on, whose boxes are all near the `other` shape.
fn next_leaf(sheet: CollisionShape, other: CollisionShape, start: u32) -> u32 {
    var number = start;
    while number < sheet.count {
        let node = load_facet_node(sheet.first + number);
        let axes = sheet.axes * mat3x3f(node.along, node.inward, cross(node.along, node.inward));
        if !is_box_near(placed(sheet, node.center), axes, node.half, other) {
            number = node.end;
        } else if node.facet == NONE {
            number++;
        } else {
            break;
        }
    }
    return number;
}

// `last` is a recent normal towards the piece, or 0.
fn add_piece(piece: Piece, convex: CollisionShape, last: vec3f) {
    let shape = piece.shape;
    let sizes = length(shape.origin) + length(shape.half) + length(convex.origin) + length(convex.half);
    manifold.noise = ROUNDING * sizes;
    let center = placed(shape, shape.center);
    if convex.kind == SOLID_PLANE {
        add_plane(piece, convex.axes[2], convex.origin);
    } else if drum_holds(convex, center) {
        add_in_drum(piece, convex);
    } else {
        let apart = center - placed(convex, convex.center);
        var guess = normalize_or(last, normalize_or(apart, UP));
        if shape.kind == SOLID_SHEET {
            guess = facet_normal(piece, apart);
        }
        let other = Piece(convex, mat3x3f(), NONE);
        let within = manifold.margin + rounding_of(shape) + rounding_of(convex);
        let near = closest_points(piece, other, guess, within);
        if near.distance <= within {
            add_pieces(piece, other, near);
        }
    }
}

// The reference shape is a plane, or the larger drum, or else a solid.
fn reference_rank(shape: CollisionShape) -> f32 {
    let of_drum = f32(shape.kind == SOLID_DRUM) * shape.half.x * shape.half.x * shape.half.z;
    return select(select(of_drum, -1.0, shape.kind == SOLID_SHEET), UNBOUNDED, shape.kind == SOLID_PLANE);
}

// Fills `spots`. `last` is a normal that the two had in the step before, or 0.
fn add_shapes(first: CollisionShape, second: CollisionShape, last: vec3f) {
    if !is_box_near(first.origin, first.axes, first.half, second) { return; }
    let is_swapped = reference_rank(first) > reference_rank(second);
    var incident = first;
    var reference = second;
    if is_swapped {
        incident = second;
        reference = first;
    }
    let is_sheet = incident.kind == SOLID_SHEET;
    for (var node = 0u; node < select(1u, incident.count, is_sheet); node++) {
        var piece = Piece(incident, mat3x3f(), NONE);
        if is_sheet {
            node = next_leaf(incident, reference, node);
            if node == incident.count { break; }
            piece = facet_piece(incident, load_facet_node(incident.first + node).facet);
        }
        add_piece(piece, reference, select(last, -last, is_swapped));
    }
    for (var n = 0u; n < manifold.count && is_swapped; n++) {
        spots[n] = flipped(spots[n]);
    }
}
