//! A sweep's results, and `sweep.csv`.

use std::collections::BTreeSet;
use std::io::{self, Write};

use granum_io::results::text_cell;

use super::grid::{Grid, Point};
use crate::studies::runs::{Estimate, RunOutcome};

pub(super) struct Table<'a> {
    pub grid: &'a Grid,
    pub rows: Vec<(&'a Point<'a>, &'a RunOutcome)>,
}

/// The runs that differ only in their seeds.
pub(super) struct Combination<'a>(&'a [(&'a Point<'a>, &'a RunOutcome)]);

impl Table<'_> {
    /// Those of every run, since a value may add a column.
    pub fn columns(&self) -> Vec<&str> {
        let results = self
            .rows
            .iter()
            .filter_map(|(_, outcome)| outcome.results());
        let names = results.flat_map(|results| &results.means);
        let (names, mut seen) = (names.map(|(name, _)| name.as_str()), BTreeSet::new());
        names.filter(|&name| seen.insert(name)).collect()
    }

    pub fn combinations(&self) -> impl Iterator<Item = Combination<'_>> {
        self.rows.chunks(self.grid.seeds as usize).map(Combination)
    }

    /// Each run by itself.
    pub fn runs(&self) -> impl Iterator<Item = Combination<'_>> {
        self.rows.chunks(1).map(Combination)
    }

    pub fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        let columns = self.columns();
        let mut header = Vec::from_iter(self.grid.keys().chain(["seed"]).map(text_cell));
        for ending in ["", ".standard_error", ".steady"] {
            header.extend(
                columns
                    .iter()
                    .map(|name| text_cell(&format!("{name}{ending}"))),
            );
        }
        writeln!(out, "{},status,accuracy_met,folder", header.join(","))?;
        for (point, outcome) in &self.rows {
            let results = outcome.results();
            let means = Vec::from_iter(columns.iter().map(|name| results?.mean(name)));
            let parts: [fn(Estimate) -> String; 3] = [
                |estimate| format!("{:?}", estimate.mean),
                |estimate| format!("{:?}", estimate.standard_error),
                |estimate| estimate.steady.to_string(),
            ];
            let mut cells = Vec::from_iter(point.values.iter().map(|value| value_cell(value)));
            cells.push(point.seed.to_string());
            for part in parts {
                cells.extend(means.iter().map(|mean| mean.map(part).unwrap_or_default()));
            }
            let accuracy = results.map_or(String::new(), |r| r.accuracy_met.to_string());
            let (status, folder) = (outcome.status(), text_cell(&point.folder));
            writeln!(out, "{},{status},{accuracy},{folder}", cells.join(","))?;
        }
        Ok(())
    }
}

/// A negative number needs no guard against being taken for a formula.
fn value_cell(value: &str) -> String {
    match value.parse::<f64>() {
        Ok(number) if number.is_finite() => value.into(),
        _ => text_cell(value),
    }
}

impl<'a> Combination<'a> {
    pub fn first(&self) -> &'a Point<'a> {
        self.0[0].0
    }

    /// The mean over the seeds that finished. Its error is the larger of those that their scatter
    /// and their own errors give: a few seeds may agree by chance, and a bed at rest has no
    /// fluctuations that would show what another packing gives.
    pub fn mean(&self, column: &str) -> Option<Estimate> {
        let each = self.0.iter().filter_map(|(_, o)| o.results()?.mean(column));
        let each = Vec::from_iter(each.filter(|estimate| estimate.mean.is_finite()));
        let count = each.len() as f64;
        let mean = each.iter().map(|e| e.mean).sum::<f64>() / count;
        let scatter = each.iter().map(|e| (e.mean - mean).powi(2)).sum::<f64>() / (count - 1.0);
        let own = each.iter().map(|e| e.standard_error.powi(2)).sum::<f64>() / count;
        (!each.is_empty()).then(|| Estimate {
            mean,
            standard_error: (own.max(scatter) / count).sqrt(),
            steady: each.iter().all(|estimate| estimate.steady),
        })
    }
}
