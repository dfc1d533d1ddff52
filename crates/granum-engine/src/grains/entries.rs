//! What stays the same of each grain, by id.

use std::collections::HashMap;

use glam::DVec3;
use granum_base::{ClumpId, MaterialId, Ranks, Stored};
use granum_model::Grain;

use crate::data::ById;

/// What stays the same of a grain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GrainEntry {
    /// In m, so that radii come back exactly as given.
    pub radius: f64,
    pub material: MaterialId,
    /// As in a [`Grain`].
    pub clump: Option<u8>,
    pub locked_rotation: bool,
}

impl GrainEntry {
    /// For a grain that has left for good, of which no record is kept.
    pub const FORGOTTEN: Self = Self {
        radius: 0.0,
        material: MaterialId(0),
        clump: None,
        locked_rotation: false,
    };

    /// At rest, with its centre at `position` in m.
    pub fn grain(&self, position: DVec3) -> Grain {
        Grain::sphere(position, self.radius, self.material)
            .with_clump(self.clump.map(|number| ClumpId(number.into())))
            .with_locked_rotation(self.locked_rotation)
    }
}

impl From<&Grain> for GrainEntry {
    fn from(grain: &Grain) -> Self {
        Self {
            radius: grain.radius(),
            material: grain.material(),
            clump: grain.clump_id().map(|id| id.0 as u8),
            locked_rotation: grain.has_locked_rotation(),
        }
    }
}

/// The entries of the grains that are present or will return.
#[derive(Clone, Debug)]
pub(crate) enum GrainEntries {
    /// What a world alone keeps.
    Global {
        present: ById<GrainEntry>,
        /// The grains that wait for an inserter to return them.
        waiting: HashMap<u32, GrainEntry>,
    },
    /// What one of several ranks keeps.
    Local {
        /// The number of ids that the run has given out.
        ids: u32,
        /// The grains that this rank owns.
        own: HashMap<u32, GrainEntry>,
        /// The grains that wait for an inserter to return them. Every rank has these.
        waiting: HashMap<u32, GrainEntry>,
    },
}

impl Default for GrainEntries {
    fn default() -> Self {
        Self::Global {
            present: ById::new(0),
            waiting: HashMap::new(),
        }
    }
}

impl GrainEntries {
    /// The entries of one of `ranks`, from a checkpoint. None if an id has not been given out.
    pub fn of(
        ranks: &Ranks,
        ids: u32,
        held: Vec<(u32, GrainEntry)>,
        waiting: Vec<(u32, GrainEntry)>,
    ) -> Option<Self> {
        if held.iter().chain(&waiting).any(|&(id, _)| id >= ids) {
            return None;
        }
        if ranks.are_several() {
            let [own, waiting] = [held, waiting].map(HashMap::from_iter);
            return Some(Self::Local { ids, own, waiting });
        }
        let (mut present, waiting) = (ById::new(ids), HashMap::from_iter(waiting));
        for (id, entry) in held {
            present.insert(id, entry);
        }
        Some(Self::Global { present, waiting })
    }

    /// The ids of the grains that it [`holds`](Self::holds), rising.
    pub fn held(&self) -> Vec<u32> {
        match self {
            Self::Global { present, .. } => present.iter().map(|(id, _)| id).collect(),
            Self::Local { own, .. } => {
                let mut ids: Vec<u32> = own.keys().copied().collect();
                ids.sort_unstable();
                ids
            }
        }
    }

    /// The ids given out, which is the next new one.
    pub fn ids(&self) -> u32 {
        match self {
            Self::Global { present, .. } => present.ids(),
            Self::Local { ids, .. } => *ids,
        }
    }

    /// The entry of a grain that is here, or waits to return.
    pub fn entry(&self, id: u32) -> GrainEntry {
        match self {
            Self::Global { present, waiting } => (present.get(id))
                .or_else(|| waiting.get(&id).copied())
                .unwrap_or(GrainEntry::FORGOTTEN),
            Self::Local { own, waiting, .. } => *own.get(&id).unwrap_or_else(|| &waiting[&id]),
        }
    }

    /// Whether the grain is present, and owned by this rank.
    pub fn holds(&self, id: u32) -> bool {
        match self {
            Self::Global { present, .. } => present.get(id).is_some(),
            Self::Local { own, .. } => own.contains_key(&id),
        }
    }

    /// Whether it is known to have left.
    pub fn has_left(&self, id: u32) -> bool {
        match self {
            Self::Global { .. } => id < self.ids() && !self.holds(id),
            Self::Local { waiting, .. } => waiting.contains_key(&id),
        }
    }

    /// Enters a grain that is new or returns. Its entry is kept if this rank `owns` it.
    pub fn arrive(&mut self, id: u32, entry: GrainEntry, owns: bool) {
        match self {
            Self::Global { present, waiting } => {
                waiting.remove(&id);
                present.insert(id, entry);
            }
            Self::Local { ids, own, waiting } => {
                *ids = (*ids).max(id + 1);
                waiting.remove(&id);
                own.extend(owns.then_some((id, entry)));
            }
        }
    }

    /// Enters a grain that leaves this rank or the run, and that `returns` or not.
    pub fn depart(&mut self, id: u32, entry: GrainEntry, returns: bool) {
        match self {
            Self::Global { present, waiting } => {
                present.remove(id);
                waiting.extend(returns.then_some((id, entry)));
            }
            Self::Local { own, waiting, .. } => {
                own.remove(&id);
                waiting.extend(returns.then_some((id, entry)));
            }
        }
    }
}

/// An entry for every id, and whether each is present. Local entries are stored as empty
/// global ones, since their grains go into pieces.
impl Stored for GrainEntries {
    fn put(&self, out: &mut Vec<u8>) {
        let ids = match self {
            Self::Global { present, .. } => 0..present.ids(),
            Self::Local { .. } => 0..0,
        };
        let lists: (Vec<_>, Vec<_>) = ids.map(|id| (self.entry(id), self.holds(id))).unzip();
        lists.put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        let (all, is_present): (Vec<GrainEntry>, Vec<bool>) = Stored::get(input)?;
        let mut entries = Self::default();
        for ((id, &entry), &stays) in (0..).zip(&all).zip(&is_present) {
            entries.arrive(id, entry, true);
            if !stays {
                entries.depart(id, entry, entry.radius != GrainEntry::FORGOTTEN.radius);
            }
        }
        (all.len() == is_present.len()).then_some(entries)
    }
}

granum_base::stored! { GrainEntry { radius, material, clump, locked_rotation } }
