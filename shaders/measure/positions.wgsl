// Shows the grains to a program that draws them, between steps. Host twin: `positions.rs`.

// Writes each sphere's centre and radius in m. One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn show_positions(thread: Thread) {
    let index = thread_number(thread);
    if index >= uniforms.stored { return; }
    let grain = load_grain(index);
    let place = load_place(index);
    let center = seen_from(vec3i(), vec3f(), point_of(place, grain.moved));
    let radius = select(place.radius, 0.0, is_gone(grain) || is_ghost(grain));
    store_position(index, vec4f(uniforms.origin, 0.0) + uniforms.length_unit * vec4f(center, radius));
}
