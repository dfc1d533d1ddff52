//! The contacts of bodies as the GPU finds them, against closed forms and against the host's.

use granum::{
    Body, Contact, DQuat, DVec3, GpuWorld, Mesh, Motion, Pose, Scene, Shape, Solver, Wall, World,
};
use granum_engine::{CachedContact, FoundContacts};
use granum_gpu::tuned;

use crate::bodies::block;
use crate::common::*;

const X: DVec3 = DVec3::X;
const Y: DVec3 = DVec3::Y;
const Z: DVec3 = DVec3::Z;
const ORIGIN: DVec3 = DVec3::ZERO;

fn on_gpu(scene: &Scene) -> GpuWorld {
    tuned(gpu(), scene, tuning()).unwrap()
}

fn found_by(world: &GpuWorld) -> Option<FoundContacts> {
    granum_engine::Backend::found_body_contacts(world).unwrap()
}

fn any_rotation(draws: &mut Draws) -> DQuat {
    DQuat::from_vec4(draws.vector().extend(draws.number())).normalize()
}

/// Convex shapes about the origin, each about a metre across.
fn convex_shapes() -> [Shape; 5] {
    let mut draws = Draws(1, 0);
    [
        Shape::sphere(ORIGIN, 0.5),
        Shape::capsule(ORIGIN, X, 0.3, 0.8),
        Shape::cylinder(ORIGIN, Y, 0.5, 0.6),
        Shape::cuboid([-0.5; 3], [0.5; 3]),
        Shape::hull((0..20).map(|_| 0.5 * draws.vector().normalize())).unwrap(),
    ]
}

/// The farthest point along `direction` of one of those, turned by `rotation`.
fn farthest_along(shape: &Shape, rotation: DQuat, direction: DVec3) -> DVec3 {
    let own = rotation.inverse() * direction;
    let end = |axis: DVec3, length: f64| axis * (length / 2.0).copysign(axis.dot(own));
    rotation
        * match *shape {
            Shape::Sphere { radius, .. } => radius * own,
            Shape::Capsule {
                axis,
                radius,
                length,
                ..
            } => end(axis, length) + radius * own,
            Shape::Cylinder {
                axis,
                radius,
                length,
                ..
            } => end(axis, length) + radius * own.reject_from(axis).normalize_or_zero(),
            _ => (shape
                .to_mesh()
                .unwrap()
                .points()
                .max_by(|a, b| a.dot(own).total_cmp(&b.dot(own))))
            .unwrap(),
        }
}

#[test]
fn convex_shapes_at_any_angle_have_the_gap_of_their_extreme_points() {
    let (mut scene, glass) = weightless(0.4, 0.0);
    let (shapes, mut draws) = (convex_shapes(), Draws(2, 0));
    let gaps = [0.005, 0.0];
    let normals = Vec::from_iter((0..1500).map(|n| {
        let pair = [n % 5, n / 5 % 5].map(|kind| &shapes[kind]);
        let [upper, lower, up] = [(); 3].map(|()| any_rotation(&mut draws));
        let place = 6.0 * DVec3::new((n % 40) as f64, (n / 40) as f64, 0.0);
        let top = place + farthest_along(pair[1], lower, up * Z);
        let foot = top + gaps[n % 2] * (up * Z) - farthest_along(pair[0], upper, up * -Z);
        for (shape, pose) in pair
            .into_iter()
            .zip([Pose::new(foot, upper), Pose::new(place, lower)])
        {
            let name = format!("body{}", scene.bodies().len());
            scene.add(Body::new(name, shape.clone(), glass).with_pose(pose));
        }
        up * Z
    }));
    let scene = with_solver(scene, Solver::new().with_time_step(1e-3));
    let mut world = on_gpu(&scene);
    world.step().unwrap();
    let (found, length) = (found_by(&world).unwrap(), world.units().length);
    let mut misses = Vec::new();
    for (n, normal) in normals.into_iter().enumerate() {
        let own = found
            .memories
            .iter()
            .filter(|memory| memory.parts[0] == 2 * n as u32);
        let deepest = own.min_by(|a, b| a.spot.gap.total_cmp(&b.spot.gap));
        let (gap, cosine) = deepest.map_or((f64::NAN, 0.0), |CachedContact { spot, .. }| {
            let turned = found.poses[2 * n].rotation * spot.normal;
            (spot.gap * length, turned.dot(normal))
        });
        // Shapes that touch with their corners have no one normal.
        let is_right = (gap - gaps[n % 2]).abs() < 1e-4 && (cosine > 0.94 || gaps[n % 2] == 0.0);
        if !is_right {
            misses.push((n, gap, cosine));
        }
    }
    assert_eq!(misses, []);
}

/// A level square of `side` by `side` cells, each of two triangles, 4 m across.
fn ground(side: usize) -> Shape {
    let corner = |x: usize, y: usize| {
        DVec3::new(x as f64, y as f64, 0.0) * 4.0 / side as f64 - 2.0 * (X + Y)
    };
    let cells = (0..side * side).map(|n| (n % side, n / side));
    let triangles = cells.flat_map(|(x, y)| {
        let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(i, j)| corner(x + i, y + j));
        [[a, b, c], [a, c, d]]
    });
    Shape::mesh(Mesh::new(triangles.collect::<Vec<_>>()).unwrap())
}

/// Shapes that offer a wide, level seat at z = 0 around the origin.
fn seats() -> Vec<Shape> {
    let (low, high) = (DVec3::new(-2.0, -2.0, -1.0), DVec3::new(2.0, 2.0, 0.0));
    vec![
        Shape::cuboid(low, high),
        Shape::cuboid(500.0 * low, 500.0 * high),
        Shape::hull([
            low.with_z(0.0),
            high,
            2.0 * (Y - X),
            2.0 * (X - Y),
            -2.0 * Z,
        ])
        .unwrap(),
        Shape::cylinder(-Z, Z, 2.0, 2.0),
        Shape::drum(-Z, Z, 2.0, 2.0),
        Shape::drum(Z, Z, 2.0, 2.0),
        Shape::bin(low + Z, high + 2.0 * Z),
        ground(5),
        ground(40),
        Shape::orifice(2.0 * X, Z, 1.0, None),
        Shape::plane(ORIGIN, Z),
    ]
}

#[test]
fn every_shape_rests_on_every_seat_however_the_two_are_turned() {
    let upright = Shape::cylinder(ORIGIN, Z, 0.4, 1.0);
    let shapes = Vec::from_iter(convex_shapes().into_iter().take(4).chain([upright]));
    for (number, seat) in seats().into_iter().enumerate() {
        for turn in [DQuat::IDENTITY, any_rotation(&mut Draws(3, number as u64))] {
            let (mut scene, glass) = scene_of(0.4, 0.0);
            scene.set_gravity(turn * (-G * Z)).unwrap();
            let below = Pose::new([300.0, -200.0, 100.0], turn);
            let wall = Wall::new("seat", seat.clone(), glass).with_pose(below);
            let wall = scene.add(wall);
            for (n, shape) in shapes.iter().enumerate() {
                let foot = farthest_along(shape, DQuat::IDENTITY, -Z).z;
                let pose = Pose::new((0.002 - foot) * Z, DQuat::from_rotation_z(n as f64));
                let body = Body::new(format!("body{n}"), shape.clone(), glass).ignoring("bodies");
                scene.add(body.with_pose(below.carry(pose)).with_mass(10.0));
            }
            println!("on {number}, turned by {turn}");
            let mut world = on_gpu(&scene);
            world.advance_without_warnings(0.3);
            assert_close(
                world.load_over(0.1, wall).force,
                50.0 * scene.gravity(),
                0.5,
            );
            for (state, shape) in world.bodies().unwrap().iter().zip(&shapes) {
                let foot = farthest_along(shape, DQuat::IDENTITY, -Z).z;
                assert_close(below.local(state.center_of_mass), -foot * Z, 1e-3);
            }
        }
    }
}

/// Convex bodies of all kinds, a tenth of their size, over the origin.
fn add_rubble(scene: &mut Scene, count: usize) {
    let (glass, mut draws) = (scene.material_id("glass").unwrap(), Draws(4, 0));
    let shapes = [
        Shape::sphere(ORIGIN, 0.05),
        Shape::capsule(ORIGIN, X, 0.03, 0.06),
        Shape::cylinder(ORIGIN, Y, 0.045, 0.06),
        Shape::cuboid([-0.035; 3], [0.035; 3]),
        Shape::hull((0..20).map(|_| 0.06 * draws.vector().normalize())).unwrap(),
    ];
    for n in 0..count {
        let cell = DVec3::from([n % 2, n / 2 % 2, n / 4].map(|i| i as f64));
        let pose = Pose::new(
            0.13 * (cell - 0.5 * (X + Y)) + 0.15 * Z,
            any_rotation(&mut draws),
        );
        let body = Body::new(format!("body{n}"), shapes[n % 5].clone(), glass);
        scene.add(body.with_pose(pose).with_mass(1.0));
    }
}

#[test]
fn rubble_falls_into_each_vessel_and_weighs_on_it() {
    for vessel in [
        Shape::bin([-0.16, -0.16, 0.0], [0.16, 0.16, 1.0]),
        Shape::drum(0.45 * Z, Y, 0.45, 0.3),
        Shape::funnel(-0.15 * Z, Z, 0.02, 0.9, 0.45, 0.5),
    ] {
        let (mut scene, glass) = scene_of(0.5, 0.0);
        let wall = scene.add(Wall::new("vessel", vessel, glass));
        add_rubble(&mut scene, 12);
        for mut world in Backends::GpuInLongRuns("a second in each of three vessels").worlds(&scene)
        {
            let report = world.advance(1.0).unwrap();
            // The guard lets each step sink a little beyond what it foresees. A missed point sinks by 5%.
            assert_within(
                report.peak_overlap(),
                0.0,
                1.5 * scene.solver().max_overlap(),
            );
            // All that gravity has given them went into the wall, but for what they still have.
            let states = world.bodies().unwrap();
            let momentum: DVec3 = states.iter().map(|state| state.velocity).sum();
            assert_close(report.wall_load(wall).force + momentum, -12.0 * G * Z, 0.5);
            assert!(states.iter().all(|state| state.center_of_mass.z > -0.15));
            let listed = world.body_contacts();
            assert!(listed.len() >= 12 && listed.iter().all(|contact| contact.gap.abs() < 0.01));
        }
    }
}

#[test]
fn bodies_that_travel_far_meet_what_was_not_listed_and_seldom_wait() {
    let (mut scene, glass, _) = scene_with_floor(0.0, 0.0);
    for (name, x, speed) in [("runner", 0.0, 1.0), ("target", 1.5, 0.0)] {
        scene.add(block(name, [x, 0.0, 0.1], [0.2; 3], glass).with_velocity(speed * X));
    }
    // Rounding must not make a slanting plane ask for lists.
    let slant = Shape::plane(-Z, DVec3::new(0.1, 0.2, 1.0));
    scene.add(Wall::new("slant", slant, glass));
    // It meets the two at x = 2, after 2.1 s.
    let ram = Wall::new("ram", Shape::plane(2.42 * X, -X), glass);
    let ram = scene.add(ram.with_motion(Motion::new().with_velocity(-0.2 * X)));
    let mut world = on_gpu(&with_solver(scene, Solver::new().with_time_step(0.002)));
    world.advance_without_warnings(1.8);
    assert_near(world.bodies().unwrap()[1].velocity.x, 0.5, 1e-3);
    let report = world.advance_without_warnings(0.7);
    assert_near(world.bodies().unwrap()[0].velocity.x, -0.2, 1e-3);
    assert_near(
        0.7 * report.wall_load(ram).force.x,
        0.7 * 2.0 * DENSITY * 0.008,
        1e-3,
    );
    let profile = world.profile();
    assert!(10 * profile.readbacks <= profile.steps, "{profile:?}");
}

#[test]
#[ignore = "a long run"]
fn the_host_takes_over_for_supplied_contacts_and_hands_back_with_the_impulses() {
    let (mut scene, glass, floor) = scene_with_floor(0.4, 0.0);
    let blocks = [0.0, 1.0, 2.0, 3.0].map(|n| {
        scene.add(block(&format!("block{n}"), (0.1 + 0.2 * n) * Z, [0.2; 3], glass).with_mass(1.0))
    });
    // One iteration carries the stack only from a warm start.
    let solver = Solver::new()
        .with_method(granum::Method::Pgj)
        .with_max_iterations(1);
    let mut world = on_gpu(&with_solver(scene, solver.with_time_step(1e-4)));
    world.advance(0.3).unwrap();
    let idle = Contact::body_against(blocks[3], floor, 0.7 * Z, Z, 0.5);
    for supplied in [&[idle][..], &[]] {
        world.set_contacts(supplied).unwrap();
        for _ in 0..3 {
            assert_near(
                -world.step().unwrap().wall_load(floor).force.z,
                4.0 * G,
                0.02,
            );
            assert_eq!(world.body_contacts().len(), 16);
        }
        assert_eq!(found_by(&world).is_some(), supplied.is_empty());
    }
}

#[test]
fn an_overlap_of_bodies_is_located_by_their_names() {
    let (mut scene, glass, _) = scene_with_floor(0.4, 0.0);
    for (name, x, z) in [("level", 0.0, 0.1), ("sunken", 1.0, 0.095)] {
        scene.add(block(name, [x, 0.0, z], [0.2; 3], glass));
    }
    for mut world in both(&scene) {
        let warnings = world.step().unwrap().warnings();
        let told = String::from_iter(warnings.iter().map(ToString::to_string));
        assert!(told.contains("\"sunken\", \"floor\""), "{told}");
    }
}
