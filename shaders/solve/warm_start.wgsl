// Applies the last step's impulses, and finds the factor on them that suits this step best.
// CPU twin: `solve/warm_start.rs`.

@compute @workgroup_size(SWEEP_THREADS)
fn warm_start(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group_number(group_id);
    if tile >= plan.tiles { return; }
    plan_tile(lane, tile, false, 0.0);
    sweep_tile(lane, true);
}

// Also sums the energy of the warm start, beside the load that `build_contacts` left. Their ratio
// gives the load depth.
@compute @workgroup_size(GPU_TILE)
fn reconcile_warm_start(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group_id) >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    var sums = earlier_tile_sum(thread);
    if thread_number(thread) < plan.grains {
        sums.y = reconcile_grain(thread_number(thread), 0.0).x;
    }
    reconcile_piston(thread_number(thread), 0.0, true);
    store_tile_sum(thread, sums);
}

// Adds the sums that `best_factor` needs: the work of the normal impulses on the parting speeds,
// and twice what updating each contact would gain. One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn weigh_warm_start(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if number >= plan.tiles || plan.weighing == 0u { return; }
    let thread = Thread(group_id, lane);
    let tile = load_tile(number);
    var sums = earlier_tile_sum(thread);
    for (var n = tile.first_row + lane; n < tile.end_row; n += GPU_TILE) {
        let row = load_row(n);
        let motions = ContactMotions(
            load_motion(number * GPU_TILE + owner_slot(row)), motion_of(load_pair(row.pair).other),
        );
        let velocity = motions.owner.velocity - motions.other.velocity - drift_of(n, row, false).velocity;
        let parting = dot(velocity, row.normal) + row.bias;
        let normal_impulse = dot(load_impulse(n).current, row.normal);
        let inverse_mass = motions.owner.inverse_mass + motions.other.inverse_mass;
        let excess = min(parting / max(inverse_mass, 1e-20), normal_impulse);
        sums += vec4f(0.0, 0.0, normal_impulse * parting, inverse_mass * excess * excess);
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
