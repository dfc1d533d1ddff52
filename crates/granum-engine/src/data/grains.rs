//! Grains and their contacts, as the backends hold them.

use std::ops::Range;

use glam::{DMat3, DQuat, DVec3, Vec3};
use granum_base::Cell;
use granum_geometry::convex::{ConvexSolid, PlacedSolid};
use granum_model::Scene;

/// A contact's history is kept under its owner and a key: the other grain's id, or this plus
/// the wall's number.
pub const WALL_KEY: u32 = 1 << 31;
/// The key of a supplied contact is this plus its number among those supplied for its owner.
pub const SUPPLIED_KEY: u32 = 3 << 30;

/// A grain, or one member of a clump, as the backends hold it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sphere {
    /// The grain's id times the [stride](crate::CompiledScene::stride), plus its number among a clump's members.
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

impl Sphere {
    /// Its true surface with its centre at the origin: the `solid` for which it stands, or else itself.
    #[inline]
    pub fn surface<'a>(&self, solid: Option<&'a ConvexSolid>) -> PlacedSolid<'a> {
        let solid = solid.unwrap_or_else(|| ConvexSolid::ball());
        PlacedSolid {
            solid,
            center: DVec3::ZERO,
            axes: DMat3::from_quat(self.orientation),
            size: self.radius / solid.reach,
        }
    }

    /// What the end of a rigid `arm` adds to the velocity. It does not stretch with the cell.
    pub(crate) fn velocity_at(&self, arm: DVec3, cell: &Cell) -> DVec3 {
        self.spin.cross(arm) / self.radius - cell.strain_rate() * arm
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

/// A grain that a sink removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Departure {
    /// The grain's id.
    pub id: u32,
    /// The index among the sinks of the boundary conditions in force.
    pub sink: u32,
}

/// A contact that carried load in the last step. Each is reported once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ContactLoad {
    /// The id of one grain.
    pub grain: u32,
    /// The other grain's id, or [`WALL_KEY`] plus the wall's number, also for a supplied contact.
    pub key: u32,
    /// Towards `grain`.
    pub normal: DVec3,
    /// Along the normal.
    pub gap: f64,
    /// The whole impulse on `grain`, attraction included, over the last step's span.
    pub impulse: DVec3,
    /// For `grain` and the other, from the point of its sphere that faces along the normal to the point of
    /// contact, in its radii. Only convex grains have any.
    pub shifts: [[f32; 3]; 2],
}

impl ContactLoad {
    /// From the centre of a sphere of this `radius` to the point of contact. Side 0 is `grain`.
    pub(crate) fn arm(&self, side: usize, radius: f64) -> DVec3 {
        radius * (Vec3::from(self.shifts[side]).as_dvec3() + [-self.normal, self.normal][side])
    }
}

/// Per group of fixed grains, the ids of the spheres that may be in it.
#[derive(Clone, Debug, Default)]
pub struct FixedGroups(pub Vec<Range<u32>>);

impl FixedGroups {
    /// A grain takes `stride` ids of spheres.
    pub(crate) fn of(scene: &Scene, stride: u32) -> Self {
        let spheres = |ids: &Range<u32>| ids.start * stride..ids.end * stride;
        Self(scene.fixed_groups.iter().map(|g| spheres(&g.ids)).collect())
    }

    /// The group of a fixed sphere.
    pub fn find(&self, id: u32) -> Option<usize> {
        self.0.iter().position(|ids| ids.contains(&id))
    }
}

// This is part of the checkpoint format.
granum_base::stored! {
    Sphere {
        id, template, material, radius, inverse_mass, turns, position, orientation, velocity, spin,
        lag
    }
    SuppliedContact { grain, other, wall, material, normal, gap }
}

// This only passes between ranks, and may change freely.
granum_base::stored! {
    ContactLoad { grain, key, normal, gap, impulse, shifts }
}
