// A contact as a row of the solve, and how rows lie in memory. Host twin: `protocol/rows.rs`.
//
// A row takes four pairs of words, as does its impulse, and a sweep needs only the first three. So
// a block of ROW_BLOCK rows keeps all its first pairs together, then all its second, and so on.

// What a sweep needs of a contact. Rows lie tile by tile, and in a tile colour by colour.
struct Row {
    normal: vec3f,           // towards the owner
    bias: f32,               // the closing speed that is allowed
    slots: u32,              // the owner's slot in the tile, plus GPU_TILE times the other's
    friction: f32,
    gap: f32,
    pair: u32,
}

// A row's impulse on its owner, in world axes.
struct Impulse {
    current: vec3f,
    rebound: f32,            // the models' state from step to step, or NOT_LANDED
    previous: vec3f,         // before the last sweep
    next_rebound: f32,       // what `rebound` becomes if this step loads the contact
}

// Stands for the other slot of a row whose other side is no grain.
const WALL_SLOT = NONE / GPU_TILE;

fn owner_slot(row: Row) -> u32 {
    return row.slots % GPU_TILE;
}

fn other_slot(row: Row) -> u32 {
    return row.slots / GPU_TILE;
}

fn word_pair(number: u32, pair: u32) -> u32 {
    return (4u * (number / ROW_BLOCK) + pair) * ROW_BLOCK + number % ROW_BLOCK;
}

fn load_row(number: u32) -> Row {
    let a = bitcast<vec2f>(load_row_words(word_pair(number, 0u)));
    let b = bitcast<vec2f>(load_row_words(word_pair(number, 1u)));
    let c = load_row_words(word_pair(number, 2u));
    let d = load_row_words(word_pair(number, 3u));
    return Row(vec3f(a, b.x), b.y, c.x, bitcast<f32>(c.y), bitcast<f32>(d.x), d.y);
}

fn store_row(number: u32, row: Row) {
    store_row_words(word_pair(number, 0u), bitcast<vec2u>(row.normal.xy));
    store_row_words(word_pair(number, 1u), bitcast<vec2u>(vec2f(row.normal.z, row.bias)));
    store_row_words(word_pair(number, 2u), vec2u(row.slots, bitcast<u32>(row.friction)));
    store_row_words(word_pair(number, 3u), vec2u(bitcast<u32>(row.gap), row.pair));
}

fn load_impulse(number: u32) -> Impulse {
    let a = load_impulse_words(word_pair(number, 0u));
    let b = load_impulse_words(word_pair(number, 1u));
    let c = load_impulse_words(word_pair(number, 2u));
    let d = load_impulse_words(word_pair(number, 3u));
    return Impulse(vec3f(a, b.x), d.x, vec3f(b.y, c), d.y);
}

// Stores only what a sweep changes.
fn store_swept(number: u32, impulse: Impulse) {
    store_impulse_words(word_pair(number, 0u), impulse.current.xy);
    store_impulse_words(word_pair(number, 1u), vec2f(impulse.current.z, impulse.previous.x));
    store_impulse_words(word_pair(number, 2u), impulse.previous.yz);
}

fn store_impulse(number: u32, impulse: Impulse) {
    store_swept(number, impulse);
    store_impulse_words(word_pair(number, 3u), vec2f(impulse.rebound, impulse.next_rebound));
}
