//! What a rank keeps between steps, and the vote with which each exchange opens.
//!
//! Nothing can fail between that vote and the end of an exchange. So a rank that fails anywhere else
//! only has to vote once more, and all ranks learn of its error there.

use granum_base::{Error, ErrorKind, Halo, NONE, Ranks, Result, stored};
use granum_engine::{SolverParams, Sphere};
use granum_model::Template;

use crate::device::Adapter;
use crate::protocol::Tally::{self, *};
use crate::upload::pace_speed;

/// The words of `tally` of which all ranks take the largest. The bits of a positive float are
/// ordered as it is.
#[rustfmt::skip]
pub const MAXIMA: [Tally; 21] = [
    Fault, FreeSpeed, Change0, Change1, Change2, Earliest,
    Residual, Overlap, TooDeep, MissedPair, MissedWall, Overshot,
    Nipped, WedgeTooDeep, Growth, GrowingImpulse, Kick,
    TopSpeed, PaceSpeed, TurnRate, Urgency,
];

/// What each rank tells the others at the start of an exchange.
#[derive(Clone, Copy, Default)]
pub struct Vote {
    pub failed: bool,
    /// The phase, the sweep and the length of the step, on which all must agree.
    pub progress: [u32; 3],
    /// Whether two ranks have not.
    pub disagrees: bool,
    pub maxima: [u32; MAXIMA.len()],
    /// The loaded contacts. It is 0 except in the guard.
    pub loaded: u32,
}

stored! { Vote { failed, progress, disagrees, maxima, loaded } }

impl Vote {
    fn and(self, other: Self) -> Self {
        Self {
            failed: self.failed || other.failed,
            disagrees: self.disagrees || other.disagrees || self.progress != other.progress,
            maxima: std::array::from_fn(|word| self.maxima[word].max(other.maxima[word])),
            loaded: self.loaded.saturating_add(other.loaded),
            ..self
        }
    }
}

/// What a rank knows of the others.
pub struct RankState {
    /// Its indices are halo slots: see `ranks/halo.wgsl`.
    pub halo: Halo,
    /// The most that any clump is wide, in radii of one of its members; 0 without clumps.
    pub clump_width: f64,
    /// If any rank has added grains since the last step, the pace speed of the fastest.
    pub added_speed: Option<f32>,
    /// Whether a vote in the current step has told all ranks of a failure.
    failure_is_known: bool,
}

impl RankState {
    /// Collective. It refuses unlike devices, which round differently and would choose different steps.
    pub fn join(ranks: &Ranks, adapter: &Adapter, templates: &[Template]) -> Result<Self> {
        let own = format!("{} ({})", adapter.name(), adapter.driver());
        let first = ranks.gather(Vec::from_iter(ranks.is_first().then(|| own.clone())));
        let unlike = first.iter().find(|&first| *first != own).map(|first| {
            Error::input(
                format!("rank 0 has {first}, but rank {} has {own}", ranks.rank()),
                "give all ranks the same kind of adapter and driver, or use the CPU backend",
            )
        });
        ranks.agree(unlike.map_or(Ok(()), Err))?;
        Ok(Self {
            halo: Halo::new(ranks.clone()),
            clump_width: templates.iter().map(width_of).fold(0.0, f64::max),
            added_speed: None,
            failure_is_known: false,
        })
    }

    /// Collective: notes the grains that each rank adds.
    pub fn note_added(&mut self, spheres: &[Sphere], params: &SolverParams) {
        let own = pace_speed(spheres, params).max(self.added_speed.unwrap_or(0.0));
        self.added_speed = Some(self.halo.ranks().fold(own, f32::max));
    }

    /// Collective: the pooled vote, or the first rank's error.
    pub fn vote(&mut self, own: Result<Vote>) -> Result<Vote> {
        let failure = Vote {
            failed: true,
            ..Vote::default()
        };
        let ranks = self.halo.ranks();
        let all = ranks.fold(*own.as_ref().unwrap_or(&failure), Vote::and);
        let pooled = if all.failed {
            ranks.agree(own)
        } else if all.disagrees {
            Err(Error::new(
                ErrorKind::Device,
                "the devices of the ranks have taken different paths through a step",
                "use the CPU backend, and please report this",
            ))
        } else {
            Ok(all)
        };
        self.failure_is_known = pooled.is_err();
        pooled
    }

    /// Collective: the last vote of a step, or the next one for a rank that has failed.
    pub fn conclude(&mut self, outcome: Result<()>) -> Result<()> {
        if std::mem::take(&mut self.failure_is_known) {
            return outcome;
        }
        let done = Vote {
            progress: [NONE; 3],
            ..Vote::default()
        };
        let pooled = self.vote(outcome.map(|()| done));
        self.failure_is_known = false;
        pooled.map(drop)
    }
}

/// In radii of its smallest member.
fn width_of(template: &Template) -> f64 {
    let members = template.members.iter();
    let reaches = (members.clone()).map(|member| member.center.length() + member.radius);
    2.0 * reaches.fold(0.0, f64::max) / members.map(|m| m.radius).fold(f64::MAX, f64::min)
}
