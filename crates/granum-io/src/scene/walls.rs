//! `[[walls]]`.

use glam::DVec3;
use granum_model::{Pose, Result, Wall};

use super::draft::Draft;
use super::table::{Names, Table};
use super::{materials, motion, references, shapes};

const KEYS: Names = Names::only(&[
    "name",
    "material",
    "shape",
    "position",
    "rotation",
    "motion",
    "surface_velocity",
    "torque_center",
    "map",
    "from",
    "until",
]);

pub(super) fn read(mut table: Table, draft: &mut Draft) -> Result<()> {
    table.allow(&KEYS)?;
    let name: String = table.need("name")?;
    let material = materials::of(&table, &draft.scene)?;
    let shape = shapes::read(&mut table.table("shape")?, draft)?;
    let scene = &mut draft.scene;
    let motion = table.optional("motion", |table| motion::read(table, scene))?;
    let (motion, thrust) = motion.unwrap_or_default();
    let mut wall = Wall::new(name, shape, material)
        .with_pose(placement(&mut table, "wall")?)
        .with_motion(motion)
        .with_surface_velocity(table.or("surface_velocity", DVec3::ZERO)?)
        .with_map(table.or("map", false)?);
    wall = table.apply::<_, DVec3>("torque_center", wall, Wall::with_torque_center)?;
    wall = references::window(&table, scene, wall, [Wall::with_from, Wall::with_until])?;
    let id = scene.add_wall(wall).map_err(|e| table.locate(e))?;
    draft
        .pistons
        .extend(thrust.map(|direction| (id, direction)));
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
