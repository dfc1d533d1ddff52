//! The `drum` benchmark: the spheres of [`settle`](crate::settle) tumble in a drum, a third full.

use glam::DVec3;
use granum_engine::World;
use granum_model::{Motion, Result, Scene, Shape, Wall};

use crate::flow::{self, Measure, Score};
use crate::settle::{PITCH, spheres};

/// The lattice for which there are reference values.
pub const STANDARD: [usize; 3] = [16, 8, 16];
/// Means are taken between these times, in s. The second ends the run.
const WINDOW: [f64; 2] = [3.0, 10.0];
/// Of the standard drum, in m and rad/s.
const RADIUS: f64 = 0.272;
const SPEED: f64 = 1.6;
/// The references and the distances allowed from them, in N m and degrees.
const TORQUE: [f64; 2] = [18.4, 0.03 * 18.4];
const ANGLE: [f64; 2] = [35.5, 1.0];

/// The lattice `[nx, ny, nz]` for about this many grains.
pub fn lattice(grains: usize) -> [usize; 3] {
    flow::lattice_like(STANDARD, grains)
}

/// The lattice in a wall named `drum`, which turns about +y. The benchmark's `seed` is 1.
///
/// The drum grows with the lattice, and keeps its Froude number.
pub fn scene(nx: usize, ny: usize, nz: usize, seed: u64) -> Result<Scene> {
    let size = DVec3::new(nx as f64, ny as f64, nz as f64) * PITCH;
    let (mut scene, glass) = spheres([nx, ny, nz], seed, -size.with_y(0.0) / 2.0)?;
    let growth = nx.max(nz) as f64 / STANDARD[0] as f64;
    let shape = Shape::drum([0.0, size.y / 2.0, 0.0], DVec3::Y, RADIUS * growth, size.y);
    let motion = Motion::new().with_angular_velocity(SPEED / growth.sqrt() * DVec3::Y);
    scene.add_wall(Wall::new("drum", shape, glass).with_motion(motion))?;
    Ok(scene)
}

/// Runs a new `world` of `scene`. It measures the drum's torque on the grains, and where their
/// centre of mass is: its angle from straight down and its distance from the axis.
pub fn run(world: &mut dyn World, scene: &Scene) -> Result<Score> {
    let (mut moment, mut mass) = (DVec3::ZERO, 0.0);
    let (mut score, within) = flow::follow(world, scene, WINDOW, |_, grains| {
        for grain in grains {
            moment += scene.mass(grain) * grain.position();
            mass += scene.mass(grain);
        }
    })?;
    let center = moment / mass;
    let load = scene.wall_id("drum").map(|drum| within.wall_load(drum));
    let torque = -load.unwrap_or_default().torque.y;
    let angle = (-center.x).atan2(-center.z).to_degrees();
    let is_standard = flow::is_standard(scene, STANDARD);
    let measure = |name, value, unit, target: Option<_>| Measure {
        name,
        value,
        unit,
        target: target.filter(|_| is_standard),
    };
    score.measures = vec![
        measure("torque", torque, "N m", Some(TORQUE)),
        measure("angle_deg", angle, "degrees", Some(ANGLE)),
        measure("distance", center.x.hypot(center.z), "m", None),
    ];
    Ok(score)
}
