//! What the stages are told about the solve in progress.

use glam::DVec3;
use granum_engine::SolverParams;
use granum_engine::params::FREE_FLIGHT;
use granum_model::{RestitutionLaw, Scheme, Stabilisation};

/// One of the solves that make up a step, in the order in which they run. Twin of
/// `shaders/control/scheme.wgsl`.
///
/// RATTLE follows Kleinert, Simeon and Dressler, and post-stabilisation Tasora and Anitescu.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Pass {
    /// Moves overlapping input apart, before the first step.
    Separation,
    /// Poisson's law: stops what is about to collide, and adds a share of each impulse again.
    Compression,
    /// Stops what those added impulses would drive together.
    Expansion,
    #[default]
    Main,
    /// Moves everything onto its constraints, and leaves the velocities.
    Projection,
    /// Stops the contacts that the step has closed, and leaves the positions.
    Rattle,
}

impl Pass {
    /// The passes of one step.
    pub fn all_of(params: &SolverParams) -> impl Iterator<Item = Self> + use<> {
        let poisson = params.restitution_law == RestitutionLaw::Poisson;
        let projects = params.stabilisation == Stabilisation::Post;
        let passes = [
            poisson.then_some(Self::Compression),
            poisson.then_some(Self::Expansion),
            Some(Self::Main),
            projects.then_some(Self::Projection),
            (params.scheme == Scheme::Rattle).then_some(Self::Rattle),
        ];
        passes.into_iter().flatten()
    }

    /// Whether it changes only positions: no inertia, gravity or friction.
    pub fn separates(self) -> bool {
        matches!(self, Self::Separation | Self::Projection)
    }

    /// Whether it changes only velocities, and takes no time.
    pub fn is_instant(self) -> bool {
        matches!(self, Self::Compression | Self::Expansion | Self::Rattle)
    }

    /// Whether a scheme adds it to the main solve, whose warm start it must then preserve.
    pub fn is_extra(self) -> bool {
        !matches!(self, Self::Separation | Self::Main)
    }
}

/// The constants of one attempt at a pass.
#[derive(Clone, Copy, Default)]
pub struct Attempt {
    pub pass: Pass,
    /// Whether an earlier attempt at this pass was rejected.
    pub is_redo: bool,
    /// Whether this only moves things apart: no inertia, gravity or friction.
    pub separating: bool,
    /// The length of the step.
    pub step: f64,
    /// That length in ticks.
    pub ticks: u32,
    /// The time for which things move at the solved velocities: the step, or none.
    pub travel: f64,
    /// The time over which gravity and the impulses act.
    pub span: f64,
    /// The time by which the solved velocities trail the end of the step.
    pub lag: f64,
    /// The time that the envelopes must cover.
    pub horizon: f64,
    /// Whether the envelopes must also cover the velocities of the last solve.
    pub widening: bool,
    pub gravity: DVec3,
    /// The factor that turns the stored impulses into the warm start.
    pub carry: f64,
    /// Whether `warm_start` is to look for a better factor.
    pub line_search: bool,
    /// Whether the contacts have been built once, and `carry` is such a factor.
    pub is_rescaled: bool,
    pub gaps: GapRule,
    /// Whether the guard lowers the bias of contacts that near its limit.
    pub gives_relief: bool,
    /// A motor's speed for each unit of distance that it is behind its target.
    pub follow_rate: f64,
    /// The scale against which speeds count as small.
    pub speed_scale: f64,
    /// The scale against which accelerations count as small. It is gravity, unless that is weak.
    pub acceleration_scale: f64,
    /// The mean force of a loaded contact in the last steps, and at least a mean grain's weight.
    pub usual_force: f64,
    /// A contact bounces only if its squared speed exceeds this times its smaller radius.
    pub bounce_acceleration: f64,
    /// The least speed at which any contact bounces.
    pub least_bounce: f64,
}

/// How a gap or an overlap becomes the closing speed that a contact allows.
#[derive(Clone, Copy, Default)]
pub struct GapRule {
    /// A gap of more radii than this is open.
    pub closed: f64,
    /// What an open gap allows beyond closing within the step.
    pub clearance: f64,
    /// The overlap that is left alone, in radii.
    pub slop: f64,
    /// The parting speed for a unit of overlap.
    pub recovery_rate: f64,
    /// Overlap beyond this many radii does not raise the parting speed.
    pub recovery_depth: f64,
    /// The largest parting speed that undoes an overlap.
    pub recovery_speed: f64,
    /// Overlap within this many radii parts two grains only as they pass: see `RECOVERY_SLOPE`.
    pub tolerated: f64,
}

impl Attempt {
    /// The closing speed that a gap allows; negative to undo an overlap.
    pub fn allowed_closing(&self, gap: f64, radius: f64) -> f64 {
        let gaps = self.gaps;
        if gap > gaps.closed * radius {
            return gap / self.step + gaps.clearance;
        }
        let depth = (gap + radius * gaps.slop).clamp(-radius * gaps.recovery_depth, 0.0);
        (depth * gaps.recovery_rate).max(-gaps.recovery_speed)
    }

    /// This attempt with another factor on the stored impulses, which is then final.
    pub fn with_carry(&self, carry: f64) -> Self {
        Self {
            carry,
            line_search: false,
            is_rescaled: true,
            ..*self
        }
    }

    /// The new `lag` of something whose contacts changed its velocity by `held_back`. Only
    /// something in free flight has a lag.
    #[inline(always)]
    pub fn lag_after(&self, lag: f64, held_back: DVec3, acceleration: DVec3) -> f64 {
        let kick = FREE_FLIGHT * self.span * acceleration;
        match self.pass.is_instant() {
            true => f64::from(held_back.length() < FREE_FLIGHT * lag * acceleration.length()) * lag,
            false => f64::from(held_back.length_squared() < kick.length_squared()) * self.lag,
        }
    }
}
