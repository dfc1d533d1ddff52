//! A device that fails, or is too small, gives an error value.

use granum_base::ErrorKind;
use granum_base::ranks::on_threads;
use granum_engine::{CompiledScene, World};
use granum_model::{Body, Grain, Joint, Material, Motor, Scene, Shape};

use crate::device::{decode, whole};
use crate::program::MOST_BINDINGS;
use crate::protocol::Array;
use crate::{Gpu, GpuWorld, Tuning, download, step, tuned, upload};

fn row_of(grains: u32) -> Scene {
    let mut scene = Scene::new();
    let glass = scene
        .add_material(Material::new("glass", 0.4).with_density(2500.0))
        .unwrap();
    for number in 0..grains {
        scene
            .add_grain(Grain::sphere(
                [0.03 * f64::from(number), 0.0, 0.0],
                0.01,
                glass,
            ))
            .unwrap();
    }
    scene
}

#[test]
fn a_lost_device_is_an_error_value() {
    let gpu = Gpu::open().unwrap();
    let mut world = GpuWorld::on(&gpu, &row_of(3)).unwrap();
    world.step().unwrap();
    let time = world.time();

    gpu.device().handle.destroy();
    let errors = [
        world.step().unwrap_err(),
        world.advance(1.0).unwrap_err(),
        world.grains().unwrap_err(),
        world.checkpoint().unwrap_err(),
        world.set_contacts(&[]).unwrap_err(),
        GpuWorld::on(&gpu, &row_of(3)).unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.kind(), ErrorKind::Device, "{error}");
        assert!(error.message().contains(gpu.adapter().name()), "{error}");
    }
    assert_eq!(world.time(), time);
}

#[test]
fn a_download_that_was_cut_short_is_an_error() {
    let gpu = Gpu::open().unwrap();
    let device = gpu.device();
    assert!(device.download(&[]).unwrap().is_empty());
    // As if the next one left the staging buffer as the first did.
    let first_mark = device.download(&[(&device.end_marks, 0..8)]).unwrap();
    (device.queue).write_buffer(&device.end_marks, 0, &first_mark.repeat(4));
    let error = device.download(&[]).unwrap_err();
    assert!(error.message().contains("the system stopped"), "{error}");
}

#[test]
fn a_submission_that_was_cut_short_is_an_error() {
    let (gpu, scene) = (
        Gpu::open().unwrap(),
        CompiledScene::new(&row_of(3)).unwrap(),
    );
    let (mut state, _) = upload::load_scene(&gpu, &scene, None, false, Tuning::default()).unwrap();
    step::submit(&mut state, |_| {});
    download::read_log(&mut state, &mut Vec::new()).unwrap();
    // As if the device had not reached the end of one more.
    state.submissions += 1;
    let error = download::read_log(&mut state, &mut Vec::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Device);
    assert!(error.message().contains("the system stopped"), "{error}");
}

#[test]
fn a_joint_and_a_motor_without_limits_send_no_infinity() {
    let mut scene = row_of(1);
    let glass = scene.material_id("glass").unwrap();
    let ball = Body::new("ball", Shape::sphere([0.0, 0.0, 1.0], 0.1), glass);
    let ball = scene.add_body(ball).unwrap();
    let hinge = Joint::revolute("hinge", ball, None, [0.0, 0.0, 1.0], [0.0, 1.0, 0.0]);
    scene
        .add_joint(hinge.with_motor(Motor::speed(1.0)))
        .unwrap();
    let (gpu, scene) = (Gpu::open().unwrap(), CompiledScene::new(&scene).unwrap());
    let (state, _) = upload::load_scene(&gpu, &scene, None, false, Tuning::default()).unwrap();
    assert!(!state.buffers.pages(Array::Coupling).is_empty());
    for &array in Array::ALL {
        for page in state.buffers.pages(array) {
            let bytes = gpu.device().download(&[whole(page)]).unwrap();
            assert!(!decode(&bytes).any(f32::is_infinite), "{array:?}");
        }
    }
}

#[test]
fn a_scene_too_large_for_the_device_is_refused() {
    let tuning = Tuning {
        binding_bytes: 4096,
        ..Tuning::default()
    };
    let gpu = Gpu::open().unwrap();
    // More pages than any adapter has bindings.
    let grains = 40 * (MOST_BINDINGS + 1);
    let error = tuned(&gpu, &row_of(grains), tuning).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::TooLarge);
    assert!(
        error.message().contains(&format!("{grains} grains")),
        "{error}"
    );
    assert!(error.help().contains("CPU backend"), "{error}");
}

#[test]
fn a_device_that_fails_on_one_rank_is_an_error_on_all() {
    let (sound, doomed) = (Gpu::open().unwrap(), Gpu::open().unwrap());
    let outcomes = on_threads(3, |ranks| {
        let is_doomed = ranks.rank() == 1;
        let gpu = if is_doomed { &doomed } else { &sound };
        let cramped = Tuning {
            binding_bytes: if is_doomed { 1024 } else { 1 << 27 },
            ..Tuning::default()
        };
        let large = row_of(40 * (MOST_BINDINGS + 1)).share_of(ranks.clone());
        let refusal = tuned(gpu, &large, cramped).unwrap_err();

        let mut world = GpuWorld::on(gpu, &row_of(6).share_of(ranks)).unwrap();
        world.step().unwrap();
        let time = world.time();
        if is_doomed {
            gpu.device().handle.destroy();
        }
        let errors = [world.step().unwrap_err(), world.advance(1.0).unwrap_err()];
        assert_eq!(world.time(), time);
        (refusal, errors)
    });
    for (refusal, errors) in &outcomes {
        assert_eq!(refusal.kind(), ErrorKind::TooLarge, "{refusal}");
        for error in errors {
            assert_eq!(error.kind(), ErrorKind::Device, "{error}");
            assert_eq!(error.message(), outcomes[1].1[0].message());
        }
    }
}

#[test]
fn an_adapter_is_chosen_by_its_index() {
    for (index, adapter) in Gpu::adapters().iter().enumerate() {
        let gpu = Gpu::open_named(&index.to_string()).unwrap();
        let opened = gpu.adapter();
        assert_eq!(
            (opened.name(), opened.api()),
            (adapter.name(), adapter.api())
        );
    }
}

#[test]
fn an_unknown_adapter_name_lists_the_known() {
    let error = Gpu::open_named("abacus").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoAdapter);
    assert!(error.help().contains(Gpu::adapters()[0].name()), "{error}");
}
