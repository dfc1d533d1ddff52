//! The means, logs and tables of a run, and the keys that ask for them.

use crate::checkpoint::runs::{assert_same_results, run_briefly};
use crate::common::{WorkFolder, assert_near, number};
use crate::helpers::{last_row, run_on_cpu};

/// Every measure, a pressure and both kinds of change.
const MEASURED: &str = include_str!("../fixtures/measured.toml");

#[test]
fn the_tables_of_a_run_agree_with_its_series() {
    let work = WorkFolder::new(MEASURED);
    run_on_cpu(&work, "").done();
    for name in ["out", "gate"] {
        let masses = work.columns(&format!("{name}.grains.csv"), ["mass"]);
        let [total] = last_row(&work, [&format!("{name}.mass")]);
        assert!(masses.len() > 10);
        assert_near(masses.iter().flatten().sum(), total, 1e-6);
    }
    let nodal = work.columns("wall_nodes.csv", ["fz"]);
    assert_near(nodal.iter().flatten().sum(), work.mean("belt.fz"), 0.02);
    let summary = work.summary();
    assert_near(number(&summary["means"]["belt.power"], "from"), 0.2, 0.03);
    assert!(work.mean("belt.power") > 0.0);
    assert_eq!(work.columns("section.csv", ["stress_zz"]).len(), 6);
    assert_eq!(work.columns("side.csv", ["pressure"]).len(), 4);
    assert!(work.columns("hits.csv", ["count"]).len() > 3);
}

#[test]
fn measures_and_control_go_on_bit_for_bit_from_each_checkpoint() {
    let sheared = include_str!("../../../../assets/scenes/simple-shear.toml")
        .replace("duration = 3.0", "duration = 0.3")
        .replace("count = 800", "count = 400");
    for scene in [MEASURED, &sheared] {
        let work = WorkFolder::new(scene);
        run_on_cpu(&work, "--threads 1 --out straight").done();
        let is_stopped = |_: &u32| run_briefly(&work) == granum_run::Status::Interrupted;
        assert!((0..).take_while(is_stopped).count() > 3);
        assert_same_results(&work, "straight", "scene.out");
    }
}

#[test]
#[ignore = "a long run"]
fn the_standard_error_of_a_drum_matches_the_scatter_of_its_seeds() {
    let work = WorkFolder::new(include_str!("../../../../assets/calibration/drum.toml"));
    let quiet = "--set output.frame_interval=0 --set output.report=false";
    let runs = (1..=10).map(|seed| {
        let seed = format!("--set grains.sample.seed={seed}");
        run_on_cpu(
            &work,
            &format!("--threads 1 --overwrite {quiet} {seed} --set duration=8"),
        )
        .done();
        let power = &work.summary()["means"]["drum.power"];
        (number(power, "mean"), number(power, "standard_error"))
    });
    let (means, errors): (Vec<_>, Vec<_>) = runs.unzip();
    let mean = means.iter().sum::<f64>() / 10.0;
    let scatter = (means.iter().map(|m| (m - mean).powi(2)).sum::<f64>() / 9.0).sqrt();
    let stated = (errors.iter().map(|error| error * error).sum::<f64>() / 10.0).sqrt();
    println!("the mean is {mean} W, its scatter {scatter} and its stated error {stated}");
    assert!((1.0 / 1.5..1.5).contains(&(stated / scatter)));
}

#[test]
fn a_bad_value_is_refused_before_anything_is_written() {
    for (right, wrong, words) in [
        (
            "average_from = 0.2",
            "average_from = -1",
            ["average_from", "-1"],
        ),
        (
            "average_from = 0.2",
            "average_from = 'soon'",
            ["soon", "event"],
        ),
        (
            "peak_window = 0.05",
            "peak_window = 0",
            ["peak_window", "is 0"],
        ),
        ("bins = 4", "bins = 0", ["bins", "is 0"]),
        ("bins = 4", "bins = 1e9", ["bins", "4096"]),
        ("[3, 1, 2]", "[3, 1]", ["cells", "needs 3"]),
        ("[3, 1, 2]", "[3000, 3000, 3000]", ["cells", "1048576"]),
        ("wall = \"bin\"", "wall = 'lid'", ["lid", "no finite area"]),
        ("wall = \"bin\"", "wall = 'bim'", ["bim", "did you mean"]),
        ("\"hits\"", "'Series'", ["Series", "share that file"]),
        ("\"hits\"", "'a/b'", ["a/b", "character"]),
        ("pressure = 500", "pressure = -500", ["pressure", "-500"]),
        ("friction = 0.2", "friction = -1", ["friction", "-1"]),
        ("at = 0.3", "at = nan", ["at", "NaN"]),
        ("\"undersize\"", "'fines'", ["fines", "undersize"]),
        (
            "max = [1, 0.08, 1]",
            "max = [1, 0.08, 1]\nshear_rate = 1",
            ["shear_rate", "three axes"],
        ),
    ] {
        assert!(MEASURED.contains(right), "{right}");
        let work = WorkFolder::new(&MEASURED.replace(right, wrong));
        run_on_cpu(&work, "").failed(2, &[words[0], words[1], "scene.toml:"]);
        assert!(!work.path("scene.out").exists());
    }
}
