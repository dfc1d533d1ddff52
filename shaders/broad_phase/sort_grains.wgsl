// Sizes each grain's skin, and puts the grains in the order of the spatial hash by a counting sort.
// One thread per grain. CPU twin: `broad_phase/sort_grains.rs`.

// Added to a whole coordinate, or to its negative, to make it positive.
const COORDINATE_BIAS = 1 << 30;

// How far a grain may move before the pairs must be searched again.
fn skin_for(index: u32, place: Place, grain: Grain) -> f32 {
    let margin = SKIN_MARGIN * place.radius;
    let speed = select(length(grain.velocity), 0.0, plan.separating != 0u);
    let ahead = FAST_GRAIN_STEPS * plan.horizon * (speed - plan.fast_speed);
    let lead = clamp(ahead, 0.0, FAST_GRAIN_LEAD * place.radius);
    let expected = margin + lead + plan.horizon * (speed + length(plan.gravity) * plan.horizon);
    if plan.widening == 0u || grain.inverse_mass == 0.0 { return expected; }
    let travel = plan.step * load_motion(index).velocity;
    let escaped = length(grain.moved + travel) > place.skin;
    let solved = margin + length(travel) * select(1.0, ESCAPE_FACTOR, escaped);
    return max(max(expected, place.skin), solved);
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

// Sizes each skin, moves its place to the grain, and finds the bounds of all.
@compute @workgroup_size(GPU_TILE)
fn size_skins(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    var place = load_place(index);
    var grain = load_grain(index);
    if is_gone(grain) || is_ghost(grain) { return; }
    let point = wrapped(point_of(place, grain.moved));
    place = Place(point.anchor, place.radius, point.offset, skin_for(index, place, grain));
    grain.flags %= GONE;
    grain.moved = vec3f();
    store_place(index, place);
    store_grain(index, grain);
    widen_bounds(place);
}

// One workgroup for each block of the scan.
@compute @workgroup_size(GPU_TILE)
fn empty_buckets(thread: Thread) {
    let first = group_number(thread.group) * SCAN_BLOCK;
    let end = min(first + SCAN_BLOCK, (1u << plan.bucket_bits) + 1u);
    for (var i = first + thread.lane; i < end; i += GPU_TILE) {
        store_counter(uniforms.first_bucket + i, 0u);
    }
}

@compute @workgroup_size(GPU_TILE)
fn count_buckets(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    var grain = load_grain(index);
    if is_gone(grain) { return; }
    grain.sort_index = add_counter(uniforms.first_bucket + bucket_of(load_place(index)), 1u);
    store_grain(index, grain);
}

// Runs after the scan. Within a bucket the order is that of `sort_index`, which is arbitrary.
@compute @workgroup_size(GPU_TILE)
fn enter_buckets(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    var entry = GrainRecord(load_place(index), load_grain(index));
    if is_gone(entry.grain) { return; }
    let turn = entry.grain.sort_index;
    entry.grain.sort_index = index;
    store_sort_scratch(bucket_start(bucket_of(entry.place)) + turn, entry);
}

// Ranks have no `index_of`, since it would grow with the whole bed.
fn note_index(id: u32, index: u32) {
    if !ON_RANKS {
        store_index_of(id, index);
    }
}

// Sorts each bucket by id, so that the order depends only on the state.
@compute @workgroup_size(GPU_TILE)
fn rank_grains(thread: Thread) {
    if thread_number(thread) >= plan.listed { return; }
    let entry = load_sort_scratch(thread_number(thread));
    let bucket = bucket_of(entry.place);
    var index = bucket_start(bucket);
    let end = bucket_start(bucket + 1u);
    for (var i = index; i < end; i++) {
        index += u32(load_sort_scratch(i).grain.id < entry.grain.id);
    }
    store_place(index, entry.place);
    store_grain(index, entry.grain);
    note_index(entry.grain.id, index);
    check_loops();
}
