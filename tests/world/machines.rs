//! Grains and bodies in one solve.

use granum::{
    Body, BodyState, Contact, CpuWorld, DMat3, DVec3, Fill, Grain, Joint, Material, Motor, Partner,
    Pose, Region, Report, Scene, Shape, Sizes, Solver, World,
};
use granum_gpu::tuned;

use crate::bodies::{block, body_of, solids};
use crate::common::*;
use crate::repeatability::batched;

#[test]
fn a_body_of_100_kg_rests_on_grains_of_10_g_without_readbacks() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let bin = add_bin(&mut scene, glass, [0.16, 0.16, 0.5]);
    let bed = Region::cuboid(DVec3::ZERO, [0.16, 0.16, 0.11]);
    let sizes = Sizes::uniform_radius(0.9 * R, 1.07 * R);
    scene.add(Fill::count(270, bed, sizes, glass));
    let slab = block("slab", [0.08, 0.08, 0.135], [0.14, 0.14, 0.04], glass);
    let slab = scene.add(slab.with_mass(100.0).ignoring("walls"));
    for mut world in Backends::GpuInLongRuns("a heavy body for 1.2 s").worlds(&scene) {
        world.advance_without_warnings(1.0);
        let readbacks = world.profile().readbacks;
        let report = world.advance(0.2).unwrap();
        assert!(world.profile().readbacks - readbacks <= report.steps() / 4);
        assert_eq!(report.warnings(), []);
        assert_near(
            -report.wall_load(bin).force.z,
            100.0 * G + weight(&scene),
            0.01,
        );
        assert_near(report.body_load(slab).force.z, 100.0 * G, 0.01);
        let state = world.bodies().unwrap()[0];
        assert!(
            state.velocity.length() < 0.002 && state.center_of_mass.z > 0.07,
            "{state:?}"
        );
    }
}

/// A driven flail that flies into a loose cloud of grains.
pub fn flail_and_cloud() -> Scene {
    let (mut scene, rough) = scene_with(Material::new("rough", 0.4).with_rolling_friction(0.1));
    scene.set_gravity(DVec3::ZERO).unwrap();
    let cloud = Region::cuboid([0.04, -0.08, -0.05], [0.16, 0.08, 0.05]);
    scene.add(Fill::count(150, cloud, similar_sizes(), rough));
    let [handle, head] = [("handle", -0.05), ("head", 0.05)].map(|(name, y)| {
        let body =
            block(name, [0.0, y, 0.0], [0.04, 0.09, 0.06], rough).with_velocity([1.0, 0.0, 0.0]);
        scene.add(body)
    });
    let hinge = Joint::revolute("hinge", head, Some(handle), DVec3::ZERO, DVec3::Z);
    scene.add(hinge.with_motor(Motor::speed(-3.0)));
    scene
}

/// The momentum of the grains, then the linear and angular momentum of everything.
pub fn momenta(scene: &Scene, bodies: Vec<BodyState>, grains: &[Grain]) -> [DVec3; 3] {
    let [mut linear, mut angular] = [DVec3::ZERO; 2];
    for grain in grains {
        let mass = scene.mass(grain);
        linear += mass * grain.velocity();
        angular += mass
            * (grain.position().cross(grain.velocity())
                + 0.4 * grain.radius().powi(2) * grain.angular_velocity());
    }
    let of_grains = linear;
    for (state, body) in bodies.iter().zip(scene.bodies()) {
        let mass = body_mass(scene, body.name());
        linear += mass * state.velocity;
        angular += state.angular_momentum + mass * state.center_of_mass.cross(state.velocity);
    }
    [of_grains, linear, angular]
}

#[test]
fn momentum_is_kept_between_a_mechanism_and_the_grains_that_it_strikes() {
    let scene = flail_and_cloud();
    for mut world in both(&scene) {
        let [_, linear, angular] = momenta(&scene, world.bodies().unwrap(), scene.grains());
        world.advance_without_warnings(0.12);
        let after = momenta(&scene, world.bodies().unwrap(), &world.grains().unwrap());
        assert!(after[0].x > 0.2 * linear.x);
        assert_close(after[1], linear, 1e-4 * linear.length());
        // Against the momentum at the lever of the flail's tip.
        assert_close(after[2], angular, 0.002 * 0.1 * linear.length());
    }
}

#[test]
fn threads_and_batches_change_nothing_of_a_machine() {
    let scene = flail_and_cloud();
    let outcome = |world: &mut dyn World| -> (Report, Vec<Grain>, Vec<BodyState>) {
        (
            world.advance(0.04).unwrap(),
            world.grains().unwrap(),
            world.bodies().unwrap(),
        )
    };
    let [one, three] =
        [1, 3].map(|threads| outcome(&mut CpuWorld::with_threads(&scene, threads).unwrap()));
    assert!(one == three && one.0.contacts() > 5);
    let [usual, short] = [None, Some((1, 2))]
        .map(|batch| outcome(&mut tuned(gpu(), &scene, batched(batch)).unwrap()));
    assert!(usual == short && usual.0.contacts() > 5);
}

#[test]
fn a_grain_strikes_every_shape_alike_on_both_backends() {
    let (mut scene, glass) = weightless(0.4, 0.5);
    for (row, shapes) in solids().iter().enumerate() {
        let place = row as f64 * DVec3::Y;
        let body = body_of(format!("body{row}"), shapes, glass).with_pose(Pose::at(place));
        scene.add(body.with_mass(3.0 * MASS).ignoring("bodies"));
        // Dead on an edge, rounding would choose the face.
        let aside = f64::from(row > 0) * DVec3::new(0.0, 0.004, -0.002);
        let start = place + 0.08 * DVec3::X + aside;
        add_ball(&mut scene, glass, start, -DVec3::X);
    }
    let scene = with_solver(
        scene,
        Solver::new().with_time_step(0.001).with_tolerance(1e-5),
    );
    let ends: Vec<_> = both(&scene)
        .map(|mut world| {
            world.advance_without_warnings(0.04);
            // The last is the dented cube, whose pit its convex hull would cover.
            assert_near(world.grain(6).velocity().x, -1.0, 1e-6);
            world.advance_without_warnings(0.04);
            let (grains, bodies) = (world.grains().unwrap(), world.bodies().unwrap());
            // The first is a sphere, hit head on.
            assert_near(bodies[0].velocity.x, -1.5 / 4.0, 0.002);
            for (grain, body) in grains.iter().zip(&bodies) {
                assert!(body.velocity.x < -0.05);
                assert_close(grain.velocity() + 3.0 * body.velocity, -DVec3::X, 1e-5);
            }
            bodies
        })
        .collect();
    for (cpu, gpu) in ends[0].iter().zip(&ends[1]) {
        assert_close(cpu.velocity, gpu.velocity, 1e-3);
        assert_close(cpu.angular_velocity, gpu.angular_velocity, 0.05);
    }
}

#[test]
fn a_tray_weighs_the_grains_on_it() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let side = 24;
    for n in 0..side * side {
        let [x, y] = [n % side, n / side].map(|i| 2.2 * R * (f64::from(i) + 0.5));
        add_ball(&mut scene, glass, [x, y, R], DVec3::ZERO);
    }
    let width = 2.2 * R * f64::from(side);
    let plate = Shape::cuboid([0.0, 0.0, -0.01], [width, width, 0.0]);
    let tray = scene.add(Body::new("tray", plate, glass).with_mass(5.0));
    let scale = Joint::prismatic("scale", tray, None, DVec3::ZERO, DVec3::Z)
        .with_motor(Motor::position(0.0));
    let scale = scene.add(scale);
    for mut world in both(&scene) {
        world.advance(0.1).unwrap();
        let (report, total) = (world.advance(0.02).unwrap(), weight(&scene) + 5.0 * G);
        assert_near(report.motor_effort(scale), total, 0.001);
        assert_near(
            report.joint_load(scale).torque.x,
            total * width / 2.0,
            0.001,
        );
        let contacts = world.contacts().unwrap();
        assert_eq!(
            contacts
                .iter()
                .filter(|contact| contact.partner == Partner::Body(tray))
                .count(),
            576
        );
    }
}

#[test]
fn a_supplied_contact_pushes_a_body_that_has_no_shape() {
    let (mut scene, glass) = weightless(0.0, 0.0);
    add_ball(&mut scene, glass, DVec3::ZERO, DVec3::X);
    let body = Body::new("ghost", Shape::External, glass).with_pose(Pose::at(0.05 * DVec3::X));
    let body = scene.add(body.with_mass(MASS).with_inertia(1e-5 * DMat3::IDENTITY));
    for mut world in both(&scene) {
        let grain = world.grain(0).id().unwrap();
        world
            .set_contacts(&[Contact::against_body(grain, body, -DVec3::X, 0.02)])
            .unwrap();
        world.advance(0.1).unwrap();
        assert_near(world.bodies().unwrap()[0].velocity.x, 0.5, 1e-3);
    }
}
