//! Going on from kept frames, and the writer's errors.

use granum_cpu::CpuWorld;
use granum_io::frames::FrameFile;
use tempfile::TempDir;

use super::*;

fn falling_bead() -> (SceneFile, CpuWorld) {
    let scene = "format = 1
        duration = 1
        materials.glass = { density = 2500, friction = 0.4 }
        grains = [{ material = 'glass', radius = 0.01, positions = [[0, 0, 0]] }]";
    let file = SceneFile::read(Path::new("bead.toml"), scene.into(), [""; 0]).unwrap();
    let world = CpuWorld::new(file.scene()).unwrap();
    (file, world)
}

fn times(folder: &TempDir) -> Vec<f64> {
    let entries = read_index(folder.path()).unwrap();
    entries.iter().map(|entry| entry.time).collect()
}

#[test]
fn later_frames_go_and_the_numbering_continues() {
    let ((file, mut world), folder) = (falling_bead(), TempDir::new().unwrap());
    let mut frames = Frames::open(&file, folder.path(), 0).unwrap();
    for _ in 0..4 {
        frames.add(&mut world).unwrap();
        frames.add(&mut world).unwrap();
        world.advance(0.015625).unwrap();
    }
    assert_eq!(frames.flush().unwrap(), 4);
    drop(frames);

    let too_many = Frames::open(&file, folder.path(), 5).err().unwrap();
    assert!(too_many.message().contains("lists 4 frames"), "{too_many}");
    let mut frames = Frames::open(&file, folder.path(), 2).unwrap();
    assert_eq!(frame_files(folder.path()).map(|(n, _)| n).max(), Some(1));
    frames.add(&mut world).unwrap();
    assert_eq!(frames.flush().unwrap(), 3);
    assert_eq!(times(&folder), [0.0, 0.015625, 0.0625]);
    assert_eq!(frame_files(folder.path()).count(), 6);
}

#[test]
fn the_writers_error_comes_back_and_its_frame_is_not_listed() {
    let ((file, mut world), folder) = (falling_bead(), TempDir::new().unwrap());
    let mut frames = Frames::open(&file, folder.path(), 0).unwrap();
    fs::create_dir(folder.path().join(FOLDER).join(FrameFile::Grains.name(1))).unwrap();
    frames.add(&mut world).unwrap();
    world.step().unwrap();
    frames.add(&mut world).unwrap();
    assert_eq!(frames.flush().unwrap_err().kind(), ErrorKind::Output);
    drop(frames);
    assert_eq!(times(&folder), [0.0]);
}
