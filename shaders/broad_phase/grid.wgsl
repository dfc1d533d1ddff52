// The spatial hash. CPU twin: `broad_phase/grid.rs`.
//
// A cell's bucket is the low bits of its Morton code, so one order serves both the search and the
// tiles. Each level doubles the cell, and a grain belongs to the finest level that it fits.

fn bucket_start(bucket: u32) -> u32 {
    return load_counter(bucket);
}

fn reach_of(place: Place) -> f32 {
    return place.radius + place.skin;
}

fn level_of(reach: f32, cell: u32) -> u32 {
    let cells = (u32(ceil(2.0 * reach)) + cell - 1u) / cell;
    return select(firstLeadingBit(cells - 1u) + 1u, 0u, cells <= 1u);
}

fn whole_of(place: Place) -> vec3u {
    return vec3u(place.anchor - plan.grid_low);
}

fn without_lowest_bit(bits: vec3u) -> vec3u {
    return bits & (bits - 1u);
}

// The bits of a bucket number that a level's cells use.
fn level_bits(level: u32) -> vec3u {
    var bits = plan.axis_bits;
    for (var i = 0u; i < level; i++) {
        bits = without_lowest_bit(bits);
    }
    return bits;
}

// Per axis, spreads the low bits of `cell` over `bits`.
fn spread(cell: vec3u, bits: vec3u) -> vec3u {
    var code = vec3u();
    var free = bits;
    for (var rest = cell; any(rest != vec3u()); rest >>= vec3u(1u)) {
        let later = without_lowest_bit(free);
        code |= (free ^ later) * (rest & vec3u(1u));
        free = later;
    }
    return code;
}

fn bucket_of(place: Place) -> u32 {
    let level = level_of(reach_of(place), plan.cell);
    let code = spread(whole_of(place) / (plan.cell << level), level_bits(level));
    return code.x | code.y | code.z;
}

// A walk over the cells of one level.
struct CellWalk {
    cell: vec3u,
    code: vec3u,
    first: vec3u,
    first_code: vec3u,
    last: vec3u,
    bits: vec3u,
    level: u32,
}

// How far from its whole part a grain of this `reach` must look for those of `level`.
fn span_of(reach: f32, level: u32) -> i32 {
    return i32(reach + f32(plan.cell << level) / 2.0) + select(1, 3, PERIODIC);
}

// The images of a grain that come within `span` of the grid: the first, and how many per axis.
struct Images {
    first: vec3i,
    counts: vec3i,
    total: i32,
    x: f32,                  // of the grain, from the centre of the cell
}

fn images_of(place: Place, span: i32) -> Images {
    if !PERIODIC { return Images(vec3i(), vec3i(1), 1, 0.0); }
    let whole = vec3i(whole_of(place));
    let periodic = uniforms.periodic != vec3u();
    let size = vec3i(cell_size());
    // The images that have slid along x may reach any of the three.
    let slid = vec3(cell_slide() != 0.0, false, false);
    let below = vec3i(slid | (periodic & (whole - size + span >= vec3i())));
    let counts = 1 + below + vec3i(slid | (periodic & (whole + size - span <= vec3i(plan.grid_extent))));
    return Images(-below, counts, counts.x * counts.y * counts.z, from_cell_center(point_of(place, vec3f())).x);
}

fn image_number(images: Images, n: i32) -> vec3i {
    var image = images.first
        + vec3i(n, n / images.counts.x, n / images.counts.x / images.counts.y) % images.counts;
    if PERIODIC && f32(image.z) * cell_slide() != 0.0 {
        image.x -= i32(round((images.x + f32(image.z) * cell_slide()) / cell_size().x));
    }
    return image;
}

// The cells of `level` within `span` of an image of the grain at `place`.
fn walk_around(place: Place, image: vec3i, span: i32, level: u32) -> CellWalk {
    let size = plan.cell << level;
    var whole = vec3i(whole_of(place));
    if PERIODIC {
        let shift = vec3f(image) * cell_size() + vec3f(f32(image.z) * cell_slide(), 0.0, 0.0);
        // An image that has slid may lie beside the grid.
        whole = clamp(whole + vec3i(shift), vec3i(-span), vec3i(plan.grid_extent) + span);
    }
    let first = vec3u(max(whole - span, vec3i())) / size;
    let bits = level_bits(level);
    let code = spread(first, bits);
    let last = min(vec3u(whole + span), plan.grid_extent) / size;
    return CellWalk(first, code, first, code, last, bits, level);
}

fn is_walking(walk: CellWalk) -> bool {
    return walk.cell.z <= walk.last.z;
}

// The next cell, x fastest.
fn walk_on(before: CellWalk) -> CellWalk {
    let line_done = before.cell.x == before.last.x;
    let plane_done = line_done && before.cell.y == before.last.y;
    let stepping = vec3(true, line_done, plane_done);
    let restarting = vec3(line_done, plane_done, false);
    // Subtracting the bits carries an added 1 across the bits of the other axes.
    let next_code = (before.code - before.bits) & before.bits;
    var walk = before;
    walk.cell = select(before.cell + vec3u(stepping), before.first, restarting);
    walk.code = select(select(before.code, next_code, stepping), before.first_code, restarting);
    return walk;
}

// Where the grains of the cell's bucket start and end.
fn grains_at(walk: CellWalk) -> vec2u {
    let bucket = walk.code.x | walk.code.y | walk.code.z;
    return vec2u(bucket_start(bucket), bucket_start(bucket + 1u));
}

// Whether a grain in the cell's bucket belongs to that cell, not to another that shares it.
fn cell_holds(walk: CellWalk, place: Place) -> bool {
    let size = plan.cell << walk.level;
    let inside = all(whole_of(place) - walk.cell * size < vec3u(size));
    return inside && level_of(reach_of(place), plan.cell) == walk.level;
}
