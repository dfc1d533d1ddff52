// Counts the mass that passes the gates, and logs the grains. CPU twin: `measure/passages.rs`.

// A grain that passed a gate or entered a sink: see the engine's `Crossing`.
struct Crossing {
    anchor: vec3i,
    zone: u32,               // twice its number, plus 1 if the grain went backwards
    offset: vec3f,
    id: u32,
    velocity: vec3f,
    step: u32,
}

// Logs a grain that has made a `passage` of 1 or -1, if the `zone` of this number has a log.
fn log_crossing(zone: u32, passage: f32, id: u32, center: Point, velocity: vec3f) {
    if !HAS_SUMS || load_zone(zone).logs == 0u { return; }
    let step = atomicLoad(&tally[TALLY_STEPS]);
    let entry = atomicAdd(&tally[TALLY_CROSSINGS], 1u);
    if entry < uniforms.crossing_capacity {
        let way = 2u * zone + u32(passage < 0.0);
        store_crossing(entry, Crossing(center.anchor, way, center.offset, id, velocity, step));
    }
}

// Counts and logs the `passage` of a grain's first sphere through the gate of this `number`.
fn count_passage(number: u32, passage: f32, grain: Grain, place: Place) {
    if passage == 0.0 { return; }
    let center = center_of(grain, place, grain.velocity, grain.spin);
    add_to_sum(number, passage / center.inverse_mass);
    log_crossing(number, passage, grain.id, center.point, center.motion.linear + grain.lag * uniforms.gravity);
}

// From a gate to the nearest image of `point`, in the cell as it is after this much more `time`.
fn seen_from_gate(gate: Zone, point: Point, time: f32) -> vec3f {
    // The whole part of a place must not change the rounding here.
    let whole = floor(point.offset);
    let even = Point(point.anchor + vec3i(whole), point.offset - whole);
    var image = vec3i();
    if PERIODIC {
        image = image_of(seen_from(gate.first_anchor, gate.first_offset, even));
    }
    return seen_from(gate.first_anchor, gate.first_offset, shifted(even, -image))
        - vec3f(image) * time * uniforms.cell_growth;
}

// 1 if a centre passes forwards between two offsets from the gate, -1 if backwards, else 0.
fn crossing(gate: Zone, start: vec3f, end: vec3f) -> f32 {
    let before = dot(start, gate.second_offset);
    let after = dot(end, gate.second_offset);
    if (before > 0.0) == (after > 0.0) { return 0.0; }
    let is_within = length(mix(start, end, before / (before - after))) <= gate.radius;
    return select(0.0, sign(after - before), is_within);
}

// Notes where each grain's centre is before it moves, from its place's whole part. Beside that is
// its inverse mass, or 0 if it does not count. One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn note_origins(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let grain = load_grain(index);
    let center = center_of(grain, load_place(index), vec3f(), vec3f());
    let counts = (plan.separating == 0u) & is_first(grain) & !is_ghost(grain) & !is_gone(grain);
    store_origin(index, vec4f(center.point.offset, f32(counts) * center.inverse_mass));
}

// Counts the grains once they have moved. A side follows from a place alone, so one step ends on
// the side on which the next begins. One thread per grain.
@compute @workgroup_size(GPU_TILE)
fn count_passages(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let origin = load_origin(index);
    let after = center_of(load_grain(index), load_place(index), vec3f(), vec3f()).point;
    let travel = after.offset - origin.xyz;
    for (var number = 0u; number < uniforms.gates * u32(origin.w > 0.0); number++) {
        let gate = load_zone(number);
        let start = seen_from_gate(gate, Point(after.anchor, origin.xyz), 0.0);
        let end = seen_from_gate(gate, after, plan.travel);
        var passage = crossing(gate, start, end);
        // On its way to the next image of the gate it may cross either, and they may be one plane.
        if PERIODIC && any(image_of(start + travel - end) != vec3i()) {
            let both = crossing(gate, start, start + travel) + crossing(gate, end - travel, end);
            passage = sign(both);
        }
        count_passage(number, passage, load_grain(index), load_place(index));
    }
}

// A new skin rounds a grain's position anew. This counts one that it thereby takes through a gate.
fn count_rounding(before: GrainRecord, after: GrainRecord) {
    if !HAS_SUMS || !is_first(before.grain) || before.grain.inverse_mass == 0.0 { return; }
    for (var number = 0u; number < uniforms.gates; number++) {
        let gate = load_zone(number);
        let center = center_of(before.grain, before.place, vec3f(), vec3f());
        let start = seen_from_gate(gate, center.point, 0.0);
        let end = seen_from_gate(gate, center_of(after.grain, after.place, vec3f(), vec3f()).point, 0.0);
        // Halfway between two images of the gate, rounding may choose either.
        if distance(start, end) < 1.0 {
            count_passage(number, crossing(gate, start, end), after.grain, after.place);
        }
    }
}
