// Where the sums of the measures lie. Twin of the engine's `MeterLayout`, which explains them. They
// follow the walls' maps, from `uniforms.first_meter` on.

// The first sum of the walls' maps, of which each triangle has three.
fn first_map_sum() -> u32 {
    return push_sum(uniforms.walls);
}

fn mapped_triangles() -> u32 {
    return (uniforms.first_meter - first_map_sum()) / 3u;
}

// `triangle` counts through all mapped walls.
fn first_impulse_sum(triangle: u32) -> u32 {
    return uniforms.first_meter + VIRIAL_SUMS + 3u * triangle;
}

fn first_center_sum(triangle: u32) -> u32 {
    return first_impulse_sum(mapped_triangles()) + 4u * triangle;
}

// The first of the two sums of a `bin`, for two `materials` in the spectrum of this `number`.
fn first_bin_sum(number: u32, materials: vec2u, bin: u32) -> u32 {
    let pairs = uniforms.materials * (uniforms.materials + 1u) / 2u;
    let high = max(materials.x, materials.y);
    let pair = high * (high + 1u) / 2u + min(materials.x, materials.y);
    return first_center_sum(mapped_triangles()) + 2u * ((number * pairs + pair) * IMPACT_BINS + bin);
}

// Adds the first `count` of `terms` to the sums from `first` on.
fn add_to_sums(first: u32, count: u32, terms: vec4f) {
    for (var n = 0u; n < count; n++) {
        add_to_sum(first + n, terms[n]);
    }
}
