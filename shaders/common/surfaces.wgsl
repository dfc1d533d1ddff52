// The contact properties of two materials. CPU twin: `Surface::between` in the model.
//
// The tables have a row for a grain's material and a column for a wall's or body's. Two grains
// take the smaller of the two entries that their materials have.

// The same entry twice, unless the other side is a grain.
fn surface_entries(owner: Grain, pair: Pair) -> vec2u {
    let materials = vec2u(material_of(owner), pair.partner % MAX_MATERIALS);
    let entries = materials * MAX_MATERIALS + materials.yx;
    return select(entries, entries.xx, pair.other == NONE);
}

// Friction, restitution, rolling friction and twisting friction.
fn surface_between(entries: vec2u) -> vec4f {
    return min(surfaces[entries.x], surfaces[entries.y]);
}

// The pull-off force for a unit of reduced radius.
fn adhesion_between(entries: vec2u) -> f32 {
    let first = adhesions[entries.x / 4u][entries.x % 4u];
    return min(first, adhesions[entries.y / 4u][entries.y % 4u]);
}

// The crushing strength, or UNLIMITED. That table follows the one of adhesions.
fn strength_between(entries: vec2u) -> f32 {
    return adhesions[(MAX_MATERIALS * MAX_MATERIALS + entries.x) / 4u][entries.x % 4u];
}
