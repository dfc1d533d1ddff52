//! Stepping on a GPU must not grow the process, in the driver either. A program of its own, since
//! tests beside it would change its size.
#![cfg(target_os = "linux")]

use granum::{
    Body, Clump, DVec3, Gpu, Grain, Joint, Material, Motion, Probe, Region, Scene, Shape, Sink,
    Wall, World,
};
use granum_gpu::{Tuning, tuned};

fn resident_megabytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_whitespace();
    words.find(|&word| word == "VmRSS:");
    words.next().unwrap().parse::<f64>().unwrap() / 1024.0
}

#[test]
fn a_machine_among_grains_steps_in_constant_memory() {
    let mut scene = Scene::new();
    let steel = Material::new("steel", 0.4)
        .with_density(7800.0)
        .with_restitution(0.5);
    let steel = scene.add_material(steel).unwrap();
    let floor = Shape::plane([0.0, 0.0, -1.2], DVec3::Z);
    scene.add_wall(Wall::new("floor", floor, steel)).unwrap();
    let grain = Grain::sphere([0.0, 0.0, -1.19], 0.01, steel);
    scene.add_grain(grain).unwrap();
    let peg = Grain::sphere([0.1, 0.0, -1.19], 0.01, steel).with_fixed(true);
    let peg = scene.add_grain(peg).unwrap();
    scene.add_fixed_group("peg", peg..=peg).unwrap();
    let probe = Probe::flow("probe", DVec3::ZERO, DVec3::Z, None);
    scene.add_probe(probe).unwrap();
    let pair = Clump::new("pair", [([0.0; 3], 0.01), ([0.01, 0.0, 0.0], 0.01)]).unwrap();
    let pair = Grain::clump(
        [0.2, 0.0, -1.18],
        0.01,
        scene.add_clump(pair).unwrap(),
        steel,
    );
    scene.add_grain(pair).unwrap();
    scene
        .add_sink(Sink::new("sink", Region::cuboid([5.0; 3], [6.0; 3])))
        .unwrap();
    let drum = Wall::new(
        "drum",
        Shape::drum(3.0 * DVec3::Y, DVec3::Y, 0.1, 0.1),
        steel,
    );
    scene
        .add_wall(drum.with_motion(Motion::new().with_velocity([0.01, 0.0, 0.0])))
        .unwrap();
    let ball = Body::new("ball", Shape::sphere([0.4, 0.0, -1.18], 0.02), steel);
    scene.add_body(ball).unwrap();
    let bob = Body::new("bob", Shape::sphere(DVec3::X, 0.02), steel);
    let bob = scene.add_body(bob).unwrap();
    let hinge = Joint::revolute("hinge", bob, None, DVec3::ZERO, DVec3::Y);
    scene.add_joint(hinge).unwrap();

    // The driver may then have these kernels from the tests of `world`.
    let tuning = Tuning {
        specialises: false,
        ..Tuning::default()
    };
    let mut world = tuned(&Gpu::open().unwrap(), &scene, tuning).unwrap();
    let mut size_after = |steps| {
        for _ in 0..steps {
            world.step().unwrap();
        }
        resident_megabytes()
    };
    // The driver compiles each kernel when it first runs.
    let (before, after) = (size_after(100), size_after(300));
    assert!(after < before + 30.0, "from {before} MB to {after} MB");
}
