//! How the work is cut up never changes a bit of the result.

use granum::{CpuWorld, Grain, Report, Scene, World};
use granum_engine::ProfileLevel;
use granum_gpu::{Tuning, tuned};

use crate::common::*;

const DURATION: f64 = 0.06;

fn outcome(world: &mut dyn World) -> (Report, Vec<Grain>) {
    let report = world.advance(DURATION).unwrap();
    assert!(report.steps() > 10 && report.contacts() > 100);
    (report, world.grains().unwrap())
}

pub fn batched(batch: Option<(u32, u32)>) -> Tuning {
    Tuning { batch, ..tuning() }
}

fn on_gpu(scene: &Scene, tuning: Tuning) -> (Report, Vec<Grain>) {
    outcome(&mut tuned(gpu(), scene, tuning).unwrap())
}

#[test]
fn threads_change_nothing() {
    let scene = agitated_bed(16, 1);
    let run = |threads| outcome(&mut CpuWorld::with_threads(&scene, threads).unwrap());
    let first = run(1);
    for threads in [1, 2, 5] {
        assert!(run(threads) == first, "{threads} threads");
    }
}

#[test]
fn batches_and_room_change_nothing() {
    let (scene, usual) = (agitated_bed(7, 1), tuning());
    let first = on_gpu(&scene, usual);
    let other_kernels = Tuning {
        subgroups: false,
        uniform_buffers: false,
        specialises: false,
        ..usual
    };
    let other_kernels = Backends::GpuInLongRuns("kernels of its own")
        .has_gpu()
        .then_some(other_kernels);
    for tuning in [
        usual,
        batched(Some((1, 1))),
        batched(Some((5, 3))),
        batched(Some((32, 50))),
        Tuning {
            pairs_per_grain: 0.0,
            headroom: 0.0,
            ..usual
        },
        Tuning {
            pairs_per_grain: 40.0,
            ..usual
        },
    ]
    .into_iter()
    .chain(other_kernels)
    {
        assert!(on_gpu(&scene, tuning) == first, "{tuning:?}");
    }
}

#[test]
fn bindings_of_96_kib_change_nothing() {
    // The rows of its 3,500 pairs and more need a second binding, as do the grains in the sort.
    let scene = agitated_bed(10, 1);
    let paged = Tuning {
        binding_bytes: 96 << 10,
        ..tuning()
    };
    assert!(on_gpu(&scene, paged) == on_gpu(&scene, tuning()));
}

#[test]
fn pausing_and_watching_change_nothing() {
    let scene = agitated_bed(8, 1);
    for (mut straight, mut paused) in both(&scene).zip(both(&scene)) {
        let mut report = Report::default();
        paused.profile().level = ProfileLevel::Times;
        while paused.time() < DURATION {
            report.merge(
                &paused
                    .advance_toward(DURATION, paused.time() + 0.0037)
                    .unwrap(),
            );
            paused.grains().unwrap();
        }
        let (expected, grains) = outcome(&mut *straight);
        assert_eq!(report.iterations(), expected.iterations());
        assert!(paused.grains().unwrap() == grains);
    }
}
