// The solves that a time-stepping scheme adds to a step's main one.
// CPU twin: `control/step_control.rs`.

fn separates(kind: u32) -> bool {
    return kind == PASS_SEPARATION || kind == PASS_PROJECTION;
}

// Whether a pass must leave the main solve its warm start.
fn is_extra(kind: u32) -> bool {
    return HAS_EXTRA_PASSES && kind != PASS_SEPARATION && kind != PASS_MAIN;
}

// Whether a pass changes only velocities.
fn takes_no_time(kind: u32) -> bool {
    return is_extra(kind) && kind != PASS_PROJECTION;
}

// The same for the current pass.
fn is_instant() -> bool {
    return takes_no_time(plan.kind);
}

fn first_pass() -> u32 {
    return select(PASS_MAIN, PASS_COMPRESSION, HAS_EXTRA_PASSES && uniforms.poisson != 0u);
}

// Whether the clock may pause before a pass.
fn begins_step(kind: u32) -> bool {
    return kind <= first_pass();
}

// Whether the current pass adds its impulses to those that earlier ones of the step have logged.
fn adds_to_log() -> bool {
    return HAS_EXTRA_PASSES && !begins_step(plan.kind);
}

// The pass that follows in the same step, or else the first of the next.
fn pass_after(kind: u32) -> u32 {
    if kind < PASS_MAIN { return kind + 1u; }
    if kind == PASS_MAIN && uniforms.projects != 0u { return PASS_PROJECTION; }
    return select(first_pass(), PASS_RATTLE, kind != PASS_RATTLE && uniforms.rattles != 0u);
}

// Ends the compression of Poisson's law. The contacts are built again with enlarged impulses, and
// those are applied as a warm start with no sweep after it. The solve left them in `compressed_turn`,
// which is NONE at any other time.
fn begin_expansion() {
    next_plan.compressed_turn = next_plan.newest;
    next_plan.newest = 0u;
    next_plan.carry = 1.0;
    next_plan.link_carry = 1.0;
    enter(PHASE_BUILD_CONTACTS);
}

fn is_expanding() -> bool {
    return HAS_EXTRA_PASSES && plan.compressed_turn != NONE;
}

// The impulse after an extra pass, from the one that was `kept` during it. RATTLE's `own` counts as
// part of the step's.
fn restored_impulse(kept: vec3f, own: vec3f) -> vec3f {
    return kept + f32(plan.kind == PASS_RATTLE) * own;
}

// Gives a row its impulse and torque back at the end of an extra pass. `fill_row` has saved them.
fn restore_impulse(row: u32) {
    let saved = load_saved_impulse(row);
    store_turn(row, plan.newest, restored_impulse(saved.linear, load_impulse(row).current));
    set_torque(row, restored_impulse(saved.angular, torque_of(row)));
}
