// The pairs of shapes that may touch, and the links that they form.
// CPU twin: `machines/collision/listing.rs` in `granum-engine`.
//
// The host lists the pairs whose boxes meet, with room to spare, as a search lists those of grains with
// their skins. Once a shape outgrows its box, the device waits for a new list. An *owner* is a body or a
// wall, and the pairs between two owners are one link.

struct Owner {
    links: vec2u,            // where its links start and end in `owner_link`
    reach: f32,              // from a body's centre to its farthest point
    thickness: f32,          // half that of its thinnest part; 0 if it has no shape that collides
}

// The links of an owner are in the order of its copies.
struct OwnerLink {
    item: u32,               // these two as in `Link`
    end_item: u32,
    copy: u32,
    spare: u32,
}

// Where an owner is as a step begins, and how far it may travel in it.
struct Placement {
    axes: mat3x3f,
    anchor: vec3i,
    leeway: f32,
    offset: vec3f,
    sway: f32,               // the part of a body's expected travel that is due to its turning
    travel: vec3f,           // of its centre, in a step
    is_present: u32,
}

// What a shape must stay within, with its leeway. A plane's is a half-space.
struct ListedBox {
    anchor: vec3i,           // with `offset` the box's centre, or for a plane that of all bodies' boxes
    reach: f32,              // of those boxes
    offset: vec3f,
    height: f32,             // of that centre over the half-space
    half: vec3f,             // or the half-space's normal
    spare: u32,
}

struct ShapePair {
    surface: vec4f,          // its friction, then what `body_model_parameters` takes
    first: u32,
    second: u32,
    contacts: vec2u,         // where those of this step start and end
    memories: vec2u,         // the same for those of the last
    spare: vec2u,
}

// The items of the links for one item of a `Link`: a joint, a contact from the host, or a pair's contacts.
fn items_of(item: u32) -> vec2u {
    if FINDS_BODY_CONTACTS && uniforms.finds_body_contacts != 0u && item >= uniforms.joints {
        return uniforms.joints + load_shape_pair(item - uniforms.joints).contacts;
    }
    return vec2u(item, item + 1u);
}

// A shape of the owner at `own`, as it lies from a point.
fn shape_seen_from(anchor: vec3i, offset: vec3f, shape: CollisionShape, own: Placement) -> CollisionShape {
    var seen = shape;
    seen.axes = own.axes * shape.axes;
    seen.origin = seen_from(anchor, offset, Point(own.anchor, own.offset)) + own.axes * shape.origin;
    return seen;
}

fn placement_of_wall(wall: u32) -> Placement {
    let frame = frames[wall];
    let moves = any(frame.shift != vec3f()) || any(frame.turn.xyz != vec3f());
    // A piston also gains speed if a body strikes it.
    let as_piston = f32(frame.inverse_mass > 0.0) * (abs(frame.free_speed) + plan.pace_speed);
    let travel = plan.contact_step * (f32(moves) * uniforms.wall_speed + as_piston);
    let is_present = u32(frame.shape != SHAPE_EMPTY);
    let leeway = TRAVEL_ALLOWANCE * travel;
    return Placement(frame.rotation, frame.anchor, leeway, frame.offset, 0.0, frame.shift, is_present);
}

// `rebound` is about the speed that its contacts which have just landed will give it.
fn placement_of_body(number: u32, owner: Owner, rebound: f32) -> Placement {
    let body = load_body(number);
    let step = plan.contact_step;
    let gained = length(uniforms.gravity) * (body.lag + step) + rebound;
    let sway = step * length(body.spin) * owner.reach;
    let travel = sway + step * (length(body.velocity) + gained);
    let allowed = TRAVEL_ALLOWANCE * travel + RESTING_LEEWAY * owner.thickness;
    let leeway = select(UNBOUNDED, allowed, owner.thickness > 0.0);
    let axes = matrix_of(body.orientation);
    return Placement(axes, body.anchor, leeway, body.offset, sway, plan.step * body.velocity, 1u);
}

// The sum of the squares of the rebounds that a link's contacts had in the last step.
fn squared_rebounds(link: OwnerLink) -> f32 {
    var sum = 0.0;
    for (var item = max(link.item, uniforms.joints); item < link.end_item; item++) {
        let memories = load_shape_pair(item - uniforms.joints).memories;
        for (var n = memories.x; n < memories.y; n++) {
            let rebound = max(load_body_memory(n).rebound, 0.0);
            sum += rebound * rebound;
        }
    }
    return sum;
}

// One workgroup per owner.
@compute @workgroup_size(STRIPES)
fn place_owners(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if plan.seeks_body_contacts == 0u || number >= uniforms.bodies + uniforms.walls { return; }
    let owner = load_owner(number);
    var sum = Twist();
    for (var n = owner.links.x + lane; n < owner.links.y && number < uniforms.bodies; n += STRIPES) {
        sum.linear.x += squared_rebounds(load_owner_link(n));
    }
    sum = sum_stripes(lane, sum);
    if lane != 0u { return; }
    if number < uniforms.bodies {
        store_placement(number, placement_of_body(number, owner, sqrt(sum.linear.x)));
    } else {
        store_placement(number, placement_of_wall(number - uniforms.bodies));
    }
}

// One thread per shape.
@compute @workgroup_size(GPU_TILE)
fn check_listed_boxes(thread: Thread) {
    let number = thread_number(thread);
    if plan.seeks_body_contacts == 0u || number >= uniforms.shapes { return; }
    let listed = load_listed_box(number);
    let own = load_placement(load_collision_shape(number).owner);
    let shape = shape_seen_from(listed.anchor, listed.offset, load_collision_shape(number), own);
    var is_within = all(abs(shape.origin) + absolute(shape.axes) * shape.half + own.leeway <= listed.half);
    if shape.kind == SOLID_PLANE {
        let tilt = distance(shape.axes[2], listed.half) * listed.reach;
        is_within = -dot(shape.origin, shape.axes[2]) - tilt - own.leeway >= listed.height;
    }
    raise(TALLY_SHAPES_MOVED, u32(!is_within));
}

// A copy whose pairs have no contact takes no share of its body's mass. One thread per body.
@compute @workgroup_size(GPU_TILE)
fn count_body_copies(thread: Thread) {
    let number = thread_number(thread);
    if plan.seeks_body_contacts == 0u || number >= uniforms.bodies { return; }
    var copies = load_body_copies(number);
    copies.leeway = load_placement(number).leeway;
    copies.used = 0u;
    var counted = NONE;
    let links = load_owner(number).links;
    for (var n = links.x; n < links.y; n++) {
        let link = load_owner_link(n);
        for (var item = link.item; item < link.end_item && link.copy != counted; item++) {
            if items_of(item).x < items_of(item).y {
                counted = link.copy;
                copies.used++;
            }
        }
    }
    store_body_copies(number, copies);
}
