//! The `settle` benchmark in Rapier: `rapier_settle SPHERES.csv WIDTH FINAL.csv THREADS`.
//!
//! It prints the seconds that the steps took. `compare.py` makes the spheres and scores the bed.

use std::error::Error;
use std::fmt::Write;
use std::time::Instant;
use std::{env, fs};

use rapier3d::prelude::*;

const DENSITY: f32 = 2500.0;
const FRICTION: f32 = 0.4;
const GRAVITY: f32 = 9.81;
/// In one second.
const STEPS: u32 = 80;

/// Tuned to reach `draft` quality with 10,000 grains. Rapier's defaults suit metres.
fn settings() -> IntegrationParameters {
    let stiffness = |hertz| SpringCoefficients::new(hertz, 30.0);
    IntegrationParameters {
        dt: 1.0 / STEPS as f32,
        num_solver_iterations: 15,
        max_ccd_substeps: 0,
        contact_softness: stiffness(800.0),
        static_contact_softness: stiffness(1600.0),
        // The three values after it are multiples of this length.
        length_unit: 0.005,
        normalized_contact_recycle_distance: 0.1,
        normalized_max_corrective_velocity: 30.0,
        normalized_prediction_distance: 0.4,
        ..IntegrationParameters::default()
    }
}

/// The floor and the sides of a square bin, as half-spaces.
fn add_bin(world: &mut PhysicsWorld, width: f32) {
    let near = Vector::AXES.map(|axis| (Vector::ZERO, axis));
    let far = [Vector::X, Vector::Y].map(|axis| (width * axis, -axis));
    for (point, inward) in near.into_iter().chain(far) {
        let side = ColliderBuilder::new(SharedShape::halfspace(inward));
        world.insert_collider(side.friction(FRICTION).translation(point), None);
    }
}

fn add_grain(world: &mut PhysicsWorld, center: Vector, radius: f32) -> RigidBodyHandle {
    let sphere = ColliderBuilder::ball(radius).density(DENSITY);
    // No grain sleeps in granum, and a sphere has no gyroscopic torque to pay for.
    let body = RigidBodyBuilder::dynamic()
        .can_sleep(false)
        .gyroscopic_forces_enabled(false)
        .translation(center);
    world.insert(body, sphere.friction(FRICTION)).0
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [spheres, width, result, threads] = &arguments[..] else {
        return Err("usage: rapier_settle SPHERES.csv WIDTH FINAL.csv THREADS".into());
    };
    let mut world = PhysicsWorld::new();
    world.integration_parameters = settings();
    world.gravity = -GRAVITY * Vector::Z;
    add_bin(&mut world, width.parse()?);
    let mut grains = Vec::new();
    for line in fs::read_to_string(spheres)?.lines().skip(1) {
        let row: Vec<f32> = line.split(',').map(str::parse).collect::<Result<_, _>>()?;
        let [x, y, z, radius] = row[..] else {
            return Err(format!("expected x,y,z,radius but found {line}").into());
        };
        grains.push((add_grain(&mut world, Vector::new(x, y, z), radius), radius));
    }

    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.parse()?);
    let seconds = pool.build()?.install(|| {
        let start = Instant::now();
        for _ in 0..STEPS {
            world.step();
        }
        start.elapsed().as_secs_f64()
    });

    let mut table = String::from("x,y,z,radius,vx,vy,vz\n");
    for (handle, radius) in grains {
        let [x, y, z] = world.bodies[handle].translation().to_array();
        let [vx, vy, vz] = world.bodies[handle].linvel().to_array();
        writeln!(table, "{x},{y},{z},{radius},{vx},{vy},{vz}")?;
    }
    fs::write(result, table)?;
    println!("{seconds}");
    Ok(())
}
