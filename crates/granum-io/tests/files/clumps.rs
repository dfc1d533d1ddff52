//! Clumps in scene files, in grain files and in `final.csv`.

use std::f64::consts::PI;
use std::fs;

use crate::common::*;
use glam::DVec3;
use granum_io::SceneFile;
use granum_io::results::write_grains;
use granum_model::{Grain, Result};
use tempfile::TempDir;

const TEMPLATE: &str = include_str!("../fixtures/clump.csv");
/// Two lines. The spheres only touch, so the volume is that of a radius of ∛2 cm.
const PAIR: &str = "[clumps.pair]\nspheres = [[0, 0, 0, 0.01], [0.02, 0, 0, 0.01]]\n";

fn load_template(table: &str, keys: &str) -> Result<SceneFile> {
    let clump = format!("[clumps.rock]\nfile = 'grains.txt'\n{keys}");
    load_with(&clump, table)
}

/// `keys` start on line 14.
fn load_grains(table: &str, keys: &str) -> Result<SceneFile> {
    let entry = "[[grains]]\nfile = 'grains.txt'\nmaterial = 'glass'";
    load_with(&format!("{PAIR}{entry}\n{keys}"), table)
}

/// Per grain, whether it is a clump, and its radius in cm to 9 digits.
fn shapes(file: &SceneFile) -> Vec<(bool, f64)> {
    let shape = |g: &Grain| (g.clump_id().is_some(), (g.radius() * 1e11).round() / 1e9);
    file.scene().grains().iter().map(shape).collect()
}

const OWN: f64 = 1.259_921_05;

#[test]
fn a_template_file_reads_however_it_is_saved() {
    let lens = PI / 12.0 * (4.0 + 1.5) * (2.0f64 - 1.5).powi(2);
    let volume = (4.0 / 3.0 * PI * 2.125 - lens) * 1e-9;
    let in_mm = "x [mm],y [mm],z [mm],r [mm]";
    let columns = "columns = ['x', 'y', 'z', 'r']";
    let third = (DVec3::new(0.0, 0.00025, 0.0025), 0.0005);
    for (table, keys) in [
        (TEMPLATE.to_owned(), ""),
        (format!("\u{feff}{}", TEMPLATE.replace('\n', "\r\n")), ""),
        (TEMPLATE.replace(',', ";").replace('.', ","), ""),
        (TEMPLATE.replace("x,y,z,r", in_mm), ""),
        (TEMPLATE.replace("x,y,z,r\n", ""), columns),
    ] {
        let file = load_template(&table, &format!("scale = 0.001\n{keys}")).unwrap();
        let clump = &file.scene().clumps()[0];
        assert_eq!(clump.spheres().len(), 3, "{table}");
        assert_eq!(clump.spheres()[2], third);
        assert!((clump.volume() / volume - 1.0).abs() < 1e-4);
        assert!(file.warnings().is_empty() && file.copies().count() == 1);
    }
}

#[test]
fn a_template_file_without_rows_is_named() {
    let words = ["grains.txt has no rows", "give each sphere"];
    assert_refused(load_template("x,y,z,r\n", ""), "scene.toml:10", &words);
}

#[test]
fn every_source_of_grains_takes_a_clump_at_its_own_or_a_given_size() {
    let region = "region = { min = [0, 0, 0], max = [1, 1, 1] }";
    for (size, radius) in [("", OWN), ("diameter = 0.06", 3.0)] {
        for source in [
            "positions = [[0, 0, 0], [1, 0, 0]]",
            &format!("count = 2\n{region}"),
            "file = 'grains.txt'",
        ] {
            let body =
                format!("{PAIR}[[grains]]\nmaterial = 'glass'\nclump = 'pair'\n{size}\n{source}");
            let file = load_with(&body, "x,y,z\n0,0,0\n1,0,0").unwrap();
            assert_eq!(shapes(&file), [(true, radius); 2], "{source}");
        }
    }
    // Only a clump reaches past a region of this width.
    let inserter =
        "[[inserters]]\nname = 'feed'\nmaterial = 'glass'\nclump = 'pair'\ntotal_count = 1";
    assert!(load(&format!("{PAIR}{inserter}\n{region}"), &[]).is_ok());
    let narrow = region.replace("1]", "0.03]");
    let outcome = load(&format!("{PAIR}{inserter}\n{narrow}"), &[]);
    assert_refused(outcome, "scene.toml:11", &["however it is turned", "0.03"]);
}

#[test]
fn a_clump_column_gives_each_row_its_shape() {
    let mixed = "x,y,z,r,clump\n0,0,0,0.02,pair\n1,0,0,0.03,\n";
    let file = load_grains(mixed, "").unwrap();
    assert_eq!(shapes(&file), [(true, 2.0), (false, 3.0)]);
    let replaced = load_grains(mixed, "clump = 'pair'").unwrap();
    assert_eq!(shapes(&replaced), [(true, 2.0), (true, 3.0)]);
    assert_warns(&replaced, &["scene.toml:14", "clump replaces"]);

    let sizeless = "x,y,z,clump\n0,0,0,pair\n";
    assert_eq!(shapes(&load_grains(sizeless, "").unwrap()), [(true, OWN)]);
    let with_sphere = load_grains(&format!("{sizeless}1,0,0,\n"), "");
    assert_refused(with_sphere, "scene.toml:12", &["no radius"]);
    let misspelt = load_grains(&format!("{sizeless}1,0,0,pear\n"), "");
    let words = ["\"pear\"", "did you mean \"pair\""];
    assert_refused(misspelt, "grains.txt:3", &words);
}

#[test]
fn final_csv_and_the_resolved_scene_load_again() {
    let clumps = format!("{HEAD}{PAIR}[clumps.'=odd, one']\nfile = 'rock.csv'\nscale = 0.01\n");
    let fill =
        "[[grains]]\nmaterial = 'glass'\ncount = 5\nregion = { min = [0, 0, 0], max = [1, 1, 1] }";
    let scene = format!(
        "{clumps}{fill}\nclump = '=odd, one'\n{fill}\nradius = 0.1\n{fill}\nclump = 'pair'"
    );
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("rock.csv"), TEMPLATE).unwrap();
    let first = load_in(&folder, scene, "", &[]).unwrap();

    let elsewhere = reloaded(&first);
    assert_eq!(elsewhere.scene(), first.scene());

    let path = folder.path().join("final.csv");
    write_grains(&path, first.scene().grains(), first.scene()).unwrap();
    let written = fs::read_to_string(path).unwrap();
    // A quoted material takes a sphere's empty last cell through another splitter.
    for table in [written.clone(), written.replace("glass", "\"glass\"")] {
        let scene = format!("{clumps}[[grains]]\nfile = 'grains.txt'");
        let again = load_in(&folder, scene, table, &[]).unwrap();
        assert_eq!(again.scene(), first.scene());
        assert!(again.warnings().is_empty());
    }
}

#[test]
fn a_bad_clump_is_refused_at_its_line() {
    for (keys, line, words) in [
        ("", 9, "has no spheres"),
        ("spheres = []", 10, "has 0 spheres"),
        (
            "spheres = [\n[0, 0, 0, 1],\n[0, 0, 1]]",
            12,
            "four finite numbers",
        ),
        ("spheres = [\n[0, 0, 0, 1],\n[0, 0, 1, -1]]", 12, "-1.0"),
        ("spheres = [[0, 0, 0, 1], [1e9, 0, 0, 1]]", 10, "width"),
        ("spheres = [[0, 0, 0, 1]]\nscale = 0", 11, "scale is 0.0"),
        ("spheres = [[0, 0, 0, 1]]\nfile = 'grains.txt'", 11, "both"),
        ("sphere = [[0, 0, 0, 1]]", 10, "did you mean \"spheres\""),
        ("file = 'absent.csv'", 10, "cannot read"),
    ] {
        let outcome = load(&format!("[clumps.rock]\n{keys}"), &[]);
        assert_refused(outcome, &format!("scene.toml:{line}"), &[words]);
    }
    let crowd = format!("x,y,z,r\n{}", "0,0,0,1\n".repeat(65));
    let in_mm = "x [mm],y [mm],z [mm],r [mm]\n0,0,0,1";
    for (table, place, words) in [
        ("x,y,z\n0,0,0", "scene.toml:10", "no radius"),
        ("x,y,z,r\n0,0,0,1\n0,0,1,0", "grains.txt:3", "positive"),
        (in_mm, "grains.txt:1", "scale = 0.001"),
        (&crowd, "scene.toml:10", "65 spheres"),
    ] {
        assert_refused(load_template(table, ""), place, &[words]);
    }
    let unknown = load_grains("x,y,z\n0,0,0", "clump = 'pear'");
    assert_refused(unknown, "scene.toml:14", &["unknown clump \"pear\""]);
}
