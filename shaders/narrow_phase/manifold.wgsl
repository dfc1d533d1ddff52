// The points at which two convex pieces may touch. Only the first can be a facet.

// Adds the contacts of a piece on the plane through `origin`.
fn add_plane(piece: Piece, normal: vec3f, origin: vec3f) {
    let rounding = rounding_of(piece.shape);
    let points = outer_points(piece, -normal);
    for (var n = 0u; n < points.corners; n++) {
        let point = corner_of(piece, points, n) - rounding * normal;
        add_spot(Spot(point, dot(point, normal) - dot(origin, normal), normal));
    }
}

// The direction in which a facet's sheet rises most steeply along `up` from `point`; 0 if it does not.
fn slope_of(piece: Piece, point: vec3f, up: vec3f) -> vec3f {
    if piece.shape.kind != SOLID_SHEET { return vec3f(); }
    let facet = load_facet(piece.facet);
    let start = (point - piece.shape.origin) * piece.shape.axes;
    let near = tolerance_of(SAME_PLACE);
    // At a vertex the ways lead to its neighbours. Elsewhere they lead to the three corners, and across
    // any edge that the point is on.
    var vertex = NONE;
    for (var corner = 0u; corner < 3u; corner++) {
        vertex = select(vertex, facet.vertices[corner], distance(facet_corner(piece, corner), start) < near);
    }
    var ways = vec2u(0u, 6u);
    if vertex != NONE {
        ways = vec2u(load_shape_vertex(vertex).neighbours, load_shape_vertex(vertex + 1u).neighbours);
    }
    var steepest = vec3f();
    var most = SNAP;
    for (var n = ways.x; n < ways.y; n++) {
        let corner = facet_corner(piece, n % 3u);
        var way = corner - start;
        if vertex != NONE {
            way = load_shape_vertex(n).position - load_shape_vertex(vertex).position;
        } else if n >= 3u {
            let along = normalize(facet_corner(piece, (n + 1u) % 3u) - corner);
            if facet.opposites[n % 3u] == NONE || length(across(way, along)) >= near { continue; }
            way = across(load_shape_vertex(facet.opposites[n % 3u]).position - corner, along);
        }
        way = piece.shape.axes * way;
        let rise = (dot(way, up) - manifold.noise) / max(length(way), TINY);
        steepest = select(steepest, normalize_or(way, vec3f()), rise > most);
        most = max(most, rise);
    }
    return steepest;
}

// Adds what lies over a facet along its own normal, where its sheet has this `slope` towards the solid.
fn add_facet(facet: Piece, solid: Piece, near: ClosestPoints, slope: vec3f) {
    // Of a solid that dips into the sheet, the closest point may be on the wrong side.
    let to_center = placed(solid.shape, solid.shape.center) - near.first;
    let face = feature_of(facet, to_center);
    let bend = dot(slope, face.normal);
    // The solid is round a sharp edge, in front of another facet.
    if bend < -OBLIQUE { return; }
    let sides = ReferenceFace(facet, solid, face.normal, false);
    let excess = select(EXCESS_DEPTH, SAME_PLACE, near.distance > manifold.noise);
    let least = near.distance - tolerance_of(excess);
    if add_over(sides, face, feature_of(solid, -face.normal), true, least) { return; }
    // Beyond a concave edge the facet's plane runs under its neighbour. A contact with that plane
    // anticipates the bend. At a right angle it does not.
    let height = dot(near.second - near.first, face.normal);
    let is_in_hollow = abs(dot(near.normal, cross(slope, face.normal))) < LEVEL
        && dot(to_center, face.normal - bend * slope) > 0.0;
    if is_in_hollow && bend > SNAP && !snaps_to(face.normal, slope) && height > rounding_of(solid.shape) {
        add_spot(spot_over(sides, near.second, height));
    }
}

// Whether one piece only grazes a face of the other that lies along the normal.
fn is_flush(first: Piece, second: Piece, near: ClosestPoints) -> bool {
    let tolerance = tolerance_of(FLUSH);
    let is_facet = first.shape.kind == SOLID_SHEET;
    let of_first = select(first.shape.faces, 1u, is_facet);
    for (var n = 0u; n < of_first + second.shape.faces; n++) {
        // Towards the first, and how far the closest point lies under that face.
        var normal = vec3f();
        var depth = 0.0;
        if n >= of_first {
            let face = face_feature(second.shape, second.shape.first_face + n - of_first);
            normal = face.normal;
            depth = dot(face.middle - near.second, face.normal);
        } else if is_facet {
            normal = facet_normal(first, near.first - placed(second.shape, second.shape.center));
        } else {
            let face = face_feature(first.shape, first.shape.first_face + n);
            normal = -face.normal;
            depth = dot(face.middle - near.first, face.normal);
        }
        if depth >= 2.0 * tolerance || abs(dot(normal, near.normal)) >= LEVEL { continue; }
        let rounding = rounding_of(first.shape) + rounding_of(second.shape);
        if abs(separation(first, second, normal) - rounding) < tolerance { return true; }
    }
    return false;
}

// Adds the two ends of a line contact, such as that of a lying cylinder, from the two pieces' ridges.
fn add_ridges(sides: ReferenceFace, line: mat2x3f, incident: mat2x3f) {
    if all(line[0] == line[1]) || all(incident[0] == incident[1]) { return; }
    let along = normalize(line[1] - line[0]);
    let places = along * mat2x3f(incident[0] - line[0], incident[1] - line[0]);
    let span = clip_span(clip_span(vec2f(0.0, 1.0), places), distance(line[0], line[1]) - places);
    let radius = radius_of(sides.incident.shape);
    for (var end = 0u; end < 2u && span.x <= span.y; end++) {
        let point = incident[0] + select(span.x, span.y, end == 1u) * (incident[1] - incident[0]);
        let apart = across(point - line[0], along);
        let direction = normalize_or(apart, vec3f());
        let gap = length(apart) - radius - radius_of(sides.reference.shape);
        if dot(direction, sides.normal) > SAME_LINE {
            add_spot(in_order(sides, Spot(point - radius * direction, gap, direction)));
        }
    }
}

// Adds what the incident piece `offers` over the reference `face`. Turning hulls also get the contacts
// that they would have on the faces next to these.
fn add_faces(sides: ReferenceFace, front: Feature, offers: Feature) {
    let faces = select(1u, 1u + MAX_NEXT_FACES, is_tumbling());
    var face = front;
    for (var n = 0u; n < faces && face.corners > 0u; n++) {
        var offered = offers;
        for (var m = 0u; m < faces && offered.corners > 0u; m++) {
            let is_square = n + m == 0u && snaps_to(face.normal, sides.normal);
            _ = add_over(sides, face, offered, is_square, -UNBOUNDED);
            offered = next_face(sides.incident.shape, -sides.normal, offers.face, offered.face);
        }
        face = next_face(sides.reference.shape, sides.normal, front.face, face.face);
    }
}

fn add_pieces(first: Piece, second: Piece, near: ClosestPoints) {
    let slope = slope_of(first, near.first, -near.normal);
    if any(slope != vec3f()) {
        // The sheet comes nearer beside this facet, so the normal is that of an inner edge.
        add_facet(first, second, near, slope);
        return;
    }
    // A tumbling piece is flush only by chance and briefly, so it keeps its contacts.
    if !is_tumbling() && is_flush(first, second, near) { return; }

    let own = feature_of(first, -near.normal);
    let other = feature_of(second, near.normal);
    let is_second = snaps_to(other.normal, near.normal)
        || (!snaps_to(own.normal, -near.normal) && dot(other.normal + own.normal, near.normal) >= 0.0);
    var sides = ReferenceFace(first, second, -near.normal, false);
    var face = own;
    var offered = other;
    if is_second {
        sides = ReferenceFace(second, first, near.normal, true);
        face = other;
        offered = own;
    }
    let is_snapped = snaps_to(face.normal, sides.normal);
    manifold.lowest = UNBOUNDED;
    if is_snapped {
        sides.normal = face.normal;
        offered = feature_of(sides.incident, -face.normal);
    } else if radius_of(first.shape) + radius_of(second.shape) > 0.0 {
        var ridges = ReferenceFace(second, first, near.normal, true);
        var line = ridge_of(second, other, near.normal);
        var incident = ridge_of(first, own, -near.normal);
        // Measured from another line, a cylinder would bulge beyond its end as a capsule does.
        if is_cylinder(first.shape) {
            ridges = ReferenceFace(first, second, -near.normal, false);
            let swapped = line;
            line = incident;
            incident = swapped;
        }
        add_ridges(ridges, line, incident);
    }
    if dot(face.normal, sides.normal) > OBLIQUE {
        add_faces(sides, face, offered);
    }
    // Between parallel faces the closest points are arbitrary, so they serve only if needed.
    let deepest = spot_over(sides, select(near.second, near.first, is_second), near.distance);
    if manifold.lowest >= deepest.gap + tolerance_of(SAME_PLACE) {
        add_spot(deepest);
    }
}
