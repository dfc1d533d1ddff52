//! A sparse matrix of 3×3 blocks.

use glam::{DMat3, DVec3};

use crate::vector;

/// One number of a sparse matrix. Entries at the same place add up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// The row, from 0.
    pub row: usize,
    /// The column, from 0.
    pub column: usize,
    /// The number.
    pub value: f64,
}

/// 3×3 blocks in compressed rows, with the columns of a row in ascending order.
#[derive(Clone, Debug)]
pub struct BlockMatrix {
    starts: Vec<usize>,
    columns: Vec<usize>,
    values: Vec<DMat3>,
}

impl BlockMatrix {
    pub(crate) fn new() -> Self {
        Self {
            starts: vec![0],
            columns: Vec::new(),
            values: Vec::new(),
        }
    }

    /// Appends a row, summing the blocks of one column, and leaves `blocks` empty.
    pub(crate) fn push_row(&mut self, blocks: &mut Vec<(usize, DMat3)>) {
        blocks.sort_by_key(|&(column, _)| column);
        for run in blocks.chunk_by(|a, b| a.0 == b.0) {
            self.columns.push(run[0].0);
            self.values.push(run.iter().map(|(_, block)| block).sum());
        }
        self.starts.push(self.columns.len());
        blocks.clear();
    }

    /// The matrix of `rows` block rows that holds `entries`, all of which lie within them.
    pub(crate) fn from_entries(rows: usize, mut entries: Vec<Entry>) -> Self {
        entries.sort_by_key(|entry| entry.row / 3);
        let mut entries = entries.into_iter().peekable();
        let (mut matrix, mut blocks) = (Self::new(), Vec::new());
        for row in 0..rows {
            while let Some(entry) = entries.next_if(|entry| entry.row / 3 == row) {
                let mut block = DMat3::ZERO;
                block.col_mut(entry.column % 3)[entry.row % 3] = entry.value;
                blocks.push((entry.column / 3, block));
            }
            matrix.push_row(&mut blocks);
        }
        matrix
    }

    /// The number of block rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of blocks stored.
    pub fn stored(&self) -> usize {
        self.values.len()
    }

    /// The blocks of a row, each with its column.
    pub fn row(&self, row: usize) -> impl ExactSizeIterator<Item = (usize, &DMat3)> {
        let range = self.starts[row]..self.starts[row + 1];
        let columns = self.columns[range.clone()].iter().copied();
        columns.zip(&self.values[range])
    }

    /// One block of the product with `vector`.
    pub(crate) fn row_times(&self, row: usize, vector: &[DVec3]) -> DVec3 {
        self.row(row)
            .map(|(column, block)| *block * vector[column])
            .sum()
    }

    pub(crate) fn multiply(&self, vector: &[DVec3], product: &mut [DVec3]) {
        vector::update(product, |row, value| *value = self.row_times(row, vector));
    }

    /// The transpose of a matrix that has `width` block columns.
    pub(crate) fn transposed(&self, width: usize) -> Self {
        let mut starts = vec![0; width + 1];
        for &column in &self.columns {
            starts[column + 1] += 1;
        }
        for column in 0..width {
            starts[column + 1] += starts[column];
        }
        let mut next = starts.clone();
        let mut columns = vec![0; self.stored()];
        let mut values = vec![DMat3::ZERO; self.stored()];
        for row in 0..self.rows() {
            for (column, block) in self.row(row) {
                columns[next[column]] = row;
                values[next[column]] = block.transpose();
                next[column] += 1;
            }
        }
        Self {
            starts,
            columns,
            values,
        }
    }
}
