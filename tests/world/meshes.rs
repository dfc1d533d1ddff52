//! Contacts with walls follow their shape, whatever their triangles.

use granum::{DQuat, DVec3, Grain, Pose, Scene, Shape, Wall, WallId};

use crate::common::*;
use crate::shapes::*;

/// One ball and one wall.
fn ball_and(
    shape: Shape,
    restitution: f64,
    position: impl Into<DVec3>,
    velocity: impl Into<DVec3>,
) -> (Scene, WallId) {
    let (mut scene, glass) = scene_of(0.4, restitution);
    let wall = scene.add(Wall::new("wall", shape, glass));
    add_ball(&mut scene, glass, position, velocity);
    (scene, wall)
}

fn assert_rests(shape: Shape, position: DVec3, contacts: usize) {
    let (scene, wall) = ball_and(shape, 0.0, position, DVec3::ZERO);
    for mut world in both(&scene) {
        world.advance(0.1).unwrap();
        let report = world.advance(0.05).unwrap();
        assert_eq!(
            (report.contacts(), world.contacts().unwrap().len()),
            (contacts, contacts)
        );
        assert_close(
            report.wall_load(wall).force,
            -MASS * G * DVec3::Z,
            1e-3 * MASS * G,
        );
        assert_close(world.grain(0).position(), position, 2e-3 * R);
    }
}

#[test]
fn a_ball_on_a_seam_or_a_hub_has_one_contact() {
    for triangles in [
        square(0.2, 1),
        square(0.2, 2),
        fan(0.1, 50),
        messy_square(0.2),
        square(0.02, 40),
    ] {
        assert_rests(mesh(triangles), R * DVec3::Z, 1);
    }
}

#[test]
fn a_ball_in_a_groove_has_two_contacts() {
    for (degrees, cuts) in [(45f64, 2), (10.0, 2), (60.0, 30)] {
        let slope = degrees.to_radians();
        let groove = patch(cuts, cuts, |u, v| {
            0.2 * DVec3::new(u - 0.5, v - 0.5, (u - 0.5).abs() * slope.tan())
        });
        assert_rests(mesh(groove), R / slope.cos() * DVec3::Z, 2);
    }
}

#[test]
fn a_ball_rests_in_a_hole_or_a_cone_that_is_too_narrow() {
    let orifice = Shape::orifice(DVec3::ZERO, DVec3::Z, 1.2 * R, None);
    assert_rests(orifice, 0.8 * R * DVec3::Z, 4);
    // A cone of 45° whose tip would lie at the origin.
    let funnel = Shape::funnel(
        0.2 * R * DVec3::Z,
        DVec3::Z,
        0.4 * R,
        10.4 * R,
        5.0 * R,
        0.0,
    );
    assert_rests(funnel, 2f64.sqrt() * R * DVec3::Z, 4);
}

#[test]
fn a_ball_rests_on_each_solid() {
    let down = -0.05 * DVec3::Z;
    let corners = [
        [-0.1, -0.1, 0.0],
        [0.1, -0.1, 0.0],
        [0.0, 0.1, 0.0],
        [0.0, 0.0, -0.1],
        [0.0, 0.0, -0.01],
    ];
    for shape in [
        Shape::cuboid([-0.1; 3], [0.1, 0.1, 0.0]),
        Shape::sphere(down, 0.05),
        Shape::cylinder(down, DVec3::Z, 0.03, 0.1),
        Shape::cylinder(down, DVec3::X, 0.05, 0.3),
        Shape::capsule(down, DVec3::Y, 0.05, 0.3),
        Shape::hull(corners).unwrap(),
        Shape::drum(-down, DVec3::Y, 0.05, 0.3),
    ] {
        println!("{shape:?}");
        assert_rests(shape, R * DVec3::Z, 1);
    }
}

#[test]
fn a_ball_rolls_straight_down_any_ramp() {
    let pose = Pose::new(
        [0.1, -0.2, 0.3],
        DQuat::from_rotation_z(0.4) * DQuat::from_rotation_y(0.3),
    );
    let ramp = |columns, rows| {
        patch(columns, rows, |u, v| {
            DVec3::new(0.6 * u - 0.05, 0.2 * (v - 0.5) + 0.02 * (u - 0.5), 0.0)
        })
    };
    for triangles in [ramp(1, 1), ramp(50, 20), messy_square(1.2)] {
        let (mut scene, glass) = scene_of(0.4, 0.5);
        scene.add(Wall::new("ramp", mesh(triangles), glass).with_pose(pose));
        let start = pose.transform_point(R * DVec3::Z);
        add_ball(&mut scene, glass, start, DVec3::ZERO);
        for mut world in both(&scene) {
            while world.time() < 0.6 {
                assert_eq!(world.step().unwrap().contacts(), 1);
                let seen = pose.rotation.inverse() * (world.grain(0).position() - pose.position);
                let expected = 5.0 / 14.0 * G * 0.3f64.sin() * world.time().powi(2);
                assert_within(seen.x, expected, 1e-3 * expected + 1e-3 * R);
                assert_within(seen.y, 0.0, 1e-2 * R);
                assert_within(seen.z, R, 2e-3 * R);
            }
        }
    }
}

#[test]
fn a_ball_rebounds_from_a_face_an_edge_and_a_vertex_as_from_a_plane() {
    let after = |shape: Shape, aim: DVec3, velocity: DVec3| -> Vec<Grain> {
        let (mut scene, _) = ball_and(shape, 0.7, aim + R * DVec3::Z - 0.0123 * velocity, velocity);
        scene.set_gravity(DVec3::ZERO).unwrap();
        both(&scene)
            .map(|mut world| world.advance(0.03).map(|_| world.grain(0)).unwrap())
            .collect()
    };
    for velocity in [DVec3::new(0.0, 0.0, -2.0), DVec3::new(3.0, 1.0, -1.5)] {
        // Newton's impulse, and the friction that stops the slip or slides.
        let push = -1.7 * velocity.z;
        let expected =
            velocity + push * DVec3::Z - (velocity.with_z(0.0) / 3.5).clamp_length_max(0.4 * push);
        for aim in [[0.03, 0.011, 0.0], [0.02, 0.02, 0.0], [0.0; 3]].map(DVec3::from) {
            let on_plane = after(Shape::plane(DVec3::ZERO, DVec3::Z), aim, velocity);
            for triangles in [
                square(0.4, 2),
                square(0.4, 60),
                fan(0.2, 50),
                messy_square(0.4),
            ] {
                for (grain, on_plane) in after(mesh(triangles), aim, velocity).iter().zip(&on_plane)
                {
                    assert_close(grain.velocity(), expected, 1e-3 * velocity.length());
                    assert_close(grain.position(), on_plane.position(), 1e-2 * R);
                }
            }
        }
    }
}

#[test]
fn a_wall_ends_at_its_rim() {
    let plates = [
        mesh(square(0.2, 1)),
        mesh(square(0.2, 20)),
        Shape::orifice(DVec3::ZERO, DVec3::Z, 0.02, Some(0.2)),
    ];
    for plate in plates {
        for velocity in [
            DVec3::new(0.0, 0.0, -3.0),
            DVec3::new(2.0, 0.0, -1.0),
            DVec3::new(0.3, 0.0, -0.1),
        ] {
            // It passes the rim at x = 0.1 with a gap of 2% of its radius.
            let aside = DVec3::new(-velocity.z, 0.0, velocity.x).normalize();
            let start = 0.1 * DVec3::X + 1.02 * R * aside - 4.3 * R * velocity.normalize();
            let (mut scene, wall) = ball_and(plate.clone(), 0.5, start, velocity);
            scene.set_gravity(DVec3::ZERO).unwrap();
            for mut world in both(&scene) {
                let report = world.advance(9.0 * R / velocity.length()).unwrap();
                assert_eq!(
                    report.wall_load(wall).force,
                    DVec3::ZERO,
                    "{plate:?} at {velocity}"
                );
            }
        }
    }
}

#[test]
fn a_ball_rebounds_from_a_rim_and_a_sphere_along_their_normals() {
    let (normal, velocity) = (DVec3::new(0.6, 0.0, 0.8), DVec3::new(0.0, 0.0, -3.0));
    for (shape, point) in [
        (mesh(square(0.2, 7)), 0.1 * DVec3::X),
        (Shape::sphere(DVec3::ZERO, 0.02), 0.02 * normal),
    ] {
        let (mut scene, glass) = weightless(0.0, 0.5);
        scene.add(Wall::new("wall", shape, glass));
        let start = point + R * normal - 0.0111 * velocity;
        add_ball(&mut scene, glass, start, velocity);
        for mut world in both(&scene) {
            world.advance(0.03).unwrap();
            let expected = velocity - 1.5 * velocity.dot(normal) * normal;
            assert_close(world.grain(0).velocity(), expected, 0.03);
        }
    }
}

#[test]
fn a_ball_swings_in_a_drum_with_the_period_of_a_rolling_pendulum() {
    let (radius, angle) = (0.2, 0.1f64);
    let period = std::f64::consts::TAU * (1.4 * (radius - R) / G).sqrt();
    for shape in [
        Shape::drum(0.05 * DVec3::Y, DVec3::Y, radius, 0.1),
        mesh(drum(radius, 0.1, 600, 2)),
    ] {
        let start = DVec3::new(
            (radius - R) * angle.sin(),
            0.05,
            -(radius - R) * angle.cos(),
        );
        for mut world in both(&ball_and(shape, 0.0, start, DVec3::ZERO).0) {
            world.advance(period / 4.0).unwrap();
            assert_within(world.grain(0).position().x, 0.0, 0.02 * start.x);
            world.advance(period / 4.0).unwrap();
            assert_near(world.grain(0).position().x, -start.x, 0.02);
        }
    }
}

#[test]
fn fast_grains_of_any_size_stay_in_a_faceted_shell() {
    let (mut scene, glass) = scene_of(0.2, 0.9);
    let (radius, facets) = (0.06, 14);
    let shell = mesh(drum(radius, 0.08, facets, 2));
    scene.add(Wall::new("shell", shell, glass));
    let mut draws = Draws(5, 0);
    for index in 0..12 {
        let center = DVec3::new(
            0.03 * f64::from(index % 2) - 0.015,
            0.015 + 0.025 * f64::from(index / 4),
            0.03 * f64::from(index / 2 % 2) - 0.015,
        );
        let size = if index % 3 == 0 { R / 8.0 } else { R };
        scene.add(Grain::sphere(center, size, glass).with_velocity(60.0 * draws.vector()));
    }
    for mut world in both(&scene) {
        let report = world.advance(0.01).unwrap();
        assert!(report.accuracy_met(), "{report:?}");
        let grains = world.grains().unwrap();
        assert_eq!(grains.len(), 12);
        for center in grains.iter().map(Grain::position) {
            assert!(
                center.with_y(0.0).length() < radius && (0.0..0.08).contains(&center.y),
                "{center}"
            );
        }
    }
}
