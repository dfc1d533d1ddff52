//! Parts of space: a `region`, the `domain` and the `[periodic]` cell.

use glam::DVec3;
use granum_model::{Periodic, Region, Result, Scene};

use super::keys::*;
use super::references;
use super::setting::Setting;
use super::table::Table;
use crate::message::{quoted, suggest};

pub(super) const REGION: Rule = typed(REGIONS).described("A part of space.").named("region");
const REGIONS: &[Keys] = types! {
    constant("box").or("box") => "A box along the axes." { CORNERS; }
    tag("cylinder") => "A cylinder." { CYLINDER; }
    tag("sphere") => "A sphere." { SPHERE; }
    tag("half-space") => "All on one side of a plane. Only for sinks." {
        PLANE_POINT;
        normal: VECTOR.required() => "Points into the region.";
    }
};
pub(super) const CORNERS: Keys = keys! {
    min: VECTOR.required() => "The corner with the lowest coordinates, in m.";
    max: VECTOR.required() => "The corner with the highest coordinates, in m.";
};
pub(super) const CYLINDER: Keys = keys! {
    center: VECTOR.required() => "The middle of the axis, in m.";
    axis: VECTOR.required() => "The direction of the axis.";
    radius: POSITIVE.required() => "The radius, in m.";
    length: POSITIVE.required() => "The length along the axis, in m.";
};
pub(super) const SPHERE: Keys = keys! {
    center: VECTOR.required() => "The centre, in m.";
    radius: POSITIVE.required() => "The radius, in m.";
};
pub(super) const PLANE_POINT: Keys = keys! {
    point: VECTOR.required() => "A point of the plane, in m.";
};
pub(super) const PERIODIC_KEYS: Keys = keys! {
    "A cell that repeats along some axes. Walls repeat with it, but bodies do not.";
    axes: list(&word(|| AXES.into())).required() => "The axes that repeat.";
    CORNERS;
    strain_rate: VECTOR.or(ZERO) =>
        "The share of its first length by which the cell grows along each axis, in 1/s.";
    shear_rate: NUMBER.or("0") =>
        "The growth of the velocity along x with z, in 1/s. All three axes must repeat.";
    stress: list(&NON_NEGATIVE).of_length(3, 3).or(ZERO) =>
        "The normal stress that the cell holds along each axis while that does not strain, in Pa; 0 \
         for none. All three axes must repeat.";
    from: MOMENT =>
        "When the strain starts, by default at once: a time in s, or the name of an event.";
    until: MOMENT =>
        "When the strain stops: a time in s, or the name of an event. By default never.";
};

const AXES: [&str; 3] = ["x", "y", "z"];

/// The `region` of `entry`.
pub(super) fn region(entry: &mut Table) -> Result<Region> {
    let table = &mut entry.table("region")?;
    match table.allow_typed(REGIONS)? {
        "box" => cuboid(table, Region::cuboid),
        "cylinder" => cylinder(table, Region::cylinder),
        "sphere" => sphere(table, Region::sphere),
        _ => plane(table, Region::half_space),
    }
}

// Regions and wall shapes are written alike.

pub(super) fn cuboid<T>(table: &Table, make: fn(DVec3, DVec3) -> T) -> Result<T> {
    Ok(make(table.need("min")?, table.need("max")?))
}

pub(super) fn plane<T>(table: &Table, make: fn(DVec3, DVec3) -> T) -> Result<T> {
    Ok(make(table.need("point")?, table.need("normal")?))
}

pub(super) fn sphere<T>(table: &Table, make: fn(DVec3, f64) -> T) -> Result<T> {
    Ok(make(table.need("center")?, table.length("radius")?))
}

pub(super) fn cylinder<T>(table: &Table, make: fn(DVec3, DVec3, f64, f64) -> T) -> Result<T> {
    let (center, axis) = (table.need("center")?, table.need("axis")?);
    let (radius, length) = (table.length("radius")?, table.length("length")?);
    Ok(make(center, axis, radius, length))
}

pub(super) fn domain(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(CORNERS)?;
    let (min, max): (DVec3, DVec3) = (table.need("min")?, table.need("max")?);
    scene.set_domain(min, max).map_err(|e| table.locate(e))
}

pub(super) fn periodic(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(PERIODIC_KEYS)?;
    let (min, max): (DVec3, DVec3) = (table.need("min")?, table.need("max")?);
    let cell = Periodic::new(axes(&table)?, min, max)
        .with_strain_rate(table.or_default::<DVec3>("strain_rate")?)
        .with_shear_rate(table.or_default("shear_rate")?)
        .with_stress(table.or_default::<DVec3>("stress")?);
    let methods = [Periodic::with_from, Periodic::with_until];
    let cell = references::window(&table, scene, cell, methods)?;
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
