//! `[[grains]]`: which source an entry has, the keys that all share, and grains given inline.

use std::collections::HashSet;

use glam::{DQuat, DVec3};
use granum_model::{Result, Scene};

use super::draft::Draft;
use super::keys::*;
use super::origins::Origin;
use super::program::GrainArrays;
use super::setting::Setting;
use super::table::Table;
use super::{clumps, fill, fixed_groups, grains_from_file, materials, sizes};
use crate::message::quoted;

pub(super) const KEYS: Keys = keys! {
    "Grains at the start, from one source: positions, a file, or a region with a count or a mass.";
    name: TEXT =>
        "For --set grains.NAME.KEY=VALUE, and for the columns of the load on fixed grains.";
    material: TEXT => "The name of one of [materials]. Required, unless a file's rows give it.";
    clump: TEXT => "The name of one of [clumps]. Without it or a shape the grains are spheres.";
    shape: TEXT => "The name of one of [shapes], for convex grains.";
    radius: sizes::SIZE =>
        "The radius in m, or for a region a distribution of radii. A clump's is that of the sphere \
         of equal volume.";
    diameter: sizes::SIZE =>
        "In place of radius: the diameter in m, or for a region a distribution of diameters.";
    velocity: VECTOR.or(ZERO) => "Of all these grains, in m/s. It replaces a file's.";
    angular_velocity: VECTOR.or(ZERO) => "Of all these grains, in rad/s. It replaces a file's.";
    locked_rotation: FLAG.or("false") => "Keeps the grains from turning.";
    fixed: FLAG.or("false") => "Holds the grains in place, as a rough floor.";
    INLINE_KEYS; grains_from_file::KEYS; fill::KEYS;
};
const INLINE_KEYS: Keys = keys! {
    positions: list(&VECTOR) => "The centres of the grains, in m.";
};

/// The keys of each source. The first chooses it.
const SOURCES: [Keys; 3] = [INLINE_KEYS, grains_from_file::KEYS, fill::KEYS];

/// Collective.
pub(super) fn read_all(tables: Vec<Table>, draft: &mut Draft) -> Result<()> {
    let mut names = HashSet::new();
    for (entry, mut table) in tables.into_iter().enumerate() {
        let source = source(&mut table)?;
        if let Some(name) = table.get::<String>("name")?
            && let Some(name) = names.replace(name)
        {
            let message = format!("grains named {} exist already", quoted(&name));
            let help = "give each entry a name of its own";
            return Err(table.place_of("name").refuse(message, help));
        }
        let first = draft.scene.grain_count();
        let arrays = draft.arrays.extract_if(.., |a| a.entry == entry).next();
        let origin = match source {
            _ if let Some(arrays) = arrays => from_arrays(arrays, &table, &mut draft.scene),
            "positions" => inline(&mut table, &mut draft.scene),
            "file" => grains_from_file::read(&mut table, draft),
            _ => fill::read(&mut table, &mut draft.scene),
        };
        let origin = origin.map_err(|error| table.locate(error))?;
        let ids = first..draft.scene.grain_count();
        if let Some(name) = table.get("name")? {
            fixed_groups::add_entry(&mut draft.scene, name, ids.clone())?;
        }
        draft.origins.entries.push((ids, table.place, origin));
    }
    fixed_groups::add_rest(&mut draft.scene)
}

/// Checks the keys, and returns the one that chooses the source.
fn source(table: &mut Table) -> Result<&'static str> {
    table.allow(KEYS)?;
    let sources = SOURCES.map(Keys::names);
    let help = "give an entry one source: positions, a file, or a region with a count or a mass";
    let Some(chosen) = sources.iter().find(|keys| table.has(keys[0])) else {
        return Err(table.place.refuse("[[grains]] has no grains", help));
    };
    let others = sources.iter().filter(|keys| *keys != chosen);
    match others.flatten().find(|key| table.has(key)) {
        Some(stray) => Err(table.place_of(stray).refuse(
            format!("{stray} does not go with {}", chosen[0]),
            format!("remove {stray}; {help}"),
        )),
        None => Ok(chosen[0]),
    }
}

fn inline(table: &mut Table, scene: &mut Scene) -> Result<Origin> {
    let (material, clump) = (materials::of(table, scene)?, clumps::of(table, scene)?);
    let radius = sizes::need_radius(table, clumps::own_radius(clump, scene))?;
    let velocity = table.or_default::<DVec3>("velocity")?;
    let spin = table.or_default::<DVec3>("angular_velocity")?;
    let is_locked = table.or_default("locked_rotation")?;
    let is_fixed = table.or_default("fixed")?;
    let mut places = Vec::new();
    for node in table.list("positions")? {
        let grain = clumps::grain(DVec3::read(node, "a position")?, radius, clump, material)
            .with_velocity(velocity)
            .with_angular_velocity(spin)
            .with_locked_rotation(is_locked)
            .with_fixed(is_fixed);
        scene.add_grain(grain).map_err(|error| match error.key() {
            Some("position") => error.at(node.place.to_string()),
            _ => error,
        })?;
        places.push(node.place.clone());
    }
    Ok(Origin::Inline(places))
}

fn from_arrays(arrays: GrainArrays, table: &Table, scene: &mut Scene) -> Result<Origin> {
    let (material, clump) = (materials::of(table, scene)?, clumps::of(table, scene)?);
    let usual = (arrays.radii.first().copied()).or(clumps::own_radius(clump, scene));
    let usual = usual.or(arrays.positions.is_empty().then_some(0.0));
    let radius = sizes::need_radius(table, usual)?;
    let velocity: DVec3 = table.get("velocity")?.unwrap_or_default();
    let spin: DVec3 = table.get("angular_velocity")?.unwrap_or_default();
    let is_locked = table.get("locked_rotation")?.unwrap_or(false);
    let is_fixed = table.get("fixed")?.unwrap_or(false);
    for (row, &position) in arrays.positions.iter().enumerate() {
        let radius = *arrays.radii.get(row).unwrap_or(&radius);
        let grain = clumps::grain(position, radius, clump, material)
            .with_velocity(*arrays.velocities.get(row).unwrap_or(&velocity))
            .with_angular_velocity(*arrays.angular_velocities.get(row).unwrap_or(&spin))
            .with_orientation(*arrays.orientations.get(row).unwrap_or(&DQuat::IDENTITY))
            .with_locked_rotation(is_locked)
            .with_fixed(is_fixed);
        scene.add_grain(grain).map_err(|error| match error.key() {
            Some(key) if table.has(key) => error,
            _ => error.at(format!("{}, row {row}", table.place)),
        })?;
    }
    Ok(Origin::Arrays)
}
