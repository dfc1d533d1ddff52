//! Resistance to rolling and twisting: a torque against the relative rotation of a contact's two
//! bodies, bounded by its pressure as friction is. Twin of `shaders/common/turning.wgsl`.

use fearless_simd::prelude::*;
use granum_engine::Surface;

use crate::control::Attempt;
use crate::lanes::{LANES, Lanes, Real, Vectors, Wide, Wide3, load, splat, transpose};
use crate::tile::{Motion, Pack, soften};

/// The turning of a pack's eight contacts.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct Turning<T> {
    /// The angular impulse on the owner, in world axes.
    pub torque: Vectors<T>,
    previous: Vectors<T>,
    /// The angular velocity of a wall.
    pub wall_spin: Vectors<T>,
    /// One over the radius of the owner, and of the other; 0 for a wall.
    curvatures: [Lanes<T>; 2],
    /// The largest torque for a unit of pressure.
    rolling: Lanes<T>,
    twisting: Lanes<T>,
    /// The torque that one sweep adds for a unit of angular velocity.
    gain: Lanes<T>,
}

impl<T: Real> Turning<T> {
    pub fn set_surface(&mut self, lane: usize, [owner, other]: [f64; 2], surface: &Surface) {
        self.curvatures[0][lane] = T::from_f64(owner);
        self.curvatures[1][lane] = T::from_f64(other);
        self.rolling[lane] = T::from_f64(surface.rolling_friction / (owner + other));
        self.twisting[lane] = T::from_f64(surface.twisting_friction / (owner + other));
    }

    pub fn soften(&mut self, lane: usize, mobility: f64) {
        soften(&mut self.gain[lane], mobility);
    }

    /// The relative angular velocity, and its change for a unit of torque.
    #[inline(always)]
    fn gather<S: Simd>(
        &self,
        simd: S,
        pack: &Pack<T>,
        copies: &[Motion<T>],
    ) -> (Wide3<S, T>, Wide<S, T>) {
        let zero = splat::<S, T>(simd, 0.0);
        let (mut spin, mut mobility) =
            (self.wall_spin.load(simd) * splat::<S, T>(simd, -1.0), zero);
        for (side, (slots, sign)) in [(&pack.owner, 1.0), (&pack.other, -1.0)]
            .into_iter()
            .enumerate()
        {
            let mut rows = [zero; LANES];
            for (row, &slot) in rows.iter_mut().zip(slots) {
                *row = load(simd, &copies[slot as usize].0);
            }
            let ([.., x, y, z, spin_mobility], curvature) =
                (transpose::<S, T>(rows), load(simd, &self.curvatures[side]));
            spin = spin.plus(curvature * T::from_f64(sign), Wide3::new(x, y, z));
            mobility += spin_mobility * curvature * curvature;
        }
        (spin, mobility)
    }

    #[inline(always)]
    pub fn build<S: Simd>(
        &mut self,
        simd: S,
        pack: &Pack<T>,
        copies: &[Motion<T>],
        attempt: &Attempt,
    ) {
        let (zero, mobility) = (splat::<S, T>(simd, 0.0), self.gather(simd, pack, copies).1);
        let share = if attempt.separating { 0.0 } else { 1.0 };
        self.gain = mobility
            .simd_gt(zero)
            .select(mobility.recip() * T::from_f64(share), zero)
            .to_array();
        self.torque
            .store(self.torque.load(simd) * splat::<S, T>(simd, attempt.carry));
        self.previous = self.torque;
    }

    /// Returns how the new torque differs from what the copies have felt, and the square of the
    /// surface speed that this stands for.
    #[inline(always)]
    pub fn update<S: Simd>(
        &mut self,
        simd: S,
        pack: &Pack<T>,
        copies: &[Motion<T>],
        beta: f64,
    ) -> (Wide3<S, T>, Wide<S, T>) {
        let (current, normal, gain) = (
            self.torque.load(simd),
            pack.normal.load(simd),
            load(simd, &self.gain),
        );
        let (zero, tiny) = (splat::<S, T>(simd, 0.0), T::from_f64(1e-30));
        let start = current.plus(
            splat::<S, T>(simd, beta),
            current - self.previous.load(simd),
        );
        let trial = start.plus(-gain, self.gather(simd, pack, copies).0);
        let pressure = pack.impulse.load(simd).dot(normal).max(zero);
        let roll = trial.plus(-trial.dot(normal), normal);
        let hold = (load(simd, &self.rolling) * pressure / roll.dot(roll).max(tiny).sqrt())
            .min(T::from_f64(1.0));
        let most_twist = load(simd, &self.twisting) * pressure;
        let projected =
            (roll * hold).plus(trial.dot(normal).min(most_twist).max(-most_twist), normal);
        let change = projected - start;
        self.previous.store(current);
        self.torque.store(start + change);
        let curvature = load(simd, &self.curvatures[0]).max(load(simd, &self.curvatures[1]));
        let speed = change * (gain * curvature).max(tiny).recip();
        (change, speed.dot(speed))
    }

    /// Applies `torque` to the owners and its opposite to the others.
    #[inline(always)]
    pub fn apply<S: Simd>(
        &self,
        simd: S,
        pack: &Pack<T>,
        torque: Wide3<S, T>,
        copies: &mut [Motion<T>],
    ) {
        let zero = splat::<S, T>(simd, 0.0);
        let rows = transpose::<S, T>([zero, zero, zero, zero, torque.x, torque.y, torque.z, zero]);
        for (lane, &row) in rows.iter().enumerate() {
            copies[pack.owner[lane] as usize].push(simd, row * self.curvatures[0][lane]);
            copies[pack.other[lane] as usize].push(simd, row * -self.curvatures[1][lane]);
        }
    }
}

granum_base::stored! {
    Turning<T> { torque, previous, wall_spin, curvatures, rolling, twisting, gain }
}
