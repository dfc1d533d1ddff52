// The state of step control, and what it tells the stages and the host.

// What the control kernels keep from step to step. No stage reads it.
struct StepControl {
    now: vec2u,              // the clock in ticks, low word first
    boundaries_start: vec2u, // the tick at which the boundary conditions were set
    supplied_version: u32,   // these three as last seen in `uniforms`
    boundary_version: u32,
    added: u32,
    present: u32,            // the grains that have not left
    separation_passes: u32,  // those that are left for moving the input's grains apart
    kind: u32,               // of the current pass
    stale: u32,              // whether the pairs must be searched again
    ticks: u32,              // the length of the current step
    halvings: u32,           // how often it has been halved
    jammed: u32,             // whether the last step was committed with too much overlap
    extra_searches: u32,     // how often the current step was redone with wider envelopes
    wanted: f32,             // the step's length before it is fitted to `uniforms.end`
    previous_step: f32,
    impulse_span: f32,       // the time over which the stored impulses acted
    load_depth: f32,         // the layers of grains through which the load passes
    flow_speed: f32,         // the mean speed at the contacts, weighted by their load
    next_flow_speed: f32,
    free_speed: f32,
    copies_moved: f32,       // by one sweep: see `copies_moved`
    pace_speed: f32,         // this and the next two bound the step's length
    piston_speed: f32,
    turn_rate: f32,
    step_factor: f32,        // these two of the line search
    theta: f32,
    speed_sum: f32,          // these two are summed over the grains
    skin_sum: f32,
    urgency: f32,            // one over the longest step that the skins cover
    nipped: u32,
    nip_redos: u32,
    usual_force: f32,
    nip_test: NipTest,
    latest: SolveResult,
    record: LoggedStep,
    is_calm: u32,            // see CALM_BAND; without `weighing` no bed is
}

// What the guard measured of the last solve.
struct SolveResult {
    residual: f32,
    overlap: f32,
    contacts: u32,
    converged: u32,
}

// What the control kernels tell the stages about the current solve.
struct StepPlan {
    gravity: vec3f,
    separating: u32,         // whether the pass only moves grains apart
    step: f32,               // the length of the step
    span: f32,               // the time over which forces act; see `begin_attempt`
    lag: f32,                // the time by which the solved velocities trail the clock
    horizon: f32,            // the time that the envelopes must cover
    widening: u32,           // whether the attempt follows one that missed a pair
    carry: f32,              // the factor on the last impulses for the warm start
    recovery_rate: f32,      // this and the next five: see `allowed_closing` and `plan_gaps`
    recovery_depth: f32,
    recovery_speed: f32,
    closed: f32,
    clearance: f32,
    slop: f32,
    follow_rate: f32,        // at which a motor catches up with its target
    travel: f32,             // the time for which the pass moves things
    kind: u32,               // of the pass: PASS_MAIN and so on
    free_speed: f32,         // the largest speed at a contact before the solve
    speed_scale: f32,
    sweep_floor: u32,        // these three are the stopping rule
    sweep_cap: u32,
    threshold: f32,
    grid_low: vec3i,         // the whole part of the lowest coordinates
    cell: u32,               // the side of a cell on level 0
    grid_extent: vec3u,      // from `grid_low` to the whole part of the highest
    top_level: u32,
    axis_bits: vec3u,        // which bits of a bucket number each axis owns
    log_entry: u32,
    is_prepared: u32,        // whether the attempt has its envelopes and the contacts' history
    scan_length: u32,        // the buckets, and one more
    time: f32,               // since the boundary conditions were set
    grains: u32,             // in the arrays, with those that have left since the last search
    tiles: u32,
    listed: u32,             // the grains that the last search kept
    bucket_bits: u32,
    link_carry: f32,         // `carry` for the links, which are never weighed
    warm_scale: f32,         // the factor that the first sweep puts on the warm start
    tolerated: f32,          // the overlap, in radii, that need not be undone at once
    acceleration_scale: f32,
    usual_force: f32,        // the mean normal force of the latest steps
    least_bounce: f32,       // the closing speed below which nothing bounces
    collision_round: u32,
    laws_act: u32,           // whether any row's law can change its impulse
    nip_test_due: u32,       // the sweep at which `finds_wedge` next compares, or NONE
    last_growth: f32,        // the fastest growth of an impulse at its last comparison
    nip_growth: f32,         // the same if the last attempt found a wedge, or else 0
    nipped: u32,             // whether any contact is wedged or nipped, or yields
    wedge_breaks: u32,       // whether a wedge passes the limit of overlap
    deepest: u32,            // these two name the worst grains: see `note_worst`
    unsettled: u32,
    weighing: u32,           // whether the best factor on the warm start is yet to be found
    newest: u32,             // the turn of the current impulses and copies, outside the sweeps
    compressed_turn: u32,    // see `begin_expansion`
    body_contacts: u32,
    seeks_body_contacts: u32, // whether they are yet to be found for this step
    contact_step: f32,       // the time that they must cover
    pace_speed: f32,         // of the fastest grain or body
    is_rescaled: u32,        // whether the contacts have been built once, and `carry` is the best factor
    is_faulty: u32,          // whether the solve that is committed has overlapped or not converged
}

// What one committed step did.
struct LoggedStep {
    ticks: u32,
    span: f32,
    sweeps: u32,
    contact_updates: f32,
    searches: u32,
    redos: u32,
    converged: u32,
    residual: f32,
    overlap: f32,
    contacts: u32,
    kinetic_energy: f32,
    top_speed: f32,
    checks: u32,             // how often the guard ran
    first_sweeps: u32,       // those before it first did
    slots_read: f32,         // these two are summed over the sweeps, for the profile
    copies_moved: f32,
}
