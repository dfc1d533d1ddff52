//! The description from which a world starts.

use glam::DVec3;

use crate::error::{Error, ErrorKind, Result, require, require_finite};
use crate::{Grain, GrainId, Material, MaterialId, Solver, Wall, WallId};

/// The GPU keeps the materials in one small uniform table.
pub const MAX_MATERIALS: usize = 256;
/// Every grain is tested against every wall.
pub const MAX_WALLS: usize = 256;
/// Grains and their contacts are numbered in 32 bits.
pub const MAX_GRAINS: usize = 1 << 28;

/// Materials, grains, walls, gravity and solver settings. Each is checked as it is added.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    gravity: DVec3,
    solver: Solver,
    materials: Vec<Material>,
    grains: Vec<Grain>,
    walls: Vec<Wall>,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            gravity: DVec3::new(0.0, 0.0, -9.81),
            solver: Solver::default(),
            materials: Vec::new(),
            grains: Vec::new(),
            walls: Vec::new(),
        }
    }
}

impl Scene {
    /// An empty scene with gravity of 9.81 m/s² along −z.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets gravity in m/s².
    pub fn set_gravity(&mut self, gravity: impl Into<DVec3>) -> Result<()> {
        let gravity = gravity.into();
        require_finite("gravity", gravity, ", in m/s²")?;
        self.gravity = gravity;
        Ok(())
    }

    /// Replaces the solver settings.
    pub fn set_solver(&mut self, solver: Solver) -> Result<()> {
        solver.validate()?;
        self.solver = solver;
        Ok(())
    }

    /// Adds a material, whose name must be new.
    pub fn add_material(&mut self, material: Material) -> Result<MaterialId> {
        material.validate()?;
        if self.material_id(material.name()).is_some() {
            return Err(name_taken("material", material.name()));
        }
        push(&mut self.materials, material, MAX_MATERIALS, "materials").map(MaterialId)
    }

    /// Adds a grain, whose material must have a density.
    pub fn add_grain(&mut self, grain: Grain) -> Result<GrainId> {
        grain.validate()?;
        let material = self.material(grain.material())?;
        if material.density().is_none() {
            return Err(Error::input(
                format!(
                    "the material {:?} has no density, which a grain needs",
                    material.name()
                ),
                "give the material a density in kg/m³",
            )
            .for_key("material"));
        }
        require(
            "radius",
            grain.radius(),
            (1e-100..1e100).contains(&self.mass(&grain)),
            "of a size that gives a usable mass",
            "give the radius in metres and the density in kg/m³",
        )?;
        push(&mut self.grains, grain, MAX_GRAINS, "grains").map(GrainId)
    }

    /// Adds a wall, whose name must be new.
    pub fn add_wall(&mut self, wall: Wall) -> Result<WallId> {
        wall.validate()?;
        self.material(wall.material())?;
        if self.wall_id(wall.name()).is_some() {
            return Err(name_taken("wall", wall.name()));
        }
        push(&mut self.walls, wall, MAX_WALLS, "walls").map(WallId)
    }

    /// Gravity in m/s².
    pub fn gravity(&self) -> DVec3 {
        self.gravity
    }

    /// The solver settings.
    pub fn solver(&self) -> &Solver {
        &self.solver
    }

    /// The materials, in the order of their ids.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// The grains as they start, in the order of their ids.
    pub fn grains(&self) -> &[Grain] {
        &self.grains
    }

    /// The walls, in the order of their ids.
    pub fn walls(&self) -> &[Wall] {
        &self.walls
    }

    /// The material of this name.
    pub fn material_id(&self, name: &str) -> Option<MaterialId> {
        let index = self.materials.iter().position(|m| m.name() == name)?;
        Some(MaterialId(index as u32))
    }

    /// The wall of this name.
    pub fn wall_id(&self, name: &str) -> Option<WallId> {
        let index = self.walls.iter().position(|w| w.name() == name)?;
        Some(WallId(index as u32))
    }

    /// The mass in kg of a grain made of one of this scene's materials; otherwise NaN.
    pub fn mass(&self, grain: &Grain) -> f64 {
        let material = self.materials.get(grain.material().index());
        material.and_then(Material::density).unwrap_or(f64::NAN) * grain.volume()
    }

    fn material(&self, id: MaterialId) -> Result<&Material> {
        self.materials.get(id.index()).ok_or_else(|| {
            Error::input(
                format!("material {} is not in this scene", id.index()),
                "use an id that this scene's `add_material` returned",
            )
            .for_key("material")
        })
    }
}

fn push<T>(list: &mut Vec<T>, item: T, most: usize, what: &str) -> Result<u32> {
    if list.len() >= most {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format!("a scene holds at most {most} {what}"),
            format!("use fewer {what}"),
        ));
    }
    list.push(item);
    Ok(list.len() as u32 - 1)
}

fn name_taken(what: &str, name: &str) -> Error {
    Error::input(
        format!("a {what} named {name:?} exists already"),
        format!("give each {what} a name of its own"),
    )
    .for_key("name")
}
