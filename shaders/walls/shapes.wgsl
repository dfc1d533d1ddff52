// The nearest point of a wall that known contacts do not hide, in the wall's own axes.
// CPU twin: `granum-geometry/src/surface/`.

// A box or triangle of a mesh's tree, with each of its three sizes in the `w` of an axis. A surface
// of revolution has a corner of its profile in `origin`. A bin's tree is followed by a node with
// its lowest corner in `origin` and its highest in `along`.
struct Node {
    origin: vec3f,
    link: u32,
    along: vec4f,
    inward: vec4f,
    across: vec4f,
}

// A point of a wall, seen from a query point.
struct NearestPoint {
    normal: vec3f,           // towards the query point
    distance: f32,           // negative behind a plane
    triangle: u32,           // NONE if no point was found
}

// The first `count` of `planes`, which hide from a query point whatever lies behind them.
struct Shields {
    moved: vec3f,            // from the start of the path to the query point
    count: u32,
    radius: f32,             // with the wall's rounding
    core: f32,               // the radius less the tolerance
    skin: f32,
}

// The contacts that are known, and what else hides parts of the wall.
var<private> planes: array<WallContact, MAX_TOUCHES>;
// Set when something is hidden that a grain off its path might reach.
var<private> doubt: bool;

// Whether a grain that keeps above a plane, and within its skin, cannot reach points at these
// depths below the query point and at least the root of `distance2` from it.
fn out_of_reach(
    shields: Shields, plane: WallContact, least_depth: f32, most_depth: f32, distance2: f32,
) -> bool {
    let below =
        clamp(least_depth - plane.gap - dot(plane.normal, shields.moved), 0.0, shields.radius);
    let aside2 = max(distance2 - most_depth * most_depth, 0.0);
    let beyond = max(sqrt(aside2) - shields.skin, 0.0);
    if below * below + beyond * beyond >= shields.core * shields.core { return true; }
    // A gentle bend or crease is left to the probes along the path, and to the guard.
    let crease = select(
        0.0, GENTLE_CREASE * (shields.radius - shields.core), all(shields.moved == vec3f()),
    );
    let gentle = below + crease + aside2 / (2.0 * GENTLE_BEND * shields.radius) >= shields.core;
    doubt |= gentle;
    return gentle;
}

fn hides_point(shields: Shields, point: NearestPoint) -> bool {
    for (var n = 0u; n < shields.count; n++) {
        let depth = point.distance * dot(point.normal, planes[n].normal);
        if out_of_reach(shields, planes[n], depth, abs(depth), point.distance * point.distance) {
            return true;
        }
    }
    return false;
}

// Whether all of a box or triangle is hidden.
fn hides_node(shields: Shields, point: vec3f, node: Node, distance2: f32) -> bool {
    let size = size_of(node);
    for (var n = 0u; n < shields.count; n++) {
        let slope = planes[n].normal * axes_of(node);
        let of_box = dot(abs(slope), size) * vec3f(-1.0, 0.0, 1.0);
        let of_triangle = vec3f(0.0, slope.x * size.x, dot(slope.xy, size.yz));
        let depths = dot(point - node.origin, planes[n].normal)
            - select(of_box, of_triangle, node.link >= LEAF);
        let least = min(depths.x, min(depths.y, depths.z));
        let most = max(abs(depths.x), max(abs(depths.y), abs(depths.z)));
        if out_of_reach(shields, planes[n], least, most, distance2) { return true; }
    }
    return false;
}

fn axes_of(node: Node) -> mat3x3f {
    return mat3x3f(node.along.xyz, node.inward.xyz, node.across.xyz);
}

fn size_of(node: Node) -> vec3f {
    return vec3f(node.along.w, node.inward.w, node.across.w);
}

// From the nearest point of a segment to `point`.
fn from_segment(point: vec2f, start: vec2f, end: vec2f) -> vec2f {
    let along = end - start;
    let offset = point - start;
    return offset - clamp(dot(offset, along) / max(dot(along, along), TINY), 0.0, 1.0) * along;
}

fn cross2(a: vec2f, b: vec2f) -> f32 {
    return a.x * b.y - a.y * b.x;
}

// From a node's nearest point to `point`, in the node's axes.
fn away_from(node: Node, point: vec3f) -> vec3f {
    let seen = (point - node.origin) * axes_of(node);
    let size = size_of(node);
    if node.link < LEAF { return max(abs(seen) - size, vec3f()); }
    let end = vec2f(size.x, 0.0);
    let apex = size.yz;
    if seen.y <= 0.0 { return vec3f(seen.x - clamp(seen.x, 0.0, size.x), seen.yz); }
    if cross2(apex, seen.xy) <= 0.0 && cross2(apex - end, seen.xy - end) >= 0.0 && seen.y <= apex.y {
        return vec3f(0.0, 0.0, seen.z);
    }
    // The angles at the longest edge are acute, so one edge is always the nearest.
    return vec3f(from_segment(seen.xy, select(end, vec2f(), seen.x < apex.x), apex), seen.z);
}

fn nearest_of_mesh(frame: WallFrame, point: vec3f, within: f32, shields: Shields) -> NearestPoint {
    var best = NearestPoint(vec3f(), within, NONE);
    // No tree is deeper than this. The nearer child is on top.
    var stack: array<u32, 32>;
    stack[0] = 0u;
    for (var depth = 1u; depth > 0u;) {
        depth--;
        let index = stack[depth];
        let node = load_node(frame.first_node + index);
        let away = away_from(node, point);
        if length(away) >= best.distance || hides_node(shields, point, node, squared(away)) {
            continue;
        }
        if node.link < LEAF {
            let first = squared(away_from(load_node(frame.first_node + index + 1u), point));
            let second = squared(away_from(load_node(frame.first_node + node.link), point));
            stack[depth] = select(index + 1u, node.link, first <= second);
            stack[depth + 1u] = select(node.link, index + 1u, first <= second);
            depth += 2u;
            continue;
        }
        // Beside the diagonal of a bin's face, its two triangles tie in f32.
        let is_face = frame.shape == SHAPE_BIN && length(away.xy) < SAME_NORMAL * abs(away.z);
        let direction = normalize_or(select(away, away.z * UP, is_face), UP);
        let nearest = NearestPoint(axes_of(node) * direction, length(away), node.link - LEAF);
        if hides_point(shields, nearest) {
            doubt = true;
        } else {
            best = nearest;
        }
    }
    return best;
}

// A sphere near the axis can touch a whole ring, for which four meridians stand in.
fn nearest_of_revolved(frame: WallFrame, point: vec3f, within: f32, shields: Shields) -> NearestPoint {
    var best = NearestPoint(vec3f(), within, NONE);
    let own = normalize_or(vec3f(point.xy, 0.0), vec3f(1.0, 0.0, 0.0));
    // The other three are no nearer than the axis.
    let is_alone = shields.count == 0u || dot(point, own) >= within;
    for (var meridian = 0u; meridian < select(4u, 1u, is_alone); meridian++) {
        let outward = select(own, cross(UP, own), meridian >= 2u)
            * select(1.0, -1.0, meridian % 2u == 1u);
        let aside = select(across(vec3f(point.xy, 0.0), outward), vec3f(), meridian < 2u);
        for (var n = frame.first_node + 1u; n < frame.first_node + frame.nodes; n++) {
            let flat = from_segment(
                vec2f(dot(point, outward), point.z),
                load_node(n - 1u).origin.xy,
                load_node(n).origin.xy,
            );
            let away = flat.x * outward + aside + flat.y * UP;
            let nearest = NearestPoint(normalize_or(away, UP), length(away), 0u);
            if nearest.distance < best.distance && !hides_point(shields, nearest) {
                best = nearest;
            }
        }
    }
    doubt = true;
    return best;
}

// Whether the wall is one bin, and `point` in or above it and more than `distance` from its faces.
fn is_clear_of_bin(frame: WallFrame, point: vec3f, distance: f32) -> bool {
    if frame.shape != SHAPE_BIN || is_repeated(frame) { return false; }
    let corners = load_node(frame.first_node + frame.nodes - 1u);
    return all(point - corners.origin > vec3f(distance))
        && all(corners.along.xy - point.xy > vec2f(distance));
}

// Whether the wall is a bin, and `point` inside it and more than `depth` below its rim.
fn is_deep_in_bin(frame: WallFrame, point: vec3f, depth: f32) -> bool {
    return is_clear_of_bin(frame, point, 0.0)
        && point.z + depth < load_node(frame.first_node + frame.nodes - 1u).along.z;
}

// The wall's nearest point that is not hidden. The distance leaves out the wall's rounding, and is
// `within` if no point is closer than that.
fn nearest_of_shape(frame: WallFrame, point: vec3f, within: f32, shields: Shields) -> NearestPoint {
    if frame.shape == SHAPE_MESH || frame.shape == SHAPE_BIN {
        return nearest_of_mesh(frame, point, within, shields);
    }
    if frame.shape == SHAPE_REVOLVED { return nearest_of_revolved(frame, point, within, shields); }
    if point.z < within && shields.count == 0u { return NearestPoint(UP, point.z, 0u); }
    return NearestPoint(vec3f(), within, NONE);
}

// The deepest overlap, in radii, of a sphere anywhere on the way from `start` by `travel`.
fn overlap_along(frame: WallFrame, start: vec3f, travel: vec3f, radius: f32) -> f32 {
    var overlap = 0.0;
    var left = 0.0;
    // From the end backwards, by strides that cannot leap over the surface.
    for (var stride = 0u; stride < 4u * MAX_PROBES; stride++) {
        let point = start + travel * (1.0 - left / max(length(travel), TINY));
        let within = radius + length(travel) - left + frame.rounding;
        let distance = nearest_exposed(frame, point, within, Shields()).distance - frame.rounding;
        overlap = max(overlap, 1.0 - distance / radius);
        left += max(distance, PROBE_SPACING * radius);
        if left >= length(travel) { break; }
    }
    return overlap;
}
