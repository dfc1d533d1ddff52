//! The solves that a time-stepping scheme adds to a step's main one. Twin of `shaders/scheme.wgsl`.
//!
//! RATTLE follows Kleinert, Simeon and Dressler, and post-stabilisation Tasora and Anitescu.

use granum_engine::SolverParams;
use granum_engine::params::BOUNCE_SPEED;
use granum_model::{RestitutionLaw, Scheme, Stabilisation};

use crate::control::Attempt;
use crate::lanes::{LANES, Real};
use crate::step::Simulation;

/// In the order in which they run.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Pass {
    /// Moves overlapping input apart, before the first step.
    Separation,
    /// Poisson's law: stops what is about to strike, and adds a share of each impulse again.
    Compression,
    /// Stops what that would drive together.
    Expansion,
    #[default]
    Main,
    /// Moves everything onto its constraints, and leaves the velocities.
    Projection,
    /// Stops what the step has closed, and leaves the positions.
    Rattle,
}

impl Pass {
    /// Those of one step.
    pub fn all_of(params: &SolverParams) -> impl Iterator<Item = Self> + use<> {
        let poisson = params.restitution_law == RestitutionLaw::Poisson;
        let passes = [
            (Self::Compression, poisson),
            (Self::Expansion, poisson),
            (Self::Main, true),
            (
                Self::Projection,
                params.stabilisation == Stabilisation::Post,
            ),
            (Self::Rattle, params.scheme == Scheme::Rattle),
        ];
        passes
            .into_iter()
            .filter_map(|(pass, runs)| runs.then_some(pass))
    }

    /// Whether it changes only positions: no inertia, gravity or friction.
    pub fn separates(self) -> bool {
        matches!(self, Self::Separation | Self::Projection)
    }

    /// Whether it changes only velocities, and takes no time.
    pub fn is_instant(self) -> bool {
        matches!(self, Self::Compression | Self::Expansion | Self::Rattle)
    }

    /// Whether it must leave the main solve its warm start.
    pub fn is_extra(self) -> bool {
        !matches!(self, Self::Separation | Self::Main)
    }
}

impl<T: Real> Simulation<T> {
    /// Keeps the main solve's impulses during an extra one, which never searches twice.
    pub fn set_aside(&mut self) {
        for tile in &mut self.tiles {
            tile.kept.clear();
            tile.kept.extend(tile.packs.iter().map(|pack| pack.impulse));
            tile.kept
                .extend(tile.turnings.iter().map(|turning| turning.torque));
        }
    }

    /// Puts them back. RATTLE's own count as part of the step's.
    pub fn take_back(&mut self, pass: Pass) {
        let share = f64::from(pass == Pass::Rattle);
        for tile in &mut self.tiles {
            let impulses = tile.packs.iter_mut().map(|pack| &mut pack.impulse);
            let torques = tile.turnings.iter_mut().map(|turning| &mut turning.torque);
            for (own, kept) in impulses.chain(torques).zip(&tile.kept) {
                (0..LANES).for_each(|lane| own.set(lane, kept.get(lane) + share * own.get(lane)));
            }
        }
    }

    /// Adds its restitution times the pressure to each impulse that stopped more than a creep.
    pub fn expand(&mut self, attempt: &Attempt) {
        let least = BOUNCE_SPEED * attempt.speed_scale;
        for tile in &mut self.tiles {
            for (pack, detail) in tile.packs.iter_mut().zip(&tile.details) {
                for lane in 0..LANES {
                    let (impulse, normal) = (pack.impulse.get(lane), pack.normal.get(lane));
                    let pressure = impulse.dot(normal);
                    if pressure > least * pack.gain[lane].into() {
                        let restitution: f64 = detail.restitution[lane].into();
                        pack.impulse
                            .set(lane, impulse + restitution * pressure * normal);
                    }
                }
            }
        }
        self.machinery.expand_contacts(least);
        let again = Attempt {
            carry: 1.0,
            ..*attempt
        };
        self.build_contacts(&again);
        self.warm_start(&again, false);
        self.guard(&again);
    }
}
