//! The cone update against the published projection and against the properties that define it.

use fearless_simd::{Level, dispatch};
use glam::DVec3;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// `ratio` is the normal gain over the tangential one.
fn project(relaxed: bool, ratio: f64, impulse: DVec3, normal: DVec3, friction: f64) -> DVec3 {
    let mut projected = Vectors::<f64>::default();
    dispatch!(Level::new(), simd => {
        let zero = splat::<_, f64>(simd, 0.0);
        let contact = ConeUpdate::<_, f64> {
            normal: Wide3::splat(simd, normal),
            velocity: Wide3::splat(simd, DVec3::ZERO),
            bias: zero,
            friction: splat::<_, f64>(simd, friction),
        };
        let gains = [splat::<_, f64>(simd, ratio), splat::<_, f64>(simd, 1.0)];
        projected.store(contact.project(simd, Wide3::splat(simd, impulse), gains, relaxed, None));
    });
    projected.get(0)
}

fn vector() -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-5.0..5.0f64).prop_map(DVec3::from)
}

fn normal() -> impl Strategy<Value = DVec3> {
    vector().prop_filter_map("no direction", DVec3::try_normalize)
}

fn friction() -> impl Strategy<Value = f64> {
    prop_oneof![Just(0.0), 0.0..2.0]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

    /// Moreau: the nearest point is in the cone, and the rest is in the polar cone and at a right
    /// angle to it, in the metric that weighs tangential parts by `ratio`.
    #[test]
    fn the_relaxed_law_gives_the_nearest_point_of_the_cone(
        impulse in vector(), normal in normal(), mu in friction(),
        ratio in prop_oneof![Just(1.0), Just(3.5)],
    ) {
        let nearest = project(true, ratio, impulse, normal, mu);
        let rest = impulse - nearest;
        let rest = rest.project_onto(normal) + ratio * rest.reject_from(normal);
        prop_assert!(nearest.dot(normal) >= -1e-12);
        prop_assert!(nearest.reject_from(normal).length() <= mu * nearest.dot(normal) + 1e-12);
        prop_assert!(mu * rest.reject_from(normal).length() <= -rest.dot(normal) + 1e-11);
        prop_assert!(nearest.dot(rest).abs() < 1e-10);
    }

    #[test]
    fn coulomb_caps_only_the_tangential_impulse(impulse in vector(), normal in normal(), mu in friction()) {
        let result = project(false, 3.5, impulse, normal, mu);
        let normal_impulse = impulse.dot(normal).max(0.0);
        let expected = normal_impulse * normal + impulse.reject_from(normal).clamp_length_max(mu * normal_impulse);
        prop_assert!(result.distance(expected) < 1e-12);
    }
}
