//! Seeded properties: damaged files give a result or a placed error within little memory, and
//! results read back exactly.

use std::fs;

use crate::common::*;
use glam::{DQuat, DVec3};
use granum_io::SceneFile;
use granum_io::frames::{Array, Blocks, Cells, PolyData, read_index, write_index};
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
const EQUIPMENT: &str = include_str!("../fixtures/equipment.toml");
const CLUMP: &str = include_str!("../fixtures/clump.csv");
const CLUMP_SCENE: &str = "[clumps.a]\nfile = 'grains.txt'\nscale = 0.1\n\
    [clumps.b]\nspheres = [[0, 0, 0, 0.1], [0.3, 0, 0, 0.2]]\n\
    [[grains]]\nmaterial = 'glass'\nclump = 'a'\npositions = [[5, 5, 5]]\n";
const RICH_OBJ: &str = "v 0 0 0\nv 4 0 0\nv 4 4 0\nv 2 1 0 1\nv 0 4 0\ng notch\n\
    f 1/1 2/2/2 3//3 \\\n -2 -1\nf 1 3 2 5 4 1 2\n";
#[rustfmt::skip]
const SPLICES: &[&str] = &[
    "\n", "\r", "\"", ",", ";", " ", "#", "-", "[", "(", "]", "{", "=", ".", "\0", "µ", "\u{feff}",
    "nan", "e308", "e-308", "0", "99999999999999999999", "ITEM:", "\nAtoms\n", "\nVelocities\n",
    "/", "\\\n", "\nf ", "\nv ", " vertex ", "\nendfacet\n", "-9223372036854775808",
    "99999999", "\u{7f}\u{7f}\u{7f}", "////", "<", "$",
];

/// `text` with a few stretches replaced by awkward pieces or arbitrary bytes, and maybe cut short.
fn damaged<T: Into<Vec<u8>>>(text: T) -> impl Strategy<Value = Vec<u8>> {
    let text: Vec<u8> = text.into();
    let splice = prop_oneof![
        4 => select(SPLICES).prop_map(|piece| piece.as_bytes().to_vec()),
        1 => vec(any::<u8>(), 0..3),
    ];
    let edits = vec((any::<Index>(), 0..4usize, splice), 0..4);
    (edits, any::<Option<Index>>()).prop_map(move |(edits, cut)| {
        let mut bytes = text.clone();
        for (start, length, piece) in edits {
            let start = start.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + length), piece);
        }
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        bytes
    })
}

/// One of the files in `fixtures/formats` with these endings, damaged.
fn damaged_file(endings: &[&str]) -> impl Strategy<Value = Vec<u8>> + use<> {
    select(saved_files(endings)).prop_flat_map(|(_, bytes)| damaged(bytes))
}

/// Reads a file of a few kB, for which the readers' buffers are all the memory that is justified.
fn in_little_memory<T>(read: impl FnOnce() -> T) -> T {
    let mut outcome = None;
    let used = allocation_counter::measure(|| outcome = Some(read()));
    assert!(used.bytes_max < 4 << 20, "{used:?}");
    outcome.unwrap()
}

/// The name and the bytes of a frame's files.
fn frame() -> Vec<(&'static str, Vec<u8>)> {
    let folder = TempDir::new().unwrap();
    let names = ["frames.pvd", "a.vtp", "a.vtm"];
    let [_, surface, blocks] = names.map(|name| folder.path().join(name));
    let data = PolyData {
        points: vec![DVec3::X, DVec3::Y, DVec3::Z],
        cells: Cells::Triangles(vec![[0, 1, 2]]),
        point_data: vec![Array::scalars("radius", [0.1; 3].into_iter())],
        cell_data: vec![Array::whole("id", 0..1)],
    };
    data.write(&surface).unwrap();
    let parts = Blocks {
        grains: vec![Some("a.vtp".into()), None],
        ..Blocks::default()
    };
    parts.write(&blocks).unwrap();
    write_index(folder.path(), &[0.0, 0.5]).unwrap();
    let saved = |name| (name, fs::read(folder.path().join(name)).unwrap());
    names.map(saved).into()
}

fn check(
    load: impl FnOnce() -> Result<SceneFile>,
    most_grains: usize,
) -> Result<(), TestCaseError> {
    match in_little_memory(load) {
        Ok(file) => prop_assert!(file.scene().grains().len() <= most_grains),
        Err(error) => {
            let is_placed = error.place().is_some() || error.message().contains("scene.toml");
            prop_assert!(is_placed && !error.help().is_empty(), "{error}");
        }
    }
    Ok(())
}

fn check_mesh(bytes: &[u8]) -> Result<(), TestCaseError> {
    let outcome = in_little_memory(|| load_mesh(bytes));
    if let Ok(file) = &outcome {
        let triangles = triangles_of(file);
        prop_assert!((1..=bytes.len() / 2).contains(&triangles.len()));
        prop_assert!(triangles.iter().flatten().flatten().all(|x| x.is_finite()));
    }
    check(|| outcome, 0)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 800,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_table(bytes in prop_oneof![damaged(TABLE), damaged(RICH_TABLE)]) {
        check(|| load_glass(bytes, ""), 5)?;
    }

    #[test]
    fn a_damaged_dump(bytes in damaged(DUMP.repeat(2))) {
        check(|| load_glass(bytes, ""), 4)?;
    }

    #[test]
    fn a_damaged_data_file(bytes in damaged(DATA)) {
        check(|| load_glass(bytes, ""), 4)?;
    }

    #[test]
    fn a_damaged_gzip_file(bytes in damaged(gzipped(DUMP))) {
        check(|| load_glass(bytes, ""), 2)?;
    }

    #[test]
    fn a_damaged_xyz_file(bytes in damaged(XYZ.repeat(2))) {
        check(|| load_glass(bytes, ""), 4)?;
    }

    #[test]
    fn a_damaged_legacy_vtk_file(bytes in damaged_file(&[".vtk"])) {
        check(|| load_glass(bytes, ""), 2)?;
    }

    #[test]
    fn a_damaged_vtp_file(bytes in damaged_file(&[".vtp", ".vtu"])) {
        check(|| load_glass(bytes, ""), 2)?;
    }

    #[test]
    fn a_damaged_gmsh_file(bytes in damaged_file(&[".msh"])) {
        check_mesh(&bytes)?;
    }

    #[test]
    fn a_damaged_ply_file(bytes in damaged_file(&[".ply"])) {
        check_mesh(&bytes)?;
    }

    #[test]
    fn a_damaged_frame((name, bytes) in select(frame()).prop_flat_map(|(name, bytes)| (Just(name), damaged(bytes)))) {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join(name);
        fs::write(&path, bytes).unwrap();
        let outcome = in_little_memory(|| match name {
            "a.vtp" => PolyData::read(&path).map(drop),
            "a.vtm" => Blocks::read(&path).map(drop),
            _ => read_index(folder.path()).map(drop),
        });
        prop_assert!(outcome.is_ok() || outcome.unwrap_err().message().contains(name));
    }

    #[test]
    fn a_damaged_scene(bytes in damaged(format!("{HEAD}{SCENE}"))) {
        check(|| load_text(bytes, &[]), 200)?;
    }

    #[test]
    fn damaged_clumps((scene, table) in prop_oneof![
        (damaged(CLUMP_SCENE), Just(CLUMP.into())),
        (Just(CLUMP_SCENE.into()), damaged(CLUMP)),
    ]) {
        let scene = [HEAD.as_bytes(), &scene].concat();
        check(|| load_in(&TempDir::new().unwrap(), scene, table, &[]), 1)?;
    }

    #[test]
    fn damaged_equipment(bytes in damaged(EQUIPMENT)) {
        check(|| load_text(bytes, &[]), 100_000)?;
    }

    #[test]
    fn a_damaged_text_stl(bytes in damaged(STL)) {
        check_mesh(&bytes)?;
    }

    #[test]
    fn a_damaged_obj(bytes in prop_oneof![damaged(OBJ), damaged(RICH_OBJ)]) {
        check_mesh(&bytes)?;
    }

    #[test]
    fn a_damaged_binary_stl(bytes in damaged(binary_stl("solid"))) {
        check_mesh(&bytes)?;
    }

    #[test]
    fn a_binary_stl_of_the_right_length(edits in vec((any::<Index>(), any::<u8>()), 0..12)) {
        let mut bytes = binary_stl("solid");
        edits.iter().for_each(|(index, byte)| *index.get_mut(&mut bytes) = *byte);
        check_mesh(&bytes)?;
    }

    #[test]
    fn a_damaged_override(bytes in damaged("walls.a.shape.min.0=-1")) {
        let assignment = String::from_utf8_lossy(&bytes);
        check(|| load(SCENE, &[&assignment]), 6)?;
    }

    #[test]
    fn written_grains_read_back_exactly(
        name in "[a-z=+@'\",;#\t\n µ-]{0,6}",
        numbers in vec(-1.0..1.0f64, 13),
        radius in 1e-4..1.0f64,
        (is_locked, is_fixed) in any::<(bool, bool)>(),
    ) {
        // Blank lines are dropped, within quotes too.
        prop_assume!(name.matches('\n').count() < 2);
        let mut scene = Scene::new();
        let material = scene.add_material(Material::new(&name, 0.4).with_density(1.0)).unwrap();
        let vector = |first: usize| DVec3::from_slice(&numbers[first..]);
        let grain = Grain::sphere(vector(0), radius, material)
            .with_velocity(if is_fixed { DVec3::ZERO } else { vector(3) })
            .with_angular_velocity(if is_fixed || is_locked { DVec3::ZERO } else { vector(6) })
            .with_locked_rotation(is_locked)
            .with_fixed(is_fixed)
            .with_orientation(DQuat::from_slice(&numbers[9..]).normalize());
        scene.add_grain(grain).unwrap();
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("final.csv");
        write_grains(&path, scene.grains(), &scene).unwrap();

        let written = fs::read_to_string(path).unwrap();
        let cell = written.lines().nth(1).unwrap().splitn(12, ',').last().unwrap();
        prop_assert!(!cell.strip_prefix('"').unwrap_or(cell).starts_with(['=', '+', '-', '@', '\t']));
        let key = toml_edit::Key::new(name);
        let text = format!(
            "format = 1\nduration = 0\nmaterials.{key} = {{ friction = 0.4, density = 1 }}\n\
             [[grains]]\nfile = 'grains.txt'\n"
        );
        let file = load_in(&folder, text, written, &[]).unwrap();
        prop_assert_eq!(file.scene().grains(), scene.grains());
    }
}
