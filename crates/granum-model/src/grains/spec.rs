//! What kind of grains a fill or an inserter makes, and where.

use glam::DVec3;
use granum_base::checks::require;
use granum_base::{ClumpId, MaterialId, Result};
use granum_geometry::BoundedRegion;

use super::clump::Clump;
use super::grain::Grain;
use super::sizes::{SizeTable, Sizes};
use crate::material::grain_density;
use crate::{Material, Region};

/// What a fill or an inserter makes, and where.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct GrainSpec {
    pub region: Region,
    pub sizes: Sizes,
    pub material: MaterialId,
    pub clump: Option<ClumpId>,
    pub seed: u64,
    pub velocity: DVec3,
    pub angular_velocity: DVec3,
    pub locked_rotation: bool,
    pub fixed: bool,
}

impl GrainSpec {
    pub fn new(region: Region, sizes: Sizes, material: MaterialId) -> Self {
        Self {
            region,
            sizes,
            material,
            clump: None,
            seed: 1,
            velocity: DVec3::ZERO,
            angular_velocity: DVec3::ZERO,
            locked_rotation: false,
            fixed: false,
        }
    }

    pub fn grain(&self, center: DVec3, radius: f64) -> Grain {
        Grain::sphere(center, radius, self.material)
            .with_clump(self.clump)
            .with_velocity(self.velocity)
            .with_angular_velocity(self.angular_velocity)
            .with_locked_rotation(self.locked_rotation)
            .with_fixed(self.fixed)
    }

    /// Checks and tabulates it. It refuses all that `add_grain` would refuse of any of its grains.
    pub fn resolve(&self, materials: &[Material], clumps: &[Clump]) -> Result<ResolvedSpec> {
        let (region, sizes) = (self.region.bounded()?, self.sizes.table()?);
        let (largest, width) = (sizes.largest, region.width());
        let reach = self.grain(DVec3::ZERO, largest).reach(clumps);
        let rule = match self.clump {
            None => format!("at most half the region's width of {width:?} m"),
            Some(_) => format!(
                "at most {:.4e} m, for the clump to fit the region's width of {width:?} m however it is turned",
                largest / reach * width / 2.0
            ),
        };
        let help = "widen the region, and give both in metres";
        require("radius", largest, 2.0 * reach <= width, &rule, help)?;
        let [low, high] = region.bounds();
        check_grain(&self.grain(low, sizes.smallest), materials, clumps)?;
        check_grain(&self.grain(high, largest), materials, clumps)?;
        let density = grain_density(self.material, materials)?;
        Ok(ResolvedSpec {
            region,
            sizes,
            density,
        })
    }
}

/// What follows from a valid [`GrainSpec`], in SI.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct ResolvedSpec {
    pub region: BoundedRegion,
    pub sizes: SizeTable,
    pub density: f64,
}

impl ResolvedSpec {
    /// About how many grains make up `amount`.
    pub fn count(&self, amount: Amount) -> f64 {
        match amount {
            Amount::Count(count) => count,
            Amount::Mass(mass) => mass / (self.density * self.sizes.mean_volume),
        }
    }

    /// The number of grains whose volumes add up to the region's.
    pub fn capacity(&self) -> f64 {
        self.region.volume() / self.sizes.mean_volume
    }
}

/// A number of grains or a mass in kg; as a rate, that much each second.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum Amount {
    Count(f64),
    Mass(f64),
}

/// Refuses a grain that a scene with these materials and clumps cannot hold.
pub(crate) fn check_grain(grain: &Grain, materials: &[Material], clumps: &[Clump]) -> Result<()> {
    grain.validate()?;
    if let Some(clump) = grain.clump_id() {
        clump.among(clumps)?;
    }
    let mass = grain_density(grain.material(), materials)? * grain.volume();
    require(
        "radius",
        grain.radius(),
        (1e-100..1e100).contains(&mass),
        "of a size that gives a usable mass",
        "give the radius in metres and the density in kg/m³",
    )
}
