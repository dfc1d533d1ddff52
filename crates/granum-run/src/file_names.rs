//! The names of the files in an output folder.

use granum_io::RESOLVED;
use granum_io::frames::{self, INDEX};
use granum_render::REPORT;
use std::collections::BTreeSet;

pub(crate) const FINAL: &str = "final.csv";
pub(crate) const SERIES: &str = "series.csv";
pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const CONTACTS: &str = "contacts.csv";
pub(crate) const WALL_MAPS: &str = "wall_maps.csv";
pub(crate) const NIPS: &str = "nips.csv";
pub(crate) const CHECKPOINT: &str = "checkpoint";
/// The folder of saved steps.
pub(crate) const PROBLEMS: &str = "problems";
/// Every run writes these.
pub(crate) const ALWAYS: [&str; 5] = [CHECKPOINT, FINAL, SERIES, SUMMARY, RESOLVED];
/// A scene may ask for these. A folder's name stands for the numbered files in it.
pub(crate) const OPTIONAL: [&str; 6] =
    [CONTACTS, WALL_MAPS, REPORT, INDEX, frames::FOLDER, PROBLEMS];
/// Results, by their paths from the output folder.
pub(crate) type Names = BTreeSet<String>;

/// Which results a scene asks for.
pub(crate) struct Asked {
    pub contacts: bool,
    pub wall_maps: bool,
    pub report: bool,
    pub frames: bool,
    pub problems: bool,
}

impl Asked {
    /// With those of every run.
    pub fn names(&self) -> Names {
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
