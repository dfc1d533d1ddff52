// Averages every grain's copies, after the warm start and after each sweep.
// CPU twin: `solve/reconcile.rs`.

// The parts of a grain's mass. Gauss-Jacobi's copies have all of it, and their changes add.
fn parts_of(copies: GrainCopies) -> f32 {
    return select(f32(max(copies.count, 1u)), 1.0, JACOBI);
}

// The motion of one of so many equal `parts` of a grain.
fn part_of(motion: Motion, parts: f32) -> Motion {
    return Motion(
        motion.velocity, parts * motion.inverse_mass, motion.spin, parts * motion.spin_mobility,
    );
}

// The motion from which the changes of a grain's copies count, if its solved motion is `solved`.
fn baseline(grain: u32, solved: Motion) -> Motion {
    if JACOBI { return load_predicted(grain); }
    return solved;
}

// By how much the velocity and spin of a grain's copies on this rank differ from `start`, in all.
fn summed_change(grain: u32, copies: GrainCopies, start: Motion) -> Twist {
    var sum = Twist();
    if copies.at_home != 0u {
        let copy = as_copied(start, load_copy_motion(grain));
        sum = Twist(copy.velocity - start.velocity, copy.spin - start.spin);
    }
    for (var foreign = copies.first_foreign; foreign != NONE; foreign = load_foreign_copy(foreign).next) {
        let copy = as_copied(start, load_copy_motion(copy_of_foreign(foreign)));
        sum = plus(sum, 1.0, Twist(copy.velocity - start.velocity, copy.spin - start.spin));
    }
    return sum;
}

// The mean over all its copies. Averaging the changes leaves an untouched grain exactly as it was.
fn mean_change(grain: u32, start: Motion) -> Twist {
    let copies = load_grain_copies(grain);
    var sum = Twist();
    if is_shared(grain) {
        sum = shared_change(grain);
    } else {
        sum = summed_change(grain, copies, start);
    }
    return Twist(sum.linear / parts_of(copies), sum.angular / parts_of(copies));
}

// Changes a grain's velocity and spin, and predicts the next sweep's start with momentum `beta`.
fn settle_motion(grain: u32, before: Motion, change: Twist, beta: f32) {
    var motion = before;
    motion.velocity += change.linear;
    motion.spin += change.angular;
    store_motion(grain, motion);
    motion.velocity += beta * change.linear;
    motion.spin += beta * change.angular;
    store_predicted(grain, part_of(motion, parts_of(load_grain_copies(grain))));
}

// Averages a grain's copies. Returns its `change_energy`, for the warm start and the line search.
fn reconcile_grain(index: u32, beta: f32) -> vec2f {
    if HAS_CLUMPS && is_bound(load_member_grain(index)) {
        if !is_first(load_member_grain(index)) { return vec2f(); }
        return bind_clump(load_member_grain(index), load_member_place(index), beta);
    }
    let motion = load_motion(index);
    let start = baseline(index, motion);
    let gained = mean_change(index, start);
    let momentum = Twist(start.velocity - motion.velocity, start.spin - motion.spin);
    settle_motion(index, motion, plus(gained, 1.0, momentum), beta);
    if has_ghost_slot(index) { return vec2f(); }
    let change2 = squared(gained.linear) + squared(gained.angular) / SPIN_RATIO;
    return change_energy(change2, squared(start.velocity) + squared(start.spin), motion.inverse_mass);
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
    if grain == 0u {
        count_sweep(swept, true);
    }
}
