// Gives each grain a new skin, and puts the grains in the order of the spatial hash by a counting
// sort. One thread per grain. CPU twin: `broad_phase/sort_grains.rs`.

// Added to a whole coordinate, or to its negative, to make it positive.
const COORDINATE_BIAS = 1 << 30;

// A grain on its way to its new index.
struct SortEntry {
    record: GrainRecord,
    solved_velocity: vec3f,  // which a search after a missed pair needs
    turn: u32,               // its position in its bucket, in any order
}

fn widen_bounds(place: Place) {
    raise_real(TALLY_REACH, reach_of(place));
    let low = vec3u(COORDINATE_BIAS - place.anchor);
    let high = vec3u(COORDINATE_BIAS + place.anchor);
    for (var axis = 0u; axis < 3u; axis++) {
        raise(TALLY_LOW_X + axis, low[axis]);
        raise(TALLY_HIGH_X + axis, high[axis]);
    }
}

// Keeps the contacts' history, renews the envelopes and skins, and finds the bounds of all. It also
// empties the buckets that the last search has used.
@compute @workgroup_size(GPU_TILE)
fn size_skins(thread: Thread) {
    let index = thread_number(thread);
    for (var bucket = index; bucket < plan.scan_length; bucket += max(plan.tiles, 1u) * GPU_TILE) {
        store_counter(bucket, 0u);
    }
    if index >= plan.grains { return; }
    let place = load_place(index);
    var grain = load_grain(index);
    if is_gone(grain) { return; }
    remember_contacts(index, &grain);
    if !is_ghost(grain) {
        grain.envelope = searched_envelope(index, place, grain);
        let renewed = with_new_skin(GrainRecord(place, grain));
        count_rounding(GrainRecord(place, grain), renewed);
        grain = renewed.grain;
        store_place(index, renewed.place);
        widen_bounds(renewed.place);
    }
    store_grain(index, grain);
    check_loops();
}

@compute @workgroup_size(GPU_TILE)
fn count_buckets(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    store_id_head(index, NONE);
    var entry = SortEntry(GrainRecord(load_place(index), load_grain(index)), vec3f(), NONE);
    if plan.widening != 0u {
        entry.solved_velocity = load_motion(index).velocity;
    }
    if !is_gone(entry.record.grain) {
        entry.turn = add_counter(bucket_of(entry.record.place), 1u);
    }
    store_sort_entry(index, entry);
}

// Runs after the scan, and lists the ids in each bucket.
@compute @workgroup_size(GPU_TILE)
fn enter_buckets(thread: Thread) {
    if thread_number(thread) >= plan.grains { return; }
    let entry = load_sort_entry(thread_number(thread));
    if entry.turn != NONE {
        store_bucket_id(bucket_start(bucket_of(entry.record.place)) + entry.turn, entry.record.grain.id);
    }
}

// Sorts each bucket by id, so that the order depends only on the state.
@compute @workgroup_size(GPU_TILE)
fn rank_grains(thread: Thread) {
    if thread_number(thread) >= plan.grains { return; }
    let entry = load_sort_entry(thread_number(thread));
    if entry.turn == NONE { return; }
    let id = entry.record.grain.id;
    let bucket = bucket_of(entry.record.place);
    var index = bucket_start(bucket);
    let end = bucket_start(bucket + 1u);
    for (var i = index; i < end; i++) {
        index += u32(load_bucket_id(i) < id);
    }
    store_place(index, entry.record.place);
    store_grain(index, entry.record.grain);
    if plan.widening != 0u {
        store_motion(index, Motion(entry.solved_velocity, 0.0, vec3f(), 0.0));
    }
    // Ranks have no `index_of`, since it would grow with the whole bed.
    if ON_RANKS {
        move_halo_slot(thread_number(thread), index);
        if is_member(entry.record.grain) {
            enter_id(id, index);
        }
    } else {
        store_index_of(id, index);
    }
    check_loops();
}
