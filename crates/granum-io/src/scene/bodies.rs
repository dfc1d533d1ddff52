//! `[[bodies]]`.

use glam::{DMat3, DVec3};
use granum_model::{Body, BodyPart, MaterialId, Pose, Result};

use super::draft::Draft;
use super::setting::Setting;
use super::table::{Names, Table};
use super::{materials, motion, shapes, walls};

const KEYS: Names = Names::only(&[
    "name",
    "material",
    "shape",
    "parts",
    "position",
    "positions",
    "rotation",
    "velocity",
    "angular_velocity",
    "mass",
    "inertia",
    "center_of_mass",
    "force",
    "torque",
    "group",
    "ignore",
]);
const PART_KEYS: Names = Names::only(&["shape", "material", "position", "rotation"]);

/// `entry` is the table's number among its kind.
pub(super) fn read(mut table: Table, entry: usize, draft: &mut Draft) -> Result<()> {
    table.allow(&KEYS)?;
    let name: String = table.need("name")?;
    let body = Body::compound(&name, parts(&mut table, draft)?)
        .with_pose(Pose::new(DVec3::ZERO, motion::rotation(&mut table)?));
    let body = if table.has("positions") {
        body.with_group(&name)
    } else {
        body
    };
    let body = with_properties(body, &mut table)?;
    for (name, position) in copies(&mut table, name)? {
        let copy = body.copy(&name, position);
        draft.scene.add_body(copy).map_err(|e| table.locate(e))?;
        draft.origins.push_body(name, entry);
    }
    Ok(())
}

/// The name and position of each body of the entry.
fn copies(table: &mut Table, name: String) -> Result<Vec<(String, DVec3)>> {
    if table.one_of(&["position", "positions"])? != Some("positions") {
        return Ok(vec![(name, table.or("position", DVec3::ZERO)?)]);
    }
    let positions = table.values::<DVec3>("positions", "a position")?;
    let names = (0..positions.len()).map(|index| format!("{name}_{index}"));
    Ok(names.zip(positions).collect())
}

fn parts(body: &mut Table, draft: &mut Draft) -> Result<Vec<BodyPart>> {
    if body.one_of(&["shape", "parts"])? != Some("parts") {
        let material = materials::of(body, &draft.scene)?;
        let mut table = body.table("shape")?;
        let shape = shapes::read(&mut table, draft)?;
        let pose = walls::pose(&mut table)?.unwrap_or_default();
        return Ok(vec![BodyPart::new(shape, material).with_pose(pose)]);
    }
    let shared = (body.has("material")).then(|| materials::of(body, &draft.scene));
    let shared = shared.transpose()?;
    let tables = body.sections("parts")?.into_iter();
    tables.map(|table| part(table, shared, draft)).collect()
}

fn part(mut table: Table, shared: Option<MaterialId>, draft: &mut Draft) -> Result<BodyPart> {
    table.allow(&PART_KEYS)?;
    let material = match shared {
        Some(material) if !table.has("material") => material,
        _ => materials::of(&table, &draft.scene)?,
    };
    let shape = shapes::read(&mut table.table("shape")?, draft)?;
    let part = BodyPart::new(shape, material).with_pose(walls::placement(&mut table, "part")?);
    // Parts share their keys' names, so only here can a mistake be given its own line.
    (part.validate(draft.scene.materials())).map_err(|e| table.locate(e))?;
    Ok(part)
}

fn with_properties(body: Body, table: &mut Table) -> Result<Body> {
    let mut body = body
        .with_velocity(table.or("velocity", DVec3::ZERO)?)
        .with_angular_velocity(table.or("angular_velocity", DVec3::ZERO)?)
        .with_force(table.or("force", DVec3::ZERO)?)
        .with_torque(table.or("torque", DVec3::ZERO)?);
    body = table.apply("mass", body, Body::with_mass)?;
    body = table.apply::<_, DMat3>("inertia", body, Body::with_inertia)?;
    body = table.apply::<_, DVec3>("center_of_mass", body, Body::with_center_of_mass)?;
    body = table.apply::<_, String>("group", body, Body::with_group)?;
    for node in table.list("ignore")? {
        body = body.ignoring(String::read(node, "a name to ignore")?);
    }
    Ok(body)
}
