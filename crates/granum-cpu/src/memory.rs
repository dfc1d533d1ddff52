//! What loaded contacts keep across a search: their impulses, for the warm start, and a landing or a nip.

use std::hint::select_unpredictable;
use std::ops::Range;

use glam::DVec3;
use granum_engine::params::{NOT_LANDED, SAME_CONTACT};

use crate::lanes::Real;
use crate::lists::{bytes, fit};
use crate::step::Simulation;
use crate::tile::{Source, Special, Tile, split};

/// The keys that are compared at once.
const WINDOW: usize = 8;

#[derive(Clone, Copy, Default)]
struct Memory<T> {
    impulse: [T; 3],
    normal: [T; 3],
    rebound: T,
}

/// The memories of one tile, grain by grain. The first is a blank, for contacts that have none.
#[derive(Default)]
pub struct Memories<T> {
    starts: Vec<u32>,
    /// Followed by a spare window.
    keys: Vec<u32>,
    items: Vec<Memory<T>>,
    /// Empty unless the scene resists turning.
    torques: Vec<[T; 3]>,
}

impl<T: Real> Memories<T> {
    pub fn keep(&mut self, tile: &Tile<T>) {
        self.starts.clear();
        fit(&mut self.starts, tile.pairs.len() + 1);
        let (mut count, zero) = (1, T::default());
        for home in 0..tile.pairs.len() {
            self.starts.push(count as u32);
            let needed = count + tile.pairs.range(home).len();
            if needed > self.items.len() || self.torques.is_empty() != tile.turnings.is_empty() {
                self.resize(needed + needed / 16 + 64, tile);
            }
            for pair in tile.pairs.get(home) {
                let (pack, lane) = split(pair.row);
                let (impulse, rebound) = (
                    tile.packs[pack].impulse.lane(lane),
                    tile.details[pack].rebound[lane],
                );
                self.keys[count] = pair.key;
                self.items[count] = Memory {
                    impulse,
                    normal: tile.packs[pack].normal.lane(lane),
                    rebound,
                };
                if let Some(turning) = tile.turnings.get(pack) {
                    self.torques[count] = turning.torque.lane(lane);
                }
                // The next overwrites one that is not worth keeping.
                count += usize::from(
                    (impulse[0] != zero)
                        | (impulse[1] != zero)
                        | (impulse[2] != zero)
                        | (rebound != T::from_f64(NOT_LANDED)),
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
        let rebound = T::from_f64(NOT_LANDED);
        resize(&mut self.keys, room + WINDOW, 0);
        resize(
            &mut self.items,
            room,
            Memory {
                rebound,
                ..Memory::default()
            },
        );
        let torques = if tile.turnings.is_empty() { 0 } else { room };
        resize(&mut self.torques, torques, Default::default());
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.starts) + bytes(&self.keys) + bytes(&self.items) + bytes(&self.torques)
    }

    /// Writes a memory into a row; `sign` is −1 if the row's other grain owned it.
    #[inline(always)]
    fn restore(&self, item: usize, sign: T, tile: &mut Tile<T>, row: u32) {
        let ((pack, lane), memory) = (split(row), &self.items[item]);
        tile.packs[pack]
            .impulse
            .set_lane(lane, memory.impulse, sign);
        tile.packs[pack].normal.set_lane(lane, memory.normal, sign);
        tile.details[pack].rebound[lane] = memory.rebound;
        if let Some((turning, torque)) = tile.turnings.get_mut(pack).zip(self.torques.get(item)) {
            turning.torque.set_lane(lane, *torque, sign);
        }
    }
}

/// The memories of one grain, unless it is new.
pub struct History<'a, T>(Option<(&'a Memories<T>, Range<usize>)>);

impl<T: Real> Simulation<T> {
    #[inline(always)]
    pub fn history_of(&self, grain: usize) -> History<'_, T> {
        let (former, size) = (self.former[grain] as usize, self.schedule.tile_grains());
        History(
            self.memories
                .get(former >> size.trailing_zeros())
                .and_then(|memories| {
                    let ends = memories
                        .starts
                        .get(former & (size - 1)..)?
                        .first_chunk::<2>()?;
                    Some((memories, ends[0] as usize..ends[1] as usize))
                }),
        )
    }
}

/// The item of this key, or the blank. Half of all pairs have none, so no branch depends on that.
#[inline(always)]
fn find<T>((memories, range): &(&Memories<T>, Range<usize>), key: u32) -> usize {
    let mut first = range.start;
    loop {
        let keys = memories.keys[first..][..WINDOW].iter().enumerate();
        let item = first
            + keys
                .fold(0u32, |hits, (n, &own)| hits | u32::from(own == key) << n)
                .trailing_zeros() as usize;
        if first + WINDOW >= range.end || item < first + WINDOW {
            return select_unpredictable(item < range.end, item, 0);
        }
        first += WINDOW;
    }
}

impl<T: Real> History<'_, T> {
    /// Restores the contact of this grain, whose id is `id`, with the grain `other_id`.
    #[inline(always)]
    pub fn recall_pair(&self, other_id: u32, other: &Self, id: u32, tile: &mut Tile<T>, row: u32) {
        if let Some((ours, theirs)) = self.0.as_ref().zip(other.0.as_ref()) {
            let (own, turned) = (find(ours, other_id), find(theirs, id));
            let (memories, item, sign) =
                select_unpredictable(own > 0, (ours.0, own, 1.0), (theirs.0, turned, -1.0));
            memories.restore(item, T::from_f64(sign), tile, row);
        }
    }

    /// Restores `special`, one of the grain's `own`. Contacts with a wall match by nearest normal.
    pub fn recall_special(
        &self,
        key: u32,
        special: &Special,
        own: &[Special],
        tile: &mut Tile<T>,
        row: u32,
    ) {
        let Some(history @ (memories, range)) = &self.0 else {
            return;
        };
        if let Source::Supplied(_) = special.source {
            return memories.restore(find(history, key), T::from_f64(1.0), tile, row);
        }
        let wall = special.wall;
        let nearness = |special: &Special, item: usize| match special.source {
            Source::WallContact(touch) if special.wall == wall => touch
                .normal
                .dot(DVec3::from(memories.items[item].normal.map(Into::into))),
            _ => -1.0,
        };
        let items = range
            .clone()
            .filter(|&item| memories.keys[item] == key && nearness(special, item) > SAME_CONTACT);
        let unclaimed = items.filter(|&item| {
            own.iter()
                .all(|rival| nearness(rival, item) <= nearness(special, item))
        });
        if let Some(item) =
            unclaimed.max_by(|&a, &b| nearness(special, a).total_cmp(&nearness(special, b)))
        {
            memories.restore(item, T::from_f64(1.0), tile, row);
        }
    }
}
