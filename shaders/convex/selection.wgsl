// The few of a convex grain's `spots` with one other thing that become contacts.

// How a grain is expected to move against another or against a wall, in one step.
struct ExpectedMotion {
    travel: vec3f,
    turn: f32,               // the most by which they may turn against each other, unless they strike
    margin: f32,             // the widest gap that may close
}

// How far the grain had been advanced when the spots were found.
var<private> advance: vec3f;

// A spot's gap at the start of the step.
fn first_gap(normal: vec3f, gap: f32) -> f32 {
    return gap - dot(advance, normal);
}

// The share of the travel after which a gap closes; 1 if it does not.
fn until_touch(expected: ExpectedMotion, normal: vec3f, gap: f32) -> f32 {
    let closing = -dot(expected.travel, normal);
    return select(1.0, max(gap, 0.0) / max(closing, TINY), closing > max(gap, 0.0));
}

// Its `turn` for a grain of this `size`, with what a blow at this gap may add.
fn turn_with_blow(expected: ExpectedMotion, normal: vec3f, gap: f32, size: f32) -> f32 {
    return expected.turn + max(-dot(expected.travel, normal) - max(gap, 0.0), 0.0) / size;
}

// A spot that could sink by no more sizes than this while the others hold makes no contact.
fn unlisted_sinking() -> f32 {
    return UNLISTED_SINKING * uniforms.max_overlap;
}

// Keeps the deepest spot, and then each time the one that could sink deepest while those hold. They were
// found with the grain at this `center`, and are then measured from it.
fn select_spots(expected: ExpectedMotion, center: vec3f, size: f32, most: u32) {
    for (var n = 0u; n < manifold.count; n++) {
        // On a level face rounding must not choose the first.
        merits[n] = -spots[n].gap - unlisted_sinking() * dot(spots[n].point - center, vec3f(0.31, 0.53, 0.79));
    }
    var kept = 0u;
    while kept < min(manifold.count, most) {
        var best = kept;
        for (var n = kept + 1u; n < manifold.count; n++) {
            best = select(best, n, merits[n] > merits[best]);
        }
        if kept > 0u && merits[best] <= unlisted_sinking() * size { break; }
        let newest = spots[best];
        spots[best] = spots[kept];
        merits[best] = merits[kept];
        // A grain that has passed a corner started behind the plane, but in no overlap.
        let gap = max(first_gap(newest.normal, newest.gap), min(newest.gap, 0.0));
        spots[kept] = Spot(newest.point - center, gap, newest.normal);
        kept++;
        for (var n = kept; n < manifold.count; n++) {
            let sinking = expected.turn * distance(spots[n].point, newest.point)
                + expected.margin * distance(spots[n].normal, newest.normal) - (spots[n].gap - newest.gap);
            merits[n] = select(min(merits[n], sinking), sinking, kept == 1u);
        }
    }
    manifold.count = kept;
}
