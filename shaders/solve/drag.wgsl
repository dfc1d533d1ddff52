// The drag and buoyancy of the air. Host twin: `data/air.rs` in granum-engine.

// Within the grid, `air_velocity` has a value for each point, with x changing fastest.
fn wind_at(center: Point) -> vec3f {
    let point = wrapped(center);
    let counts = uniforms.air_counts;
    let place = (vec3f(point.anchor) - uniforms.air_origin + point.offset) * uniforms.air_fineness;
    if any(place < vec3f()) || any(place > vec3f(counts) - 1.0) { return uniforms.wind; }
    var velocity = vec3f();
    for (var number = 0u; number < 8u; number++) {
        let upper = vec3u(number, number >> 1u, number >> 2u) & vec3u(1u);
        let corner = min(vec3u(place) + upper, counts - 1u);
        let weights = select(1.0 - fract(place), fract(place), upper != vec3u());
        let index = corner.x + counts.x * (corner.y + counts.y * corner.z);
        velocity += weights.x * weights.y * weights.z * load_air_velocity(index).xyz;
    }
    return velocity;
}

// A velocity, and in `w` its lag, after the air has acted for a step on a sphere or on a clump with
// the same volume.
fn blown(center: Point, velocity: vec3f, lag: f32, radius: f32, inverse_mass: f32) -> vec4f {
    if !HAS_AIR || uniforms.viscosity == 0.0 || plan.kind != PASS_MAIN { return vec4f(velocity, lag); }
    let relative = wind_at(center) - velocity;
    let reynolds = max(2.0 * radius * uniforms.air_density * length(relative) / uniforms.viscosity, 1e-10);
    // The drag over that of Stokes, after Cheng (2009).
    let factor = pow(1.0 + 0.27 * reynolds, 0.43) + 0.47 / 24.0 * reynolds * (1.0 - exp(-0.04 * pow(reynolds, 0.38)));
    let share = 6.0 * PI * uniforms.viscosity * radius * factor * inverse_mass * plan.span;
    let displaced = uniforms.air_density * 4.0 / 3.0 * PI * radius * radius * radius;
    let fall = plan.span * plan.gravity;
    let kick = min(share, 1.0) * relative - displaced * inverse_mass * fall;
    // In free flight half of the kick belongs to the time before the step's end. Otherwise none does.
    let early = select(plan.span, lag, lag > 0.0) * dot(kick, fall) / max(squared(fall), TINY);
    return vec4f(velocity + kick, lag - early);
}
