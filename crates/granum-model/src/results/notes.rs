//! The nips of a report, and the locations of its warnings.

use std::collections::HashMap;

use granum_base::{GrainId, stored};

use super::location::Location;
use super::nip::Nip;

/// Nips in the order in which they began.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Nips {
    pub list: Vec<Nip>,
    /// A grain that is pinched again within this many s is in the same nip.
    pub pause: f64,
    /// Each grain's latest index in the list. It is filled when it is first needed.
    latest: HashMap<GrainId, usize>,
}

stored! { Nips { list, pause; latest } }

impl PartialEq for Nips {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl Nips {
    /// Extends these by the ones that followed.
    pub fn merge(&mut self, later: &Self) {
        self.pause = self.pause.max(later.pause);
        later.list.iter().for_each(|nip| self.add(nip));
    }

    pub fn add(&mut self, nip: &Nip) {
        if self.latest.is_empty() {
            self.latest = self.list.iter().map(|nip| nip.grain).zip(0..).collect();
        }
        let latest = self.latest.get(&nip.grain).map(|&n| &mut self.list[n]);
        let Some(open) = latest.filter(|open| nip.time <= open.time + open.duration + self.pause)
        else {
            self.latest.insert(nip.grain, self.list.len());
            self.list.push(nip.clone());
            return;
        };
        open.duration = nip.time + nip.duration - open.time;
        open.is_crushed &= nip.is_crushed;
        for wall in &nip.walls {
            if open.walls.len() < 2 && !open.walls.contains(wall) {
                open.walls.push(wall.clone());
            }
        }
    }
}

/// A report's nips, and the location of each of its warnings. Checkpoints keep them in a section
/// of their own.
#[derive(Clone, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct Notes {
    pub nips: Nips,
    /// `initial` and `overlap` locate the deepest overlap. The others locate the first of their
    /// kind.
    pub initial: Option<Location>,
    pub overlap: Option<Location>,
    pub unsettled: Option<Location>,
    pub conflict: Option<Location>,
    pub escape: Option<Location>,
    /// With the inserter's name.
    pub shortfalls: Vec<(String, Location)>,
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

// This is part of the checkpoint format.
stored! { Notes { nips, initial, overlap, unsettled, conflict, escape, shortfalls } }
