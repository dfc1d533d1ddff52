// Lists each grain's contacts with walls, after its other pairs. One thread a grain.
// CPU twin: `geometry/touches.rs` in the model, which explains the method.

// A grain's expected motion in one step, in a wall's axes.
struct Path {
    start: vec3f,
    radius: f32,
    travel: vec3f,
    envelope: f32,
}

// The contacts with the wall in hand.
var<private> touches: array<WallContact, MAX_TOUCHES>;
var<private> triangles: array<u32, MAX_TOUCHES>;
var<private> touch_count: u32;

fn load_touch(pair: u32) -> WallContact {
    let found = load_found_touch(pair);
    return WallContact(vec3f(found.normal[0], found.normal[1], found.normal[2]), found.gap);
}

// A wall's rise holds for the path that the search expected, and so for one step.
fn rise_of(pair: u32, moved: vec3f) -> f32 {
    return select(0.0, load_found_touch(pair).rise, all(moved == vec3f()) & (plan.kind == PASS_MAIN));
}

// Adds the planes that are needed where the grain has `moved` to, and says whether they leave no
// doubt.
fn probe(frame: Frame, path: Path, moved: vec3f) -> bool {
    let point = path.start + moved;
    let radius = path.radius + frame.rounding;
    let envelope = max(path.envelope - length(moved), SHORT_TRAVEL * path.radius);
    let gauge = GAUGE * path.radius;
    let play = params.wall_tolerance * path.radius;
    // A point that makes no contact still hides what is behind it, until this probe ends.
    for (var n = 0u; n < touch_count; n++) {
        planes[n] = touches[n];
    }
    for (var count = touch_count; count < MAX_TOUCHES; count++) {
        doubt = false;
        let shields = Shields(moved, count, radius, radius - play, envelope);
        let nearest = nearest_exposed(frame, point, radius + envelope, shields);
        if nearest.triangle == NONE {
            return count == touch_count && !doubt;
        }
        let touch = WallContact(nearest.normal, nearest.distance - radius - dot(nearest.normal, moved));
        planes[count] = touch;
        if count > 0u {
            // Round a bend, a plane could cut off the start of the path.
            if any(moved != vec3f()) && touch.gap < min(touches[0].gap, 0.0) - play { continue; }
            let gauge_center = point - (nearest.distance - gauge) * nearest.normal;
            let gauge_radius = gauge * (1.0 - GAUGE_PLAY);
            if nearest_exposed(frame, gauge_center, gauge_radius, Shields()).triangle != NONE {
                continue;
            }
        }
        touches[touch_count] = touch;
        triangles[touch_count] = nearest.triangle;
        touch_count++;
    }
    return false;
}

// Turns a plane to where the path really meets the wall, or passes it. Says whether it stayed.
fn turn_to_impact(frame: Frame, path: Path, number: u32) -> bool {
    let radius = path.radius + frame.rounding;
    var stayed = true;
    var moved = vec3f();
    for (var round = 0u; round < TOUCH_REFINEMENTS; round++) {
        let touch = touches[number];
        let closing = -dot(touch.normal, path.travel);
        if touch.gap <= 0.0 || closing <= touch.gap { break; }
        let before = moved;
        moved = touch.gap / closing * path.travel;
        if distance(moved, before) < params.wall_tolerance * path.radius { break; }
        // Looking from near the plane finds this part of the wall, not another that is closer.
        let lowered = (1.0 - GAUGE) * path.radius * touch.normal;
        let near =
            nearest_exposed(frame, path.start + moved - lowered, radius + path.envelope, Shields());
        if near.triangle == NONE { break; }
        let away = near.distance * near.normal + lowered;
        var normal = normalize_or(away, touch.normal);
        if distance(normal, touch.normal) < SAME_NORMAL {
            triangles[number] = near.triangle;
            break;
        }
        if dot(normal, path.travel) > 0.0 {
            // The path has passed the point, so the plane is that of their closest approach.
            normal = normalize_or(across(normal, normalize(path.travel)), touch.normal);
        }
        let gap = dot(away - moved, normal) - radius;
        if gap < 0.0 { break; }
        touches[number] = WallContact(normal, gap);
        triangles[number] = near.triangle;
        stayed = false;
    }
    return stayed;
}

// Lifts a displacement out of the planes.
fn slide(wanted: vec3f) -> vec3f {
    var moved = wanted;
    for (var turn = 0u; turn < 3u * touch_count; turn++) {
        let touch = touches[turn % touch_count];
        moved -= min(max(touch.gap, 0.0) + dot(touch.normal, moved), 0.0) * touch.normal;
    }
    return moved;
}

// Drops the open planes that only continue an earlier one round a bend or over a crease. Those from
// the number `probed` on were found along the path. Says whether all are kept.
fn drop_continuations(probed: u32, play: f32) -> bool {
    let found = touch_count;
    touch_count = 0u;
    for (var number = 0u; number < found; number++) {
        let touch = touches[number];
        let least = select(SMOOTH_BEND, SMOOTH_CREASE, number < probed);
        var continues = false;
        for (var kept = 0u; kept < touch_count; kept++) {
            continues |= dot(touches[kept].normal, touch.normal) > least;
        }
        if continues && (number >= probed || touch.gap > play) { continue; }
        touches[touch_count] = touch;
        triangles[touch_count] = triangles[number];
        touch_count++;
    }
    return touch_count == found;
}

// The plane that has a rise, or NONE, and that rise.
var<private> rising: u32;
var<private> rise: f32;

// Gives a plane its rise, if the planes alone would leave the grain in the wall.
fn follow_bend(frame: Frame, path: Path) {
    let end = slide(path.travel);
    let radius = path.radius + frame.rounding;
    let near = nearest_exposed(frame, path.start + end, radius, Shields());
    if near.triangle == NONE { return; }
    var cosine = SMOOTH_BEND;
    for (var n = 0u; n < touch_count; n++) {
        if dot(touches[n].normal, near.normal) > cosine {
            cosine = dot(touches[n].normal, near.normal);
            rising = n;
        }
    }
    if rising == NONE { return; }
    let touch = touches[rising];
    // The grain keeps the overlap with which it began.
    let depth = radius + min(touch.gap, 0.0) - near.distance;
    let height = max(touch.gap, 0.0) + dot(touch.normal, end);
    let is_bent = distance(touch.normal, near.normal) > SAME_NORMAL;
    rise = select(0.0, height + depth / cosine, is_bent && depth > 0.0);
}

// Finds the contacts of a grain on `path`, and says whether they hold in all its envelope.
fn search_wall(frame: Frame, path: Path) -> bool {
    touch_count = 0u;
    rising = NONE;
    let radii = length(path.travel) / path.radius;
    let probes = min(ceil(radii / PROBE_SPACING), f32(MAX_PROBES));
    var moved = vec3f();
    var complete = false;
    var probed = 0u;
    for (var number = 0.0; number <= probes && !complete; number += 1.0) {
        let leaves_no_doubt = probe(frame, path, moved);
        if number == 0.0 {
            complete = leaves_no_doubt || touch_count == 0u;
            if radii < SHORT_TRAVEL || frame.shape == SHAPE_PLANE {
                return complete;
            }
            for (var n = 0u; n < touch_count; n++) {
                complete &= turn_to_impact(frame, path, n);
            }
            probed = touch_count;
        }
        moved = slide(moved + path.travel / probes);
    }
    complete &= drop_continuations(probed, params.wall_tolerance * path.radius);
    if !complete {
        follow_bend(frame, path);
    }
    return complete;
}

// A contact's place in an order by direction. In a corner the distances tie, so an order by them
// would hang on rounding.
fn rank_of(number: u32) -> u32 {
    let up = vec3f(0.31, 0.53, 0.79);
    var heights: array<f32, MAX_TOUCHES>;
    for (var n = 0u; n < touch_count; n++) {
        heights[n] = dot(touches[n].normal, up);
    }
    var rank = 0u;
    for (var n = 0u; n < touch_count; n++) {
        rank += u32(heights[n] < heights[number] || (heights[n] == heights[number] && n < number));
    }
    return rank;
}

// Runs before the scan to count, and after it to list.
@compute @workgroup_size(GPU_TILE)
fn find_touches(thread: Thread) {
    let owner = thread_number(thread);
    if owner >= plan.grains { return; }
    let place = load_place(owner);
    var grain = load_grain(owner);
    if (grain.inverse_mass == 0.0 && !HAS_PARTS) || is_borrowed(grain) { return; }
    if is_listing() && touches_of(grain) == 0u { return; }
    var velocity = free_motion(grain).velocity;
    if plan.widening != 0u {
        velocity = load_motion(grain.ticket).velocity;
    }
    var room = vec2u();
    if is_listing() {
        room = pairs_of(owner).y - vec2u(touches_of(grain), 0u);
    }

    let point = point_of(place, vec3f());
    var found = 0u;
    var footing = 0u;
    for (var wall = first_wall(owner); wall != NONE; wall = next_wall(owner, wall + 1u)) {
        let frame = frame_of(wall);
        if frame.shape == SHAPE_EMPTY { continue; }
        let travel = local_travel(frame, point, plan.step * velocity, frame.expected_speed);
        let carrying = length(carried(frame, image_by(frame, point, vec3f())));
        let envelope = place.envelope + carrying + plan.step * abs(frame.expected_speed);
        let reach = place.radius + envelope + length(travel);
        if !may_reach(frame, point, reach) || is_clear_of_bin(frame, local(frame, point), reach) {
            continue;
        }
        let complete =
            search_wall(frame, Path(local(frame, point), place.radius, travel, envelope));
        let is_exact =
            frame.shape == SHAPE_PLANE || (complete && is_deep_in_bin(frame, local(frame, point), reach));
        if touch_count > 0u && !is_exact {
            footing |= ON_SHAPE | select(ON_PATH, 0u, complete);
        }
        for (var n = 0u; n < touch_count && room.x + found + touch_count <= room.y; n++) {
            let p = room.x + found + rank_of(n);
            let partner = wall * MAX_MATERIALS + frame.material;
            store_pair(p, Pair(NONE, WALL_KEY + wall, partner, triangles[n], 0u, 0u));
            let normal = frame.rotation * touches[n].normal;
            store_found_touch(
                p,
                FoundTouch(array(normal.x, normal.y, normal.z), touches[n].gap, select(0.0, rise, n == rising)),
            );
        }
        found += touch_count;
    }
    if !is_listing() && found > 0u {
        grain.traits |= footing | (found << TOUCHES_SHIFT);
        store_grain(owner, grain);
        store_counter(owner, load_counter(owner) + found);
    }
    check_loops();
}
