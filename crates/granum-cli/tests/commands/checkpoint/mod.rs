//! A checkpoint continues a world or a run as if it had never stopped, or is refused with the reason.

mod damage;
mod folders;
mod runs;
mod worlds;

use std::path::{Path, PathBuf};

use granum_engine::World;
use granum_io::SceneFile;
use granum_model::{Checkpoint, Scene};

/// A fed, turning drum with a sink, and a paddle on a motor.
const DRUM: &str = include_str!("../../fixtures/format-1/scene.toml");

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/format-1")
        .join(name)
}

/// `overrides` are split at spaces.
fn scene_of(text: &str, overrides: &str) -> Scene {
    let file = SceneFile::read(
        Path::new("scene.toml"),
        text.into(),
        overrides.split_whitespace(),
    );
    file.unwrap().scene().clone()
}

fn bytes_of(checkpoint: &Checkpoint) -> Vec<u8> {
    let mut bytes = Vec::new();
    checkpoint.write_to(&mut bytes).unwrap();
    bytes
}

/// `scene`, set to continue `world` by way of a checkpoint's bytes.
fn continuing(scene: &Scene, world: &mut dyn World) -> Scene {
    let checkpoint = Checkpoint::from_bytes(bytes_of(&world.checkpoint().unwrap())).unwrap();
    assert_eq!(checkpoint.time(), world.time());
    let mut scene = scene.clone();
    scene.resume_from(&checkpoint).unwrap();
    scene
}
