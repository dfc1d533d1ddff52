// The closing speed that a gap or an overlap allows. CPU twin: `contacts/bias.rs`, which explains
// the method.

// The closing speed that a gap allows; negative to undo an overlap.
fn allowed_closing(gap: f32, radius: f32) -> f32 {
    let depth = max(min(gap + radius * plan.slop, 0.0), -radius * plan.recovery_depth);
    let recovery = max(depth * plan.recovery_rate, -plan.recovery_speed);
    return select(recovery, gap / plan.step + plan.clearance, gap > plan.closed * radius);
}

// The closing speed for a grain's contact. Its overlap is undone only as fast as it is `passing`
// the other side, unless a nip has let go of it.
fn grain_closing(gap: f32, radius: f32, passing: f32, is_nipped: bool, is_held: bool) -> f32 {
    let quick = allowed_closing(gap, radius);
    let urgent = (gap + radius * plan.tolerated) * plan.recovery_rate;
    let slow = min(urgent, -RECOVERY_SLOPE * passing);
    return max(quick, select(select(slow, quick, is_nipped), 0.0, is_held));
}
