//! A body's mass properties against closed forms, and its principal axes as a backend gets them.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3};
use granum_model::*;

use crate::common::{Accepts, O, X, Y, Z, assert_within, compiled, cube_faces, inverted};

const DENSITY: f64 = 1000.0;

/// `body` gets a material of `DENSITY`, one three times as dense, and one without a density.
fn scene_of(body: impl FnOnce([MaterialId; 3]) -> Body) -> (Scene, MassProperties) {
    let mut scene = Scene::new();
    let materials = [
        Material::new("light", 0.5).with_density(DENSITY),
        Material::new("heavy", 0.5).with_density(3.0 * DENSITY),
        Material::new("bare", 0.5),
    ];
    let materials = materials.map(|material| scene.add(material));
    let id = scene.add(body(materials));
    let properties = scene.mass_properties(id).unwrap();
    (scene, properties)
}

fn of_shape(shape: Shape) -> MassProperties {
    scene_of(|[light, ..]| Body::new("body", shape, light)).1
}

#[track_caller]
fn assert_is(found: MassProperties, mass: f64, center: DVec3, inertia: DMat3) {
    assert!((found.mass / mass - 1.0).abs() < 1e-12, "{found:?}");
    assert!(found.center_of_mass.abs_diff_eq(center, 1e-12), "{found:?}");
    let has_inertia = found.inertia.abs_diff_eq(inertia, 1e-11 * mass);
    assert!(has_inertia, "{found:?} has not {inertia}");
}

fn diagonal(x: f64, y: f64, z: f64) -> DMat3 {
    DMat3::from_diagonal(DVec3::new(x, y, z))
}

fn turned(inertia: DMat3, rotation: DQuat) -> DMat3 {
    DMat3::from_quat(rotation) * inertia * DMat3::from_quat(rotation).transpose()
}

fn skew() -> DQuat {
    DQuat::from_scaled_axis(DVec3::new(0.3, -0.8, 0.5))
}

/// 1 by 2 by 3 m about the origin, of 6000 kg.
fn brick() -> Shape {
    Shape::cuboid([-0.5, -1.0, -1.5], [0.5, 1.0, 1.5])
}

fn brick_inertia() -> DMat3 {
    diagonal(13.0, 10.0, 5.0) * (6000.0 / 12.0)
}

#[test]
fn round_solids() {
    let (center, axis) = (DVec3::new(1.0, 2.0, 3.0), 7.0 * (skew() * Z));
    let (r, h) = (0.5, 3.0);
    let ball = DENSITY * 4.0 / 3.0 * PI * r * r * r;
    let found = of_shape(Shape::sphere(center, r));
    assert_is(found, ball, center, DMat3::IDENTITY * (0.4 * ball * r * r));

    let tube = DENSITY * PI * r * r * h;
    let (across, along) = (tube * (3.0 * r * r + h * h) / 12.0, tube * r * r / 2.0);
    let found = of_shape(Shape::cylinder(center, axis, r, h));
    let inertia = diagonal(across, across, along);
    assert_is(found, tube, center, turned(inertia, skew()));

    // A half ball has 83/320 m r² about its centroid, which is 3r/8 above its flat side.
    let across = across + ball * (83.0 / 320.0 * r * r + (h / 2.0 + 3.0 * r / 8.0).powi(2));
    let inertia = diagonal(across, across, along + 0.4 * ball * r * r);
    let found = of_shape(Shape::capsule(center, axis, r, h));
    assert_is(found, tube + ball, center, turned(inertia, skew()));
}

#[test]
fn a_corner_of_a_cube_as_a_hull_and_as_a_mesh_of_either_winding() {
    let hull = Shape::hull([O, X, Y, Z]).unwrap();
    let mesh = hull.to_mesh().unwrap();
    let inverted = Mesh::new(inverted(mesh.triangles())).unwrap();
    let inertia = DMat3::from_cols_array(&[6.0, 1.0, 1.0, 1.0, 6.0, 1.0, 1.0, 1.0, 6.0]);
    let inertia = inertia * (DENSITY / 480.0);
    for shape in [hull, Shape::mesh(mesh), Shape::mesh(inverted)] {
        assert_is(of_shape(shape), DENSITY / 6.0, DVec3::splat(0.25), inertia);
    }
}

fn of_triangles(parts: &[&[[DVec3; 3]]]) -> MassProperties {
    of_shape(Shape::mesh(Mesh::new(parts.concat()).unwrap()))
}

#[test]
fn a_cavity_in_a_mesh_weighs_nothing_however_it_is_wound() {
    let [outer, cavity, core] = [2.0, 1.0, 0.5].map(|side| cube_faces(O, side));
    let inertia = |fifth_powers: f64| DMat3::IDENTITY * (DENSITY * fifth_powers / 6.0);
    for cavity in [&cavity, &inverted(&cavity)] {
        let found = of_triangles(&[cavity, &outer]);
        assert_is(found, 7.0 * DENSITY, O, inertia(31.0));
        let found = of_triangles(&[&outer, &inverted(&core), cavity, cavity]);
        assert_is(found, 7.125 * DENSITY, O, inertia(31.0 + 1.0 / 32.0));
    }
}

#[test]
fn faces_count_once_however_often_and_whichever_way_they_are_given() {
    let faces = cube_faces(O, 2.0);
    let other_diagonals = faces.as_chunks().0.iter();
    let other_diagonals: Vec<_> =
        (other_diagonals.flat_map(|&[[a, b, c], [_, _, d]]| [[a, b, d], [b, c, d]])).collect();
    let cases: [&[&[_]]; 7] = [
        &[&faces, &faces, &faces],
        &[&faces, &faces[3..4]],
        &[&inverted(&faces), &faces],
        &[&faces, &other_diagonals],
        &[&faces, &inverted(&other_diagonals)],
        &[&faces, &other_diagonals[..2]],
        &[&faces[..5], &inverted(&faces[5..])],
    ];
    for parts in cases {
        let inertia = DMat3::IDENTITY * (DENSITY * 32.0 / 6.0);
        assert_is(of_triangles(parts), 8.0 * DENSITY, O, inertia);
    }
}

#[test]
fn solids_of_one_mesh_add_up_apart_or_touching() {
    let first = cube_faces(O, 1.0);
    // They share nothing, a face, an edge, and some of their volume.
    for [x, y] in [[3.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.7, 0.2]] {
        let center = DVec3::new(x, y, 0.0);
        for second in [cube_faces(center, 1.0), inverted(&cube_faces(center, 1.0))] {
            let found = of_triangles(&[&first, &second]);
            let volume = found.mass / DENSITY;
            assert!((volume - 2.0).abs() < 1e-12, "{center}: {found:?}");
            assert!(found.center_of_mass.abs_diff_eq(center / 2.0, 1e-12));
        }
    }
}

#[test]
fn parts_add_up_with_their_densities_and_poses() {
    let (_, found) = scene_of(|[light, heavy, _]| {
        let turned = Pose::new([4.0, 0.0, 0.0], DQuat::from_rotation_z(PI / 2.0));
        let parts = [
            BodyPart::new(brick(), light),
            BodyPart::new(brick(), heavy).with_pose(turned),
        ];
        Body::compound("body", parts)
    });
    let shift = 6000.0 * 9.0 + 18_000.0;
    let inertia =
        brick_inertia() + diagonal(10.0, 13.0, 5.0) * 1500.0 + diagonal(0.0, shift, shift);
    assert_is(found, 24_000.0, 3.0 * X, inertia);
}

#[test]
fn given_values_replace_computed_ones() {
    for material in [0, 2] {
        let (_, found) =
            scene_of(|materials| Body::new("body", brick(), materials[material]).with_mass(60.0));
        assert_is(found, 60.0, O, brick_inertia() / 100.0);
    }
    let given = diagonal(2.0, 3.0, 4.0);
    let (_, found) = scene_of(|[light, ..]| {
        Body::new("body", brick(), light)
            .with_inertia(given)
            .with_center_of_mass(Y)
    });
    assert_is(found, 6000.0, Y, given);
    let (_, found) = scene_of(|[.., bare]| {
        Body::new("body", Shape::External, bare)
            .with_mass(5.0)
            .with_inertia(given)
    });
    assert_is(found, 5.0, O, given);
}

#[test]
fn a_backend_gets_the_principal_axes_of_the_placed_body() {
    let pose = Pose::new([5.0, 6.0, 7.0], DQuat::from_rotation_x(1.0));
    let (scene, _) = scene_of(|[light, ..]| {
        let part = BodyPart::new(brick(), light).with_pose(Pose::new(Y, skew()));
        Body::compound("body", [part]).with_pose(pose)
    });
    let compiled = compiled(&scene);
    let (units, machinery) = (compiled.host.units, compiled.machinery);
    let (mass, state) = (machinery.masses[0], machinery.states[0]);
    let moments = mass.inertia * units.mass * units.length.powi(2);
    let found = turned(DMat3::from_diagonal(moments), state.orientation);
    assert!(found.abs_diff_eq(turned(brick_inertia(), pose.rotation * skew()), 1e-9));
    assert_within(units.metres(state.position), pose.transform_point(Y), 1e-12);
    assert!((units.mass / mass.inverse_mass - 6000.0).abs() < 1e-9);
    // Without grains the body sets the scale, by its half-thickness.
    assert!((compiled.params.radius * units.length - 0.5).abs() < 1e-12);
    assert_eq!(mass.reach, 0.0, "it can touch nothing");
}
