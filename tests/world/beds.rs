//! Whole beds, by their bulk measures.

use granum::{CpuWorld, DVec3, GpuWorld, Grain, Method, Scene, Shape, Solver, Wall, World};
use granum_run::settle::{self, PITCH, Quality, Score};

use crate::common::*;

/// Runs `settle` on a lattice `side` wide that starts at `corner`, and checks all but the score.
fn settled(world: &mut dyn World, scene: &Scene, side: usize, corner: DVec3) -> Score {
    let end = world.time() + 1.0;
    let mut report = world.advance_toward(end, end - 0.1).unwrap();
    let resting = world.advance_toward(end, end).unwrap();
    report.merge(&resting);
    assert_eq!(report.warnings(), []);
    assert!(report.peak_overlap() <= 0.01, "{report:?}");
    let force = resting.wall_load(scene.wall_id("bin").unwrap()).force;
    assert_close(force, -weight(scene) * DVec3::Z, 0.005 * weight(scene));
    let score = score_at(corner, &world.grains().unwrap(), side);
    println!("{score:?}");
    score
}

/// The score of a bed from a lattice `side` wide that starts at `corner`.
fn score_at(corner: DVec3, grains: &[Grain], side: usize) -> Score {
    let grains: Vec<Grain> = grains.iter().map(|grain| moved(grain, -corner)).collect();
    settle::score(&grains, side, side)
}

fn moved(grain: &Grain, shift: DVec3) -> Grain {
    Grain::sphere(grain.position() + shift, grain.radius(), grain.material())
        .with_velocity(grain.velocity())
}

#[test]
fn settle_2k_comes_to_rest_on_both_backends_and_the_reference() {
    let scene = settle::scene(10, 10, 20, 1).unwrap();
    let reference: Box<dyn Watched> = Box::new(granum_cpu::reference(&scene).unwrap());
    for mut world in Backends::GpuInLongRuns("2,000 grains settle")
        .worlds(&scene)
        .chain([reference])
    {
        let score = settled(&mut *world, &scene, 10, DVec3::ZERO);
        assert!(score.quality >= Quality::Draft);
        // Converged beds of this lattice stand 0.276 m high, with a scatter of 0.002 m.
        assert_near(score.bed_height, 0.276, 0.025);
    }
}

#[test]
#[ignore = "a long run"]
fn settle_10k_comes_to_rest_on_both_backends() {
    let scene = settle::scene(20, 20, 25, 1).unwrap();
    for mut world in both(&scene) {
        let score = settled(&mut *world, &scene, 20, DVec3::ZERO);
        assert!(score.quality >= Quality::Draft);
        assert!((0.325..=0.340).contains(&score.bed_height));
    }
}

#[test]
fn pgj_settles_a_bed_with_its_defaults() {
    let scene = with_solver(
        settle::scene(3, 3, 4, 1).unwrap(),
        Solver::new().with_method(Method::Pgj),
    );
    for mut world in Backends::GpuInLongRuns("a slow method for up to 5 s").worlds(&scene) {
        // Among so few grains one may roll about for seconds, and knock on the others.
        let mut fastest = f64::INFINITY;
        while fastest > 0.005 {
            assert!(world.time() < 5.0, "a grain still moves at {fastest} m/s");
            world.advance(0.25).unwrap();
            let grains = world.grains().unwrap().into_iter();
            fastest = grains.map(|g| g.velocity().length()).fold(0.0, f64::max);
        }
        assert!(settled(&mut *world, &scene, 3, DVec3::ZERO).quality >= Quality::Draft);
    }
}

#[test]
fn a_bin_a_kilometre_away_settles_as_well() {
    let (near, corner) = (
        settle::scene(6, 6, 8, 1).unwrap(),
        DVec3::new(1000.0, -1000.0, 1000.0),
    );
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let bin = Shape::bin(corner, corner + PITCH * DVec3::new(6.0, 6.0, 12.0));
    let bin = scene.add(Wall::new("bin", bin, glass));
    for grain in near.grains() {
        scene.add(moved(grain, corner));
    }
    // Grains as far on the other side keep the internal origin from following the bin.
    scene.add(Wall::new("far", Shape::plane(-corner, DVec3::Z), glass));
    for grain in near.grains() {
        let position = grain.position() * 3.0 + DVec3::X * grain.position().z * 30.0;
        add_ball(&mut scene, glass, position.with_z(R) - corner, DVec3::ZERO);
    }
    for mut world in both(&scene) {
        world.advance(0.9).unwrap();
        assert_near(world.load_over(0.1, bin).force.z, -weight(&near), 0.005);
        let grains = &world.grains().unwrap()[..near.grains().len()];
        assert!(score_at(corner, grains, 6).quality >= Quality::Draft);
    }
}

#[test]
#[ignore = "a long run"]
fn a_million_grains_take_ten_steps_in_bindings_of_128_mib() {
    let scene = settle::scene(200, 200, 25, 1).unwrap();
    let tuning = granum_gpu::Tuning {
        binding_bytes: 128 << 20,
        ..Default::default()
    };
    let mut gpu: GpuWorld = granum_gpu::tuned(gpu(), &scene, tuning).unwrap();
    let mut cpu = CpuWorld::new(&scene).unwrap();
    let mut report = gpu.step().unwrap();
    for _ in 1..10 {
        report.merge(&gpu.step().unwrap());
    }
    assert!(
        report.accuracy_met() && report.contacts() > 40_000,
        "{report:?}"
    );
    let expected = cpu.advance(gpu.time()).unwrap();
    assert_near(report.kinetic_energy(), expected.kinetic_energy(), 0.01);

    // The top layer has met nothing yet.
    let (grains, fall) = (gpu.grains().unwrap(), G * gpu.time().powi(2) / 2.0);
    for (now, before) in grains.iter().zip(scene.grains()).skip(960_000) {
        assert_close(now.position(), before.position() - fall * DVec3::Z, 1e-7);
    }
}

/// The slowest mode of a single file is the hardest of all for a warm start.
#[test]
fn a_stack_of_single_grains_puts_its_weight_on_the_floor_in_every_step() {
    for count in [12, 48] {
        let (mut scene, glass, floor) = scene_with_floor(0.4, 0.0);
        add_stack(&mut scene, glass, 0.0, count);
        for mut world in both(&scene) {
            world.advance(0.4).unwrap();
            for _ in 0..20 {
                let load = world.step().unwrap().wall_load(floor);
                assert_near(-load.force.z, weight(&scene), 0.005);
            }
        }
    }
}
