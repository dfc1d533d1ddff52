// Grains made of several spheres. CPU twin: `contacts/clumps.rs`.
//
// The search and the sweeps see only the members, each a sphere with a part of the clump's mass.
// After a sweep the clump takes what they gained as impulses, and gives them its rigid motion. The
// thread of the first member does that for all. Every rank that holds a clump holds all of it.

fn is_member(grain: Grain) -> bool {
    return HAS_CLUMPS && (grain.flags % LOCKED) / MAX_MATERIALS != 0u;
}

// Whether a sphere moves as part of a clump, which a fixed one does not.
fn is_bound(grain: Grain) -> bool {
    return is_member(grain) && grain.inverse_mass > 0.0;
}

// Whether a sphere is the first of its grain, which acts for a whole clump.
fn is_first(grain: Grain) -> bool {
    return grain.id % uniforms.stride == 0u;
}

// Whether a sphere acts for a clump that moves and has not left.
fn leads_clump(grain: Grain) -> bool {
    return is_bound(grain) && is_first(grain) && !is_gone(grain);
}

fn template_number(member: Grain) -> u32 {
    return (member.flags % LOCKED) / MAX_MATERIALS - 1u;
}

// The number of spheres in a sphere's grain.
fn member_count(grain: Grain) -> u32 {
    if !is_member(grain) { return 1u; }
    return load_template(template_number(grain)).members;
}

// The index of a clump's member `n`.
fn member_index(first: Grain, n: u32) -> u32 {
    if ON_RANKS { return index_by_id(first.id + n); }
    return load_index_of(first.id + n);
}

struct Clump {
    first_member: u32,
    members: u32,
    size: f32,               // its template's scale
    inverse_mass: f32,
    inertia: vec3f,          // for a unit of mass
    orientation: vec4f,
}

fn clump_of(first: Grain, place: Place) -> Clump {
    let number = template_number(first);
    let shape = load_template(number);
    let member = load_member(number * MAX_MEMBERS);
    let size = place.radius / member.radius;
    return Clump(
        number * MAX_MEMBERS,
        shape.members,
        size,
        first.inverse_mass * member.mass_share,
        size * size * shape.inertia,
        first.orientation,
    );
}

// From the clump's centre to that of its member `n`.
fn arm_of(clump: Clump, n: u32) -> vec3f {
    return rotated(clump.orientation, clump.size * load_member(clump.first_member + n).center);
}

// A grain's centre.
struct GrainCenter {
    point: Point,
    motion: Twist,
    inverse_mass: f32,
}

// The centre of a sphere, or of the clump whose first member it is, at this velocity and spin.
fn center_of(grain: Grain, place: Place, velocity: vec3f, spin: vec3f) -> GrainCenter {
    let motion = Twist(velocity, spin / place.radius);
    if !is_member(grain) {
        return GrainCenter(point_of(place, grain.moved), motion, grain.inverse_mass);
    }
    let clump = clump_of(grain, place);
    let arm = arm_of(clump, 0u);
    let rigid = Twist(velocity + flow_across(arm), motion.angular);
    return GrainCenter(point_of(place, grain.moved - arm), motion_at(rigid, -arm), clump.inverse_mass);
}

// From the centre of its grain's mass to the sphere at `index`, and in `w` the whole grain's inverse mass.
fn membership_of(index: u32) -> vec4f {
    let grain = load_grain(index);
    if !is_member(grain) { return vec4f(vec3f(), grain.inverse_mass); }
    let member = load_member(template_number(grain) * MAX_MEMBERS + grain.id % uniforms.stride);
    let arm = rotated(grain.orientation, load_place(index).radius / member.radius * member.center);
    return vec4f(arm, grain.inverse_mass * member.mass_share);
}

// Gives the members the rigid motion that their impulses in the last sweep add, and predicts the
// next with momentum `beta`. Returns its `change_energy`, which only its own rank counts.
fn bind_clump(first: Grain, place: Place, beta: f32) -> vec2f {
    let clump = clump_of(first, place);
    var kick = Twist();
    for (var n = 0u; n < clump.members; n++) {
        let index = member_index(first, n);
        let member = load_member(clump.first_member + n);
        let gained = mean_change(index, load_predicted(index));
        let moment = gained.angular * (clump.size * member.radius / (SPIN_RATIO * spin_factor_of(first)));
        kick = plus(kick, member.mass_share, applied_at(Twist(gained.linear, moment), arm_of(clump, n)));
    }
    let turns = f32((first.flags & LOCKED) == 0u);
    let gained = motion_change(mobility_of(1.0, turns / clump.inertia, clump.orientation), kick);

    for (var n = 0u; n < clump.members; n++) {
        let index = member_index(first, n);
        let added = motion_at(gained, arm_of(clump, n));
        let radius = clump.size * load_member(clump.first_member + n).radius;
        let motion = load_motion(index);
        let predicted = load_predicted(index);
        let change = Twist(
            predicted.velocity - motion.velocity + added.linear,
            predicted.spin - motion.spin + radius * added.angular,
        );
        settle_motion(index, motion, change, beta);
    }
    if is_ghost(first) { return vec2f(); }
    let motion = load_motion(member_index(first, 0u));
    let speed2 = squared(motion.velocity) + squared(motion.spin);
    return change_energy(twist_dot(kick, gained), speed2, clump.inverse_mass);
}

// Moves each clump as a whole, or removes it if its centre ends in a sink. One thread per sphere.
// The other members' threads only read what never changes here.
@compute @workgroup_size(GPU_TILE)
fn move_clumps(thread: Thread) {
    let lead = thread_number(thread);
    if lead >= plan.grains { return; }
    let first = load_grain(lead);
    if !leads_clump(first) { return; }
    let place = load_place(lead);
    let motion = load_motion(lead);
    let before = clump_of(first, place);
    let center = center_of(first, place, motion.velocity, motion.spin);
    var after = before;
    after.orientation = turned(before.orientation, plan.travel * center.motion.angular);

    var kept = center_of(first, place, first.velocity, first.spin).motion;
    var lag = first.lag;
    if plan.separating == 0u {
        let held_back = center.motion.linear - kept.linear - plan.span * plan.gravity;
        lag = lag_after(lag, held_back, plan.gravity);
        let spin = rotated(conjugate(before.orientation), center.motion.angular);
        let tumbled = spin_after(before.inertia, spin, plan.travel * tumble(before.inertia, spin));
        kept = Twist(against_flow(center.motion.linear), rotated(after.orientation, tumbled));
    }
    let travel = plan.travel * (center.motion.linear + flow_at(center.point));
    let end = Point(center.point.anchor, center.point.offset + travel);
    let in_air = blown(end, kept.linear, lag, before.size, before.inverse_mass);
    kept.linear = in_air.xyz;
    lag = in_air.w;
    let gone = !is_ghost(first) && departs(first.id, end, kept.linear + lag * plan.gravity);

    for (var n = 0u; n < before.members; n++) {
        let index = member_index(first, n);
        var grain = load_grain(index);
        let own = load_place(index);
        let point = point_of(own, grain.moved);
        let arms = mat2x3f(arm_of(before, n), arm_of(after, n));
        // Each member keeps to its own image of the cell, and drops its rounding error.
        let rounding = shortest_from(center.point.anchor, center.point.offset + arms[0], point);
        let flow = flow_at(point) - flow_across(arms[0]);
        grain.moved += plan.travel * (center.motion.linear + flow) + (arms[1] - arms[0]) - rounding;
        grain.velocity = motion_at(kept, arms[1]).linear - flow_across(arms[1]);
        grain.spin = own.radius * kept.angular;
        grain.orientation = after.orientation;
        grain.lag = lag;
        if gone {
            grain.flags |= leave();
        }
        store_grain(index, grain);
        log_escape(index, own, grain);
    }
}

// The kinetic energy of a clump, from its `first` member. Notes how its spin limits the next step.
fn note_clump(first: Grain, place: Place) -> f32 {
    let clump = clump_of(first, place);
    let motion = center_of(first, place, first.velocity, first.spin).motion;
    let spin = rotated(conjugate(clump.orientation), motion.angular);
    raise_real(TALLY_TURN_RATE, length(spin) / MAX_CLUMP_TURN);
    let speed2 = squared(motion.linear + first.lag * plan.gravity) + dot(spin, clump.inertia * spin);
    return 0.5 * speed2 / clump.inverse_mass;
}
