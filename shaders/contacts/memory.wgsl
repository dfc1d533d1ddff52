// Keeps the contacts' history while the rows are laid out anew. CPU twin: `contacts/history.rs`.

// What a loaded contact keeps from one attempt at a step to the next.
struct ContactMemory {
    impulse: vec3f,
    key: u32,
    normal: vec3f,
    rebound: f32,
}

// Keeps the history of the loaded contacts of the grain at `index`, and notes in it where that lies.
fn remember_contacts(index: u32, grain: ptr<function, Grain>) {
    let contacts = load_contact_range(index);
    var end = contacts.x;
    for (var position = contacts.x; position < contacts.y; position++) {
        let number = load_contact_row(position);
        let row = load_row(number);
        let impulse = load_impulse(number);
        let rebound = rebound_with_wedge(row, impulse);
        let collisions = load_collision_sum(number);
        let keeps_collisions = is_extra(plan.kind) && any(collisions.impulse != vec3f());
        let bond = load_bond(number);
        if any(impulse.current != vec3f()) || rebound != NOT_LANDED || keeps_collisions || bond > 0.0 {
            store_memory_bond(end, bond);
            store_memory(end, ContactMemory(impulse.current, row.key, mark_with(row.normal, load_row_shifts(number)), rebound));
            store_memory_torque(end, vec4f(torque_of(number), 0.0));
            store_memory_collisions(end, collisions);
            end++;
        }
    }
    (*grain).memories = vec2u(contacts.x, end);
}

// Where the history of `key` lies among these `memories`, or NONE.
fn find_memory(memories: vec2u, key: u32) -> u32 {
    for (var m = memories.x; m < memories.y; m++) {
        if load_memory(m).key == key { return m; }
    }
    return NONE;
}

fn mark_in_chain(number: u32) -> vec3f {
    return mark_with(load_wall_contact(number).normal, load_found_shifts(number));
}

// Of the `memories` with this `key`, the one whose mark times `sign` is nearest to that of the contact of
// this `number` in the `owner`'s chain, unless another of its contacts is nearer to it.
fn match_in_chain(owner: u32, number: u32, memories: vec2u, key: u32, sign: f32) -> u32 {
    let contact = load_wall_contact(number);
    var best = NONE;
    var best_merit = SAME_CONTACT;
    for (var m = memories.x; m < memories.y; m++) {
        let memory = load_memory(m);
        if memory.key != key { continue; }
        let nearness = sign * dot(memory.normal, mark_in_chain(number));
        // The points of a convex grain shift as it is crushed, and its nip goes on in the nearest.
        let merit = nearness + select(0.0, NIP_PRIORITY, memory.rebound <= NIPPED && is_shifted(load_found_shifts(number)));
        var free = merit >= best_merit;
        for (var n = load_last_wall_contact(owner); free && n != NONE; n = load_wall_contact(n).earlier) {
            let rival = load_wall_contact(n);
            let is_apart = rival.wall != contact.wall || (rival.wall == NONE && rival.triangle != contact.triangle);
            free = n == number || is_apart || sign * dot(memory.normal, mark_in_chain(n)) <= nearness;
        }
        if free {
            best = m;
            best_merit = merit;
        }
    }
    return best;
}

// Where the history of the `owner`'s `contact` lies among `memories` with this `key`, or NONE.
fn recall(owner: u32, contact: ActiveContact, memories: vec2u, key: u32, sign: f32) -> u32 {
    if contact.wall_contact == NONE { return find_memory(memories, key); }
    return match_in_chain(owner, contact.wall_contact, memories, key, sign);
}

// Starts the row of this `number` with its `slots`, and with the history of its contact.
fn fill_row(number: u32, slots: u32, owner: u32, contact: ActiveContact) {
    let grain = load_grain(owner);
    let key = contact.partner.key;
    var m = recall(owner, contact, grain.memories, key, 1.0);
    var sign = 1.0;
    // A search may give a pair to its other grain.
    if m == NONE && key < WALL_KEY && plan.is_prepared != 0u {
        m = recall(owner, contact, load_grain(contact.partner.other).memories, grain.id, -1.0);
        sign = -1.0;
    }
    var memory = ContactMemory(vec3f(), NONE, vec3f(), NOT_LANDED);
    var torque = vec3f();
    var bond = 0.0;
    var collisions = CollisionSum();
    if m != NONE {
        memory = load_memory(m);
        torque = sign * load_memory_torque(m).xyz;
        bond = load_memory_bond(m);
    }
    if m != NONE && is_extra(plan.kind) {
        collisions = load_memory_collisions(m);
        collisions.impulse *= sign;
        collisions.torque *= sign;
    }
    let impulse = sign * memory.impulse;
    start_row(number, slots, ContactMemory(impulse, key, sign * memory.normal, memory.rebound));
    var shifts = ContactShifts();
    if contact.wall_contact != NONE {
        shifts = load_found_shifts(contact.wall_contact);
    }
    store_row_shifts(number, shifts);
    set_torque(number, torque);
    store_bond(number, bond);
    store_collision_sum(number, collisions);
    if is_extra(plan.kind) {
        store_saved_impulse(number, Twist(impulse, torque));
    }
}
