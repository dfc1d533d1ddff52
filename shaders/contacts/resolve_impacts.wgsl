// Resolves the impacts of a step as a sequence of collisions between two things, before the solve.
// One thread per grain. CPU twin: `contacts/resolve_impacts.rs`, which explains the method.

// A grain's straight path since its last collision in this step.
struct Flight {
    velocity: vec3f,
    time: f32,               // of that collision, from the start of the step
    spin: vec3f,
    round: u32,              // one more than the round of that collision; 0 without any
    shift: vec3f,            // how far this line, traced back, is off the grain at time 0
    spare: u32,
}

// A flight on its way between ranks, with the grain's first two words of `choice`.
struct HaloFlight {
    flight: Flight,
    choice: vec4u,
}

// What the collisions of one contact add up to in a step.
struct CollisionSum {
    impulse: vec3f,
    energy: f32,
    torque: vec3f,
    wear: f32,
}

// A grain's words in `choice`. Threads raise the first two: how early its first collision is, and
// one more than the largest key among its partners then. The others are of the first collision
// among the contacts that it owns: its position, and how early it is, or 0 for none.
const EARLIEST = 0u;
const PARTNER = 1u;
const OWN_CONTACT = 2u;
const OWN_EARLINESS = 3u;

fn choice_word(grain: u32, word: u32) -> u32 {
    return CHOICE_WORDS * grain + word;
}

// Larger for an earlier time, and never 0.
fn earliness(time: f32) -> u32 {
    return ~bitcast<u32>(abs(time));
}

// The motion from which the solve starts: the mean over the grain's bent path.
fn start_motion(index: u32, grain: Grain) -> Motion {
    var motion = free_motion(grain);
    if has_collided(index) {
        let flight = load_flight(index);
        motion.velocity = flight.velocity + flight.shift / plan.step;
        motion.spin = flight.spin;
    }
    return motion;
}

// By how much the velocity at the end of the step exceeds that mean.
fn surplus_of(index: u32) -> vec3f {
    return select(vec3f(), -load_flight(index).shift / plan.step, has_collided(index));
}

fn has_collided(index: u32) -> bool {
    return HAS_COLLISIONS & (plan.kind == PASS_MAIN) & (load_flight(index).round > 0u);
}

fn start_flight(index: u32) {
    let motion = free_motion(load_grain(index));
    store_flight(index, Flight(motion.velocity, 0.0, motion.spin, 0u, vec3f(), 0u));
    store_choice(choice_word(index, EARLIEST), 0u);
}

// A grain in a collision. All is 0 for a wall.
struct CollidingGrain {
    flight: Flight,
    inverse_mass: f32,
    spin_mobility: f32,
    curvature: f32,          // one over its radius
    is_clump: bool,
}

fn colliding_grain(index: u32, grain: Grain, place: Place) -> CollidingGrain {
    let mobility = free_motion(grain).spin_mobility;
    let flight = load_flight(index);
    return CollidingGrain(flight, grain.inverse_mass, mobility, 1.0 / place.radius, is_bound(grain));
}

// A collision that the present flights lead to.
struct Collision {
    owner: CollidingGrain,
    other: CollidingGrain,
    normal: vec3f,           // towards the owner
    time: f32,               // from the start of the step; negative if there is none
    drift: vec3f,            // the velocity that the other's surface has besides its own
    wall_spin: vec3f,
    materials: vec2u,        // from `surface_entries`
}

// The velocity of the owner's centre against the other's, as it is at `time` in the step.
fn velocity_at(collision: Collision, time: f32) -> vec3f {
    let falling = sign(collision.owner.inverse_mass) - sign(collision.other.inverse_mass);
    return collision.owner.flight.velocity - collision.other.flight.velocity - collision.drift
        + falling * (time + plan.lag - plan.step) * plan.gravity;
}

// Finds when two grains touch. `start` leads from the other's centre to the owner's at time 0.
fn meet_grain(collision: ptr<function, Collision>, start: vec3f, radius_sum: f32) {
    let own = (*collision).owner.flight;
    let theirs = (*collision).other.flight;
    let velocity = own.velocity - theirs.velocity - (*collision).drift;
    // Two that begin the step overlapping touch at that distance.
    let touch2 = min(radius_sum * radius_sum, squared(start));
    let offset = start + own.shift - theirs.shift;
    let closing = -dot(offset, velocity);
    let root2 = closing * closing - squared(velocity) * (squared(offset) - touch2);
    if root2 > 0.0 && closing > squared(velocity) * max(own.time, theirs.time) {
        (*collision).time = max((closing - sqrt(root2)) / squared(velocity), 0.0);
        (*collision).normal = normalize_or(offset + (*collision).time * velocity, UP);
    }
}

fn meet_wall(collision: ptr<function, Collision>, contact: WallContact, place: Place, moved: vec3f) {
    let frame = frame_of(contact.wall);
    if is_movable(frame) { return; }
    let flight = (*collision).owner.flight;
    if HAS_DRIFT {
        let point = point_of(place, moved);
        (*collision).drift =
            wall_drift(contact.wall, point, place.radius, contact.normal, flight.velocity).velocity;
    }
    let gap = max(contact.gap, 0.0) + dot(flight.shift, contact.normal);
    let closing = dot((*collision).drift - flight.velocity, contact.normal);
    if closing > 0.0 {
        (*collision).time = max(gap / closing, 0.0);
        (*collision).normal = contact.normal;
        (*collision).wall_spin = frame.angular_velocity;
    }
}

// The next collision of the contact at this `position` of `contact_row`, which the grain at `index` owns.
fn collision_of(index: u32, grain: Grain, place: Place, position: u32) -> Collision {
    let partner = partner_in(index, load_contact_row(position));
    var collision = Collision();
    collision.owner = colliding_grain(index, grain, place);
    collision.time = -1.0;
    collision.materials = surface_entries(grain, partner);
    if is_shifted(load_row_shifts(load_contact_row(position))) { return collision; }
    // A grain that follows a bend closes on its wall in every step, and that is no impact.
    var lift = 0.0;
    if partner.key < WALL_KEY {
        let near = load_place(partner.other);
        let other = load_grain(partner.other);
        collision.other = colliding_grain(partner.other, other, near);
        collision.drift = -flow_across(between(place, near));
        let start = between(place, near) + (grain.moved - other.moved);
        meet_grain(&collision, start, place.radius + near.radius);
    } else if partner.key < SUPPLIED_KEY {
        let contact = wall_contact_at(index, position);
        meet_wall(&collision, contact, place, grain.moved);
        lift = rise_of(contact) / plan.step;
    }
    // Gravity closes a contact at rest too, so only the speed from before the step counts.
    let before = velocity_at(collision, plan.step - plan.lag - plan.span);
    let now = velocity_at(collision, collision.time);
    let closing = -max(dot(before, collision.normal), dot(now, collision.normal)) - lift;
    let radius = 1.0 / max(collision.owner.curvature, collision.other.curvature);
    let collides = collision.time <= plan.step
        && bounces_at(collision.materials, closing, radius) && !attracts(collision.materials)
        && !collision.owner.is_clump && !collision.other.is_clump;
    collision.time = select(-1.0, collision.time, collides);
    return collision;
}

// Finds each grain's earliest collision.
@compute @workgroup_size(GPU_TILE)
fn predict_collisions(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let grain = load_grain(index);
    let place = load_place(index);
    let contacts = contacts_of(index);
    // The contact's position, how early it collides, and its key.
    var first = vec3u();
    for (var position = contacts.x; position < contacts.y; position++) {
        let time = collision_of(index, grain, place, position).time;
        if time < 0.0 { continue; }
        let partner = partner_in(index, load_contact_row(position));
        if earliness(time) > first.y || (earliness(time) == first.y && partner.key > first.z) {
            first = vec3u(position, earliness(time), partner.key);
        }
        if partner.other != NONE {
            raise_choice(choice_word(partner.other, EARLIEST), earliness(time));
        }
    }
    raise_choice(choice_word(index, EARLIEST), first.y);
    exchange_choice(choice_word(index, PARTNER), 0u);
    exchange_choice(choice_word(index, OWN_CONTACT), first.x);
    exchange_choice(choice_word(index, OWN_EARLINESS), first.y);
    raise(TALLY_EARLIEST, first.y);
    check_loops();
}

// Whether a grain must choose one collision in a round. A fixed grain takes any number at once.
fn chooses(grain: u32) -> bool {
    return grain != NONE && load_grain(grain).inverse_mass > 0.0;
}

// Reads a word of `choice` in a kernel that raises others.
fn peek_choice(grain: u32, word: u32) -> u32 {
    return raise_choice(choice_word(grain, word), 0u);
}

// Among a grain's earliest collisions, that with the partner of the largest key wins.
@compute @workgroup_size(GPU_TILE)
fn choose_collisions(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    let own = peek_choice(index, OWN_EARLINESS);
    if own == 0u { return; }
    let partner = partner_in(index, load_contact_row(peek_choice(index, OWN_CONTACT)));
    // A late collision waits, since an early one nearby may still change its paths.
    let slice = earliness(plan.step * f32(plan.collision_round + 1u) / IMPACT_SLICES);
    var is_due = own >= min(slice, atomicLoad(&tally[TALLY_EARLIEST]));
    is_due &= !chooses(index) || own == peek_choice(index, EARLIEST);
    is_due &= !chooses(partner.other) || own == peek_choice(partner.other, EARLIEST);
    if !is_due {
        exchange_choice(choice_word(index, OWN_EARLINESS), 0u);
        return;
    }
    raise_choice(choice_word(index, PARTNER), partner.key + 1u);
    if partner.other != NONE {
        raise_choice(choice_word(partner.other, PARTNER), load_grain(index).id + 1u);
    }
}

// A grain's flight after a collision at `time`. `twist` is the moment of the impulse about its
// centre, over its radius.
fn flight_after(side: CollidingGrain, impulse: vec3f, twist: vec3f, torque: vec3f, time: f32) -> Flight {
    var flight = side.flight;
    flight.velocity += side.inverse_mass * impulse;
    flight.shift -= time * side.inverse_mass * impulse;
    flight.spin += side.spin_mobility * (twist + side.curvature * torque);
    flight.time = max(flight.time, time);
    flight.round = plan.collision_round + 1u;
    return flight;
}

// Resolves the collisions that both their grains have chosen, with Coulomb's friction.
@compute @workgroup_size(GPU_TILE)
fn collide(thread: Thread) {
    let index = thread_number(thread);
    if index >= plan.grains { return; }
    store_choice(choice_word(index, EARLIEST), 0u);
    if load_choice(choice_word(index, OWN_EARLINESS)) == 0u { return; }
    let position = load_choice(choice_word(index, OWN_CONTACT));
    let number = load_contact_row(position);
    let partner = partner_in(index, number);
    let grain = load_grain(index);
    if chooses(index) && load_choice(choice_word(index, PARTNER)) != partner.key + 1u { return; }
    if chooses(partner.other) && load_choice(choice_word(partner.other, PARTNER)) != grain.id + 1u { return; }

    let collision = collision_of(index, grain, load_place(index), position);
    let owner = collision.owner;
    let other = collision.other;
    let normal = collision.normal;
    let time = max(collision.time, 0.0);
    let velocity = velocity_at(collision, time);
    let closing = max(-dot(velocity, normal), 0.0);
    let slip = across(velocity - cross(owner.flight.spin + other.flight.spin, normal), normal);

    let inverse_mass = owner.inverse_mass + other.inverse_mass;
    let slip_mobility = inverse_mass + owner.spin_mobility + other.spin_mobility;
    let friction = friction_between(collision.materials);
    let normal_impulse = collision_impulse(collision.materials, closing, inverse_mass);
    let stopping = -slip / slip_mobility;
    let most = friction * normal_impulse;
    let share = min(length(stopping), most) / max(most, TINY);
    let reversal = tangential_restitution_between(collision.materials)
        * mix(HEAD_ON_REVERSAL, 1.0, smoothstep(0.0, FULL_REVERSAL, share));
    let tangential_impulse = within_disc((1.0 + reversal) * stopping, most);
    let impulse = normal_impulse * normal + tangential_impulse;
    let twist = cross(tangential_impulse, normal);
    let torque = collision_torque(collision, twist, normal_impulse);
    if chooses(index) {
        store_flight(index, flight_after(owner, impulse, twist, torque, time));
    }
    if chooses(partner.other) {
        store_flight(partner.other, flight_after(other, -impulse, twist, -torque, time));
    }

    var sum = load_collision_sum(number);
    sum.impulse += impulse;
    sum.torque += torque;
    sum.energy += 0.5 * closing * closing / inverse_mass;
    let slip_after = slip + slip_mobility * tangential_impulse;
    sum.wear += wear_of(normal_impulse, tangential_impulse, friction, slip, slip_after);
    store_collision_sum(number, sum);
}

@compute @workgroup_size(1)
fn end_collision_round() {
    if phase() != PHASE_COLLIDE { return; }
    next_plan.collision_round++;
    atomicStore(&tally[TALLY_COLLISION_ROUNDS], next_plan.collision_round);
    if take(TALLY_EARLIEST) == 0u || next_plan.collision_round == MAX_IMPACT_ROUNDS {
        enter(PHASE_BUILD_CONTACTS);
    }
}

// On ranks the host keeps the largest of each shared grain's first two words, and its latest
// flight. One thread per halo slot.
@compute @workgroup_size(GPU_TILE)
fn pack_flights(thread: Thread) {
    let slot = thread_number(thread);
    if slot >= halo_slots() { return; }
    let grain = load_halo_grain(slot);
    let words = vec2u(load_choice(choice_word(grain, EARLIEST)), load_choice(choice_word(grain, PARTNER)));
    store_halo_flight(slot, HaloFlight(load_flight(grain), vec4u(words, 0u, 0u)));
}

@compute @workgroup_size(GPU_TILE)
fn unpack_flights(thread: Thread) {
    let slot = thread_number(thread);
    if slot >= halo_slots() { return; }
    let grain = load_halo_grain(slot);
    let pooled = load_halo_flight(slot);
    store_flight(grain, pooled.flight);
    store_choice(choice_word(grain, EARLIEST), pooled.choice.x);
    store_choice(choice_word(grain, PARTNER), pooled.choice.y);
}
