//! Running the bundled examples.

use super::Study;

pub fn example(name: &str) -> Study {
    let study = Study::new("");
    study.granum(&format!("new {name} .")).done();
    study.write("scene.toml", &study.read(&format!("{name}.toml")));
    study
}

/// Runs an example with these overrides, and checks that nothing went amiss.
pub fn run(name: &str, backend: &str, overrides: &[&str]) -> Study {
    let study = example(name);
    let flags: String = overrides.iter().map(|o| format!("--set {o} ")).collect();
    let flags = format!("--set output.frame_interval=0 {flags}");
    study.run(backend, &flags).done();
    let summary = study.summary();
    assert_eq!(summary["warnings"].to_string(), "[]", "{name} on {backend}");
    assert_eq!(summary["accuracy_met"], true);
    study
}
