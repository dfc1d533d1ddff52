//! A `[[grains]]` entry that fills a region: its `region` and its distribution of sizes.

use glam::DVec3;
use granum_model::{Fill, Region, Result, Scene, Sizes};

use super::origins::Origin;
use super::table::{Names, Table};
use super::tree::Value;
use super::{grains, materials};
use crate::memory::{HOST_BYTES_PER_GRAIN, require_memory};

pub(super) const KEYS: &[&str] = &["region", "count", "seed"];
const REGIONS: Names = Names::only(&["box"]);
const DISTRIBUTIONS: Names = Names {
    known: &["uniform"],
    planned: &["normal", "log-normal", "sieve"],
};
const WEIGHTS: Names = Names {
    known: &["count"],
    planned: &["mass"],
};

pub(super) fn read(table: &mut Table, scene: &mut Scene) -> Result<Origin> {
    let count = table.need::<u32>("count")? as usize;
    let total = scene.grains().len().saturating_add(count);
    require_memory(total, total as u64 * HOST_BYTES_PER_GRAIN).map_err(|e| e.for_key("count"))?;
    let region = region(table.table("region")?)?;
    let fill = Fill::count(count, region, sizes(table)?, materials::of(table, scene)?)
        .with_seed(table.or("seed", 1u32)?.into())
        .with_velocity(table.or("velocity", DVec3::ZERO)?)
        .with_angular_velocity(table.or("angular_velocity", DVec3::ZERO)?);
    scene.fill(&fill).map_err(|error| {
        // A distribution has a `min` and a `max` too.
        let key = error.key().unwrap_or_default();
        match table.node("region").and_then(|region| region.get(key)) {
            Some(corner) => error.at(corner.place.to_string()),
            None => error,
        }
    })?;
    Ok(Origin::Fill)
}

fn region(mut table: Table) -> Result<Region> {
    table.word("type", &REGIONS, Some("box"))?;
    table.allow(&Names::only(&["type", "min", "max"]))?;
    let (min, max): (DVec3, DVec3) = (table.need("min")?, table.need("max")?);
    Ok(Region::cuboid(min, max))
}

fn sizes(entry: &mut Table) -> Result<Sizes> {
    let is_table = |key| matches!(entry.node(key).map(|n| &n.value), Some(Value::Table(_)));
    let Some((key, factor)) = grains::size_key(entry)?.filter(|&(key, _)| is_table(key)) else {
        return grains::need_radius(entry).map(Sizes::radius);
    };
    let mut table = entry.table(key)?;
    table.word("type", &DISTRIBUTIONS, None)?;
    table.allow(&Names::only(&["type", "by", "min", "max"]))?;
    table.word("by", &WEIGHTS, None)?;
    let (min, max): (f64, f64) = (table.need("min")?, table.need("max")?);
    if min <= 0.0 || max < min {
        return Err(table.place.refuse(
            format!("{key} runs from {min:?} to {max:?}, but it must be positive and rising"),
            "give min and max in metres, the smaller as min",
        ));
    }
    Ok(Sizes::uniform_radius(factor * min, factor * max))
}
