//! The `solvers` benchmark: every method on one step of each resting pile.

use std::time::Duration;

use granum_ccp::Method;
use granum_engine::World;
use granum_io::fclib::refusal;
use granum_model::{Result, Scene};
use granum_run::solvers::{Pile, Trial, write_histories};
use serde_json::json;

use super::options::Options;
use crate::console::{self, Outcome};

pub(super) fn bench(options: &Options) -> Outcome {
    let (device, threads) = (options.backend.open_cpu()?, options.backend.threads());
    if options.steps.is_some() || options.final_state.is_some() {
        console::say("--steps and --final are not used in solvers");
    }
    device.require_memory(options.grains.unwrap_or(0))?;
    let start = |scene: &Scene| -> Result<Box<dyn World>> { Ok(device.start(scene)?) };
    let named = options.methods.iter().map(|name| name.parse());
    let mut methods: Vec<Method> = named.collect::<Result<_, _>>().map_err(refusal)?;
    if methods.is_empty() {
        methods.extend(Method::ALL);
    }
    let mut trials = Vec::new();
    for pile in Pile::chosen(options.grains)? {
        console::say(format_args!("{}: settling", pile.name));
        let problem = pile.problem(&start)?;
        for &method in &methods {
            let settings = Trial::budgeted(method, Duration::from_secs(options.budget));
            match Trial::run(&problem, settings, threads) {
                Ok(trial) => {
                    print(&pile, &trial, options.json)?;
                    trials.push(trial);
                }
                // A pile that is too large for one method still compares the others.
                Err(error) => console::warn(error),
            }
        }
    }
    if let Some(path) = &options.history {
        write_histories(path, &trials)?;
    }
    Ok(())
}

fn print(pile: &Pile, trial: &Trial, as_json: bool) -> Outcome {
    if as_json {
        let mut figures = trial.as_json();
        figures["case"] = json!("solvers");
        figures["pile"] = json!(pile.name);
        return console::print(figures);
    }
    let mut rows = trial.as_rows();
    rows.insert(0, ("pile", pile.name.clone()));
    console::print_rows(&rows)?;
    console::print("")
}
