//! A tile: a run of grains in sorted order, the contacts that they own, and a private copy of
//! every grain that those contacts touch. It is the unit of work for a thread.

use glam::DVec3;
use granum_base::NONE;

use crate::control::Pass;
use crate::grains::Grains;
use crate::lists::bytes;
use crate::models::{ContactModels, NipRows};
use crate::rows::{
    BodyContactRow, ContactRows, ConvexPair, GrainMotion, Held, Holder, Pair, PlanarContact,
    PlanarSource, RowHistory, RowLoad, WallCoverage, split,
};
use granum_base::lanes::{Real, Vectors};

/// How a grain's mass is split among the tiles that touch it.
#[derive(Clone, Copy, Default)]
pub struct MassSplit<T> {
    /// The number of its copies that count: at least 1.
    pub copies: T,
    /// One over that number.
    pub share: T,
}

/// Where else a tile's grains have copies.
#[derive(Default)]
pub struct Sharing {
    /// The copies in other tiles: the grain's slot here, the tile, and its number among that tile's
    /// foreign grains.
    pub remote_copies: Vec<[u32; 3]>,
    /// The slots of the grains whose copy here does not count, since only others touch them.
    pub only_remote: Vec<u32>,
    /// Whether other ranks hold any of the grains.
    pub with_ranks: bool,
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

/// An active contact of a tile.
#[derive(Clone, Copy)]
pub struct TileContact<'a> {
    /// The index of the owner among all grains.
    pub owner: usize,
    /// The index of the other grain, or `NONE`.
    pub other: u32,
    pub row: u32,
    pub planar: Option<&'a PlanarContact>,
}

impl TileContact<'_> {
    /// Names the other side from search to search: see [`WALL_KEY`](granum_engine::WALL_KEY).
    #[inline(always)]
    pub fn key(&self, grains: &Grains) -> u32 {
        (self.planar).map_or_else(
            || grains.proxies[self.other as usize].id,
            PlanarContact::key,
        )
    }

    /// See [`ConvexContact::share`](crate::rows::ConvexContact::share).
    pub fn share(&self) -> f64 {
        (self.planar.and_then(PlanarContact::convex)).map_or(1.0, |contact| contact.share.into())
    }
}

/// Its *slots* number its own grains, and then those of other tiles that its pairs touch.
#[derive(Default)]
pub struct Tile<T> {
    // Written by `find_pairs`.
    /// The index of the tile's first grain.
    pub first: usize,
    /// The number of its own grains.
    pub homes: usize,
    /// Until `tile_contacts`, the slot of each pair's owner and the index of its other grain.
    pub found_pairs: Vec<[u32; 2]>,

    // Written by `tile_contacts`.
    /// In the order of their owners, as are the lists of planar contacts.
    pub pairs: Vec<Pair>,
    /// The pairs with a convex grain, which are not among those.
    pub convex_pairs: Vec<ConvexPair>,
    pub supplied: Vec<PlanarContact>,
    /// The index of the grain in each slot after the tile's own.
    pub foreign: Vec<u32>,

    // Written by `find_wall_contacts`.
    /// The planar contacts of this attempt, until `activate_contacts` takes them.
    pub new_planar: Vec<PlanarContact>,
    /// The walls and parts that its grains may meet.
    pub near_walls: Vec<usize>,
    /// One for each of the tile's grains.
    pub coverages: Vec<WallCoverage>,
    /// No envelope reaches farther from the origin.
    pub farthest: f64,

    // Written by `activate_contacts`.
    pub planar_contacts: Vec<PlanarContact>,
    /// The number among `foreign`, and the index, of each one that an active contact touches.
    pub touched_foreign: Vec<[u32; 2]>,
    /// One for each of the tile's grains.
    pub splits: Vec<MassSplit<T>>,
    pub sharing: Sharing,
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
        first, homes, pairs, convex_pairs, supplied, foreign, planar_contacts, rows, models;
        found_pairs, new_planar, near_walls, coverages, farthest, touched_foreign, splits,
        sharing, body_rows, deepest_traced, set_aside
    }
}

impl<T> Tile<T> {
    /// The index of the grain in a slot.
    #[inline(always)]
    pub fn grain_in(&self, slot: usize) -> usize {
        let foreign = self.foreign.get(slot.saturating_sub(self.homes));
        let foreign = foreign.map_or(0, |&grain| grain as usize);
        std::hint::select_unpredictable(slot < self.homes, self.first + slot, foreign)
    }

    /// The index of the grain in each slot.
    pub fn grains(&self) -> impl Iterator<Item = usize> {
        let foreign = self.foreign.iter().map(|&grain| grain as usize);
        (self.first..self.first + self.homes).chain(foreign)
    }

    /// The planar contacts that the grain with this index owns.
    pub fn planar_of(&self, owner: u32) -> impl Iterator<Item = &PlanarContact> {
        let all = &self.planar_contacts;
        let later = all[all.partition_point(|planar| planar.owner < owner)..].iter();
        later.take_while(move |planar| planar.owner == owner)
    }

    /// The planar contacts of an `owner` with the other side that has this `key`.
    pub fn planar_between(&self, owner: u32, key: u32) -> impl Iterator<Item = &PlanarContact> {
        self.planar_of(owner)
            .filter(move |planar| planar.key() == key)
    }

    /// The active contacts by owner, each grain's planar ones last.
    #[inline(always)]
    pub fn contacts(&self) -> impl Iterator<Item = TileContact<'_>> {
        let mut pairs = self.pairs.iter().filter(|pair| pair.row != NONE).peekable();
        let mut planar_contacts = self.planar_contacts.iter().peekable();
        std::iter::from_fn(move || {
            let next = pairs
                .peek()
                .map_or(usize::MAX, |pair| self.first + pair.slots()[0]);
            Some(
                match planar_contacts.next_if(|c| (c.owner as usize) < next) {
                    Some(planar) => TileContact {
                        owner: planar.owner as usize,
                        other: planar.other,
                        row: planar.row,
                        planar: Some(planar),
                    },
                    None => {
                        let pair = pairs.next()?;
                        TileContact {
                            owner: next,
                            other: self.grain_in(pair.slots()[1]) as u32,
                            row: pair.row,
                            planar: None,
                        }
                    }
                },
            )
        })
    }
}

impl<T: Real> Tile<T> {
    /// Each slot's entry in an array over all grains. One that no active contact touches may be
    /// blank.
    #[inline(always)]
    pub fn by_slot(&self, grains: &[GrainMotion<T>]) -> Vec<GrainMotion<T>> {
        let mut slots = Vec::with_capacity(self.rows.still() + 1);
        slots.extend_from_slice(&grains[self.first..][..self.homes]);
        self.add_foreign(&mut slots, |grain| grains[grain]);
        slots
    }

    /// Extends a list over the tile's own grains to all `slots`, with the `entry` for the index of each
    /// grain that an active contact touches.
    #[inline(always)]
    pub fn add_foreign(
        &self,
        slots: &mut Vec<GrainMotion<T>>,
        entry: impl Fn(usize) -> GrainMotion<T>,
    ) {
        slots.resize(self.rows.still() + 1, GrainMotion::default());
        let foreign = &mut slots[self.homes..];
        for &[number, grain] in &self.touched_foreign {
            foreign[number as usize] = entry(grain as usize);
        }
    }

    /// Ends a solve: replaces the copies by these motions of all grains.
    pub fn load_copies(&mut self, grains: &[GrainMotion<T>]) {
        let (own, foreign) = self.rows.copies.split_at_mut(self.homes);
        own.copy_from_slice(&grains[self.first..][..self.homes]);
        for &[number, grain] in &self.touched_foreign {
            foreign[number as usize] = grains[grain as usize];
        }
    }

    /// The slots of a contact's owner and of its other side.
    #[inline(always)]
    pub fn slots_of(&self, holder: Holder) -> [usize; 2] {
        let planar = match holder.held() {
            Held::Pair(number) => return self.pairs[number].slots(),
            Held::Planar(number) => &self.planar_contacts[number],
        };
        let other = match planar.source {
            PlanarSource::Supplied(entry) if entry.slot != NONE => entry.slot as usize,
            PlanarSource::Convex(contact) if planar.other != NONE => contact.place as usize,
            _ => self.rows.still(),
        };
        [planar.owner as usize - self.first, other]
    }

    #[inline(always)]
    pub fn history(&self, row: u32) -> RowHistory<T> {
        let (pack, lane) = split(row);
        RowHistory {
            impulse: self.rows.packs[pack].impulse.lane(lane),
            normal: self.rows.packs[pack].normal.lane(lane),
            torque: (self.models.torques(pack)).map_or_else(Default::default, |own| own.lane(lane)),
            state: self.rows.details[pack].state[lane],
            bond: self.models.bonds(pack)[lane],
        }
    }

    #[inline(always)]
    pub fn set_history(&mut self, row: u32, history: &RowHistory<T>) {
        let (pack, lane) = split(row);
        self.rows.packs[pack]
            .impulse
            .set_lane(lane, history.impulse);
        self.rows.packs[pack].normal.set_lane(lane, history.normal);
        self.rows.details[pack].state[lane] = history.state;
        self.models.set_bond(row, history.bond);
        if let Some(torques) = self.models.torques_mut(pack) {
            torques.set_lane(lane, history.torque);
        }
    }

    /// The impulse on a row's owner, with what the contact models add.
    pub fn net_impulse(&self, row: u32) -> DVec3 {
        self.models.net_impulse(&self.rows, row)
    }

    /// What a row counts for in the loads of a `pass`.
    #[inline]
    pub fn load(&self, row: u32, pass: Pass) -> RowLoad {
        self.models.load(&self.rows, row, pass)
    }

    /// Which rows are wedged, nipped or crushed.
    pub fn nips(&self) -> NipRows<'_, T> {
        self.models.nips(&self.rows)
    }

    pub fn bytes(&self) -> usize {
        let planar = bytes(&self.planar_contacts) + bytes(&self.new_planar) + bytes(&self.supplied);
        let found = bytes(&self.pairs)
            + bytes(&self.convex_pairs)
            + planar
            + bytes(&self.coverages)
            + bytes(&self.foreign);
        let sharing = bytes(&self.sharing.remote_copies) + bytes(&self.sharing.only_remote);
        let copies = bytes(&self.touched_foreign) + bytes(&self.splits) + sharing;
        found + copies + self.rows.bytes() + self.models.bytes()
    }
}
