//! A periodic cell that shears or holds a stress. All is in SI.
//!
//! A stress is held by feedback on the rate of strain, after each step. In a step of length h that
//! rate changes the stress of rigid grains by about ρ d² ε̇ / h for each sweep.

use glam::DVec3;
use granum_base::{Cell, Units};
use granum_model::Periodic;
use granum_model::setup::{Scales, Timeline};

/// The gain on the error of the stress, in units of h / (ρ d²), times the sweeps of a step. At 1 the
/// stress swings widely.
const GAIN: f64 = 0.3;
/// The gain by which each step moves the rate that remains without an error, in the same units.
/// At twice this a small sample may ring.
const DRIFT_GAIN: f64 = 2.5e-4;
/// The share of its count of sweeps that the feedback keeps for the next step. A long solve at the
/// gain of a short one would overshoot.
const SWEEP_MEMORY: f64 = 0.998;
/// At this many times the held stress a sample has jammed, and a lasting compression is halved.
const JAMMED: f64 = 5.0;
/// The most strain in a step. It is small against the overlap that a rigid sample can take up.
const MOST_STRAIN: f64 = 2e-4;
/// The highest rate, as an inertial number. From about 0.01 on a packing no longer forms statically.
const MOST_INERTIA: f64 = 0.01;

#[derive(Clone, Debug)]
pub(super) struct Deformation {
    /// The cell at the tick `since`.
    cell: Cell,
    since: u64,
    /// The shear strain up to then.
    shear_strain: f64,
    /// Per axis, the rate of strain that holds its stress, and the part of it that lasts.
    rates: DVec3,
    drifts: DVec3,
    /// The integral of the normal stresses times the volume, as last measured.
    virial: DVec3,
    /// The time over which impulses have acted since.
    span: f64,
    /// The most sweeps of the latest steps.
    sweeps: f64,
    /// A grain's mass over its diameter.
    inertia: f64,
}

impl Deformation {
    /// `cell` is the first.
    pub fn new(cell: Cell, scales: &Scales) -> Self {
        Self {
            cell,
            since: 0,
            shear_strain: 0.0,
            rates: DVec3::ZERO,
            drifts: DVec3::ZERO,
            virial: DVec3::ZERO,
            span: 0.0,
            sweeps: 1.0,
            inertia: scales.grain_mass / (2.0 * scales.radius),
        }
    }

    fn seconds(&self, timeline: &Timeline) -> f64 {
        timeline.seconds(timeline.now - self.since)
    }

    /// The cell now, in `units`.
    pub fn cell(&self, timeline: &Timeline, units: &Units) -> Cell {
        let now = self.cell.after(self.seconds(timeline));
        Cell {
            center: units.point(now.center),
            size: now.size / units.length,
            growth: now.growth / units.speed(),
            slide: now.slide / units.length,
            slide_speed: now.slide_speed / units.speed(),
            ..now
        }
    }

    pub fn shear_strain(&self, timeline: &Timeline) -> f64 {
        self.shear_strain + self.cell.strain_rate().shear * self.seconds(timeline)
    }

    /// Notes a step whose impulses acted for `seconds`.
    pub fn record_step(&mut self, seconds: f64, sweeps: u32) {
        let sweeps = f64::from(sweeps.max(1));
        self.sweeps = sweeps.max(SWEEP_MEMORY * self.sweeps);
        self.span += seconds;
    }

    /// Finds the rates that hold the stresses of `periodic`, from the integral `virial` so far.
    pub fn steer(&mut self, periodic: &Periodic, virial: DVec3, timeline: &Timeline) {
        if self.span == 0.0 {
            return;
        }
        let volume = self.cell(timeline, &Units::SI).size.element_product();
        let stress = (virial - self.virial) / (self.span * volume);
        for axis in (0..3).filter(|&axis| periodic.stress[axis] > 0.0) {
            let held = periodic.stress[axis];
            let driven = periodic.strain_rate.abs().element_sum() + periodic.shear_rate.abs();
            let own = (MOST_INERTIA * (held / self.inertia).sqrt()).min(MOST_STRAIN / self.span);
            let fastest = own + f64::from(timeline.is_open(periodic.window)) * driven;
            let error = stress[axis] - held;
            let answer = error * self.span / self.inertia;
            if stress[axis] > JAMMED * held && self.drifts[axis] < 0.0 {
                self.drifts[axis] /= 2.0;
            }
            self.drifts[axis] = (self.drifts[axis] + DRIFT_GAIN * answer).clamp(-fastest, fastest);
            self.rates[axis] =
                (self.drifts[axis] + GAIN / self.sweeps * answer).clamp(-fastest, fastest);
        }
        (self.virial, self.span) = (virial, 0.0);
    }

    /// Puts new rates in force from now.
    pub fn begin(&mut self, periodic: &Periodic, timeline: &Timeline) {
        self.shear_strain = self.shear_strain(timeline);
        (self.cell, self.since) = (self.cell(timeline, &Units::SI), timeline.now);
        let (cell, is_open) = (&mut self.cell, f64::from(timeline.is_open(periodic.window)));
        let given = is_open * periodic.strain_rate * periodic.size();
        let is_held = given.cmpeq(DVec3::ZERO);
        cell.growth = DVec3::select(is_held, self.rates * cell.size, given);
        self.drifts = DVec3::select(is_held, self.drifts, DVec3::ZERO);
        cell.slide = cell.slide_near(1.0, 0.0, 0.0);
        let stretching = cell.slide * cell.growth.x / cell.size.x;
        cell.slide_speed = is_open * periodic.shear_rate * cell.size.z + stretching;
    }

    /// Whether a checkpoint could hold it at the tick `now`, if a period lies within `limits`.
    pub fn is_sound(&self, now: u64, [least, most]: [f64; 2]) -> bool {
        let Cell {
            size,
            growth,
            slide,
            slide_speed,
            ..
        } = self.cell;
        let others =
            growth + self.rates + self.drifts + self.virial + slide + slide_speed + self.span;
        self.since <= now
            && others.is_finite()
            && self.sweeps >= 1.0
            && size.min_element() >= least / 2.0
            && size.max_element() <= 2.0 * most
    }
}

// The order is part of the checkpoint format.
granum_base::carried!(Deformation {
    values: cell, since, shear_strain, rates, drifts, virial, span, sweeps;
    rebuilt: inertia;
});
