//! Grains that come and go, events, and what is measured on the way.

use granum::{
    DVec3, Event, Inserter, Probe, Region, Report, Scene, Shape, Sink, Sizes, Wall, Warning, When,
};

use crate::common::*;
use crate::motion::small_bed;
use crate::periodic::deepest_overlap;

/// A periodic slab in which grains fall from an inserter, over a peg and past a probe, into a sink.
pub fn cascade(returning: bool) -> Scene {
    let (mut scene, glass) = scene_of(0.3, 0.3);
    set_cell(&mut scene, [true, true, false], [0.1, 0.08, 1.0]);
    let sizes = Sizes::uniform_radius(0.6 * R, R);
    let source = Region::cuboid([0.0, 0.0, 0.15], [0.1, 0.08, 0.2]);
    let inserter = Inserter::new("feed", source, sizes, glass)
        .with_count_rate(300.0)
        .with_total_count(90)
        .with_velocity([0.3, 0.0, -0.5]);
    let feed = scene.add(inserter);
    let sink = Sink::new("pit", Region::half_space(DVec3::ZERO, -DVec3::Z));
    scene.add(if returning {
        sink.with_return_to(feed)
    } else {
        sink
    });
    let peg = Shape::capsule([0.05, 0.04, 0.1], DVec3::Y, 0.015, 0.3);
    scene.add(Wall::new("peg", peg, glass));
    scene.add(Probe::flow("gate", [0.0, 0.0, 0.05], -DVec3::Z, None));
    scene
}

#[test]
fn inserted_mass_is_present_or_removed_and_grains_keep_their_ids() {
    for returning in [false, true] {
        let scene = cascade(returning);
        for mut world in both(&scene) {
            let mut radii = std::collections::BTreeMap::new();
            for _ in 0..60 {
                world.advance_without_warnings(0.01);
                let (grains, balance) = (world.grains().unwrap(), world.mass_balance());
                assert!(deepest_overlap(&grains, DVec3::new(0.1, 0.08, 1e9)) < 0.01);
                let below = |height| mass_below(&scene, &grains, height);
                let removed = balance.removed.mass;
                assert_within(below(1.0) + removed, balance.inserted.mass, 1e-12);
                assert_eq!(
                    grains.len() as u64 + balance.removed.grains,
                    balance.inserted.grains
                );
                let passed = world.mass_through(scene.probe_id("gate").unwrap()).unwrap();
                assert_within(passed, below(0.05) + removed, 1e-6);
                assert!(
                    grains
                        .iter()
                        .all(|grain| *radii.entry(grain.id()).or_insert(grain.radius())
                            == grain.radius())
                );
            }
            let balance = world.mass_balance();
            assert_eq!(radii.len(), 90);
            assert!(
                balance.removed.grains > 80 && (balance.inserted.grains > 150) == returning,
                "{balance:?}"
            );
        }
    }
}

#[test]
fn pausing_and_measuring_change_nothing_that_is_fed() {
    let scene = cascade(true);
    for (mut straight, mut paused) in both(&scene).zip(both(&scene)) {
        straight.advance(0.4).unwrap();
        while paused.time() < 0.4 {
            paused.advance_toward(0.4, paused.time() + 0.0071).unwrap();
            paused.contacts().unwrap();
            paused
                .measure(&Region::sphere([0.05, 0.04, 0.1], 0.04))
                .unwrap();
        }
        assert!(paused.grains().unwrap() == straight.grains().unwrap());
        assert_eq!(paused.mass_balance(), straight.mass_balance());
    }
}

#[test]
fn a_bed_falls_out_when_it_has_come_to_rest_and_its_escape_is_reported() {
    let (bed, glass, _) = small_bed();
    let (mut scene, _) = scene_of(0.4, 0.0);
    let rest = scene
        .add_event(Event::new("rest", When::at_rest(0.05)))
        .unwrap();
    scene.add(bed.walls()[0].clone().with_until(rest));
    scene.set_domain([-1.0, -1.0, -0.1], [1.0; 3]).unwrap();
    for grain in bed.grains() {
        let grain = granum::Grain::sphere(grain.position(), grain.radius(), glass);
        scene.add(grain.with_locked_rotation(true));
    }
    for mut world in both(&scene) {
        let report: Report = world.advance_until(rest, 3.0, 3.0).unwrap();
        assert_eq!(world.event_time(rest), Some(world.time()));
        assert!(world.time() > 0.1 && report.accuracy_met(), "{report:?}");
        let grains = world.grains().unwrap();
        assert_slower_than(&grains, 0.1 * (G * R).sqrt());

        // The whole bed is at rest, so the vertical stress times its volume is its weight's moment.
        let bulk = world.measure(&Region::cuboid([-0.1; 3], [0.3; 3])).unwrap();
        let moment: f64 = grains
            .iter()
            .map(|grain| scene.mass(grain) * G * grain.position().z)
            .sum();
        let on_sides = world
            .contacts()
            .unwrap()
            .into_iter()
            .filter(|contact| matches!(contact.partner, granum::Partner::Wall(_)));
        let carried: f64 = on_sides
            .map(|contact| contact.force.z * contact.point.z)
            .sum();
        assert_near(
            bulk.stress.z_axis.z * 0.4f64.powi(3),
            moment - carried,
            0.02,
        );

        let report = world.advance(0.3).unwrap();
        assert!(
            matches!(report.warnings()[..], [Warning::Escaped { .. }]),
            "{report:?}"
        );
        assert_eq!(
            (
                world.mass_balance().escaped.grains,
                world.grains().unwrap().len()
            ),
            (150, 0)
        );
    }
}
