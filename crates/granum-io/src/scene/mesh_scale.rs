//! Refusing a mesh whose `scale` was forgotten, which only the scene's grains can show.

use std::path::PathBuf;

use glam::DVec3;
use granum_model::{Mesh, Result, Scene, Survey};

use super::tree::Place;

/// In m. A part of a centimetre that was drawn in mm seems this large.
const LEAST_SIZE: f64 = 10.0;
/// And if it is two grains wide, it seems this many.
const LEAST_DIAMETERS: f64 = 2000.0;
/// A mesh is meant if the grains spread over this share of it.
const MOST_SPREAD: f64 = 0.1;

/// A mesh that has no `scale`.
#[derive(Clone, Debug)]
pub(super) struct UnscaledMesh {
    path: PathBuf,
    place: Place,
    /// Its longest side, in m.
    size: f64,
}

fn longest_side(points: impl Iterator<Item = DVec3>) -> f64 {
    let empty = [DVec3::INFINITY, DVec3::NEG_INFINITY];
    let [low, high] = points.fold(empty, |[low, high], p| [low.min(p), high.max(p)]);
    (high - low).max_element()
}

impl UnscaledMesh {
    pub fn new(mesh: &Mesh, path: PathBuf, place: Place) -> Self {
        let size = longest_side(mesh.triangles().iter().flatten().copied());
        Self { path, place, size }
    }
}

/// Refuses any of `meshes` that is far too large for the first grains and those of the inserters.
pub(super) fn check(meshes: &[UnscaledMesh], scene: &Scene, survey: &Survey) -> Result<()> {
    let inserters = scene.inserters().iter();
    let radii = inserters.clone().map(|inserter| inserter.largest_radius());
    let diameter = 2.0 * radii.fold(survey.radius_max, f64::max);
    let first = (scene.grain_count() > 0).then_some(survey.bounds);
    let bounds = inserters.map(|inserter| inserter.bounds()).chain(first);
    let spread = longest_side(bounds.flatten());
    let most = (LEAST_SIZE.max(LEAST_DIAMETERS * diameter)).max(spread / MOST_SPREAD);
    let is_too_large = |mesh: &&UnscaledMesh| diameter > 0.0 && mesh.size > most;
    match meshes.iter().find(is_too_large) {
        None => Ok(()),
        Some(UnscaledMesh { path, place, size }) => Err(place.refuse(
            format!(
                "{} has no scale, so it is {} m long, but the grains are at most {} m across",
                path.display(),
                *size as f32,
                diameter as f32
            ),
            "add scale = 0.001 if it is drawn in mm, or scale = 1 if it is that large",
        )),
    }
}
