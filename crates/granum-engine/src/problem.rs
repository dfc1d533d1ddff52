//! A scene in internal units: what a backend starts from.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use granum_base::{Result, UNLIMITED, Units};
use granum_geometry::Geometry;
use granum_model::setup::{InitialEquipment, Scales};
use granum_model::{ContactProperties, Scene, Sides, Template};

use super::{BoundaryConditions, FixedGroups, Gate, HostState, Machinery, SolverParams};

/// A grain, or one member of a clump, as the backends hold it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// The grain's id times [`CompiledScene::stride`], plus its number among a clump's members.
    pub id: u32,
    /// The number of its clump's template, or `NONE`.
    pub template: u32,
    /// The number of its material.
    pub material: u32,
    /// Its radius.
    pub radius: f64,
    /// One over its mass; 0 if it is fixed.
    pub inverse_mass: f64,
    /// False if it is fixed or its rotation is locked.
    pub turns: bool,
    /// Its centre.
    pub position: DVec3,
    /// From its axes to the world's.
    pub orientation: DQuat,
    /// The mean velocity over the last step, less the even flow of a straining cell.
    pub velocity: DVec3,
    /// The radius times the angular velocity.
    pub spin: DVec3,
    /// For a grain in free flight, the time by which `velocity` trails the clock; otherwise 0.
    pub lag: f64,
}

/// The contact properties of two materials.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Surface {
    /// The Coulomb coefficient.
    pub friction: f64,
    /// The ratio of rebound speed to impact speed.
    pub restitution: f64,
    /// The most torque against rolling, over the normal force times the reduced radius.
    pub rolling_friction: f64,
    /// The same about the normal.
    pub twisting_friction: f64,
    /// The pull-off force for a unit of reduced radius.
    pub adhesion: f64,
    /// The stress that bounds a grain's normal force; `UNLIMITED` if there is none.
    pub crushing_strength: f64,
}

impl Default for Surface {
    fn default() -> Self {
        Self {
            friction: 0.0,
            restitution: 0.0,
            rolling_friction: 0.0,
            twisting_friction: 0.0,
            adhesion: 0.0,
            crushing_strength: UNLIMITED,
        }
    }
}

impl Surface {
    /// The entry of [`CompiledScene::surfaces`] for a grain's material against that of a wall, a body or,
    /// if `is_grain`, another grain. Twin of `surface_between` in `shaders/common/surfaces.wgsl`.
    #[inline]
    pub fn between(
        table: &[Self],
        materials: usize,
        [owner, other]: [u32; 2],
        is_grain: bool,
    ) -> Self {
        let entry = |row: u32, column: u32| table[row as usize * materials + column as usize];
        let surface = entry(owner, other);
        if !is_grain || owner == other {
            return surface;
        }
        // What a grain omits is 0, and that shows in the entry where its material is the row.
        let reverse = entry(other, owner);
        Self {
            restitution: surface.restitution.min(reverse.restitution),
            rolling_friction: surface.rolling_friction.min(reverse.rolling_friction),
            twisting_friction: surface.twisting_friction.min(reverse.twisting_friction),
            adhesion: surface.adhesion.min(reverse.adhesion),
            ..surface
        }
    }

    /// Whether the two attract each other.
    pub fn adheres(&self) -> bool {
        self.adhesion > 0.0
    }

    /// Whether their contact yields at a crushing force.
    pub fn crushes(&self) -> bool {
        self.crushing_strength < UNLIMITED
    }

    /// Whether they resist rolling or twisting.
    pub fn resists_rolling(&self) -> bool {
        self.rolling_friction > 0.0 || self.twisting_friction > 0.0
    }
}

/// What stays the same of a wall. Its [`WallMotion`](granum_model::setup::WallMotion) places it.
#[derive(Clone, Debug, PartialEq)]
pub struct WallData {
    /// The number of its material.
    pub material: u32,
    /// Its surface.
    pub geometry: Arc<Geometry>,
    /// Whether the load on each triangle is summed.
    pub mapped: bool,
}

impl WallData {
    /// The triangles of its map; 0 if it has none.
    pub fn mapped_triangles(&self) -> usize {
        match &*self.geometry {
            Geometry::Mesh(tree) if self.mapped => tree.triangles(),
            _ => 0,
        }
    }
}

/// A contact that the program supplied.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SuppliedContact {
    /// The id of the grain that owns it.
    pub grain: u32,
    /// The id of the other grain, or `NONE`.
    pub other: u32,
    /// The number of the wall, or `NONE`.
    pub wall: u32,
    /// The number of the wall's material, if there is a wall.
    pub material: u32,
    /// A unit vector towards `grain`.
    pub normal: DVec3,
    /// How far the two may still approach.
    pub gap: f64,
}

/// Everything a backend needs to start.
#[derive(Clone, Debug)]
pub struct CompiledScene {
    /// The clock and units.
    pub host: HostState,
    /// The resolved settings.
    pub params: SolverParams,
    /// The grains and the clumps' members, by id.
    pub spheres: Vec<Sphere>,
    /// The shapes of the clumps.
    pub templates: Vec<Template>,
    /// The ids of spheres that a grain takes: a power of two, and 1 without clumps.
    pub stride: u32,
    /// The bodies and joints.
    pub machinery: Machinery,
    /// One for each wall.
    pub walls: Vec<WallData>,
    /// The number of materials.
    pub materials: usize,
    /// For a grain of each material, a row with an entry for a wall or body of each material.
    /// [`Surface::between`] reads it, for two grains as well.
    pub surfaces: Vec<Surface>,
    /// The flow probes, in the order of their ids.
    pub gates: Vec<Gate>,
    /// Those whose loads are summed.
    pub fixed_groups: FixedGroups,
    /// The first boundary conditions.
    pub boundaries: BoundaryConditions,
    /// Whether the grains must be moved apart before the first step.
    pub overlapping: bool,
}

impl CompiledScene {
    /// Checks the scene as a whole and converts it.
    pub fn new(scene: &Scene) -> Result<Self> {
        let scales = Scales::of(scene)?;
        let (units, params) = (scales.units, SolverParams::new(scene, &scales)?);
        let start = InitialEquipment::new(scene, &scales)?;
        let (_, deepest) = scene.survey_from(&start, &units)?;
        let overlapping = deepest.overlap > params.overlap_limit;
        let walls = scene.walls().iter().zip(&start.walls);
        let walls = walls.map(|(wall, track)| WallData {
            material: wall.material().0,
            geometry: Arc::clone(&track.compiled.geometry),
            mapped: wall.has_map(),
        });
        let walls = walls.collect();
        let cell = start.cell;
        let mut host = HostState::new(
            scene,
            &scales,
            params,
            start,
            overlapping.then_some(deepest),
        );
        host.identity.require_common(scene.ranks())?;
        let mut spheres = Vec::with_capacity(scene.sphere_count());
        for grain in scene.grains() {
            let placed = (
                grain.number(),
                grain,
                cell.wrap(units.point(grain.position())),
            );
            host.grain_table.split(placed, &units, &cell, &mut spheres);
        }
        let between_bodies = surfaces_between(Sides::BodyAndWall, scene, &units)?;
        Ok(Self {
            stride: host.grain_table.stride,
            fixed_groups: FixedGroups::of(scene, host.grain_table.stride),
            boundaries: host.next_boundaries(),
            machinery: host.first_machinery(scene, &between_bodies)?,
            host,
            params,
            templates: scene
                .clumps()
                .iter()
                .map(|c| c.template().clone())
                .collect(),
            walls,
            materials: scene.materials().len(),
            surfaces: surfaces(scene, &units)?,
            gates: Gate::all(scene, &units),
            spheres,
            overlapping,
        })
    }
}

/// See [`CompiledScene::surfaces`].
pub(super) fn surfaces(scene: &Scene, units: &Units) -> Result<Vec<Surface>> {
    surfaces_between(Sides::GrainAndWall, scene, units)
}

fn surfaces_between(sides: Sides, scene: &Scene, units: &Units) -> Result<Vec<Surface>> {
    let surface = |pair: ContactProperties| Surface {
        friction: pair.friction,
        restitution: pair.restitution,
        rolling_friction: pair.rolling_friction,
        twisting_friction: pair.twisting_friction,
        adhesion: pair.pull_off(units),
        crushing_strength: pair.strength(units),
    };
    Ok(scene
        .contact_table(sides)?
        .into_iter()
        .map(surface)
        .collect())
}
