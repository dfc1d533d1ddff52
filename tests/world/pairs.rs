//! The sort and the search for pairs, against brute force on random clouds.

use std::collections::BTreeSet;

use granum::{DVec3, Grain, Motion, Region, Scene, Shape, Sink, Solver, Wall};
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
    let grains: Vec<_> = snapshot.spheres.iter().zip(&snapshot.envelopes).collect();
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

/// Most of these steps make no search, though walls move and grains leave.
#[test]
fn every_step_activates_the_pairs_whose_envelopes_touch() {
    let mut scene = agitated_bed(11, 4);
    let glass = scene.grains()[0].material();
    let paddle = Shape::cylinder([0.1, 0.1, 0.3], DVec3::X, 0.05, 0.4);
    let spin = Motion::new().with_angular_velocity([3.0, 0.0, 0.0]);
    scene.add(Wall::new("paddle", paddle, glass).with_motion(spin));
    let corner = Region::half_space(0.19 * DVec3::ONE, DVec3::ONE);
    scene.add(Sink::new("corner", corner));
    let scene = with_solver(scene, Solver::new().with_time_step(2e-4));
    for mut world in Backends::GpuInLongRuns("kernels of its own").worlds(&scene) {
        let steps = 24;
        for _ in 0..steps {
            let grains = world.grains().unwrap();
            let present: BTreeSet<u32> = grains
                .iter()
                .map(|grain| grain.id().unwrap().index() as u32)
                .collect();
            let mut snapshots = world.watch_step().into_iter();
            let active = snapshots.rfind(|snapshot| snapshot.stage == Stage::ActivateContacts);
            let mut active = active.unwrap();
            let all = active.spheres.into_iter().zip(active.envelopes);
            (active.spheres, active.envelopes) =
                all.filter(|(s, _)| present.contains(&s.id)).unzip();
            assert_pairs_are_those_of_brute_force(&active);
            let is_listed = |id: u32| id >= WALL_KEY || present.contains(&id);
            assert!(
                active
                    .contacts
                    .iter()
                    .all(|c| is_listed(c.owner) && is_listed(c.key))
            );
        }
        assert!(world.grains().unwrap().len() < scene.grains().len());
        assert!(world.profile().searches <= steps / 4);
    }
}

pub fn first_search(world: &mut dyn Watched) -> Snapshot {
    world
        .watch_step()
        .into_iter()
        .find(|snapshot| snapshot.stage == Stage::ActivateContacts)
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
