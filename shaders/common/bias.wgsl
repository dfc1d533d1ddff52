// The closing speed that a contact allows. CPU twin: `bias.rs`, which explains the method.

// A contact's two sides as they near each other.
struct Approach {
    gap: f32,
    radius: f32,
    closing: f32,            // without contacts
    fall: f32,               // the acceleration that adds to that
    restitution: f32,
}

// The closing speed that a gap allows; negative to undo an overlap.
fn allowed_closing(gap: f32, radius: f32) -> f32 {
    let depth = max(min(gap + radius * plan.slop, 0.0), -radius * plan.recovery_depth);
    let recovery = max(depth * plan.recovery_rate, -plan.recovery_speed);
    return select(recovery, gap / plan.step + plan.clearance, gap > plan.closed * radius);
}

// The same for a grain, whose overlap is undone only as it is `passing` the other at this speed, or
// once a nip has let it go.
fn grain_closing(approach: Approach, passing: f32, is_nipped: bool, is_held: bool) -> f32 {
    let quick = allowed_closing(approach.gap, approach.radius);
    let urgent = (approach.gap + approach.radius * plan.tolerated) * plan.recovery_rate;
    let slow = min(urgent, -RECOVERY_SLOPE * passing);
    return max(quick, select(select(slow, quick, is_nipped), 0.0, is_held));
}

// The square of the least speed at which a contact with this smaller radius bounces.
fn bounce_speed2(radius: f32) -> f32 {
    let of_gravity = BOUNCE_SPEED * BOUNCE_SPEED * length(params.gravity) * radius;
    return max(of_gravity, plan.least_bounce * plan.least_bounce);
}

// The last step's speed tells an impact from a contact at rest, which gravity also closes.
fn closing_before(approach: Approach) -> f32 {
    return approach.closing - approach.fall * plan.span;
}

// A wall's bend closes a contact at the speed `lift`, and that is no impact.
fn bounces(approach: Approach, lift: f32) -> bool {
    return (closing_before(approach) - lift > sqrt(bounce_speed2(approach.radius))) & (approach.restitution > 0.0);
}

// The `allowed` speed for a contact that may have to part: at its `rebound`, or by Newton's law at once.
fn with_rebound(approach: Approach, allowed: f32, lift: f32, rebound: f32) -> f32 {
    let before = closing_before(approach);
    let strikes = bounces(approach, lift) & (approach.gap <= before * plan.step);
    let is_main = plan.kind == PASS_MAIN;
    if is_main & (params.newton != 0u) & strikes {
        return -approach.restitution * before;
    }
    let parting = min(approach.fall * plan.step / 2.0 - rebound, 0.0);
    return select(allowed, min(allowed, parting), is_main & (rebound > 0.0));
}

// RATTLE leaves a contact open that is about to bounce, since the next step needs its speed.
fn left_to_bounce(approach: Approach, allowed: f32, rebound: f32) -> f32 {
    let is_left = HAS_IMPACTS & is_instant() & (bounces(approach, 0.0) | (rebound > 0.0));
    return select(allowed, max(allowed, plan.clearance), is_left);
}

// `approach` is the closing speed at the step's start, and `fall` the acceleration that adds to it.
fn impact_speed2(approach: f32, fall: f32, gap: f32) -> f32 {
    return max(approach * approach + 2.0 * fall * max(gap, 0.0), 0.0);
}

// An impact within the solve lands without bouncing. Without a law it parts in the next step, at the
// speed given here.
fn landing(approach: Approach, lift: f32, restitution: f32) -> f32 {
    let start = approach.closing - approach.fall * plan.step / 2.0;
    let impact = sqrt(impact_speed2(start, approach.fall, approach.gap));
    let parts = start - lift > sqrt(bounce_speed2(approach.radius));
    let lands = closing_before(approach) - lift > LANDING_SPEED * plan.speed_scale;
    return select(NOT_LANDED, f32(parts) * impact * restitution, lands && !is_extra(plan.kind));
}

// These two are for the contacts of bodies.
fn parting_bias(approach: Approach, rebound: f32) -> f32 {
    return with_rebound(approach, allowed_closing(approach.gap, approach.radius), 0.0, rebound);
}

fn rebound_after(approach: Approach) -> f32 {
    return landing(approach, 0.0, f32(params.newton == 0u) * approach.restitution);
}
