//! What the choice of sweeps must know of a scene's grains.

use crate::problem::surfaces;
use granum_base::{Result, Units};
use granum_model::setup::extreme_grains;
use granum_model::{Grain, ResolvedSpec, Scene};

/// A body this many times heavier than a grain needs more sweeps, and more momentum in them.
const HEAVY: f64 = 100.0;
/// Friction under this does not damp the tremor of a deep bed.
const SLIPPERY: f64 = 0.1;

/// Collective: whether some grain, piston or body far outweighs some grain.
pub(super) fn has_heavy_on_light(scene: &Scene, stocks: &[ResolvedSpec]) -> bool {
    let free = extreme_grains(scene, stocks).filter(|grain| !grain.is_fixed());
    let masses = free.map(|grain| scene.mass(&grain));
    let pistons = scene
        .walls()
        .iter()
        .filter_map(|wall| Some(wall.motion.piston?.1))
        .chain(scene.body_masses().iter().map(|body| body.mass));
    let heaviest = masses.clone().chain(pistons).fold(0.0, f64::max);
    let lightest = masses.fold(f64::INFINITY, f64::min);
    scene.ranks().largest(heaviest) > HEAVY * scene.ranks().fold(lightest, f64::min)
}

/// Collective: whether a tremor would outlast the usual sweeps, since it hides half of the load
/// depth: in a bed that is pressed, or too slippery to damp it.
pub(super) fn is_restless(scene: &Scene, stocks: &[ResolvedSpec], units: &Units) -> Result<bool> {
    let (surfaces, count) = (surfaces(scene, units)?, scene.materials().len());
    // A program may load any body at any time.
    let is_pressed = (scene.walls().iter()).any(|wall| wall.motion.piston.is_some())
        || !scene.bodies().is_empty();
    let is_slippery =
        |grain: Grain| surfaces[grain.material().index() * (count + 1)].friction < SLIPPERY;
    let mut free = extreme_grains(scene, stocks).filter(|grain| !grain.is_fixed());
    let own = free.any(|grain| is_pressed || is_slippery(grain));
    Ok(scene.ranks().largest(own.into()) > 0.0)
}
