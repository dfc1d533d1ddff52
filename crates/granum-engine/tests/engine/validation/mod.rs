//! Bad descriptions are refused with the key at fault.

mod extremes;
mod machines;

use glam::{DQuat, DVec3};
use granum_engine::CompiledScene;
use granum_model::*;

use crate::common::*;

const NAN: DVec3 = DVec3::NAN;

fn base() -> (Scene, MaterialId) {
    let (mut scene, glass) = empty();
    scene.add(Grain::sphere([0.0, 0.0, 5.0], 0.01, glass));
    (scene, glass)
}

fn unit() -> Region {
    Region::cuboid(O, DVec3::ONE)
}

fn feed(glass: MaterialId) -> Inserter {
    feed_in(unit(), glass)
}

#[track_caller]
fn assert_refused<T>(key: &str, outcome: Result<T>) {
    let error = outcome.err().expect(key);
    assert_eq!(error.key(), Some(key), "{error}");
    assert_eq!(error.kind(), ErrorKind::Input, "{error}");
}

#[test]
fn bad_walls() {
    let (mut scene, glass) = base();
    let shapes = [
        ("point", Shape::plane(NAN, Z)),
        ("normal", Shape::plane(O, O)),
        ("max", Shape::bin(O, Z)),
        ("min", Shape::cuboid(NAN, Z)),
        ("center", Shape::drum(NAN, Z, 1.0, 1.0)),
        ("axis", Shape::cylinder(O, O, 1.0, 1.0)),
        ("length", Shape::capsule(O, Z, 1.0, -1.0)),
        ("radius", Shape::sphere(O, 1e200)),
        ("hole_diameter", Shape::orifice(O, Z, 0.0, None)),
        ("outer_diameter", Shape::orifice(O, Z, 1.0, Some(1.0))),
        ("outlet_diameter", Shape::funnel(O, Z, 0.0, 1.0, 1.0, 0.0)),
        ("top_diameter", Shape::funnel(O, Z, 1.0, f64::NAN, 1.0, 0.0)),
        ("height", Shape::funnel(O, Z, 1.0, 2.0, 0.0, 0.0)),
        ("straight_height", Shape::funnel(O, Z, 1.0, 2.0, 1.0, -1.0)),
    ];
    let (still, skewed) = (DQuat::IDENTITY, DQuat::IDENTITY * 2.0);
    let keyed = |keyframes: &[Keyframe]| Motion::new().with_keyframes(keyframes.to_vec());
    let shaken = |oscillation| Motion::new().with_oscillation(oscillation);
    let rocked = |oscillation| Motion::new().with_angular_oscillation(oscillation);
    let motions = [
        ("velocity", Motion::new().with_velocity(NAN)),
        ("angular_velocity", Motion::new().with_angular_velocity(NAN)),
        ("center", Motion::new().with_center(NAN)),
        ("amplitude", shaken(Oscillation::new(NAN, 1.0))),
        ("frequency", rocked(Oscillation::new(Z, 0.0))),
        (
            "phase",
            shaken(Oscillation::new(Z, 1.0).with_phase(f64::NAN)),
        ),
        ("time", keyed(&[Keyframe::new(-1.0, O, still)])),
        ("time", keyed(&[Keyframe::new(1.0, O, still); 2])),
        ("displacement", keyed(&[Keyframe::new(1.0, NAN, still)])),
        ("rotation", keyed(&[Keyframe::new(1.0, O, skewed)])),
        ("force", Motion::new().with_piston(O, 1.0)),
        ("mass", Motion::new().with_piston(Z, 0.0)),
        ("from", Motion::new().with_from(-1.0)),
    ];
    let foreign = Scene::new().add(Event::new("e", When::time(1.0)));
    let floor = || Wall::new("floor", Shape::plane(O, Z), glass);
    let walls = [
        ("name", Wall::new("a.b", Shape::External, glass)),
        ("position", floor().with_pose(Pose::at(NAN))),
        ("rotation", floor().with_pose(Pose::new(O, skewed))),
        ("surface_velocity", floor().with_surface_velocity(NAN)),
        ("torque_center", floor().with_torque_center(NAN)),
        ("until", floor().with_from(2.0).with_until(2.0)),
        ("until", floor().with_until(foreign)),
        ("map", floor().with_map(true)),
    ];
    let shapes = shapes.map(|(key, shape)| (key, Wall::new("wall", shape, glass)));
    let motions = motions.map(|(key, motion)| (key, floor().with_motion(motion)));
    for (key, wall) in walls.into_iter().chain(shapes).chain(motions) {
        assert_refused(key, scene.add_wall(wall));
    }
    assert_refused("material", Scene::new().add_wall(floor()));
    assert_refused("file", Mesh::new([]));
    assert_refused("file", Mesh::new([[O, Z, NAN]]));
    for scale in [0.0, 1e300] {
        assert_refused("scale", Mesh::new([[O, Z, Z]]).unwrap().scaled(scale));
    }
}

#[test]
fn bad_sizes_and_regions() {
    let (mut scene, glass) = base();
    for (key, sizes) in [
        ("radius", Sizes::uniform_radius(1e-6, 0.1)),
        ("mean", Sizes::normal_radius(0.3, 0.01, 0.01, 0.1)),
        ("deviation", Sizes::normal_radius(0.05, 0.0, 0.01, 0.1)),
        ("median", Sizes::log_normal_radius(0.001, 0.3, 0.01, 0.1)),
        ("sigma", Sizes::log_normal_radius(0.05, -1.0, 0.01, 0.1)),
        ("passing", Sizes::sieve([], [])),
        ("passing", Sizes::sieve([0.1, 0.2], [1.0])),
        ("passing", Sizes::sieve([0.1, 0.2], [0.0, 100.0])),
        ("passing", Sizes::sieve([0.1, 0.2], [0.0, 0.9])),
        ("passing", Sizes::sieve([0.1, 0.2, 0.3], [0.5, 0.4, 1.0])),
        ("diameters", Sizes::sieve([0.2, 0.1], [0.0, 1.0])),
        (
            "diameters",
            Sizes::sieve([1e-6, 1e-3, 0.1], [0.0, 0.5, 1.0]),
        ),
    ] {
        assert_refused(key, scene.fill(&Fill::count(1, unit(), sizes, glass)));
    }
    let by_mass = |mass| Fill::mass(mass, unit(), Sizes::radius(0.1), glass);
    assert_refused("mass", scene.fill(&by_mass(-1.0)));
    let countless = scene.fill(&by_mass(1e300));
    assert_eq!(countless.unwrap_err().kind(), ErrorKind::TooLarge);
    for (key, region) in [
        ("max", Region::cuboid(Z, O)),
        ("axis", Region::cylinder(O, O, 1.0, 1.0)),
        ("radius", Region::sphere(O, 0.0)),
        ("normal", Region::half_space(O, O)),
    ] {
        assert_refused(key, scene.add_sink(Sink::new("out", region)));
    }
    for (key, probe) in [
        ("region", Probe::bulk("bed", Region::half_space(O, Z))),
        ("radius", Probe::flow("gate", O, Z, Some(0.0))),
    ] {
        assert_refused(key, scene.add_probe(probe));
    }
    assert_refused("max", scene.set_domain(O, Z));
    assert_refused("axes", scene.set_periodic(Periodic::new([false; 3], O, Z)));
    assert_refused("max", scene.set_periodic(Periodic::new([true; 3], O, Z)));
    let cell = Periodic::new([false, false, true], O, Z);
    assert_refused("strain_rate", scene.set_periodic(cell.with_strain_rate(X)));
}

#[test]
fn bad_feeding_and_events() {
    let (mut scene, glass) = base();
    let locked = feed(glass).with_locked_rotation(true);
    for (key, inserter) in [
        ("mass_rate", feed(glass).with_mass_rate(0.0)),
        ("count_rate", feed(glass).with_count_rate(f64::INFINITY)),
        ("total_mass", feed(glass).with_total_mass(-1.0)),
        ("total_count", feed(glass).with_total_count(0)),
        ("velocity", feed(glass).with_velocity(NAN)),
        ("angular_velocity", locked.with_angular_velocity(Z)),
    ] {
        assert_refused(key, scene.add_inserter(inserter));
    }
    let fixed = Grain::sphere(O, 0.01, glass).with_fixed(true);
    assert_refused("velocity", scene.add_grain(fixed.with_velocity(Z)));
    let inserter = scene.add(feed(glass));
    let sink = Sink::new("out", unit()).with_return_to(inserter);
    assert_refused("return_to", Scene::new().add_sink(sink.clone()));
    let sink = scene.add(sink);
    assert_refused("name", scene.add_sink(Sink::new("feed", unit())));
    assert_refused("name", scene.add_probe(Probe::bulk("out", unit())));

    let event = |when| Event::new("event", when);
    for (key, event) in [
        ("time", event(When::time(f64::NAN))),
        ("at_rest", event(When::at_rest(-1.0))),
        ("speed", event(When::slower_than(0.0, 1.0))),
        ("mass", event(When::removed(sink, 0.0))),
        ("delay", event(When::grains_left(0)).with_delay(-1.0)),
    ] {
        assert_refused(key, scene.add_event(event));
    }
    let in_other_scene = |when| Scene::new().add_event(event(when));
    assert_refused("inserter", in_other_scene(When::finished(inserter)));
    assert_refused("sink", in_other_scene(When::removed(sink, 1.0)));
    let first = scene.add(event(When::time(1.0)));
    assert_refused("name", scene.add_event(event(When::time(2.0))));
    let second = Event::new("second", When::time(0.0)).with_after(first);
    assert_refused("after", Scene::new().add_event(second.clone()));
    let second = scene.add(second);
    let circular = event(When::time(0.0)).with_after(second);
    assert_refused("after", scene.replace_event(first, circular));
}

#[test]
fn a_pair_replaces_only_what_it_gives_of_the_smaller_values() {
    let (mut scene, glass) = base();
    let ore = Material::new("ore", 0.7)
        .with_rolling_friction(0.2)
        .with_adhesion_energy(2.0);
    let negative = ore.clone().with_twisting_friction(-1.0);
    assert_refused("twisting_friction", scene.add_material(negative));
    let ore = scene.add(ore);
    let pair = MaterialPair::new(ore, glass);
    for (key, pair) in [
        ("restitution", pair.with_restitution(2.0)),
        ("adhesion_energy", pair.with_adhesion_energy(-1.0)),
    ] {
        assert_refused(key, scene.add_material_pair(pair));
    }
    scene.add(pair.with_rolling_friction(0.5));
    let reversed = MaterialPair::new(glass, ore);
    assert_refused("materials", scene.add_material_pair(reversed));
    let CompiledScene { surfaces, host, .. } = compiled(&scene);
    let frictions = surfaces.iter().map(|s| (s.friction, s.rolling_friction));
    let table: Vec<_> = frictions.collect();
    assert_eq!(table, [(0.4, 0.0), (0.4, 0.5), (0.4, 0.5), (0.7, 0.2)]);
    let pull = surfaces[3].adhesion * host.units.mass / host.units.time.powi(2);
    assert_eq!(surfaces[1].adhesion, 0.0);
    assert_eq!(pull, 3.0 * std::f64::consts::PI);
}

#[test]
fn the_survey_sees_solids_images_and_fixed_grains() {
    let surveyed = |grains: [(f64, bool); 2], shape: Shape| {
        let (mut scene, glass) = base();
        scene.add(Periodic::new([true, false, false], O, X));
        scene.add(Wall::new("wall", shape, glass));
        for (x, fixed) in grains {
            scene.add(Grain::sphere(x * X, 0.125, glass).with_fixed(fixed));
        }
        scene.survey().map(|survey| survey.initial_overlap)
    };
    let block = || Shape::cuboid([-1.0; 3], [2.0; 3]);
    let by_an_image = surveyed([(0.0625, false), (0.875, true)], Shape::External);
    assert_eq!(by_an_image, Ok(0.5));
    assert_eq!(surveyed([(0.5, true), (0.5, true)], block()), Ok(0.0));
    let inside = surveyed([(0.1, true), (0.5, false)], block()).unwrap_err();
    assert!(inside.message().contains("inside the solid") && inside.grains()[0].index() == 2);
}
