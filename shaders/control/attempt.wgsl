// How long a step is, and what the stages are told of each attempt at it.
// CPU twin: `control/attempt.rs`.

fn top_speed() -> f32 {
    return max(control.pace_speed, uniforms.wall_speed + control.piston_speed);
}

// The step that gravity, the surroundings and the fastest grain allow.
fn pace() -> f32 {
    let rate = max(uniforms.step_rate, top_speed() / (MAX_TRAVEL * uniforms.radius));
    return min(uniforms.rest_step, 1.0 / max(rate, TINY));
}

fn step_length() -> f32 {
    return f32(control.ticks) * uniforms.tick;
}

fn speed_scale() -> f32 {
    return max(uniforms.rest_speed, TOP_SPEED_SHARE * top_speed());
}

fn choose_ticks() -> u32 {
    if control.kind == PASS_SEPARATION { return TICKS_PER_STEP; }
    let flowing =
        max(FLOW_TRAVEL * uniforms.radius / max(control.flow_speed, TINY), FLOW_FLOOR * pace());
    let following = min(uniforms.step_share * pace(), 1.0 / max(control.turn_rate, TINY));
    control.wanted = min(min(flowing, following), STEP_GROWTH * control.wanted);
    let fixed_step = uniforms.fixed_step != 0u;
    let wanted = u32(clamp(round(control.wanted / uniforms.tick), 1.0, f32(TICKS_PER_STEP)));
    let ticks = select(wanted, TICKS_PER_STEP, fixed_step);
    let remaining = ticks_until(uniforms.end);
    let steps = (remaining + ticks - 1u) / ticks;
    let even_steps = select(EVEN_STEPS, 2u, fixed_step);
    return select(ticks, (remaining + steps - 1u) / steps, steps <= even_steps);
}

// How gaps and overlaps become closing speeds.
fn plan_gaps() {
    let kind = control.kind;
    let is_usual = kind == PASS_MAIN && uniforms.kappa == 0.0;
    var rate = select(uniforms.kappa, 1.0, separates(kind)) / next_plan.step;
    rate = select(rate, next_plan.follow_rate, is_usual);
    let recovers = separates(kind) || (kind == PASS_MAIN && uniforms.projects == 0u);
    next_plan.recovery_rate = select(0.0, rate, recovers);
    next_plan.recovery_depth =
        select(select(POSITION_RANGE, uniforms.overlap_limit, is_usual), SEPARATION_DEPTH, separates(kind));
    next_plan.recovery_speed = select(POSITION_RANGE, uniforms.recovery_speed, kind == PASS_MAIN);
    next_plan.slop = select(f32(kind == PASS_SEPARATION) * uniforms.slop, uniforms.rest_overlap, is_usual);
    next_plan.tolerated = f32(is_usual) * uniforms.overlap_limit;
    next_plan.closed = select(0.0, uniforms.slop, takes_no_time(kind));
    next_plan.clearance = select(0.0, CLEARANCE * top_speed(), takes_no_time(kind));
}

fn begin_attempt(search: bool) {
    let step = step_length();
    let kind = control.kind;
    let leapfrog = vec2f(step + control.previous_step, step) / 2.0;
    let times = f32(!is_extra(kind)) * select(leapfrog, vec2f(step, 0.0), uniforms.euler != 0u);
    next_plan.kind = kind;
    next_plan.separating = u32(separates(kind));
    next_plan.step = step;
    next_plan.travel = select(step, 0.0, takes_no_time(kind));
    next_plan.span = times.x;
    next_plan.lag = times.y;
    next_plan.horizon = max(step, control.previous_step);
    next_plan.widening = u32(control.extra_searches > 0u);
    next_plan.gravity = select(uniforms.gravity, vec3f(), separates(kind));
    next_plan.carry =
        select(0.0, times.x / max(control.impulse_span, TINY), control.impulse_span > 0.0);
    next_plan.link_carry = next_plan.carry;
    next_plan.follow_rate = RECOVERY / max(step, FLOW_FLOOR * pace());
    plan_gaps();
    next_plan.speed_scale = speed_scale();
    next_plan.acceleration_scale = speed_scale() * speed_scale() / uniforms.radius;
    next_plan.usual_force = max(control.usual_force, next_plan.acceleration_scale);
    next_plan.least_bounce = LEAST_BOUNCE * top_speed();
    next_plan.warm_scale = 1.0;
    next_plan.is_rescaled = 0u;
    next_plan.compressed_turn = NONE;
    control.nip_test.is_suspect = control.jammed;
    let is_quiet = control.flow_speed < RESCALE_SPEED * speed_scale()
        && control.nipped == 0u
        && control.latest.overlap <= uniforms.overlap_limit;
    next_plan.weighing = uniforms.rescales * u32(kind == PASS_MAIN && is_quiet);
    control.is_calm = next_plan.weighing;
    control.impulse_span = select(times.x, control.impulse_span, is_extra(kind));
    if search {
        enter(PHASE_SIZE_SKINS);
    } else {
        begin_activation(false);
    }
}

// The automatic rule takes a solve as settled at this change of speed.
fn settled_change() -> f32 {
    return uniforms.settled_change * speed_scale() / select(1.0, EXTRA_TIGHTNESS, is_extra(control.kind));
}
