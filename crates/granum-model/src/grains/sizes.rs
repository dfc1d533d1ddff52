//! Distributions of grain sizes, and drawing from them.

use granum_base::checks::{require, require_length, require_positive};
use granum_base::{Error, Result, random};
use granum_geometry::sphere_volume;

/// The largest radius of a distribution is at most this many times its smallest.
const WIDEST: f64 = 1e4;
/// A bell curve is cut off this many deviations from its middle.
const TAIL: f64 = 8.0;
/// A smooth distribution is tabulated in this many classes, each under 1% wide.
const CLASSES: usize = 1024;

/// A distribution of grain sizes, in m.
///
/// Sizes are drawn evenly rather than independently, so that few grains already match it.
#[derive(Clone, Debug, PartialEq)]
pub struct Sizes {
    law: Distribution,
    by_mass: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Distribution {
    Uniform([f64; 2]),
    Normal {
        mean: f64,
        deviation: f64,
        limits: [f64; 2],
    },
    LogNormal {
        median: f64,
        sigma: f64,
        limits: [f64; 2],
    },
    Sieve {
        diameters: Vec<f64>,
        passing: Vec<f64>,
    },
}

impl Sizes {
    /// One radius for all.
    pub fn radius(radius: f64) -> Self {
        Self::uniform_radius(radius, radius)
    }

    /// Radii between these two, uniform by count.
    pub fn uniform_radius(smallest: f64, largest: f64) -> Self {
        Self::counted(Distribution::Uniform([smallest, largest]))
    }

    /// Radii that are normal by count, with this mean and standard deviation before the curve is
    /// cut off at `smallest` and `largest`.
    pub fn normal_radius(mean: f64, deviation: f64, smallest: f64, largest: f64) -> Self {
        let limits = [smallest, largest];
        Self::counted(Distribution::Normal {
            mean,
            deviation,
            limits,
        })
    }

    /// Radii whose natural logarithm is normal by count, with standard deviation `sigma` around
    /// that of `median`, before the curve is cut off at `smallest` and `largest`.
    pub fn log_normal_radius(median: f64, sigma: f64, smallest: f64, largest: f64) -> Self {
        let limits = [smallest, largest];
        Self::counted(Distribution::LogNormal {
            median,
            sigma,
            limits,
        })
    }

    /// A sieve curve: for rising `diameters`, the share of the mass that passes, up to 1.
    ///
    /// Between sieves the curve is straight on a logarithmic axis of diameters. What passes the
    /// finest sieve gets that sieve's diameter.
    pub fn sieve(diameters: impl Into<Vec<f64>>, passing: impl Into<Vec<f64>>) -> Self {
        let (diameters, passing) = (diameters.into(), passing.into());
        Self::counted(Distribution::Sieve { diameters, passing }).by_mass()
    }

    /// Makes the distribution say how the mass is shared among the sizes, not the count.
    #[must_use]
    pub fn by_mass(mut self) -> Self {
        self.by_mass = true;
        self
    }

    fn counted(law: Distribution) -> Self {
        Self {
            law,
            by_mass: false,
        }
    }

    /// Checks the distribution and tabulates it.
    pub(crate) fn table(&self) -> Result<SizeTable> {
        let bell = |deviations: f64| (-0.5 * deviations * deviations).exp();
        let mut classes = match self.law {
            Distribution::Uniform(limits) => tabulate(checked("radius", limits)?, CLASSES, |_| 1.0),
            Distribution::Normal {
                mean,
                deviation,
                limits,
            } => {
                require_length("mean", mean)?;
                require_length("deviation", deviation)?;
                let likely = [mean - TAIL * deviation, mean + TAIL * deviation];
                tabulate(cut("mean", mean, likely, limits)?, CLASSES, |r| {
                    bell((r - mean) / deviation)
                })
            }
            Distribution::LogNormal {
                median,
                sigma,
                limits,
            } => {
                require_length("median", median)?;
                let help = "give the standard deviation of the size's natural logarithm";
                require_positive("sigma", sigma, help)?;
                // Counting what is given by mass moves the curve down by three variances.
                let likely = [-TAIL - 3.0 * sigma, TAIL].map(|k| median * (k * sigma).exp());
                let density = |r: f64| bell((r / median).ln() / sigma) * (median / r);
                tabulate(cut("median", median, likely, limits)?, CLASSES, density)
            }
            Distribution::Sieve {
                ref diameters,
                ref passing,
            } => sieve_classes(diameters, passing)?,
        };
        if self.by_mass {
            let unit = sphere_volume(classes[0].low);
            for class in &mut classes {
                class.weight *= unit / class.mean_volume();
            }
        }
        Ok(SizeTable::new(classes))
    }
}

fn checked(key: &'static str, [smallest, largest]: [f64; 2]) -> Result<[f64; 2]> {
    require_length(key, smallest)?;
    let rule = format!("at least the smallest size, {smallest:?}");
    let help = "give the smaller size first";
    require(key, largest, largest >= smallest, &rule, help)?;
    let rule = format!("at most {WIDEST} times the smallest size, {smallest:?}");
    let help = "leave out the finest grains, which would be countless";
    require(key, largest, largest <= WIDEST * smallest, &rule, help)?;
    Ok([smallest, largest])
}

/// The radii within `limits` that are also `likely`.
fn cut(key: &'static str, middle: f64, likely: [f64; 2], limits: [f64; 2]) -> Result<[f64; 2]> {
    let [smallest, largest] = checked("radius", limits)?;
    let rule = format!("a radius within the limits, {smallest:?} to {largest:?}");
    let help = "widen the limits, and give all as radii or all as diameters";
    let is_within = (smallest..=largest).contains(&middle);
    require(key, middle, is_within, &rule, help)?;
    Ok([smallest.max(likely[0]), largest.min(likely[1])])
}

/// Classes of equal ratio, with weights that sum to 1.
fn tabulate([low, high]: [f64; 2], count: usize, density: impl Fn(f64) -> f64) -> Vec<SizeClass> {
    let edge = |n: usize| match n == count {
        true => high,
        false => (low * (high / low).powf(n as f64 / count as f64)).min(high),
    };
    let class = |n| {
        let (from, to) = (edge(n), edge(n + 1));
        SizeClass {
            low: from,
            high: to,
            weight: density(from.midpoint(to)) * ((to - from) / low),
        }
    };
    let mut classes: Vec<SizeClass> = (0..count).map(class).collect();
    let total: f64 = classes.iter().map(|class| class.weight).sum();
    if !total.is_normal() {
        return vec![SizeClass {
            low,
            high,
            weight: 1.0,
        }];
    }
    classes.iter_mut().for_each(|class| class.weight /= total);
    classes
}

fn sieve_classes(diameters: &[f64], passing: &[f64]) -> Result<Vec<SizeClass>> {
    let (count, shares) = (diameters.len(), passing.len());
    if count == 0 || count != shares {
        let message = format!("the sieve curve has {count} diameters and {shares} shares passing");
        let help = "give at least one diameter, and one share for each";
        return Err(Error::input(message, help).for_key("passing"));
    }
    let (mut classes, mut finer, mut passed) = (Vec::new(), 0.0, 0.0);
    for (&diameter, &share) in diameters.iter().zip(passing) {
        require_length("diameters", diameter)?;
        let rule = format!("more than the one before, {finer:?}");
        let help = "list the finest sieve first";
        require("diameters", diameter, diameter > finer, &rule, help)?;
        let help = "give the cumulative share of the mass that passes; 50% is 0.5";
        let rule = format!("from {passed:?} to 1");
        let is_cumulative = (passed..=1.0).contains(&share);
        require("passing", share, is_cumulative, &rule, help)?;
        if share > passed {
            let from = if finer > 0.0 { finer } else { diameter };
            let [low, high] = checked("diameters", [from, diameter])?.map(|d| d / 2.0);
            let steps = (128.0 * (high / low).ln()) as usize + 1;
            let between = tabulate([low, high], steps, |radius| low / radius).into_iter();
            classes.extend(between.map(|class| SizeClass {
                weight: class.weight * (share - passed),
                ..class
            }));
        }
        (finer, passed) = (diameter, share);
    }
    let help = "end the curve with a sieve that everything passes";
    let is_complete = passed > 1.0 - 1e-9;
    require("passing", passed, is_complete, "1 at the last sieve", help)?;
    let radii = [classes[0].low, classes[classes.len() - 1].high];
    checked("diameters", radii.map(|r| 2.0 * r))?;
    Ok(classes)
}

/// Radii that are uniform by count between two limits.
#[derive(Clone, Copy, Debug)]
struct SizeClass {
    low: f64,
    high: f64,
    weight: f64,
}

impl SizeClass {
    fn mean_volume(&self) -> f64 {
        let ratio = self.high / self.low;
        sphere_volume(self.low) * (1.0 + ratio) * (1.0 + ratio * ratio) / 4.0
    }
}

/// A distribution by count, ready to draw from. Its measures are in m.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct SizeTable {
    classes: Vec<SizeClass>,
    /// Per class, the share of the grains in it and below it.
    cumulative: Vec<f64>,
    pub smallest: f64,
    pub largest: f64,
    pub mean_radius: f64,
    pub mean_volume: f64,
}

impl SizeTable {
    fn new(classes: Vec<SizeClass>) -> Self {
        let total: f64 = classes.iter().map(|class| class.weight).sum();
        let mean =
            |of: fn(&SizeClass) -> f64| classes.iter().map(|c| c.weight / total * of(c)).sum();
        let cumulative = classes.iter().scan(0.0, |sum, class| {
            *sum += class.weight;
            Some(*sum / total)
        });
        Self {
            cumulative: cumulative.collect(),
            smallest: classes[0].low,
            largest: classes[classes.len() - 1].high,
            mean_radius: mean(|class| class.low.midpoint(class.high)),
            mean_volume: mean(SizeClass::mean_volume),
            classes,
        }
    }

    /// The radius of the grain of this number. Steps of the golden ratio spread any run of
    /// numbers evenly over the distribution.
    pub fn radius(&self, seed: u64, number: u64) -> f64 {
        let turn = random::bits(seed, u64::MAX).wrapping_add(number.wrapping_mul(random::GOLDEN));
        let share = random::share(turn);
        // The last class ends at exactly 1, which no share reaches.
        let index = self.cumulative.partition_point(|&upto| upto <= share);
        let below = index
            .checked_sub(1)
            .map_or(0.0, |before| self.cumulative[before]);
        let SizeClass { low, high, .. } = self.classes[index];
        low + (high - low) * ((share - below) / (self.cumulative[index] - below))
    }
}
