//! `[[probes]]`.

use glam::DVec3;
use granum_model::{Probe, Result, Scene};

use super::keys::*;
use super::table::Table;
use super::{references, result_names, space};

pub(super) const PROBE: Rule =
    typed(TYPES).described("A measurement, with columns in series.csv or a file of its own.");

const TYPES: &[Keys] = types! {
    tag("flow") => "Sums the mass that crosses a plane." {
        NAME_KEY;
        point: VECTOR.required() => "A point of the plane, in m.";
        normal: VECTOR.required() => "The direction that counts as positive.";
        radius: POSITIVE =>
            "Only the disc of this radius around point counts, in m. By default the whole plane \
             does.";
        LOG_KEY;
    }
    tag("region") => "Measures solid fraction, coordination, velocity, stress and mixing." {
        NAME_KEY;
        region: space::REGION.required() => "The box, cylinder or sphere to measure in.";
    }
    tag("profile") => "Averages the grains along a line, or their pressure and shear on a wall." {
        NAME_KEY;
        start: VECTOR.required() => "One end of the line, in m.";
        end: VECTOR.required() => "Its other end, in m.";
        bins: COUNT.at_least(1.0).or("20") => "The number of equal parts of the line.";
        radius: POSITIVE => "The grains within this distance of the line count, in m.";
        wall: TEXT => "In place of radius: the name of the wall whose side towards the line counts.";
        INTERVAL_KEY;
    }
    tag("field") => "Averages solid fraction, velocity and stress on a grid." {
        NAME_KEY;
        space::CORNERS;
        cells: list(&COUNT.at_least(1.0)).of_length(3, 3).required() => "The number of cells along x, y and z.";
        INTERVAL_KEY;
    }
    tag("impacts") => "Counts collisions by their energy, for each pair of materials." {
        NAME_KEY;
        region: space::REGION => "Where they count. By default everywhere.";
    }
};

const NAME_KEY: Keys = keys! {
    name: NAME.required() => "Unique among inserters, sinks and probes, and without dots.";
};

pub(super) const LOG_KEY: Keys = keys! {
    log: FLAG.or("false") => "Writes a row for each grain to NAME.grains.csv.";
};

const INTERVAL_KEY: Keys = keys! {
    interval: POSITIVE => "The mean time between samples, in s. By default 16 steps of a bed at rest.";
};

pub(super) fn read(mut table: Table, scene: &mut Scene) -> Result<()> {
    let (kind, keys) = table.type_among(TYPES)?;
    let name: String = table.need("name")?;
    table.allow(keys)?;
    let probe = match kind {
        "flow" => {
            let (point, normal): (DVec3, DVec3) = (table.need("point")?, table.need("normal")?);
            Probe::flow(name, point, normal, table.get("radius")?)
                .with_log(table.or_default("log")?)
        }
        "region" => Probe::bulk(name, space::region(&mut table)?),
        "profile" => profile(&mut table, name, scene)?,
        "field" => {
            let (min, max): (DVec3, DVec3) = (table.need("min")?, table.need("max")?);
            Probe::field(name, min, max, cells(&table)?)
        }
        _ => Probe::impacts(
            name,
            table
                .has("region")
                .then(|| space::region(&mut table))
                .transpose()?,
        ),
    };
    let probe = table.apply("interval", probe, Probe::with_interval)?;
    if probe.has_log() || probe.has_table() {
        result_names::require_file_name(&table, probe.has_table(), scene)?;
    }
    scene.add_probe(probe).map_err(|e| table.locate(e))?;
    Ok(())
}

fn profile(table: &mut Table, name: String, scene: &Scene) -> Result<Probe> {
    let (ends, bins) = (
        [table.need("start")?, table.need("end")?],
        table.or_default("bins")?,
    );
    Ok(
        match table.need_one_of(
            &["radius", "wall"],
            "the profile has neither a radius nor a wall",
        )? {
            "radius" => Probe::profile(name, ends, bins, table.length("radius")?),
            _ => Probe::wall_profile(name, ends, bins, references::wall(table, scene)?),
        },
    )
}

fn cells(table: &Table) -> Result<[u32; 3]> {
    let counts: Vec<u32> = table.values("cells", "a number of cells")?;
    counts.try_into().map_err(|counts: Vec<u32>| {
        let message = format!("cells has {} numbers, but a field needs 3", counts.len());
        table
            .place_of("cells")
            .refuse(message, "write it like [20, 1, 40]")
    })
}
