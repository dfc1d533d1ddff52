//! The exchanges of the grains that several ranks hold. Twin of `shaders/halo.wgsl`.

use std::collections::HashMap;
use std::ops::AddAssign;

use glam::BVec3;
use granum_base::ranks::Ball;
use granum_base::{Cell, Halo, Result};
use granum_engine::params::FINEST_REACH;

use super::step::Step;
use crate::arrays::{Array, Room, decode};
use crate::download::{sum_of, words_of};
use crate::layout::{Params, SharedFlight, Shuffled, Sighting};
use crate::machine::Machine;
use crate::protocol::{Phase, Tally};

/// A grain on its way between ranks, bit for bit.
type Traveller = [u32; size_of::<Shuffled>() / 4];

impl Step<'_> {
    /// Collective: replaces the borrowed grains, once the envelopes are sized.
    pub fn trade(&mut self) -> Result<()> {
        let stored = self.machine.stored();
        self.dispatch("sight_grains", stored);
        let (sightings, mut sitters) = self.lend()?;
        let lent = sitters.len() as u32;
        self.machine.seat(&sitters, lent)?;
        self.dispatch("pack_lent", lent);

        let own = sightings.iter().filter_map(Sighting::ball).count();
        let mut arrivals: Vec<Shuffled> = Vec::new();
        let all = self.meet([(Array::Shuffled, 0..lent.into())], |halo, fetched| {
            let grains: Vec<Shuffled> = decode(&fetched.arrays[0]).collect();
            let describe = |seat: usize| (grains[seat].grain.id, bytemuck::cast(grains[seat]));
            halo.trade(describe, |_, grain: Traveller| {
                arrivals.push(bytemuck::cast(grain));
                grains.len() + arrivals.len() - 1
            });
            halo.ranks().total(own)
        })?;

        // One that stays keeps its index, and with that the history of its contacts.
        let before = sightings.iter().zip(0..);
        let before: HashMap<u32, u32> = before
            .filter_map(|(sighting, index)| Some((sighting.borrowed_id()?, index)))
            .collect();
        let mut end = stored;
        for arrival in &arrivals {
            let index = before.get(&arrival.grain.id).copied().unwrap_or(end);
            end += u32::from(index == end);
            sitters.push(index);
        }
        let (machine, borrowed) = (&mut *self.machine, arrivals.len() as u32);
        machine.reserve(end, 0)?;
        (machine.uniforms.stored, machine.uniforms.present) = (end, own as u32 + borrowed);
        machine.uniforms.all_grains = all as f32;
        machine.seat(&sitters, lent)?;
        machine.arrays.upload(Array::Shuffled, 0, arrivals)?;
        self.dispatch("seat_borrowed", borrowed);
        self.dispatch("admit_borrowed", 1);
        Ok(())
    }

    /// Collective: begins a new halo. Returns what was sighted, and the indices of the grains lent.
    fn lend(&mut self) -> Result<(Vec<Sighting>, Vec<u32>)> {
        let (cell, radius) = (self.machine.uniforms.cell(), self.machine.uniforms.radius);
        let wanted = (Array::Sighting, 0..self.machine.stored().into());
        self.meet([wanted], |halo, fetched| {
            let sightings: Vec<Sighting> = decode(&fetched.arrays[0]).collect();
            let (finest, time) = (FINEST_REACH * f64::from(radius), fetched.plan.time.into());
            let ball = |index: usize| sightings[index].ball();
            *halo = Halo::new(halo.ranks().clone());
            halo.lend(sightings.len(), ball, finest, &cell.after(time));
            let mut lent: Vec<u32> = halo.shared().map(|index| index as u32).collect();
            lent.sort_unstable();
            lent.dedup();
            halo.renumber(|index| lent.binary_search(&(index as u32)).ok());
            (sightings, lent)
        })
    }

    /// Collective: counts each shared grain's copies on all ranks.
    pub fn count_copies(&mut self) -> Result<()> {
        let seats = self.machine.uniforms.seats();
        self.dispatch("pack_copies", seats);
        let counts = self.meet([(Array::Parcel, 0..seats.into())], |halo, fetched| {
            let mut counts: Vec<[f32; 2]> = decode(&fetched.arrays[0]).collect();
            halo.sum(&mut counts, |[count, _]| std::array::from_mut(count));
            counts
        })?;
        self.machine.arrays.upload(Array::Parcel, 0, counts)?;
        self.dispatch("unpack_copies", seats);
        Ok(())
    }

    /// Collective: gives all who hold a grain its latest flight, and its earliest choice.
    pub fn share_flights(&mut self) -> Result<()> {
        let seats = self.machine.uniforms.seats();
        self.dispatch("pack_flights", seats);
        let flights = self.meet([(Array::SharedFlight, 0..seats.into())], |halo, fetched| {
            let mut flights: Vec<SharedFlight> = decode(&fetched.arrays[0]).collect();
            halo.sum(&mut flights, std::array::from_mut);
            flights
        })?;
        self.machine
            .arrays
            .upload(Array::SharedFlight, 0, flights)?;
        self.dispatch("unpack_flights", seats);
        Ok(())
    }

    /// Collective: adds up what the warm start or a sweep has done to the shared grains and the
    /// pistons. Returns false if there was no sweep, since the stopping rule had been met.
    pub fn sum_changes(&mut self) -> Result<bool> {
        let (uniforms, has_pistons) = (&self.machine.uniforms, self.machine.room.features.pistons);
        let (seats, first_push) = (uniforms.seats(), 3 * u64::from(uniforms.gates));
        let pushes =
            first_push..first_push + 6 * u64::from(uniforms.walls * u32::from(has_pistons));
        self.dispatch("pack_changes", seats);
        let wanted = [
            (Array::Parcel, 0..3 * u64::from(seats)),
            (Array::Sum, pushes),
        ];
        let sums = self.meet(wanted, |halo, fetched| {
            if fetched.tally.phase() == Phase::Sweep && fetched.tally.get(Tally::Swept) == 0 {
                return None;
            }
            let mut changes: Vec<[f32; 6]> = decode(&fetched.arrays[0]).collect();
            halo.sum(&mut changes, |change| change);
            let mut pushes: Vec<[u32; 3]> = decode(&fetched.arrays[1]).collect();
            if has_pistons {
                let add = |(a, b)| words_of(sum_of(a) + sum_of(b));
                pushes =
                    (halo.ranks()).fold(pushes, |a, b| a.into_iter().zip(b).map(add).collect());
            }
            Some((changes, pushes))
        })?;
        let Some((changes, pushes)) = sums else {
            return Ok(false);
        };
        let (arrays, parcels) = (
            &self.machine.arrays,
            changes.as_flattened().as_chunks::<2>(),
        );
        arrays.upload(Array::Parcel, 0, parcels.0.iter().copied())?;
        arrays.upload(Array::Sum, first_push, pushes.into_flattened())?;
        Ok(true)
    }
}

impl AddAssign for SharedFlight {
    fn add_assign(&mut self, other: Self) {
        if other.flight.round > self.flight.round {
            self.flight = other.flight;
        }
        self.choice = std::array::from_fn(|word| self.choice[word].max(other.choice[word]));
    }
}

impl Machine {
    /// Gives seats to the grains at these indices, of which the first are `lent`.
    fn seat(&mut self, sitters: &[u32], lent: u32) -> Result<()> {
        let seats = self.tuning.enough(self.room.seats, sitters.len() as u32);
        self.resize(Room { seats, ..self.room })?;
        (self.uniforms.lent, self.uniforms.borrowed) = (lent, sitters.len() as u32 - lent);
        self.send_params()?;
        (self.arrays).upload(Array::Sitter, 0, sitters.iter().copied())
    }
}

impl Params {
    fn seats(&self) -> u32 {
        self.lent + self.borrowed
    }

    /// As the boundary conditions began.
    fn cell(&self) -> Cell {
        Cell {
            periodic: BVec3::from(self.periodic.to_array().map(|axis| axis != 0)),
            center: self.cell_anchor.as_dvec3() + self.cell_offset.as_dvec3(),
            size: self.cell_whole.as_dvec3() + self.cell_rest.as_dvec3(),
            growth: self.cell_growth.as_dvec3(),
        }
    }
}

impl Sighting {
    /// Of a grain that this rank owns. Its box holds the grain's, whatever the fraction of its place.
    fn ball(&self) -> Option<Ball> {
        (self.reach > 0.0).then(|| Ball {
            center: self.anchor.as_dvec3() + 0.5,
            reach: f64::from(self.reach) + 0.5,
        })
    }

    fn borrowed_id(&self) -> Option<u32> {
        (self.reach < 0.0).then_some(self.anchor.x as u32)
    }
}
