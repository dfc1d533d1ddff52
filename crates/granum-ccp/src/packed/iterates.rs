//! The iterates of a solve, in tiles, and the passes of all tiles that lead from one to the next.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use glam::DVec3;
use rayon::prelude::*;

use super::coupling::Node;
use super::pass::{PassSums, Proposal, pass_tile};
use super::tile::{BlockStarts, Roles, Tile};
use crate::peers::shares_of_nodes;
use crate::schedule::Schedule;
use crate::vector::{self, by_chunk};
use crate::{Order, Peers};

pub(super) struct Iterates<'a> {
    peers: &'a dyn Peers,
    coulomb: bool,
    level: Level,
    blocks: usize,
    rounds: Vec<Range<usize>>,
    tiles: Vec<Tile>,
    copies: NodeCopies,
    pub roles: Roles,
    /// Zγ by node, for the previous, the current and the proposed iterate.
    carries: [Vec<DVec3>; 3],
    /// For each node, one over the number of peers that hold it.
    shares: Vec<f64>,
}

impl<'a> Iterates<'a> {
    /// `carry` is Zγ of the impulses at the start.
    pub fn new(
        starts: &BlockStarts,
        carry: Vec<DVec3>,
        peers: &'a dyn Peers,
        coulomb: bool,
    ) -> Self {
        let Schedule { rounds, tiles } = Schedule::new(starts.by_block, carry.len());
        let tiles = tiles.into_par_iter().map(|tile| Tile::new(tile, starts));
        let tiles: Vec<Tile> = tiles.collect();
        Self {
            peers,
            coulomb,
            level: Level::new(),
            blocks: starts.impulses.len(),
            rounds,
            copies: NodeCopies::new(&tiles, carry.len()),
            tiles,
            roles: Roles::default(),
            shares: shares_of_nodes(peers, carry.len()),
            carries: [carry.clone(), carry.clone(), carry],
        }
    }

    /// Collective: judges the current iterate, and proposes the next.
    pub fn pass(&mut self, proposal: Proposal) -> PassSums {
        self.roles.make_room();
        let sums = match proposal {
            Proposal::Seidel(_, order) => self.pass_by_rounds(proposal, order),
            Proposal::Jacobi(_) => self.pass_at_once(proposal, 0.0),
            Proposal::Accelerated { beta, .. } => self.pass_at_once(proposal, beta),
        };
        PassSums {
            residual: self.peers.largest(sums.residual),
            gain: self.peers.sum(sums.gain),
            curvature: self.peers.sum(sums.curvature),
            slope: self.peers.sum(sums.slope),
        }
    }

    /// Makes the proposal the current iterate.
    pub fn accept(&mut self) {
        self.roles.accept();
        self.carries.rotate_left(1);
    }

    /// The impulses in this `array` of the tiles, by block.
    pub fn impulses(&self, array: usize) -> Vec<DVec3> {
        let mut all = vec![DVec3::ZERO; self.blocks];
        (self.tiles.iter()).for_each(|tile| tile.unpack(array, &mut all));
        all
    }

    fn pass_at_once(&mut self, proposal: Proposal, beta: f64) -> PassSums {
        let mut sums = self.pass_tiles(0..self.tiles.len(), proposal);
        let [previous, current, proposed] = &mut self.carries;
        vector::update(proposed, |node, carry| {
            let copies = self.copies.of(node).iter();
            *carry = copies.map(|copy| copy.pushed(&self.tiles, 0)).sum();
        });
        self.peers.sum_bodies(proposed.as_chunks_mut().0);
        let energy = |node: usize| {
            let start = current[node] + beta * (current[node] - previous[node]);
            self.shares[node] * proposed[node].distance_squared(start)
        };
        let energies = by_chunk(current.len(), &|nodes| nodes.map(energy).sum());
        sums.curvature += energies.iter().sum::<f64>();
        sums
    }

    fn pass_by_rounds(&mut self, proposal: Proposal, order: Order) -> PassSums {
        let mut sums = PassSums::default();
        for round in order.indices(self.rounds.len()) {
            sums = sums.merged(self.pass_tiles(self.rounds[round].clone(), proposal));
        }
        let [_, current, proposed] = &mut self.carries;
        vector::update(proposed, |node, carry| {
            let last = self.copies.latest(node, order, &(0..self.tiles.len()));
            *carry = last.map_or(current[node], |copy| copy.pushed(&self.tiles, 0));
        });
        sums
    }

    /// Passes over the tiles in this `range`, all at once.
    fn pass_tiles(&mut self, range: Range<usize>, proposal: Proposal) -> PassSums {
        let (earlier, rest) = self.tiles.split_at_mut(range.start);
        let (own, later) = rest.split_at_mut(range.len());
        let ([previous, current, _], copies) = (&self.carries, &self.copies);
        let sums = own.par_iter_mut().with_max_len(1).map(|tile| {
            for (seen, &node) in tile.seen.iter_mut().zip(&tile.nodes) {
                *seen = Node::new(current[node]);
            }
            if let Proposal::Accelerated {
                beta,
                is_retry: true,
                ..
            } = proposal
            {
                for (ahead, &node) in tile.ahead.iter_mut().zip(&tile.nodes) {
                    *ahead = Node::new(current[node] + beta * (current[node] - previous[node]));
                }
            }
            if let Proposal::Seidel(_, order) = proposal {
                let (swept, first) = match order {
                    Order::Forward => (&*earlier, 0),
                    Order::Backward => (&*later, range.end),
                };
                for (pushed, &node) in tile.pushed.iter_mut().zip(&tile.nodes) {
                    let last = copies.latest(node, order, &(first..first + swept.len()));
                    *pushed =
                        Node::new(last.map_or(current[node], |copy| copy.pushed(swept, first)));
                }
            }
            dispatch!(self.level, simd => pass_tile(simd, tile, self.roles, proposal, self.coulomb))
        });
        let sums: Vec<PassSums> = sums.collect();
        sums.into_iter().fold(PassSums::default(), PassSums::merged)
    }
}

/// Where the tiles have each node, in the order of the tiles.
struct NodeCopies {
    starts: Vec<u32>,
    copies: Vec<NodeCopy>,
}

#[derive(Clone, Copy, Default)]
struct NodeCopy {
    tile: u32,
    slot: u32,
}

impl NodeCopy {
    /// `tiles` begin with the one that has the number `first`.
    fn pushed(&self, tiles: &[Tile], first: usize) -> DVec3 {
        tiles[self.tile as usize - first].pushed[self.slot as usize].vector()
    }
}

impl NodeCopies {
    fn new(tiles: &[Tile], nodes: usize) -> Self {
        let mut starts = vec![0; nodes + 1];
        (tiles.iter().flat_map(|tile| &tile.nodes)).for_each(|&node| starts[node] += 1);
        (0..nodes).for_each(|node| starts[node + 1] += starts[node]);
        // Each entry is now its node's end, and counts down to its start.
        let mut copies = vec![NodeCopy::default(); starts[nodes] as usize];
        for (number, own) in tiles.iter().enumerate().rev() {
            for (&node, slot) in own.nodes.iter().zip(0..) {
                starts[node] -= 1;
                let tile = number as u32;
                copies[starts[node] as usize] = NodeCopy { tile, slot };
            }
        }
        Self { starts, copies }
    }

    fn of(&self, node: usize) -> &[NodeCopy] {
        &self.copies[self.starts[node] as usize..self.starts[node + 1] as usize]
    }

    /// The copy among these `tiles` that a sweep in this `order` reaches last.
    fn latest(&self, node: usize, order: Order, tiles: &Range<usize>) -> Option<&NodeCopy> {
        if tiles.is_empty() {
            return None;
        }
        let mut copies =
            (self.of(node).iter()).filter(|copy| tiles.contains(&(copy.tile as usize)));
        match order {
            Order::Forward => copies.next_back(),
            Order::Backward => copies.next(),
        }
    }
}
