//! What the host fetches from the device when it is asked for, between steps.

use std::ops::Range;

use glam::DVec3;
use granum_base::{NONE, POSITION_RANGE, Result};
use granum_engine::params::{GPU_TILE, NIPPED, PINCHED};
use granum_engine::{ContactLoad, Departure, Sphere, WALL_KEY};
use granum_model::MAX_MATERIALS;

use crate::arrays::Array;
use crate::layout::{Grain, Impact, Law, Pair, Place, Shuffled};
use crate::machine::Machine;
use crate::protocol::Tally;
use crate::rows::Row;

/// The whole number that three words of `sums.wgsl` stand for.
pub fn sum_of([low, middle, high]: [u32; 3]) -> i128 {
    i128::from(high as i32) << 64 | i128::from(middle) << 32 | i128::from(low)
}

/// Its inverse.
pub fn words_of(sum: i128) -> [u32; 3] {
    [0, 32, 64].map(|shift| (sum >> shift) as u32)
}

impl Machine {
    /// In the device's order, with those that have left since the last search.
    pub fn grains(&self) -> Result<Vec<Shuffled>> {
        let places: Vec<Place> = self
            .arrays
            .download(Array::Place, 0..self.stored().into())?;
        let grains: Vec<Grain> = self
            .arrays
            .download(Array::Grain, 0..self.stored().into())?;
        Ok(places
            .into_iter()
            .zip(grains)
            .map(|(place, grain)| Shuffled { place, grain })
            .collect())
    }

    /// Those that have not left, and are not another rank's.
    pub fn spheres(&self) -> Result<Vec<Sphere>> {
        let grains = self.grains()?;
        let present = grains.iter().filter(|entry| entry.grain.is_own());
        Ok(present.map(Shuffled::sphere).collect())
    }

    pub fn spheres_within(&mut self, low: DVec3, high: DVec3) -> Result<Vec<Sphere>> {
        let [low, high] = [low, high].map(|corner| {
            corner.clamp(DVec3::splat(-POSITION_RANGE), DVec3::splat(POSITION_RANGE))
        });
        let stored = self.stored();
        // The centre is rounded to a whole number, and the reach to an f32.
        self.uniforms.box_center = ((low + high) / 2.0).as_ivec3();
        self.uniforms.box_reach = ((high - low) * 0.500001 + 2.0).as_vec3();
        self.uniforms.stored = stored;
        self.send_params()?;
        self.reset(Tally::Gathered);
        self.submit(|recorder| recorder.direct("gather_within", stored.div_ceil(GPU_TILE)));
        self.read(&mut Vec::new())?;
        let found: Vec<Shuffled> = self
            .arrays
            .download(Array::Gathered, 0..self.status.get(Tally::Gathered).into())?;
        Ok(found.iter().map(Shuffled::sphere).collect())
    }

    pub fn take_departures(&mut self) -> Result<Vec<Departure>> {
        let count = self.status.get(Tally::Departures);
        let departures: Vec<[u32; 2]> = self.arrays.download(Array::Departure, 0..count.into())?;
        if count > 0 {
            self.reset(Tally::Departures);
        }
        Ok(departures
            .into_iter()
            .map(|[id, sink]| Departure { id, sink })
            .collect())
    }

    pub fn residual_history(&self) -> Result<Vec<f64>> {
        let sweeps = self.status.get(Tally::MainSweeps).into();
        let residuals: Vec<f32> = self.arrays.download(Array::History, 0..sweeps)?;
        Ok(residuals.into_iter().map(f64::from).collect())
    }

    /// See `sums.wgsl`.
    pub fn sums(&self, numbers: Range<u32>) -> Result<Vec<f64>> {
        let words: Vec<u32> = self.arrays.download(
            Array::Sum,
            3 * u64::from(numbers.start)..3 * u64::from(numbers.end),
        )?;
        Ok(words
            .as_chunks()
            .0
            .iter()
            .map(|&sum| sum_of(sum) as f64 / 2f64.powi(32))
            .collect())
    }

    /// Gives `visit` each pair of the last search with its owner's index, its row and its adhesion.
    pub fn visit_rows(&self, mut visit: impl FnMut(usize, &Pair, &Row, f64)) -> Result<()> {
        let all = 0..u64::from(self.status.get(Tally::Pairs));
        let starts: Vec<u32> = self.arrays.download(
            Array::Counter,
            0..u64::from(self.status.get(Tally::Grains)) + 1,
        )?;
        let pairs: Vec<Pair> = self.arrays.download(Array::Pair, all.clone())?;
        let rows = self.rows()?;
        let pulls: Vec<f32> = self.arrays.download(Array::Pull, all)?;
        for (owner, ends) in starts.windows(2).enumerate() {
            for pair in pairs
                .get(ends[0] as usize..ends[1] as usize)
                .unwrap_or_default()
            {
                if let Some(row) = rows.get(pair.row) {
                    let pull = pulls.get(pair.row as usize).copied().unwrap_or_default();
                    visit(owner, pair, &row, pull.into());
                }
            }
        }
        Ok(())
    }

    pub fn contact_loads(&self) -> Result<Vec<ContactLoad>> {
        let grains: Vec<Grain> = self
            .arrays
            .download(Array::Grain, 0..self.stored().into())?;
        let rows = 0..u64::from(self.status.get(Tally::Pairs));
        let laws: Vec<Law> = self.arrays.download(Array::Law, rows.clone())?;
        let impacts: Vec<Impact> = self.arrays.download(Array::Impact, rows)?;
        let mut loads = Vec::new();
        self.visit_rows(|owner, pair, row, pull| {
            // Twin of `counted_load` in `measure.wgsl`.
            let is_undefined = laws.get(pair.row as usize).is_some_and(|law| {
                law.crushes == 0
                    && f64::from(row.rebound) <= NIPPED
                    && row.impulse.dot(row.normal) > PINCHED * f64::from(law.limit)
            });
            let collided = impacts
                .get(pair.row as usize)
                .map_or(DVec3::ZERO, |i| i.impulse.as_dvec3());
            let impulse = collided + f64::from(!is_undefined) * (row.impulse - pull * row.normal);
            if impulse != DVec3::ZERO || row.impulse != DVec3::ZERO {
                let key = match grains.get(pair.other as usize) {
                    Some(other) if pair.other != NONE => other.id,
                    _ => WALL_KEY + pair.partner / MAX_MATERIALS as u32,
                };
                loads.push(ContactLoad {
                    grain: grains[owner].id,
                    key,
                    normal: row.normal,
                    gap: row.gap,
                    impulse,
                });
            }
        })?;
        Ok(loads)
    }
}
