//! The power of walls and belts, against the energy that the grains gain and lose.

use granum::{
    ContactForce, DVec3, Fill, Grain, Motion, Oscillation, Partner, Region, Scene, Shape, Wall,
    WallId,
};

use crate::common::*;

/// The drum's angular velocity, in rad/s.
const SPIN: DVec3 = DVec3::new(0.0, 4.0, 0.0);

pub fn drum(seed: u64) -> (Scene, WallId) {
    let (mut scene, glass) = scene_of(0.6, 0.0);
    let shape = Shape::drum(DVec3::ZERO, DVec3::Y, 10.0 * R, 8.0 * R);
    let turning = Motion::new().with_angular_velocity(SPIN);
    let drum = scene.add(Wall::new("drum", shape, glass).with_motion(turning));
    let inside = Region::cylinder(DVec3::ZERO, DVec3::Y, 10.0 * R, 8.0 * R);
    scene.add(Fill::count(140, inside, similar_sizes(), glass).with_seed(seed));
    (scene, drum)
}

/// The power that a contact takes from the motion, at the velocities of `grains`.
fn dissipation(contact: &ContactForce, grains: &[Grain]) -> f64 {
    let surface = |grain: &Grain, side: f64| {
        grain.velocity() + (grain.angular_velocity()).cross(side * grain.radius() * contact.normal)
    };
    let other = match contact.partner {
        Partner::Grain(id) => surface(&grains[id.index()], 1.0),
        _ => SPIN.cross(contact.point),
    };
    (other - surface(&grains[contact.grain.index()], -1.0)).dot(contact.force)
}

#[test]
fn a_steady_drum_gives_the_power_that_its_contacts_dissipate() {
    let (scene, drum) = drum(1);
    for mut world in Backends::GpuInLongRuns("thousands of steps").worlds(&scene) {
        world.advance(1.0).unwrap();
        let (mut work, mut lost, mut turning) = (0.0, 0.0, 0.0);
        let mut before = world.grains().unwrap();
        while world.time() < 4.0 {
            let report = world.step().unwrap();
            let (after, seconds) = (world.grains().unwrap(), report.seconds());
            // An impulse works at the mean of the velocities before and after it.
            for contact in world.contacts().unwrap() {
                lost += seconds
                    * dissipation(&contact, &before).midpoint(dissipation(&contact, &after));
            }
            work += seconds * report.wall_power(drum);
            turning -= seconds * report.wall_load(drum).torque.dot(SPIN);
            before = after;
        }
        println!("work {work} J, dissipated {lost} J");
        assert_near(work, lost, 0.03);
        assert_near(work, turning, 1e-4);
    }
}

#[test]
fn a_belt_spends_twice_the_energy_that_it_gives_a_sliding_grain() {
    let (mut scene, glass) = scene_of(0.5, 0.0);
    let belt = Wall::new("belt", Shape::plane(DVec3::ZERO, DVec3::Z), glass);
    let belt = scene.add(belt.with_surface_velocity([0.8, 0.0, 0.0]));
    scene.add(Grain::sphere(R * DVec3::Z, R, glass).with_locked_rotation(true));
    for mut world in both(&scene) {
        let work = 0.4 * world.advance(0.4).unwrap().wall_power(belt);
        assert_near(work, MASS * 0.8 * 0.8, 0.01);
        assert_within(world.advance(0.1).unwrap().wall_power(belt), 0.0, 1e-5);
    }
}

#[test]
fn a_load_that_rides_on_a_shaker_takes_no_power_over_whole_cycles() {
    let (mut scene, glass) = scene_of(0.5, 0.0);
    let (amplitude, frequency) = (0.001, 10.0);
    let shaking = Motion::new().with_oscillation(Oscillation::new(amplitude * DVec3::Z, frequency));
    let table = Wall::new("table", Shape::plane(DVec3::ZERO, DVec3::Z), glass);
    let table = scene.add(table.with_motion(shaking));
    add_stack(&mut scene, glass, 0.0, 1);
    let peak = MASS * G * amplitude * std::f64::consts::TAU * frequency;
    for mut world in both(&scene) {
        world.advance(0.2).unwrap();
        let power = world.advance(1.0).unwrap().wall_power(table);
        assert_within(power, 0.0, 0.005 * peak);
    }
}
