// Lists each grain's contacts with walls, after its other pairs. One thread per grain.
// CPU twin: `granum-geometry/src/surface/contacts.rs`, which explains the method.

// A contact with a wall, as a plane that the grain must stay above.
struct WallContact {
    normal: vec3f,
    gap: f32,                // at the search
}

// A `WallContact` in memory, where a vec3f would be padded.
struct StoredWallContact {
    normal: array<f32, 3>,
    gap: f32,
    rise: f32,               // how far a hollow wall lies above it at the end of the grain's path
}

// A grain's expected motion in one step, in a wall's axes.
struct GrainPath {
    start: vec3f,
    radius: f32,
    travel: vec3f,
    skin: f32,
}

// The contacts with the current wall.
var<private> contacts: array<WallContact, MAX_TOUCHES>;
var<private> triangles: array<u32, MAX_TOUCHES>;
var<private> contact_count: u32;

fn wall_contact_of(pair: u32) -> WallContact {
    let found = load_wall_contact(pair);
    return WallContact(vec3f(found.normal[0], found.normal[1], found.normal[2]), found.gap);
}

// A wall contact's rise. It holds for the path that the search expected, and so only for one step.
fn rise_of(pair: u32, moved: vec3f) -> f32 {
    return select(0.0, load_wall_contact(pair).rise, all(moved == vec3f()) & (plan.kind == PASS_MAIN));
}

// Adds the contacts needed where the grain has `moved` to. Returns whether they hold in its skin.
fn probe(frame: WallFrame, path: GrainPath, moved: vec3f) -> bool {
    let point = path.start + moved;
    let radius = path.radius + frame.rounding;
    let skin = max(path.skin - length(moved), SHORT_TRAVEL * path.radius);
    let gauge = GAUGE * path.radius;
    let play = uniforms.wall_tolerance * path.radius;
    // A point that makes no contact still hides what is behind it, until this probe ends.
    for (var n = 0u; n < contact_count; n++) {
        planes[n] = contacts[n];
    }
    for (var count = contact_count; count < MAX_TOUCHES; count++) {
        doubt = false;
        let shields = Shields(moved, count, radius, radius - play, skin);
        let nearest = nearest_exposed(frame, point, radius + skin, shields);
        if nearest.triangle == NONE { return count == contact_count && !doubt; }
        let contact = WallContact(nearest.normal, nearest.distance - radius - dot(nearest.normal, moved));
        planes[count] = contact;
        if count > 0u {
            // Round a bend, a plane could cut off the start of the path.
            if any(moved != vec3f()) && contact.gap < min(contacts[0].gap, 0.0) - play { continue; }
            let gauge_center = point - (nearest.distance - gauge) * nearest.normal;
            let gauge_radius = gauge * (1.0 - GAUGE_PLAY);
            if nearest_exposed(frame, gauge_center, gauge_radius, Shields()).triangle != NONE {
                continue;
            }
        }
        contacts[contact_count] = contact;
        triangles[contact_count] = nearest.triangle;
        contact_count++;
    }
    return false;
}

// Turns a contact's plane to where the path really meets the wall, or passes it. Returns whether it
// stayed as it was.
fn turn_to_first_touch(frame: WallFrame, path: GrainPath, number: u32) -> bool {
    let radius = path.radius + frame.rounding;
    var stayed = true;
    var moved = vec3f();
    for (var round = 0u; round < TOUCH_REFINEMENTS; round++) {
        let contact = contacts[number];
        let closing = -dot(contact.normal, path.travel);
        if contact.gap <= 0.0 || closing <= contact.gap { break; }
        let before = moved;
        moved = contact.gap / closing * path.travel;
        if distance(moved, before) < uniforms.wall_tolerance * path.radius { break; }
        // Looking from near the plane finds this part of the wall, not another that is closer.
        let lowered = (1.0 - GAUGE) * path.radius * contact.normal;
        let near =
            nearest_exposed(frame, path.start + moved - lowered, radius + path.skin, Shields());
        if near.triangle == NONE { break; }
        let away = near.distance * near.normal + lowered;
        var normal = normalize_or(away, contact.normal);
        if distance(normal, contact.normal) < SAME_NORMAL {
            triangles[number] = near.triangle;
            break;
        }
        if dot(normal, path.travel) > 0.0 {
            // The path has passed the point, so the plane is that of their closest approach.
            normal = normalize_or(across(normal, normalize(path.travel)), contact.normal);
        }
        let gap = dot(away - moved, normal) - radius;
        if gap < 0.0 { break; }
        contacts[number] = WallContact(normal, gap);
        triangles[number] = near.triangle;
        stayed = false;
    }
    return stayed;
}

// Projects a displacement so that it crosses none of the contacts' planes.
fn slide(wanted: vec3f) -> vec3f {
    var moved = wanted;
    for (var turn = 0u; turn < 3u * contact_count; turn++) {
        let contact = contacts[turn % contact_count];
        moved -= min(max(contact.gap, 0.0) + dot(contact.normal, moved), 0.0) * contact.normal;
    }
    return moved;
}

// Drops the open contacts that only continue an earlier one round a bend or over a crease. Those
// from the number `probed` on were found along the path. Returns whether all are kept.
fn drop_continuations(probed: u32, play: f32) -> bool {
    let found = contact_count;
    contact_count = 0u;
    for (var number = 0u; number < found; number++) {
        let contact = contacts[number];
        let least = select(SMOOTH_BEND, SMOOTH_CREASE, number < probed);
        var continues = false;
        for (var kept = 0u; kept < contact_count; kept++) {
            continues |= dot(contacts[kept].normal, contact.normal) > least;
        }
        if continues && (number >= probed || contact.gap > play) { continue; }
        contacts[contact_count] = contact;
        triangles[contact_count] = triangles[number];
        contact_count++;
    }
    return contact_count == found;
}

// The plane that has a rise, or NONE, and that rise.
var<private> rising: u32;
var<private> rise: f32;

// Gives a plane its rise, if the planes alone would leave the grain in the wall.
fn follow_bend(frame: WallFrame, path: GrainPath) {
    let end = slide(path.travel);
    let radius = path.radius + frame.rounding;
    let near = nearest_exposed(frame, path.start + end, radius, Shields());
    if near.triangle == NONE { return; }
    var cosine = SMOOTH_BEND;
    for (var n = 0u; n < contact_count; n++) {
        if dot(contacts[n].normal, near.normal) > cosine {
            cosine = dot(contacts[n].normal, near.normal);
            rising = n;
        }
    }
    if rising == NONE { return; }
    let contact = contacts[rising];
    // The grain keeps the overlap with which it began.
    let depth = radius + min(contact.gap, 0.0) - near.distance;
    let height = max(contact.gap, 0.0) + dot(contact.normal, end);
    let is_bent = distance(contact.normal, near.normal) > SAME_NORMAL;
    rise = select(0.0, height + depth / cosine, is_bent && depth > 0.0);
}

// Finds the contacts of a grain on `path`. Returns whether they hold in all of its skin.
fn search_wall(frame: WallFrame, path: GrainPath) -> bool {
    contact_count = 0u;
    rising = NONE;
    let radii = length(path.travel) / path.radius;
    let probes = min(ceil(radii / PROBE_SPACING), f32(MAX_PROBES));
    var moved = vec3f();
    var complete = false;
    var probed = 0u;
    for (var number = 0.0; number <= probes && !complete; number += 1.0) {
        let leaves_no_doubt = probe(frame, path, moved);
        if number == 0.0 {
            complete = leaves_no_doubt || contact_count == 0u;
            if radii < SHORT_TRAVEL || frame.shape == SHAPE_PLANE { return complete; }
            for (var n = 0u; n < contact_count; n++) {
                complete &= turn_to_first_touch(frame, path, n);
            }
            probed = contact_count;
        }
        moved = slide(moved + path.travel / probes);
    }
    complete &= drop_continuations(probed, uniforms.wall_tolerance * path.radius);
    if !complete {
        follow_bend(frame, path);
    }
    return complete;
}

// A contact's position in an order by direction. In a corner the distances tie, so an order by them
// would depend on rounding.
fn rank_of(number: u32) -> u32 {
    let up = vec3f(0.31, 0.53, 0.79);
    var heights: array<f32, MAX_TOUCHES>;
    for (var n = 0u; n < contact_count; n++) {
        heights[n] = dot(contacts[n].normal, up);
    }
    var rank = 0u;
    for (var n = 0u; n < contact_count; n++) {
        rank += u32(heights[n] < heights[number] || (heights[n] == heights[number] && n < number));
    }
    return rank;
}

// Runs before the scan to count, and after it to list.
@compute @workgroup_size(GPU_TILE)
fn find_wall_contacts(thread: Thread) {
    let owner = thread_number(thread);
    if owner >= plan.grains { return; }
    let place = load_place(owner);
    var grain = load_grain(owner);
    if (grain.inverse_mass == 0.0 && !HAS_PARTS) || is_ghost(grain) { return; }
    if is_listing() && wall_contact_count(grain) == 0u { return; }
    var velocity = free_motion(grain).velocity;
    if plan.widening != 0u {
        velocity = load_motion(grain.sort_index).velocity;
    }
    var room = vec2u();
    if is_listing() {
        room = pairs_of(owner).y - vec2u(wall_contact_count(grain), 0u);
    }

    let point = point_of(place, vec3f());
    var found = 0u;
    var wall_flags = 0u;
    for (var wall = first_wall(owner); wall != NONE; wall = next_wall(owner, wall + 1u)) {
        let frame = frame_of(wall);
        if frame.shape == SHAPE_EMPTY { continue; }
        let travel = local_travel(frame, point, plan.step * velocity, frame.expected_speed);
        let carrying = length(carried(frame, image_by(frame, point, vec3f())));
        let skin = place.skin + carrying + plan.step * abs(frame.expected_speed);
        let reach = place.radius + skin + length(travel);
        if !may_reach(frame, point, reach) || is_clear_of_bin(frame, local(frame, point), reach) {
            continue;
        }
        let complete =
            search_wall(frame, GrainPath(local(frame, point), place.radius, travel, skin));
        let is_exact =
            frame.shape == SHAPE_PLANE || (complete && is_deep_in_bin(frame, local(frame, point), reach));
        if contact_count > 0u && !is_exact {
            wall_flags |= ON_SHAPE | select(ON_PATH, 0u, complete);
        }
        for (var n = 0u; n < contact_count && room.x + found + contact_count <= room.y; n++) {
            let p = room.x + found + rank_of(n);
            let partner = wall * MAX_MATERIALS + frame.material;
            store_pair(p, Pair(NONE, WALL_KEY + wall, partner, triangles[n], 0u, 0u));
            let normal = frame.rotation * contacts[n].normal;
            let parts = array(normal.x, normal.y, normal.z);
            let own_rise = select(0.0, rise, n == rising);
            store_wall_contact(p, StoredWallContact(parts, contacts[n].gap, own_rise));
        }
        found += contact_count;
    }
    if !is_listing() && found > 0u {
        grain.flags |= wall_flags | (found << WALL_CONTACTS_SHIFT);
        store_grain(owner, grain);
        store_counter(owner, load_counter(owner) + found);
    }
    check_loops();
}
