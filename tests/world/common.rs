//! Scenes and assertions that many tests use.

use granum::{DVec3, Grain, Material, MaterialId, Scene, Shape, Solver, Wall, WallId};
use granum_base::random;

pub use crate::backends::*;

pub const G: f64 = 9.81;
pub const R: f64 = 0.01;
pub const DENSITY: f64 = 2500.0;
/// Of a grain of radius `R`.
pub const MASS: f64 = DENSITY * 4.0 / 3.0 * std::f64::consts::PI * R * R * R;

/// An empty scene with one material.
pub fn scene_of(friction: f64, restitution: f64) -> (Scene, MaterialId) {
    let mut scene = Scene::new();
    let material = Material::new("glass", friction)
        .with_density(DENSITY)
        .with_restitution(restitution);
    let id = scene.add_material(material).unwrap();
    (scene, id)
}

pub fn add_floor(scene: &mut Scene, material: MaterialId) -> WallId {
    scene
        .add_wall(Wall::new(
            "floor",
            Shape::plane(DVec3::ZERO, DVec3::Z),
            material,
        ))
        .unwrap()
}

pub fn add_ball(
    scene: &mut Scene,
    material: MaterialId,
    position: impl Into<DVec3>,
    velocity: impl Into<DVec3>,
) {
    scene
        .add_grain(Grain::sphere(position, R, material).with_velocity(velocity))
        .unwrap();
}

pub fn with_solver(mut scene: Scene, solver: Solver) -> Scene {
    scene.set_solver(solver).unwrap();
    scene
}

pub fn weight(scene: &Scene) -> f64 {
    scene
        .grains()
        .iter()
        .map(|grain| scene.mass(grain) * G)
        .sum()
}

/// Random numbers in [−1, 1).
pub struct Draws(pub u64, pub u64);

impl Draws {
    pub fn number(&mut self) -> f64 {
        self.1 += 1;
        2.0 * random::uniform(self.0, self.1) - 1.0
    }

    pub fn vector(&mut self) -> DVec3 {
        DVec3::new(self.number(), self.number(), self.number())
    }
}

/// A cube of `side`³ grains that nearly touch, moving and spinning at random in a tight bin.
pub fn agitated_bed(side: usize, seed: u64) -> Scene {
    let (mut scene, glass) = scene_of(0.4, 0.3);
    let (pitch, mut draws) = (2.04 * R, Draws(seed, 0));
    let bin = Shape::bin(DVec3::ZERO, DVec3::splat(side as f64 * pitch));
    scene.add_wall(Wall::new("bin", bin, glass)).unwrap();
    for index in 0..side.pow(3) {
        let cell =
            DVec3::from([index % side, index / side % side, index / side / side].map(|i| i as f64));
        let radius = R * (0.98 + 0.02 * draws.number());
        let grain = Grain::sphere(
            (cell + 0.5) * pitch + 0.02 * R * draws.vector(),
            radius,
            glass,
        );
        let grain = grain
            .with_velocity(0.4 * draws.vector())
            .with_angular_velocity(20.0 * draws.vector());
        scene.add_grain(grain).unwrap();
    }
    scene
}

#[track_caller]
pub fn assert_within(actual: f64, expected: f64, tolerance: f64) {
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance:e} of {expected}"
    );
}

/// `share` is of the expected value.
#[track_caller]
pub fn assert_near(actual: f64, expected: f64, share: f64) {
    assert_within(actual, expected, share * expected.abs());
}
