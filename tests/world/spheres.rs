//! Closed forms for single spheres and columns.

use granum::{DQuat, DVec3, FrictionLaw, Grain, Method, Scene, Shape, Solver, Wall};

use crate::common::*;

/// The published scheme, solved tightly.
fn pgj(step: f64) -> Solver {
    Solver::new()
        .with_method(Method::Pgj)
        .with_time_step(step)
        .with_omega(1.0)
        .with_tolerance(1e-5)
        .with_max_iterations(30)
}

fn slip(grain: &Grain) -> f64 {
    grain.velocity().x - R * grain.angular_velocity().y
}

fn launched_sliding() -> Scene {
    let (mut scene, glass, _) = scene_with_floor(0.4, 0.0);
    add_ball(&mut scene, glass, [0.0, 0.0, R], [2.0, 0.0, 0.0]);
    scene
}

#[test]
fn free_fall_follows_the_parabola_and_spin_turns_the_grain() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let (velocity, spin) = (DVec3::new(1.0, 0.0, 2.0), DVec3::new(3.0, -40.0, 12.0));
    let grain = Grain::sphere(DVec3::ZERO, R, glass)
        .with_velocity(velocity)
        .with_angular_velocity(spin);
    scene.add(grain);
    for mut world in both(&scene) {
        let report = world.advance(0.5).unwrap();
        assert_eq!(world.time(), 0.5);
        let (grain, end_velocity) = (world.grain(0), velocity - 0.5 * G * DVec3::Z);
        assert_close(grain.position(), 0.25 * (velocity + end_velocity), 1e-5);
        assert_close(grain.velocity(), end_velocity, 1e-5);
        assert!(
            grain
                .orientation()
                .dot(DQuat::from_scaled_axis(0.5 * spin))
                .abs()
                > 1.0 - 1e-6
        );
        let energy =
            0.5 * MASS * (end_velocity.length_squared() + 0.4 * (R * spin).length_squared());
        assert_near(report.kinetic_energy(), energy, 1e-5);
    }
}

#[test]
fn a_sliding_sphere_starts_to_roll_on_time_and_never_hops() {
    let rolls_from = 2.0 * 2.0 / (7.0 * 0.4 * G);
    for solver in [
        Solver::new(),
        pgj(1e-3).with_friction_law(FrictionLaw::Coulomb),
    ] {
        for mut world in both(&with_solver(launched_sliding(), solver)) {
            let mut first_rolling = None;
            while world.time() < 0.2 {
                world.step().unwrap();
                let grain = world.grain(0);
                assert_within(grain.position().z, R, 1e-4 * R);
                if slip(&grain).abs() < 1e-4 {
                    first_rolling.get_or_insert(world.time());
                }
            }
            assert_within(first_rolling.unwrap(), rolls_from, 0.002);
            assert_near(world.grain(0).velocity().x, 2.0 * 5.0 / 7.0, 1e-5);
        }
    }
}

#[test]
fn the_relaxed_law_hops_and_ends_at_the_same_speed() {
    let auto = Solver::new()
        .with_friction_law(FrictionLaw::Relaxed)
        .with_time_step(1e-3);
    for solver in [auto, pgj(1e-3)] {
        for mut world in both(&with_solver(launched_sliding(), solver)) {
            let mut hop = 0.0f64;
            while world.time() < 0.4 {
                world.advance(0.004).unwrap();
                hop = hop.max(world.grain(0).position().z - R);
            }
            // It leaves at μ v₀ / (1 + 3.5 μ²) = 0.513 m/s.
            assert_near(hop, (0.8f64 / 1.56).powi(2) / (2.0 * G), 0.03);
            assert_near(world.grain(0).velocity().x, 2.0 * 5.0 / 7.0, 1e-5);
        }
    }
}

#[test]
fn a_sphere_on_a_slope_rolls_or_slips_by_its_friction() {
    let (sin, cos) = 30f64.to_radians().sin_cos();
    let (normal, downhill) = (DVec3::new(sin, 0.0, cos), DVec3::new(cos, 0.0, -sin));
    let rolling = 5.0 / 7.0 * G * sin;
    let slipping = (G * (sin - 0.16 * cos), 2.5 * 0.16 * G * cos);
    for (friction, (acceleration, spin_up)) in [(0.17, (rolling, rolling)), (0.16, slipping)] {
        let (mut scene, glass) = scene_of(friction, 0.0);
        scene.add(Wall::new("slope", Shape::plane(DVec3::ZERO, normal), glass));
        add_ball(&mut scene, glass, R * normal, DVec3::ZERO);
        for mut world in both(&scene) {
            world.advance(1.0).unwrap();
            let grain = world.grain(0);
            assert_near(grain.position().dot(downhill), acceleration / 2.0, 1e-4);
            // A velocity in contact is the mean over the last step, here under 1 ms.
            assert_near(grain.velocity().dot(downhill), acceleration, 5e-4);
            assert_near(R * grain.angular_velocity().y, spin_up, 5e-4);
        }
    }
}

#[test]
fn each_contact_of_a_column_carries_what_is_above_it() {
    let (mut scene, glass, floor) = scene_with_floor(0.4, 0.0);
    add_stack(&mut scene, glass, 0.3, 8);
    for solver in [Solver::new().with_time_step(1e-3), pgj(1e-3)] {
        for mut world in both(&with_solver(scene.clone(), solver)) {
            world.advance(0.3).unwrap();
            let contacts = world.watch_step().pop().unwrap().contacts;
            let mut impulses: Vec<f64> = contacts
                .iter()
                .map(|contact| contact.impulse.length())
                .collect();
            impulses.sort_by(f64::total_cmp);
            assert_eq!(impulses.len(), 8);
            for (impulse, above) in impulses.iter().zip(1..) {
                assert_near(
                    impulse * world.units().impulse(),
                    f64::from(above) * MASS * G * 1e-3,
                    1e-3,
                );
            }
            let load = world.load_over(0.05, floor);
            assert_near(load.force.z, -8.0 * MASS * G, 1e-4);
            assert_near(load.torque.y, 0.3 * 8.0 * MASS * G, 1e-4);
        }
    }
}

#[test]
fn rebounds_reach_the_restitution_squared() {
    for (restitution, height) in [(0.5, 1.0), (0.9, 0.3)] {
        let (mut scene, glass, _) = scene_with_floor(0.4, restitution);
        add_ball(&mut scene, glass, [0.0, 0.0, R + height], DVec3::ZERO);
        for mut world in both(&scene) {
            let (mut tops, mut rising) = (Vec::new(), false);
            while tops.len() < 3 {
                world.advance(0.02).unwrap();
                let grain = world.grain(0);
                let (z, speed) = (grain.position().z - R, grain.velocity().z);
                if std::mem::replace(&mut rising, speed > 0.0) && !rising {
                    tops.push(z + speed * speed / (2.0 * G));
                }
                assert!(world.time() < 3.0, "only {tops:?}");
            }
            for (top, k) in tops.into_iter().zip(1..) {
                assert_near(top, restitution.powi(2 * k) * height, 0.01);
            }
        }
    }
}

#[test]
fn a_mass_closes_its_gap_in_one_step_and_stops_in_the_next() {
    let (speed, gap, step) = (2.0, 0.0007, 1e-3);
    let (mut scene, glass) = weightless(0.4, 0.0);
    let floor = add_floor(&mut scene, glass);
    add_ball(&mut scene, glass, [0.0, 0.0, R + gap], [0.0, 0.0, -speed]);
    // The first impulse of `auto`, a leapfrog, acts over half a step.
    for (solver, first_span) in [
        (Solver::new().with_time_step(step), step / 2.0),
        (pgj(step), step),
    ] {
        for mut world in both(&with_solver(scene.clone(), solver)) {
            let mut force = || -world.step().unwrap().wall_load(floor).force.z;
            assert_near(force() * first_span, MASS * (speed - gap / step), 1e-4);
            assert_near(force() * step, MASS * gap / step, 1e-4);
            assert_within(world.grain(0).position().z, R, 1e-5 * R);
        }
    }
}

/// The published update, written out for two stacked spheres, whose normal rows stand alone.
#[test]
fn pgj_makes_the_published_iterates() {
    let (omega, lambda, step, sweeps) = (0.7, 0.8, 1e-3, 5);
    let (mut lower, mut upper) = (0.0f64, 0.0f64);
    let velocities =
        |lower: f64, upper: f64| [(lower - upper) / MASS - G * step, upper / MASS - G * step];
    for _ in 0..sweeps {
        let [v0, v1] = velocities(lower, upper);
        // The traces of the contacts' blocks are 8 / m and 16 / m.
        let next = |impulse: f64, speed: f64, trace: f64| {
            lambda * (impulse - omega * 3.0 * MASS / trace * speed).max(0.0)
                + (1.0 - lambda) * impulse
        };
        (lower, upper) = (next(lower, v0, 8.0), next(upper, v1 - v0, 16.0));
    }

    let (mut scene, glass, _) = scene_with_floor(0.4, 0.0);
    add_stack(&mut scene, glass, 0.0, 2);
    let solver = pgj(step)
        .with_omega(omega)
        .with_lambda(lambda)
        .with_max_iterations(sweeps);
    for mut world in both(&with_solver(scene, solver)) {
        assert_eq!(world.step().unwrap().iterations(), u64::from(sweeps));
        for (id, expected) in velocities(lower, upper).into_iter().enumerate() {
            assert_near(world.grain(id).velocity().z, expected, 2e-4);
        }
    }
}
