//! The keys of walls, motion, feeding, events and probes give the scene that Rust would build.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use crate::common::*;
use glam::{DQuat, DVec3};
use granum_io::{SceneFile, shape_name};
use granum_model::{
    Event, Fill, FrictionLaw, Grain, Inserter, Keyframe, Material, MaterialPair, Mesh, Motion,
    Oscillation, Periodic, Pose, Probe, Region, Result, Scene, Scheme, Shape, Sink, Sizes, Solver,
    Wall, When,
};

const SCENE: &str = include_str!("../fixtures/equipment.toml");

fn built_in_rust() -> Result<Scene> {
    let mut scene = Scene::new();
    let solver = Solver::new().with_scheme(Scheme::Shake);
    scene.set_solver(solver.with_friction_law(FrictionLaw::Coulomb))?;
    scene.set_domain([-9.0; 3], [9.0; 3])?;
    let ore = Material::new("ore", 0.5)
        .with_density(3000.0)
        .with_rolling_friction(0.1);
    let ore = scene.add_material(ore.with_twisting_friction(0.02).with_adhesion_energy(0.3))?;
    let steel = scene.add_material(Material::new("steel", 0.3))?;
    let pair = MaterialPair::new(ore, steel)
        .with_friction(0.45)
        .with_restitution(0.2);
    let pair = pair.with_rolling_friction(0.3).with_twisting_friction(0.4);
    scene.add_material_pair(pair.with_adhesion_energy(0.5))?;

    let names = ["done", "quiet", "fed", "drained", "few", "noon"];
    let [done, quiet, fed, drained, few, noon] =
        names.map(|name| scene.add_event(Event::new(name, When::time(1.5))).unwrap());
    let cell = Periodic::new([false, true, false], [0.0, -4.0, 0.0], [0.0, 4.0, 0.0]);
    let cell = cell.with_strain_rate([0.0, -0.01, 0.0]);
    scene.set_periodic(cell.with_from(quiet).with_until(1.75))?;
    let region = Region::cylinder([0.0, 0.0, 3.0], DVec3::Z, 0.6, 0.5);
    let feed = Inserter::new("feed", region, Sizes::sieve([0.1, 0.2], [0.0, 1.0]), ore);
    let feed = feed.with_mass_rate(10.0).with_total_mass(50.0).with_seed(4);
    let feed = feed.with_velocity(DVec3::NEG_Z).with_locked_rotation(true);
    let feed = scene.add_inserter(feed.with_from(0.125).with_until(noon))?;
    let region = Region::sphere([2.0, 0.0, 3.0], 0.7);
    let sizes = Sizes::log_normal_radius(0.07, 0.2, 0.05, 0.1);
    let again = scene.add_inserter(Inserter::new("again", region, sizes, ore))?;
    let drain = Sink::new("drain", Region::half_space(DVec3::NEG_Z, DVec3::NEG_Z));
    let drain = scene.add_sink(drain.with_return_to(again).with_until(drained))?;
    let outlet = Probe::flow("outlet", [0.0, 0.0, -0.5], [0.0, 0.0, -2.0], Some(0.8));
    scene.add_probe(outlet)?;
    scene.add_probe(Probe::bulk("heap", Region::cuboid([0.0; 3], [1.0; 3])))?;
    let last = Event::new("done", When::time(0.0)).with_after(drained);
    scene.replace_event(done, last.with_delay(0.25))?;
    scene.replace_event(quiet, Event::new("quiet", When::slower_than(0.01, 0.2)))?;
    scene.replace_event(fed, Event::new("fed", When::finished(feed)))?;
    let emptied = Event::new("drained", When::removed(drain, 40.0));
    scene.replace_event(drained, emptied.with_after(fed))?;
    scene.replace_event(few, Event::new("few", When::grains_left(3)))?;

    let motion = Motion::new()
        .with_velocity([0.1, 0.0, 0.0])
        .with_angular_velocity([0.0, 0.0, 30.0 * (PI / 30.0)])
        .with_center([1.0, 2.0, 3.0])
        .with_oscillation(Oscillation::new([0.0, 0.0, 0.01], 20.0).with_phase(PI))
        .with_angular_oscillation(Oscillation::new([0.0, FRAC_PI_4, 0.0], 3.0))
        .with_keyframes([
            Keyframe::new(0.5, [0.0, 0.0, 0.25], DQuat::IDENTITY),
            Keyframe::new(1.0, DVec3::ZERO, DQuat::from_rotation_x(0.5)),
        ]);
    let square = Mesh::new(SQUARE.map(|t| t.map(DVec3::from)))?.scaled(2.0)?;
    let screen = Wall::new("screen", Shape::mesh(square), steel)
        .with_pose(Pose::new(DVec3::NEG_Z, DQuat::from_rotation_z(FRAC_PI_2)))
        .with_motion(motion.with_from(0.75).with_until(fed))
        .with_surface_velocity([0.5, 0.0, 0.0]);
    scene.add_wall(screen.with_map(true).with_from(0.5).with_until(few))?;
    let lid = Wall::new("lid", Shape::plane([0.0, 0.0, 5.0], DVec3::NEG_Z), steel);
    scene.add_wall(lid.with_motion(Motion::new().with_piston([0.0, 0.0, -200.0], 7.0)))?;

    let sizes = Sizes::normal_radius(0.1, 0.01, 0.08, 0.12).by_mass();
    let region = Region::cuboid([3.0, 0.0, 0.0], [4.0, 1.0, 1.0]);
    let fixed = scene.fill(&Fill::mass(100.0, region, sizes, ore).with_fixed(true))?;
    let last =
        scene.add_grain(Grain::sphere([5.0, 0.0, 0.0], 0.1, ore).with_locked_rotation(true))?;
    scene.add_fixed_group("fixed_grains", fixed[0]..=last)?;
    Ok(scene)
}

#[test]
fn every_key_reaches_the_scene() {
    let file = load_text(SCENE, &[]).unwrap();
    assert_eq!(file.scene(), &built_in_rust().unwrap());
    assert_eq!(file.stop_at(), file.scene().event_id("done"));
    assert_eq!(file.contact_interval(), Some(0.5));
    assert_eq!(file.warnings(), [""; 0]);
}

#[test]
fn the_resolved_scene_finds_its_mesh_from_another_folder() {
    let overrides = [
        "walls.screen.motion.keyframes.1.time=3",
        "inserters.feed.seed=5",
    ];
    let folder = tempfile::TempDir::new().unwrap();
    let file = load_in(&folder, SCENE, "", &overrides).unwrap();
    assert_ne!(file.scene(), &built_in_rust().unwrap());
    let again = reloaded(&file);
    assert_eq!(again.scene(), file.scene());
    assert_eq!(again.stop_at(), file.stop_at());
    assert_eq!(again.resolved(), file.resolved());
}

/// The wall's `keys` start on line 13.
fn wall(shape: &str, keys: &str) -> Result<SceneFile> {
    load(&(steel_wall(shape) + keys), &[])
}

#[test]
fn every_shape_is_read() {
    let (center, axis) = ([1.0, 2.0, 3.0], [0.0, 1.0, 0.0]);
    let round = "center = [1, 2, 3], axis = [0, 1, 0], radius = 4, length = 5";
    let plate = "center = [1, 2, 3], normal = [0, 1, 0], hole_diameter = 4";
    let cone =
        "center = [1, 2, 3], axis = [0, 1, 0], outlet_diameter = 4, top_diameter = 5, height = 6";
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];
    for (shape, keys) in [
        (Shape::drum(center, axis, 4.0, 5.0), round),
        (Shape::cylinder(center, axis, 4.0, 5.0), round),
        (Shape::capsule(center, axis, 4.0, 5.0), round),
        (Shape::sphere(center, 4.0), "center = [1, 2, 3], radius = 4"),
        (
            Shape::cuboid(axis, center),
            "min = [0, 1, 0], max = [1, 2, 3]",
        ),
        (Shape::orifice(center, axis, 4.0, None), plate),
        (
            Shape::orifice(center, axis, 4.0, Some(5.0)),
            &format!("{plate}, outer_diameter = 5"),
        ),
        (Shape::funnel(center, axis, 4.0, 5.0, 6.0, 0.0), cone),
        (
            Shape::funnel(center, axis, 4.0, 5.0, 6.0, 7.0),
            &format!("{cone}, straight_height = 7"),
        ),
        (
            Shape::hull(corners).unwrap(),
            "points = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]",
        ),
    ] {
        let file = wall(&format!("type = '{}', {keys}", shape_name(&shape)), "");
        assert_eq!(file.unwrap().scene().walls()[0].shape(), &shape);
    }
}

#[test]
fn a_mesh_is_placed_by_its_wall_or_its_shape_and_turned_in_order() {
    let mesh = "type = 'mesh', file = 'square.stl'";
    let turns =
        "rotation = [{ axis = [0, 0, 1], angle_deg = 90 }, { axis = [1, 0, 0], angle_deg = 90 }]";
    let placed = format!("{mesh}, position = [5, 0, 0]");
    for outcome in [
        wall(mesh, &format!("position = [5, 0, 0]\n{turns}")),
        wall(&format!("{placed}, {turns}"), ""),
    ] {
        let pose = outcome.unwrap().scene().walls()[0].pose();
        let (moved, expected) = (pose.transform_point(DVec3::X), DVec3::new(5.0, 0.0, 1.0));
        assert!(moved.abs_diff_eq(expected, 1e-12), "{moved}");
    }
    let both = wall(&placed, turns);
    assert_refused(both, "scene.toml:12", &["both the wall and its shape"]);
}

#[test]
fn a_moving_bed_can_be_made_a_rough_floor() {
    let table = "x,y,z,r,vx,vy,vz,fixed\n0,0,0,1,1e-4,0,0,no\n5,0,0,1,0,0,0,TRUE\n";
    let states = |keys| {
        let file = load_glass(table, keys).unwrap();
        Vec::from_iter((file.scene().grains().iter()).map(|g| (g.is_fixed(), g.velocity().x)))
    };
    assert_eq!(states(""), [(false, 1e-4), (true, 0.0)]);
    assert_eq!(states("fixed = true"), [(true, 0.0); 2]);
    assert_eq!(states("fixed = false"), [(false, 1e-4), (false, 0.0)]);
    assert_glass_refused(table.replace("no", "2"), "", "grains.txt:2", &["0 or 1"]);
}

/// For [`assert_mistakes_are_named`].
const MISTAKES: &str = r#"
    stop_at = "done" => stop_at = "dome" => mean "done"
    max = [9, 9, 9] => max = [9, -9, 9] => must exceed min
    ["steel", "ore"] => ["steel"] => a pair has 2
    ["steel", "ore"] => ["steel", "oar"] => unknown material "oar"
    restitution = 0.2 => restitution = 2 => restitution is 2.0
    axes = ["y"] => axes = ["w"] => none of x, y and z
    axes = ["y"] => axes = [] => no axis
    [0, -0.01, 0] => [1, 0, 0] => not periodic
    from = "quiet" => from = "quite" => unknown event "quite"
    from = "quiet" => from = true => a time or the name of an event
    name = "few" => name = "fed" => exists already
    after = "fed" => after = "done" => waits for itself
    at_rest = 0.2 => at_rest = -0.2 => at_rest is -0.2
    at_rest = 0.2 => at_rest = 0.2, time = 1 => both time and at_rest
    { time = 1.5 } => {} => no condition
    { time = 1.5 } => { time = 1.5, speed = 1 } => unknown key "speed"
    finished = "feed" => finished = "drain" => unknown inserter "drain"
    removed = 40 => removed = 0 => removed is 0.0
    passing = [0, 1] => passing = [0, 100] => 50% is 0.5
    mass_rate_tph = 36 => mass_rate_tph = -36 => mass_rate_tph is -36.0
    total_mass = 50 => count_rate = 5 => both mass_rate_tph and count_rate
    total_mass = 50 => total_mass = 0 => total_mass is 0.0
    locked_rotation = true => locked_rotation = 1 => true or false
    radius = 0.7 => radius = -0.7 => radius is -0.7
    by = "count", => => has no by
    sigma = 0.2 => sigma = 0 => sigma is 0.0
    mean = 0.2 => mean = 0.3 => mean is 0.3, but the sizes run from 0.16 to 0.24
    name = "outlet" => name = "drain" => a sink named "drain"
    radius = 0.8 => radius = 0 => radius is 0.0
    { min = [0, 0, 0], max = [1, 1, 1] } => { type = "half-space", point = [0, 0, 0], normal = [0, 0, 1] } => only a sink
    square.stl => round.stl => cannot read
    scale = 2 => scale = 0 => scale is 0.0
    { axis = [0, 0, 2], angle_deg = 90 } => [0, 0, 90] => an axis and an angle
    axis = [0, 0, 2] => axis = [0, 0, 0] => no direction
    rpm = [0, 0, 30] => rpm = 30 => three finite numbers
    from = 0.5 => from = -0.5 => from is -0.5
    from = 0.75 => from = -0.75 => from is -0.75
    frequency = 3 => frequency = -3 => frequency is -3.0
    amplitude = [0, 0, 0.01] => amplitude_deg = [0, 0, 1] => unknown key "amplitude_deg"
    time = 1, => time = 0.25, => time is 0.25
    mass = 7 => mass = 0 => mass is 0.0
    motion = { piston = { force = [0, 0, -200], mass = 7 } } => map = true => no triangles to map
    mass = 100 => mass = 1e5 => fit
    mass = 100 => mass = 1e30 => memory
    contact_interval = 0.5 => contact_interval = -1 => contact_interval is -1.0
"#;

#[test]
fn a_mistake_is_named_with_its_line() {
    assert_mistakes_are_named(SCENE, MISTAKES);
}

#[test]
fn an_inserter_with_nothing_to_bring_is_refused() {
    let outcome = load_text(SCENE.replace("return_to = \"again\"", ""), &[]);
    let line = SCENE.lines().position(|l| l == "name = \"again\"").unwrap();
    let words = ["no rate", "mass_rate"];
    assert_refused(outcome, &format!("scene.toml:{line}"), &words);
}

#[test]
fn a_keyframe_keeps_the_revolutions_of_its_angle() {
    let motion = "motion.keyframes = [{ time = 2, rotation = { axis = [0, 0, 2], angle = 7 } }]";
    let file = wall("type = 'box', min = [0, 0, 0], max = [1, 1, 1]", motion).unwrap();
    let read = &file.scene().walls()[0];
    let keyframes = Keyframe::through([(2.0, DVec3::ZERO, [(DVec3::Z, 7.0)])]).unwrap();
    let motion = Motion::new().with_keyframes(keyframes);
    assert_eq!(read, &read.clone().with_motion(motion));
}

#[test]
fn fixed_grains_are_grouped_by_the_names_that_can_head_a_column() {
    let groups = |entries: &[(&str, bool)]| {
        let entry = |(&(name, fixed), x): (&(&str, bool), u32)| {
            format!(
                "[[grains]]\nname = '{name}'\nmaterial = 'glass'\nradius = 0.1\n\
                 positions = [[{x}, 0, 1]]\nfixed = {fixed}\n"
            )
        };
        let wall = "[[walls]]\nname = 'base'\nmaterial = 'steel'\n\
                    shape = { type = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }";
        let grains = String::from_iter(entries.iter().zip(0..).map(entry));
        let file = load(&(grains + wall), &[]);
        Vec::from_iter(file.unwrap().scene().fixed_groups()).join(" ")
    };
    let usable = [("floor", true), ("bed", false), ("lid", true)];
    assert_eq!(groups(&usable), "floor lid");
    let unusable = [("base", true), ("a.b", true), ("lid", true)];
    assert_eq!(groups(&unusable), "lid fixed_grains");
}
