// The control kernel of `guard`: whether a solve is good enough, and what to do if it is not.
// CPU twin: `control/step_control.rs`.

// What the guard has found wrong with a solve.
struct Findings {
    unconverged: bool,
    too_deep: bool,          // an active contact would overlap beyond the limit
    missed_pair: bool,       // something would hit what it has no contact with
    missed_wall: bool,       // that something is a wall
    overshot: bool,          // a body or clump would move too far for its contacts to hold
    wedge: bool,             // the solve has no solution: see `finds_wedge`
}

const REDO_NONE = 0u;
const REDO_WITH_WEDGE_MARKED = 1u;
const REDO_WITH_HALF_STEP = 2u;
const REDO_WITH_WIDER_ENVELOPES = 3u;

// Whether a step is to be redone once its sweeps have ended, and how.
fn choose_redo(found: Findings) -> u32 {
    if found.wedge { return REDO_WITH_WEDGE_MARKED; }
    let is_short = step_length() < SHORTEST_STEP * uniforms.step_share * pace() || control.ticks == 1u;
    let may_halve = (uniforms.fixed_step | control.jammed) == 0u && control.kind == PASS_MAIN && !is_short;
    // A wall that wider envelopes did not catch bends too much for the step.
    let bends = found.missed_wall && control.extra_searches > 0u;
    // A shorter step breaks a cycle of friction, and lets gaps take up more of a heavy blow.
    let stalls = found.unconverged && step_length() > uniforms.shortest_retry * pace();
    // In shorter steps a wedge shares its overlap among its contacts, and mostly comes free.
    let wedges = next_plan.wedge_breaks != 0u && step_length() > WEDGE_STEP * pace();
    if (found.too_deep || found.overshot || bends || stalls || wedges) && may_halve {
        return REDO_WITH_HALF_STEP;
    }
    let may_search = !is_extra(control.kind)
        && control.extra_searches < select(MAX_RESEARCHES, 1u, control.jammed != 0u);
    return select(REDO_NONE, REDO_WITH_WIDER_ENVELOPES, found.missed_pair && may_search);
}

// Has `turn_step` begin the step again.
fn redo_step(redo: u32) {
    control.record.redos++;
    control.nip_redos += u32(redo == REDO_WITH_WEDGE_MARKED);
    control.extra_searches += u32(redo == REDO_WITH_WIDER_ENVELOPES);
    if redo == REDO_WITH_HALF_STEP {
        control.halvings++;
        control.ticks /= 2u;
        control.wanted = step_length();
    }
    next_plan.nip_growth = select(0.0, next_plan.last_growth, redo == REDO_WITH_WEDGE_MARKED);
    enter(PHASE_REDO);
}

// Moves `usual_force` towards the step's `mean` normal force, by a bounded factor.
fn follow_usual_force(mean: f32) {
    let last = control.usual_force;
    let weight = next_plan.acceleration_scale;
    var most = USUAL_FORCE_RATE * last;
    if next_plan.nipped != 0u {
        // The limits that follow this force now raise it too, so it stops at what weight explains.
        most = min(most, max(last, weight * pow(max(all_grains(), 1.0), 1.0 / 3.0)));
    }
    let followed = clamp(mean, last / USUAL_FORCE_RATE, most);
    control.usual_force = max(select(mean, followed, last > 0.0), weight);
}

// Reads what the guard found. Then it asks for more sweeps, redoes the step, or commits it.
@compute @workgroup_size(GPU_TILE)
fn judge(@builtin(local_invocation_index) lane: u32) {
    let sums = sum_tiles(lane, PHASE_GUARD);
    if lane != 0u || phase() != PHASE_GUARD { return; }
    let sweeps = atomicLoad(&tally[TALLY_SWEEPS]);
    control.record.first_sweeps = select(control.record.first_sweeps, sweeps, control.record.checks == 0u);
    control.record.checks++;
    let too_deep = take(TALLY_TOO_DEEP) != 0u;
    let missed_pair = take(TALLY_MISSED_PAIR) != 0u;
    let missed_wall = take(TALLY_MISSED_WALL) != 0u;
    let overshot = take(TALLY_OVERSHOT) != 0u;
    let residual = take_real(TALLY_RESIDUAL) / max(control.free_speed, TINY);
    let settled = change_in(sweeps) <= settled_change();
    let converged = select(settled, residual <= uniforms.tolerance, uniforms.tolerance > 0.0);
    let is_exact = u32(converged && !missed_pair);
    control.latest = SolveResult(residual, take_real(TALLY_OVERLAP), take(TALLY_LOADED), is_exact);
    control.next_flow_speed = sqrt(max(sums.z, 0.0) / max(sums.y, TINY));
    next_plan.nipped = take(TALLY_NIPPED);
    next_plan.wedge_breaks = take(TALLY_WEDGE_TOO_DEEP);
    next_plan.deepest = take(TALLY_DEEPEST);
    next_plan.unsettled = u32(!converged || missed_pair) * take(TALLY_UNSETTLED);
    let found_wedge = finds_wedge(sweeps, sums.w);
    let is_pending = control.nip_test.is_suspect != 0u && !nip_test_can_tell();
    let is_accepted = converged && (!too_deep || control.jammed != 0u) && !is_pending;
    if !is_accepted && !found_wedge && sweeps < next_plan.sweep_cap {
        next_plan.sweep_floor = sweeps + max(EXTRA_SWEEPS, u32(EXTRA_SHARE * f32(sweeps)));
        next_plan.threshold *= select(TIGHTENING, 1.0, gives_relief(control.kind) && too_deep);
        enter(PHASE_SWEEP);
        return;
    }

    control.record.sweeps += sweeps;
    control.record.contact_updates += f32(sweeps) * f32(atomicLoad(&tally[TALLY_CONTACTS]));
    let slots = next_plan.tiles * GPU_TILE + atomicLoad(&tally[TALLY_FOREIGN_COPIES]);
    control.record.slots_read += f32(sweeps) * f32(slots);
    control.record.copies_moved += f32(sweeps) * control.copies_moved;
    control.nipped = next_plan.nipped | u32(found_wedge);
    let redo = choose_redo(Findings(!converged, too_deep, missed_pair, missed_wall, overshot, found_wedge));
    if redo != REDO_NONE {
        redo_step(redo);
        return;
    }
    if control.kind == PASS_MAIN {
        control.jammed = u32((too_deep || missed_wall) && uniforms.fixed_step == 0u);
        follow_usual_force(sums.y / f32(max(control.latest.contacts, 1u)) / next_plan.span);
        atomicStore(&tally[TALLY_MAIN_SWEEPS], sweeps);
    }
    let is_faulty = control.latest.overlap > uniforms.max_overlap || is_exact == 0u;
    next_plan.is_faulty = u32(is_faulty && control.kind != PASS_SEPARATION);
    next_plan.log_entry = atomicLoad(&tally[TALLY_STEPS]) % LOG_LENGTH;
    if HAS_EXTRA_PASSES && control.kind == PASS_COMPRESSION {
        begin_expansion();
    } else {
        enter(PHASE_INTEGRATE);
    }
}
