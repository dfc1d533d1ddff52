// What the device arrays hold, in the scene's internal units.
//
// The host puts two things before these files: the shared constants, and for each array NAME the
// functions `load_NAME(i)` and `store_NAME(i, value)`, which hide its split over bindings.
// For an array that a scene has no use for, they give zeros and do nothing.

// Fixed for a batch of work.
struct Params {
    gravity: vec3f,
    radius: f32,             // the mean
    pause: vec2u,            // start no step at or after this tick; low word first
    end: vec2u,              // land on this tick
    cell_anchor: vec3i,      // the centre of the periodic cell
    wall_speed: f32,         // these two are `BoundaryConditions::top_speed` and `step_rate`
    cell_offset: vec3f,
    step_rate: f32,
    cell_whole: vec3i,       // its size when the boundary conditions began
    moving: u32,             // whether any wall or the cell moves
    cell_rest: vec3f,
    settings: u32,           // how often the boundary conditions was restated
    cell_growth: vec3f,
    sinks: u32,
    periodic: vec3u,
    gates: u32,
    box_center: vec3i,       // for `gather_within`
    stored: u32,             // the grains in the arrays, for that and for `admit_borrowed`
    box_reach: vec3f,
    wall_tolerance: f32,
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
    bed_mass: f32,
    shortest_retry: f32,
    added_speed: f32,        // of the fastest grain added since the last step; see `catch_up`
    min_sweeps: u32,
    max_sweeps: u32,
    fixed_step: u32,
    accelerated: u32,
    euler: u32,
    rattles: u32,
    projects: u32,           // post-stabilisation
    newton: u32,
    kappa: f32,              // 0 unless the stabilisation is by scaling or clamping
    recovery_speed: f32,
    relaxed: u32,
    rescales: u32,
    long_solve: u32,
    overlapping: u32,        // at the start
    added: u32,              // the grains that the host has appended so far; it wraps
    first_bucket: u32,       // see `bucket_start`
    first_block_sum: u32,
    walls: u32,
    supplied: u32,
    supplies: u32,           // how often the supplied contacts were replaced
    pair_room: u32,
    ghost_room: u32,
    stride: u32,             // the ids of spheres that a grain takes
    bodies: u32,
    parts: u32,
    joints: u32,
    body_contacts: u32,
    link_tiles: u32,
    first_grip_sum: u32,
    steps_read: u32,         // the steps whose records the host has
    two: u32,                // 2, which the compiler must not know: see `check_loops`
    rank: u32,
    lent: u32,               // from here on as of the last search: see `halo.wgsl`
    borrowed: u32,
    present: u32,            // the grains that have not left, with those borrowed
    all_grains: f32,         // of all ranks
    max_overlap: f32,
    rest_overlap: f32,
    nip_release: f32,
    wedge_force: f32,
    driven: u32,             // these three are of the `BoundaryConditions`
    may_stall: u32,
    has_escape: u32,
    incident_room: u32,
    fixed_groups: u32,
    fixed_ids: array<vec4u, MAX_FIXED_GROUPS>, // per group, where the ids of its spheres start and end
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
    traits: u32,             // its material and template, the flags below, its contacts with walls
    first_memory: u32,       // its contacts' history during a search
    memories: u32,
    ticket: u32,             // its turn in its bucket during a sort, then its former index
}

// The host declares LOCKED, GONE for a grain that the next sort drops, and BORROWED.
// It touches a wall that bends or ends near it, so its contacts hold only nearby; or only near its path.
const ON_SHAPE = 4u * LOCKED;
const ON_PATH = 8u * LOCKED;
// It lies deep in its walls, and gives way.
const IN_NIP = 16u * LOCKED;
// Other grains press it in there: no two of its walls are opposed.
const PRESSED_IN = 32u * LOCKED;
const TOUCHES_SHIFT = countTrailingZeros(64u * LOCKED);

fn material_of(grain: Grain) -> u32 {
    return grain.traits % MAX_MATERIALS;
}

fn is_gone(grain: Grain) -> bool {
    return (grain.traits & GONE) != 0u;
}

// Whether another rank owns it.
fn is_borrowed(grain: Grain) -> bool {
    return ON_RANKS && (grain.traits & BORROWED) != 0u;
}

fn touches_of(grain: Grain) -> u32 {
    return select(grain.traits >> TOUCHES_SHIFT, 0u, is_borrowed(grain));
}

struct Shuffled {
    place: Place,
    grain: Grain,
}

// The least that the host needs of a grain to choose what to lend. The reach is 0 if it has left.
// If it is borrowed the reach is negative, and the anchor holds its id.
struct Sighting {
    anchor: vec3i,
    reach: f32,
}

// A grain in the solve, or one of its copies, which has a part of its mass.
struct Motion {
    velocity: vec3f,
    inverse_mass: f32,
    spin: vec3f,
    spin_mobility: f32,      // the change of spin for a unit of tangential impulse
}

// What a tile made of a grain's velocity and spin. Every sweep stores and loads it, so it leaves
// out the masses, which `predicted` has. A vec3f would be padded.
struct Copy {
    velocity_xy: vec2f,
    velocity_z: f32,
    spin_x: f32,
    spin_yz: vec2f,
}

// A box or triangle of a mesh's tree, with its three sizes beside its axes; see `Node` in
// `tree.rs`. Or in `origin` a corner of a profile. A bin's tree is followed by its lowest corner
// in `origin` and its highest in `along`.
struct Node {
    origin: vec3f,
    link: u32,
    along: vec4f,
    inward: vec4f,
    across: vec4f,
}

// How a wall moves; see `WallMotion` in `boundaries.rs`. A wave's rate lies beside its amplitude.
struct WallMotion {
    sway: vec4f,
    rock: vec4f,
    keyed_start: vec4f,
    steady_start: vec4f,
    velocity: vec3f,
    sway_phase: f32,
    keyed_spin: vec3f,
    rock_phase: f32,
    steady_spin: vec3f,
    turns: u32,
    fixed_center: u32,       // whether the torque centre stays behind when the pivot moves
    piston_acceleration: f32,
    piston_travel: f32,      // these two change with each step
    piston_speed: f32,
}

// A wall during one step. Vectors are in world axes.
struct Frame {
    rotation: mat3x3f,       // at the start, as is the geometry's origin
    turn: vec4f,             // the rotation that the step adds
    anchor: vec3i,
    shape: u32,
    offset: vec3f,
    first_node: u32,
    arm: vec3f,              // from the pivot to the origin
    nodes: u32,
    shift: vec3f,            // the pivot's displacement, without a piston's
    rounding: f32,
    angular_velocity: vec3f,
    material: u32,
    belt: vec3f,
    first_sum: u32,          // of its map, or NONE
    belt_top: vec3f,         // these two and `belt` are a `Belt`
    belt_bends: u32,
    middle: vec3f,           // from the origin; see `Repetition`
    repeats: u32,            // a bit for each of its `axes`, then for each that it `outreaches`
    torque_center: vec3f,    // from the pivot
    copy_mobility: f32,      // from here on of a piston: its inverse mass times its contacts
    direction: vec3f,
    inverse_mass: f32,
    free_speed: f32,         // without contacts
    expected_speed: f32,     // as the search for contacts takes it
    speed: f32,              // as solved so far
    predicted_speed: f32,    // the same with momentum added
    body: u32,               // of a part; NONE for a wall
    reach: f32,              // of a part, from its origin
    spare: vec2u,
}

// A sink, by the two points of its `Zone` in `boundaries.rs`. A half-space's or a gate's normal is
// in `second_offset`.
struct Zone {
    first_anchor: vec3i,
    kind: u32,
    first_offset: vec3f,
    radius: f32,
    second_anchor: vec3i,
    unused: u32,
    second_offset: vec3f,
    spare: u32,
}

// A plane that a grain must stay above.
struct WallContact {
    normal: vec3f,
    gap: f32,                // at the search
}

// The same in memory, where a vec3f would be padded.
struct FoundTouch {
    normal: array<f32, 3>,
    gap: f32,
    rise: f32,               // how far a hollow wall lies above it at the end of the grain's path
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

// A grain's claim on something near it. Each grain's pairs lie together, in the order of the
// grains.
struct Pair {
    other: u32,              // the index of a grain, or NONE
    key: u32,                // the stable name of the other: its id, or see WALL_KEY
    partner: u32,            // the other's material, plus MAX_MATERIALS times its wall's number
    entry: u32,              // a ghost's in `ghost_table`, then its number; a wall's triangle
    colour: u32,
    row: u32,
}

fn wall_of(pair: Pair) -> u32 {
    return pair.partner / MAX_MATERIALS;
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
    rebound: f32,            // its parting speed if it has just landed, NOT_LANDED, or a nip's state
    previous: vec3f,         // before the last sweep
    next_rebound: f32,       // what `rebound` becomes if this step loads the contact
}

// What a contact does besides keeping its gap: see `Law` in `contact_law.rs`.
struct Law {
    stored: f32,
    recoil: f32,
    restitution: f32,
    limit: f32,
    inverse_mass: f32,       // the sum of both grains', or 1 if that is 0
    radius: f32,             // the smaller
    crushes: u32,            // whether a crushing strength sets the limit
    closing: f32,
}

// A grain's path since its last collision in this step: see `Flight` in `impacts.rs`.
struct Flight {
    velocity: vec3f,
    time: f32,
    spin: vec3f,
    round: u32,
    shift: vec3f,
    spare: u32,
}

// The same between ranks, with the grain's first two words of `choice`.
struct SharedFlight {
    flight: Flight,
    choice: vec4u,
}

// What the collisions of one contact add up to in a step: see `Impact` in `impacts.rs`.
struct Impact {
    impulse: vec3f,
    energy: f32,
    torque: vec3f,
    wear: f32,
}

// Something that happened to one grain: see `Incident` in the model.
struct Incident {
    anchor: vec3i,
    kind: u32,
    offset: vec3f,
    id: u32,
    walls: vec2u,
    size: u32,
    step: u32,
}

// The velocity that the other's surface has besides its own: a wall's, or the cell's strain.
struct Drift {
    velocity: vec3f,
    piston: u32,             // the number of the wall if it is one, else NONE
}

// A row's resistance to rolling and twisting.
struct Turning {
    torque: vec3f,           // the angular impulse on the owner
    rolling: f32,            // the largest for a unit of pressure, as is `twisting`
    previous: vec3f,
    twisting: f32,
    wall_spin: vec3f,
    gain: f32,
    curvatures: vec2f,       // one over the two radii; 0 for a wall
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
    recovery_speed: f32,
    closed: f32,
    clearance: f32,
    slop: f32,
    follow_rate: f32,
    travel: f32,
    kind: u32,               // of the pass
    free_speed: f32,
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
    time: f32,               // since the boundary conditions began
    grains: u32,             // in the arrays; until the sort, with those that have left
    tiles: u32,
    listed: u32,             // the grains that the last search kept
    bucket_bits: u32,
    link_carry: f32,         // `carry` for the links, which are never weighed
    runner_speed: f32,       // see FAST_GRAIN_SPEED
    tolerated: f32,
    acceleration_scale: f32,
    usual_force: f32,
    least_bounce: f32,
    impact_round: u32,
    laws_act: u32,           // whether any row's law can change its impulse
    nip_test_due: u32,       // in sweeps, or NONE
    last_growth: f32,        // the fastest at the last comparison of that test
    nip_growth: f32,         // the fastest in the attempt that has just found a wedge, or else 0
    nipped: u32,             // whether any contact is wedged or nipped, or yields
    wedge_breaks: u32,       // whether a wedge passes the limit of overlap
    deepest: u32,            // these two blame a grain: see `blame`
    unsettled: u32,
    weighing: u32,           // whether the warm start is yet to be weighed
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
    top_speed: f32,
}

// An impulse on a wall and its moment. In the log, a piston's travel and speed lie beside them.
struct WallLoad {
    linear: vec4f,
    angular: vec4f,
}

// Keeps divisions finite; far below any length or speed in internal units.
const TINY = 1e-30;
const UP = vec3f(0.0, 0.0, 1.0);
// The slot of a wall.
const STILL = NONE / GPU_TILE;
