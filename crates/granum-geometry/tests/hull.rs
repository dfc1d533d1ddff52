//! A hull is closed, convex and holds its points, however degenerate they are.

use glam::{DQuat, DVec3};
use granum_base::random;
use granum_geometry::Shape;

/// Checks the hull, and returns its volume and its number of triangles.
fn hull(points: &[DVec3]) -> (f64, usize) {
    let shape = Shape::hull(points.iter().copied()).unwrap();
    let mesh = shape.to_mesh().unwrap();
    let areas = (mesh.triangles().iter()).map(|[a, b, c]| (a, (b - a).cross(c - a)));
    assert!(areas.clone().map(|(_, area)| area).sum::<DVec3>().length() < 1e-9);
    for (corner, area) in areas.clone() {
        assert!(points.iter().all(|point| (point - corner).dot(area) < 1e-9));
    }
    let volume = areas
        .map(|(corner, area)| (corner - points[0]).dot(area) / 6.0)
        .sum();
    (volume, mesh.triangles().len())
}

#[test]
fn a_lattice_with_repeated_points_gives_its_cube_at_any_angle() {
    for angle in [0.0, 1e-9, 0.3, 2.0] {
        let turn = DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 2.0) / 3.0, angle);
        let point = |n: u32| DVec3::from([n % 6, n / 6 % 6, n / 36 % 6].map(f64::from));
        let points: Vec<DVec3> = (0..432).map(|n| turn * point(n) + 100.0).collect();
        assert!((hull(&points).0 - 125.0).abs() < 1e-8, "{angle}");
    }
}

#[test]
fn every_point_of_a_sphere_is_a_corner() {
    let draw = |n: u64| DVec3::from([0, 1, 2].map(|axis| random::uniform(5, 3 * n + axis) - 0.5));
    let points: Vec<DVec3> = (0..2000).map(|n| draw(n).normalize()).collect();
    let (volume, triangles) = hull(&points);
    assert_eq!(triangles, 2 * 2000 - 4);
    assert!((4.14..4.189).contains(&volume), "{volume}");
}

#[test]
fn points_without_volume_are_refused() {
    let flat = [
        [0.0, 0.0, 1.0],
        [1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0],
        [0.3, 0.3, 0.4],
    ];
    let not_finite = [[0.0; 3], flat[0], flat[1], [0.0, f64::NAN, 0.0]];
    for points in [&flat[..], &flat[..2], &[[1.0; 3]; 9], &[], &not_finite] {
        let error = Shape::hull(points.iter().copied()).unwrap_err();
        assert_eq!(error.key(), Some("points"));
    }
}
