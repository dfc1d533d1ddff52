// Finds the contacts of the listed pairs of shapes as a step begins, and keeps what they did in it.
// CPU twin: `machines/collision/` in `granum-engine`.

// A contact of the last step. Its point and normal are in its first body's axes.
struct BodyMemory {
    point: vec3f,
    gap: f32,
    normal: vec3f,
    rebound: f32,
    impulse: vec3f,
    spare: u32,
}

fn is_faceted(shape: CollisionShape) -> bool {
    return radius_of(shape) == 0.0;
}

// Gives the spots that continue one of the `memories` the merit of persistence. The first body has
// these `axes`.
fn weigh_spots(memories: vec2u, axes: mat3x3f) {
    for (var n = 0u; n < manifold.count; n++) {
        let point = spots[n].point * axes;
        var is_same = false;
        for (var m = memories.x; m < memories.y; m++) {
            is_same |= distance(load_body_memory(m).point, point) < UNMOVED * manifold.thickness;
        }
        merits[n] = select(1.0, PERSISTENCE, is_same);
    }
}

// Gives each old contact's history to the nearest chosen one, so that the impulses and the stored
// energies keep their sums. The contacts of the chosen start at `first`.
fn inherit_histories(memories: vec2u, axes: mat3x3f, first: u32) {
    for (var m = memories.x; m < memories.y; m++) {
        let memory = load_body_memory(m);
        let normal = axes * memory.normal;
        var nearest = NONE;
        var least = UNBOUNDED;
        for (var n = 0u; n < chosen_count; n++) {
            let spot = spots[chosen[n]];
            let apart = distance(spot.point, axes * memory.point)
                + manifold.thickness * distance(spot.normal, normal);
            if dot(spot.normal, normal) > SAME_SIDE && apart < least {
                nearest = n;
                least = apart;
            }
        }
        if nearest != NONE {
            var impulse = load_body_impulse(first + nearest);
            impulse.current += memory.impulse;
            impulse.rebound = combined_rebound(impulse.rebound, memory.rebound);
            store_body_impulse(first + nearest, impulse);
        }
    }
}

// The contact of a `spot` between two shapes, whose owners are at `home` and `away`. Its second lever
// on a wall leads from the wall's centre of torque.
fn contact_at(spot: Spot, second_owner: u32, home: Placement, away: Placement) -> BodyContact {
    var contact = BodyContact();
    contact.normal = spot.normal;
    contact.gap = spot.gap;
    contact.thickness = manifold.thickness;
    let is_on_wall = second_owner >= uniforms.bodies;
    contact.second_body = select(second_owner, NONE, is_on_wall);
    contact.wall = select(NONE, second_owner - uniforms.bodies, is_on_wall);
    contact.first_lever = spot.point - f32(!is_on_wall) * spot.gap / 2.0 * spot.normal;
    contact.second_lever = seen_from(away.anchor, away.offset, Point(home.anchor, home.offset))
        + contact.first_lever;
    if is_on_wall {
        contact.second_lever += frames[contact.wall].arm - frames[contact.wall].torque_center;
    }
    return contact;
}

// One thread per pair of shapes.
@compute @workgroup_size(GPU_TILE)
fn find_body_contacts(thread: Thread) {
    let number = thread_number(thread);
    let is_listed = atomicLoad(&tally[TALLY_SHAPES_MOVED]) == 0u;
    if plan.seeks_body_contacts == 0u || !is_listed || number >= uniforms.shape_pairs { return; }
    var pair = load_shape_pair(number);
    let home = load_placement(load_collision_shape(pair.first).owner);
    let away = load_placement(load_collision_shape(pair.second).owner);
    let first = shape_seen_from(home.anchor, home.offset, load_collision_shape(pair.first), home);
    let second = shape_seen_from(home.anchor, home.offset, load_collision_shape(pair.second), away);
    let thickness = min(first.thickness, second.thickness);
    manifold = Manifold(home.leeway + away.leeway, thickness, home.sway + away.sway, 0.0, 0u, UNBOUNDED);
    if away.is_present != 0u {
        let last = home.axes * load_body_memory(pair.memories.x).normal;
        add_shapes(first, second, select(vec3f(), last, pair.memories.x < pair.memories.y));
    }

    weigh_spots(pair.memories, home.axes);
    let is_thin = is_faceted(first) && is_faceted(second)
        && min(extent_of(first), extent_of(second)) > THIN * thickness;
    let tipping = reduce_spots(is_thin, UNLISTED_SHARE * uniforms.overlap_limit * thickness);
    pair.contacts = vec2u();
    if chosen_count > 0u {
        pair.contacts = atomicAdd(&tally[TALLY_BODY_CONTACTS], chosen_count) + vec2u(0u, chosen_count);
    }
    store_shape_pair(number, pair);
    if pair.contacts.y > uniforms.body_contact_capacity { return; }

    for (var n = 0u; n < chosen_count; n++) {
        let spot = spots[chosen[n]];
        var contact = contact_at(spot, second.owner, home, away);
        contact.first_body = first.owner;
        contact.friction = pair.surface.x;
        let other = ShapeSide(second, flipped(spot).point, spot.normal);
        let radius = set_curvature(&contact, ShapeSide(first, spot.point, -spot.normal), other, tipping);
        contact.model_parameters = body_model_parameters(pair.surface.yzw, radius);
        var impulse = BodyImpulse();
        impulse.rebound = NOT_LANDED;
        impulse.first_gap = spot.gap;
        store_body_contact(pair.contacts.x + n, contact);
        store_body_impulse(pair.contacts.x + n, impulse);
        note_deepest_pair(number, -spot.gap / thickness);
    }
    inherit_histories(pair.memories, home.axes, pair.contacts.x);
    check_loops();
}

// Whether the pass that is being committed is the last of a step whose contacts were found here.
fn ends_found_contacts() -> bool {
    return uniforms.finds_body_contacts != 0u && plan.kind != PASS_SEPARATION
        && begins_step(pass_after(plan.kind));
}

// One thread per pair of shapes.
@compute @workgroup_size(GPU_TILE)
fn remember_body_contacts(thread: Thread) {
    let number = thread_number(thread);
    if number >= uniforms.shape_pairs { return; }
    var pair = load_shape_pair(number);
    log_deepest_pair(number, pair);
    if !ends_found_contacts() { return; }
    for (var n = pair.contacts.x; n < pair.contacts.y; n++) {
        let contact = load_body_contact(n);
        let impulse = load_body_impulse(n);
        let axes = load_placement(contact.first_body).axes;
        let gap = impulse.first_gap;
        let point = contact.first_lever + f32(contact.wall == NONE) * gap / 2.0 * contact.normal;
        let normal = contact.normal * axes;
        store_body_memory(n, BodyMemory(point * axes, gap, normal, impulse.rebound, impulse.current, 0u));
    }
    pair.memories = pair.contacts;
    store_shape_pair(number, pair);
}

// The impulse of a link's contacts on one of its owners, and their moment about its centre.
fn load_of_link(link: OwnerLink, owner: u32) -> Twist {
    var sum = Twist();
    for (var item = max(link.item, uniforms.joints); item < link.end_item; item++) {
        let contacts = load_shape_pair(item - uniforms.joints).contacts;
        for (var n = contacts.x; n < contacts.y; n++) {
            let contact = load_body_contact(n);
            let impulse = load_body_impulse(n);
            let is_first = contact.first_body == owner;
            let lever = select(contact.second_lever, contact.first_lever, is_first);
            let on_first = Twist(impulse.current, impulse.torque);
            sum = plus(sum, select(-1.0, 1.0, is_first), applied_at(on_first, lever));
        }
    }
    return sum;
}

// The work of a wall's belt on the contacts of a link.
fn belt_work(link: OwnerLink, wall: u32) -> f32 {
    var work = 0.0;
    for (var item = max(link.item, uniforms.joints); item < link.end_item; item++) {
        let contacts = load_shape_pair(item - uniforms.joints).contacts;
        for (var n = contacts.x; n < contacts.y; n++) {
            work += dot(load_body_impulse(n).current, belt_velocity(frames[wall], load_body_contact(n).normal));
        }
    }
    return work;
}

// Adds the contacts' impulses to those of the grains in the step's record. One workgroup per owner.
@compute @workgroup_size(STRIPES)
fn log_body_contacts(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if !ends_found_contacts() || number >= uniforms.bodies + uniforms.walls { return; }
    let links = load_owner(number).links;
    var sum = Twist();
    var work = Twist();
    for (var n = links.x + lane; n < links.y; n += STRIPES) {
        sum = plus(sum, 1.0, load_of_link(load_owner_link(n), number));
        if HAS_DRIFT && number >= uniforms.bodies {
            work.linear.x += belt_work(load_owner_link(n), number - uniforms.bodies);
        }
    }
    sum = sum_stripes(lane, sum);
    workgroupBarrier();
    work = sum_stripes(lane, work);
    if lane != 0u { return; }
    store_last_placement(number, load_placement(number));
    if number < uniforms.bodies {
        let entry = plan.log_entry * uniforms.bodies + number;
        store_body_log(entry, plus(load_body_log(entry), 1.0, sum));
    } else if counts_machines() {
        let entry = plan.log_entry * uniforms.walls + number - uniforms.bodies;
        var load = load_wall_log(entry);
        load.linear += vec4f(sum.linear, 0.0);
        load.angular += vec4f(sum.angular, 0.0);
        store_wall_log(entry, load);
        store_work_log(entry, load_work_log(entry) + work.linear.x);
    }
}
