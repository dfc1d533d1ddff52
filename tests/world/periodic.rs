//! Periodic cells, still and straining.

use granum::{DVec3, Fill, Grain, Periodic, Region, Scene};

use crate::common::*;

const SIDE: f64 = 0.1;

fn cell_of(restitution: f64, periodic: Periodic) -> (Scene, granum::MaterialId) {
    let (mut scene, glass) = weightless(0.3, restitution);
    scene.set_periodic(periodic).unwrap();
    (scene, glass)
}

fn cube() -> Periodic {
    Periodic::new([true; 3], DVec3::ZERO, DVec3::splat(SIDE))
}

fn shortest(offset: DVec3, size: DVec3) -> DVec3 {
    offset - (offset / size).round() * size
}

/// The deepest overlap, by brute force over the nearest images.
pub fn deepest_overlap(grains: &[Grain], size: DVec3) -> f64 {
    let pairs = grains
        .iter()
        .enumerate()
        .flat_map(|(index, a)| grains[..index].iter().map(move |b| (a, b)));
    let overlaps = pairs.map(|(a, b)| {
        (a.radius() + b.radius() - shortest(a.position() - b.position(), size).length())
            / a.radius().min(b.radius())
    });
    overlaps.fold(f64::MIN, f64::max)
}

#[test]
fn a_collision_across_a_face_an_edge_or_a_corner_equals_one_in_the_middle() {
    let collide = |place: DVec3| -> Vec<Vec<Grain>> {
        let (mut scene, glass) = cell_of(0.6, cube());
        let (apart, velocity) = (DVec3::new(0.011, 0.008, 0.009), DVec3::new(0.5, 0.7, 0.2));
        for side in [1.0, -1.0] {
            let center = (place + side * apart).rem_euclid(DVec3::splat(SIDE));
            add_ball(&mut scene, glass, center, -side * velocity);
        }
        both(&scene)
            .map(|mut world| world.advance(0.03).and_then(|_| world.grains()).unwrap())
            .collect()
    };
    let middle = DVec3::splat(SIDE / 2.0);
    let expected = collide(middle);
    assert!(expected[0][0].angular_velocity().length() > 1.0);
    for place in [
        middle.with_x(0.0),
        middle.with_y(0.0).with_z(0.0),
        DVec3::ZERO,
    ] {
        for (grain, expected) in collide(place).concat().iter().zip(expected.concat()) {
            assert!(
                grain.position().min_element() >= 0.0 && grain.position().max_element() <= SIDE
            );
            let offset = grain.position() - place - (expected.position() - middle);
            assert_within(shortest(offset, DVec3::splat(SIDE)).length(), 0.0, 1e-3 * R);
            assert_same_motion(grain, &expected);
        }
    }
}

#[test]
fn a_gas_in_the_narrowest_cell_keeps_its_momentum_and_never_overlaps() {
    let size = DVec3::new(6.0 * R, SIDE, SIDE);
    let (mut scene, glass) = cell_of(0.9, Periodic::new([true; 3], DVec3::ZERO, size));
    let mut draws = Draws(4, 0);
    for index in 0..32 {
        let cell = DVec3::from([index % 2, index / 2 % 4, index / 8].map(f64::from));
        let center = cell * size / DVec3::new(2.0, 4.0, 4.0);
        add_ball(&mut scene, glass, center, 2.0 * draws.vector() + DVec3::X);
    }
    let momentum = |grains: &[Grain]| grains.iter().map(Grain::velocity).sum::<DVec3>();
    for mut world in both(&scene) {
        for _ in 0..20 {
            assert!(world.advance(0.01).unwrap().accuracy_met());
            assert!(deepest_overlap(&world.grains().unwrap(), size) < 0.01);
        }
        assert_close(
            momentum(&world.grains().unwrap()),
            momentum(scene.grains()),
            1e-3,
        );
    }
}

#[test]
fn a_shrinking_cell_compacts_its_grains_evenly() {
    let (mut scene, glass) = cell_of(0.0, cube().with_strain_rate([-0.3, -0.2, 0.1]));
    let everywhere = Region::cuboid(DVec3::ZERO, DVec3::splat(SIDE));
    scene.add(Fill::count(100, everywhere, similar_sizes(), glass));
    assert!(deepest_overlap(scene.grains(), DVec3::splat(SIDE)) <= 0.0);
    let volume: f64 = scene.grains().iter().map(Grain::volume).sum();
    for mut world in both(&scene) {
        let report = world.advance(0.5).unwrap();
        assert!(
            report.accuracy_met() && report.contacts() > 20,
            "{report:?}"
        );
        let [low, high] = world.periodic_cell().unwrap();
        assert_close(high - low, SIDE * DVec3::new(0.85, 0.9, 1.05), 1e-9);
        assert!(deepest_overlap(&world.grains().unwrap(), high - low) < 0.01);
        let bulk = world.measure(&Region::cuboid(low, high)).unwrap();
        assert_near(
            bulk.solid_fraction,
            volume / (high - low).element_product(),
            0.01,
        );
    }
}

#[test]
fn loose_grains_in_a_shrinking_cell_move_with_the_even_flow() {
    let (mut scene, glass) = cell_of(0.0, cube().with_strain_rate([-0.5, 0.0, 0.0]));
    for x in [0.01, 0.04, 0.08] {
        add_ball(&mut scene, glass, [x, 0.05, 0.05], DVec3::ZERO);
    }
    for mut world in both(&scene) {
        world.advance(0.4).unwrap();
        for (now, before) in world.grains().unwrap().iter().zip(scene.grains()) {
            let flow = -0.5 * (before.position().x - SIDE / 2.0) * DVec3::X;
            assert_close(now.position(), before.position() + 0.4 * flow, 1e-3 * R);
            assert_close(now.velocity(), flow, 1e-5);
        }
    }
}
