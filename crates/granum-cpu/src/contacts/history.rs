//! What loaded contacts keep across a search: their impulses, for the warm start, and their state.

use std::hint::select_unpredictable;
use std::ops::Range;

use glam::DVec3;
use granum_engine::params::{NOT_LANDED, SAME_CONTACT};

use crate::lanes::Real;
use crate::lists::{bytes, fit};
use crate::rows::{PlanarContact, PlanarSource, split};
use crate::tile::Tile;

/// The number of keys that are compared at once.
const WINDOW: usize = 8;

/// What one contact keeps.
#[derive(Clone, Copy, Default)]
struct HistoryEntry<T> {
    impulse: [T; 3],
    normal: [T; 3],
    state: T,
}

/// The history of one tile's contacts, grain by grain. The first entry is a blank, for contacts
/// that have none.
#[derive(Default)]
pub struct TileHistory<T> {
    starts: Vec<u32>,
    /// The key of each entry, and then a spare window.
    keys: Vec<u32>,
    items: Vec<HistoryEntry<T>>,
    /// Empty unless a contact model gives torques.
    torques: Vec<[T; 3]>,
}

impl<T: Real> TileHistory<T> {
    pub fn keep(&mut self, tile: &Tile<T>) {
        self.starts.clear();
        fit(&mut self.starts, tile.pairs.len() + 1);
        let (mut count, zero) = (1, T::default());
        for home in 0..tile.pairs.len() {
            self.starts.push(count as u32);
            let needed = count + tile.pairs.range(home).len();
            if needed > self.items.len()
                || self.torques.is_empty() != tile.models.torques(0).is_none()
            {
                self.resize(needed + needed / 16 + 64, tile);
            }
            for pair in tile.pairs.get(home) {
                let (pack, lane) = split(pair.row);
                let impulse = tile.rows.packs[pack].impulse.lane(lane);
                let state = tile.rows.details[pack].state[lane];
                self.keys[count] = pair.key;
                self.items[count] = HistoryEntry {
                    impulse,
                    normal: tile.rows.packs[pack].normal.lane(lane),
                    state,
                };
                if let Some(torques) = tile.models.torques(pack) {
                    self.torques[count] = torques.lane(lane);
                }
                // The next overwrites one that is not worth keeping.
                count += usize::from(
                    (impulse[0] != zero)
                        | (impulse[1] != zero)
                        | (impulse[2] != zero)
                        | (state != T::from_f64(NOT_LANDED)),
                );
            }
        }
        self.starts.push(count as u32);
        if self.items.len() > count + count / 8 + 128 {
            self.resize(count + 64, tile);
        }
    }

    fn resize(&mut self, room: usize, tile: &Tile<T>) {
        fn resize<X: Clone>(list: &mut Vec<X>, length: usize, blank: X) {
            list.truncate(length);
            fit(list, length);
            list.resize(length, blank);
        }
        let blank = HistoryEntry {
            state: T::from_f64(NOT_LANDED),
            ..HistoryEntry::default()
        };
        let torques = tile.models.torques(0).map_or(0, |_| room);
        resize(&mut self.keys, room + WINDOW, 0);
        resize(&mut self.items, room, blank);
        resize(&mut self.torques, torques, Default::default());
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.starts) + bytes(&self.keys) + bytes(&self.items) + bytes(&self.torques)
    }

    /// Writes an entry into a row; `sign` is −1 if the row's other grain owned it.
    #[inline(always)]
    fn restore(&self, item: usize, sign: T, tile: &mut Tile<T>, row: u32) {
        let ((pack, lane), entry) = (split(row), &self.items[item]);
        let contacts = &mut tile.rows.packs[pack];
        contacts.impulse.set_lane(lane, entry.impulse, sign);
        contacts.normal.set_lane(lane, entry.normal, sign);
        tile.rows.details[pack].state[lane] = entry.state;
        if let Some((torques, torque)) = tile.models.torques_mut(pack).zip(self.torques.get(item)) {
            torques.set_lane(lane, *torque, sign);
        }
    }
}

/// The entries of one grain's contacts, unless the grain is new.
pub struct GrainHistory<'a, T>(Option<(&'a TileHistory<T>, Range<usize>)>);

/// The item of this key, or the blank. Half of all pairs have none, so no branch depends on that.
#[inline(always)]
fn find<T>((history, range): &(&TileHistory<T>, Range<usize>), key: u32) -> usize {
    let mut first = range.start;
    loop {
        let keys = history.keys[first..][..WINDOW].iter().enumerate();
        let hits = keys.fold(0u32, |hits, (n, &own)| hits | u32::from(own == key) << n);
        let item = first + hits.trailing_zeros() as usize;
        if first + WINDOW >= range.end || item < first + WINDOW {
            return select_unpredictable(item < range.end, item, 0);
        }
        first += WINDOW;
    }
}

impl<'a, T: Real> GrainHistory<'a, T> {
    /// The history of the grain that had the index `former`, in tiles of this `size`.
    #[inline(always)]
    pub fn of(histories: &'a [TileHistory<T>], former: usize, size: usize) -> Self {
        let tile = histories.get(former >> size.trailing_zeros());
        Self(tile.and_then(|history| {
            let starts = history.starts.get(former & (size - 1)..)?;
            let &[start, end] = starts.first_chunk()?;
            Some((history, start as usize..end as usize))
        }))
    }

    /// Restores the contact of this grain, whose id is `id`, with the grain `other_id`.
    #[inline(always)]
    pub fn recall_pair(&self, other_id: u32, other: &Self, id: u32, tile: &mut Tile<T>, row: u32) {
        if let Some((ours, theirs)) = self.0.as_ref().zip(other.0.as_ref()) {
            let (own, turned) = (find(ours, other_id), find(theirs, id));
            let (history, item, sign) =
                select_unpredictable(own > 0, (ours.0, own, 1.0), (theirs.0, turned, -1.0));
            history.restore(item, T::from_f64(sign), tile, row);
        }
    }

    /// Restores `planar`, one of the grain's `own`. Contacts with a wall match by nearest normal.
    pub fn recall_planar(
        &self,
        key: u32,
        planar: &PlanarContact,
        own: &[PlanarContact],
        tile: &mut Tile<T>,
        row: u32,
    ) {
        let Some(entries @ (history, range)) = &self.0 else {
            return;
        };
        if let PlanarSource::Supplied(_) = planar.source {
            return history.restore(find(entries, key), T::from_f64(1.0), tile, row);
        }
        let normal = |item: usize| DVec3::from(history.items[item].normal.map(Into::into));
        let nearness = |rival: &PlanarContact, item: usize| match rival.source {
            PlanarSource::Wall(contact) if rival.wall == planar.wall => {
                contact.normal.dot(normal(item))
            }
            _ => -1.0,
        };
        let near = |item: usize| nearness(planar, item);
        let matches = |&item: &usize| history.keys[item] == key && near(item) > SAME_CONTACT;
        let is_nearest =
            |&item: &usize| own.iter().all(|rival| nearness(rival, item) <= near(item));
        let unclaimed = range.clone().filter(matches).filter(is_nearest);
        if let Some(item) = unclaimed.max_by(|&a, &b| near(a).total_cmp(&near(b))) {
            history.restore(item, T::from_f64(1.0), tile, row);
        }
    }
}
