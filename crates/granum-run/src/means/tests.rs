//! Means of series whose true mean and error are known.

use granum_base::random;

use super::{Batches, Mean};

/// Of rows that are 0.1 s apart.
fn mean_of(rows: u64, from: Option<f64>, mut value: impl FnMut(u64) -> f64) -> Mean {
    let mut batches = Batches::new(from);
    (0..=rows).for_each(|row| batches.add(&[0.1 * row as f64, value(row)]));
    batches.means(&["time".into(), "load".into()])[0].1
}

/// Of variance 1, and with this `correlation` from one row to the next.
fn noise(seed: u64, correlation: f64) -> impl FnMut(u64) -> f64 {
    let even = move |row| (random::bits(seed, row) as f64 / u64::MAX as f64 - 0.5) * 12f64.sqrt();
    let mut last = even(u64::MAX);
    move |row| {
        last = correlation * last + (1.0 - correlation * correlation).sqrt() * even(row);
        last
    }
}

#[test]
fn the_standard_error_matches_the_scatter_of_correlated_series() {
    for (rows, correlation) in [(100, 0.0), (100, 0.7), (100, -0.5), (5000, 0.95)] {
        let means = Vec::from_iter((0..200).map(|seed| {
            let mut noise = noise(seed, correlation);
            let start_up = move |row| 30.0 * (-(row as f64) / (0.03 * rows as f64)).exp();
            mean_of(rows, None, move |row| 10.0 + start_up(row) + noise(row))
        }));
        let rms = |of: fn(&Mean) -> f64| {
            (means.iter().map(|mean| of(mean).powi(2)).sum::<f64>() / 200.0).sqrt()
        };
        let ratio = rms(|mean| mean.standard_error) / rms(|mean| mean.mean - 10.0);
        let steady = means.iter().filter(|mean| mean.steady).count();
        assert!((0.67..1.5).contains(&ratio), "{correlation}: {ratio}");
        assert!(steady >= 160, "{correlation}: {steady}");
    }
}

#[test]
fn a_trend_or_a_late_jump_is_not_steady() {
    for seed in 0..20 {
        let mut noise = noise(seed, 0.0);
        let rising = mean_of(100, None, |row| 0.5 * row as f64 + noise(row));
        assert!(!rising.steady && rising.from == 5.0, "{rising:?}");
        let jump = |row| if row > 85 { 50.0 } else { 0.0 };
        assert!(!mean_of(100, None, |row| jump(row) + noise(row)).steady);
    }
}

#[test]
fn the_steady_part_begins_after_a_start_up_even_past_the_middle() {
    let landed = mean_of(100, None, |row| match row {
        ..55 => 0.0,
        55..=60 => 300.0,
        _ => 7.0,
    });
    assert!(
        landed.steady && (landed.from - 6.0).abs() < 1e-9,
        "{landed:?}"
    );
    assert!((landed.mean - 7.0).abs() < 1e-12 && landed.standard_error < 1e-12);
}

#[test]
fn a_window_that_is_set_holds_however_many_rows_there_are() {
    for rows in [100, 10_000] {
        let mean = mean_of(rows, Some(4.0), |row| row as f64);
        let expected = (41 + rows) as f64 / 2.0;
        assert!((mean.mean / expected - 1.0).abs() < 1e-9, "{mean:?}");
        assert!(mean.from == 4.0 && !mean.steady);
    }
}

#[test]
fn too_few_rows_have_no_error_and_are_not_steady() {
    let mean = mean_of(2, None, |_| 3.0);
    assert!(mean.standard_error.is_nan() && !mean.steady);
    assert!((mean.mean - 3.0).abs() < 1e-12);
    assert!(mean_of(0, None, |_| 3.0).mean.is_nan());
}
