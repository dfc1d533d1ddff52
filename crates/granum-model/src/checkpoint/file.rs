//! A checkpoint: named sections in a versioned, checksummed envelope.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use granum_base::{Error, Ranks, Result, Stored, decoded, get_bytes};

use super::format::{
    CHECKSUM_BYTES, FORMAT, HEADER_BYTES, MAGIC, continued, damaged, overrun, wrong_checksum,
};
use super::sections::{GRAINS, TIME};

/// The section that keeps the grains of the checkpoint from which the scene took its first ones.
const ORIGIN: &str = "origin";

/// A section's bytes, as a range of a buffer. The sections that `from_bytes` reads share one
/// buffer.
pub(super) type Section = (Arc<Vec<u8>>, Range<usize>);

/// The whole state of a `World` between two steps.
///
/// `World::checkpoint` takes one. [`Scene::resume_from`](crate::Scene::resume_from)
/// continues it, and [`Scene::take_grains_from`](crate::Scene::take_grains_from)
/// starts another scene from its grains. Clones share the data.
#[derive(Clone)]
pub struct Checkpoint {
    pub(super) time: f64,
    pub(super) sections: BTreeMap<String, Section>,
    /// The file, for errors.
    place: Option<String>,
    /// With several ranks, this holds only one rank's share of the pieces.
    pub(super) ranks: Ranks,
}

impl Checkpoint {
    /// The simulated time in s.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// Reads what [`write_to`](Self::write_to) wrote. It refuses bytes that are cut short, corrupt,
    /// or of a newer format.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        let length = Self::length_of(&bytes)?;
        Self::require_length(bytes.len() as u64, length)?;
        let end = bytes.len() - CHECKSUM_BYTES;
        if decoded(&bytes[end..]) != Some(crc32fast::hash(&bytes[..end])) {
            return Err(wrong_checksum());
        }
        let (bytes, mut checkpoint) = (Arc::new(bytes), Self::empty(0.0, &Ranks::default()));
        let mut input = &bytes[HEADER_BYTES..end];
        while !input.is_empty() {
            let (name, body) = String::get(&mut input)
                .zip(get_bytes(&mut input))
                .ok_or_else(overrun)?;
            let stop = end - input.len();
            (checkpoint.sections).insert(name, (bytes.clone(), stop - body.len()..stop));
        }
        checkpoint.time = checkpoint.value(TIME)?;
        Ok(checkpoint)
    }
}

// For granum's own crates.
#[doc(hidden)]
impl Checkpoint {
    pub fn empty(time: f64, ranks: &Ranks) -> Self {
        Self {
            time,
            sections: BTreeMap::new(),
            place: None,
            ranks: ranks.clone(),
        }
    }

    /// The bytes that `length_of` needs.
    pub const HEADER_BYTES: usize = HEADER_BYTES;

    /// The length of the checkpoint that starts with these bytes.
    pub fn length_of(mut start: &[u8]) -> Result<u64> {
        let length = start.len();
        if !start.iter().zip(MAGIC).all(|(a, b)| a == b) {
            return Err(Error::input(
                "this is not a granum checkpoint",
                "name the file `checkpoint` in the output folder of a run",
            ));
        }
        match <([u8; 8], (u32, u64))>::get(&mut start) {
            None => Err(damaged(&format!("is truncated: it has {length} bytes"))),
            Some((_, (format, _))) if format > FORMAT => Err(Error::input(
                format!(
                    "the checkpoint has format {format}, but this granum reads up to format {FORMAT}"
                ),
                "use the newer granum that wrote it",
            )),
            Some((_, (FORMAT, whole))) if whole >= (HEADER_BYTES + CHECKSUM_BYTES) as u64 => {
                Ok(whole)
            }
            Some(_) => Err(damaged("is corrupt: its header is impossible")),
        }
    }

    pub fn require_length(found: u64, length: u64) -> Result<()> {
        let how = match found.cmp(&length) {
            std::cmp::Ordering::Equal => return Ok(()),
            std::cmp::Ordering::Less => "truncated",
            std::cmp::Ordering::Greater => "corrupt",
        };
        Err(damaged(&format!(
            "is {how}: it has {found} bytes, but its header says {length}"
        )))
    }

    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// Sets the file that later errors name.
    pub fn at(self, place: String) -> Self {
        Self {
            place: Some(place),
            ..self
        }
    }

    pub fn locate(&self, error: Error) -> Error {
        match &self.place {
            Some(place) => error.at(place),
            None => error,
        }
    }

    pub fn insert(&mut self, name: &str, bytes: Vec<u8>) {
        let all = 0..bytes.len();
        self.sections.insert(name.into(), (Arc::new(bytes), all));
    }

    pub fn has(&self, name: &str) -> bool {
        self.sections.contains_key(name)
    }

    pub fn section(&self, name: &str) -> Result<&[u8]> {
        let (bytes, range) = self.sections.get(name).ok_or_else(|| self.unusable(name))?;
        Ok(&bytes[range.clone()])
    }

    pub fn value<T: Stored>(&self, name: &str) -> Result<T> {
        decoded(self.section(name)?).ok_or_else(|| self.unusable(name))
    }

    /// The error for a section that is missing, or holds what no world of the scene could.
    pub fn unusable(&self, name: &str) -> Error {
        self.locate(damaged(&format!(
            "is corrupt or of another scene: its section {name:?} does not fit"
        )))
    }

    /// Only this rank's share of its grains, to be kept in the checkpoints of a scene that starts
    /// from them.
    pub fn grains_only(&self, ranks: &Ranks) -> Result<Self> {
        self.share_for(ranks)?.copy_of_grains(GRAINS)
    }

    /// Keeps the grains of `origin`, from which this one's scene started.
    pub fn set_origin(&mut self, origin: &Self) {
        let grains = origin.renamed(GRAINS, ORIGIN);
        (self.sections).extend(grains.map(|(name, body)| (name, body.clone())));
    }

    /// The grains that `set_origin` kept, if any.
    pub fn origin(&self) -> Option<Self> {
        self.copy_of_grains(ORIGIN).ok()
    }

    /// A checkpoint whose grains are those of `section`. It does not keep the file's other bytes alive.
    fn copy_of_grains(&self, section: &str) -> Result<Self> {
        self.section(section)?;
        let mut part = Self {
            place: self.place.clone(),
            ..Self::empty(0.0, &self.ranks)
        };
        part.insert(TIME, granum_base::encoded(&part.time));
        for (name, (bytes, range)) in self.renamed(section, GRAINS) {
            part.insert(&name, bytes[range.clone()].to_vec());
        }
        Ok(part)
    }

    /// A section and its pieces, under another name.
    fn renamed(&self, from: &str, to: &str) -> impl Iterator<Item = (String, &Section)> {
        let all = self.sections.iter();
        let own = all.filter(move |(name, _)| continued(name).unwrap_or(name) == from);
        own.map(move |(name, body)| (name.replacen(from, to, 1), body))
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint")
            .field("time", &self.time)
            .finish_non_exhaustive()
    }
}

impl PartialEq for Checkpoint {
    fn eq(&self, other: &Self) -> bool {
        self.sections.keys().eq(other.sections.keys())
            && (self.sections.keys()).all(|name| self.section(name) == other.section(name))
    }
}
