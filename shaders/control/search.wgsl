// The control kernels of `sort_grains`, `find_pairs` and `activate_contacts`.

// Whether the skins are too tight for the current step, or wastefully wide.
fn needs_search() -> bool {
    let step = step_length();
    let margin = (uniforms.envelope_margin + SKIN_MARGIN) * uniforms.radius;
    let at_rest = margin + length(uniforms.gravity) * step * step;
    let needed = at_rest * all_grains() + (1.0 + LEAD_STEPS) * step * control.speed_sum;
    return control.stale != 0u
        || is_straining()
        || max(step, control.previous_step) * control.urgency > 1.0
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
    next_plan.scan_length = (1u << bit) + 1u;
    atomicStore(&tally[TALLY_PAIRS], 0u);
    enter(PHASE_SORT_GRAINS);
}

fn pairs_fit() -> bool {
    return atomicLoad(&tally[TALLY_PAIRS]) <= uniforms.pair_capacity;
}

// Ends a search, unless its pairs do not fit.
@compute @workgroup_size(1)
fn admit_pairs() {
    if phase() != PHASE_SORT_GRAINS && phase() != PHASE_FIND_PAIRS { return; }
    set_grains(control.present);
    if !pairs_fit() {
        enter(PHASE_AWAIT_PAIRS);
        return;
    }
    control.stale = 0u;
    control.record.searches++;
    begin_activation(true);
}

// The contacts of bodies are found once in a step. They cover as long a one as the fastest thing allows.
fn plan_body_contacts() {
    if !FINDS_BODY_CONTACTS { return; }
    next_plan.seeks_body_contacts = uniforms.finds_body_contacts * u32(control.kind == first_pass());
    let longest = f32(TICKS_PER_STEP) * uniforms.tick;
    let allowed = MAX_TRAVEL * uniforms.radius / max(control.pace_speed, TINY);
    let expected = max(min(allowed, longest), step_length());
    next_plan.contact_step = select(expected, longest, uniforms.fixed_step != 0u);
    next_plan.pace_speed = control.pace_speed;
}

fn begin_activation(is_prepared: bool) {
    if FINDS_BODY_CONTACTS && next_plan.seeks_body_contacts != 0u {
        atomicStore(&tally[TALLY_BODY_CONTACTS], 0u);
        atomicStore(&tally[TALLY_DEEPEST_PAIR], 0u);
    }
    next_plan.is_prepared = u32(is_prepared);
    atomicStore(&tally[TALLY_WALL_CONTACTS], 0u);
    atomicStore(&tally[TALLY_CONTACTS], 0u);
    atomicStore(&tally[TALLY_FOREIGN_COPIES], 0u);
    enter(PHASE_ACTIVATE_CONTACTS);
}

fn contacts_fit() -> bool {
    return atomicLoad(&tally[TALLY_WALL_CONTACTS]) <= uniforms.wall_contact_capacity
        && atomicLoad(&tally[TALLY_CONTACTS]) <= uniforms.contact_capacity
        && atomicLoad(&tally[TALLY_FOREIGN_COPIES]) <= uniforms.foreign_capacity
        && atomicLoad(&tally[TALLY_BODY_CONTACTS]) <= uniforms.body_contact_capacity
        && atomicLoad(&tally[TALLY_SHAPES_MOVED]) == 0u;
}

// Goes on to the solve, unless the active contacts do not fit, or the pairs of shapes must be listed anew.
@compute @workgroup_size(1)
fn admit_contacts() {
    if phase() != PHASE_ACTIVATE_CONTACTS { return; }
    next_plan.newest = 0u;
    next_plan.collision_round = 0u;
    let found = atomicLoad(&tally[TALLY_BODY_CONTACTS]);
    next_plan.body_contacts = select(uniforms.body_contacts, found, uniforms.finds_body_contacts != 0u);
    next_plan.seeks_body_contacts *= u32(!contacts_fit());
    let solve = select(PHASE_BUILD_CONTACTS, PHASE_COLLIDE, HAS_COLLISIONS && control.kind == PASS_MAIN);
    enter(select(PHASE_AWAIT_CONTACTS, solve, contacts_fit()));
}

// Repeats what did not fit, once the host has grown the arrays.
fn resume_awaited() {
    if phase() == PHASE_AWAIT_PAIRS && pairs_fit() {
        atomicStore(&tally[TALLY_PAIRS], 0u);
        enter(PHASE_FIND_PAIRS);
    }
    if phase() == PHASE_AWAIT_CONTACTS && contacts_fit() {
        begin_activation(true);
    }
}
