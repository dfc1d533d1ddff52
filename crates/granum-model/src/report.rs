//! What stepping reached: work done, accuracy, warnings and wall loads.

use std::collections::BTreeMap;
use std::fmt;

use glam::DVec3;

use crate::{Tally, WallId};

/// The mean action of the grains on a wall, in world axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Load {
    /// In N.
    pub force: DVec3,
    /// In N m, about the wall's torque centre.
    pub torque: DVec3,
}

/// Something that a user of the results should know.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// The input overlapped by more than the solver allows, so grains were moved apart first.
    #[non_exhaustive]
    InitialOverlap {
        /// The deepest overlap of the input, as a share of the smaller radius.
        overlap: f64,
    },
    /// Some steps ended with more overlap than `max_overlap`.
    #[non_exhaustive]
    OverlapExceeded {
        /// How many.
        steps: u64,
        /// The deepest overlap, as a share of the smaller radius.
        overlap: f64,
        /// The overlap asked for.
        max_overlap: f64,
    },
    /// Some steps used all their sweeps before they met the stopping rule.
    #[non_exhaustive]
    NotConverged {
        /// How many.
        steps: u64,
        /// The largest residual of any step.
        residual: f64,
    },
    /// An inserter found no room for its grains for some time, or ended owing some.
    #[non_exhaustive]
    Shortfall {
        /// Its name.
        inserter: String,
        /// The most by which it was behind, in kg.
        mass: f64,
    },
    /// Grains left the domain, or fell far below all equipment, and were removed.
    #[non_exhaustive]
    Escaped {
        /// How many.
        grains: u64,
        /// In kg.
        mass: f64,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::InitialOverlap { overlap } => write!(
                f,
                "the input has an initial overlap of {:.1}% of a radius; \
                 grains were moved apart before the first step, without gaining speed",
                100.0 * overlap
            ),
            Self::OverlapExceeded {
                steps,
                overlap,
                max_overlap,
            } => write!(
                f,
                "accuracy missed: overlap reached {:.3}% of a radius, above max_overlap = \
                 {max_overlap}, in {steps} steps; remove or lower time_step, raise \
                 max_iterations, or check that the grains have room",
                100.0 * overlap
            ),
            Self::NotConverged { steps, residual } => write!(
                f,
                "accuracy missed: {steps} steps ran out of iterations, with residuals up to \
                 {residual:.1e}; raise max_iterations or lower time_step"
            ),
            Self::Shortfall { ref inserter, mass } => write!(
                f,
                "shortfall: the inserter {inserter:?} found no room and fell behind by up to \
                 {mass:.3e} kg; enlarge its region, raise its velocity, or ask for less"
            ),
            Self::Escaped { grains, mass } => write!(
                f,
                "{grains} {} of {mass:.3e} kg in all escaped from the domain; if that is meant, \
                 add a sink, and otherwise look for a gap in the walls",
                if grains == 1 { "grain" } else { "grains" }
            ),
        }
    }
}

/// The outcome of one call that steps a [`World`](crate::World).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub(crate) seconds: f64,
    pub(crate) steps: u64,
    pub(crate) iterations: u64,
    pub(crate) residual: f64,
    pub(crate) peak_overlap: f64,
    pub(crate) contacts: usize,
    pub(crate) kinetic_energy: f64,
    pub(crate) max_overlap: f64,
    pub(crate) initial_overlap: Option<f64>,
    pub(crate) overlapping_steps: u64,
    pub(crate) unconverged_steps: u64,
    /// The time over which `wall_impulses` acted, in s. It differs from `seconds` by up to half
    /// a step, since an impulse acts from the middle of one step to the middle of the next.
    pub(crate) impulse_seconds: f64,
    /// Per wall, in N s and N m s.
    pub(crate) wall_impulses: Vec<[DVec3; 2]>,
    pub(crate) escaped: Tally,
    /// By the inserter's name, in kg.
    pub(crate) shortfalls: BTreeMap<String, f64>,
}

impl Report {
    /// The simulated time covered, in s.
    pub fn seconds(&self) -> f64 {
        self.seconds
    }

    /// The steps taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The sweeps over all contacts, including those of steps that were redone.
    pub fn iterations(&self) -> u64 {
        self.iterations
    }

    /// The largest dimensionless natural residual with which a step ended.
    pub fn residual(&self) -> f64 {
        self.residual
    }

    /// A close upper bound on the overlap after any step, as a share of the smaller radius.
    pub fn peak_overlap(&self) -> f64 {
        self.peak_overlap
    }

    /// The contacts that carried load in the last step.
    pub fn contacts(&self) -> usize {
        self.contacts
    }

    /// The kinetic energy after the last step, spin included, in J.
    pub fn kinetic_energy(&self) -> f64 {
        self.kinetic_energy
    }

    /// The mean load on a wall; zero if no step was taken or the wall is of another scene.
    pub fn wall_load(&self, wall: WallId) -> Load {
        match self.wall_impulses.get(wall.index()) {
            Some([linear, angular]) if self.impulse_seconds > 0.0 => Load {
                force: linear / self.impulse_seconds,
                torque: angular / self.impulse_seconds,
            },
            _ => Load::default(),
        }
    }

    /// Whether every step kept `max_overlap` and met its stopping rule.
    pub fn accuracy_met(&self) -> bool {
        self.overlapping_steps == 0 && self.unconverged_steps == 0
    }

    /// At most one warning of each kind, or for each inserter.
    pub fn warnings(&self) -> Vec<Warning> {
        let initial = self
            .initial_overlap
            .map(|overlap| Warning::InitialOverlap { overlap });
        let exceeded = (self.overlapping_steps > 0).then_some(Warning::OverlapExceeded {
            steps: self.overlapping_steps,
            overlap: self.peak_overlap,
            max_overlap: self.max_overlap,
        });
        let unconverged = (self.unconverged_steps > 0).then_some(Warning::NotConverged {
            steps: self.unconverged_steps,
            residual: self.residual,
        });
        let Tally { grains, mass } = self.escaped;
        let escaped = (grains > 0).then_some(Warning::Escaped { grains, mass });
        let shortfalls = self
            .shortfalls
            .iter()
            .map(|(name, &mass)| Warning::Shortfall {
                inserter: name.clone(),
                mass,
            });
        [initial, exceeded, unconverged, escaped]
            .into_iter()
            .flatten()
            .chain(shortfalls)
            .collect()
    }

    /// Extends this report by the one that followed it on the same world.
    pub fn merge(&mut self, later: &Self) {
        self.escaped.grains += later.escaped.grains;
        self.escaped.mass += later.escaped.mass;
        for (name, &mass) in &later.shortfalls {
            let most = self.shortfalls.entry(name.clone()).or_default();
            *most = most.max(mass);
        }
        if later.steps == 0 {
            return;
        }
        self.seconds += later.seconds;
        self.steps += later.steps;
        self.iterations += later.iterations;
        self.residual = self.residual.max(later.residual);
        self.peak_overlap = self.peak_overlap.max(later.peak_overlap);
        self.contacts = later.contacts;
        self.kinetic_energy = later.kinetic_energy;
        self.max_overlap = later.max_overlap;
        self.initial_overlap = self.initial_overlap.or(later.initial_overlap);
        self.overlapping_steps += later.overlapping_steps;
        self.unconverged_steps += later.unconverged_steps;
        self.impulse_seconds += later.impulse_seconds;
        self.wall_impulses
            .resize(later.wall_impulses.len(), [DVec3::ZERO; 2]);
        for (sum, [linear, angular]) in self.wall_impulses.iter_mut().zip(&later.wall_impulses) {
            sum[0] += linear;
            sum[1] += angular;
        }
    }
}
