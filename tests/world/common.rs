//! Scenes and assertions that many tests use.

use granum::{
    Body, BodyId, Clump, ClumpId, DVec3, Fill, Grain, GrainId, Inserter, InserterId, Joint,
    JointId, Load, Material, MaterialId, Motion, Periodic, Probe, ProbeId, Report, Scene, Shape,
    Sink, SinkId, Sizes, Solver, Wall, WallId, World,
};
use granum_base::random;

pub use crate::backends::*;

pub const G: f64 = 9.81;
pub const R: f64 = 0.01;
pub const DENSITY: f64 = 2500.0;
/// Of a grain of radius `R`.
pub const MASS: f64 = DENSITY * 4.0 / 3.0 * std::f64::consts::PI * R * R * R;

/// Adds an item that the scene must accept. A refusal fails the test at the caller's line.
pub trait AddOrPanic<Item, Id> {
    #[track_caller]
    fn add(&mut self, item: Item) -> Id;
}

impl AddOrPanic<Material, MaterialId> for Scene {
    fn add(&mut self, material: Material) -> MaterialId {
        self.add_material(material).unwrap()
    }
}

impl AddOrPanic<Grain, GrainId> for Scene {
    fn add(&mut self, grain: Grain) -> GrainId {
        self.add_grain(grain).unwrap()
    }
}

impl AddOrPanic<Wall, WallId> for Scene {
    fn add(&mut self, wall: Wall) -> WallId {
        self.add_wall(wall).unwrap()
    }
}

impl AddOrPanic<Body, BodyId> for Scene {
    fn add(&mut self, body: Body) -> BodyId {
        self.add_body(body).unwrap()
    }
}

impl AddOrPanic<Joint, JointId> for Scene {
    fn add(&mut self, joint: Joint) -> JointId {
        self.add_joint(joint).unwrap()
    }
}

impl AddOrPanic<Inserter, InserterId> for Scene {
    fn add(&mut self, inserter: Inserter) -> InserterId {
        self.add_inserter(inserter).unwrap()
    }
}

impl AddOrPanic<Sink, SinkId> for Scene {
    fn add(&mut self, sink: Sink) -> SinkId {
        self.add_sink(sink).unwrap()
    }
}

impl AddOrPanic<Probe, ProbeId> for Scene {
    fn add(&mut self, probe: Probe) -> ProbeId {
        self.add_probe(probe).unwrap()
    }
}

impl AddOrPanic<Fill, Vec<GrainId>> for Scene {
    fn add(&mut self, fill: Fill) -> Vec<GrainId> {
        self.fill(&fill).unwrap()
    }
}

/// Ways to advance a world that fail the test on an error.
pub trait AdvanceOrPanic: World {
    /// Also fails on any warning.
    #[track_caller]
    fn advance_without_warnings(&mut self, seconds: f64) -> Report {
        let report = self.advance(seconds).unwrap();
        assert_eq!(report.warnings(), []);
        report
    }

    /// Advances by `seconds`, and returns the mean load on `wall` in that time.
    #[track_caller]
    fn load_over(&mut self, seconds: f64, wall: WallId) -> Load {
        self.advance(seconds).unwrap().wall_load(wall)
    }
}

impl<W: World + ?Sized> AdvanceOrPanic for W {}

/// An empty scene with this one material, which is given `DENSITY`.
pub fn scene_with(material: Material) -> (Scene, MaterialId) {
    let mut scene = Scene::new();
    let id = scene.add(material.with_density(DENSITY));
    (scene, id)
}

/// An empty scene with one material, named "glass".
pub fn scene_of(friction: f64, restitution: f64) -> (Scene, MaterialId) {
    scene_with(Material::new("glass", friction).with_restitution(restitution))
}

pub fn weightless(friction: f64, restitution: f64) -> (Scene, MaterialId) {
    let (mut scene, material) = scene_of(friction, restitution);
    scene.set_gravity(DVec3::ZERO).unwrap();
    (scene, material)
}

pub fn scene_with_floor(friction: f64, restitution: f64) -> (Scene, MaterialId, WallId) {
    let (mut scene, material) = scene_of(friction, restitution);
    let floor = add_floor(&mut scene, material);
    (scene, material, floor)
}

pub fn add_floor(scene: &mut Scene, material: MaterialId) -> WallId {
    let plane = Shape::plane(DVec3::ZERO, DVec3::Z);
    scene.add(Wall::new("floor", plane, material))
}

/// Adds a bin from the origin to `corner`.
pub fn add_bin(scene: &mut Scene, material: MaterialId, corner: impl Into<DVec3>) -> WallId {
    scene.add(Wall::new("bin", Shape::bin(DVec3::ZERO, corner), material))
}

/// A level piston at `height` that presses down with `force` and its weight.
pub fn pressing_lid(height: f64, force: f64, mass: f64, material: MaterialId) -> Wall {
    Wall::new("lid", Shape::plane(height * DVec3::Z, -DVec3::Z), material)
        .with_motion(Motion::new().with_piston(-force * DVec3::Z, mass))
}

/// Makes the cell from the origin to `corner` repeat along `axes`.
pub fn set_cell(scene: &mut Scene, axes: [bool; 3], corner: impl Into<DVec3>) {
    let cell = Periodic::new(axes, DVec3::ZERO, corner);
    scene.set_periodic(cell).unwrap();
}

pub fn add_ball(
    scene: &mut Scene,
    material: MaterialId,
    position: impl Into<DVec3>,
    velocity: impl Into<DVec3>,
) {
    scene.add(Grain::sphere(position, R, material).with_velocity(velocity));
}

/// Adds `count` balls at rest, one on top of another from z = 0.
pub fn add_stack(scene: &mut Scene, material: MaterialId, x: f64, count: u32) {
    for level in 0..count {
        let center = [x, 0.0, R * f64::from(2 * level + 1)];
        add_ball(scene, material, center, DVec3::ZERO);
    }
}

/// Adds a kind of clump, from the centre and radius of each sphere.
pub fn add_clump(scene: &mut Scene, name: &str, spheres: &[([f64; 3], f64)]) -> ClumpId {
    let clump = Clump::new(name, spheres.iter().copied()).unwrap();
    scene.add_clump(clump).unwrap()
}

/// Radii within 10% of `R`.
pub fn similar_sizes() -> Sizes {
    Sizes::uniform_radius(0.9 * R, 1.1 * R)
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

/// The mass of those `grains` whose centres are below `height`.
pub fn mass_below(scene: &Scene, grains: &[Grain], height: f64) -> f64 {
    let below = grains.iter().filter(|grain| grain.position().z < height);
    below.map(|grain| scene.mass(grain)).sum()
}

pub fn body_mass(scene: &Scene, name: &str) -> f64 {
    let body = scene.body_id(name).unwrap();
    scene.mass_properties(body).unwrap().mass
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
    add_bin(&mut scene, glass, DVec3::splat(side as f64 * pitch));
    for index in 0..side.pow(3) {
        let cell =
            DVec3::from([index % side, index / side % side, index / side / side].map(|i| i as f64));
        let radius = R * (0.98 + 0.02 * draws.number());
        let center = (cell + 0.5) * pitch + 0.02 * R * draws.vector();
        let grain = Grain::sphere(center, radius, glass).with_velocity(0.4 * draws.vector());
        scene.add(grain.with_angular_velocity(20.0 * draws.vector()));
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

#[track_caller]
pub fn assert_close(actual: DVec3, expected: DVec3, tolerance: f64) {
    let distance = actual.distance(expected);
    assert!(
        distance <= tolerance,
        "{actual} is {distance:e} from {expected}, which is more than {tolerance:e}"
    );
}

/// Compares the velocities, and the speeds that the spins give at a radius of `R`, to 0.1 mm/s.
#[track_caller]
pub fn assert_same_motion(a: &Grain, b: &Grain) {
    assert_close(a.velocity(), b.velocity(), 1e-4);
    let spin = a.angular_velocity().distance(b.angular_velocity());
    assert_within(R * spin, 0.0, 1e-4);
}

#[track_caller]
pub fn assert_slower_than(grains: &[Grain], speed: f64) {
    for grain in grains {
        assert!(grain.velocity().length() < speed, "{grain:?}");
    }
}
