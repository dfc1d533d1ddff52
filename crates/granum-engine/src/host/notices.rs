//! What the next report is to mention although no step caused it.

use granum_base::Units;
use granum_model::{InitialOverlap, Location, Report};

use crate::grains::{GrainTable, InserterState, MassCount};

#[derive(Clone, Debug)]
pub(crate) struct Notices {
    /// The deepest overlap of the input, in radii, until a report has it.
    pub initial_overlap: Option<f64>,
    /// Where that overlap was.
    pub initial_location: Option<Location>,
    /// The escaped grains that reports have already mentioned.
    pub reported_escapes: MassCount,
    /// How the checkpoint was written, if this world cannot continue it bit for bit.
    pub inexact_resume: Option<String>,
}

impl Notices {
    pub fn new(overlap: Option<InitialOverlap>) -> Self {
        Self {
            initial_overlap: overlap.as_ref().map(|deepest| deepest.overlap),
            initial_location: overlap.map(|deepest| deepest.location),
            reported_escapes: MassCount::default(),
            inexact_resume: None,
        }
    }

    /// Gives `report` the escapes and the inserters' shortfalls since the last one.
    pub fn add_to(
        &mut self,
        report: &mut Report,
        grains: &GrainTable,
        inserters: &mut [InserterState],
    ) {
        report.escaped = grains.tally(grains.escaped.minus(self.reported_escapes));
        self.reported_escapes = grains.escaped;
        report.inexact_resume = self.inexact_resume.take();
        for inserter in inserters.iter_mut().filter(|i| i.shortfall > 0.0) {
            let name = inserter.settings.name().to_owned();
            let center = inserter.region(&Units::SI).center();
            let location = Location::new(inserter.behind_since, Some(center), Vec::new());
            report.notes.shortfalls.push((name.clone(), location));
            (report.shortfalls).insert(name, std::mem::take(&mut inserter.shortfall));
        }
    }
}

granum_base::carried!(Notices {
    values: initial_overlap, reported_escapes, inexact_resume;
    rebuilt: initial_location;
});
