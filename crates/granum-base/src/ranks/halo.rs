//! The grains that more than one rank holds.
//!
//! A contact between two ranks belongs to the lower, which keeps a copy of the other grain: a
//! *ghost*. A ghost has no contacts with walls or other ghosts, and counts in no total.

use std::collections::HashMap;
use std::ops::AddAssign;

use bytemuck::Pod;
use glam::DVec3;

use super::boxes::{Cluster, EMPTY, Extent, Tree, around, meet, widened};
use super::collectives::Ranks;
use crate::{Cell, Stored};

/// Up to this many grains with successive indices form a cluster, which one box describes.
const CLUSTER: usize = 16;
/// A cluster's box is at most this many times as wide as the reach of its first grain.
const CLUSTER_WIDTH: f64 = 8.0;

/// A grain's sphere, widened by its skin.
#[derive(Clone, Copy, Debug)]
pub struct Ball {
    /// Inside the periodic cell.
    pub center: DVec3,
    /// The radius plus the skin.
    pub reach: f64,
}

impl Ball {
    fn extent(&self) -> Extent {
        [self.center - self.reach, self.center + self.reach]
    }
}

/// Per other rank, by rising rank: indices into a backend's arrays, in an order that both share.
type Lists = Vec<(usize, Vec<u32>)>;

/// The ghosts that one rank exports and imports. They stay the same from one search to the next.
#[derive(Clone, Debug, Default)]
pub struct Halo {
    ranks: Ranks,
    exported: Lists,
    imported: Lists,
    /// Each ghost's id and the rank that owns it, by id.
    owners: Vec<(u32, usize)>,
}

impl Halo {
    /// A halo without ghosts.
    pub fn new(ranks: Ranks) -> Self {
        Self {
            ranks,
            ..Self::default()
        }
    }

    /// The ranks of the run.
    #[inline]
    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// Collective: the margin within which grains become ghosts, if this rank's balls have at most
    /// this `reach`. It is the cell of the finest grid, whose grains reach no farther than `finest`.
    /// So the guard finds all that a grain can meet beyond its skin.
    pub fn margin(&self, reach: f64, finest: f64) -> f64 {
        (2.0 * self.ranks.largest(reach).min(finest)).ceil()
    }

    /// Collective: [`lend_within`](Self::lend_within) the [`margin`](Self::margin) of these balls.
    pub fn lend(
        &mut self,
        count: usize,
        ball: impl Fn(usize) -> Option<Ball>,
        finest: f64,
        cell: &Cell,
    ) {
        let reaches = (0..count).filter_map(&ball).map(|ball| ball.reach);
        let margin = self.margin(reaches.fold(0.0, f64::max), finest);
        self.lend_within(count, ball, margin, cell);
    }

    /// Collective: chooses for export those of `count` grains that come within `margin` of a lower
    /// rank's. `ball` gives those that this rank owns. It is quickest if neighbours have near indices.
    pub fn lend_within(
        &mut self,
        count: usize,
        ball: impl Fn(usize) -> Option<Ball>,
        margin: f64,
        cell: &Cell,
    ) {
        let mut clusters = clusters(count, &ball);
        let own = clusters.iter().map(|c| c.extent).fold(EMPTY, around);
        let (extents, widened) = (self.ranks.each(own), |extent| widened(extent, margin));

        let higher = extents.iter().enumerate().skip(self.ranks.rank() + 1);
        let near = higher.filter(|(_, other)| meet(&widened(own), other, cell));
        let requests = near.map(|(rank, other)| {
            let boxes = clusters.iter().map(|cluster| widened(cluster.extent));
            let boxes: Vec<Extent> = boxes.filter(|wanted| meet(wanted, other, cell)).collect();
            (rank, boxes)
        });
        let requests = self.ranks.deliver(requests);

        let wanted = requests.iter().flat_map(|(_, boxes)| boxes);
        let wanted = wanted.copied().fold(EMPTY, around);
        clusters.retain(|cluster| meet(&cluster.extent, &wanted, cell));
        let tree = Tree::of(&mut clusters);
        let answer = |(rank, boxes): &(usize, Vec<Extent>)| {
            let (mut is_exported, mut exported) = (vec![false; count], Vec::new());
            for wanted in boxes {
                tree.visit(wanted, cell, &mut |index| {
                    let is_near = |ball: Ball| meet(&ball.extent(), wanted, cell);
                    if !is_exported[index] && ball(index).is_some_and(is_near) {
                        is_exported[index] = true;
                        exported.push(index as u32);
                    }
                });
            }
            exported.sort_unstable();
            (!exported.is_empty()).then_some((*rank, exported))
        };
        self.exported = requests.iter().filter_map(answer).collect();
    }

    /// Exports with each member of a clump all its others, so that a ghost can be kept rigid.
    /// `clump_of` gives the id of the clump for those of `count` spheres that are this rank's members.
    pub fn export_whole_clumps(&mut self, count: usize, clump_of: impl Fn(usize) -> Option<u32>) {
        let exported = self.exported.iter().flat_map(|(_, list)| list);
        let clumps = exported.filter_map(|&index| clump_of(index as usize));
        let mut members: HashMap<u32, Vec<u32>> = clumps.map(|id| (id, Vec::new())).collect();
        if members.is_empty() {
            return;
        }
        for index in 0..count {
            if let Some(own) = clump_of(index).and_then(|id| members.get_mut(&id)) {
                own.push(index as u32);
            }
        }
        for (_, list) in &mut self.exported {
            let mut clumps = Vec::from_iter(list.iter().filter_map(|&n| clump_of(n as usize)));
            clumps.sort_unstable();
            clumps.dedup();
            list.extend(clumps.iter().flat_map(|id| &members[id]));
            list.sort_unstable();
            list.dedup();
        }
    }

    /// Collective: sends the id and the state that `describe` gives of each exported grain.
    /// `insert` gets those of each imported ghost, and returns the index that the ghost is given.
    pub fn trade<G: Stored>(
        &mut self,
        mut describe: impl FnMut(usize) -> (u32, G),
        mut insert: impl FnMut(u32, G) -> usize,
    ) {
        let messages = self.exported.iter().map(|(rank, exported)| {
            let grains = exported.iter().map(|&index| describe(index as usize));
            (*rank, grains.collect::<Vec<_>>())
        });
        self.owners.clear();
        self.imported.clear();
        for (rank, ghosts) in self.ranks.deliver(messages) {
            (self.owners).extend(ghosts.iter().map(|&(id, _)| (id, rank)));
            let indices = ghosts
                .into_iter()
                .map(|(id, state)| insert(id, state) as u32);
            self.imported.push((rank, indices.collect()));
        }
        self.owners.sort_unstable();
    }

    /// Follows a change of the indices. A grain without one is no longer shared, which all who
    /// hold it must agree on.
    pub fn renumber(&mut self, index_of: impl Fn(usize) -> Option<usize>) {
        for (_, list) in self.exported.iter_mut().chain(&mut self.imported) {
            list.retain_mut(|index| {
                let new = index_of(*index as usize);
                new.map(|new| *index = new as u32).is_some()
            });
        }
    }

    /// The indices of the grains that others hold too. One may come more than once.
    pub fn shared(&self) -> impl Iterator<Item = usize> + Clone {
        let lists = self.exported.iter().chain(&self.imported);
        lists.flat_map(|(_, list)| list.iter().map(|&index| index as usize))
    }

    /// The number of ghosts.
    pub fn ghosts(&self) -> usize {
        self.owners.len()
    }

    /// The rank that owns the ghost of this id; none if it is no ghost.
    pub fn owner_of(&self, id: u32) -> Option<usize> {
        let place = self.owners.binary_search_by_key(&id, |&(id, _)| id);
        place.ok().map(|place| self.owners[place].1)
    }

    /// Collective: replaces the `numbers` of each shared grain's value by their sum over all who
    /// hold it. The owner adds them up and sends them back, so all get the same bits.
    pub fn sum<V, N: Pod + AddAssign, const W: usize>(
        &self,
        values: &mut [V],
        numbers: impl Fn(&mut V) -> &mut [N; W],
    ) {
        self.sum_by_index(values, |values, index| numbers(&mut values[index]));
    }

    /// Collective: the same for `values` in which `numbers` finds those of a grain by its index.
    pub fn sum_by_index<V, N: Pod + AddAssign, const W: usize>(
        &self,
        values: &mut [V],
        numbers: impl Fn(&mut [V], usize) -> &mut [N; W],
    ) {
        for (from, to, adds) in [
            (&self.imported, &self.exported, true),
            (&self.exported, &self.imported, false),
        ] {
            let pack = |(rank, list): &(usize, Vec<u32>)| {
                let mut message = Vec::with_capacity(W * list.len());
                for &index in list {
                    message.extend_from_slice(numbers(values, index as usize));
                }
                (*rank, message)
            };
            let sent: Vec<_> = from.iter().map(pack).collect();
            let room =
                |(rank, list): &(usize, Vec<u32>)| (*rank, vec![N::zeroed(); W * list.len()]);
            let mut received: Vec<_> = to.iter().map(room).collect();
            self.ranks.swap(&sent, &mut received);
            for ((_, list), (_, message)) in to.iter().zip(&received) {
                for (&index, part) in list.iter().zip(message.as_chunks::<W>().0) {
                    let own = numbers(values, index as usize);
                    match adds {
                        true => (0..W).for_each(|n| own[n] += part[n]),
                        false => *own = *part,
                    }
                }
            }
        }
    }
}

/// Groups the grains into clusters.
fn clusters(count: usize, ball: impl Fn(usize) -> Option<Ball>) -> Vec<Cluster> {
    let (mut clusters, mut width) = (Vec::<Cluster>::new(), 0.0);
    for (index, ball) in (0..count).filter_map(|index| Some((index, ball(index)?))) {
        if let Some(last) = clusters.last_mut() {
            let extent @ [low, high] = around(last.extent, ball.extent());
            if last.indices.len() < CLUSTER && (high - low).max_element() <= width {
                (last.extent, last.indices.end) = (extent, index + 1);
                continue;
            }
        }
        width = CLUSTER_WIDTH * ball.reach;
        clusters.push(Cluster {
            extent: ball.extent(),
            indices: index..index + 1,
        });
    }
    clusters
}
