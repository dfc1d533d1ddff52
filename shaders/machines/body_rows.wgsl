// The contacts of grains with bodies. CPU twin: `machines/body_rows.rs`.
//
// To a grain a body is a wall, whose velocity changes from sweep to sweep. Each such contact has a
// copy of the body to itself, so none waits for another. Their impulses are summed in STRIPES
// separate sums for each body, so that few threads contend for one.

// The first of the STRIPE_SUMS of one stripe of a body.
fn stripe_sum(body: u32, stripe: u32) -> u32 {
    return uniforms.first_body_sum + STRIPE_SUMS * (body * STRIPES + stripe);
}

fn body_row_of(number: u32, row: Row) -> BodyContactRow {
    if !HAS_PARTS || other_slot(row) != WALL_SLOT { return BodyContactRow(vec3f(), NONE); }
    return load_body_row(number);
}

// The body's motion at the point of contact: as solved, or as `predicted` for the next sweep.
fn motion_of_body_row(body_row: BodyContactRow, predicted: bool) -> Twist {
    if !HAS_PARTS || body_row.body == NONE { return Twist(); }
    if predicted { return motion_at(load_solver_body(body_row.body).predicted, body_row.lever); }
    return motion_at(load_solver_body(body_row.body).solved, body_row.lever);
}

// The mobility of the contact's own copy of the body.
fn mobility_of_body_row(body_row: BodyContactRow) -> Mobility {
    let state = load_solver_body(body_row.body);
    return split(state.mobility, state.row_copies);
}

// Notes where a contact at `point` acts on a wall's body. Returns the velocity that the body is
// expected to have there.
fn build_body_row(number: u32, wall: u32, point: Point) -> vec3f {
    let frame = frame_of(wall);
    let body_row = BodyContactRow(frame.arm + from_origin(frame, point), frame.body);
    store_body_row(number, body_row);
    return select(motion_at(motion_of_frame(frame), body_row.lever).linear, vec3f(), body_row.body == NONE);
}

// Adds the opposite of what acts on a row's grain to one stripe of its body's sums.
fn push_body(stripe: u32, body_row: BodyContactRow, on_grain: Twist, warming: bool) {
    let first = stripe_sum(body_row.body, stripe);
    let push = applied_at(on_grain, body_row.lever);
    for (var axis = 0u; axis < 3u; axis++) {
        add_to_sum(first + axis, -push.linear[axis]);
        add_to_sum(first + 3u + axis, -push.angular[axis]);
    }
    // A contact's torque needs a copy of the body of its own.
    add_to_sum(first + 6u, f32(warming) * select(1.0, 2.0, HAS_TORQUE));
}

var<workgroup> stripe_copies: array<f32, STRIPES>;

fn take_vector(first: u32) -> vec3f {
    return vec3f(take_sum(first), take_sum(first + 1u), take_sum(first + 2u));
}

// What the grains do to a body.
struct BodyPush {
    linear: vec3f,
    copies: f32,             // that the warm start has counted
    angular: vec3f,
    spare: f32,
}

fn apply_push(number: u32, push: BodyPush) {
    var state = load_solver_body(number);
    state.push = Twist(push.linear, push.angular);
    state.row_copies += push.copies;
    store_solver_body(number, state);
}

// Gives each body the sum of its stripes. On ranks the host first adds those of the others.
// One workgroup per body.
@compute @workgroup_size(STRIPES)
fn push_bodies(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if number >= uniforms.bodies { return; }
    let first = stripe_sum(number, lane);
    stripe_copies[lane] = take_sum(first + 6u);
    let sum = sum_stripes(lane, Twist(take_vector(first), take_vector(first + 3u)));
    if lane != 0u || !is_solving() { return; }
    var push = BodyPush(sum.linear, 0.0, sum.angular, 0.0);
    for (var stripe = 0u; stripe < STRIPES; stripe++) {
        push.copies += stripe_copies[stripe];
    }
    if ON_RANKS {
        store_halo_push(number, push);
    } else {
        apply_push(number, push);
    }
}
