//! Where each grain and body came from, for errors that only the whole scene shows.

use std::ops::Range;
use std::path::PathBuf;

use granum_model::GrainId;

use super::tree::Place;
use crate::grain_file::RowLines;

/// How one `[[grains]]` entry gave its grains.
#[derive(Clone, Debug)]
pub(super) enum Origin {
    Fill,
    /// The place of each position.
    Inline(Vec<Place>),
    /// The file, and each grain's line in it.
    File(PathBuf, RowLines),
    /// A row of a program's arrays each.
    Arrays,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Origins {
    /// Per entry, the ids of its grains and its place.
    pub entries: Vec<(Range<usize>, Place, Origin)>,
    /// Per body, its name and the number of its entry, which may have given many.
    pub bodies: Vec<(String, usize)>,
}

impl Origins {
    /// The entry of a body that `message` calls, say, `the body "rock_3"`.
    pub fn of_body_named_in(&self, message: &str) -> Option<usize> {
        let is_called = |name| message.contains(&format!("body {name:?}"));
        let (_, entry) = self.bodies.iter().find(|(name, _)| is_called(name))?;
        Some(*entry)
    }

    /// Such as `a.csv:3 and scene.toml:12`.
    pub fn of_grains(&self, grains: &[GrainId]) -> Option<String> {
        let mut places: Vec<String> = grains.iter().filter_map(|&id| self.of(id)).collect();
        places.dedup();
        (!places.is_empty()).then(|| places.join(" and "))
    }

    /// The entry that gave the most grains.
    pub fn largest_entry(&self) -> Option<String> {
        let (_, place, _) = self.entries.iter().max_by_key(|(ids, ..)| ids.len())?;
        Some(place.to_string())
    }

    fn of(&self, grain: GrainId) -> Option<String> {
        let id = grain.index();
        let (ids, entry, origin) = self.entries.iter().find(|(ids, ..)| ids.contains(&id))?;
        Some(match origin {
            Origin::Fill => entry.to_string(),
            Origin::Arrays => format!("{entry}, row {}", id - ids.start),
            Origin::Inline(places) => places.get(id - ids.start)?.to_string(),
            Origin::File(path, lines) => lines.place(path, lines.get(id - ids.start)?),
        })
    }
}
