//! The method `lemke` through `CpuWorld`: published examples, closed forms and refusals.

mod contacts;
mod joints;
mod published;
mod refusals;

use glam::DVec3;
use granum_base::MaterialId;
use granum_cpu::CpuWorld;
use granum_geometry::Shape;
use granum_model::{LemkeVariant, Material, Method, Scene, Solver, Wall};

use crate::common::{G, add_ball, add_floor, add_four_balls, assert_within};

fn lemke() -> Solver {
    Solver::new().with_method(Method::Lemke)
}

/// The method in each of its variants.
fn variants() -> [Solver; 3] {
    use LemkeVariant::{AnitescuPotra, Linear, Nonlinear};
    [Nonlinear, Linear, AnitescuPotra].map(|variant| lemke().with_lemke_variant(variant))
}

/// A scene with one material, of which a ball of radius 0.1 m weighs 1 kg.
fn scene_of(solver: Solver, friction: f64, restitution: f64) -> (Scene, MaterialId) {
    let mut scene = Scene::new();
    scene.set_gravity([0.0, 0.0, -G]).unwrap();
    scene.set_solver(solver).unwrap();
    let material = Material::new("stuff", friction)
        .with_density(750.0 / std::f64::consts::PI)
        .with_restitution(restitution);
    let material = scene.add_material(material).unwrap();
    (scene, material)
}

/// Such a scene with a floor.
fn scene_with_floor(solver: Solver, friction: f64, restitution: f64) -> (Scene, MaterialId) {
    let (mut scene, material) = scene_of(solver, friction, restitution);
    add_floor(&mut scene, material, DVec3::Z);
    (scene, material)
}

fn start(scene: &Scene) -> CpuWorld {
    CpuWorld::with_threads(scene, 1).unwrap()
}

#[track_caller]
fn assert_at(value: DVec3, expected: impl Into<DVec3>, tolerance: f64) {
    let expected = expected.into();
    assert!(
        value.abs_diff_eq(expected, tolerance),
        "{value} is not within {tolerance} of {expected}"
    );
}
