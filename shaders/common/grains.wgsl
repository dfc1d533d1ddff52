// A grain between steps and in the solve.

// A grain's sphere at the last search. Its centre is a whole part, `anchor`, plus a fraction,
// `offset`, so that f32 is exact anywhere.
struct Place {
    anchor: vec3i,
    radius: f32,
    offset: vec3f,
    skin: f32,               // how far the grain may move before the next search
}

struct Grain {
    velocity: vec3f,         // the mean over the last step
    inverse_mass: f32,
    spin: vec3f,             // radius times angular velocity
    lag: f32,                // in free flight, the time by which `velocity` trails the clock
    orientation: vec4f,
    moved: vec3f,            // since the last search
    id: u32,
    flags: u32,              // its material, template, flags and count of wall contacts
    first_memory: u32,       // during a search, where its `ContactMemory`s start
    memories: u32,           // and how many there are
    sort_index: u32,         // in a sort its position in its bucket; later its former index
}

// The host declares the flags LOCKED, GONE and GHOST. This one says that the grain touches a wall
// that bends or ends near it, so that its contacts hold only nearby.
const ON_SHAPE = 4u * LOCKED;
// They hold only near the path that the search expected.
const ON_PATH = 8u * LOCKED;
// The grain lies deep in its walls, and its contacts yield.
const IN_NIP = 16u * LOCKED;
// Other grains press it into its walls, no two of which are opposed.
const PRESSED_IN = 32u * LOCKED;
const WALL_CONTACTS_SHIFT = countTrailingZeros(64u * LOCKED);

fn material_of(grain: Grain) -> u32 {
    return grain.flags % MAX_MATERIALS;
}

fn is_gone(grain: Grain) -> bool {
    return (grain.flags & GONE) != 0u;
}

// Whether another rank owns it.
fn is_ghost(grain: Grain) -> bool {
    return ON_RANKS && (grain.flags & GHOST) != 0u;
}

fn wall_contact_count(grain: Grain) -> u32 {
    return select(grain.flags >> WALL_CONTACTS_SHIFT, 0u, is_ghost(grain));
}

// All that the device holds of one grain between steps.
struct GrainRecord {
    place: Place,
    grain: Grain,
}

// A solid sphere's moment of inertia is m r² over this.
const SPIN_RATIO = 2.5;

// A grain in the solve, or one of its copies, which has a part of its mass.
struct Motion {
    velocity: vec3f,
    inverse_mass: f32,
    spin: vec3f,
    spin_mobility: f32,      // the change of spin for a unit of tangential impulse
}

// The solved motion of a grain, or of a wall for NONE.
fn motion_of(grain: u32) -> Motion {
    if grain == NONE { return Motion(); }
    return load_motion(grain);
}

// The motion that a grain would have without contacts.
fn free_motion(grain: Grain) -> Motion {
    let spin_mobility = select(SPIN_RATIO * grain.inverse_mass, 0.0, (grain.flags & LOCKED) != 0u);
    if plan.separating != 0u || grain.inverse_mass == 0.0 {
        return Motion(vec3f(), grain.inverse_mass, vec3f(), spin_mobility);
    }
    return Motion(
        grain.velocity + plan.span * plan.gravity, grain.inverse_mass, grain.spin, spin_mobility,
    );
}
