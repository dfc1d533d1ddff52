// The solves that a time-stepping scheme adds to a step's main one.
// CPU twin: `control/step_control.rs`.

fn separates(kind: u32) -> bool {
    return kind == PASS_SEPARATION || kind == PASS_PROJECTION;
}

// Whether a pass must leave the main solve its warm start.
fn is_extra(kind: u32) -> bool {
    return HAS_EXTRA_PASSES && kind > PASS_MAIN;
}

// Whether the current pass changes only velocities, and takes no time.
fn is_instant() -> bool {
    return HAS_EXTRA_PASSES && plan.kind == PASS_RATTLE;
}

// The pass that follows in the same step, or else the main one of the next.
fn pass_after(kind: u32) -> u32 {
    if kind == PASS_MAIN && uniforms.projects != 0u { return PASS_PROJECTION; }
    return select(PASS_MAIN, PASS_RATTLE, kind != PASS_RATTLE && uniforms.rattles != 0u);
}

// The impulse after an extra pass, from the one that was `kept` during it. RATTLE's `own` counts as
// part of the step's.
fn restored_impulse(kept: vec3f, own: vec3f) -> vec3f {
    return kept + f32(is_instant()) * own;
}

// Keeps the impulses of the grains' contacts during an extra pass, which never searches twice.
// One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn save_impulses(thread: Thread) {
    if group_number(thread.group) >= plan.tiles || !is_extra(plan.kind) { return; }
    let tile = load_tile(group_number(thread.group));
    for (var row = tile.first_row + thread.lane; row < tile.end_row; row += GPU_TILE) {
        store_saved_impulse(row, Twist(load_impulse(row).current, torque_of(row)));
    }
}

// Gives a row its impulse and torque back at the end of an extra pass.
fn restore_impulse(row: u32) {
    let saved = load_saved_impulse(row);
    var impulse = load_impulse(row);
    impulse.current = restored_impulse(saved.linear, impulse.current);
    store_impulse(row, impulse);
    set_torque(row, restored_impulse(saved.angular, torque_of(row)));
}
