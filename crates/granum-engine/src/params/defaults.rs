//! What each method gets where the scene says nothing, and the two kinds of scene that need more.

use granum_model::setup::extreme_grains;
use granum_model::{Grain, Method, ResolvedSpec, Scene};

use super::contact_models::Surface;

/// A body this many times heavier than a grain needs more sweeps, and more momentum in them.
const HEAVY: f64 = 100.0;
/// Friction under this does not damp the tremor of a deep bed.
const SLIPPERY: f64 = 0.1;

pub(super) struct MethodDefaults {
    /// The share of the pace that a step may take.
    pub step_share: f64,
    /// The natural residual to reach, or 0 for the automatic rule.
    pub tolerance: f64,
    /// The most iterations of one solve.
    pub most_iterations: u32,
    /// The same if the scene sets the tolerance.
    pub most_when_asked: u32,
}

impl MethodDefaults {
    /// `heavy` is what [`has_high_mass_ratio`] says.
    pub fn of(method: Method, heavy: bool) -> Self {
        let (step_share, tolerance, most_iterations, most_when_asked) = match method {
            Method::Auto => (1.0, 0.0, if heavy { 2000 } else { 500 }, 20_000),
            Method::Pgj => (1.0 / 16.0, 1e-2, 2000, 20_000),
            Method::Pgs | Method::Ssor | Method::Apgd => (0.25, 1e-3, 2000, 20_000),
            Method::Ipm | Method::IpmDirect => (0.25, 1e-6, 200, 200),
            // `Lemke`. The enum is `non_exhaustive`.
            _ => (0.25, 1e-8, 20_000, 20_000),
        };
        Self {
            step_share,
            tolerance,
            most_iterations,
            most_when_asked,
        }
    }
}

/// Collective: whether some grain, piston or body far outweighs some grain.
pub(super) fn has_high_mass_ratio(scene: &Scene, specs: &[ResolvedSpec]) -> bool {
    let free = extreme_grains(scene, specs).filter(|grain| !grain.is_fixed());
    let masses = free.map(|grain| scene.mass(&grain));
    let pistons = (scene.walls_with_changes()).filter_map(|wall| Some(wall.piston()?.1));
    let bodies = scene.body_masses().iter().map(|body| body.mass);
    let all = masses.clone().chain(pistons).chain(bodies);
    let heaviest = all.fold(0.0, f64::max);
    let lightest = masses.fold(f64::INFINITY, f64::min);
    scene.ranks().largest(heaviest) > HEAVY * scene.ranks().fold(lightest, f64::min)
}

/// Collective: whether the bed is pressed by a piston, body or cell, or too slippery to damp a tremor.
/// A tremor hides half of the load depth, so it would outlast the usual number of sweeps.
pub(super) fn is_weakly_damped(
    scene: &Scene,
    specs: &[ResolvedSpec],
    surfaces: &[Surface],
) -> bool {
    let count = scene.materials().len();
    // A program may load any body at any time.
    let is_pressed = (scene.walls_with_changes()).any(|wall| wall.is_piston())
        || scene.periodic().is_some_and(|cell| cell.is_controlled())
        || !scene.bodies().is_empty();
    let is_slippery =
        |grain: Grain| surfaces[grain.material().index() * (count + 1)].friction < SLIPPERY;
    let mut free = extreme_grains(scene, specs).filter(|grain| !grain.is_fixed());
    let own = free.any(|grain| is_pressed || is_slippery(grain));
    scene.ranks().any(own)
        || scene
            .changed_frictions()
            .any(|friction| friction < SLIPPERY)
}
