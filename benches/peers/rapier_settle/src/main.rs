//! The `settle` and `hulls` benchmarks in Rapier:
//! `rapier_settle GRAINS.csv WIDTH FINAL.csv THREADS [VERTICES.csv [STEPS ITERATIONS HERTZ]]`.
//!
//! The grains are spheres, or else hulls of the vertices. The last three replace the tuned settings.
//! It prints the seconds that the steps took. `compare.py` makes the grains and scores the bed.

use std::error::Error;
use std::fmt::Write;
use std::time::Instant;
use std::{env, fs};

use rapier3d::prelude::*;

/// Rapier's lengths in a metre. Its tolerances for hulls are absolute, and let those of 0.01 units sink into each other.
const SCALE: f32 = 128.0;
const DENSITY: f32 = 2500.0 / (SCALE * SCALE * SCALE);
const FRICTION: f32 = 0.4;
const GRAVITY: f32 = 9.81 * SCALE;
/// The steps in one second, the iterations in each, and the stiffness of contacts in Hz. They are tuned
/// to reach `draft` quality with 10,000 grains.
const FOR_SPHERES: [u32; 3] = [80, 15, 800];
const FOR_HULLS: [u32; 3] = [160, 10, 800];

/// Rapier's defaults suit metres.
fn settings([steps, iterations, hertz]: [u32; 3]) -> IntegrationParameters {
    let stiffness = |hertz: u32| SpringCoefficients::new(hertz as f32, 30.0);
    IntegrationParameters {
        dt: 1.0 / steps as f32,
        num_solver_iterations: iterations as usize,
        max_ccd_substeps: 0,
        contact_softness: stiffness(hertz),
        static_contact_softness: stiffness(2 * hertz),
        // The three values after it are multiples of this length.
        length_unit: 0.005 * SCALE,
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

/// Adds the grain of a `row`: its centre and radius, and for a hull its quaternion. The `vertices` are for a radius of 1.
fn add_grain(
    world: &mut PhysicsWorld,
    row: &[f32],
    vertices: &[Vector],
) -> Option<RigidBodyHandle> {
    // No grain sleeps in granum, and a sphere has no gyroscopic torque to pay for.
    let body = RigidBodyBuilder::dynamic()
        .can_sleep(false)
        .gyroscopic_forces_enabled(!vertices.is_empty())
        .translation(SCALE * Vector::from_slice(row.get(..3)?));
    let (body, collider) = match row[3..] {
        [radius] => (body, ColliderBuilder::ball(SCALE * radius)),
        [radius, w, x, y, z] => {
            let points = Vec::from_iter(vertices.iter().map(|&vertex| SCALE * radius * vertex));
            (
                body.rotation(Rotation::from_xyzw(x, y, z, w).to_scaled_axis()),
                ColliderBuilder::convex_hull(&points)?,
            )
        }
        _ => return None,
    };
    Some(
        world
            .insert(body, collider.density(DENSITY).friction(FRICTION))
            .0,
    )
}

fn read_rows(path: &str) -> Result<Vec<Vec<f32>>, Box<dyn Error>> {
    let numbers = |line: &str| line.split(',').map(str::parse).collect::<Result<_, _>>();
    Ok(fs::read_to_string(path)?
        .lines()
        .skip(1)
        .map(numbers)
        .collect::<Result<_, _>>()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [grains, width, result, threads, rest @ ..] = &arguments[..] else {
        return Err("usage: rapier_settle GRAINS.csv WIDTH FINAL.csv THREADS [VERTICES.csv [STEPS ITERATIONS HERTZ]]".into());
    };
    let tuning = match rest {
        [] => FOR_SPHERES,
        [_, steps, iterations, hertz] => [steps.parse()?, iterations.parse()?, hertz.parse()?],
        _ => FOR_HULLS,
    };
    let vertices = rest
        .first()
        .map_or(Ok(Vec::new()), |path| read_rows(path))?;
    let vertices = Vec::from_iter(vertices.iter().map(|row| Vector::from_slice(row)));
    let mut world = PhysicsWorld::new();
    world.integration_parameters = settings(tuning);
    world.gravity = -GRAVITY * Vector::Z;
    add_bin(&mut world, SCALE * width.parse::<f32>()?);
    let (rows, mut handles) = (read_rows(grains)?, Vec::new());
    for row in &rows {
        handles.push(
            add_grain(&mut world, row, &vertices).ok_or_else(|| format!("{row:?} is no grain"))?,
        );
    }

    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.parse()?);
    let seconds = pool.build()?.install(|| {
        let start = Instant::now();
        for _ in 0..tuning[0] {
            world.step();
        }
        start.elapsed().as_secs_f64()
    });

    let mut table = String::from("x,y,z,radius,vx,vy,vz,qw,qx,qy,qz\n");
    for (handle, row) in handles.into_iter().zip(&rows) {
        let (body, radius) = (&world.bodies[handle], row[3]);
        let ([x, y, z], [vx, vy, vz]) = (
            (body.translation() / SCALE).to_array(),
            (body.linvel() / SCALE).to_array(),
        );
        let [qx, qy, qz, qw] = body.rotation().to_array();
        writeln!(
            table,
            "{x},{y},{z},{radius},{vx},{vy},{vz},{qw},{qx},{qy},{qz}"
        )?;
    }
    fs::write(result, table)?;
    println!("{seconds}");
    Ok(())
}
