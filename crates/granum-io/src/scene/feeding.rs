//! `[[inserters]]` and `[[sinks]]`.

use glam::DVec3;
use granum_model::{Inserter, MaterialId, Result, Scene, Sink};

use super::keys::*;
use super::table::Table;
use super::{clumps, materials, probes, references, result_names, sizes, space};

pub(super) const INSERTER_KEYS: Keys = keys! {
    "A source of grains. It needs a rate or a total, unless it only serves a sink.";
    name: NAME.required() => "Unique among inserters, sinks and probes, and without dots.";
    material: TEXT.required() => "The name of one of [materials].";
    clump: TEXT => "The name of one of [clumps]. Without it or a shape the grains are spheres.";
    shape: TEXT => "The name of one of [shapes], for convex grains.";
    region: space::REGION.required() =>
        "A box, cylinder or sphere, which holds each new grain wholly.";
    radius: sizes::SIZE =>
        "The radius in m, or a distribution of radii. A clump's is that of the sphere of equal \
         volume.";
    diameter: sizes::SIZE =>
        "In place of radius: the diameter in m, or a distribution of diameters.";
    mass_rate: POSITIVE => "In kg/s. Without a rate, grains come as fast as room allows.";
    mass_rate_tph: POSITIVE => "In place of mass_rate: tonnes an hour.";
    count_rate: POSITIVE => "In place of mass_rate: grains a second.";
    total_mass: NUMBER => "The mass at which it stops, in kg. By default it has no end.";
    total_count: COUNT => "In place of total_mass: the number of grains at which it stops.";
    velocity: VECTOR.or(ZERO) => "Of each new grain, in m/s.";
    angular_velocity: VECTOR.or(ZERO) => "Of each new grain, in rad/s.";
    locked_rotation: FLAG.or("false") => "Keeps the grains from turning.";
    seed: COUNT.or("1") => "Chooses the sizes and places.";
    WINDOW;
};
pub(super) const SINK_KEYS: Keys = keys! {
    "Removes each grain whose centre ends a step in a region.";
    name: NAME.required() => "Unique among inserters, sinks and probes, and without dots.";
    region: space::REGION.required() =>
        "Where grains are removed. Make it deeper than a grain moves in a step.";
    return_to: TEXT => "The name of an inserter that brings each grain back.";
    probes::LOG_KEY;
    product: word(|| vec!["oversize", "undersize"]) =>
        "With log: which product of a screen it takes, for the report's partition curve.";
    WINDOW;
};
const WINDOW: Keys = keys! {
    from: MOMENT => "When it starts, by default at once: a time in s, or the name of an event.";
    until: MOMENT => "When it stops: a time in s, or the name of an event. By default never.";
};

/// One kg/s in tonnes an hour.
const TPH: f64 = 3.6;

/// Adds an inserter, and returns its material.
pub(super) fn inserter(mut table: Table, scene: &mut Scene) -> Result<MaterialId> {
    table.allow(INSERTER_KEYS)?;
    let name: String = table.need("name")?;
    let (region, clump) = (space::region(&mut table)?, clumps::of(&table, scene)?);
    let (sizes, _) = sizes::read(&mut table, clumps::own_radius(clump, scene))?;
    let material = materials::of(&table, scene)?;
    let mut inserter = Inserter::new(name, region, sizes, material)
        .with_velocity(table.or_default::<DVec3>("velocity")?)
        .with_angular_velocity(table.or_default::<DVec3>("angular_velocity")?)
        .with_locked_rotation(table.or_default("locked_rotation")?)
        .with_seed(table.or_default::<u32>("seed")?.into());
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
    let methods = [Inserter::with_from, Inserter::with_until];
    inserter = references::window(&table, scene, inserter, methods)?;
    scene.add_inserter(inserter).map_err(|e| table.locate(e))?;
    Ok(material)
}

pub(super) fn sink(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(SINK_KEYS)?;
    let mut sink = Sink::new(table.need::<String>("name")?, space::region(&mut table)?);
    if table.has("return_to") {
        sink = sink.with_return_to(references::inserter(&table, "return_to", scene)?);
    }
    sink = references::window(&table, scene, sink, [Sink::with_from, Sink::with_until])?;
    sink = sink.with_log(table.or_default("log")?);
    if sink.has_log() {
        result_names::require_file_name(&table, false, scene)?;
    }
    if table.has("product") && table.word("product").map(|_| !sink.has_log())? {
        let message = "the sink has a product, but no log from which to tell its sizes";
        return Err(table.place_of("product").refuse(message, "add log = true"));
    }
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
