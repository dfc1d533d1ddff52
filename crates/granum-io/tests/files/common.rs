//! Scenes, grain files and meshes in a scratch folder.

use std::fs;

use granum_io::SceneFile;
use granum_model::{Error, Grain, Result};
use tempfile::TempDir;

/// Eight lines, so that what follows starts on line 9.
pub const HEAD: &str = "format = 1
duration = 0.5
[materials.glass]
density = 2500
friction = 0.4
[materials.steel]
density = 7800
friction = 0.2
";

pub const TABLE: &str = "x,y,z,radius\n0.1,0.2,0.3,0.01\n1.25,-0.2,0.5,0.012\n";

pub const DUMP: &str = "ITEM: TIMESTEP
100
ITEM: NUMBER OF ATOMS
2
ITEM: BOX BOUNDS ff ff ff
0 2
-1 1
0 4
ITEM: ATOMS id type x y z radius vx vy vz fx
7 1 0.1 0.2 0.3 0.01 1 2 3 9
3 1 1.25 -0.2 0.5 0.012 0 0 0 9
";

pub const DATA: &str = "Two beads, 2 sizes

2 atoms
2 atom types

0 2 xlo xhi
-1 1 ylo yhi
0 4 zlo zhi

Atoms # sphere

7 1 0.02 2500 0.1 0.2 0.3
3 1 0.024 2500 1.25 -0.2 0.5 0 1 0

Velocities

3 0 0 0 0 0 0
7 1.0E+000 2 3 0 0 0
";

pub const XYZ: &str = "2
Lattice=\"2 0 0 0 2 0 0 0 4\" Properties=species:S:1:pos:R:3:radius:R:1:velo:R:3 Time=0.5
Si 0.1 0.2 0.3 0.01 1 2 3
Si 1.25 -0.2 0.5 0.012 0 0 0
";

/// The name and the bytes of each file in `fixtures/formats` with one of these endings.
pub fn saved_files(endings: &[&str]) -> Vec<(String, Vec<u8>)> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/formats");
    let files = fs::read_dir(folder).unwrap().map(|file| file.unwrap());
    let mut saved = Vec::new();
    for file in files {
        let name = file.file_name().into_string().unwrap();
        if endings.iter().any(|end| name.ends_with(end)) {
            saved.push((name, fs::read(file.path()).unwrap()));
        }
    }
    saved.sort();
    assert!(!saved.is_empty());
    saved
}

pub fn gzipped(text: &str) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    std::io::Write::write_all(&mut packer, text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

/// As Windows saves text, with a byte-order mark.
pub fn utf16(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Loads the resolved scene from a folder of its own.
pub fn reloaded(file: &SceneFile) -> SceneFile {
    let folder = TempDir::new().unwrap();
    assert_eq!(file.write_resolved(folder.path()).unwrap(), [""; 0]);
    SceneFile::load(folder.path().join("scene.resolved.toml")).unwrap()
}

/// Two triangles of a unit square, as each mesh format spells them.
pub const SQUARE: [[[f64; 3]; 3]; 2] = [
    [[0.0, 0.0, 0.5], [1.0, 0.0, 0.5], [1.0, 1.0, 0.5]],
    [[0.0, 0.0, 0.5], [1.0, 1.0, 0.5], [0.0, 1.0, 0.5]],
];

pub const STL: &str = "solid a square
facet normal 0 0 1
  outer loop
    vertex 0 0 0.5
    vertex 1 0 0.5
    vertex 1 1 0.5
  endloop
endfacet
facet normal 0 0 1
  outer loop
    vertex 0 0 0.5
    vertex 1 1 0.5
    vertex 0 1 0.5
  endloop
endfacet
endsolid a square
";

pub const OBJ: &str = "# A square
mtllib absent.mtl
v 0 0 0.5
v 1 0 0.5
v 1 1 0.5
v 0 1 0.5
vn 0 0 1
f 1 2 3 4
";

pub fn binary_stl(title: &str) -> Vec<u8> {
    let mut bytes = format!("{title:80}").into_bytes();
    bytes.extend(2u32.to_le_bytes());
    for triangle in SQUARE {
        bytes.extend([0; 12]);
        bytes.extend((triangle.iter().flatten()).flat_map(|&x| (x as f32).to_le_bytes()));
        bytes.extend([0xff; 2]);
    }
    bytes
}

/// Four lines, of which the last is the `shape`.
pub fn steel_wall(shape: &str) -> String {
    format!("[[walls]]\nname = 'part'\nmaterial = 'steel'\nshape = {{ {shape} }}\n")
}

/// Loads `part.mesh` through a wall whose shape is on line 12.
pub fn load_mesh(content: impl AsRef<[u8]>) -> Result<SceneFile> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("part.mesh"), content).unwrap();
    let wall = steel_wall("type = 'mesh', file = 'part.mesh'");
    load_in(&folder, format!("{HEAD}{wall}"), "", &[])
}

pub fn triangles_of(file: &SceneFile) -> Vec<[[f64; 3]; 3]> {
    let mesh = file.scene().walls()[0].shape().to_mesh().unwrap();
    (mesh.triangles().iter().map(|t| t.map(Into::into))).collect()
}

/// Loads `scene.toml` with `grains.txt` and `square.stl` beside it.
pub fn load_in(
    folder: &TempDir,
    scene: impl AsRef<[u8]>,
    grains: impl AsRef<[u8]>,
    overrides: &[&str],
) -> Result<SceneFile> {
    fs::write(folder.path().join("grains.txt"), grains).unwrap();
    fs::write(folder.path().join("square.stl"), STL).unwrap();
    let path = folder.path().join("scene.toml");
    fs::write(&path, scene).unwrap();
    SceneFile::load_with(path, overrides)
}

/// Loads a whole scene, with [`TABLE`] as `grains.txt`.
pub fn load_text(scene: impl AsRef<[u8]>, overrides: &[&str]) -> Result<SceneFile> {
    load_in(&TempDir::new().unwrap(), scene, TABLE, overrides)
}

pub fn load(body: &str, overrides: &[&str]) -> Result<SceneFile> {
    load_text(format!("{HEAD}{body}"), overrides)
}

/// `body` starts on line 9, and `grains` is `grains.txt`.
pub fn load_with(body: &str, grains: impl AsRef<[u8]>) -> Result<SceneFile> {
    let scene = format!("{HEAD}{body}");
    load_in(&TempDir::new().unwrap(), scene, grains, &[])
}

/// Loads a grain file through an entry whose `keys` start on line 11.
pub fn load_entry(content: impl AsRef<[u8]>, keys: &str) -> Result<SceneFile> {
    let entry = format!("[[grains]]\nfile = 'grains.txt'\n{keys}\n");
    load_with(&entry, content)
}

/// Loads a grain file of glass; `keys` start on line 12.
pub fn load_glass(content: impl AsRef<[u8]>, keys: &str) -> Result<SceneFile> {
    load_entry(content, &format!("material = 'glass'\n{keys}"))
}

pub fn grains_of(content: impl AsRef<[u8]>, keys: &str) -> Vec<Grain> {
    let content = content.as_ref();
    match load_glass(content, keys) {
        Ok(file) => file.scene().grains().to_vec(),
        Err(error) => panic!("{error}\nin:\n{}", String::from_utf8_lossy(content)),
    }
}

/// Checks that `outcome` is an error at `place` that says all of `words` and gives a way out.
#[track_caller]
pub fn assert_refused(outcome: Result<SceneFile>, place: &str, words: &[&str]) -> Error {
    let Err(error) = outcome else {
        panic!("accepted, though {place} should have said {words:?}");
    };
    let is_there = error.place().is_some_and(|found| found.ends_with(place));
    assert!(is_there, "not at {place}: {error}");
    for word in words {
        assert!(error.to_string().contains(word), "no {word:?} in: {error}");
    }
    assert!(!error.help().is_empty());
    error
}

/// The same for a grain file that [`load_glass`] reads.
#[track_caller]
pub fn assert_glass_refused(content: impl AsRef<[u8]>, keys: &str, place: &str, words: &[&str]) {
    assert_refused(load_glass(content, keys), place, words);
}

/// The lines of a `table`, each cut at its first two `=>`.
pub fn cases(table: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    table.trim().lines().map(|line| {
        let cells = Vec::from_iter(line.splitn(3, "=>").map(str::trim));
        (cells[0], cells[1], cells[2])
    })
}

/// Each line of `mistakes` is `text in the scene => its replacement => words => more words`.
/// The error must be on the line of the text, and say all the words.
pub fn assert_mistakes_are_named(scene: &str, mistakes: &str) {
    for (right, wrong, words) in cases(mistakes) {
        let line = 1 + scene.lines().position(|l| l.contains(right)).unwrap();
        let outcome = load_text(scene.replacen(right, wrong, 1), &[]);
        let words = Vec::from_iter(words.split(" => "));
        assert_refused(outcome, &format!("scene.toml:{line}"), &words);
    }
}

#[track_caller]
pub fn assert_warns(file: &SceneFile, words: &[&str]) {
    let [warning] = file.warnings() else {
        panic!("expected one warning: {:?}", file.warnings());
    };
    assert!(words.iter().all(|word| warning.contains(word)), "{warning}");
}
