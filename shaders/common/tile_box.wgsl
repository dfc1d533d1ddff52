// The box of whole coordinates around what the threads of a workgroup put in it.

// The lowest corner, then the highest.
var<workgroup> tile_box: array<atomic<i32>, 6>;

// All lanes must call it, and pass a barrier before they widen the box.
fn empty_tile_box(lane: u32) {
    if lane < 6u {
        atomicStore(&tile_box[lane], select(-COORDINATE_BIAS, COORDINATE_BIAS, lane < 3u));
    }
}

fn widen_tile_box(anchor: vec3i, reach: i32) {
    for (var axis = 0u; axis < 3u; axis++) {
        atomicMin(&tile_box[axis], anchor[axis] - reach);
        atomicMax(&tile_box[3u + axis], anchor[axis] + reach);
    }
}

// The lowest for 0, and the highest for 1.
fn tile_corner(end: u32) -> vec3i {
    return vec3i(
        atomicLoad(&tile_box[3u * end]),
        atomicLoad(&tile_box[3u * end + 1u]),
        atomicLoad(&tile_box[3u * end + 2u]),
    );
}
