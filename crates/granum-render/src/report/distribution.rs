//! How mass is spread over a quantity such as size or age, in memory that does not grow with the
//! number of grains.

use std::collections::BTreeMap;

/// Values that agree in all but this many bits of an `f32` share a bin, which is up to 0.1% wide.
const DROPPED_BITS: u32 = 13;

#[derive(Default)]
pub(super) struct Distribution {
    /// The mass in kg, and the sum of mass times value.
    bins: BTreeMap<u32, [f64; 2]>,
}

impl Distribution {
    /// `value` is not negative. A negative `mass` takes back a grain.
    pub fn add(&mut self, value: f64, mass: f64) {
        // The bits of a positive number rise with it.
        let key = (value.abs() as f32).to_bits() >> DROPPED_BITS;
        let [sum, moment] = self.bins.entry(key).or_default();
        (*sum, *moment) = (*sum + mass, *moment + mass * value);
    }

    /// The value and the mass of each bin, in rising order.
    pub fn masses(&self) -> impl Iterator<Item = [f64; 2]> + Clone {
        self.bins.iter().map(|(&key, &[mass, moment])| {
            let edges = [key, key + 1].map(|key| f64::from(f32::from_bits(key << DROPPED_BITS)));
            // Grains that were taken back can move the mean out of its bin.
            [(moment / mass).max(edges[0]).min(edges[1]), mass]
        })
    }

    /// In kg.
    pub fn mass(&self) -> f64 {
        self.bins.values().map(|[mass, _]| mass).sum()
    }

    pub fn mean(&self) -> f64 {
        self.bins.values().map(|[_, moment]| moment).sum::<f64>() / self.mass()
    }

    /// Each value with the share of the mass up to and including it.
    pub fn passing(&self) -> impl Iterator<Item = [f64; 2]> {
        let total = self.mass();
        self.masses().scan(0.0, move |sum, [value, mass]| {
            *sum += mass;
            Some([value, *sum / total])
        })
    }

    /// The least value that this share of the mass does not exceed.
    pub fn quantile(&self, share: f64) -> f64 {
        let found = self.passing().find(|[_, passed]| *passed >= share - 1e-12);
        found.map_or(f64::NAN, |[value, _]| value)
    }

    /// The share of the mass in each of `count` equal classes from 0 to `end`.
    pub fn histogram(&self, end: f64, count: usize) -> Vec<f64> {
        let (total, mut shares) = (self.mass(), vec![0.0; count]);
        for [value, mass] in self.masses().filter(|[value, _]| *value <= end) {
            shares[((value / end * count as f64) as usize).min(count - 1)] += mass / total;
        }
        shares
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exponential_ages_have_their_quantiles_in_few_bins() {
        let (mut ages, count) = (Distribution::default(), 200_000);
        for n in 0..count {
            ages.add(-2.0 * ((f64::from(n) + 0.5) / f64::from(count)).ln(), 0.5);
        }
        ages.add(7.0, 3.0);
        ages.add(7.0, -3.0);
        assert!(ages.bins.len() < 15_000);
        assert!((ages.mean() - 2.0).abs() < 1e-4);
        assert!((ages.quantile(0.9) / (2.0 * 10_f64.ln()) - 1.0).abs() < 1e-3);
        assert!((ages.histogram(8.0, 4)[0] - (1.0 - (-1.0_f64).exp())).abs() < 1e-3);
    }
}
