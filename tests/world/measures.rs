//! Logs, profiles, fields, spectra of impacts and nodal forces, against what they must add up to.

use std::f64::consts::PI;

use granum::{
    DVec3, Fill, Grain, Inserter, Logger, Material, Probe, Region, Scene, Shape, Sink, Wall,
};

use crate::common::*;

/// Grains rain through a plane onto a slope, and roll into a sink. `measures` adds all that only watches.
pub fn chute(measures: bool) -> Scene {
    let (mut scene, glass) = scene_of(0.3, 0.3);
    let slope = [[0.0, 0.0], [0.2, -0.1], [0.0, -0.1]]
        .into_iter()
        .flat_map(|[x, z]| [-0.1, 0.1].map(|y| DVec3::new(x - 0.06, y, z)));
    scene.add(Wall::new("slope", Shape::hull(slope).unwrap(), glass).with_map(measures));
    let source = Region::cuboid([-0.04, -0.04, 0.1], [0.04, 0.04, 0.14]);
    let feed = Inserter::new("feed", source, similar_sizes(), glass);
    scene.add(feed.with_count_rate(100.0).with_total_count(50));
    let below = Region::half_space(-0.2 * DVec3::Z, DVec3::NEG_Z);
    scene.add(Sink::new("out", below).with_log(measures));
    scene.add(Probe::flow("gate", 0.05 * DVec3::Z, DVec3::NEG_Z, None).with_log(measures));
    if measures {
        scene.add(Probe::impacts("hits", None));
        scene.add(Probe::field("all", [-0.1; 3], [0.1; 3], [2, 2, 2]));
        scene.set_average_from(0.2).unwrap();
    }
    scene
}

#[test]
fn measuring_changes_no_bit_of_the_motion() {
    for start in Backends::Both.starts() {
        let [plain, measured] = [false, true].map(|measures| {
            let mut world = start(&chute(measures));
            let steps = world.advance(0.6).unwrap().steps();
            (steps, world.grains().unwrap())
        });
        assert!(plain.1.len() > 10 && plain == measured);
    }
}

#[test]
fn the_logs_hold_the_mass_that_their_sink_and_probe_count() {
    let scene = chute(true);
    let (sink, gate) = (
        scene.sink_id("out").unwrap(),
        scene.probe_id("gate").unwrap(),
    );
    for mut world in both(&scene) {
        world.advance(1.5).unwrap();
        let passages = world.take_passages();
        assert!(passages.is_sorted_by_key(|passage| passage.time));
        let of = |logger| passages.iter().filter(move |p| p.logger == logger);
        let mass = |logger| of(logger).map(|passage| passage.mass).sum::<f64>();
        assert_eq!(of(Logger::Sink(sink)).count(), 50);
        assert_near(
            mass(Logger::Sink(sink)),
            world.removed_by(sink).unwrap().mass,
            1e-6,
        );
        assert_near(
            mass(Logger::Probe(gate)),
            world.mass_through(gate).unwrap(),
            1e-5,
        );
        // Each fell freely from rest until it first came to the gate.
        let first = of(Logger::Probe(gate)).next().unwrap();
        assert_near(-first.velocity.z, G * first.age, 0.02);
        for passage in of(Logger::Sink(sink)) {
            assert_near(passage.mass, MASS * (passage.radius / R).powi(3), 1e-5);
            assert!(passage.position.z <= -0.2 && passage.age > (0.6 / G).sqrt());
        }
        assert_eq!(world.take_passages(), []);
    }
}

#[test]
fn each_collision_counts_once_under_its_materials_with_its_energy() {
    let (mut scene, glass) = weightless(0.0, 0.5);
    let steel = scene.add(Material::new("steel", 0.0));
    add_floor(&mut scene, steel);
    add_ball(&mut scene, glass, [0.0, 0.0, 5.0 * R], [0.3, 0.0, -2.0]);
    add_ball(&mut scene, glass, [1.0, 0.0, 1.0], [0.25, 0.0, 0.0]);
    add_ball(
        &mut scene,
        glass,
        [1.0 + 4.0 * R, 0.0, 1.0],
        [-0.25, 0.0, 0.0],
    );
    let all = scene.add(Probe::impacts("all", None));
    let low = scene.add(Probe::impacts(
        "low",
        Some(Region::sphere(DVec3::ZERO, 0.1)),
    ));
    for mut world in both(&scene) {
        world.advance(0.1).unwrap();
        let bins = world.impacts(all).unwrap();
        let expected = [
            ([glass, glass], MASS / 4.0 * 0.25),
            ([glass, steel], MASS * 2.0),
        ];
        assert_eq!(bins.len(), 2, "{bins:?}");
        for (bin, (materials, energy)) in bins.iter().zip(expected) {
            assert_eq!((bin.materials, bin.count), (materials, 1));
            assert_near(bin.energy, energy, 1e-3);
            assert!(bin.range[0] <= energy && energy < bin.range[1]);
        }
        assert_eq!(world.impacts(low).unwrap(), bins[1..]);
    }
}

#[test]
fn a_bed_at_rest_has_no_impacts() {
    let (mut scene, glass, _) = scene_with_floor(0.4, 0.0);
    add_stack(&mut scene, glass, 0.0, 10);
    // The first steps find the forces that carry it.
    scene.set_average_from(0.2).unwrap();
    let all = scene.add(Probe::impacts("all", None));
    for mut world in both(&scene) {
        world.advance(0.6).unwrap();
        assert_eq!(world.impacts(all).unwrap(), []);
    }
}

#[test]
fn a_field_and_a_profile_give_the_weight_above_each_grain_of_a_stack() {
    let (mut scene, glass, _) = scene_with_floor(0.4, 0.0);
    add_stack(&mut scene, glass, 0.0, 6);
    let field = scene.add(Probe::field(
        "box",
        [-R, -R, 0.0],
        [R, R, 12.0 * R],
        [1, 1, 6],
    ));
    let profile = scene.add(Probe::profile(
        "line",
        [DVec3::ZERO, 12.0 * R * DVec3::Z],
        6,
        2.0 * R,
    ));
    scene.set_average_from(0.1).unwrap();
    for mut world in both(&scene) {
        world.advance(0.05).unwrap();
        assert_eq!(world.averaged_from(), None);
        world.advance(0.45).unwrap();
        for (probe, area) in [(field, 4.0 * R * R), (profile, 4.0 * PI * R * R)] {
            for (level, cell) in (0..6).zip(world.field(probe).unwrap()) {
                let above = 5.5 - f64::from(level);
                assert_within(cell.center.z, R * f64::from(2 * level + 1), 1e-12);
                assert_near(cell.solid_fraction, MASS / DENSITY / (2.0 * R * area), 0.01);
                assert_near(cell.stress.z_axis.z, above * MASS * G / area, 0.01);
                assert_close(cell.velocity, DVec3::ZERO, 1e-4);
            }
        }
    }
}

#[test]
fn a_field_averages_a_passing_grain_over_time() {
    let (mut scene, glass) = weightless(0.0, 0.0);
    set_cell(&mut scene, [true; 3], DVec3::splat(8.0 * R));
    add_ball(&mut scene, glass, [R, 2.0 * R, 4.0 * R], [0.1, 0.0, 0.0]);
    let field = Probe::field("halves", DVec3::ZERO, DVec3::splat(8.0 * R), [2, 2, 1]);
    let field = scene.add(field.with_interval(0.01));
    for mut world in both(&scene) {
        world.advance(1.6).unwrap();
        let cells = world.field(field).unwrap();
        for cell in &cells[..2] {
            assert_near(
                cell.solid_fraction,
                MASS / DENSITY / (256.0 * R.powi(3)),
                0.03,
            );
            assert_close(cell.velocity, 0.1 * DVec3::X, 1e-6);
        }
        assert!(cells[2].solid_fraction == 0.0 && cells[2].velocity.is_nan());
    }
}

#[test]
fn the_shear_on_a_silo_wall_and_the_load_on_its_floor_carry_the_bed() {
    let (mut scene, glass, floor) = scene_with_floor(0.5, 0.0);
    let (radius, height) = (4.0 * R, 40.0 * R);
    let tube = Shape::drum(DVec3::Z * height / 2.0, DVec3::Z, radius, 2.0 * height);
    let silo = scene.add(Wall::new("silo", tube, glass));
    let inside = Region::cylinder(DVec3::Z * height / 2.0, DVec3::Z, radius, height);
    scene.add(Fill::count(120, inside, similar_sizes(), glass));
    let profile = scene.add(Probe::wall_profile(
        "side",
        [DVec3::ZERO, height * DVec3::Z],
        8,
        silo,
    ));
    scene.set_average_from(0.8).unwrap();
    for mut world in both(&scene) {
        world.advance(0.8).unwrap();
        let on_floor = -world.load_over(0.4, floor).force.z;
        let bands = world.wall_profile(profile).unwrap();
        let on_wall: f64 = bands.iter().map(|band| -band.shear * band.area).sum();
        assert!(on_wall > 0.1 * on_floor);
        assert_near(on_floor + on_wall, weight(&scene), 0.01);
        for band in &bands {
            assert_near(band.area, 2.0 * PI * radius * height / 8.0, 0.005);
            assert!(band.shear.abs() <= 0.5 * band.pressure, "{band:?}");
        }
        assert!(bands[0].pressure > 0.0 && bands[7].pressure == 0.0);
    }
}

#[test]
fn nodal_forces_have_the_force_and_torque_of_the_wall() {
    let scene = chute(true);
    let slope = scene.wall_id("slope").unwrap();
    for mut world in both(&scene) {
        world.advance(0.2).unwrap();
        let load = world.load_over(0.6, slope);
        let tractions = world.wall_tractions(slope).unwrap();
        let nodes = tractions.nodes.iter().zip(&tractions.forces);
        let torque: DVec3 = nodes.map(|(node, force)| node.cross(*force)).sum();
        assert_close(
            tractions.forces.iter().sum(),
            load.force,
            1e-3 * load.force.length(),
        );
        // One point of action for a triangle cannot hold the twist of its shear about the normal.
        assert_near(torque.y, load.torque.y, 0.02);
        let mut pairs = tractions.peaks.iter().zip(&tractions.means);
        assert!(pairs.all(|(peak, mean)| peak.length() >= mean.length()));
    }
}

#[test]
fn the_peak_traction_of_one_impact_is_its_impulse_over_the_window() {
    let (mut scene, glass) = weightless(0.0, 0.5);
    let plate = Shape::cuboid([0.0, 0.0, -0.1], [0.2, 0.2, 0.0]);
    let plate = scene.add(Wall::new("plate", plate, glass).with_map(true));
    scene.add(Grain::sphere([0.03, 0.1, R + 0.15], R, glass).with_velocity(DVec3::NEG_Z));
    scene.set_peak_window(0.1).unwrap();
    for mut world in both(&scene) {
        world.advance(2.0).unwrap();
        let tractions = world.wall_tractions(plate).unwrap();
        let [mean, peak] = [tractions.means, tractions.peaks].map(|all| all.iter().sum::<DVec3>());
        assert_near(-mean.z, 1.5 * MASS / (2.0 * 0.02), 0.01);
        assert_near(-peak.z, 1.5 * MASS / (0.1 * 0.02), 0.05);
    }
}
