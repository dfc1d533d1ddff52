// What passes between the device and the host, for the grains that other ranks hold too.
// Host twin: `ranks/halo.rs`. CPU twin: `broad_phase/ghosts.rs`.
//
// A ghost is another rank's grain. It is sorted, tiled and moved like any. From one search to the
// next each shared grain has a halo slot, by which the host knows it. First come the slots of the
// grains that are sent to other ranks, then those of the ghosts.

fn halo_slots() -> u32 {
    return uniforms.sent + uniforms.ghosts;
}

// All ranks hold the machines. In a sum over the ranks only the first counts them.
fn counts_machines() -> bool {
    return !ON_RANKS || uniforms.rank == 0u;
}

// Whether other ranks hold a grain too.
fn is_shared(grain: u32) -> bool {
    return ON_RANKS && load_halo_slot(grain) != NONE;
}

// The same as `is_ghost`, for kernels that do not bind the grains.
fn has_ghost_slot(grain: u32) -> bool {
    return is_shared(grain) && load_halo_slot(grain) >= uniforms.sent;
}

// One thread per grain that is sent.
@compute @workgroup_size(GPU_TILE)
fn pack_grains(thread: Thread) {
    let slot = thread_number(thread);
    if slot >= uniforms.sent { return; }
    let index = load_halo_grain(slot);
    store_halo_record(slot, GrainRecord(load_place(index), load_grain(index)));
    store_unsorted_halo_slot(index, slot);
}

// One thread per ghost. If it was here before, it keeps the history of its contacts.
@compute @workgroup_size(GPU_TILE)
fn unpack_ghosts(thread: Thread) {
    if thread_number(thread) >= uniforms.ghosts { return; }
    let slot = uniforms.sent + thread_number(thread);
    let index = load_halo_grain(slot);
    let before = load_grain(index);
    var entry = load_halo_record(thread_number(thread));
    entry.grain.flags |= GHOST;
    entry.grain.memories = select(vec2u(), before.memories, index < plan.grains);
    store_place(index, entry.place);
    store_grain(index, entry.grain);
    store_unsorted_halo_slot(index, slot);
    widen_bounds(entry.place);
}

// Has the rest of the search take in the new ghosts.
@compute @workgroup_size(1)
fn admit_ghosts() {
    control.present = uniforms.present;
    set_grains(uniforms.stored);
    plan_buckets();
    enter(PHASE_SIZE_SKINS);
}

// Follows a grain that the sort moves from the index `before` to `index`.
fn move_halo_slot(before: u32, index: u32) {
    let slot = load_unsorted_halo_slot(before);
    store_halo_slot(index, slot);
    if slot != NONE {
        store_halo_grain(slot, index);
    }
}

// The host adds these counts up over the ranks. One thread per halo slot, as in the kernel below.
@compute @workgroup_size(GPU_TILE)
fn pack_copies(thread: Thread) {
    let slot = thread_number(thread);
    if slot >= halo_slots() { return; }
    store_halo_copies(slot, f32(copy_count(load_slot(load_halo_grain(slot)))));
}

// The host adds these up too, after the warm start and after each sweep.
@compute @workgroup_size(GPU_TILE)
fn pack_changes(thread: Thread) {
    let slot = thread_number(thread);
    if slot >= halo_slots() { return; }
    let grain = load_halo_grain(slot);
    let sum = summed_change(load_slot(grain), 0u, twist_of(baseline(grain, load_motion(grain))));
    store_halo_value(3u * slot, sum.linear.xy);
    store_halo_value(3u * slot + 1u, vec2f(sum.linear.z, sum.angular.x));
    store_halo_value(3u * slot + 2u, sum.angular.yz);
}

// The sum of the changes of a shared grain's copies on all ranks.
fn shared_change(grain: u32) -> Twist {
    let first = 3u * load_halo_slot(grain);
    let middle = load_halo_value(first + 1u);
    return Twist(vec3f(load_halo_value(first), middle.x), vec3f(middle.y, load_halo_value(first + 2u)));
}

// Gives each body what the grains of all ranks do to it. One thread per body.
@compute @workgroup_size(GPU_TILE)
fn unpack_pushes(thread: Thread) {
    if thread_number(thread) < uniforms.bodies {
        apply_push(thread_number(thread), load_halo_push(thread_number(thread)));
    }
}
