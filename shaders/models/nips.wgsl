// Grains that driven walls pinch, and the limit at which their contacts yield.
// CPU twin: `models/nips.rs`, which explains the method.

// Compares a long solve with itself after half as many sweeps.
struct NipTest {
    comparisons: u32,
    is_suspect: u32,         // whether the solve must not end before it has been examined
    sweeps: u32,             // this and the next two are as of the last comparison
    normal_impulse: f32,     // the largest among the contacts that grow fastest
    kick: f32,               // the change of momentum of what those contacts touch
}

// Plans the first comparison, for a solve of at least so many sweeps.
fn begin_nip_test(least_sweeps: u32) {
    let may_nip = HAS_LAWS && uniforms.driven != 0u && control.kind == PASS_MAIN
        && control.nip_redos < MAX_NIP_REDOS;
    control.nip_test = NipTest(0u, u32(may_nip) * control.nip_test.is_suspect, 0u, 0.0, 0.0);
    next_plan.nip_test_due = select(NONE, max(least_sweeps, NIP_SWEEPS), may_nip);
    next_plan.last_growth = 0.0;
}

// The first comparison finds which contacts grow, and the second what they carry.
fn nip_test_can_tell() -> bool {
    return control.nip_test.comparisons > 2u;
}

// Makes the comparison if it is due. Returns whether the impulses grow without moving anything, so
// that the solve has no solution.
fn finds_wedge(sweeps: u32, grains_kick: f32) -> bool {
    if sweeps < next_plan.nip_test_due { return false; }
    let before = control.nip_test;
    let normal_impulse = take_real(TALLY_GROWING_IMPULSE);
    let kick = grains_kick + take_real(TALLY_KICK);
    control.nip_test = NipTest(before.comparisons + 1u, before.is_suspect, sweeps, normal_impulse, kick);
    next_plan.last_growth = take_real(TALLY_GROWTH);
    next_plan.nip_test_due = 2u * sweeps;
    let gained = normal_impulse - before.normal_impulse;
    return nip_test_can_tell()
        && gained > next_plan.last_growth * f32(sweeps - before.sweeps) / 4.0
        && gained > NIP_LEVERAGE * abs(kick - before.kick)
        && normal_impulse > NIP_FORCE * next_plan.usual_force * next_plan.span;
}

fn is_nip_test_due() -> bool {
    return atomicLoad(&tally[TALLY_SWEEPS]) >= plan.nip_test_due;
}

// The change of a grain's momentum in the solve.
fn kick_on(index: u32) -> f32 {
    if index == NONE { return 0.0; }
    let grain = load_grain(index);
    let change = distance(start_motion(index, grain).velocity, load_motion(index).velocity);
    return select(0.0, change / grain.inverse_mass, grain.inverse_mass > 0.0);
}

// Finds how the impulses grow, when a comparison is due. One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn weigh_growth(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if number >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    let tile = load_tile(number);
    var sums = earlier_tile_sum(thread);
    for (var n = tile.first_row + lane; n < select(0u, tile.end_row, is_nip_test_due()); n += GPU_TILE) {
        let row = load_row(n);
        let impulse = load_impulse(n);
        let growth = dot(impulse.current - impulse.previous, row.normal);
        raise_real(TALLY_GROWTH, growth);
        if growth > plan.last_growth / 2.0 && impulse.rebound != WEDGED {
            raise_real(TALLY_GROWING_IMPULSE, dot(impulse.current, row.normal));
        }
        if growth > NIP_GROWTH * plan.last_growth {
            sums.w += kick_on(number * GPU_TILE + owner_slot(row)) + kick_on(partner_of(number, row).other);
        }
    }
    if HAS_PISTONS && thread_number(thread) < uniforms.walls && is_nip_test_due() {
        let frame = frames[thread_number(thread)];
        raise_real(TALLY_KICK, abs(frame.speed - frame.free_speed) / max(frame.inverse_mass, TINY));
    }
    store_tile_sum(thread, sums);
}

// The `rebound` that a row keeps for the next attempt. If the last one has found a wedge, that marks
// the contacts whose impulses grew with the fastest.
fn rebound_with_wedge(row: Row, impulse: Impulse) -> f32 {
    let growth = dot(impulse.current - impulse.previous, row.normal);
    let is_wedged = HAS_LAWS && plan.nip_growth > 0.0 && growth > NIP_GROWTH * plan.nip_growth;
    return select(impulse.rebound, min(impulse.rebound, WEDGED), is_wedged);
}

// Where a grain's contacts with walls start and end.
fn wall_contacts_of(index: u32) -> vec2u {
    return load_contact_range(index).y - vec2u(wall_contact_count(index), 0u);
}

fn rebound_at(position: u32) -> f32 {
    return load_impulse(load_contact_row(position)).rebound;
}

// Those of convex pairs lie among them.
fn is_with_wall(index: u32, position: u32) -> bool {
    return !HAS_CONVEX || wall_contact_at(index, position).wall != NONE;
}

// Whether a grain lies deep in its walls, and its contacts with them yield.
fn is_in_nip(index: u32) -> bool {
    if !HAS_LAWS { return false; }
    let contacts = wall_contacts_of(index);
    for (var position = contacts.x; position < contacts.y; position++) {
        if rebound_at(position) <= NIPPED && is_with_wall(index, position) { return true; }
    }
    return false;
}

// Two convex grains that are nipped lie deep in each other, so the contacts that they gain are nipped too.
fn spread_within_pairs(index: u32) {
    let contacts = wall_contacts_of(index);
    for (var position = contacts.x; position < contacts.y; position++) {
        let own = wall_contact_at(index, position);
        if own.wall != NONE || rebound_at(position) > NIPPED { continue; }
        let limit = uniforms.overlap_limit * min(size_of_grain(index), size_of_grain(own.triangle));
        for (var other = contacts.x; other < contacts.y; other++) {
            let gained = wall_contact_at(index, other);
            if gained.wall == NONE && gained.triangle == own.triangle && gained.gap < -limit {
                store_rebound(load_contact_row(other), min(rebound_at(other), NIPPED));
            }
        }
    }
}

// Finds whether two walls hold a grain. A nipped grain lies deep in its walls, so the contacts that
// it gains with them are nipped too. Returns whether it is nipped although no two of its walls are
// opposed, so that other grains press it into them.
fn spread_nip(index: u32) -> bool {
    if HAS_CONVEX {
        spread_within_pairs(index);
    }
    let contacts = wall_contacts_of(index);
    var is_nipped = is_in_nip(index);
    var is_between = false;
    for (var position = contacts.x; position < contacts.y; position++) {
        let own = wall_contact_at(index, position);
        for (var other = contacts.x; other < position && own.wall != NONE; other++) {
            let earlier = wall_contact_at(index, other);
            let is_opposed = dot(own.normal, earlier.normal) < OPPOSED_WALLS && earlier.wall != NONE;
            is_between |= is_opposed;
            // One rigid wall cannot close on a grain, however it holds it.
            let can_close = is_opposed && own.wall != earlier.wall;
            is_nipped |= can_close && rebound_at(position) == WEDGED && rebound_at(other) == WEDGED;
        }
    }
    if !is_nipped { return false; }
    for (var position = contacts.x; position < contacts.y; position++) {
        if !is_with_wall(index, position) { continue; }
        let rebound = rebound_at(position);
        if rebound == WEDGED {
            store_rebound(load_contact_row(position), NEWLY_NIPPED);
        } else if wall_contact_at(index, position).gap < -uniforms.overlap_limit * size_of_grain(index) {
            store_rebound(load_contact_row(position), min(rebound, NIPPED));
        }
    }
    return !is_between;
}

// The impulse at which the contact of a rigid grain yields in a nip, before it is deep.
fn centring_impulse(inverse_mass: f32) -> f32 {
    return NIP_FORCE * plan.span * max(plan.acceleration_scale / inverse_mass, plan.usual_force);
}

// Whether a nip still presses on a contact. Its overlap is undone only once it does not.
fn nip_holds(normal_impulse: f32, inverse_mass: f32) -> bool {
    return normal_impulse >= PINCHED / 2.0 * centring_impulse(inverse_mass);
}

// The factor on a wedge's limit at this depth, in radii.
fn wedge_hardening(depth: f32) -> f32 {
    return 1.0 + WEDGE_HARDENING * depth / uniforms.overlap_limit;
}

// A row's law with the limit of its normal impulse. It also scales the warm start to suit.
fn limit_force(contact: NewContact, impulse: ptr<function, Impulse>) -> ContactLaw {
    // Both sides have the strength of the owner's entry, or UNLIMITED.
    let strength = crushing_strength_between(contact.sides.materials.xx);
    let is_nipped = (*impulse).rebound <= NIPPED;
    var law = ContactLaw();
    law.limit = select(UNLIMITED, 0.0, is_nipped);
    law.inverse_mass = contact.inverse_mass;
    law.radius = contact.sides.radius;
    law.crushes = u32(strength < UNLIMITED);
    if plan.kind != PASS_MAIN { return law; }
    // The limit rises with the depth, so that the contacts of a nip yield by equal amounts.
    let depth = saturate(-contact.gap / law.radius);
    if strength < UNLIMITED {
        let crushing = strength * 4.0 * law.radius * law.radius / CRUSH_SHAPE
            / (1.0 + load_row_shifts(contact.number).sharers);
        law.limit = plan.span * crushing * (1.0 - CRUSH_HARDENING * (1.0 - depth));
    } else if is_nipped {
        law.limit = centring_impulse(law.inverse_mass) * (1.0 + NIP_HARDENING * depth);
    }
    if is_nipped && contact.is_supporting {
        law.limit *= 1.0 + SUPPORT_HARDENING * max(depth - SUPPORT_DEPTH, 0.0);
    }
    if (*impulse).rebound == WEDGED {
        let wedging = uniforms.wedge_force * centring_impulse(law.inverse_mass) * wedge_hardening(depth);
        law.limit = min(law.limit, wedging);
    }
    // The sweeps would take thousands of rounds to wind such impulses up or down.
    let normal_impulse = dot((*impulse).current, contact.normal);
    let sunk = -contact.gap / law.radius - (NIPPED - (*impulse).rebound);
    if (*impulse).rebound <= NEWLY_NIPPED || (is_nipped && sunk > NIP_SPRINGBACK) {
        (*impulse).current *= select(1.0, law.limit / normal_impulse, normal_impulse > 0.0);
        (*impulse).rebound = NIPPED - depth;
    } else if is_nipped && sunk < -NIP_SPRINGBACK {
        (*impulse).current = vec3f();
    }
    return law;
}

// Whether a row carries more than this share of its limit.
fn carries_share(number: u32, share: f32) -> bool {
    let normal_impulse = dot(load_impulse(number).current, load_row(number).normal);
    return HAS_LAWS && normal_impulse > share * load_law(number).limit;
}

// Whether a row may overlap by more than the guard's limit.
fn yields(number: u32) -> bool {
    return HAS_LAWS && (load_impulse(number).rebound <= NIPPED || carries_share(number, YIELDING));
}

// Whether a row carries much of its limit, in a nip or as it is crushed.
fn is_pinched(number: u32) -> bool {
    let state = load_impulse(number).rebound;
    return state != WEDGED && carries_share(number, select(YIELDING, PINCHED, state <= NIPPED));
}

// The state in the next step of a row that ends this one with this gap, in radii; NOT_LANDED unless
// it is then wedged or nipped. A nip lasts while it is pinched, and then while it is deep.
fn next_nip_state(number: u32, end_gap: f32) -> f32 {
    let state = load_impulse(number).rebound;
    // A chain carries only the limit of its shallowest contact, and must stay whole.
    let depth = saturate(-load_row(number).gap / load_law(number).radius);
    let in_wedge =
        select(NOT_LANDED, WEDGED, carries_share(number, WEDGE_RELEASE / wedge_hardening(depth)));
    let is_deep = end_gap < -uniforms.nip_release;
    let in_nip = select(NOT_LANDED, min(state, NIPPED), is_pinched(number) || (state <= NIPPED && is_deep));
    return select(in_nip, select(in_wedge, NEWLY_NIPPED, plan.wedge_breaks != 0u), state == WEDGED);
}

// Whether a row's force is that of a nip which no crushing strength defines.
fn is_undefined(number: u32) -> bool {
    return is_pinched(number) && load_law(number).crushes == 0u;
}

// The largest change of a body's momentum in the solve, its rotation included. A motor that may
// stall hides that change, so the grains' push counts in its place. One thread per body.
@compute @workgroup_size(GPU_TILE)
fn weigh_body_kicks(thread: Thread) {
    if thread_number(thread) >= uniforms.bodies || !is_nip_test_due() { return; }
    let body = load_body(thread_number(thread));
    let state = load_solver_body(thread_number(thread));
    var change = plus(state.solved, -1.0, motion_of_body(body));
    if uniforms.may_stall != 0u {
        change = motion_change(state.mobility, state.push);
    }
    let spin = rotated(conjugate(body.orientation), change.angular);
    let turning = body.inverse_mass * dot(spin, body.inertia * spin);
    raise_real(TALLY_KICK, sqrt(squared(change.linear) + turning) / body.inverse_mass);
}
