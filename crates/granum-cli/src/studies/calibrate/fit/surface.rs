//! A response surface through noisy runs: a Gaussian process with Matérn's 5/2 kernel.
//!
//! A polynomial would not say where it is wrong. This surface has a variance, which grows away from
//! the runs and so widens the stated ranges.

use super::Point;
use super::minimum::minimum;

/// The logarithms of the shortest and longest distance over which a key changes the response.
const LOG_LENGTHS: [f64; 2] = [-2.3, 4.0];
/// Those of the variance of the runs' scatter, over that of the surface.
const LOG_NOISE: [f64; 2] = [-18.0, 3.0];
/// The mean and deviation of a normal prior for each of those. Without them, a surface through few
/// runs may follow their scatter.
const LENGTH_PRIOR: [f64; 2] = [0.5, 1.0];
const NOISE_PRIOR: [f64; 2] = [-4.0, 3.0];

pub struct Surface {
    points: Vec<Point>,
    lengths: Vec<f64>,
    /// The variance of the runs' scatter, as a share of `variance`.
    noise: f64,
    /// Cholesky's factor of the runs' correlations, by rows.
    factor: Vec<Vec<f64>>,
    /// The runs' deviations from `offset`, divided by that factor.
    whitened: Vec<f64>,
    offset: f64,
    variance: f64,
}

impl Surface {
    /// The likeliest surface through the runs whose value is a number, if those are enough.
    pub fn fit(points: &[Point], values: &[f64]) -> Option<Self> {
        let runs = points.iter().zip(values).filter(|(_, v)| v.is_finite());
        let (points, values): (Vec<Point>, Vec<f64>) = runs.map(|(p, &v)| (p.clone(), v)).unzip();
        let keys = points.first()?.len();
        if points.len() < Self::least_runs(keys) {
            return None;
        }
        let priors = [vec![LENGTH_PRIOR; keys], vec![NOISE_PRIOR]].concat();
        let cost = |logs: &[f64]| {
            let prior = (logs.iter().zip(&priors))
                .map(|(log, [mean, deviation])| ((log - mean) / deviation).powi(2) / 2.0);
            let misfit = Self::with(&points, &values, logs).map(|surface| surface.misfit());
            misfit.unwrap_or(f64::INFINITY) + prior.sum::<f64>()
        };
        let start = priors.iter().map(|[mean, _]| *mean).collect();
        let bounds = [vec![LOG_LENGTHS; keys], vec![LOG_NOISE]].concat();
        Self::with(&points, &values, &minimum(cost, start, &bounds, [1.0, 0.2]))
    }

    /// A plane takes one more than there are keys, and the scatter two more.
    pub fn least_runs(keys: usize) -> usize {
        keys + 3
    }

    /// `logs` are the logarithms of the lengths, and then of the noise.
    fn with(points: &[Point], values: &[f64], logs: &[f64]) -> Option<Self> {
        let ((noise, lengths), count) = (logs.split_last()?, values.len() as f64);
        let mut surface = Self {
            points: points.to_vec(),
            lengths: lengths.iter().map(|log| log.exp()).collect(),
            noise: noise.exp(),
            factor: Vec::new(),
            whitened: Vec::new(),
            offset: values.iter().sum::<f64>() / count,
            variance: 0.0,
        };
        for point in points {
            let mut row = surface.whitened_correlations(point);
            let rest = surface.correlation(point, point) + surface.noise - dot(&row, &row);
            row.push(Some(rest.sqrt()).filter(|root| *root > 0.0)?);
            surface.factor.push(row);
        }
        surface.whitened = surface.whiten(values.iter().map(|value| value - surface.offset));
        let variance = dot(&surface.whitened, &surface.whitened) / (count - 1.0);
        surface.variance = variance.max(f64::MIN_POSITIVE);
        Some(surface)
    }

    /// The negative logarithm of the runs' likelihood, but for a constant.
    fn misfit(&self) -> f64 {
        let diagonal = self.factor.iter().filter_map(|row| row.last());
        let count = self.points.len() as f64;
        (count - 1.0) / 2.0 * self.variance.ln() + diagonal.map(|d| d.ln()).sum::<f64>()
    }

    /// The added 1 stands for the level of the whole surface, which is not known either.
    fn correlation(&self, first: &[f64], second: &[f64]) -> f64 {
        let mut squares = 0.0;
        for (axis, length) in self.lengths.iter().enumerate() {
            let apart = (first[axis] - second[axis]) / length;
            squares += apart * apart;
        }
        let distance = (5.0 * squares).sqrt();
        1.0 + (1.0 + distance + distance * distance / 3.0) * (-distance).exp()
    }

    fn whitened_correlations(&self, point: &[f64]) -> Vec<f64> {
        self.whiten(self.points.iter().map(|run| self.correlation(point, run)))
    }

    /// Divides by the factor, as far as that has rows.
    fn whiten(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut solved = Vec::with_capacity(self.factor.len() + 1);
        for (row, value) in self.factor.iter().zip(values) {
            solved.push((value - dot(&solved, row)) / row[solved.len()]);
        }
        solved
    }

    /// The mean that many seeds would give at `point`, and the variance of that estimate.
    pub fn at(&self, point: &[f64]) -> (f64, f64) {
        let weights = self.whitened_correlations(point);
        let unexplained = (self.correlation(point, point) - dot(&weights, &weights)).max(0.0);
        let mean = self.offset + dot(&weights, &self.whitened);
        (mean, self.variance * unexplained)
    }

    /// The standard deviation of single runs about the surface.
    pub fn scatter(&self) -> f64 {
        (self.variance * self.noise).sqrt()
    }
}

/// Over the length of `first`. A plain loop is several times faster in a build for tests.
fn dot(first: &[f64], second: &[f64]) -> f64 {
    let (mut sum, mut index) = (0.0, first.len());
    while index > 0 {
        index -= 1;
        sum += first[index] * second[index];
    }
    sum
}
