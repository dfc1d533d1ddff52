//! What impacts keep and what they lose, against closed forms.

use std::f64::consts::{PI, TAU};

use granum::{Body, DVec3, Grain, Mesh, Pose, Scene, Scheme, Shape, Solver, Wall};

use crate::common::*;

const GAS_FRACTION: f64 = 0.3;

/// `side`³ smooth spheres on a lattice in a periodic cell, with Gaussian velocities.
pub fn gas(side: usize, restitution: f64) -> Scene {
    let (mut scene, glass) = weightless(0.0, restitution);
    let (pitch, mut draws) = (R * (4.0 / 3.0 * PI / GAS_FRACTION).cbrt(), Draws(7, 0));
    set_cell(&mut scene, [true; 3], DVec3::splat(side as f64 * pitch));
    for index in 0..side.pow(3) {
        let site = [index % side, index / side % side, index / side / side];
        let center = (DVec3::from(site.map(|i| i as f64)) + 0.5) * pitch + 0.2 * R * draws.vector();
        let velocity: DVec3 = (0..12).map(|_| draws.vector() / 4.0).sum();
        add_ball(&mut scene, glass, center, velocity);
    }
    scene
}

pub fn energy_of(grains: &[Grain]) -> f64 {
    let squares = grains.iter().map(|grain| grain.velocity().length_squared());
    0.5 * MASS * squares.sum::<f64>()
}

#[test]
fn an_elastic_gas_keeps_its_energy() {
    let scene = gas(5, 1.0);
    for mut world in both(&scene) {
        // Each grain collides about 25 times.
        let report = world.advance(0.15).unwrap();
        assert_near(report.kinetic_energy(), energy_of(scene.grains()), 0.005);
    }
}

#[test]
fn an_inelastic_gas_cools_by_haffs_law() {
    let (restitution, seconds) = (0.9, 0.06);
    let scene = gas(9, restitution);
    let energy = energy_of(scene.grains());
    // Enskog's rate of collisions, with Carnahan and Starling's density of pairs at contact.
    let crowding = (1.0 - GAS_FRACTION / 2.0) / (1.0 - GAS_FRACTION).powi(3);
    let temperature = 2.0 / 3.0 * energy / (MASS * scene.grains().len() as f64);
    let rate = 12.0 * GAS_FRACTION * crowding / R * (temperature / PI).sqrt();
    let cooling = (1.0 - restitution * restitution) / 3.0 * rate;
    for mut world in Backends::GpuInLongRuns("a gas of 729 grains").worlds(&scene) {
        let kept = world.advance(seconds).unwrap().kinetic_energy() / energy;
        assert_near(kept, (1.0 + cooling * seconds / 2.0).powi(-2), 0.06);
    }
}

#[test]
fn a_blow_passes_along_a_cradle_whatever_its_gaps() {
    let along = DVec3::new(2.0, -1.0, 2.0) / 3.0;
    for (gap, speed) in [(0.0, 1.0), (0.01 * R, 5.0), (0.3 * R, 0.2)] {
        let (mut scene, glass) = weightless(0.3, 1.0);
        add_ball(&mut scene, glass, -3.7 * R * along, speed * along);
        for n in 0..5 {
            let center = f64::from(n) * (2.0 * R + gap) * along;
            add_ball(&mut scene, glass, center, DVec3::ZERO);
        }
        for mut world in both(&scene) {
            world.advance(8.0 * R / speed).unwrap();
            let grains = world.grains().unwrap();
            assert_near(grains[5].velocity().dot(along), speed, 0.001);
            assert!(energy_of(&grains[..5]) < 1e-5 * energy_of(&grains), "{gap}");
        }
    }
}

#[test]
fn a_grain_and_a_body_of_any_mass_part_at_their_restitution() {
    for (mass_ratio, distance) in [(0.05, 5.1), (0.3, 5.37), (1.0, 5.8), (20.0, 5.5)] {
        let (mut scene, glass) = weightless(0.0, 0.8);
        add_ball(&mut scene, glass, DVec3::ZERO, DVec3::Y);
        let ball = Body::new("ball", Shape::sphere(DVec3::ZERO, R), glass);
        let ball = ball.with_pose(Pose::at(distance * R * DVec3::Y));
        scene.add(ball.with_mass(mass_ratio * MASS));
        for mut world in both(&scene) {
            world.advance(0.1).unwrap();
            let (grain, body) = (
                world.grain(0).velocity(),
                world.bodies().unwrap()[0].velocity,
            );
            assert_near(body.y - grain.y, 0.8, 0.01);
            assert_near(grain.y + mass_ratio * body.y, 1.0, 1e-4);
        }
    }
}

#[test]
fn a_tumbling_clump_keeps_its_energy_between_elastic_walls() {
    let (mut scene, glass) = weightless(0.0, 1.0);
    let spheres = [-2.0, 0.0, 2.0].map(|x| ([x * R, 0.0, 0.0], R));
    let rod = add_clump(&mut scene, "rod", &spheres);
    let rod = Grain::clump([0.0, 0.0, 0.05], scene.clumps()[0].radius(), rod, glass);
    let rod = rod
        .with_velocity(-DVec3::Z)
        .with_angular_velocity([5.0, 19.0, 3.0]);
    scene.add(rod);
    add_floor(&mut scene, glass);
    let ceiling = Shape::plane(0.1 * DVec3::Z, -DVec3::Z);
    scene.add(Wall::new("ceiling", ceiling, glass));
    for mut world in both(&scene) {
        let first = world.step().unwrap().kinetic_energy();
        let energies = (0..400).map(|_| world.step().unwrap().kinetic_energy());
        let energies: Vec<f64> = energies.collect();
        // Between landing and parting, the contact holds a part of it.
        assert!(energies.iter().any(|&energy| energy < 0.9 * first));
        for stretch in energies.chunks(20) {
            assert_near(stretch.iter().copied().fold(0.0, f64::max), first, 0.02);
        }
    }
}

#[test]
fn a_distant_boulder_does_not_change_what_bounces() {
    let (mut scene, glass, _) = scene_with_floor(0.0, 0.8);
    let side = Shape::plane(DVec3::ZERO, DVec3::X);
    scene.add(Wall::new("side", side, glass));
    // The threshold is 0.25 √(gr), which is 0.025 m/s here.
    for (y, speed) in [(0.0, 0.04), (0.1, 0.02)] {
        let grain = Grain::sphere([0.0031, y, 0.001], 0.001, glass);
        scene.add(grain.with_velocity([-speed, 0.0, 0.0]));
    }
    scene.add(Grain::sphere([5.0, 0.0, 1.0], 1.0, glass));
    for mut world in both(&scene) {
        world.advance(0.2).unwrap();
        assert_near(world.grain(0).velocity().x, 0.032, 0.001);
        assert_within(world.grain(1).velocity().x, 0.0, 1e-5);
    }
}

#[test]
fn every_scheme_bounces_wherever_in_a_step_the_impact_falls() {
    for scheme in [Scheme::Euler, Scheme::Shake, Scheme::Rattle] {
        let (mut scene, glass) = weightless(0.0, 0.8);
        add_floor(&mut scene, glass);
        for n in 0..9 {
            let place = DVec3::new(f64::from(4 * n), 0.0, 3.0 + f64::from(n) / 8.0);
            add_ball(&mut scene, glass, R * place, -DVec3::Z);
        }
        for mut world in both(&with_solver(scene, Solver::new().with_scheme(scheme))) {
            world.advance(0.08).unwrap();
            for grain in world.grains().unwrap() {
                assert_near(grain.velocity().z, 0.8, 0.001);
            }
        }
    }
}

#[test]
fn wear_is_the_work_of_friction_wherever_in_a_step_the_impact_falls() {
    for (restitution, height) in [(0.3, 3.0), (0.3, 3.3), (0.0, 3.1), (0.0, 3.45)] {
        let (mut scene, glass) = weightless(0.5, restitution);
        let liner = Shape::bin([-1.0, -1.0, 0.0], [1.0; 3]).to_mesh().unwrap();
        let liner = Wall::new("liner", Shape::mesh(liner), glass).with_map(true);
        let liner = scene.add(liner);
        add_ball(&mut scene, glass, [0.1, 0.3, height * R], [5.0, 0.0, -5.0]);
        for mut world in both(&scene) {
            world.advance(0.02).unwrap();
            let map = world.triangle_loads(liner).unwrap();
            // It leaves rolling, so friction has done m v² / 7.
            let wear: f64 = map.iter().map(|triangle| triangle.wear_load).sum();
            assert_near(0.5 * wear, MASS * 25.0 / 7.0, 0.002);
            let energy: f64 = map.iter().map(|triangle| triangle.impact_energy).sum();
            assert_near(energy, MASS * 25.0 / 2.0, 0.002);
        }
    }
}

/// An open tube along y, with flat sides.
fn tube(radius: f64, sides: u32) -> Shape {
    let corner = |n: u32| {
        let (sin, cos) = (TAU * f64::from(n / 2) / f64::from(sides)).sin_cos();
        DVec3::new(radius * cos, f64::from(n % 2) - 0.5, radius * sin)
    };
    let triangles = (0..2 * sides).map(|n| [0, 1, 2].map(|next| corner((n + next) % (2 * sides))));
    Shape::mesh(Mesh::new(triangles).unwrap())
}

#[test]
fn a_smooth_bend_takes_no_speed_from_a_sliding_grain() {
    let drum = |radius| Shape::drum(DVec3::ZERO, DVec3::Y, radius, 1.0);
    // A crease of θ changes the speed by up to θ²/2 either way. Over 64 that scatters by 2.2%, where
    // an impact at each would take 27%.
    for (shape, radius, restitution, tolerance) in [
        (drum(10.0 * R), 10.0 * R, 0.0, 0.005),
        (drum(4.0 * R), 4.0 * R, 0.5, 0.005),
        (tube(10.0 * R, 360), 10.0 * R, 0.0, 0.02),
        (tube(20.0 * R, 64), 20.0 * R, 0.0, 0.066),
    ] {
        let (mut scene, glass) = weightless(0.0, restitution);
        scene.add(Wall::new("bend", shape, glass));
        let velocity = DVec3::new(2.0, 0.3, 0.0);
        add_ball(&mut scene, glass, [0.0, 0.0, 1.03 * R - radius], velocity);
        for mut world in Backends::GpuInLongRuns("thousands of steps").worlds(&scene) {
            world.advance(0.01).unwrap();
            let speed = world.grain(0).velocity().length();
            world.advance_without_warnings(PI * radius);
            assert_near(world.grain(0).velocity().length(), speed, tolerance);
        }
    }
}

/// The reversals are those of Maw, Barber and Fawcett's solution, as `validation/cases/single.py` integrates it.
#[test]
fn tangential_restitution_reverses_the_slip_as_an_elastic_contact_does() {
    let (friction, normal) = (0.3, 0.8);
    let beads = granum::Material::new("beads", friction).with_restitution(normal);
    let (mut scene, beads) = scene_with(beads.with_tangential_restitution(0.44));
    scene.set_gravity(DVec3::ZERO).unwrap();
    add_floor(&mut scene, beads);
    add_ball(&mut scene, beads, [0.0, 0.0, 2.0 * R], [2.0, 0.0, -1.0]);
    // The slip that friction can just stop, in m/s, and shares of it.
    let stoppable = 3.5 * friction * (1.0 + normal);
    let reversals = [(0.05, -0.223), (0.2, 0.066), (0.3, 0.317), (0.5, 0.441)];
    for (share, _) in reversals {
        add_ball(
            &mut scene,
            beads,
            [0.0, share, 2.0 * R],
            [share * stoppable, 0.0, -1.0],
        );
    }
    for mut world in both(&scene) {
        world.advance(0.03).unwrap();
        for (id, (share, expected)) in (1..).zip(reversals) {
            let ball = world.grain(id);
            let slip = ball.velocity().x - R * ball.angular_velocity().y;
            let reversal = -slip / (share * stoppable);
            assert!((reversal - expected).abs() < 0.04, "{share}: {reversal}");
        }
        let slid = world.grain(0);
        assert_near(slid.velocity().x, 2.0 - friction * (1.0 + normal), 1e-3);
    }
}
