// Lists the pairs that each grain owns: grains whose skins touch its own, and the contacts supplied
// for it. One thread per grain. CPU twin: `broad_phase/find_pairs.rs`.
//
// The grain on the finer level owns a pair, or on one level the earlier, so that a large grain
// never has to search among many small ones. The search runs twice: to count, and to list.

// A candidate contact, stored with the grain that owns it. Each grain's pairs lie together, in the
// order of the grains.
struct Pair {
    other: u32,              // the index of a grain, or NONE
    key: u32,                // names the other side across searches: a grain's id, or see WALL_KEY
    partner: u32,            // the other's material, plus MAX_MATERIALS times its wall's number
    entry: u32,              // a place in `foreign_table`, later a foreign copy; or a triangle
    colour: u32,
    row: u32,
}

fn wall_of(pair: Pair) -> u32 {
    return pair.partner / MAX_MATERIALS;
}

// Where a grain's pairs start and end. Past the last grain that was searched there are none.
fn pairs_of(grain: u32) -> vec2u {
    return vec2u(load_counter(min(grain, plan.listed)), load_counter(min(grain + 1u, plan.listed)));
}

// A contact that the user's program has supplied.
struct SuppliedContact {
    normal: vec3f,
    gap: f32,
    grain: u32,              // an id
    other: u32,              // an id, or NONE
    partner: u32,            // against a wall, as in `Pair`
    pair: u32,
}

// Counts a pair in `pairs.x`, and writes it if that is below `pairs.y`.
fn add_pair(pairs: ptr<function, vec2u>, other: u32) {
    if (*pairs).x < (*pairs).y {
        store_pair((*pairs).x, Pair(other, NONE, NONE, NONE, 0u, 0u));
    }
    (*pairs).x++;
}

// False while the search only counts.
fn is_listing() -> bool {
    return plan.scan_length == 0u;
}

// Whether `other` makes a pair with this image of a grain. Only the nearest image counts.
fn is_partner(owner: u32, place: Place, image: vec3i, other: u32, walk: CellWalk) -> bool {
    let near = load_place(other);
    return within_reach(place, near) && cell_holds(walk, near)
        && (!PERIODIC || all(
            image_of(seen_from(place.anchor, place.offset, point_of(near, vec3f()))) == image
        ))
        && (!HAS_CLUMPS || (load_grain(owner).id ^ load_grain(other).id) >= uniforms.stride)
        && (!ON_RANKS || !is_ghost(load_grain(owner)) || !is_ghost(load_grain(other)))
        && (!HAS_FIXED || load_grain(owner).inverse_mass + load_grain(other).inverse_mass > 0.0);
}

// Writes pairs from `room.x` on while they stay below `room.y`, and returns how many there are.
// Counting and listing share this one loop, so that they cannot round differently.
fn search_pairs(owner: u32, room: vec2u) -> u32 {
    var pairs = room;
    let place = load_place(owner);
    let own_level = level_of(reach_of(place), plan.cell);
    for (var level = own_level; level <= plan.top_level; level++) {
        let first = select(0u, owner + 1u, level == own_level);
        let span = span_of(reach_of(place), level);
        let images = images_of(place, span);
        for (var n = 0; n < images.total; n++) {
            let image = image_number(images, n);
            var walk = walk_around(place, image, span, level);
            for (; is_walking(walk); walk = walk_on(walk)) {
                let grains = grains_at(walk);
                for (var other = max(grains.x, first); other < grains.y; other++) {
                    if is_partner(owner, place, image, other, walk) {
                        add_pair(&pairs, other);
                    }
                }
            }
        }
    }
    return pairs.x - room.x;
}

// Where the contacts supplied for the grain of this id start.
fn first_supplied(id: u32) -> u32 {
    var range = vec2u(0u, uniforms.supplied);
    while range.x < range.y {
        let middle = (range.x + range.y) / 2u;
        range = select(
            vec2u(range.x, middle), vec2u(middle + 1u, range.y), load_supplied(middle).grain < id,
        );
    }
    return range.x;
}

fn supplied_for(owner: u32) -> vec2u {
    if uniforms.supplied == 0u { return vec2u(); }
    let id = load_grain(owner).id;
    return vec2u(first_supplied(id), first_supplied(id + 1u));
}

// Runs before the scan to count, and after it to list.
@compute @workgroup_size(GPU_TILE)
fn find_pairs(thread: Thread) {
    let owner = thread_number(thread);
    if owner >= plan.grains { return; }
    var room = vec2u();
    if is_listing() {
        room = pairs_of(owner);
    }
    let found = search_pairs(owner, room);
    if !is_listing() {
        let supplied = supplied_for(owner);
        store_counter(owner, found + supplied.y - supplied.x);
    }
    if found > MAX_OWNED_PAIRS {
        raise(TALLY_FAULT, FAULT_CROWDED);
    }
    check_loops();
}

// Appends the supplied contacts, and gives each pair of grains its key and partner.
@compute @workgroup_size(GPU_TILE)
fn name_pairs(thread: Thread) {
    let owner = thread_number(thread);
    if owner >= plan.grains { return; }
    let pairs = pairs_of(owner) - vec2u(0u, wall_contact_count(load_grain(owner)));
    let supplied = supplied_for(owner);
    let found_end = pairs.y - (supplied.y - supplied.x);
    for (var p = pairs.x; p < pairs.y; p++) {
        var pair = load_pair(p);
        if p >= found_end {
            let rank = p - found_end;
            var contact = load_supplied(supplied.x + rank);
            contact.pair = p;
            store_supplied(supplied.x + rank, contact);
            pair = Pair(
                index_or_none(contact.other), SUPPLIED_KEY + rank, contact.partner, NONE, 0u, 0u,
            );
        }
        if pair.other != NONE {
            let other = load_grain(pair.other);
            pair.key = select(pair.key, other.id, p < found_end);
            pair.partner = material_of(other);
        }
        store_pair(p, pair);
    }
    check_loops();
}

fn index_or_none(id: u32) -> u32 {
    if id == NONE { return NONE; }
    return load_index_of(id);
}
