//! Each stage on the GPU against the f64 reference, which follows the same tiles and colours.

use granum::{
    DVec3, FrictionLaw, GpuWorld, Grain, Material, Motion, Oscillation, Periodic, RestitutionLaw,
    Scene, Scheme, Shape, Solver, Stabilisation, Wall, World,
};
use granum_engine::params::COLOURS;
use granum_engine::{Snapshot, Stage, WALL_KEY};
use granum_gpu::{Tuning, tuned};

use crate::common::*;
use crate::pairs::assert_pairs_are_those_of_brute_force;
use crate::shapes::{mesh, square};

/// Of the mean radius, for lengths, and absolute for directions. An f32 resolves 1e-7, but a normal
/// at a grazing touch is a square root of that.
const GEOMETRY: f64 = 1e-4;
/// Of the largest value of its kind, for speeds and impulses.
const DYNAMICS: f64 = 1e-3;

fn assert_vectors(
    what: &str,
    gpu: impl Iterator<Item = DVec3>,
    reference: impl Iterator<Item = DVec3>,
    tolerance: impl Fn(f64) -> f64,
) {
    let pairs: Vec<_> = gpu.zip(reference).collect();
    let scale = pairs
        .iter()
        .map(|(_, reference)| reference.length())
        .fold(0.0, f64::max);
    for (index, (gpu, reference)) in pairs.into_iter().enumerate() {
        assert!(
            gpu.distance(reference) <= tolerance(scale),
            "{what} {index}: {gpu} against {reference}, of {scale}"
        );
    }
}

fn assert_same_stage(gpu: &Snapshot, reference: &Snapshot, radius: f64) {
    let stage = reference.stage;
    println!("after {stage:?}");
    let (length, direction, dynamic) = (
        |_| GEOMETRY * radius,
        |_| GEOMETRY,
        |scale| DYNAMICS * scale,
    );
    macro_rules! compare {
        ($list:ident, $tolerance:expr, $value:expr) => {
            assert_eq!(gpu.$list.len(), reference.$list.len());
            assert_vectors(
                stringify!($value),
                gpu.$list.iter().map($value),
                reference.$list.iter().map($value),
                $tolerance,
            )
        };
    }
    assert!(
        gpu.spheres
            .iter()
            .map(|sphere| sphere.id)
            .eq(reference.spheres.iter().map(|sphere| sphere.id))
    );
    compare!(spheres, length, |sphere| sphere.position);
    compare!(spheres, dynamic, |sphere| sphere.velocity);
    compare!(spheres, dynamic, |sphere| sphere.spin);
    compare!(spheres, direction, |sphere| sphere.orientation.xyz());
    compare!(envelopes, length, |&envelope| envelope * DVec3::X);
    if stage >= Stage::ActivateContacts {
        let names = |snapshot: &Snapshot| {
            snapshot
                .contacts
                .iter()
                .map(|c| (c.owner, c.key, c.colour))
                .collect::<Vec<_>>()
        };
        assert!(
            names(gpu) == names(reference),
            "the pairs or their colours differ"
        );
        compare!(contacts, dynamic, |contact| contact.impulse);
    }
    if stage >= Stage::BuildContacts {
        compare!(contacts, direction, |contact| contact.normal);
        compare!(contacts, length, |contact| contact.gap * DVec3::X);
        compare!(contacts, dynamic, |contact| contact.bias * DVec3::X);
        compare!(velocities, dynamic, |motion| motion[0]);
        // A pass without friction leaves spins that are only the rounding of its velocities.
        let speeds = reference.velocities.iter().map(|motion| motion[0].length());
        let rounding = f64::from(f32::EPSILON) * speeds.fold(0.0, f64::max);
        compare!(velocities, |scale| dynamic(scale) + rounding, |motion| {
            motion[1]
        });
    }
}

/// The GPU gives slots only to the grains of active contacts, in `ActivateContacts`.
fn is_on_gpu(stage: &Stage) -> bool {
    *stage != Stage::TileContacts
}

/// Later steps start from slightly different input, but only they have a warm start and rebounds.
/// Returns the GPU's state after the last stage that was compared.
fn assert_same_steps(scene: &Scene, mut gpu: GpuWorld, steps: usize) -> Snapshot {
    let mut reference = granum_cpu::reference(scene).unwrap();
    let mut seen = Vec::new();
    for _ in 0..steps {
        let (ours, mut theirs) = (gpu.watch_step(), reference.watch_step());
        theirs.retain(|snapshot| is_on_gpu(&snapshot.stage));
        let stages = |snapshots: &[Snapshot]| {
            snapshots
                .iter()
                .map(|snapshot| snapshot.stage)
                .collect::<Vec<_>>()
        };
        assert_eq!(stages(&ours), stages(&theirs));
        for (ours, theirs) in ours.iter().zip(&theirs) {
            assert_same_stage(ours, theirs, R / gpu.units().length);
            if ours.stage == Stage::ActivateContacts && scene.periodic().is_none() {
                assert_pairs_are_those_of_brute_force(ours);
            }
        }
        seen.extend(ours);
    }
    assert!(
        Stage::ALL
            .into_iter()
            .filter(is_on_gpu)
            .all(|stage| seen.iter().any(|snapshot| snapshot.stage == stage))
    );

    let (ours, theirs) = (gpu.step().unwrap(), reference.step().unwrap());
    assert_eq!(ours.iterations(), theirs.iterations());
    assert_near(ours.seconds(), theirs.seconds(), DYNAMICS);
    assert_near(ours.kinetic_energy(), theirs.kinetic_energy(), DYNAMICS);
    assert_near(ours.residual(), theirs.residual(), 0.01);
    assert_within(ours.peak_overlap(), theirs.peak_overlap(), GEOMETRY);
    for wall in scene
        .walls()
        .iter()
        .filter_map(|wall| scene.wall_id(wall.name()))
    {
        let (ours, theirs) = (ours.wall_load(wall), theirs.wall_load(wall));
        assert_close(ours.force, theirs.force, DYNAMICS * theirs.force.length());
        assert_close(
            ours.torque,
            theirs.torque,
            DYNAMICS * theirs.torque.length(),
        );
    }
    seen.pop().unwrap()
}

#[test]
fn each_stage_matches_for_every_scheme_and_law() {
    let rattle = Solver::new()
        .with_scheme(Scheme::Rattle)
        .with_restitution_law(RestitutionLaw::Newton);
    // After three solves the input differs so much that a grazing contact's normal does too.
    for (solver, steps) in [
        (Solver::new(), 2),
        (rattle.with_stabilisation(Stabilisation::Post), 1),
    ] {
        for law in [FrictionLaw::Coulomb, FrictionLaw::Relaxed] {
            println!("{:?} with {law:?}", solver.scheme());
            let scene = with_solver(agitated_bed(10, 1), solver.clone().with_friction_law(law));
            let tuning = Tuning {
                specialises: scene.solver().scheme() != Scheme::Rattle || is_long_run(),
                ..Tuning::default()
            };
            let last = assert_same_steps(&scene, tuned(gpu(), &scene, tuning).unwrap(), steps);
            let impulses = last.contacts.iter().map(|contact| contact.impulse);
            assert!(impulses.filter(|&impulse| impulse != DVec3::ZERO).count() > 50);
        }
    }
}

#[test]
#[ignore = "a long run"]
fn tiles_that_overflow_workgroup_memory_match() {
    let scene = agitated_bed(10, 2);
    let tuning = Tuning {
        slots: 256,
        ..Tuning::default()
    };
    assert_same_steps(&scene, tuned(gpu(), &scene, tuning).unwrap(), 2);
}

#[test]
fn a_grain_with_more_contacts_than_colours_matches() {
    let (mut scene, glass) = weightless(0.4, 0.0);
    scene.add(Grain::sphere(DVec3::ZERO, 15.0 * R, glass));
    let mut draws = Draws(3, 0);
    for number in 0..600 {
        // A Fibonacci spiral spreads them evenly.
        let z = 1.0 - (f64::from(number) + 0.5) / 300.0;
        let (sin, cos) = (2.399963 * f64::from(number)).sin_cos();
        let outward = DVec3::new(cos, sin, 0.0) * (1.0 - z * z).sqrt() + z * DVec3::Z;
        let velocity = 0.1 * draws.vector() - 0.3 * outward;
        add_ball(&mut scene, glass, 16.01 * R * outward, velocity);
    }
    let scene = with_solver(scene, Solver::new().with_time_step(1e-3));
    let last = assert_same_steps(&scene, GpuWorld::on(gpu(), &scene).unwrap(), 1);
    let mut colours = last.contacts.iter().map(|contact| contact.colour);
    assert!(colours.any(|colour| colour == COLOURS));
}

#[test]
fn each_stage_matches_with_all_equipment_at_once() {
    let clay = Material::new("clay", 0.4)
        .with_restitution(0.3)
        .with_adhesion_energy(2.0)
        .with_rolling_friction(0.1)
        .with_twisting_friction(0.05);
    let (mut scene, clay) = scene_with(clay);
    let side = 8.0 * 2.04 * R;
    let cell = Periodic::new([true, false, false], DVec3::ZERO, DVec3::splat(side));
    scene
        .set_periodic(cell.with_strain_rate([-0.2, 0.0, 0.0]))
        .unwrap();
    for (grain, index) in agitated_bed(8, 3).grains().iter().zip(0..) {
        let still = Grain::sphere(grain.position(), grain.radius(), clay);
        let grain = match index % 9 {
            0 => still.with_fixed(true),
            1 => still
                .with_velocity(grain.velocity())
                .with_locked_rotation(true),
            _ => still
                .with_velocity(grain.velocity())
                .with_angular_velocity(grain.angular_velocity()),
        };
        scene.add(grain);
    }
    let shaking = Motion::new()
        .with_oscillation(Oscillation::new(1e-3 * DVec3::Z, 10.0))
        .with_angular_velocity([0.0, 0.1, 0.5]);
    let roller = Shape::cylinder([0.0, side + 0.1, side / 2.0], DVec3::X, 0.1, 1.0);
    let rolling = Motion::new().with_angular_velocity([2.0, 0.0, 0.0]);
    for wall in [
        Wall::new("floor", mesh(square(1.0, 9)), clay).with_motion(shaking),
        Wall::new("belt", Shape::plane(DVec3::ZERO, DVec3::Y), clay)
            .with_surface_velocity([0.3, 0.0, 0.0]),
        Wall::new("roller", roller, clay).with_motion(rolling),
        pressing_lid(side, 20.0, 1.0, clay),
    ] {
        scene.add(wall);
    }
    let last = assert_same_steps(&scene, GpuWorld::on(gpu(), &scene).unwrap(), 2);
    for wall in 0..4 {
        let key = WALL_KEY + wall;
        assert!(last.contacts.iter().any(|contact| contact.key == key));
    }
}
