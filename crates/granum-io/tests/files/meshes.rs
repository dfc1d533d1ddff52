//! STL and OBJ files, as CAD programs write them, give the same triangles or a placed error.

use std::io::Write;

use crate::common::*;
use glam::DVec3;
use granum_io::SceneFile;
use granum_model::ErrorKind;

#[track_caller]
fn assert_square(content: impl AsRef<[u8]>) {
    let shown = String::from_utf8_lossy(content.as_ref()).into_owned();
    let file = load_mesh(content).unwrap_or_else(|error| panic!("{error}\nin:\n{shown}"));
    assert_eq!(triangles_of(&file), SQUARE, "{shown}");
    assert_eq!(file.warnings(), [""; 0]);
}

/// The area and the centroid of each triangle of the wall.
fn facets(file: &SceneFile) -> Vec<(f64, DVec3)> {
    let facet = |[a, b, c]: [DVec3; 3]| ((b - a).cross(c - a).length() / 2.0, (a + b + c) / 3.0);
    Vec::from_iter(triangles_of(file).iter().map(|t| facet(t.map(DVec3::from))))
}

#[test]
fn text_may_be_saved_in_any_way() {
    for text in [STL, OBJ] {
        let windows = text.replace('\n', "\r\n");
        assert_square(utf16(&windows));
        assert_square(format!("\u{feff}{windows}\u{1a}"));
        assert_square(text.replace('\n', "\r"));
        assert_square(text.replace('\n', "  \n\n").replace(' ', "\t"));
        assert_square(text.to_uppercase().trim_end());
        assert_square(text.replace("0.5", "0,5"));
        assert_square(text.replace("0.5", "+5.000000E-001"));
    }
}

#[test]
fn stl_may_have_several_solids_and_any_normals() {
    assert_square(STL.replacen("endfacet\n", "endfacet\nendsolid\nsolid vertex 2\n", 1));
    assert_square(STL.replace("normal 0 0 1", "normal -1.#IND00 nan -nan(ind)"));
    assert_square(STL.replace("\n  ", " ").replace("endfacet", "end facet"));
}

#[test]
fn binary_stl_is_told_by_its_length_not_its_title() {
    for title in ["", "solid square", "solid a\nfacet normal 0 0 1\n"] {
        assert_square(binary_stl(title));
        assert_square([binary_stl(title), b"\r\n".into()].concat());
    }
}

#[test]
fn obj_corners_may_be_written_in_any_form() {
    for face in [
        "f -4 -3 -2 -1",
        "f 1/1 2/1 3/1 4/1",
        "f 1//1 2//1 3//1 4//1 # top",
        "f 1/9/1 2/9/1 \\\n 3/9/1 -1/9/1",
        "# C:\\parts\\\ng a\nusemtl red\ns off\nf 1 2 3\nl 1 2\nv 9 9 9 0.2 0.2 0.2\nf 1 -3 -2",
    ] {
        assert_square(OBJ.replace("f 1 2 3 4", face));
    }
}

#[test]
fn a_notched_face_keeps_its_notch_whichever_corner_is_first() {
    // A U of area 7, standing upright.
    let outline = ["0 0", "3 0", "3 3", "2 3", "2 1", "1 1", "1 3", "0 3"];
    let vertices = outline.map(|y_z| format!("v 5 {y_z}\n")).concat();
    for first in 0..8 {
        let corners = [0, 1, 2, 3, 4, 5, 6, 7].map(|n| format!(" {}", (first + n) % 8 + 1));
        let file = load_mesh(format!("{vertices}f{}", corners.concat())).unwrap();
        let areas = facets(&file).into_iter().map(|(area, _)| area);
        assert_eq!(areas.sum::<f64>(), 7.0, "{first}");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, right, wrong, line, words) in [
        (STL, "vertex 1 0 0.5", "vertex 1 0", 5, "lacks a coordinate"),
        (STL, "vertex 1 0 0.5", "vertex 1 nan 0.5", 5, "y is \"nan\""),
        (STL, "vertex 1 0 0.5", "vertex 1 0 0.5 7", 5, "found \"7\""),
        (STL, "vertex 1 0 0.5", "", 8, "2 vertices"),
        (STL, "endfacet\n", "", 8, "in place of vertex or endfacet"),
        (STL, "solid a square", "ISO-10303-21;", 1, "not STL, OBJ"),
        (OBJ, "v 1 0 0.5", "v 1 0 0,5", 4, "decimal mark"),
        (OBJ, "v 1 0 0.5", "v1 0 0.5", 4, "not a statement"),
        (OBJ, "3 4", "3 5", 8, "\"5\" is none of the 4 vertices"),
        (OBJ, "3 4", "3 0", 8, "\"0\" is none"),
        (OBJ, "3 4", "3 -5", 8, "\"-5\" is none"),
        (OBJ, "2 3 4", "2", 8, "2 corners"),
        (OBJ, "vn 0 0 1", "cstype rat bspline", 7, "polygon mesh"),
    ] {
        let outcome = load_mesh(text.replacen(right, wrong, 1));
        assert_refused(outcome, &format!("part.mesh:{line}"), &[words]);
    }
}

#[test]
fn a_file_cut_short_never_passes_in_silence() {
    let before = |text: &str| load_mesh(&STL[..STL.rfind(text).unwrap()]);
    assert_refused(before("facet normal"), "part.mesh:8", &["cut short"]);
    let inside = before("  endloop");
    assert_refused(inside, "part.mesh:13", &["ends inside a facet"]);
    let words = ["part.mesh", "promises 2 triangles", "hold 1"];
    let binary = load_mesh(&binary_stl("solid")[..183]);
    assert_refused(binary, "scene.toml:12", &words);
    for empty in ["", "solid\nendsolid\n", "v 0 0 0\n"] {
        let words = ["part.mesh has no triangles"];
        assert_refused(load_mesh(empty), "scene.toml:12", &words);
    }
}

#[test]
fn a_damaged_binary_file_is_named() {
    let mut bytes = binary_stl("");
    bytes[150..154].copy_from_slice(&f32::NAN.to_le_bytes());
    let words = ["triangle 2 of", "NaN"];
    assert_refused(load_mesh(&bytes), "scene.toml:12", &words);
    bytes[80..84].copy_from_slice(&u32::MAX.to_le_bytes());
    assert_refused(load_mesh(&bytes), "scene.toml:12", &["promises 4294967295"]);
}

#[test]
fn an_oversized_mesh_is_refused_unread() {
    for (triangles, words) in [
        (9_000_000u32, "limit is 8388608"),
        (50_000_000, "limit is 2048 MiB"),
    ] {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let header = [&[0; 80][..], &triangles.to_le_bytes()].concat();
        file.write_all(&header).unwrap();
        let length = 84 + 50 * u64::from(triangles);
        file.as_file().set_len(length).unwrap();
        let path = file.path().display();
        let wall = steel_wall(&format!("type = 'mesh', file = '{path}'"));
        let error = load(&wall, &[]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TooLarge);
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn files_that_gmsh_and_vtk_saved_give_the_square() {
    for (name, bytes) in saved_files(&[".msh", ".ply"]) {
        let file = load_mesh(&bytes).unwrap_or_else(|error| panic!("{name}: {error}"));
        let facets = facets(&file);
        let area: f64 = facets.iter().map(|(area, _)| area).sum();
        let moment: DVec3 = facets.iter().map(|&(area, middle)| area * middle).sum();
        assert!((area - 1.0).abs() < 1e-9, "{name}");
        assert!((moment - 0.5).length() < 1e-9, "{name}");

        for end in (0..bytes.trim_ascii_end().len()).rev().step_by(7) {
            assert!(load_mesh(&bytes[..end]).is_err(), "{name}, cut at {end}");
        }
    }
}

#[test]
fn an_obj_that_stops_within_a_face_is_refused() {
    let strip = String::from_iter((0..4).map(|x| format!("v {x} 0 0\nv {x} 1 0\n")));
    let whole = format!("{strip}f 5 7 8 6\nf 1 3 4 2\nf 3 5 6 4");
    assert_eq!(triangles_of(&load_mesh(&whole).unwrap()).len(), 6);
    for (lost, line) in [(" 4", 11), (" 2\nf 3 5 6 4", 10)] {
        let cut = whole.strip_suffix(lost).unwrap();
        assert_refused(load_mesh(cut), &format!("part.mesh:{line}"), &["cut short"]);
    }
}

#[test]
fn a_mesh_that_is_far_too_large_for_its_grains_needs_a_scale() {
    let tray = "v 0 0 0\nv 300 0 0\nv 0 300 0\nf 1 2 3\n";
    let folder = tempfile::TempDir::new().unwrap();
    std::fs::write(folder.path().join("tray.obj"), tray).unwrap();
    let load = |grains: &str, scale: &str| {
        let wall = steel_wall(&format!("type = 'mesh', file = 'tray.obj'{scale}"));
        let scene = format!("{HEAD}{wall}{grains}\nmaterial = 'glass'");
        load_in(&folder, scene, "", &[])
    };
    let beads = "[[grains]]\nradius = 0.005\npositions = [[0.1, 0.1, 0.1]]";
    let feed = "[[inserters]]\nname = 'feed'\nradius = 0.005\ncount_rate = 1\nregion = { min = [0, 0, 0], max = [0.1, 0.1, 0.1] }";
    for grains in [beads, feed] {
        let words = ["300 m", "scale = 0.001"];
        assert_refused(load(grains, ""), "scene.toml:12", &words);
        load(grains, ", scale = 1").unwrap();
    }
    load("[[grains]]\nradius = 0.5\npositions = [[9, 9, 1]]", "").unwrap();
    let far_apart = "[[grains]]\nradius = 0.005\npositions = [[1, 1, 1], [200, 1, 1]]";
    load(far_apart, "").unwrap();
}
