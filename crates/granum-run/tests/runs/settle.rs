//! The lattice and the scorer agree with values from an independent program in NumPy and SciPy.

use granum_model::Grain;
use granum_run::settle::{self, Quality};

#[test]
fn the_lattice_has_the_reference_positions() {
    let scene = settle::scene(4, 3, 5, 7).unwrap();
    let row = |index: usize| {
        let grain = scene.grains()[index];
        grain.position().extend(grain.radius()).to_array()
    };
    assert_eq!(scene.grains().len(), 60);
    assert_eq!(row(0), [0.0098542, 0.0137797, 0.0123683, 0.0097797]);
    assert_eq!(row(59), [0.0840275, 0.0607170, 0.1088256, 0.0098530]);
    assert_eq!(scene.survey().unwrap().initial_overlap, 0.0);
}

#[test]
fn a_count_gives_a_lattice_of_about_that_size() {
    assert_eq!(settle::lattice(2000), [10, 10, 20]);
    assert_eq!(settle::lattice(10_000), [20, 20, 25]);
    assert_eq!(settle::lattice(100_000), [64, 64, 25]);
    assert_eq!(settle::lattice(1_000_000), [200, 200, 25]);
    for count in [0, 1, 2, 30, 500, 7777, 5_000_000] {
        let built: usize = settle::lattice(count).iter().product();
        assert!(built.abs_diff(count) <= count / 10, "{built} for {count}");
    }
}

#[test]
fn a_squashed_lattice_has_the_reference_scores() {
    let scene = settle::scene(4, 3, 5, 7).unwrap();
    let squash = |grain: &Grain| {
        let center = grain.position();
        let lowered = center.with_z(0.8 * center.z);
        Grain::sphere(lowered, grain.radius(), grain.material()).with_velocity([center.x, 0.0, 0.0])
    };
    let grains: Vec<Grain> = scene.grains().iter().map(squash).collect();
    let score = settle::score(&grains, 3, 3);
    assert_eq!((score.overlapping_contacts, score.escaped), (56, 15));
    for (measured, expected) in [
        (score.max_overlap, 2.388168403115532),
        (score.mean_overlap, 0.6836586723122472),
        (score.rms_speed, 0.05491255815907839),
        (score.max_speed, 0.085936),
        (score.bed_height, 0.09553161208688324),
    ] {
        assert!((measured - expected).abs() < 1e-12, "{measured} {expected}");
    }
}

#[test]
fn quality_needs_rest_and_little_overlap() {
    let glass = settle::scene(1, 1, 1, 1).unwrap().grains()[0].material();
    let quality = |height: f64, speed: f64| {
        let grain = Grain::sphere([0.012, 0.012, height], 0.01, glass);
        settle::score(&[grain.with_velocity([speed, 0.0, 0.0])], 1, 1).quality
    };
    assert_eq!(quality(0.00999, 0.0), Quality::Strict);
    assert_eq!(quality(0.00995, 0.0), Quality::Draft);
    assert_eq!(quality(0.0098, 0.0), Quality::None);
    assert_eq!(quality(0.01, 0.02), Quality::None);
}
