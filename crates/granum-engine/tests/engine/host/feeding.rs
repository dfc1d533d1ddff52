//! Inserters keep their rates, sinks count and return, and the mass adds up.

use glam::DVec3;
use granum_engine::World;
use granum_model::*;

use super::fake::Fake;
use crate::common::*;

fn inserter(glass: MaterialId) -> Inserter {
    let region = Region::cuboid([0.0, 0.0, 1.0], [0.3, 0.3, 1.1]);
    Inserter::new("feed", region, Sizes::uniform_radius(0.008, 0.012), glass)
}

fn below(height: f64) -> Region {
    Region::half_space([0.0, 0.0, height], DVec3::NEG_Z)
}

#[test]
fn a_mass_rate_is_kept_between_from_and_until_and_the_mass_adds_up() {
    let (mut scene, glass) = empty();
    let feed = inserter(glass).with_mass_rate(10.0);
    let feed = scene.add(feed.with_from(0.2).with_until(1.2));
    let out = scene.add(Sink::new("out", below(0.0)));
    scene.add(Probe::bulk("bed", Region::sphere([0.0; 3], 1.0)));
    let gate = scene.add(Probe::flow("gate", [5.0, 0.0, 0.0], [0.0, 0.0, -2.0], None));
    scene.add(Grain::sphere([0.0, 0.0, -1.0], 0.01, glass).with_fixed(true));
    let mut world = Fake::new(&scene);
    let mut report = world.advance(0.19).unwrap();
    assert_eq!(world.inserted_by(feed).unwrap().grains, 0);
    for (time, mass, tolerance) in [(0.7, 5.0, 0.4), (1.3, 10.0, 0.01)] {
        report.merge(&world.advance_toward(time, time).unwrap());
        assert_near(world.inserted_by(feed).unwrap().mass, mass, tolerance);
    }
    assert_eq!(report.warnings(), []);
    let (balance, grains) = (world.mass_balance(), world.grains().unwrap());
    let present: f64 = grains.iter().map(|grain| DENSITY * grain.volume()).sum();
    assert!(balance.removed.mass > 5.0 && present > 2.0);
    assert_near(balance.present.mass, present, 1e-12);
    assert_near(balance.inserted.mass, present + balance.removed.mass, 1e-12);
    assert_eq!(balance.present.grains, grains.len() as u64);
    assert_eq!(world.removed_by(out).unwrap(), balance.removed);
    let passed = world.mass_through(gate).unwrap();
    assert_near(passed, balance.removed.mass, 1e-9);
    assert!(world.mass_through(scene.probe_id("bed").unwrap()).is_err());
    assert!(grains[0].is_fixed() && grains.is_sorted_by(|a, b| a.id() < b.id()));
}

#[test]
fn a_slow_count_rate_is_met_and_stops_at_its_total() {
    let (mut scene, glass) = empty();
    let feed = inserter(glass).with_count_rate(2.0).with_total_count(5);
    let feed = scene.add(feed.with_locked_rotation(true));
    let mut world = Fake::new(&scene);
    for count in [2, 4, 5, 5] {
        world.advance(1.0).unwrap();
        assert_eq!(world.inserted_by(feed).unwrap().grains, count);
    }
    let grains = world.grains().unwrap();
    assert!(grains.iter().all(Grain::has_locked_rotation));
}

#[test]
fn a_total_without_a_rate_goes_in_as_room_allows() {
    let (mut scene, glass) = empty();
    let feed = scene.add(inserter(glass).with_total_mass(40.0));
    let mut world = Fake::new(&scene);
    assert_eq!(world.advance(3.0).unwrap().warnings(), []);
    assert_near(world.inserted_by(feed).unwrap().mass, 40.0, 0.01);
}

#[test]
fn a_blocked_inserter_reports_its_shortfall_and_catches_up() {
    let (mut scene, glass) = empty();
    let feed = scene.add(inserter(glass).with_mass_rate(2.0).with_until(3.0));
    let plug = Wall::new("plug", Shape::cuboid([-1.0; 3], [2.0; 3]), glass);
    scene.add(plug.with_until(1.0));
    let mut world = Fake::new(&scene);
    let warnings = world.advance(0.99).unwrap().warnings();
    let [Warning::Shortfall { inserter, mass, .. }] = &warnings[..] else {
        panic!("{warnings:?}");
    };
    assert_eq!(inserter, "feed");
    assert_eq!(world.mass_balance().present.grains, 0);
    assert_near(*mass, 2.0, 0.15);
    world.advance(0.5).unwrap();
    assert_eq!(world.advance(0.5).unwrap().warnings(), []);
    world.advance(1.5).unwrap();
    assert_near(world.inserted_by(feed).unwrap().mass, 6.0, 0.01);
}

#[test]
fn an_endless_rate_ends_as_a_shortfall_and_avoids_images_and_a_moved_wall() {
    let (mut scene, glass) = weightless();
    scene.add(Periodic::new([true; 3], [0.0, 0.0, 1.0], [0.3, 0.3, 1.1]));
    let feed = inserter(glass).with_mass_rate(1e300);
    scene.add(feed.with_from(0.1).with_until(0.2));
    let ball = Wall::new("ball", Shape::sphere([-0.85, 0.15, 1.05], 0.1), glass);
    let motion = Motion::new().with_velocity(10.0 * X).with_until(0.1);
    scene.add(ball.with_motion(motion));
    let mut world = Fake::new(&scene);
    let warnings = world.advance(0.3).unwrap().warnings();
    assert!(matches!(warnings[..], [Warning::Shortfall { .. }]));
    let grains = world.grains().unwrap();
    assert!(grains.len() > 300, "{}", grains.len());
    assert!(grains.iter().any(|g| g.position().x < 0.5 * g.radius()));
    let is_clear = |g: &Grain| g.position().distance([0.15, 0.15, 1.05].into()) > 0.1 + g.radius();
    assert!(grains.iter().all(is_clear));
}

#[test]
fn a_returned_grain_keeps_its_id_size_and_material() {
    let (mut scene, glass) = empty();
    let steel = scene.add(Material::new("steel", 0.2).with_density(7800.0));
    // The second is wider than the inserter's region.
    for (x, radius) in [(0.0, 0.02), (1.0, 0.07)] {
        scene.add(Grain::sphere([x, 0.0, 0.5], radius, steel));
    }
    let feed = scene.add(inserter(glass).with_velocity([0.25, 0.0, 0.0]));
    let out = scene.add(Sink::new("out", below(0.0)).with_return_to(feed));
    let mut world = Fake::new(&scene);
    world.advance(1.1).unwrap();
    let grains = world.grains().unwrap();
    assert_eq!(grains.len(), 2);
    for (now, first) in grains.iter().zip(scene.grains()) {
        assert_eq!((now.id(), now.radius()), (first.id(), first.radius()));
        assert_eq!((now.material(), now.velocity().x), (steel, 0.25));
    }
    let removed = world.removed_by(out).unwrap();
    assert_eq!(removed.grains, 4);
    assert_eq!(removed, world.inserted_by(feed).unwrap());
}

#[test]
fn a_grain_that_misses_the_equipment_is_reported_once() {
    let (mut scene, glass) = empty();
    let grain = scene.add(Grain::sphere([2.0, 0.0, 0.5], 0.01, glass));
    let bin = scene.add(Wall::new("bin", Shape::bin([0.0; 3], [1.0; 3]), glass));
    let mut world = Fake::new(&scene);
    assert_eq!(world.advance(1.0).unwrap().warnings(), []);
    let warnings = world.advance(1.0).unwrap().warnings();
    assert!(matches!(warnings[..], [Warning::Escaped { grains: 1, .. }]));
    assert_eq!(world.advance(1.0).unwrap().warnings(), []);
    let mass = scene.mass(&scene.grains()[0]);
    assert_near(world.mass_balance().escaped.mass, mass, 1e-15);
    let error = world.set_contacts(&[Contact::against(grain, bin, Z, 0.0)]);
    assert!(error.unwrap_err().message().contains("has left"));
}

#[test]
fn only_a_scene_in_which_a_grain_can_be_lost_gets_a_pit() {
    let has_pit = |walls: &[(Shape, Option<f64>)], axes: [bool; 3]| {
        let (mut scene, glass) = empty();
        for (number, (shape, until)) in walls.iter().cloned().enumerate() {
            let wall = Wall::new(number.to_string(), shape, glass);
            scene.add(until.into_iter().fold(wall, Wall::with_until));
        }
        if axes.contains(&true) {
            scene.add(Periodic::new(axes, [0.0; 3], [1.0; 3]));
        }
        !compiled(&scene).boundaries.sinks.is_empty()
    };
    let plate = (Shape::orifice([0.0; 3], Z, 0.1, None), None);
    let plane = |normal: DVec3, until| (Shape::plane([0.0; 3], normal), until);
    let open = [false; 3];
    assert!(!has_pit(&[], open));
    assert!(!has_pit(&[plate.clone(), plane(DVec3::ONE, None)], open));
    assert!(has_pit(&[plate.clone(), plane(X, None)], open));
    assert!(has_pit(&[plane(Z, Some(1.0))], open));
    let plate = [plate];
    assert!(has_pit(&plate, [true, true, false]));
    assert!(!has_pit(&plate, [false, false, true]));
}

#[test]
fn a_quarter_of_a_million_grains_go_in_at_their_rate() {
    let (mut scene, glass) = empty();
    let region = Region::cuboid([0.0; 3], [4.0, 4.0, 0.1]);
    let feed = feed_in(region, glass).with_velocity([0.0, 0.0, -2.0]);
    scene.add(feed.with_count_rate(1e6).with_until(0.25));
    let mut world = Fake::new(&scene);
    world.checks_overlap = false;
    assert_eq!(world.advance(0.25).unwrap().warnings(), []);
    assert_eq!(world.mass_balance().present.grains, 250_000);
}
