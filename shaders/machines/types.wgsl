// What the arrays hold of bodies, links and clumps. The engine's types of the same purpose explain
// the fields that the host fills.

struct Body {
    anchor: vec3i,
    inverse_mass: f32,
    offset: vec3f,
    reach: f32,
    orientation: vec4f,
    velocity: vec3f,
    lag: f32,
    spin: vec3f,
    pit: f32,                // UNBOUNDED for none
    inertia: vec3f,
    spare: u32,
}

// A body in the solve.
struct SolverBody {
    free: Twist,             // its motion without contacts or joints
    push: Twist,             // the impulse of all grains on it
    linked: Twist,           // what the links add to its motion
    linked_ahead: Twist,     // the same with momentum added
    solved: Twist,
    predicted: Twist,        // with momentum added, as the grains are to meet it in the next sweep
    last_change: Twist,      // what the last sweep added to its prediction
    mobility: Mobility,      // none while the input's grains are moved apart
    acceleration: vec3f,     // of gravity and the applied force
    row_copies: f32,         // how many copies of it the grains' contacts hold
    kicked: vec3f,           // its spin after the applied torque, in its own axes
    precession: vec3f,       // its mean angular velocity in the step, less its first
}

// A body's copies in the tiles of links.
struct BodyCopies {
    first: u32,              // where they start and end in `copy_by_body`
    end: u32,
    leeway: f32,             // how far it may move before its contacts no longer hold
    used: u32,               // those that have a joint or a contact, and so share its mass
}

struct Part {
    origin: vec3f,
    body: u32,
    rotation: vec4f,
    shape: u32,
    first_node: u32,
    nodes: u32,
    rounding: f32,
    material: u32,
    reach: f32,
    spare: vec2u,
}

// What a grain's row needs in addition if its other side is a wall or a body.
struct BodyContactRow {
    lever: vec3f,            // from the body's centre to the point of contact
    body: u32,               // NONE for a wall
}

struct Coupling {
    first_anchor: vec3f,
    first_body: u32,
    second_anchor: vec3f,
    second_body: u32,
    first_frame: vec4f,
    second_frame: vec4f,
    world_anchor: vec3i,     // the whole part of a second anchor in the world
    freedom: u32,
    limits: vec2f,
    stiffness: f32,
    damping: f32,
    rest: f32,
    in_loop: u32,
    spare: vec2u,
}

struct Drive {
    command: u32,
    value: f32,
    slope: f32,
    amplitude: f32,
    phase: f32,
    rate: f32,
    max_effort: f32,         // UNBOUNDED for no limit
}

// What acts along a joint's coordinate.
struct Actuator {
    spring: vec2f,           // its impulse is minus the first, less the second times the speed
    efforts: vec2f,          // the least and the most impulse that the motor may give
    speeds: vec2f,           // the lowest and the highest that the limits allow
    aim: f32,                // the speed that the motor asks for
}

// What a sweep needs of a joint, besides its rows.
struct Joint {
    recovery: Twist,         // the motion that undoes a share of its error, negated
    bias: Twist,             // that and the `curve`; added to the bodies' motion against each other
    axes: mat3x3f,
    first_lever: vec3f,
    held: u32,               // the rows that hold
    second_lever: vec3f,
    rows: u32,               // one more if it has a coordinate
    actuator: Actuator,
    softness: vec2f,         // times the impulse and its moment, added as `bias` is
    error: vec2f,            // this and the next two are as the step begins
    coordinate: f32,
    swing: f32,
}

struct JointRow {
    linear: vec3f,           // with `angular`, the direction of its impulse and its motion
    gain: f32,
    angular: vec3f,
}

struct JointImpulse {
    current: Twist,          // the whole, on the first body
    previous: Twist,
    actuation: vec3f,        // of spring, motor and limits
    previous_actuation: vec3f,
}

// What a joint did in one step.
struct JointRecord {
    impulse: vec3f,
    effort: f32,
    moment: vec3f,
    position: f32,
    error: vec2f,
    speed: f32,
    slip: f32,
}

// A contact of a body with another or with a wall. Whoever finds it fills it up to `centers`.
struct BodyContact {
    first_lever: vec3f,
    first_body: u32,
    second_lever: vec3f,
    second_body: u32,
    normal: vec3f,
    gap: f32,
    first_rim: vec3f,
    thickness: f32,
    second_rim: vec3f,
    friction: f32,
    rim_roll: vec3f,
    wall: u32,
    model_parameters: vec3f, // only the files in `models/` read them
    recoil: f32,             // see `recoil_of`; it is found as 0
    tangent: vec3f,          // these two are of its orbit; without one the radius is 0
    orbit_radius: f32,
    centers: vec2f,          // along the normal, to each side's centre of curvature
    gains: vec2f,            // the normal and the tangential impulse for a unit of speed
    drift: vec3f,            // the velocity of a wall's surface, without a piston's
    bias: f32,               // the closing speed that is allowed
    wall_spin: vec3f,
    torque_gain: f32,        // the torque for a unit of angular velocity; 0 if it has no torque
    axis_speed: f32,         // along the tangent, of a wall's axis against its surface
    first_sag: f32,          // the `sag_of` the motion with which the step begins
    first_parting: f32,      // the parting speed in that motion
    inverse_mass: f32,       // the sum of its whole bodies'
}

// The impulse on the first body of a `BodyContact`, in world axes.
struct BodyImpulse {
    current: vec3f,
    rebound: f32,            // as in `Impulse`
    previous: vec3f,         // before the last sweep
    next_rebound: f32,       // as in `Impulse`
    torque: vec3f,           // the angular impulse of the contact models
    piston_speed: f32,       // of its own copy of a piston
    previous_torque: vec3f,
    first_gap: f32,          // of a contact that was found here, as the step began
}

// What a `BodyContact` keeps during an extra pass.
struct SavedContact {
    impulse: vec3f,          // the warm start of the main pass
    instant: vec3f,          // of the passes before the main one, which count as part of the step's
}

// A joint, a contact from the host, or the pairs of shapes of two owners. Those two count on from the joints.
struct Link {
    item: u32,
    end_item: u32,
    first_slot: u32,
    second_slot: u32,
}

struct LinkTile {
    first_link: u32,
    first_copy: u32,
    copies: u32,
    colours: u32,
}

struct ClumpTemplate {
    inertia: vec3f,
    members: u32,            // they start at MAX_MEMBERS times its number
    shape: u32,              // the `CollisionShape` of a convex grain, or NONE
    first_edge: u32,
    edges: u32,
    spin_factor: f32,
}

struct ClumpMember {
    center: vec3f,
    radius: f32,
    mass_share: f32,
    unused: u32,
    spare: vec2u,
}
