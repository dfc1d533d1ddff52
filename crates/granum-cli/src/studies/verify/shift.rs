//! How far the means moved between a run and its tighter repeat, and what that says.

use crate::studies::columns::{Kind, are_components};
use crate::studies::figures::ROUNDING;
use crate::studies::runs::{Estimate, Results};

/// In standard errors of a shift. One column in twenty passes the first by chance.
const SUSPECT: f64 = 2.0;
const SIGNIFICANT: f64 = 3.0;
/// A shift below this share of its quantity does not matter, however sure it is.
const NEGLIGIBLE: f64 = 0.01;
/// A component below this share of its vector, such as a side force, is mostly fluctuation. There
/// are many, so only a significant shift of one counts in the verdict.
const MINOR: f64 = 0.1;
/// A verdict names this many columns.
const MOST_NAMES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Finding {
    Agrees,
    Negligible,
    MayHaveMoved,
    Moved,
    NotSteady,
}

impl Finding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Agrees => "agrees",
            Self::Negligible => "under 1%",
            Self::MayHaveMoved => "may have moved",
            Self::Moved => "moved",
            Self::NotSteady => "not steady",
        }
    }
}

pub(super) struct Shift<'a> {
    pub column: &'a str,
    pub original: Estimate,
    pub tighter: Estimate,
    /// Of the whole vector or tensor, so that a side force near zero has no huge relative shift.
    pub size: f64,
}

impl<'a> Shift<'a> {
    /// The most important first. Columns that are zero are left out, and so are those that stayed
    /// the same unless they are answers.
    pub fn all(original: &'a Results, tighter: &Results) -> Vec<Self> {
        let size_in = |results: &Results, column| {
            let parts = (results.means.iter()).filter(|(other, _)| are_components(column, other));
            parts.map(|(_, e)| e.mean.powi(2)).sum::<f64>().sqrt()
        };
        let shifts = original.means.iter().filter_map(|(column, estimate)| {
            Some(Self {
                column,
                original: *estimate,
                tighter: tighter.mean(column)?,
                size: size_in(original, column).max(size_in(tighter, column)),
            })
        });
        let mut shifts = Vec::from_iter(shifts.filter(|shift| {
            let magnitude = shift.original.mean.abs() + shift.tighter.mean.abs();
            let kind = Kind::of(shift.column);
            let has_changed = shift.difference().abs() > ROUNDING * magnitude;
            magnitude > 0.0 && (kind.is_answer() || has_changed && kind != Kind::Solver)
        }));
        shifts.sort_by_key(|shift| Kind::of(shift.column));
        shifts
    }

    pub fn difference(&self) -> f64 {
        self.tighter.mean - self.original.mean
    }

    /// Of the difference.
    pub fn standard_error(&self) -> f64 {
        (self.original.standard_error).hypot(self.tighter.standard_error)
    }

    fn is_minor(&self) -> bool {
        self.original.mean.abs().max(self.tighter.mean.abs()) < MINOR * self.size
    }

    pub fn finding(&self) -> Finding {
        let (distance, error) = (self.difference().abs(), self.standard_error());
        let is_steady = self.original.steady && self.tighter.steady;
        if is_steady && distance <= SUSPECT * error {
            Finding::Agrees
        } else if distance < NEGLIGIBLE * self.size {
            Finding::Negligible
        } else if !is_steady {
            Finding::NotSteady
        } else if distance <= SIGNIFICANT * error {
            Finding::MayHaveMoved
        } else {
            Finding::Moved
        }
    }
}

/// A word for programs, and a sentence. It rests on the loads, powers and rates if there are any.
pub(super) fn verdict(shifts: &[Shift], is_accurate: bool) -> (&'static str, String) {
    let is_answer = |shift: &&Shift| Kind::of(shift.column).is_answer();
    let answers = match Vec::from_iter(shifts.iter().filter(is_answer)) {
        none if none.is_empty() => shifts.iter().collect(),
        answers => answers,
    };
    let names = |finding| {
        let found = answers.iter().filter(|shift| shift.finding() == finding);
        let found = found.filter(|shift| finding == Finding::Moved || !shift.is_minor());
        let mut names = Vec::from_iter(found.map(|shift| shift.column));
        if names.len() > MOST_NAMES {
            names.splice(MOST_NAMES.., ["and more"]);
        }
        names.join(", ")
    };
    let [moved, suspect, unsteady] =
        [Finding::Moved, Finding::MayHaveMoved, Finding::NotSteady].map(names);
    if !is_accurate {
        let text = "The tighter run missed its accuracy, so it is no reference. A fixed step cannot \
                    shorten at an impact: give a shorter one, with --overwrite --set \
                    solver.time_step=SECONDS.";
        ("inconclusive", text.into())
    } else if !moved.is_empty() {
        let advice = "In a flow the settings are the cause: use the tighter run, and verify its \
                      folder in turn. In a bed at rest another packing may be: compare with \
                      `granum sweep --seeds 5`.";
        (
            "moved",
            format!("{moved} shifted by over 3 standard errors. {advice}"),
        )
    } else if !suspect.is_empty() {
        let advice = "That may be chance; a longer run would tell.";
        (
            "inconclusive",
            format!("{suspect} moved by 2 to 3 standard errors. {advice}"),
        )
    } else if !unsteady.is_empty() {
        let advice = "Run for longer, or set output.average_from.";
        (
            "inconclusive",
            format!("{unsteady} did not become steady in both runs. {advice}"),
        )
    } else if answers.is_empty() {
        ("inconclusive", "The run has no means to compare.".into())
    } else {
        let text = "Each load, power and rate moved by less than 1%, or by no more than chance \
                    explains. A shift within 2 of its standard errors would not show.";
        ("holds", text.into())
    }
}
