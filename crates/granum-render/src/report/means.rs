//! The means of `summary.json`, and how one is written with its standard error.

use serde_json::Value;

use crate::scale::short;

/// Tonnes an hour in a kilogram a second.
pub(super) const TONNES_AN_HOUR: f64 = 3.6;
/// A mean is given to no more significant digits than this, however small its error.
const MOST_DIGITS: i32 = 5;
/// A component smaller than this share of its vector has no say in whether that is steady.
const MINOR: f64 = 0.1;

#[derive(Clone, Copy, Debug)]
pub(super) struct Mean {
    pub value: f64,
    /// None if the run had too few rows.
    pub standard_error: Option<f64>,
    /// The time at which its window begins, in s.
    pub from: f64,
    pub is_steady: bool,
}

impl Mean {
    /// Of this column of `series.csv`.
    pub fn of(summary: &Value, column: &str) -> Option<Self> {
        let entry = &summary["means"][column];
        Some(Self {
            value: entry["mean"].as_f64()?,
            standard_error: entry["standard_error"].as_f64(),
            from: entry["from"].as_f64().unwrap_or(0.0),
            is_steady: entry["steady"] == true,
        })
    }

    /// Of the columns that end in x, y and z after `stem`.
    pub fn components(summary: &Value, stem: &str) -> Option<[Self; 3]> {
        let [x, y, z] = ["x", "y", "z"].map(|axis| Self::of(summary, &format!("{stem}{axis}")));
        Some([x?, y?, z?])
    }

    /// The length of a mean vector. The components' errors add up along it, which holds as a bound
    /// however they are correlated. None for a vector of zeros.
    pub fn resultant(components: [Self; 3]) -> Option<Self> {
        let length = components.iter().fold(0.0, |sum, c| c.value.hypot(sum));
        let along = |c: &Self| Some(c.standard_error? * c.value.abs() / length);
        let mut major = components
            .iter()
            .filter(|c| c.value.abs() >= MINOR * length);
        (length > 0.0).then(|| Self {
            value: length,
            standard_error: components.iter().map(along).sum(),
            from: major.clone().fold(0.0, |from, c| c.from.max(from)),
            is_steady: major.all(|c| c.is_steady),
        })
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            standard_error: self.standard_error.map(|error| error * factor),
            ..self
        }
    }

    /// As `12.03 ± 0.25`: the error has two digits, and the mean ends in the same place.
    pub fn text(self) -> String {
        let error = match self.standard_error {
            Some(error) if error > 0.0 && (error + self.value).is_finite() => error,
            Some(error) => return format!("{} ± {}", short(self.value, 4), short(error, 2)),
            None => return short(self.value, 3),
        };
        let place = |number: f64| number.log10().floor() as i32;
        let first = place(self.value.abs().max(error));
        let last = (place(error) - 1).max(first + 1 - MOST_DIGITS);
        let exponent = if (-4..6).contains(&first) { 0 } else { first };
        let decimals = (exponent - last).max(0) as usize;
        let written = |steps: f64| {
            // Adding zero turns −0 into 0.
            format!("{:.decimals$}", steps * 10_f64.powi(last - exponent) + 0.0)
        };
        let steps = |number: f64| (number / 10_f64.powi(last)).round();
        let (value, error) = (written(steps(self.value)), written(steps(error).max(1.0)));
        match exponent {
            0 => format!("{value} ± {error}"),
            _ => format!("({value} ± {error})e{exponent}"),
        }
    }

    /// With an SI `unit`, which takes the prefix k from 1000 on.
    pub fn in_si(self, unit: &str) -> String {
        match self.value.abs() >= 1e3 {
            true => format!("{} k{unit}", self.times(1e-3).text()),
            false => format!("{} {unit}", self.text()),
        }
    }

    /// Over what it was taken.
    pub fn window(self) -> String {
        let from = short(self.from, 3);
        match (self.is_steady, self.standard_error) {
            (true, _) => format!("steady from {from} s"),
            (false, Some(_)) => format!("not steady; mean from {from} s"),
            (false, None) => "not steady; too few rows for an error".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steady(value: f64, error: f64) -> Mean {
        Mean {
            value,
            standard_error: Some(error),
            from: 1.0,
            is_steady: true,
        }
    }

    #[test]
    fn a_mean_ends_where_the_second_digit_of_its_error_does() {
        for (value, error, expected) in [
            (12.0345, 0.2549, "12.03 ± 0.25"),
            (48_765.0, 1234.0, "48800 ± 1200"),
            (-0.004, 1.26, "0.0 ± 1.3"),
            (12.0, 1e-12, "12.000 ± 0.001"),
            (1.234e-7, 4.1e-9, "(1.234 ± 0.041)e-7"),
            (0.0, 0.0, "0 ± 0"),
        ] {
            assert_eq!(steady(value, error).text(), expected);
        }
        assert_eq!(steady(-2500.0, 30.0).in_si("W"), "-2.500 ± 0.030 kW");
    }

    #[test]
    fn a_resultant_is_as_steady_as_the_components_that_make_it() {
        let drifting = |value| Mean {
            is_steady: false,
            from: 2.0,
            ..steady(value, 0.5)
        };
        let sum = Mean::resultant([steady(3.0, 0.5), drifting(0.0), steady(-4.0, 1.0)]).unwrap();
        assert_eq!(sum.text(), "5.0 ± 1.1");
        assert_eq!(sum.window(), "steady from 1 s");
        let sum = Mean::resultant([drifting(3.0), drifting(0.0), steady(-4.0, 1.0)]).unwrap();
        assert_eq!(sum.window(), "not steady; mean from 2 s");
    }
}
