//! The names of probes and sinks that are also the names of files.

use granum_model::{Result, Scene};

use super::table::Table;
use crate::message::quoted;

/// The stems of the tables that a run writes under names of its own.
const TAKEN: [&str; 7] = [
    "series",
    "final",
    "contacts",
    "nips",
    "wall_maps",
    "wall_tractions",
    "wall_nodes",
];
/// With an ending it still fits the 255 bytes that file systems allow, also while it is being written.
const MOST_BYTES: usize = 200;

/// Refuses the `name` of an entry that is to write a log, or else `has_table`, unless its file would
/// be its own and lie in the output folder. Many disks ignore the case of letters.
pub(super) fn require_file_name(table: &Table, has_table: bool, scene: &Scene) -> Result<()> {
    let name: String = table.need("name")?;
    let probes = scene
        .probes()
        .iter()
        .filter(|probe| probe.has_table() || probe.has_log());
    let sinks = scene.sinks().iter().filter(|sink| sink.has_log());
    let mut others = (probes.map(|probe| probe.name()))
        .chain(sinks.map(|sink| sink.name()))
        .filter(|other| *other != name)
        .chain(TAKEN.into_iter().filter(|_| has_table));
    let fault = if name.len() > MOST_BYTES {
        format!("is longer than {MOST_BYTES} bytes")
    } else if let Some(letter) = name.chars().find(|&c| c.is_control() || "/\\:".contains(c)) {
        format!("has the character {letter:?}")
    } else if let Some(other) = others.find(|other| other.to_lowercase() == name.to_lowercase()) {
        format!("would share that file with {}", quoted(other))
    } else {
        return Ok(());
    };
    let message = format!(
        "the name {} is to name a file of the results, but {fault}",
        quoted(&name)
    );
    Err(table
        .place_of("name")
        .refuse(message, "choose another name"))
}
