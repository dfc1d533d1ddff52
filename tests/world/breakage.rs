//! Grains that break: when they do, and what their fragments keep.

use granum::{Breakage, DVec3, Grain, Material, MaterialId, Motion, Scene, Shape, Wall};

use crate::common::*;

const STRENGTH: f64 = 1e5;

/// Its grains of radius `R` break once, into pieces that cannot break again.
fn brittle(breakage: impl Fn(Breakage) -> Breakage) -> Material {
    Material::new("brittle", 0.3).with_breakage(breakage(Breakage::new(1.0 * R)))
}

/// The mass, momentum and energy of all `grains`.
fn totals(scene: &Scene, grains: &[Grain]) -> (f64, DVec3, f64) {
    grains.iter().fold(
        (0.0, DVec3::ZERO, 0.0),
        |(mass, momentum, energy), grain| {
            let (own, velocity) = (scene.mass(grain), grain.velocity());
            let spin = 0.2 * (grain.radius() * grain.angular_velocity()).length_squared();
            let specific =
                velocity.length_squared() / 2.0 + spin - scene.gravity().dot(grain.position());
            (
                mass + own,
                momentum + own * velocity,
                energy + own * specific,
            )
        },
    )
}

#[track_caller]
fn assert_apart(grains: &[Grain]) {
    for (number, a) in grains.iter().enumerate() {
        let gap = |b: &Grain| a.position().distance(b.position()) - a.radius() - b.radius();
        assert!(grains[..number].iter().all(|b| gap(b) > -1e-5 * R), "{a:?}");
    }
}

/// Two grains meet in flight, hard enough to be sure to break. Their fragments meet more softly.
pub fn collision(breakage: Breakage) -> Scene {
    let (mut scene, rock) =
        scene_with(Material::new("rock", 0.3).with_breakage(breakage.with_impacts(1e6, 0.02)));
    scene.add(
        Grain::sphere(DVec3::ZERO, R, rock)
            .with_velocity([3.0, 0.5, 0.0])
            .with_angular_velocity([0.0, 0.0, 50.0]),
    );
    add_ball(&mut scene, rock, [4.0 * R, 0.5 * R, 0.0], [-1.0, 0.0, 0.0]);
    scene
}

#[test]
fn fragments_keep_mass_and_momentum_gain_no_energy_and_have_the_stated_sizes() {
    let scene = collision(Breakage::new(0.2 * R).with_exponent(1.5));
    let mut whole = Scene::new();
    whole.add(Material::new("rock", 0.3).with_density(DENSITY));
    scene
        .grains()
        .iter()
        .for_each(|&grain| _ = whole.add(grain));
    for start in Backends::Both.starts() {
        let (mut world, mut twin) = (start(&scene), start(&whole));
        while world.grains().unwrap().len() == 2 {
            assert_eq!(world.step().unwrap().warnings(), []);
            twin.step().unwrap();
        }
        let fragments = world.grains().unwrap();
        let (found, expected) = (
            totals(&scene, &fragments),
            totals(&scene, &twin.grains().unwrap()),
        );
        assert_near(found.0, 2.0 * MASS, 1e-12);
        assert_near(world.mass_balance().present.mass, 2.0 * MASS, 1e-12);
        assert_close(found.1, expected.1, 1e-6 * MASS);
        assert!(found.2 <= expected.2);
        assert_apart(&fragments);
        for size in [0.3, 0.4, 0.5] {
            let finer = fragments.iter().filter(|grain| grain.radius() < size * R);
            let passing = finer.map(|grain| scene.mass(grain)).sum::<f64>() / found.0;
            // The curve is a staircase, whose steps are single fragments.
            assert_within(passing, (size / 0.7_f64).powf(1.5), size.powi(3) * 0.6);
        }
        world.advance_without_warnings(0.02);
    }
}

#[test]
fn the_share_that_an_impact_breaks_is_that_of_vogel_and_peukert() {
    let (selectivity, threshold, count) = (10.0, 0.03, 400);
    for speed in [1.6_f64, 3.0, 5.0] {
        let (mut scene, rock) = scene_with(brittle(|own| own.with_impacts(selectivity, threshold)));
        scene.set_gravity(DVec3::ZERO).unwrap();
        add_floor(&mut scene, rock);
        for number in 0..count {
            let place = [number % 20, number / 20].map(|n| 10.0 * R * f64::from(n));
            add_ball(
                &mut scene,
                rock,
                [place[0], place[1], 2.3 * R],
                -speed * DVec3::Z,
            );
        }
        let excess = (2.0 * R * speed * speed / 2.0 - threshold).max(0.0);
        let expected = 1.0 - (-selectivity * excess).exp();
        let scatter = (expected * (1.0 - expected) / f64::from(count)).sqrt();
        for mut world in both(&scene) {
            world.advance_without_warnings(0.03);
            let whole = world
                .grains()
                .unwrap()
                .iter()
                .filter(|grain| grain.radius() == R)
                .count();
            assert_within(
                1.0 - whole as f64 / f64::from(count),
                expected,
                3.0 * scatter,
            );
        }
    }
}

#[test]
fn a_crushed_grain_that_cannot_break_is_reported_as_a_nip() {
    let too_coarse = Material::new("fine", 0.3).with_breakage(Breakage::new(1.5 * R));
    for material in [too_coarse, Material::new("tough", 0.3)] {
        let (mut scene, own) = scene_with(material.with_crushing_strength(STRENGTH));
        scene.add(
            brittle(|own| own)
                .with_density(DENSITY)
                .with_crushing_strength(STRENGTH),
        );
        add_floor(&mut scene, own);
        add_stack(&mut scene, own, 0.0, 1);
        let lid = Wall::new("lid", Shape::plane(2.0 * R * DVec3::Z, -DVec3::Z), own);
        scene.add(lid.with_motion(Motion::new().with_velocity(-0.05 * DVec3::Z)));
        for mut world in both(&scene) {
            let report = world.advance(0.05).unwrap();
            assert_eq!(report.nips().len(), 1);
        }
    }
}

/// A lid comes down on a grain that lies on a thin plate.
fn press() -> (Scene, MaterialId) {
    let (mut scene, rock) = scene_with(brittle(|own| own).with_crushing_strength(STRENGTH));
    scene.add(Wall::new(
        "plate",
        Shape::bin([-0.1, -0.1, 0.0], [0.1; 3]),
        rock,
    ));
    add_stack(&mut scene, rock, 0.0, 1);
    (scene, rock)
}

#[test]
fn a_grain_breaks_at_its_crushing_force_and_no_fragment_passes_a_wall() {
    let crushing = STRENGTH * 4.0 * R * R / 0.9;
    for (share, breaks) in [(0.9, false), (1.1, true)] {
        let (mut scene, rock) = press();
        let lid = Wall::new("lid", Shape::plane(2.0 * R * DVec3::Z, DVec3::NEG_Z), rock);
        let pressing = Motion::new().with_piston((G * 0.1 - share * crushing) * DVec3::Z, 0.1);
        scene.add(lid.with_motion(pressing));
        for mut world in both(&scene) {
            while world.time() < 0.05 && world.grains().unwrap().len() == 1 {
                assert_eq!(world.step().unwrap().nips(), []);
            }
            let grains = world.grains().unwrap();
            assert_eq!(grains.len() > 1, breaks);
            let is_between =
                |grain: &Grain| (grain.position().z - R).abs() <= 1.01 * R - grain.radius();
            assert!(grains.iter().all(is_between), "{grains:?}");
            assert_apart(&grains);
        }
    }
}
