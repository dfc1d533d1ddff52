// Finds each grain's contacts with walls within its envelope. One workgroup per tile.
// CPU twin: `granum-geometry/src/surface/contacts.rs`, which explains the method.

// A grain's contact with a wall, in world axes. Those of one grain form a chain from its last.
// The contacts of a convex pair are in that chain too, with no wall and the other grain as their triangle.
struct WallContact {
    normal: vec3f,
    gap: f32,
    rise: f32,               // how far a hollow wall lies above it at the end of the grain's path
    wall: u32,
    triangle: u32,
    earlier: u32,            // the grain's contact before this one, or NONE
}

// A grain's expected motion in one step, in a wall's axes.
struct GrainPath {
    start: vec3f,
    radius: f32,
    travel: vec3f,
    envelope: f32,
}

fn wall_contact_count(grain: u32) -> u32 {
    var count = 0u;
    for (var n = load_last_wall_contact(grain); n != NONE; n = load_wall_contact(n).earlier) {
        count++;
    }
    return count;
}

// The number of the grain's wall contact that has so many `later` ones.
fn wall_contact_number(grain: u32, later: u32) -> u32 {
    var number = load_last_wall_contact(grain);
    for (var n = 0u; n < later; n++) {
        number = load_wall_contact(number).earlier;
    }
    return number;
}

// The wall contact at this `position` of `contact_row`.
fn wall_contact_at(grain: u32, position: u32) -> WallContact {
    return load_wall_contact(wall_contact_number(grain, load_contact_range(grain).y - 1u - position));
}

// The other side of a contact in a chain.
fn partner_in_chain(contact: WallContact) -> Partner {
    if HAS_CONVEX && contact.wall == NONE { return Partner(contact.triangle, load_grain(contact.triangle).id, NONE); }
    return Partner(NONE, WALL_KEY + contact.wall, contact.wall);
}

// A rise holds for the path of the main pass alone.
fn rise_of(contact: WallContact) -> f32 {
    return select(0.0, contact.rise, plan.kind == PASS_MAIN);
}

// Whether the point that a `probe` has found makes a contact, beside earlier ones.
fn makes_contact(frame: WallFrame, path: GrainPath, moved: vec3f, nearest: NearestPoint, gap: f32) -> bool {
    // Round a bend, a plane could cut off the start of the path.
    let play = uniforms.wall_tolerance * path.radius;
    if any(moved != vec3f()) && gap < min(plane_at(0u).gap, 0.0) - play { return false; }
    let gauge = GAUGE * path.radius;
    let gauge_center = path.start + moved - (nearest.distance - gauge) * nearest.normal;
    return nearest_exposed(frame, gauge_center, gauge * (1.0 - GAUGE_PLAY), Shields()).triangle == NONE;
}

// Adds the contacts needed where the grain has `moved` to. Returns whether they hold in its envelope.
fn probe(frame: WallFrame, path: GrainPath, moved: vec3f) -> bool {
    let radius = path.radius + frame.rounding;
    let leeway = max(path.envelope - length(moved), SHORT_TRAVEL * path.radius);
    let core = radius - uniforms.wall_tolerance * path.radius;
    // A point that makes no contact still hides what is behind it, until this probe ends.
    var kept = (1u << contact_count) - 1u;
    var count = contact_count;
    for (; count < MAX_TOUCHES; count++) {
        doubt = 0u;
        let shields = Shields(moved, count, radius, core, leeway);
        let nearest = nearest_exposed(frame, path.start + moved, radius + leeway, shields);
        if nearest.triangle == NONE { break; }
        let gap = nearest.distance - radius - dot(nearest.normal, moved);
        set_plane(count, ContactPlane(nearest.normal, gap), nearest.triangle);
        if count == 0u || makes_contact(frame, path, moved, nearest, gap) {
            kept |= 1u << count;
        }
    }
    keep_planes(kept);
    return count < MAX_TOUCHES && count == contact_count && doubt == 0u;
}

// Turns a contact's plane to where the path really meets the wall, or passes it. Returns whether it
// stayed as it was.
fn turn_to_first_touch(frame: WallFrame, path: GrainPath, number: u32) -> bool {
    let radius = path.radius + frame.rounding;
    var stayed = true;
    var moved = vec3f();
    for (var round = 0u; round < TOUCH_REFINEMENTS; round++) {
        let contact = plane_at(number);
        let closing = -dot(contact.normal, path.travel);
        if contact.gap <= 0.0 || closing <= contact.gap { break; }
        let before = moved;
        moved = contact.gap / closing * path.travel;
        if distance(moved, before) < uniforms.wall_tolerance * path.radius { break; }
        // Looking from near the plane finds this part of the wall, not another that is closer.
        let lowered = (1.0 - GAUGE) * path.radius * contact.normal;
        let near =
            nearest_exposed(frame, path.start + moved - lowered, radius + path.envelope, Shields());
        if near.triangle == NONE { break; }
        let away = near.distance * near.normal + lowered;
        var normal = normalize_or(away, contact.normal);
        if distance(normal, contact.normal) < SAME_NORMAL {
            set_plane(number, contact, near.triangle);
            break;
        }
        if dot(normal, path.travel) > 0.0 {
            // The path has passed the point, so the plane is that of their closest approach.
            normal = normalize_or(across(normal, normalize(path.travel)), contact.normal);
        }
        let gap = dot(away - moved, normal) - radius;
        if gap < 0.0 { break; }
        set_plane(number, ContactPlane(normal, gap), near.triangle);
        stayed = false;
    }
    return stayed;
}

// Projects a displacement so that it crosses none of the contacts' planes.
fn slide(wanted: vec3f) -> vec3f {
    var moved = wanted;
    for (var turn = 0u; turn < 3u * contact_count; turn++) {
        let contact = plane_at(turn % contact_count);
        moved -= min(max(contact.gap, 0.0) + dot(contact.normal, moved), 0.0) * contact.normal;
    }
    return moved;
}

// Drops the open contacts that only continue an earlier one round a bend or over a crease. Those
// from the number `probed` on were found along the path. Returns whether all are kept.
fn drop_continuations(probed: u32, play: f32) -> bool {
    let found = contact_count;
    var kept = 0u;
    for (var number = 0u; number < found; number++) {
        let contact = plane_at(number);
        let least = select(SMOOTH_BEND, SMOOTH_CREASE, number < probed);
        var continues = false;
        for (var rest = kept; rest != 0u; rest &= rest - 1u) {
            continues |= dot(plane_at(countTrailingZeros(rest)).normal, contact.normal) > least;
        }
        kept |= u32(!continues || (number < probed && contact.gap <= play)) << number;
    }
    keep_planes(kept);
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
        if dot(plane_at(n).normal, near.normal) > cosine {
            cosine = dot(plane_at(n).normal, near.normal);
            rising = n;
        }
    }
    if rising == NONE { return; }
    let contact = plane_at(rising);
    // The grain keeps the overlap with which it began.
    let depth = radius + min(contact.gap, 0.0) - near.distance;
    let height = max(contact.gap, 0.0) + dot(contact.normal, end);
    let is_bent = distance(contact.normal, near.normal) > SAME_NORMAL;
    rise = select(0.0, height + depth / cosine, is_bent && depth > 0.0);
}

// Finds the contacts of a grain on `path`. Returns whether they hold in all of its envelope.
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

// The first by direction of the planes that have a bit in `among`. In a corner the distances tie, so
// an order by them would depend on rounding.
fn lowest_plane(among: u32) -> u32 {
    var lowest = countTrailingZeros(among);
    var least = 2.0;
    for (var rest = among; rest != 0u; rest &= rest - 1u) {
        let height = dot(plane_at(countTrailingZeros(rest)).normal, vec3f(0.31, 0.53, 0.79));
        lowest = select(lowest, countTrailingZeros(rest), height < least);
        least = min(least, height);
    }
    return lowest;
}

// Adds the contacts with this `wall` to the chain that ends at `last`, and returns its new end.
fn chain_contacts(wall: u32, last: u32) -> u32 {
    let room = reserve_range(contact_count, TALLY_WALL_CONTACTS);
    if room.y > uniforms.wall_contact_capacity { return last; }
    var left = (1u << contact_count) - 1u;
    for (var number = room.x; number < room.y; number++) {
        let n = lowest_plane(left);
        left -= 1u << n;
        let normal = frame_of(wall).rotation * plane_at(n).normal;
        let earlier = select(number - 1u, last, number == room.x);
        let own_rise = select(0.0, rise, n == rising);
        let contact = WallContact(normal, plane_at(n).gap, own_rise, wall, triangle_of(n), earlier);
        store_wall_contact(number, contact);
        store_found_shifts(number, ContactShifts());
    }
    return room.y - 1u;
}

fn expected_velocity(index: u32) -> vec3f {
    if plan.widening != 0u { return load_motion(index).velocity; }
    return free_motion(load_grain(index)).velocity;
}

fn meets_walls(grain: Grain) -> bool {
    return (grain.inverse_mass > 0.0 || HAS_PARTS) && !is_ghost(grain) && !is_gone(grain);
}

// A grain's path in the axes of a wall. Its envelope also allows for the motion of the wall.
fn path_by(frame: WallFrame, index: u32, own_envelope: f32) -> GrainPath {
    let place = load_place(index);
    let grain = load_grain(index);
    let point = point_of(place, grain.moved);
    let travel = local_travel(frame, point, plan.step * expected_velocity(index), frame.expected_speed);
    let carrying = length(carried(frame, image_by(frame, point, vec3f())));
    let envelope = own_envelope + carrying + plan.step * abs(frame.expected_speed);
    return GrainPath(local(frame, point), place.radius, travel, envelope);
}

// How far from the start of its `path` a grain may meet a wall; 0 if that is known to be farther.
fn reach_along(frame: WallFrame, path: GrainPath, owner: u32) -> f32 {
    let reach = path.radius + path.envelope + length(path.travel);
    let point = point_of(load_place(owner), load_grain(owner).moved);
    let is_far = frame.shape == SHAPE_EMPTY || !may_reach(frame, point, reach)
        || is_clear_of_bin(frame, path.start, reach);
    return select(reach, 0.0, is_far);
}

fn is_near_a_wall(owner: u32, envelope: f32) -> bool {
    for (var wall = first_wall(owner); wall != NONE; wall = next_wall(owner, wall + 1u)) {
        let frame = frame_of(wall);
        let path = path_by(frame, owner, envelope);
        let reach = reach_along(frame, path, owner);
        let within = reach + frame.rounding + SHORT_TRAVEL * path.radius;
        if reach > 0.0 && nearest_exposed(frame, path.start, within, Shields()).triangle != NONE {
            return true;
        }
    }
    return false;
}

// The search of all walls for one grain.
struct WallSearch {
    owner: u32,
    envelope: f32,
    last_contact: u32,       // these two are what it finds
    on_path: u32,            // ON_PATH or 0
}

fn search_walls(asked: WallSearch) -> WallSearch {
    var search = asked;
    for (var wall = first_wall(asked.owner); wall != NONE; wall = next_wall(asked.owner, wall + 1u)) {
        let frame = frame_of(wall);
        let path = path_by(frame, asked.owner, asked.envelope);
        if reach_along(frame, path, asked.owner) == 0.0 { continue; }
        let complete = search_wall(frame, path);
        if contact_count > 0u {
            search.on_path |= select(ON_PATH, 0u, complete || frame.shape == SHAPE_PLANE);
            search.last_contact = chain_contacts(wall, search.last_contact);
        }
    }
    return search;
}

var<workgroup> wall_searches: array<WallSearch, SEARCHERS>;
var<workgroup> wall_search_count: atomic<u32>;

// Has the first lanes make the searches that are needed, and returns this lane's. Few of a tile's
// grains are near a wall, and so those few keep whole subgroups busy. All lanes must call it.
fn share_wall_searches(lane: u32, own: WallSearch, is_needed: bool) -> WallSearch {
    atomicStore(&wall_search_count, 0u);
    workgroupBarrier();
    var ticket = NONE;
    if is_needed {
        ticket = atomicAdd(&wall_search_count, 1u);
    }
    let count = workgroupUniformLoad(&wall_search_count);
    var search = own;
    searcher = lane;
    for (var first = 0u; first < count; first += SEARCHERS) {
        let is_served = ticket - first < SEARCHERS;
        if is_served {
            wall_searches[ticket - first] = search;
        }
        workgroupBarrier();
        if lane < min(count - first, SEARCHERS) {
            wall_searches[lane] = search_walls(wall_searches[lane]);
        }
        workgroupBarrier();
        if is_served {
            search = wall_searches[ticket - first];
        }
        workgroupBarrier();
    }
    return search;
}

// It also keeps the contacts' history and sizes the envelopes, unless a search has done that.
@compute @workgroup_size(GPU_TILE)
fn find_wall_contacts(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    if group_number(group_id) >= plan.tiles { return; }
    let owner = thread_number(Thread(group_id, lane));
    var search = WallSearch(owner, 0.0, NONE, 0u);
    var is_near = false;
    if owner < plan.grains {
        let grain = load_grain(owner);
        search.envelope = envelope_of(load_place(owner), grain);
        is_near = meets_walls(grain) && !is_convex(grain) && is_near_a_wall(owner, search.envelope);
    }
    search = share_wall_searches(lane, search, is_near);
    if owner < plan.grains {
        var grain = load_grain(owner);
        grain.envelope = search.envelope;
        grain.flags = (grain.flags & ~ON_PATH) | search.on_path;
        if plan.is_prepared == 0u {
            remember_contacts(owner, &grain);
        }
        store_grain(owner, grain);
        store_last_wall_contact(owner, search.last_contact);
        store_foreign_head(owner, NONE);
    }
    check_loops();
}
