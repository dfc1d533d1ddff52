//! A tile: a run of grains in sorted order, the contacts that they own, and a private copy of
//! every grain that those contacts touch. It is the unit of work for a thread.

use glam::DVec3;
use rayon::prelude::*;

use crate::control::Pass;
use crate::lanes::{Real, Vectors};
use crate::lists::{Lists, bytes, fit};
use crate::models::{ContactModels, NipRows};
use crate::rows::{
    BodyContactRow, ContactRows, GrainMotion, Pair, PlanarContact, RowLoad, WallCoverage, split,
};

/// The number of packs of one colour that a sweep takes together. One update is a long chain of
/// dependent steps, so gathering, updating and applying in separate loops lets the core overlap
/// several.
pub const RUN: usize = 16;

/// How a grain's mass is split among the tiles that touch it.
#[derive(Clone, Copy, Default)]
pub struct MassSplit<T> {
    /// 1 if a contact of its own tile touches it, else 0.
    pub at_home: T,
    /// The number of its copies: at least 1.
    pub copies: T,
}

/// The grain with the largest value of some measure.
#[derive(Clone, Copy, Default)]
pub struct WorstGrain {
    pub size: f64,
    pub grain: usize,
}

impl WorstGrain {
    pub fn include(&mut self, size: f64, grain: usize) {
        if size > self.size {
            *self = Self { size, grain };
        }
    }
}

#[derive(Default)]
pub struct Tile<T> {
    // Written by `find_pairs`.
    /// The index of the tile's first grain.
    pub first: usize,
    /// For each of the tile's grains, the pairs that it owns.
    pub pairs: Lists<Pair>,
    /// In the order of their pairs.
    pub planar_contacts: Vec<PlanarContact>,
    /// The walls and parts that its grains may meet.
    pub near_walls: Vec<usize>,
    /// One for each of the tile's grains.
    pub coverages: Vec<WallCoverage>,

    // Written by `tile_contacts`.
    /// The grains of other tiles that the pairs touch.
    pub foreign: Vec<u32>,
    /// One for each of the tile's grains.
    pub splits: Vec<MassSplit<T>>,
    /// The copies that other tiles hold of its grains: the grain's slot here, the tile, its slot
    /// there.
    pub remote_copies: Vec<[u32; 3]>,
    /// Whether other ranks hold any of its grains.
    pub is_shared: bool,
    /// Where each colour's packs end.
    pub colour_ends: Vec<u32>,
    /// Where each run of packs that share no grain ends.
    pub runs: Vec<u32>,
    pub rows: ContactRows<T>,
    pub models: ContactModels<T>,

    /// The rows whose other side is a body. Written by `build_contacts`.
    pub body_rows: Vec<BodyContactRow>,
    /// The deepest overlap that belongs to no row. Written by `guard`.
    pub deepest_traced: WorstGrain,
    /// During a scheme's extra pass, the main pass's impulses and then its torques.
    pub set_aside: Vec<Vectors<T>>,
}

granum_base::stored! {
    Tile<T> {
        first, pairs, planar_contacts, near_walls, coverages, foreign, splits, remote_copies,
        colour_ends, runs, rows, models; is_shared, body_rows, deepest_traced, set_aside
    }
    MassSplit<T> { at_home, copies }
}

/// Each of the `tiles` of this `size`, with its grains' part of the two arrays of motions.
#[inline]
pub fn with_motions<'a, T: Real>(
    tiles: &'a [Tile<T>],
    size: usize,
    motions: [&'a mut [GrainMotion<T>]; 2],
) -> impl ParallelIterator<Item = (&'a Tile<T>, [&'a mut [GrainMotion<T>]; 2])> {
    let [solved, predicted] = motions.map(|motions| motions.par_chunks_mut(size));
    tiles.par_iter().zip(solved.zip(predicted).map(Into::into))
}

impl<T: Real> Tile<T> {
    /// Fills the copies from an array over all grains.
    #[inline(always)]
    pub fn load_copies(&mut self, grains: &[GrainMotion<T>]) {
        let (copies, homes) = (&mut self.rows.copies, self.pairs.len());
        copies.clear();
        fit(copies, homes + self.foreign.len() + 1);
        copies.extend_from_slice(&grains[self.first..][..homes]);
        copies.extend(self.foreign.iter().map(|&grain| grains[grain as usize]));
        copies.push(GrainMotion::default());
    }

    /// The index of the grain in each slot of the copies.
    pub fn grains(&self) -> impl Iterator<Item = usize> {
        let foreign = self.foreign.iter().map(|&grain| grain as usize);
        (self.first..self.first + self.pairs.len()).chain(foreign)
    }

    pub fn colour_of(&self, pair: &Pair) -> u32 {
        let (pack, _) = split(pair.row);
        self.colour_ends
            .partition_point(|&end| end as usize <= pack) as u32
    }

    /// Each pair, with the index of the grain that owns it.
    pub fn owned_pairs(&self) -> impl Iterator<Item = (usize, &Pair)> {
        (0..self.pairs.len()).flat_map(move |home| {
            let pairs = self.pairs.get(home).iter();
            pairs.map(move |pair| (self.first + home, pair))
        })
    }

    /// The impulse on a row's owner, with what the contact models add.
    pub fn net_impulse(&self, row: u32) -> DVec3 {
        self.models.net_impulse(&self.rows, row)
    }

    /// What a row counts for in the loads of a `pass`.
    pub fn load(&self, row: u32, pass: Pass) -> RowLoad {
        self.models.load(&self.rows, row, pass)
    }

    /// Which rows are wedged, nipped or crushed.
    pub fn nips(&self) -> NipRows<'_, T> {
        self.models.nips(&self.rows)
    }

    pub fn bytes(&self) -> usize {
        let found = self.pairs.bytes() + bytes(&self.planar_contacts) + bytes(&self.coverages);
        let copies = bytes(&self.foreign) + bytes(&self.splits) + bytes(&self.remote_copies);
        found + copies + self.rows.bytes() + self.models.bytes()
    }
}
