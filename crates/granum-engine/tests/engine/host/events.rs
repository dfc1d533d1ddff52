//! Events fire when their conditions hold, and not before.

use glam::DVec3;
use granum_engine::World;
use granum_model::*;

use super::fake::Fake;
use crate::common::*;

/// √(R/g) for these grains, and a step.
const POLL: f64 = 0.036;

fn one_grain(from: f64, glass: MaterialId) -> Inserter {
    let feed = feed_in(Region::sphere(Z, 0.01), glass);
    feed.with_total_count(1).with_from(from)
}

#[test]
fn rest_waits_for_grains_to_come_fall_and_lie_still() {
    for from in [0.0, 0.5] {
        let (mut scene, glass) = empty();
        scene.add(Grain::sphere([1.0; 3], 0.01, glass).with_fixed(true));
        let feed = scene.add(one_grain(from, glass));
        let mut add = |name, when| scene.add(Event::new(name, when));
        let fed = add("fed", When::finished(feed));
        let landed = add("landed", When::at_rest(0.0));
        let settled = add("settled", When::at_rest(0.2));
        let slow = add("slow", When::slower_than(9.0, 0.1));
        let again = Event::new("again", When::at_rest(0.2)).with_after(settled);
        let again = scene.add(again);
        let mut world = Fake::new(&scene);
        world.floor = 0.0;
        world.advance(2.0).unwrap();
        let since = |event| world.event_time(event).unwrap() - from;
        assert_near(since(fed), 0.0, 1e-8);
        assert_near(since(landed), 0.46 + POLL / 2.0, POLL);
        assert_near(since(settled), 0.65 + POLL / 2.0, POLL);
        assert_near(since(again) - since(settled), 0.2 + POLL / 2.0, POLL / 2.0);
        assert_near(since(slow), 0.1, POLL);
    }
}

#[test]
fn a_run_stops_on_a_chain_of_timed_events_exactly() {
    let (mut scene, glass) = empty();
    let first = scene.add(Event::new("first", When::time(0.25)));
    let second = Event::new("second", When::time(0.0)).with_after(first);
    let second = scene.add(second.with_delay(0.125));
    let gate = Wall::new("gate", Shape::plane([0.0; 3], Z), glass);
    scene.add(gate.with_from(first).with_until(second));
    let mut world = Fake::new(&scene);
    assert!(!world.compiled.boundaries.wall_motions[0].present);
    for (event, time, is_present) in [(first, 0.25, true), (second, 0.375, false)] {
        assert_eq!(world.event_time(event), None);
        world.advance_until(event, 9.0, 9.0).unwrap();
        assert_near(world.time(), time, 1e-8);
        assert_eq!(world.event_time(event), Some(time));
        let gate = world.compiled.boundaries.wall_motions[0];
        assert_eq!(gate.present, is_present);
    }
    assert_eq!(world.advance_until(first, 9.0, 9.0).unwrap().steps(), 0);
}

#[test]
fn a_scene_is_not_emptied_before_it_was_filled() {
    let (mut scene, glass) = empty();
    scene.add(one_grain(0.5, glass));
    scene.add(Sink::new("out", Region::half_space([0.0; 3], DVec3::NEG_Z)));
    let emptied = scene.add(Event::new("emptied", When::grains_left(0)));
    let mut world = Fake::new(&scene);
    world.advance_until(emptied, 9.0, 9.0).unwrap();
    assert_near(world.time(), 0.95 + POLL / 2.0, POLL);
}

#[test]
fn a_sink_can_close_on_what_it_has_removed() {
    let (mut scene, glass) = empty();
    let region = Region::cuboid([0.0; 3], [0.3, 0.3, 0.1]);
    scene.add(feed_in(region, glass).with_mass_rate(2.0));
    let dosed = scene.add(Event::new("dosed", When::time(0.0)));
    let cup = Sink::new("cup", Region::cylinder([0.0, 0.0, -1.0], Z, 1.0, 1.0));
    let cup = scene.add(cup.with_until(dosed));
    let when_full = Event::new("dosed", When::removed(cup, 1.0));
    scene.replace_event(dosed, when_full).unwrap();
    let mut world = Fake::new(&scene);
    world.advance(2.0).unwrap();
    assert_near(world.removed_by(cup).unwrap().mass, 1.1, 0.1);
}
