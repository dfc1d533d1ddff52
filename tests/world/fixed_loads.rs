//! The load on groups of fixed grains.

use granum::{CpuWorld, DVec3, Grain, Method, Scene, Scheme, Solver, World};

use crate::common::*;

/// A ball in the hollow of four fixed grains, which are a group, and a smaller one on top of a fifth.
pub fn nests() -> Scene {
    let (mut scene, glass) = scene_of(0.5, 0.0);
    let mut fix = |x: f64, y: f64| {
        let grain = Grain::sphere(DVec3::new(x + 30.0, y, 0.0) * R, R, glass);
        scene.add(grain.with_fixed(true))
    };
    // The last of the group carries nothing, and moves its middle 2 radii along x.
    let places = [
        [-1.0, -1.0],
        [-1.0, 1.0],
        [1.0, -1.0],
        [1.0, 1.0],
        [5.0, 0.0],
        [0.0, 9.0],
    ];
    let ids = places.map(|[x, y]| fix(x, y));
    let hollow = DVec3::new(30.0, 0.0, 2f64.sqrt()) * R;
    add_ball(&mut scene, glass, hollow, DVec3::ZERO);
    let small = Grain::sphere(DVec3::new(30.0, 9.0, 1.25) * R, R / 4.0, glass);
    let last = scene.add(small.with_locked_rotation(true));
    scene.add_fixed_group("nest", ids[0]..=ids[4]).unwrap();
    scene.add_fixed_group("rest", ids[0]..=last).unwrap();
    let lid = granum::Shape::plane(DVec3::Z, DVec3::NEG_Z);
    scene.add(granum::Wall::new("lid", lid, glass));
    scene
}

#[test]
fn a_checkpoint_refuses_a_scene_with_other_groups() {
    let mut scene = nests();
    let checkpoint = CpuWorld::new(&scene).unwrap().checkpoint().unwrap();
    scene.clone().resume_from(&checkpoint).unwrap();
    let peg = scene.grains()[5].id().unwrap();
    scene.add_fixed_group("peg", peg..=peg).unwrap();
    let error = scene.resume_from(&checkpoint).unwrap_err();
    assert!(error.message().contains("first grains differs"), "{error}");
}

pub fn assert_nests_carry_their_balls(scene: &Scene, world: &mut dyn World) {
    world.advance(0.1).unwrap();
    let (report, weight) = (world.advance(0.1).unwrap(), MASS * G);
    for (name, share, arm) in [("nest", 1.0, 2.0 * R), ("rest", 1.0 / 64.0, 0.0)] {
        let load = report.fixed_load(scene.fixed_group_id(name).unwrap());
        let weight = share * weight;
        assert_close(load.force, -weight * DVec3::Z, 2e-3 * weight);
        let torque = -arm * weight * DVec3::Y;
        assert_close(load.torque, torque, 5e-3 * R * weight);
    }
    assert_eq!(
        report.wall_load(scene.wall_id("lid").unwrap()).force,
        DVec3::ZERO
    );
}

#[test]
fn each_group_of_fixed_grains_carries_what_rests_on_it() {
    for solver in [Solver::new(), Solver::new().with_scheme(Scheme::Rattle)] {
        let scene = with_solver(nests(), solver);
        both(&scene).for_each(|mut world| assert_nests_carry_their_balls(&scene, &mut *world));
    }
    for method in [Method::Ipm, Method::Lemke] {
        let scene = with_solver(nests(), Solver::new().with_method(method));
        assert_nests_carry_their_balls(&scene, &mut CpuWorld::with_threads(&scene, 1).unwrap());
    }
}
