//! Seeded properties: damaged files give a result or a placed error, and results read back exactly.

mod common;

use std::fs;

use common::{DATA, DUMP, HEAD, TABLE, load_glass, load_in};
use glam::{DQuat, DVec3};
use granum_io::SceneFile;
use granum_io::results::write_grains;
use granum_model::{Grain, Material, Result, Scene};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

const SCENE: &str = "[solver]\nmethod = 'pgj'\nomega = 0.3\n\
    [[grains]]\nmaterial = 'glass'\nfile = 'grains.txt'\ncolumns = ['x', 'y', 'z', 'r']\n\
    [[grains]]\nmaterial = 'glass'\ncount = 3\nradius = 0.4\n\
    region = { min = [0, 0, 0], max = [2, 2, 2] }\n\
    [[grains]]\nmaterial = 'steel'\nradius = 0.1\npositions = [[5, 5, 5]]\n\
    [[walls]]\nname = 'a'\nmaterial = 'glass'\n\
    shape = { type = 'bin', min = [0, 0, 0], max = [9, 9, 9] }\n";
const RICH_TABLE: &str = "Title\nid;\"x [m]\";y;z;d;material\nm;m;m;m;m;\n\
    1;0,1;0,2;0,3;0,02;\"gl\"\"ass\"\n# note\n2;1;2;3;0,02;steel # too\n";
#[rustfmt::skip]
const SPLICES: &[&str] = &[
    "\n", "\r", "\"", ",", ";", " ", "#", "-", "[", "(", "]", "{", "=", ".", "\0", "µ", "\u{feff}",
    "nan", "e308", "e-308", "0", "99999999999999999999", "ITEM:", "\nAtoms\n", "\nVelocities\n",
];

/// `text` with a few stretches replaced by awkward pieces or arbitrary bytes, and maybe cut short.
fn damaged(text: String) -> impl Strategy<Value = Vec<u8>> {
    let splice = prop_oneof![
        4 => select(SPLICES).prop_map(|piece| piece.as_bytes().to_vec()),
        1 => vec(any::<u8>(), 0..3),
    ];
    let edits = vec((any::<Index>(), 0..4usize, splice), 0..4);
    (edits, any::<Option<Index>>()).prop_map(move |(edits, cut)| {
        let mut bytes = text.as_bytes().to_vec();
        for (start, length, piece) in edits {
            let start = start.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), piece);
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        bytes
    })
}

fn check(outcome: Result<SceneFile>, most_grains: usize) -> Result<(), TestCaseError> {
    match outcome {
        Ok(file) => prop_assert!(file.scene().grains().len() <= most_grains),
        Err(error) => {
            let is_placed = error.place().is_some() || error.message().contains("scene.toml");
            prop_assert!(is_placed && !error.help().is_empty(), "{error}");
        }
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_table(bytes in prop_oneof![damaged(TABLE.into()), damaged(RICH_TABLE.into())]) {
        check(load_glass(bytes, ""), 5)?;
    }

    #[test]
    fn a_damaged_dump(bytes in damaged(DUMP.repeat(2))) {
        check(load_glass(bytes, ""), 4)?;
    }

    #[test]
    fn a_damaged_data_file(bytes in damaged(DATA.into())) {
        check(load_glass(bytes, ""), 4)?;
    }

    #[test]
    fn a_damaged_scene(bytes in damaged(format!("{HEAD}{SCENE}"))) {
        check(load_in(&TempDir::new().unwrap(), bytes, TABLE, &[]), 200)?;
    }

    #[test]
    fn a_damaged_override(bytes in damaged("walls.a.shape.min.0=-1".into())) {
        let (scene, assignment) = (format!("{HEAD}{SCENE}"), String::from_utf8_lossy(&bytes));
        check(load_in(&TempDir::new().unwrap(), scene, TABLE, &[&assignment]), 6)?;
    }

    #[test]
    fn written_grains_read_back_exactly(
        name in "[a-z=+@'\",;#\t\n µ-]{0,6}",
        numbers in vec(-1.0..1.0f64, 13),
        radius in 1e-4..1.0f64,
    ) {
        // Blank lines are dropped, within quotes too.
        prop_assume!(name.matches('\n').count() < 2);
        let mut scene = Scene::new();
        let material = scene.add_material(Material::new(&name, 0.4).with_density(1.0)).unwrap();
        let vector = |first: usize| DVec3::from_slice(&numbers[first..]);
        let grain = Grain::sphere(vector(0), radius, material)
            .with_velocity(vector(3))
            .with_angular_velocity(vector(6))
            .with_orientation(DQuat::from_slice(&numbers[9..]).normalize());
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("final.csv");
        write_grains(&path, &[grain], scene.materials()).unwrap();

        let written = fs::read_to_string(path).unwrap();
        let cell = written.lines().nth(1).unwrap().splitn(12, ',').last().unwrap();
        prop_assert!(!cell.strip_prefix('"').unwrap_or(cell).starts_with(['=', '+', '-', '@', '\t']));
        let key = toml_edit::Key::new(name);
        let text = format!(
            "format = 1\nduration = 0\nmaterials.{key} = {{ friction = 0.4, density = 1 }}\n\
             [[grains]]\nfile = 'grains.txt'\n"
        );
        let file = load_in(&folder, text, written, &[]).unwrap();
        prop_assert_eq!(file.scene().grains(), [grain]);
    }
}
