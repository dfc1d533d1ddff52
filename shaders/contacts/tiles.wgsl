// The tiles, and the way from a row to the two sides of its contact.
//
// A grain's contacts are a range of `contact_row`, which holds the numbers of their rows: first
// those with grains, then the supplied ones, then those with walls and of convex pairs.

// GPU_TILE grains in sorted order, and the active contacts that they own. Its slots are its own
// grains, then its copies of the grains of other tiles, which are called foreign.
struct Tile {
    first_row: u32,
    end_row: u32,
    first_foreign: u32,
    foreign_copies: u32,
}

// The other side of a contact.
struct Partner {
    other: u32,              // the index of a grain, or NONE
    key: u32,                // as in `Row`
    wall: u32,               // the number of a wall or part, if it is no grain
}

// The index of the grain in a slot of the tile of this `number`, or NONE for WALL_SLOT.
fn grain_in_slot(number: u32, slot: u32) -> u32 {
    if slot < GPU_TILE { return number * GPU_TILE + slot; }
    if slot == WALL_SLOT { return NONE; }
    return load_foreign_copy(load_tile(number).first_foreign + slot - GPU_TILE).grain;
}

fn partner_of(tile: u32, row: Row) -> Partner {
    return Partner(grain_in_slot(tile, other_slot(row)), row.key, row.slots / GPU_TILE - WALL_SLOT);
}

// The partner in a row that the grain at `owner` owns.
fn partner_in(owner: u32, number: u32) -> Partner {
    return partner_of(owner / GPU_TILE, load_row(number));
}

// Whether no contact with a wall comes before a grain's contact with this `partner`.
fn precedes_walls(partner: Partner) -> bool {
    return !HAS_CONVEX && partner.key < WALL_KEY;
}

// Where a grain's contacts start and end. Past the last grain there are none.
fn contacts_of(grain: u32) -> vec2u {
    if grain >= plan.grains { return vec2u(); }
    return load_contact_range(grain);
}
