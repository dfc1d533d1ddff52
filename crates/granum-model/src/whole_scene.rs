//! The methods of [`Scene`] that look at all of it. The work is done in `setup` and `placement`.

use granum_base::{GrainId, Result, Units};

use crate::placement::site::place_fill;
use crate::placement::vessel::require_inserters_inside;
use crate::setup::restart::grains_for;
use crate::setup::{
    CollisionFilter, InitialEquipment, Scales, first_cell, require_shareable, survey_from,
};
use crate::{Checkpoint, Fill, Scene, SceneDigest, Survey};

impl Scene {
    /// Adds grains at random places where they overlap no grain or body added so far, nor any wall
    /// added so far that exists at time 0.
    ///
    /// The same scene and fill give the same grains. Solid fractions up to about 0.5 are reached,
    /// and less with clumps.
    /// If not all fit, the error says how many do, and the scene is unchanged. A region that reaches
    /// through the wall of the vessel that it fills is refused.
    pub fn fill(&mut self, fill: &Fill) -> Result<Vec<GrainId>> {
        require_shareable(self)?;
        let cell = first_cell(self, &Units::SI);
        self.index_grains(&cell);
        let (count, grains) = place_fill(self, fill, cell)?;
        let first = self.reserve_grains(count)?;
        let ids = grains
            .map(|(number, grain)| self.hold_grain(first + number, grain))
            .collect();
        self.ranks().agree(ids)
    }

    /// Checks what only the whole scene shows, and measures it.
    ///
    /// It refuses coincident centres, a centre behind a plane or in a solid, a heap of grains in
    /// one place, too short a periodic cell, an inserter that reaches outside its vessel, and sizes
    /// or positions too far apart to be solved together.
    pub fn survey(&self) -> Result<Survey> {
        let scales = Scales::of(self)?;
        require_inserters_inside(self)?;
        let start = InitialEquipment::new(self, &scales)?;
        Ok(survey_from(self, &start, &scales.units)?.0)
    }

    /// Has the worlds made from this scene continue `checkpoint`, which is of a world of the same
    /// scene. A changed scene is refused, here or when a world is made.
    ///
    /// The backend and build that took the checkpoint continue it bit for bit. Any other searches
    /// the contacts anew, keeps their impulses, and gives a
    /// [`Warning::InexactResume`](crate::Warning::InexactResume) in its first report.
    pub fn resume_from(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        SceneDigest::require_same(checkpoint, self)?;
        self.checkpoint = Some(checkpoint.share_for(self.ranks())?);
        Ok(())
    }

    /// Replaces the grains by those of `checkpoint`, which may be of any scene. They keep their
    /// motion and their order, and get this scene's materials and clumps of the same names.
    /// The even flow of a straining cell stays behind with that cell.
    pub fn take_grains_from(&mut self, checkpoint: &Checkpoint) -> Result<()> {
        self.replace_grains(grains_for(self, checkpoint)?);
        Ok(())
    }

    /// Whether a GPU must leave the contacts of bodies to the host. For granum's own crates.
    #[doc(hidden)]
    pub fn has_host_pairs(&self) -> bool {
        CollisionFilter::new(self).is_ok_and(|filter| filter.has_sheet_pairs(self))
    }
}
