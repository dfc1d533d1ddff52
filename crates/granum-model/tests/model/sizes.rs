//! Sizes drawn from each distribution match its closed-form moments, or its sieve curve.

use granum_model::{Fill, Region, Sizes};

use crate::common::{GLASS, empty, filled};

fn radii(sizes: Sizes, count: usize) -> Vec<f64> {
    let region = Region::cuboid([0.0; 3], [1e4; 3]);
    let scene = filled(empty(), &Fill::count(count, region, sizes, GLASS));
    scene.grains().iter().map(|grain| grain.radius()).collect()
}

/// The mean and standard deviation of `of`, with each radius weighted by its `power`.
fn moments(radii: &[f64], power: i32, of: fn(f64) -> f64) -> [f64; 2] {
    let sum = |n| -> f64 { radii.iter().map(|&r| r.powi(power) * of(r).powi(n)).sum() };
    let mean = sum(1) / sum(0);
    [mean, (sum(2) / sum(0) - mean * mean).sqrt()]
}

#[test]
fn moments_match_by_count_and_by_mass() {
    let half_mean = (2.0 / std::f64::consts::PI).sqrt();
    let half_normal = [
        1.0 + 0.2 * half_mean,
        0.2 * (1.0 - half_mean * half_mean).sqrt(),
    ];
    let same: fn(f64) -> f64 = |r| r;
    let cases = [
        (
            Sizes::uniform_radius(1.0, 3.0),
            same,
            [2.0, 2.0 / 12f64.sqrt()],
        ),
        (Sizes::normal_radius(2.0, 0.2, 0.9, 4.0), same, [2.0, 0.2]),
        (
            Sizes::normal_radius(2.0, 1e-3, 0.01, 90.0),
            same,
            [2.0, 1e-3],
        ),
        (Sizes::normal_radius(1.0, 0.2, 1.0, 9.0), same, half_normal),
        (
            Sizes::log_normal_radius(2.0, 0.2, 0.01, 50.0),
            f64::ln,
            [2f64.ln(), 0.2],
        ),
    ];
    for (sizes, of, [mean, deviation]) in cases {
        for (sizes, power) in [(sizes.clone(), 0), (sizes.by_mass(), 3)] {
            let found = moments(&radii(sizes.clone(), 30_000), power, of);
            let case = format!("{sizes:?}: {found:?}");
            assert!((found[0] - mean).abs() < 0.01 * deviation, "{case}");
            assert!((found[1] / deviation - 1.0).abs() < 0.01, "{case}");
        }
    }
}

#[test]
fn limits_hold_and_one_size_is_exact() {
    let cut = radii(Sizes::log_normal_radius(1.0, 2.0, 0.5, 1.5), 2000);
    assert!(cut.iter().all(|radius| (0.5..=1.5).contains(radius)));
    for sizes in [
        Sizes::radius(0.3),
        Sizes::radius(0.3).by_mass(),
        Sizes::sieve([0.6], [1.0]),
    ] {
        assert_eq!(radii(sizes, 50), [0.3; 50]);
    }
}

#[test]
fn the_mass_passing_each_sieve_is_that_of_the_curve() {
    let sizes = Sizes::sieve([1.0, 2.0, 3.0, 4.0, 8.0], [0.05, 0.3, 0.3, 0.8, 1.0]);
    let radii = radii(sizes, 50_000);
    let mass = |sieve: f64| {
        let passing = radii.iter().filter(|&r| 2.0 * r <= sieve);
        passing.map(|r| r.powi(3)).sum::<f64>()
    };
    let between = (2f64.sqrt(), 0.175);
    for (sieve, passing) in [
        (0.99, 0.0),
        (1.0, 0.05),
        between,
        (2.0, 0.3),
        (3.0, 0.3),
        (4.0, 0.8),
    ] {
        let found = mass(sieve) / mass(8.0);
        assert!((found - passing).abs() < 0.005, "{sieve}: {found}");
    }
}
