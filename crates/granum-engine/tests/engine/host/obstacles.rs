//! The room that bodies take from new grains, and from the pit for escaped ones.

use glam::{DMat3, DQuat};
use granum_engine::World;
use granum_model::*;

use super::bodies::cube;
use super::fake::Fake;
use crate::common::*;

#[test]
fn a_fill_keeps_out_of_a_solid_mesh_but_not_of_its_cavity_or_of_a_shell() {
    let mesh = Mesh::new([cube_faces(O, 0.4), inverted(&cube_faces(O, 0.2))].concat()).unwrap();
    let pose = Pose::new(X, DQuat::from_rotation_z(0.5));
    // The grains in the cavity, in the solid and outside.
    let counts = |finish: fn(Body) -> Body| {
        let (mut scene, glass) = empty();
        let safe = Body::new("safe", Shape::mesh(mesh.clone()), glass);
        scene.add(finish(safe.with_pose(pose)));
        let region = Region::cuboid(X - 0.25, X + 0.25);
        scene.add(&Fill::count(1000, region, Sizes::radius(0.01), glass));
        assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
        let mut counts = [0; 3];
        for grain in scene.grains() {
            let offset = pose.rotation.inverse() * (grain.position() - X);
            let depth = offset.abs().max_element();
            counts[((depth / 0.1) as usize).min(2)] += 1;
        }
        counts.map(|count| count > 20)
    };
    assert_eq!(counts(|body| body), [true, false, true]);
    let shell = |body: Body| body.with_mass(1.0).with_inertia(DMat3::IDENTITY);
    assert_eq!(counts(shell), [true; 3]);
    assert_eq!(counts(|body| body.ignoring("grains")), [true; 3]);
}

#[test]
fn an_inserter_keeps_clear_of_where_a_body_has_come() {
    let (mut scene, glass) = weightless();
    scene.add(cube("cube", -X, glass).with_velocity(X));
    let feed = feed_in(Region::cuboid([-0.15; 3], [0.15; 3]), glass);
    scene.add(feed.with_total_count(200).with_from(1.0));
    let mut world = Fake::new(&scene);
    world.advance(1.0).unwrap();
    let grains = world.grains().unwrap();
    assert_eq!(grains.len(), 200);
    let is_clear = |grain: &Grain| (grain.position().abs() - 0.1).max(O).length() > 0.0099;
    assert!(grains.iter().all(is_clear));
}

#[test]
fn the_pit_lies_below_a_body_that_hangs_from_the_world() {
    let (mut scene, glass) = empty();
    scene.add(Grain::sphere(O, 0.01, glass));
    let tray = scene.add(cube("tray", -50.0 * Z, glass));
    scene.add(Joint::fixed("weld", tray, None, O));
    let compiled = compiled(&scene);
    let (pit, units) = (compiled.boundaries.sinks[0], compiled.host.units);
    let is_lost = |height: f64| pit.contains(units.point(height * Z));
    assert!(!is_lost(-51.0) && is_lost(-1000.0));
}

#[test]
fn a_closed_mesh_with_a_mass_takes_grains_from_a_region_that_lies_in_it() {
    let with_canister = |finish: fn(Body) -> Body| {
        let (mut scene, glass) = weightless();
        let walls = Shape::cuboid([-0.1; 3], [0.1; 3]).to_mesh().unwrap();
        let canister = Body::new("canister", Shape::mesh(walls), glass).with_pose(Pose::at(X));
        scene.add(finish(canister));
        (scene, glass)
    };
    let (sizes, within) = (Sizes::radius(0.01), |half| {
        Region::cuboid(X - half, X + half)
    });
    let is_inside = |grain: &&Grain| (grain.position() - X).abs().max_element() < 0.1;
    let inside = |grains: &[Grain]| grains.iter().filter(is_inside).count();
    let (mut scene, glass) = with_canister(|body| body.with_mass(2.0));
    // To a region around it, it is a rock.
    for half in [0.2, 0.1] {
        scene.add(&Fill::count(100, within(half), sizes.clone(), glass));
    }
    assert_eq!(inside(&scene.grains()[..100]), 0);
    assert_eq!(inside(scene.grains()), 100);
    scene.add(feed_in(within(0.09), glass).with_total_count(10));
    let mut world = Fake::new(&scene);
    world.advance(0.5).unwrap();
    assert_eq!(inside(&world.grains().unwrap()), 110);

    let (mut solid, glass) = with_canister(|body| body);
    let refusal = solid.fill(&Fill::count(10, within(0.09), sizes, glass));
    assert!(refusal.unwrap_err().help().contains("\"canister\""));
}
