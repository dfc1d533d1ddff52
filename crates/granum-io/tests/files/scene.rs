//! Every key of a scene file reaches the scene, and every mistake is named with its line.

use crate::common::*;
use glam::DVec3;
use granum_io::SceneFile;
use granum_model::{Error, ErrorKind, FrictionLaw, Method, Shape, Solver};
use tempfile::TempDir;

const FULL: &str = r#"
[materials."rubber 1.5"]
friction = 0.9
restitution = 0.7
rolling_friction = 0

[solver]
method = "pgj"
friction_law = "coulomb"
max_overlap = 0.002
time_step = 1e-4
max_iterations = 300
tolerance = 1e-3
omega = 0.3

[[grains]]
name = "shot"
material = "steel"
diameter = 0.03
positions = [[0.5, 0.5, 0.7]]
velocity = [1, 0, 0]
angular_velocity = [0, 2, 0]

[[grains]]
material = "glass"
file = "grains.txt"
scale = 2

[[grains]]
material = "glass"
count = 30
region = { min = [0, 0, 0], max = [0.1, 0.1, 0.1] }
radius = { type = "uniform", by = "count", min = 0.009, max = 0.011 }

[[walls]]
name = "bin"
material = "glass"
shape = { type = "bin", min = [0, 0, 0], max = [1, 1, 1] }

[[walls]]
name = "lid"
material = "rubber 1.5"
shape = { type = "plane", point = [0, 0, 2], normal = [0, 0, -1] }
torque_center = [0.5, 0.5, 2]

[output]
series_interval = 0.1
frame_interval = 0
"#;

#[test]
fn every_key_reaches_the_scene() {
    let file = load(FULL, &[]).unwrap();
    let scene = file.scene();
    let solver = (Solver::new().with_method(Method::Pgj))
        .with_friction_law(FrictionLaw::Coulomb)
        .with_scheme(granum_model::Scheme::Euler)
        .with_max_overlap(0.002)
        .with_time_step(1e-4)
        .with_max_iterations(300)
        .with_tolerance(1e-3)
        .with_omega(0.3);
    assert_eq!(scene.solver(), &solver);
    assert_eq!((file.duration(), file.series_interval()), (0.5, 0.1));
    assert_eq!(scene.materials()[2].restitution(), 0.7);
    let lid = &scene.walls()[1];
    assert_eq!(lid.shape(), &Shape::plane([0.0, 0.0, 2.0], DVec3::NEG_Z));
    assert_eq!(lid.torque_center(), Some(DVec3::new(0.5, 0.5, 2.0)));

    let [shot, read, _, filled @ ..] = scene.grains() else {
        panic!("too few grains");
    };
    assert_eq!((shot.radius(), shot.velocity()), (0.015, DVec3::X));
    assert_eq!(shot.angular_velocity(), 2.0 * DVec3::Y);
    assert_eq!(Some(shot.material()), scene.material_id("steel"));
    assert_eq!(read.position(), DVec3::new(0.2, 0.4, 0.6));
    assert_eq!(read.radius(), 0.02);
    assert_eq!(filled.len(), 30);
    assert!(filled.iter().all(|g| (0.009..=0.011).contains(&g.radius())));
    assert_eq!(file.survey().initial_overlap, 0.0);
    assert_eq!(file.warnings(), [""; 0]);
}

#[test]
fn the_resolved_scene_loads_from_another_folder_and_is_a_fixed_point() {
    let folder = TempDir::new().unwrap();
    let overrides = ["grains.2.seed=7", "gravity=[0.1, 1e-300, -1.62]"];
    let file = load_in(&folder, format!("{HEAD}{FULL}"), TABLE, &overrides).unwrap();
    let resolved = file.resolved();
    assert!(resolved.contains("lambda = 1.0"), "{resolved}");
    assert!(resolved.contains("seed = 7"), "{resolved}");

    let again = reloaded(&file);
    assert_eq!(again.scene().grains(), file.scene().grains());
    assert_eq!(again.scene().walls(), file.scene().walls());
    assert_eq!(again.scene().materials(), file.scene().materials());
    assert_eq!(again.scene().gravity(), DVec3::new(0.1, 1e-300, -1.62));
    assert_eq!(again.resolved(), resolved);
}

#[test]
fn overrides_reach_lists_by_name_or_index() {
    let overrides = [
        "walls.bin.shape.max=[2, 2, 1]",
        "walls.1.torque_center.2=5",
        "grains.shot.material=glass",
        "materials.\"rubber 1.5\".friction=0.1",
    ];
    let file = load(FULL, &overrides).unwrap();
    let scene = file.scene();
    let bin = Shape::bin([0.0; 3], [2.0, 2.0, 1.0]);
    assert_eq!(scene.walls()[0].shape(), &bin);
    assert_eq!(scene.walls()[1].torque_center().unwrap().z, 5.0);
    let glass = scene.material_id("glass");
    assert_eq!(Some(scene.grains()[0].material()), glass);
    assert_eq!(scene.materials()[2].friction(), 0.1);

    let bare = load("", &["solver.max_overlap=0.002"]).unwrap();
    assert_eq!(bare.scene().solver().max_overlap(), 0.002);
    assert!(bare.scene().grains().is_empty());
}

#[test]
fn a_bad_override_is_named() {
    for (assignment, words) in [
        ("duration", "KEY=VALUE"),
        ("walls.bim.shape.max=[1,1,1]", "bin, lid"),
        ("walls.2.name=x", "from 0 to 1"),
        ("materials.glas.friction=0.3", "did you mean \"glass\""),
        ("solver.max_overlab=0.1", "did you mean \"max_overlap\""),
        ("solver.max_overlap=2", "max_overlap is 2.0"),
        ("duration.unit=s", "has no keys"),
        ("duration=long", "duration is \"long\""),
    ] {
        let outcome = load(FULL, &[assignment]);
        assert_refused(outcome, &format!("--set {assignment}"), &[words]);
    }
}

/// For [`assert_mistakes_are_named`].
const MISTAKES: &str = r#"
    format = 1 => format = 2 => format is 2
    duration = 0.5 => duration = -1 => duration is -1.0
    duration = 0.5 => duration = 0,5 => not valid TOML => 2 | duration = 0,5
    friction = 0.4 => frction = 0.4 => 5 | frction = 0.4 => mean "friction"
    density = 7800 => density = nan => density is NaN
    restitution = 0.7 => restitution = 7 => restitution is 7.0
    rolling_friction = 0 => rolling_friction = -0.1 => rolling_friction is -0.1
    frame_interval = 0 => frame_interval = -0.04 => frame_interval is -0.04 => 0 for none
    [output] => [outputs] => mean "output"
    "pgj" => "pjg" => mean "pgj"
    max_iterations = 300 => max_iterations = 2.5 => 2.5 => whole number
    time_step = 1e-4 => time_step = 1e4 => time_step is 10000.0
    omega = 0.3 => omega = 3 => omega is 3.0
    material = "steel" => material = "stele" => mean "steel"
    material = "steel" => material = "rubber 1.5" => no density
    diameter = 0.03 => diameter = -0.03 => diameter is -0.03
    [[0.5, 0.5, 0.7]] => [[0.5, inf, 0.7]] => [0.5, inf, 0.7]
    [[0.5, 0.5, 0.7]] => [[0.5, 0.5, 3]] => behind the plane "lid"
    velocity = [1, 0, 0] => velocity = [1, 0] => [1, 0] => three
    velocity = [1, 0, 0] => seed = 1 => seed does not go with positions
    grains.txt => gone.txt => cannot read => gone.txt
    scale = 2 => scale = 0 => scale is 0.0
    count = 30 => count = 3000 => count is 3000 => fit
    count = 30 => count = 4e9 => 4000000003 grains => memory
    max = [0.1, 0.1, 0.1] => max = [0.1, 0, 0.1] => must exceed min
    min = 0.009 => min = -0.009 => -0.009
    name = "lid" => name = "bin" => exists already
    type = "bin" => type = "bim" => mean "bin"
    normal = [0, 0, -1] => normal = [0, 0, 0] => no direction
    series_interval = 0.1 => series_interval = 0 => series_interval is 0.0
"#;

#[test]
fn a_mistake_is_named_with_its_line() {
    assert_mistakes_are_named(&format!("{HEAD}{FULL}"), MISTAKES);
}

#[test]
fn a_pasted_no_break_space_is_made_visible() {
    let outcome = load("[solver]\nmax_overlap = 0.01\u{a0}\n", &[]);
    assert_refused(outcome, "scene.toml:10", &["0.01\\u{a0}", "plain spaces"]);
}

#[test]
fn a_missing_key_points_at_its_table() {
    let wall = "[[walls]]\nname = 'floor'\nmaterial = 'glass'\n";
    assert_refused(load(wall, &[]), "scene.toml:9", &["[[walls]] has no shape"]);
    let material = load("[materials.ore]\n", &[]);
    assert_refused(material, "scene.toml:9", &["no friction"]);
    let empty = load_text("", &[]);
    assert_refused(empty, "scene.toml", &["format = 1"]);
}

#[test]
fn coincident_centres_are_named_by_both_lines() {
    let body = "[[grains]]\nmaterial = 'glass'\nfile = 'grains.txt'\n\
                [[grains]]\nmaterial = 'glass'\nradius = 0.01\npositions = [\n\
                [5, 5, 5],\n[1.25, -0.2, 0.5],\n]\n";
    let words = ["grains.txt:3 and ", "coincident"];
    assert_refused(load(body, &[]), "scene.toml:17", &words);
}

#[test]
fn a_scene_too_large_for_a_device_points_at_its_largest_entry() {
    let file = load(FULL, &[]).unwrap();
    let error = file.locate(Error::new(ErrorKind::TooLarge, "no room", "use fewer"));
    let text = format!("{HEAD}{FULL}");
    let line = text.lines().position(|l| l == "count = 30").unwrap() - 1;
    let place = error.place().unwrap();
    assert!(place.ends_with(&format!("scene.toml:{line}")), "{error}");
}

#[test]
fn windows_encodings_give_the_same_scene() {
    let text = format!("{HEAD}{FULL}").replace('\n', "\r\n");
    let plain = load(FULL, &[]).unwrap();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16(&text)] {
        let file = load_text(bytes, &[]).unwrap();
        assert_eq!(file.scene(), plain.scene());
    }
}

#[test]
fn an_oversized_scene_file_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(17 << 20).unwrap();
    let error = SceneFile::load(file.path()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge);
    assert!(error.message().contains("limit is 16 MiB"), "{error}");
}

#[test]
fn what_pasting_and_exporting_do_to_a_scene_is_named() {
    let fenced = format!("```toml\n{HEAD}```\n");
    let windows = HEAD.replace('\n', "\r\n");
    for (text, line, help) in [
        (fenced, 1, "remove the lines of ```"),
        (HEAD.replace('\n', "\r"), 1, "LF or CRLF"),
        (HEAD.replace("= 1", "= '1'"), 1, "without quotes: 1"),
        (HEAD.replace("0.4", "'0.4'"), 5, "without quotes: 0.4"),
        // These would be wrong without their quotes too.
        (HEAD.replace("= 1", "= '1.5'"), 1, "write it like"),
        (HEAD.replace("0.4", "'0,4'"), 5, "write it like"),
        (windows.replace("0.4", "0,4"), 5, "like 5e-4"),
    ] {
        assert_refused(load_text(text, &[]), &format!("scene.toml:{line}"), &[help]);
    }
}

#[test]
fn a_windows_path_gets_advice_on_backslashes() {
    let entry = "[[grains]]\nfile = \"C:\\Users\\beads.csv\"";
    assert_refused(load(entry, &[]), "scene.toml:10", &["forward slashes"]);
}

#[test]
fn files_of_one_name_are_kept_apart_and_one_that_changed_is_not_kept() {
    let (folder, results) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let other = folder.path().join("more/grains.txt");
    std::fs::create_dir(folder.path().join("more")).unwrap();
    std::fs::write(&other, "x,y,z,r\n5,5,5,0.01\n").unwrap();
    let entries = ["grains.txt", "more/grains.txt"]
        .map(|file| format!("[[grains]]\nmaterial = 'glass'\nfile = '{file}'\n"));
    let file = load_in(&folder, format!("{HEAD}{}", entries.concat()), TABLE, &[]).unwrap();
    assert_eq!(reloaded(&file).scene(), file.scene());

    std::fs::write(&other, "x,y,z,r\n").unwrap();
    let warnings = file.write_resolved(results.path()).unwrap();
    assert!(warnings.len() == 1 && warnings[0].contains("changed after it was read"));
}
