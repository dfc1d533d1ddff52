//! The rows of one tile, and the copies of the grains that they act on.

use fearless_simd::Simd;
use glam::DVec3;
use granum_engine::Surface;
use granum_engine::params::NOT_LANDED;

use super::colours::Colours;
use super::convex::PackShifts;
use super::motion::{GrainMotion, RelativeMotion};
use super::pack::{ContactPack, PackDetail, WallSpeeds};
use super::pairs::Holder;
use super::slots::PackSlots;
use crate::lists::{bytes, grow};
use granum_base::lanes::{LANES, Lanes, Real, Vectors};

/// The pack and lane of a row.
#[inline]
pub fn split(row: u32) -> (usize, usize) {
    (row as usize / LANES, row as usize % LANES)
}

/// The contact rows of a tile. The first three lists have one entry for each pack.
#[derive(Default)]
pub struct ContactRows<T> {
    pub packs: Vec<ContactPack<T>>,
    pub details: Vec<PackDetail<T>>,
    /// The velocity that the other side's surface has besides a grain's own: a wall's, or that of
    /// the cell's strain. Empty in a scene where there is none.
    pub drifts: Vec<Vectors<T>>,
    /// One for each pack, or none if all are 0. Written by `build_contacts`.
    pub wall_speeds: Vec<WallSpeeds<T>>,
    /// One for each pack, or none in a scene without convex grains. Written by `build_contacts`.
    pub shifts: Vec<PackShifts<T>>,
    /// One for each row.
    pub holders: Vec<Holder>,
    pub colours: Colours,
    /// The number of slots that hold grains.
    slots: usize,
    /// The tile's own grains, then those of other tiles, then one that stands still.
    pub copies: Vec<GrainMotion<T>>,
}

granum_base::stored! {
    ContactRows<T> { packs, details, drifts, shifts, holders, colours, slots; wall_speeds, copies }
    RowLoad { impulse, torque, energy, wear }
}

impl<T: Real> ContactRows<T> {
    /// Leaves no row, for a tile with so many `slots`.
    pub fn reset(&mut self, slots: usize) {
        self.packs.clear();
        self.details.clear();
        self.drifts.clear();
        self.shifts.clear();
        self.holders.clear();
        self.colours.reset(slots);
        self.slots = slots;
    }

    /// The slot that stands still: that of a wall, and of both sides of an unused row.
    #[inline(always)]
    pub fn still(&self) -> usize {
        self.slots
    }

    /// Adds unused packs until there are so many.
    pub fn grow(&mut self, packs: usize, has_drift: bool, has_shifts: bool) {
        let pack = ContactPack {
            slots: PackSlots::all_in(self.still()),
            ..ContactPack::default()
        };
        let detail = PackDetail {
            radius: [T::from_f64(1.0); LANES],
            state: [T::from_f64(NOT_LANDED); LANES],
            ..PackDetail::default()
        };
        grow(&mut self.packs, packs, pack);
        grow(&mut self.details, packs, detail);
        grow(&mut self.holders, packs * LANES, Holder::NONE);
        grow(
            &mut self.shifts,
            if has_shifts { packs } else { 0 },
            PackShifts::default(),
        );
        grow(
            &mut self.drifts,
            if has_drift { packs } else { 0 },
            Vectors::default(),
        );
    }

    /// Gives a row to a `holder` with these `slots`, and clears the geometry of the last one.
    #[inline(always)]
    pub fn assign(&mut self, row: u32, holder: Holder, slots: [usize; 2]) {
        let ((pack, lane), zero) = (split(row), T::default());
        self.holders[row as usize] = holder;
        self.packs[pack].slots.set(lane, slots);
        let detail = &mut self.details[pack];
        (detail.radius_sum[lane], detail.gap[lane]) = (zero, zero);
        detail.offset.set_lane(lane, [zero; 3]);
        if let Some(drift) = self.drifts.get_mut(pack) {
            drift.set_lane(lane, [zero; 3]);
        }
        self.set_shifts(row, [[0.0; 3]; 2]);
    }

    #[inline(always)]
    pub fn set_shifts(&mut self, row: u32, shifts: [[f32; 3]; 2]) {
        let (pack, lane) = split(row);
        for (lanes, shift) in self
            .shifts
            .get_mut(pack)
            .into_iter()
            .flat_map(|own| &mut own.0)
            .zip(shifts)
        {
            lanes.set_lane(lane, shift.map(|part| T::from_f64(part.into())));
        }
    }

    /// The shifts of a row's two sides.
    pub fn shifts_of(&self, row: u32) -> [DVec3; 2] {
        let (pack, lane) = split(row);
        (self.shifts.get(pack)).map_or([DVec3::ZERO; 2], |own| own.0.map(|side| side.get(lane)))
    }

    /// How the sides of a pack move against each other, if its slots have these `motions`.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &self,
        simd: S,
        pack: usize,
        motions: &[GrainMotion<T>],
    ) -> RelativeMotion<S, T> {
        self.packs[pack].gather(simd, motions, self.drifts.get(pack), self.shifts.get(pack))
    }

    /// Sets a row's [`WallSpeeds`], once they have been cleared.
    #[inline(always)]
    pub fn set_wall_speeds(&mut self, row: u32, [lead, lift]: [f64; 2]) {
        let (pack, lane) = split(row);
        if lead != 0.0 || lift != 0.0 {
            grow(
                &mut self.wall_speeds,
                self.packs.len(),
                WallSpeeds::default(),
            );
            let speeds = &mut self.wall_speeds[pack];
            (speeds.lead[lane], speeds.lift[lane]) = (T::from_f64(lead), T::from_f64(lift));
        }
    }

    /// The slots of a row's owner and of its other side.
    #[inline(always)]
    pub fn slots_of(&self, row: u32) -> [usize; 2] {
        let (pack, lane) = split(row);
        self.packs[pack].slots.get(lane)
    }

    pub fn is_used(&self, row: u32) -> bool {
        self.slots_of(row)[0] != self.still()
    }

    /// Takes the lowest colour that a contact with these `slots` can have.
    #[inline(always)]
    pub fn take_colour(&mut self, slots: [usize; 2]) -> usize {
        self.colours.take(self.grains_among(slots))
    }

    /// Takes a row from its holder, and frees its colour. The row is still to be filled or cleared.
    pub fn release(&mut self, row: u32) {
        let slots = self.grains_among(self.slots_of(row));
        self.colours.release(slots, self.colours.colour_of(row));
        self.holders[row as usize] = Holder::NONE;
    }

    /// Whether the colours that the slots have taken are those of the rows.
    pub fn colours_agree(&self) -> bool {
        let used = (0..self.holders.len() as u32).filter(|&row| self.is_used(row));
        (self.colours).are_taken_by(used.map(|row| (row, self.grains_among(self.slots_of(row)))))
    }

    /// The rows with an impulse, a state or one of the `bonds` of their pack, in the order of their owners.
    pub fn worth_keeping(&self, bonds: impl Fn(usize) -> Lanes<T>) -> Vec<u32> {
        let (zero, blank) = (T::default(), T::from_f64(NOT_LANDED));
        let (mut rows, mut count) = (vec![0; self.holders.len()], 0);
        // About a third are idle, so no branch depends on that.
        for ((pack, detail), number) in self.packs.iter().zip(&self.details).zip(0..) {
            for (lane, bond) in bonds(number).into_iter().enumerate() {
                let [x, y, z] = pack.impulse.lane(lane);
                rows[count] = (number * LANES + lane) as u32;
                let is_loaded = (x != zero) | (y != zero) | (z != zero);
                count += usize::from(is_loaded | (detail.state[lane] != blank) | (bond != zero));
            }
        }
        let (owner, mut ends) = (|row| self.slots_of(row)[0], vec![0u32; self.slots + 2]);
        rows[..count]
            .iter()
            .for_each(|&row| ends[owner(row) + 1] += 1);
        (1..ends.len()).for_each(|slot| ends[slot] += ends[slot - 1]);
        let mut sorted = vec![0; count];
        for &row in &rows[..count] {
            let end = &mut ends[owner(row)];
            sorted[*end as usize] = row;
            *end += 1;
        }
        // An unused row has no owner.
        sorted.truncate(sorted.partition_point(|&row| self.is_used(row)));
        sorted
    }

    /// Any number of contacts may share a wall, so the owner takes its place.
    #[inline(always)]
    fn grains_among(&self, [owner, other]: [usize; 2]) -> [usize; 2] {
        [owner, if other == self.still() { owner } else { other }]
    }

    #[inline]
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
        self.slots_of(row).map(|slot| &self.copies[slot])
    }

    /// The speed at which a row parts, once `integrate` has loaded the solved motions.
    pub fn parting(&self, row: u32) -> f64 {
        self.parting_of(row, self.sides(row))
    }

    /// The same if its sides have these motions.
    pub fn parting_of(&self, row: u32, [owner, other]: [&GrainMotion<T>; 2]) -> f64 {
        let [own_shift, other_shift] = self.shifts_of(row);
        let swing = owner.spin().cross(own_shift) - other.spin().cross(other_shift);
        (owner.velocity() - other.velocity() + swing - self.drift(row)).dot(self.normal(row))
    }

    /// The gap with which it ends a `step` at that speed, in radii.
    pub fn end_gap(&self, row: u32, step: f64) -> f64 {
        (self.gap(row) + step * self.parting(row)) / self.radius(row)
    }

    pub fn bytes(&self) -> usize {
        let layout = bytes(&self.holders) + self.colours.bytes() + bytes(&self.copies);
        layout
            + bytes(&self.wall_speeds)
            + bytes(&self.packs)
            + bytes(&self.details)
            + bytes(&self.drifts)
            + bytes(&self.shifts)
    }
}

/// What a contact keeps from step to step. The default is that of a new one.
#[derive(Clone, Copy)]
pub struct RowHistory<T> {
    pub impulse: [T; 3],
    pub normal: [T; 3],
    pub torque: [T; 3],
    /// See [`PackDetail::state`].
    pub state: T,
    /// See [`ContactMemory::bond`](granum_engine::ContactMemory::bond).
    pub bond: T,
}

impl<T: Real> Default for RowHistory<T> {
    fn default() -> Self {
        let zero = [T::default(); 3];
        Self {
            impulse: zero,
            normal: zero,
            torque: zero,
            state: T::from_f64(NOT_LANDED),
            bond: T::default(),
        }
    }
}

impl<T: Real> RowHistory<T> {
    /// With a `sign` of −1, the history as the other grain would keep it.
    #[inline(always)]
    pub fn times(self, sign: T) -> Self {
        let signed = |[x, y, z]: [T; 3]| [sign * x, sign * y, sign * z];
        Self {
            impulse: signed(self.impulse),
            normal: signed(self.normal),
            torque: signed(self.torque),
            ..self
        }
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
    /// The same, but of a convex grain the radius of equal volume.
    pub sizes: (f64, Option<f64>),
    /// The smaller size.
    pub radius: f64,
    /// Whether both are single spheres, or one is and the other is a wall that does not yield.
    pub are_simple: bool,
}

impl ContactSides<'_> {
    /// The product of the sizes over their sum; against a wall, the owner's size.
    #[inline]
    pub fn reduced_radius(&self) -> f64 {
        1.0 / (self.sizes.0.recip() + self.sizes.1.map_or(0.0, f64::recip))
    }

    /// One over the radius of the owner and of the other; 0 for a wall.
    #[inline]
    pub fn curvatures(&self) -> [f64; 2] {
        let other = self.other_radius.map_or(0.0, f64::recip);
        [self.owner_radius.recip(), other]
    }
}
