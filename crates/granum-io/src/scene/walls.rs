//! `[[walls]]`.

use glam::DVec3;
use granum_model::{Pose, Result, Wall};

use super::draft::Draft;
use super::keys::*;
use super::table::Table;
use super::{materials, motion, references, shapes};

pub(super) const KEYS: Keys = keys! {
    "A boundary, at rest or in a given motion.";
    name: NAME.required() => "Unique among walls, and without dots.";
    material: TEXT.required() => "The name of one of [materials].";
    shape: shapes::SHAPE.required() => "The wall's geometry. Its type decides the other keys.";
    position: VECTOR.or(ZERO) => "Where the shape's origin goes, in m.";
    rotation: motion::ROTATION =>
        "Turns the shape about its origin: { axis, angle or angle_deg }, or a list of such turns.";
    motion: table(motion::KEYS);
    surface_velocity: VECTOR.or(ZERO) =>
        "A belt's velocity in m/s, which moves no geometry. Round a pulley it is that of the upper \
         side.";
    torque_center: VECTOR =>
        "The fixed point about which series.csv gives the torque, in m. By default the centre of \
         rotation.";
    map: FLAG.or("false") =>
        "Writes pressure, impact energy and wear for each triangle. Only for mesh, bin, box and \
         hull.";
    from: MOMENT =>
        "When the wall appears, by default at the start: a time in s, or the name of an event.";
    until: MOMENT =>
        "When the wall vanishes: a time in s, or the name of an event. By default never.";
};

pub(super) fn read(mut table: Table, draft: &mut Draft) -> Result<()> {
    table.allow(KEYS)?;
    let name: String = table.need("name")?;
    let material = materials::of(&table, &draft.scene)?;
    let shape = shapes::read(&mut table.table("shape")?, draft)?;
    let scene = &mut draft.scene;
    let motion = table.optional("motion", |table| motion::read(table, scene))?;

    let mut wall = Wall::new(name, shape, material)
        .with_pose(placement(&mut table, "wall")?)
        .with_motion(motion.unwrap_or_default())
        .with_surface_velocity(table.or_default::<DVec3>("surface_velocity")?)
        .with_map(table.or_default("map")?);
    wall = table.apply::<_, DVec3>("torque_center", wall, Wall::with_torque_center)?;
    wall = references::window(&table, scene, wall, [Wall::with_from, Wall::with_until])?;
    scene.add_wall(wall).map_err(|e| table.locate(e))?;
    Ok(())
}

/// The `position` and `rotation` of a wall or a part, which a mesh may also have beside its `scale`.
pub(super) fn placement(entry: &mut Table, kind: &str) -> Result<Pose> {
    match (pose(&mut entry.table("shape")?)?, pose(entry)?) {
        (Some(_), Some(_)) => Err(entry.place_of("shape").refuse(
            format!("both the {kind} and its shape have a position or a rotation"),
            "give the two keys together, in one of these places",
        )),
        (inner, outer) => Ok(inner.or(outer).unwrap_or_default()),
    }
}

pub(super) fn pose(table: &mut Table) -> Result<Option<Pose>> {
    if !table.has("position") && !table.has("rotation") {
        return Ok(None);
    }
    let position = table.or("position", DVec3::ZERO)?;
    Ok(Some(Pose::new(position, motion::rotation(table)?)))
}
