// An exclusive prefix sum over a range of `counter`, in place: reduce each block, scan the blocks'
// sums, scan each block. No workgroup waits for another. Sums stop at the largest u32.

// Barriers are dear, so each thread takes several elements.
const SCAN_RUN = SCAN_BLOCK / GPU_TILE;

var<workgroup> run_sums: array<u32, GPU_TILE>;
var<workgroup> line_sums: array<u32, 16>;

fn saturating_add(a: u32, b: u32) -> u32 {
    return a + min(b, ~a);
}

// The sum of `value` over the lower lanes.
fn sum_of_lower_lanes(lane: u32, value: u32) -> u32 {
    run_sums[lane] = value;
    workgroupBarrier();
    if lane < 16u {
        var sum = 0u;
        for (var i = 16u * lane; i < 16u * lane + 16u; i++) {
            let run = run_sums[i];
            run_sums[i] = sum;
            sum = saturating_add(sum, run);
        }
        line_sums[lane] = sum;
    }
    workgroupBarrier();
    var sum = run_sums[lane];
    for (var line = 0u; line < lane / 16u; line++) {
        sum = saturating_add(sum, line_sums[line]);
    }
    return sum;
}

fn sum_run(run: vec2u) -> u32 {
    var sum = 0u;
    for (var i = run.x; i < run.y; i++) {
        sum = saturating_add(sum, load_counter(i));
    }
    return sum;
}

fn scan_run(run: vec2u, start: u32) {
    var sum = start;
    for (var i = run.x; i < run.y; i++) {
        let value = load_counter(i);
        store_counter(i, sum);
        sum = saturating_add(sum, value);
    }
}

// Where a thread's elements start and end.
fn run_of(thread: Thread) -> vec2u {
    let run = SCAN_RUN * (thread_number(thread) + vec2u(0u, 1u));
    return plan.scan_first + min(run, vec2u(plan.scan_length));
}

fn scan_block_count(length: u32) -> u32 {
    return (length + SCAN_BLOCK - 1u) / SCAN_BLOCK;
}

@compute @workgroup_size(GPU_TILE)
fn reduce_blocks(thread: Thread) {
    let own = sum_run(run_of(thread));
    let lower = sum_of_lower_lanes(thread.lane, own);
    let block = group_number(thread.group);
    if thread.lane == GPU_TILE - 1u && block < scan_block_count(plan.scan_length) {
        store_counter(uniforms.first_block_sum + block, saturating_add(lower, own));
    }
}

@compute @workgroup_size(GPU_TILE)
fn scan_block_sums(@builtin(local_invocation_index) lane: u32) {
    let blocks = scan_block_count(plan.scan_length);
    let each = (blocks + GPU_TILE - 1u) / GPU_TILE;
    let run = uniforms.first_block_sum + min(each * (lane + vec2u(0u, 1u)), vec2u(blocks));
    scan_run(run, sum_of_lower_lanes(lane, sum_run(run)));
}

@compute @workgroup_size(GPU_TILE)
fn scan_blocks(thread: Thread) {
    let run = run_of(thread);
    let lower = sum_of_lower_lanes(thread.lane, sum_run(run));
    if run.x < run.y {
        let block_start = load_counter(uniforms.first_block_sum + group_number(thread.group));
        scan_run(run, saturating_add(block_start, lower));
    }
}
