//! What a simulation does as one of several ranks, besides summing over them.
//!
//! Ghosts are sorted, tiled and moved like any grain. Between ranks a grain's mass is split as it is
//! between tiles.

use std::collections::HashMap;

use granum_base::Ranks;
use granum_base::ranks::Ball;
use granum_engine::params::FINEST_REACH;
use granum_engine::{LocalGrains, Sphere};

use crate::grid::{Place, Role};
use crate::lanes::Real;
use crate::step::Simulation;

impl<T: Real> Simulation<T> {
    #[inline]
    pub fn ranks(&self) -> &Ranks {
        self.halo.ranks()
    }

    /// Replaces the ghosts, once the envelopes are sized. One that stays keeps its index, and with
    /// that the history of its contacts.
    pub fn trade_ghosts(&mut self) {
        let (spheres, places) = (&self.spheres, &self.places);
        let ball = |index: usize| {
            let Place { center, reach, .. } = places[index];
            (places[index].role == Role::Own).then_some(Ball { center, reach })
        };
        let finest = FINEST_REACH * self.params.radius;
        (self.halo).lend(places.len(), ball, finest, &self.surroundings.cell());

        let ghosts = (places.iter().enumerate()).filter(|(_, place)| place.role == Role::Ghost);
        let mut seats: HashMap<u32, usize> = ghosts.map(|(index, p)| (p.id, index)).collect();
        let (mut arrivals, mut count) = (Vec::new(), places.len());
        let describe = |index: usize| (places[index].id, (spheres[index], places[index]));
        self.halo.trade(describe, |id, ghost: (Sphere, Place)| {
            let seat = seats.remove(&id).unwrap_or(count);
            count += usize::from(seat == count);
            arrivals.push((seat, ghost));
            seat
        });
        // Doubling these arrays for a few ghosts would waste more than the ghosts take.
        if count > self.spheres.capacity().min(self.places.capacity()) {
            let room = count + count / 64;
            self.spheres.reserve_exact(room - self.spheres.len());
            self.places.reserve_exact(room - self.places.len());
        }
        for (seat, (sphere, mut place)) in arrivals {
            place.role = Role::Ghost;
            if seat == self.places.len() {
                self.spheres.push(sphere);
                self.places.push(place);
            }
            (self.spheres[seat], self.places[seat]) = (sphere, place);
        }
        self.has_gaps |= !seats.is_empty();
        for seat in seats.into_values() {
            self.places[seat].role = Role::Gone;
        }
    }

    /// Gives the halo the indices after a sort.
    pub fn follow_sort(&mut self) {
        let mut sorted = vec![
            0;
            self.former
                .iter()
                .max()
                .map_or(0, |&last| last as usize + 1)
        ];
        for (&former, index) in self.former.iter().zip(0u32..) {
            sorted[former as usize] = index;
        }
        self.halo.renumber(|former| Some(sorted[former] as usize));
    }

    /// Counts each shared grain's copies on all ranks, and notes which tiles have such grains.
    pub fn count_copies_abroad(&mut self) {
        let size = self.schedule.tile_grains();
        let shares = self.tiles.iter().flat_map(|tile| &tile.shares);
        let mut copies: Vec<[T; 1]> = shares.map(|share| [share.copies]).collect();
        self.halo.sum(&mut copies, |copies| copies);
        (self.tiles.iter_mut()).for_each(|tile| tile.is_shared = false);
        for index in self.halo.shared() {
            let tile = &mut self.tiles[index / size];
            (tile.is_shared, tile.shares[index % size].copies) = (true, copies[index][0]);
        }
    }

    /// Empties the simulation. It frees the solver's arrays first, so that dealing the grains out
    /// takes no more memory than a step.
    pub fn move_out(&mut self) -> LocalGrains {
        (self.memories, self.motions, self.predicted) = Default::default();
        let contacts = self.recollection().contacts;
        self.tiles = Vec::new();
        let mut places = std::mem::take(&mut self.places).into_iter();
        let mut spheres = std::mem::take(&mut self.spheres);
        spheres.retain(|_| places.next().is_none_or(|place| place.role == Role::Own));
        LocalGrains {
            spheres,
            contacts,
            ghosts: Vec::new(),
        }
    }

    pub fn move_in(&mut self, local_grains: LocalGrains) {
        let place = |sphere: &Sphere| Place {
            role: match local_grains.ghosts.binary_search(&sphere.id) {
                Ok(_) => Role::Ghost,
                Err(_) => Role::Own,
            },
            ..Place::default()
        };
        self.places = local_grains.spheres.iter().map(place).collect();
        self.spheres = local_grains.spheres;
        self.recall_contacts(&local_grains.contacts);
        (self.has_gaps, self.control.stale) = (false, true);
    }
}
