//! Eight contacts in the form that SIMD works on.

use fearless_simd::prelude::*;

use super::convex::PackShifts;
use super::motion::{GrainMotion, RelativeMotion, push};
use super::slots::PackSlots;
use granum_base::lanes::{LANES, Lanes, Mask, Real, Vectors, Wide, Wide3, load, splat};

/// What a sweep needs of eight contacts that share no grain.
///
/// A wall, and both ends of an unused lane, point at the tile's last copy, which never moves.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct ContactPack<T> {
    pub slots: PackSlots,
    /// It points towards the owner.
    pub normal: Vectors<T>,
    /// The closing speed that is allowed.
    pub bias: Lanes<T>,
    /// The normal impulse that one sweep adds for a unit of closing speed; 0 in an unused lane.
    pub gain: Lanes<T>,
    /// The tangential impulse that one sweep adds for a unit of slip.
    pub slip_gain: Lanes<T>,
    /// A pass that only separates sets it to 0, and is followed by a search.
    pub friction: Lanes<T>,
    /// The impulse on the owner, in world axes.
    pub impulse: Vectors<T>,
    /// The impulse before the last sweep.
    pub previous: Vectors<T>,
}

/// What only the start and the end of a step need of the same eight contacts.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct PackDetail<T> {
    /// Between spheres, from the centre of the other's skin to that of the owner's.
    pub offset: Vectors<T>,
    /// Between spheres, the sum of the radii; otherwise 0.
    pub radius_sum: Lanes<T>,
    /// The smaller radius.
    pub radius: Lanes<T>,
    /// Along the normal.
    pub gap: Lanes<T>,
    /// What the last step left for the contact models. It is 0 or more if the contact landed then,
    /// and otherwise `NOT_LANDED` or one of the states of a nip.
    pub state: Lanes<T>,
}

/// Speeds along the normal that only contacts with some walls have.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct WallSpeeds<T> {
    /// What a piston gains in this step, which the drift includes.
    pub lead: Lanes<T>,
    /// The speed that covers a `WallContact::rise` in this step.
    pub lift: Lanes<T>,
}

granum_base::stored! {
    ContactPack<T> { slots, normal, bias, gain, slip_gain, friction, impulse, previous }
    PackDetail<T> { offset, radius_sum, radius, gap, state }
}

/// Eight contacts as `build_contacts` finds them, before any impulse of this solve.
pub struct PackStart<S: Simd, T: Real> {
    /// The closing speed along the normal, with this step's gravity.
    pub closing: Wide<S, T>,
    /// The acceleration that has added to that speed.
    pub fall: Wide<S, T>,
    /// The parting speed along the normal, without this step's gravity.
    pub parting: Wide<S, T>,
    /// The speed of the centres across the normal, without this step's gravity.
    pub passing: Wide<S, T>,
    /// See [`WallSpeeds::lift`].
    pub lift: Wide<S, T>,
    /// The normal part of the warm start.
    pub normal_impulse: Wide<S, T>,
    /// The sum of the inverse masses of the two whole grains.
    pub inverse_mass: Wide<S, T>,
    /// Whether either grain has collided in this step.
    pub has_collided: Mask<S, T>,
}

impl<S: Simd, T: Real> PackStart<S, T> {
    /// The inverse mass, but never 0: a fixed grain that meets a body counts as one of the mean
    /// mass.
    #[inline(always)]
    pub fn positive_inverse_mass(&self, simd: S) -> Wide<S, T> {
        let is_free = self.inverse_mass.simd_gt(T::default());
        is_free.select(self.inverse_mass, splat::<S, T>(simd, 1.0))
    }
}

/// Multiplies the other grain's `GrainMotion`: velocities subtract and all else adds.
#[inline(always)]
fn other_sign<S: Simd, T: Real>(simd: S) -> Wide<S, T> {
    let (minus, plus) = (T::from_f64(-1.0), T::from_f64(1.0));
    load(simd, &[minus, minus, minus, plus, plus, plus, plus, plus])
}

/// Lowers a gain by the `mobility` of a piston or body on the other side. The gain of a fixed grain
/// is 0, and then only that mobility counts.
pub fn lower_gain<T: Real>(gain: &mut T, mobility: f64) {
    let before: f64 = (*gain).into();
    *gain = T::from_f64(match before == 0.0 && mobility > 0.0 {
        true => mobility.recip(),
        false => before / (1.0 + before * mobility),
    });
}

impl<T: Real> ContactPack<T> {
    /// Allows for the `mobility` of a piston or body on the other side of a lane.
    pub fn add_mobility(&mut self, lane: usize, mobility: f64) {
        lower_gain(&mut self.gain[lane], mobility);
        lower_gain(&mut self.slip_gain[lane], mobility);
    }

    /// The columns of the owners' `rows` plus the others' times `sign`. They are combined first, so
    /// that one transpose serves both.
    #[inline(always)]
    pub fn combine<S: Simd>(
        &self,
        simd: S,
        rows: &[GrainMotion<T>],
        sign: Wide<S, T>,
    ) -> [Wide<S, T>; LANES] {
        let mut sums = [sign; LANES];
        self.slots.read(
            simd,
            rows,
            #[inline(always)]
            |lane, [owner, other]| {
                sums[lane] = load(simd, other).mul_add(sign, load(simd, owner));
            },
        );
        T::transpose::<S>(sums)
    }

    /// The columns of the owners' `copies`, and those of the others'.
    #[inline(always)]
    pub fn sides<S: Simd>(&self, simd: S, copies: &[GrainMotion<T>]) -> [[Wide<S, T>; LANES]; 2] {
        let mut rows = [[splat::<S, T>(simd, 0.0); LANES]; 2];
        self.slots.read(
            simd,
            copies,
            #[inline(always)]
            |lane, [owner, other]| {
                (rows[0][lane], rows[1][lane]) = (load(simd, owner), load(simd, other));
            },
        );
        [T::transpose::<S>(rows[0]), T::transpose::<S>(rows[1])]
    }

    /// Fetches the motions of both sides.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &self,
        simd: S,
        copies: &[GrainMotion<T>],
        drift: Option<&Vectors<T>>,
        shifts: Option<&PackShifts<T>>,
    ) -> RelativeMotion<S, T> {
        let [vx, vy, vz, inverse_mass, sx, sy, sz, spin_mobility] = match shifts {
            None => self.combine(simd, copies, other_sign::<S, T>(simd)),
            Some(shifts) => self.combine_shifted(simd, copies, shifts),
        };
        let mut velocity = Wide3::new(vx, vy, vz);

        if let Some(drift) = drift {
            velocity = velocity - drift.load(simd);
        }
        RelativeMotion {
            velocity,
            spin: Wide3::new(sx, sy, sz),
            inverse_mass,
            spin_mobility,
        }
    }

    /// As `combine` for motions, with the velocities of the shifted spheres.
    #[inline(always)]
    fn combine_shifted<S: Simd>(
        &self,
        simd: S,
        copies: &[GrainMotion<T>],
        shifts: &PackShifts<T>,
    ) -> [Wide<S, T>; LANES] {
        let [a, b] = self.sides(simd, copies);
        let own = Wide3::<S, T>::new(a[4], a[5], a[6]).cross(shifts.0[0].load(simd));
        let swing = own - Wide3::<S, T>::new(b[4], b[5], b[6]).cross(shifts.0[1].load(simd));
        let [x, y, z] = [
            a[0] - b[0] + swing.x,
            a[1] - b[1] + swing.y,
            a[2] - b[2] + swing.z,
        ];
        [
            x,
            y,
            z,
            a[3] + b[3],
            a[4] + b[4],
            a[5] + b[5],
            a[6] + b[6],
            a[7] + b[7],
        ]
    }

    /// Applies `impulse` to the owners and its opposite to the others.
    #[inline(always)]
    pub fn apply<S: Simd>(
        &self,
        simd: S,
        impulse: Wide3<S, T>,
        copies: &mut [GrainMotion<T>],
        shifts: Option<&PackShifts<T>>,
    ) {
        let zero = splat::<S, T>(simd, 0.0);
        let twist = impulse.cross(self.normal.load(simd));
        let sign = other_sign::<S, T>(simd);
        if let Some(shifts) = shifts {
            let (own, other) = (
                twist + shifts.0[0].load(simd).cross(impulse),
                twist - shifts.0[1].load(simd).cross(impulse),
            );
            let rows = [
                T::transpose::<S>([
                    impulse.x, impulse.y, impulse.z, zero, own.x, own.y, own.z, zero,
                ]),
                T::transpose::<S>([
                    -impulse.x, -impulse.y, -impulse.z, zero, other.x, other.y, other.z, zero,
                ]),
            ];
            return self.slots.change(
                simd,
                copies,
                #[inline(always)]
                |lane, side, motion| push(simd, rows[side][lane], motion),
            );
        }
        let rows = T::transpose::<S>([
            impulse.x, impulse.y, impulse.z, zero, twist.x, twist.y, twist.z, zero,
        ]);
        self.slots.change(
            simd,
            copies,
            #[inline(always)]
            |lane, side, motion| {
                push(
                    simd,
                    if side == 0 {
                        rows[lane]
                    } else {
                        rows[lane] * sign
                    },
                    motion,
                );
            },
        );
    }
}
