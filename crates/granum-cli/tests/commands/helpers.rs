//! What only the tests without MPI share. `with_mpi.rs` also includes `common`.

use crate::common::{CommandOutput, WorkFolder};

#[track_caller]
pub fn assert_contains(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in: {text}");
    }
}

/// Runs the scene on the CPU. Unlike [`WorkFolder::run`], it adds no other flag.
pub fn run_on_cpu(work: &WorkFolder, flags: &str) -> CommandOutput {
    work.granum(&format!("run scene.toml --backend cpu {flags}"))
}

/// These columns of the last row of the series.
pub fn last_row<const N: usize>(work: &WorkFolder, names: [&str; N]) -> [f64; N] {
    *work.columns("series.csv", names).last().unwrap()
}

/// `name` is that of a signal, such as `TERM`.
#[cfg(unix)]
pub fn send_signal(child: &std::process::Child, name: &str) {
    let kill = format!("kill -{name} {}", child.id());
    CommandOutput::of(std::process::Command::new("sh").args(["-c", &kill]));
}
