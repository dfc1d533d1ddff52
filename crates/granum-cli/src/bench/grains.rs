//! Running and timing one case of grains.

use granum_engine::{Profile, ProfileLevel};
use granum_io::results::write_grains;
use granum_run::flow::all_grains;

use super::cases::{Case, Plan, Trial};
use super::figures::Figures;
use super::options::Options;
use crate::backend::{Device, Profiled};
use crate::console::{self, Failure, Outcome};

/// Runs a case with about this many grains, and prints its figures.
pub(super) fn run_grains(
    case: Case,
    grains: Option<usize>,
    options: &Options,
    device: &Device,
) -> Outcome<Figures> {
    device.require_memory(grains.unwrap_or(0))?;
    let (name, plan) = (case.name(), case.plan(grains, options.steps)?);
    let bandwidth = match device {
        Device::Gpu(gpu) => Some(granum_gpu::copy_bandwidth(gpu)?),
        Device::Cpu { .. } => None,
    };
    let scene = &plan.scene;

    // Timing the stages makes a GPU wait after each, so there it gets a run of its own.
    let needs_second_run = matches!(device, Device::Gpu(_)) && !options.no_stages;
    let mut world = device.start(scene)?;
    if !needs_second_run && !options.no_stages {
        world.profile().level = ProfileLevel::Times;
    }
    let (count, description) = (scene.grain_count(), device.describe(&*world));
    console::say(format_args!("{name}: {count} grains on {description}"));
    let (trial, mut profile) = measure(&mut *world, &plan)?;
    let grains = all_grains(&mut *world, scene).map_err(Failure::Stepping)?;
    let (backend, adapter) = (world.backend(), world.adapter());
    drop(world);
    if needs_second_run {
        console::say(format_args!("{name}: again, to time the stages"));
        let mut world = device.start(scene)?;
        world.profile().level = ProfileLevel::Times;
        let (_, timed) = measure(&mut *world, &plan)?;
        profile.stage_seconds = timed.stage_seconds;
        profile.kernel_seconds = timed.kernel_seconds;
    }

    trial.report.warnings().iter().for_each(console::warn);
    let figures = Figures {
        case: name,
        backend,
        adapter,
        is_software: device.is_software(),
        has_stages: !options.no_stages,
        grains: count,
        lattice: plan.lattice,
        bandwidth,
        trial,
        profile,
    };
    match options.json {
        true => console::print(figures.as_json())?,
        false => console::print_rows(&figures.as_rows())?,
    }
    if let Some(path) = (options.final_state.as_ref()).filter(|_| scene.ranks().is_first()) {
        write_grains(path, &grains, scene)?;
    }
    Ok(figures)
}

/// Runs `plan`, and counts its work on all ranks.
fn measure(world: &mut dyn Profiled, plan: &Plan) -> Outcome<(Trial, Profile)> {
    let before = world.profile().clone();
    let trial = plan.run(world).map_err(Failure::Stepping)?;
    let mut profile = world.profile().clone();
    profile.dispatches -= before.dispatches;
    profile.readbacks -= before.readbacks;
    let ranks = plan.scene.ranks();
    profile.contact_updates = ranks.sum(profile.contact_updates);
    profile.sweep_bytes = ranks.sum(profile.sweep_bytes);
    profile.peak_bytes = ranks.fold(profile.peak_bytes, |a, b| a + b);
    Ok((trial, profile))
}
