//! What loaded contacts keep across a search: their impulses, for the warm start, and their state.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u32x8;
use glam::DVec3;
use granum_engine::WALL_KEY;
use granum_engine::params::{NIP_PRIORITY, NIPPED, NOT_LANDED, SAME_CONTACT};

use crate::grains::Grains;
use crate::lists::bytes;
use crate::rows::{Held, PlanarContact, PlanarSource, RowHistory};
use crate::tile::Tile;
use granum_base::lanes::Real;

/// The number of keys that are compared at once.
const WINDOW: usize = 8;

/// What every contact keeps.
#[derive(Clone, Copy)]
struct HistoryEntry<T> {
    impulse: [T; 3],
    /// The number of its [`HistoryDetail`].
    detail: u32,
}

/// What only a planar contact or one with a state or a bond keeps. Any other finds its normal anew.
#[derive(Clone, Copy)]
struct HistoryDetail<T> {
    normal: [T; 3],
    state: T,
    bond: T,
}

/// The history of one tile's contacts, grain by grain. The first entry and the first detail are
/// blanks, for contacts that have none.
pub struct TileHistory<T> {
    starts: Vec<u32>,
    /// The key of each entry, and then a spare window.
    keys: Vec<u32>,
    items: Vec<HistoryEntry<T>>,
    details: Vec<HistoryDetail<T>>,
    /// Empty unless a contact model gives torques.
    torques: Vec<[T; 3]>,
}

/// The history of all contacts, by the indices that the grains had before the sort. It is empty
/// while the tiles' rows hold the history.
#[derive(Default)]
pub struct Histories<T> {
    pub tiles: Vec<TileHistory<T>>,
    /// The number of grains in a full tile: a power of two.
    pub tile_size: usize,
}

granum_base::stored! {
    HistoryEntry<T> { impulse, detail }
    HistoryDetail<T> { normal, state, bond }
    TileHistory<T> { starts, keys, items, details, torques }
    Histories<T> { tiles, tile_size }
}

impl<T: Real> TileHistory<T> {
    /// The history of a tile of so many `homes`. Each of the `contacts` has its owner's slot and its
    /// key, and they come in the order of their owners.
    #[inline(always)]
    pub fn new(
        homes: usize,
        has_torques: bool,
        contacts: impl ExactSizeIterator<Item = (usize, u32, RowHistory<T>)>,
    ) -> Self {
        let mut history = Self {
            starts: vec![0; homes + 1],
            keys: Vec::with_capacity(contacts.len() + 1 + WINDOW),
            items: Vec::with_capacity(contacts.len() + 1),
            details: Vec::new(),
            torques: Vec::new(),
        };
        history.push(WALL_KEY, RowHistory::default(), has_torques);
        for (home, key, own) in contacts {
            history.starts[home + 1] += 1;
            history.push(key, own, has_torques);
        }
        let mut end = 1;
        for start in &mut history.starts {
            end += *start;
            *start = end;
        }
        history.keys.extend([0; WINDOW]);
        history
    }

    pub fn of(tile: &Tile<T>, grains: &Grains) -> Self {
        let rows = tile.rows.worth_keeping(|pack| tile.models.bonds(pack));
        let contacts = rows.iter().map(|&row| {
            let [owner, other] = tile.rows.slots_of(row);
            let mut history = tile.history(row);
            let key = match tile.rows.holders[row as usize].held() {
                Held::Pair(_) => {
                    if history.state == T::from_f64(NOT_LANDED) {
                        history.normal = Default::default();
                    }
                    grains.proxies[tile.grain_in(other)].id
                }
                Held::Planar(number) => {
                    let planar = &tile.planar_contacts[number];
                    if let Some(contact) = planar.convex() {
                        history.normal = contact.mark().to_array().map(T::from_f64);
                    }
                    planar.key()
                }
            };
            (owner, key, history)
        });
        Self::new(tile.homes, tile.models.torques(0).is_some(), contacts)
    }

    #[inline(always)]
    fn push(&mut self, key: u32, own: RowHistory<T>, has_torques: bool) {
        self.keys.push(key);
        let RowHistory {
            impulse,
            normal,
            state,
            bond,
            ..
        } = own;
        let mut detail = 0;
        if key >= WALL_KEY
            || normal != [T::default(); 3]
            || state != T::from_f64(NOT_LANDED)
            || bond != T::default()
        {
            detail = self.details.len() as u32;
            self.details.push(HistoryDetail {
                normal,
                state,
                bond,
            });
        }
        self.items.push(HistoryEntry { impulse, detail });
        if has_torques {
            self.torques.push(own.torque);
        }
    }

    #[inline(always)]
    fn get(&self, item: usize) -> RowHistory<T> {
        let entry = &self.items[item];
        let detail = &self.details[entry.detail as usize];
        RowHistory {
            impulse: entry.impulse,
            normal: detail.normal,
            torque: self.torques.get(item).copied().unwrap_or_default(),
            state: detail.state,
            bond: detail.bond,
        }
    }

    /// Each contact, with its owner's slot and its key.
    pub fn contacts(&self) -> impl Iterator<Item = (usize, u32, RowHistory<T>)> {
        let ranges = self.starts.array_windows().enumerate();
        ranges.flat_map(move |(home, &[start, end])| {
            (start as usize..end as usize).map(move |item| (home, self.keys[item], self.get(item)))
        })
    }

    /// Whether every index that a checkpoint restored leads somewhere, in a tile of at most so many
    /// `homes`.
    pub fn is_sound(&self, homes: usize) -> bool {
        self.starts.is_sorted()
            && self.starts.len() <= homes + 1
            && self.starts.first() == Some(&1)
            && self.starts.last() == Some(&(self.items.len() as u32))
            && self.keys.len() == self.items.len() + WINDOW
            && (self.items.iter()).all(|entry| (entry.detail as usize) < self.details.len())
    }
}

impl<T: Real> Histories<T> {
    pub fn is_empty(&self) -> bool {
        self.tiles.is_empty()
    }

    /// The history of the grain that has this index after the sort.
    #[inline(always)]
    pub fn of(&self, grains: &Grains, grain: usize) -> GrainHistory<'_, T> {
        let (former, size) = (grains.former[grain] as usize, self.tile_size);
        let own = self
            .tiles
            .get(former >> size.trailing_zeros())
            .and_then(|tile| {
                let &[start, end] = tile.starts.get(former & (size - 1)..)?.first_chunk()?;
                Some((tile, start as usize..end as usize))
            });
        let (tile, items) = own.unwrap_or((&self.tiles[0], 0..0));
        let id = grains.proxies[grain].id;
        GrainHistory { tile, items, id }
    }

    pub fn bytes(&self) -> usize {
        let of_tile = |tile: &TileHistory<T>| {
            let entries = bytes(&tile.keys) + bytes(&tile.items) + bytes(&tile.torques);
            bytes(&tile.starts) + entries + bytes(&tile.details)
        };
        self.tiles.iter().map(of_tile).sum()
    }
}

/// The entries of one grain's contacts. A new grain has none.
pub struct GrainHistory<'a, T> {
    tile: &'a TileHistory<T>,
    items: Range<usize>,
    id: u32,
}

impl<T: Real> GrainHistory<'_, T> {
    /// The item of this key, or the blank. Half of all pairs have none, so no branch depends on that.
    #[inline(always)]
    fn find<S: Simd>(&self, simd: S, key: u32) -> usize {
        let Range {
            start: mut first,
            end,
        } = self.items;
        loop {
            let keys = u32x8::from_slice(simd, &self.tile.keys[first..][..WINDOW]);
            let hits = keys.simd_eq(key).to_bitmask();
            let item = first + hits.trailing_zeros() as usize;
            if first + WINDOW >= end || item < first + WINDOW {
                return select_unpredictable(item < end, item, 0);
            }
            first += WINDOW;
        }
    }

    /// The history of this grain's contact with the `other`, whichever of them owned it.
    #[inline(always)]
    pub fn of_pair<S: Simd>(&self, simd: S, other: &Self) -> RowHistory<T> {
        let (own, turned) = (self.find(simd, other.id), other.find(simd, self.id));
        let (tile, item, sign) =
            select_unpredictable(own > 0, (self.tile, own, 1.0), (other.tile, turned, -1.0));
        tile.get(item).times(T::from_f64(sign))
    }

    /// The history of `planar`, one of the grain's `own`. The `other` of two convex grains may have owned it.
    pub fn of_planar(
        &self,
        planar: &PlanarContact,
        own: &[PlanarContact],
        other: Option<&Self>,
    ) -> RowHistory<T> {
        let find = |keeper: &Self, key: u32, sign: f64| {
            let entry = |item: usize| {
                let own = keeper.tile.get(item);
                (
                    item,
                    sign * DVec3::from(own.normal.map(Into::into)),
                    own.state.into(),
                )
            };
            let items = (keeper.items.clone()).filter(|&item| keeper.tile.keys[item] == key);
            let item = match_planar(planar, own, items.map(entry))?;
            Some(keeper.tile.get(item).times(T::from_f64(sign)))
        };
        (find(self, planar.key(), 1.0).or_else(|| find(other?, self.id, -1.0))).unwrap_or_default()
    }
}

/// Which of a grain's last contacts `planar` continues, one of its `own`. Each of those `entries`
/// has its key, and comes with a number, a normal or mark by the nearest of which they match, and a state.
#[inline(always)]
pub fn match_planar(
    planar: &PlanarContact,
    own: &[PlanarContact],
    entries: impl Iterator<Item = (usize, DVec3, f64)>,
) -> Option<usize> {
    let nearness = |rival: &PlanarContact, normal: DVec3| match rival.source {
        PlanarSource::Wall(contact) if rival.wall == planar.wall => contact.normal.dot(normal),
        PlanarSource::Convex(contact) if contact.key == planar.key() => contact.mark().dot(normal),
        _ => -1.0,
    };
    let (mut best, mut least) = (None, SAME_CONTACT);
    for (number, normal, state) in entries {
        if let PlanarSource::Supplied(_) = planar.source {
            return Some(number);
        }
        let near = nearness(planar, normal);
        // The points of a convex grain shift as it is crushed, and its nip goes on in the nearest.
        let merit = near + NIP_PRIORITY * f64::from(state <= NIPPED && planar.convex().is_some());
        if merit > least && own.iter().all(|rival| nearness(rival, normal) <= near) {
            (best, least) = (Some(number), merit);
        }
    }
    best
}
