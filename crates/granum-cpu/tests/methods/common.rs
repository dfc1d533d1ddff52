//! Scenes and checks that many tests use.

use glam::DVec3;
use granum_base::{MaterialId, WallId};
use granum_cpu::CpuWorld;
use granum_geometry::Shape;
use granum_model::{Grain, Material, Method, Scene, Solver, Wall};

pub const G: f64 = 9.81;
pub const R: f64 = 0.01;
pub const DENSITY: f64 = 2500.0;
/// Of a grain of radius `R`.
pub const MASS: f64 = DENSITY * 4.0 / 3.0 * std::f64::consts::PI * R * R * R;
pub const STEP: f64 = 1e-3;
pub const TOLERANCE: f64 = 1e-8;
pub const METHODS: [Method; 6] = [
    Method::Pgj,
    Method::Pgs,
    Method::Ssor,
    Method::Apgd,
    Method::Ipm,
    Method::IpmDirect,
];

/// Fixed steps, solved tightly.
pub fn tight(method: Method) -> Solver {
    let solver = Solver::new().with_method(method);
    solver.with_time_step(STEP).with_tolerance(TOLERANCE)
}

pub fn start(scene: &Scene, solver: Solver) -> CpuWorld {
    start_with_threads(scene, solver, 1)
}

/// The output of a failed test says which method it had reached.
pub fn start_with_threads(scene: &Scene, solver: Solver, threads: usize) -> CpuWorld {
    println!("{:?}, {:?}", solver.method(), solver.friction_law());
    let mut scene = scene.clone();
    scene.set_solver(solver).unwrap();
    CpuWorld::with_threads(&scene, threads).unwrap()
}

/// The scene under each method, solved tightly.
pub fn each(scene: &Scene) -> impl Iterator<Item = CpuWorld> {
    METHODS.into_iter().map(|m| start(scene, tight(m)))
}

/// An empty scene with one material.
pub fn scene_of(friction: f64) -> (Scene, MaterialId) {
    let mut scene = Scene::new();
    let material = Material::new("glass", friction).with_density(DENSITY);
    let id = scene.add_material(material).unwrap();
    (scene, id)
}

/// A plane through the origin.
pub fn add_floor(scene: &mut Scene, material: MaterialId, normal: DVec3) -> WallId {
    let floor = Wall::new("floor", Shape::plane(DVec3::ZERO, normal), material);
    scene.add_wall(floor).unwrap()
}

pub fn add_ball(scene: &mut Scene, center: impl Into<DVec3>, radius: f64, material: MaterialId) {
    let ball = Grain::sphere(center, radius, material);
    scene.add_grain(ball).unwrap();
}

/// The four balls of Stewart and Trinkle: one is thrown at three that lie in a row.
pub fn add_four_balls(scene: &mut Scene, material: MaterialId) {
    let thrown = Grain::sphere(DVec3::Z, 0.1, material).with_velocity([1.5, 0.1, 0.0]);
    scene.add_grain(thrown).unwrap();
    for x in [1.0, 1.2 + 1e-5, 1.4 + 2e-5] {
        add_ball(scene, [x, 0.0, 0.1], 0.1, material);
    }
}

pub fn column(height: usize) -> (Scene, MaterialId, WallId) {
    let (mut scene, glass) = scene_of(0.4);
    let floor = add_floor(&mut scene, glass, DVec3::Z);
    for level in 0..height {
        let center = (2 * level + 1) as f64 * R * DVec3::Z;
        add_ball(&mut scene, center, R, glass);
    }
    (scene, glass, floor)
}

/// A cube of `side`³ grains that nearly touch, moving and spinning every way in a tight bin.
pub fn agitated_bed(side: usize) -> Scene {
    let ((mut scene, glass), pitch) = (scene_of(0.4), 2.02 * R);
    let bin = Shape::bin(DVec3::ZERO, DVec3::splat(side as f64 * pitch));
    scene.add_wall(Wall::new("bin", bin, glass)).unwrap();
    for index in 0..side.pow(3) {
        let cell = [index % side, index / side % side, index / side / side].map(|i| i as f64);
        let draw = |phase: f64| (DVec3::new(1.3, 2.9, 4.7) * (index as f64 + phase)).map(f64::sin);
        let grain = Grain::sphere((DVec3::from(cell) + 0.5) * pitch, R, glass)
            .with_velocity(0.3 * draw(0.5))
            .with_angular_velocity(20.0 * draw(0.2));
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
