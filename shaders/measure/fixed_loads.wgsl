// The loads on groups of fixed grains. In `tile_load` and `wall_log` they lie after those of all
// walls. CPU twin: `measure/loads.rs`.

// The bit of the group that a grain is in; 0 if it is in none, or free.
fn fixed_group_bit(index: u32) -> u32 {
    if index == NONE { return 0u; }
    let grain = load_grain(index);
    for (var group = 0u; group < select(0u, uniforms.fixed_groups, grain.inverse_mass == 0.0); group++) {
        let ids = uniforms.fixed_ids[group];
        if ids.x <= grain.id && grain.id < ids.y { return 1u << group; }
    }
    return 0u;
}

// The impulse of a grain's contacts on a group, and its moment about the origin.
fn load_on_group(owner: u32, group: u32) -> WallLoad {
    var load = WallLoad();
    let contacts = contacts_of(owner);
    for (var position = contacts.x; position < contacts.y; position++) {
        let number = load_contact_row(position);
        let other = partner_in(owner, number).other;
        let is_owner = fixed_group_bit(owner) == 1u << group;
        if !is_owner && fixed_group_bit(other) != 1u << group { continue; }
        let fixed = select(other, owner, is_owner);
        let side = select(-1.0, 1.0, is_owner);
        let place = load_place(fixed);
        let shift = select(load_row_shifts(number).other, load_row_shifts(number).own, is_owner);
        let arm = load_grain(fixed).moved + place.radius * (shift - side * load_row(number).normal);
        let lever = seen_from(vec3i(), vec3f(), point_of(place, arm));
        let counted = counted_load(number);
        load.linear += side * vec4f(counted.impulse, 0.0);
        load.angular += side * vec4f(cross(lever, counted.impulse) + counted.torque, 0.0);
    }
    return load;
}

// A bit for each group that the tile touches.
var<workgroup> touched_groups: atomic<u32>;

// One workgroup per tile.
@compute @workgroup_size(GPU_TILE)
fn sum_fixed_loads(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group_number(group_id);
    if tile >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    if lane == 0u {
        atomicStore(&touched_groups, 0u);
    }
    workgroupBarrier();
    let owner = thread_number(thread);
    let contacts = contacts_of(owner);
    var own = 0u;
    for (var position = contacts.x; position < contacts.y; position++) {
        own |= fixed_group_bit(owner) | fixed_group_bit(partner_in(owner, load_contact_row(position)).other);
    }
    if own != 0u {
        atomicOr(&touched_groups, own);
    }
    let touched = workgroupUniformLoad(&touched_groups);
    for (var group = 0u; group < uniforms.fixed_groups; group++) {
        var load = WallLoad();
        if extractBits(touched, group, 1u) != 0u {
            load = sum_loads(lane, load_on_group(owner, group));
        }
        if lane == 0u {
            store_tile_load((uniforms.walls + group) * plan.tiles + tile, load);
        }
    }
}

// One workgroup for all.
@compute @workgroup_size(GPU_TILE)
fn log_fixed_loads(@builtin(local_invocation_index) lane: u32) {
    for (var group = 0u; group < uniforms.fixed_groups; group++) {
        let load = total_load(lane, uniforms.walls + group);
        if lane == 0u && plan.separating == 0u {
            let entry = LOG_LENGTH * uniforms.walls + plan.log_entry * uniforms.fixed_groups + group;
            store_wall_log(entry, logged_load(entry, load));
        }
    }
}
