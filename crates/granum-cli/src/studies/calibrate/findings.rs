//! What a calibration found, for people and for programs.

use std::io::{self, Write};

use granum_io::results::text_cell;
use serde_json::{Value, json};

use super::fit::{Goal, Pinning, Point, Posterior, Spread, trade_offs};
use super::rigs::Trial;
use super::study::{Key, Study, Target};
use crate::studies::figures::{aligned, significant, with_error};

/// Two values disagree from this many standard deviations on.
const APART: f64 = 3.0;

pub(super) struct Findings<'a> {
    keys: Vec<(&'a Key, Spread)>,
    trade_offs: Vec<([&'a str; 2], f64)>,
    targets: Vec<Confirmation<'a>>,
}

/// A target at the best values.
struct Confirmation<'a> {
    target: &'a Target,
    /// By the response surface, and its standard deviation.
    predicted: (f64, f64),
    /// The mean of the confirming runs, and its standard error.
    confirmed: (f64, f64),
    /// In most of those.
    is_steady: bool,
    /// The trials that gave no value.
    missing: usize,
}

impl<'a> Confirmation<'a> {
    fn new(study: &'a Study, index: usize, goal: &Goal, best: &[f64], trials: &[Trial]) -> Self {
        let confirming = &trials[trials.len() - study.confirming_runs..];
        let values = confirming.iter().map(|trial| trial.values[index]);
        let values = Vec::from_iter(values.filter(|value| value.is_finite()));
        let (count, (mean, variance)) = (values.len() as f64, goal.surface.at(best));
        let confirmed = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - confirmed).powi(2)).sum();
        // The runs may scatter more here than over the whole surface.
        let scatter = (goal.surface.scatter()).max((squares / (count - 1.0)).sqrt());
        Self {
            target: &study.targets[index],
            predicted: (mean, variance.sqrt()),
            confirmed: (confirmed, scatter / count.sqrt()),
            is_steady: 2 * confirming.iter().filter(|t| t.are_steady[index]).count()
                > confirming.len(),
            missing: trials
                .iter()
                .filter(|t| !t.values[index].is_finite())
                .count(),
        }
    }

    /// How many standard deviations a simulated value is above the measured one.
    fn deviations(&self, (value, error): (f64, f64)) -> f64 {
        (value - self.target.value) / error.hypot(self.target.uncertainty)
    }

    fn is_missed(&self) -> bool {
        let is_far = |value| self.deviations(value).abs() > APART;
        is_far(self.predicted) && is_far(self.confirmed)
    }

    /// Whether the runs bear the surface out, as far as the measurement could tell.
    fn is_confirmed(&self) -> bool {
        let allowed = APART * self.predicted.1.hypot(self.confirmed.1);
        (self.confirmed.0 - self.predicted.0).abs() <= allowed.max(self.target.uncertainty)
    }
}

impl<'a> Findings<'a> {
    /// `trials` end with the confirming ones, at the `best` of the posterior's `draws`.
    pub fn new(
        study: &'a Study,
        posterior: &Posterior,
        (best, draws): &(Point, Vec<Point>),
        trials: &[Trial],
    ) -> Self {
        let (keys, goals) = (
            study.keys.iter().enumerate(),
            posterior.goals.iter().enumerate(),
        );
        let named = |(pair, r): ([usize; 2], f64)| (pair.map(|key| &*study.keys[key].name), r);
        Self {
            keys: keys
                .map(|(index, key)| (key, Spread::of(index, best, draws)))
                .collect(),
            trade_offs: trade_offs(best.len(), draws)
                .into_iter()
                .map(named)
                .collect(),
            targets: goals
                .map(|(n, goal)| Confirmation::new(study, n, goal, best, trials))
                .collect(),
        }
    }

    /// A word for programs, and a sentence.
    fn verdict(&self) -> (&'static str, String) {
        let names = |is_named: fn(&Confirmation) -> bool| {
            let named = self.targets.iter().filter(|target| is_named(target));
            Vec::from_iter(named.map(|named| format!("{:?}", named.target.name))).join(", ")
        };
        let (missed, doubtful) = (names(|t| t.is_missed()), names(|t| !t.is_confirmed()));
        if !missed.is_empty() {
            let text = format!(
                "No values in the ranges meet the targets: the best miss {missed}, so their ranges \
                 mean nothing. Widen the ranges, fit another key, or check the rigs and the units."
            );
            ("unmet", text)
        } else if !doubtful.is_empty() {
            let text = format!(
                "The confirming runs do not bear out the fit of {doubtful}, so distrust the ranges. \
                 Raise rounds, which keeps the runs made so far."
            );
            ("unconfirmed", text)
        } else {
            let is_loose = |(_, spread): &(_, Spread)| spread.pinning() != Pinning::Pinned;
            let rest = match (self.keys.iter().any(is_loose), self.trade_offs.is_empty()) {
                (true, _) => "but those do not pin every key down",
                (false, false) => "which limit every key, though some keys trade off",
                (false, true) => "which pin every key down",
            };
            ("met", format!("These values meet the targets, {rest}."))
        }
    }

    fn notes(&self) -> Vec<String> {
        let keys = self.keys.iter().filter_map(|(key, spread)| {
            Some(format!("{} {}", key.name, words(spread.pinning()).1?))
        });
        let pairs = self.trade_offs.iter().map(|([first, second], correlation)| {
            let amount = if *correlation < 0.0 { "less" } else { "more" };
            format!(
                "{first} and {second} trade off (correlation {correlation:.2}): more of one with \
                 {amount} of the other fits about as well. Use the best values together, and add a \
                 rig that tells them apart."
            )
        });
        let mut notes = Vec::from_iter(keys.chain(pairs));
        for Confirmation {
            target,
            is_steady,
            missing,
            ..
        } in &self.targets
        {
            let name = &target.name;
            if !is_steady {
                notes.push(format!(
                    "{name:?} is a mean that was steady in only half of the confirming runs, \
                 or fewer; give its scene a longer duration."
                ));
            }
            if *missing > 0 {
                notes.push(format!(
                    "{name:?} has no value in {missing} runs, which failed or had nothing to \
                 measure, and are left out."
                ));
            }
        }
        notes
    }

    pub fn as_text(&self) -> String {
        let span = |ends: [f64; 2]| ends.map(|end| significant(end, 4)).join(" to ");
        let keys = self.keys.iter().map(|(key, spread)| {
            [
                key.name.clone(),
                significant(key.at(spread.best), 4),
                span(spread.range.map(|end| key.at(end))),
                span(key.bounds),
                words(spread.pinning()).0.into(),
            ]
        });
        let targets = self.targets.iter().map(|found| {
            [
                found.target.name.clone(),
                with_error(found.target.value, found.target.uncertainty),
                with_error(found.predicted.0, found.predicted.1),
                with_error(found.confirmed.0, found.confirmed.1),
                format!("{:+.1}", found.deviations(found.confirmed)),
            ]
        });
        let keys = aligned(
            ["key", "best", "95% range", "searched", "finding"],
            keys.collect(),
        );
        let header = [
            "target",
            "measured",
            "fitted",
            "confirming runs",
            "deviations",
        ];
        let (targets, (word, explanation)) = (aligned(header, targets.collect()), self.verdict());
        let notes = String::from_iter(self.notes().iter().map(|note| format!("note: {note}\n")));
        format!("{keys}\n\n{targets}\n\n{notes}verdict: {word}. {explanation}")
    }

    pub fn as_json(&self) -> Value {
        let keys = self.keys.iter().map(|(key, spread)| {
            json!({
                "key": key.name,
                "best": key.at(spread.best),
                "range": spread.range.map(|end| key.at(end)),
                "searched": key.bounds,
                "finding": words(spread.pinning()).0,
            })
        });
        let targets = self.targets.iter().map(|found| {
            json!({
                "name": found.target.name,
                "value": found.target.value,
                "uncertainty": found.target.uncertainty,
                "fitted": found.predicted.0,
                "fitted_error": found.predicted.1,
                "confirmed": found.confirmed.0,
                "confirmed_error": found.confirmed.1,
                "deviations": found.deviations(found.confirmed),
            })
        });
        let pairs = self
            .trade_offs
            .iter()
            .map(|(keys, r)| json!({ "keys": keys, "correlation": r }));
        let (word, explanation) = self.verdict();
        json!({
            "verdict": word,
            "explanation": explanation,
            "keys": keys.collect::<Value>(),
            "trade_offs": pairs.collect::<Value>(),
            "targets": targets.collect::<Value>(),
            "notes": self.notes(),
        })
    }
}

/// The name of a finding, and what a note says of such a key.
fn words(pinning: Pinning) -> (&'static str, Option<&'static str>) {
    let (name, note) = match pinning {
        Pinning::Pinned => return ("pinned", None),
        Pinning::Free => (
            "not pinned",
            "is not pinned down: most of its range fits, and its best value means \
                 little. Add a target that depends on it.",
        ),
        Pinning::AtMin => (
            "at min",
            "is best at its min, so a lower value may fit better. Lower min, if the \
                 key can be lower.",
        ),
        Pinning::AtMax => (
            "at max",
            "is best at its max, so a higher value may fit better. Raise max, if the \
                 key can be higher.",
        ),
        Pinning::OpenBelow => (
            "open below",
            "is limited only from above: its range ends at min.",
        ),
        Pinning::OpenAbove => (
            "open above",
            "is limited only from below: its range ends at max.",
        ),
    };
    (name, Some(note))
}

/// A row for each trial: the keys, the seed, and what it gave for each target.
pub(super) fn write_trials(
    out: &mut impl Write,
    study: &Study,
    trials: &[Trial],
) -> io::Result<()> {
    let (keys, targets) = (study.keys.iter(), study.targets.iter());
    let names = (keys.map(|key| &*key.name).chain(["seed"])).chain(targets.map(|t| &*t.name));
    writeln!(out, "{}", Vec::from_iter(names.map(text_cell)).join(","))?;
    for trial in trials {
        for (key, &share) in study.keys.iter().zip(&trial.point) {
            write!(out, "{:?},", key.at(share))?;
        }
        let values = String::from_iter(trial.values.iter().map(|value| format!(",{value:?}")));
        writeln!(out, "{}{values}", trial.seed)?;
    }
    Ok(())
}
