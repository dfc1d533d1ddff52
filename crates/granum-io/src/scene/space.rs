//! Parts of space: a `region`, the `domain` and the `[periodic]` cell.

use glam::DVec3;
use granum_model::{Periodic, Region, Result, Scene};

use super::references;
use super::setting::Setting;
use super::table::{Names, Table};
use crate::message::{quoted, suggest};

const REGIONS: Names = Names::only(&["box", "cylinder", "sphere", "half-space"]);
const AXES: [&str; 3] = ["x", "y", "z"];
const PERIODIC_KEYS: Names = Names::only(&["axes", "min", "max", "strain_rate", "from", "until"]);

/// The `region` of `entry`.
pub(super) fn region(entry: &mut Table) -> Result<Region> {
    let table = &mut entry.table("region")?;
    match table.word("type", &REGIONS, Some("box"))? {
        "box" => cuboid(table, Region::cuboid),
        "cylinder" => cylinder(table, Region::cylinder),
        "sphere" => sphere(table, Region::sphere),
        _ => plane(table, Region::half_space),
    }
}

// Regions and wall shapes are written alike.

pub(super) fn cuboid<T>(table: &Table, make: fn(DVec3, DVec3) -> T) -> Result<T> {
    table.allow_typed(&["min", "max"])?;
    Ok(make(table.need("min")?, table.need("max")?))
}

pub(super) fn plane<T>(table: &Table, make: fn(DVec3, DVec3) -> T) -> Result<T> {
    table.allow_typed(&["point", "normal"])?;
    Ok(make(table.need("point")?, table.need("normal")?))
}

pub(super) fn sphere<T>(table: &Table, make: fn(DVec3, f64) -> T) -> Result<T> {
    table.allow_typed(&["center", "radius"])?;
    Ok(make(table.need("center")?, table.length("radius")?))
}

pub(super) fn cylinder<T>(table: &Table, make: fn(DVec3, DVec3, f64, f64) -> T) -> Result<T> {
    table.allow_typed(&["center", "axis", "radius", "length"])?;
    let (center, axis) = (table.need("center")?, table.need("axis")?);
    Ok(make(
        center,
        axis,
        table.length("radius")?,
        table.length("length")?,
    ))
}

pub(super) fn domain(table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(&Names::only(&["min", "max"]))?;
    let (min, max): (DVec3, DVec3) = (table.need("min")?, table.need("max")?);
    scene.set_domain(min, max).map_err(|e| table.locate(e))
}

pub(super) fn periodic(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(&PERIODIC_KEYS)?;
    let (min, max): (DVec3, DVec3) = (table.need("min")?, table.need("max")?);
    let cell = Periodic::new(axes(&table)?, min, max)
        .with_strain_rate(table.or("strain_rate", DVec3::ZERO)?);
    let cell = references::window(
        &table,
        scene,
        cell,
        [Periodic::with_from, Periodic::with_until],
    )?;
    scene.set_periodic(cell).map_err(|e| table.locate(e))
}

fn axes(table: &Table) -> Result<[bool; 3]> {
    const FORM: &str = "a list such as [\"x\", \"y\"]";
    if !table.has("axes") {
        return Err(table.missing("axes", FORM));
    }
    let mut axes = [false; 3];
    for node in table.list("axes")? {
        let name = String::read(node, "an axis")?;
        let Some(index) = AXES.iter().position(|axis| *axis == name) else {
            let message = format!("the axis {} is none of x, y and z", quoted(&name));
            return Err(node.place.refuse(message, suggest(&name, &AXES, "choices")));
        };
        axes[index] = true;
    }
    Ok(axes)
}
