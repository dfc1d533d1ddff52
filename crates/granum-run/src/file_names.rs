//! The names of the files in an output folder.

use granum_io::RESOLVED;
use granum_io::frames::{self, INDEX};
use granum_model::{Probe, ProbeKind, Scene};
use granum_render::REPORT;
use std::collections::BTreeSet;

pub(crate) const FINAL: &str = "final.csv";
pub(crate) const SERIES: &str = "series.csv";
pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const CONTACTS: &str = "contacts.csv";
pub(crate) const WALL_TABLES: [&str; 3] = ["wall_maps.csv", "wall_tractions.csv", "wall_nodes.csv"];
pub(crate) const NIPS: &str = "nips.csv";
pub(crate) const CHECKPOINT: &str = "checkpoint";
/// The folder of saved steps.
pub(crate) const PROBLEMS: &str = "problems";
/// Every run writes these.
pub(crate) const ALWAYS: [&str; 5] = [CHECKPOINT, FINAL, SERIES, SUMMARY, RESOLVED];
/// A scene may ask for these. A folder's name stands for the numbered files in it.
pub(crate) const OPTIONAL: [&str; 6] = [
    CONTACTS,
    WALL_TABLES[0],
    REPORT,
    INDEX,
    frames::FOLDER,
    PROBLEMS,
];
/// Results, by their paths from the output folder.
pub(crate) type FileNames = BTreeSet<String>;

/// Which results a scene asks for.
pub(crate) struct RequestedOutput {
    pub contacts: bool,
    pub wall_maps: bool,
    pub report: bool,
    pub frames: bool,
    pub problems: bool,
}

impl RequestedOutput {
    /// With those of every run.
    pub fn names(&self) -> FileNames {
        let flags = [
            self.contacts,
            self.wall_maps,
            self.report,
            self.frames,
            self.frames,
            self.problems,
        ];
        let asked =
            (OPTIONAL.into_iter().zip(flags)).filter_map(|(name, flag)| flag.then_some(name));
        ALWAYS.into_iter().chain(asked).map(Into::into).collect()
    }
}

pub(crate) fn problem_name(number: usize) -> String {
    format!("{number:04}.hdf5")
}

/// The table of a profile, a field or a probe of impacts, and the grid of a field.
pub(crate) fn of_probe(probe: &Probe) -> [String; 2] {
    ["csv", "vti"].map(|ending| format!("{}.{ending}", probe.name()))
}

/// The files of the probes and mapped walls of `scene`, which a run writes as it stops.
pub(crate) fn of_measures(scene: &Scene) -> impl Iterator<Item = String> {
    let of_probes = scene
        .probes()
        .iter()
        .filter(|probe| probe.has_table())
        .flat_map(|probe| {
            let is_field = matches!(probe.target, ProbeKind::Field { .. });
            of_probe(probe).into_iter().take(1 + usize::from(is_field))
        });
    let has_maps = scene.walls().iter().any(|wall| wall.has_map());
    of_probes.chain(
        WALL_TABLES
            .into_iter()
            .filter(move |_| has_maps)
            .map(Into::into),
    )
}
