//! A folder of results survives refusals, a loss of power, a hang-up and a move.

use std::collections::BTreeMap;
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use granum_base::random;
use granum_io::{SceneFile, read_checkpoint};
use granum_run::Run;

use super::runs::{assert_same_results, busy_drum, files};
use super::{RUN, load, on_cpu, run_on_one_thread};
use crate::common::{BEADS, CommandOutput, WorkFolder};

type Files = BTreeMap<String, Vec<u8>>;

fn lay_out(folder: &Path, files: &Files) {
    fs::remove_dir_all(folder).ok();
    for (name, bytes) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

/// Runs the study over whatever `folder` holds, and returns its files at each pause and at the end.
fn watch(work: &WorkFolder, folder: &Path) -> Vec<Files> {
    let file = load(work);
    let (mut world, mut seen) = (on_cpu(file.scene()), Vec::new());
    let look = |_: &_| {
        seen.push(files(folder));
        ControlFlow::Continue(())
    };
    let run = Run::overwriting(&file, folder).unwrap();
    run.execute(&mut world, look).unwrap();
    seen.push(files(folder));
    seen
}

/// What a loss of power could leave between two checkpoints. All that is in `synced` is on the
/// disk, and any part of what `later` has more.
fn states_between(synced: &Files, later: &Files) -> Vec<Files> {
    let mut later = later.clone();
    later.insert("checkpoint".into(), synced["checkpoint"].clone());
    let mut states = vec![synced.clone(), later.clone()];
    for (name, bytes) in &later {
        let before = synced.get(name);
        if before == Some(bytes) {
            continue;
        }
        let mut versions = vec![before.cloned()];
        if ["series.csv", "contacts.csv"].contains(&name.as_str()) {
            // These grow in place. A disk may have the new length without the new bytes.
            let kept = before.map_or(0, Vec::len);
            let zeros = [&bytes[..kept], &vec![0; bytes.len() - kept]].concat();
            versions.extend([bytes[..kept.midpoint(bytes.len())].to_vec(), zeros].map(Some));
        }
        states.extend(versions.into_iter().map(|version| {
            let mut state = later.clone();
            state.remove(name);
            state.extend(version.map(|bytes| (name.clone(), bytes)));
            state
        }));
    }
    states
}

#[test]
fn every_state_that_a_loss_of_power_could_leave_resumes() {
    let work = busy_drum(0.1);
    let scene = work.read("scene.toml") + "problem_times = [0.05, 0.15]\n";
    let duration = scene.lines().find(|line| line.starts_with("duration"));
    let scene = scene.replace(duration.unwrap(), "duration = 0.25");
    work.write("scene.toml", &scene);
    let seen = watch(&work, &work.path("straight"));
    let stretches = Vec::from_iter(seen.chunk_by(|a, b| a["checkpoint"] == b["checkpoint"]));
    assert_eq!(stretches.len(), 4);
    let mut states = Vec::new();
    for (number, stretch) in stretches.iter().enumerate() {
        let mut synced = stretch[0].clone();
        let later = &stretches.get(number + 1).unwrap_or(stretch)[0];
        // These come after the first checkpoint, and those after the last.
        match number {
            0 => synced.retain(|name, _| name == "checkpoint" || name == "granum-files.txt"),
            3 => {
                let closing = ["final.csv", "wall_maps.csv", "report.html"];
                synced.retain(|name, _| !closing.contains(&name.as_str()));
                synced.insert("summary.json".into(), seen[0]["summary.json"].clone());
            }
            _ => {}
        }
        states.extend(states_between(&synced, later));
    }
    // While it overwrites, the folder has the new checkpoint and any of the earlier results.
    let mut overwritten = seen[seen.len() - 1].clone();
    overwritten.insert("checkpoint".into(), seen[0]["checkpoint"].clone());
    states.push(overwritten);
    assert!(states.len() > 40, "{}", states.len());

    let (mut file, out) = (load(&work), work.path("cut"));
    for state in states {
        lay_out(&out, &state);
        let checkpoint = read_checkpoint(out.join("checkpoint")).unwrap();
        let mut world = on_cpu(&file.resumed_scene(&checkpoint).unwrap());
        let run = Run::resuming(&file, &out, &checkpoint).unwrap();
        run.execute(&mut world, |_| ControlFlow::Continue(()))
            .unwrap();
        assert_same_results(&work, "straight", "cut");
    }
}

#[test]
fn a_refusal_changes_nothing() {
    let work = WorkFolder::new(BEADS);
    work.granum(RUN).done();
    work.write("scene.out/contacts.csv", "name,telephone\n");
    work.write("scene.out/problems", "mine");
    let before = files(&work.path("scene.out"));
    for (flags, cause) in [
        ("--overwrite --set duration=1e10", "duration"),
        ("--resume --set duration=1e10", "duration"),
        (
            "--overwrite --set output.contact_interval=0.1",
            "contacts.csv is in the way",
        ),
        (
            "--overwrite --set output.problem_times=[0]",
            "problems is a file",
        ),
        ("--overwrite --from absent", "absent"),
    ] {
        run_on_one_thread(&work, flags).failed(2, &[cause]);
        assert!(files(&work.path("scene.out")) == before, "{flags}");
    }
}

#[test]
fn overwriting_removes_only_what_a_run_recorded() {
    for has_list in [true, false] {
        let work = WorkFolder::new(BEADS);
        work.write("report.html", "a site visit");
        let run = |flags: &str| work.granum(&format!("{RUN} --out . --overwrite {flags}"));
        run("").failed(2, &["report.html is in the way"]);
        run("--set output.report=false --set output.contact_interval=0.1").done();
        work.write("wall_maps.csv", "mine");
        let hidden = [
            ".checkpoint.x7KqPa",
            "frames/.grains_000001.vtp.x7KqPa",
            ".checkpoint.backup",
        ];
        hidden.iter().for_each(|name| work.write(name, ""));
        let list = work.read("granum-files.txt") + "scene.files/../scene.toml\nscene.toml\n";
        match has_list {
            true => work.write("granum-files.txt", &list),
            false => fs::remove_file(work.path("granum-files.txt")).unwrap(),
        }
        run("--set output.report=false --set output.frame_interval=0").done();
        let left = [
            "checkpoint",
            "final.csv",
            "granum-files.txt",
            "report.html",
            "scene.resolved.toml",
            "scene.toml",
            "series.csv",
            "summary.json",
            "wall_maps.csv",
        ];
        assert_eq!(Vec::from_iter(files(&work.path("")).keys()), left);
        assert_eq!(work.read("report.html"), "a site visit");
        let exist = hidden.map(|name| work.path(name).exists());
        assert_eq!(exist, [false, false, true]);
    }
}

#[test]
fn a_folder_that_was_sent_on_reruns_and_resumes() {
    let mesh = "[[walls]]\nname = 'lid'\nmaterial = 'glass'\nshape = { type = 'mesh', file = 'lid.obj' }\n";
    let bead = "[[grains]]\nmaterial = 'glass'\nfile = 'bead.txt'\n";
    let work = WorkFolder::new(&format!("{BEADS}{mesh}{bead}"));
    work.write("lid.obj", "v 0 0 0.2\nv 1 0 0.2\nv 0 1 0.2\nf 1 2 3\n");
    // Without a header it gives a warning, which names it.
    work.write("bead.txt", "0.05 0.05 0.25 0.01\n");
    let home = work.path("").display().to_string();
    let run = format!(
        "run {home}scene.toml --backend cpu --threads 1 --set output.frame_interval=0 --out {home}"
    );
    let again = format!("branch --from {home}first/checkpoint --overwrite");
    for rest in ["first", "branch", &again] {
        work.granum(&format!("{run}{rest}")).done();
    }
    let sent = files(&work.path("branch"));
    for (name, bytes) in &sent {
        let text = String::from_utf8_lossy(bytes);
        assert!(!text.contains(home.trim_end_matches('/')), "{name}");
    }
    drop(work);

    let work = WorkFolder::new("");
    lay_out(&work.path("received"), &sent);
    let run = "run received/scene.resolved.toml --backend cpu --threads 1 --out";
    for flags in ["again", "received --resume", "received --overwrite"] {
        work.granum(&format!("{run} {flags}")).done();
        let found = files(&work.path(flags.split(' ').next().unwrap()));
        for name in [
            "final.csv",
            "series.csv",
            "scene.resolved.toml",
            "scene.files/lid.obj",
        ] {
            assert!(found[name] == sent[name], "{name} after {flags}");
        }
    }
    work.granum(&format!("{run} received --resume --set duration=0.2"))
        .done();
}

#[test]
fn a_scene_starts_from_a_frame_with_its_materials_and_fixed_grains() {
    let steel = "[materials.steel]\ndensity = 7800\nfriction = 0.2\n";
    let peg = "[[grains]]\nmaterial = 'steel'\nradius = 0.01\nfixed = true\npositions = [[0.05, 0.05, 0.2]]\n";
    let work = WorkFolder::new(&format!("{BEADS}{steel}{peg}"));
    run_on_one_thread(&work, "--set output.frame_interval=1").done();
    let load = |file: &str| {
        let entry = format!("grains=[{{ file = 'scene.out/{file}' }}]");
        SceneFile::load_with(work.path("scene.toml"), [entry]).unwrap()
    };
    let (frame, table) = (load("frames/grains_000001.vtp"), load("final.csv"));
    assert_eq!(frame.scene().grains().len(), 151);
    assert_eq!(frame.warnings(), [""; 0]);
    for (a, b) in frame.scene().grains().iter().zip(table.scene().grains()) {
        let [found, expected] = [a, b].map(|g| (g.position(), g.material(), g.is_fixed()));
        assert_eq!(found, expected);
        assert!(a.velocity().distance(b.velocity()) < 1e-6);
        assert!((a.radius() - b.radius()).abs() < 1e-8);
        assert!(a.angular_velocity().distance(b.angular_velocity()) < 1e-4);
    }
}

#[test]
fn a_damaged_folder_gives_a_report_or_an_error() {
    let work = WorkFolder::new(BEADS);
    let flags = "--set output.frame_interval=0 --set output.series_interval=0.05";
    run_on_one_thread(&work, flags).done();
    let (out, good) = (work.path("scene.out"), files(&work.path("scene.out")));
    let file = load(&work);
    for name in [
        "series.csv",
        "summary.json",
        "scene.resolved.toml",
        "granum-files.txt",
    ] {
        for trial in 0..60 {
            let (mut bytes, draw) = (good[name].clone(), random::bits(3, trial) as usize);
            let pieces = ["\"", ",", "\n", "e308", "nan", "-", "\0", "99999999999"];
            let at = draw % bytes.len();
            bytes.splice(at..at + 1, pieces[draw / 4096 % pieces.len()].bytes());
            bytes.truncate(if trial % 4 == 0 { at } else { usize::MAX });
            fs::write(out.join(name), bytes).unwrap();
            let used = allocation_counter::measure(|| {
                let reported = granum_render::write_report(&out).err();
                let refused = Run::overwriting(&file, &out).err();
                for error in reported.iter().chain(&refused) {
                    assert!(!error.help().is_empty(), "{error}");
                }
            });
            assert!(used.bytes_max < 4 << 20, "{name}, {trial}: {used:?}");
        }
        fs::write(out.join(name), &good[name]).unwrap();
    }
}

#[cfg(unix)]
#[test]
fn a_hang_up_stops_a_run_with_a_checkpoint_unless_it_is_ignored() {
    use super::{checkpoint_time, series_lines, spawn_quietly};
    use crate::helpers::send_signal;

    // Under `nohup` children would inherit that it is ignored. With a handler they get the default.
    let always = std::sync::Arc::new(true.into());
    signal_hook::flag::register_conditional_default(libc::SIGHUP, always).unwrap();
    for (first, code) in [("true", 129), ("trap '' HUP", 143)] {
        let work = WorkFolder::new(BEADS);
        let endless = format!(
            "{RUN} --set duration=1e5 --set output.series_interval=0.01 --set output.report=false"
        );
        let mut child = spawn_quietly(work.in_shell(first, &endless));
        // Whichever signal it heeds first gives the exit code.
        for signal in ["HUP", "TERM"] {
            let enough = series_lines(&work) + 100;
            while series_lines(&work) < enough && child.try_wait().unwrap().is_none() {
                std::thread::sleep(std::time::Duration::from_millis(2));
            }
            if child.try_wait().unwrap().is_none() {
                send_signal(&child, signal);
            }
        }
        assert_eq!(child.wait().unwrap().code(), Some(code));
        let (time, summary) = (checkpoint_time(&work), work.summary());
        assert_eq!(summary["status"], "interrupted", "{summary}");
        assert!(summary["time"] == time && time > 0.0, "{summary}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_is_an_error() {
    let work = WorkFolder::new(BEADS);
    let capped = |flags: &str| {
        CommandOutput::of(&mut work.in_shell("ulimit -v 300000", &format!("{RUN} {flags}")))
    };
    capped("--set grains.0.count=2000000 --set grains.0.radius=1e-4")
        .failed(2, &["memory", "limited to 292 MiB"]);
    // No estimate foresees a file that is held as a whole.
    work.write("huge.ply", "ply\n");
    let huge = fs::File::options().write(true).open(work.path("huge.ply"));
    huge.unwrap().set_len(1 << 30).unwrap();
    capped("--set walls.bin.shape={type=\\\"mesh\\\",file=\\\"huge.ply\\\"}")
        .failed(1, &["no more memory"]);
    assert!(!work.path("scene.out").exists());
}

#[test]
fn the_estimate_of_memory_counts_meshes_and_bodies() {
    let work = WorkFolder::new(BEADS);
    let estimate = |more: &str| {
        work.write("scene.toml", &format!("{BEADS}{more}"));
        let found = work.granum("check scene.toml --json").json();
        found["memory_bytes"]["cpu"].as_u64().unwrap()
    };
    let (plain, faces) = (estimate(""), "f 1 2 3\n".repeat(1000));
    work.write("a.obj", &format!("v 0 0 1\nv 1 0 1\nv 0 1 1\n{faces}"));
    let mesh =
        "[[walls]]\nname = 'a'\nmaterial = 'glass'\nshape = { type = 'mesh', file = 'a.obj' }\n";
    // A triangle's corners alone take 72 bytes.
    assert!(estimate(mesh) > plain + 72_000);
    let body = "[[bodies]]\nname = 'b'\nmaterial = 'glass'\nshape = { type = 'sphere', center = [0, 0, 1], radius = 0.1 }\n";
    assert!(estimate(body) > plain);
}
