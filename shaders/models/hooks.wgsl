// What the stages ask of the contact models, and which models answer. CPU twin: `models/hooks.rs`.
//
// A model is one file in this folder, with its state for each row and its part in each stage. To
// add one, call it from the hooks that it needs, and declare its parameters in `protocol/models.rs`
// and its arrays in `protocol/arrays.rs`. In a scene without the model its constant is false, and
// its arrays give zeros and bind nothing.

// Whether any model pulls the two sides of a contact together. `load_attraction` then gives a row's
// impulse of that, which is part of its normal impulse but is no load.
const HAS_ATTRACTION = HAS_ADHESION;
// Whether any model puts a torque on contacts.
const HAS_TORQUE = HAS_ROLLING;

// What the models are told of a grain's contact when it is built.
struct NewContact {
    number: u32,             // of its row
    is_supporting: bool,     // whether other grains press its grain into this wall: see `spread_nip`
    partner: Partner,
    sides: ContactSides,
    normal: vec3f,
    gap: f32,
    last_velocity: vec3f,    // of the owner against the other, before this step's forces
    closing: f32,            // the speed along the normal with those forces, but without contacts
    fall: f32,               // the part of gravity that closes the gap
    lift: f32,               // the speed at which a wall's bend closes it
    inverse_mass: f32,       // the sum of both sides', or 1 if both are fixed
}

// How the models pull the two sides of a contact together in one step.
struct Attraction {
    impulse: f32,
    escape2: f32,            // the squared speed that a rebound loses in getting out of range
}

// The limit of a row's normal impulse, and the energy that the row has to give back.
struct ContactLaw {
    release: Release,
    limit: f32,
    inverse_mass: f32,       // that of `NewContact`
    radius: f32,             // the smaller of the two
    crushes: u32,            // whether a crushing strength sets the limit
}

// Whether two materials attract each other. Their impacts are then left to the solve.
fn attracts(materials: vec2u) -> bool {
    return adhesion_between(materials) > 0.0 || can_bond(materials);
}

// Whether a contact must keep the last step's normal.
fn keeps_normal(impulse: Impulse) -> bool {
    return has_landed(impulse.rebound);
}

// In `build_contacts`: the closing speed that a contact allows. `impulse` is its warm start.
fn bias_by_models(contact: NewContact, impulse: Impulse) -> f32 {
    let is_nipped = impulse.rebound <= NIPPED;
    let is_held = is_nipped && nip_holds(dot(impulse.current, contact.normal), contact.inverse_mass);
    let passing = length(across(contact.last_velocity, contact.normal));
    let elastic = build_spring(contact, impulse.current);
    let allowed = grain_closing(contact.gap + elastic.x, contact.sides.radius, passing, is_nipped, is_held);
    return bias_with_impact(contact, allowed - contact.lift - elastic.y, impulse.rebound);
}

// In `build_contacts`: stores each model's state for a row, and may change the warm start. Returns
// the impulse of attraction.
fn build_models(contact: NewContact, impulse: ptr<function, Impulse>) -> f32 {
    var attraction = adhesion_of(contact);
    attraction.impulse += build_bond(contact);
    store_attraction(contact.number, attraction.impulse);
    (*impulse).next_rebound = next_rebound_of(contact, (*impulse).rebound, attraction.escape2);
    if HAS_LAWS {
        var law = limit_force(contact, impulse);
        law.release = release_of(contact, (*impulse).rebound, attraction.escape2);
        store_law(contact.number, law);
        raise(TALLY_LAWS_ACT, u32(law.release.stored > 0.0 || law.limit < UNLIMITED));
    }
    build_rolling(contact);
    return attraction.impulse;
}

// In `sweep` and `guard`: a row's normal impulse. `keeping` is the one that keeps its gap,
// `stopping` the one that would make its parting speed 0, and `gain` the impulse for a unit of that
// speed.
fn normal_impulse_by_law(number: u32, keeping: f32, stopping: f32, gain: f32) -> f32 {
    let law = load_law(number);
    return min(with_release(law.release, keeping, stopping, gain, load_attraction(number)), law.limit);
}

// In `guard`: the gaps with which a row begins and ends the step, without their elastic overlap.
fn rigid_gaps(number: u32, gaps: vec2f, radius: f32, normal_impulse: f32) -> vec2f {
    if !HAS_SPRINGS { return gaps; }
    let spring = load_spring(number);
    return gaps + vec2f(spring.overlap, elastic_part(spring, -gaps.y, radius, normal_impulse));
}

// The angular impulse on a row's owner.
fn torque_of(number: u32) -> vec3f {
    return load_rolling(number).torque;
}

// Sets it, at any time outside a solve.
fn set_torque(number: u32, torque: vec3f) {
    var state = Rolling();
    state.torque = torque;
    store_rolling(number, state);
}

// In `warm_start` and `sweep`: applies or updates a torque. Returns the squared change of speed.
fn update_torque(
    number: u32,
    row: Row,
    normal_impulse: f32,
    motions: ptr<function, ContactMotions>,
    work: TileWork,
    warming: bool,
) -> f32 {
    return update_rolling(number, row, normal_impulse, motions, work, warming);
}

// In `guard`: the squared change of speed that updating a row's torque would make.
fn torque_residual2(number: u32, row: Row, normal_impulse: f32, motions: ContactMotions) -> f32 {
    return rolling_residual2(number, row, normal_impulse, motions);
}

// In `resolve_impacts`: the angular impulse of a collision. `twist` is what its friction adds to
// the spin, for a unit of spin mobility.
fn collision_torque(collision: Collision, twist: vec3f, normal_impulse: f32) -> vec3f {
    return rolling_in_collision(collision, twist, normal_impulse);
}

// In `integrate`: gives a row of this `tile` its `rebound` for the next step. Only a contact that
// carried load has landed.
fn update_model_state(tile: u32, number: u32) {
    let impulse = load_impulse(number);
    if !HAS_LAWS && !HAS_BONDS && impulse.rebound == NOT_LANDED && impulse.next_rebound == NOT_LANDED { return; }
    let row = load_row(number);
    let normal_impulse = dot(impulse.current, row.normal);
    var rebound = select(NOT_LANDED, impulse.next_rebound, normal_impulse > 0.0);
    if HAS_LAWS {
        let law = load_law(number);
        let whole = ContactMotions(load_motion(tile * GPU_TILE + owner_slot(row)), motion_of(partner_of(tile, row).other));
        let motions = at_shifts(whole, load_row_shifts(number));
        let other = motions.other.velocity + drift_of(number, row, false).velocity;
        let parting = dot(motions.owner.velocity - other, row.normal);
        let in_nip = next_nip_state(number, (row.gap + plan.travel * parting) / law.radius);
        rebound = rebound_by_law(law, normal_impulse, load_attraction(number), parting, rebound);
        rebound = select(in_nip, rebound, in_nip == NOT_LANDED);
    }
    update_bond(number, normal_impulse, rebound);
    if rebound != impulse.rebound {
        store_rebound(number, rebound);
    }
}

// The rest are the same for a contact between bodies. This one takes its materials' restitution, rolling
// friction and twisting friction, and the `radius` on which it rolls.
fn body_model_parameters(surface: vec3f, radius: f32) -> vec3f {
    return vec3f(surface.x, radius * surface.yz);
}

// Here the models set its bias and torque gain.
fn build_body_models(
    contact: ptr<function, BodyContact>, impulse: ptr<function, BodyImpulse>, ends: LinkEnds,
) {
    build_body_impact(contact, impulse);
    build_body_rolling(contact, impulse, ends);
}

// The bias of one update, which has this `gain`.
fn body_bias_by_models(
    contact: BodyContact, impulse: BodyImpulse, velocity: vec3f, gain: f32, bias: f32,
) -> f32 {
    return body_bias_with_release(contact, impulse, velocity, gain, bias);
}

// Only a contact with a torque gain needs it. Returns the squared change of speed.
fn update_body_torque(
    contact: BodyContact, factors: vec2f, impulse: ptr<function, BodyImpulse>, ends: ptr<function, LinkEnds>,
) -> f32 {
    return update_body_rolling(contact, factors, impulse, ends);
}

// The contact's `rebound` in the next step.
fn next_body_state(contact: BodyContact, impulse: BodyImpulse, outcome: ContactOutcome) -> f32 {
    return next_body_rebound(contact, impulse, outcome);
}
