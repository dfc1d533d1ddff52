//! The means of the columns of a series, with their uncertainties.

mod standard_error;
mod steady;
#[cfg(test)]
mod tests;

use std::path::Path;

use granum_io::results::TableReader;
use granum_model::Result;

pub use steady::Mean;
use steady::Sample;

/// A longer series is averaged in batches of rows, of which there are half this many or more.
const MOST_BATCHES: usize = 1024;

/// The rows of a series after the first, each standing for the time since the row before.
#[derive(Debug)]
pub(crate) struct Batches {
    /// In s: the start of the first batch, then the end of each.
    edges: Vec<f64>,
    /// Per batch and column, the integral over time.
    integrals: Vec<Vec<f64>>,
    rows_per_batch: usize,
    rows_in_last: usize,
    /// The time before which rows do not count, if the scene sets one.
    from: Option<f64>,
}

impl Batches {
    pub fn new(from: Option<f64>) -> Self {
        Self {
            edges: Vec::new(),
            integrals: Vec::new(),
            rows_per_batch: 1,
            rows_in_last: 1,
            from,
        }
    }

    /// Adds a row, whose first value is its time. It counts if its middle is past `from`.
    pub fn add(&mut self, row: &[f64]) {
        let Some((&time, values)) = row.split_first() else {
            return;
        };
        let counts = |start: &f64| self.from.is_none_or(|from| start.midpoint(time) >= from);
        let Some(start) = self.edges.last().copied().filter(counts) else {
            self.edges = vec![time];
            return;
        };
        if self.rows_in_last == self.rows_per_batch {
            if self.integrals.len() == MOST_BATCHES {
                self.join_pairs();
            }
            self.integrals.push(vec![0.0; values.len()]);
            self.rows_in_last = 0;
        } else {
            self.edges.pop();
        }
        self.edges.push(time);
        self.rows_in_last += 1;
        let sums = self.integrals.last_mut().into_iter().flatten();
        (sums.zip(values)).for_each(|(sum, value)| *sum += value * (time - start));
    }

    fn join_pairs(&mut self) {
        let join = |[a, b]: &[Vec<f64>; 2]| a.iter().zip(b).map(|(a, b)| a + b).collect();
        self.integrals = self.integrals.as_chunks().0.iter().map(join).collect();
        self.edges = self.edges.iter().copied().step_by(2).collect();
        self.rows_per_batch *= 2;
    }

    /// The mean of each column, for the `names` of a row. The first is that of the time.
    pub fn means(&self, names: &[String]) -> Vec<(String, Mean)> {
        let mean = |(column, name): (usize, &String)| {
            let batches = self.edges.array_windows().zip(&self.integrals);
            let samples = batches.map(|(&[start, end], integrals)| Sample {
                start,
                seconds: end - start,
                value: integrals.get(column).unwrap_or(&f64::NAN) / (end - start),
            });
            let samples = Vec::from_iter(samples.filter(|sample| sample.value.is_finite()));
            let mean = match self.from {
                Some(_) => Mean::over_all(&samples),
                None => Mean::over_steady_part(&samples),
            };
            (name.clone(), mean)
        };
        names.iter().skip(1).enumerate().map(mean).collect()
    }
}

/// The means of a `series.csv`, from the time `from` in s or else over their steady parts.
pub(crate) fn read_means(series: &Path, from: Option<f64>) -> Result<Vec<(String, Mean)>> {
    let (mut reader, mut batches) = (TableReader::open(series)?, Batches::new(from));
    while reader.next_row()? {
        batches.add(&reader.numbers());
    }
    Ok(batches.means(&reader.names))
}
