//! Lists, for each grain, the pairs that it owns: grains and faces within both envelopes, and the
//! contacts supplied for it.
//!
//! The grain on the finer level owns a pair, or on one level the earlier, so that a large grain
//! never has to search among many small ones.

use granum_model::Result;
use granum_model::engine::recipe::MAX_OWNED_PAIRS;
use granum_model::engine::{FACE_KEY, NONE, SUPPLIED_KEY, crowded};
use rayon::prelude::*;

use crate::lanes::Real;
use crate::step::Simulation;
use crate::tile::{Lists, Pair};

impl<T: Real> Simulation<T> {
    pub fn find_pairs(&mut self) -> Result<()> {
        let mut tiles = std::mem::take(&mut self.tiles);
        let found = tiles.par_iter_mut().try_for_each(|tile| {
            tile.pairs.clear();
            let end = (tile.first + self.schedule.tile_grains()).min(self.bodies.len());
            (tile.first..end).try_for_each(|owner| self.list_pairs(owner, &mut tile.pairs))
        });
        self.tiles = tiles;
        found
    }

    fn list_pairs(&self, owner: usize, pairs: &mut Lists<Pair>) -> Result<()> {
        let before = pairs.items.len();
        let mut add = |other, key| {
            pairs.items.push(Pair {
                other,
                key,
                colour: 0,
                row: 0,
            })
        };
        let place = self.places[owner];
        let own_level = self.grid.level(place.reach);
        for level in own_level..=self.grid.top_level {
            let first = if level == own_level { owner + 1 } else { 0 };
            self.grid
                .visit(place.center, place.reach, level, |cell, grains| {
                    for other in grains.start.max(first)..grains.end {
                        let near = &self.places[other];
                        let reach = place.reach + near.reach;
                        if place.center.distance_squared(near.center) < reach * reach
                            && self.grid.holds(cell, level, near)
                        {
                            add(other as u32, self.bodies[other].id);
                        }
                    }
                });
        }
        for (face, number) in self.faces.iter().zip(0..) {
            if face.distance(place.center).0 < place.reach {
                add(NONE, FACE_KEY + number);
            }
        }
        if pairs.items.len() - before > MAX_OWNED_PAIRS as usize {
            return Err(crowded());
        }
        let id = self.bodies[owner].id;
        let supplied = self.supplied[self.first_supplied(id)..].iter();
        for (contact, rank) in supplied.take_while(|contact| contact.grain == id).zip(0..) {
            let other = self
                .index_of
                .get(contact.other as usize)
                .copied()
                .unwrap_or(NONE);
            pairs.items.push(Pair {
                other,
                key: SUPPLIED_KEY + rank,
                colour: 0,
                row: 0,
            });
        }
        pairs.close();
        Ok(())
    }

    /// Where the contacts supplied for a grain start.
    pub fn first_supplied(&self, id: u32) -> usize {
        self.supplied.partition_point(|contact| contact.grain < id)
    }
}
