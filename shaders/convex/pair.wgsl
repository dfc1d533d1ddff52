// The contacts of two convex grains.
//
// All have the normal along which the two are farthest apart. Seen along it, the height of one grain
// over the other is convex, and has its corners where a vertex lies over a face or two edges cross.

fn has_vertex(vertices: vec2u, number: u32) -> bool {
    return extractBits(select(vertices.x, vertices.y, number >= 32u), number % 32u, 1u) != 0u;
}

// Adds the vertices of `own` that lie over the `other` and below a `ceiling`, along `up`. Returns a bit for
// each below the ceiling. The spots are on the upper of the two along `normal`.
fn add_vertices(own: PlacedSolid, other: PlacedSolid, up: vec3f, ceiling: f32, normal: vec3f) -> vec2u {
    var vertices = vec2u();
    for (var n = 0u; n < own.shape.count; n++) {
        let corner = solid_corner(own, n, -up);
        if dot(corner, up) > ceiling { continue; }
        vertices |= select(vec2u(1u, 0u), vec2u(0u, 1u), n >= 32u) << vec2u(n % 32u);
        let gap = height_over(other, corner, up);
        if gap <= manifold.margin && facing_vertex(own, n, up) == n {
            add_spot(Spot(corner + f32(dot(up, normal) < 0.0) * gap * normal, gap, normal));
        }
    }
    return vertices;
}

// Adds the corners of the height of one solid over the other that lie within a `band` above the least.
fn add_corners(first: PlacedSolid, second: PlacedSolid, near: Separation, band: f32) {
    let normal = near.normal;
    let bottom = dot(near.point, normal);
    manifold.margin = near.gap + band;
    let own_vertices = add_vertices(first, second, normal, bottom + band, normal);
    let other_vertices = add_vertices(second, first, -normal, band + near.gap - bottom, normal);
    for (var n = 0u; n < first.edges; n++) {
        let ends = edge_ends(first, n);
        if !has_vertex(own_vertices, ends.x) && !has_vertex(own_vertices, ends.y) { continue; }
        let start = solid_corner(first, ends.x, -normal);
        let along = solid_corner(first, ends.y, -normal) - start;
        for (var m = 0u; m < second.edges; m++) {
            let other_ends = edge_ends(second, m);
            if !has_vertex(other_vertices, other_ends.x) && !has_vertex(other_vertices, other_ends.y) { continue; }
            let other = solid_corner(second, other_ends.x, normal);
            let other_along = solid_corner(second, other_ends.y, normal) - other;
            let area = dot(cross(along, other_along), normal);
            let aside = cross(normal, other - start);
            let shares = vec2f(dot(aside, other_along), dot(aside, along)) * area;
            if all(shares > vec2f()) && all(shares < vec2f(area * area)) {
                let point = start + shares.x / (area * area) * along;
                let gap = dot(point - other - shares.y / (area * area) * other_along, normal);
                // Of nearly parallel edges, rounding may put the crossing anywhere.
                add_spot(Spot(point, max(gap, near.gap), normal));
            }
        }
    }
}

// Leaves in `spots` the contacts of the first of two solids with the second, which is at the origin.
fn find_pair(start: PlacedSolid, second: PlacedSolid, expected: ExpectedMotion) {
    let size = min(start.size, second.size);
    var near = Separation(normalize_or(start.shape.origin, UP), 0.0, vec3f());
    manifold.count = 0u;
    advance = vec3f();
    // The normal is that of the first touch, or a grain that would miss a corner is deflected by it.
    for (var round = 0u;; round++) {
        let within = select(POSITION_RANGE, expected.margin, round == 0u);
        near = separation_of(moved_solid(start, advance), second, near.normal, within);
        if near.gap > within { return; }
        let share = until_touch(expected, near.normal, first_gap(near.normal, near.gap));
        if share == 1.0 || distance(share * expected.travel, advance) < SHORT_ADVANCE * size || round == ADVANCES { break; }
        advance = share * expected.travel;
    }
    let first = moved_solid(start, advance);
    let turn = turn_with_blow(expected, near.normal, first_gap(near.normal, near.gap), size);
    manifold.lowest = UNBOUNDED;
    if !is_ball(first) && !is_ball(second) {
        add_corners(first, second, near, min(2.0 * turn * min(first.reach, second.reach), expected.margin - near.gap));
    }
    // Between parallel faces the nearest point is arbitrary, so it serves only if needed.
    manifold.margin = near.gap;
    if manifold.lowest > near.gap + unlisted_sinking() / 2.0 * size {
        add_spot(Spot(near.point, near.gap, near.normal));
    }
    select_spots(ExpectedMotion(expected.travel, turn, expected.margin), first.shape.origin, size, MAX_PAIR_POINTS);
}
