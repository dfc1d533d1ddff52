// What joints and contacts share: two copies of bodies, and a point at which impulses act on both.
// CPU twin: `rigid/body_pair.rs`.

// A copy of a body in a tile of links, with a part of its mass. A wall's is all zeros.
struct LinkEnd {
    motion: Twist,
    mobility: Mobility,
}

// The two sides of a link.
struct LinkEnds {
    first: LinkEnd,
    second: LinkEnd,
    first_lever: vec3f,      // from their centres to the link
    second_lever: vec3f,
}

// A copy of a body, or of a wall for NONE, with this motion.
fn end_of(body: u32, motion: Twist) -> LinkEnd {
    if body == NONE { return LinkEnd(); }
    return LinkEnd(motion, split(load_solver_body(body).mobility, f32(load_body_copies(body).used)));
}

// The motion of the first end against the second, at the link.
fn relative_motion(ends: LinkEnds) -> Twist {
    let second = motion_at(ends.second.motion, ends.second_lever);
    return plus(motion_at(ends.first.motion, ends.first_lever), -1.0, second);
}

// Applies an impulse to the first, and its opposite to the second.
fn applied(before: LinkEnds, impulse: Twist) -> LinkEnds {
    var ends = before;
    let first = motion_change(ends.first.mobility, applied_at(impulse, ends.first_lever));
    let second = motion_change(ends.second.mobility, applied_at(impulse, ends.second_lever));
    ends.first.motion = plus(ends.first.motion, 1.0, first);
    ends.second.motion = plus(ends.second.motion, -1.0, second);
    return ends;
}

// The change of the ends' relative motion for an impulse.
fn response(ends: LinkEnds, impulse: Twist) -> Twist {
    var resting = ends;
    resting.first.motion = Twist();
    resting.second.motion = Twist();
    return relative_motion(applied(resting, impulse));
}

fn inverse_mass_of(ends: LinkEnds) -> f32 {
    return ends.first.mobility.linear + ends.second.mobility.linear;
}
