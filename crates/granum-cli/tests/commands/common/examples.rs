//! Running the bundled examples.

use super::WorkFolder;

pub fn example(name: &str) -> WorkFolder {
    let work = WorkFolder::new("");
    work.granum(&format!("new {name} .")).done();
    work.write("scene.toml", &work.read(&format!("{name}.toml")));
    work
}

/// Runs an example with these overrides, and checks that nothing went amiss.
pub fn run(name: &str, backend: &str, overrides: &[&str]) -> WorkFolder {
    let work = example(name);
    let flags: String = overrides.iter().map(|o| format!("--set {o} ")).collect();
    let flags = format!("--set output.frame_interval=0 {flags}");
    work.run(backend, &flags).done();
    let summary = work.summary();
    assert_eq!(summary["warnings"].to_string(), "[]", "{name} on {backend}");
    assert_eq!(summary["accuracy_met"], true);
    work
}
