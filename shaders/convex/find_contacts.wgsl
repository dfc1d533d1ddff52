// Adds the contacts of convex grains, with other grains and with walls, to the chains that
// `find_wall_contacts` has begun. CPU twin: `broad_phase/find_convex_contacts.rs`.

fn is_convex_pair(grain: Grain, other: u32) -> bool {
    return HAS_CONVEX && (is_convex(grain) || is_convex(load_grain(other)));
}

// The spin that moves a grain's surface: none for a sphere.
fn tumbling_of(grain: Grain) -> vec3f {
    return f32(is_convex(grain)) * free_motion(grain).spin;
}

fn allowed_turn(angular_velocity: vec3f) -> f32 {
    return LEAST_TURN + TURN_ALLOWANCE * plan.step * length(angular_velocity);
}

// Makes room for the `spots` at the end of a grain's chain, and returns where they start. If they do not
// fit, there are none.
fn reserve_spots() -> u32 {
    if manifold.count == 0u { return 0u; }
    let room = reserve_range(manifold.count, TALLY_WALL_CONTACTS);
    manifold.count *= u32(room.y <= uniforms.wall_contact_capacity);
    return room.x;
}

// The first of the `spots` is the deepest.
fn sharers_among_spots(size: f32) -> f32 {
    var count = 0.0;
    for (var n = 1u; n < manifold.count; n++) {
        count += f32(spots[n].gap < max(spots[0].gap + SHARING_BAND * size, 0.0));
    }
    return count;
}

// Adds a grain's contacts with the `other` to the chain that ends at `last`, and returns its new end.
fn chain_pair(owner: u32, other: u32, last: u32) -> u32 {
    let own = load_grain(owner);
    let theirs = load_grain(other);
    let radii = vec2f(load_place(owner).radius, load_place(other).radius);
    let offset = between(load_place(owner), load_place(other)) + (own.moved - theirs.moved);
    let first = moved_solid(surface_of(owner, vec3f()), offset);
    let second = surface_of(other, vec3f());
    let expected = ExpectedMotion(
        plan.step * (expected_velocity(owner) - expected_velocity(other)),
        allowed_turn(tumbling_of(own) / radii.x - tumbling_of(theirs) / radii.y),
        own.envelope + theirs.envelope + plan.step * (length(tumbling_of(own)) + length(tumbling_of(theirs))),
    );
    find_pair(first, second, expected);
    let sharers = sharers_among_spots(min(first.size, second.size));
    let start = reserve_spots();
    for (var n = 0u; n < manifold.count; n++) {
        let spot = spots[n];
        let arm = spot.point + offset + across(advance, spot.normal) - spot.gap * spot.normal;
        store_wall_contact(start + n, WallContact(spot.normal, spot.gap, 0.0, NONE, other, select(start + n - 1u, last, n == 0u)));
        store_found_shifts(start + n, ContactShifts(
            spot.point / radii.x + spot.normal, spin_factor_of(own) - 1.0,
            arm / radii.y - spot.normal, spin_factor_of(theirs) - 1.0,
            vec2f(first.size, second.size), sharers, 0u,
        ));
    }
    return select(start + manifold.count - 1u, last, manifold.count == 0u);
}

// The same for a convex grain and a `wall`.
fn chain_wall(owner: u32, wall: u32, last: u32) -> u32 {
    let grain = load_grain(owner);
    let frame = frame_of(wall);
    let path = path_by(frame, owner, grain.envelope);
    let sweeping = tumbling_of(grain) - path.radius * frame.angular_velocity;
    let expected = ExpectedMotion(path.travel, allowed_turn(sweeping / path.radius), path.envelope + plan.step * length(sweeping));
    if reach_along(frame, path, owner) == 0.0 { return last; }
    var solid = moved_solid(surface_of(owner, vec3f()), path.start);
    solid.shape.axes = transpose(frame.rotation) * solid.shape.axes;
    find_on_wall(frame, solid, expected);
    let sharers = sharers_among_spots(solid.size);
    let start = reserve_spots();
    for (var n = 0u; n < manifold.count; n++) {
        let spot = spots[n];
        var triangle = 0u;
        if HAS_SUMS && wall < uniforms.walls && frame.first_sum != NONE {
            let over = path.start + spot.point + (SHARING_BAND * solid.size - min(spot.gap, 0.0)) * spot.normal;
            triangle = nearest_exposed(frame, over, path.radius + expected.margin + frame.rounding, Shields()).triangle;
        }
        let earlier = select(start + n - 1u, last, n == 0u);
        let normal = frame.rotation * spot.normal;
        store_wall_contact(start + n, WallContact(normal, spot.gap, 0.0, wall, select(triangle, 0u, triangle == NONE), earlier));
        let shift = frame.rotation * spot.point / path.radius + normal;
        store_found_shifts(start + n, ContactShifts(shift, spin_factor_of(grain) - 1.0, vec3f(), 0.0, vec2f(solid.size, 0.0), sharers, 0u));
    }
    return select(start + manifold.count - 1u, last, manifold.count == 0u);
}

// One thread per grain, as for the next kernel.
@compute @workgroup_size(GPU_TILE)
fn find_convex_pairs(thread: Thread) {
    let owner = thread_number(thread);
    if owner >= plan.grains || is_gone(load_grain(owner)) { return; }
    let pairs = load_pair_range(owner);
    var last = load_last_wall_contact(owner);
    for (var p = pairs.x; p < pairs.y; p++) {
        let other = load_pair(p) & ~ACTIVE_PAIR;
        if is_convex_pair(load_grain(owner), other) && may_meet(owner, other) {
            last = chain_pair(owner, other, last);
        }
    }
    store_last_wall_contact(owner, last);
    check_loops();
}

@compute @workgroup_size(GPU_TILE)
fn find_convex_walls(thread: Thread) {
    let owner = thread_number(thread);
    if owner >= plan.grains || !is_convex(load_grain(owner)) || !meets_walls(load_grain(owner)) { return; }
    var last = load_last_wall_contact(owner);
    for (var wall = first_wall(owner); wall != NONE; wall = next_wall(owner, wall + 1u)) {
        last = chain_wall(owner, wall, last);
    }
    store_last_wall_contact(owner, last);
    check_loops();
}
