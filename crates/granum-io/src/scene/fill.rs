//! A `[[grains]]` entry that fills a region.

use glam::DVec3;
use granum_model::{Fill, Grain, Result, Scene};

use super::keys::*;
use super::origins::Origin;
use super::table::Table;
use super::{clumps, materials, sizes, space};
use crate::memory::{HOST_BYTES_PER_GRAIN, require_shared_memory};

pub(super) const KEYS: Keys = keys! {
    region: space::REGION =>
        "The part of space to fill, clear of walls, bodies and earlier grains.";
    count: COUNT => "The number of grains to fill the region with.";
    mass: NUMBER => "In place of count: the mass to fill the region with, in kg.";
    seed: COUNT.or("1") => "Chooses the arrangement in a region.";
};

pub(super) fn read(table: &mut Table, scene: &mut Scene) -> Result<Origin> {
    let amount = table.one_of(&["count", "mass"])?;
    let amount = amount.ok_or_else(|| table.missing("count", "a whole number, or mass in kg"))?;
    let (region, clump) = (space::region(table)?, clumps::of(table, scene)?);
    let (sizes, largest) = sizes::read(table, clumps::own_radius(clump, scene))?;
    let material = materials::of(table, scene)?;
    let (fill, at_least) = if amount == "count" {
        let count = table.need::<u32>(amount)? as usize;
        (Fill::count(count, region, sizes, material), count)
    } else {
        let mass: f64 = table.need(amount)?;
        let heaviest = scene.mass(&Grain::sphere(DVec3::ZERO, largest, material));
        let count = (mass / heaviest) as usize;
        (Fill::mass(mass, region, sizes, material), count)
    };
    let fill = clump.into_iter().fold(fill, Fill::with_clump);
    let fill = (fill.with_seed(table.or_default::<u32>("seed")?.into()))
        .with_velocity(table.or_default::<DVec3>("velocity")?)
        .with_angular_velocity(table.or_default::<DVec3>("angular_velocity")?)
        .with_locked_rotation(table.or_default("locked_rotation")?)
        .with_fixed(table.or_default("fixed")?);
    let at_least = at_least.div_ceil(scene.ranks().count());
    let total = scene.grains().len().saturating_add(at_least);
    let members = clump.map_or(1, |id| scene.clumps()[id.index()].spheres().len());
    let spheres = (at_least.saturating_mul(members)).saturating_add(scene.grains().len());
    let bytes = (spheres as u64).saturating_mul(HOST_BYTES_PER_GRAIN);
    require_shared_memory(scene.ranks(), total, bytes).map_err(|error| error.for_key(amount))?;
    scene.fill(&fill)?;
    Ok(Origin::Fill)
}
