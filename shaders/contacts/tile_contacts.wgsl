// Finds the foreign grains that each tile touches, which are those of other tiles. Then sorts the
// tile's pairs into colours that share no grain. One workgroup per tile, one thread per grain.
// CPU twin: `contacts/tile_contacts.rs`.

// GPU_TILE grains in sorted order, and the contacts that they own.
struct Tile {
    first_row: u32,
    end_row: u32,
    first_foreign: u32,
    foreign_copies: u32,
}

// A tile's copy of a grain that belongs to another tile.
struct ForeignCopy {
    grain: u32,
    tile: u32,
    next: u32,               // the grain's next foreign copy, or NONE
}

// The copies among which a grain's mass is split.
struct GrainCopies {
    first_foreign: u32,
    at_home: u32,            // 1 if a contact of its own tile touches it
    count: u32,              // with those on other ranks
}

// Whether a pair's other grain belongs to another tile.
fn is_foreign(pair: Pair, tile: u32) -> bool {
    return pair.other != NONE && pair.other / GPU_TILE != tile;
}

var<workgroup> foreign_count: atomic<u32>;

// Enters the foreign grains in an open-addressed set, the tile's part of `foreign_table`, and
// reserves their copies. Where those lie is arbitrary, and changes no sum.
@compute @workgroup_size(GPU_TILE)
fn find_foreign_grains(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let tile = group_number(group_id);
    if tile >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    let first = pairs_of(tile * GPU_TILE).x;
    let end = pairs_of((tile + 1u) * GPU_TILE).x;
    for (var entry = first + lane; entry < end; entry += GPU_TILE) {
        exchange_foreign_table(entry, NONE);
    }
    if lane == 0u {
        atomicStore(&foreign_count, 0u);
    }
    storageBarrier();
    workgroupBarrier();

    let pairs = pairs_of(thread_number(thread));
    for (var p = pairs.x; p < pairs.y; p++) {
        var pair = load_pair(p);
        if !is_foreign(pair, tile) { continue; }
        pair.entry = first + ((pair.other * 0x9e3779b9u) >> 4u) % (end - first);
        loop {
            let holder = claim_foreign_table(pair.entry, pair.other);
            if holder == NONE {
                atomicAdd(&foreign_count, 1u);
            }
            if holder == NONE || holder == pair.other { break; }
            pair.entry = select(pair.entry + 1u, first, pair.entry + 1u == end);
        }
        store_pair(p, pair);
    }
    if thread_number(thread) < plan.grains {
        store_foreign_head(thread_number(thread), NONE);
    }
    workgroupBarrier();
    if lane == 0u {
        let count = atomicLoad(&foreign_count);
        store_tile(tile, Tile(first, end, atomicAdd(&tally[TALLY_FOREIGN_COPIES], count), count));
    }
    check_loops();
}

// Numbers the tile's foreign copies, leaves each number in the table, and chains each to its grain.
@compute @workgroup_size(GPU_TILE)
fn link_foreign_copies(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if number >= plan.tiles { return; }
    if lane == 0u {
        atomicStore(&foreign_count, 0u);
    }
    workgroupBarrier();
    let tile = load_tile(number);
    for (var entry = tile.first_row + lane; entry < tile.end_row; entry += GPU_TILE) {
        let grain = load_foreign_table(entry);
        if grain == NONE { continue; }
        let rank = atomicAdd(&foreign_count, 1u);
        let foreign = tile.first_foreign + rank;
        store_foreign_table(entry, rank);
        store_foreign_copy(foreign, ForeignCopy(grain, number, exchange_foreign_head(grain, foreign)));
    }
}

// Foreign grains share masks by their index, which can only cost a colour, never a conflict.
const MASKS = 4u * GPU_TILE;
const LANE_WORDS = GPU_TILE / 32u;

// Per grain, the colours of its contacts, and the strongest claim on it.
var<workgroup> taken: array<u32, MASKS>;
var<workgroup> claims: array<atomic<u32>, MASKS>;
// Per colour, a bit for each lane that owns a pair of it. The last line marks the grains that a
// pair without a colour touches.
var<workgroup> owners: array<atomic<u32>, (COLOURS + 1u) * LANE_WORDS>;
var<workgroup> uncoloured: array<u32, GPU_TILE>;
var<workgroup> colour_sizes: array<u32, COLOURS>;
// The last round that left a pair waiting, and the most pairs that a lane owns.
var<workgroup> busy_round: atomic<u32>;
var<workgroup> most_pairs: atomic<u32>;

fn mask_of_other(pair: Pair, tile: u32, lane: u32) -> u32 {
    if is_foreign(pair, tile) { return GPU_TILE + pair.other % (MASKS - GPU_TILE); }
    return select(pair.other % GPU_TILE, lane, pair.other == NONE);
}

fn mark_lane(colour: u32, lane: u32) {
    atomicOr(&owners[colour * LANE_WORDS + lane / 32u], 1u << (lane % 32u));
}

// How many lanes below `lane` own a pair of this colour.
fn owners_below(colour: u32, lane: u32) -> u32 {
    var count = 0u;
    for (var word = 0u; 32u * word < lane; word++) {
        let bits = atomicLoad(&owners[colour * LANE_WORDS + word]);
        count += countOneBits(extractBits(bits, 0u, min(lane - 32u * word, 32u)));
    }
    return count;
}

// Gives each pair the lowest colour that both its grains have free, or COLOURS if there is none.
//
// All lanes colour their first pair, then their second, and so on. In a round each waiting pair
// claims both its grains and gets its colour if it wins both. That gives the colours of one thread
// going through the lanes by priority; bit reversal keeps neighbours from forming long queues.
fn assign_colours(tile: u32, lane: u32, pairs: vec2u) {
    atomicMax(&most_pairs, pairs.y - pairs.x);
    let ranks = workgroupUniformLoad(&most_pairs);
    let priority = GPU_TILE - 1u - (reverseBits(lane) >> 24u);
    var round = 0u;
    for (var rank = 0u; rank < ranks; rank++) {
        var waiting = pairs.x + rank < pairs.y;
        var pair = Pair();
        if waiting {
            pair = load_pair(pairs.x + rank);
        }
        let other = mask_of_other(pair, tile, lane);
        loop {
            round++;
            let claim = round * GPU_TILE + priority;
            var colour = COLOURS;
            if waiting {
                colour = countTrailingZeros(~(taken[lane] | taken[other]));
                atomicMax(&claims[lane], claim);
                atomicMax(&claims[other], claim);
            }
            workgroupBarrier();
            if waiting {
                // Colours are never freed, so a pair that has none need not wait for its turn.
                let won = atomicLoad(&claims[lane]) == claim && atomicLoad(&claims[other]) == claim;
                waiting = !won && colour < COLOURS;
                if waiting {
                    atomicStore(&busy_round, round);
                } else {
                    assign_colour(colour, lane, other);
                    pair.colour = colour;
                    store_pair(pairs.x + rank, pair);
                }
            }
            if workgroupUniformLoad(&busy_round) != round { break; }
        }
    }
}

fn assign_colour(colour: u32, lane: u32, other: u32) {
    mark_lane(colour, lane);
    if colour < COLOURS {
        taken[lane] |= 1u << colour;
        taken[other] |= 1u << colour;
    } else {
        uncoloured[lane]++;
        mark_lane(COLOURS, select(lane, other, other < GPU_TILE));
    }
}

// Colours the pairs, and gives each its row: by colour, then by owner.
@compute @workgroup_size(GPU_TILE)
fn colour_pairs(@builtin(workgroup_id) group_id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let number = group_number(group_id);
    if number >= plan.tiles { return; }
    let thread = Thread(group_id, lane);
    for (var i = lane; i < MASKS; i += GPU_TILE) {
        taken[i] = 0u;
        atomicStore(&claims[i], 0u);
    }
    for (var i = lane; i < (COLOURS + 1u) * LANE_WORDS; i += GPU_TILE) {
        atomicStore(&owners[i], 0u);
    }
    uncoloured[lane] = 0u;
    atomicStore(&busy_round, 0u);
    atomicStore(&most_pairs, 0u);
    workgroupBarrier();

    let pairs = pairs_of(thread_number(thread));
    assign_colours(number, lane, pairs);
    if lane < COLOURS {
        colour_sizes[lane] = owners_below(lane, GPU_TILE);
    }
    workgroupBarrier();

    let first_row = load_tile(number).first_row;
    if lane < COLOURS {
        store_colour_end(number * COLOURS + lane, first_row + rows_before(lane + 1u));
    }
    assign_rows(number, first_row, lane, pairs);
    if thread_number(thread) < plan.grains {
        let uncoloured_bits = atomicLoad(&owners[COLOURS * LANE_WORDS + lane / 32u]);
        let at_home = u32((taken[lane] | extractBits(uncoloured_bits, lane % 32u, 1u)) != 0u);
        store_grain_copies(thread_number(thread), GrainCopies(NONE, at_home, at_home));
    }
    check_loops();
}

fn rows_before(colour: u32) -> u32 {
    var rows = 0u;
    for (var earlier = 0u; earlier < colour; earlier++) {
        rows += colour_sizes[earlier];
    }
    return rows;
}

// Also gives a pair with a foreign grain the number of that grain's copy.
fn assign_rows(tile: u32, first_row: u32, lane: u32, pairs: vec2u) {
    var earlier_uncoloured = 0u;
    for (var below = 0u; below < select(0u, lane, uncoloured[lane] > 0u); below++) {
        earlier_uncoloured += uncoloured[below];
    }
    for (var p = pairs.x; p < pairs.y; p++) {
        var pair = load_pair(p);
        pair.row = first_row + rows_before(pair.colour);
        if pair.colour < COLOURS {
            pair.row += owners_below(pair.colour, lane);
        } else {
            pair.row += earlier_uncoloured;
            earlier_uncoloured++;
        }
        if is_foreign(pair, tile) {
            pair.entry = load_foreign_table(pair.entry);
        }
        store_pair(p, pair);
    }
}

fn link_after(foreign: u32, next: u32) {
    var linked = load_foreign_copy(foreign);
    linked.next = next;
    store_foreign_copy(foreign, linked);
}

// Sorts a grain's chain of foreign copies by tile, so that its copies are summed in a fixed order.
// The chain runs from the latest tile back, roughly, so most insertions are at the head.
@compute @workgroup_size(GPU_TILE)
fn order_copies(thread: Thread) {
    let grain = thread_number(thread);
    if grain >= plan.grains { return; }
    var copies = load_grain_copies(grain);
    for (var index = load_foreign_head(grain); index != NONE; copies.count++) {
        let foreign = load_foreign_copy(index);
        var before = NONE;
        var after = copies.first_foreign;
        while after != NONE && load_foreign_copy(after).tile < foreign.tile {
            before = after;
            after = load_foreign_copy(after).next;
        }
        link_after(index, after);
        if before == NONE {
            copies.first_foreign = index;
        } else {
            link_after(before, index);
        }
        index = foreign.next;
    }
    store_grain_copies(grain, copies);
    check_loops();
}
