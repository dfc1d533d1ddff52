//! What stays the same of each grain, by id.

use std::collections::HashMap;

use granum_base::{Ranks, Stored};

use super::ById;
use super::grain_table::Entry;

#[derive(Clone, Debug)]
pub(super) enum Register {
    /// What a world alone keeps.
    Whole {
        present: ById<Entry>,
        /// The grains that wait for an inserter to return them.
        waiting: HashMap<u32, Entry>,
    },
    /// What one of several ranks keeps.
    Part {
        /// Those that the run has given out.
        ids: u32,
        /// The grains that this rank owns.
        own: HashMap<u32, Entry>,
        /// The grains that wait for an inserter to return them. Every rank has these.
        waiting: HashMap<u32, Entry>,
    },
}

impl Default for Register {
    fn default() -> Self {
        Self::Whole {
            present: ById::new(0),
            waiting: HashMap::new(),
        }
    }
}

impl Register {
    /// That of one of `ranks`, from a checkpoint. None if an id has not been given out.
    pub fn of(
        ranks: &Ranks,
        ids: u32,
        held: Vec<(u32, Entry)>,
        waiting: Vec<(u32, Entry)>,
    ) -> Option<Self> {
        if held.iter().chain(&waiting).any(|&(id, _)| id >= ids) {
            return None;
        }
        if ranks.are_several() {
            let [own, waiting] = [held, waiting].map(HashMap::from_iter);
            return Some(Self::Part { ids, own, waiting });
        }
        let (mut present, waiting) = (ById::new(ids), HashMap::from_iter(waiting));
        for (id, entry) in held {
            present.insert(id, entry);
        }
        Some(Self::Whole { present, waiting })
    }

    /// The ids of the grains that it [`holds`](Self::holds), rising.
    pub fn held(&self) -> Vec<u32> {
        match self {
            Self::Whole { present, .. } => present.iter().map(|(id, _)| id).collect(),
            Self::Part { own, .. } => {
                let mut ids: Vec<u32> = own.keys().copied().collect();
                ids.sort_unstable();
                ids
            }
        }
    }

    /// The ids given out, which is the next new one.
    pub fn ids(&self) -> u32 {
        match self {
            Self::Whole { present, .. } => present.ids(),
            Self::Part { ids, .. } => *ids,
        }
    }

    /// Of a grain that is here, or waits to return.
    pub fn entry(&self, id: u32) -> Entry {
        match self {
            Self::Whole { present, waiting } => (present.get(id))
                .or_else(|| waiting.get(&id).copied())
                .unwrap_or(Entry::FORGOTTEN),
            Self::Part { own, waiting, .. } => *own.get(&id).unwrap_or_else(|| &waiting[&id]),
        }
    }

    /// Whether the grain is present, and owned by this rank.
    pub fn holds(&self, id: u32) -> bool {
        match self {
            Self::Whole { present, .. } => present.get(id).is_some(),
            Self::Part { own, .. } => own.contains_key(&id),
        }
    }

    /// Whether it is known to have left.
    pub fn has_left(&self, id: u32) -> bool {
        match self {
            Self::Whole { .. } => id < self.ids() && !self.holds(id),
            Self::Part { waiting, .. } => waiting.contains_key(&id),
        }
    }

    /// Enters a grain that is new or returns. Its entry is kept if this rank `owns` it.
    pub fn arrive(&mut self, id: u32, entry: Entry, owns: bool) {
        match self {
            Self::Whole { present, waiting } => {
                waiting.remove(&id);
                present.insert(id, entry);
            }
            Self::Part { ids, own, waiting } => {
                *ids = (*ids).max(id + 1);
                waiting.remove(&id);
                own.extend(owns.then_some((id, entry)));
            }
        }
    }

    /// Enters a grain that leaves this rank or the run, and that `returns` or not.
    pub fn depart(&mut self, id: u32, entry: Entry, returns: bool) {
        match self {
            Self::Whole { present, waiting } => {
                present.remove(id);
                waiting.extend(returns.then_some((id, entry)));
            }
            Self::Part { own, waiting, .. } => {
                own.remove(&id);
                waiting.extend(returns.then_some((id, entry)));
            }
        }
    }
}

/// An entry for every id, and whether each is present. A part is stored as an empty whole, since its
/// grains go into pieces.
impl Stored for Register {
    fn put(&self, out: &mut Vec<u8>) {
        let ids = match self {
            Self::Whole { present, .. } => 0..present.ids(),
            Self::Part { .. } => 0..0,
        };
        let lists: (Vec<_>, Vec<_>) = ids.map(|id| (self.entry(id), self.holds(id))).unzip();
        lists.put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        let (entries, is_present): (Vec<Entry>, Vec<bool>) = Stored::get(input)?;
        let mut register = Self::default();
        for ((id, &entry), &stays) in (0..).zip(&entries).zip(&is_present) {
            register.arrive(id, entry, true);
            if !stays {
                register.depart(id, entry, entry.radius != Entry::FORGOTTEN.radius);
            }
        }
        (entries.len() == is_present.len()).then_some(register)
    }
}
