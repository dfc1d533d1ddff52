// The contact parameters of two materials. The host declares `NAME_between(entries)` for each, from
// `protocol/models.rs`.
//
// The tables have a row for a grain's material and a column for a wall's or body's. Two grains take
// the smaller of the two entries that their materials have.

// A pair's two entries in those tables. They are the same, unless the other side is a grain.
fn surface_entries(owner: Grain, pair: Pair) -> vec2u {
    let materials = vec2u(material_of(owner), pair.partner % MAX_MATERIALS);
    let entries = materials * MAX_MATERIALS + materials.yx;
    return select(entries, entries.xx, pair.other == NONE);
}
