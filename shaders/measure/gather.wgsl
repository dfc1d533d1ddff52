// Picks grains for the host, between steps.

// Copies the grains that reach into a box to `gathered`, each with its index in place of its
// memories. One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn gather_within(thread: Thread) {
    if thread_number(thread) >= uniforms.stored { return; }
    var entry = GrainRecord(load_place(thread_number(thread)), load_grain(thread_number(thread)));
    let offset =
        shortest_from(uniforms.box_center, vec3f(), point_of(entry.place, entry.grain.moved));
    let is_own = !is_gone(entry.grain) && !is_ghost(entry.grain);
    if is_own && all(abs(offset) <= uniforms.box_reach + entry.place.radius) {
        entry.grain.memories = vec2u(thread_number(thread));
        store_gathered(atomicAdd(&tally[TALLY_GATHERED], 1u), entry);
    }
}
