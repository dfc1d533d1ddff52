// Sizes each grain's envelope, and puts the grains in the order of the spatial hash by a counting
// sort. One thread a grain. CPU twin: `sort_grains.rs`.

// Added to a whole coordinate, or to its negative, to make it positive.
const COORDINATE_BIAS = 1 << 30;

// Keeps the history of a grain's loaded contacts, which are about to be rebuilt.
@compute @workgroup_size(GPU_TILE)
fn remember_contacts(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let pairs = pairs_of(index);
    var grain = load_grain(index);
    grain.first_memory = pairs.x;
    grain.memories = 0u;
    for (var p = pairs.x; p < pairs.y; p++) {
        let pair = load_pair(p);
        let impulse = load_impulse(pair.row);
        if any(impulse.current != vec3f()) || impulse.rebound != NOT_LANDED {
            let memory =
                Memory(impulse.current, pair.key, load_row(pair.row).normal, impulse.rebound);
            store_memory(pairs.x + grain.memories, memory);
            let torque = load_turning(pair.row).torque;
            store_memory_torque(pairs.x + grain.memories, vec4f(torque, 0.0));
            grain.memories++;
        }
    }
    store_grain(index, grain);
}

// How far a grain may move before the pairs must be searched again.
fn envelope_for(index: u32, place: Place, grain: Grain) -> f32 {
    let margin = SKIN_MARGIN * place.radius;
    let speed = select(length(grain.velocity), 0.0, plan.separating != 0u);
    let lead = clamp(FAST_GRAIN_STEPS * plan.horizon * (speed - plan.runner_speed), 0.0, FAST_GRAIN_LEAD * place.radius);
    let expected = margin + lead + plan.horizon * (speed + length(plan.gravity) * plan.horizon);
    if plan.widening == 0u || grain.inverse_mass == 0.0 {
        return expected;
    }
    let travel = plan.step * load_motion(index).velocity;
    let escaped = length(grain.moved + travel) > place.envelope;
    let solved = margin + length(travel) * select(1.0, ESCAPE_FACTOR, escaped);
    return max(max(expected, place.envelope), solved);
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

// Also moves each place to its grain, and finds the bounds of all.
@compute @workgroup_size(GPU_TILE)
fn size_envelopes(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    var place = load_place(index);
    var grain = load_grain(index);
    if is_gone(grain) || is_borrowed(grain) { return; }
    let point = wrapped(point_of(place, grain.moved));
    place = Place(point.anchor, place.radius, point.offset, envelope_for(index, place, grain));
    grain.traits %= GONE;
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
        store_counter(params.first_bucket + i, 0u);
    }
}

@compute @workgroup_size(GPU_TILE)
fn count_buckets(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    var grain = load_grain(index);
    if is_gone(grain) { return; }
    grain.ticket = add_counter(params.first_bucket + bucket_of(load_place(index)), 1u);
    store_grain(index, grain);
}

// After the scan. Within a bucket the order is that of the tickets, which is arbitrary.
@compute @workgroup_size(GPU_TILE)
fn enter_buckets(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    var entry = Shuffled(load_place(index), load_grain(index));
    if is_gone(entry.grain) { return; }
    let turn = entry.grain.ticket;
    entry.grain.ticket = index;
    store_shuffled(bucket_start(bucket_of(entry.place)) + turn, entry);
}

// On ranks there is no such table, since it would grow with the whole bed.
fn note_index(id: u32, index: u32) {
    if !ON_RANKS {
        store_index_of(id, index);
    }
}

// Ids break the ties, so that the order depends only on the state.
@compute @workgroup_size(GPU_TILE)
fn rank_grains(thread: Thread) {
    if thread_number(thread) >= plan.listed { return; }
    let entry = load_shuffled(thread_number(thread));
    let bucket = bucket_of(entry.place);
    var index = bucket_start(bucket);
    let end = bucket_start(bucket + 1u);
    for (var i = index; i < end; i++) {
        index += u32(load_shuffled(i).grain.id < entry.grain.id);
    }
    store_place(index, entry.place);
    store_grain(index, entry.grain);
    note_index(entry.grain.id, index);
    check_loops();
}
