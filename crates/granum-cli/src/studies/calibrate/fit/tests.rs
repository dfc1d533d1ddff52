//! The search finds what formulas with noise hide, and its ranges hold as often as they claim.

use std::f64::consts::TAU;

use granum_base::random::uniform;

use super::*;

type Response = fn(&[f64]) -> f64;

/// Of a run, and of a measurement.
const NOISE: f64 = 0.02;
const SATURATING: Response = |x| (2.0 * x[0]).tanh() * (0.6 + 0.5 * x[1]);
const CURVED: Response = |x| x[1] * x[1] + 0.4 * x[1] - 0.3 * x[0];

/// Three rounds of 12 points for two keys, with targets that are measured at `truth`.
fn calibrate(responses: &[Response], truth: [f64; 2], seed: u64) -> ([Spread; 2], Vec<Point>) {
    let mut draws = (0..).map(|n| {
        let [first, second] = [2 * n, 2 * n + 1].map(|counter| uniform(seed, counter));
        NOISE * (-2.0 * first.ln()).sqrt() * (TAU * second).cos()
    });
    let mut noisy = |response: &Response, x: &[f64]| response(x) + draws.next().unwrap();
    let measured = Vec::from_iter(responses.iter().map(|response| noisy(response, &truth)));
    let (mut points, mut values) = (space_filling(2, 12), vec![Vec::new(); responses.len()]);
    loop {
        let goal = |index: usize| {
            let values: &mut Vec<f64> = &mut values[index];
            values.extend((points[values.len()..].iter()).map(|x| noisy(&responses[index], x)));
            Goal {
                surface: Surface::fit(&points, values).unwrap(),
                value: measured[index],
                uncertainty: NOISE,
            }
        };
        let goals = (0..responses.len()).map(goal).collect();
        let posterior = Posterior { goals, keys: 2 };
        if points.len() == 36 {
            let (best, draws) = posterior.conclude(0);
            return ([0, 1].map(|key| Spread::of(key, &best, &draws)), draws);
        }
        points.extend(posterior.explore(12, points.len() as u64));
    }
}

#[test]
fn the_ranges_hold_the_truth_as_often_as_they_claim() {
    let is_long = std::env::var_os("GRANUM_LONG_RUNS").is_some();
    // Honest ranges miss 5% of the time, and pass these limits 99 times in 100.
    let (trials, most_misses) = if is_long { (150, 24) } else { (6, 3) };
    let (mut misses, mut widths) = (0, 0.0);
    for seed in 0..trials {
        let truth = [0, 1].map(|key| uniform(1000 + seed, key));
        let (spreads, _) = calibrate(&[SATURATING, CURVED], truth, seed);
        for (Spread { range, .. }, truth) in spreads.into_iter().zip(truth) {
            misses += usize::from(!(range[0]..=range[1]).contains(&truth));
            widths += (range[1] - range[0]) / (2 * trials) as f64;
        }
    }
    println!(
        "{misses} of {} ranges miss; mean width {widths}",
        2 * trials
    );
    assert!(misses <= most_misses && widths < 0.25);
}

#[test]
fn what_the_targets_cannot_tell_is_named() {
    let (spreads, draws) = calibrate(&[|x| x[0]], [0.4, 0.5], 1);
    assert_eq!(
        spreads.map(|s| s.pinning()),
        [Pinning::Pinned, Pinning::Free]
    );
    assert_eq!(trade_offs(2, &draws), []);

    let (_, draws) = calibrate(&[|x| x[0] + x[1]], [0.4, 0.5], 2);
    assert!(matches!(trade_offs(2, &draws)[..], [([0, 1], ..-0.95)]));

    let (spreads, _) = calibrate(&[|x| x[0], |x| x[1]], [1.1, -0.1], 3);
    assert_eq!(
        spreads.map(|s| s.pinning()),
        [Pinning::AtMax, Pinning::AtMin]
    );
}
