//! Where the start-up of a column ends, and whether it is steady from there on.

use serde::Serialize;

use super::standard_error::standard_error;

/// With fewer samples nothing counts as steady.
const LEAST_SAMPLES: usize = 8;
/// A steady part is worth at least this many independent samples.
const LEAST_INDEPENDENT: f64 = 4.0;
/// A trend is real if it exceeds this many of its standard errors.
const SIGNIFICANT: f64 = 3.0;
/// A column that changes by less than this share of its mean is steady, however smooth the change.
const TOLERATED_DRIFT: f64 = 0.01;
/// What is below this share of a column's root mean square over the whole run counts as noise.
const NOISE_FLOOR: f64 = 1e-3;
/// A start-up may last beyond half of the run if cutting it there lowers the variance this many times.
const LATE_GAIN: f64 = 4.0;

/// The mean of a column of `series.csv` over time, in the column's unit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Mean {
    /// NaN if there are no values.
    pub mean: f64,
    /// It allows for the correlation between rows. NaN with fewer than four.
    pub standard_error: f64,
    /// The time from which the rows count, in s.
    pub from: f64,
    /// Whether those rows are free of a trend, and cover enough of their fluctuations.
    pub steady: bool,
}

/// A column's mean over one stretch of time, in s.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub start: f64,
    pub seconds: f64,
    pub value: f64,
}

impl Mean {
    /// Over the steady part at the end of `samples`, or over their second half if there is none.
    pub(super) fn over_steady_part(samples: &[Sample]) -> Self {
        let floor = noise_floor(samples);
        let mean = Self::of(&samples[start_up(samples, floor)..], floor);
        match mean.steady {
            true => mean,
            false => Self {
                steady: false,
                ..Self::of(&samples[samples.len() / 2..], floor)
            },
        }
    }

    pub(super) fn over_all(samples: &[Sample]) -> Self {
        Self::of(samples, noise_floor(samples))
    }

    fn of(samples: &[Sample], floor: f64) -> Self {
        let mean = average(samples, |sample| sample.value);
        let error = error_of(samples, |sample| sample.value - mean);
        let variance = average(samples, |sample| (sample.value - mean).powi(2));
        let (drift, drift_error) = drift(samples, mean);
        let tolerance = (TOLERATED_DRIFT * mean.abs()).max(floor);
        let is_flat = drift.abs() <= tolerance && variance.sqrt() <= tolerance;
        let is_stationary = drift.abs() <= tolerance.max(SIGNIFICANT * drift_error)
            && LEAST_INDEPENDENT * error * error <= variance;
        Self {
            mean,
            standard_error: error,
            from: samples.first().map_or(f64::NAN, |sample| sample.start),
            steady: samples.len() >= LEAST_SAMPLES && (is_flat || is_stationary),
        }
    }
}

fn average(samples: &[Sample], value: impl Fn(&Sample) -> f64) -> f64 {
    let seconds: f64 = samples.iter().map(|sample| sample.seconds).sum();
    samples.iter().map(|s| s.seconds * value(s)).sum::<f64>() / seconds
}

fn noise_floor(samples: &[Sample]) -> f64 {
    NOISE_FLOOR * average(samples, |sample| sample.value.powi(2)).sqrt()
}

/// The standard error of the average of a `deviation`, whose own average is 0.
fn error_of(samples: &[Sample], deviation: impl Fn(&Sample) -> f64) -> f64 {
    let usual = samples.iter().map(|s| s.seconds).sum::<f64>() / samples.len() as f64;
    let weighted = samples.iter().map(|s| s.seconds / usual * deviation(s));
    standard_error(&Vec::from_iter(weighted))
}

/// The change of a fitted line from the first sample to the last, and its standard error.
fn drift(samples: &[Sample], mean: f64) -> (f64, f64) {
    let time = |sample: &Sample| sample.start + sample.seconds / 2.0;
    let middle = average(samples, time);
    let spread = average(samples, |s| (time(s) - middle).powi(2));
    let slope = average(samples, |s| (time(s) - middle) * (s.value - mean)) / spread;
    let scatter = error_of(samples, |s| s.value - mean - slope * (time(s) - middle));
    // Times that are spread evenly over T have the variance T² / 12.
    (slope * (12.0 * spread).sqrt(), 12f64.sqrt() * scatter)
}

/// The number of samples to leave out, by White's marginal standard error rule (MSER, 1997): as
/// many as make the variance of the mean of the rest least.
fn start_up(samples: &[Sample], floor: f64) -> usize {
    let last = samples.last().map_or(0.0, |sample| sample.value);
    let (mut seconds, mut sum, mut squares) = (0.0, 0.0, 0.0);
    let mut variances = vec![0.0; samples.len()];
    for (sample, variance) in samples.iter().zip(&mut variances).rev() {
        seconds += sample.seconds;
        sum += sample.seconds * (sample.value - last);
        squares += sample.seconds * (sample.value - last).powi(2);
        *variance = (squares / seconds - (sum / seconds).powi(2) + floor * floor) / seconds;
    }
    let best_up_to = |most: usize| {
        let cuts = variances.iter().copied().enumerate().take(most + 1);
        (cuts.min_by(|a, b| a.1.total_cmp(&b.1))).unwrap_or_default()
    };
    let [early, late] = [samples.len() / 2, 3 * samples.len() / 4].map(best_up_to);
    match LATE_GAIN * late.1 < early.1 {
        true => late.0,
        false => early.0,
    }
}
