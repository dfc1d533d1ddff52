//! `granum new` writes examples that run as they are and show what their comments promise.

use crate::common::crossing::{distance, pierces, run_beside_mesh};
use crate::common::examples::{example, run};
use crate::common::{GRAVITY, WorkFolder, assert_near, number};
use crate::helpers::{assert_contains, last_row};
use glam::{DAffine3, DVec3};

#[rustfmt::skip]
const NAMES: [&str; 31] = [
    "settle", "hopper", "drum", "silo", "chute", "mixer", "blade",
    "transfer", "mill", "screen", "triaxial", "simple-shear",
    "tablets", "pebbles", "oedometer", "rebound", "wet-heap", "caking", "winnower",
    "rocks", "forklift", "walker", "wheel", "crusher", "excavator",
    "packing", "shaker", "pebble-bed", "trench", "sedimentation",
    "calibration",
];

#[test]
fn every_listed_example_is_written_and_valid() {
    let work = WorkFolder::new("");
    let listing = work.granum("new").done().out;
    let listed = listing.lines().map(|line| line.split(' ').next().unwrap());
    assert_eq!(listed.collect::<Vec<_>>(), NAMES);
    for name in NAMES {
        let written = work.granum(&format!("new {name}")).done().out;
        let scene = written.lines().next().unwrap();
        let found = work.granum(&format!("check {scene} --json")).json();
        assert_eq!(found["warnings"].to_string(), "[]", "{name}");
        assert_eq!(found["initial_overlap"], 0.0, "{name}");
    }
}

#[test]
fn a_published_experiment_takes_any_size_from_its_least() {
    let work = WorkFolder::new("");
    for (name, least, published) in [
        ("packing", 100, 220),
        ("shaker", 200, 50_000),
        ("pebble-bed", 3000, 170_000),
        ("trench", 4000, 105_144),
        ("sedimentation", 100, 100_000),
    ] {
        (work.granum(&format!("new {name} --grains {}", least - 1)))
            .failed(2, &[&format!("from {least} "), &format!("for {published}")]);
        assert!(!work.path(name).exists());
        work.granum(&format!("new {name} --grains {least}")).done();
        let short = "--set duration=0.05 --set output.report=false --backend cpu";
        let run = format!("run {name}/{name}.toml {short}");
        work.granum(&run).done();
        let summary = work.read(&format!("{name}.out/summary.json"));
        let grains = format!("\"grains\": {least},");
        assert_contains(&summary, &[&grains, "\"accuracy_met\": true"]);

        (work.granum(&format!("new {name} large --grains published"))).done();
        let scene = work.read(&format!("large/{name}.toml"));
        let counts = scene.lines().filter_map(|l| l.strip_prefix("count = "));
        let counts = counts.map(|count| count.parse::<usize>().unwrap());
        assert_eq!(counts.sum::<usize>(), published);
    }
    (work.granum("new trench other --grains 1e4")).failed(2, &["\"1e4\"", "whole number"]);
    (work.granum("new drum --grains 100")).failed(2, &["one size", "packing, shaker"]);
}

#[test]
fn no_file_is_overwritten() {
    let work = WorkFolder::new("");
    work.write("hopper.stl", "mine");
    work.granum("new hopper .")
        .failed(2, &["hopper.stl exists"]);
    assert_eq!(work.read("hopper.stl"), "mine");
    assert!(!work.path("hopper.toml").exists());
    (work.granum("new drum hopper.stl")).failed(2, &["hopper.stl exists"]);
    work.granum("new hoper").failed(2, &["mean \"hopper\""]);
}

#[test]
fn examples_in_one_folder_share_the_schema_that_their_first_line_names() {
    let work = WorkFolder::new("");
    let schema = work.granum("schema").done().out;
    assert_eq!(schema, granum_io::scene_schema());
    for (name, written) in [
        ("drum", &["./drum.toml", "./scene.schema.json"][..]),
        ("silo", &["./silo.toml"]),
    ] {
        let listing = work.granum(&format!("new {name} .")).done().out;
        assert_eq!(listing.lines().collect::<Vec<_>>(), written);
        let scene = work.read(written[0]);
        assert!(scene.starts_with("#:schema ./scene.schema.json\n"));
        assert_eq!(work.read("scene.schema.json"), schema);
    }
    work.write("scene.schema.json", "{}");
    (work.granum("new rocks .")).failed(2, &["scene.schema.json exists", "granum schema >"]);
    assert_eq!(work.read("scene.schema.json"), "{}");
    assert!(!work.path("rocks.toml").exists());
}

/// Makes two tests of each function. A software GPU needs minutes for them, so `scripts/validate`
/// runs its half.
macro_rules! on_each_backend {
    ($($name:ident,)*) => {$(
        mod $name {
            #[test]
            fn on_the_cpu() {
                super::$name("cpu");
            }

            #[test]
            #[ignore = "a long run"]
            fn on_the_gpu() {
                super::$name("gpu");
            }
        }
    )*};
}

on_each_backend! {
    the_hopper_opens_at_rest_and_stops_when_empty,
    the_drum_lifts_its_bed_and_mixes_it,
    the_silo_holds_until_its_plug_goes,
    the_chute_passes_its_feed_and_wears,
    the_mixer_paddle_stirs_without_passing_through_a_granule,
    the_blade_meets_resistance_and_ends_the_run,
    the_transfer_point_delivers_its_feed,
    the_mill_draws_the_power_of_bonds_formula,
    the_screen_passes_nothing_larger_than_its_holes,
    the_triaxial_sample_holds_its_sides_and_dilates,
}

fn the_hopper_opens_at_rest_and_stops_when_empty(backend: &str) {
    let small = ["grains.charge.mass=0.6", "grains.charge.region.max.2=0.3"];
    let work = run("hopper", backend, &small);
    let summary = work.summary();
    let [settled, empty] = ["settled", "empty"].map(|e| number(&summary["events"], e));
    assert!(0.2 < settled && settled < empty, "{summary}");
    assert_eq!(summary["time"], empty);
    let rows = work.columns("series.csv", ["time", "outlet.mass", "truck.mass"]);
    assert!(rows.iter().all(|row| row[0] > settled || row[1] == 0.0));
    for mass in &rows.last().unwrap()[1..] {
        assert_near(*mass, number(&summary, "mass_inserted"), 1e-5);
    }
}

fn the_drum_lifts_its_bed_and_mixes_it(backend: &str) {
    let small = ["grains.0.count=100", "grains.1.count=100", "duration=2"];
    let work = run("drum", backend, &small);
    let rows = work.columns("series.csv", ["drum.ty", "drum.fz", "bed.mixing_index"]);
    let mean = |column: usize| rows[11..].iter().map(|row| row[column] / 10.0).sum::<f64>();
    let weight = GRAVITY * number(&work.summary(), "mass_present");
    assert_near(-mean(1), weight, 0.05);
    assert!(mean(0) < 0.0 && mean(2) > rows[0][2], "{rows:?}");
}

fn the_silo_holds_until_its_plug_goes(backend: &str) {
    let small = [
        "grains.beads.count=400",
        "grains.beads.region.max.2=0.07",
        "duration=1",
    ];
    let work = run("silo", backend, &small);
    for [time, mass] in work.columns("series.csv", ["time", "discharge.mass"]) {
        assert!(time > 0.65 || mass == 0.0, "{mass} kg at {time} s");
        assert!(time < 0.8 || mass > 0.3, "{mass} kg at {time} s");
    }
}

fn the_chute_passes_its_feed_and_wears(backend: &str) {
    let small = ["inserters.feed.mass_rate_tph=3.6", "duration=1.6"];
    let work = run("chute", backend, &small);
    let last = last_row(&work, ["feed.mass", "exit.mass"]);
    assert_near(last[0], 1.6, 0.1);
    assert!(last[1] > 0.3, "{last:?}");
    let wear = work.columns("wall_maps.csv", ["wear_load"]);
    assert_eq!(wear.len(), 280);
    assert!(wear.iter().filter(|[load]| *load > 0.0).count() > 30);
}

fn the_mixer_paddle_stirs_without_passing_through_a_granule(backend: &str) {
    let work = example("mixer");
    let small = (work.read("scene.toml").replace("mass = 3.0", "mass = 0.3"))
        .replace("mass = 2.4", "mass = 0.24")
        .replace("duration = 5.0", "duration = 1.0");
    work.write("scene.toml", &small);
    let angle = |time: f64| 1.5 * std::f64::consts::PI * (time - 0.4).max(0.0);
    let place = |t| DAffine3::from_rotation_z(angle(t)) * DAffine3::from_scale(DVec3::splat(1e-3));
    let touched = run_beside_mesh(&work, backend, &work.path("paddle.stl"), place);
    assert!(touched > 50, "{backend}: {touched}");
    let [torque] = last_row(&work, ["paddle.tz"]);
    assert!(torque < 0.0, "{backend}: {torque}");
}

fn the_blade_meets_resistance_and_ends_the_run(backend: &str) {
    let small = [
        "grains.bed.mass=1.5",
        "grains.bed.region={min=[0.27,-0.14,0],max=[0.5,0.14,0.05]}",
        // The edge comes down before the thin bed, and skims the floor.
        "walls.blade.position.2=0.137",
    ];
    let work = run("blade", backend, &small);
    let summary = work.summary();
    let settled = number(&summary["events"], "settled");
    assert_near(number(&summary, "time"), settled + 2.2, 1e-6);
    let draft = work.columns("series.csv", ["blade.fx"]);
    assert!(draft.iter().any(|[force]| *force < -1.0), "{draft:?}");
}

fn the_transfer_point_delivers_its_feed(backend: &str) {
    let work = run("transfer", backend, &["duration=4", "output.report=true"]);
    assert_near(3.6 * work.mean("delivered.mass_rate"), 200.0, 0.05);
    assert!(work.mean("spoon.wear_rate") > 0.0 && work.mean("hood.fx") > 0.0);
    let page = work.read("scene.out/report.html");
    assert_contains(&page, &["hood and spoon at 200 t/h", "Throughput", "Wear"]);
}

/// Bond's formula as Rowland and Kjos (1978) give it, for the power at the pinion.
fn the_mill_draws_the_power_of_bonds_formula(backend: &str) {
    let work = run(
        "mill",
        backend,
        &[
            "duration=8",
            "grains.0.diameter.min=0.12",
            "grains.0.diameter.max=0.145",
        ],
    );
    let (diameter, filling, speed) = (3.6_f64, 0.3, 0.75_f64);
    let slip = 1.0 - 0.1 / (9.0 - 10.0 * speed).exp2();
    let per_kg = 4.879 * diameter.powf(0.3) * (3.2 - 3.0 * filling) * speed * slip;
    let bond = per_kg * number(&work.summary(), "mass_present");
    assert_near(work.mean("shell.power"), bond, 0.15);
}

fn the_screen_passes_nothing_larger_than_its_holes(backend: &str) {
    let work = run("screen", backend, &["duration=6", "output.report=true"]);
    let [fines, coarse] =
        ["fines", "coarse"].map(|name| work.columns(&format!("{name}.grains.csv"), ["radius"]));
    let is_fine = |[radius]: &&[f64; 1]| *radius < 0.008 * 1.01;
    assert!(fines.len() > 200 && fines.iter().all(|row| is_fine(&row)));
    assert!(2 * coarse.iter().filter(is_fine).count() < coarse.len());
    // A stone that pegs in a hole is no nip, and pushes the deck to neither side.
    assert!(work.summary()["nips"] == 0 && work.mean("deck.fy").abs() < 0.1);
    assert_contains(&work.read("scene.out/report.html"), &["Cut size"]);
}

fn the_triaxial_sample_holds_its_sides_and_dilates(backend: &str) {
    let small = ["grains.0.count=200", "periodic.max=[0.06,0.06,0.07]"];
    let small = [
        &small[..],
        &["grains.0.region.max=[0.06,0.06,0.07]", "duration=0.4"],
    ]
    .concat();
    let work = run("triaxial", backend, &small);
    let stresses = work.columns("series.csv", ["cell_stress_xx", "cell_stress_zz"]);
    let mean = |axis: usize| {
        stresses[61..]
            .iter()
            .map(|row| row[axis] / 40.0)
            .sum::<f64>()
    };
    assert_near(mean(0), 100e3, 0.03);
    assert!(mean(1) > 2.0 * mean(0), "{stresses:?}");
    let lengths = ["cell_length_x", "cell_length_y", "cell_length_z"];
    let rows = work.columns("series.csv", lengths);
    let volume = |row: usize| rows[row].iter().product::<f64>();
    assert!(volume(100) > 1.01 * volume(50));
}

#[test]
fn the_crossing_check_tells_a_crossing_from_a_miss() {
    let triangle = [DVec3::ZERO, DVec3::X, DVec3::Y];
    let point = DVec3::new;
    for (from, to, crosses) in [
        (point(0.2, 0.2, 1.0), point(0.3, 0.2, -1.0), true),
        (point(0.5, 0.5, -1.0), point(0.5, 0.5, 1.0), true),
        (point(0.6, 0.6, 1.0), point(0.6, 0.6, -1.0), false),
        (point(0.2, 0.2, 2.0), point(0.2, 0.2, 1.0), false),
    ] {
        assert_eq!(pierces(from, to, &triangle), crosses, "{from} to {to}");
    }
    assert_eq!(distance(point(0.2, 0.2, -3.0), &triangle), 3.0);
    assert_eq!(distance(point(4.0, 0.0, 4.0), &triangle), 5.0);
}
