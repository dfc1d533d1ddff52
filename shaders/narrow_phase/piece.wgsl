// The convex pieces of which every shape but the plane consists. CPU twin: `narrow_phase/piece.rs` in
// `granum-geometry`, as for the other files here.
//
// Points are measured from the centre of the pair's first body, in world axes.

// A wall, or one shape of a body. Its origin is the middle of its box.
struct CollisionShape {
    axes: mat3x3f,           // with `origin`, in its owner's axes
    origin: vec3f,
    owner: u32,              // its body, or the number of all bodies plus that of its wall
    half: vec3f,             // of its box; a round shape lies along z
    kind: u32,
    center: vec3f,           // a point inside
    thickness: f32,
    first: u32,              // these two are of a polytope's vertices, or of a sheet's nodes
    count: u32,
    first_face: u32,
    faces: u32,
}

struct ShapeVertex {
    position: vec3f,
    neighbours: u32,         // on a sheet, where the copies of its neighbours start; the next's end them
}

struct ShapeFace {
    normal: vec3f,
    first: u32,              // its corners are a run of vertices
    middle: vec3f,
    corners: u32,
}

struct Facet {
    vertices: vec3u,
    unused: u32,
    opposites: vec3u,        // per edge, the far vertex of the facet across it, or NONE
    spare: u32,
}

// A box in a sheet's tree. Its first child is the next node.
struct FacetNode {
    center: vec3f,
    end: u32,                // the first node that is not below it
    along: vec3f,
    facet: u32,              // NONE unless it is a leaf
    inward: vec3f,
    unused: u32,
    half: vec3f,
    spare: u32,
}

// A placed shape that is convex, or one facet of a sheet.
struct Piece {
    shape: CollisionShape,
    corners: mat3x3f,        // a facet's, in the sheet's axes
    facet: u32,
}

// The point, line or convex polygon that a piece turns towards some direction.
struct Feature {
    normal: vec3f,           // outwards; 0 unless it is a polygon
    corners: u32,
    middle: vec3f,
    first: u32,              // of a polytope's corners
    lean: vec2f,             // from a cylinder's axis to its farthest point
    end: f32,                // which of its ends is the farther: 1 or -1
    lowest: u32,             // the corner of that end which moves to `lean`
    face: u32,
}

fn side_of(value: f32) -> f32 {
    return select(-1.0, 1.0, value >= 0.0);
}

fn is_cylinder(shape: CollisionShape) -> bool {
    return shape.kind == SOLID_CYLINDER || shape.kind == SOLID_DRUM;
}

// A piece is its core and all within this distance.
fn rounding_of(shape: CollisionShape) -> f32 {
    return select(0.0, shape.half.x, shape.kind == SOLID_ROUND);
}

// The radius on which it rolls; 0 if it has corners.
fn radius_of(shape: CollisionShape) -> f32 {
    return select(rounding_of(shape), shape.half.x, is_cylinder(shape));
}

fn half_length(shape: CollisionShape) -> f32 {
    return shape.half.z - rounding_of(shape);
}

fn placed(shape: CollisionShape, point: vec3f) -> vec3f {
    return shape.origin + shape.axes * point;
}

fn facet_piece(sheet: CollisionShape, facet: u32) -> Piece {
    let vertices = load_facet(facet).vertices;
    let corners = mat3x3f(
        load_shape_vertex(vertices.x).position,
        load_shape_vertex(vertices.y).position,
        load_shape_vertex(vertices.z).position,
    );
    var piece = Piece(sheet, corners, facet);
    piece.shape.center = corners * vec3f(1.0 / 3.0);
    piece.shape.half = max(abs(corners[0]), max(abs(corners[1]), abs(corners[2])));
    return piece;
}

// On the side to which `direction` points.
fn facet_normal(piece: Piece, direction: vec3f) -> vec3f {
    let area = cross(piece.corners[1] - piece.corners[0], piece.corners[2] - piece.corners[0]);
    let normal = piece.shape.axes * normalize_or(area, UP);
    return normal * side_of(dot(normal, direction));
}

fn facet_corner(piece: Piece, number: u32) -> vec3f {
    return select(select(piece.corners[2], piece.corners[1], number == 1u), piece.corners[0], number == 0u);
}

// Both vectors are in the polytope's axes.
fn support_vertex(polytope: CollisionShape, direction: vec3f) -> vec3f {
    var best = vec3f();
    var height = -UNBOUNDED;
    for (var n = 0u; n < polytope.count; n++) {
        let vertex = load_shape_vertex(polytope.first + n).position;
        best = select(best, vertex, dot(vertex, direction) > height);
        height = max(height, dot(vertex, direction));
    }
    return best;
}

// The core's farthest point along `direction`.
fn support_of(piece: Piece, direction: vec3f) -> vec3f {
    let own = direction * piece.shape.axes;
    var point = side_of(own.z) * half_length(piece.shape) * UP;
    if is_cylinder(piece.shape) {
        point += piece.shape.half.x * normalize_or(vec3f(own.xy, 0.0), vec3f());
    } else if piece.shape.kind == SOLID_POLYTOPE {
        point = support_vertex(piece.shape, own);
    } else if piece.shape.kind == SOLID_SHEET {
        let heights = own * piece.corners;
        let of_others = select(2u, 1u, heights.y >= heights.z);
        point = facet_corner(piece, select(of_others, 0u, heights.x >= max(heights.y, heights.z)));
    }
    return placed(piece.shape, point);
}

// Corners within this share of a polytope's size of a face's plane belong to the face.
const ON_FACE = 2e-5;

// Of the faces at a polytope's farthest vertex, the one that looks most along `direction`.
fn face_towards(polytope: CollisionShape, direction: vec3f) -> u32 {
    let own = direction * polytope.axes;
    let vertex = support_vertex(polytope, own);
    var best = polytope.first_face;
    var cosine = -UNBOUNDED;
    for (var n = polytope.first_face; n < polytope.first_face + polytope.faces; n++) {
        let face = load_shape_face(n);
        let has_vertex = dot(face.middle - vertex, face.normal) < ON_FACE * length(polytope.half);
        if has_vertex && dot(face.normal, own) > cosine {
            best = n;
            cosine = dot(face.normal, own);
        }
    }
    return best;
}

fn face_feature(polytope: CollisionShape, number: u32) -> Feature {
    let face = load_shape_face(number);
    let middle = placed(polytope, face.middle);
    return Feature(polytope.axes * face.normal, face.corners, middle, face.first, vec2f(), 0.0, 0u, number);
}

// The feature that holds the core's farthest point along `direction`, a unit vector.
fn feature_of(piece: Piece, direction: vec3f) -> Feature {
    let shape = piece.shape;
    if shape.kind == SOLID_POLYTOPE { return face_feature(shape, face_towards(shape, direction)); }
    let own = direction * shape.axes;
    var feature = Feature();
    feature.corners = select(1u, 2u, half_length(shape) > 0.0);
    feature.middle = placed(shape, shape.center);
    if shape.kind == SOLID_SHEET {
        feature.corners = 3u;
        feature.normal = facet_normal(piece, direction);
    } else if is_cylinder(shape) {
        feature.lean = normalize_or(vec3f(own.xy, 0.0), UP.zxy).xy;
        if 2.0 * own.z * own.z >= 1.0 {
            let nearest = round(atan2(feature.lean.y, feature.lean.x) / (2.0 * PI) * f32(RING_CORNERS));
            let leans = length(own.xy) > UPRIGHT;
            feature.lowest = select(NONE, u32(nearest + f32(RING_CORNERS)) % RING_CORNERS, leans);
            feature.corners = RING_CORNERS;
            feature.end = side_of(own.z);
            feature.normal = feature.end * shape.axes[2];
            feature.middle += shape.half.z * feature.normal;
        }
    }
    return feature;
}

// Of the polygon that stands for a cylinder's end, on the unit circle.
fn ring_corner(number: u32) -> vec2f {
    let angle = 2.0 * PI * (f32(number) / f32(RING_CORNERS) - 0.5);
    return -normalize(vec2f(cos(angle), sin(angle)));
}

fn corner_of(piece: Piece, feature: Feature, number: u32) -> vec3f {
    let shape = piece.shape;
    var corner = vec3f(shape.half.x * feature.lean, (2.0 * f32(number) - 1.0) * half_length(shape));
    if shape.kind == SOLID_POLYTOPE {
        corner = load_shape_vertex(feature.first + number).position;
    } else if shape.kind == SOLID_SHEET {
        corner = facet_corner(piece, number);
    } else if feature.corners > 2u {
        let spoke = select(ring_corner(number), feature.lean, number == feature.lowest);
        corner = vec3f(shape.half.x * spoke, feature.end * shape.half.z);
    }
    return placed(shape, corner);
}

// All vertices of a polytope, and otherwise the feature towards `direction`.
fn outer_points(piece: Piece, direction: vec3f) -> Feature {
    if piece.shape.kind != SOLID_POLYTOPE { return feature_of(piece, direction); }
    var vertices = Feature();
    vertices.first = piece.shape.first;
    vertices.corners = piece.shape.count;
    return vertices;
}

// A polytope's faces, other than the `front` one, that a slight turn could bring to face `direction`.
// This is the nearest of those that come after the face `last`. It has no corners if there is none.
fn next_face(shape: CollisionShape, direction: vec3f, front: u32, last: u32) -> Feature {
    let own = direction * shape.axes;
    let ceiling = select(dot(load_shape_face(last).normal, own), 2.0, last == front);
    var best = NONE;
    var most = NEXT_FACE;
    for (var n = shape.first_face; n < shape.first_face + shape.faces; n++) {
        let cosine = dot(load_shape_face(n).normal, own);
        let is_later = cosine < ceiling || (cosine == ceiling && n > last);
        if is_later && cosine > most && n != front && n != last {
            best = n;
            most = cosine;
        }
    }
    if best == NONE { return Feature(); }
    return face_feature(shape, best);
}

// The ends of the axis or edge along which a piece may touch something in `direction`, where it has
// this `feature`. They coincide if there is none.
fn ridge_of(piece: Piece, feature: Feature, direction: vec3f) -> mat2x3f {
    let reach = half_length(piece.shape) * UP;
    var ends = mat2x3f(placed(piece.shape, -reach), placed(piece.shape, reach));
    if radius_of(piece.shape) == 0.0 {
        var top = 0u;
        var height = -UNBOUNDED;
        for (var n = 0u; n < feature.corners; n++) {
            let corner = corner_of(piece, feature, n);
            if dot(corner, direction) > height {
                top = n;
                height = dot(corner, direction);
                ends[0] = corner;
            }
        }
        var slope = -UNBOUNDED;
        for (var side = 0u; side < 2u; side++) {
            let turn = select(1u, feature.corners - 1u, side == 1u);
            let beside = corner_of(piece, feature, (top + turn) % feature.corners);
            let rise = dot(normalize_or(beside - ends[0], vec3f()), direction);
            ends[1] = select(ends[1], beside, rise > slope);
            slope = max(slope, rise);
        }
    }
    let is_level = abs(dot(normalize_or(ends[1] - ends[0], direction), direction)) < LEVEL;
    return mat2x3f(ends[0], select(ends[0], ends[1], is_level));
}
