//! Grains to be placed at random in a region before a run.

use glam::DVec3;
use granum_base::checks::require_positive;
use granum_base::{ClumpId, Error, ErrorKind, MaterialId, Result, random};
use granum_geometry::sphere_volume;

use super::grain::Grain;
use super::sizes::{SizeTable, Sizes};
use super::spec::{Amount, GrainSpec, ResolvedSpec};
use crate::Region;

/// Grains for [`Scene::fill`](crate::Scene::fill) to place.
///
/// Each lies wholly inside the region, but for the axes on which that spans a periodic cell.
#[derive(Clone, Debug, PartialEq)]
pub struct Fill {
    quantity: Quantity,
    pub(crate) spec: GrainSpec,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Quantity {
    Count(usize),
    Mass(f64),
}

impl Fill {
    /// `count` grains at rest.
    pub fn count(count: usize, region: Region, sizes: Sizes, material: MaterialId) -> Self {
        Self {
            quantity: Quantity::Count(count),
            spec: GrainSpec::new(region, sizes, material),
        }
    }

    /// As many grains at rest as come nearest to `mass`, in kg.
    pub fn mass(mass: f64, region: Region, sizes: Sizes, material: MaterialId) -> Self {
        Self {
            quantity: Quantity::Mass(mass),
            spec: GrainSpec::new(region, sizes, material),
        }
    }

    /// Chooses another arrangement. The default is 1.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.spec.seed = seed;
        self
    }

    /// Places clumps of this shape in place of spheres, each turned at random. The sizes are
    /// those of the spheres of equal volume.
    #[must_use]
    pub fn with_clump(mut self, clump: ClumpId) -> Self {
        self.spec.clump = Some(clump);
        self
    }

    /// Sets every grain's velocity in m/s.
    #[must_use]
    pub fn with_velocity(mut self, velocity: impl Into<DVec3>) -> Self {
        self.spec.velocity = velocity.into();
        self
    }

    /// Sets every grain's spin in rad/s.
    #[must_use]
    pub fn with_angular_velocity(mut self, angular_velocity: impl Into<DVec3>) -> Self {
        self.spec.angular_velocity = angular_velocity.into();
        self
    }

    /// Keeps every grain from turning.
    #[must_use]
    pub fn with_locked_rotation(mut self, locked: bool) -> Self {
        self.spec.locked_rotation = locked;
        self
    }

    /// Holds every grain in place: see [`Grain::with_fixed`].
    #[must_use]
    pub fn with_fixed(mut self, fixed: bool) -> Self {
        self.spec.fixed = fixed;
        self
    }

    pub(crate) fn grain(&self, sizes: &SizeTable, number: u64, center: DVec3) -> Grain {
        let seed = self.spec.seed;
        (self.spec.grain(center, sizes.radius(seed, number)))
            .turned_at_random(random::bits(seed, number))
    }

    /// The mass in kg of each grain that the fill could come to, in order.
    fn masses(&self, spec: &ResolvedSpec) -> impl Iterator<Item = f64> {
        (0..).map(|number| spec.density * sphere_volume(spec.sizes.radius(self.spec.seed, number)))
    }

    /// How many grains are asked for, capped at [`overfull`]. The scene has `count` grains, and
    /// holds at most `most`.
    pub(crate) fn wanted(&self, spec: &ResolvedSpec, count: usize, most: usize) -> Result<usize> {
        let ids_left = most.saturating_sub(count);
        let estimate = match self.quantity {
            Quantity::Count(count) => count as f64,
            Quantity::Mass(mass) => {
                require_positive("mass", mass, "give it in kg")?;
                spec.count(Amount::Mass(mass))
            }
        };
        let overfull = overfull(spec);
        let count = match self.quantity {
            _ if estimate > ids_left as f64 => usize::MAX,
            Quantity::Count(count) => count.min(overfull),
            Quantity::Mass(mut left) => {
                let masses = self.masses(spec).take(overfull.min(ids_left + 1));
                masses
                    .take_while(|&mass| {
                        left -= mass;
                        left >= -mass / 2.0
                    })
                    .count()
            }
        };
        if count <= ids_left {
            return Ok(count);
        }
        let (key, asked) = self.asked();
        let message = format!("{key} is {asked}, but this scene holds {most} grains at most");
        Err(Error::new(ErrorKind::TooLarge, message, "use fewer grains").for_key(key))
    }

    /// The error for a fill of which only `placed` grains fit. `obstacle` names a body in the way.
    pub(crate) fn shortfall(
        &self,
        spec: &ResolvedSpec,
        obstacle: Option<&str>,
        placed: usize,
        is_exact: bool,
    ) -> Error {
        let (key, asked) = self.asked();
        let fitting = match self.quantity {
            Quantity::Count(_) => placed.to_string(),
            Quantity::Mass(_) => {
                let mass = self.masses(spec).take(placed).fold(0.0, |a, b| a + b);
                mass.to_string()
            }
        };
        let help = match (obstacle, placed) {
            (Some(body), _) => format!(
                "move the region out of the solid body {body:?}; if that is a vessel, make it a \
                 mesh and give it a mass"
            ),
            (_, 0) => "move the region clear of solid walls and earlier grains".to_owned(),
            _ => format!("enlarge the region, use smaller grains, or lower {key} to {fitting}"),
        };
        let is_rough = !is_exact && placed > 0;
        let about = if is_rough { "about " } else { "" };
        let message = format!("{key} is {asked}, but only {about}{placed} grains fit");
        Error::input(message, help).for_key(key)
    }

    /// The scene key of the quantity, and its value.
    fn asked(&self) -> (&'static str, String) {
        match self.quantity {
            Quantity::Count(count) => ("count", count.to_string()),
            Quantity::Mass(mass) => ("mass", format!("{mass:?} kg")),
        }
    }
}

/// A count that cannot fit, since so many grains exceed the region's volume.
pub(crate) fn overfull(spec: &ResolvedSpec) -> usize {
    (spec.capacity() as usize).saturating_add(1024)
}
