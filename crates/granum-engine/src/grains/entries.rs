//! What stays the same of each grain, by id.

use std::collections::HashMap;
use std::ops::Range;

use glam::DVec3;
use granum_base::{ClumpId, MaterialId, Ranks, Stored};
use granum_model::Grain;
use granum_model::sections::PIECE;

use crate::data::ById;

/// A large bed is put in the order of its ids in this many parts. Each takes a pass over all grains,
/// and memory for its own.
const SORTED_PARTS: usize = 8;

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

/// Entries with their ids.
pub(crate) type EntryList = Vec<(u32, GrainEntry)>;

/// The entries of the grains that this process owns, and of those that will return.
#[derive(Clone, Debug)]
pub(crate) struct GrainEntries {
    /// The number of ids that the run has given out, which is the next new one.
    pub ids: u32,
    owned: Owned,
    /// The grains that wait for an inserter to return them. Every rank has these.
    waiting: HashMap<u32, GrainEntry>,
}

#[derive(Clone, Debug)]
enum Owned {
    /// A world alone owns all grains that are present.
    All(ById<GrainEntry>),
    /// One of several ranks owns scattered ids, and may keep no array over all of them.
    Share(HashMap<u32, GrainEntry>),
}

impl GrainEntries {
    /// No entries, after this many `ids` have been given out.
    pub fn new(is_shared: bool, ids: u32) -> Self {
        let owned = match is_shared {
            true => Owned::Share(HashMap::new()),
            false => Owned::All(ById::new(ids)),
        };
        let waiting = HashMap::new();
        Self {
            ids,
            owned,
            waiting,
        }
    }

    /// The entries of one of `ranks`, from a checkpoint. None if an id has not been given out.
    pub fn of(ranks: &Ranks, ids: u32, held: EntryList, waiting: EntryList) -> Option<Self> {
        if held.iter().chain(&waiting).any(|&(id, _)| id >= ids) {
            return None;
        }
        let mut entries = Self::new(ranks.are_several(), ids);
        (held.into_iter()).for_each(|(id, entry)| entries.arrive(id, entry, true));
        entries.waiting.extend(waiting);
        Some(entries)
    }

    /// The ids of the grains that it [`holds`](Self::holds), rising.
    pub fn held(&self) -> Vec<u32> {
        let mut ids: Vec<u32> = match &self.owned {
            Owned::All(all) => all.iter().map(|(id, _)| id).collect(),
            Owned::Share(share) => share.keys().copied().collect(),
        };
        ids.sort_unstable();
        ids
    }

    /// Rising ranges that cover all ids, each with about as many grains as the others. A rank has
    /// only one, since its grains are a share already and all ranks must go through as many.
    pub fn id_ranges(&self) -> Vec<Range<u32>> {
        let mut starts = vec![0];
        if let Owned::All(all) = &self.owned {
            let pieces = all.iter().count().div_ceil(SORTED_PARTS * PIECE).max(1);
            starts.extend(all.iter().map(|(id, _)| id).step_by(pieces * PIECE).skip(1));
        }
        let ends = starts.iter().skip(1).chain(&[u32::MAX]);
        starts.iter().zip(ends).map(|(&a, &b)| a..b).collect()
    }

    /// The entries that it holds, in any order, if it is one of several ranks.
    pub fn share(&self) -> impl Iterator<Item = &GrainEntry> {
        let share = match &self.owned {
            Owned::All(_) => None,
            Owned::Share(share) => Some(share.values()),
        };
        share.into_iter().flatten()
    }

    fn owned(&self, id: u32) -> Option<GrainEntry> {
        match &self.owned {
            Owned::All(all) => all.get(id),
            Owned::Share(share) => share.get(&id).copied(),
        }
    }

    /// The entry of a grain that is here, or waits to return.
    pub fn entry(&self, id: u32) -> GrainEntry {
        let entry = self.owned(id).or_else(|| self.waiting.get(&id).copied());
        entry.unwrap_or(GrainEntry::FORGOTTEN)
    }

    /// Whether the grain is present, and owned by this rank.
    pub fn holds(&self, id: u32) -> bool {
        self.owned(id).is_some()
    }

    /// Whether it is known to have left.
    pub fn has_left(&self, id: u32) -> bool {
        match self.owned {
            Owned::All(_) => id < self.ids && !self.holds(id),
            Owned::Share(_) => self.waiting.contains_key(&id),
        }
    }

    /// Enters a grain that is new or returns. Its entry is kept if this rank `owns` it.
    pub fn arrive(&mut self, id: u32, entry: GrainEntry, owns: bool) {
        self.ids = self.ids.max(id + 1);
        self.waiting.remove(&id);
        match &mut self.owned {
            Owned::All(all) => all.insert(id, entry),
            Owned::Share(share) => share.extend(owns.then_some((id, entry))),
        }
    }

    /// Enters a grain that leaves this rank or the run, and that `returns` or not.
    pub fn depart(&mut self, id: u32, entry: GrainEntry, returns: bool) {
        match &mut self.owned {
            Owned::All(all) => all.remove(id),
            Owned::Share(share) => _ = share.remove(&id),
        }
        self.waiting.extend(returns.then_some((id, entry)));
    }
}

/// An entry for every id, and whether each is present. One of several ranks stores none,
/// since its grains go into pieces.
impl Stored for GrainEntries {
    fn put(&self, out: &mut impl granum_base::Output) {
        let ids = match self.owned {
            Owned::All(_) => 0..self.ids,
            Owned::Share(_) => 0..0,
        };
        let lists: (Vec<_>, Vec<_>) = ids.map(|id| (self.entry(id), self.holds(id))).unzip();
        lists.put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        let (all, is_present): (Vec<GrainEntry>, Vec<bool>) = Stored::get(input)?;
        let mut entries = Self::new(false, 0);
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
