//! The method `lemke` through `CpuWorld`: published examples, closed forms and refusals.

mod contacts;
mod joints;
mod published;
mod refusals;

use glam::DVec3;
use granum_base::{MaterialId, WallId};
use granum_cpu::CpuWorld;
use granum_geometry::Shape;
use granum_model::{LemkeVariant, Material, Method, Scene, Solver, Wall};

const G: f64 = 9.81;
const VARIANTS: [LemkeVariant; 3] = [
    LemkeVariant::Nonlinear,
    LemkeVariant::Linear,
    LemkeVariant::AnitescuPotra,
];

fn lemke() -> Solver {
    Solver::new().with_method(Method::Lemke)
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

fn table(material: MaterialId) -> Wall {
    Wall::new("table", Shape::plane(DVec3::ZERO, DVec3::Z), material)
}

fn add_table(scene: &mut Scene, material: MaterialId) -> WallId {
    scene.add_wall(table(material)).unwrap()
}

fn start(scene: &Scene) -> CpuWorld {
    CpuWorld::with_threads(scene, 1).unwrap()
}

#[track_caller]
fn assert_near(value: f64, expected: f64, tolerance: f64) {
    assert!(
        (value - expected).abs() <= tolerance,
        "{value} is not within {tolerance} of {expected}"
    );
}

#[track_caller]
fn assert_at(value: DVec3, expected: impl Into<DVec3>, tolerance: f64) {
    let expected = expected.into();
    assert!(
        value.abs_diff_eq(expected, tolerance),
        "{value} is not within {tolerance} of {expected}"
    );
}
