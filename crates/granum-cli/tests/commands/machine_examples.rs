//! The examples with bodies do what they are for. A software GPU is slow, so the CPU runs them
//! whole, and the GPU must agree with it over their first steps.

use crate::common::examples::run;
use crate::common::{GRAVITY, WorkFolder, assert_near, number};
use glam::{DQuat, DVec3};

/// A shorter bed of coarser grains, as deep as the example's.
const SMALL_WHEEL: [&str; 4] = [
    "grains.bed.mass=5.85",
    "grains.bed.region.max.0=0.45",
    "periodic.max.0=0.45",
    "grains.bed.diameter={type='uniform',by='mass',min=0.016,max=0.02}",
];
const SMALL_EXCAVATOR: [&str; 1] =
    ["grains.bed.diameter={type='uniform',by='mass',min=0.028,max=0.034}"];
/// Three layers of three.
const FEW_ROCKS: [&str; 3] = [
    "bodies.block.positions=[[0.08,0,0.09],[0,0.08,0.23],[0.08,0,0.37]]",
    "bodies.slab.positions=[[-0.05,0.08,0.09],[-0.08,-0.04,0.23],[-0.05,0.08,0.37]]",
    "bodies.wedge.positions=[[-0.05,-0.08,0.09],[0.07,-0.06,0.23],[-0.05,-0.08,0.37]]",
];

/// The mean of a column over the rows after the time `from`.
fn mean(work: &WorkFolder, column: &str, from: f64) -> f64 {
    let mut rows = work.columns("series.csv", ["time", column]);
    rows.retain(|row| row[0] > from);
    rows.iter().map(|row| row[1]).sum::<f64>() / rows.len() as f64
}

/// A body's centre of mass and rotation in each row.
fn path(work: &WorkFolder, body: &str) -> Vec<(DVec3, DQuat)> {
    let names = ["x", "y", "z", "qx", "qy", "qz", "qw"].map(|end| format!("{body}.{end}"));
    let rows = work.columns("series.csv", names.each_ref().map(String::as_str));
    let pose = |row: &[f64; 7]| (DVec3::from_slice(row), DQuat::from_slice(&row[3..]));
    rows.iter().map(pose).collect()
}

#[test]
fn the_forklift_picks_up_the_pallet_and_carries_it_round_a_bend() {
    let work = run("forklift", "cpu", &[]);
    let summary = work.summary();
    assert_eq!(summary["bodies"], 8);
    assert_eq!(summary["joints"], 6);
    assert!(number(&summary, "peak_joint_error") < 1e-4, "{summary}");

    let (pallet, forks) = (path(&work, "pallet"), path(&work, "forks"));
    let (start, (end, turn)) = (pallet[0].0, pallet[pallet.len() - 1]);
    // Rows are 0.05 s apart. The forks go in for 2 s, and the load is aboard at 4 s.
    assert!(pallet[40].0.distance(start) < 1e-3, "{:?}", pallet[40]);
    assert!(end.z > start.z + 0.4 && end.y > 1.0, "{end}");
    assert!((turn * DVec3::X).y > 0.5, "{turn}");
    let aboard = |row: usize| forks[row].1.inverse() * (pallet[row].0 - forks[row].0);
    let slid = aboard(80).distance(aboard(pallet.len() - 1));
    assert!(slid < 0.005, "{slid}");

    // At rest, the lift holds the forks and the pallet along a mast that leans by 5°.
    let weight = (120.0 + 600.0 * 0.448) * GRAVITY * 5f64.to_radians().cos();
    assert_near(mean(&work, "lift.effort", 7.7), weight, 0.01);
}

#[test]
fn the_walker_goes_as_far_as_its_strides() {
    let work = run("walker", "cpu", &["duration=4"]);
    assert_eq!(work.summary()["steps"], 400);
    let trunk = path(&work, "trunk");
    // A leg of 0.15 m swings by 15° to each side, and each set of three strides once a second.
    let stride = 2.0 * 0.15 * 15f64.to_radians().sin();
    let end = trunk[trunk.len() - 1].0;
    assert_near(end.x, 8.0 * stride, 0.05);
    assert!(end.y.abs() < 0.05 * end.x, "{end}");
    for (center, turn) in trunk {
        assert!((center.z - 0.15).abs() < 0.005 && (turn * DVec3::Z).z > 0.999);
    }
}

#[test]
fn the_wheel_pulls_harder_and_sinks_deeper_with_more_slip() {
    let load = 5.0 * GRAVITY;
    let [rolling, slipping] = [2, 5].map(|speed| {
        let slip = format!("joints.axle.motor.speed={speed}");
        let overrides = [&SMALL_WHEEL[..], &[&slip, "duration=1"]].concat();
        let work = run("wheel", "cpu", &overrides);
        let [pull, support, hold, sinkage] =
            ["wheel.fx", "wheel.fz", "rail.effort", "heave.position"].map(|c| mean(&work, c, 0.4));
        assert_near(support, load, 0.05);
        // At a steady speed the carriage holds back what the wheel pulls.
        assert!((pull + hold).abs() < 0.01 * load, "{pull} against {hold}");
        assert!(0.0 < sinkage && sinkage < 0.06, "{sinkage}");
        [pull, sinkage]
    });
    let both = format!("{rolling:?} and {slipping:?}");
    assert!(slipping[0] > rolling[0].max(0.0) + 0.1 * load, "{both}");
    assert!(slipping[1] > rolling[1], "{both}");
}

#[test]
fn the_excavator_digs_and_its_bucket_carries_the_load() {
    // The arm holds still once the bucket is up.
    let hold = ["duration=3.8", "joints.slew.motor={position=0}"];
    let work = run("excavator", "cpu", &[&SMALL_EXCAVATOR[..], &hold].concat());
    let grains = work.columns("final.csv", ["z", "radius"]);
    let lifted = grains.iter().filter(|[z, _]| *z > 0.3);
    let volume = |[_, radius]: &[f64; 2]| 4.0 / 3.0 * std::f64::consts::PI * radius.powi(3);
    let mass = 2650.0 * lifted.map(volume).sum::<f64>();
    assert!(mass > 1.0, "{mass} kg");
    // The heap leans on the end of the stick.
    let load = mean(&work, "bucket.fz", 3.6) + mean(&work, "stick.fz", 3.6);
    assert_near(-load, mass * GRAVITY, 0.02);
    let draft = work.columns("series.csv", ["bucket.fx"]);
    assert!(draft.iter().any(|[force]| *force > mass * GRAVITY));
}

#[test]
fn the_rocks_come_to_rest_in_a_pile() {
    let work = run("rocks", "cpu", &[]);
    let found = work.granum("check scene.toml --json").json();
    let rocks = found["bodies"].as_array().unwrap();
    let weight: f64 = rocks.iter().map(|r| number(r, "mass") * GRAVITY).sum();
    assert_near(-mean(&work, "ground.fz", 2.5), weight, 0.01);
    // That of a fall through 0.01 mm.
    assert!(mean(&work, "kinetic_energy", 2.5) < 1e-5 * weight);
    let names = rocks.iter().map(|rock| rock["name"].as_str().unwrap());
    let heights = Vec::from_iter(names.map(|name| mean(&work, &format!("{name}.z"), 2.95)));
    assert!(heights.iter().all(|&z| z > 0.02), "{heights:?}");
    // No rock reaches farther than 0.085 m from its centre, so these lie on others.
    let on_others = heights.iter().filter(|&&z| z > 0.09).count();
    assert!(on_others >= 5, "{heights:?}");
}

/// Runs the start of an example on both backends, and compares where these bodies end, in m.
fn assert_agree(name: &str, overrides: &[&str], bodies: &[&str], within: f64) {
    let [cpu, gpu] = ["cpu", "gpu"].map(|backend| run(name, backend, overrides));
    for body in bodies {
        let (expected, found) = (path(&cpu, body), path(&gpu, body));
        let end = |path: &[(DVec3, DQuat)]| path[path.len() - 1].0;
        let moved = end(&expected).distance(expected[0].0);
        assert!(moved > 5.0 * within, "{body} moved only {moved}");
        let apart = end(&expected).distance(end(&found));
        assert!(apart < within, "{body}: {apart} m apart after {moved}");
    }
}

#[test]
#[ignore = "a long run"]
fn the_gpu_starts_the_examples_without_grains_as_the_cpu_does() {
    let rocks = [&FEW_ROCKS[..], &["duration=0.12"]].concat();
    assert_agree("rocks", &rocks, &["block_0", "slab_0", "wedge_2"], 1e-3);
    assert_agree("forklift", &["duration=0.3"], &["chassis", "forks"], 5e-4);
    assert_agree("walker", &["duration=0.4"], &["trunk", "leg_0"], 1e-3);
}

#[test]
#[ignore = "a long run"]
fn the_gpu_starts_the_examples_with_grains_as_the_cpu_does() {
    let wheel = [&SMALL_WHEEL[..], &["duration=0.15"]].concat();
    assert_agree("wheel", &wheel, &["wheel"], 3e-3);
    // The teeth go in. Later the motors stall, in a way that depends on single stones.
    let dive = "joints.ram.motor.position.keyframes=[[0,0.314],[0.2,0.28]]";
    let excavator = [&SMALL_EXCAVATOR[..], &[dive, "duration=0.11"]].concat();
    assert_agree("excavator", &excavator, &["bucket"], 3e-3);
}
