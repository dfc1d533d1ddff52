// Distances, always taken between nearby things so that f32 suffices, and the periodic cell.

// Keeps divisions finite; far below any length or speed in internal units.
const TINY = 1e-30;
const UP = vec3f(0.0, 0.0, 1.0);

// Fast math folds `x != x`, so the exponent is tested.
fn is_finite(value: vec3f) -> bool {
    let exponent = vec3u(0x7f800000u);
    return all((bitcast<vec3u>(value) & exponent) != exponent);
}

fn squared(value: vec3f) -> f32 {
    return dot(value, value);
}

// A position. Whole part and fraction keep f32 exact anywhere.
struct Point {
    anchor: vec3i,
    offset: vec3f,
}

fn point_of(place: Place, moved: vec3f) -> Point {
    return Point(place.anchor, place.offset + moved);
}

// Keeps the fraction small, so that a long way loses nothing to rounding.
fn moved_by(point: Point, way: vec3f) -> Point {
    let whole = round(way);
    return Point(point.anchor + vec3i(whole), point.offset + (way - whole));
}

// The vector from the point at `anchor` and `offset` to `point`.
fn seen_from(anchor: vec3i, offset: vec3f, point: Point) -> vec3f {
    return vec3f(point.anchor - anchor) + (point.offset - offset);
}

// The part of the cell's size that is not in `uniforms.cell_whole`.
fn cell_rest() -> vec3f {
    return uniforms.cell_rest + plan.time * uniforms.cell_growth;
}

fn cell_size() -> vec3f {
    return select(vec3f(1.0), vec3f(uniforms.cell_whole) + cell_rest(), uniforms.periodic != vec3u());
}

// How far the next image along z has slid along x.
fn cell_slide() -> f32 {
    return uniforms.cell_slide + plan.time * uniforms.slide_speed;
}

// How many cells `offset` spans, to the nearest whole number.
fn image_of(offset: vec3f) -> vec3i {
    let slid = offset - vec3f(round(offset.z / cell_size().z) * cell_slide(), 0.0, 0.0);
    return vec3i(round(slid / cell_size())) * vec3i(uniforms.periodic);
}

fn shifted(point: Point, image: vec3i) -> Point {
    let rest = vec3f(image) * cell_rest() + vec3f(f32(image.z) * cell_slide(), 0.0, 0.0);
    return Point(point.anchor + image * uniforms.cell_whole, point.offset + rest);
}

// The same as `seen_from`, but to the nearest periodic image of `point`.
fn shortest_from(anchor: vec3i, offset: vec3f, point: Point) -> vec3f {
    let direct = seen_from(anchor, offset, point);
    if !PERIODIC { return direct; }
    return seen_from(anchor, offset, shifted(point, -image_of(direct)));
}

fn from_cell_center(point: Point) -> vec3f {
    return seen_from(uniforms.cell_anchor, uniforms.cell_offset, point);
}

// The image in the cell, with a fraction from 0 to 1.
fn wrapped(point: Point) -> Point {
    var inside = point;
    if PERIODIC {
        inside = shifted(point, -image_of(from_cell_center(point)));
    }
    return Point(inside.anchor + vec3i(floor(inside.offset)), inside.offset - floor(inside.offset));
}

fn is_straining() -> bool {
    return PERIODIC && any(vec4f(uniforms.cell_growth, uniforms.slide_speed) != vec4f());
}

fn stretch_rate() -> vec3f {
    return select(uniforms.cell_growth / cell_size(), vec3f(), plan.separating != 0u);
}

// The growth of the even flow along x with z.
fn shear_rate() -> f32 {
    if !PERIODIC { return 0.0; }
    let rate = (uniforms.slide_speed - stretch_rate().x * cell_slide()) / cell_size().z;
    return select(rate, 0.0, plan.separating != 0u);
}

// The difference of the even flow across an `offset`.
fn flow_across(offset: vec3f) -> vec3f {
    return stretch_rate() * offset + vec3f(shear_rate() * offset.z, 0.0, 0.0);
}

// A `velocity` once the pass has moved its grain, which keeps its own speed as it rises into faster flow.
fn against_flow(velocity: vec3f) -> vec3f {
    return velocity - vec3f(plan.travel * shear_rate() * velocity.z, 0.0, 0.0);
}

// The even flow of a straining cell, relative to which velocities are held.
fn flow_at(point: Point) -> vec3f {
    return flow_across(from_cell_center(point));
}

// The vector from the centre of the skin `other` to that of `place`.
fn between(place: Place, other: Place) -> vec3f {
    return shortest_from(other.anchor, other.offset, point_of(place, vec3f()));
}

// Whether two skins touch, which makes a pair.
fn within_reach(place: Place, other: Place) -> bool {
    let reach = reach_of(place) + reach_of(other);
    return squared(between(place, other)) < reach * reach;
}

// The share of `travel` after which `offset` is first as short as `radius_sum`, or is shortest.
fn share_until_touch(offset: vec3f, travel: vec3f, radius_sum: f32) -> f32 {
    let closing = dot(offset, travel);
    let length2 = squared(travel);
    let root = sqrt(max(closing * closing - length2 * (squared(offset) - radius_sum * radius_sum), 0.0));
    return clamp(-closing - root, 0.0, length2) / max(length2, TINY);
}

fn normalize_or(vector: vec3f, fallback: vec3f) -> vec3f {
    return select(fallback, vector / sqrt(max(squared(vector), TINY)), squared(vector) > TINY);
}

// The part of `vector` across the unit vector `normal`.
fn across(vector: vec3f, normal: vec3f) -> vec3f {
    return vector - dot(vector, normal) * normal;
}

// A sink or gate, by the two points of the engine's `Zone`. The normal of a half-space or a gate is
// in `second_offset`.
struct Zone {
    first_anchor: vec3i,
    kind: u32,
    first_offset: vec3f,
    radius: f32,
    second_anchor: vec3i,
    logs: u32,               // whether it logs the grains
    second_offset: vec3f,
    spare: u32,
}

fn zone_contains(zone: Zone, point: Point) -> bool {
    let first = seen_from(zone.first_anchor, zone.first_offset, point);
    let second = seen_from(zone.second_anchor, zone.second_offset, point);
    switch zone.kind {
        case ZONE_CUBOID, ZONE_OUTSIDE: {
            return (all(first >= vec3f()) && all(second <= vec3f())) == (zone.kind == ZONE_CUBOID);
        }
        case ZONE_CYLINDER: {
            let axis = normalize(first - second);
            let between_ends = dot(first, axis) >= 0.0 && dot(second, axis) <= 0.0;
            return between_ends && length(across(first, axis)) <= zone.radius;
        }
        case ZONE_SPHERE: { return length(first) <= zone.radius; }
        default: { return dot(first, zone.second_offset) > 0.0; }
    }
}
