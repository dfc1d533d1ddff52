//! The rows of one tile, and the copies of the grains that they act on.

use glam::DVec3;
use granum_engine::Surface;
use granum_engine::params::NOT_LANDED;

use super::motion::GrainMotion;
use super::pack::{ContactPack, PackDetail};
use crate::lanes::{LANES, Real, Vectors};
use crate::lists::{bytes, refill};

/// The pack and lane of a row.
#[inline]
pub fn split(row: u32) -> (usize, usize) {
    (row as usize / LANES, row as usize % LANES)
}

/// The contact rows of a tile. The first three lists have one entry for each pack.
#[derive(Default)]
pub struct ContactRows<T> {
    /// In the order of the sweep.
    pub packs: Vec<ContactPack<T>>,
    pub details: Vec<PackDetail<T>>,
    /// The velocity that the other side's surface has besides a grain's own: a wall's, or that of
    /// the cell's strain. Empty in a scene where there is none.
    pub drifts: Vec<Vectors<T>>,
    /// The tile's own grains, then those of other tiles, then one that stands still.
    pub copies: Vec<GrainMotion<T>>,
}

granum_base::stored! {
    ContactRows<T> { packs, details, drifts; copies }
    RowLoad { impulse, torque, energy, wear }
}

impl<T: Real> ContactRows<T> {
    /// Makes so many unused `packs`, whose lanes point at the slot that stands `still`.
    pub fn reset(&mut self, packs: usize, still: usize, has_drift: bool) {
        let pack = ContactPack {
            owner: [still as u32; LANES],
            other: [still as u32; LANES],
            ..ContactPack::default()
        };
        let detail = PackDetail {
            radius: [T::from_f64(1.0); LANES],
            state: [T::from_f64(NOT_LANDED); LANES],
            ..PackDetail::default()
        };
        refill(&mut self.packs, packs, pack);
        refill(&mut self.details, packs, detail);
        let drifts = if has_drift { packs } else { 0 };
        refill(&mut self.drifts, drifts, Vectors::default());
    }

    pub fn normal(&self, row: u32) -> DVec3 {
        let (pack, lane) = split(row);
        self.packs[pack].normal.get(lane)
    }

    /// The impulse that the sweeps have found. The contact models may add to it.
    pub fn impulse(&self, row: u32) -> DVec3 {
        let (pack, lane) = split(row);
        self.packs[pack].impulse.get(lane)
    }

    /// What the last sweep added to that impulse.
    pub fn last_change(&self, row: u32) -> DVec3 {
        let (pack, lane) = split(row);
        self.impulse(row) - self.packs[pack].previous.get(lane)
    }

    pub fn gap(&self, row: u32) -> f64 {
        let (pack, lane) = split(row);
        self.details[pack].gap[lane].into()
    }

    /// The smaller radius of the two sides.
    pub fn radius(&self, row: u32) -> f64 {
        let (pack, lane) = split(row);
        self.details[pack].radius[lane].into()
    }

    /// See [`PackDetail::state`].
    pub fn state(&self, row: u32) -> f64 {
        let (pack, lane) = split(row);
        self.details[pack].state[lane].into()
    }

    pub fn set_state(&mut self, row: u32, state: f64) {
        let (pack, lane) = split(row);
        self.details[pack].state[lane] = T::from_f64(state);
    }

    pub fn drift(&self, row: u32) -> DVec3 {
        let (pack, lane) = split(row);
        (self.drifts.get(pack)).map_or(DVec3::ZERO, |drift| drift.get(lane))
    }

    /// The copies of a row's owner and of its other side.
    pub fn sides(&self, row: u32) -> [&GrainMotion<T>; 2] {
        let (pack, lane) = split(row);
        let slots = [&self.packs[pack].owner, &self.packs[pack].other];
        slots.map(|slots| &self.copies[slots[lane] as usize])
    }

    /// The speed at which a row parts, once the guard has loaded the solved motions.
    pub fn parting(&self, row: u32) -> f64 {
        let [owner, other] = self.sides(row);
        (owner.velocity() - other.velocity() - self.drift(row)).dot(self.normal(row))
    }

    /// The gap with which it ends a `step` at that speed, in radii.
    pub fn end_gap(&self, row: u32, step: f64) -> f64 {
        (self.gap(row) + step * self.parting(row)) / self.radius(row)
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.packs) + bytes(&self.details) + bytes(&self.drifts) + bytes(&self.copies)
    }
}

/// What one contact passes on in a step, as loads and wall maps count it.
#[derive(Clone, Copy, Default)]
pub struct RowLoad {
    /// The impulse on the owner.
    pub impulse: DVec3,
    /// The angular impulse on the owner, besides the moment of that impulse.
    pub torque: DVec3,
    /// The kinetic energy of its collisions' approach along the normal.
    pub energy: f64,
    /// The normal force times the sliding distance, in its collisions.
    pub wear: f64,
}

/// The normal force times the sliding distance, from the work of the `tangential` impulse as the
/// slip goes from the first of `slips` to the second. It is exact wherever in the step sliding
/// ends.
pub fn wear(normal_impulse: f64, tangential: DVec3, friction: f64, slips: [DVec3; 2]) -> f64 {
    let slip = slips[0].midpoint(slips[1]);
    match friction > 0.0 {
        true => (-tangential.dot(slip) / friction).max(0.0),
        false => normal_impulse * slip.length(),
    }
}

/// The sizes and the surface of a contact's two sides.
pub struct ContactSides<'a> {
    pub surface: &'a Surface,
    pub owner_radius: f64,
    /// None for a wall or a body.
    pub other_radius: Option<f64>,
    /// The smaller of the two.
    pub radius: f64,
    /// Whether both are single spheres, or one is and the other is a wall that does not yield.
    pub are_simple: bool,
}

impl ContactSides<'_> {
    /// One over the radius of the owner and of the other; 0 for a wall.
    #[inline]
    pub fn curvatures(&self) -> [f64; 2] {
        let other = self.other_radius.map_or(0.0, f64::recip);
        [self.owner_radius.recip(), other]
    }
}
