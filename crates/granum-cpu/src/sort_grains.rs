//! Sizes each grain's envelope, and puts the grains in the order of the spatial hash.

use granum_model::engine::Body;
use granum_model::engine::recipe::{ENVELOPE_MARGIN, ESCAPE_FACTOR};
use rayon::prelude::*;

use crate::control::Attempt;
use crate::grid::Place;
use crate::lanes::Real;
use crate::step::Simulation;
use crate::tile::{Lists, Memory, Tile, split};

impl<T: Real> Simulation<T> {
    pub fn sort_grains(&mut self, attempt: &Attempt) {
        self.memories.resize_with(self.tiles.len(), Lists::default);
        let tiles = self.tiles.par_iter().zip(&mut self.memories);
        tiles.for_each(|(tile, memories)| remember(tile, memories));

        let places: Vec<Place> = (self.bodies.par_iter().enumerate().with_min_len(1024))
            .map(|(index, body)| Place {
                center: body.position,
                reach: body.radius + self.envelope(index, body, attempt),
            })
            .collect();
        self.grid.plan(&places, self.recipe.radius);
        self.order_by_bucket(&places);

        std::mem::swap(&mut self.bodies, &mut self.unsorted);
        let former = self
            .former
            .par_iter()
            .with_min_len(1024)
            .map(|&index| index as usize);
        former
            .clone()
            .map(|index| self.unsorted[index])
            .collect_into_vec(&mut self.bodies);
        former
            .map(|index| places[index])
            .collect_into_vec(&mut self.places);
        for (body, index) in self.bodies.iter().zip(0..) {
            self.index_of[body.id as usize] = index;
        }
    }

    /// How far a grain may move before the pairs must be searched again.
    fn envelope(&self, index: usize, body: &Body, attempt: &Attempt) -> f64 {
        let margin = ENVELOPE_MARGIN * body.radius;
        let speed = if attempt.separating {
            0.0
        } else {
            body.velocity.length()
        };
        let expected =
            margin + attempt.horizon * (speed + attempt.gravity.length() * attempt.horizon);
        if !attempt.widening {
            return expected;
        }
        let place = &self.places[index];
        let envelope = place.reach - body.radius;
        let travel = attempt.step * self.motions[index].velocity();
        let escaped = (body.position + travel).distance(place.center) > envelope;
        let solved = margin + travel.length() * if escaped { ESCAPE_FACTOR } else { 1.0 };
        expected.max(envelope).max(solved)
    }

    /// A counting sort into `former`. Ids break ties, so the order depends only on the state.
    fn order_by_bucket(&mut self, places: &[Place]) {
        let buckets = places
            .par_iter()
            .with_min_len(1024)
            .map(|place| self.grid.bucket(place));
        let buckets: Vec<u32> = buckets.collect();
        let starts = &mut self.grid.starts;
        for &bucket in &buckets {
            starts[bucket as usize] += 1;
        }
        let mut end = 0;
        for start in starts.iter_mut() {
            end += *start;
            *start = end;
        }
        self.former.resize(places.len(), 0);
        for &index in self.index_of.iter().rev() {
            let start = &mut starts[buckets[index as usize] as usize];
            *start -= 1;
            self.former[*start as usize] = index;
        }
    }
}

/// Keeps the history of a tile's loaded contacts, which are about to be rebuilt.
fn remember<T: Real>(tile: &Tile<T>, memories: &mut Lists<Memory>) {
    memories.clear();
    for owner in 0..tile.pairs.len() {
        for pair in tile.pairs.get(owner) {
            let (pack, lane) = split(pair.row);
            let impulse = tile.packs[pack].impulse.get(lane);
            let rebound: f64 = tile.details[pack].rebound[lane].into();
            if impulse.length_squared() > 0.0 || rebound >= 0.0 {
                let normal = tile.packs[pack].normal.get(lane);
                memories.items.push(Memory {
                    key: pair.key,
                    impulse,
                    normal,
                    rebound,
                });
            }
        }
        memories.close();
    }
}
