//! Bad bodies, joints and motors.

use glam::DMat3;

use super::*;

fn block(name: &str, material: MaterialId) -> Body {
    Body::new(name, Shape::cuboid(O, [0.1; 3]), material)
}

fn pair() -> (Scene, MaterialId, BodyId, BodyId) {
    let (mut scene, glass) = base();
    let [a, b] = ["a", "b"].map(|name| scene.add_body(block(name, glass)).unwrap());
    (scene, glass, a, b)
}

#[track_caller]
fn assert_fails_at_start(scene: &Scene, words: &str) {
    for error in [
        scene.survey().unwrap_err(),
        CompiledScene::new(scene).unwrap_err(),
    ] {
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn bad_bodies() {
    let (mut scene, glass) = base();
    let bare = scene.add_material(Material::new("bare", 0.4)).unwrap();
    let good = || block("body", glass);
    let shaped = |shape| Body::new("body", shape, glass);
    let moments = |x, y, z| good().with_inertia(DMat3::from_diagonal(DVec3::new(x, y, z)));
    let open = Shape::mesh(Shape::bin(O, DVec3::ONE).to_mesh().unwrap());
    let folded = Shape::mesh(Mesh::new([[O, DVec3::X, Z], [O, Z, DVec3::X]]).unwrap());
    let weighed = |body: Body| body.with_mass(1.0).with_inertia(DMat3::IDENTITY);
    let products =
        |above, below| DMat3::from_cols([1.0, below, 0.0].into(), [above, 1.0, 0.0].into(), Z);
    let bodies = [
        ("name", block("a.b", glass)),
        ("name", block("walls", glass)),
        ("group", good().with_group("grains")),
        ("parts", Body::compound("body", [])),
        ("radius", good().with_part(Shape::sphere(O, -1.0), glass)),
        ("shape", weighed(shaped(Shape::plane(O, Z)))),
        ("shape", weighed(shaped(Shape::orifice(O, Z, 1.0, None)))),
        ("shape", shaped(open.clone()).with_mass(1.0)),
        ("shape", shaped(folded)),
        ("shape", shaped(Shape::drum(O, Z, 1.0, 1.0))),
        (
            "shape",
            shaped(Shape::External).with_inertia(DMat3::IDENTITY),
        ),
        ("material", block("body", bare)),
        (
            "material",
            good().with_part(Shape::sphere(O, 1.0), bare).with_mass(1.0),
        ),
        ("position", good().with_pose(Pose::at(NAN))),
        ("velocity", good().with_velocity(NAN)),
        ("angular_velocity", good().with_angular_velocity(NAN)),
        ("force", good().with_force(NAN)),
        ("torque", good().with_torque(NAN)),
        ("center_of_mass", good().with_center_of_mass(NAN)),
        ("mass", good().with_mass(0.0)),
        ("mass", good().with_mass(1e200)),
        ("inertia", moments(1.0, 1.0, f64::NAN)),
        ("inertia", moments(1.0, 1.0, 0.0)),
        ("inertia", moments(-1.0, -1.0, -1.0)),
        ("inertia", moments(1.0, 1.0, 2.1)),
        ("inertia", good().with_inertia(products(0.2, 0.0))),
        // Its diagonal is possible, but its principal moments of 0.4, 1 and 1.6 are not.
        ("inertia", good().with_inertia(products(0.6, 0.6))),
    ];
    for (key, body) in bodies {
        assert_refused(key, scene.add_body(body));
    }
    assert!(scene.bodies().is_empty());
    scene.add_body(moments(1.0, 1.0, 2.0)).unwrap();
    scene
        .add_body(weighed(Body::new("bucket", open, glass)))
        .unwrap();
}

#[test]
fn bad_joints() {
    let (mut scene, _, a, b) = pair();
    let (mut larger, glass, ..) = pair();
    let missing = larger.add_body(block("c", glass)).unwrap();
    let hinge = || Joint::revolute("joint", a, Some(b), O, Z);
    let driven = |target| hinge().with_motor(Motor::position(target));
    let spring = Spring::new(1.0, 1.0);
    let joints = [
        ("bodies", Joint::ball("joint", missing, None, O)),
        ("bodies", Joint::ball("joint", a, Some(missing), O)),
        ("bodies", Joint::ball("joint", a, Some(a), O)),
        ("point", Joint::fixed("joint", a, None, NAN)),
        ("axis", Joint::prismatic("joint", a, None, O, O)),
        ("points", Joint::distance("joint", a, None, Z, Z)),
        ("points", Joint::spring("joint", a, None, Z, NAN, spring)),
        (
            "limits",
            Joint::ball("joint", a, None, O).with_limits(-1.0, 1.0),
        ),
        (
            "motor",
            Joint::fixed("joint", a, None, O).with_motor(Motor::speed(1.0)),
        ),
        (
            "stiffness",
            Joint::ball("joint", a, None, O).with_spring(spring),
        ),
        ("limits", hinge().with_limits(0.1, 1.0)),
        ("limits", hinge().with_limits(1.0, -1.0)),
        ("limits", hinge().with_limits(f64::NAN, 1.0)),
        (
            "limits",
            Joint::distance("joint", a, None, O, Z).with_limits(0.0, 0.9),
        ),
        ("stiffness", hinge().with_spring(Spring::new(-1.0, 0.0))),
        (
            "damping",
            hinge().with_spring(Spring::new(1.0, f64::INFINITY)),
        ),
        ("rest", hinge().with_spring(spring.with_rest(f64::NAN))),
        (
            "motor",
            hinge().with_motor(Motor::speed(1.0).with_max_effort(-1.0)),
        ),
        ("motor", driven(f64::NAN.into())),
        ("motor", driven(Target::keyframes([]))),
        ("motor", driven(Target::keyframes([(-1.0, 0.0)]))),
        ("motor", driven(Target::keyframes([(1.0, 0.0), (0.5, 0.0)]))),
        ("motor", driven(Target::repeating([(0.0, 1.0)]))),
        ("motor", driven(Target::sine(0.0, 1.0, 0.0, 0.0))),
        ("motor", driven(Target::sine(0.0, f64::NAN, 1.0, 0.0))),
    ];
    for (key, joint) in joints {
        assert_refused(key, scene.add_joint(joint));
    }
    assert!(scene.joints().is_empty());
    scene
        .add_joint(hinge().with_limits(f64::NEG_INFINITY, 0.0))
        .unwrap();
}

#[test]
fn all_that_heads_columns_shares_its_names_with_bodies_and_joints() {
    let (mut scene, glass, a, _) = pair();
    let wall = |name| Wall::new(name, Shape::plane(O, Z), glass);
    scene.add_wall(wall("floor")).unwrap();
    scene.add_inserter(feed(glass).with_total_count(1)).unwrap();
    let pin = scene.add_joint(Joint::ball("pin", a, None, O)).unwrap();
    for name in ["a", "pin", "floor", "feed"] {
        assert_refused("name", scene.add_body(block(name, glass)));
        assert_refused("name", scene.add_joint(Joint::ball(name, a, None, O)));
    }
    for name in ["a", "pin"] {
        assert_refused("name", scene.add_wall(wall(name)));
        assert_refused("name", scene.add_sink(Sink::new(name, unit())));
    }
    assert_eq!(
        (scene.body_id("a"), scene.joint_id("pin")),
        (Some(a), Some(pin))
    );
}

#[test]
fn what_only_the_whole_scene_shows() {
    let (good, glass, a, _) = pair();
    let other = || block("c", glass);
    let bodies = [
        (other().ignoring("nobody"), "ignores \"nobody\""),
        (other().with_pose(Pose::at([1e9; 3])), "body \"c\" reaches"),
        (other().with_mass(1e20), "body \"c\" has a mass"),
        (other().with_torque([1e30; 3]), "body \"c\" has a force"),
        (
            other().with_pose(Pose::at([-0.05, -0.05, 4.95])),
            "inside the body \"c\"",
        ),
    ];
    for (body, words) in bodies {
        let mut scene = good.clone();
        scene.add_body(body).unwrap();
        assert_fails_at_start(&scene, words);
    }
    let hinge = || Joint::revolute("pin", a, None, O, Z);
    let joints = [
        (
            Joint::ball("pin", a, None, [1e9; 3]),
            "joint \"pin\" reaches",
        ),
        (
            hinge().with_spring(Spring::new(1e40, 0.0)),
            "stiffness or damping",
        ),
        (
            hinge().with_motor(Motor::effort(1e40)),
            "motor of the joint \"pin\"",
        ),
    ];
    for (joint, words) in joints {
        let mut scene = good.clone();
        scene.add_joint(joint).unwrap();
        assert_fails_at_start(&scene, words);
    }
}
