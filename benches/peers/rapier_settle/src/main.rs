//! The 10,000 grains of the `settle` benchmark in Rapier, on one thread.
//!
//! The scene and the scorer are those of `granum-bench`, and the line of JSON printed has its keys.

use std::error::Error;
use std::time::Instant;

use granum_model::{Grain, Scene};
use granum_run::settle::{self, DURATION, PITCH};
use rapier3d::prelude::*;

const GRAINS: usize = 10_000;
const STEPS: u32 = 125;

/// Tuned to reach `strict` quality at this size. Rapier's defaults suit bodies of about a metre.
fn settings() -> IntegrationParameters {
    let stiffness = |hertz| SpringCoefficients::new(hertz, 50.0);
    IntegrationParameters {
        dt: (DURATION / f64::from(STEPS)) as f32,
        num_solver_iterations: 24,
        max_ccd_substeps: 0,
        contact_softness: stiffness(2100.0),
        static_contact_softness: stiffness(4200.0),
        // The three values after it are multiples of this length.
        length_unit: 0.005,
        normalized_contact_recycle_distance: 0.05,
        normalized_max_corrective_velocity: 30.0,
        normalized_prediction_distance: 0.4,
        ..IntegrationParameters::default()
    }
}

fn narrow(vector: [f64; 3]) -> Vector {
    Vector::from_array(vector.map(|part| part as f32))
}

fn widen(vector: Vector) -> [f64; 3] {
    vector.to_array().map(f64::from)
}

/// The floor and the sides of a bin whose floor ends at `far_corner`, as half-spaces.
fn add_bin(world: &mut PhysicsWorld, far_corner: Vector, friction: f32) {
    let near = Vector::AXES.map(|axis| (Vector::ZERO, axis));
    let far = [Vector::X, Vector::Y].map(|axis| (far_corner, -axis));
    for (point, inward) in near.into_iter().chain(far) {
        let side = ColliderBuilder::new(SharedShape::halfspace(inward));
        world.insert_collider(side.friction(friction).translation(point), None);
    }
}

fn add_grain(world: &mut PhysicsWorld, scene: &Scene, grain: &Grain) -> RigidBodyHandle {
    let friction = scene.materials()[grain.material().index()].friction();
    let sphere = ColliderBuilder::ball(grain.radius() as f32)
        .mass(scene.mass(grain) as f32)
        .friction(friction as f32);
    // No grain sleeps in granum, and a sphere has no gyroscopic torque to pay for.
    let body = RigidBodyBuilder::dynamic()
        .can_sleep(false)
        .gyroscopic_forces_enabled(false)
        .translation(narrow(grain.position().to_array()));
    world.insert(body, sphere).0
}

fn main() -> Result<(), Box<dyn Error>> {
    let [nx, ny, nz] = settle::lattice(GRAINS);
    let scene = settle::scene(nx, ny, nz, 1)?;
    let mut world = PhysicsWorld::new();
    world.integration_parameters = settings();
    world.gravity = narrow(scene.gravity().to_array());
    let far_corner = narrow([nx as f64 * PITCH, ny as f64 * PITCH, 0.0]);
    let friction = scene.materials()[0].friction() as f32;
    add_bin(&mut world, far_corner, friction);
    let handles: Vec<_> = (scene.grains().iter())
        .map(|grain| add_grain(&mut world, &scene, grain))
        .collect();

    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let seconds = one_thread.install(|| {
        let start = Instant::now();
        for _ in 0..STEPS {
            world.step();
        }
        start.elapsed().as_secs_f64()
    });

    let settled = |(grain, &handle): (&Grain, &RigidBodyHandle)| {
        let body = &world.bodies[handle];
        Grain::sphere(widen(body.translation()), grain.radius(), grain.material())
            .with_velocity(widen(body.linvel()))
    };
    let bed: Vec<Grain> = scene.grains().iter().zip(&handles).map(settled).collect();
    let score = settle::score(&bed, nx, ny);
    let figures = serde_json::json!({
        "grains": bed.len(),
        "quality": score.quality.name(),
        "max_overlap": score.max_overlap,
        "rms_speed": score.rms_speed,
        "bed_height": score.bed_height,
        "stepping_seconds": seconds,
    });
    println!("{figures}");
    Ok(())
}
