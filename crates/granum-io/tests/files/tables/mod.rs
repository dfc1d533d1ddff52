//! A grain table in any common spelling gives the clean table's grains, or names the doubt.

mod formats;
mod misreads;
mod ranks;

use crate::common::*;
use glam::DVec3;
use granum_io::results::{Series, SeriesRow};

#[test]
fn spellings_give_the_clean_result() {
    let clean = grains_of(TABLE, "");
    assert_eq!(clean[1].position(), DVec3::new(1.25, -0.2, 0.5));
    assert_eq!(clean[1].radius(), 0.012);
    let rows = TABLE.split_once('\n').unwrap().1;
    let semicolons = TABLE.replace(',', ";");
    let spaced = TABLE.replace(',', "   ");
    for text in [
        TABLE.replace('\n', "\r\n"),
        TABLE.replace('\n', "\r"),
        TABLE.replace('\n', ",\n"),
        TABLE.replace('\n', "\n \n,,,\n# note\n"),
        TABLE.replace("0.01\n", "0.01 # small\n"),
        TABLE.replace(',', "\t"),
        TABLE.replace(',', ", "),
        TABLE.replace(',', " | "),
        TABLE.replace("-0.2", "−2D-1"),
        TABLE.replace("radius", "r"),
        TABLE.trim_end().to_uppercase(),
        TABLE.replace("x,y,z,radius", "Pos_X [m],Pos Y (m),z [m],Radius [m]"),
        TABLE.replace("radius\n", "radius\nm,m,m,m\n"),
        TABLE.replace("radius\n", "radius\n-,[-],-,-\n"),
        semicolons.replace('.', ","),
        format!("sep=;\n{semicolons}"),
        format!("\u{feff}{TABLE}"),
        format!("Run 7 of 12, x y z in metres\nbox 0.1 0.1 0.4\n\n{TABLE}"),
        format!("# x y z r\n{rows}"),
        format!("Beads\n{rows}"),
        rows.replace(',', " ").replace('.', ","),
        format!("# {spaced}"),
        spaced.replace('\n', " # note\n"),
        spaced,
        "diameter,z,y,x\n0.02,0.3,0.2,0.1\n0.024,0.5,-0.2,1.25".into(),
        "\"x\", \"y\", \"z\", \"r\", note\n\"0,1\",\"0,2\",\"0,3\",\"0,01\",\"a,\n\"\"b\"\"\"\n\
         \"1,25\",\"-0,2\",\"0,5\",\"0,012\",2\" pipe"
            .into(),
    ] {
        assert_eq!(grains_of(&text, ""), clean, "{text}");
    }
    assert_eq!(grains_of(utf16(TABLE), ""), clean);
    let latin1 = [b"Gr\xf6\xdfen\n", TABLE.as_bytes()].concat();
    assert_eq!(grains_of(latin1, ""), clean);
    assert_eq!(grains_of("x,y,z\n", ""), []);
}

#[test]
fn a_doubtful_table_is_refused_at_its_line() {
    let edit = |from, to| TABLE.replacen(from, to, 1);
    for (text, line, words) in [
        (edit("1.25", "NaN"), 3, "x is \"NaN\""),
        (edit("1.25", ""), 3, "x is \"\""),
        (edit("1.25", "#N/A"), 3, "x is \"#N/A\""),
        (edit("1.25", "1e999"), 3, "x is \"1e999\""),
        (edit("1.25", "1,25"), 3, "5 values for 4 columns"),
        (edit("1.25", "\"1,250\""), 3, "decimal mark"),
        (edit("1.25", "\"1.25"), 3, "never closed"),
        (edit(",0.012", ""), 3, "3 values for 4 columns"),
        (edit("0.012", "-0.012"), 3, "radius is -0.012"),
        (edit("0.012", "0.012\0"), 3, "NUL"),
        (edit("radius", "radius,R"), 1, "radius twice"),
        (edit("radius", "radius,vx"), 1, "no vy"),
        (edit("radius", "radius [mm]"), 1, "scale = 0.001"),
        (
            edit("radius\n", "radius\nm,m,m,mm\n"),
            2,
            "one unit of length",
        ),
        (edit("x,y,z", "a,b,c"), 1, "does not name x, y and z"),
        ("n/a,2,3,0.1\n1,2,3,0.1\n".into(), 1, "x is \"n/a\""),
        ("1 0.1 0.2 0.3\n2 0.2 0.2 0.3\n".into(), 1, "no header"),
        ("1,2,3,4,5\n".into(), 1, "5 columns and no header"),
        ("x,y,z,r,d\n1,2,3,0.1,0.3\n".into(), 2, "diameter is 0.3"),
        (
            "id,x,y,z,r\n1,1,2,3,0.1\nTotal,1,2,4,0.1\n".into(),
            3,
            "\"Total\"",
        ),
        (format!("{TABLE}{}", "7".repeat(70_000)), 4, "65536 bytes"),
    ] {
        assert_glass_refused(text, "", &format!("grains.txt:{line}"), &[words]);
    }
    assert_glass_refused("", "", "scene.toml:10", &["grains.txt is empty"]);
}

#[test]
fn what_is_assumed_or_unused_is_a_warning() {
    let file = load_glass("1,2,3,0.5\n", "").unwrap();
    assert_warns(&file, &["grains.txt:1", "x, y, z, radius"]);
    let file = load_glass("x,y,z,r,speed\n1,2,3,0.5,9\n", "").unwrap();
    assert_warns(&file, &["grains.txt:1", "(speed)"]);
}

#[test]
fn the_entry_supplies_what_the_file_lacks() {
    let keys = "columns = ['id', 'x', 'y', 'z']\nradius = 0.5\nscale = 2\nvelocity = [0, 0, 1]";
    let grain = grains_of("1 1 2 3\n2 4 5 6\n", keys)[1];
    assert_eq!(grain.position(), DVec3::new(8.0, 10.0, 12.0));
    assert_eq!((grain.radius(), grain.velocity()), (0.5, DVec3::Z));

    assert_glass_refused("x,y,z\n1,2,3\n", "", "scene.toml:10", &["no radius"]);
    assert_glass_refused(TABLE, "radius = 1", "scene.toml:12", &["has sizes too"]);
    assert_glass_refused(TABLE, "frame = 1", "scene.toml:12", &["not a dump"]);
    assert_glass_refused(TABLE, "columns = ['x', 'y']", "scene.toml:12", &["no z"]);
}

#[test]
fn scale_applies_to_lengths_and_speeds_but_not_to_spin() {
    let text = "x y z r vx vy vz wx wy wz\n[cm] [cm] [cm] [cm]\n1 2 3 1 4 0 0 0 5 0\n";
    let grain = grains_of(text, "scale = 0.01")[0];
    assert_eq!((grain.radius(), grain.velocity().x), (0.01, 0.04));
    assert_eq!(grain.angular_velocity().y, 5.0);
}

#[test]
fn a_material_column_serves_unless_the_entry_names_one() {
    let text = "x,y,z,r,material\n0,0,0,1,glass\n5,0,0,1,steel\n";
    let file = load_entry(text, "").unwrap();
    let materials = file.scene().grains().iter().map(|g| g.material().index());
    assert_eq!(materials.collect::<Vec<_>>(), [0, 1]);
    let replaced = load_glass(text, "").unwrap();
    assert_warns(&replaced, &["scene.toml:11", "(steel)"]);
    let unknown = load_entry(text.replace("steel", "ore"), "");
    assert_refused(unknown, "grains.txt:3", &["unknown material \"ore\""]);
}

#[test]
fn a_reopened_series_keeps_its_columns() {
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("series.csv");
    let row = |names: &[&str]| SeriesRow {
        time: 0.0,
        grains: 1,
        contacts: 2,
        kinetic_energy: 3.0,
        peak_overlap: 4.0,
        measures: names.iter().map(|&name| (name.into(), 5.0)).collect(),
    };
    let bytes = Series::create(&path, &row(&["a,b.fz"])).unwrap().bytes();
    let mut series = Series::reopen(&path, bytes).unwrap();
    series.append(&row(&["a,b.fz", "floor.fz"])).unwrap();
    let text = std::fs::read_to_string(path).unwrap();
    let rows = Vec::from_iter(text.lines().skip(1));
    assert_eq!(rows, ["0.0,1,2,3.0,4.0,5.0"; 2]);
}
