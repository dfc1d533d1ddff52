// Applies gravity, then finds each contact's normal, gap and allowed closing speed.
// CPU twin: `contacts/build_contacts.rs`.
//
// A normal is taken where the free motion first touches, or comes closest. Any normal bounds a
// half-space that keeps the pair apart, and this one leaves a near miss alone.

// What this step's forces have added to the velocity of a wall's body or piston.
fn lead_of(wall: u32, point: Point) -> vec3f {
    let frame = frame_of(wall);
    if HAS_PARTS && frame.body != NONE {
        let lever = frame.arm + from_origin(frame, point);
        let added = plus(motion_of_frame(frame), -1.0, motion_of_body(load_body(frame.body)));
        return motion_at(added, lever).linear;
    }
    if HAS_PISTONS && frame.inverse_mass > 0.0 {
        return plan.span * load_wall_motion(wall).piston_acceleration * frame.direction;
    }
    return vec3f();
}

// The grain whose contacts a thread builds.
struct ContactOwner {
    index: u32,
    place: Place,
    grain: Grain,
    motion: Motion,          // from which the solve starts
    is_pressed_in: bool,     // see `spread_nip`
}

// What is known of a contact with a wall, or of a supplied one, before it is built.
struct GivenGeometry {
    plane: ContactPlane,
    rise: f32,
    lead: f32,               // the `lead_of` the wall, along the normal
}

// That of the contact at this `position` of `contact_row`. For a pair it is its last normal.
fn given_geometry(
    owner: ContactOwner, position: u32, partner: Partner, row: Row, landed: bool, shifts: ContactShifts,
) -> GivenGeometry {
    var given = GivenGeometry(ContactPlane(row.normal, 0.0), 0.0, 0.0);
    if partner.key >= SUPPLIED_KEY {
        let contact = load_supplied(supplied_number(owner.grain, partner.key));
        given.plane = ContactPlane(contact.normal, contact.gap);
    } else if partner.key >= WALL_KEY || is_shifted(shifts) {
        let contact = wall_contact_at(owner.index, position);
        given.rise = rise_of(contact);
        // A grain that has landed on a bulge and slid off it ends its impact along the same normal.
        // Under the relaxed law the gap is no sign of that, since every sliding contact floats.
        if !landed || uniforms.relaxed != 0u || contact.gap <= uniforms.slop * owner.place.radius {
            given.plane = ContactPlane(contact.normal, contact.gap);
        }
    }
    if partner.other == NONE {
        given.lead = dot(lead_of(partner.wall, point_of(owner.place, owner.grain.moved + owner.place.radius * shifts.own)), given.plane.normal);
    }
    return given;
}

// The two sides of a contact. The other is a grain, a wall or a part.
struct ContactSides {
    offset: vec3f,           // from the other's centre to the owner's
    radius_sum: f32,         // 0 unless the other is a grain
    radius: f32,             // the smaller
    materials: vec2u,        // from `surface_entries`
    curvatures: vec2f,       // one over the radii; 0 for a wall
    size_curvature: f32,     // their sum, but of a convex grain's size
    owner: Motion,
    other: Motion,
    drift: Drift,
    has_collided: bool,      // either of them, in this step
    bounces_in_solve: bool,  // whether `resolve_impacts` leaves it to the solve
}

// The product of the sizes over their sum; against a wall, the owner's size.
fn reduced_radius(sides: ContactSides) -> f32 {
    return 1.0 / sides.size_curvature;
}

fn sides_of(owner: ContactOwner, partner: Partner, normal: vec3f, shifts: ContactShifts) -> ContactSides {
    let place = owner.place;
    let grain = owner.grain;
    var sides = ContactSides();
    sides.radius = place.radius;
    sides.materials = surface_entries(grain, partner);
    sides.curvatures.x = 1.0 / place.radius;
    sides.owner = owner.motion;
    sides.has_collided = has_collided(owner.index);
    sides.bounces_in_solve =
        is_bound(grain) || is_shifted(shifts) || partner.key >= SUPPLIED_KEY || attracts(sides.materials);
    if partner.other != NONE {
        let near = load_place(partner.other);
        let other = load_grain(partner.other);
        sides.offset = between(place, near) + (grain.moved - other.moved);
        sides.radius_sum = place.radius + near.radius;
        sides.radius = min(place.radius, near.radius);
        sides.curvatures.y = 1.0 / near.radius;
        sides.other = start_motion(partner.other, other);
        sides.has_collided |= has_collided(partner.other);
        sides.bounces_in_solve |= is_bound(other);
        sides.drift =
            Drift(select(vec3f(), -flow_across(sides.offset), partner.key < WALL_KEY), NONE);
    } else if HAS_DRIFT {
        sides.drift = wall_drift(
            partner.wall,
            point_of(place, grain.moved + place.radius * shifts.own),
            place.radius,
            normal,
            at_shifts(ContactMotions(free_motion(grain), Motion()), shifts).owner.velocity,
        );
        sides.bounces_in_solve |= is_movable(frame_of(partner.wall));
    }
    sides.size_curvature = sides.curvatures.x + sides.curvatures.y;
    if is_shifted(shifts) {
        let moved = at_shifts(eased(ContactMotions(sides.owner, sides.other), shifts), shifts);
        sides.owner = moved.owner;
        sides.other = moved.other;
        sides.radius = smaller_size(shifts);
        sides.size_curvature = 1.0 / shifts.sizes.x + sign(shifts.sizes.y) / max(shifts.sizes.y, TINY);
    }
    return sides;
}

// The path of a grain that has collided is bent, and `travel` is its chord. Returns whether only
// that chord passes through the other grain, so that the two have not met.
fn only_cuts(sides: ContactSides, travel: vec3f) -> bool {
    let offset = sides.offset;
    let radius_sum2 = sides.radius_sum * sides.radius_sum;
    let closing = dot(offset, travel);
    return sides.has_collided && closing < 0.0 && squared(offset + travel) > radius_sum2
        && closing * closing > squared(travel) * (squared(offset) - radius_sum2);
}

// Returns the contact's squared speed without the solve, its squared load over its mass, and what its
// spring adds to the energy of the warm start.
fn build_contact(owner: ContactOwner, position: u32) -> vec3f {
    let number = load_contact_row(position);
    var row = load_row(number);
    var impulse = load_impulse(number);
    let partner = partner_of(owner.index / GPU_TILE, row);
    let shifts = load_row_shifts(number);
    let are_spheres = partner.key < WALL_KEY && !is_shifted(shifts);
    let landed = keeps_normal(impulse) && !is_shifted(shifts);
    let given = given_geometry(owner, position, partner, row, landed, shifts);
    row.normal = given.plane.normal;
    row.gap = given.plane.gap;
    let sides = sides_of(owner, partner, row.normal, shifts);
    let velocity = sides.owner.velocity - sides.other.velocity - sides.drift.velocity;
    var drift = sides.drift;
    if HAS_PARTS && partner.other == NONE {
        let point = point_of(owner.place, owner.grain.moved + owner.place.radius * (shifts.own - row.normal));
        drift.velocity -= build_body_row(number, partner.wall, point);
    }
    store_drift(number, drift);
    let travel = plan.travel * velocity;
    let cuts = are_spheres && !landed && only_cuts(sides, travel);
    if are_spheres {
        // The normal is that of the first touch or the closest approach, or else of the end.
        let share = select(share_until_touch(sides.offset, travel, sides.radius_sum), 1.0, cuts);
        let swept = sides.offset + share * travel;
        row.normal = select(swept / sqrt(max(squared(swept), TINY)), row.normal, landed);
        row.gap = dot(sides.offset, row.normal) - sides.radius_sum;
    }

    // Gravity closes a contact only if one side is held: two free grains fall alike.
    let fall = dot(plan.gravity, row.normal)
        * (sign(sides.other.inverse_mass) - sign(sides.owner.inverse_mass));
    let closing = -dot(velocity, row.normal);
    let inverse_mass = sides.owner.inverse_mass + sides.other.inverse_mass;
    let falling = sign(sides.owner.inverse_mass) - sign(sides.other.inverse_mass);
    let before = velocity - plan.span * falling * plan.gravity + given.lead * row.normal;
    let lift = given.rise / plan.step;
    // A fixed grain that meets a body counts as one of the mean mass.
    let nonzero = select(inverse_mass, 1.0, inverse_mass == 0.0);
    let contact = NewContact(
        number,
        owner.is_pressed_in && partner.key >= WALL_KEY,
        partner,
        sides,
        row.normal,
        row.gap,
        before,
        closing - given.lead,
        fall,
        lift,
        nonzero,
    );

    impulse.current *= plan.carry;
    if is_expanding() {
        let compressed = load_swept(number, plan.compressed_turn).current;
        impulse.current = expanded(compressed, row.normal, nonzero, restitution_between(sides.materials));
    }
    row.bias = bias_by_models(contact, impulse);
    if cuts {
        // Along the normal of the end, the gap is negative without any overlap.
        row.bias = (row.gap + max(sides.radius_sum - length(sides.offset), 0.0)) / plan.step;
    }
    row.friction = friction_of(sides.materials);
    let attraction = build_models(contact, &impulse);
    impulse.previous = impulse.current;
    store_built_row(number, row, impulse);

    let slip = across(
        contact_velocity(sides.owner, sides.other, row.normal) - sides.drift.velocity, row.normal,
    );
    let parting = row.bias - closing;
    // A nip's load is not the weight of any grains, so it adds nothing to the load depth.
    let load = select(dot(impulse.current, row.normal) - attraction, 0.0, impulse.rebound <= WEDGED);
    // A spring's speed grows with its impulse to the power of 2/3.
    let normal_impulse = dot(impulse.current, row.normal);
    let of_spring = 2.0 / 3.0 * normal_impulse * spring_speed(number, normal_impulse);
    return vec3f(max(parting * parting, squared(slip)), inverse_mass * load * load, of_spring);
}

// Returns the largest of the first that `build_contact` gives, and the sums of the others.
fn build_contacts_of(index: u32, motion: Motion) -> vec3f {
    store_motion(index, motion);
    store_predicted(index, motion);
    let is_pressed_in = HAS_LAWS && spread_nip(index);
    let owner = ContactOwner(index, load_place(index), load_grain(index), motion, is_pressed_in);
    let contacts = load_contact_range(index);
    var measures = vec3f();
    for (var position = contacts.x; position < contacts.y; position++) {
        let own = build_contact(owner, position);
        measures = vec3f(max(measures.x, own.x), measures.yz + own.yz);
    }
    return measures;
}

// One workgroup per tile, one thread per grain.
@compute @workgroup_size(GPU_TILE)
fn build_contacts(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group_id) >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    let index = thread_number(thread);
    var motion = Motion();
    var measures = vec3f();
    if index < plan.grains {
        motion = start_motion(index, load_grain(index));
        measures = build_contacts_of(index, motion);
    }
    let copies = count_copies(lane, index, motion);
    raise_together(TALLY_FREE_SPEED, sqrt(measures.x));
    let sums = workgroup_sum(lane, vec4f(measures.y, f32(copies_moved(copies)), measures.z, 0.0));
    if lane == 0u {
        store_partial(group_number(group_id), vec4f(sums.x, sums.z, 0.0, 0.0));
        atomicAdd(&tally[TALLY_COPIES_MOVED], u32(sums.y));
    }
    check_loops();
}
