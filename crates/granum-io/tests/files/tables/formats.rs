//! The grain files of other programs give the grains of the plain dump.

use crate::common::*;

const VTK: [&str; 3] = [".vtk", ".vtp", ".vtu"];

#[test]
fn files_that_vtk_saved() {
    for (name, bytes) in saved_files(&VTK) {
        let file = load_glass(&bytes, "").unwrap_or_else(|error| panic!("{name}: {error}"));
        assert_eq!(file.scene().grains(), grains_of(DUMP, ""), "{name}");
        assert_eq!(file.warnings(), [""; 0], "{name}");
    }
}

#[test]
fn a_vtk_file_that_is_cut_within_an_array_is_refused() {
    for (name, bytes) in saved_files(&VTK) {
        let velocities = bytes.windows(8).position(|word| word == b"Velocity");
        let error = load_glass(&bytes[..velocities.unwrap() + 26], "").unwrap_err();
        assert!(error.to_string().contains("cut short"), "{name}: {error}");
    }
}

#[test]
fn a_bad_point_is_named() {
    let (_, bytes) = &saved_files(&["text.vtp"])[0];
    let text = String::from_utf8_lossy(bytes).replace(" 0.012", " -0.012");
    assert_glass_refused(text, "", "grains.txt, point 1", &["radius is -0.012"]);
}

#[test]
fn gzip() {
    let packed = gzipped(DUMP);
    assert_eq!(grains_of(&packed, ""), grains_of(DUMP, ""));
    let (head, rows) = DUMP.split_at(100);
    let joined = [gzipped(head), gzipped(rows)].concat();
    assert_eq!(grains_of(joined, ""), grains_of(DUMP, ""));
    let cut = &packed[..packed.len() - 3];
    assert_glass_refused(cut, "", "scene.toml:10", &["cut short"]);
}

#[test]
fn xyz() {
    let clean = grains_of(DUMP, "");
    let reordered = "2\nproperties=\"id:I:1:velo:R:3:pos:R:3:Diameter:R:1\"\n\
                     1 1 2 3 0.1 0.2 0.3 0.02\n2 0 0 0 1.25 -0.2 0.5 0.024";
    assert_eq!(grains_of(XYZ, ""), clean);
    assert_eq!(grains_of(reordered, ""), clean);

    let frames = XYZ.replace("1.25", "2.5") + XYZ;
    assert_warns(&load_glass(&frames, "").unwrap(), &["last of 2 frames"]);
    assert_eq!(grains_of(&frames, "frame = 0")[1].position().x, 2.5);
    let cut = &frames[..frames.rfind("Si").unwrap()];
    assert_glass_refused(cut, "", "grains.txt:7", &["middle of frame 1", "frame = 0"]);

    let plain = load_entry("1\n\nFe 1 2 3\n", "radius = 0.1\ntypes = { Fe = 'steel' }").unwrap();
    assert_eq!(plain.scene().grains()[0].material().index(), 1);
    let momenta = XYZ.replace("velo", "momenta");
    assert_glass_refused(momenta, "", "grains.txt:2", &["momenta"]);
}

#[test]
fn the_columns_of_lethe_paraview_and_dem_engine() {
    for table in [
        "p_x; p_y; p_z; v_x; v_y; v_z; w_x; w_y; w_z; diameters;\n\
         0.1; 0.2; 0.3; 1; 2; 3; 0; 0; 0; 0.02;\n1.25; -0.2; 0.5; 0; 0; 0; 0; 0; 0; 0.024;\n",
        "radius,\"v:0\",\"v:1\",\"v:2\",\"Points:0\",\"Points:1\",\"Points:2\"\n\
         0.01,1,2,3,0.1,0.2,0.3\n0.012,0,0,0,1.25,-0.2,0.5\n",
        "X,Y,Z,r,Qw,Qx,Qy,Qz,v_x,v_y,v_z\n0.1,0.2,0.3,0.01,0,0,0,0,1,2,3\n1.25,-0.2,0.5,0.012,0,0,0,0,0,0,0\n",
        "x,y,z,r,px,py,pz,vx,vy,vz\n0.1,0.2,0.3,0.01,9,9,9,1,2,3\n1.25,-0.2,0.5,0.012,9,9,9,0,0,0\n",
    ] {
        assert_eq!(grains_of(table, ""), grains_of(DUMP, ""), "{table}");
    }
}
