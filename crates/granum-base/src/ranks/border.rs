//! Narrows the choice of ghosts down to a rank's border, from one box around each tile of grains.
//! A GPU then has to hand over only the grains there.

use glam::DVec3;

use super::boxes::{Cluster, EMPTY, Extent, Tree, around, meet, widened};
use super::collectives::Ranks;
use crate::Cell;

/// Collective: for each of this rank's `tiles`, a box around the part that lies within `margin` of
/// another rank's tile, if any does. A tile without grains is none.
pub fn border_windows(
    ranks: &Ranks,
    tiles: &[Option<Extent>],
    margin: f64,
    cell: &Cell,
) -> Vec<Option<Extent>> {
    let reaches = tiles.iter().flatten().map(|&tile| widened(tile, margin));
    let own = reaches.clone().fold(EMPTY, around);
    let others = ranks.each(own).into_iter().enumerate();
    let near = others.filter(|(rank, other)| *rank != ranks.rank() && meet(&own, other, cell));
    let offers = near.map(|(rank, other)| {
        let boxes = reaches.clone().filter(|reach| meet(reach, &other, cell));
        (rank, Vec::from_iter(boxes))
    });
    let offers = ranks.deliver(offers);

    let cluster = |(number, tile): (usize, &Option<Extent>)| {
        let indices = number..number + 1;
        tile.map(|extent| Cluster { extent, indices })
    };
    let mut clusters = Vec::from_iter(tiles.iter().enumerate().filter_map(cluster));
    let (tree, mut windows) = (Tree::of(&mut clusters), vec![None; tiles.len()]);
    for reach in offers.iter().flat_map(|(_, boxes)| boxes) {
        tree.visit(reach, cell, &mut |number| {
            let part = tiles[number].map(|tile| common_part(tile, *reach, cell));
            windows[number] = windows[number].into_iter().chain(part).reduce(around);
        });
    }
    windows
}

/// A box around what the first shares with the periodic images of the second, which meets it.
fn common_part([low, high]: Extent, [from, to]: Extent, cell: &Cell) -> Extent {
    let offset = (from + to - low - high) / 2.0;
    let shift = cell.shortest(offset) - offset;
    let meets_twice = cell.periodic & (high - low + to - from).cmpge(cell.size);
    [
        DVec3::select(meets_twice, low, low.max(from + shift)),
        DVec3::select(meets_twice, high, high.min(to + shift)),
    ]
}
