//! Flow probes count each crossing once, wherever the steps end.

use granum::{Clump, DVec3, Grain, Probe, Scene, Solver};

use crate::common::*;

/// Each step takes a grain at 1 m/s exactly one radius on.
fn radius_per_step() -> (Scene, granum::MaterialId) {
    let (scene, glass) = weightless(0.0, 0.0);
    (with_solver(scene, Solver::new().with_time_step(R)), glass)
}

#[track_caller]
fn assert_counts(scene: &Scene, seconds: f64, counts: &[f64]) {
    for mut world in both(scene) {
        world.advance(seconds).unwrap();
        for (probe, count) in scene.probes().iter().zip(counts) {
            let mass = world.mass_through(scene.probe_id(probe.name()).unwrap());
            assert_within(mass.unwrap() / MASS, *count, 1e-3);
        }
    }
}

#[test]
fn spheres_and_clumps_whose_steps_end_on_the_plane_count_once() {
    for (along, has_clumps) in [(DVec3::X, false), (DVec3::new(0.6, 0.0, -0.8), true)] {
        let (mut scene, glass) = radius_per_step();
        let pair = [
            (-0.3 * R * DVec3::X, 0.8 * R),
            (0.3 * R * DVec3::X, 0.8 * R),
        ];
        let clump = has_clumps.then(|| scene.add_clump(Clump::new("pair", pair).unwrap()).unwrap());
        for n in 1..=10 {
            let position = f64::from(n) * R * (4.0 * DVec3::Y - along);
            let grain = match clump {
                Some(clump) => Grain::clump(position, R, clump, glass),
                None => Grain::sphere(position, R, glass),
            };
            scene.add(grain.with_velocity(along));
        }
        for probe in [
            Probe::flow("along", DVec3::ZERO, along, None),
            Probe::flow("against", 3.0 * R * along, -along, None),
            Probe::flow("disc", R * along, along, Some(14.0 * R)),
        ] {
            scene.add(probe);
        }
        assert_counts(&scene, 0.2, &[10.0, -10.0, 3.0]);
    }
}

#[test]
fn each_lap_of_a_periodic_cell_counts_once() {
    let (mut scene, glass) = radius_per_step();
    set_cell(&mut scene, [true, true, false], DVec3::splat(8.0 * R));
    add_ball(&mut scene, glass, [R, 0.0, 0.0], DVec3::NEG_X);
    for probe in [
        Probe::flow("low", DVec3::ZERO, DVec3::X, None),
        Probe::flow("high", 8.0 * R * DVec3::X, DVec3::NEG_X, None),
        Probe::flow("middle", 4.0 * R * DVec3::X, DVec3::X, None),
        Probe::flow("tilted", 6.0 * R * DVec3::X, [1.0, 0.0, 2.0], None),
        Probe::flow("corner", [0.0, 8.0 * R, 0.0], DVec3::X, Some(R)),
    ] {
        scene.add(probe);
    }
    assert_counts(&scene, 0.4, &[-5.0, 5.0, -5.0, -5.0, -5.0]);
}

#[test]
fn a_level_plane_counts_once_where_its_images_meet() {
    let (mut scene, glass) = radius_per_step();
    set_cell(&mut scene, [true, false, false], DVec3::splat(8.0 * R));
    add_ball(&mut scene, glass, [3.7 * R, 0.0, 0.4 * R], [0.6, 0.0, -0.8]);
    scene.add(Probe::flow("level", DVec3::ZERO, DVec3::NEG_Z, None));
    assert_counts(&scene, 0.03, &[1.0]);
}
