// The part of a piece that lies over another's face.
//
// The CPU clips one polygon by the other. That takes a list of any length, so here each edge is clipped
// by itself, and the corners of the face that lie under the polygon are added.

// A polygon whose cosine with the normal is below this is seen edge-on, and covers no corner.
const EDGE_ON = 0.02;

// Two pieces, of which one has the reference face. The other, the incident piece, is clipped to it.
struct ReferenceFace {
    reference: Piece,
    incident: Piece,
    normal: vec3f,           // from the reference piece to the incident one
    is_second: bool,         // whether the reference piece is the pair's second
}

// A spot of the incident piece, as one of the pair's first.
fn in_order(sides: ReferenceFace, spot: Spot) -> Spot {
    if sides.is_second { return spot; }
    return flipped(spot);
}

// The contact of a point of the incident core that lies at this `height` over the reference core.
fn spot_over(sides: ReferenceFace, point: vec3f, height: f32) -> Spot {
    let rounding = rounding_of(sides.incident.shape);
    let gap = height - rounding - rounding_of(sides.reference.shape);
    return in_order(sides, Spot(point - rounding * sides.normal, gap, sides.normal));
}

// Whether a `normal` is so near that of a `face` as to be replaced by it.
fn snaps_to(face: vec3f, normal: vec3f) -> bool {
    return squared(face - normal) < SNAP * SNAP;
}

// Narrows the shares of a `span` to where a depth, given at its two ends, is not negative.
fn clip_span(span: vec2f, depths: vec2f) -> vec2f {
    let crossing = depths.x / select(depths.x - depths.y, 1.0, depths.x == depths.y);
    let narrowed = select(span, vec2f(max(span.x, crossing), min(span.y, crossing)), depths < vec2f());
    return select(narrowed, vec2f(1.0, 0.0), all(depths < vec2f()));
}

// The shares of the way between two `ends` at which it lies over a polygon, seen along `normal`.
fn span_over(piece: Piece, polygon: Feature, normal: vec3f, ends: mat2x3f) -> vec2f {
    var span = vec2f(0.0, 1.0);
    var start = vec3f();
    for (var n = 0u; n <= polygon.corners && span.x <= span.y; n++) {
        let end = corner_of(piece, polygon, n % polygon.corners);
        let side = f32(n > 0u) * normalize_or(cross(end - start, normal), vec3f());
        let inward = side * side_of(dot(side, polygon.middle - start));
        // A point over an edge belongs to both faces.
        span = clip_span(span, inward * mat2x3f(ends[0] - start, ends[1] - start) + manifold.noise);
        start = end;
    }
    return span;
}

// Adds the points of the `offered` feature that lie over `face` and higher than `least`. With
// `all_vertices` it adds those of an incident polytope too. Returns whether there were any, however high.
fn add_over(sides: ReferenceFace, face: Feature, offered: Feature, all_vertices: bool, least: f32) -> bool {
    let incident = sides.incident;
    let normal = sides.normal;
    let facing = dot(offered.normal, normal);
    let edges = select(offered.corners, 1u, offered.corners == 2u);
    let vertices = edges + u32(all_vertices && incident.shape.kind == SOLID_POLYTOPE) * incident.shape.count;
    var is_over = false;
    for (var n = 0u; n < vertices + u32(abs(facing) > EDGE_ON) * face.corners; n++) {
        var ends = mat2x3f();
        var piece = sides.reference;
        var polygon = face;
        if n < edges {
            ends[0] = corner_of(incident, offered, n);
            ends[1] = corner_of(incident, offered, (n + 1u) % offered.corners);
        } else if n < vertices {
            let vertex = placed(incident.shape, load_shape_vertex(incident.shape.first + n - edges).position);
            if dot(vertex - face.middle, normal) >= manifold.margin { continue; }
            ends = mat2x3f(vertex, vertex);
        } else {
            let corner = corner_of(sides.reference, face, n - vertices);
            let above = corner + dot(offered.middle - corner, offered.normal) / facing * normal;
            ends = mat2x3f(above, above);
            piece = incident;
            polygon = offered;
        }
        let span = span_over(piece, polygon, normal, ends);
        // The end of a polygon's edge is the start of the next, unless it was cut off.
        let has_end = n < edges && (span.y < 1.0 || offered.corners == 2u);
        for (var end = 0u; end <= u32(has_end) && span.x <= span.y; end++) {
            let point = ends[0] + select(span.x, span.y, end == 1u) * (ends[1] - ends[0]);
            let height = dot(point - face.middle, face.normal) / dot(normal, face.normal);
            if height > least {
                is_over = true;
                add_spot(spot_over(sides, point, height));
            }
        }
    }
    return is_over;
}
