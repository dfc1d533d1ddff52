//! The `solvers` benchmark: every method on one step of each resting pile.

use std::time::Duration;

use granum_engine::{ProfileLevel, Stage, World};
use granum_io::fclib::refusal;
use granum_model::{ErrorKind, Method, Result, Scene};
use granum_run::solvers::{Pile, Trial, write_histories};
use granum_run::step_problem;
use serde_json::json;

use super::options::Options;
use crate::backend::Device;
use crate::console::{self, Outcome};

/// Enough that the cold cache of the first does not count.
const TIMED_SWEEPS: u32 = 1000;

pub(super) fn bench(options: &Options) -> Outcome {
    let (device, threads) = (options.backend.open_cpu()?, options.backend.threads());
    if options.steps.is_some() || options.final_state.is_some() {
        console::say("--steps and --final are not used in solvers");
    }
    device.require_memory(options.sediment.or(options.grains).unwrap_or(0))?;
    let start = |scene: &Scene| -> Result<Box<dyn World>> { Ok(device.start(scene)?) };
    let named = options.methods.iter().map(|name| name.parse());
    let mut methods: Vec<granum_ccp::Method> = named.collect::<Result<_, _>>().map_err(refusal)?;
    if methods.is_empty() {
        methods.extend(granum_ccp::Method::ALL);
    }
    let mut trials = Vec::new();
    let piles = match options.sediment {
        Some(grains) => vec![Pile::sediment(grains)?],
        None => Pile::chosen(options.grains)?,
    };
    for pile in piles {
        console::say(format_args!("{}: settling", pile.name));
        let settled = pile.settled(&start)?;
        let (_, problem) = step_problem(&mut *start(&settled)?)?;
        for &method in &methods {
            let mut settings = Trial::budgeted(method, Duration::from_secs(options.budget));
            settings.tolerance = options.tolerance.unwrap_or(settings.tolerance);
            settings.measures_optimality = options.optimality;
            match Trial::run(&problem, settings, threads) {
                Ok(trial) => {
                    let of_auto =
                        |own| nanoseconds_of_auto(&device, &settled).map(|auto| [own, auto]);
                    let costs = trial.nanoseconds_per_update().map(of_auto).transpose()?;
                    print(&pile, &trial, costs, options.json)?;
                    trials.push(trial);
                }
                // A pile that is too large for one method still compares the others.
                Err(error) if error.kind() == ErrorKind::TooLarge => console::warn(error),
                Err(error) => return Err(error.into()),
            }
        }
    }
    if let Some(path) = &options.history {
        write_histories(path, &trials)?;
    }
    Ok(())
}

/// The wall time in which a sweep of `auto` updates one contact of a `settled` pile.
fn nanoseconds_of_auto(device: &Device, settled: &Scene) -> Result<f64> {
    let mut scene = settled.clone();
    let solver = scene.solver().clone().with_method(Method::Auto);
    scene.set_solver(
        solver
            .with_tolerance(1e-30)
            .with_max_iterations(TIMED_SWEEPS),
    )?;
    let mut world = device.start(&scene)?;
    world.profile().level = ProfileLevel::Times;
    world.step()?;
    let profile = world.profile();
    Ok(1e9 * profile.stage_seconds[Stage::Sweep as usize] / profile.contact_updates)
}

/// `costs` are the nanoseconds of an update under the trial's method and under `auto`.
fn print(pile: &Pile, trial: &Trial, costs: Option<[f64; 2]>, as_json: bool) -> Outcome {
    if as_json {
        let mut figures = trial.as_json();
        figures["case"] = json!("solvers");
        figures["pile"] = json!(pile.name);
        if let Some([own, auto]) = costs {
            figures["nanoseconds_per_update"] = json!(own);
            figures["nanoseconds_per_update_of_auto"] = json!(auto);
        }
        return console::print(figures);
    }
    let mut rows = trial.as_rows();
    rows.insert(0, ("pile", pile.name.clone()));
    rows.extend(costs.map(|[own, auto]| {
        let ratio = own / auto;
        (
            "cost",
            format!("{own:.1} ns a contact and iteration, {ratio:.1} times auto's {auto:.1}"),
        )
    }));
    console::print_rows(&rows)?;
    console::print("")
}
