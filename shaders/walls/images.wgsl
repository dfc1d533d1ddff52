// The images of a wall in a periodic cell. CPU twin: `granum-geometry/src/surface/lattice.rs`.

fn axes_in(bits: u32) -> vec3<bool> {
    return (vec3u(bits) & vec3u(1u, 2u, 4u)) != vec3u();
}

fn is_repeated(frame: WallFrame) -> bool {
    return PERIODIC && frame.repeats != 0u;
}

// From the geometry's origin to the middle of the period that repeats.
fn middle_of(frame: WallFrame) -> vec3f {
    let cell = -from_cell_center(Point(frame.anchor, frame.offset));
    return select(frame.middle, cell, axes_in(frame.repeats >> 3u));
}

// The image of `point` in that period. `lever` leads from the point to where it meets the wall.
fn image_by(frame: WallFrame, point: Point, lever: vec3f) -> Point {
    if !is_repeated(frame) { return point; }
    let image = image_of(from_origin(frame, point) + lever - middle_of(frame));
    return shifted(point, -image * vec3i(axes_in(frame.repeats)));
}

// The same as `nearest_of_shape`, over all images.
fn nearest_exposed(frame: WallFrame, point: vec3f, within: f32, shields: Shields) -> NearestPoint {
    if !PERIODIC { return nearest_of_shape(frame, point, within, shields); }
    let axes = axes_in(frame.repeats);
    let period = select(vec3f(), cell_size(), axes);
    let offset = frame.rotation * point - middle_of(frame);
    let shift = -vec3f(image_of(offset)) * period;
    let inside = offset + shift;
    let is_near = axes & (abs(inside) + within > period / 2.0);
    let near = dot(vec3u(is_near), vec3u(1u, 2u, 4u));
    var best = NearestPoint(vec3f(), within, NONE);
    for (var choice = 0u; choice <= near; choice++) {
        if (choice & ~near) != 0u { continue; }
        let beyond = select(vec3f(), select(period, -period, inside < vec3f()), axes_in(choice));
        let image = point + (shift - beyond) * frame.rotation;
        let found = nearest_of_shape(frame, image, best.distance, shields);
        let met = inside - beyond - found.distance * (frame.rotation * found.normal);
        let repeats = !any(axes & (abs(met) > (0.5 + PERIOD_PLAY) * period));
        if found.triangle != NONE && (choice == 0u || repeats) {
            best = found;
        }
    }
    return best;
}
