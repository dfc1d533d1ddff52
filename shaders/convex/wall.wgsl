// The contacts of a convex grain with a wall, in the wall's axes.
//
// A vertex may meet a face of the wall, an edge may cross a ridge, and a face may meet a corner. All
// three are found from the wall's nearest points alone, so seams between triangles make no contact.

// The plane that touches the wall at its nearest point to somewhere.
struct Tangent {
    foot: vec3f,
    normal: vec3f,           // towards the grain
}

// For each vertex, the nearest tangent's normal and its height along that.
var<private> vertex_tangents: array<vec4f, MAX_VERTICES>;

fn above(tangent: Tangent, point: vec3f) -> f32 {
    return dot(point - tangent.foot, tangent.normal);
}

fn wall_is_within(frame: WallFrame, point: vec3f, distance: f32) -> bool {
    return nearest_exposed(frame, point, distance + frame.rounding, Shields()).triangle != NONE;
}

fn nearest_tangent(frame: WallFrame, grain: PlacedSolid, point: vec3f) -> Tangent {
    let within = 2.0 * (distance(point, grain.shape.origin) + grain.reach + manifold.margin);
    let near = nearest_exposed(frame, point, within + frame.rounding, Shields());
    return Tangent(point - (near.distance - frame.rounding) * near.normal, near.normal);
}

// The same for a point of the grain, which may have passed through a sheet.
fn tangent_at(frame: WallFrame, grain: PlacedSolid, point: vec3f) -> Tangent {
    let near = nearest_tangent(frame, grain, point);
    let own = above(near, point);
    let of_center = above(near, grain.shape.origin);
    if of_center >= 0.0 || own < 0.0 { return near; }
    // Then the sheet faces the centre, just before the way from there crosses it. The rim of a wall does not.
    let crossing = mix(grain.shape.origin, point, of_center / (of_center - own));
    let lift = INSET * grain.size;
    let seen = nearest_exposed(frame, crossing - lift * near.normal, 2.0 * lift + frame.rounding, Shields());
    let has_passed = seen.triangle != NONE && -dot(seen.normal, near.normal) > SAME_FACE;
    return Tangent(near.foot, select(near.normal, -near.normal, has_passed));
}

// A capsule's vertices are deep inside it already.
fn inset_share(grain: PlacedSolid) -> f32 {
    return select(INSET, 0.0, grain.shape.kind == SOLID_ROUND);
}

// The point from which a vertex sees the wall.
fn inset_vertex(grain: PlacedSolid, number: u32) -> vec3f {
    return on_solid(grain, (1.0 - inset_share(grain)) * load_shape_vertex(grain.shape.first + number).position);
}

// The farthest from that point at which the wall can make a contact.
fn vertex_range(grain: PlacedSolid, number: u32) -> f32 {
    return manifold.margin + INSET * grain.reach + f32(number < 2u) * grain.size * radius_of(grain.shape);
}

// Adds all contacts in closed form, if the wall is a plane or the inside of a bin.
fn add_planes(frame: WallFrame, grain: PlacedSolid) -> bool {
    let center = grain.shape.origin;
    let reach = grain.reach + manifold.margin;
    var low = vec3f(-UNBOUNDED, -UNBOUNDED, 0.0);
    var high = vec3f(UNBOUNDED);
    if frame.shape != SHAPE_PLANE {
        if !is_clear_of_bin(frame, center, 0.0) { return false; }
        let corners = load_node(frame.first_node + frame.nodes - 1u);
        low = corners.origin;
        high = corners.along.xyz;
        if center.z + reach >= high.z { return false; }
    }
    for (var face = 0u; face < 5u; face++) {
        let is_high = face > 0u && face % 2u == 0u;
        let normal = select(1.0, -1.0, is_high) * vec3f(vec3u((face + 5u) / 2u % 3u) == vec3u(0u, 1u, 2u));
        let height = dot(center - select(low, high, is_high), normal);
        for (var n = 0u; n < select(0u, grain.shape.count, height < reach); n++) {
            if facing_vertex(grain, n, normal) != n { continue; }
            let point = solid_corner(grain, n, -normal);
            add_spot(Spot(point, height + dot(point - center, normal), normal));
        }
    }
    return true;
}

// The point that meets the wall near a `tangent` for a vertex. That of a cylinder's rim gives way to the
// rim's farthest point, if the same face lies under that.
fn facing_corner(frame: WallFrame, grain: PlacedSolid, number: u32, tangent: Tangent) -> vec3f {
    let facing = facing_vertex(grain, number, tangent.normal);
    let point = solid_corner(grain, facing, -tangent.normal);
    if facing == number { return point; }
    let lift = max(CLEARANCE_OF_VERTEX * grain.size - above(tangent, point), 0.0);
    let under = nearest_tangent(frame, grain, point + lift * tangent.normal);
    return select(solid_corner(grain, number, -tangent.normal), point, dot(under.normal, tangent.normal) > SAME_FACE);
}

// Adds a vertex's contacts with the nearest face of the wall, and in a corner with up to two more.
// Returns the tangent that is nearest to it.
fn add_vertex(frame: WallFrame, grain: PlacedSolid, number: u32) -> Tangent {
    let inset = inset_vertex(grain, number);
    let range = vertex_range(grain, number);
    let clearance = CLEARANCE_OF_VERTEX * grain.size;
    var known = mat2x3f();
    var first = Tangent();
    for (var face = 0u; face < 3u; face++) {
        // Seen from farther off the faces so far, another is the nearest.
        let away = known[0] + known[1];
        let tangent = tangent_at(frame, grain, inset + range * away);
        if face == 0u {
            first = tangent;
        }
        if above(tangent, inset) > range || any(tangent.normal * known > vec2f(SQUARE_ON)) { break; }
        known = mat2x3f(tangent.normal, known[0]);
        let point = facing_corner(frame, grain, number, tangent);
        let gap = above(tangent, point);
        if gap > manifold.margin { continue; }
        // The plane holds only if the wall reaches under the vertex. Otherwise its edge does.
        let aside = 4.0 * clearance * normalize_or(across(away, tangent.normal), vec3f());
        let over = point + max(clearance - gap, 0.0) * tangent.normal + aside;
        let under = nearest_tangent(frame, grain, over);
        let excess = above(under, over) - max(gap, clearance);
        let is_same = dot(under.normal, tangent.normal) > SAME_FACE && abs(excess) < clearance;
        if is_same || (face == 0u && excess > 0.0) {
            if face == 0u {
                first = under;
            }
            add_spot(Spot(point, above(under, point), under.normal));
        } else if excess < 0.0 && (face == 0u || wall_is_within(frame, point - gap * tangent.normal + aside, clearance)) {
            // Another face is nearer still.
            add_spot(Spot(point, gap, tangent.normal));
        }
    }
    return first;
}

fn tangent_of_vertex(grain: PlacedSolid, number: u32) -> Tangent {
    let stored = vertex_tangents[number];
    return Tangent(grain.shape.origin + stored.w * stored.xyz, stored.xyz);
}

// How far `along` a line from `start` the heights over two planes are equal.
fn meeting(before: Tangent, after: Tangent, start: vec3f, along: vec3f) -> f32 {
    return (above(before, start) - above(after, start)) / max(dot(after.normal - before.normal, along), 1e-12);
}

// Follows an edge from the first of its `ends` for as long as it nears the wall. If it stops doing so
// before its other end, it crosses a ridge there. Two tangents then enclose that place ever more closely.
fn add_crossing(frame: WallFrame, grain: PlacedSolid, ends: vec2u) {
    let start = inset_vertex(grain, ends.x);
    let span = distance(start, inset_vertex(grain, ends.y));
    let along = (inset_vertex(grain, ends.y) - start) / max(span, TINY);
    var before = tangent_of_vertex(grain, ends.x);
    if dot(before.normal, along) >= -FLAT_SLOPE || above(before, start + span * along) > vertex_range(grain, ends.x) { return; }
    var after = Tangent();
    var error = UNBOUNDED;
    for (var round = 0u; round < CROSSING_ROUNDS && error >= SEARCH_PLAY / 4.0 * grain.size; round++) {
        // Until the edge is seen to leave the wall, the next sample is where it would reach the tangent.
        let is_open = all(after.normal == vec3f());
        let gone = meeting(before, after, start, along);
        let point = start + clamp(gone, 0.0, span + INSET * grain.reach) * along;
        let is_at_end = is_open && gone >= span;
        var tangent = tangent_of_vertex(grain, ends.y);
        if !is_at_end {
            tangent = tangent_at(frame, grain, point);
        }
        error = select(abs(above(tangent, point) - above(before, point)), UNBOUNDED, is_open);
        if dot(tangent.normal, along) >= -FLAT_SLOPE {
            after = tangent;
        } else if is_at_end {
            return;
        } else {
            before = tangent;
        }
    }
    if error >= 4.0 * SEARCH_PLAY * grain.size { return; }
    // Of the planes through the ridge in which the two meet, this one runs along the edge.
    let weights = vec2f(max(dot(after.normal, along), 0.0), -dot(before.normal, along));
    let sum = mat2x3f(before.normal, after.normal) * weights;
    let normal = normalize_or(sum, before.normal);
    let corner = solid_corner(grain, ends.x, -normal);
    let gone = meeting(before, after, corner, along);
    var point = corner + gone * along;
    if grain.shape.kind == SOLID_CYLINDER && ends.x >= 2u {
        // The edge is a chord of a rim.
        let spoke = across(point - grain.shape.origin, grain.shape.axes[2]);
        point += grain.size * grain.shape.half.x * normalize_or(spoke, vec3f()) - spoke;
    }
    let gap = dot(weights, vec2f(above(before, point), above(after, point))) / max(length(sum), TINY);
    let is_ridge = dot(before.normal, after.normal) > -SQUARE_ON;
    if is_ridge && gone >= 0.0 && gone < span / (1.0 - inset_share(grain)) && dot(grain.shape.origin - point, normal) > 0.0 {
        add_spot(Spot(point, gap, normal));
    }
}

// Adds the contact of a `face` with a corner or a bulge of the wall.
fn add_wall_corner(frame: WallFrame, grain: PlacedSolid, face: ShapeFace) {
    let outward = grain.shape.axes * face.normal;
    var point = on_solid(grain, 0.5 * face.middle);
    var last_step = vec3f();
    for (var round = 0u; round < CORNER_ROUNDS; round++) {
        let near = nearest_tangent(frame, grain, point);
        let cosine = -dot(near.normal, outward);
        if cosine > SQUARE_ON {
            let gap = dot(near.foot - on_solid(grain, face.middle), outward);
            let most = gap + SEARCH_PLAY * grain.size;
            // A corner that has sunk in belongs to the face that is nearest to it.
            let is_nearest = gap >= 0.0 || height_within(grain, near.foot) < most;
            if gap <= manifold.margin && is_nearest && height_over(grain, near.foot, outward) < most {
                add_spot(Spot(near.foot - gap * outward, gap, -outward));
            }
            return;
        }
        // A step to over that point falls short on a slope or a bulge. The secant through two steps does not.
        let step = across(near.foot - point, outward);
        var stride = step;
        if round % 2u == 1u {
            let progress = dot(last_step, step);
            let slowing = dot(last_step - step, step) / (side_of(progress) * max(abs(progress), TINY));
            stride = within_disc(step / clamp(slowing, 1e-6, 1.0), max(length(step), grain.size / 2.0));
        }
        last_step = step;
        point += stride;
        if cosine < FACING || distance(point, grain.shape.origin) > 1.5 * grain.reach { return; }
    }
}

fn add_features(frame: WallFrame, grain: PlacedSolid) {
    for (var n = 0u; n < grain.shape.count; n++) {
        let tangent = add_vertex(frame, grain, n);
        vertex_tangents[n] = vec4f(tangent.normal, -above(tangent, grain.shape.origin));
    }
    for (var n = 0u; n < 2u * grain.edges; n++) {
        let ends = edge_ends(grain, n / 2u);
        add_crossing(frame, grain, select(ends, ends.yx, n % 2u == 1u));
    }
    for (var n = 0u; n < grain.shape.faces; n++) {
        add_wall_corner(frame, grain, load_shape_face(grain.shape.first_face + n));
    }
}

// How far a spot lies out from the `center` of its grain, along its normal.
fn spot_height(spot: Spot, center: vec3f) -> f32 {
    return dot(center - spot.point, spot.normal);
}

// The share of its size by which the grain could grow until one of its `spots` touches.
fn growth_until_touch(center: vec3f) -> f32 {
    var growth = 1.0 / LEAST_SCALE;
    for (var n = 0u; n < manifold.count; n++) {
        growth = min(growth, spots[n].gap / max(spot_height(spots[n], center), TINY));
    }
    return growth;
}

// Takes the `spots` of a copy of this `scale` to the whole grain, and keeps those within the `margin`.
fn grow_spots(center: vec3f, scale: f32, margin: f32) {
    let count = manifold.count;
    manifold = Manifold(margin, manifold.thickness / scale, 0.0, 0.0, 0u, UNBOUNDED);
    for (var n = 0u; n < count; n++) {
        let spot = spots[n];
        let gap = spot.gap - (1.0 / scale - 1.0) * spot_height(spot, center);
        add_spot(Spot(mix(center, spot.point, 1.0 / scale), gap, spot.normal));
    }
}

// Leaves in `spots` all points within the `margin`. Returns whether they were found in closed form.
fn search_around(frame: WallFrame, grain: PlacedSolid, margin: f32) -> bool {
    manifold = Manifold(margin, grain.size, 0.0, 0.0, 0u, UNBOUNDED);
    if add_planes(frame, grain) { return true; }
    let near = nearest_exposed(frame, grain.shape.origin, grain.reach + margin + frame.rounding, Shields());
    if near.triangle == NONE { return false; }
    let extent = dot(grain.shape.origin - support_of(piece_of(grain), -near.normal), near.normal);
    let may_be_deep = extent - (near.distance - frame.rounding) > INSET * grain.size && grain.shape.kind != SOLID_ROUND;
    // A grain that is too deep for its inset has the contacts of the largest copy that is clear of the wall.
    var scale = select(1.0, max((near.distance - frame.rounding) / grain.reach, LEAST_SCALE), may_be_deep);
    for (var round = 0u;; round++) {
        scale = select(scale, 1.0, scale > 1.0 - INSET || round == GROWTH_ROUNDS);
        let copy = PlacedSolid(grain.shape, scale * grain.size, scale * grain.reach, grain.first_edge, grain.edges);
        manifold = Manifold(margin + (1.0 - scale) * grain.reach, copy.size, 0.0, 0.0, 0u, UNBOUNDED);
        add_features(frame, copy);
        if scale == 1.0 { break; }
        let growth = scale * growth_until_touch(grain.shape.origin);
        if growth < SETTLED_SCALE && scale + growth < 1.0 - INSET {
            grow_spots(grain.shape.origin, scale, margin);
            break;
        }
        scale += growth;
    }
    return false;
}

// Leaves in `spots` the contacts of a `grain` with a wall.
fn find_on_wall(frame: WallFrame, grain: PlacedSolid, expected: ExpectedMotion) {
    advance = vec3f();
    for (var round = 0u; !search_around(frame, moved_solid(grain, advance), expected.margin); round++) {
        // The contacts are those of the first touch, or a grain that would miss a rim is deflected by it.
        var share = 1.0;
        for (var n = 0u; n < manifold.count; n++) {
            share = min(share, until_touch(expected, spots[n].normal, first_gap(spots[n].normal, spots[n].gap)));
        }
        if share == 1.0 || distance(share * expected.travel, advance) < SHORT_ADVANCE * grain.size || round == ADVANCES { break; }
        advance = share * expected.travel;
    }
    var turn = 0.0;
    for (var n = 0u; n < manifold.count; n++) {
        turn = max(turn, turn_with_blow(expected, spots[n].normal, first_gap(spots[n].normal, spots[n].gap), grain.size));
    }
    select_spots(ExpectedMotion(expected.travel, turn, expected.margin), grain.shape.origin + advance, grain.size, MAX_WALL_POINTS);
}
