//! A run that ranks share leaves the folder of a serial one, and its checkpoint goes on on any
//! number of them. The ranks are threads here.

use std::collections::BTreeSet;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use glam::DVec3;
use granum_base::Ranks;
use granum_base::ranks::on_threads;
use granum_cpu::CpuWorld;
use granum_engine::World;
use granum_io::frames::{Blocks, Cells, PolyData, frame_files};
use granum_io::{SceneFile, read_checkpoint_share};
use granum_model::{ErrorKind, Grain, Result};
use granum_run::{Run, Status, Summary};
use tempfile::TempDir;

use crate::common::{go_on, stop_if, summary};
use crate::results::SCENE;

/// Two layers of beads rest in a periodic cell. Each upper bead lies on three, and needs them all. On
/// four, the order of the sweeps would decide which contacts carry load.
const BED: &str = "format = 1
duration = 0.008
solver = { friction_law = 'relaxed', tolerance = 1e-6, time_step = 0.002 }
materials.glass = { density = 2500, friction = 0.4 }
periodic = { axes = ['x', 'y'], min = [0, 0, 0], max = [0.15, 0.125, 0] }
grains = [{ material = 'glass', radius = 0.01, file = 'grains.csv' }]
[[walls]]
name = 'floor'
material = 'glass'
shape = { type = 'box', min = [-1, -1.1, -1], max = [1, 1, 0] }
map = true
[output]
series_interval = 0.004
contact_interval = 0.008
frame_interval = 0.008
frame_contacts = true
frame_dump = true
report = false
";

/// More beads than a piece of a checkpoint holds fly past a probe, and never touch. The first layer
/// is removed for good, and the second waits for an inserter that starts late.
const RAIN: &str = "format = 1
duration = 0.04
gravity = [0, 0, 0]
solver.time_step = 0.005
materials.glass = { density = 2500, friction = 0.4 }
grains = [{ material = 'glass', radius = 0.01, file = 'grains.csv', velocity = [0, 0, -1] }]
probes = [{ name = 'gate', type = 'flow', point = [0, 0, 0.092], normal = [0, 0, -1] }]
sinks = [
    { name = 'end', region = { min = [-1, -1, -1], max = [2, 2, -0.002] } },
    { name = 'loop', region = { min = [-1, -1, 0.02], max = [0.02, 2, 0.048] }, return_to = 'feed' },
]
output = { series_interval = 0.01, frame_interval = 0, report = false }
[[inserters]]
name = 'feed'
material = 'glass'
radius = 0.01
region = { min = [0, 0, 2], max = [1, 1, 3] }
from = 0.025
";

#[derive(Clone, Copy)]
enum Start<'a> {
    Anew,
    Resume,
    From(&'a Path),
}

/// A scene with its grain file, and its results in `out`.
struct WorkFolder(TempDir);

impl WorkFolder {
    fn new(scene: &str, [nx, ny, nz]: [u32; 3], center: impl Fn(DVec3) -> DVec3) -> Self {
        let work = Self(TempDir::new().unwrap());
        let rows = (0..nx * ny * nz).map(|n| {
            let at = center([n % nx, n / nx % ny, n / nx / ny].map(f64::from).into());
            format!("{},{},{}\n", at.x, at.y, at.z)
        });
        let table = format!("x,y,z\n{}", String::from_iter(rows));
        fs::write(work.0.path().join("grains.csv"), table).unwrap();
        fs::write(work.0.path().join("scene.toml"), scene).unwrap();
        work
    }

    fn bed() -> Self {
        // The centre of the circle through three neighbours, from the first of them.
        let hollow = DVec3::new(0.0125, 0.0095, 0.0);
        let upper = hollow.with_z((0.02f64.powi(2) - hollow.length_squared()).sqrt());
        Self::new(BED, [6, 5, 2], |n| {
            let lower = DVec3::new(0.025 * n.x + 0.01 * n.y, 0.025 * n.y, 0.0);
            let center = lower + n.z * upper + DVec3::new(0.006, 0.006, 0.01);
            center.with_x(center.x % 0.15)
        })
    }

    fn rain() -> Self {
        Self::new(RAIN, [20, 20, 12], |n| 0.05 * n)
    }

    fn out(&self, name: &str) -> PathBuf {
        self.0.path().join("out").join(name)
    }

    fn load(&self, ranks: &Ranks, overrides: &str) -> Result<SceneFile> {
        let path = self.0.path().join("scene.toml");
        SceneFile::load_shared(&path, overrides.split_whitespace(), ranks)
    }

    /// What `granum run` does on one rank.
    fn run_on(
        &self,
        ranks: &Ranks,
        (start, overrides): (Start, &str),
        progress: impl FnMut(&Summary) -> ControlFlow<()>,
    ) -> Result<Summary> {
        let mut file = self.load(ranks, overrides)?;
        if let Start::From(path) = start {
            file.take_grains_from(&read_checkpoint_share(path, ranks)?)?;
        }
        let (scene, run) = if let Start::Resume = start {
            let checkpoint = read_checkpoint_share(&self.out("checkpoint"), ranks)?;
            let scene = file.resumed_scene(&checkpoint)?;
            (scene, Run::resuming(&file, self.out(""), &checkpoint)?)
        } else {
            (file.scene().clone(), Run::new(&file, self.out(""))?)
        };
        run.execute(&mut CpuWorld::with_threads(&scene, 1)?, progress)
    }

    /// The outcome, which must be that of every rank.
    fn run(&self, count: usize, start: Start, overrides: &str) -> Result<Summary> {
        let mut all = on_threads(count, |ranks| {
            self.run_on(&ranks, (start, overrides), go_on)
        });
        let told = |outcome: &Result<Summary>| outcome.clone().map(|s| (s.status(), s.warnings()));
        assert!(all.iter().all(|outcome| told(outcome) == told(&all[0])));
        all.remove(0)
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.out(name)).unwrap()
    }

    /// A cell that is no number counts as −1.
    fn table(&self, name: &str) -> Vec<Vec<f64>> {
        let text = fs::read_to_string(self.out(name)).unwrap();
        let row = |line: &str| line.split(',').map(|c| c.parse().unwrap_or(-1.0)).collect();
        text.lines().skip(1).map(row).collect()
    }

    /// Its grains and contacts.
    fn frame(&self, number: usize) -> (PolyData, Option<PolyData>) {
        let blocks = Blocks::read(&self.out(&format!("frames/frame_{number:06}.vtm"))).unwrap();
        let [grains, contacts] = [blocks.grains, blocks.contacts].map(|pieces| {
            let names = pieces.into_iter().flatten();
            PolyData::read_pieces(names.map(|name| self.out("frames").join(name))).unwrap()
        });
        (grains.unwrap(), contacts)
    }

    fn files(&self) -> BTreeSet<String> {
        let top = fs::read_dir(self.out("")).unwrap();
        let paths = (top.map(|entry| entry.unwrap().path()))
            .chain(frame_files(&self.out("")).map(|(_, path)| path));
        let names = paths.map(|path| path.file_name().unwrap().display().to_string());
        // Ranks write a frame's grains and contacts in pieces, which a `.pvtp` file lists.
        let is_piece = |name: &String| {
            let part = name.split('_').next().unwrap();
            !part.starts_with("wall") && part.ends_with(|end: char| end.is_ascii_digit())
        };
        (names
            .filter(|name| !is_piece(name))
            .map(|name| name.replace(".pvtp", ".vtp")))
        .collect()
    }
}

/// To `tolerance` times the larger of 1 and the value.
#[track_caller]
fn assert_alike(serial: &WorkFolder, shared: &WorkFolder, name: &str, tolerance: f64) {
    let [expected, found] = [serial, shared].map(|work| work.table(name));
    assert!(!expected.is_empty(), "{name}");
    assert_eq!(expected.len(), found.len(), "{name}");
    for (row, other) in expected.iter().zip(&found) {
        let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * a.abs().max(1.0);
        let are_near = row.iter().zip(other).all(is_near);
        assert!(are_near, "{name}: {row:?} {other:?}");
    }
}

#[test]
fn three_ranks_write_the_files_of_one_process() {
    let [serial, shared] = [1, 3].map(|count| {
        let work = WorkFolder::bed();
        work.run(count, Start::Anew, "").unwrap();
        assert_eq!(summary(&work.out(""))["ranks"], count);
        work
    });
    assert_eq!(serial.files(), shared.files());
    let dump = "frames/grains_000000.dump";
    assert!(serial.bytes(dump) == shared.bytes(dump));
    let [whole, pieces] = [&serial, &shared].map(|work| work.frame(0).0);
    assert_eq!(pieces.points.len(), 60);
    for (&id, &point) in pieces.whole("id").unwrap().iter().zip(&pieces.points) {
        assert_eq!(point, whole.points[id as usize]);
    }
    for name in ["final.csv", "series.csv", "wall_maps.csv"] {
        assert_alike(&serial, &shared, name, 1e-3);
    }
    // Each upper bead rests on three, and each lower one on the floor.
    let pairs = |work: &WorkFolder| {
        let rows = work.table("contacts.csv").into_iter();
        Vec::from_iter(rows.map(|row| [row[1], row[2]].map(|id| id as i32)))
    };
    let listed = pairs(&shared);
    assert_eq!((listed.len(), &listed), (120, &pairs(&serial)));

    let (grains, lines) = shared.frame(1);
    let lines = lines.unwrap();
    let in_turn = (0..120).map(|line| [2 * line, 2 * line + 1]);
    assert_eq!(lines.cells, Cells::Lines(in_turn.collect()));
    let place_of = |id| {
        grains
            .whole("id")
            .unwrap()
            .iter()
            .position(|&own| own == id)
    };
    let mut loads = [0.0; 60];
    let mut drawn = Vec::new();
    for line in 0..120 {
        let ids = ["id1", "id2"].map(|name| lines.whole(name).unwrap()[line]);
        let [start, end] = [0, 1].map(|end| lines.points[2 * line + end]);
        assert_eq!(start, grains.points[place_of(ids[0]).unwrap()]);
        let length = if ids[1] < 0 { 0.01 } else { 0.02 };
        assert!((start.distance(end) - length).abs() < 1e-5, "{ids:?}");
        for place in ids.into_iter().filter_map(place_of) {
            loads[place] += lines.scalars("normal_force").unwrap()[line];
        }
        drawn.push(ids);
    }
    assert_eq!(BTreeSet::from_iter(drawn), BTreeSet::from_iter(listed));
    for (sum, stated) in loads.iter().zip(grains.scalars("contact_force").unwrap()) {
        assert!((sum / stated - 1.0).abs() < 1e-5, "{sum} {stated}");
    }
}

#[test]
fn ranks_without_grains_take_part_and_any_rank_can_stop_the_run() {
    let [serial, shared] = [(); 2].map(|()| WorkFolder::new(SCENE, [0; 3], |n| n));
    serial.run(1, Start::Anew, "").unwrap();
    let stopped = on_threads(4, |ranks| {
        let progress = |so_far: &Summary| stop_if(ranks.rank() == 3 && so_far.time() > 0.03);
        shared.run_on(&ranks, (Start::Anew, ""), progress)
    });
    (stopped.into_iter()).for_each(|end| assert_eq!(end.unwrap().status(), Status::Interrupted));
    let resumed = shared.run(3, Start::Resume, "").unwrap();
    assert!(resumed.warnings()[0].contains("written by 4 ranks"));
    assert_eq!(serial.files(), shared.files());
    assert_alike(&serial, &shared, "final.csv", 1e-5);
    assert_alike(&serial, &shared, "series.csv", 1e-4);
}

#[test]
fn a_checkpoint_in_pieces_goes_on_on_any_number_of_ranks() {
    let [straight, serial, shared] = [(); 3].map(|()| WorkFolder::rain());
    straight.run(1, Start::Anew, "").unwrap();
    let books = summary(&straight.out(""));
    assert_eq!([&books["grains"], &books["grains_removed"]], [4400, 420]);

    let stop = |so_far: &Summary| stop_if(so_far.time() > 0.015);
    (serial.run_on(&Ranks::default(), (Start::Anew, ""), stop)).unwrap();
    assert_eq!(summary(&serial.out(""))["grains"], 4380);
    let resumed = serial.run(1, Start::Resume, "").unwrap();
    assert_eq!(resumed.warnings(), [""; 0]);
    for name in ["final.csv", "series.csv"] {
        assert!(serial.bytes(name) == straight.bytes(name), "{name}");
    }

    shared.run(1, Start::Anew, "duration=0.01").unwrap();
    for (count, duration, reason) in [
        (3, 0.02, "by one process, not by 3 ranks"),
        (2, 0.03, "by 3 ranks"),
        (1, 0.04, "by 2 ranks"),
    ] {
        let resumed = shared.run(count, Start::Resume, &format!("duration={duration}"));
        let warnings = resumed.unwrap().warnings().concat();
        assert!(warnings.contains(reason), "{warnings}");
    }
    assert_alike(&straight, &shared, "final.csv", 1e-9);
    assert_alike(&straight, &shared, "series.csv", 1e-6);
}

#[test]
fn a_rank_holds_only_its_share_of_a_checkpoints_grains_and_keeps_it_as_the_origin() {
    let first = WorkFolder::rain();
    first.run(2, Start::Anew, "duration=0.01").unwrap();
    let path = first.out("checkpoint");
    let grains = |ranks: Ranks| {
        let mut file = first.load(&ranks, "").unwrap();
        (file.take_grains_from(&read_checkpoint_share(&path, &ranks).unwrap())).unwrap();
        file.scene().grains().to_vec()
    };
    let (whole, shares) = (grains(Ranks::default()), on_threads(3, grains));
    assert!(shares.iter().all(|share| share.len() < whole.len() / 2));
    let mut joined = shares.concat();
    joined.sort_by_key(Grain::id);
    assert!(whole.len() == 4380 && joined == whole);

    let second = WorkFolder::rain();
    second.run(3, Start::From(&path), "duration=0.01").unwrap();
    fs::remove_file(&path).unwrap();
    let resumed = second.run(2, Start::Resume, "duration=0.02");
    assert_eq!(resumed.unwrap().status(), Status::Done);
}

#[test]
fn a_checkpoint_keeps_the_impulses_of_contacts_between_ranks() {
    let work = WorkFolder::bed();
    // So few sweeps hold the bed only with the impulses of the steps before.
    let hasty = "solver.max_iterations=2 duration=0.4";
    work.run(3, Start::Anew, hasty).unwrap();
    let energies = on_threads(2, |ranks| {
        let mut file = work.load(&ranks, hasty).unwrap();
        let checkpoint = read_checkpoint_share(&work.out("checkpoint"), &ranks).unwrap();
        let resumed = file.resumed_scene(&checkpoint).unwrap();
        [resumed, file.scene().clone()].map(|scene| {
            let mut world = CpuWorld::with_threads(&scene, 1).unwrap();
            world.step().unwrap().kinetic_energy()
        })
    });
    let [warm, cold] = energies[0];
    assert!(warm < 1e-3 * cold, "{warm} {cold}");
}

#[test]
fn every_rank_gets_the_error_of_a_file_that_one_cannot_write() {
    // One cannot be opened, and the other fails half-way.
    let obstacles: &[fn(PathBuf) -> std::io::Result<()>] = &[
        fs::create_dir,
        #[cfg(target_os = "linux")]
        |path| std::os::unix::fs::symlink("/dev/full", path),
    ];
    for name in [
        "checkpoint",
        "summary.json",
        "frames.pvd",
        "frames/grains1_000001.vtp",
        "frames/grains_000001.pvtp",
        "frames/contacts0_000001.vtp",
        "frames/grains_000001.dump",
        "frames/frame_000001.vtm",
        "final.csv",
        "wall_maps.csv",
    ] {
        // A checkpoint replaces a link.
        let count = if name == "checkpoint" { 1 } else { 2 };
        for obstacle in obstacles.iter().take(count) {
            let work = WorkFolder::bed();
            let errors = on_threads(2, |ranks| {
                let progress = |_: &Summary| {
                    if ranks.is_first() {
                        fs::remove_file(work.out(name)).ok();
                        obstacle(work.out(name)).ok();
                    }
                    ControlFlow::Continue(())
                };
                let start = (Start::Anew, "solver.tolerance=0.1");
                work.run_on(&ranks, start, progress).unwrap_err()
            });
            assert_eq!(errors[0].kind(), ErrorKind::Output);
            assert_eq!(errors[0], errors[1]);
            assert!(errors[1].message().contains(name), "{}", errors[1]);
        }
    }
}

#[test]
fn every_rank_refuses_a_used_folder_and_a_damaged_checkpoint() {
    let work = WorkFolder::bed();
    let loose = "solver.tolerance=0.1";
    work.run(2, Start::Anew, loose).unwrap();
    let refusal = |start, more: &str| {
        let error = work.run(3, start, &format!("{loose} {more}")).unwrap_err();
        error.message().to_owned()
    };
    assert!(refusal(Start::Anew, "").contains("from an earlier run"));
    assert!(refusal(Start::Resume, "grains.0.radius=0.009").contains("has changed"));
    fs::remove_file(work.out("series.csv")).unwrap();
    assert!(refusal(Start::Resume, "").contains("series.csv is missing"));
    // Each rank checks a third of the bytes.
    let good = work.bytes("checkpoint");
    for sixth in [1, 3, 5] {
        let mut bytes = good.clone();
        bytes[sixth * good.len() / 6] ^= 1;
        fs::write(work.out("checkpoint"), bytes).unwrap();
        assert!(refusal(Start::Resume, "").contains("checksum"));
    }
}

#[test]
fn a_large_frame_is_left_out_of_the_report_of_several_ranks() {
    let work = WorkFolder::new(SCENE, [0; 3], |n| n);
    let brief = "duration=0.001 output.frame_interval=1 output.report=true";
    work.run(2, Start::Anew, brief).unwrap();
    let page = || String::from_utf8(work.bytes("report.html")).unwrap();
    assert!(page().contains("image/png"));
    let frame = fs::File::create(work.out("frames/grains0_000001.vtp")).unwrap();
    frame.set_len(5_000_000).unwrap();
    granum_render::write_report(&work.out("")).unwrap();
    assert!(page().contains("a whole frame of 5.0 MB") && !page().contains("image/png"));
}

/// A row of beads on a floor, with 2000 for each rank. It is read, stepped and written in every form.
#[test]
fn what_the_first_rank_sends_and_holds_is_bound_by_its_share() {
    let scene = BED
        .replace("periodic =", "# periodic =")
        .replace("[1, 1, 0]", "[99, 1, 0]");
    let [two, four, eight] = [2, 4, 8].map(|count| {
        let work = WorkFolder::new(&scene, [500 * count, 4, 1], |n| 0.02 * n + 0.01);
        let costs = on_threads(count as usize, |ranks| {
            let run = || drop(work.run_on(&ranks, (Start::Anew, ""), go_on).unwrap());
            let held = allocation_counter::measure(run).bytes_max;
            // A rank's part of a file is in the order of ids. Of that part, one in `count` grains is
            // its own and need not travel.
            let travelling = |bytes| bytes * u64::from(count) / u64::from(count - 1);
            let [sent, received] = ranks.traffic().map(travelling);
            [sent, received, held]
        });
        costs[0]
    });
    for more in [four, eight] {
        for (among_two, among_more) in two.into_iter().zip(more) {
            assert!(among_more < among_two * 11 / 10, "{two:?} {more:?}");
        }
    }
}
