//! What is compared: a scene for each feature, and the quantities that must agree in it.

use std::path::Path;

use glam::DVec3;
use granum_io::SceneFile;
use granum_model::{Mesh, Result, Scene, Shape, Wall};

use super::quantity::Quantity::{self, *};
use super::scenes::*;

/// Twice the overlap that either backend may leave, in mm.
const PLACE: f64 = 0.2;
/// The turn of a grain that rolls that far, in rad.
const TURN: f64 = 0.02;
/// As a share of the CPU's value.
const LOAD: f64 = 0.01;

/// On which devices a scene is run, in its two halves.
#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    /// All on the GPU, against all on the CPU.
    Gpu,
    /// On the GPU through a checkpoint, against all on the GPU.
    Resumed,
    /// Handed over by a checkpoint, against all on the CPU.
    CpuToGpu,
    GpuToCpu,
}

#[derive(Clone, Copy)]
pub struct Feature {
    pub name: &'static str,
    /// Of the scene file.
    pub parts: &'static [&'static str],
    /// As `--set` takes them.
    pub settings: &'static [&'static str],
    /// Whether the scene also has a mesh, which a scene file could only read from a file.
    pub has_trough: bool,
    pub route: Route,
    /// Each with the largest difference that passes.
    pub quantities: &'static [(Quantity, f64)],
}

const MOTION: &[(Quantity, f64)] = &[(Centres, PLACE), (Turns, TURN)];

const PLAIN: Feature = Feature {
    name: "friction",
    parts: &[FLOOR, SLIDERS, STACK],
    settings: &[],
    has_trough: false,
    route: Route::Gpu,
    quantities: &[
        (Centres, PLACE),
        (Turns, TURN),
        (Force("floor"), LOAD),
        (ContactForces, LOAD),
    ],
};

/// The plain scene with other settings.
const fn plain(name: &'static str, settings: &'static [&'static str]) -> Feature {
    Feature {
        name,
        settings,
        ..PLAIN
    }
}

const fn own(
    name: &'static str,
    parts: &'static [&'static str],
    settings: &'static [&'static str],
    quantities: &'static [(Quantity, f64)],
) -> Feature {
    Feature {
        name,
        parts,
        settings,
        quantities,
        ..PLAIN
    }
}

const BOUNCY: &str = "materials.glass.restitution=0.7";
const WEIGHTLESS: &str = "gravity=[0,0,0]";

#[rustfmt::skip]
pub const FEATURES: &[Feature] = &[
    own("bed", &[BED], &["duration=0.6"], &[(BedHeight, 0.03), (Force("floor"), LOAD)]),
    PLAIN,
    own("fixed-grains", &[NEST], &[], &[(Centres, PLACE), (Force("nest"), LOAD)]),
    own("restitution", &[FLOOR, IMPACTS], &[BOUNCY], MOTION),
    own("newton", &[FLOOR, IMPACTS], &[BOUNCY, "solver.restitution_law='newton'"], MOTION),
    plain("rolling", &["materials.glass.rolling_friction=0.05"]),
    plain("twisting", &["materials.glass.twisting_friction=0.02"]),
    own("adhesion", &[HANGING], &["materials.glass.adhesion_energy=20"],
        &[(Centres, PLACE), (Force("ceiling"), LOAD), (ContactForces, LOAD)]),
    own("moving-walls", &[FLOOR, MOVING_WALLS], &[],
        &[(Centres, PLACE), (Turns, TURN), (Force("blade"), LOAD), (Force("drum"), LOAD)]),
    own("belts", &[FLOOR, SLIDERS], &["walls.floor.surface_velocity=[-0.1,0.2,0]"], MOTION),
    Feature {
        has_trough: true,
        ..own("meshes", &[ON_A_MESH], &[],
            &[(Centres, PLACE), (Turns, TURN), (Force("trough"), LOAD), (Map("trough"), LOAD)])
    },
    own("pistons", &[FLOOR, STACK, LID], &[], &[(WallPlace("lid"), PLACE), (Force("floor"), LOAD)]),
    own("periodic", &[CELL], &[WEIGHTLESS], MOTION),
    own("straining", &[CELL], &[WEIGHTLESS, "periodic.strain_rate=[-0.3,-0.2,0.1]"], MOTION),
    own("feeding", &[STREAM], &[], &[(Inserted, 0.03), (Removed, 0.03), (Passed("gate"), 0.03)]),
    own("nips", &[FLOOR, PRESS], &[], &[(Nips, 0.0)]),
    own("crushing", &[FLOOR, PRESS], &["materials.glass.crushing_strength=1e5"],
        &[(Nips, 0.0), (Force("floor"), LOAD), (Force("press"), LOAD)]),
    own("clumps", &[FLOOR, CLUMPS], &[], &[(Centres, PLACE), (Turns, TURN), (Force("floor"), LOAD)]),
    own("bodies", &[FLOOR, BLOCK], &[],
        &[(Centres, PLACE), (BodyCentres, PLACE), (BodyTurns, TURN), (Force("floor"), LOAD)]),
    own("joints", &[MECHANISM], &[],
        &[(BodyCentres, PLACE), (BodyTurns, TURN), (Effort("shoulder"), LOAD)]),
    plain("euler", &["solver.scheme='euler'"]),
    plain("rattle", &["solver.scheme='rattle'"]),
    plain("poisson", &["solver.restitution_law='poisson'", "materials.glass.restitution=0.5"]),
    plain("scaling", &["solver.stabilisation='scaling'"]),
    plain("clamping", &["solver.stabilisation='clamping'", "solver.recovery_speed=0.1"]),
    plain("post", &["solver.stabilisation='post'"]),
    plain("relaxed", &["solver.friction_law='relaxed'"]),
    plain("pgj", &["solver.method='pgj'"]),
    plain("apgd", &["solver.method='apgd'"]),
    plain("apgd-rolling", &["solver.method='apgd'", "materials.glass.rolling_friction=0.05"]),
    Feature {
        route: Route::Resumed,
        ..own("resume", &[BED], &["duration=0.15"], &[(Centres, 0.0), (Turns, 0.0)])
    },
    Feature { name: "cpu-to-gpu", route: Route::CpuToGpu, ..PLAIN },
    Feature { name: "gpu-to-cpu", route: Route::GpuToCpu, ..PLAIN },
];

impl Feature {
    /// The scene, and its duration in s.
    pub fn scene(&self) -> Result<(Scene, f64)> {
        let text = COMMON.to_owned() + &self.parts.concat();
        let file = SceneFile::read(Path::new(self.name), text, self.settings)?;
        let mut scene = file.scene().clone();
        if let Some(glass) = scene.material_id("glass").filter(|_| self.has_trough) {
            let shape = Shape::mesh(Mesh::new(trough())?);
            scene.add_wall(Wall::new("trough", shape, glass).with_map(true))?;
        }
        Ok((scene, file.duration()))
    }
}

/// A shallow V along y, in squares of 25 mm that are each two triangles.
fn trough() -> impl Iterator<Item = [DVec3; 3]> {
    let corner = |x: i32, y: i32| 0.025 * DVec3::new(x.into(), y.into(), 0.15 * f64::from(x.abs()));
    let squares = (-4..4).flat_map(|x| (-4..4).map(move |y| (x, y)));
    squares.flat_map(move |(x, y)| {
        let [low, high] = [corner(x, y), corner(x + 1, y + 1)];
        [[low, corner(x + 1, y), high], [low, high, corner(x, y + 1)]]
    })
}
