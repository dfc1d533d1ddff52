// Gives a row to each contact that may close in this step: the pairs whose envelopes touch, the
// supplied contacts, and those with walls. One workgroup per tile, one thread per grain.
// CPU twin: `contacts/activate_contacts.rs`.
//
// A thread goes through its grain's active contacts several times: to find their slots, to colour
// them, and to fill their rows. Meanwhile `contact_row` holds a note on each.

// In a note the colour lies below this, and the slot of a foreign grain above.
const NOTED_SLOT = 2u * COLOURS;
// The flag that this contact was the first to name its foreign grain, and so makes its copy.
const MAKES_COPY = 1u << 31u;

// A walk over a grain's active contacts, by what is left of each kind.
struct ContactWalk {
    owner: u32,
    pairs: vec2u,
    supplied: vec2u,
    first_supplied: u32,
    wall_contacts: u32,
    count: u32,              // of all its active contacts
}

struct ActiveContact {
    partner: Partner,
    wall_contact: u32,       // its number in `wall_contact`, or NONE
}

// The slot of a contact's `other` grain in this `tile`, once the contact's `note` has it.
fn slot_of(other: u32, tile: u32, note: u32) -> u32 {
    return select(other % GPU_TILE, (note & ~MAKES_COPY) / NOTED_SLOT, is_foreign(other, tile));
}

// Whether two grains may meet in this step. Their skins touch if their envelopes do.
fn envelopes_touch(place: Place, grain: Grain, other: u32) -> bool {
    let near = load_place(other);
    let theirs = load_grain(other);
    let reach = place.radius + grain.envelope + near.radius + theirs.envelope;
    return squared(between(place, near) + (grain.moved - theirs.moved)) < reach * reach;
}

fn may_meet(owner: u32, other: u32) -> bool {
    return envelopes_touch(load_place(owner), load_grain(owner), other) && !is_gone(load_grain(other));
}

// Flags a grain's active pairs, and begins a walk over all its active contacts.
fn find_active(owner: u32) -> ContactWalk {
    if owner >= plan.grains { return ContactWalk(); }
    let grain = load_grain(owner);
    if is_gone(grain) { return ContactWalk(); }
    let place = load_place(owner);
    let pairs = load_pair_range(owner);
    let supplied = supplied_for(grain.id);
    let wall_contacts = wall_contact_count(owner);
    var count = wall_contacts;
    for (var p = pairs.x; p < pairs.y; p++) {
        let pair = load_pair(p);
        let other = pair & ~ACTIVE_PAIR;
        let is_active = envelopes_touch(place, grain, other) && !is_gone(load_grain(other))
            && !is_convex_pair(grain, other);
        if is_active != (pair != other) {
            store_pair(p, pair ^ ACTIVE_PAIR);
        }
        count += u32(is_active);
    }
    for (var n = supplied.x; n < supplied.y; n++) {
        count += u32(is_supplied_active(load_supplied(n)));
    }
    // Each may need a slot.
    if count >= WALL_SLOT / GPU_TILE {
        raise(TALLY_FAULT, FAULT_CROWDED);
        return ContactWalk();
    }
    return ContactWalk(owner, pairs, supplied, supplied.x, wall_contacts, count);
}

// It may be called `count` times.
fn next_contact(walk: ptr<function, ContactWalk>) -> ActiveContact {
    while (*walk).pairs.x < (*walk).pairs.y {
        let pair = load_pair((*walk).pairs.x);
        (*walk).pairs.x++;
        if pair >= ACTIVE_PAIR {
            let other = pair - ACTIVE_PAIR;
            return ActiveContact(Partner(other, load_grain(other).id, NONE), NONE);
        }
    }
    while (*walk).supplied.x < (*walk).supplied.y {
        let contact = load_supplied((*walk).supplied.x);
        let key = SUPPLIED_KEY + (*walk).supplied.x - (*walk).first_supplied;
        (*walk).supplied.x++;
        if is_supplied_active(contact) {
            return ActiveContact(Partner(supplied_other(contact), key, contact.wall), NONE);
        }
    }
    (*walk).wall_contacts--;
    let number = wall_contact_number((*walk).owner, (*walk).wall_contacts);
    return ActiveContact(partner_in_chain(load_wall_contact(number)), number);
}

// Replaces a grain's notes, which start at `first`, by the numbers of the rows, and fills those.
fn fill_rows(number: u32, tile: Tile, lane: u32, contacts: ContactWalk, first: u32, first_uncoloured: u32) {
    var walk = contacts;
    var next_uncoloured = first_uncoloured;
    for (var position = first; position < first + contacts.count; position++) {
        let contact = next_contact(&walk);
        let other = contact.partner.other;
        let note = load_contact_row(position);
        let slot = select(slot_of(other, number, note), WALL_SLOT + contact.partner.wall, other == NONE);
        if note >= MAKES_COPY {
            link_foreign_copy(tile.first_foreign + slot - GPU_TILE, other, number);
        }
        var row = next_uncoloured;
        if note % NOTED_SLOT < COLOURS {
            row = coloured_row(note % NOTED_SLOT, lane);
        } else {
            next_uncoloured++;
        }
        store_contact_row(position, tile.first_row + row);
        fill_row(tile.first_row + row, lane + GPU_TILE * slot, contacts.owner, contact);
    }
}

// A tile whose contacts do not fit goes on without any, since FXC refuses barriers after a return that
// depends on data. The host then grows the arrays, and it runs again.
@compute @workgroup_size(GPU_TILE)
fn activate_contacts(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if number >= plan.tiles { return; }
    let owner = number * GPU_TILE + lane;
    var contacts = ContactWalk();
    if atomicLoad(&tally[TALLY_WALL_CONTACTS]) <= uniforms.wall_contact_capacity {
        contacts = find_active(owner);
    }
    let first = reserve(lane, contacts.count, TALLY_CONTACTS);
    let rows = workgroupUniformLoad(&reserved);
    contacts.count *= u32(rows.y <= uniforms.contact_capacity);

    let foreign = assign_foreign_slots(number, lane, contacts, first);
    contacts.count *= u32(foreign.y <= uniforms.foreign_capacity);

    let tile = Tile(rows.x, rows.y, foreign.x, foreign.y - foreign.x);
    let uncoloured = assign_colours(number, tile, lane, contacts, first);
    let first_uncoloured = lay_out_colours(number, lane, rows.x, uncoloured);
    if lane == 0u {
        store_tile(number, tile);
    }
    fill_rows(number, tile, lane, contacts, first, first_uncoloured);
    store_slot(owner, uncounted_slot(is_touched(lane)));
    if owner < plan.grains {
        store_contact_range(owner, vec2u(first, first + contacts.count));
        if HAS_COLLISIONS {
            start_flight(owner);
        }
    }
    check_loops();
}
