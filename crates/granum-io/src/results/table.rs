//! A table that is held column by column, and written as CSV.

use std::io::{self, Write};
use std::path::Path;

use glam::DVec3;
use granum_model::Result;

use super::cells::text_cell;
use super::growing_file::GrowingFile;
use super::whole_file::write_file;

/// Named columns of equal length.
#[derive(Clone, Debug, Default)]
pub struct Table(pub Vec<(String, Column)>);

/// The cells of one column.
#[derive(Clone, Debug)]
pub enum Column {
    /// The user's names.
    Text(Vec<String>),
    /// Ids and counts.
    Whole(Vec<i64>),
    /// In SI units.
    Numbers(Vec<f64>),
}

impl Table {
    /// Adds a column of names.
    #[must_use]
    pub fn text<'a>(self, name: &str, cells: impl Iterator<Item = &'a str>) -> Self {
        self.with(name, Column::Text(cells.map(Into::into).collect()))
    }

    /// Adds a column of ids or counts.
    #[must_use]
    pub fn whole(self, name: &str, cells: impl Iterator<Item = usize>) -> Self {
        self.with(name, Column::Whole(cells.map(|cell| cell as i64).collect()))
    }

    /// Adds a column of numbers.
    #[must_use]
    pub fn numbers(self, name: &str, cells: impl Iterator<Item = f64>) -> Self {
        self.with(name, Column::Numbers(cells.collect()))
    }

    /// Adds three columns, whose names are `prefix` and an axis.
    #[must_use]
    pub fn vectors(self, prefix: &str, cells: impl Iterator<Item = DVec3> + Clone) -> Self {
        let axes = ["x", "y", "z"].into_iter().enumerate();
        axes.fold(self, |table, (axis, letter)| {
            table.numbers(
                &format!("{prefix}{letter}"),
                cells.clone().map(|cell| cell[axis]),
            )
        })
    }

    fn with(mut self, name: &str, column: Column) -> Self {
        self.0.push((name.into(), column));
        self
    }

    fn header(&self) -> String {
        Vec::from_iter(self.0.iter().map(|(name, _)| name.as_str())).join(",")
    }

    fn write_rows(&self, out: &mut impl Write) -> io::Result<()> {
        let rows = self.0.first().map_or(0, |(_, column)| match column {
            Column::Text(cells) => cells.len(),
            Column::Whole(cells) => cells.len(),
            Column::Numbers(cells) => cells.len(),
        });
        for row in 0..rows {
            for (number, (_, column)) in self.0.iter().enumerate() {
                let end = if number + 1 == self.0.len() {
                    '\n'
                } else {
                    ','
                };
                match column {
                    Column::Text(cells) => write!(out, "{}{end}", text_cell(&cells[row])),
                    Column::Whole(cells) => write!(out, "{}{end}", cells[row]),
                    Column::Numbers(cells) => write!(out, "{:?}{end}", cells[row]),
                }?;
            }
        }
        Ok(())
    }
}

/// Writes the rows of `tables`, which have the same columns, as one file, whole or not at all.
pub fn write_tables(path: &Path, tables: &[Table]) -> Result<()> {
    write_file(path, |out| {
        writeln!(
            out,
            "{}",
            tables.first().map(Table::header).unwrap_or_default()
        )?;
        tables.iter().try_for_each(|table| table.write_rows(out))
    })
}

/// A file to which a run appends tables that have the same columns.
#[derive(Debug)]
pub struct TableLog(GrowingFile);

impl TableLog {
    /// Cuts the file back to this many `bytes`, or for 0 starts it with the columns of `table`.
    pub fn open(path: &Path, table: &Table, bytes: u64) -> Result<Self> {
        match bytes {
            0 => GrowingFile::create(path, &table.header()),
            _ => GrowingFile::reopen(path, bytes),
        }
        .map(Self)
    }

    /// Its length so far.
    pub fn bytes(&self) -> u64 {
        self.0.bytes()
    }

    /// Adds the rows of `table`.
    pub fn append(&mut self, table: &Table) -> Result<()> {
        self.0.append(|out| table.write_rows(out))
    }
}
