// The direction in which two convex cores are farthest apart, by the algorithm of Gilbert, Johnson and
// Keerthi (GJK).
//
// Resting bodies touch, which is just where GJK gives poor normals. So the first core is lifted clear
// along a guess, and GJK then improves the guess. In an overlap the guess is the best of the faces and
// axes, where the CPU has EPA.

const GJK_ROUNDS = 32u;
// In f32 a guess has settled once it moves by less than this, in rad.
const SETTLED_GUESS = 3e-4;
// A lift is at least this many times the noise, so that rounding cannot tilt the normal far.
const LEAST_LIFT = 100.0;

// The closest points of two cores, or the deepest if they overlap.
struct ClosestPoints {
    first: vec3f,
    second: vec3f,
    normal: vec3f,           // towards the first
    distance: f32,           // negative in an overlap
}

// A point of each core. A simplex has their difference as a corner. They are kept apart, since a short
// edge would lose its digits beside a wide shape.
struct SupportPair {
    first: vec3f,
    second: vec3f,
}

fn edge_between(start: SupportPair, end: SupportPair) -> vec3f {
    return (end.first - start.first) - (end.second - start.second);
}

// The point of a triangle that is nearest to the origin.
struct SimplexPoint {
    shares: vec2f,           // of the two edges from its newest corner
    normal: vec3f,           // from the origin to it
    distance: f32,
}

fn nearest_on_edge(corner: vec3f, edge: vec3f, which: vec2f) -> SimplexPoint {
    let size = max(squared(edge), TINY);
    let share = clamp(-dot(corner, edge) / size, 0.0, 1.0);
    var point = corner + share * edge;
    // The second rejection mends the rounding of the first.
    point -= f32(share > 0.0 && share < 1.0) * dot(point, edge) / size * edge;
    return SimplexPoint(share * which, normalize_or(point, UP), length(point));
}

// The triangle has these two edges from its newest `corner`. GJK never needs the third.
fn nearest_on_triangle(corner: vec3f, first: vec3f, second: vec3f) -> SimplexPoint {
    let area = cross(first, second);
    let size = length(area);
    let lengths = vec3f(length(first), length(second), length(second - first));
    let normal = area / max(size, TINY);
    let shares = vec2f(dot(cross(second, corner), normal), dot(cross(corner, first), normal));
    // The distances of the origin's shadow from the three edges, each times that edge's length.
    let depths = vec3f(shares.y, shares.x, size - shares.x - shares.y);
    let is_sliver = size <= ROUNDING * lengths.x * lengths.y;
    if !is_sliver && all(depths >= -manifold.noise * lengths) {
        let height = dot(corner, normal);
        let inside = max(shares, vec2f());
        return SimplexPoint(inside / max(size, inside.x + inside.y), side_of(height) * normal, abs(height));
    }
    let on_first = nearest_on_edge(corner, first, vec2f(1.0, 0.0));
    let on_second = nearest_on_edge(corner, second, vec2f(0.0, 1.0));
    if on_first.distance <= on_second.distance { return on_first; }
    return on_second;
}

// By how much the first core lies beyond the second along `normal`.
fn separation(first: Piece, second: Piece, normal: vec3f) -> f32 {
    return dot(support_of(first, -normal) - support_of(second, normal), normal);
}

// The closest points with the first core moved by `lift`. Of cores that overlap it tells nothing.
fn search_simplex(first: Piece, second: Piece, lift: vec3f, guess: vec3f) -> ClosestPoints {
    var near = ClosestPoints(vec3f(), vec3f(), guess, UNBOUNDED);
    var best = near;
    var least_doubt = UNBOUNDED;
    var a = SupportPair();
    var b = a;
    var c = a;
    for (var round = 0u; round < GJK_ROUNDS; round++) {
        let newest = SupportPair(support_of(first, -near.normal), support_of(second, near.normal));
        let corner = newest.first - newest.second + lift;
        // The true distance lies between that of the simplex and the separation along its normal.
        let doubt = near.distance - dot(corner, near.normal);
        if round == 0u {
            a = newest;
            b = newest;
            c = newest;
        } else if doubt < least_doubt {
            best = near;
            least_doubt = doubt;
        }
        if doubt <= manifold.noise / 4.0 || near.distance <= manifold.noise { break; }

        var nearest = SimplexPoint(vec2f(), UP, UNBOUNDED);
        var kept_a = a;
        var kept_b = b;
        var encloses = true;
        for (var side = 0u; side < 3u; side++) {
            let edges = mat2x3f(edge_between(newest, a), edge_between(newest, b));
            let area = cross(edges[0], edges[1]);
            let third = edge_between(newest, c);
            let most_volume = length(edges[0]) * length(edges[1]) * length(third);
            let is_flat = abs(dot(area, third)) <= ROUNDING * most_volume;
            encloses = encloses && !is_flat && dot(area, corner) * dot(area, third) < 0.0;
            let point = nearest_on_triangle(corner, edges[0], edges[1]);
            // Within rounding a face goes before an edge, since its normal is exact.
            let bonus = f32(all(point.shares > vec2f())) - f32(all(nearest.shares > vec2f()));
            if point.distance - bonus * manifold.noise < nearest.distance {
                nearest = point;
                kept_a = a;
                kept_b = b;
            }
            let turned = a;
            a = b;
            b = c;
            c = turned;
        }
        if encloses && dot(corner, near.normal) < 0.0 { break; }
        a = newest;
        b = kept_a;
        c = kept_b;
        near = ClosestPoints(
            a.first + mat2x3f(b.first - a.first, c.first - a.first) * nearest.shares,
            a.second + mat2x3f(b.second - a.second, c.second - a.second) * nearest.shares,
            nearest.normal,
            nearest.distance,
        );
    }
    return best;
}

// The faces or axes of a piece that may part it from another.
fn parting_axes(piece: Piece) -> u32 {
    return select(select(3u, 2u, piece.shape.kind == SOLID_SHEET), piece.shape.faces, piece.shape.faces > 0u);
}

fn parting_axis(piece: Piece, number: u32) -> vec3f {
    let shape = piece.shape;
    let side = 1.0 - 2.0 * f32(number & 1u);
    if shape.faces > 0u { return normalize(shape.axes * load_shape_face(shape.first_face + number).normal); }
    if shape.kind == SOLID_SHEET { return side * facet_normal(piece, UP); }
    return select(side * shape.axes[2], shape.axes[0], number == 2u);
}

// The best of two `guesses` and of the cores' faces and axes, for cores that overlap.
fn separating_guess(first: Piece, second: Piece, guesses: mat2x3f) -> vec3f {
    let ends = vec2u(parting_axes(first), parting_axes(first) + parting_axes(second));
    var best = guesses[0];
    var most = -UNBOUNDED;
    for (var n = 0u; n < ends.y + 2u; n++) {
        var normal = select(guesses[0], guesses[1], n > ends.y);
        if n < ends.x {
            normal = -parting_axis(first, n);
        } else if n < ends.y {
            normal = parting_axis(second, n - ends.x);
        }
        let apart = separation(first, second, normal);
        best = select(best, normal, apart > most);
        most = max(most, apart);
    }
    return best;
}

// The closest points. If the cores are farther apart than `within`, only that much holds. `guess` is a
// unit vector towards the first.
fn closest_points(first: Piece, second: Piece, guess: vec3f, within: f32) -> ClosestPoints {
    let clearance = max(LIFT * manifold.thickness, LEAST_LIFT * manifold.noise);
    let shallow = -SHALLOW * manifold.thickness - manifold.noise;
    var near = ClosestPoints(vec3f(), vec3f(), guess, UNBOUNDED);
    var may_be_apart = false;
    for (var round = 0u; round < MAX_LIFTS + 2u; round++) {
        let apart = separation(first, second, near.normal);
        if apart > within { return ClosestPoints(vec3f(), vec3f(), guess, UNBOUNDED); }
        if may_be_apart && apart < shallow {
            near.normal = separating_guess(first, second, mat2x3f(guess, near.normal));
            may_be_apart = false;
            continue;
        }
        // Along a guess that is far off the cores seem to overlap, though the least lift may part them.
        may_be_apart = round == 0u && apart < shallow;
        let height = select(max(clearance - apart, 0.0), clearance, may_be_apart);
        let last = near.normal;
        near = search_simplex(first, second, height * last, last);
        near.distance -= height * dot(last, near.normal);
        let is_settled = height == 0.0 || distance(last, near.normal) < SETTLED_GUESS;
        if is_settled && !may_be_apart { break; }
    }
    return near;
}
