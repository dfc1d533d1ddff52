//! The commands under `mpirun`, with one to four ranks on this machine.
//!
//! Ranks wait for each other by polling, so these tests want the cores to themselves. `MPIRUN` names
//! another launcher, such as `mpirun.mpich` for a build with `MPICC=mpicc.mpich`.

#[allow(dead_code, reason = "most of it serves the tests without MPI")]
#[path = "commands/common/mod.rs"]
mod common;

use std::process::Command;

use common::{BEADS, CommandOutput, WorkFolder, assert_near, is_long_run, number};
use serde_json::Value;

const GRANUM: &str = env!("CARGO_BIN_EXE_granum");
const BENCH: &str = env!("CARGO_BIN_EXE_granum-bench");

/// Starts a program with these arguments on each number of ranks. A hang ends as a failure.
fn mpirun(work: &WorkFolder, programs: &[(usize, &str, &str)]) -> CommandOutput {
    let mut command = Command::new(std::env::var_os("MPIRUN").unwrap_or("mpirun".into()));
    // Unlike flags, these suit both Open MPI and MPICH.
    command.current_dir(work.path("")).envs([
        ("MPIEXEC_TIMEOUT", "240"),
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
        ("OMPI_MCA_pml", "ob1"),
        ("OMPI_MCA_btl", "self,vader"),
    ]);
    for (index, &(ranks, program, arguments)) in programs.iter().enumerate() {
        command.args((index > 0).then_some(":"));
        command.args(["-n", &ranks.to_string(), program]);
        command.args(arguments.split_whitespace());
    }
    CommandOutput::of(&mut command)
}

fn run(work: &WorkFolder, ranks: usize, more: &str) -> CommandOutput {
    let arguments = format!("run scene.toml --backend cpu --threads 1 {more}");
    mpirun(work, &[(ranks, GRANUM, &arguments)])
}

fn bench(ranks: usize, arguments: &str) -> CommandOutput {
    let arguments = format!("{arguments} --backend cpu --threads 1 --json");
    mpirun(&WorkFolder::new(""), &[(ranks, BENCH, &arguments)])
}

#[track_caller]
fn assert_one_message(ended: &CommandOutput, code: i32, words: &[&str]) {
    ended.failed(code, words);
    assert_eq!(ended.err.matches("error: ").count(), 1, "{}", ended.err);
}

#[test]
#[ignore = "a long run"]
fn settle_comes_to_rest_on_three_ranks() {
    let figures = bench(3, "settle").json();
    assert_eq!(figures["quality"], "draft", "{figures}");
    assert!((0.325..=0.340).contains(&number(&figures, "bed_height")));
    assert_near(number(&figures, "support_over_weight"), 1.0, 0.005);
}

#[test]
#[ignore = "a long run"]
fn the_silo_drains_at_its_reference_rate_on_two_ranks() {
    let figures = bench(2, "silo").json();
    assert_near(number(&figures, "mass_rate"), 15.1, 0.05);
    assert_eq!(figures["quality"], "met", "{figures}");
}

#[test]
fn a_tight_run_gives_the_serial_results_and_resumes_on_other_ranks() {
    let work = WorkFolder::new(&format!(
        "{BEADS}
         [solver]
         friction_law = 'relaxed'
         tolerance = 1e-6
         time_step = 0.002"
    ));
    let columns = ["id", "vx", "vy", "vz"];
    work.run("cpu", "--set duration=0.04").done();
    let serial = work.columns("final.csv", columns);
    let contacts = work.columns("series.csv", ["contacts"]);
    assert!(contacts.last().unwrap()[0] > 10.0);
    for [first, then] in [[4, 1], [1, 3], [2, 4]] {
        run(&work, first, "--overwrite --set duration=0.02").done();
        let ended = run(&work, then, "--resume --set duration=0.04").done();
        assert_eq!(ended.out.matches("simulated").count(), 1);
        assert_eq!(work.summary()["ranks"], then);
        let shared = work.columns("final.csv", columns);
        assert_eq!(shared.len(), serial.len());
        for (a, b) in serial.iter().flatten().zip(shared.iter().flatten()) {
            assert!((a - b).abs() < 1e-4, "{first} and {then} ranks: {a}, {b}");
        }
    }
}

#[cfg(feature = "mumps")]
#[test]
fn ranks_share_the_factorisation_of_the_direct_method() {
    let solver = "[solver]\nmethod = 'ipm-direct'\ntolerance = 1e-6\ntime_step = 0.002";
    let work = WorkFolder::new(&format!("{BEADS}\n{solver}"));
    // MUMPS polls, so more ranks than cores take a minute.
    let [serial, shared] = [1, 2 + usize::from(is_long_run())].map(|ranks| {
        run(&work, ranks, "--overwrite --set duration=0.04").done();
        let iterations = number(&work.summary(), "iterations");
        (
            work.columns("final.csv", ["id", "vx", "vy", "vz"]),
            iterations,
        )
    });
    assert_eq!(serial.0.len(), shared.0.len());
    for (a, b) in serial.0.iter().flatten().zip(shared.0.iter().flatten()) {
        assert!((a - b).abs() < 1e-4, "{a}, {b}");
    }
    assert!(serial.1 > 100.0);
    assert_near(shared.1, serial.1, 0.1);
}

/// A short pass of the example's wheel over a third of its bed.
#[test]
fn a_wheel_resumes_on_other_ranks_and_the_floor_carries_it() {
    let work = WorkFolder::new("");
    work.granum("new wheel .").done();
    std::fs::rename(work.path("wheel.toml"), work.path("scene.toml")).unwrap();
    let small = "--set grains.bed.mass=3.9 --set grains.bed.region.max=[0.3,0.065,0.1] \
                 --set periodic.max=[0.3,0.065,0]";
    run(&work, 2, &format!("{small} --set duration=0.15")).done();
    run(&work, 3, &format!("{small} --resume --set duration=0.25")).done();
    run(&work, 1, &format!("{small} --resume --set duration=0.35")).done();
    let rows = work.columns("series.csv", ["time", "rail.position", "floor.fz"]);
    for &[time, position, _] in &rows {
        assert!((position - 0.2 * time).abs() < 1e-4, "{time} {position}");
    }
    // Gravity's impulse has gone into the floor, but for the little that still sinks.
    let mean = rows[1..].iter().map(|row| -row[2]).sum::<f64>() / (rows.len() - 1) as f64;
    assert_near(mean, (3.9 + 5.0) * 9.81, 0.05);
}

#[test]
fn two_grains_collide_among_four_ranks() {
    let work = WorkFolder::new(
        "format = 1
         duration = 0.1
         gravity = [0, 0, 0]
         materials.glass = { density = 2500, friction = 0 }
         grains = [
             { material = 'glass', radius = 0.01, positions = [[0, 0, 0]], velocity = [1, 0, 0] },
             { material = 'glass', radius = 0.01, positions = [[0.05, 0, 0]] },
         ]",
    );
    run(&work, 4, "").done();
    let grains = work.columns("final.csv", ["id", "vx"]);
    assert_eq!(grains.len(), 2);
    for (&[id, speed], expected) in grains.iter().zip([0.0, 1.0]) {
        assert_eq!(id, expected);
        assert_near(speed, 0.5, 1e-3);
    }
}

#[test]
fn an_error_on_any_of_the_ranks_ends_all_with_one_message() {
    let work = WorkFolder::new(BEADS);
    let refused = run(&work, 3, "--set solver.method=pgs");
    assert_one_message(&refused, 2, &["3 ranks cannot share the method \"pgs\""]);

    // As if one machine lacked the file.
    let usual = "run scene.toml --backend cpu";
    let lost = "run lost.toml --backend cpu";
    let ended = mpirun(&work, &[(2, GRANUM, usual), (1, GRANUM, lost)]);
    assert_one_message(&ended, 2, &["lost.toml"]);

    // The others wait for these two in a collective that they never reach.
    let muddled = "run scene.toml --backend cpu --adapter card";
    let ended = mpirun(&work, &[(1, GRANUM, usual), (2, GRANUM, muddled)]);
    assert_one_message(&ended, 2, &["on rank 1 of 3", "--adapter"]);
}

#[test]
fn sedimentation_reports_both_scalings() {
    let ended = bench(4, "sedimentation --grains 4000 --steps 20").done();
    let rows = ended
        .out
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    let rows: Vec<Value> = rows.collect();
    let sizes = rows
        .iter()
        .map(|row| ["ranks", "grains"].map(|key| number(row, key) as u32));
    let expected = [
        [1, 4000],
        [2, 4000],
        [4, 4000],
        [1, 1000],
        [2, 2000],
        [4, 4000],
    ];
    assert!(sizes.eq(expected), "{}", ended.out);
    for row in &rows {
        let is_shared = row["ranks"] != 1;
        assert_eq!(number(row, "ghost_share") > 0.0, is_shared, "{row}");
        assert_eq!(number(row, "bytes_sent") > 0.0, is_shared, "{row}");
    }
}
