//! Round numbers for axes and legends.

/// The sizes that are written without an exponent.
const PLAIN: std::ops::Range<f64> = 1e-3..1e6;

/// The least of 1, 2 or 5 times a power of ten that is at least `least`, which is positive.
pub(crate) fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
    let step = steps.into_iter().find(|&step| step >= least * (1.0 - 1e-9));
    step.unwrap_or(10.0 * power)
}

/// The multiples of a round step in `range`, about `count` of them or fewer.
pub(crate) fn ticks([low, high]: [f64; 2], count: usize) -> Vec<f64> {
    let step = round_step((high - low) / count as f64);
    let first = (low / step - 1e-6).ceil();
    let all = (0..=count).map(|n| (first + n as f64) * step);
    all.filter(|&tick| tick <= high + 1e-6 * step).collect()
}

/// `range`, widened to multiples of a round step, and so that it is not empty.
pub(crate) fn rounded([low, high]: [f64; 2], count: usize) -> [f64; 2] {
    let size = low.abs().max(high.abs());
    let [low, high] = match size {
        0.0 => [0.0, 1.0],
        _ if high - low < 1e-3 * size => [low - 0.1 * size, high + 0.1 * size],
        _ => [low, high],
    };
    let step = round_step((high - low) / count as f64);
    [
        (low / step + 1e-6).floor() * step,
        (high / step - 1e-6).ceil() * step,
    ]
}

/// With at most this many significant digits.
pub(crate) fn short(number: f64, digits: usize) -> String {
    match significant(number, digits) {
        0.0 => "0".into(),
        rounded if PLAIN.contains(&rounded.abs()) => rounded.to_string(),
        rounded => format!("{rounded:e}"),
    }
}

/// The labels of these ticks, all in one notation.
pub(crate) fn labels(ticks: &[f64]) -> Vec<String> {
    let largest = ticks.iter().map(|tick| tick.abs()).fold(0.0, f64::max);
    let label = |&tick: &f64| match significant(tick, 4) {
        0.0 => "0".into(),
        tick if PLAIN.contains(&largest) => tick.to_string(),
        tick => format!("{tick:e}"),
    };
    ticks.iter().map(label).collect()
}

fn significant(number: f64, digits: usize) -> f64 {
    let decimals = digits - 1;
    format!("{number:.decimals$e}").parse().unwrap_or(number)
}

/// The unit in which a length of about this many metres reads best, and how many make a metre.
pub(crate) fn length_unit(metres: f64) -> (&'static str, f64) {
    match metres {
        ..0.999e-3 => ("µm", 1e6),
        ..0.0999 => ("mm", 1e3),
        _ => ("m", 1.0),
    }
}

/// With three digits, in the unit that suits it.
pub(crate) fn length(metres: f64) -> String {
    let (unit, factor) = length_unit(metres);
    format!("{} {unit}", short(metres * factor, 3))
}

/// A coordinate in m with three digits, and without the rounding error that stands for 0.
pub(crate) fn coordinate(metres: f64) -> String {
    short((metres * 1e9).round() / 1e9, 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_range() {
        let range = rounded([-0.13, 0.72], 5);
        assert_eq!(labels(&[0.0, 5e-4, 1e-3]), ["0", "0.0005", "0.001"]);
        let shown = labels(&ticks(range, 6));
        assert_eq!(shown, ["-0.2", "0", "0.2", "0.4", "0.6", "0.8"]);
        assert_eq!(rounded([0.0, 0.0], 5), [0.0, 1.0]);
        let [low, high] = rounded([3e-9, 3e-9], 5);
        assert!(low < 3e-9 && 3e-9 < high);
        assert_eq!(short(1.2345e-7, 3), "1.23e-7");
    }
}
