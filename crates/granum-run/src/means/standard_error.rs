//! The standard error of the mean of correlated values.
//!
//! It comes from the spectrum at zero frequency of an autoregressive model. Unlike a sum of
//! autocorrelations, that also suits loads that oscillate, whose means are better than their scatter.

const LEAST_VALUES: usize = 4;
/// A model has at most one coefficient for this many values.
const VALUES_PER_COEFFICIENT: usize = 6;
const MOST_COEFFICIENTS: usize = 24;

/// `deviations` are from their mean, and evenly spaced in time.
pub(super) fn standard_error(deviations: &[f64]) -> f64 {
    if deviations.len() < LEAST_VALUES {
        return f64::NAN;
    }
    let count = deviations.len() as f64;
    let model = best_model(deviations);
    // A short series shows too little persistence, by Kendall's (1 + 3ρ) / n.
    let persistence = match model.coefficients.iter().sum::<f64>() {
        sum if sum > 0.0 => (sum + (1.0 + 3.0 * sum) / count).min(1.0 - 1.0 / count),
        sum => sum,
    };
    let freedom = count - 1.0 - model.coefficients.len() as f64;
    (model.noise / freedom).sqrt() / (1.0 - persistence)
}

/// Each value is a sum of those before it, times the coefficients, plus noise of this variance.
#[derive(Clone)]
struct Autoregression {
    coefficients: Vec<f64>,
    noise: f64,
}

/// Fits each order by Levinson and Durbin's recursion, and chooses by Hannan and Quinn's criterion.
fn best_model(deviations: &[f64]) -> Autoregression {
    let count = deviations.len() as f64;
    let most = (deviations.len() / VALUES_PER_COEFFICIENT).min(MOST_COEFFICIENTS);
    let covariances = Vec::from_iter((0..=most).map(|lag| {
        let pairs = deviations.iter().zip(&deviations[lag..]);
        pairs.map(|(a, b)| a * b).sum::<f64>() / count
    }));
    let cost = |model: &Autoregression| {
        count * model.noise.ln() + 2.0 * count.ln().ln().max(1.0) * model.coefficients.len() as f64
    };
    let mut model = Autoregression {
        coefficients: Vec::new(),
        noise: covariances[0],
    };
    let mut best = model.clone();
    for order in 1..=most {
        let earlier = model.coefficients.iter();
        let explained =
            (earlier.clone().zip(covariances[..order].iter().rev())).map(|(a, b)| a * b);
        let partial = (covariances[order] - explained.sum::<f64>()) / model.noise;
        let revised = (earlier.clone().zip(earlier.rev())).map(|(a, b)| a - partial * b);
        model = Autoregression {
            coefficients: revised.chain([partial]).collect(),
            noise: model.noise * (1.0 - partial * partial),
        };
        if cost(&model) < cost(&best) {
            best = model.clone();
        }
    }
    best
}
