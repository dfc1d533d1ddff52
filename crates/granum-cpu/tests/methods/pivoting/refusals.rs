//! What the method cannot do is an error that names a way out, and moves nothing.

use glam::DVec3;
use granum_base::{Error, ErrorKind};
use granum_engine::World;
use granum_model::{Body, Clump, Contact, Grain, Motion, Periodic};

use super::*;

/// Balls in a line along x, which touch the floor and each other.
fn row_of(solver: Solver, count: u32) -> (Scene, MaterialId) {
    let (mut scene, material) = scene_with_floor(solver, 0.4, 0.0);
    for n in 0..count {
        add_ball(&mut scene, [0.1999 * f64::from(n), 0.0, 0.1], 0.1, material);
    }
    (scene, material)
}

#[track_caller]
fn assert_says(error: &Error, kind: ErrorKind, cause: &str, way_out: &str) {
    let says = error.message().contains(cause) && error.help().contains(way_out);
    assert!(error.kind() == kind && says, "{error}");
}

#[test]
fn too_many_grains_or_unknowns_are_refused() {
    let error = CpuWorld::new(&row_of(lemke(), 129).0).unwrap_err();
    assert_says(&error, ErrorKind::TooLarge, "129", "\"ipm\"");

    let mut world = start(&row_of(lemke().with_friction_directions(64), 128).0);
    let error = world.step().unwrap_err();
    assert_says(&error, ErrorKind::TooLarge, "unknowns", "\"ipm\"");
    assert_eq!(world.time(), 0.0);
}

#[test]
fn features_that_it_lacks_are_refused_at_the_start() {
    fn lid(material: MaterialId) -> Wall {
        let slab = Shape::cuboid([-1.0, -1.0, 1.0], [1.0, 1.0, 2.0]);
        Wall::new("lid", slab, material)
    }
    type Change = fn(&mut Scene, MaterialId);
    let changes: [(&str, Change); 6] = [
        ("clumps", |scene, material| {
            let clump = Clump::new("pair", [([0.0; 3], 1.0), ([1.0, 0.0, 0.0], 1.0)]).unwrap();
            let clump = scene.add_clump(clump).unwrap();
            let grain = Grain::clump([0.0, 0.0, 1.0], 0.1, clump, material);
            scene.add_grain(grain).unwrap();
        }),
        ("periodic", |scene, _| {
            let cell = Periodic::new([true, false, false], [-2.0; 3], [2.0; 3]);
            scene.set_periodic(cell).unwrap();
        }),
        ("piston", |scene, material| {
            let motion = Motion::new().with_piston([0.0, 0.0, -1.0], 1.0);
            scene.add_wall(lid(material).with_motion(motion)).unwrap();
        }),
        ("map", |scene, material| {
            scene.add_wall(lid(material).with_map(true)).unwrap();
        }),
        ("adhesion", |scene, _| {
            let glue = Material::new("glue", 0.4).with_adhesion_energy(0.1);
            scene.add_material(glue).unwrap();
        }),
        ("rolling_friction", |scene, _| {
            let felt = Material::new("felt", 0.4).with_rolling_friction(0.1);
            scene.add_material(felt).unwrap();
        }),
    ];
    for (cause, change) in changes {
        let (mut scene, material) = row_of(lemke(), 1);
        change(&mut scene, material);
        let error = CpuWorld::new(&scene).unwrap_err();
        assert_says(&error, ErrorKind::Input, cause, "\"auto\"");
    }
}

#[test]
fn supplied_contacts_are_refused() {
    let (mut scene, material) = row_of(lemke(), 1);
    let ball = Body::new("ball", Shape::sphere(DVec3::Z, 0.1), material);
    let body = scene.add_body(ball).unwrap();
    let floor = scene.wall_id("floor").unwrap();
    let mut world = start(&scene);
    let grain = world.grains().unwrap()[0].id().unwrap();
    let of_grain = world.set_contacts(&[Contact::against(grain, floor, DVec3::Z, 0.0)]);
    let contact = Contact::body_against(body, floor, DVec3::Z, DVec3::Z, 0.0);
    let of_body = world.set_contacts(&[contact]).and_then(|()| world.step());
    for error in [of_grain.unwrap_err(), of_body.unwrap_err()] {
        assert_says(&error, ErrorKind::Input, "supplies", "\"auto\"");
    }
}

#[test]
fn pivots_that_fail_never_advance_the_world() {
    let (mut pinched, material) = row_of(lemke().with_time_step(1e-3), 1);
    let lid = Wall::new("lid", Shape::plane([0.0, 0.0, 0.2], -DVec3::Z), material);
    let lid = lid.with_motion(Motion::new().with_velocity([0.0, 0.0, -1.0]));
    pinched.add_wall(lid).unwrap();
    let cut_short = row_of(lemke().with_max_iterations(1), 1).0;
    for (scene, cause, way_out) in [
        (pinched, "no solution", "anitescu-potra"),
        (cut_short, "1 pivot", "max_iterations"),
    ] {
        let mut world = start(&scene);
        let before = world.grains().unwrap();
        let error = world.step().unwrap_err();
        assert_says(&error, ErrorKind::Diverged, cause, way_out);
        assert_eq!((world.time(), world.grains().unwrap()), (0.0, before));
    }
}
