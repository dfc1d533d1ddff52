//! Friction, restitution, walls and loads, against closed forms.

use glam::{DQuat, DVec3};
use granum_engine::World;
use granum_geometry::Pose;
use granum_model::{Body, Grain, Motion, Partner, Probe, Region, Sink, Warning};

use super::*;

/// A flat block of 2 kg that lies on the floor.
fn block(material: MaterialId) -> Body {
    let shape = Shape::cuboid([-0.2, -0.2, 0.0], [0.2, 0.2, 0.1]);
    Body::new("block", shape, material).with_mass(2.0)
}

#[test]
fn anisotropic_friction_brakes_each_axis_at_its_own_rate() {
    // Friction is the corner of the pyramid that dissipates most. On a diagonal that is the long one.
    for (directions, velocity, braking) in [
        (8, [2.0, 0.0], [0.4, 0.0]),
        (8, [0.0, 2.0], [0.0, 0.1]),
        (4, [2.0, 2.0], [0.4, 0.0]),
        (8, [1.0, 4.0], [0.4 * 0.5f64.sqrt(), 0.1 * 0.5f64.sqrt()]),
        (2, [0.0, 2.0], [0.0, 0.0]),
    ] {
        let solver = lemke()
            .with_friction_directions(directions)
            .with_friction_anisotropy(0.25);
        let (mut scene, material) = scene_with_floor(solver, 0.4, 0.0);
        let puck = Grain::sphere([0.0, 0.0, 0.1], 0.1, material)
            .with_locked_rotation(true)
            .with_velocity([velocity[0], velocity[1], 0.0]);
        scene.add_grain(puck).unwrap();
        let mut world = start(&scene);
        world.advance(0.1).unwrap();
        let [x, y] = [0, 1].map(|n| velocity[n] - braking[n] * G * 0.1);
        assert_at(world.grains().unwrap()[0].velocity(), [x, y, 0.0], 1e-6);
    }
}

#[test]
fn a_block_on_four_corners_holds_or_slides_on_a_slope() {
    let (sin, cos) = 30f64.to_radians().sin_cos();
    for solver in variants() {
        for friction in [0.6, 0.5] {
            let (mut scene, material) = scene_of(solver.clone(), friction, 0.0);
            scene.set_gravity([G * sin, 0.0, -G * cos]).unwrap();
            let floor = add_floor(&mut scene, material, DVec3::Z);
            let body = scene.add_body(block(material)).unwrap();
            let mut world = start(&scene);
            let report = world.advance(0.5).unwrap();
            assert_eq!(report.warnings(), []);
            let speed = 0.5 * G * (sin - friction * cos).max(0.0);
            assert_at(world.bodies().unwrap()[0].velocity, [speed, 0.0, 0.0], 1e-6);
            let load = 2.0 * G * DVec3::new(sin.min(friction * cos), 0.0, -cos);
            assert_at(report.wall_load(floor).force, load, 1e-6);
            assert_at(report.body_load(body).force, -load, 1e-6);
            let listed: DVec3 = world.body_contacts().iter().map(|c| c.force).sum();
            assert_at(listed, -load, 1e-6);
        }
    }
}

#[test]
fn a_column_on_a_block_loads_each_contact_with_the_weight_above() {
    for solver in variants() {
        let (mut scene, material) = scene_of(solver, 0.4, 0.0);
        let wall = Wall::new("floor", Shape::plane(DVec3::ZERO, DVec3::Z), material);
        let floor = scene.add_wall(wall.with_torque_center(DVec3::X)).unwrap();
        let body = scene.add_body(block(material)).unwrap();
        for z in [0.2, 0.4, 0.6] {
            add_ball(&mut scene, [0.1, 0.0, z], 0.1, material);
        }
        let mut world = start(&scene);
        let report = world.advance(0.1).unwrap();
        assert_eq!(report.warnings(), []);
        assert_at(report.wall_load(floor).force, [0.0, 0.0, -5.0 * G], 1e-6);
        let torque = -(2.0 + 3.0 * 0.9) * G;
        assert_at(report.wall_load(floor).torque, [0.0, torque, 0.0], 1e-6);
        let contacts = world.contacts().unwrap();
        assert_eq!(contacts.len(), 3);
        for contact in contacts {
            let carried = match contact.partner {
                Partner::Grain(above) => above.index() as f64 - 3.0,
                partner => 3.0 * f64::from(partner == Partner::Body(body)),
            };
            assert_at(contact.force, [0.0, 0.0, carried * G], 1e-6);
        }
        let history = world.residual_history().unwrap();
        assert!(history[0] > 0.1 && history[history.len() - 1] < 1e-9);
    }
}

#[test]
fn a_ball_bounces_by_newtons_rule_and_comes_to_rest() {
    for solver in variants() {
        let (mut scene, material) = scene_with_floor(solver.with_time_step(1e-3), 0.4, 0.5);
        add_ball(&mut scene, [0.0, 0.0, 1.1], 0.1, material);
        let (mut world, mut heights) = (start(&scene), Vec::new());
        for _ in 0..1500 {
            assert!(world.step().unwrap().peak_overlap() < 1e-9);
            heights.push(world.grains().unwrap()[0].position().z - 0.1);
        }
        let peaks = heights.windows(3).filter(|h| h[0] < h[1] && h[1] >= h[2]);
        let peaks: Vec<_> = peaks.map(|h| h[1]).collect();
        // A bounce begins up to one step's travel above the floor.
        assert_within(peaks[0], 0.25, 4.5e-3);
        assert_within(peaks[1], 0.0625, 4.5e-3);
        assert_at(world.grains().unwrap()[0].velocity(), DVec3::ZERO, 1e-9);
    }
}

#[test]
fn moving_walls_carry_grains_and_bodies() {
    for solver in variants() {
        let (mut scene, material) = scene_of(solver, 0.5, 0.0);
        let tray = Shape::cuboid([-2.0, -2.0, -0.5], [2.0, 2.0, 0.0]);
        let lift = Wall::new("lift", tray, material)
            .with_pose(Pose::new([0.3, 0.0, 0.0], DQuat::from_rotation_z(0.4)))
            .with_motion(Motion::new().with_velocity([0.7, 0.0, 0.2]));
        scene.add_wall(lift).unwrap();
        scene.add_body(block(material)).unwrap();
        add_ball(&mut scene, [0.0, 1.0, 0.1], 0.1, material);
        let mut world = start(&scene);
        assert_eq!(world.advance(0.5).unwrap().warnings(), []);
        let (block, ball) = (world.bodies().unwrap()[0], world.grains().unwrap()[0]);
        assert_at(block.velocity, [0.7, 0.0, 0.2], 1e-7);
        assert_within(block.center_of_mass.z, 0.15, 1e-7);
        // A ball that has stopped sliding has 2/7 of the speed of the ground.
        assert_at(ball.velocity(), [0.2, 0.0, 0.2], 1e-7);
        assert_within(ball.position().z, 0.2, 1e-7);
    }
}

#[test]
fn a_bin_stops_falling_grains_and_a_cube_and_takes_their_momentum() {
    for solver in variants() {
        let (mut scene, material) = scene_of(solver, 0.3, 0.0);
        let bin = Shape::bin([-0.26, -0.26, 0.0], [0.26, 0.26, 2.0]);
        let bin = scene.add_wall(Wall::new("bin", bin, material)).unwrap();
        for n in 0..8 {
            let (sin, cos) = (2.4 * f64::from(n)).sin_cos();
            let place = DVec3::new(0.15 * cos, 0.15 * sin, 0.12 + 0.09 * f64::from(n));
            if n < 7 {
                add_ball(&mut scene, place, 0.1, material);
            } else {
                let cube = Body::new("cube", Shape::cuboid([-0.06; 3], [0.06; 3]), material);
                let pose = Pose::new(place, DQuat::from_scaled_axis(DVec3::new(0.3, 0.5, 0.1)));
                scene.add_body(cube.with_mass(1.0).with_pose(pose)).unwrap();
            }
        }
        let mut world = start(&scene);
        let report = world.advance(0.6).unwrap();
        assert!(report.peak_overlap() < 0.01 && report.contacts() > 4);
        let (grains, cube) = (world.grains().unwrap(), world.bodies().unwrap()[0]);
        assert!(grains.iter().all(|grain| grain.position().z > 0.099));
        let momentum = cube.velocity + grains.iter().map(Grain::velocity).sum::<DVec3>();
        let load = -8.0 * G * DVec3::Z - momentum / 0.6;
        assert_at(report.wall_load(bin).force, load, 1e-5);
    }
}

#[test]
fn overlapping_input_is_moved_apart_without_gaining_speed() {
    let (mut scene, material) = scene_of(lemke(), 0.4, 0.0);
    scene.set_gravity(DVec3::ZERO).unwrap();
    for x in [-0.09, 0.09] {
        add_ball(&mut scene, [x, 0.0, 0.0], 0.1, material);
    }
    let mut world = start(&scene);
    let warnings = world.step().unwrap().warnings();
    assert!(matches!(warnings[..], [Warning::InitialOverlap { .. }]));
    let ball = world.grains().unwrap()[1];
    assert_at(ball.position(), [0.1, 0.0, 0.0], 1e-9);
    assert_at(ball.velocity(), DVec3::ZERO, 1e-9);
}

#[test]
fn a_fixed_step_that_crosses_a_thin_wall_reports_the_overlap() {
    for (solver, crosses) in [(lemke().with_time_step(0.05), true), (lemke(), false)] {
        let (mut scene, material) = scene_of(solver, 0.4, 0.0);
        let bin = Shape::bin([-1.0, -1.0, 0.0], [1.0, 1.0, 1.0]);
        scene.add_wall(Wall::new("bin", bin, material)).unwrap();
        let ball = Grain::sphere([0.0, 0.0, 0.3], 0.1, material).with_velocity([0.0, 0.0, -10.0]);
        scene.add_grain(ball).unwrap();
        let mut world = start(&scene);
        assert_eq!(world.advance(0.05).unwrap().peak_overlap() > 0.5, crosses);
        assert_eq!(world.grains().unwrap()[0].position().z < 0.0, crosses);
    }
}

#[test]
fn probes_count_and_sinks_remove_a_falling_grain() {
    let (mut scene, material) = scene_of(lemke(), 0.4, 0.0);
    add_ball(&mut scene, [0.0, 0.0, 1.0], 0.1, material);
    let gate = Probe::flow("gate", [0.0, 0.0, 0.5], -DVec3::Z, None);
    let gate = scene.add_probe(gate).unwrap();
    let pit = Sink::new("pit", Region::cuboid([-1.0; 3], [1.0, 1.0, 0.0]));
    let pit = scene.add_sink(pit).unwrap();
    let mut world = start(&scene);
    world.advance(0.5).unwrap();
    assert_within(world.mass_through(gate).unwrap(), 1.0, 1e-12);
    assert_within(world.removed_by(pit).unwrap().mass, 1.0, 1e-9);
    assert!(world.grains().unwrap().is_empty());
}
