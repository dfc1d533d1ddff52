//! What a report warns of, and in which words.

use std::fmt;

use super::location::{Location, listed};

/// Something that a user of the results should know.
///
/// A location is missing only if it lies before a checkpoint that did not keep it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// The input overlapped by more than the solver allows, so grains were moved apart first.
    #[non_exhaustive]
    InitialOverlap {
        /// The deepest overlap of the input, as a share of the smaller radius.
        overlap: f64,
        /// Of that overlap.
        location: Option<Location>,
    },
    /// Grains were pinched, and gave way: see [`Report::nips`](crate::Report::nips).
    #[non_exhaustive]
    Nipped {
        /// How often.
        nips: u64,
        /// Of the first.
        location: Location,
        /// Whether they carried their crushing force. Otherwise the loads lack their force.
        is_crushed: bool,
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
        /// Of the deepest overlap.
        location: Option<Location>,
        /// Whether that was too rare and slight to make `accuracy_met` false.
        is_harmless: bool,
    },
    /// Some steps used all their sweeps before they met the stopping rule.
    #[non_exhaustive]
    NotConverged {
        /// How many.
        steps: u64,
        /// The largest residual of any step.
        residual: f64,
        /// Of the least settled contact in the first such step.
        location: Option<Location>,
        /// Whether that was too rare and slight to make `accuracy_met` false.
        is_harmless: bool,
    },
    /// An inserter found no room for its grains for some time, or ended owing some.
    #[non_exhaustive]
    Shortfall {
        /// Its name.
        inserter: String,
        /// The most by which it was behind, in kg.
        mass: f64,
        /// When it first fell behind, and the middle of its region.
        location: Option<Location>,
    },
    /// Grains that an impact should have broken stayed whole, since their fragments found no room.
    #[non_exhaustive]
    Unbroken {
        /// How many.
        grains: u64,
    },
    /// Grains left the domain, or fell far below all equipment, and were removed.
    #[non_exhaustive]
    Escaped {
        /// How many.
        grains: u64,
        /// In kg.
        mass: f64,
        /// Of the first.
        location: Option<Location>,
    },
    /// Joints came apart, or motors missed their targets although they had effort to spare.
    #[non_exhaustive]
    MechanismConflict {
        /// In how many steps.
        steps: u64,
        /// The names of the joints in those mechanisms whose motors have no effort limit.
        motors: Vec<String>,
        /// The names of the joints that came apart or missed their targets.
        joints: Vec<String>,
        /// The time of the first such step.
        location: Option<Location>,
    },
    /// The run does not continue its checkpoint bit for bit: that is of another backend or build,
    /// or several ranks wrote it or read it.
    #[non_exhaustive]
    InexactResume {
        /// Where or by what the checkpoint was written.
        written: String,
    },
}

/// ", first at 2.0 s near …" for the `lead` "first", or nothing without a location.
fn placed(lead: &str, location: Option<&Location>) -> String {
    location.map_or_else(String::new, |location| format!(", {lead} {location}"))
}

fn counted(count: u64, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

fn verdict(is_harmless: bool) -> &'static str {
    match is_harmless {
        true => "too rare to matter",
        false => "accuracy missed",
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InexactResume { written } => write!(
                f,
                "the checkpoint was written {written}, so the run goes on from the same state \
                 but not bit for bit"
            ),
            Self::InitialOverlap { overlap, location } => write!(
                f,
                "the input has an initial overlap of {:.1}% of a radius{}; grains were moved \
                 apart before the first step, without gaining speed; if that is not meant, check \
                 their positions and radii",
                100.0 * overlap,
                placed("deepest", location.as_ref()),
            ),
            Self::Nipped {
                nips,
                location,
                is_crushed: true,
            } => write!(
                f,
                "grains were crushed in {}, first {location}; the loads hold the crushing force; \
                 if that is not meant, widen the clearance there",
                counted(*nips, "nip"),
            ),
            Self::Nipped { nips, location, .. } => write!(
                f,
                "accuracy missed: rigid grains gave way in {}, first {location}; nothing defines \
                 the force of a nip, so the loads leave it out; give the material a \
                 crushing_strength, widen the clearance, or drive the wall by a force",
                counted(*nips, "nip"),
            ),
            Self::OverlapExceeded {
                steps,
                overlap,
                max_overlap,
                location,
                is_harmless,
            } => write!(
                f,
                "{}: overlap reached {:.3}% of a radius, above max_overlap = {max_overlap}, in \
                 {}{}; remove or lower time_step, raise max_iterations, or check that the grains \
                 have room",
                verdict(*is_harmless),
                100.0 * overlap,
                counted(*steps, "step"),
                placed("deepest", location.as_ref()),
            ),
            Self::NotConverged {
                steps,
                residual,
                location,
                is_harmless,
            } => write!(
                f,
                "{}: {} ran out of iterations, with residuals up to {residual:.1e}{}; raise \
                 max_iterations or lower time_step",
                verdict(*is_harmless),
                counted(*steps, "step"),
                placed("first", location.as_ref()),
            ),
            Self::Shortfall {
                inserter,
                mass,
                location,
            } => write!(
                f,
                "shortfall: the inserter {inserter:?} found no room and fell behind by up to \
                 {mass:.3e} kg{}; enlarge its region, raise its velocity, or ask for less",
                placed("first", location.as_ref()),
            ),
            Self::Unbroken { grains } => write!(
                f,
                "{} stayed whole in an impact that should have broken them, since the fragments found no room; lower largest_fragment",
                counted(*grains, "grain")
            ),
            Self::Escaped {
                grains,
                mass,
                location,
            } => write!(
                f,
                "{} of {mass:.3e} kg in all escaped from the domain{}; if that is meant, add a \
                 sink, and otherwise look for a gap in the walls",
                counted(*grains, "grain"),
                placed("first", location.as_ref()),
            ),
            Self::MechanismConflict {
                steps,
                motors,
                joints,
                location,
            } if motors.is_empty() => write!(
                f,
                "accuracy missed: the joints {} did not hold in {}{}; check that the mechanism can \
                 move as its joints, limits and contacts demand, lower time_step, or raise \
                 max_iterations",
                listed(joints),
                counted(*steps, "step"),
                placed("first", location.as_ref()),
            ),
            Self::MechanismConflict {
                steps,
                motors,
                location,
                ..
            } => write!(
                f,
                "accuracy missed: the motors of {} conflict with each other, a limit or an obstacle \
                 in {}{}; make their targets agree, or give them an effort limit",
                listed(motors),
                counted(*steps, "step"),
                placed("first", location.as_ref()),
            ),
        }
    }
}
