// Gives each pair's row its slots, and the history that it kept across the search.
// One thread a grain. CPU twin: `memory.rs`.

// Where `grain` kept the history of `key`, or NONE.
fn find_memory(grain: Grain, key: u32) -> u32 {
    for (var m = grain.first_memory; m < grain.first_memory + grain.memories; m++) {
        if load_memory(m).key == key {
            return m;
        }
    }
    return NONE;
}

// Contacts with a wall match by nearest normal. The grain's pairs end at `end`, with its touches.
fn match_touch(grain: Grain, p: u32, end: u32) -> u32 {
    let key = load_pair(p).key;
    var best = NONE;
    var best_nearness = SAME_CONTACT;
    for (var m = grain.first_memory; m < grain.first_memory + grain.memories; m++) {
        let memory = load_memory(m);
        let nearness = dot(memory.normal, load_touch(p).normal);
        var free = memory.key == key && nearness >= best_nearness;
        for (var rival = end - touches_of(grain); free && rival < end; rival++) {
            free = rival == p
                || load_pair(rival).key != key
                || dot(memory.normal, load_touch(rival).normal) <= nearness;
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
        var slot = select(pair.other % GPU_TILE, STILL, pair.other == NONE);
        if is_ghost(pair, group_number(thread.group)) {
            slot = GPU_TILE + pair.entry;
        }
        var m = find_memory(owner, pair.key);
        var sign = 1.0;
        if p >= pairs.y - touches_of(owner) {
            m = match_touch(owner, p, pairs.y);
        } else if m == NONE && pair.key < WALL_KEY {
            m = find_memory(load_grain(pair.other), owner.id);
            sign = -1.0;
        }
        var memory = Memory(vec3f(), NONE, vec3f(), NOT_LANDED);
        var turning = Turning();
        if m != NONE {
            memory = load_memory(m);
            turning.torque = sign * load_memory_torque(m).xyz;
        }
        let row_slots = thread.lane + GPU_TILE * slot;
        store_row(pair.row, Row(sign * memory.normal, 0.0, row_slots, 0.0, 0.0, p));
        store_impulse(
            pair.row,
            Impulse(sign * memory.impulse, memory.rebound, vec3f(), NOT_LANDED),
        );
        store_turning(pair.row, turning);
        store_impact(pair.row, Impact());
    }
    check_loops();
}
