// Keeps the contacts' impulses across a search, and gives each new row its slots and its history.
// One thread per grain. CPU twin: `contacts/history.rs`.

// What a loaded contact keeps across a search.
struct ContactMemory {
    impulse: vec3f,
    key: u32,
    normal: vec3f,
    rebound: f32,
}

// Keeps the history of a grain's loaded contacts, which are about to be rebuilt.
@compute @workgroup_size(GPU_TILE)
fn remember_contacts(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let pairs = pairs_of(index);
    var grain = load_grain(index);
    grain.first_memory = pairs.x;
    grain.memories = 0u;
    for (var p = pairs.x; p < pairs.y; p++) {
        let pair = load_pair(p);
        let impulse = load_impulse(pair.row);
        if any(impulse.current != vec3f()) || impulse.rebound != NOT_LANDED {
            let memory =
                ContactMemory(impulse.current, pair.key, load_row(pair.row).normal, impulse.rebound);
            store_memory(pairs.x + grain.memories, memory);
            store_memory_torque(pairs.x + grain.memories, vec4f(torque_of(pair.row), 0.0));
            grain.memories++;
        }
    }
    store_grain(index, grain);
}

// Where `grain` kept the history of `key`, or NONE.
fn find_memory(grain: Grain, key: u32) -> u32 {
    for (var m = grain.first_memory; m < grain.first_memory + grain.memories; m++) {
        if load_memory(m).key == key { return m; }
    }
    return NONE;
}

// The memory of the same wall whose normal is nearest to that of the pair `p`, unless another
// contact is nearer to it. The grain's pairs end at `end`.
fn match_wall_contact(grain: Grain, p: u32, end: u32) -> u32 {
    let key = load_pair(p).key;
    var best = NONE;
    var best_nearness = SAME_CONTACT;
    for (var m = grain.first_memory; m < grain.first_memory + grain.memories; m++) {
        let memory = load_memory(m);
        let nearness = dot(memory.normal, wall_contact_of(p).normal);
        var free = memory.key == key && nearness >= best_nearness;
        for (var rival = end - wall_contact_count(grain); free && rival < end; rival++) {
            free = rival == p
                || load_pair(rival).key != key
                || dot(memory.normal, wall_contact_of(rival).normal) <= nearness;
        }
        if free {
            best = m;
            best_nearness = nearness;
        }
    }
    return best;
}

@compute @workgroup_size(GPU_TILE)
fn fill_rows(thread: Thread) {
    if thread_number(thread) >= plan.grains { return; }
    let owner = load_grain(thread_number(thread));
    let pairs = pairs_of(thread_number(thread));
    for (var p = pairs.x; p < pairs.y; p++) {
        let pair = load_pair(p);
        var slot = select(pair.other % GPU_TILE, WALL_SLOT, pair.other == NONE);
        if is_foreign(pair, group_number(thread.group)) {
            slot = GPU_TILE + pair.entry;
        }
        var m = find_memory(owner, pair.key);
        var sign = 1.0;
        if p >= pairs.y - wall_contact_count(owner) {
            m = match_wall_contact(owner, p, pairs.y);
        } else if m == NONE && pair.key < WALL_KEY {
            m = find_memory(load_grain(pair.other), owner.id);
            sign = -1.0;
        }
        var memory = ContactMemory(vec3f(), NONE, vec3f(), NOT_LANDED);
        var torque = vec3f();
        if m != NONE {
            memory = load_memory(m);
            torque = sign * load_memory_torque(m).xyz;
        }
        let row_slots = thread.lane + GPU_TILE * slot;
        store_row(pair.row, Row(sign * memory.normal, 0.0, row_slots, 0.0, 0.0, p));
        store_impulse(
            pair.row, Impulse(sign * memory.impulse, memory.rebound, vec3f(), NOT_LANDED),
        );
        set_torque(pair.row, torque);
        store_collision_sum(pair.row, CollisionSum());
    }
    check_loops();
}
