//! How well the targets pin each key down, from points that are drawn by their likelihood.

use super::Point;

const CONFIDENCE: f64 = 0.95;
/// What is this near to a bound counts as at it.
const NEAR: f64 = 0.02;
/// A range that covers this share of the one searched says next to nothing.
const WIDE: f64 = 0.75;
/// Two keys trade off from this correlation on.
const CORRELATED: f64 = 0.7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pinning {
    Pinned,
    /// The range covers most of the one searched.
    Free,
    /// The best value is at this bound.
    AtMin,
    AtMax,
    /// The range reaches this bound, so the targets limit the key only on the other side.
    OpenBelow,
    OpenAbove,
}

/// Of one key.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub best: f64,
    /// The shortest that holds 95% of the points, and the best one.
    pub range: [f64; 2],
}

impl Spread {
    pub fn of(key: usize, best: &[f64], draws: &[Point]) -> Self {
        let (mut values, best) = (Vec::from_iter(draws.iter().map(|p| p[key])), best[key]);
        values.sort_by(f64::total_cmp);
        let inside = (CONFIDENCE * values.len() as f64) as usize;
        let ranges = values.iter().zip(&values[inside..]);
        let shortest = ranges.min_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0)));
        let (low, high) = shortest.map_or((0.0, 1.0), |(l, h)| (l.min(best), h.max(best)));
        let range = [
            if low < NEAR { 0.0 } else { low },
            if high > 1.0 - NEAR { 1.0 } else { high },
        ];
        Self { best, range }
    }

    pub fn pinning(&self) -> Pinning {
        match self.range {
            [low, high] if high - low > WIDE => Pinning::Free,
            _ if self.best < NEAR => Pinning::AtMin,
            _ if self.best > 1.0 - NEAR => Pinning::AtMax,
            [0.0, _] => Pinning::OpenBelow,
            [_, 1.0] => Pinning::OpenAbove,
            _ => Pinning::Pinned,
        }
    }
}

/// The pairs of keys of which one can make up for the other, and their correlations.
pub fn trade_offs(keys: usize, draws: &[Point]) -> Vec<([usize; 2], f64)> {
    let mean = |key: usize| draws.iter().map(|p| p[key]).sum::<f64>() / draws.len() as f64;
    let means = Vec::from_iter((0..keys).map(mean));
    let moment = |a: usize, b: usize| -> f64 {
        (draws.iter().map(|p| (p[a] - means[a]) * (p[b] - means[b]))).sum()
    };
    let pairs = (0..keys).flat_map(|a| (a + 1..keys).map(move |b| [a, b]));
    let pairs = pairs.map(|[a, b]| ([a, b], moment(a, b) / (moment(a, a) * moment(b, b)).sqrt()));
    pairs
        .filter(|(_, correlation)| correlation.abs() > CORRELATED)
        .collect()
}
