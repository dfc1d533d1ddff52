//! Boxes along the axes, and the search among many.

use std::ops::Range;

use glam::DVec3;

use crate::Cell;

/// The clusters in a leaf of the tree.
const LEAF: usize = 4;

/// The lowest and the highest corner.
pub type Extent = [DVec3; 2];
pub(super) const EMPTY: Extent = [DVec3::MAX, DVec3::MIN];

pub(super) fn around([a, b]: Extent, [c, d]: Extent) -> Extent {
    [a.min(c), b.max(d)]
}

pub(super) fn widened([low, high]: Extent, margin: f64) -> Extent {
    [low - margin, high + margin]
}

/// Whether two boxes meet, also by a periodic image.
#[inline]
pub(super) fn meet([a, b]: &Extent, [c, d]: &Extent, cell: &Cell) -> bool {
    let (offset, reach) = (cell.shortest((a + b - c - d) / 2.0), (b - a + d - c) / 2.0);
    // In a sheared cell an image that is farther along z may be nearer along x.
    let slid =
        |z: f64| offset + DVec3::new(cell.slide_near(z, offset.x, 0.0), 0.0, z * cell.size.z);
    let is_within = |offset: DVec3| offset.abs().cmple(reach).all();
    is_within(offset) || cell.slide != 0.0 && [-1.0, 1.0].map(slid).into_iter().any(is_within)
}

/// Things with successive indices, in one box.
pub(super) struct Cluster {
    pub extent: Extent,
    pub indices: Range<usize>,
}

/// A hierarchy of boxes over clusters, split at the median.
pub(super) struct Tree<'a> {
    extent: Extent,
    halves: Option<Box<[Tree<'a>; 2]>>,
    /// Only a leaf has any.
    clusters: &'a [Cluster],
}

impl<'a> Tree<'a> {
    pub fn of(clusters: &'a mut [Cluster]) -> Self {
        let extent @ [low, high] = clusters.iter().map(|c| c.extent).fold(EMPTY, around);
        let (halves, clusters) = if clusters.len() <= LEAF {
            (None, &*clusters)
        } else {
            let (axis, middle) = ((high - low).max_position(), clusters.len() / 2);
            let height = |cluster: &Cluster| cluster.extent[0][axis];
            clusters.select_nth_unstable_by(middle, |a, b| height(a).total_cmp(&height(b)));
            let halves = <[_; 2]>::from(clusters.split_at_mut(middle)).map(Self::of);
            (Some(Box::new(halves)), &[][..])
        };
        Self {
            extent,
            halves,
            clusters,
        }
    }

    /// Visits the indices of each cluster that meets `wanted`.
    pub fn visit(&self, wanted: &Extent, cell: &Cell, visit: &mut impl FnMut(usize)) {
        if !meet(&self.extent, wanted, cell) {
            return;
        }
        for half in self.halves.iter().flat_map(|halves| halves.iter()) {
            half.visit(wanted, cell, visit);
        }
        for cluster in self.clusters {
            if meet(&cluster.extent, wanted, cell) {
                cluster.indices.clone().for_each(&mut *visit);
            }
        }
    }
}
