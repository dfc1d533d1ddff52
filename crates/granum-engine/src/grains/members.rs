//! Between grains and the spheres that a backend holds for them.

use glam::DVec3;
use granum_base::{Cell, GrainId, NONE, Units};
use granum_model::{Clump, Grain};

use super::table::GrainTable;
use crate::data::Sphere;

impl GrainTable {
    /// The id of the grain to which a sphere belongs.
    pub fn owner(&self, sphere: u32) -> u32 {
        sphere >> self.stride.trailing_zeros()
    }

    /// Whether a sphere's grain is present, and owned by this rank.
    pub fn holds_sphere(&self, sphere: u32) -> bool {
        self.entries.holds(self.owner(sphere))
    }

    /// Whether the grain of this id is a convex solid.
    pub fn is_convex(&self, id: u32) -> bool {
        (self.entries.entry(id).clump)
            .is_some_and(|number| self.clumps[usize::from(number)].is_convex())
    }

    pub fn has_convex_shapes(&self) -> bool {
        self.clumps.iter().any(Clump::is_convex)
    }

    /// The arm and the radius in m of one of a grain's spheres.
    pub fn member(&self, grain: &Grain, sphere: u32) -> (DVec3, f64) {
        let number = sphere & (self.stride - 1);
        (grain.members(&self.clumps).nth(number as usize)).unwrap_or_default()
    }

    /// Appends the spheres of a grain whose centre is at `center` in internal units.
    pub fn split(
        &self,
        (id, grain, center): (u32, &Grain, DVec3),
        units: &Units,
        cell: &Cell,
        spheres: &mut Vec<Sphere>,
    ) {
        let whole = Sphere {
            id: id * self.stride,
            template: grain.clump_id().map_or(NONE, |clump| clump.0),
            material: grain.material().0,
            radius: grain.radius() / units.length,
            inverse_mass: if grain.is_fixed() {
                0.0
            } else {
                units.mass / self.mass(&grain.into())
            },
            turns: !grain.is_fixed() && !grain.has_locked_rotation(),
            position: center,
            orientation: grain.orientation().normalize(),
            velocity: grain.velocity() / units.speed(),
            spin: grain.angular_velocity() * grain.radius() / units.speed(),
            lag: 0.0,
        };
        let Some(clump) = grain.shape(&self.clumps) else {
            return spheres.push(whole);
        };
        let orientation = whole.orientation * clump.axes();
        let members = clump.template().members.iter().zip(whole.id..);
        spheres.extend(members.map(|(member, id)| {
            let arm = orientation * member.center * whole.radius;
            Sphere {
                id,
                radius: member.radius * whole.radius,
                inverse_mass: whole.inverse_mass / member.mass_share,
                position: cell.wrap(center + arm),
                orientation,
                velocity: whole.velocity + whole.velocity_at(arm, cell),
                spin: member.radius * whole.spin,
                ..whole
            }
        }));
    }

    /// The whole grain, from any one of its spheres. `gravity` is in m/s².
    pub fn join(&self, sphere: &Sphere, units: &Units, cell: &Cell, gravity: DVec3) -> Grain {
        let id = self.owner(sphere.id);
        let grain = self.entries.entry(id).grain(DVec3::ZERO);
        let grain = grain.with_orientation(match grain.shape(&self.clumps) {
            Some(clump) => sphere.orientation * clump.axes().inverse(),
            None => sphere.orientation,
        });
        let (arm, radius) = self.member(&grain, sphere.id);
        let arm = arm / units.length;
        let (position, is_fixed) = (cell.wrap(sphere.position - arm), sphere.inverse_mass == 0.0);
        let velocity = sphere.velocity - sphere.velocity_at(arm, cell)
            + cell.strain_rate() * (position - cell.center);
        let velocity = velocity * units.speed() + gravity * sphere.lag * units.time;
        (grain
            .with_id(GrainId(id))
            .with_position(units.metres(position)))
        .with_fixed(is_fixed)
        .with_velocity(if is_fixed { DVec3::ZERO } else { velocity })
        .with_angular_velocity(sphere.spin * units.speed() / radius)
    }
}
