//! What cannot be continued is refused with the reason, and no bytes make the library panic.

use granum_base::random;
use granum_cpu::CpuWorld;
use granum_engine::World;
use granum_model::{Checkpoint, ErrorKind, Scene};

use super::{DRUM, bytes_of, continuing, on_cpu, scene_of};
use crate::common::BEADS;

fn checkpoint_of(scene: &Scene, seconds: f64) -> Checkpoint {
    let mut world = on_cpu(scene);
    world.advance(seconds).unwrap();
    world.checkpoint().unwrap()
}

#[test]
fn every_cut_and_every_flipped_byte_is_noticed() {
    let bytes = bytes_of(&checkpoint_of(&scene_of(DRUM, ""), 0.01));
    let reason = |bytes: &[u8]| {
        let error = Checkpoint::from_bytes(bytes.to_vec()).unwrap_err();
        error.message().to_owned()
    };
    for at in (0..40).chain((40..bytes.len()).step_by(7)) {
        assert!(reason(&bytes[..at]).contains("truncated"), "cut at {at}");
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x10;
        let expected = match at {
            0..8 => "not a granum checkpoint",
            8..12 => "reads up to format 1",
            12..20 => "its header says",
            _ => "checksum",
        };
        assert!(reason(&flipped).contains(expected), "flipped at {at}");
    }
}

#[test]
fn wrong_sections_under_a_right_checksum_give_errors_or_motion() {
    let mut refused = 0;
    for (text, overrides, seconds) in [(DRUM, "", 0.2), (BEADS, "grains.0.count=8", 1.0)] {
        let scene = scene_of(text, overrides);
        let good = checkpoint_of(&scene, seconds);
        for name in ["scales", "ledger", "state", "grains", "exact"] {
            for trial in 0..150 {
                let mut bytes = good.section(name).unwrap().to_vec();
                let draw = random::bits(7, trial);
                let at = draw as usize % bytes.len();
                bytes[at] ^= 1 << (draw >> 61);
                let (mut checkpoint, mut scene) = (good.clone(), scene.clone());
                checkpoint.insert(name, bytes);
                if name == "state" {
                    checkpoint.insert("layout", vec![0; 12]);
                }
                let changed = match name {
                    "grains" => scene.take_grains_from(&checkpoint),
                    _ => scene.resume_from(&checkpoint),
                };
                let mut started = None;
                let start =
                    || started = Some(changed.and_then(|()| CpuWorld::with_threads(&scene, 1)));
                let used = allocation_counter::measure(start);
                assert!(used.bytes_max < 16 << 20, "{name}, {trial}");
                match started.unwrap() {
                    Ok(mut world) => drop((world.contacts(), world.step(), world.grains())),
                    Err(error) => {
                        let refusals = [ErrorKind::Input, ErrorKind::TooLarge];
                        assert!(refusals.contains(&error.kind()), "{error}");
                        refused += 1;
                    }
                }
            }
        }
    }
    assert!(refused > 200, "{refused}");
}

#[test]
fn a_changed_scene_is_refused_with_the_part_that_changed() {
    let checkpoint = checkpoint_of(&scene_of(DRUM, ""), 0.01);
    for (change, reason) in [
        (
            "materials.glass.friction=0.41",
            "the material \"glass\" differs",
        ),
        ("walls.drum.motion.rpm.1=31", "the wall \"drum\" differs"),
        ("grains.0.positions.0.1=0.016", "first grains differs"),
        ("sinks.drain.name=hole", "the sink \"drain\" is missing"),
        ("solver.method=pgs", "the solver differs"),
    ] {
        let error = scene_of(DRUM, change).resume_from(&checkpoint).unwrap_err();
        assert!(error.message().contains(reason), "{error}");
    }
    let scene = scene_of(DRUM, "");
    let mut later = continuing(&scene, &mut on_cpu(&scene));
    later.set_gravity([0.0; 3]).unwrap();
    let error = CpuWorld::with_threads(&later, 1).unwrap_err();
    assert!(error.message().contains("gravity differs"), "{error}");
}
