//! What `World` does for every backend, tested on one whose grains pass through each other.

mod bodies;
mod clumps;
mod events;
mod fake;
mod feeding;
mod measuring;
mod motion;
mod motors;
mod obstacles;
mod repeating;
mod rig;

use granum_base::MaterialId;
use granum_model::{Material, Scene};

const DENSITY: f64 = 2500.0;

fn empty() -> (Scene, MaterialId) {
    let mut scene = Scene::new();
    let glass = scene.add_material(Material::new("glass", 0.4).with_density(DENSITY));
    (scene, glass.unwrap())
}

fn weightless() -> (Scene, MaterialId) {
    let (mut scene, glass) = empty();
    scene.set_gravity([0.0; 3]).unwrap();
    (scene, glass)
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not {expected}"
    );
}
