//! Scenes and assertions that many tests use.

use glam::DVec3;
use granum_engine::CompiledScene;
use granum_model::*;

pub const O: DVec3 = DVec3::ZERO;
pub const X: DVec3 = DVec3::X;
pub const Y: DVec3 = DVec3::Y;
pub const Z: DVec3 = DVec3::Z;
pub const DENSITY: f64 = 2500.0;

/// Builds a scene from parts that it must accept. A refusal fails the test at the caller's line.
pub trait Accepts<Part, Id> {
    fn add(&mut self, part: Part) -> Id;
}

macro_rules! accepts {
    ($($method:ident($part:ty) -> $id:ty;)*) => {$(
        impl Accepts<$part, $id> for Scene {
            #[track_caller]
            fn add(&mut self, part: $part) -> $id {
                self.$method(part).unwrap()
            }
        }
    )*};
}

accepts! {
    add_body(Body) -> BodyId;
    add_clump(Clump) -> ClumpId;
    add_event(Event) -> EventId;
    add_grain(Grain) -> GrainId;
    add_inserter(Inserter) -> InserterId;
    add_joint(Joint) -> JointId;
    add_material(Material) -> MaterialId;
    add_material_pair(MaterialPair) -> ();
    add_probe(Probe) -> ProbeId;
    add_sink(Sink) -> SinkId;
    add_wall(Wall) -> WallId;
    fill(&Fill) -> Vec<GrainId>;
    set_periodic(Periodic) -> ();
}

pub fn empty() -> (Scene, MaterialId) {
    let mut scene = Scene::new();
    let glass = scene.add(Material::new("glass", 0.4).with_density(DENSITY));
    (scene, glass)
}

pub fn weightless() -> (Scene, MaterialId) {
    let (mut scene, glass) = empty();
    scene.set_gravity(O).unwrap();
    (scene, glass)
}

/// An inserter of grains with a radius of 0.01 m.
pub fn feed_in(region: Region, material: MaterialId) -> Inserter {
    Inserter::new("feed", region, Sizes::radius(0.01), material)
}

pub fn cube_faces(center: DVec3, side: f64) -> Vec<[DVec3; 3]> {
    let cube = Shape::cuboid(center - side / 2.0, center + side / 2.0);
    cube.to_mesh().unwrap().triangles().to_vec()
}

pub fn inverted(triangles: &[[DVec3; 3]]) -> Vec<[DVec3; 3]> {
    triangles.iter().map(|&[a, b, c]| [a, c, b]).collect()
}

#[track_caller]
pub fn compiled(scene: &Scene) -> CompiledScene {
    CompiledScene::new(scene).unwrap()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    let is_near = (found - expected).abs() <= tolerance;
    assert!(is_near, "{found} is not {expected}");
}

/// The tolerance holds for each axis.
#[track_caller]
pub fn assert_within(found: DVec3, expected: DVec3, tolerance: f64) {
    let is_near = found.abs_diff_eq(expected, tolerance);
    assert!(is_near, "{found} is not {expected}");
}
