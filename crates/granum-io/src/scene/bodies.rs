//! `[[bodies]]`.

use glam::{DMat3, DVec3};
use granum_model::{Body, BodyPart, MaterialId, Pose, Result};

use super::draft::Draft;
use super::keys::*;
use super::setting::Setting;
use super::table::Table;
use super::{materials, motion, shapes, walls};

pub(super) const KEYS: Keys = keys! {
    "A rigid body, with a shape or with parts.";
    name: NAME.required() => "Unique in the scene, and without dots.";
    material: TEXT => "The name of one of [materials]. Required, unless every part has its own.";
    shape: shapes::SHAPE => "Any shape that has an end, in the body's coordinates.";
    parts: list(&table(PART_KEYS)) => "In place of shape: the shapes of a compound.";
    position: VECTOR.or(ZERO) => "Where the body's origin goes, in m.";
    positions: list(&VECTOR) =>
        "In place of position: makes a copy at each, in m, named NAME_0, NAME_1 and so on.";
    rotation: motion::ROTATION =>
        "Turns the body about its origin: { axis, angle or angle_deg }, or a list of such turns.";
    velocity: VECTOR.or(ZERO) => "Of the centre of mass, in m/s.";
    angular_velocity: VECTOR.or(ZERO) => "In rad/s and world axes.";
    mass: POSITIVE =>
        "In kg. It scales the computed inertia too. By default it comes from the densities.";
    inertia: either(&[VECTOR, list(&VECTOR).of_length(3, 3)]) =>
        "About the centre of mass and in the body's axes, in kg m²: three moments, or three rows \
         of three. By default it comes from the shapes.";
    center_of_mass: VECTOR =>
        "In the body's coordinates, in m. By default it comes from the shapes.";
    force: VECTOR.or(ZERO) => "A constant force at the centre of mass, in N and world axes.";
    torque: VECTOR.or(ZERO) => "A constant torque, in N m and world axes.";
    group: TEXT =>
        "A name that several bodies may share, for ignore. Copies have the entry's name by \
         default.";
    ignore: list(&TEXT).or("[]") =>
        "What it passes through: groups, bodies and walls by name, or all \"grains\", \"walls\" \
         or \"bodies\".";
};
const PART_KEYS: Keys = keys! {
    "One shape of a compound body.";
    shape: shapes::SHAPE.required() => "Any shape that has an end.";
    material: TEXT => "The name of one of [materials]. By default the body's.";
    position: VECTOR.or(ZERO) => "Where the shape's origin goes in the body's coordinates, in m.";
    rotation: motion::ROTATION =>
        "Turns the shape about its origin: { axis, angle or angle_deg }, or a list of such turns.";
};

/// `entry` is the table's number among its kind.
pub(super) fn read(mut table: Table, entry: usize, draft: &mut Draft) -> Result<()> {
    table.allow(KEYS)?;
    let name: String = table.need("name")?;
    let mut body = Body::compound(&name, parts(&mut table, draft)?)
        .with_pose(Pose::new(DVec3::ZERO, motion::rotation(&mut table)?));
    if table.has("positions") {
        body = body.with_group(&name);
    }
    let body = with_properties(body, &mut table)?;
    for (name, position) in copies(&mut table, name)? {
        let copy = body.copy(&name, position);
        draft.scene.add_body(copy).map_err(|e| table.locate(e))?;
        draft.origins.bodies.push((name, entry));
    }
    Ok(())
}

/// The name and position of each body of the entry.
fn copies(table: &mut Table, name: String) -> Result<Vec<(String, DVec3)>> {
    if table.one_of(&["position", "positions"])? != Some("positions") {
        return Ok(vec![(name, table.or_default::<DVec3>("position")?)]);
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
    table.allow(PART_KEYS)?;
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
        .with_velocity(table.or_default::<DVec3>("velocity")?)
        .with_angular_velocity(table.or_default::<DVec3>("angular_velocity")?)
        .with_force(table.or_default::<DVec3>("force")?)
        .with_torque(table.or_default::<DVec3>("torque")?);
    body = table.apply("mass", body, Body::with_mass)?;
    body = table.apply::<_, DMat3>("inertia", body, Body::with_inertia)?;
    body = table.apply::<_, DVec3>("center_of_mass", body, Body::with_center_of_mass)?;
    body = table.apply::<_, String>("group", body, Body::with_group)?;
    for node in table.list("ignore")? {
        body = body.ignoring(String::read(node, "a name to ignore")?);
    }
    Ok(body)
}
