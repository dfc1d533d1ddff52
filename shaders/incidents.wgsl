// Says where a step had a nip, overlapped too much, or did not settle. CPU twin: `incidents.rs`.

// In the words that name the worst grain, its index lies below this bit and a grade above.
const GRADE_SHIFT = 28u;

// Has `word` of the tally name the grain of the highest grade. Grades under 1 do not count.
fn blame(word: u32, grain: u32, grade: f32) {
    if grade >= 1.0 {
        raise(word, (u32(min(grade, 15.0)) << GRADE_SHIFT) | grain);
    }
}

// Blames a grain for an overlap, in radii. A grade is half a doubling.
fn blame_overlap(grain: u32, overlap: f32) {
    if overlap > params.max_overlap {
        blame(TALLY_DEEPEST, grain, 1.0 + 2.0 * log2(overlap / params.max_overlap));
    }
}

// The same for the squared residual of one of its contacts. A grade is a doubling of the speed.
fn blame_residual(grain: u32, residual2: f32) {
    blame(TALLY_UNSETTLED, grain, max(12.0 + log2(max(sqrt(residual2) / plan.speed_scale, TINY)), 1.0));
}

// The wall or part that presses hardest on a grain, apart from one; NONE if there is none.
fn hardest_wall(grain: u32, apart_from: u32) -> u32 {
    var wall = NONE;
    var most = 0.0;
    let pairs = pairs_of(grain);
    for (var p = pairs.x; p < pairs.y; p++) {
        let pair = load_pair(p);
        let pressure = length(net_impulse(pair.row));
        if pair.other == NONE && wall_of(pair) != apart_from && pressure > most {
            wall = wall_of(pair);
            most = pressure;
        }
    }
    return wall;
}

// A full log drops it.
fn log_incident(kind: u32, index: u32, walls: vec2u, size: u32) {
    let grain = load_grain(index);
    let point = point_of(load_place(index), grain.moved);
    let step = atomicLoad(&tally[TALLY_STEPS]);
    let entry = atomicAdd(&tally[TALLY_INCIDENTS], 1u);
    if entry < params.incident_room {
        store_incident(entry, Incident(point.anchor, kind, point.offset, grain.id, walls, size, step));
    }
}

// Before the grains move. One thread a grain.
@compute @workgroup_size(GPU_TILE)
fn log_incidents(thread: Thread) {
    let index = thread_number(thread);
    if (index >= plan.grains) | (plan.kind != PASS_MAIN) { return; }
    let pairs = pairs_of(index);
    var kind = NONE;
    for (var p = pairs.x; p < pairs.y * plan.nipped; p++) {
        let row = load_pair(p).row;
        if is_pinched(row) {
            kind = min(kind, select(INCIDENT_CRUSH, INCIDENT_NIP, is_undefined(row)));
        }
    }
    // The grades count as sizes.
    let blames = vec2u(plan.deepest, plan.unsettled);
    let is_blamed = (blames >> vec2u(GRADE_SHIFT) != vec2u()) & (blames % (1u << GRADE_SHIFT) == vec2u(index));
    let kinds = vec3u(select(vec2u(NONE), vec2u(INCIDENT_OVERLAP, INCIDENT_UNSETTLED), is_blamed), kind);
    let sizes = vec3u(blames >> vec2u(GRADE_SHIFT), 0u);
    for (var n = 0u; n < 3u; n++) {
        if kinds[n] != NONE {
            let wall = hardest_wall(index, NONE);
            log_incident(kinds[n], index, vec2u(wall, hardest_wall(index, wall)), sizes[n]);
        }
    }
}

// After the grains have moved. One thread a grain.
@compute @workgroup_size(GPU_TILE)
fn log_escapes(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let grain = load_grain(index);
    if is_gone(grain) && sink_at(point_of(load_place(index), grain.moved)) == params.sinks - 1u {
        log_incident(INCIDENT_ESCAPE, index, vec2u(NONE), 0u);
    }
}
