//! The sort and the search for pairs, against brute force on random clouds.

use std::collections::BTreeSet;

use granum::{DVec3, Grain, Scene};
use granum_engine::{Snapshot, Stage, WALL_KEY};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::*;

/// Pairs whose distance is within this share of their reach may be listed or not.
const ROUNDING_BAND: f64 = 1e-5;

/// Grains that do not overlap, with radii from `R` up to `ratio` times that, and a few far away.
pub fn cloud(seed: u64, count: usize, ratio: f64, extent: DVec3, speed: f64) -> Scene {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let mut draws = Draws(seed, 0);
    for number in 0..count {
        let radius = R * ratio.powf(draws.number().powi(8));
        let position = R * extent * draws.vector() * if number % 97 == 96 { 1e4 } else { 1.0 };
        if scene
            .grains()
            .iter()
            .all(|grain| grain.position().distance(position) > grain.radius() + radius)
        {
            let velocity = speed * draws.vector() * draws.number().powi(2);
            scene.add(Grain::sphere(position, radius, glass).with_velocity(velocity));
        }
    }
    scene
}

pub fn assert_pairs_are_those_of_brute_force(snapshot: &Snapshot) {
    let between_grains = snapshot
        .contacts
        .iter()
        .filter(|contact| contact.key < WALL_KEY);
    let mut listed = BTreeSet::new();
    for contact in between_grains {
        let pair = (
            contact.owner.min(contact.key),
            contact.owner.max(contact.key),
        );
        assert!(
            pair.0 < pair.1 && listed.insert(pair),
            "{pair:?} is listed twice"
        );
    }
    let grains: Vec<_> = snapshot.spheres.iter().zip(&snapshot.skins).collect();
    for (index, (a, a_envelope)) in grains.iter().enumerate() {
        for (b, b_envelope) in &grains[..index] {
            let share =
                a.position.distance(b.position) / (a.radius + *a_envelope + b.radius + *b_envelope);
            let pair = (a.id.min(b.id), a.id.max(b.id));
            assert!(
                (share - 1.0).abs() < ROUNDING_BAND || listed.contains(&pair) == (share < 1.0),
                "{pair:?} at {share}"
            );
        }
    }
}

pub fn first_search(world: &mut dyn Watched) -> Snapshot {
    world
        .watch_step()
        .into_iter()
        .find(|snapshot| snapshot.stage == Stage::TileContacts)
        .unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 16, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_sort_permutes_and_the_search_misses_nothing(
        seed: u64, count in 1usize..2500, ratio in prop_oneof![Just(1.0), 1.0..25.0],
        extent in prop::array::uniform3(0.1..30.0), speed in 0.0..10.0,
    ) {
        let scene = cloud(seed, count, ratio, extent.into(), speed);
        let mut orders = Vec::new();
        for mut world in both(&scene) {
            let snapshot = first_search(&mut *world);
            assert_pairs_are_those_of_brute_force(&snapshot);
            let order: Vec<usize> = snapshot.spheres.iter().map(|sphere| sphere.id as usize).collect();
            prop_assert!(order.iter().copied().collect::<BTreeSet<_>>().into_iter().eq(0..scene.grains().len()));
            for sphere in &snapshot.spheres {
                let given = world.units().point(scene.grains()[sphere.id as usize].position());
                prop_assert!(sphere.position.distance(given) < 1e-6);
            }
            orders.push(order);
        }
        prop_assert!(orders[0] == orders[1], "the backends sort differently");
    }
}
