// Chooses the few spots that carry a pair of shapes, for each direction in which they touch.

// Per spot, the number of its patch.
var<private> patches: array<u32, MOST_SPOTS>;
// The numbers of the spots that were chosen.
var<private> chosen: array<u32, MOST_SPOTS>;
var<private> chosen_count: u32;
// The polygon of those of one patch, in two coordinates across its normal and their gap.
var<private> outline: array<vec3f, THIN_POINTS>;
var<private> outline_count: u32;

// Groups the spots around the normals of the deepest. Returns the number of patches.
fn group_spots(angle: f32) -> u32 {
    for (var n = 0u; n < manifold.count; n++) {
        patches[n] = NONE;
    }
    var count = 0u;
    loop {
        let seed = deepest_of(NONE);
        if seed == NONE { break; }
        let normal = spots[seed].normal;
        for (var n = 0u; n < manifold.count; n++) {
            if patches[n] == NONE && squared(spots[n].normal - normal) <= angle * angle {
                patches[n] = count;
            }
        }
        count++;
    }
    return count;
}

// NONE if the patch has no spot.
fn deepest_of(group: u32) -> u32 {
    var deepest = NONE;
    var least = UNBOUNDED;
    for (var n = 0u; n < manifold.count; n++) {
        if patches[n] == group && spots[n].gap < least {
            deepest = n;
            least = spots[n].gap;
        }
    }
    return deepest;
}

// Adds a corner to the outline, where that lengthens it least.
fn widen_outline(point: vec3f) {
    var place = 0u;
    var most = -UNBOUNDED;
    for (var n = 0u; n < outline_count; n++) {
        let start = outline[n];
        let end = outline[(n + 1u) % outline_count];
        let saving = distance(start, end) - distance(point, start) - distance(point, end);
        place = select(place, n + 1u, saving > most);
        most = max(most, saving);
    }
    for (var n = outline_count; n > place; n--) {
        outline[n] = outline[n - 1u];
    }
    outline[place] = point;
    outline_count++;
}

// A triangle with less area than this share of its sides' squares is a line.
const FLAT_TRIANGLE = 1e-5;

// How far a point lies outside the outline in x and y, and how far below it in z.
fn against_outline(point: vec3f) -> vec2f {
    let a = outline[0] - point;
    var nearest = vec2f(UNBOUNDED, 0.0);
    for (var n = 0u; n < outline_count; n++) {
        let b = outline[n] - point;
        let c = outline[(n + 1u) % outline_count] - point;
        let areas = vec3f(cross2(b.xy, c.xy), cross2(c.xy, a.xy), cross2(a.xy, b.xy));
        let whole = areas.x + areas.y + areas.z;
        let is_triangle = abs(whole) > FLAT_TRIANGLE * (squared(a) + squared(b) + squared(c));
        if is_triangle && all(areas * whole >= vec3f()) {
            return vec2f(0.0, dot(areas, vec3f(a.z, b.z, c.z)) / whole);
        }
        let along = (c - b).xy;
        let way = mix(b, c, clamp(-dot(b.xy, along) / max(dot(along, along), TINY), 0.0, 1.0));
        nearest = select(nearest, vec2f(length(way.xy), way.z), length(way.xy) < nearest.x);
    }
    return nearest;
}

// A spot in two coordinates across the normal of the `deepest`, and its height over that one.
fn charted(spot: Spot, deepest: Spot) -> vec3f {
    let first = normalize(across(select(UP, UP.zxy, abs(deepest.normal.z) > 0.7), deepest.normal));
    let offset = spot.point - deepest.point;
    return vec3f(dot(offset, first), dot(offset, cross(deepest.normal, first)), spot.gap - deepest.gap);
}

// Of a patch's spots that are as deep as the `deepest`, the one that is farthest from their middle.
fn first_choice(group: u32, deepest: Spot) -> u32 {
    var sum = vec4f();
    var best = NONE;
    var most = 0.0;
    // The first round finds the middle.
    for (var turn = 0u; turn < 2u * manifold.count; turn++) {
        let n = turn % manifold.count;
        if patches[n] != group || spots[n].gap > deepest.gap + AS_DEEP * manifold.thickness { continue; }
        let point = spots[n].point - deepest.point;
        if turn == n {
            sum += vec4f(point, 1.0);
            continue;
        }
        let merit = merits[n] * (distance(point, sum.xyz / sum.w) + DISTINCT * manifold.thickness);
        best = select(best, n, merit > most);
        most = max(most, merit);
    }
    return best;
}

// What a spot adds to those chosen from `first` on, if it lies so far `against` their outline. One
// below its neighbours lands before them, and a corner in a crease has two normals.
fn gain_of(spot: Spot, against: vec2f, first: u32) -> f32 {
    var apart = vec2f(UNBOUNDED);
    for (var n = first; n < chosen_count; n++) {
        let old = spots[chosen[n]];
        apart = min(apart, vec2f(distance(old.point, spot.point), distance(old.normal, spot.normal)));
    }
    return max(min(against.x + max(against.y, 0.0) / MAX_TURN, apart.x), manifold.thickness * apart.y);
}

// Takes a deepest spot of a patch, and then each time the one that most widens the support for its
// height, up to `most`. Returns the least angle at which one of the others sinks by `tolerance`.
fn choose_in_patch(group: u32, most: u32, tolerance: f32) -> f32 {
    let deepest = spots[deepest_of(group)];
    // On a turning body, a point that is far out and high may still come down first.
    let rise = RISE * manifold.thickness + manifold.sway / 2.0;
    var members = 0u;
    for (var n = 0u; n < manifold.count; n++) {
        if patches[n] == group {
            merits[n] /= rise + spots[n].gap - deepest.gap;
            members++;
        }
    }
    let first = chosen_count;
    var next = first_choice(group, deepest);
    var widens = true;
    var middle = vec3f();
    outline_count = 0u;
    while next != NONE {
        chosen[chosen_count] = next;
        chosen_count++;
        if widens {
            let corner = charted(spots[next], deepest);
            widen_outline(corner);
            middle += (corner - middle) / f32(outline_count);
        }
        next = NONE;
        var best = 0.0;
        var tipping = UNBOUNDED;
        for (var n = 0u; n < manifold.count; n++) {
            if patches[n] != group { continue; }
            let point = charted(spots[n], deepest);
            let against = against_outline(point);
            let below_deepest = (tolerance + point.z) / max(length(point.xy), ROUNDING * tolerance);
            let below_outline = (tolerance - against.y) / max(against.x, ROUNDING * tolerance);
            tipping = min(tipping, max(below_deepest, below_outline));
            let gain = gain_of(spots[n], against, first);
            let merit = merits[n] * (gain + CORNER_BONUS * distance(point, middle));
            if gain > DISTINCT * manifold.thickness && merit > best {
                next = n;
                best = merit;
                widens = against.x > 0.0;
            }
        }
        if chosen_count - first == most { return select(UNBOUNDED, tipping, members > most); }
    }
    return UNBOUNDED;
}

// Fills `chosen`. `merits` has each spot's persistence. Returns the angle by which thin shapes may tip
// before one of the other spots sinks by `tolerance`, or UNBOUNDED.
fn reduce_spots(is_thin: bool, tolerance: f32) -> f32 {
    var count = NONE;
    for (var widenings = 0u; widenings < PATCH_WIDENINGS && count > FEW_PATCHES; widenings++) {
        count = group_spots(PATCH_ANGLE * f32(1u << widenings));
    }
    let most = select(PATCH_POINTS, select(TUMBLING_POINTS, THIN_POINTS, is_thin), is_tumbling());
    var tipping = UNBOUNDED;
    for (var group = 0u; group < count; group++) {
        tipping = min(tipping, choose_in_patch(group, most, tolerance));
    }
    return select(UNBOUNDED, tipping, is_thin);
}
