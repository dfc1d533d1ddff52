//! The published methods that the GPU has, against the interior point method on the CPU.

use granum::{
    Body, CpuWorld, DVec3, FrictionLaw, GpuWorld, Grain, Joint, Material, MaterialPair, Method,
    Motion, Motor, Scene, Shape, Solver, Wall, World,
};

use crate::bodies::block;
use crate::common::*;

/// Grains that strike each other, a driven lid with a load on it, and a clump under a piston.
fn every_kind_of_row() -> Scene {
    let mut scene = agitated_bed(4, 3);
    let (glass, side) = (scene.material_id("glass").unwrap(), 4.0 * 2.04 * R);
    let above = |height: f64| [side / 2.0, side / 2.0, side + height];
    let lid = block("lid", above(R), [0.07, 0.07, 2.0 * R], glass);
    let lid = scene.add(lid.with_velocity(-0.3 * DVec3::Z).ignoring("stamp"));
    let load = block("load", above(3.0 * R), [0.03, 0.03, 2.0 * R], glass);
    scene.add(load.with_velocity([0.1, 0.0, -0.4]).ignoring("stamp"));
    let hinge = Joint::revolute("hinge", lid, None, [0.0, 0.0, side + R], DVec3::Y);
    let spheres = [([0.0, -0.5 * R, 0.0], R), ([0.0, 0.5 * R, 0.0], 0.8 * R)];
    let bell = add_clump(&mut scene, "bell", &spheres);
    let radius = scene.clumps()[0].radius();
    let clump = Grain::clump([-0.1, 0.0, 1.01 * R], radius, bell, glass);
    scene.add(clump.with_velocity([0.1, 0.0, 0.3]));
    let press = Motion::new().with_piston(-20.0 * DVec3::Z, 0.1);
    let stamp = Shape::cuboid([-0.13, -0.03, 2.02 * R], [-0.07, 0.03, 0.04]);
    scene.add(Wall::new("stamp", stamp, glass).with_motion(press));
    scene.add(hinge.with_motor(Motor::speed(10.0).with_max_effort(0.5)));
    scene
}

fn solver(method: Method, tolerance: f64) -> Solver {
    Solver::new()
        .with_method(method)
        .with_friction_law(FrictionLaw::Relaxed)
        .with_time_step(0.002)
        .with_tolerance(tolerance)
}

fn velocities(world: &mut dyn World) -> Vec<DVec3> {
    let grains = world.grains().unwrap();
    let bodies = world.bodies().unwrap();
    (grains.iter().map(|grain| grain.velocity()))
        .chain(bodies.iter().map(|body| body.velocity))
        .collect()
}

#[test]
fn the_gpus_methods_find_the_velocities_of_the_interior_point_method() {
    let scene = |solver| with_solver(every_kind_of_row(), solver);
    let mut exact = CpuWorld::new(&scene(solver(Method::IpmDirect, 1e-8))).unwrap();
    assert!(exact.step().unwrap().contacts() > 30);
    let exact = velocities(&mut exact);
    let (pgj, apgd) = (solver(Method::Pgj, 2e-5), solver(Method::Apgd, 2e-5));
    // Without the safeguard, the second would diverge.
    let sweeps = [pgj.clone(), pgj.with_omega(2.0), apgd].map(|solver| {
        // An unused material, so that the next test can share these kernels.
        let mut scene = scene(solver);
        scene.add(Material::new("rough", 0.4).with_rolling_friction(0.1));
        let mut world = GPU(&scene);
        let report = world.step().unwrap();
        assert_eq!(report.warnings(), []);
        for (&found, &exact) in velocities(&mut *world).iter().zip(&exact) {
            assert_close(found, exact, 1e-3);
        }
        let history = world.residual_history().unwrap();
        // The report also counts the sweeps of attempts that were redone.
        let is_whole = history.len() as u64 == report.iterations();
        assert_eq!(is_whole, world.profile().redos == 0);
        let [first, last] = [history[0], history[history.len() - 1]];
        assert!(
            (first > 0.01 || !is_whole) && last <= 2e-5,
            "{first} to {last}"
        );
        assert!(world.profile().readbacks < 4 + report.iterations() / 16);
        report.iterations()
    });
    assert!(2 * sweeps[2] < sweeps[0], "{sweeps:?}");
}

#[test]
#[ignore = "a long run"]
fn the_gpus_methods_find_the_rotations_of_the_cpus_under_rolling_friction() {
    let mut scene = every_kind_of_row();
    let glass = scene.material_id("glass").unwrap();
    let ball = Body::new("ball", Shape::sphere([-0.1, 0.0, 0.04 + R], R), glass);
    scene.add(
        ball.with_velocity(-DVec3::Z)
            .with_angular_velocity([30.0, 0.0, 30.0]),
    );
    let surface_speeds = |start: Start, scene: &Scene, method| {
        let mut world = start(&with_solver(scene.clone(), solver(method, 2e-5)));
        assert_eq!(world.step().unwrap().warnings(), []);
        let (grains, bodies) = (world.grains().unwrap(), world.bodies().unwrap());
        let spins = (grains.iter().map(Grain::angular_velocity))
            .chain(bodies.iter().map(|body| body.angular_velocity));
        Vec::from_iter(spins.map(|spin| R * spin))
    };
    let smooth = surface_speeds(CPU, &scene, Method::Pgs);
    let rough = MaterialPair::new(glass, glass).with_rolling_friction(0.1);
    scene
        .add_material_pair(rough.with_twisting_friction(0.05))
        .unwrap();
    let exact = surface_speeds(CPU, &scene, Method::Pgs);
    let is_braked = |index: usize| exact[index].distance(smooth[index]) > 0.02;
    assert!((0..exact.len()).filter(|&index| is_braked(index)).count() > 10);
    assert!(is_braked(exact.len() - 1));
    for method in [Method::Pgj, Method::Apgd] {
        for (found, &exact) in surface_speeds(GPU, &scene, method).into_iter().zip(&exact) {
            assert_close(found, exact, 1e-3);
        }
    }
}

#[test]
fn the_gpu_says_where_its_missing_methods_run() {
    for method in [
        Method::Pgs,
        Method::Ssor,
        Method::Ipm,
        Method::IpmDirect,
        Method::Lemke,
    ] {
        let scene = with_solver(agitated_bed(2, 1), Solver::new().with_method(method));
        let refusal = GpuWorld::on(gpu(), &scene).unwrap_err();
        assert!(refusal.message().contains("only on the CPU"), "{refusal}");
    }
}
