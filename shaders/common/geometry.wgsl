// Distances, always taken between nearby things so that f32 suffices.

// From `other` to `place`, as of the last search.
fn between(place: Place, other: Place) -> vec3f {
    return vec3f(place.anchor - other.anchor) + (place.offset - other.offset);
}

// Whether two envelopes touch, which makes a pair.
fn within_reach(place: Place, other: Place) -> bool {
    let reach = reach_of(place) + reach_of(other);
    return squared(between(place, other)) < reach * reach;
}

// A face's corners, from where a grain was at the last search.
struct NearFace {
    low: vec3f,
    high: vec3f,
    normal: vec3f,
    is_panel: bool,
}

fn seen_from(face: Face, place: Place) -> NearFace {
    let low = vec3f(face.low_anchor - place.anchor) + (face.low_offset - place.offset);
    let high = vec3f(face.high_anchor - place.anchor) + (face.high_offset - place.offset);
    return NearFace(low, high, face.normal.xyz, face.is_panel != 0u);
}

// A direction away from something, and a distance or gap along it.
struct Away {
    normal: vec3f,
    distance: f32,
}

// The distance is negative behind a plane.
fn away_from(face: NearFace, point: vec3f) -> Away {
    if !face.is_panel {
        return Away(face.normal, dot(point, face.normal) - dot(face.low, face.normal));
    }
    let away = point - min(max(point, face.low), face.high);
    let distance = length(away);
    return Away(select(face.normal, away / max(distance, TINY), distance > 0.0), distance);
}

// The share of `travel` after which `offset` first shrinks to `touch`, or is shortest.
fn share_until_touch(offset: vec3f, travel: vec3f, touch: f32) -> f32 {
    let closing = dot(offset, travel);
    let length2 = squared(travel);
    let root = sqrt(max(closing * closing - length2 * (squared(offset) - touch * touch), 0.0));
    return clamp(-closing - root, 0.0, length2) / max(length2, TINY);
}
