//! Files that could pass for other grains than they hold.

use crate::common::*;

const MILLIMETRES: &str = "100,200,300,10\n1250,-200,500,12\n";
const COLUMNS: &str = "columns = ['x', 'y', 'z', 'radius']";

#[test]
fn a_stated_unit_counts_however_the_columns_are_named() {
    for header in [
        "x [mm],y [mm],z [mm],size [mm]",
        "x_mm,y_mm,z_mm,r_mm",
        "east in mm,north in mm,up in mm,size in mm",
        "# a/mm,b/mm,c/mm,d/mm",
        "a,b,c,d\nmm,mm,mm,mm",
    ] {
        let table = format!("{header}\n{MILLIMETRES}");
        let place = format!("grains.txt:{}", header.lines().count());
        assert_glass_refused(&table, COLUMNS, &place, &["mm", "scale = 0.001"]);
        let wrong = format!("{COLUMNS}\nscale = 0.01");
        assert_glass_refused(&table, &wrong, &place, &["mm", "scale is 0.01"]);
        let grains = grains_of(&table, &format!("{COLUMNS}\nscale = 0.001"));
        assert_eq!((grains[1].position().x, grains[1].radius()), (1.25, 0.012));
    }
    let metres = TABLE.replace("x,y,z,radius", "x [m],y [m],z [m],radius [m]");
    assert_glass_refused(metres, "scale = 0.001", "grains.txt:1", &["scale = 1.0"]);
    let speeds = "x [mm],y [mm],z [mm],r [mm],vx [m/s],vy [m/s],vz [m/s]\n1,2,3,1,0,0,1\n";
    assert_glass_refused(speeds, "scale = 0.001", "grains.txt:1", &["m/s"]);
}

#[test]
fn the_units_of_lammps_count() {
    let dump = |units| format!("ITEM: UNITS\n{units}\n{DUMP}");
    let (cgs, micro) = (dump("cgs"), dump("micro"));
    assert_glass_refused(cgs, "scale = 0.001", "grains.txt:2", &["scale = 0.01"]);
    let words = ["velocity", "micro"];
    assert_glass_refused(&micro, "scale = 1e-6", "scene.toml:10", &words);
    let at_rest = grains_of(micro, "scale = 1e-6\nvelocity = [0, 0, 0]");
    assert_eq!(at_rest.len(), 2);
    let title = "LAMMPS data file via write_data, version 2 Aug 2023, timestep = 0, units = cgs";
    let data = DATA.replace("Two beads, 2 sizes", title);
    assert_glass_refused(data, "", "grains.txt:1", &["cgs", "scale = 0.01"]);
}

/// The index of each grain's material, from a table that has these `labels` in a `column`.
fn materials(column: &str, labels: [&str; 2], keys: &str) -> granum_model::Result<Vec<usize>> {
    let [first, second] = labels;
    let table = match column.strip_prefix('^') {
        Some(column) => format!("{column},x,y,z,r\n{first},0,0,0,0.1\n{second},1,0,0,0.1\n"),
        None => format!("x,y,z,r,{column}\n0,0,0,0.1,{first}\n1,0,0,0.1,{second}\n"),
    };
    let more = "[materials]\n'#8 shot' = { density = 1, friction = 0 }\n'glass #2' = { density = 1, friction = 0 }";
    let file = load_entry(table, &format!("{keys}\n{more}"))?;
    let grains = file.scene().grains().iter();
    Ok(grains.map(|grain| grain.material().index()).collect())
}

#[test]
fn a_type_matches_as_people_spell_it_or_is_refused() {
    let keys = |key| format!("material = 'glass'\ntypes = {{ '{key}' = 'steel' }}");
    for (labels, key) in [(["1.0", "2.0"], "2"), (["Bead", "SHOT"], "shot")] {
        assert_eq!(materials("type", labels, &keys(key)).unwrap(), [0, 1]);
    }
    let error = materials("type", ["1", "2"], &keys("3")).unwrap_err();
    for words in ["types has \"3\"", "has: 1, 2"] {
        assert!(error.to_string().contains(words), "{error}");
    }
    let spare = "types = { 1 = 'steel', 2 = 'glass', 3 = 'steel' }";
    assert_eq!(materials("type", ["1", "2"], spare).unwrap(), [1, 0]);
    let legacy = b"x,y,z,r,type\n0,0,0,0.1,K\xf6rner\n";
    let outcome = load_entry(legacy, &keys("Körner"));
    assert_refused(outcome, "scene.toml:12", &["UTF-8"]);
}

#[test]
fn a_hash_within_a_cell_starts_no_comment() {
    for (column, labels, expected) in [
        ("^material", ["#8 shot", "glass #2"], &[2, 3][..]),
        ("^material", ["#glass", "steel"], &[1]),
        ("^material", ["# sand", "steel"], &[1]),
        ("material", ["glass #2", "#8 shot"], &[3, 2]),
        (
            "material",
            ["glass #2 # a note", "glass # 2 of them"],
            &[3, 0],
        ),
        ("material", ["\"steel\" # it's 2\"", "glass"], &[1, 0]),
    ] {
        let found = materials(column, labels, "").unwrap();
        assert_eq!(found, expected, "{labels:?}");
    }
    for (column, labels) in [("^material", ["glass", "#9 shot"]), ("^id", ["#1", "#2"])] {
        let error = materials(column, labels, "material = 'glass'").unwrap_err();
        assert!(error.message().contains("a row or a comment"), "{error}");
    }
}

#[test]
fn a_mark_that_may_group_thousands_is_refused() {
    for table in [
        "x,y,z,r\n100,200,\"1,250\",10\n",
        "x\ty\tz\tr\n100\t200\t1,250\t10\n",
        "x;y;z;r;note\n1,100;1,200;1,250;1,010;0.5\n",
        "x;y;z;r\n100;200;1.250;10\n",
    ] {
        assert_glass_refused(table, "", "grains.txt:2", &["thousands"]);
    }
    for table in [
        "x;y;z;r\n1;2;1,250;0,5\n",
        "x;y;z;r\n1,100;1,200;1,250;1,010\n",
        "x,y,z,r\n1,2,1.250,1\n",
    ] {
        assert_eq!(grains_of(table, "")[0].position().z, 1.25, "{table}");
    }
}

#[test]
fn a_file_that_stops_within_its_last_number_is_refused() {
    let unended = DUMP.trim_end();
    assert_glass_refused(unended, "", "grains.txt:11", &["ends in the middle"]);
    let rows = String::from_iter((0..9).map(|x| format!("{x} 0 0 0.1250\n")));
    for head in ["x y z r\n", "9\nProperties=pos:R:3:radius:R:1\n"] {
        let whole = format!("{head}{}", rows.trim_end());
        assert_eq!(grains_of(&whole, "")[8].radius(), 0.125);
        let error = load_glass(&whole[..whole.len() - 2], "").unwrap_err();
        assert!(error.message().contains("cut short"), "{error}");
    }
}
