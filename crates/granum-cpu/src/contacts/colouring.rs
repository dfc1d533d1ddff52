//! Lays a tile's pairs out in packs whose contacts share no grain.

use granum_base::NONE;
use granum_engine::params::COLOURS;

use crate::lanes::{LANES, Real};
use crate::rows::Pair;
use crate::setup::{Setup, Tiling};
use crate::tile::{MassSplit, RUN, Tile};

/// Gives each pair the lowest colour that both its grains have free, and counts each colour.
/// The last count is of pairs that found none.
pub fn colour<T: Real>(tile: &mut Tile<T>, setup: &Setup) -> [u32; COLOURS as usize + 1] {
    let (size, homes) = (setup.tile_size(), tile.pairs.len());
    // The grains of other tiles share masks by their index, which can only cost a colour, never a
    // conflict.
    let mut taken = vec![0u32; 4 * size];
    let foreign_masks = 3 * size as u32;
    let mut counts = [0; COLOURS as usize + 1];
    let mut paint = |home: usize, pair: &mut Pair| {
        let other = match (pair.other as usize).wrapping_sub(tile.first) {
            _ if pair.other == NONE => home,
            inside if inside < size => inside,
            _ => size + (pair.other % foreign_masks) as usize,
        };
        pair.row = (taken[home] | taken[other]).trailing_ones();
        let bit = 1u32.checked_shl(pair.row).unwrap_or(0);
        taken[home] |= bit;
        taken[other] |= bit;
        counts[pair.row as usize] += 1;
    };
    let pairs = &mut tile.pairs;
    match setup.tiling {
        Tiling::Cpu => {
            for home in 0..homes {
                for index in pairs.range(home) {
                    paint(home, &mut pairs.items[index]);
                }
            }
        }
        // The order whose result the GPU's parallel rounds give.
        Tiling::Gpu => {
            let longest = (0..homes).map(|home| pairs.range(home).len()).max();
            for rank in 0..longest.unwrap_or(0) {
                let turns = (0..=u8::MAX).map(|turn| usize::from(turn.reverse_bits()));
                for home in turns.filter(|&home| home < homes) {
                    if let Some(index) = pairs.range(home).nth(rank) {
                        paint(home, &mut pairs.items[index]);
                    }
                }
            }
        }
    }
    // A pair without a colour has a grain with all colours, but its other may have none.
    if counts[COLOURS as usize] > 0 {
        for home in 0..homes {
            for pair in pairs.get(home).iter().filter(|pair| pair.row == COLOURS) {
                let other = (pair.other as usize).wrapping_sub(tile.first);
                taken[home] |= 1;
                taken[if other < homes { other } else { home }] |= 1;
            }
        }
    }
    let at_home = |&colours: &u32| T::from(u8::from(colours != 0));
    let at_homes = taken[..homes].iter().map(at_home);
    tile.splits.clear();
    tile.splits.extend(at_homes.map(|at_home| MassSplit {
        at_home,
        copies: at_home,
    }));
    counts
}

/// Lays the colours out in whole packs, and returns how many. A pair without a colour gets a
/// pack to itself.
pub fn assign_rows<T>(tile: &mut Tile<T>, counts: [u32; COLOURS as usize + 1]) -> usize {
    let lanes = LANES as u32;
    let stride = |colour: u32| if colour == COLOURS { lanes } else { 1 };
    let (mut next, mut packs) = (counts, 0);
    tile.runs.clear();
    tile.colour_ends.clear();
    for (colour, next) in (0..).zip(&mut next) {
        let end = packs + (*next * stride(colour)).div_ceil(lanes);
        *next = packs * lanes;
        tile.colour_ends.push(end);
        while packs < end {
            packs = end.min(packs + if colour == COLOURS { 1 } else { RUN as u32 });
            tile.runs.push(packs);
        }
    }
    for pair in &mut tile.pairs.items {
        let colour = pair.row;
        pair.row = next[colour as usize];
        next[colour as usize] += stride(colour);
    }
    packs as usize
}

/// Lists the grains of other tiles that the pairs touch,
/// and returns the slot of each pair's other grain, or `NONE`.
pub fn number_foreign<T>(tile: &mut Tile<T>) -> Vec<u32> {
    let (first, homes) = (tile.first as u32, tile.pairs.len() as u32);
    let pairs = &tile.pairs.items;
    let is_foreign = |pair: &Pair| pair.other != NONE && pair.other.wrapping_sub(first) >= homes;
    // An open-addressed set of positions in `foreign`, at most half full.
    let count = pairs.iter().filter(|pair| is_foreign(pair)).count();
    let mut table = vec![NONE; (2 * count).next_power_of_two()];
    let wrap = table.len() - 1;
    tile.foreign.clear();
    let slot = |pair: &Pair| {
        if !is_foreign(pair) {
            return match pair.other {
                NONE => NONE,
                other => other - first,
            };
        }
        let mut probe = (pair.other.wrapping_mul(0x9e37_79b9) >> 12) as usize & wrap;
        while table[probe] != NONE && tile.foreign[table[probe] as usize] != pair.other {
            probe = (probe + 1) & wrap;
        }
        if table[probe] == NONE {
            table[probe] = tile.foreign.len() as u32;
            tile.foreign.push(pair.other);
        }
        homes + table[probe]
    };
    pairs.iter().map(slot).collect()
}
