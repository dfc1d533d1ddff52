//! A grain that was pinched, and gave way.

use std::collections::HashMap;

use glam::DVec3;
use granum_base::GrainId;

use crate::Location;

/// A stretch of time in which one grain gave way between things that would not.
///
/// With a [`crushing_strength`](crate::Material::with_crushing_strength) it carried the crushing
/// force. Without one nothing defines the force, so it counts in no load.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Nip {
    /// When it began, in s.
    pub time: f64,
    /// In s.
    pub duration: f64,
    /// The grain, or the clump of which a sphere was pinched.
    pub grain: GrainId,
    /// That sphere's centre as the nip began, in m.
    pub position: DVec3,
    /// The names of the walls or bodies that pressed hardest on it, at most two. A grain in a chain
    /// between two walls has one, or none.
    pub walls: Vec<String>,
    /// Whether it carried its crushing force.
    pub is_crushed: bool,
}

granum_base::stored! { Nip { time, duration, grain, position, walls, is_crushed } }

/// Nips in the order in which they began.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Nips {
    pub list: Vec<Nip>,
    /// A grain that is pinched again within this many s is in the same nip.
    pub pause: f64,
    /// Each grain's latest in the list. It is filled when it is first needed.
    latest: HashMap<GrainId, usize>,
}

granum_base::stored! { Nips { list, pause; latest } }

impl PartialEq for Nips {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl Nip {
    /// When and where it began.
    pub fn location(&self) -> Location {
        Location {
            time: self.time,
            position: Some(self.position),
            equipment: self.walls.clone(),
        }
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
