//! A tile: a run of grains in sorted order, the contacts that they own, and a private copy of
//! every grain that those contacts touch.

use std::collections::BTreeMap;

use fearless_simd::prelude::*;
use glam::DVec3;
use granum_engine::Sphere;
use granum_geometry::WallContact;

use crate::contact_law::Law;
use crate::impacts::Impact;
use crate::incidents::Worst;
use crate::lanes::{LANES, Lanes, Real, Vectors, Wide, Wide3, load, splat, transpose};
use crate::lists::{Lists, bytes, fit};
use crate::machinery::Grip;
use crate::turning::Turning;

/// A solid sphere's moment of inertia is m r² over this.
pub const SPIN_RATIO: f64 = 2.5;

/// A grain in the solve, as one SIMD register: velocity, inverse mass, spin, and the change of spin
/// for a unit of tangential impulse.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Motion<T>(pub Lanes<T>);

impl<T: Real> Motion<T> {
    /// The motion of one of `copies` equal parts of a grain.
    pub fn new(velocity: DVec3, spin: DVec3, sphere: &Sphere, copies: f64) -> Self {
        let mobility = sphere.inverse_mass * copies;
        let spin_mobility = if sphere.turns {
            SPIN_RATIO * mobility
        } else {
            0.0
        };
        let (v, s) = (velocity, spin);
        Self([v.x, v.y, v.z, mobility, s.x, s.y, s.z, spin_mobility].map(T::from_f64))
    }

    pub fn velocity(&self) -> DVec3 {
        DVec3::new(self.0[0].into(), self.0[1].into(), self.0[2].into())
    }

    pub fn inverse_mass(&self) -> f64 {
        self.0[3].into()
    }

    pub fn spin(&self) -> DVec3 {
        DVec3::new(self.0[4].into(), self.0[5].into(), self.0[6].into())
    }
}

/// What a sweep needs of eight contacts that share no grain.
///
/// A wall, and both ends of an unused lane, point at the tile's last copy, which never moves.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Pack<T> {
    /// Indices into the tile's copies.
    pub owner: Lanes<u32>,
    pub other: Lanes<u32>,
    /// Towards the owner.
    pub normal: Vectors<T>,
    /// The closing speed that is allowed.
    pub bias: Lanes<T>,
    /// The normal impulse that one sweep adds for a unit of closing speed; 0 in an unused lane.
    pub gain: Lanes<T>,
    /// The same for slip.
    pub slip_gain: Lanes<T>,
    pub friction: Lanes<T>,
    /// On the owner, in world axes.
    pub impulse: Vectors<T>,
    /// The impulse before the last sweep.
    pub previous: Vectors<T>,
}

/// What only the start and end of a step need of the same eight contacts.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Detail<T> {
    /// Between spheres, from the other's centre to the owner's at the last search.
    pub offset: Vectors<T>,
    /// Between spheres, the sum of the radii; otherwise 0.
    pub touch: Lanes<T>,
    /// 1 if only the owner falls, −1 if only the other does, else 0.
    pub falling: Lanes<T>,
    /// The smaller radius.
    pub radius: Lanes<T>,
    pub friction: Lanes<T>,
    pub restitution: Lanes<T>,
    /// The same, but 0 if `resolve_impacts` takes the contact's impacts.
    pub solved_restitution: Lanes<T>,
    /// Along the normal.
    pub gap: Lanes<T>,
    /// What the drift has along the normal beyond the speed with which a piston began.
    pub lead: Lanes<T>,
    /// See `WallContact::rise`.
    pub rise: Lanes<T>,
    /// If the contact landed in the last step, the speed at which it is to part if it lies still.
    /// Otherwise `NOT_LANDED`, or one of the states of a nip.
    pub rebound: Lanes<T>,
    /// What `rebound` becomes if this step loads the contact.
    pub next_rebound: Lanes<T>,
}

/// The adhesion of the same eight contacts.
#[derive(Clone, Copy, Default)]
pub struct Adhesion<T> {
    /// The pull-off force.
    pub force: Lanes<T>,
    /// The impulse that draws the two together in this step. The contact's own comes on top.
    pub impulse: Lanes<T>,
}

/// A grain's claim on something near it.
#[derive(Clone, Copy)]
pub struct Pair {
    /// The index of the other grain, or `NONE`.
    pub other: u32,
    /// The stable name of the other: see `WALL_KEY`.
    pub key: u32,
    /// The contact's pack times `LANES`, plus its lane. While the tile is coloured, its colour.
    pub row: u32,
}

/// A contact whose geometry is not that of two spheres.
#[derive(Clone, Copy)]
pub struct Special {
    /// The index of the owner among all grains.
    pub owner: u32,
    pub other: u32,
    /// The number of the wall, or `NONE`.
    pub wall: u32,
    /// Until `tile_contacts`, the index of its pair.
    pub row: u32,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub enum Source {
    /// In world axes, at the last search.
    WallContact(WallContact),
    Supplied(usize),
}

/// How well a grain's contacts with walls describe them, from best to worst.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Footing {
    /// It has none, or only with planes and the faces deep in a bin.
    #[default]
    Exact,
    /// They keep it off the walls, but would hold it up past a rim.
    Safe,
    /// They hold only near the path that was expected.
    Local,
    /// It lies deep in them, and gives way.
    Nipped,
}

/// How a grain is split among tiles.
#[derive(Clone, Copy, Default)]
pub struct Share<T> {
    /// 1 if a contact of its own tile touches it, else 0.
    pub at_home: T,
    /// At least 1.
    pub copies: T,
}

#[derive(Default)]
pub struct Tile<T> {
    /// The index of the tile's first grain.
    pub first: usize,
    /// For each of the tile's grains, the pairs that it owns. Written by `find_pairs`.
    pub pairs: Lists<Pair>,
    /// In the order of their pairs.
    pub specials: Vec<Special>,
    /// The walls and parts that its grains may meet.
    pub near_walls: Vec<usize>,
    /// Its rows with bodies. Written by `build_contacts`.
    pub grips: Vec<Grip>,
    /// For each of the tile's grains.
    pub footings: Vec<Footing>,
    /// The grains of other tiles that the pairs touch. From here on written by `tile_contacts`.
    pub ghosts: Vec<u32>,
    /// For each of the tile's grains.
    pub shares: Vec<Share<T>>,
    /// The copies that other tiles hold of its grains: the grain's slot here, the tile, its slot there.
    pub abroad: Vec<[u32; 3]>,
    /// Whether other ranks hold any of its grains.
    pub is_shared: bool,
    /// In the order of the sweep.
    pub packs: Vec<Pack<T>>,
    /// Where each colour's packs end.
    pub colour_ends: Vec<u32>,
    /// Where each run of packs that share no grain ends.
    pub runs: Vec<u32>,
    pub details: Vec<Detail<T>>,
    /// These four are empty in a scene that has no use for them.
    pub laws: Vec<Law<T>>,
    pub adhesions: Vec<Adhesion<T>>,
    pub turnings: Vec<Turning<T>>,
    /// The velocity that the other's surface has besides its own: a wall's, or the cell's strain.
    pub drifts: Vec<Vectors<T>>,
    /// Whether any of those laws acts in the solve in hand. Written by `build_contacts`.
    pub laws_act: bool,
    /// By row. Written by `resolve_impacts`.
    pub impacts: BTreeMap<u32, Impact>,
    /// The deepest overlap that is not a row's. Written by `guard`.
    pub deepest_traced: Worst,
    /// During a scheme's extra solve, the main one's impulses and then its torques.
    pub kept: Vec<Vectors<T>>,
    /// The tile's own grains, then its ghosts, then one that stands still.
    pub copies: Vec<Motion<T>>,
}

impl<T: Real> Tile<T> {
    /// Fills the copies from an array over all grains.
    #[inline(always)]
    pub fn load_copies(&mut self, grains: &[Motion<T>]) {
        self.copies.clear();
        fit(&mut self.copies, self.pairs.len() + self.ghosts.len() + 1);
        self.copies
            .extend_from_slice(&grains[self.first..][..self.pairs.len()]);
        self.copies
            .extend(self.ghosts.iter().map(|&ghost| grains[ghost as usize]));
        self.copies.push(Motion::default());
    }

    /// The index of the grain in each slot of the copies.
    pub fn grains(&self) -> impl Iterator<Item = usize> {
        let ghosts = self.ghosts.iter().map(|&ghost| ghost as usize);
        (self.first..self.first + self.pairs.len()).chain(ghosts)
    }

    pub fn colour_of(&self, pair: &Pair) -> u32 {
        let (pack, _) = split(pair.row);
        self.colour_ends
            .partition_point(|&end| end as usize <= pack) as u32
    }

    pub fn bytes(&self) -> usize {
        let contacts = self.pairs.bytes() + bytes(&self.packs) + bytes(&self.details);
        let grains = bytes(&self.ghosts) + bytes(&self.copies) + bytes(&self.footings);
        let extras = bytes(&self.laws)
            + bytes(&self.adhesions)
            + bytes(&self.turnings)
            + bytes(&self.drifts);
        contacts
            + bytes(&self.specials)
            + grains
            + extras
            + bytes(&self.shares)
            + bytes(&self.abroad)
    }

    /// A pack's law, if it is to be heeded.
    #[inline(always)]
    pub fn acting_law(&self, pack: usize) -> Option<&Law<T>> {
        self.laws.get(pack).filter(|_| self.laws_act)
    }

    /// The speed at which a row parts, once the guard has loaded the solved motions.
    pub fn parting(&self, row: u32) -> f64 {
        let (number, lane) = split(row);
        let pack = &self.packs[number];
        let [owner, other] =
            [pack.owner, pack.other].map(|slots| &self.copies[slots[lane] as usize]);
        (owner.velocity() - other.velocity() - self.drift(row)).dot(pack.normal.get(lane))
    }

    /// The gap with which it then ends a `step`, in radii.
    pub fn end_gap(&self, row: u32, step: f64) -> f64 {
        let (pack, lane) = split(row);
        let detail = &self.details[pack];
        (detail.gap[lane].into() + step * self.parting(row)) / detail.radius[lane].into()
    }

    pub fn drift(&self, row: u32) -> DVec3 {
        let (pack, lane) = split(row);
        (self.drifts.get(pack)).map_or(DVec3::ZERO, |drift| drift.get(lane))
    }

    /// The impulse on a row's owner, less its adhesion.
    pub fn net_impulse(&self, row: u32) -> DVec3 {
        let (pack, lane) = split(row);
        let pull = self
            .adhesions
            .get(pack)
            .map_or(0.0, |adhesion| adhesion.impulse[lane].into());
        self.packs[pack].impulse.get(lane) - pull * self.packs[pack].normal.get(lane)
    }

    /// The angular impulse on it that resists rolling and twisting.
    pub fn torque(&self, row: u32) -> DVec3 {
        let (pack, lane) = split(row);
        (self.turnings.get(pack)).map_or(DVec3::ZERO, |turning| turning.torque.get(lane))
    }
}

/// The pack and lane of a row.
pub fn split(row: u32) -> (usize, usize) {
    (row as usize / LANES, row as usize % LANES)
}

/// The two grains of eight contacts, seen together.
pub struct Relative<S: Simd, T: Real> {
    /// Of the owner's centre, less the other's.
    pub velocity: Wide3<S, T>,
    /// The sum of both.
    pub spin: Wide3<S, T>,
    pub inverse_mass: Wide<S, T>,
    pub spin_mobility: Wide<S, T>,
}

impl<S: Simd, T: Real> Relative<S, T> {
    /// The velocity of the owner's surface against the other's.
    #[inline(always)]
    pub fn at_contact(&self, normal: Wide3<S, T>) -> Wide3<S, T> {
        self.velocity - self.spin.cross(normal)
    }
}

/// Multiplies the other grain's `Motion`: velocities subtract and all else adds.
#[inline(always)]
fn other_sign<S: Simd, T: Real>(simd: S) -> Wide<S, T> {
    let (minus, plus) = (T::from_f64(-1.0), T::from_f64(1.0));
    load(simd, &[minus, minus, minus, plus, plus, plus, plus, plus])
}

/// Lowers a gain by the `mobility` of something that moves with the other side. The gain of a grain
/// that cannot yield is 0, and then only that something counts.
pub fn soften<T: Real>(gain: &mut T, mobility: f64) {
    let before: f64 = (*gain).into();
    *gain = T::from_f64(match before == 0.0 && mobility > 0.0 {
        true => mobility.recip(),
        false => before / (1.0 + before * mobility),
    });
}

impl<T: Real> Pack<T> {
    pub fn soften(&mut self, lane: usize, mobility: f64) {
        soften(&mut self.gain[lane], mobility);
        soften(&mut self.slip_gain[lane], mobility);
    }

    /// Rows are combined before the transpose, so that one transpose serves both grains.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &self,
        simd: S,
        copies: &[Motion<T>],
        drift: Option<&Vectors<T>>,
    ) -> Relative<S, T> {
        let sign = other_sign::<S, T>(simd);
        let mut rows = [sign; LANES];
        for (lane, row) in rows.iter_mut().enumerate() {
            let owner = load(simd, &copies[self.owner[lane] as usize].0);
            let other = load(simd, &copies[self.other[lane] as usize].0);
            *row = other.mul_add(sign, owner);
        }
        let [vx, vy, vz, inverse_mass, sx, sy, sz, spin_mobility] = transpose::<S, T>(rows);
        let mut velocity = Wide3::new(vx, vy, vz);
        if let Some(drift) = drift {
            velocity = velocity - drift.load(simd);
        }
        Relative {
            velocity,
            spin: Wide3::new(sx, sy, sz),
            inverse_mass,
            spin_mobility,
        }
    }

    /// Applies `impulse` to the owners and its opposite to the others.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, impulse: Wide3<S, T>, copies: &mut [Motion<T>]) {
        let zero = splat::<S, T>(simd, 0.0);
        let twist = impulse.cross(self.normal.load(simd));
        let columns = [
            impulse.x, impulse.y, impulse.z, zero, twist.x, twist.y, twist.z, zero,
        ];
        let sign = other_sign::<S, T>(simd);
        let rows = transpose::<S, T>(columns);
        for (lane, &change) in rows.iter().enumerate() {
            copies[self.owner[lane] as usize].push(simd, change);
            copies[self.other[lane] as usize].push(simd, change * sign);
        }
    }
}

impl<T: Real> Motion<T> {
    /// Applies an impulse and a twist, which lie where the velocity and the spin do.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, change: Wide<S, T>) {
        let row = load(simd, &self.0);
        self.0 = change.mul_add(T::last_of_each_half(row), row).to_array();
    }
}
