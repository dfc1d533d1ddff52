//! The keys of bodies, joints and motors give the scene that Rust would build.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use crate::common::*;
use glam::{DMat3, DQuat, DVec3};
use granum_model::{
    Body, BodyPart, FrictionLaw, Joint, Material, Mesh, Motor, Pose, Result, Scene, Scheme, Shape,
    Solver, Spring, Target, Wall,
};
use tempfile::TempDir;

const SCENE: &str = include_str!("../fixtures/machine.toml");

fn built_in_rust() -> Result<Scene> {
    let mut scene = Scene::new();
    let solver = Solver::new().with_scheme(Scheme::Shake);
    scene.set_solver(solver.with_friction_law(FrictionLaw::Coulomb))?;
    let steel = scene.add_material(Material::new("steel", 0.3).with_density(8000.0))?;
    let wood = scene.add_material(Material::new("wood", 0.5).with_density(500.0))?;
    let floor = Shape::plane([0.0, 0.0, -9.0], DVec3::Z);
    scene.add_wall(Wall::new("floor", floor, steel))?;

    let at = |position: [f64; 3]| Pose::new(position, DQuat::IDENTITY);
    let parts = [
        BodyPart::new(Shape::cuboid([0.0; 3], [1.0; 3]), steel),
        BodyPart::new(Shape::cuboid([0.0; 3], [1.0, 2.0, 1.0]), wood)
            .with_pose(Pose::new([2.0, 0.0, 0.0], DQuat::from_rotation_x(0.25))),
    ];
    let frame = Body::compound("frame", parts)
        .with_pose(Pose::new([0.0, 0.0, 4.0], DQuat::from_rotation_z(0.5)))
        .with_velocity([1.0, 2.0, 3.0])
        .with_angular_velocity([0.1, 0.2, 0.3])
        .with_force([4.0, 5.0, 6.0])
        .with_torque([7.0, 8.0, 9.0])
        .with_group("rig");
    let frame = scene.add_body(frame.ignoring("floor").ignoring("ball").ignoring("grains"))?;
    let square = Shape::mesh(Mesh::new(SQUARE.map(|t| t.map(DVec3::from)))?);
    let square = BodyPart::new(square, steel).with_pose(at([0.0, 0.0, -2.0]));
    let inertia = DMat3::from_cols_array(&[3.0, -1.0, 0.0, -1.0, 4.0, 0.0, 0.0, 0.0, 5.0]);
    let plate = Body::compound("plate", [square]).with_mass(30.0);
    let plate = plate.with_center_of_mass([0.5, 0.5, -1.5]);
    let plate = scene.add_body(plate.with_inertia(inertia))?;
    let ball = |name, x| {
        Body::new(name, Shape::sphere([0.0; 3], 0.25), wood)
            .with_inertia(DMat3::from_diagonal(DVec3::new(2.0, 3.0, 4.0)))
            .with_pose(at([x, 0.0, 0.0]))
            .with_group("ball")
    };
    let first = scene.add_body(ball("ball_0", 5.0))?;
    let second = scene.add_body(ball("ball_1", 6.0))?;

    let gait = Target::repeating([(0.0, 0.0), (2.0, 30.0 * (PI / 30.0))]);
    let wave = Target::sine(0.1, 0.2, 3.0, -FRAC_PI_2);
    let tie = Spring::new(100.0, 0.0).with_rest(7.0);
    let ends = [DVec3::X * 6.0, DVec3::Z * 4.0];
    for joint in [
        Joint::revolute("hinge", frame, None, [0.0, 0.0, 5.0], [0.0, 2.0, 0.0])
            .with_limits(-FRAC_PI_2, f64::INFINITY)
            .with_spring(Spring::new(40.0, 0.0).with_rest(FRAC_PI_4))
            .with_motor(Motor::speed(gait).with_max_effort(70.0)),
        Joint::prismatic("slide", plate, Some(frame), DVec3::Z, DVec3::Z)
            .with_limits(-1.0, 2.0)
            .with_spring(Spring::new(0.0, 6.0))
            .with_motor(Motor::position(wave).with_max_effort(80.0)),
        Joint::ball("socket", first, Some(plate), [4.0, 0.0, 0.0]),
        Joint::fixed("weld", second, Some(first), [5.5, 0.0, 0.0]),
        Joint::distance("ram", first, None, [5.0, 0.0, 0.0], [5.0, 0.0, 3.0])
            .with_motor(Motor::effort(-20.0)),
        Joint::spring("tie", second, Some(frame), ends[0], ends[1], tie),
    ] {
        scene.add_joint(joint)?;
    }
    Ok(scene)
}

#[test]
fn every_key_reaches_the_scene() {
    let file = load_text(SCENE, &[]).unwrap();
    assert_eq!(file.scene(), &built_in_rust().unwrap());
    assert_eq!(file.warnings(), [""; 0]);
}

#[test]
fn every_kind_of_target_has_its_unit() {
    let ramp = |end| Target::keyframes([(1.0, 0.0), (2.0, end)]);
    for (keys, motor) in [
        ("position = 0.5", Motor::position(0.5)),
        ("position_deg = 90", Motor::position(FRAC_PI_2)),
        ("speed = 2", Motor::speed(2.0)),
        (
            "torque.keyframes = [[1, 0], [2, 5]]",
            Motor::effort(ramp(5.0)),
        ),
        (
            "position_deg.keyframes = [[1, 0], [2, 180]]",
            Motor::position(ramp(PI)),
        ),
        (
            "position_deg = { mean = 45, amplitude = 90, frequency = 2, phase = 1 }",
            Motor::position(Target::sine(FRAC_PI_4, FRAC_PI_2, 2.0, 1.0)),
        ),
    ] {
        let file = load_text(SCENE, &[&format!("joints.hinge.motor={{ {keys} }}")]).unwrap();
        assert_eq!(file.scene().joints()[0].motor(), Some(&motor), "{keys}");
    }
}

#[test]
fn the_resolved_scene_loads_again_with_its_overrides() {
    let folder = TempDir::new().unwrap();
    let overrides = [
        "bodies.ball.positions.1.0=7",
        "joints.hinge.motor.rpm.keyframes.1.1=60",
    ];
    let file = load_in(&folder, SCENE, "", &overrides).unwrap();
    assert_eq!(file.scene().bodies()[3].pose().position.x, 7.0);
    assert_ne!(file.scene().joints(), built_in_rust().unwrap().joints());
    let again = reloaded(&file);
    assert_eq!(again.scene(), file.scene());
    assert_eq!(again.resolved(), file.resolved());
}

/// For [`assert_mistakes_are_named`].
const MISTAKES: &str = r#"
    name = "plate" => name = "floor" => a wall named "floor"
    name = "weld" => name = "ball_1" => a body named "ball_1"
    group = "rig" => group = "walls" => reserved
    "floor", "ball" => "flor", "ball" => "flor"
    ["floor", "ball", "grains"] => "floor" => must be a list
    max = [1, 2, 1] => max = [1, -2, 1] => must exceed min
    material = "wood", position => material = "wod", position => mean "wood"
    material = "wood", position => mass = 1, position => unknown key "mass"
    mass = 30 => mass = -30 => mass is -30.0
    center_of_mass => centre_of_mass => mean "center_of_mass"
    [-1, 4, 0] => [1, 4, 0] => not symmetric
    inertia = [2, 3, 4] => inertia = [2, 3, 9] => exceeds the sum
    inertia = [2, 3, 4] => inertia = 2 => three rows of three
    "sphere", center = [0, 0, 0], radius = 0.25 => "plane", point = [0, 0, 0], normal = [0, 0, 1] => endless
    "sphere", center = [0, 0, 0], radius = 0.25 => "hull", points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]] => plane
    [6, 0, 0]] => [6, 0]] => a position is [6, 0]
    type = "revolute" => type = "revolut" => mean "revolute"
    bodies = ["frame"] => bodies = ["fram"] => unknown body "fram"
    bodies = ["frame"] => bodies = ["frame", "world"] => name only that body
    bodies = ["frame"] => bodies = [] => has 0 names
    ["ball_1", "ball_0"] => ["ball_1", "ball_1"] => to itself
    axis = [0, 2, 0] => axis = [0, 0, 0] => no direction
    [-90, inf] => [10, inf] => outside its limits
    [-90, inf] => [nan, inf] => the lowest and the highest
    limits = [-1, 2] => limits_deg = [-1, 2] => a prismatic joint has no limits_deg
    point = [4, 0, 0] => motor = { speed = 1 } => a ball joint has no motor
    damping = 6 => damping = -6 => damping is -6.0
    [[5, 0, 0], [5, 0, 3]] => [[5, 0, 0]] => must list 2
    [[5, 0, 0], [5, 0, 3]] => [[5, 0, 0], [5, 0, 0]] => no direction
    max_torque = 70 => max_force = 70 => mean "max_torque"
    max_torque = 70 => max_torque = -70 => max_torque is -70.0
    max_torque = 70 => torque = 70 => both rpm and torque
    force = -20 => max_force = 20 => no target
    force = -20 => force = [0, 0, -20] => a number or a table
    [[0, 0], [2, 30]] => [[3, 0], [2, 30]] => order of time
    [[0, 0], [2, 30]] => [0, 30] => a time and a value
    repeat = true => frequency = 2 => unknown key "frequency"
    frequency = 3 => frequency = 0 => frequency is 0.0
    amplitude = 0.2, => => or give keyframes
"#;

#[test]
fn a_mistake_is_named_with_its_line() {
    assert_mistakes_are_named(SCENE, MISTAKES);
}

#[test]
fn a_missing_key_is_named_at_its_entry() {
    for (key, line, words) in [
        ("mass = 30", 33, "both mass and inertia"),
        ("axis = [0, 2, 0]", 45, "has no axis"),
        ("stiffness = 40", 45, "has no stiffness"),
    ] {
        let outcome = load_text(SCENE.replacen(key, "", 1), &[]);
        assert_refused(outcome, &format!("scene.toml:{line}"), &[words]);
    }
}
