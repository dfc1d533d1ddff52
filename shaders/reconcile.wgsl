// Averages every grain's copies, after the warm start and after each sweep.
// CPU twins: `sweep.rs` and `warm_start.rs`.

// That from which the changes of a grain's copies count, if its solved motion is `solved`.
fn baseline(grain: u32, solved: Motion) -> Motion {
    if JACOBI {
        return load_predicted(grain);
    }
    return solved;
}

// By how much the velocity and spin of a grain's copies on this rank differ from `start`, in all.
fn summed_change(grain: u32, share: Share, start: Motion) -> Twist {
    var sum = Twist();
    if share.at_home != 0u {
        let copy = as_copied(start, load_copy(grain));
        sum = Twist(copy.velocity - start.velocity, copy.spin - start.spin);
    }
    for (var ghost = share.first_ghost; ghost != NONE; ghost = load_ghost(ghost).next) {
        let copy = as_copied(start, load_copy(ghost_copy(ghost)));
        sum = plus(sum, 1.0, Twist(copy.velocity - start.velocity, copy.spin - start.spin));
    }
    return sum;
}

// The mean over all its copies. Averaging the changes leaves an untouched grain exactly as it was.
fn mean_change(grain: u32, start: Motion) -> Twist {
    let share = load_share(grain);
    var sum = Twist();
    if is_shared(grain) {
        sum = shared_change(grain);
    } else {
        sum = summed_change(grain, share, start);
    }
    return Twist(sum.linear / parts_of(share), sum.angular / parts_of(share));
}

// Changes a grain's velocity and spin, and predicts the next sweep's start with momentum `beta`.
fn settle_motion(grain: u32, before: Motion, change: Twist, beta: f32) {
    var motion = before;
    motion.velocity += change.linear;
    motion.spin += change.angular;
    store_motion(grain, motion);
    motion.velocity += beta * change.linear;
    motion.spin += beta * change.angular;
    store_predicted(grain, part_of(motion, parts_of(load_share(grain))));
}

// Returns the jolt, which outside the line search only the warm start uses.
fn reconcile_grain(index: u32, beta: f32) -> vec2f {
    if HAS_CLUMPS && is_bound(load_grain(index)) {
        if !is_first(load_grain(index)) { return vec2f(); }
        return bind_clump(load_grain(index), load_place(index), beta);
    }
    let motion = load_motion(index);
    let start = baseline(index, motion);
    let gained = mean_change(index, start);
    let momentum = Twist(start.velocity - motion.velocity, start.spin - motion.spin);
    settle_motion(index, motion, plus(gained, 1.0, momentum), beta);
    if has_borrowed_seat(index) { return vec2f(); }
    let change2 = squared(gained.linear) + squared(gained.angular) / SPIN_RATIO;
    return jolt_of(change2, squared(start.velocity) + squared(start.spin), motion.inverse_mass);
}

// Adds the energy beside the load that `build_contacts` left: their ratio gives the load depth.
@compute @workgroup_size(GPU_TILE)
fn reconcile_warm_start(thread: Thread) {
    let tile = group_number(thread.group);
    if tile >= plan.tiles { return; }
    var sums = vec4f();
    if thread.lane == 0u {
        sums = load_partial(tile);
    }
    if thread_number(thread) < plan.grains {
        sums.y = reconcile_grain(thread_number(thread), 0.0).x;
    }
    reconcile_piston(thread_number(thread), 0.0, true);
    store_tile_sum(thread, sums);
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

// Notes how far a sweep has come, and pauses the sweeps if they `may` and the stopping rule holds.
fn count_sweep(swept: u32, may: bool) {
    let change = take_real(TALLY_CHANGE);
    let settled = swept >= plan.sweep_floor && change <= plan.threshold;
    if plan.kind == PASS_MAIN && swept <= HISTORY_LENGTH {
        store_history(swept - 1u, change / max(plan.free_speed, TINY));
    }
    atomicStore(&tally[TALLY_LAST_CHANGE], bitcast<u32>(change));
    atomicStore(&tally[TALLY_SWEEPS], swept);
    atomicStore(&tally[TALLY_PAUSED], u32(may && (settled || swept >= min(plan.sweep_cap, plan.nip_test_due))));
}

// Adds the work of the pressures on the parting speeds, and twice what updating each contact would
// gain. One workgroup a tile.
@compute @workgroup_size(GPU_TILE)
fn weigh_warm_start(thread: Thread) {
    let number = group_number(thread.group);
    if number >= plan.tiles || plan.weighing == 0u { return; }
    let tile = load_tile(number);
    var sums = vec4f();
    if thread.lane == 0u {
        sums = load_partial(number);
    }
    for (var n = tile.first_row + thread.lane; n < tile.end_row; n += GPU_TILE) {
        let row = load_row(n);
        let both = Both(
            load_motion(number * GPU_TILE + owner_slot(row)),
            motion_of(load_pair(row.pair).other),
        );
        let velocity = both.owner.velocity - both.other.velocity - drift_of(n, row, false).velocity;
        let parting = dot(velocity, row.normal) + row.bias;
        let pressure = dot(load_impulse(n).current, row.normal);
        let inverse_mass = both.owner.inverse_mass + both.other.inverse_mass;
        let excess = min(parting / max(inverse_mass, 1e-20), pressure);
        sums += vec4f(0.0, 0.0, pressure * parting, inverse_mass * excess * excess);
    }
    store_tile_sum(thread, sums);
}
