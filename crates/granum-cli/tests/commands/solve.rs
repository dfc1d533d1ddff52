//! `granum solve` and `granum-bench solvers` report how each solve ended, in output and exit code.

use std::fs;

use crate::common::{WorkFolder, assert_near, bench, checkout, number};

fn work() -> WorkFolder {
    let work = WorkFolder::new("");
    let fixture = checkout().join("crates/granum-io/tests/fixtures/local.hdf5");
    fs::copy(fixture, work.path("problem.hdf5")).unwrap();
    work
}

#[test]
fn two_methods_find_one_optimum_and_write_their_history() {
    let work = work();
    let [sweeps, interior] = ["pgs", "ipm-direct"].map(|method| {
        let arguments = format!("solve problem.hdf5 --method {method} --history h.csv --json");
        let figures = work.granum(&arguments).json();
        assert_eq!(figures["status"], "converged");
        assert!(number(&figures, "residual") <= 1e-6);
        let lines = work.read("h.csv").lines().count();
        assert_eq!(figures["iterations"], lines - 1);
        -number(&figures, "objective")
    });
    assert_near(sweeps, interior, 1e-5);
}

#[test]
fn a_smaller_omega_or_lambda_takes_more_sweeps() {
    let work = work();
    let [plain, timid, damped] =
        ["--omega 0.4", "--omega 0.1", "--omega 0.4 --lambda 0.25"].map(|flags| {
            let arguments = format!("solve problem.hdf5 --method pgs --json {flags}");
            number(&work.granum(&arguments).json(), "iterations")
        });
    assert!(2.0 * plain < timid.min(damped), "{plain} {timid} {damped}");
}

#[test]
fn stopping_short_warns_or_fails() {
    let work = work();
    for (method, code, word) in [("pgj", 0, "warning: "), ("ipm", 1, "error: ")] {
        let arguments = format!("solve problem.hdf5 --method {method} --max-iterations 1 --json");
        let ended = work.granum(&arguments);
        assert_eq!(ended.code, Some(code));
        assert!(ended.out.contains("out-of-iterations") && ended.err.contains(word));
    }
}

#[test]
fn bad_input_is_refused() {
    let work = work();
    work.write("text.hdf5", "x, y, z");
    for (arguments, code, words) in [
        ("text.hdf5 --method pgs", 2, "as HDF5"),
        ("problem.hdf5 --method newton", 2, "choose one of pgj"),
        ("problem.hdf5 --method ipm --omega 1", 2, "takes no --omega"),
        ("problem.hdf5 --method pgs --lambda 2", 2, "at most 1"),
        ("problem.hdf5 --method pgs --tolerance=-1", 2, "is -1"),
    ] {
        work.granum(&format!("solve {arguments}"))
            .failed(code, &[words]);
    }
}

#[test]
fn the_benchmark_runs_on_the_cpu_only() {
    let figures = bench("solvers --grains 8 --methods ipm --json").json();
    assert_eq!(figures["method"], "ipm");
    assert_eq!(figures["status"], "converged");
    bench("solvers --grains 8 --backend gpu").failed(2, &["only on the CPU"]);
}
