// Logs where a step had a nip, overlapped too much, or did not converge.
// CPU twin: `measure/incidents.rs`.

// Something that happened to one grain: see the engine's `Incident`.
struct Incident {
    anchor: vec3i,
    kind: u32,
    offset: vec3f,
    id: u32,
    walls: vec2u,
    size: u32,
    step: u32,
}

// In the words that name the worst grain, its index lies below this bit and a grade above.
const GRADE_SHIFT = 28u;

// Keeps the grain of the highest grade in a `word` of the tally. Grades under 1 do not count.
fn note_worst(word: u32, grain: u32, grade: f32) {
    if grade >= 1.0 {
        raise(word, (u32(min(grade, 15.0)) << GRADE_SHIFT) | grain);
    }
}

// Grades a grain by an overlap, in radii. A grade is half a doubling.
fn note_worst_overlap(grain: u32, overlap: f32) {
    if overlap > uniforms.max_overlap {
        note_worst(TALLY_DEEPEST, grain, 1.0 + 2.0 * log2(overlap / uniforms.max_overlap));
    }
}

// The same for the squared residual of one of its contacts. A grade is a doubling of the speed.
fn note_worst_residual(grain: u32, residual2: f32) {
    let grade = 12.0 + log2(max(sqrt(residual2) / plan.speed_scale, TINY));
    note_worst(TALLY_UNSETTLED, grain, max(grade, 1.0));
}

// The wall or part that presses hardest on a grain, apart from one; NONE if there is none.
fn hardest_wall(grain: u32, apart_from: u32) -> u32 {
    var wall = NONE;
    var most = 0.0;
    let contacts = contacts_of(grain);
    for (var position = contacts.x; position < contacts.y; position++) {
        let number = load_contact_row(position);
        let partner = partner_in(grain, number);
        let normal_impulse = length(net_impulse(number));
        if partner.other == NONE && partner.wall != apart_from && normal_impulse > most {
            wall = partner.wall;
            most = normal_impulse;
        }
    }
    return wall;
}

// Appends an incident to the log, unless that is full.
fn append_incident(kind: u32, point: Point, id: u32, walls: vec2u, size: u32) {
    let step = atomicLoad(&tally[TALLY_STEPS]);
    let entry = atomicAdd(&tally[TALLY_INCIDENTS], 1u);
    if entry < uniforms.incident_capacity {
        store_incident(entry, Incident(point.anchor, kind, point.offset, id, walls, size, step));
    }
}

fn log_incident(kind: u32, index: u32, walls: vec2u, size: u32) {
    let grain = load_grain(index);
    append_incident(kind, point_of(load_place(index), grain.moved), grain.id, walls, size);
}

// Before the grain moves.
fn log_incidents(index: u32) {
    if plan.kind != PASS_MAIN { return; }
    let contacts = contacts_of(index);
    var kind = NONE;
    for (var position = contacts.x; position < contacts.y * plan.nipped; position++) {
        let row = load_contact_row(position);
        if is_pinched(row) {
            kind = min(kind, select(INCIDENT_CRUSH, INCIDENT_NIP, is_undefined(row)));
        }
    }
    // The grade of a worst grain is the size of its incident.
    let worst = vec2u(plan.deepest, plan.unsettled);
    let is_worst = (worst >> vec2u(GRADE_SHIFT) != vec2u()) & (worst % (1u << GRADE_SHIFT) == vec2u(index));
    let kinds = vec3u(select(vec2u(NONE), vec2u(INCIDENT_OVERLAP, INCIDENT_UNSETTLED), is_worst), kind);
    let sizes = vec3u(worst >> vec2u(GRADE_SHIFT), 0u);
    for (var n = 0u; n < 3u; n++) {
        if kinds[n] != NONE {
            let wall = hardest_wall(index, NONE);
            log_incident(kinds[n], index, vec2u(wall, hardest_wall(index, wall)), sizes[n]);
        }
    }
}

// Once the grain has moved and been stored. The last sink takes what leaves the domain.
fn log_escape(index: u32, place: Place, grain: Grain) {
    if uniforms.has_escape == 0u || !is_gone(grain) { return; }
    if sink_at(point_of(place, grain.moved)) == uniforms.sinks - 1u {
        log_incident(INCIDENT_ESCAPE, index, vec2u(NONE), 0u);
    }
}

// Grades a pair of shapes by a contact's overlap, in half-thicknesses, as the step begins.
fn note_deepest_pair(number: u32, overlap: f32) {
    let grade = 8.0 + 2.0 * log2(max(overlap / uniforms.max_overlap, TINY));
    note_worst(TALLY_DEEPEST_PAIR, number, max(grade, 1.0));
}

// If a solve has overlapped or not converged, and this `pair` had the deepest contact of bodies.
fn log_deepest_pair(number: u32, pair: ShapePair) {
    let deepest = atomicLoad(&tally[TALLY_DEEPEST_PAIR]);
    if plan.is_faulty == 0u || deepest == 0u || deepest % (1u << GRADE_SHIFT) != number { return; }
    let owners = vec2u(load_collision_shape(pair.first).owner, load_collision_shape(pair.second).owner);
    let home = load_placement(owners.x);
    let point = Point(home.anchor, home.offset + load_body_contact(pair.contacts.x).first_lever);
    append_incident(INCIDENT_BODY_CONTACT, point, NONE, owners, 0u);
}
