//! Grains of very different sizes.

use granum::{DVec3, Fill, Grain, Material, Partner, Region, Sizes};
use granum_engine::Stage;

use crate::common::*;
use crate::pairs::assert_pairs_are_those_of_brute_force;

#[test]
fn a_ball_twenty_grains_wide_ploughs_a_weightless_bed() {
    let (mut scene, glass) = weightless(0.3, 0.0);
    scene.add(Grain::sphere(-20.5 * R * DVec3::X, 20.0 * R, glass).with_velocity(DVec3::X));
    let slab = Region::cuboid([0.0, -0.17, -0.17], [0.12, 0.17, 0.17]);
    scene.add(Fill::count(1600, slab, similar_sizes(), glass));
    let momentum = |grains: &[Grain]| {
        grains
            .iter()
            .map(|grain| scene.mass(grain) * grain.velocity())
            .sum::<DVec3>()
    };
    for mut world in Backends::GpuInLongRuns("thousands of grains").worlds(&scene) {
        world.advance_without_warnings(0.09);
        let search = std::iter::repeat_with(|| world.watch_step())
            .flatten()
            .find(|snapshot| snapshot.stage == Stage::ActivateContacts);
        let search = search.unwrap();
        assert_pairs_are_those_of_brute_force(&search);
        assert!(
            search
                .contacts
                .iter()
                .filter(|contact| contact.key == 0)
                .count()
                > 100
        );

        let grains = world.grains().unwrap();
        assert_close(
            momentum(&grains),
            momentum(scene.grains()),
            1e-4 * momentum(scene.grains()).x,
        );
        let gap = |grain: &Grain| {
            (grain.position().distance(grains[0].position()) - 20.0 * R) / grain.radius() - 1.0
        };
        assert!(grains[1..].iter().all(|grain| gap(grain) > -0.01));
        let on_ball =
            world
                .contacts()
                .unwrap()
                .into_iter()
                .filter_map(|contact| match contact.partner {
                    Partner::Grain(other) if other.index() == 0 || contact.grain.index() == 0 => {
                        Some(other.index() + contact.grain.index())
                    }
                    _ => None,
                });
        let on_ball: Vec<usize> = on_ball.collect();
        assert!(
            on_ball.len() > 40 && on_ball.iter().all(|&id| gap(&grains[id]) < 0.02),
            "{}",
            on_ball.len()
        );
    }
}

#[test]
fn a_rough_floor_of_fixed_grains_holds_a_mixed_bed() {
    let (mut scene, glass) = scene_of(0.5, 0.0);
    set_cell(&mut scene, [true, true, false], [0.12, 0.12, 1.0]);
    for index in 0..64 {
        let center = 0.015 * DVec3::from([index % 8, index / 8, 0].map(f64::from));
        scene.add(Grain::sphere(center, R, glass).with_fixed(true));
    }
    let region = Region::cuboid([0.0, 0.0, R], [0.12, 0.12, 0.09]);
    for (count, sizes) in [
        (4, Sizes::radius(1.9 * R)),
        (250, Sizes::uniform_radius(0.3 * R, 0.8 * R)),
    ] {
        scene.add(Fill::count(count, region.clone(), sizes, glass));
    }
    let free_weight: f64 = scene.grains()[64..]
        .iter()
        .map(|grain| scene.mass(grain) * G)
        .sum();
    for mut world in Backends::GpuInLongRuns("a graded bed for 0.6 s").worlds(&scene) {
        world.advance_without_warnings(0.6);
        let held = world
            .contacts()
            .unwrap()
            .into_iter()
            .map(|contact| match contact.partner {
                Partner::Grain(other) => {
                    contact.force.z
                        * (f64::from(other.index() < 64) - f64::from(contact.grain.index() < 64))
                }
                _ => 0.0,
            });
        assert_near(held.sum(), free_weight, 0.03);
    }
}

#[test]
fn light_grains_stop_and_carry_a_ball_8000_times_their_mass() {
    let (mut scene, _, bin) = crate::motion::small_bed();
    let lead = scene.add(Material::new("lead", 0.4).with_density(64.0 * DENSITY));
    scene.add(Grain::sphere([0.06, 0.06, 0.161], 5.0 * R, lead));
    for mut world in Backends::GpuInLongRuns("a mass ratio of 8000").worlds(&scene) {
        world.advance_without_warnings(0.6);
        let load = world.load_over(0.2, bin);
        assert_near(-load.force.z, weight(&scene), 0.01);
        // It landed at 0.9 m/s.
        assert!(world.grain(150).velocity().length() < 0.03);
    }
}
