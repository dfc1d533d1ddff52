// How far a grain may move in one step, and until the next search.
// CPU twin: `broad_phase/envelopes.rs`.

// How far a grain is expected to move in this attempt at most.
fn expected_envelope(place: Place, grain: Grain) -> f32 {
    // A projection must keep the contacts that the main pass has loaded.
    let speed = select(length(grain.velocity), 0.0, plan.kind == PASS_SEPARATION);
    let travel = plan.horizon * (speed + length(plan.gravity) * plan.horizon);
    return uniforms.envelope_margin * place.radius + travel;
}

// The same where a search is due. After a missed pair it also holds the motion that was solved.
fn searched_envelope(index: u32, place: Place, grain: Grain) -> f32 {
    let expected = expected_envelope(place, grain);
    if plan.widening == 0u || grain.inverse_mass == 0.0 { return expected; }
    let travel = length(plan.step * load_motion(index).velocity);
    let solved = travel * select(1.0, ESCAPE_FACTOR, travel > grain.envelope);
    return max(max(expected, grain.envelope), uniforms.envelope_margin * place.radius + solved);
}

// A grain's envelope in this attempt, even before `find_wall_contacts` has stored it.
fn envelope_of(place: Place, grain: Grain) -> f32 {
    return select(expected_envelope(place, grain), grain.envelope, plan.is_prepared != 0u);
}

// What a skin adds to an envelope.
struct SkinGrowth {
    lead: vec3f,             // from the grain to the skin's centre
    extra: f32,              // on its radius
}

fn skin_growth(radius: f32, grain: Grain) -> SkinGrowth {
    if is_straining() { return SkinGrowth(); }
    let ahead = f32(plan.separating == 0u) * LEAD_STEPS * plan.horizon * grain.velocity;
    let is_periodic = PERIODIC && any(uniforms.periodic != vec3u());
    let most = select(MAX_LEAD, MAX_PERIODIC_LEAD, is_periodic) * radius;
    let lead = within_disc(ahead, clamp(MAX_LEAD_AND_ENVELOPE * radius - grain.envelope, 0.0, most));
    let extra = length(lead) + SKIN_MARGIN * radius;
    if !is_periodic { return SkinGrowth(lead, extra); }
    // Only the nearest image of a grain can make a pair.
    let periods = select(vec3f(POSITION_RANGE), cell_size(), uniforms.periodic != vec3u());
    let room = min(periods.x, min(periods.y, periods.z)) / 4.0 - radius - grain.envelope;
    let share = saturate(room / extra);
    return SkinGrowth(share * lead, share * extra);
}

// A grain in a new skin, whose centre lies in the cell. It must have its envelope.
fn with_new_skin(before: GrainRecord) -> GrainRecord {
    let growth = skin_growth(before.place.radius, before.grain);
    let position = moved_by(point_of(before.place, vec3f()), before.grain.moved);
    let center = wrapped(moved_by(position, growth.lead));
    let skin = before.grain.envelope + growth.extra;
    var after = before;
    after.place = Place(center.anchor, before.place.radius, center.offset, skin);
    after.grain.moved = -growth.lead;
    return after;
}

// One over the longest step for which a grain's envelope stays within its skin.
fn urgency_of(place: Place, grain: Grain) -> f32 {
    let gained_speed = length(uniforms.gravity) * uniforms.tick * f32(TICKS_PER_STEP);
    let room = place.skin - length(grain.moved) - uniforms.envelope_margin * place.radius;
    return select(1.0 / TINY, (length(grain.velocity) + gained_speed) / room, room > 1e-9);
}
