//! A device that fails, or is too small, gives an error value.

use granum_base::ErrorKind;
use granum_base::ranks::on_threads;
use granum_engine::World;
use granum_model::{Grain, Material, Scene};

use crate::program::MOST_BINDINGS;
use crate::{Gpu, GpuWorld, Tuning, tuned};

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
fn an_unknown_adapter_name_lists_the_known() {
    let error = Gpu::open_named("abacus").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoAdapter);
    assert!(error.help().contains(Gpu::adapters()[0].name()), "{error}");
}
