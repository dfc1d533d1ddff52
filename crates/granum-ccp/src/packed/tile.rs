//! The blocks that one thread takes at a time, with its own copies of their nodes.

use fearless_simd::Simd;
use glam::DVec3;
use granum_base::lanes::{LANES, Vectors, prefetch};

use super::coupling::{Coupling, Node, list_terms};
use super::pack::Pack;
use crate::schedule::{ColouredTile, UNCOLOURED};
use crate::{BlockMatrix, Order, Problem};

/// What each block of the whole problem starts with.
pub(super) struct BlockStarts<'a> {
    pub problem: &'a dyn Problem,
    /// Zᵀ.
    pub by_block: &'a BlockMatrix,
    pub masses: &'a [f64],
    pub steps: &'a [f64],
    pub impulses: &'a [DVec3],
}

/// One vector for each block of a tile, pack by pack.
pub(super) type PackVectors = Vec<Vectors<f64>>;

/// Which of a tile's arrays hold which iterate. Changing these spares a copy.
#[derive(Clone, Copy, Default)]
pub(super) struct Roles {
    pub previous: usize,
    pub current: usize,
    pub proposed: usize,
    /// The iterate to hand back.
    pub kept: usize,
}

/// The packs by which fetching runs ahead.
const LOOKAHEAD: usize = 4;

/// One for each role.
const IMPULSE_ARRAYS: usize = 4;

impl Roles {
    /// Gives the next proposal an array that holds nothing of use.
    pub fn make_room(&mut self) {
        let used: u32 = 1 << self.previous | 1 << self.current | 1 << self.kept;
        self.proposed = used.trailing_ones() as usize;
    }

    pub fn accept(&mut self) {
        (self.previous, self.current) = (self.current, self.proposed);
    }
}

pub(super) struct Tile {
    pub packs: Vec<Pack>,
    pub couplings: Vec<Coupling>,
    /// The block in each lane of each pack.
    blocks: Vec<Option<u32>>,
    /// The node in each slot. Unused lanes act on one further slot, with zeros.
    pub nodes: Vec<usize>,
    /// By slot: Zγ of the current iterate.
    pub seen: Vec<Node>,
    /// By slot: the same of the point from which APGD steps, if it must step from there again.
    pub ahead: Vec<Node>,
    /// By slot: what the last pass made of the nodes.
    pub pushed: Vec<Node>,
    pub impulses: [PackVectors; IMPULSE_ARRAYS],
    /// Of the iterate from which APGD last stepped. Other methods leave it empty.
    pub velocities: PackVectors,
}

impl Tile {
    pub fn new(coloured: ColouredTile, starts: &BlockStarts) -> Self {
        let runs = || {
            let colours = coloured.colours.iter().enumerate();
            colours.flat_map(|(colour, blocks)| blocks.chunks(LANES).map(move |run| (colour, run)))
        };
        let (problem, spare) = (starts.problem, coloured.nodes.len());
        let (mut couplings, mut terms) = (Vec::new(), Vec::new());
        let mut impulses = vec![Vectors::default(); runs().count()];
        let mut blocks = vec![None; LANES * impulses.len()];
        let mut packs = Vec::with_capacity(impulses.len());
        for (number, (colour, run)) in runs().enumerate() {
            let (mut pack, first) = (Pack::new(colour == UNCOLOURED), couplings.len());
            for (lane, &block) in run.iter().enumerate() {
                blocks[LANES * number + lane] = Some(block as u32);
                impulses[number].set(lane, starts.impulses[block]);
                pack.set_block(lane, problem.blocks()[block]);
                pack.free.set(lane, problem.free_velocities()[block]);
                (pack.mass[lane], pack.step[lane]) = (starts.masses[block], starts.steps[block]);
                list_terms(starts.by_block, block, &mut terms);
                let length = couplings.len().max(first + terms.len());
                couplings.resize(length, Coupling::unused(spare as u32));
                for (term, coupling) in terms.iter().zip(&mut couplings[first..]) {
                    coupling.set(lane, term, |node| coloured.slot_of(node) as u32);
                }
            }
            pack.couplings = first..couplings.len();
            packs.push(pack);
        }
        Self {
            packs,
            couplings,
            blocks,
            nodes: coloured.nodes,
            seen: vec![Node::default(); spare + 1],
            ahead: vec![Node::default(); spare + 1],
            pushed: vec![Node::default(); spare + 1],
            impulses: std::array::from_fn(|_| impulses.clone()),
            velocities: Vec::new(),
        }
    }

    /// Asks for what a pass in this `order` needs soon after the pack of this `number`. A large
    /// problem waits for memory.
    #[inline(always)]
    pub fn prefetch<S: Simd>(
        &self,
        simd: S,
        number: usize,
        order: Order,
        roles: Roles,
        has_momentum: bool,
    ) {
        let ahead = |packs: usize| match order {
            Order::Forward => number + packs,
            Order::Backward => number.wrapping_sub(packs),
        };
        if let Some(pack) = self.packs.get(ahead(2 * LOOKAHEAD)) {
            prefetch(simd, pack);
        }
        let soon = ahead(LOOKAHEAD);
        if let Some(pack) = self.packs.get(soon) {
            for coupling in &self.couplings[pack.couplings.clone()] {
                prefetch(simd, coupling);
            }
            prefetch(simd, &self.impulses[roles.current][soon]);
            prefetch(simd, &self.impulses[roles.proposed][soon]);
            if has_momentum {
                prefetch(simd, &self.impulses[roles.previous][soon]);
                prefetch(simd, &self.velocities[soon]);
            }
        }
    }

    /// Copies one of its arrays of impulses to their places among `all`.
    pub fn unpack(&self, array: usize, all: &mut [DVec3]) {
        for (blocks, impulses) in self.blocks.chunks(LANES).zip(&self.impulses[array]) {
            for (lane, &block) in blocks.iter().flatten().enumerate() {
                all[block as usize] = impulses.get(lane);
            }
        }
    }
}
