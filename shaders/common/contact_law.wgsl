// What a contact does besides keeping its gap: it gives back the energy of an impact, and yields at
// a limit of its force. CPU twin: `contact_law.rs`, which explains the method.

// What the law adds to the parting speed after a step, for a contact that had this one before. Under
// gravity the impulses of both steps also carry the weight. With the last term a drop still rebounds
// to e^2 of its height, wherever in the step it lands.
fn recoil_of(approach: Approach, parting: f32, has_landed: bool) -> f32 {
    let flight = select(saturate(approach.gap / max(-parting * plan.step, 1e-20)), 1.0, has_landed);
    return max(parting, approach.restitution * parting)
        + (1.0 - approach.restitution) * approach.fall * plan.step * (flight - 0.5);
}

// Sets what a contact has to give back. It has this `parting` speed before the step, and leaving the
// range of adhesion takes the squared speed `escape2`.
fn recall_energy(law: ptr<function, Law>, approach: Approach, rebound: f32, parting: f32, escape2: f32) {
    var is_stored = rebound > 0.0;
    var stored2 = rebound * rebound;
    if HAS_ADHESION && is_stored {
        // Adhesion slows the speed at which the contact would part if it were alone.
        let closing = max(-parting, 0.0);
        let mean = (closing + (*law).restitution * closing) / 2.0;
        let free = mean - closing + sqrt(mean * mean + stored2);
        let held = sqrt(max(free * free - escape2, 0.0));
        (*law).restitution *= held / max(free, 1e-20);
        stored2 = (held + closing) * (held - (*law).restitution * closing);
        is_stored = held > 0.0;
    }
    (*law).stored = select(0.0, max(stored2 / (*law).inverse_mass, 1e-20), is_stored);
    var slowed = approach;
    slowed.restitution = (*law).restitution;
    (*law).recoil = recoil_of(slowed, parting, rebound > 0.0);
    (*law).closing = -parting;
}

// The normal impulse, from the one `keeping` the gap. `stopping` is the one that would make the
// parting speed 0, `gain` the impulse for a unit of that speed, and `pull` that of adhesion.
fn pressure_by_law(law: Law, keeping: f32, stopping: f32, gain: f32, pull: f32) -> f32 {
    let half = (stopping - pull - gain * law.recoil) / 2.0;
    let releasing = pull + half + sqrt(half * half + gain * law.stored);
    return min(select(keeping, max(keeping, releasing), law.stored > 0.0), law.limit);
}

// `project` for the row of this number, which may have a law.
fn project_row(number: u32, impulse: vec3f, row: Row, velocity: vec3f, gains: vec2f) -> vec3f {
    var trial = trial_of(impulse, row, velocity, gains);
    if HAS_LAWS && plan.laws_act != 0u {
        let stopping = dot(impulse, row.normal) - gains.x * dot(velocity, row.normal);
        trial.pressure =
            pressure_by_law(load_law(number), trial.pressure, stopping, gains.x, load_pull(number));
    }
    return within_cone(trial, row);
}

// The `rebound` of a loaded contact in the next step if it has energy to give back then, or else
// `otherwise`. `pressure` is net of adhesion.
fn rebound_by_law(law: Law, pressure: f32, parting: f32, otherwise: f32) -> f32 {
    let left = law.restitution * (law.stored - pressure * (parting + law.recoil));
    let closing = max(law.closing, -parting);
    let strikes = left > 0.0 && closing > 0.0 && closing * closing > bounce_speed2(law.radius);
    let goes_on = select(strikes, left > LEAST_STORED * law.stored, law.stored > 0.0);
    return select(otherwise, sqrt(max(left * law.inverse_mass, TINY)), goes_on);
}
