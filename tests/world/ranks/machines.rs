//! Clumps, bodies and joints in a world that several ranks share.

use granum::{
    Body, BodyState, DVec3, Fill, FrictionLaw, Grain, Inserter, Joint, Material, Method, Motor,
    Probe, Region, Report, Scene, Shape, Sink, Sizes, Solver,
};
use granum_base::ranks::on_threads;

use super::{all_grains, on_ranks};
use crate::bodies::block;
use crate::clumps::add_pebble;
use crate::common::*;
use crate::convex::{assert_settled, mixed_bed};
use crate::machines::{flail_and_cloud, momenta};

/// Bodies, and grains by id.
type State = (Vec<BodyState>, Vec<Grain>);

/// The report and the state after `seconds`. All ranks must agree on the report and the bodies.
fn outcome(scene: (&Scene, Start), count: usize, seconds: f64) -> (Report, State) {
    let ends = on_ranks(scene, count, |world| {
        let common = (world.advance(seconds).unwrap(), world.bodies().unwrap());
        (common, world.grains().unwrap())
    });
    let (mut common, shares): (Vec<_>, Vec<_>) = ends.into_iter().unzip();
    assert!(common.iter().all(|own| *own == common[0]));
    assert!(shares.iter().all(|share| !share.is_empty()));
    let (report, bodies) = common.remove(0);
    (report, (bodies, all_grains(shares)))
}

#[track_caller]
fn assert_same_state(serial: &State, shared: &State) {
    assert_eq!(serial.1.len(), shared.1.len());
    for (a, b) in serial.1.iter().zip(&shared.1) {
        assert_eq!(a.id(), b.id());
        assert_close(a.position(), b.position(), 1e-3 * R);
        assert_same_motion(a, b);
    }
    for (a, b) in serial.0.iter().zip(&shared.0) {
        assert_close(a.velocity, b.velocity, 1e-4);
        assert_close(a.angular_velocity, b.angular_velocity, 1e-3);
    }
}

/// Only the convex problem has one answer.
fn tight(method: Method) -> Solver {
    let solver = Solver::new().with_friction_law(FrictionLaw::Relaxed);
    let solver = solver.with_method(method).with_tolerance(1e-6);
    solver.with_time_step(2e-3).with_max_iterations(50_000)
}

/// A driven plate on a slide comes down on balls and pebbles. A loose block lies on it.
fn tamped_bed(material: Material) -> Scene {
    let (mut scene, material) = scene_with(material);
    let (pebble, mut draws) = (add_pebble(&mut scene), Draws(7, 0));
    add_floor(&mut scene, material);
    for n in 0..50 {
        let cell = DVec3::from([n % 5, n / 5 % 5, n / 25].map(f64::from));
        let center = (cell + 0.5) * DVec3::new(3.2, 2.7, 2.05) * R + 0.02 * R * draws.vector();
        let grain = match n % 3 {
            0 => Grain::sphere(center, R, material),
            _ => Grain::clump(center, scene.clumps()[0].radius(), pebble, material),
        };
        scene.add(grain.with_velocity(0.3 * draws.vector()));
    }
    let plate = block("plate", [0.08, 0.07, 0.047], [0.2, 0.2, 0.01], material);
    let plate = scene.add(plate.with_mass(0.2).with_velocity([0.0, 0.0, -0.3]));
    let slide = Joint::prismatic("slide", plate, None, [0.08, 0.07, 0.047], DVec3::NEG_Z);
    scene.add(slide.with_motor(Motor::speed(0.3).with_max_effort(20.0)));
    let weight = Shape::sphere([0.03, 0.03, 0.072], 0.02);
    scene.add(Body::new("weight", weight, material).with_velocity([0.1, 0.0, -0.4]));
    scene
}

#[test]
fn a_tight_solve_of_clumps_under_a_machine_gives_the_serial_motion_and_effort() {
    let plain = Material::new("plain", 0.4);
    let rough = plain.clone().with_rolling_friction(0.05);
    let on_gpu = Backends::GpuInLongRuns("tight solves on three ranks")
        .has_gpu()
        .then_some((Method::Auto, &plain, GPU));
    for (method, material, start) in [
        (Method::Auto, &plain, CPU),
        (Method::Auto, &rough, CPU),
        (Method::Apgd, &rough, CPU),
        (Method::Ipm, &plain, CPU),
    ]
    .into_iter()
    .chain(on_gpu)
    {
        println!("{method:?} with {material:?}");
        let scene = with_solver(tamped_bed(material.clone()), tight(method));
        let [(alone, serial), (together, shared)] =
            [1, 3].map(|count| outcome((&scene, start), count, 0.01));
        assert_same_state(&serial, &shared);
        let (slide, floor) = (
            scene.joint_id("slide").unwrap(),
            scene.wall_id("floor").unwrap(),
        );
        let plate = scene.body_id("plate").unwrap();
        let loads = |report: &Report| {
            let [on_floor, on_plate] = [report.wall_load(floor), report.body_load(plate)];
            [
                report.motor_effort(slide),
                -on_floor.force.z,
                on_plate.force.z,
            ]
        };
        for (expected, found) in loads(&alone).into_iter().zip(loads(&together)) {
            assert!(expected > 1.0, "{expected}");
            assert_near(found, expected, 1e-3);
        }
        assert_near(together.kinetic_energy(), alone.kinetic_energy(), 1e-3);
    }
}

#[test]
fn ranks_keep_the_momentum_of_a_mechanism_and_the_grains_that_it_strikes() {
    let scene = flail_and_cloud();
    let [_, linear, angular] = momenta(&scene, CPU(&scene).bodies().unwrap(), scene.grains());
    for start in Backends::GpuInLongRuns("a further set of kernels").starts() {
        let (report, (bodies, grains)) = outcome((&scene, start), 3, 0.12);
        assert_eq!(report.warnings(), []);
        let after = momenta(&scene, bodies, &grains);
        assert!(after[0].x > 0.2 * linear.x);
        assert_close(after[1], linear, 1e-4 * linear.length());
        // Against the momentum at the lever of the flail's tip.
        assert_close(after[2], angular, 0.002 * 0.1 * linear.length());
    }
}

/// Gauss-Jacobi does not depend on who holds a contact. So even a solve that is cut short shows any
/// impulse that a checkpoint has lost.
#[test]
fn clumps_under_a_machine_resume_on_other_ranks_with_their_impulses() {
    let solver = Solver::new().with_method(Method::Pgj).with_time_step(2e-3);
    let scene = tamped_bed(Material::new("plain", 0.4));
    let scene = with_solver(scene, solver.with_max_iterations(30));
    for start in Backends::GpuInLongRuns("two further sets of kernels").starts() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("checkpoint");
        let mut states = [3, 2, 1, 3].into_iter().enumerate().map(|(leg, count)| {
            let ends = on_threads(count, |ranks| {
                let mut share = scene.share_of(ranks.clone());
                if leg > 0 {
                    let saved = granum_io::read_checkpoint_share(&path, &ranks).unwrap();
                    share.resume_from(&saved).unwrap();
                }
                let mut world = start(&share);
                world.advance(6e-3).unwrap();
                granum_io::write_checkpoint(&path, &world.checkpoint().unwrap()).unwrap();
                (world.bodies().unwrap(), world.grains().unwrap())
            });
            let (mut bodies, shares): (Vec<_>, Vec<_>) = ends.into_iter().unzip();
            (bodies.remove(0), all_grains(shares))
        });
        let resumed = states.nth(3).unwrap();
        assert_same_state(&outcome((&scene, start), 1, 0.024).1, &resumed);
    }
}

#[test]
fn clumps_stay_whole_in_a_fed_periodic_flow() {
    let (mut scene, glass, _) = scene_with_floor(0.1, 0.0);
    set_cell(&mut scene, [true, true, false], [0.3, 0.16, 1.0]);
    let pebble = add_pebble(&mut scene);
    let bed = Region::cuboid(DVec3::ZERO, [0.12, 0.16, 0.06]);
    let bed = Fill::count(30, bed, similar_sizes(), glass).with_clump(pebble);
    scene.add(bed.with_velocity([0.5, 0.8, 0.0]));
    let spout = Region::cuboid([0.0, 0.0, 0.1], [0.15, 0.15, 0.16]);
    let spout = Inserter::new("spout", spout, Sizes::radius(R), glass).with_clump(pebble);
    scene.add(spout.with_total_count(40).with_velocity([1.0, -0.5, -1.0]));
    let drain = Sink::new("drain", Region::cuboid([0.25, -1.0, 0.0], [0.3, 1.0, 0.2]));
    let drain = scene.add(drain);
    let gate = scene.add(Probe::flow("gate", 0.08 * DVec3::Z, DVec3::NEG_Z, None));
    for start in Backends::GpuInLongRuns("a further set of kernels").starts() {
        let ends = on_ranks((&scene, start), 3, |world| {
            assert!(world.advance_without_warnings(0.2).peak_overlap() <= 0.01);
            let flows = (world.mass_through(gate), world.removed_by(drain));
            let totals = (flows.0.unwrap(), flows.1.unwrap(), world.mass_balance());
            (totals, world.grains().unwrap())
        });
        let (totals, shares): (Vec<_>, Vec<_>) = ends.into_iter().unzip();
        let ((passed, removed, balance), grains) = (totals[0], all_grains(shares));
        assert!(removed.grains > 5 && grains.is_sorted_by(|a, b| a.id() < b.id()));
        assert_eq!(grains.len() as u64 + removed.grains, 70);
        assert_near(mass_below(&scene, &grains, 1.0), balance.present.mass, 1e-9);
        assert_near(passed, 40.0 * MASS, 1e-5);
    }
}

#[test]
fn a_gpu_exchanges_no_more_for_a_longer_bed_with_the_same_border() {
    let bytes = |length: u32| {
        let (mut scene, glass, _) = scene_with_floor(0.4, 0.0);
        for n in 0..16 * length {
            let [x, y] = [n / 16, n % 16].map(|at| 2.01 * R * f64::from(at));
            add_ball(&mut scene, glass, [x, y, R], [0.0, 0.0, 0.0]);
        }
        let scene = with_solver(
            scene,
            Solver::new()
                .with_method(Method::Pgj)
                .with_max_iterations(2),
        );
        let bytes = on_ranks((&scene, GPU), 2, |world| {
            world.step().unwrap();
            world.profile().exchanged_bytes
        });
        bytes[0] + bytes[1]
    };
    let [short, long] = [256, 1024].map(bytes);
    // All the grains that the longer bed adds would take 16 bytes each.
    let added = 16 * 16 * (1024 - 256);
    assert!(short > 0 && long < short + added / 10, "{short} {long}");
}

#[test]
fn the_highest_ids_collide_across_ranks() {
    // With its 64 members, this kind makes the ids of the spheres 64 times those of their grains.
    let members = Vec::from_iter((0..64).map(|n| ([0.1 * R * f64::from(n), 0.0, 0.0], R)));
    let (mut scene, glass) = weightless(0.0, 0.0);
    add_clump(&mut scene, "rod", &members);
    let last = (1 << 25) - 1;
    for start in Backends::GpuInLongRuns("a further set of kernels").starts() {
        let shares = on_threads(8, |ranks| {
            let mut share = scene.share_of(ranks.clone());
            share.reserve_grains(last + 1).unwrap();
            for (id, x, speed) in [(last - 1, 0.0, 1.0), (last, 2.5 * R, 0.0)] {
                let ball = Grain::sphere(x * DVec3::X, R, glass).with_velocity(speed * DVec3::X);
                if id % 8 == ranks.rank() {
                    share.hold_grain(id, ball).unwrap();
                }
            }
            let mut world = start(&share);
            // A velocity is the mean over the last step, which must come after the collision.
            world.advance(0.05).unwrap();
            world.grains().unwrap()
        });
        let grains = all_grains(shares);
        assert!(
            grains
                .iter()
                .map(|grain| grain.id().unwrap().index())
                .eq(last - 1..=last)
        );
        grains
            .iter()
            .for_each(|grain| assert_near(grain.velocity().x, 0.5, 1e-3));
    }
}

#[test]
fn convex_grains_come_to_rest_on_three_ranks() {
    let scene = mixed_bed();
    for start in Backends::GpuInLongRuns("it needs a further set of kernels").starts() {
        let ends = on_ranks((&scene, start), 3, |world| {
            assert!(world.advance(0.8).unwrap().accuracy_met());
            (world.advance(0.1).unwrap(), world.grains().unwrap())
        });
        let (endings, shares): (Vec<_>, Vec<_>) = ends.into_iter().unzip();
        assert_settled(&scene, &all_grains(shares), &endings[0]);
    }
}
