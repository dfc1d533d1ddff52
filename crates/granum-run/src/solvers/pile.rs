//! The resting beds of the `solvers` benchmark. The problem is one step of each.

use glam::DVec3;
use granum_engine::World;
use granum_engine::params::ENVELOPE_MARGIN;
use granum_model::{
    Fill, Grain, Material, Method, Region, Result, Scene, Shape, Sizes, Solver, Stabilisation, Wall,
};

use crate::{sedimentation, settle};

/// Lattices of 2,048, 5,040 and 10,192 spheres: the piles of Kleinert, Simeon and Dressler.
const LATTICES: [[usize; 3]; 3] = [[16, 16, 8], [20, 21, 12], [26, 28, 14]];

/// Pairs are contacts up to this many mean radii apart, as in that paper.
const CONTACT_RANGE: f64 = 0.5;

/// Spheres that fall into a bin.
#[derive(Clone, Debug)]
pub struct Pile {
    /// Such as `pile-2048`.
    pub name: String,
    /// The bin and its material.
    empty: Scene,
    grains: Vec<Grain>,
    /// The time they get to settle, in s.
    seconds: f64,
    /// Whether they are then kept from rotating.
    locks: bool,
    /// The step of the problem in s, if a paper gives it.
    step: Option<f64>,
}

impl Pile {
    /// The box and the three piles of the papers, or one pile of about this many `grains`.
    pub fn chosen(grains: Option<usize>) -> Result<Vec<Self>> {
        let Some(grains) = grains else {
            let piles = LATTICES.map(Self::of_lattice);
            return [Self::dense_packing()].into_iter().chain(piles).collect();
        };
        let is_asked = |lattice: &[usize; 3]| grains == lattice.iter().product::<usize>();
        let published = LATTICES.into_iter().find(is_asked);
        let lattice = published.unwrap_or(settle::lattice(grains));
        Ok(vec![Self::of_lattice(lattice)?])
    }

    /// What is left of the sedimentation on which De and others compare their solvers. They do not
    /// say which step they measured.
    pub fn sediment(grains: usize) -> Result<Self> {
        let mut full = Scene::new();
        sedimentation::fill_box(&mut full, grains, 0.04e-3, 0.5)?;
        Ok(Self {
            step: Some(1e-3),
            ..Self::new("sediment", &full, settle::DURATION)?
        })
    }

    /// The spheres of `settle`. They may roll until they rest, or they would stay in columns.
    fn of_lattice([nx, ny, nz]: [usize; 3]) -> Result<Self> {
        let mut pile = Self::new("pile", &settle::scene(nx, ny, nz, 1)?, settle::DURATION)?;
        pile.locks = true;
        Ok(pile)
    }

    /// The 220 spheres of Tasora and Anitescu, which start at a solid fraction of 0.4.
    fn dense_packing() -> Result<Self> {
        let (radius, mass, height): (f64, f64, f64) = (1.6, 10.0, 23.6);
        let density = mass / (4.0 / 3.0 * std::f64::consts::PI * radius.powi(3));
        let mut full = Scene::new();
        let material = full.add_material(Material::new("spheres", 0.4).with_density(density))?;
        let bin = Shape::bin(DVec3::ZERO, [20.0, 20.0, 2.0 * height]);
        full.add_wall(Wall::new("bin", bin, material))?;
        let region = Region::cuboid(DVec3::ZERO, [20.0, 20.0, height]);
        full.fill(&Fill::count(220, region, Sizes::radius(radius), material))?;
        Self::new("box", &full, 5.0)
    }

    fn new(kind: &str, full: &Scene, seconds: f64) -> Result<Self> {
        let grains = full.grains().to_vec();
        let mut empty = Scene::new();
        for material in full.materials() {
            empty.add_material(material.clone())?;
        }
        for wall in full.walls() {
            empty.add_wall(wall.clone())?;
        }
        Ok(Self {
            name: format!("{kind}-{}", grains.len()),
            empty,
            grains,
            seconds,
            locks: false,
            step: None,
        })
    }

    /// Lets the spheres settle, and stops them. `start` makes a world on the CPU.
    pub fn settled(&self, start: &dyn Fn(&Scene) -> Result<Box<dyn World>>) -> Result<Scene> {
        let mut falling = start(&self.scene(&self.grains)?)?;
        falling.advance(self.seconds)?;
        let mut grains = falling.grains()?;
        for grain in &mut grains {
            *grain = grain
                .with_velocity(DVec3::ZERO)
                .with_angular_velocity(DVec3::ZERO)
                .with_locked_rotation(self.locks);
        }
        let mut resting = self.scene(&grains)?;
        // The skin of a grain at rest is its margin plus gh², and a pair has two.
        let radius = grains.iter().map(Grain::radius).sum::<f64>() / grains.len() as f64;
        let fall = (CONTACT_RANGE / 2.0 - ENVELOPE_MARGIN) * radius;
        let step = (self.step).unwrap_or((fall / resting.gravity().length()).sqrt());
        // Post-stabilisation keeps overlaps out of the problem, so that it is sure to be feasible.
        let solver = Solver::new().with_method(Method::Apgd).with_time_step(step);
        resting.set_solver(solver.with_stabilisation(Stabilisation::Post))?;
        Ok(resting)
    }

    fn scene(&self, grains: &[Grain]) -> Result<Scene> {
        let mut scene = self.empty.clone();
        for &grain in grains {
            scene.add_grain(grain)?;
        }
        Ok(scene)
    }
}
