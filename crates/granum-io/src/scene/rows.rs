//! Reading the grain file that a `[[grains]]` entry or a clump names.

use granum_base::Ranks;
use granum_model::{Clump, Material, Result};
use std::path::PathBuf;

use super::draft::Draft;
use super::setting::Setting;
use super::table::Table;
use super::types;
use crate::grain_file::{self, GrainFile, Options};

/// Collective: reads a share of the `file` of a table, as its `scale`, `columns` and `frame` say.
pub(super) fn read(
    table: &mut Table,
    draft: &mut Draft,
    ranks: &Ranks,
) -> Result<(PathBuf, GrainFile)> {
    let path = ranks.agree(draft.input(table))?;
    let scale = table.positive("scale", "give the metres in one unit of the file")?;
    let mut names = types::keys(table)?;
    let materials = draft.scene.materials().iter().map(Material::name);
    let clumps = draft.scene.clumps().iter().map(Clump::name);
    names.extend(materials.chain(clumps).map(str::to_owned));
    let columns = table.list("columns")?.iter();
    let options = Options {
        columns: (columns.map(|node| String::read(node, "a column"))).collect::<Result<_>>()?,
        frame: table.get("frame")?,
        scale,
        names,
        ranks: ranks.clone(),
    };
    let mut file = grain_file::read(&path, &options).map_err(|error| match error.key() {
        None => error.for_key("file"),
        Some(_) => error,
    })?;
    draft.warnings.append(&mut file.warnings);
    Ok((path, file))
}
