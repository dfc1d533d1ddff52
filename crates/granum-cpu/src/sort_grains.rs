//! Sizes each grain's envelope, and puts the grains in the order of the spatial hash.

use granum_engine::Sphere;
use granum_engine::params::{ESCAPE_FACTOR, FAST_GRAIN_LEAD, FAST_GRAIN_STEPS, SKIN_MARGIN};
use rayon::prelude::*;

use crate::control::Attempt;
use crate::grid::{Place, Role};
use crate::lanes::Real;
use crate::memory::Memories;
use crate::step::Simulation;
use crate::tile::Tile;

impl<T: Real> Simulation<T> {
    pub fn sort_grains(&mut self, attempt: &Attempt) {
        self.memories
            .resize_with(self.tiles.len(), Memories::default);
        self.tiles
            .par_iter()
            .zip(&mut self.memories)
            .for_each(|(tile, memories)| memories.keep(tile));

        let mut places = std::mem::take(&mut self.places);
        places.resize(self.spheres.len(), Place::default());
        let cell = self.surroundings.cell();
        let grains = places.par_iter_mut().zip(&self.spheres).enumerate();
        grains
            .with_min_len(1024)
            .for_each(|(index, (place, sphere))| {
                *place = Place {
                    center: cell.wrap(sphere.position),
                    reach: sphere.radius + self.envelope(index, (sphere, place), attempt),
                    id: sphere.id,
                    fixed: sphere.inverse_mass == 0.0,
                    role: place.role,
                    ..Place::default()
                };
            });
        self.places = places;
        if self.ranks().are_several() {
            self.trade_ghosts();
        }
        let present = self.drop_departed();
        self.grid.plan(&self.places, self.params.radius);
        let order = self.order_by_bucket();
        let former = |&number: &u32| present.get(number as usize).copied().unwrap_or(number);
        self.former.clear();
        self.former.extend(order.iter().map(former));
        self.permute(order);
        if self.ranks().are_several() {
            self.follow_sort();
        }
        if cell.periodic.any() {
            let grains = self.spheres.iter_mut().zip(&self.places);
            grains.for_each(|(sphere, place)| sphere.position = place.center);
        }
        let size = self.schedule.tile_grains();
        self.tiles
            .resize_with(self.places.len().div_ceil(size), Tile::default);
        for (number, tile) in self.tiles.iter_mut().enumerate() {
            tile.first = number * size;
        }
    }

    /// How far a grain may move before the pairs must be searched again.
    fn envelope(&self, index: usize, (sphere, place): (&Sphere, &Place), attempt: &Attempt) -> f64 {
        let margin = SKIN_MARGIN * sphere.radius;
        let speed = if attempt.separating {
            0.0
        } else {
            sphere.velocity.length()
        };
        let lead = (FAST_GRAIN_STEPS * attempt.horizon * (speed - attempt.runner_speed))
            .clamp(0.0, FAST_GRAIN_LEAD * sphere.radius);
        let expected =
            margin + lead + attempt.horizon * (speed + attempt.gravity.length() * attempt.horizon);
        if !attempt.widening || sphere.inverse_mass == 0.0 {
            return expected;
        }
        let envelope = place.reach - sphere.radius;
        let travel = attempt.step * self.motions[index].velocity();
        let escaped = (sphere.position + travel).distance(place.center) > envelope;
        let solved = margin + travel.length() * if escaped { ESCAPE_FACTOR } else { 1.0 };
        expected.max(envelope).max(solved)
    }

    /// Closes the gaps that grains have left. If there were any, returns where the others were.
    fn drop_departed(&mut self) -> Vec<u32> {
        if !std::mem::take(&mut self.has_gaps) {
            return Vec::new();
        }
        let mut present = Vec::new();
        for index in 0..self.spheres.len() {
            if self.places[index].role != Role::Gone {
                self.spheres[present.len()] = self.spheres[index];
                self.places[present.len()] = self.places[index];
                present.push(index as u32);
            }
        }
        self.spheres.truncate(present.len());
        self.places.truncate(present.len());
        present
    }

    /// Brings the grain numbered `order[i]` to the index i. It works in place, since a second array
    /// of grains would be a sixth of all memory.
    fn permute(&mut self, mut order: Vec<u32>) {
        let mut goal = vec![0; order.len()];
        for (&number, index) in order.iter().zip(0..) {
            goal[number as usize] = index;
        }
        // Each entry becomes the index from which its grain is fetched when its turn comes.
        for index in 0..order.len() {
            let (from, displaced) = (order[index], goal[index]);
            (order[displaced as usize], goal[from as usize]) = (from, displaced);
        }
        fn swap_all<X>(items: &mut [X], partners: &[u32]) {
            for (index, &partner) in partners.iter().enumerate() {
                items.swap(index, partner as usize);
            }
        }
        let sort_places = || {
            swap_all(&mut self.places, &order);
            for (place, index) in self.places.iter().zip(0..) {
                if self.index_of.knows(place.id) {
                    self.index_of.set(place.id, index);
                }
            }
        };
        rayon::join(|| swap_all(&mut self.spheres, &order), sort_places);
    }

    /// A counting sort, which returns the numbers of the places. Ids break ties, so the order
    /// depends only on the state.
    pub fn order_by_bucket(&mut self) -> Vec<u32> {
        let places = &mut self.places;
        let buckets = places
            .par_iter_mut()
            .with_min_len(1024)
            .map(|place| self.grid.locate(place));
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
        // Each entry has the id in its high word and the number in its low.
        let mut order = vec![0; places.len()];
        for (number, (place, &bucket)) in places.iter().zip(&buckets).enumerate().rev() {
            let start = &mut starts[bucket as usize];
            *start -= 1;
            order[*start as usize] = u64::from(place.id) << 32 | number as u64;
        }
        // Only a bucket that a grain has just entered is out of order.
        let bucket_of = |entry: u64| buckets[entry as u32 as usize] as usize;
        for index in 1..order.len() {
            let bucket = bucket_of(order[index]);
            if (order[index - 1] > order[index]) & (bucket_of(order[index - 1]) == bucket) {
                order[starts[bucket] as usize..starts[bucket + 1] as usize].sort_unstable();
            }
        }
        order.iter().map(|&entry| entry as u32).collect()
    }
}
