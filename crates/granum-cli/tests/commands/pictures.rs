//! Frames and `granum render`, from the command line.

use std::fs::{self, File};
use std::io::BufReader;

use crate::common::{BEADS, WorkFolder};
use crate::helpers::assert_contains;
use glam::DVec3;
use granum_io::frames::{Blocks, Cells, Entry, PolyData, read_index};

const AWKWARD_NAME: &str = "<b>&\"x\", =1";
const SMALL: &str = "--size 320x240";

/// A bead rests on a floor at x = −0.1, and a fast one of another material flies at x = 0.1.
const PAIR: &str = "format = 1
duration = 0.02
materials.slow = { density = 1000, friction = 0.4 }
materials.fast = { density = 1000, friction = 0.4 }
grains = [
  { material = 'slow', radius = 0.05, positions = [[-0.1, 0, 0.05]] },
  { material = 'fast', radius = 0.03, positions = [[0.1, -0.1, 0.1]], velocity = [0, -2, 0] },
]
output = { frame_interval = 0.01, frame_contacts = true }
solver.time_step = 0.002
[[walls]]
name = 'floor'
material = 'slow'
shape = { type = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }
";

fn ran(scene: &str, flags: &str) -> WorkFolder {
    let work = WorkFolder::new(scene);
    work.run("cpu", flags).done();
    work
}

fn part(work: &WorkFolder, name: &Option<String>) -> PolyData {
    PolyData::read(&work.path("scene.out/frames").join(name.as_ref().unwrap())).unwrap()
}

/// The time and the parts of each frame.
fn frames(work: &WorkFolder) -> Vec<(f64, Blocks)> {
    let entries = read_index(&work.path("scene.out")).unwrap();
    let read = |entry: &Entry| (entry.time, Blocks::read(&entry.path).unwrap());
    entries.iter().map(read).collect()
}

/// The pixels of the last frame, to the left of the legend.
fn drawn(work: &WorkFolder, flags: &str) -> Vec<[u8; 3]> {
    let render = format!("render scene.out --frames last {SMALL} {flags}");
    let ended = work.granum(&render).done();
    let file = File::open(work.path(ended.out.split_whitespace().last().unwrap())).unwrap();
    let mut pixels = vec![0; 320 * 240 * 3];
    let mut reader = png::Decoder::new(BufReader::new(file)).read_info().unwrap();
    reader.next_frame(&mut pixels).unwrap();
    let rows = pixels.as_chunks::<3>().0.chunks(320);
    rows.flat_map(|row| &row[..200]).copied().collect()
}

/// How many pixels have much more of this channel than of the opposite one.
fn tinted(pixels: &[[u8; 3]], channel: usize) -> usize {
    let is_tinted = |pixel: &&[u8; 3]| pixel[channel] > pixel[2 - channel].saturating_add(50);
    pixels.iter().filter(is_tinted).count()
}

#[test]
fn frames_hold_the_state_and_leave_the_motion_alone() {
    let flags = "--set output.frame_interval=0.04 --set output.frame_contacts=true \
                 --set output.frame_dump=true --set output.frame_wall_maps=true \
                 --set walls.bin.map=true --set output.contact_interval=1";
    let work = ran(BEADS, flags);
    let all = frames(&work);
    assert_eq!((all.len(), all[0].0, all[4].0), (5, 0.0, 0.15));
    assert!((1..4).all(|n| (0.0..0.01).contains(&(all[n].0 + 1e-6 - 0.04 * n as f64))));
    assert_eq!(all[0].1.contacts, [None], "no step has loaded any");

    let last = &all[4].1;
    let grains = part(&work, &last.grains[0]);
    let rows = work.columns("final.csv", ["x", "y", "z", "id", "radius", "vz", "wx"]);
    assert_eq!(grains.points.len(), rows.len());
    for (n, &[x, y, z, id, radius, vz, wx]) in rows.iter().enumerate() {
        assert_eq!(grains.points[n], DVec3::new(x, y, z));
        assert_eq!(grains.whole("id").unwrap()[n], id as i32);
        assert_eq!(grains.scalars("radius").unwrap()[n], radius as f32);
        assert_eq!(grains.vectors("velocity").unwrap()[n][2], vz as f32);
        assert_eq!(grains.vectors("spin").unwrap()[n][0], wx as f32);
    }
    let single =
        |file, name| Vec::from_iter(work.columns(file, [name]).iter().map(|v| v[0] as f32));
    let contacts = part(&work, &last.contacts[0]);
    let forces = contacts.vectors("force").unwrap().iter().map(|f| f[2]);
    assert_eq!(Vec::from_iter(forces), single("contacts.csv", "fz"));
    let bin = part(&work, &last.walls[0].file);
    let pressures = bin.scalars("pressure").unwrap();
    assert_eq!(pressures, single("wall_maps.csv", "pressure"));

    let (head, _) = BEADS.split_once("count = 150").unwrap();
    let from_dump = head.replace("0.15", "0") + "file = 'scene.out/frames/grains_000004.dump'";
    work.write("dump.toml", &from_dump);
    assert_eq!(work.granum("check dump.toml --json").json()["grains"], 150);

    let framed = work.read("scene.out/final.csv");
    work.write("scene.out/frames/grains_notes.vtp", "mine");
    work.run("cpu", "--set output.frame_interval=0").done();
    assert_eq!(work.read("scene.out/final.csv"), framed);
    let left = fs::read_dir(work.path("scene.out/frames")).unwrap();
    assert_eq!(left.count(), 1);
    assert_eq!(work.read("scene.out/frames/grains_notes.vtp"), "mine");
    work.granum("render scene.out")
        .failed(2, &["no frames", "frame_interval"]);
}

#[test]
fn frames_show_clumps_bodies_and_walls_where_they_stand() {
    let work = ran(
        "format = 1
         duration = 0.1
         gravity = [0, 0, 0]
         output.frame_interval = 0.05
         materials.wood = { density = 600, friction = 0.4 }
         clumps.rod.spheres = [[-0.01, 0, 0, 0.01], [0.01, 0, 0, 0.01]]
         [[grains]]
         material = 'wood'
         clump = 'rod'
         positions = [[0, 0, 1]]
         angular_velocity = [0, 0, 5]
         [[bodies]]
         name = 'ball'
         material = 'wood'
         shape = { type = 'sphere', center = [1, 0, 1], radius = 0.1 }
         velocity = [0, 1, 0]
         [[walls]]
         name = 'slider'
         material = 'wood'
         shape = { type = 'box', min = [0, 0, 0], max = [1, 1, 0.1] }
         motion.velocity = [2, 0, 0]
         [[walls]]
         name = 'plate'
         material = 'wood'
         shape = { type = 'orifice', center = [0.5, 0.5, 0.5], normal = [0, 0, 1], hole_diameter = 0.2 }
         until = 0.07",
        "",
    );
    let all = frames(&work);
    let (first, last) = (&all[0].1, &all[2].1);
    let members = part(&work, &last.grains[0]);
    assert_eq!(members.whole("id").unwrap(), [0, 0]);
    assert!((members.points[0].distance(members.points[1]) - 0.02).abs() < 1e-6);
    let [vx, vy, _] = members.vectors("velocity").unwrap()[0];
    // A member moves with the spin.
    assert!((vx.hypot(vy) - 0.05).abs() < 1e-3, "{vx} {vy}");
    let is_on_ball = |point: &DVec3| (point.distance(DVec3::new(1.0, 0.1, 1.0)) - 0.1).abs() < 1e-5;
    let ball = part(&work, &last.bodies).points;
    assert!(ball.len() > 100 && ball.iter().all(is_on_ball));
    let slider = part(&work, &last.walls[0].file).points;
    assert!((slider.iter().map(|point| point.x).fold(9.0, f64::min) - 0.2).abs() < 1e-6);

    assert_eq!(last.walls[1].file, None);
    let plate = part(&work, &first.walls[1].file);
    let reach = plate.points.iter().map(|p| p.distance(DVec3::splat(0.5)));
    assert!((reach.clone().fold(9.0, f64::min) - 0.1).abs() < 1e-9);
    assert!(reach.fold(0.0, f64::max) > 0.8 && matches!(plate.cells, Cells::Triangles(_)));
}

#[test]
fn a_contact_across_a_periodic_face_is_short_and_a_still_wall_is_written_once() {
    let work = ran(
        "format = 1
         duration = 0.001
         gravity = [0, 0, 0]
         solver.time_step = 0.001
         output.frame_contacts = true
         periodic = { axes = ['x'], min = [0, 0, 0], max = [1, 1, 1] }
         materials.wood = { density = 600, friction = 0.4 }
         grains = [
           { material = 'wood', radius = 0.1, positions = [[0.1, 0, 0]], velocity = [-1, 0, 0] },
           { material = 'wood', radius = 0.1, positions = [[0.9, 0, 0]], velocity = [1, 0, 0] },
         ]
         [[walls]]
         name = 'tilted'
         material = 'wood'
         shape = { type = 'box', min = [0, 0, 0], max = [0.1, 0.1, 0.1] }
         position = [0.3, 0.7, 0.9]
         rotation = { axis = [1, 2, 3], angle_deg = 37 }",
        "",
    );
    let all = frames(&work);
    let contacts = part(&work, &all[1].1.contacts[0]);
    assert!((contacts.points[0].distance(contacts.points[1]) - 0.2).abs() < 1e-3);
    let force = contacts.scalars("normal_force").unwrap()[0];
    let grains = part(&work, &all[1].1.grains[0]);
    assert!(force > 0.0 && grains.scalars("contact_force").unwrap() == [force; 2]);
    assert_eq!(all[1].1.walls[0].file.as_deref(), Some("wall0_000000.vtp"));
}

#[cfg(unix)]
#[test]
fn a_frame_that_cannot_be_written_ends_the_run_with_a_report() {
    let work = WorkFolder::new(PAIR);
    // A link that leads nowhere shows only when the folder is made.
    fs::create_dir(work.path("scene.out")).unwrap();
    std::os::unix::fs::symlink("absent/frames", work.path("scene.out/frames")).unwrap();
    let ended = work.run("cpu", "--set output.report=true");
    assert_eq!(ended.code, Some(1), "{}", ended.err);
    let page = work.read("scene.out/report.html");
    assert_contains(&page, &["The run failed", "cannot write"]);
}

#[test]
fn pictures_follow_the_colouring_the_cut_and_the_view() {
    const RED: usize = 0;
    const BLUE: usize = 2;
    let work = ran(PAIR, "");
    let counts = |flags: &str| [RED, BLUE].map(|tint| tinted(&drawn(&work, flags), tint));
    // The areas are as 9 to 25.
    let is_less = |few: usize, many: usize| (0.3..0.42).contains(&(few as f64 / many as f64));
    let [fast, slow] = counts("--view front");
    assert!(is_less(fast, slow), "{fast} and {slow}");
    for by in ["size", "force"] {
        let [large, small] = counts(&format!("--view front --color {by}"));
        assert!(is_less(small, large), "{small} and {large} by {by}");
    }
    let [second, first] = counts("--view front --color material");
    assert!(is_less(second, first), "{second} and {first}");
    assert_eq!(counts("--view front --range 0,100")[0], 0);
    assert_eq!(counts("--view front --cut y=-0.05"), [0, slow]);
    assert_eq!(counts("--view back --cut y=-0.05")[1], 0);
    let [chain, grains] = counts("--view front --chains");
    assert!(chain > 100 && grains == 0, "{chain} and {grains}");
    let whites = |flags| {
        let pixels = drawn(&work, flags);
        pixels.iter().filter(|&&pixel| pixel == [255; 3]).count()
    };
    assert!(whites("--view top --hide floor") > whites("--view top") + 10_000);
}

#[test]
fn a_wall_is_solid_or_shows_its_map_per_area() {
    const RED: usize = 0;
    const BLUE: usize = 2;
    // The slow bead stands on one of the two triangles of the box's top.
    let plane = "type = 'plane', point = [0, 0, 0], normal = [0, 0, 1] }";
    let slab = "type = 'box', min = [-0.2, -0.05, -0.02], max = [0, 0.15, 0] }\nmap = true";
    let scene = PAIR
        .replace(plane, slab)
        .replace("-0.1, 0, 0.05", "-0.1, 0.01, 0.05");
    let work = ran(&scene, "");
    let counts = |flags: &str| [RED, BLUE].map(|tint| tinted(&drawn(&work, flags), tint));
    assert!(counts("--view bottom")[1] > 500);
    assert_eq!(counts("--view bottom --walls solid")[1], 0);

    let bare = "--view top --no-grains --map pressure";
    let [loaded, idle] = counts(&format!("{bare} --walls solid"));
    assert!(
        loaded > 2000 && loaded.abs_diff(idle) < loaded / 20,
        "{loaded} and {idle}"
    );
    assert_eq!(counts(bare)[1], 0, "what bears nothing stays glass");
    // The bead's 5.1 N on 0.02 m² make 257 Pa.
    let in_range = |range: &str| counts(&format!("{bare} --walls solid --range {range}"))[0];
    assert_eq!([in_range("0,260"), in_range("250,1000")], [loaded, 0]);

    let from_table = drawn(&work, bare);
    work.run("cpu", "--set output.frame_wall_maps=true").done();
    fs::remove_file(work.path("scene.out/wall_maps.csv")).unwrap();
    assert!(drawn(&work, bare) == from_table);
}

#[test]
fn the_animation_has_every_frame_and_replaces_only_its_own_files() {
    let work = ran(PAIR, "");
    let render = |flags| work.granum(&format!("render scene.out {SMALL} {flags}"));
    render("--fps 20").done();
    let file = File::open(work.path("scene.out/pictures/animation.gif")).unwrap();
    let pictures = gif::DecodeOptions::new().read_info(file).unwrap();
    let delays = pictures.into_iter().map(|picture| picture.unwrap().delay);
    assert_eq!(Vec::from_iter(delays), [5, 5, 105]);

    work.run("cpu", "--set duration=0.01").done();
    render("").done();
    assert!(!work.path("scene.out/pictures/frame_000002.png").exists());
    work.write("scene.out/pictures/frame_000001.png", "mine");
    render("").failed(2, &["frame_000001.png", "--overwrite"]);
    assert_eq!(work.read("scene.out/pictures/frame_000001.png"), "mine");
    render("--overwrite").done();
    let replaced = fs::read(work.path("scene.out/pictures/frame_000001.png")).unwrap();
    assert!(replaced.starts_with(b"\x89PNG"));
}

#[test]
fn bad_options_and_damaged_frames_are_refused() {
    let work = ran(PAIR, "--set output.frame_contacts=false");
    for (flags, words) in [
        ("nowhere", ["nowhere", "not a folder"]),
        ("scene.out --frames 7", ["is 7", "0 to 2"]),
        ("scene.out --size 10x10", ["10x10", "240"]),
        ("scene.out --zoom 0", ["--zoom", "0.0"]),
        ("scene.out --fps nan", ["--fps", "NaN"]),
        ("scene.out --range 2,1", ["2.0,1.0", "rise"]),
        ("scene.out --hide flor", ["\"flor\"", "\"floor\""]),
        (
            "scene.out --chains",
            ["no contact forces", "frame_contacts=true"],
        ),
        ("scene.out --map wear", ["no wall", "map = true"]),
        ("scene.out --out scene.toml", ["scene.toml", "is a file"]),
    ] {
        work.granum(&format!("render {flags}")).failed(2, &words);
    }
    let name = "scene.out/frames/grains_000001.vtp";
    let whole = work.read(name);
    for (damaged, flaw) in [
        (whole[..whole.len() / 2].to_owned(), "cut short"),
        (
            whole.replacen("binary\">", "binary\">AAAA", 1),
            "\"id\" is damaged",
        ),
        (whole.replace("Float64", "Float16"), "Float16"),
        (String::new(), "not a VTK file"),
    ] {
        work.write(name, &damaged);
        work.granum("render scene.out")
            .failed(2, &["grains_000001.vtp", flaw]);
    }
    fs::remove_file(work.path(name)).unwrap();
    work.granum("render scene.out")
        .failed(2, &["cannot read", "grains_000001.vtp"]);
    assert!(!work.path("scene.out/pictures").exists());
}

#[test]
fn an_awkward_name_stays_text() {
    let work = ran(&PAIR.replace("'floor'", &format!("'{AWKWARD_NAME}'")), "");
    let escaped = "&lt;b&gt;&amp;&quot;x&quot;, =1";
    assert_contains(&work.read("scene.out/frames/frame_000000.vtm"), &[escaped]);
    assert_eq!(frames(&work)[0].1.walls[0].name, AWKWARD_NAME);
    let series = work.read("scene.out/series.csv");
    assert_contains(&series, &[",\"<b>&\"\"x\"\", =1.fz\","]);
}
