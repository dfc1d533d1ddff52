//! When and where the things happened that a report warns of.

use std::fmt;

use glam::DVec3;
use granum_base::stored;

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
        // Six digits are enough to find a grain, and hide the rounding of internal units.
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

// This is part of the checkpoint format.
stored! { Location { time, position, equipment } }

/// The first few names, quoted, and the number of the others.
pub(crate) fn listed(names: &[String]) -> String {
    const MOST: usize = 12;
    let first = names.iter().take(MOST);
    let quoted: Vec<_> = first.map(|name| format!("{name:?}")).collect();
    match names.len() - quoted.len() {
        0 => quoted.join(", "),
        more => format!("{} and {more} more", quoted.join(", ")),
    }
}
