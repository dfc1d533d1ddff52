//! Which material each type or material name of a grain file stands for.

use std::path::Path;

use granum_model::{Error, MaterialId, Result, Scene};

use super::draft::Draft;
use super::materials;
use super::setting::Setting;
use super::table::Table;
use crate::grain_file::{GrainFile, Quantity};
use crate::message::{excerpt, listed, quoted};
use crate::number::number;

/// The keys of the entry's `types`.
pub(super) fn keys(table: &mut Table) -> Result<Vec<String>> {
    let keys = |mut types: Table| Ok(types.entries().map(|(key, _)| key.into()).collect());
    Ok(table.optional("types", keys)?.unwrap_or_default())
}

/// The index of the one of `names` that a file's `label` means: the same text, or else the only
/// one that is the same number or differs in letter case.
fn meant<'a>(label: &str, names: impl Iterator<Item = &'a str> + Clone) -> Option<usize> {
    // A table's cells are trimmed.
    let names = names.map(str::trim);
    let (value, lower) = (number(label), label.to_lowercase());
    let is_alike =
        |name: &str| value.is_some() && number(name) == value || name.to_lowercase() == lower;
    let mut alike = names.clone().enumerate().filter(|(_, name)| is_alike(name));
    let only = alike.next().filter(|_| alike.next().is_none());
    (names.clone().position(|name| name == label)).or(only.map(|(index, _)| index))
}

/// The material for each of the file's labels: from `types`, else `material`, else by name.
pub(super) fn materials(
    table: &mut Table,
    file: &GrainFile,
    path: &Path,
    draft: &mut Draft,
) -> Result<Vec<MaterialId>> {
    let scene = &draft.scene;
    let has_names = file.has(Quantity::Material);
    let types = types(table, file, scene)?;
    let is_needed = table.has("material") || (types.is_empty() && !has_names);
    let fallback = is_needed.then(|| materials::of(table, scene)).transpose()?;

    let keys = types.iter().map(|(key, _)| key.as_str());
    let mapped = Vec::from_iter((file.labels.iter()).map(|label| meant(&label.text, keys.clone())));
    // A key to spare does no harm where every row has one.
    let mut unused = (keys.enumerate()).filter(|&(index, _)| !mapped.contains(&Some(index)));
    if let Some((_, key)) = unused.next().filter(|_| mapped.contains(&None)) {
        let labels = listed(&Vec::from_iter(file.labels.iter().map(|label| &label.text)));
        let (key, path, advice) = (quoted(key), path.display(), advice_on_text(&labels));
        return Err(table.place_of("types").refuse(
            format!("types has {key}, but no row of {path} has that type"),
            format!("correct or remove it; the file has: {labels}{advice}"),
        ));
    }

    let (mut ids, mut merged) = (Vec::new(), Vec::new());
    for (label, mapped) in file.labels.iter().zip(mapped) {
        let known = scene.materials().iter().map(|material| material.name());
        let by_name = meant(&label.text, known.clone()).filter(|_| has_names);
        let by_name = by_name.and_then(|index| scene.material_id(known.clone().nth(index)?));
        let Some(id) = mapped.map(|index| types[index].1).or(fallback).or(by_name) else {
            let what = if has_names { "material" } else { "type" };
            let text = quoted(&label.text);
            let help = format!(
                "give the entry a material, or map it with types = {{ {text} = \"NAME\" }}{}",
                advice_on_text(&label.text)
            );
            let error = Error::input(format!("unknown {what} {text}"), help);
            return Err(error.at(file.lines.place(path, label.line)));
        };
        let is_distinct = has_names || file.labels.len() > 1;
        if is_distinct && types.is_empty() && by_name != Some(id) {
            merged.push(label.text.as_str());
        }
        ids.push(id);
    }
    if !merged.is_empty() {
        let (what, way_out) = match has_names {
            true => ("materials", "remove material to keep them"),
            false => ("types", "types = { 1 = \"NAME\" } keeps them apart"),
        };
        draft.warnings.push(format!(
            "{}: this material replaces the grain file's {what} ({}); {way_out}",
            table.place_of("material"),
            listed(&merged),
        ));
    }
    Ok(ids)
}

/// What to add to the help about a `label` that the file may have spelled by mistake.
fn advice_on_text(label: &str) -> &'static str {
    if label.contains(char::REPLACEMENT_CHARACTER) {
        "; the file is not UTF-8, so save it as that"
    } else if label.contains(" #") {
        "; a note needs a space after its #"
    } else {
        ""
    }
}

/// `types = { 1 = "glass", 2 = "steel" }`.
fn types(table: &mut Table, file: &GrainFile, scene: &Scene) -> Result<Vec<(String, MaterialId)>> {
    if !table.has("types") {
        return Ok(Vec::new());
    }
    if !file.has(Quantity::Type) && !file.has(Quantity::Material) {
        return Err(table.place_of("types").refuse(
            "types is given, but the file has no type or material column",
            "give the entry a material instead",
        ));
    }
    let mut types = table.table("types")?;
    let pairs = types.entries().map(|(label, node)| {
        let name = String::read(node, &format!("type {}", excerpt(label)))?;
        let material = materials::named(&name, &node.place, scene)?;
        Ok((label.to_owned(), material))
    });
    pairs.collect()
}
