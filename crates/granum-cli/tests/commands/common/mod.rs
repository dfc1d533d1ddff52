//! Running the commands in a scratch folder, and judging a bed from the files that they write.

pub mod crossing;
pub mod examples;

use std::f64::consts::PI;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// `gpu` fails without an adapter, so no test of it can pass on the CPU backend.
pub const BACKENDS: [&str; 2] = ["cpu", "gpu"];

/// Whether this is a run of `scripts/validate`.
pub fn is_long_run() -> bool {
    std::env::var_os("GRANUM_LONG_RUNS").is_some()
}

/// The CPU, and the GPU only under `scripts/validate`. `why` says what takes a software GPU long.
pub fn gpu_in_long_runs(why: &str) -> &'static [&'static str] {
    if is_long_run() {
        return &BACKENDS;
    }
    println!("no GPU in a short run: {why}");
    &["cpu"]
}

pub const GRAVITY: f64 = 9.81;

/// 150 beads above the floor of a bin.
pub const BEADS: &str = "format = 1
duration = 0.15
[materials.glass]
density = 2500
friction = 0.4
[[grains]]
material = 'glass'
count = 150
region = { min = [0, 0, 0], max = [0.12, 0.12, 0.15] }
radius = { type = 'uniform', by = 'count', min = 0.009, max = 0.011 }
[[walls]]
name = 'bin'
material = 'glass'
shape = { type = 'bin', min = [0, 0, 0], max = [0.12, 0.12, 0.3] }
";

pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// What a command printed, and its exit code.
#[derive(Debug)]
pub struct CommandOutput {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl CommandOutput {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn done(self) -> Self {
        assert_eq!(self.code, Some(0), "{}", self.err);
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.done().out).unwrap()
    }

    /// Checks for an error that says all of `words` and gives a way out.
    #[track_caller]
    pub fn failed(&self, code: i32, words: &[&str]) {
        assert_eq!((self.code, &*self.out), (Some(code), ""), "{}", self.err);
        for word in words.iter().chain(&["error: ", "\nhelp: "]) {
            assert!(self.err.contains(word), "no {word:?} in: {}", self.err);
        }
    }
}

/// `granum-bench` with these arguments, which are split at spaces.
pub fn bench(arguments: &str) -> CommandOutput {
    let mut command = Command::new(env!("CARGO_BIN_EXE_granum-bench"));
    CommandOutput::of(command.args(arguments.split_whitespace()))
}

/// A working folder that holds `scene.toml`.
pub struct WorkFolder(TempDir);

impl WorkFolder {
    pub fn new(scene: &str) -> Self {
        let work = Self(TempDir::new().unwrap());
        work.write("scene.toml", scene);
        work
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `granum` with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_granum"));
        command.current_dir(self.0.path());
        command.args(arguments.split_whitespace());
        command
    }

    /// The same after a shell's command, such as `ulimit`.
    pub fn in_shell(&self, first: &str, arguments: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.current_dir(self.0.path());
        shell.args([
            "-c",
            &format!("{first}; exec \"$0\" {arguments}"),
            env!("CARGO_BIN_EXE_granum"),
        ]);
        shell
    }

    pub fn granum(&self, arguments: &str) -> CommandOutput {
        CommandOutput::of(&mut self.command(arguments))
    }

    /// Runs the scene into `scene.out`, in place of any earlier run. It saves the time of a report.
    pub fn run(&self, backend: &str, more: &str) -> CommandOutput {
        self.granum(&format!(
            "run scene.toml --overwrite --backend {backend} --set output.report=false {more}"
        ))
    }

    /// Of a column of the series, from the summary.
    pub fn mean(&self, column: &str) -> f64 {
        number(&self.summary()["means"][column], "mean")
    }

    pub fn summary(&self) -> Value {
        serde_json::from_str(&self.read("scene.out/summary.json")).unwrap()
    }

    /// These columns of a result, row by row.
    pub fn columns<const N: usize>(&self, file: &str, names: [&str; N]) -> Vec<[f64; N]> {
        let text = self.read(&format!("scene.out/{file}"));
        let mut rows = text.lines().map(|line| line.split(',').collect::<Vec<_>>());
        let header = rows.next().unwrap();
        let indices = names.map(|name| header.iter().position(|&h| h == name).unwrap());
        rows.map(|row| indices.map(|index| row[index].parse().unwrap()))
            .collect()
    }
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, share: f64) {
    let is_near = (found - expected).abs() <= share * expected.abs();
    assert!(is_near, "{found} is not within {share} of {expected}");
}

pub fn number(json: &Value, key: &str) -> f64 {
    json[key]
        .as_f64()
        .unwrap_or_else(|| panic!("{key}: {json}"))
}

/// A grain file that is left to settle in a bin, with no solver settings.
pub struct Pour {
    pub file: PathBuf,
    pub grains: usize,
    pub density: f64,
    /// The bin's lowest and highest corner.
    pub bin: [[f64; 3]; 2],
    pub duration: f64,
}

impl Pour {
    /// Runs the scene, and checks that it ends as a bed at rest whose weight the bin carries.
    pub fn settle(&self, backend: &str) -> WorkFolder {
        let (file, [min, max]) = (self.file.display(), self.bin);
        let Self {
            density, duration, ..
        } = self;
        let work = WorkFolder::new(&format!(
            "format = 1
             duration = {duration}
             materials.stuff = {{ density = {density}, friction = 0.4 }}
             grains = [{{ material = 'stuff', file = '{file}' }}]
             [[walls]]
             name = 'bin'
             material = 'stuff'
             shape = {{ type = 'bin', min = {min:?}, max = {max:?} }}"
        ));
        work.run(backend, "").done();
        let summary = work.summary();
        assert_eq!(summary["status"], "done");
        assert_eq!(summary["backend"], backend);
        assert_eq!(summary["accuracy_met"], true, "{summary}");
        assert!(number(&summary, "peak_overlap") <= 0.01, "{summary}");

        let spheres = work.columns("final.csv", ["x", "y", "z", "radius"]);
        assert_eq!(spheres.len(), self.grains);
        let overlap = self.deepest_overlap(&spheres);
        assert!(overlap <= 0.01, "{backend}: overlap {overlap}");

        // The speed of a fall through one radius makes rest a measure without a scale.
        let velocities = work.columns("final.csv", ["vx", "vy", "vz"]);
        let squares: f64 = velocities.iter().flatten().map(|v| v * v).sum();
        let radii: f64 = spheres.iter().map(|sphere| sphere[3]).sum();
        let motion = (squares / (2.0 * GRAVITY * radii)).sqrt();
        assert!(motion < 0.02, "{backend}: still moving at {motion}");

        let cubes: f64 = spheres.iter().map(|sphere| sphere[3].powi(3)).sum();
        let weight = 4.0 / 3.0 * PI * cubes * density * GRAVITY;
        let loads = work.columns("series.csv", ["bin.fz"]);
        let load: f64 = loads.iter().rev().take(10).map(|[fz]| fz / 10.0).sum();
        assert_near(-load, weight, 0.005);
        work
    }

    /// By brute force, as a share of the smaller radius. A grain outside the bin overlaps it.
    fn deepest_overlap(&self, spheres: &[[f64; 4]]) -> f64 {
        let ([min, max], mut deepest) = (self.bin, 0.0f64);
        for (index, &[x, y, z, radius]) in spheres.iter().enumerate() {
            for clearance in [x - min[0], max[0] - x, y - min[1], max[1] - y, z - min[2]] {
                deepest = deepest.max(1.0 - clearance / radius);
            }
            for &[u, v, w, other] in &spheres[..index] {
                let distance = (x - u).hypot(y - v).hypot(z - w);
                deepest = deepest.max((radius + other - distance) / radius.min(other));
            }
        }
        deepest
    }
}

/// Checks that a run reported its initial overlap, and that the grains never had more kinetic
/// energy than the whole bed gains in a fall through `drop` metres.
pub fn assert_parted_gently(work: &WorkFolder, percent: &str, drop: f64) {
    let summary = work.summary();
    let warning = format!("initial overlap of {percent}");
    assert!(
        summary["warnings"].to_string().contains(&warning),
        "{summary}"
    );
    let most = number(&summary, "mass_present") * GRAVITY * drop;
    for [energy] in work.columns("series.csv", ["kinetic_energy"]) {
        assert!(energy <= most, "{energy} J exceeds {most} J");
    }
}
