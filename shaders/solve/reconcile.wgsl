// Averages every grain's copies after the warm start and after each sweep, in a scene that RECONCILES:
// one where something else must act on the grains between two sweeps. CPU twin: `solve/reconcile.rs`.

// The parts of a grain's mass. Gauss-Jacobi's copies have all of it, and their changes add.
fn parts_of(grain: u32) -> f32 {
    if JACOBI { return 1.0; }
    if is_shared(grain) { return max(load_halo_copies(load_halo_slot(grain)), 1.0); }
    return f32(max(copy_count(load_slot(grain)), 1u));
}

// The motion of one of so many equal `parts` of a grain.
fn part_of(motion: Motion, parts: f32) -> Motion {
    return motion_with(twist_of(motion), parts * signed_inverse_mass(motion));
}

// The motion from which the changes of a grain's copies count, if its solved motion is `solved`.
fn baseline(grain: u32, solved: Motion) -> Motion {
    if JACOBI || (HAS_CLUMPS && is_bound(load_grain(grain))) { return load_predicted(grain); }
    return solved;
}

// The mean change of a grain's copies on all ranks.
fn mean_change(grain: u32, start: Motion) -> Twist {
    var sum = Twist();
    if is_shared(grain) {
        sum = shared_change(grain);
    } else {
        sum = summed_change(load_slot(grain), 0u, twist_of(start));
    }
    return Twist(sum.linear / parts_of(grain), sum.angular / parts_of(grain));
}

// Changes a grain's velocity and spin, and predicts the next sweep's start with momentum `beta`.
fn settle_motion(grain: u32, before: Motion, change: Twist, beta: f32) {
    var motion = before;
    motion.velocity += change.linear;
    motion.spin += change.angular;
    store_motion(grain, motion);
    motion.velocity += beta * change.linear;
    motion.spin += beta * change.angular;
    store_predicted(grain, part_of(motion, parts_of(grain)));
}

// Averages a grain's copies. Returns its `change_energy`, for the warm start and the line search.
fn reconcile_grain(index: u32, beta: f32) -> vec2f {
    if HAS_CLUMPS && is_bound(load_grain(index)) {
        if !leads_clump(load_grain(index)) { return vec2f(); }
        return bind_clump(load_grain(index), load_place(index), beta);
    }
    let motion = load_motion(index);
    let start = baseline(index, motion);
    let gained = mean_change(index, start);
    let momentum = Twist(start.velocity - motion.velocity, start.spin - motion.spin);
    settle_motion(index, motion, plus(gained, 1.0, momentum), beta);
    if has_ghost_slot(index) { return vec2f(); }
    return grain_change_energy(start, gained);
}

fn grain_change_energy(start: Motion, gained: Twist) -> vec2f {
    let change2 = squared(gained.linear) + squared(gained.angular) / SPIN_RATIO;
    return change_energy(change2, squared(start.velocity) + squared(start.spin), start.inverse_mass);
}

@compute @workgroup_size(GPU_TILE)
fn reconcile(thread: Thread) {
    let grain = thread_number(thread);
    let swept = atomicLoad(&tally[TALLY_SWEPT]);
    if swept == 0u { return; }
    reconcile_piston(grain, momentum(swept), false);
    if grain < plan.grains {
        reconcile_grain(grain, momentum(swept));
    }
}
