// The shape of a convex grain. CPU twin: `convex/solid.rs` in `granum-geometry`, as for the pairs and walls here.

// A solid with a size and a pose. The first two vertices of a round one are the ends of its axis, and
// stand for its farthest points in any direction.
struct PlacedSolid {
    shape: CollisionShape,   // for a unit of size, with its pose; `thickness` is its inradius
    size: f32,
    reach: f32,
    first_edge: u32,
    edges: u32,
}

fn is_convex(grain: Grain) -> bool {
    return HAS_CONVEX && is_member(grain) && load_template(template_number(grain)).shape != NONE;
}

// A sphere's radius, or that of a convex grain's volume.
fn size_of_grain(index: u32) -> f32 {
    let grain = load_grain(index);
    if !is_convex(grain) { return load_place(index).radius; }
    return load_place(index).radius / load_member(template_number(grain) * MAX_MEMBERS).radius;
}

// How many times as easily as a solid sphere the sweeps take a grain to turn.
fn spin_factor_of(grain: Grain) -> f32 {
    if !is_convex(grain) { return 1.0; }
    return load_template(template_number(grain)).spin_factor;
}

// The true surface of the grain at `index` after a turn by this `angle`, with its centre at the origin.
fn surface_of(index: u32, angle: vec3f) -> PlacedSolid {
    let grain = load_grain(index);
    var solid = PlacedSolid(CollisionShape(), size_of_grain(index), load_place(index).radius, 0u, 0u);
    solid.shape.kind = SOLID_ROUND;
    solid.shape.half = vec3f(1.0);
    solid.shape.thickness = 1.0;
    if is_convex(grain) {
        let own = load_template(template_number(grain));
        solid.shape = load_collision_shape(own.shape);
        solid.first_edge = own.first_edge;
        solid.edges = own.edges;
    }
    solid.shape.axes = matrix_of(turned(grain.orientation, angle));
    return solid;
}

fn moved_solid(solid: PlacedSolid, way: vec3f) -> PlacedSolid {
    var moved = solid;
    moved.shape.origin += way;
    return moved;
}

fn is_ball(solid: PlacedSolid) -> bool {
    return solid.shape.kind == SOLID_ROUND && half_length(solid.shape) == 0.0;
}

fn on_solid(solid: PlacedSolid, point: vec3f) -> vec3f {
    return placed(solid.shape, solid.size * point);
}

fn piece_of(solid: PlacedSolid) -> Piece {
    var shape = solid.shape;
    if shape.kind == SOLID_POLYTOPE {
        shape.axes *= solid.size;
    } else {
        shape.half *= solid.size;
    }
    return Piece(shape, mat3x3f(), NONE);
}

fn edge_ends(solid: PlacedSolid, number: u32) -> vec2u {
    let ends = load_shape_edge(solid.first_edge + number);
    return vec2u(ends % MAX_VERTICES, ends / MAX_VERTICES);
}

// The point of the surface that a vertex stands for, towards the unit vector `direction`.
fn solid_corner(solid: PlacedSolid, number: u32, direction: vec3f) -> vec3f {
    var corner = load_shape_vertex(solid.shape.first + number).position;
    let own = direction * solid.shape.axes;
    if solid.shape.kind == SOLID_ROUND {
        corner += solid.shape.half.x * own;
    } else if solid.shape.kind == SOLID_CYLINDER && number < 2u && length(own.xy) > UPRIGHT {
        corner += vec3f(solid.shape.half.x * normalize(own.xy), 0.0);
    }
    return on_solid(solid, corner);
}

// The vertex that meets a face with this unit `normal` in place of the one of this `number`. Unless a cylinder
// is `STANDING`, that is the one which stands for the farthest point of the same rim.
fn facing_vertex(solid: PlacedSolid, number: u32, normal: vec3f) -> u32 {
    let is_on_rim = solid.shape.kind == SOLID_CYLINDER && number >= 2u;
    return select(number, (number - 2u) / RING_CORNERS, is_on_rim && length(cross(solid.shape.axes[2], normal)) > STANDING);
}

// The height of a `point` over the surface, along a unit vector. UNBOUNDED if it lies beside it.
fn height_over(solid: PlacedSolid, point: vec3f, direction: vec3f) -> f32 {
    let shape = solid.shape;
    let up = direction * shape.axes;
    let own = (point - shape.origin) * shape.axes / solid.size;
    let half = half_length(shape);
    var height = -UNBOUNDED;
    var is_inside = true;
    if shape.kind == SOLID_POLYTOPE {
        for (var n = shape.first_face; n < shape.first_face + shape.faces; n++) {
            let face = load_shape_face(n);
            let cosine = dot(face.normal, up);
            height = max(height, select(height, dot(own - face.middle, face.normal) / max(cosine, FACING), cosine > FACING));
        }
        for (var n = shape.first_face; n < shape.first_face + shape.faces; n++) {
            let face = load_shape_face(n);
            is_inside &= dot(own - height * up - face.middle, face.normal) <= SIDE_PLAY;
        }
    } else if shape.kind == SOLID_CYLINDER && 2.0 * up.z * up.z > 1.0 {
        height = (own.z - side_of(up.z) * half) / up.z;
        is_inside = length((own - height * up).xy) <= shape.half.x + SIDE_PLAY;
    } else {
        let away = own - clamp(own.z, -half, half) * UP;
        height = length(away) - shape.half.x;
        is_inside = (shape.kind == SOLID_ROUND || abs(own.z) <= half + SIDE_PLAY)
            && dot(away, up) > ON_RIDGE * length(away);
    }
    return select(UNBOUNDED, height * solid.size, is_inside);
}

// Less than 0 by the depth of a `point` that lies in a polytope or a cylinder.
fn height_within(solid: PlacedSolid, point: vec3f) -> f32 {
    let shape = solid.shape;
    let own = (point - shape.origin) * shape.axes / solid.size;
    var height = select(-UNBOUNDED, length(own.xy) - shape.half.x, shape.kind == SOLID_CYLINDER);
    for (var n = shape.first_face; n < shape.first_face + shape.faces; n++) {
        let face = load_shape_face(n);
        height = max(height, dot(own - face.middle, face.normal));
    }
    return height * solid.size;
}

// How two solids lie to each other.
struct Separation {
    normal: vec3f,           // towards the first
    gap: f32,                // UNBOUNDED if it is beyond what was asked for
    point: vec3f,            // of the first, nearest to the second or deepest in it
}

fn separation_of(first: PlacedSolid, second: PlacedSolid, guess: vec3f, within: f32) -> Separation {
    let own = piece_of(first);
    let other = piece_of(second);
    manifold.thickness = min(first.size, second.size);
    manifold.noise = ROUNDING * (first.reach + second.reach + length(first.shape.origin));
    let rounding = rounding_of(own.shape) + rounding_of(other.shape);
    let near = closest_points(own, other, guess, within + rounding);
    let gap = select(separation(own, other, near.normal) - rounding, UNBOUNDED, near.distance >= UNBOUNDED / 2.0);
    return Separation(near.normal, gap, near.first - rounding_of(own.shape) * near.normal);
}
