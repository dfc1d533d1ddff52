// Finds the spheres that lie near another rank, among which the host chooses those to send.
// Host twin: `ranks/border.rs`.
//
// The device gives a box around each tile. The host answers with each tile's window: the part of that
// box which comes near a tile of another rank.

struct TileBounds {
    low: vec3i,
    grains: u32,             // those that the rank owns; for a window, 0 if there is none
    high: vec3i,
    reach: f32,              // the longest of a skin
}

struct BorderSphere {
    anchor: vec3i,
    reach: f32,
    id: u32,
    index: u32,
    members: u32,            // of its grain, or 0 for a ghost
    spare: u32,
}

// The whole number by which the box around a skin reaches from its anchor.
fn whole_reach(place: Place) -> i32 {
    return i32(reach_of(place)) + 2;
}

var<workgroup> own_grains: atomic<u32>;
// The bits of a positive float are ordered as it is.
var<workgroup> longest_reach: atomic<u32>;

// One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn bound_tiles(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group_number(group_id);
    if tile >= plan.tiles { return; }
    empty_tile_box(lane);
    if lane == 0u {
        atomicStore(&own_grains, 0u);
        atomicStore(&longest_reach, 0u);
    }
    workgroupBarrier();
    let index = tile * GPU_TILE + lane;
    if index < plan.grains && !is_gone(load_grain(index)) && !is_ghost(load_grain(index)) {
        let place = load_place(index);
        widen_tile_box(place.anchor, whole_reach(place));
        atomicAdd(&own_grains, 1u);
        atomicMax(&longest_reach, bitcast<u32>(reach_of(place)));
    }
    workgroupBarrier();
    if lane == 0u {
        let reach = bitcast<f32>(atomicLoad(&longest_reach));
        store_tile_bounds(tile, TileBounds(tile_corner(0u), atomicLoad(&own_grains), tile_corner(1u), reach));
    }
}

// Lists the ghosts, and the spheres in the windows, in any order. It marks the ghosts as gone, until
// `unpack_ghosts` renews them. One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn pack_border(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    store_unsorted_halo_slot(index, NONE);
    let place = load_place(index);
    var grain = load_grain(index);
    let window = load_tile_bounds(index / GPU_TILE);
    let is_inside = window.grains != 0u
        && all(place.anchor + whole_reach(place) >= window.low)
        && all(place.anchor - whole_reach(place) <= window.high);
    if is_gone(grain) || !(is_inside || is_ghost(grain)) { return; }
    var sphere = BorderSphere(place.anchor, reach_of(place), grain.id, index, member_count(grain), 0u);
    if is_ghost(grain) {
        sphere.members = 0u;
        grain.flags |= GONE;
        store_grain(index, grain);
    }
    store_border_sphere(atomicAdd(&tally[TALLY_GATHERED], 1u), sphere);
}
