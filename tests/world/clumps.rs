//! Grains made of several spheres.

use granum::{
    ClumpId, DMat3, DQuat, DVec3, Fill, Grain, Inserter, Probe, Region, Scene, Sink, Sizes, Solver,
};

use crate::common::*;

/// Three unequal spheres in a bend, whose principal moments all differ.
pub fn add_pebble(scene: &mut Scene) -> ClumpId {
    let spheres = [
        ([0.0, 0.0, 0.0], R),
        ([1.2 * R, 0.0, 0.0], 0.8 * R),
        ([-0.4 * R, R, 0.0], 0.7 * R),
    ];
    add_clump(scene, "pebble", &spheres)
}

/// About its centre, in world axes.
fn spin_momentum(scene: &Scene, grain: &Grain) -> DVec3 {
    let (clump, axes) = (&scene.clumps()[0], DMat3::from_quat(grain.orientation()));
    let inertia = clump.inertia(scene.mass(grain)) * (grain.radius() / clump.radius()).powi(2);
    axes * inertia * axes.transpose() * grain.angular_velocity()
}

/// The deepest overlap of two clumps' members, over the smaller radius.
fn deepest_overlap(scene: &Scene, grains: &[Grain]) -> f64 {
    let mut deepest = 0.0f64;
    for (n, grain) in grains.iter().enumerate() {
        for (a, r) in scene.spheres_of(grain) {
            for (b, s) in grains[..n].iter().flat_map(|other| scene.spheres_of(other)) {
                deepest = deepest.max((r + s - a.distance(b)) / r.min(s));
            }
        }
    }
    deepest
}

#[test]
fn a_dumbbell_struck_at_one_end_turns_by_its_inertia() {
    let (mut scene, glass) = weightless(0.0, 0.0);
    let spheres = [([0.0, -2.0 * R, 0.0], R), ([0.0, 2.0 * R, 0.0], R)];
    let bell = add_clump(&mut scene, "bell", &spheres);
    let radius = scene.clumps()[0].radius();
    scene.add(Grain::clump(DVec3::ZERO, radius, bell, glass));
    add_ball(&mut scene, glass, [-2.0 * R, 2.0 * R, 0.0], [0.1, 0.0, 0.0]);
    let inertia = 2.0 * MASS * 4.4 * R * R;
    let impulse = 0.1 / (1.0 / MASS + 0.5 / MASS + 4.0 * R * R / inertia);
    let solver = Solver::new().with_time_step(1e-4).with_tolerance(1e-5);
    for mut world in both(&with_solver(scene, solver)) {
        world.step().unwrap();
        let bell = world.grain(0);
        assert_near(bell.velocity().x, impulse / (2.0 * MASS), 0.001);
        assert_near(
            bell.angular_velocity().z,
            -2.0 * R * impulse / inertia,
            0.001,
        );
    }
}

#[test]
fn a_tumbling_clump_keeps_its_energy_and_its_shape_across_a_periodic_cell() {
    let (mut scene, glass) = weightless(0.4, 0.0);
    let pebble = add_pebble(&mut scene);
    set_cell(&mut scene, [true; 3], DVec3::splat(0.15));
    let velocity = DVec3::new(0.3, 0.2, 0.1);
    let grain = Grain::clump([0.14, 0.1, 0.1], R, pebble, glass)
        .with_orientation(DQuat::from_rotation_x(0.4));
    let grain = grain
        .with_velocity(velocity)
        .with_angular_velocity([20.0, 10.0, 30.0]);
    scene.add(grain);
    let momentum = spin_momentum(&scene, &grain);
    let energy = 0.5 * (MASS * velocity.length_squared() + momentum.dot(grain.angular_velocity()));
    for mut world in both(&scene) {
        assert_near(world.advance(0.5).unwrap().kinetic_energy(), energy, 1e-4);
        let after = world.grain(0);
        let expected = DVec3::new(0.14, 0.05, after.position().z);
        assert_close(after.position(), expected, 1e-5);
        // Its spin is the mean over a step, in which it turns by a tenth of a radian.
        assert_close(
            spin_momentum(&scene, &after),
            momentum,
            0.02 * momentum.length(),
        );
    }
}

#[test]
fn poured_clumps_come_to_rest_within_the_overlap() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let pebble = add_pebble(&mut scene);
    let bin = add_bin(&mut scene, glass, [0.12, 0.12, 0.5]);
    let region = Region::cuboid(DVec3::ZERO, [0.12, 0.12, 0.12]);
    scene.add(Fill::count(90, region, similar_sizes(), glass).with_clump(pebble));
    for mut world in both(&scene) {
        for _ in 0..30 {
            world.advance_without_warnings(0.02);
            let overlap = deepest_overlap(&scene, &world.grains().unwrap());
            assert!(overlap < 0.01, "{overlap}");
        }
        let report = world.advance(0.1).unwrap();
        assert_near(-report.wall_load(bin).force.z, weight(&scene), 0.005);
        assert!(report.kinetic_energy() < 0.5 * weight(&scene) / G * 0.01 * 0.01);
    }
}

#[test]
fn inserted_clumps_pass_a_probe_and_leave_whole() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let pebble = add_pebble(&mut scene);
    let source = Region::cuboid([0.0, 0.0, 0.1], [0.1, 0.1, 0.16]);
    let inserter = Inserter::new("source", source, Sizes::radius(R), glass).with_clump(pebble);
    let inserter = inserter
        .with_velocity([0.0, 0.0, -1.0])
        .with_count_rate(200.0)
        .with_total_count(12);
    scene.add(inserter);
    let gate = scene.add(Probe::flow("gate", [0.0, 0.0, 0.05], -DVec3::Z, None));
    let below = Region::half_space(DVec3::ZERO, -DVec3::Z);
    let sink = scene.add(Sink::new("drain", below));
    for mut world in both(&scene) {
        world.advance_without_warnings(0.25);
        assert_near(world.mass_through(gate).unwrap(), 12.0 * MASS, 1e-5);
        assert_near(world.removed_by(sink).unwrap().mass, 12.0 * MASS, 1e-5);
        assert_eq!(world.grains().unwrap(), []);
    }
}

#[test]
fn a_clump_from_a_mesh_has_its_mass_properties_and_nearly_its_shape() {
    let mut draws = Draws(5, 0);
    let corners = (0..16).map(|_| draws.vector().normalize() * DVec3::new(0.03, 0.02, 0.015));
    let rock = granum::Shape::hull(corners).unwrap();
    let (mesh, solid) = (
        rock.to_mesh().unwrap(),
        granum_geometry::Moments::of(&rock).unwrap(),
    );
    let clump = granum::Clump::from_mesh("rock", &mesh, 20).unwrap();
    assert_eq!(clump.spheres().len(), 20);
    assert_near(clump.volume(), solid.amount, 1e-9);
    assert_close(clump.center_of_mass(), solid.center, 1e-12);
    assert!(clump.inertia(1.0).abs_diff_eq(solid.gyration(), 1e-12));

    // The shares of a box that lie in the rock, in the spheres, and in both.
    let is_in_rock = |point: DVec3| {
        let side = |corners @ [a, ..]: &[DVec3; 3], of: DVec3| {
            granum_geometry::area_vector(corners).dot(of - *a) > 0.0
        };
        mesh.triangles()
            .iter()
            .all(|face| side(face, point) == side(face, solid.center))
    };
    let mut counts = [0.0; 3];
    for _ in 0..200_000 {
        let point = draws.vector() * DVec3::new(0.035, 0.025, 0.02);
        let is_in_spheres = clump
            .spheres()
            .iter()
            .any(|&(center, radius)| center.distance(point) < radius);
        let found = [
            is_in_rock(point),
            is_in_spheres,
            is_in_spheres && is_in_rock(point),
        ];
        counts
            .iter_mut()
            .zip(found)
            .for_each(|(count, is_in)| *count += f64::from(is_in));
    }
    let [in_rock, in_spheres, in_both] = counts;
    println!(
        "the spheres have {} of the rock's volume, and cover {}",
        in_spheres / in_rock,
        in_both / in_rock
    );
    assert_near(in_spheres, in_rock, 0.03);
    assert!(in_both > 0.85 * in_rock);
}
