//! Scenes of one material.

use granum_model::{Fill, Material, MaterialId, Scene, Shape, Wall};

pub const GLASS: MaterialId = MaterialId(0);

pub fn of_density(density: f64) -> Scene {
    let mut scene = Scene::new();
    let glass = Material::new("glass", 0.4).with_density(density);
    scene.add_material(glass).unwrap();
    scene
}

pub fn empty() -> Scene {
    of_density(2500.0)
}

/// The walls are named `wall0`, `wall1` and so on.
pub fn walled(mut scene: Scene, shapes: impl IntoIterator<Item = Shape>) -> Scene {
    for (number, shape) in shapes.into_iter().enumerate() {
        let wall = Wall::new(format!("wall{number}"), shape, GLASS);
        scene.add_wall(wall).unwrap();
    }
    scene
}

pub fn filled(mut scene: Scene, fill: &Fill) -> Scene {
    scene.fill(fill).unwrap();
    scene
}
