//! The `settle` benchmark: a jittered lattice of spheres falls into a bin and comes to rest.
//!
//! `make_spheres.py` and `score.py` in `benches/peers` give other programs the same scene and score.

use std::convert::Infallible;

use glam::DVec3;
use granum_base::random;
use granum_model::{
    Error, ErrorKind, Grain, MAX_GRAINS, Material, MaterialId, Result, Scene, Shape, Wall,
    visit_overlaps,
};

/// The simulated time of the benchmark, in s.
pub const DURATION: f64 = 1.0;
/// The spacing of the lattice, in m.
pub const PITCH: f64 = 0.024;
const RADIUS_MIN: f64 = 0.009;
const RADIUS_MAX: f64 = 0.011;
/// A bed is at rest up to this root-mean-square speed, in m/s.
const REST_SPEED: f64 = 0.01;

/// The lattice `[nx, ny, nz]` for about this many grains.
///
/// The benchmark's sizes are 2000, 10,000, 100,000 (which has 102,400) and 1,000,000.
pub fn lattice(grains: usize) -> [usize; 3] {
    if grains == 100_000 {
        return [64, 64, 25];
    }
    // Twice as tall as wide, until the bed has the 25 layers of the large sizes.
    let grains = grains as f64;
    let layers = (4.0 * grains).cbrt().round().clamp(1.0, 25.0);
    let nx = (grains / layers).sqrt().round().max(1.0);
    let ny = (grains / layers / nx).round().max(1.0);
    [nx, ny, (grains / nx / ny).round()].map(|count| count as usize)
}

/// `nx` by `ny` by `nz` glass spheres in a wall named `bin`. The benchmark's `seed` is 1.
pub fn scene(nx: usize, ny: usize, nz: usize, seed: u64) -> Result<Scene> {
    let (mut scene, glass) = spheres([nx, ny, nz], seed, DVec3::ZERO)?;
    let rim = DVec3::new(nx as f64, ny as f64, nz as f64 + 4.0) * PITCH;
    scene.add_wall(Wall::new("bin", Shape::bin(DVec3::ZERO, rim), glass))?;
    Ok(scene)
}

/// A scene with only the lattice, whose lowest corner is at `corner`, and its material.
pub(crate) fn spheres(
    [nx, ny, nz]: [usize; 3],
    seed: u64,
    corner: DVec3,
) -> Result<(Scene, MaterialId)> {
    let count = nx.saturating_mul(ny).saturating_mul(nz);
    if count > MAX_GRAINS {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format!("a lattice of {nx} x {ny} x {nz} exceeds the {MAX_GRAINS} grains of a scene"),
            "use fewer grains",
        ));
    }
    let mut scene = Scene::new();
    let glass = scene.add_material(Material::new("glass", 0.4).with_density(2500.0))?;
    for index in 0..count {
        let draw = |number: usize| random::uniform(seed, (4 * index + number) as u64);
        let radius = RADIUS_MIN + (RADIUS_MAX - RADIUS_MIN) * draw(0);
        let slack = PITCH / 2.0 - radius;
        let cell = [index % nx, index / nx % ny, index / nx / ny];
        let center = [0, 1, 2].map(|axis| {
            as_printed((cell[axis] as f64 + 0.5) * PITCH + slack * (2.0 * draw(axis + 1) - 1.0))
        });
        let center = corner + DVec3::from(center);
        scene.add_grain(Grain::sphere(center, as_printed(radius), glass))?;
    }
    Ok((scene, glass))
}

/// Rounds as printing with seven decimals does, which scaling and rounding would not at a tie.
fn as_printed(value: f64) -> f64 {
    let scaled = value * 1e7;
    match (scaled - scaled.round()).abs() < 0.499 {
        true => scaled.round() / 1e7,
        false => format!("{value:.7}").parse().unwrap_or(value),
    }
}

/// How well a bed has settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quality {
    /// The bed moves, has lost a grain, or overlaps by more than 1% of the mean radius.
    None,
    /// At rest, with at most 1% of overlap.
    Draft,
    /// At rest, with at most 0.2% of overlap.
    Strict,
}

impl Quality {
    pub(crate) fn of(max_overlap: f64, rms_speed: f64, escaped: usize) -> Self {
        match (rms_speed <= REST_SPEED && escaped == 0, max_overlap) {
            (true, ..=0.002) => Self::Strict,
            (true, ..=0.01) => Self::Draft,
            _ => Self::None,
        }
    }

    /// The word that reports use.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Draft => "draft",
            Self::Strict => "strict",
        }
    }
}

/// The measures of a final state. Overlaps are shares of the mean radius.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The level reached.
    pub quality: Quality,
    /// The deepest overlap, of two grains or with the bin.
    pub max_overlap: f64,
    /// The mean over `overlapping_contacts`.
    pub mean_overlap: f64,
    /// The pairs and wall contacts that overlap.
    pub overlapping_contacts: usize,
    /// In m/s.
    pub rms_speed: f64,
    /// In m/s.
    pub max_speed: f64,
    /// Twice the height of the centre of mass, in m.
    pub bed_height: f64,
    /// The grains whose centre is outside the bin.
    pub escaped: usize,
}

/// Scores the final state of a lattice `nx` by `ny` from its positions and velocities alone.
pub fn score(grains: &[Grain], nx: usize, ny: usize) -> Score {
    let (mut deepest, mut depth_sum, mut overlapping_contacts) = (0.0f64, 0.0, 0);
    let mut note = |depth: f64| {
        if depth > 0.0 {
            deepest = deepest.max(depth);
            depth_sum += depth;
            overlapping_contacts += 1;
        }
    };
    let Ok(()) = visit_overlaps::<Infallible>(grains, |index, others| {
        let grain = &grains[index as usize];
        for other in others.iter().map(|&other| &grains[other as usize]) {
            note(grain.radius() + other.radius() - grain.position().distance(other.position()));
        }
        Ok(())
    });
    let mut escaped = 0;
    for grain in grains {
        let DVec3 { x, y, z } = grain.position();
        let distances = [x, nx as f64 * PITCH - x, y, ny as f64 * PITCH - y, z];
        escaped += usize::from(distances.iter().any(|&distance| distance < 0.0));
        for distance in distances {
            note(grain.radius() - distance);
        }
    }

    let mean_radius = share(grains.iter().map(Grain::radius).sum(), grains.len() as f64);
    let (max_overlap, motion) = (share(deepest, mean_radius), score_motion(grains));
    Score {
        quality: Quality::of(max_overlap, motion.rms_speed, escaped),
        max_overlap,
        mean_overlap: share(depth_sum, overlapping_contacts as f64 * mean_radius),
        overlapping_contacts,
        escaped,
        ..motion
    }
}

/// A score with only the speeds and the height of the bed.
pub(crate) fn score_motion(grains: &[Grain]) -> Score {
    let sum = |measure: fn(&Grain) -> f64| grains.iter().map(measure).sum::<f64>();
    let speeds = grains.iter().map(|grain| grain.velocity().length());
    Score {
        quality: Quality::None,
        max_overlap: 0.0,
        mean_overlap: 0.0,
        overlapping_contacts: 0,
        rms_speed: share(
            sum(|grain| grain.velocity().length_squared()),
            grains.len() as f64,
        )
        .sqrt(),
        max_speed: speeds.fold(0.0, f64::max),
        bed_height: 2.0
            * share(
                sum(|grain| grain.position().z * grain.volume()),
                sum(Grain::volume),
            ),
        escaped: 0,
    }
}

fn share(part: f64, whole: f64) -> f64 {
    if whole == 0.0 { 0.0 } else { part / whole }
}
