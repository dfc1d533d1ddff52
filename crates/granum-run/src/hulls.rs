//! The `hulls` benchmark: a lattice of rocks of 12 vertices falls into a bin and comes to rest.
//!
//! `hulls.py` in `benches/peers` gives other programs the same rock, and scores their beds.

use glam::DVec3;
use granum_base::random;
use granum_model::{Clump, Grain, Result, Scene, Shape, Wall};

use crate::settle::{self, Quality, Score};

/// The spacing of the lattice, in m.
const PITCH: f64 = 0.032;
/// The rock is an icosahedron with these axes, whose vertices then lie at these distances in turn.
const AXES: DVec3 = DVec3::new(1.0, 0.85, 0.75);
const DISTANCES: [f64; 5] = [1.0, 0.9, 1.05, 0.95, 0.85];

fn rock() -> Result<Clump> {
    let golden = 5f64.sqrt().midpoint(1.0);
    let vertex = |number: usize| {
        let mut vertex = [
            0.0,
            [-1.0, 1.0][number % 2],
            [-golden, golden][number / 2 % 2],
        ];
        vertex.rotate_right(number / 4);
        DVec3::from(vertex) * AXES * DISTANCES[number % DISTANCES.len()]
    };
    Clump::convex("rock", Shape::hull((0..12).map(vertex))?)
}

/// The grains of `settle` as rocks that are turned at random, in a wider lattice and a wall named `bin`.
pub fn scene(nx: usize, ny: usize, nz: usize, seed: u64) -> Result<Scene> {
    let (spheres, glass) = settle::spheres([nx, ny, nz], seed, DVec3::ZERO)?;
    let mut scene = Scene::new();
    scene.add_material(spheres.materials()[glass.index()].clone())?;
    let rock = scene.add_clump(rock()?)?;
    for (sphere, number) in spheres.grains().iter().zip(0..) {
        let center = ((sphere.position() / settle::PITCH).floor() + 0.5) * PITCH;
        let grain = Grain::clump(center, sphere.radius(), rock, glass);
        scene.add_grain(grain.with_orientation(random::rotation(random::bits(seed, number))))?;
    }
    let rim = DVec3::new(nx as f64, ny as f64, nz as f64 + 4.0) * PITCH;
    scene.add_wall(Wall::new("bin", Shape::bin(DVec3::ZERO, rim), glass))?;
    Ok(scene)
}

/// Scores the final `grains` of a `scene` whose lattice is `nx` by `ny`. The overlap is a share of the smaller
/// radius, and only the deepest is measured.
pub fn score(grains: &[Grain], scene: &Scene, nx: usize, ny: usize) -> Result<Score> {
    let rim = DVec3::new(nx as f64, ny as f64, f64::INFINITY) * PITCH;
    let is_inside =
        |grain: &&Grain| (grain.position().cmpge(DVec3::ZERO) & grain.position().cmple(rim)).all();
    let mut bed = Scene::new();
    bed.add_material(scene.materials()[0].clone())?;
    bed.add_clump(rock()?)?;
    bed.add_wall(scene.walls()[0].clone())?;
    for grain in grains.iter().filter(is_inside) {
        bed.add_grain(*grain)?;
    }
    let (max_overlap, escaped) = (
        bed.survey()?.initial_overlap,
        grains.len() - bed.grains().len(),
    );
    let motion = settle::score_motion(grains);
    let quality = Quality::of(max_overlap, motion.rms_speed, escaped);
    Ok(Score {
        quality,
        max_overlap,
        escaped,
        ..motion
    })
}
