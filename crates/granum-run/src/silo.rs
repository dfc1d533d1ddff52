//! The `silo` benchmark: the spheres of [`settle`](crate::settle) drain through a hole in the floor.

use glam::DVec3;
use granum_engine::World;
use granum_model::{Region, Result, Scene, Shape, Sink, Wall};

use crate::flow::{self, Measure, Score};
use crate::settle::{PITCH, spheres};

/// The lattice for which there is a reference value.
pub const STANDARD: [usize; 3] = [14, 14, 30];
/// The rate is fitted between these times, in s. The second ends the run.
const WINDOW: [f64; 2] = [1.0, 3.0];
/// In s.
const OPENS_AT: f64 = 0.6;
/// Of the standard silo, in m.
const HOLE_DIAMETER: f64 = 0.16;
/// Heights over the floor, in m.
const COUNTED_ABOVE: f64 = -0.05;
const REMOVED_BELOW: f64 = -0.1;
/// The reference and the distance allowed from it, in kg/s.
const RATE: [f64; 2] = [15.1, 0.05 * 15.1];

/// The lattice `[nx, ny, nz]` for about this many grains.
pub fn lattice(grains: usize) -> [usize; 3] {
    flow::lattice_like(STANDARD, grains)
}

/// The lattice on a floor whose hole opens later. The benchmark's `seed` is 1.
///
/// The hole grows with the lattice.
pub fn scene(nx: usize, ny: usize, nz: usize, seed: u64) -> Result<Scene> {
    let (mut scene, glass) = spheres([nx, ny, nz], seed, DVec3::ZERO)?;
    let rim = DVec3::new(nx as f64, ny as f64, nz as f64 + 4.0) * PITCH;
    let middle = rim.with_z(0.0) / 2.0;
    let hole = HOLE_DIAMETER * nx.min(ny) as f64 / STANDARD[0] as f64;
    // No grain reaches the bin's own floor.
    let sides = Shape::bin(2.0 * REMOVED_BELOW * DVec3::Z, rim);
    scene.add_wall(Wall::new("sides", sides, glass))?;
    let floor = Shape::plane(middle, DVec3::Z);
    scene.add_wall(Wall::new("floor", floor, glass).with_until(OPENS_AT))?;
    let outlet = Shape::orifice(middle, DVec3::Z, hole, None);
    scene.add_wall(Wall::new("outlet", outlet, glass).with_from(OPENS_AT))?;
    let below = Region::half_space(REMOVED_BELOW * DVec3::Z, DVec3::NEG_Z);
    scene.add_sink(Sink::new("drain", below))?;
    Ok(scene)
}

/// Runs a new `world` of `scene`. It measures the rate at which the mass in the silo falls.
pub fn run(world: &mut dyn World, scene: &Scene) -> Result<Score> {
    let mut samples = Vec::new();
    let (mut score, _) = flow::follow(world, scene, WINDOW, |time, grains| {
        let left = grains.iter().filter(|g| g.position().z > COUNTED_ABOVE);
        samples.push([time, left.map(|grain| scene.mass(grain)).sum()]);
    })?;
    score.measures.push(Measure {
        name: "mass_rate",
        value: -slope(&samples),
        unit: "kg/s",
        target: flow::is_standard(scene, STANDARD).then_some(RATE),
    });
    Ok(score)
}

/// Of the least-squares line through these points.
fn slope(points: &[[f64; 2]]) -> f64 {
    let mean = points.iter().map(|[x, _]| x).sum::<f64>() / points.len() as f64;
    let covariance: f64 = points.iter().map(|[x, y]| (x - mean) * y).sum();
    covariance / points.iter().map(|[x, _]| (x - mean).powi(2)).sum::<f64>()
}
