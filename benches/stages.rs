//! The time of each stage in one step of a bed that is collapsing: `cargo bench --bench stages`.
//!
//! The GPU waits after each stage to time it, so its times include that wait.

use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use granum::{CpuWorld, GpuWorld, Result, Scene, World};
use granum_engine::{Backend, ProfileLevel, Stage};
use granum_run::settle;

/// The stretch of `settle` that is timed, in s: the lower half has landed and the upper falls.
const COLLAPSE: [f64; 2] = [0.15, 0.2];

/// The mean time of each stage in a step of the collapse, from a fresh world.
fn time_stages(mut world: impl Backend) -> Result<[Duration; Stage::ALL.len()]> {
    world.advance(COLLAPSE[0])?;
    let profile = &mut world.host_mut().profile;
    (profile.level, profile.stage_seconds) = (ProfileLevel::Times, Default::default());
    let steps = world.advance(COLLAPSE[1] - COLLAPSE[0])?.steps();
    Ok(world
        .host()
        .profile
        .stage_seconds
        .map(|seconds| Duration::from_secs_f64(seconds / steps as f64)))
}

fn bench<E: Backend>(criterion: &mut Criterion, start: impl Fn() -> Result<E>) {
    let mut group = criterion.benchmark_group(E::BACKEND);
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group
        .warm_up_time(Duration::from_millis(1))
        .measurement_time(Duration::from_secs(1));
    for stage in Stage::ALL {
        group.bench_function(stage.name(), |bencher| {
            bencher.iter_custom(|runs| {
                let run = |_| {
                    start()
                        .and_then(time_stages)
                        .unwrap_or_else(|error| panic!("{error}"))
                };
                (0..runs).map(run).map(|times| times[stage as usize]).sum()
            });
        });
    }
}

fn main() -> Result<()> {
    let scene: Scene = settle::scene(10, 10, 20, 1)?;
    let mut criterion = Criterion::default().configure_from_args();
    bench(&mut criterion, || CpuWorld::with_threads(&scene, 1));
    let gpu = granum::Gpu::open()?;
    bench(&mut criterion, || GpuWorld::on(&gpu, &scene));
    criterion.final_summary();
    Ok(())
}
