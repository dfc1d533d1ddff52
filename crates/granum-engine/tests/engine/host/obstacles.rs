//! The room that bodies take from new grains, and from the pit for escaped ones.

use glam::{DMat3, DQuat};
use granum_engine::CompiledScene;
use granum_engine::World;
use granum_model::*;

use super::bodies::{O, X, Z, cube};
use super::fake::Fake;
use super::{empty, weightless};

#[test]
fn a_fill_keeps_out_of_a_solid_mesh_but_not_of_its_cavity_or_of_a_shell() {
    let faces = |half: f64| {
        Shape::cuboid([-half; 3], [half; 3])
            .to_mesh()
            .unwrap()
            .triangles()
            .to_vec()
    };
    let cavity = faces(0.1).into_iter().map(|[a, b, c]| [a, c, b]);
    let mesh = Mesh::new(faces(0.2).into_iter().chain(cavity)).unwrap();
    let pose = Pose::new(X, DQuat::from_rotation_z(0.5));
    // The grains in the cavity, in the solid and outside.
    let counts = |finish: fn(Body) -> Body| {
        let (mut scene, glass) = empty();
        scene
            .add_body(finish(
                Body::new("safe", Shape::mesh(mesh.clone()), glass).with_pose(pose),
            ))
            .unwrap();
        let region = Region::cuboid(X - 0.25, X + 0.25);
        scene
            .fill(&Fill::count(1000, region, Sizes::radius(0.01), glass))
            .unwrap();
        assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
        let mut counts = [0; 3];
        for grain in scene.grains() {
            let depth = (pose.rotation.inverse() * (grain.position() - X))
                .abs()
                .max_element();
            counts[((depth / 0.1) as usize).min(2)] += 1;
        }
        counts.map(|count| count > 20)
    };
    assert_eq!(counts(|body| body), [true, false, true]);
    assert_eq!(
        counts(|body| body.with_mass(1.0).with_inertia(DMat3::IDENTITY)),
        [true; 3]
    );
    assert_eq!(counts(|body| body.ignoring("grains")), [true; 3]);
}

#[test]
fn an_inserter_keeps_clear_of_where_a_body_has_come() {
    let (mut scene, glass) = weightless();
    scene
        .add_body(cube("cube", -X, glass).with_velocity(X))
        .unwrap();
    let feed = Inserter::new(
        "feed",
        Region::cuboid([-0.15; 3], [0.15; 3]),
        Sizes::radius(0.01),
        glass,
    );
    scene
        .add_inserter(feed.with_total_count(200).with_from(1.0))
        .unwrap();
    let mut world = Fake::new(&scene);
    world.advance(1.0).unwrap();
    let grains = world.grains().unwrap();
    assert_eq!(grains.len(), 200);
    assert!(
        grains
            .iter()
            .all(|grain| (grain.position().abs() - 0.1).max(O).length() > 0.0099)
    );
}

#[test]
fn the_pit_lies_below_a_body_that_hangs_from_the_world() {
    let (mut scene, glass) = empty();
    scene.add_grain(Grain::sphere(O, 0.01, glass)).unwrap();
    let tray = scene.add_body(cube("tray", -50.0 * Z, glass)).unwrap();
    scene
        .add_joint(Joint::fixed("weld", tray, None, O))
        .unwrap();
    let CompiledScene {
        boundaries, host, ..
    } = CompiledScene::new(&scene).unwrap();
    let is_lost = |height: f64| boundaries.sinks[0].contains(host.units.point(height * Z));
    assert!(!is_lost(-51.0) && is_lost(-1000.0));
}

#[test]
fn a_closed_mesh_with_a_mass_takes_grains_from_a_region_that_lies_in_it() {
    let with_canister = |finish: fn(Body) -> Body| {
        let (mut scene, glass) = weightless();
        let walls = Shape::cuboid([-0.1; 3], [0.1; 3]).to_mesh().unwrap();
        let canister = Body::new("canister", Shape::mesh(walls), glass).with_pose(Pose::at(X));
        scene.add_body(finish(canister)).unwrap();
        (scene, glass)
    };
    let (sizes, within) = (Sizes::radius(0.01), |half| {
        Region::cuboid(X - half, X + half)
    });
    let inside = |grains: &[Grain]| {
        let depths = grains
            .iter()
            .map(|g| (g.position() - X).abs().max_element());
        depths.filter(|&depth| depth < 0.1).count()
    };
    let (mut scene, glass) = with_canister(|body| body.with_mass(2.0));
    // To a region around it, it is a rock.
    for half in [0.2, 0.1] {
        (scene.fill(&Fill::count(100, within(half), sizes.clone(), glass))).unwrap();
    }
    assert_eq!(
        (inside(&scene.grains()[..100]), inside(scene.grains())),
        (0, 100)
    );
    let feed = Inserter::new("feed", within(0.09), sizes.clone(), glass);
    scene.add_inserter(feed.with_total_count(10)).unwrap();
    let mut world = Fake::new(&scene);
    world.advance(0.5).unwrap();
    assert_eq!(inside(&world.grains().unwrap()), 110);

    let (mut solid, glass) = with_canister(|body| body);
    let refusal = solid.fill(&Fill::count(10, within(0.09), sizes, glass));
    assert!(refusal.unwrap_err().help().contains("\"canister\""));
}
