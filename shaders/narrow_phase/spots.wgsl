// The points at which a pair of shapes may touch, as one thread finds them.

// More are thinned out. The CPU keeps all.
const MOST_SPOTS = 64u;
// What rounding may do to a length, as a share of the coordinates that it comes from.
const ROUNDING = 3e-7;

// A point of the first shape that may touch the second.
struct Spot {
    point: vec3f,
    gap: f32,
    normal: vec3f,           // towards the first
}

struct Manifold {
    margin: f32,             // the widest gap that is listed
    thickness: f32,          // the smaller half-thickness
    sway: f32,               // how far their turning is expected to carry a point in the step
    noise: f32,              // what rounding may do to a length between the current two pieces
    count: u32,
    lowest: f32,             // the least gap that those pieces have added
}

var<private> manifold: Manifold;
var<private> spots: array<Spot, MOST_SPOTS>;
// Per spot, its worth to whichever function is choosing among them.
var<private> merits: array<f32, MOST_SPOTS>;

// Whether the shapes turn so fast that any nearby corner may be the next to touch.
fn is_tumbling() -> bool {
    return manifold.sway > TUMBLING * manifold.thickness;
}

// So many half-thicknesses, and no less than rounding can tell.
fn tolerance_of(share: f32) -> f32 {
    return share * manifold.thickness + manifold.noise;
}

// The same for the shapes in the other order.
fn flipped(spot: Spot) -> Spot {
    return Spot(spot.point - spot.gap * spot.normal, spot.gap, -spot.normal);
}

fn add_spot(spot: Spot) {
    if spot.gap > manifold.margin || !is_finite(spot.point + spot.gap * spot.normal) { return; }
    if manifold.count == MOST_SPOTS {
        thin_spots();
    }
    spots[manifold.count] = spot;
    manifold.count++;
    manifold.lowest = min(manifold.lowest, spot.gap);
}

// Keeps the half that could best stand for all: the deepest, and then each time the one that is
// farthest from those kept, in place, direction and depth.
fn thin_spots() {
    var newest = Spot();
    for (var kept = 0u; kept < manifold.count / 2u; kept++) {
        var best = kept;
        var most = -UNBOUNDED;
        for (var n = kept; n < manifold.count; n++) {
            let spot = spots[n];
            let apart = distance(spot.point, newest.point)
                + manifold.thickness * distance(spot.normal, newest.normal)
                + max(newest.gap - spot.gap, 0.0) / MAX_TURN;
            let merit = select(min(merits[n], apart), UNBOUNDED, kept == 0u);
            merits[n] = merit;
            let score = select(merit, -spot.gap, kept == 0u);
            best = select(best, n, score > most);
            most = max(most, score);
        }
        newest = spots[best];
        spots[best] = spots[kept];
        merits[best] = merits[kept];
        spots[kept] = newest;
    }
    manifold.count /= 2u;
}
