// The copies among which a grain's mass is split: one for each tile in which it has a contact.
// CPU twin: `solve/reconcile.rs`.
//
// A grain with c copies has 1/c of its mass in each, so their mean is exactly the velocity that all
// impulses together give it. They lie together in `copy_motion`: that of its own tile, then the
// others by tile, so that they are summed in a fixed order.
//
// Unless the scene RECONCILES in a kernel of its own, whoever needs a grain's motion takes that mean
// itself. A sweep then reads one run of copies and writes another, and the two runs take turns. A
// run ends with the mean of the run before, for the momentum. A single copy is its own mean.

// The velocity and spin of one copy. A vec3f would be padded.
struct CopyMotion {
    velocity_xy: vec2f,
    velocity_z: f32,
    spin_x: f32,
    spin_yz: vec2f,
}

// What a slot of a tile needs to find its grain's copies. Those of the tiles' own grains lie at the
// grains' indices, and the foreign ones follow.
struct Slot {
    first: u32,              // in `copy_motion`
    copies: u32,             // their count, plus MOST_COPIES + 1 times the rank of this slot's
    inverse_mass: f32,       // of the whole grain: see `signed_inverse_mass`
}

const MOST_COPIES = 0xffffu;
// The rank of a slot whose grain no contact of its own tile touches.
const NO_COPY = MOST_COPIES;

fn copy_count(slot: Slot) -> u32 {
    return slot.copies & MOST_COPIES;
}

fn copy_rank(slot: Slot) -> u32 {
    return slot.copies / (MOST_COPIES + 1u);
}

fn ranked_slot(first: u32, count: u32, rank: u32, inverse_mass: f32) -> Slot {
    return Slot(first, count + (MOST_COPIES + 1u) * rank, inverse_mass);
}

// The slot of a grain in its own tile, until `count_copies`.
fn uncounted_slot(has_copy: bool) -> Slot {
    return ranked_slot(0u, 0u, select(NO_COPY, 0u, has_copy), 0.0);
}

// The index in `slot` of a slot of the tile of this `number`.
fn slot_index(number: u32, tile: Tile, slot: u32) -> u32 {
    let foreign = plan.tiles * GPU_TILE + tile.first_foreign + slot - GPU_TILE;
    return select(foreign, number * GPU_TILE + slot, slot < GPU_TILE);
}

// Both masses in one number, which is negative if the grain's rotation is locked.
fn signed_inverse_mass(motion: Motion) -> f32 {
    return select(-motion.inverse_mass, motion.inverse_mass, motion.spin_mobility > 0.0);
}

fn motion_with(twist: Twist, signed_mass: f32) -> Motion {
    return Motion(twist.linear, abs(signed_mass), twist.angular, SPIN_RATIO * max(signed_mass, 0.0));
}

// A motion's velocity and spin.
fn twist_of(motion: Motion) -> Twist {
    return Twist(motion.velocity, motion.spin);
}

fn load_copy(index: u32) -> Twist {
    let copy = load_copy_motion(index);
    return Twist(vec3f(copy.velocity_xy, copy.velocity_z), vec3f(copy.spin_x, copy.spin_yz));
}

fn store_copy(index: u32, twist: Twist) {
    store_copy_motion(index, CopyMotion(twist.linear.xy, twist.linear.z, twist.angular.x, twist.angular.yz));
}

fn run_length(count: u32) -> u32 {
    return count + u32(!RECONCILES && count > 1u);
}

// Where the copies of a slot's grain start in the run of this `turn`: 0 or 1.
fn run_start(slot: Slot, turn: u32) -> u32 {
    return slot.first + select(turn, 0u, RECONCILES) * run_length(copy_count(slot));
}

// Where the mean of the run before this `turn` lies.
fn last_mean_index(slot: Slot, turn: u32) -> u32 {
    return select(run_start(slot, turn) + copy_count(slot), slot.first + 1u - turn, copy_count(slot) == 1u);
}

// How many elements of `copy_motion` a sweep reads and writes for a grain with so many copies. Each
// reads all of them and the last mean, and writes itself. One writes the new mean.
fn copies_moved(count: u32) -> u32 {
    return count * (count + 2u) + u32(count > 1u);
}

// Counts the copies of the grain at `index`, and makes room for them. All lanes must call it.
fn count_copies(lane: u32, index: u32, motion: Motion) -> u32 {
    let rank = copy_rank(load_slot(index));
    var count = 0u;
    if index < plan.grains {
        count = u32(rank != NO_COPY) + foreign_copies_before(index, NONE);
    }
    if count > MOST_COPIES {
        raise(TALLY_FAULT, FAULT_CROWDED);
    }
    let first = reserve(lane, select(2u, 1u, RECONCILES) * run_length(count), TALLY_COPIES);
    store_slot(index, ranked_slot(first, count, rank, signed_inverse_mass(motion)));
    return count;
}

// The slot that a grain has in a foreign `tile`, once its copies are counted.
fn foreign_slot(grain: u32, tile: u32) -> Slot {
    let home = load_slot(grain);
    let rank = u32(copy_rank(home) != NO_COPY) + foreign_copies_before(grain, tile);
    return ranked_slot(home.first, copy_count(home), rank, home.inverse_mass);
}

// By how much the copies of a slot's grain in this `turn` differ from `start`, in all. Averaging the
// changes leaves an untouched grain exactly as it was.
fn summed_change(slot: Slot, turn: u32, start: Twist) -> Twist {
    var sum = Twist();
    let first = run_start(slot, turn);
    for (var copy = first; copy < first + copy_count(slot); copy++) {
        sum = plus(sum, 1.0, plus(load_copy(copy), -1.0, start));
    }
    return sum;
}

// A grain's motion before the last sweep or the warm start, and what that has added.
struct Progress {
    before: Twist,
    change: Twist,
}

// The grain must have a copy.
fn progress_of(slot: Slot, turn: u32) -> Progress {
    let before = load_copy(last_mean_index(slot, turn));
    return Progress(before, scaled(1.0 / f32(copy_count(slot)), summed_change(slot, turn, before)));
}

fn mean_motion(slot: Slot) -> Motion {
    let progress = progress_of(slot, plan.newest);
    return motion_with(plus(progress.before, 1.0, progress.change), slot.inverse_mass);
}

// A grain's motion as solved so far, even if `note_motion` has not stored it yet.
fn solved_motion(grain: u32) -> Motion {
    let slot = load_slot(grain);
    if RECONCILES || copy_count(slot) == 0u { return load_motion(grain); }
    return mean_motion(slot);
}

// The same for a slot that a row of the tile of this `number` names.
fn solved_in_slot(number: u32, tile: Tile, slot: u32) -> Motion {
    if slot == WALL_SLOT { return Motion(); }
    if RECONCILES { return load_motion(grain_in_slot(number, slot)); }
    return mean_motion(load_slot(slot_index(number, tile, slot)));
}

// The same for both sides of the row of this number, where they touch.
fn solved_in_row(tile_number: u32, tile: Tile, number: u32, row: Row) -> ContactMotions {
    let owner = solved_in_slot(tile_number, tile, owner_slot(row));
    let other = solved_in_slot(tile_number, tile, other_slot(row));
    return at_shifts(eased(ContactMotions(owner, other), load_row_shifts(number)), load_row_shifts(number));
}

// Brings a grain's entry in `motion` up to date, and returns it.
fn note_motion(grain: u32) -> Motion {
    let motion = solved_motion(grain);
    if !RECONCILES && copy_count(load_slot(grain)) > 0u {
        store_motion(grain, motion);
    }
    return motion;
}

// For a snapshot between the sweeps and the guard. One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn note_motions(thread: Thread) {
    if thread_number(thread) < plan.grains {
        note_motion(thread_number(thread));
    }
}
