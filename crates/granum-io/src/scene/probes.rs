//! `[[probes]]`.

use glam::DVec3;
use granum_model::{Probe, Result, Scene};

use super::keys::*;
use super::space;
use super::table::Table;

pub(super) const PROBE: Rule = typed(TYPES).described("A measurement, with columns in series.csv.");
const TYPES: &[Keys] = types! {
    tag("flow") => "Sums the mass that crosses a plane." {
        NAME_KEY;
        point: VECTOR.required() => "A point of the plane, in m.";
        normal: VECTOR.required() => "The direction that counts as positive.";
        radius: POSITIVE =>
            "Only the disc of this radius around point counts, in m. By default the whole plane \
             does.";
    }
    tag("region") => "Measures solid fraction, coordination, velocity, stress and mixing." {
        NAME_KEY;
        region: space::REGION.required() => "The box, cylinder or sphere to measure in.";
    }
};
const NAME_KEY: Keys = keys! {
    name: NAME.required() => "Unique among inserters, sinks and probes, and without dots.";
};

pub(super) fn read(mut table: Table, scene: &mut Scene) -> Result<()> {
    let (kind, keys) = table.type_among(TYPES)?;
    let name: String = table.need("name")?;
    table.allow(keys)?;
    let probe = if kind == "flow" {
        let (point, normal): (DVec3, DVec3) = (table.need("point")?, table.need("normal")?);
        Probe::flow(name, point, normal, table.get("radius")?)
    } else {
        Probe::bulk(name, space::region(&mut table)?)
    };
    scene.add_probe(probe).map_err(|e| table.locate(e))?;
    Ok(())
}
