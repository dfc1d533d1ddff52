//! Feeding, events and measurements, as the files of a run show them, on both backends.

use std::collections::HashSet;
use std::f64::consts::PI;

use crate::common::{GRAVITY, WorkFolder, assert_near, gpu_in_long_runs, number};
use crate::helpers::{assert_contains, last_row};

/// A feed onto a tilted, shaking mesh. Grains slide off into a sink or, past it, out of the domain.
/// Every length is multiplied by `m` and every time by `s`.
fn plant(m: f64, s: f64) -> WorkFolder {
    let metres = |point: [f64; 3]| format!("{:?}", point.map(|x| x * m));
    let span = |min, max| format!("{{ min = {}, max = {} }}", metres(min), metres(max));
    let work = WorkFolder::new(&format!(
        "format = 1
         duration = {duration:?}
         domain = {domain}
         materials.ore = {{ density = 2500, friction = 0.3, restitution = 0.3, rolling_friction = 0.05, adhesion_energy = {adhesion:?} }}
         [[grains]]
         material = 'ore'
         radius = {radius:?}
         positions = [{peg}]
         fixed = true
         [[inserters]]
         name = 'feed'
         material = 'ore'
         region = {feed}
         radius = {{ type = 'uniform', by = 'mass', min = {finest:?}, max = {radius:?} }}
         mass_rate = {rate:?}
         total_count = 80
         velocity = [0, 0, {speed:?}]
         [[walls]]
         name = 'ramp'
         material = 'ore'
         shape = {{ type = 'mesh', file = 'ramp.obj', scale = {scale:?} }}
         rotation = {{ axis = [0, 1, 0], angle_deg = 30 }}
         motion = {{ oscillation = {{ amplitude = {amplitude}, frequency = {frequency:?} }}, from = 'fed' }}
         map = true
         [[sinks]]
         name = 'bin'
         region = {bin}
         [[probes]]
         name = 'level'
         type = 'flow'
         point = {level}
         normal = [0, 0, -1]
         [[events]]
         name = 'fed'
         when = {{ finished = 'feed' }}",
        duration = 0.7 * s,
        domain = span([-1.0, -1.0, -0.2], [1.0; 3]),
        adhesion = 0.2 * m * m * m / (s * s),
        radius = 0.01 * m,
        finest = 0.007 * m,
        peg = metres([0.05, 0.0, -0.025]),
        feed = span([-0.06, -0.06, 0.05], [0.02, 0.06, 0.12]),
        rate = 1.2 * m * m * m / s,
        speed = -0.5 * m / s,
        scale = 0.1 * m,
        amplitude = metres([0.0, 0.0, 0.001]),
        frequency = 15.0 / s,
        bin = span([-1.0, 0.0, -0.19], [1.0, 1.0, -0.12]),
        level = metres([0.0, 0.0, -0.1]),
    ));
    let square = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n";
    work.write("ramp.obj", square);
    work
}

fn mass(radius: f64) -> f64 {
    2500.0 * 4.0 / 3.0 * PI * radius.powi(3)
}

#[test]
fn inserted_mass_is_present_removed_or_escaped() {
    let work = plant(1.0, 1.0);
    for &backend in gpu_in_long_runs("a whole run of the plant") {
        let ended = work.run(backend, "").done();
        assert!(ended.err.contains("escaped from the domain"), "{ended:?}");
        let summary = work.summary();
        assert_eq!(summary["accuracy_met"], true, "{summary}");
        let of = |key: &str| number(&summary, key);
        let grains = work.columns("final.csv", ["id", "radius"]);
        let counts = [of("grains"), of("grains_removed"), of("grains_escaped")];
        assert!(counts.iter().all(|&count| count > 5.0), "{summary}");
        assert_eq!((counts.iter().sum(), of("grains_inserted")), (81.0, 81.0));
        assert_eq!(grains.len() as f64, of("grains"));
        // The ids rise, with gaps where grains have gone.
        assert!(grains.is_sorted_by(|a, b| a[0] < b[0]));
        assert!(grains.last().unwrap()[0] > of("grains"));

        let present: f64 = grains.iter().map(|&[_, radius]| mass(radius)).sum();
        assert_near(of("mass_present"), present, 1e-9);
        let gone = of("mass_removed") + of("mass_escaped");
        assert_near(of("mass_inserted"), present + gone, 1e-9);
        let [fed, binned, passed] = last_row(&work, ["feed.mass", "bin.mass", "level.mass"]);
        assert_near(fed + mass(0.01), of("mass_inserted"), 1e-9);
        assert_eq!(binned, of("mass_removed"));
        let below = work.columns("final.csv", ["z", "radius"]);
        let below: f64 = (below.iter().filter(|g| g[0] < -0.1).map(|g| mass(g[1]))).sum();
        assert_near(passed, gone + below, 1e-5);

        let rows = work.columns("series.csv", ["time", "bin.mass_rate"]);
        let integral = rows.array_windows().map(|[a, b]| (b[0] - a[0]) * b[1]);
        assert_near(integral.sum(), binned, 1e-9);
    }
}

#[test]
fn a_tiny_fast_copy_gives_the_same_counts_and_scaled_results() {
    let (m, s) = (1.0 / 1024.0, 1.0 / 32.0);
    let (kg, full, tiny) = (m * m * m, plant(1.0, 1.0), plant(m, s));
    let joule = kg * m * m / (s * s);
    for &backend in gpu_in_long_runs("two runs of the plant") {
        full.run(backend, "").done();
        tiny.run(backend, "").done();
        for key in ["steps", "grains", "grains_removed", "grains_escaped"] {
            assert_eq!(full.summary()[key], tiny.summary()[key], "{backend}: {key}");
        }
        for (file, column, unit) in [
            ("final.csv", "id", 1.0),
            ("final.csv", "x", m),
            ("final.csv", "radius", m),
            ("final.csv", "vz", m / s),
            ("final.csv", "wy", 1.0 / s),
            ("series.csv", "time", s),
            ("series.csv", "contacts", 1.0),
            ("series.csv", "kinetic_energy", joule),
            ("series.csv", "ramp.fz", joule / m),
            ("series.csv", "ramp.ty", joule),
            ("series.csv", "level.mass_rate", kg / s),
            ("wall_maps.csv", "pressure", joule / (m * m * m)),
            ("wall_maps.csv", "wear_load", joule),
        ] {
            let [full, tiny] = [&full, &tiny].map(|work| work.columns(file, [column]));
            assert_eq!(full.len(), tiny.len(), "{column}");
            assert!(full.iter().any(|[x]| *x != 0.0), "{column}");
            for ([full], [tiny]) in full.into_iter().zip(tiny) {
                assert_near(tiny / unit, full, 1e-12);
            }
        }
    }
}

#[test]
fn neither_output_nor_measuring_changes_the_motion_or_the_stop() {
    let work = plant(1.0, 1.0);
    let stop = "--set stop_at=fed --set events.fed.when={removed=0.05,sink='bin'}";
    for &backend in gpu_in_long_runs("several runs of the plant") {
        let end = |more: &str| {
            work.run(backend, &format!("{stop} {more}")).done();
            let summary = work.summary();
            assert_eq!(summary["time"], summary["events"]["fed"]);
            assert_eq!(last_row(&work, ["time"]), [number(&summary, "time")]);
            (number(&summary, "time"), work.read("scene.out/final.csv"))
        };
        let first = end("");
        assert!(first.0 < 0.7);
        for more in [
            "--set output.series_interval=1e-9",
            "--set output.series_interval=5 --set probes=[] --set walls.ramp.map=false",
            "--set output.contact_interval=0.013 --threads 2",
            "--set probes=[{name='all',type='region',region={min=[-1,-1,-1],max=[1,1,1]}}]",
        ] {
            assert!(end(more) == first, "{backend}: {more}");
        }
    }
}

#[test]
fn the_resolved_scene_repeats_the_run_and_held_grains_load_again() {
    let work = plant(1.0, 1.0);
    let changes = "--set duration=0.3 --set inserters.feed.locked_rotation=true";
    work.run("cpu", changes).done();
    (work.granum("run scene.out/scene.resolved.toml --backend cpu --out again")).done();
    for name in ["final.csv", "series.csv", "wall_maps.csv"] {
        assert!(work.read(&format!("again/{name}")) == work.read(&format!("scene.out/{name}")));
    }
    let chained = "--set duration=0.02 --set grains=[{file='again/final.csv'}]";
    work.run("cpu", &format!("{chained} --set inserters.feed.from=1"))
        .done();
    let grains = work.columns("final.csv", ["fixed", "locked_rotation", "z", "wy"]);
    assert!(grains.len() > 20 && grains[0][0] == 1.0);
    assert_near(grains[0][2], -0.025, 1e-6);
    for &[fixed, locked, _, spin] in &grains[1..] {
        assert_eq!([fixed, locked, spin], [0.0, 1.0, 0.0]);
    }
}

#[test]
fn returned_grains_keep_their_ids_and_sizes() {
    let work = plant(1.0, 1.0);
    let all = "--set sinks.bin.region.min.1=-1 --set inserters.feed.total_count=20";
    for &backend in gpu_in_long_runs("a plant that recirculates") {
        let sizes = |duration| {
            let flags = format!("{all} --set sinks.bin.return_to=feed --set duration={duration}");
            work.run(backend, &flags).done();
            let grains = work.columns("final.csv", ["id", "radius"]);
            HashSet::<_>::from_iter(grains.iter().map(|grain| grain.map(f64::to_bits)))
        };
        let (early, late) = (sizes(0.2), sizes(1.5));
        assert_eq!(early.len(), 21);
        assert!(late.len() > 10 && late.is_subset(&early), "{backend}");
        assert!(number(&work.summary(), "grains_removed") > 40.0);
    }
}

#[test]
fn a_shortfall_and_an_event_that_never_fires_are_warnings() {
    let work = plant(1.0, 1.0);
    let greedy = "--set inserters.feed.mass_rate=100 --set inserters.feed.total_count=9999";
    let ended = work.run("cpu", &format!("{greedy} --set duration=1"));
    let (messages, summary) = (ended.done().err, work.summary());
    for text in [messages, summary["warnings"].to_string()] {
        assert_contains(&text, &["shortfall: the inserter", "never fired"]);
    }
    assert!(summary["events"]["fed"].is_null() && summary["status"] == "done");
}

/// Two beads of 0.1 m, one on the other, on the first triangle of a bin and under a piston.
const STACK: &str = "format = 1
duration = 0.5
materials.glass = { density = 2500, friction = 0.4 }
grains = [{ material = 'glass', radius = 0.05, positions = [[0.25, 0.75, 0.05], [0.25, 0.75, 0.15]] }]
probes = [{ name = 'all', type = 'region', region = { min = [0, 0, 0], max = [1, 1, 0.2] } }]
output = { contact_interval = 0.25 }
[[walls]]
name = '=bin'
material = 'glass'
shape = { type = 'bin', min = [0, 0, 0], max = [1, 1, 1] }
map = true
[[walls]]
name = 'lid'
material = 'glass'
shape = { type = 'plane', point = [0, 0, 0.21], normal = [0, 0, -1] }
motion = { piston = { force = [0, 0, -30], mass = 2 } }
";

#[test]
fn a_loaded_stack_shows_in_contacts_probes_and_maps() {
    let work = WorkFolder::new(STACK);
    let (load, weight) = (30.0 + 2.0 * GRAVITY, mass(0.05) * GRAVITY);
    for &backend in gpu_in_long_runs("a stack under a piston") {
        work.run(backend, "").done();
        let [travel, lid] = last_row(&work, ["lid.travel", "lid.fz"]);
        assert_near(travel, 0.01, 0.05);
        assert_near(lid, load, 0.01);
        let bulk = [
            "all.solid_fraction",
            "all.coordination_number",
            "all.stress_zz",
        ];
        let [solid, coordination, stress] = last_row(&work, bulk);
        assert_near(solid, 2.0 * mass(0.05) / 2500.0 / 0.2, 0.01);
        assert_eq!(coordination, 2.0);
        assert_near(stress, load + weight, 0.01);

        let lists = work.read("scene.out/contacts.csv");
        let rows = Vec::from_iter(lists.lines().skip(1));
        let forces = work.columns("contacts.csv", ["z", "fz"]);
        assert_eq!(rows.len(), 6, "{lists}");
        let expected = [
            ("0.5,0,1,,", 0.1, -load - weight),
            ("0.5,0,,\"'=bin\",", 0.0, load + 2.0 * weight),
            ("0.5,1,,lid,", 0.2, -load),
        ];
        for (index, (start, height, force)) in (3..).zip(expected) {
            assert!(rows[index].starts_with(start), "{lists}");
            assert!((forces[index][0] - height).abs() < 1e-3, "{lists}");
            assert_near(forces[index][1], force, 0.01);
        }

        let map = work.columns("wall_maps.csv", ["area", "pressure"]);
        assert!(map.len() == 10 && map[1..].iter().all(|&[_, pressure]| pressure == 0.0));
        // The piston's blow makes up for the time of its fall.
        assert_near(map[0][0] * map[0][1], load + 2.0 * weight, 0.01);
        assert_contains(&work.read("scene.out/wall_maps.csv"), &["\n\"'=bin\",0,"]);
    }
    // Lists and maps of an earlier run must not pass for those of this one.
    work.run("cpu", "--set output={} --set walls.0.map=false")
        .done();
    assert!(!work.path("scene.out/contacts.csv").exists());
    assert!(!work.path("scene.out/wall_maps.csv").exists());
}

#[test]
fn a_shrinking_cell_reports_its_length() {
    let work = WorkFolder::new(
        "format = 1
         duration = 1
         gravity = [0, 0, 0]
         materials.glass = { density = 2500, friction = 0.4 }
         periodic = { axes = ['x', 'z'], min = [0, 0, 0], max = [0.2, 0, 0.1], strain_rate = [-0.5, 0, 0], until = 0.5 }
         grains = [{ material = 'glass', radius = 0.01, positions = [[0.1, 0, 0.05]], velocity = [0, 0, 0.27] }]",
    );
    for &backend in gpu_in_long_runs("1 s in a periodic cell") {
        work.run(backend, "").done();
        for [time, x, z] in work.columns("series.csv", ["time", "cell_length_x", "cell_length_z"]) {
            assert_near(x, 0.2 - 0.1 * time.min(0.5), 1e-6);
            assert_eq!(z, 0.1);
        }
        assert_near(work.columns("final.csv", ["z"])[0][0], 0.02, 1e-3);
    }
}
