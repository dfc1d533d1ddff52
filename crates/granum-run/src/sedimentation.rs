//! The `sedimentation` benchmark of De, Corona, Jayakumar and Veerapaneni: equal spheres fall from
//! random places in a box. They leave out the density and the friction; these are `settle`'s.

use glam::DVec3;
use granum_base::Ranks;
use granum_model::{Fill, Material, Method, Region, Result, Scene, Shape, Sizes, Solver, Wall};

/// By then, in s, the last sphere has landed.
pub const DURATION: f64 = 0.4;
/// In m.
const RADIUS: f64 = 0.01;
const HEIGHT: f64 = 0.6;
/// In m².
const FLOOR_PER_GRAIN: f64 = 0.036e-3;
/// Of the published methods, in s.
const TIME_STEP: f64 = 2.5e-3;
const TOLERANCE: f64 = 1e-2;

/// The scene on a square floor. Every method but `auto` gets the published step and tolerance.
pub fn scene(ranks: Ranks, grains: usize, method: Method) -> Result<Scene> {
    let mut scene = Scene::shared_by(ranks);
    if method != Method::Auto {
        let solver = Solver::new().with_method(method);
        scene.set_solver(solver.with_time_step(TIME_STEP).with_tolerance(TOLERANCE))?;
    }
    fill_box(&mut scene, grains, FLOOR_PER_GRAIN, HEIGHT)?;
    Ok(scene)
}

/// Adds a box of this `height` in m, with so many m² of square floor for each of its `grains`.
pub(crate) fn fill_box(scene: &mut Scene, grains: usize, floor: f64, height: f64) -> Result<()> {
    let glass = scene.add_material(Material::new("glass", 0.4).with_density(2500.0))?;
    let side = (floor * grains as f64).sqrt().max(4.0 * RADIUS);
    let rim = DVec3::new(side, side, height);
    scene.add_wall(Wall::new("box", Shape::bin(DVec3::ZERO, rim), glass))?;
    let region = Region::cuboid(DVec3::ZERO, rim);
    scene.fill(&Fill::count(grains, region, Sizes::radius(RADIUS), glass))?;
    Ok(())
}
