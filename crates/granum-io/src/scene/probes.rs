//! `[[probes]]`.

use glam::DVec3;
use granum_model::{Probe, Result, Scene};

use super::space;
use super::table::{Names, Table};

const KINDS: Names = Names::only(&["flow", "region"]);

pub(super) fn read(mut table: Table, scene: &mut Scene) -> Result<()> {
    let kind = table.word("type", &KINDS, None)?;
    let name: String = table.need("name")?;
    let probe = if kind == "flow" {
        table.allow_typed(&["name", "point", "normal", "radius"])?;
        let (point, normal): (DVec3, DVec3) = (table.need("point")?, table.need("normal")?);
        Probe::flow(name, point, normal, table.get("radius")?)
    } else {
        table.allow_typed(&["name", "region"])?;
        Probe::bulk(name, space::region(&mut table)?)
    };
    scene.add_probe(probe).map_err(|e| table.locate(e))?;
    Ok(())
}
