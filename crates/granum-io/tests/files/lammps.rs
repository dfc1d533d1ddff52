//! Data and dump files give the grains that they describe, and no conflict passes in silence.

use crate::common::*;
use glam::DVec3;
use granum_model::ErrorKind;

#[test]
fn both_formats_give_the_same_grains_in_file_order() {
    let grains = grains_of(DUMP, "");
    assert_eq!(grains[0].position(), DVec3::new(0.1, 0.2, 0.3));
    assert_eq!(grains[0].radius(), 0.01);
    assert_eq!(grains[0].velocity(), DVec3::new(1.0, 2.0, 3.0));
    for text in [DATA, DUMP] {
        assert_eq!(load_glass(text, "").unwrap().warnings(), [""; 0]);
        for text in [
            text.into(),
            text.to_lowercase(),
            text.replace('\n', " \r\n\r\n# note\r\n"),
            text.replace(' ', "\t"),
        ] {
            assert_eq!(grains_of(&text, ""), grains, "{text}");
        }
    }
}

#[test]
fn a_dump_may_order_and_scale_its_columns_freely() {
    let head = DUMP.split("ITEM: ATOMS").next().unwrap();
    let rows = "ITEM: ATOMS zs diameter ys xs\n0.25 0.5 0.75 0.5\n0 0.5 0 0\n";
    let grain = grains_of(format!("{head}{rows}"), "")[0];
    assert_eq!(grain.position(), DVec3::new(1.0, 0.5, 1.0));
    assert_eq!(grain.radius(), 0.25);

    let tilted = format!("{}{rows}", head.replace("BOUNDS", "BOUNDS xy xz yz"));
    assert_glass_refused(tilted, "", "grains.txt:9", &["tilted"]);
    let unwrapped = DUMP.replace("x y z", "xu yu zu");
    assert_eq!(grains_of(unwrapped, ""), grains_of(DUMP, ""));
    let empty = head.replace("\n2\n", "\n0\n") + "ITEM: ATOMS id x y z\n";
    assert_eq!(grains_of(empty, ""), []);
}

#[test]
fn of_several_frames_the_last_is_used_unless_one_is_chosen() {
    let later = DUMP.replace("100", "200").replace("1.25", "1.5");
    let both = format!("{DUMP}{later}");
    let file = load_glass(&both, "").unwrap();
    assert_eq!(file.scene().grains()[1].position().x, 1.5);
    assert_warns(&file, &["last of 2 frames", "200"]);
    assert_eq!(grains_of(&both, "frame = 0"), grains_of(DUMP, ""));
    assert_glass_refused(&both, "frame = 2", "scene.toml:12", &["from 0 to 1"]);

    let cut = &both[..both.rfind("3 1 1.5").unwrap()];
    let words = ["middle of frame 1", "frame = 0"];
    assert_glass_refused(cut, "", "grains.txt:21", &words);
    assert_eq!(grains_of(cut, "frame = 0").len(), 2);
}

#[test]
fn atom_types_are_mapped_or_merged_with_a_warning() {
    let text = DUMP.replace("3 1 1.25", "3 2 1.25");
    let merged = load_glass(&text, "").unwrap();
    assert_warns(&merged, &["scene.toml:11", "types (1, 2)"]);
    let file = load_entry(&text, "types = { 1 = 'glass', 2 = 'steel' }").unwrap();
    assert_eq!(file.scene().grains()[1].material().index(), 1);
    assert_eq!(file.warnings(), [""; 0]);
    let unmapped = load_entry(&text, "types = { 1 = 'glass' }");
    assert_refused(unmapped, "grains.txt:11", &["unknown type \"2\""]);
}

#[test]
fn values_that_the_scene_replaces_are_warnings() {
    let file = load_entry(DATA, "material = 'steel'").unwrap();
    assert_warns(&file, &["grains.txt:12", "2500", "7800"]);
    let file = load_glass(DATA, "velocity = [0, 0, 0]").unwrap();
    assert_eq!(file.scene().grains()[0].velocity(), DVec3::ZERO);
    assert_warns(&file, &["scene.toml:12", "velocity replaces"]);
    let file = load_glass(format!("{DATA}\nBonds\n\n1 1 3 7\n"), "").unwrap();
    assert_warns(&file, &["grains.txt:20", "\"Bonds\""]);
}

#[test]
fn a_broken_file_is_refused_at_its_line() {
    let data = |from: &str, to| DATA.replace(from, to);
    let dump = |from: &str, to| DUMP.replace(from, to);
    for (text, line, words) in [
        (
            data("2 atoms", "3 atoms"),
            3,
            "promises 3 atoms, but Atoms has 2",
        ),
        (data("# sphere", "# full"), 12, "style \"full\""),
        (data("0.024", "-0.024"), 13, "diameter is -0.024"),
        (data("3 1 0.024", "7 1 0.024"), 13, "on line 12 too"),
        (data("3 0 0 0 0 0 0\n", ""), 13, "no row under Velocities"),
        (data("3 0 0 0", "4 0 0 0"), 17, "has no atom"),
        (data("1.0E+000", "nan"), 18, "vx is \"nan\""),
        (dump("\n2\n", "\n1\n"), 11, "expected an ITEM line"),
        (dump("\n2\n", "\n3\n") + DUMP, 12, "2 rows, but promises 3"),
        (dump(" z ", " q "), 9, "no z"),
        (dump("0 0 0 9", "0 0"), 11, "8 values for 10 columns"),
        (format!("ITEM: UNITS\ncgs\n{DUMP}"), 2, "scale"),
    ] {
        assert_glass_refused(text, "", &format!("grains.txt:{line}"), &[words]);
    }
}

#[test]
fn a_count_past_the_limit_is_refused_from_the_header() {
    let data = DATA.replace("2 atoms", "999999999999 atoms");
    let dump = DUMP.replace("\n2\n", "\n999999999999\n");
    for (text, place) in [(data, "grains.txt:3"), (dump, "grains.txt:4")] {
        let error = assert_refused(load_glass(text, ""), place, &["268435456"]);
        assert_eq!(error.kind(), ErrorKind::TooLarge);
    }
}
