// How threads are numbered, and how they combine their results.

// Dispatches are DISPATCH_WIDTH workgroups wide, since one dimension ends at 65535. The last line
// may reach past the work. `num_workgroups` is never read: it is 0 in an indirect call on DX12.
//
// A kernel that returns before a barrier takes the two built-ins as separate parameters. WGSL judges
// a struct as a whole, so a branch on `thread.group` would not count as uniform.
struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) lane: u32,
}

fn group_number(group: vec3u) -> u32 {
    return group.y * DISPATCH_WIDTH + group.x;
}

fn thread_number(thread: Thread) -> u32 {
    return group_number(thread.group) * GPU_TILE + thread.lane;
}

// The workgroups that have a thread for each of so many things.
fn groups_for(count: u32) -> u32 {
    return (count + GPU_TILE - 1u) / GPU_TILE;
}

// Keeps the largest value in a word of `tally`. Reading first avoids most contended writes.
fn raise(word: u32, value: u32) {
    if value > atomicLoad(&tally[word]) {
        atomicMax(&tally[word], value);
    }
}

// The same for a float, of which only the positive count. Their bits are ordered as they are.
fn raise_real(word: u32, value: f32) {
    raise(word, u32(max(bitcast<i32>(value), 0)));
}

// The same where all threads call it at once. Only a subgroup's largest goes to memory.
fn raise_together(word: u32, value: f32) {
    let bits = u32(max(bitcast<i32>(value), 0));
    if bits == subgroup_max(bits) {
        raise(word, bits);
    }
}

// Reads a word and leaves 0 for its next use.
fn take(word: u32) -> u32 {
    return atomicExchange(&tally[word], 0u);
}

fn take_real(word: u32) -> f32 {
    return bitcast<f32>(take(word));
}

// Mesa 22 silently ends all loops of a kernel after 65535 rounds in all. Called at a kernel's end,
// this raises a fault if that has happened.
fn check_loops() {
    var rounds = 0u;
    for (var round = 0u; round < uniforms.two; round++) {
        rounds = 3u * rounds + 1u;
    }
    if rounds != 4u {
        raise(TALLY_FAULT, FAULT_LOOP_LIMIT);
    }
}

var<workgroup> addends: array<vec4f, GPU_TILE>;
var<workgroup> subtotals: array<vec4f, 16>;

// Sums over a workgroup in a fixed order. Only lane 0 gets the sum.
fn workgroup_sum(lane: u32, value: vec4f) -> vec4f {
    addends[lane] = value;
    workgroupBarrier();
    var sum = vec4f();
    if lane < 16u {
        for (var i = lane; i < GPU_TILE; i += 16u) {
            sum += addends[i];
        }
        subtotals[lane] = sum;
    }
    workgroupBarrier();
    if lane == 0u {
        for (var i = 1u; i < 16u; i++) {
            sum += subtotals[i];
        }
    }
    return sum;
}

// For lane 0 the sums that the last kernel left for the tile, and zeros for the others.
fn earlier_tile_sum(thread: Thread) -> vec4f {
    if thread.lane != 0u { return vec4f(); }
    return load_partial(group_number(thread.group));
}

// Leaves the workgroup's sum for the control kernel, which adds up the tiles.
fn store_tile_sum(thread: Thread, value: vec4f) {
    let sum = workgroup_sum(thread.lane, value);
    if thread.lane == 0u {
        store_partial(group_number(thread.group), sum);
    }
}
