//! From Rust: the same backend goes on bit for bit, and another from the same state.

use glam::{DQuat, DVec3};
use granum_cpu::{CpuWorld, reference};
use granum_engine::{Backend, State, World};
use granum_gpu::{Gpu, GpuWorld};
use granum_model::{Contact, Motor, Pose, Report, Scene, Warning};

use super::{DRUM, continuing, on_cpu, scene_of};
use crate::common::BEADS;

/// Most of what the drum lacks: the contact laws, clumps, a piston, a straining cell, a map, an
/// event, and grains that return.
const PRESS: &str = "format = 1
duration = 1
materials.ore = { density = 2500, friction = 0.4, restitution = 0.4, rolling_friction = 0.1, adhesion_energy = 0.2 }
clumps.twin = { spheres = [[-0.004, 0, 0, 0.006], [0.004, 0, 0, 0.006]] }
periodic = { axes = ['y'], min = [0, 0, 0], max = [0, 0.08, 0], strain_rate = [0, -0.1, 0] }
events = [{ name = 'drained', when = { removed = 0.01, sink = 'drain' } }]
sinks = [{ name = 'drain', region = { min = [0, 0, 0], max = [0.02, 0.08, 0.02] }, return_to = 'again' }]
inserters = [{ name = 'again', material = 'ore', radius = 0.008, region = { min = [0.03, 0, 0.03], max = [0.08, 0.08, 0.06] } }]
probes = [{ name = 'level', type = 'flow', point = [0, 0, 0.03], normal = [0, 0, -1] }]
grains = [
    { material = 'ore', count = 12, clump = 'twin', region = { min = [0, 0, 0], max = [0.08, 0.08, 0.08] } },
    { material = 'ore', count = 25, radius = 0.008, region = { min = [0, 0, 0], max = [0.08, 0.08, 0.08] } },
]
[[walls]]
name = 'bin'
material = 'ore'
map = true
shape = { type = 'bin', min = [0, -0.1, 0], max = [0.08, 0.2, 0.2] }
[[walls]]
name = 'lid'
material = 'ore'
shape = { type = 'plane', point = [0, 0, 0.09], normal = [0, 0, -1] }
motion = { piston = { force = [0, 0, -0.1], mass = 0.05 }, from = 'drained' }
";

/// Boxes that land on each other and on a floor, a hinged arm, and two grains.
const BOXES: &str = "format = 1
duration = 1
materials.wood = { density = 500, friction = 0.5 }
walls = [{ name = 'floor', material = 'wood', shape = { type = 'plane', point = [0, 0, 0], normal = [0, 0, 1] } }]
grains = [{ material = 'wood', radius = 0.02, positions = [[0.3, 0, 0.03], [0.3, 0.01, 0.08]] }]
joints = [{ name = 'hinge', type = 'revolute', bodies = ['arm'], point = [1, 0, 0.5], axis = [0, 1, 0], motor = { rpm = 200 } }]
[[bodies]]
name = 'box'
material = 'wood'
shape = { type = 'box', min = [0, 0, 0], max = [0.1, 0.1, 0.05] }
positions = [[0, 0, 0.002], [0.02, 0.01, 0.06]]
[[bodies]]
name = 'arm'
material = 'wood'
shape = { type = 'box', min = [1, 0, 0.48], max = [1.2, 0.04, 0.52] }
";

/// More beads than a tile holds.
const WIDE: &str =
    "grains.0.count=1100 grains.0.region.max=[0.6,0.6,0.04] walls.bin.shape.max=[0.6,0.6,0.3]";

#[track_caller]
fn assert_alike(scene: &Scene, a: &mut dyn World, b: &mut dyn World) {
    assert_eq!(a.time(), b.time());
    assert_eq!(a.grains(), b.grains());
    assert_eq!(a.bodies(), b.bodies());
    assert_eq!(a.contacts(), b.contacts());
    assert_eq!(a.body_contacts(), b.body_contacts());
    assert_eq!(a.mass_balance(), b.mass_balance());
    assert_eq!(a.residual_history(), b.residual_history());
    for wall in scene.walls().iter().filter_map(|w| scene.wall_id(w.name())) {
        assert_eq!(a.wall_pose(wall), b.wall_pose(wall));
        assert_eq!(a.triangle_loads(wall), b.triangle_loads(wall));
    }
    if let Some(level) = scene.probe_id("level") {
        assert_eq!(a.mass_through(level), b.mass_through(level));
    }
}

/// As [`relay_steered`], for worlds that are left to themselves.
fn relay<W: World>(scene: &Scene, legs: (f64, u32), start: impl Fn(&Scene) -> W) -> (W, Report) {
    relay_steered(scene, legs, start, |_, _| {})
}

/// Steps two worlds to `end` in so many legs. One is replaced by its checkpoint before each, after
/// `steer` has had both. Returns the other, and its report.
fn relay_steered<W: World>(
    scene: &Scene,
    (end, legs): (f64, u32),
    start: impl Fn(&Scene) -> W,
    steer: impl Fn(u32, &mut W),
) -> (W, Report) {
    let (mut straight, mut relayed, mut all) = (start(scene), start(scene), Report::default());
    for leg in 0..legs {
        steer(leg, &mut straight);
        steer(leg, &mut relayed);
        relayed = start(&continuing(scene, &mut relayed));
        assert_alike(scene, &mut straight, &mut relayed);
        let pause = end * f64::from(leg + 1) / f64::from(legs);
        let report = straight.advance_toward(end, pause).unwrap();
        let twin = relayed.advance_toward(end, pause).unwrap();
        assert_eq!(report, twin, "leg {leg}");
        all.merge(&report);
    }
    assert_alike(scene, &mut straight, &mut relayed);
    (straight, all)
}

#[test]
fn every_method_and_scheme_goes_on_bit_for_bit() {
    let (world, _) = relay(&scene_of(DRUM, ""), (0.6, 40), on_cpu);
    let balance = world.mass_balance();
    assert!(balance.inserted.grains > 30, "{balance:?}");
    assert!(balance.removed.grains > 0, "{balance:?}");
    let methods = ["pgj", "pgs", "ssor", "apgd", "ipm", "ipm-direct", "lemke"];
    let schemes = [
        "scheme=rattle",
        "stabilisation=post",
        "restitution_law=poisson",
    ];
    let methods = methods.map(|method| format!("method={method}"));
    for boundaries in methods.iter().map(String::as_str).chain(schemes) {
        let scene = scene_of(DRUM, &format!("solver.{boundaries}"));
        let (_, report) = relay(&scene, (0.05, 5), on_cpu);
        assert!(report.contacts() > 0, "{boundaries}");
    }
    for method in ["auto", "lemke"] {
        let scene = scene_of(BOXES, &format!("solver.method={method}"));
        let (world, _) = relay(&scene, (0.12, 12), on_cpu);
        assert!(world.body_contacts().len() > 4, "{method}");
    }
}

#[test]
fn so_do_pistons_clumps_maps_events_and_returning_grains() {
    let scene = scene_of(PRESS, "");
    let (world, _) = relay(&scene, (0.3, 30), on_cpu);
    let drained = world.event_time(scene.event_id("drained").unwrap());
    let returned = world.inserted_by(scene.inserter_id("again").unwrap());
    assert!(drained.is_some());
    assert!(returned.unwrap().grains > 0);
}

#[test]
fn pair_lists_outlast_a_checkpoint() {
    let (world, report) = relay(&scene_of(BEADS, WIDE), (0.1, 4), on_cpu);
    assert!(report.contacts() > 500 && world.host().profile.searches > 0);
    let (world, report) = relay(&scene_of(BEADS, "grains.0.count=60"), (1.5, 30), on_cpu);
    assert!(world.host().profile.searches < report.steps());
}

#[test]
fn what_a_program_changed_is_kept() {
    let scene = scene_of(BOXES, "");
    let floor = scene.wall_id("floor").unwrap();
    let hinge = scene.joint_id("hinge").unwrap();
    let top = scene.body_id("box_1").unwrap();
    let grain = scene.grains()[1].id().unwrap();
    let raised = Pose::new([0.0, 0.0, 0.01], DQuat::from_rotation_x(0.01));
    let steer = |leg, world: &mut CpuWorld| match leg {
        1 => world.move_wall_to(floor, raised, 0.1).unwrap(),
        2 => world.set_motor(hinge, Some(Motor::speed(-3.0))).unwrap(),
        3 => world.set_body_load(top, DVec3::X, DVec3::ZERO).unwrap(),
        4 => (world.set_contacts(&[Contact::against(grain, floor, DVec3::Z, 0.001)])).unwrap(),
        _ => {}
    };
    let (world, _) = relay_steered(&scene, (0.2, 10), on_cpu, steer);
    assert!((world.wall_pose(floor).unwrap().position.z - 0.01).abs() < 1e-9);
    assert!((world.joint_state(hinge).unwrap().speed + 3.0).abs() < 0.01);
}

fn state_of(world: &mut dyn World) -> State {
    world.checkpoint().unwrap().value("state").unwrap()
}

/// Continues `from` on another backend, and compares what that holds and its next step.
fn hand_over<W: World>(scene: &Scene, from: &mut dyn World, start: impl Fn(&Scene) -> W) -> W {
    let mut to = start(&continuing(scene, from));
    let (given, taken) = (state_of(from), state_of(&mut to));
    assert!(given.history.contacts.len() > 3);
    assert_eq!(given.history.contacts, taken.history.contacts);
    assert_eq!(from.time(), to.time());
    assert_eq!(from.mass_balance(), to.mass_balance());
    let sums = |state: &State| [state.passed.clone(), state.maps.concat().concat()].concat();
    assert!(sums(&given).iter().any(|&sum| sum != 0.0));
    for (given, taken) in sums(&given).into_iter().zip(sums(&taken)) {
        assert!((given - taken).abs() < 1e-6, "{given} against {taken}");
    }
    for (given, taken) in given.history.joints.iter().zip(&taken.history.joints) {
        assert!(given.impulse[0].abs_diff_eq(taken.impulse[0], 1e-5 * given.impulse[0].length()));
        assert!((given.coordinate - taken.coordinate).abs() < 1e-5);
    }

    let (expected, report) = (from.step().unwrap(), to.step().unwrap());
    let is_inexact = |warning: &Warning| matches!(warning, Warning::InexactResume { .. });
    assert!(is_inexact(&report.warnings()[0]));
    assert!((report.seconds() / expected.seconds() - 1.0).abs() < 1e-3);
    let (expected, grains) = (from.grains().unwrap(), to.grains().unwrap());
    assert_eq!(expected.len(), grains.len());
    for (expected, grain) in expected.iter().zip(&grains) {
        assert!(expected.position().distance(grain.position()) < 1e-4);
    }
    assert!(!to.step().unwrap().warnings().iter().any(is_inexact));
    to
}

#[test]
fn another_layout_goes_on_from_the_same_state_and_says_so() {
    for text in [DRUM, PRESS] {
        let scene = scene_of(text, "");
        let mut world = reference(&scene).unwrap();
        world.advance(0.25).unwrap();
        let mut world = hand_over(&scene, &mut world, on_cpu);
        assert!(world.advance(0.05).unwrap().accuracy_met());
    }
}

#[test]
fn the_gpu_goes_on_bit_for_bit_and_trades_checkpoints_with_the_cpu() {
    let (gpu, scene) = (Gpu::open().unwrap(), scene_of(DRUM, ""));
    let on_gpu = |scene: &Scene| GpuWorld::on(&gpu, scene).unwrap();
    relay(&scene, (0.03, 3), on_gpu);

    // The paddle has made more than a turn by then.
    let mut world = on_cpu(&scene);
    world.advance(0.45).unwrap();
    let mut world = hand_over(&scene, &mut world, on_gpu);
    let shaft = scene.joint_id("shaft").unwrap();
    assert!(world.joint_state(shaft).unwrap().position < -7.0);
    let mut twin = on_gpu(&continuing(&scene, &mut world));
    assert_eq!(world.advance(0.02), twin.advance(0.02));
    assert_alike(&scene, &mut world, &mut twin);
    let world = hand_over(&scene, &mut world, on_cpu);
    assert!(world.joint_state(shaft).unwrap().position < -7.0);
}

#[test]
#[ignore = "a long run"]
fn every_feature_goes_on_bit_for_bit_on_the_gpu() {
    let gpu = Gpu::open().unwrap();
    let on_gpu = |scene: &Scene| GpuWorld::on(&gpu, scene).unwrap();
    relay(&scene_of(BEADS, WIDE), (0.05, 2), on_gpu);
    let press = scene_of(PRESS, "");
    let (mut world, _) = relay(&press, (0.2, 8), on_gpu);
    hand_over(&press, &mut hand_over(&press, &mut world, on_cpu), on_gpu);
    let boxes = scene_of(BOXES, "solver.method=apgd solver.scheme=rattle");
    relay(&boxes, (0.04, 4), on_gpu);
    let (world, report) = relay(&scene_of(BEADS, "grains.0.count=20"), (1.0, 8), on_gpu);
    assert!(world.host().profile.searches < report.steps());
}

#[test]
fn another_scene_starts_from_the_grains_by_the_names_of_their_materials() {
    let press = scene_of(PRESS, "");
    let mut world = on_cpu(&press);
    world.advance(0.1).unwrap();
    let (checkpoint, grains) = (world.checkpoint().unwrap(), world.grains().unwrap());

    let clay = "materials.clay = { friction = 1 }\nmaterials.ore";
    let other = PRESS.replace("materials.ore", clay);
    let mut other = scene_of(&other, "materials.ore.friction=0.1");
    other.take_grains_from(&checkpoint).unwrap();
    assert_eq!(other.grains().len(), grains.len());
    for (taken, grain) in other.grains().iter().zip(&grains) {
        assert_eq!(Some(taken.material()), other.material_id("ore"));
        assert_eq!(taken.position(), grain.position());
        // The cell had shrunk by 1% about y = 0.04. The new one adds a flow of its own.
        let flow = -0.1 / 0.99 * (grain.position().y - 0.04) * DVec3::Y;
        assert!(taken.velocity().distance(grain.velocity() - flow) < 1e-9);
        assert_eq!(taken.orientation(), grain.orientation());
        assert_eq!(taken.clump_id(), grain.clump_id());
    }

    let mut beads = scene_of(BEADS, "");
    let error = beads.take_grains_from(&checkpoint).unwrap_err();
    assert!(error.message().contains("material \"ore\""), "{error}");
    assert_eq!(beads, scene_of(BEADS, ""));
}
