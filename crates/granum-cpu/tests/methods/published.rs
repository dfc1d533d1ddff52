//! Stewart and Trinkle's examples, against reference values for the circular cones.

use glam::{DMat3, DVec3};
use granum_engine::World;
use granum_geometry::Shape;
use granum_model::{Body, FrictionLaw, Material, Scene, Solver};

use crate::common::*;

fn solvers(law: FrictionLaw) -> impl Iterator<Item = Solver> {
    let count = if law == FrictionLaw::Coulomb { 3 } else { 6 };
    let solver = move |&method| tight(method).with_time_step(0.00125).with_friction_law(law);
    METHODS[..count].iter().map(solver)
}

#[test]
fn the_four_balls_end_as_the_reference_does() {
    let mut scene = Scene::new();
    let ivory = Material::new("ivory", 0.4).with_density(750.0 / std::f64::consts::PI);
    let ivory = scene.add_material(ivory).unwrap();
    add_floor(&mut scene, ivory, DVec3::Z);
    add_four_balls(&mut scene, ivory);
    // Per ball: x, y, their rates, and the spin about z.
    let exact = [
        [0.90605, 0.15808, 0.23604, 0.25314, -1.9455],
        [1.05547, -0.01447, 0.12985, -0.03394, -0.8544],
        [1.26489, -0.01618, 0.15354, -0.03811, 0.8541],
        [1.46735, 0.00289, 0.15969, 0.00687, -0.2370],
    ];
    let relaxed = [
        [0.90289, 0.15800, 0.22991, 0.25250, -1.8969],
        [1.04795, -0.01303, 0.11045, -0.03028, -0.8454],
        [1.25942, -0.01570, 0.13993, -0.03684, 0.8207],
        [1.46631, 0.00281, 0.15715, 0.00668, -0.2308],
    ];
    for (law, table) in [
        (FrictionLaw::Coulomb, exact),
        (FrictionLaw::Relaxed, relaxed),
    ] {
        for solver in solvers(law) {
            let mut world = start(&scene, solver);
            world.advance(1.0).unwrap();
            for (ball, [x, y, vx, vy, spin]) in world.grains().unwrap().iter().zip(table) {
                let misses = [
                    ball.position() - DVec3::new(x, y, 0.1),
                    ball.velocity() - DVec3::new(vx, vy, 0.0),
                ];
                let [place, speed] = misses.map(|miss| miss.abs().max_element());
                // A coordinate of the reference moves by this much with where normals are taken.
                assert_within(place, 0.0, 6e-4);
                assert_within(speed, 0.0, 1.3e-3);
                assert_within(ball.angular_velocity().z, spin, 0.02);
            }
        }
    }
}

#[test]
fn the_falling_rod_comes_to_rest_where_the_reference_does() {
    let (mut scene, steel) = scene_of(0.6);
    add_floor(&mut scene, steel, DVec3::Z);
    let (sin, cos) = 30f64.to_radians().sin_cos();
    let capsule = Shape::capsule(DVec3::Z, DVec3::new(cos, 0.0, sin), 0.05, 0.5);
    let rod = Body::new("rod", capsule, steel)
        .with_mass(1.0)
        .with_inertia(DMat3::from_diagonal(DVec3::splat(0.002)))
        .with_angular_velocity([0.0, -4.0, 0.0]);
    scene.add_body(rod).unwrap();
    for (law, x) in [
        (FrictionLaw::Coulomb, -0.22870),
        (FrictionLaw::Relaxed, -0.22878),
    ] {
        for solver in solvers(law) {
            let mut world = start(&scene, solver);
            world.advance(0.6).unwrap();
            let rod = world.bodies().unwrap()[0];
            let miss = rod.center_of_mass.distance(DVec3::new(x, 0.0, 0.05));
            let speed = rod.velocity.length() + rod.angular_velocity.length();
            assert_within(miss, 0.0, 6e-4);
            assert_within(speed, 0.0, 1e-5);
        }
    }
}
