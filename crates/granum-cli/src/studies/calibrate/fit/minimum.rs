//! A local minimum without derivatives, by compass search.

/// Starts at `point`, and stays within the `bounds` of each coordinate. It halves its `step` until
/// that is below `finest`.
pub(super) fn minimum(
    cost: impl Fn(&[f64]) -> f64,
    mut point: Vec<f64>,
    bounds: &[[f64; 2]],
    [mut step, finest]: [f64; 2],
) -> Vec<f64> {
    let mut least = cost(&point);
    while step >= finest {
        let before = least;
        for (axis, &[low, high]) in bounds.iter().enumerate() {
            for change in [step, -step] {
                let mut trial = point.clone();
                trial[axis] = (trial[axis] + change).clamp(low, high);
                let found = cost(&trial);
                if found < least {
                    (point, least) = (trial, found);
                    break;
                }
            }
        }
        // The costs are logarithms of likelihoods, of which a thousandth means nothing.
        if least > before - 1e-3 || !least.is_finite() {
            step /= 2.0;
        }
    }
    point
}
