// The control kernels of `sort_grains`, `find_pairs` and `tile_contacts`.

// Whether the skins are too tight for the current step, or wastefully wide.
fn needs_search() -> bool {
    let step = step_length();
    let at_rest = SKIN_MARGIN * uniforms.radius + length(uniforms.gravity) * step * step;
    let needed = at_rest * all_grains() + step * control.speed_sum;
    return (control.stale | uniforms.moving) != 0u
        || step * control.urgency > 1.0
        || control.skin_sum > SKIN_EXCESS * needed;
}

fn plan_buckets() {
    next_plan.bucket_bits = firstLeadingBit(max(2u * control.present, 64u) - 1u) + 1u;
}

fn take_corner(word: u32) -> vec3i {
    return vec3i(vec3u(take(word), take(word + 1u), take(word + 2u))) - COORDINATE_BIAS;
}

// Fits the spatial hash to the bounds that `size_skins` has found.
@compute @workgroup_size(1)
fn plan_grid() {
    if phase() != PHASE_SIZE_SKINS { return; }
    let reach = take_real(TALLY_REACH);
    let low = -take_corner(TALLY_LOW_X);
    let extent = select(vec3u(take_corner(TALLY_HIGH_X) - low), vec3u(), control.present == 0u);
    let cell = max(u32(ceil(2.0 * min(reach, FINEST_REACH * uniforms.radius))), 1u);
    next_plan.grid_low = low;
    next_plan.grid_extent = extent;
    next_plan.cell = cell;
    next_plan.top_level = level_of(reach, cell);

    // The axes take bits in turn until each has what it needs, so that a flat bed spends few on
    // its height and one far grain cannot starve the other axes.
    var axis_bits = vec3u();
    var bit = 0u;
    for (var turn = 0u; turn < 3u * 32u && bit < next_plan.bucket_bits; turn++) {
        if (extent[turn % 3u] / cell) >> (turn / 3u) != 0u {
            axis_bits |= select(vec3u(), vec3u(1u << bit), vec3u(turn % 3u) == vec3u(0u, 1u, 2u));
            bit++;
        }
    }
    next_plan.axis_bits = axis_bits;
    next_plan.listed = control.present;
    next_plan.scan_first = uniforms.first_bucket;
    next_plan.scan_length = (1u << bit) + 1u;
    enter(PHASE_SORT_GRAINS);
}

@compute @workgroup_size(1)
fn begin_count() {
    if phase() != PHASE_SORT_GRAINS { return; }
    set_grains(control.present);
    next_plan.scan_first = 0u;
    next_plan.scan_length = next_plan.grains + 1u;
    enter(PHASE_COUNT_PAIRS);
}

// Waits while the pairs do not fit, until the host has grown the arrays.
@compute @workgroup_size(1)
fn admit_pairs() {
    if phase() != PHASE_COUNT_PAIRS && phase() != PHASE_AWAIT_PAIRS { return; }
    let pairs = load_counter(next_plan.grains);
    atomicStore(&tally[TALLY_PAIRS], pairs);
    atomicStore(&tally[TALLY_FOREIGN_COPIES], 0u);
    next_plan.scan_length = 0u;
    enter(select(PHASE_LIST_PAIRS, PHASE_AWAIT_PAIRS, pairs > uniforms.pair_capacity));
}

// The same for the foreign copies.
@compute @workgroup_size(1)
fn admit_copies() {
    if phase() != PHASE_LIST_PAIRS && phase() != PHASE_AWAIT_COPIES { return; }
    let foreign_copies = atomicLoad(&tally[TALLY_FOREIGN_COPIES]);
    enter(select(PHASE_TILE_CONTACTS, PHASE_AWAIT_COPIES, foreign_copies > uniforms.foreign_capacity));
}

@compute @workgroup_size(1)
fn end_search() {
    if phase() != PHASE_TILE_CONTACTS { return; }
    control.stale = 0u;
    control.record.searches++;
    enter(phase_after_search());
}
