// Builds, sweeps and checks the links: the joints, then the contacts of bodies.
// CPU twin: `machines/link_solve.rs`.

const LINK_THREADS = 64u;

fn link_count() -> u32 {
    return select(uniforms.joints + plan.body_contacts, 0u, plan.kind == PASS_SEPARATION);
}

fn with_levers(item: u32, first: LinkEnd, second: LinkEnd) -> LinkEnds {
    if item < uniforms.joints {
        let joint = load_joint(item);
        return LinkEnds(first, second, joint.first_lever, joint.second_lever);
    }
    let contact = load_body_contact(item - uniforms.joints);
    return LinkEnds(first, second, contact.first_lever, contact.second_lever);
}

fn end_in_solve(body: u32, solved: bool) -> LinkEnd {
    if body == NONE { return LinkEnd(); }
    if solved { return end_of(body, load_solver_body(body).solved); }
    return end_of(body, load_solver_body(body).free);
}

// A link's ends with their motion as solved, or else free.
fn ends_of(item: u32, solved: bool) -> LinkEnds {
    var bodies = vec2u();
    if item < uniforms.joints {
        bodies = vec2u(load_coupling(item).first_body, load_coupling(item).second_body);
    } else {
        let contact = load_body_contact(item - uniforms.joints);
        bodies = vec2u(contact.first_body, contact.second_body);
    }
    return with_levers(item, end_in_solve(bodies.x, solved), end_in_solve(bodies.y, solved));
}

// The change of speed that updating a link would make.
fn residual_of(item: u32, before: LinkEnds) -> f32 {
    var ends = before;
    if item < uniforms.joints {
        var impulse = load_joint_impulse(item);
        return sqrt(update_joint(item, load_joint(item), vec2f(1.0), &impulse, &ends));
    }
    var impulse = load_body_impulse(item - uniforms.joints);
    let contact = load_body_contact(item - uniforms.joints);
    impulse.piston_speed = piston_of(contact).speed;
    return sqrt(update_body_contact(contact, vec2f(1.0), &impulse, &ends));
}

// One thread per link.
@compute @workgroup_size(GPU_TILE)
fn build_links(thread: Thread) {
    let item = thread_number(thread);
    if item >= link_count() { return; }
    if item < uniforms.joints {
        build_joint(item);
    } else {
        build_body_contact(item - uniforms.joints);
    }
    raise_real(TALLY_FREE_SPEED, residual_of(item, ends_of(item, false)));
}

var<workgroup> link_slots: array<LinkEnd, LINK_SLOTS>;
var<workgroup> link_colour_ends: array<u32, LINK_COLOURS>;
var<workgroup> link_sums: array<vec2f, LINK_THREADS>;
var<workgroup> shared_batch: LinkBatch;

// What all threads of a workgroup need to know of their tile of links.
struct LinkBatch {
    tile: LinkTile,
    passes: u32,             // 0 if the sweeps have paused
    warming: u32,
    beta: f32,
    early: f32,              // see EARLY_TIGHTNESS
}

// How one pass over a tile updates its links.
struct LinkPass {
    is_first: bool,          // only the first pass of a sweep adds momentum
    is_last: bool,
    beta: f32,
    factors: vec2f,          // on the gain, and on the change
}

// What Gauss-Jacobi's updates see of a copy: its body as it was before the sweep.
fn seen_in(batch: LinkBatch, slot: u32) -> Twist {
    if slot == NONE { return Twist(); }
    return load_solver_body(load_copy_body(batch.tile.first_copy + slot)).predicted;
}

fn end_in_slot(slot: u32) -> LinkEnd {
    if slot == NONE { return LinkEnd(); }
    return link_slots[slot];
}

// Updates a joint or contact of a link, or in the warm start applies its stored impulse. Returns the
// change of its speed as the stopping rule counts it.
fn sweep_item(item: u32, link: Link, batch: LinkBatch, link_pass: LinkPass) -> f32 {
    let warming = batch.warming != 0u;
    var ends = with_levers(item, link_slots[link.first_slot], end_in_slot(link.second_slot));
    var unseen = LinkEnds();
    if JACOBI {
        unseen.first.motion = plus(ends.first.motion, -1.0, seen_in(batch, link.first_slot));
        unseen.second.motion = plus(ends.second.motion, -1.0, seen_in(batch, link.second_slot));
        ends.first.motion = seen_in(batch, link.first_slot);
        ends.second.motion = seen_in(batch, link.second_slot);
    }
    let is_joint = item < uniforms.joints;
    var change2 = 0.0;
    if is_joint && warming {
        ends = applied(ends, load_joint_impulse(item).current);
    } else if warming {
        ends = applied(ends, Twist(load_body_impulse(item - uniforms.joints).current, vec3f()));
    } else if is_joint {
        change2 = sweep_joint(item, link_pass, &ends);
    } else {
        change2 = sweep_body_contact(item - uniforms.joints, link_pass, &ends);
    }
    if HAS_PISTONS && !is_joint && link_pass.is_last {
        push_piston(item - uniforms.joints, warming);
    }
    link_slots[link.first_slot].motion = plus(ends.first.motion, 1.0, unseen.first.motion);
    if link.second_slot != NONE {
        link_slots[link.second_slot].motion = plus(ends.second.motion, 1.0, unseen.second.motion);
    }
    let tightness = batch.early + select(CONTACT_TIGHTNESS, JOINT_TIGHTNESS, is_joint);
    return sqrt(change2) * select(tightness, 1.0, uniforms.tolerance > 0.0);
}

fn sweep_link(link: Link, batch: LinkBatch, link_pass: LinkPass) -> f32 {
    var change = 0.0;
    for (var listed = link.item; listed < link.end_item; listed++) {
        let items = items_of(listed);
        for (var item = items.x; item < items.y; item++) {
            change = max(change, sweep_item(item, link, batch, link_pass));
        }
    }
    return change;
}

fn plan_batch(number: u32) -> LinkBatch {
    let tile = load_link_tile(number);
    if !is_solving() || plan.kind == PASS_SEPARATION {
        return LinkBatch(LinkTile(), 0u, 0u, 0.0, 0.0);
    }
    if is_warming() { return LinkBatch(tile, 1u, 1u, 0.0, 0.0); }
    let sweep = atomicLoad(&tally[TALLY_SWEPT]) - 1u;
    let work = f32(LINK_COST) * f32(link_count());
    let contacts = select(f32(atomicLoad(&tally[TALLY_CONTACTS])), uniforms.all_contacts, ON_RANKS);
    let share = work / (work + contacts);
    let early = EARLY_TIGHTNESS * share * exp2(-min(f32(sweep) / EARLY_SWEEPS, 64.0));
    return LinkBatch(tile, select(LINK_PASSES, 1u, JACOBI), 0u, momentum(sweep), early);
}

// One workgroup per tile of links.
@compute @workgroup_size(LINK_THREADS)
fn sweep_links(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if number >= uniforms.link_tiles { return; }
    if lane < LINK_COLOURS {
        link_colour_ends[lane] = load_link_colour_end(number * LINK_COLOURS + lane);
    }
    if lane == 0u {
        shared_batch = plan_batch(number);
    }
    let batch = workgroupUniformLoad(&shared_batch);
    for (var slot = lane; slot < batch.tile.copies; slot += LINK_THREADS) {
        let body = load_copy_body(batch.tile.first_copy + slot);
        link_slots[slot] = end_of(body, start_of_body(load_solver_body(body)));
    }
    workgroupBarrier();

    var change = 0.0;
    for (var round = 0u; round < batch.passes; round++) {
        let factors = vec2f(step_factor(), uniforms.lambda);
        let link_pass = LinkPass(round == 0u, round + 1u == batch.passes, batch.beta, factors);
        var first = batch.tile.first_link;
        // Only the last pass says how settled the links are.
        change = 0.0;
        for (var colour = 0u; colour < batch.tile.colours; colour++) {
            for (var n = first + lane; n < link_colour_ends[colour]; n += LINK_THREADS) {
                change = max(change, sweep_link(load_link(n), batch, link_pass));
            }
            first = link_colour_ends[colour];
            workgroupBarrier();
        }
    }

    for (var slot = lane; slot < batch.tile.copies; slot += LINK_THREADS) {
        let start = start_of_body(load_solver_body(load_copy_body(batch.tile.first_copy + slot)));
        store_copy_change(batch.tile.first_copy + slot, plus(link_slots[slot].motion, -1.0, start));
    }
    raise_real(change_word(atomicLoad(&tally[TALLY_SWEPT])), change);
    if JACOBI {
        link_sums[lane] = update_sums;
        workgroupBarrier();
        if lane == 0u {
            var sums = vec2f();
            for (var other = 0u; other < LINK_THREADS; other++) {
                sums += link_sums[other];
            }
            store_partial(plan.tiles + groups_for(uniforms.bodies) + number, vec4f(sums, 0.0, 0.0));
        }
    }
}

// One thread per link.
@compute @workgroup_size(GPU_TILE)
fn check_links(thread: Thread) {
    let item = thread_number(thread);
    if item >= link_count() { return; }
    let ends = ends_of(item, true);
    raise_real(TALLY_RESIDUAL, residual_of(item, ends));
    if item >= uniforms.joints {
        check_body_contact(item - uniforms.joints, ends);
    }
}

// One thread per link.
@compute @workgroup_size(GPU_TILE)
fn record_links(thread: Thread) {
    let item = thread_number(thread);
    if item >= link_count() { return; }
    if item < uniforms.joints {
        record_joint(item, ends_of(item, true));
    } else {
        record_body_contact(item - uniforms.joints, ends_of(item, true));
    }
}
