//! The scene's changes, and the frictions that they have left.

use std::sync::Arc;

use granum_base::{Result, Units};
use granum_model::setup::Timeline;
use granum_model::{Change, ChangeKind, Material, Scene, Sides};

use crate::params::{Surface, surface_table};

#[derive(Clone, Debug)]
pub(crate) struct Changes {
    list: Vec<Change>,
    /// For each of those.
    are_made: Vec<bool>,
    /// Per material.
    frictions: Vec<f64>,
    /// A scene of only the materials and their pairs.
    materials: Arc<Scene>,
}

impl Changes {
    pub fn new(scene: &Scene) -> Self {
        let frictions = Vec::from_iter(scene.materials().iter().map(Material::friction));
        Self {
            list: scene.changes().to_vec(),
            are_made: vec![false; scene.changes().len()],
            materials: Arc::new(scene.with_frictions(&frictions)),
            frictions,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The tick of the next whose time is known.
    pub fn next(&self, timeline: &Timeline) -> u64 {
        timeline.first_ahead(self.list.iter().map(|change| timeline.ticks_of(change.at)))
    }

    /// The first whose moment has come, which then counts as made.
    pub fn take_due(&mut self, timeline: &Timeline) -> Option<ChangeKind> {
        let mut all = self.list.iter().zip(&mut self.are_made);
        let (change, is_made) = all.find(|(change, is_made)| {
            !**is_made && timeline.reached(timeline.ticks_of(change.at))
        })?;
        *is_made = true;
        if let ChangeKind::Friction(material, friction) = change.kind {
            self.frictions[material.index()] = friction;
        }
        Some(change.kind.clone())
    }

    /// The tables for the contacts of grains and of bodies, as they are now.
    pub fn surfaces(&self, units: &Units) -> Result<[Vec<Surface>; 2]> {
        let scene = self.materials.with_frictions(&self.frictions);
        let table = |sides| surface_table(&scene, sides, units);
        Ok([table(Sides::GrainAndWall)?, table(Sides::BodyAndWall)?])
    }

    /// Whether a checkpoint could hold it.
    pub fn is_sound(&self) -> bool {
        self.frictions
            .iter()
            .all(|friction| (0.0..=1000.0).contains(friction))
    }
}

granum_base::carried!(Changes {
    lists: are_made, frictions;
    rebuilt: list, materials;
});
