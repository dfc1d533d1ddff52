//! Ranks that load a scene together get the grains, warnings and errors of one process.

use std::fs;

use granum_base::ranks::on_threads;
use granum_engine::CompiledScene;
use granum_io::SceneFile;
use granum_model::{Grain, Result};
use tempfile::TempDir;

use crate::common::{DATA, DUMP, HEAD, load_in};

const WALLED: &str = "[[grains]]
material = 'steel'
radius = 0.02
positions = [[-3, 0, 0.5]]
velocity = [4, 0, 0]
[[grains]]
file = 'grains.txt'
material = 'glass'
[[walls]]
name = 'floor'
material = 'glass'
shape = { type = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }
";

/// Returns the serial outcome, once three ranks have had the same.
#[track_caller]
fn load_alike(grains: &str) -> Result<SceneFile> {
    load_scene_alike(&format!("{HEAD}{WALLED}"), grains)
}

#[track_caller]
fn load_scene_alike(scene: &str, grains: &str) -> Result<SceneFile> {
    let folder = TempDir::new().unwrap();
    let serial = load_in(&folder, scene, grains, &[]);
    let start = |file: &SceneFile| {
        let CompiledScene { host, params, .. } = CompiledScene::new(file.scene()).unwrap();
        (host.units, params.radius as f32, params.rest_step as f32)
    };
    let shares = on_threads(3, |ranks| {
        let file = SceneFile::load_shared(&folder.path().join("scene.toml"), [""; 0], &ranks);
        file.map(|file| (start(&file), file))
    });
    let mut joined: Vec<Grain> = Vec::new();
    for share in shares {
        assert_eq!(share.as_ref().err(), serial.as_ref().err());
        let (Ok((units, share)), Ok(whole)) = (share, &serial) else {
            continue;
        };
        assert_eq!(units, start(whole));
        assert_eq!(share.warnings(), whole.warnings());
        assert_eq!(share.resolved(), whole.resolved());
        assert_eq!(share.grain_materials(), whole.grain_materials());
        let (own, all) = (share.survey(), whole.survey());
        assert_eq!(own.initial_overlap, all.initial_overlap);
        assert_eq!(own.bounds, all.bounds);
        assert!((own.mass / all.mass - 1.0).abs() < 1e-12);
        let grains = share.scene().grains();
        assert!(grains.is_sorted_by_key(Grain::id));
        assert!(grains.len() <= 3 + whole.scene().grains().len() / 2);
        joined.extend(grains);
    }
    joined.sort_by_key(Grain::id);
    let expected = serial.as_ref().map(|file| file.scene().grains());
    assert_eq!(joined, expected.unwrap_or_default());
    serial
}

/// A row of 60 beads with a comment after every seventh, where `odd` ones replace the usual.
fn table(odd: &[(usize, &str)]) -> String {
    table_of(60, odd)
}

fn table_of(count: usize, odd: &[(usize, &str)]) -> String {
    let row = |n: usize| {
        let usual = format!("{},0,0.5,0.01,2500", 0.03 * n as f64);
        let replaced = odd.iter().find(|odd| odd.0 == n);
        let row = replaced.map_or(&*usual, |odd| odd.1);
        format!("{row}\n{}", if n % 7 == 6 { "# more\n" } else { "" })
    };
    let rows = String::from_iter((0..count).map(row));
    format!("x,y,z,radius,density\n{rows}")
}

#[test]
fn an_overlap_is_found_wherever_the_ranks_part() {
    for first in 17..22 {
        let row = format!("{},0,0.5,0.01,2500", 0.03 * first as f64 + 0.015);
        let file = load_alike(&table(&[(first, &row)])).unwrap();
        assert!((file.survey().initial_overlap - 0.5).abs() < 1e-9);
    }
}

#[test]
fn the_first_fault_in_a_table_is_named_with_its_line() {
    // Row 20, a later row and its number, and the line that is named.
    for (first, later, row, line) in [
        ("9,0,-1,0.01,2500", "8,0,-1,0.01,2500", 21, ":24: "),
        ("9,0,1,1e200,2500", "8,0,1,1e200,2500", 21, ":24: "),
        ("9,0,1,0.01,2500", "9,0,1,0.01,2500", 50, ":24 and "),
        ("1e9,0,1,0.01,2500", "2e9,0,1,0.01,2500", 50, ":59: "),
        ("9,0,one,0.01,2500", "8,0", 21, ":24: "),
    ] {
        let error = load_alike(&table(&[(20, first), (row, later)])).unwrap_err();
        assert!(error.to_string().contains(line), "{error}");
    }
    let dense = table(&[(20, "9,0,1,0.01,3000"), (21, "8,0,1,0.01,4000")]);
    let file = load_alike(&dense).unwrap();
    assert!(file.warnings()[0].contains(":24: the file gives a density of 3000"));
}

/// Past its first lines, each rank reads only a stretch of a table.
#[test]
fn a_long_table_reads_alike_however_it_was_saved() {
    let clean = table_of(3000, &[]);
    let expected = load_alike(&clean).unwrap();
    assert_eq!(expected.scene().grains().len(), 3001);
    let noted = clean.replace("density\n", "density,note\n");
    for text in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\n\n"),
        clean.replace(',', ";").replace('.', ","),
        clean.trim_end().to_owned(),
        format!("\u{feff}Beads in a row\n\n{clean}"),
        noted.replace("2500\n", "2500,\"round, clear\"\n"),
        noted.replace("2500\n", "2500,\"round\nclear\"\n"),
    ] {
        let file = load_alike(&text).unwrap();
        assert!(
            file.scene().grains() == expected.scene().grains(),
            "{}",
            &text[..80]
        );
    }
}

#[test]
fn the_first_fault_in_a_long_table_is_named_with_its_line() {
    for (row, odd) in [
        (1500, "9,1,one,0.01,2500"),
        (1500, "9,1,-1,0.01,2500"),
        (2800, "9,1"),
        (300, "9,1,1,-0.01,2500"),
    ] {
        let text = table_of(3000, &[(row, odd), (2999, odd)]);
        let error = load_alike(&text).unwrap_err();
        let line = format!(":{}", 2 + row + row / 7);
        assert!(error.to_string().contains(&line), "{error}");
    }
    let dense = table_of(
        3000,
        &[(1500, "9,1,1,0.01,3000"), (2900, "8,1,1,0.01,4000")],
    );
    let file = load_alike(&dense).unwrap();
    assert!(file.warnings()[0].contains(":1716: the file gives a density of 3000"));
}

#[test]
fn ranks_agree_on_the_materials_that_a_long_table_names() {
    let name = |n| {
        if n == 1400 || n > 2950 {
            "steel"
        } else {
            "glass"
        }
    };
    let rows = (0..3000).map(|n| format!("{n},0,0.5,0.01,{}\n", name(n)));
    let text = format!("x,y,z,radius,material\n{}", String::from_iter(rows));
    let scene = format!("{HEAD}[[grains]]\nfile = 'grains.txt'\n");
    let file = load_scene_alike(&scene, &text).unwrap();
    let steel = file.scene().material_id("steel").unwrap();
    let of_steel = file
        .scene()
        .grains()
        .iter()
        .filter(|grain| grain.material() == steel);
    assert_eq!(of_steel.count(), 50);
    let error = load_scene_alike(&scene, &text.replace("steel", "stool")).unwrap_err();
    assert!(error.to_string().contains(":1402"), "{error}");
}

#[test]
fn lammps_files_are_shared_out_with_their_velocities() {
    let atoms = (1..=40).map(|id| format!("{id} 1 0.02 2500 {id} 0 1\n"));
    let speeds = (1..=40).rev().map(|id| format!("{id} 0 0 {id}\n"));
    let data = format!(
        "Beads\n40 atoms\n1 atom types\nAtoms # sphere\n{}Velocities\n{}",
        String::from_iter(atoms),
        String::from_iter(speeds)
    );
    let file = load_alike(&data).unwrap();
    assert_eq!(file.scene().grains()[7].velocity().z, 7.0);
    for (from, to, words) in [
        ("\n9 1 0.02", "\n8 1 0.02", "on line 12 too"),
        ("\n9 0 0 9", "\n99 0 0 9", "no atom above it"),
        ("\n9 0 0 9", "\n10 0 0 9", "given twice"),
        ("\n9 0 0 9", "", "no row under Velocities"),
        ("40 atoms", "41 atoms", "Atoms has 40"),
    ] {
        let error = load_alike(&data.replace(from, to)).unwrap_err();
        assert!(error.message().contains(words), "{error}");
    }
    for text in [DATA, DUMP, &DUMP.repeat(2)] {
        assert_eq!(load_alike(text).unwrap().scene().grains().len(), 3);
    }
}

#[test]
fn what_only_one_rank_lacks_is_refused_by_all() {
    let mesh = "[[walls]]\nname = 'lid'\nmaterial = 'glass'
        shape = { type = 'mesh', file = 'square.stl' }\nposition = [0, 0, 9]";
    for (name, content, words) in [
        ("scene.toml", None, "cannot read"),
        ("grains.txt", None, "cannot read"),
        ("square.stl", None, "cannot read"),
        ("scene.toml", Some(HEAD), "rank 1 has another scene"),
        (
            "grains.txt",
            Some(DUMP),
            "2 grains on one rank and 60 on another",
        ),
    ] {
        let folders = [(); 2].map(|()| TempDir::new().unwrap());
        for folder in &folders {
            load_in(folder, format!("{HEAD}{WALLED}{mesh}"), table(&[]), &[]).unwrap();
        }
        let path = folders[1].path().join(name);
        (content.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text))).unwrap();
        let errors = on_threads(2, |ranks| {
            let path = folders[ranks.rank()].path().join("scene.toml");
            SceneFile::load_shared(&path, [""; 0], &ranks).unwrap_err()
        });
        (errors.iter()).for_each(|error| assert!(error.message().contains(words), "{error}"));
    }
}
