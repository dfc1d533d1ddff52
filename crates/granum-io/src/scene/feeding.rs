//! `[[inserters]]` and `[[sinks]]`.

use glam::DVec3;
use granum_model::{Inserter, MaterialId, Result, Scene, Sink};

use super::table::{Names, Table};
use super::{clumps, materials, references, sizes, space};

const INSERTER_KEYS: Names = Names::only(&[
    "name",
    "material",
    "clump",
    "region",
    "radius",
    "diameter",
    "mass_rate",
    "mass_rate_tph",
    "count_rate",
    "total_mass",
    "total_count",
    "velocity",
    "angular_velocity",
    "locked_rotation",
    "seed",
    "from",
    "until",
]);
const SINK_KEYS: Names = Names::only(&["name", "region", "return_to", "from", "until"]);
/// One kg/s in tonnes an hour.
const TPH: f64 = 3.6;

/// Adds an inserter, and returns its material.
pub(super) fn inserter(mut table: Table, scene: &mut Scene) -> Result<MaterialId> {
    table.allow(&INSERTER_KEYS)?;
    let name: String = table.need("name")?;
    let (region, clump) = (space::region(&mut table)?, clumps::of(&table, scene)?);
    let (sizes, _) = sizes::read(&mut table, clumps::own_radius(clump, scene))?;
    let material = materials::of(&table, scene)?;
    let mut inserter = Inserter::new(name, region, sizes, material)
        .with_velocity(table.or("velocity", DVec3::ZERO)?)
        .with_angular_velocity(table.or("angular_velocity", DVec3::ZERO)?)
        .with_locked_rotation(table.or("locked_rotation", false)?)
        .with_seed(table.or("seed", 1u32)?.into());
    inserter = clump.into_iter().fold(inserter, Inserter::with_clump);

    table.one_of(&["mass_rate", "mass_rate_tph", "count_rate"])?;
    inserter = table.apply("mass_rate", inserter, Inserter::with_mass_rate)?;
    inserter = table.apply("count_rate", inserter, Inserter::with_count_rate)?;
    if let Some(rate) = table.positive("mass_rate_tph", "give it in tonnes an hour")? {
        inserter = inserter.with_mass_rate(rate / TPH);
    }
    table.one_of(&["total_mass", "total_count"])?;
    inserter = table.apply("total_mass", inserter, Inserter::with_total_mass)?;
    if let Some(count) = table.get::<u32>("total_count")? {
        inserter = inserter.with_total_count(count as usize);
    }
    inserter = references::window(
        &table,
        scene,
        inserter,
        [Inserter::with_from, Inserter::with_until],
    )?;
    scene.add_inserter(inserter).map_err(|e| table.locate(e))?;
    Ok(material)
}

pub(super) fn sink(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(&SINK_KEYS)?;
    let mut sink = Sink::new(table.need::<String>("name")?, space::region(&mut table)?);
    if table.has("return_to") {
        sink = sink.with_return_to(references::inserter(&table, "return_to", scene)?);
    }
    sink = references::window(&table, scene, sink, [Sink::with_from, Sink::with_until])?;
    scene.add_sink(sink).map_err(|e| table.locate(e))?;
    Ok(())
}

/// Refuses an inserter that would never bring a grain, which is a forgotten key.
pub(super) fn require_supply(root: &mut Table) -> Result<()> {
    const SUPPLIES: [&str; 5] = [
        "mass_rate",
        "mass_rate_tph",
        "count_rate",
        "total_mass",
        "total_count",
    ];
    let sinks = root.sections("sinks")?;
    let served = sinks.iter().map(|sink| sink.get::<String>("return_to"));
    let served: Vec<Option<String>> = served.collect::<Result<_>>()?;
    for table in root.sections("inserters")? {
        if !SUPPLIES.iter().any(|key| table.has(key)) && !served.contains(&table.get("name")?) {
            return Err(table.place.refuse(
                "the inserter has no rate and no total, and no sink returns grains to it",
                format!("add one of: {}", SUPPLIES.join(", ")),
            ));
        }
    }
    Ok(())
}
