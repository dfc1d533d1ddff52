//! Bad bodies, joints and motors.

use glam::DMat3;

use super::*;

fn block(name: &str, material: MaterialId) -> Body {
    Body::new(name, Shape::cuboid(O, [0.1; 3]), material)
}

fn pair() -> (Scene, MaterialId, BodyId, BodyId) {
    let (mut scene, glass) = base();
    let [a, b] = ["a", "b"].map(|name| scene.add(block(name, glass)));
    (scene, glass, a, b)
}

/// The scene accepts `part`, and then both the survey and the start refuse it with these `words`.
#[track_caller]
fn assert_fails_at_start<Part, Id>(part: Part, words: &str)
where
    Scene: Accepts<Part, Id>,
{
    let (mut scene, ..) = pair();
    scene.add(part);
    for error in [
        scene.survey().unwrap_err(),
        CompiledScene::new(&scene).unwrap_err(),
    ] {
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn bad_bodies() {
    let (mut scene, glass) = base();
    let bare = scene.add(Material::new("bare", 0.4));
    let good = || block("body", glass);
    let shaped = |shape| Body::new("body", shape, glass);
    let moments = |x, y, z| good().with_inertia(DMat3::from_diagonal(DVec3::new(x, y, z)));
    let open = Shape::mesh(Shape::bin(O, DVec3::ONE).to_mesh().unwrap());
    let folded = Shape::mesh(Mesh::new([[O, X, Z], [O, Z, X]]).unwrap());
    let weighed = |body: Body| body.with_mass(1.0).with_inertia(DMat3::IDENTITY);
    let products =
        |above, below| DMat3::from_cols([1.0, below, 0.0].into(), [above, 1.0, 0.0].into(), Z);
    let shapeless = || shaped(Shape::External);
    let mixed = good().with_part(Shape::sphere(O, 1.0), bare);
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
        ("shape", shapeless().with_inertia(DMat3::IDENTITY)),
        ("material", block("body", bare)),
        ("material", mixed.with_mass(1.0)),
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
    scene.add(moments(1.0, 1.0, 2.0));
    scene.add(weighed(Body::new("bucket", open, glass)));
}

#[test]
fn bad_joints() {
    let (mut scene, _, a, b) = pair();
    let (mut larger, glass, ..) = pair();
    let missing = larger.add(block("c", glass));
    let hinge = || Joint::revolute("joint", a, Some(b), O, Z);
    let driven = |target| hinge().with_motor(Motor::position(target));
    let ball = || Joint::ball("joint", a, None, O);
    let weld = Joint::fixed("joint", a, None, O);
    let rod = Joint::distance("joint", a, None, O, Z);
    let sprung = |stiffness, damping| hinge().with_spring(Spring::new(stiffness, damping));
    let (spring, motor) = (Spring::new(1.0, 1.0), Motor::speed(1.0));
    let joints = [
        ("bodies", Joint::ball("joint", missing, None, O)),
        ("bodies", Joint::ball("joint", a, Some(missing), O)),
        ("bodies", Joint::ball("joint", a, Some(a), O)),
        ("point", Joint::fixed("joint", a, None, NAN)),
        ("axis", Joint::prismatic("joint", a, None, O, O)),
        ("points", Joint::distance("joint", a, None, Z, Z)),
        ("points", Joint::spring("joint", a, None, Z, NAN, spring)),
        ("limits", ball().with_limits(-1.0, 1.0)),
        ("motor", weld.with_motor(motor.clone())),
        ("stiffness", ball().with_spring(spring)),
        ("limits", hinge().with_limits(0.1, 1.0)),
        ("limits", hinge().with_limits(1.0, -1.0)),
        ("limits", hinge().with_limits(f64::NAN, 1.0)),
        ("limits", rod.with_limits(0.0, 0.9)),
        ("stiffness", sprung(-1.0, 0.0)),
        ("damping", sprung(1.0, f64::INFINITY)),
        ("rest", hinge().with_spring(spring.with_rest(f64::NAN))),
        ("motor", hinge().with_motor(motor.with_max_effort(-1.0))),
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
    scene.add(hinge().with_limits(f64::NEG_INFINITY, 0.0));
}

#[test]
fn all_that_heads_columns_shares_its_names_with_bodies_and_joints() {
    let (mut scene, glass, a, _) = pair();
    let wall = |name| Wall::new(name, Shape::plane(O, Z), glass);
    scene.add(wall("floor"));
    scene.add(feed(glass).with_total_count(1));
    let pin = scene.add(Joint::ball("pin", a, None, O));
    for name in ["a", "pin", "floor", "feed"] {
        assert_refused("name", scene.add_body(block(name, glass)));
        assert_refused("name", scene.add_joint(Joint::ball(name, a, None, O)));
    }
    for name in ["a", "pin"] {
        assert_refused("name", scene.add_wall(wall(name)));
        assert_refused("name", scene.add_sink(Sink::new(name, unit())));
    }
    assert_eq!(scene.body_id("a"), Some(a));
    assert_eq!(scene.joint_id("pin"), Some(pin));
}

#[test]
fn what_only_the_whole_scene_shows() {
    let (_, glass, a, _) = pair();
    let other = || block("c", glass);
    let at = |position| other().with_pose(Pose::at(position));
    assert_fails_at_start(other().ignoring("nobody"), "ignores \"nobody\"");
    assert_fails_at_start(at([1e9; 3]), "body \"c\" reaches");
    assert_fails_at_start(other().with_mass(1e20), "body \"c\" has a mass");
    assert_fails_at_start(other().with_torque([1e30; 3]), "body \"c\" has a force");
    assert_fails_at_start(at([-0.05, -0.05, 4.95]), "inside the body \"c\"");
    let hinge = || Joint::revolute("pin", a, None, O, Z);
    let far = Joint::ball("pin", a, None, [1e9; 3]);
    assert_fails_at_start(far, "joint \"pin\" reaches");
    let stiff = hinge().with_spring(Spring::new(1e40, 0.0));
    assert_fails_at_start(stiff, "stiffness or damping");
    let strong = hinge().with_motor(Motor::effort(1e40));
    assert_fails_at_start(strong, "motor of the joint \"pin\"");
}
