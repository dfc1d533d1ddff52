//! The `forklifts` benchmark: whether time grows in proportion to the number of machines.

use glam::DVec3;
use granum_model::{BodyId, Result, Scene};
use serde_json::json;

use super::machines::{Timing, example};
use super::options::Options;
use crate::backend::Device;
use crate::console::{self, Outcome};

/// As published, in s.
const TIME_STEP: f64 = 0.005;
const STEPS: u64 = 100;
/// Between neighbours, in m. All trucks make the same moves, so they never meet.
const SPACING: f64 = 5.0;
/// These start the example with its pallet aboard, and keep all four motors moving.
const AT_WORK: [&str; 6] = [
    "bodies.forks.position=[0, 0, 0.2]",
    "bodies.pallet.position=[1.1, 0, 0.16]",
    "joints.drive.motor.speed={ keyframes = [[0, 0], [0.5, 3.2]] }",
    "joints.steering.motor.position_deg={ mean = 15, amplitude = 15, frequency = 0.5, phase_deg = -90 }",
    "joints.tilt.motor.position_deg={ mean = 2, amplitude = 2, frequency = 0.5, phase_deg = -90 }",
    "joints.lift.motor.position={ mean = 0.15, amplitude = 0.15, frequency = 0.5, phase_deg = -90 }",
];
/// Trucks, and the ms a step of the solve and of collision detection.
const PUBLISHED: [(usize, [f64; 2]); 5] = [
    (1, [0.22, 0.1]),
    (400, [135.0, 39.0]),
    (800, [268.0, 79.0]),
    (1200, [396.0, 130.0]),
    (1600, [550.0, 200.0]),
];
const CREDIT: &str = "Tasora and Anitescu, with 20 iterations of projected Gauss-Jacobi on a \
                      2.17 GHz dual-core laptop, for a truck of other sizes and masses";
const HEADING: &str = "\
trucks   ms a step  µs a truck  sweeps  joint error   published ms: solve + collision";

pub(super) fn bench(options: &Options, device: &Device) -> Outcome {
    let step = format!("solver.time_step={TIME_STEP}");
    let file = example("forklift", &[&AT_WORK[..], &[&step]].concat())?;
    let seconds = options.steps.unwrap_or(STEPS) as f64 * TIME_STEP;
    for (index, &trucks) in options.trucks.iter().enumerate() {
        let scene = fleet(file.scene(), trucks)?;
        let timing = Timing::of(&scene, seconds, device)?;
        if options.json {
            console::print(figures(&scene, trucks, &timing))?;
            continue;
        }
        if index == 0 {
            let (device, steps) = (timing.device(), timing.report.steps());
            console::print(format_args!(
                "forklifts on {device}: the mean of {steps} steps of {TIME_STEP} s\n\
                 published by {CREDIT}\n{HEADING}"
            ))?;
        }
        console::print(row(trucks, &timing))?;
    }
    Ok(())
}

/// The bodies and joints of `single`, this many times, in a square on its floor.
fn fleet(single: &Scene, trucks: usize) -> Result<Scene> {
    let (mut scene, side) = (single.clone(), (trucks as f64).sqrt().ceil() as usize);
    for truck in 1..trucks {
        let offset = SPACING * DVec3::new((truck % side) as f64, (truck / side) as f64, 0.0);
        let renamed = |name: &str| format!("{name} {truck}");
        let copies = (single.bodies().iter()).map(|body| body.copy(renamed(body.name()), offset));
        let ids = copies.map(|body| scene.add_body(body));
        let ids: Vec<BodyId> = ids.collect::<Result<_>>()?;
        for joint in single.joints() {
            let (body, other) = joint.bodies();
            let bodies = (ids[body.index()], other.map(|other| ids[other.index()]));
            scene.add_joint(joint.copy(renamed(joint.name()), bodies, offset))?;
        }
    }
    Ok(scene)
}

fn published(trucks: usize) -> Option<[f64; 2]> {
    let entry = PUBLISHED.iter().find(|(count, _)| *count == trucks);
    entry.map(|&(_, times)| times)
}

fn microseconds_per_truck(trucks: usize, timing: &Timing) -> f64 {
    1e3 * timing.ms_per_step() / trucks as f64
}

fn row(trucks: usize, timing: &Timing) -> String {
    let theirs = published(trucks).map(|[solve, collision]| format!("   {solve} + {collision}"));
    format!(
        "{trucks:6}  {:10.3}  {:10.1}  {:6.1}  {:>11}{}",
        timing.ms_per_step(),
        microseconds_per_truck(trucks, timing),
        timing.sweeps_per_step(),
        console::millimetres(timing.report.peak_joint_error()),
        theirs.unwrap_or_default()
    )
}

fn figures(scene: &Scene, trucks: usize, timing: &Timing) -> serde_json::Value {
    let theirs = published(trucks).map(
        |[solve, collision]| json!({ "solve_ms": solve, "collision_ms": collision, "by": CREDIT }),
    );
    let mut figures = timing.as_json("forklifts");
    figures["trucks"] = trucks.into();
    figures["bodies"] = scene.bodies().len().into();
    figures["joints"] = scene.joints().len().into();
    figures["microseconds_per_truck"] = microseconds_per_truck(trucks, timing).into();
    figures["published"] = theirs.into();
    figures
}
