//! A survey measures the grains, and refuses those that overlap impossibly.

use std::f64::consts::PI;

use glam::DVec3;
use granum_model::{Grain, GrainId, Scene, Shape};

use crate::common::{GLASS, of_density, walled};

fn scene_of(spheres: impl IntoIterator<Item = ([f64; 3], f64)>) -> Scene {
    let mut scene = of_density(3000.0);
    for (center, radius) in spheres {
        let grain = Grain::sphere(center, radius, GLASS);
        scene.add_grain(grain).unwrap();
    }
    scene
}

#[test]
fn overlap_is_a_share_of_the_smaller_radius_despite_an_outlier() {
    let spheres = [([0.0; 3], 1.0), ([20.75, 0.0, 0.0], 20.0), ([1e6; 3], 1.0)];
    let survey = scene_of(spheres).survey().unwrap();
    assert_eq!(survey.initial_overlap, 0.25);
    assert_eq!((survey.radius_min, survey.radius_max), (1.0, 20.0));
    assert_eq!(survey.bounds[0], DVec3::new(-1.0, -20.0, -20.0));
    assert!((survey.mass / (4000.0 * PI * 8002.0) - 1.0).abs() < 1e-12);
}

#[test]
fn a_bin_ends_at_its_rim() {
    let overlap = |center| {
        let scene = walled(scene_of([(center, 1.0)]), [Shape::bin([0.0; 3], [8.0; 3])]);
        scene.survey().unwrap().initial_overlap
    };
    assert_eq!(overlap([0.5, 4.0, 4.0]), 0.5);
    assert_eq!(overlap([0.5, 4.0, 9.0]), 0.0);
}

#[test]
fn a_centre_behind_a_plane_is_refused() {
    let scene = scene_of([([0.0, 0.0, 5.0], 1.0), ([0.0, 0.0, -0.1], 1.0)]);
    let scene = walled(scene, [Shape::plane([0.0; 3], DVec3::Z)]);
    assert_eq!(scene.survey().unwrap_err().grains(), [GrainId(1)]);
}

#[test]
fn heaps_are_refused_without_comparing_every_pair() {
    let identical = scene_of((0..1_000_000).map(|_| ([1.0; 3], 0.01)));
    let error = identical.survey().unwrap_err();
    assert_eq!(error.grains(), [GrainId(0), GrainId(1)]);

    let crowded = scene_of((0..1_000_000).map(|i| ([1e-5 * f64::from(i), 0.0, 0.0], 5.0)));
    assert!(crowded.survey().unwrap_err().help().contains("metres"));
}
