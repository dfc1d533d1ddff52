//! Rigid bodies by themselves, against closed forms.

use std::f64::consts::TAU;

use granum::{
    Body, Contact, DMat3, DQuat, DVec3, FrictionLaw, Material, MaterialId, Motion, Pose, Scene,
    Shape, Solver, Wall,
};

use crate::common::*;

/// A box of this size about `center`.
pub fn block(
    name: &str,
    center: impl Into<DVec3>,
    size: impl Into<DVec3>,
    material: MaterialId,
) -> Body {
    let half = size.into() / 2.0;
    Body::new(name, Shape::cuboid(-half, half), material).with_pose(Pose::at(center.into()))
}

/// Turns gravity by `angle` from −z towards +x, which makes a slope of a level floor.
pub fn tilt_gravity(scene: &mut Scene, angle: f64) {
    let down = DVec3::new(angle.sin(), 0.0, -angle.cos());
    scene.set_gravity(G * down).unwrap();
}

#[test]
fn a_block_on_a_slope_holds_or_slides_by_its_friction() {
    let slope = 30f64.to_radians();
    for (friction, law) in [
        (0.6, FrictionLaw::Coulomb),
        (0.5, FrictionLaw::Coulomb),
        (0.5, FrictionLaw::Relaxed),
    ] {
        let (mut scene, wood) = scene_of(friction, 0.0);
        tilt_gravity(&mut scene, slope);
        add_floor(&mut scene, wood);
        scene.add(block("block", [0.0, 0.0, 0.05], [0.3, 0.2, 0.1], wood));
        let acceleration = G * (slope.sin() - friction * slope.cos()).max(0.0);
        for mut world in both(&with_solver(scene, Solver::new().with_friction_law(law))) {
            world.advance_without_warnings(1.0);
            let state = world.bodies().unwrap()[0];
            assert_within(
                state.center_of_mass.x,
                acceleration / 2.0,
                1e-5 + 0.002 * acceleration,
            );
            assert_within(state.velocity.x, acceleration, 1e-5 + 0.01 * acceleration);
        }
    }
}

#[test]
fn a_free_asymmetric_body_keeps_its_momentum_and_energy() {
    tumble(6);
}

#[test]
#[ignore = "a long run"]
fn a_free_asymmetric_body_keeps_them_for_100_turns() {
    tumble(100);
}

fn tumble(turns: u32) {
    let (mut scene, glass) = weightless(0.4, 0.0);
    // Near the middle axis, about which it flips again and again.
    let spin = DVec3::new(0.5, 10.0, 0.5);
    let brick = block("brick", DVec3::ZERO, [0.1, 0.2, 0.4], glass).with_angular_velocity(spin);
    scene.add(brick);
    let momentum = DENSITY * 0.008 / 12.0 * DVec3::new(0.2, 0.17, 0.05) * spin;
    for mut world in both(&scene) {
        let mut flipped = false;
        for _ in 0..turns {
            let report = world.advance(TAU / spin.length()).unwrap();
            let state = world.bodies().unwrap()[0];
            assert_close(state.angular_momentum, momentum, 0.001 * momentum.length());
            assert_near(report.kinetic_energy(), 0.5 * momentum.dot(spin), 0.001);
            flipped |= (state.pose.rotation * DVec3::Y).y < -0.5;
        }
        assert!(flipped);
    }
}

#[test]
fn a_stack_of_ten_boxes_stands() {
    let (mut scene, wood, floor) = scene_with_floor(0.5, 0.0);
    let places: Vec<DVec3> = (0..10)
        .map(|n| DVec3::new(0.01 * f64::from(n % 3), 0.0, 0.1 + 0.2 * f64::from(n)))
        .collect();
    for (n, &place) in places.iter().enumerate() {
        let pose = Pose::new(place, DQuat::from_rotation_z(0.1 * n as f64));
        scene.add(block(&format!("box{n}"), place, [0.2; 3], wood).with_pose(pose));
    }
    for mut world in both(&scene) {
        world.advance_without_warnings(2.5);
        let load = world.load_over(0.5, floor);
        assert_near(-load.force.z, 10.0 * DENSITY * 0.008 * G, 0.001);
        for (state, &place) in world.bodies().unwrap().iter().zip(&places) {
            assert_close(state.center_of_mass, place, 0.001);
            assert_within(state.velocity.length(), 0.0, 0.001);
        }
    }
}

#[test]
fn a_force_and_a_torque_accelerate_a_body_until_they_are_taken_off() {
    let (mut scene, glass) = weightless(0.4, 0.0);
    let inertia = DMat3::from_diagonal(DVec3::new(2.0, 3.0, 4.0));
    let body = block("block", DVec3::ZERO, [0.2; 3], glass)
        .with_mass(5.0)
        .with_inertia(inertia);
    let body = body.with_force([10.0, 0.0, 0.0]);
    let id = scene.add(body.with_torque([0.0, 0.0, 4.0]));
    for mut world in both(&scene) {
        world.advance(1.0).unwrap();
        let state = world.bodies().unwrap()[0];
        assert_near(state.center_of_mass.x, 1.0, 1e-4);
        assert_near(state.velocity.x, 2.0, 1e-4);
        assert_near(state.pose.rotation.to_scaled_axis().z, 0.5, 1e-4);
        world.set_body_load(id, DVec3::ZERO, DVec3::ZERO).unwrap();
        world.advance(0.5).unwrap();
        assert_near(world.bodies().unwrap()[0].center_of_mass.x, 2.0, 0.01);
    }
}

#[test]
fn a_dropped_body_rebounds_by_its_restitution() {
    let (mut scene, rubber, _) = scene_with_floor(0.4, 0.5);
    let ball = Body::new("ball", Shape::sphere([0.0, 0.0, 1.05], 0.05), rubber);
    scene.add(ball);
    for mut world in both(&scene) {
        world.advance(0.55).unwrap();
        let state = world.bodies().unwrap()[0];
        let height = state.center_of_mass.z - 0.05 + state.velocity.z.powi(2) / (2.0 * G);
        assert_near(height, 0.25, 0.01);
    }
}

#[test]
fn a_cylinder_rolls_down_a_slope() {
    let (mut scene, steel) = scene_of(0.5, 0.0);
    let slope = 0.2f64;
    tilt_gravity(&mut scene, slope);
    add_floor(&mut scene, steel);
    let roller = Shape::cylinder([0.0, 0.0, 0.1], DVec3::Y, 0.1, 0.3);
    scene.add(Body::new("roller", roller, steel));
    for mut world in both(&scene) {
        world.advance_without_warnings(0.8);
        let center = world.bodies().unwrap()[0].center_of_mass;
        assert_near(center.x, G * slope.sin() / 3.0 * 0.64, 0.002);
        assert_within(center.z, 0.1, 1e-4);
    }
}

#[test]
fn a_belt_and_a_rising_floor_carry_a_box() {
    let (mut scene, rubber) = scene_of(0.5, 0.0);
    let floor = Wall::new("floor", Shape::plane(DVec3::ZERO, DVec3::Z), rubber)
        .with_surface_velocity([0.5, 0.0, 0.0])
        .with_motion(Motion::new().with_velocity([0.0, 0.0, 0.2]));
    scene.add(floor);
    let rising =
        block("box", [0.0, 0.0, 0.05], [0.3, 0.3, 0.1], rubber).with_velocity([0.0, 0.0, 0.2]);
    scene.add(rising);
    for mut world in both(&scene) {
        world.advance(0.4).unwrap();
        let center = world.bodies().unwrap()[0].center_of_mass;
        assert_near(center.x, 0.5 * 0.4 - 0.25 / (2.0 * 0.5 * G), 0.005);
        assert_within(center.z, 0.13, 1e-4);
    }
}

#[test]
fn supplied_contacts_hold_bodies_that_have_no_shape() {
    let (mut scene, wood) = scene_of(0.5, 0.0);
    let ground = scene.add(Wall::new("ground", Shape::External, wood));
    let [lower, upper] = [("lower", 0.1), ("upper", 0.3)].map(|(name, z)| {
        let body = Body::new(name, Shape::External, wood).with_pose(Pose::at(z * DVec3::Z));
        scene.add(body.with_mass(2.0).with_inertia(0.01 * DMat3::IDENTITY))
    });
    let feet = [[0.1, 0.0], [-0.1, 0.1], [-0.1, -0.1]];
    let on_ground =
        feet.map(|[x, y]| Contact::body_against(lower, ground, [x, y, 0.0], DVec3::Z, 0.01));
    let between =
        feet.map(|[x, y]| Contact::between_bodies(upper, lower, [x, y, 0.2], DVec3::Z, 0.02));
    for mut world in both(&scene) {
        world.set_contacts(&[on_ground, between].concat()).unwrap();
        world.advance(0.3).unwrap();
        assert_near(-world.load_over(0.05, ground).force.z, 4.0 * G, 0.001);
        assert_within(world.bodies().unwrap()[1].center_of_mass.z, 0.27, 2e-4);
    }
}

/// One of each kind, about the origin and some 0.1 m across.
pub fn solids() -> [Vec<Shape>; 7] {
    let corners = [[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1], [0, 0, -2]];
    let rock = corners.map(|corner| 0.03 * DVec3::from(corner.map(f64::from)));
    [
        vec![Shape::sphere(DVec3::ZERO, 0.05)],
        vec![Shape::cuboid([-0.05, -0.04, -0.03], [0.05, 0.04, 0.03])],
        vec![Shape::capsule(DVec3::ZERO, [1.0, 0.3, 0.0], 0.03, 0.06)],
        vec![Shape::cylinder(DVec3::ZERO, [0.2, 0.0, 1.0], 0.04, 0.06)],
        vec![Shape::hull(rock).unwrap()],
        vec![
            Shape::sphere([0.03, 0.0, 0.0], 0.03),
            Shape::cuboid([-0.05, -0.03, -0.03], [0.0, 0.03, 0.03]),
        ],
        vec![Shape::mesh(dented_cube())],
    ]
}

/// A closed cube whose side at +x is pushed in to a pit.
fn dented_cube() -> granum::Mesh {
    let cube = Shape::cuboid([-0.04; 3], [0.04; 3]).to_mesh().unwrap();
    let sides = cube
        .triangles()
        .iter()
        .filter(|corners| corners.iter().any(|corner| corner.x < 0.0));
    let rim = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]]
        .map(|[y, z]| 0.04 * DVec3::new(1.0, y, z));
    let pit = (0..4).map(|n| [rim[n], rim[(n + 1) % 4], DVec3::new(0.01, 0.0, 0.0)]);
    granum::Mesh::new(sides.copied().chain(pit)).unwrap()
}

pub fn body_of(name: String, shapes: &[Shape], material: MaterialId) -> Body {
    let first = Body::new(name, shapes[0].clone(), material);
    shapes[1..]
        .iter()
        .fold(first, |body, shape| body.with_part(shape.clone(), material))
}

#[test]
fn every_two_shapes_collide_alike_on_both_backends_and_keep_their_momentum() {
    let (mut scene, stone) = scene_with(Material::new("stone", 0.4));
    scene.set_gravity(DVec3::ZERO).unwrap();
    let solids = solids();
    let pairs = (0..solids.len()).flat_map(|a| (a..solids.len()).map(move |b| [a, b]));
    let mut masses = Vec::new();
    for (row, pair) in pairs.enumerate() {
        for (side, kind) in pair.into_iter().enumerate() {
            let side = side as f64;
            let pose = Pose::new(
                [0.14 * side, row as f64 + 0.01 * side, 0.0],
                DQuat::from_scaled_axis(DVec3::new(0.3, 0.2, 0.4) * side),
            );
            let body = body_of(format!("body{}", masses.len()), &solids[kind], stone);
            let id = scene.add(body.with_pose(pose).with_velocity([1.0 - side, 0.0, 0.0]));
            masses.push(scene.mass_properties(id).unwrap().mass);
        }
    }
    let scene = with_solver(scene, Solver::new().with_time_step(0.0005));
    let ends: Vec<_> = both(&scene)
        .map(|mut world| {
            world.advance_without_warnings(0.12);
            world.bodies().unwrap()
        })
        .collect();
    for first in (0..masses.len()).step_by(2) {
        println!("pair {}", first / 2);
        for end in &ends {
            let momentum =
                masses[first] * end[first].velocity + masses[first + 1] * end[first + 1].velocity;
            assert_close(momentum, masses[first] * DVec3::X, 1e-4 * masses[first]);
            assert!(end[first + 1].velocity.x > 0.05);
        }
        for body in [first, first + 1] {
            let (cpu, gpu) = (ends[0][body], ends[1][body]);
            assert_close(cpu.velocity, gpu.velocity, 0.005);
            assert_close(cpu.center_of_mass, gpu.center_of_mass, 2e-4);
        }
    }
}
