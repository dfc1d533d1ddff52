//! When and where the things happened that a report warns of.

use std::fmt;

use glam::DVec3;

use crate::nip::Nips;
use crate::warning::listed;

/// When and where something happened.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Location {
    /// In s.
    pub time: f64,
    /// The centre of the grain, or the point of the contact, in m.
    pub position: Option<DVec3>,
    /// The names of the walls and bodies that press on that grain, or meet at that contact.
    pub equipment: Vec<String>,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Six digits find a grain, and hide the rounding of internal units.
        let short = |number: f64| format!("{number:.5e}").parse().unwrap_or(number);
        write!(f, "at {:?} s", short(self.time))?;
        if let Some(position) = self.position {
            write!(f, " near {:?} m", position.to_array().map(short))?;
        }
        if !self.equipment.is_empty() {
            write!(f, ", against {}", listed(&self.equipment))?;
        }
        Ok(())
    }
}

/// A report's nips, and the location of each of its warnings. Checkpoints keep them in a section
/// of their own.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct Notes {
    pub nips: Nips,
    /// These two are of the deepest overlap, and the others of the first of their kind.
    pub initial: Option<Location>,
    pub overlap: Option<Location>,
    pub unsettled: Option<Location>,
    pub conflict: Option<Location>,
    pub escape: Option<Location>,
    /// With the inserter's name.
    pub shortfalls: Vec<(String, Location)>,
}

// These are part of the format.
granum_base::stored! {
    Location { time, position, equipment }
    Notes { nips, initial, overlap, unsettled, conflict, escape, shortfalls }
}

impl Notes {
    /// Extends these by the ones that followed, whose overlap `is_deeper` or not.
    pub(crate) fn merge(&mut self, later: &Self, is_deeper: bool) {
        self.nips.merge(&later.nips);
        if is_deeper {
            self.overlap = None;
        }
        for (own, later) in [
            (&mut self.initial, &later.initial),
            (&mut self.overlap, &later.overlap),
            (&mut self.unsettled, &later.unsettled),
            (&mut self.conflict, &later.conflict),
            (&mut self.escape, &later.escape),
        ] {
            if own.is_none() {
                own.clone_from(later);
            }
        }
        for shortfall in &later.shortfalls {
            if self.shortfall(&shortfall.0).is_none() {
                self.shortfalls.push(shortfall.clone());
            }
        }
    }

    pub(crate) fn shortfall(&self, inserter: &str) -> Option<&Location> {
        let found = self.shortfalls.iter().find(|(name, _)| name == inserter);
        found.map(|(_, location)| location)
    }
}
