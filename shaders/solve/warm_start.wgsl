// Applies the last step's impulses, and finds the factor on them that suits this step best.
// CPU twin: `solve/warm_start.rs`.

// One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn warm_start(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group_number(group_id);
    if tile >= plan.tiles { return; }
    if lane == 0u {
        shared_work = work_on(tile, 0u);
        store_tile_sweeps(tile, 0u);
    }
    sweep_tile(tile, lane, true);
    check_loops();
}

// Averages the copies of a scene that RECONCILES, and sums the energy as `weigh_warm_start` does.
@compute @workgroup_size(GPU_TILE)
fn reconcile_warm_start(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group_id) >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    var sums = earlier_tile_sum(thread);
    if thread_number(thread) < plan.grains {
        sums.y += reconcile_grain(thread_number(thread), 0.0).x;
    }
    reconcile_piston(thread_number(thread), 0.0, true);
    store_tile_sum(thread, sums);
}

// Twice the kinetic energy that the warm start gives a grain.
fn warm_start_energy(index: u32) -> f32 {
    let slot = load_slot(index);
    if copy_count(slot) == 0u { return 0.0; }
    return grain_change_energy(note_motion(index), progress_of(slot, 0u).change).x;
}

// The work of a row's normal impulse on its parting speed, and twice what updating it would gain.
fn weigh_row(number: u32, tile: Tile, n: u32) -> vec2f {
    let row = load_row(n);
    let motions = solved_in_row(number, tile, n, row);
    let owner = motions.owner;
    let other = motions.other;
    let velocity = owner.velocity - other.velocity - drift_of(n, row, false).velocity;
    let normal_impulse = dot(load_impulse(n).current, row.normal);
    let parting = dot(velocity, row.normal) + row.bias + spring_speed(n, normal_impulse);
    let inverse_mass = owner.inverse_mass + other.inverse_mass;
    let excess = min(parting / max(inverse_mass, 1e-20), normal_impulse);
    return vec2f(normal_impulse * parting, inverse_mass * excess * excess);
}

// Sums the energy of the warm start, beside the load that `build_contacts` left. Their ratio gives
// the load depth. Adds the sums that `best_factor` needs, if that is to be found. One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn weigh_warm_start(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if number >= plan.tiles || (RECONCILES && plan.weighing == 0u) { return; }
    let thread = Thread(group_id, lane);
    let tile = load_tile(number);
    var sums = earlier_tile_sum(thread);
    if !RECONCILES && thread_number(thread) < plan.grains {
        sums.y += warm_start_energy(thread_number(thread));
    }
    for (var n = tile.first_row + lane; n < tile.end_row * plan.weighing; n += GPU_TILE) {
        sums += vec4f(0.0, 0.0, weigh_row(number, tile, n));
    }
    store_tile_sum(thread, sums);
}

// The best factor on the warm start. `sums` are the load, energy, work and local gain.
fn best_factor(sums: vec4f) -> f32 {
    let slope = sums.z / max(sums.y, TINY);
    let gain = sums.z * slope;
    return select(
        1.0, clamp(1.0 - slope * (gain / max(gain + 3.0 * sums.w, TINY)), 0.0, 2.0), sums.y > 0.0,
    );
}
