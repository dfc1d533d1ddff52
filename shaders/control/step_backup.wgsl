// Copies all that the first of a step's passes is about to change, so that the host can take the step
// back if a later pass fails. Host twin: `step/backup.rs`. CPU twin: `all_or_nothing` in `simulation.rs`.

// One thread per grain. They also share out the bodies, and the sums of the gates and maps.
@compute @workgroup_size(GPU_TILE)
fn back_up_step(thread: Thread) {
    let index = thread_number(thread);
    let threads = max(plan.tiles, 1u) * GPU_TILE;
    if plan.kind != first_pass() || index >= threads { return; }
    if index == 0u {
        atomicStore(&tally[TALLY_HAS_BACKUP], 1u);
        atomicStore(&tally[TALLY_BACKUP_GRAINS], plan.grains);
        atomicStore(&tally[TALLY_BACKUP_DEPARTURES], atomicLoad(&tally[TALLY_DEPARTURES]));
    }
    if index < plan.grains {
        store_backup_grain(index, GrainRecord(load_place(index), load_grain(index)));
    }
    for (var body = index; body < uniforms.bodies; body += threads) {
        store_backup_body(body, load_body(body));
    }
    for (var word = index; word < 3u * uniforms.first_body_sum; word += threads) {
        store_backup_sum(word, load_sum(word));
    }
}
