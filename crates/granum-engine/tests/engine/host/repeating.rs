//! Pauses, batches and measuring change nothing, and a scene scaled by powers of two repeats.

use glam::{DQuat, DVec3};
use granum_engine::World;
use granum_engine::params::TICKS_PER_STEP;
use granum_model::*;

use super::fake::Fake;
use crate::common::*;

/// Every kind of host task, with lengths times `m` and times times `s`.
fn plant(m: f64, s: f64) -> Scene {
    let (mut scene, glass) = empty();
    let at = |x: f64, y: f64, z: f64| DVec3::new(x, y, z) * m;
    let cell = Periodic::new([false, true, false], at(0.0, 0.0, 0.0), at(0.0, 0.3, 0.0));
    let cell = cell.with_strain_rate([0.0, -0.1 / s, 0.0]);
    scene.add(cell.with_from(0.7 * s));
    let region = Region::cuboid(at(0.0, 0.0, 1.0), at(0.3, 0.3, 1.1));
    let sizes = Sizes::log_normal_radius(0.01 * m, 0.3, 0.005 * m, 0.03 * m).by_mass();
    let feed = Inserter::new("feed", region.clone(), sizes.clone(), glass)
        .with_mass_rate(3.0 * m.powi(3) / s);
    let feed = scene.add(feed.with_until(1.3 * s));
    let half = Region::cuboid(at(0.0, 0.0, 0.3), at(0.15, 0.3, 0.6));
    let back = scene.add(Sink::new("back", half).with_return_to(feed));
    let full = Event::new("full", When::removed(back, 1.5 * m.powi(3))).with_delay(0.05 * s);
    let full = scene.add(full);
    let out = Sink::new("out", Region::half_space(at(0.0, 0.0, 0.0), DVec3::NEG_Z));
    scene.add(out.with_from(full));
    scene
        .set_domain(at(-1.0, 0.0, -0.5), at(1.0, 0.1, 2.0))
        .unwrap();
    let keyframes =
        [0.11, 0.4].map(|t| Keyframe::new(t * s, at(t, 0.0, 0.0), DQuat::from_rotation_z(t)));
    let motion = Motion::new()
        .with_keyframes(keyframes)
        .with_oscillation(Oscillation::new(at(0.0, 0.0, 0.02), 3.0 / s));
    let rod = Shape::capsule(at(0.0, 0.1, 1.05), Y, 0.03 * m, 0.2 * m);
    scene.add(Wall::new("rod", rod, glass).with_motion(motion.with_from(full)));
    scene.add(&Fill::mass(2.0 * m.powi(3), region, sizes, glass));
    scene
}

#[test]
fn neither_pauses_nor_batches_nor_measuring_change_a_run() {
    let scene = plant(1.0, 1.0);
    let run = |batch: usize, interval: f64| {
        let (mut world, mut report) = (Fake::new(&scene), Report::default());
        world.batch = batch;
        while world.time() < 1.5 {
            report.merge(&world.advance_toward(1.5, world.time() + interval).unwrap());
            let region = Region::sphere([0.1, 0.1, 0.8], 0.1);
            world.measure(&region).unwrap();
        }
        let fired = world.event_time(scene.event_id("full").unwrap());
        let (grains, warnings) = (world.grains().unwrap(), report.warnings().len());
        let state = (grains, world.mass_balance(), fired, warnings);
        (state, world.steps, world.compiled.boundaries)
    };
    let whole = run(1000, 9.0);
    let ((grains, balance, fired, _), steps, _) = &whole;
    assert!(grains.len() > 50 && balance.escaped.grains > 50 && balance.removed.grains > 50);
    assert!(fired.is_some());
    assert!(steps.iter().all(|&ticks| ticks > TICKS_PER_STEP / 4));
    for (batch, interval) in [(1, 9.0), (7, 0.0), (3, 0.0137), (64, 0.31)] {
        assert!(run(batch, interval) == whole, "{batch} {interval}");
    }

    let mut stepped = Fake::new(&scene);
    while stepped.time() < 1.4 {
        assert_eq!(stepped.step().unwrap().steps(), 1);
    }
    assert_eq!(stepped.steps, steps[..stepped.steps.len()]);
}

#[test]
fn a_scene_at_a_thousandth_of_the_size_has_the_same_internal_numbers() {
    let run = |m: f64, s: f64| {
        let mut world = Fake::new(&plant(m, s));
        world.advance(1.5 * s).unwrap();
        let removed = world.mass_balance().removed.mass / m.powi(3);
        let (steps, compiled) = (world.steps, world.compiled);
        (removed, steps, compiled.spheres, compiled.boundaries)
    };
    assert!(run(1.0, 1.0) == run(1.0 / 1024.0, 1.0 / 32.0));
}
