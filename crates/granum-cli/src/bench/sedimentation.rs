//! The `sedimentation` benchmark: how time falls with more ranks, and stays with more grains.

use std::time::Instant;

use granum_base::Ranks;
use granum_model::{Error, Method, Report, Result};
use granum_run::sedimentation::{DURATION, scene};
use serde_json::json;

use super::options::Options;
use crate::backend::Device;
use crate::console::{self, Failure, Outcome};
use crate::ranks;

const GRAINS: usize = 100_000;
const METHODS: [Method; 4] = [Method::Auto, Method::Pgj, Method::Apgd, Method::Ipm];
const HEADING: &str =
    "scaling  ranks     grains   seconds  efficiency  steps  iterations  ghosts  MB sent  MB held";

/// One run. Sums are over its ranks.
struct Trial {
    ranks: usize,
    grains: usize,
    /// Wall time of the steps alone, in s.
    seconds: f64,
    report: Report,
    contact_updates: f64,
    /// The mean over the steps.
    ghosts: f64,
    bytes_sent: f64,
    /// Of the solver's arrays, on the rank that has most.
    peak_bytes: f64,
    rebalances: u64,
    device: String,
}

/// Strong scaling gives the grains to 1, 2, 4 and so on of the ranks. Weak scaling gives each of
/// those its share of the last such run.
pub(super) fn bench(options: &Options, device: &Device) -> Outcome {
    let (all, grains) = (ranks::current(), options.grains.unwrap_or(GRAINS));
    let doubling = (0..).map(|power| 1 << power);
    let fewer = doubling.take_while(|&count| count < all.count());
    for method in methods(&options.methods)? {
        let run = |count: usize, grains: usize| {
            let ranks = all.first(count);
            let trial = ranks.map(|ranks| Trial::of(ranks, grains, method, options.steps, device));
            all.agree(trial.transpose()).map_err(Failure::Stepping)
        };
        let whole = run(all.count(), grains)?;
        if let Some(whole) = whole.as_ref().filter(|_| !options.json) {
            let (name, device) = (method.name(), &whole.device);
            console::print(format_args!(
                "sedimentation by {name} on {device}\n{HEADING}"
            ))?;
        }
        for scaling in ["strong", "weak"] {
            let share = |count: usize| match scaling {
                "strong" => grains,
                _ => (grains * count).div_ceil(all.count()),
            };
            let trials = fewer.clone().map(|count| run(count, share(count)));
            let trials: Vec<_> = trials.collect::<Outcome<_>>()?;
            let trials: Vec<_> = trials.iter().chain([&whole]).flatten().collect();
            for trial in &trials {
                let efficiency = trials[0].cost() / trial.cost();
                match options.json {
                    true => console::print(trial.as_json(scaling, method, efficiency))?,
                    false => console::print(trial.as_row(scaling, efficiency))?,
                }
            }
        }
        (whole.iter().flat_map(|trial| trial.report.warnings())).for_each(console::warn);
    }
    Ok(())
}

fn methods(names: &[String]) -> Result<Vec<Method>> {
    let method = |name: &String| {
        (METHODS.into_iter().find(|method| method.name() == name)).ok_or_else(|| {
            Error::input(
                format!("--methods names {name:?}, which sedimentation does not have"),
                "choose among auto, pgj, apgd and ipm",
            )
        })
    };
    match names {
        [] => Ok(vec![Method::Auto]),
        _ => names.iter().map(method).collect(),
    }
}

impl Trial {
    fn of(
        ranks: Ranks,
        grains: usize,
        method: Method,
        steps: Option<u64>,
        device: &Device,
    ) -> Result<Self> {
        ranks.agree(device.require_memory(grains / ranks.count()))?;
        let mut world = device.start(&scene(ranks.clone(), grains, method)?)?;
        let (start, sent_before) = (Instant::now(), ranks.traffic()[0]);
        let (mut report, mut ghosts) = (Report::default(), 0);
        while steps.map_or(world.time() < DURATION, |steps| report.steps() < steps) {
            report.merge(&world.step()?);
            ghosts += world.ghosts();
        }
        let seconds = start.elapsed().as_secs_f64();
        let sent = ranks.traffic()[0] - sent_before;
        let profile = world.profile().clone();
        Ok(Self {
            ranks: ranks.count(),
            grains,
            seconds: ranks.largest(seconds),
            contact_updates: ranks.sum(profile.contact_updates),
            ghosts: ranks.total(ghosts) as f64 / report.steps() as f64,
            bytes_sent: ranks.sum(sent as f64),
            peak_bytes: ranks.largest(profile.peak_bytes as f64),
            rebalances: profile.rebalances,
            device: device.describe(&*world),
            report,
        })
    }

    /// The seconds of one rank for one grain, which perfect scaling of either kind would keep.
    fn cost(&self) -> f64 {
        self.seconds * self.ranks as f64 / self.grains as f64
    }

    fn as_row(&self, scaling: &str, efficiency: f64) -> String {
        format!(
            "{scaling:7}  {:5}  {:9}  {:8.2}  {:9.0}%  {:5}  {:10}  {:5.1}%  {:7.1}  {:7.1}",
            self.ranks,
            self.grains,
            self.seconds,
            100.0 * efficiency,
            self.report.steps(),
            self.report.iterations(),
            100.0 * self.ghosts / self.grains as f64,
            self.bytes_sent / 1e6,
            self.peak_bytes / 1e6,
        )
    }

    fn as_json(&self, scaling: &str, method: Method, efficiency: f64) -> serde_json::Value {
        json!({
            "case": "sedimentation",
            "method": method.name(),
            "scaling": scaling,
            "ranks": self.ranks,
            "grains": self.grains,
            "stepping_seconds": self.seconds,
            "efficiency": efficiency,
            "steps": self.report.steps(),
            "iterations": self.report.iterations(),
            "contact_updates": self.contact_updates,
            "peak_overlap": self.report.peak_overlap(),
            "ghost_share": self.ghosts / self.grains as f64,
            "bytes_sent": self.bytes_sent,
            "peak_bytes": self.peak_bytes,
            "rebalances": self.rebalances,
        })
    }
}
