// What the device arrays hold, in the scene's internal units.
//
// The host puts two things before these files: the shared constants, and for each array NAME the
// functions `load_NAME(i)` and `store_NAME(i, value)`, which hide its split over bindings.

// Fixed for a batch of work.
struct Params {
    gravity: vec3f,
    radius: f32,             // the mean
    pause: vec2u,            // start no step at or after this tick; low word first
    end: vec2u,              // land on this tick
    rest_step: f32,
    rest_speed: f32,
    tick: f32,
    step_share: f32,
    overlap_limit: f32,
    slop: f32,
    omega: f32,
    lambda: f32,
    tolerance: f32,
    settled_change: f32,
    sweeps_per_depth: f32,
    top_speed: f32,          // at the start
    min_sweeps: u32,
    max_sweeps: u32,
    fixed_step: u32,
    jacobi: u32,
    relaxed: u32,
    overlapping: u32,        // at the start
    grains: u32,
    tiles: u32,
    bucket_bits: u32,
    faces: u32,
    walls: u32,
    supplied: u32,
    supplies: u32,           // how often the supplied contacts were replaced
    pair_room: u32,
    ghost_room: u32,
    two: u32,                // 2, which the compiler must not know: see `check_loops`
}

// Where a grain was at the last search. Whole part and fraction keep f32 exact anywhere.
struct Place {
    anchor: vec3i,
    radius: f32,
    offset: vec3f,
    envelope: f32,           // how far the grain may go before the next search
}

struct Grain {
    velocity: vec3f,         // the mean over the last step
    inverse_mass: f32,
    spin: vec3f,             // radius times angular velocity
    lag: f32,                // in free flight, the time by which `velocity` trails the clock
    orientation: vec4f,
    moved: vec3f,            // since the last search
    id: u32,
    material: u32,
    first_memory: u32,       // its contacts' history during a search
    memories: u32,
    ticket: u32,             // its turn in its bucket during a sort
}

struct Shuffled {
    place: Place,
    grain: Grain,
}

// A grain in the solve.
struct Motion {
    velocity: vec3f,
    split_inverse_mass: f32, // of one copy: the inverse mass times the number of copies
    spin: vec3f,
    inverse_mass: f32,
}

// A plane through `low`, or a two-sided rectangle along the axes from `low` to `high`.
struct Face {
    low_anchor: vec3i,
    wall: u32,
    low_offset: vec3f,
    material: u32,
    high_anchor: vec3i,
    is_panel: u32,
    high_offset: vec3f,
    unused: u32,
    normal: vec4f,
}

// A contact that the program supplied.
struct Supplied {
    normal: vec3f,
    gap: f32,
    grain: u32,              // an id
    other: u32,              // an id, or NONE
    partner: u32,            // against a wall, as in `Pair`
    pair: u32,
}

// A grain's claim on something near it. Each grain's pairs lie together, in the order of the grains.
struct Pair {
    other: u32,              // the index of a grain, or NONE
    key: u32,                // the stable name of the other: its id, or see FACE_KEY
    partner: u32,            // the other's material, plus MAX_MATERIALS times the number of its wall
    entry: u32,              // in `ghost_table`, if the other is a ghost
    colour: u32,
    row: u32,
}

// What a sweep needs of a contact. Rows lie tile by tile, and in a tile colour by colour.
struct Row {
    normal: vec3f,           // towards the owner
    bias: f32,               // the closing speed that is allowed
    slots: u32,              // the owner's slot in the tile, plus GPU_TILE times the other's
    friction: f32,
    gap: f32,
    pair: u32,
}

// On the owner, in world axes.
struct Impulse {
    current: vec3f,
    rebound: f32,            // if the contact landed in the last step, its parting speed
    previous: vec3f,         // before the last sweep
    next_rebound: f32,       // what `rebound` becomes if this step loads the contact
}

// What a loaded contact keeps across a search.
struct Memory {
    impulse: vec3f,
    key: u32,
    normal: vec3f,
    rebound: f32,
}

// GPU_TILE grains in sorted order, and the contacts that they own.
struct Tile {
    first_row: u32,
    end_row: u32,
    first_ghost: u32,
    ghosts: u32,
}

// One tile's copy of a grain of another tile.
struct Ghost {
    grain: u32,
    tile: u32,
    next: u32,               // the grain's next ghost, or NONE
}

// How a grain is split among tiles.
struct Share {
    first_ghost: u32,
    at_home: u32,            // 1 if a contact of its own tile touches it
    copies: u32,
}

// What the stages need to know of the solve in hand. `Attempt` in `control.rs` explains the times.
struct Plan {
    gravity: vec3f,
    separating: u32,
    step: f32,
    span: f32,
    lag: f32,
    horizon: f32,
    widening: u32,
    carry: f32,
    recovery_rate: f32,
    recovery_depth: f32,
    speed_scale: f32,
    sweep_floor: u32,        // the stopping rule
    sweep_cap: u32,
    threshold: f32,
    grid_low: vec3i,         // the whole part of the lowest coordinates
    cell: u32,               // the side of a cell on level 0
    grid_extent: vec3u,      // from `grid_low` to the whole part of the highest
    top_level: u32,
    axis_bits: vec3u,        // which bits of a bucket number each axis owns
    log_entry: u32,
    scan_first: u32,         // the range of `counter` that the scan works on
    scan_length: u32,
}

// What one committed step did.
struct Record {
    ticks: u32,
    span: f32,
    sweeps: u32,
    contact_updates: f32,
    searches: u32,
    redos: u32,
    converged: u32,
    residual: f32,
    overlap: f32,
    contacts: u32,
    kinetic_energy: f32,
}

// An impulse on a wall, and its moment about the origin.
struct WallLoad {
    linear: vec4f,
    angular: vec4f,
}

// The value of `rebound` for a contact that has not just landed.
const NOT_LANDED = -1.0;
// Keeps divisions finite; far below any length or speed in internal units.
const TINY = 1e-30;
// The slot of a wall, which never moves.
const STILL = NONE / GPU_TILE;
