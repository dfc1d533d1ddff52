//! What a rank keeps of a grain file. It holds only some rows, but knows the line of each.

use std::path::Path;

use granum_base::Ranks;

/// The line of each row of a file, in little room.
#[derive(Clone, Debug, Default)]
pub(crate) struct RowLines {
    /// Rows that are evenly spaced: the first one's number and line, and the lines from each to the next.
    runs: Vec<(usize, u64, u64)>,
    count: usize,
    /// Whether the file has numbered points in place of lines.
    pub are_points: bool,
}

impl RowLines {
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn push(&mut self, line: u64) {
        let row = self.count;
        match self.runs.last_mut() {
            Some((first, start, step)) if *first + 1 == row => *step = line - *start,
            Some((first, start, step)) if *start + (row - *first) as u64 * *step == line => {}
            _ => self.runs.push((row, line, 0)),
        }
        self.count += 1;
    }

    /// Collective: replaces the rows from `common` on by those of all ranks. So many of those come
    /// `before` this rank's.
    pub fn join_from(&mut self, common: usize, before: usize, ranks: &Ranks) {
        let mut own = Self::default();
        (common..self.count)
            .filter_map(|row| self.get(row))
            .for_each(|line| own.push(line));
        let runs = own.runs.iter();
        let runs = runs.map(|&(first, start, step)| (common + before + first, (start, step)));
        let runs = ranks.gather(runs.collect()).into_iter();
        self.runs.retain(|&(first, ..)| first < common);
        (self.runs).extend(runs.map(|(first, (start, step))| (first, start, step)));
        self.count = common + ranks.total(own.count);
    }

    /// A `line` of the file at `path`, as errors name it.
    pub fn place(&self, path: &Path, line: u64) -> String {
        let between = if self.are_points { ", point " } else { ":" };
        format!("{}{between}{line}", path.display())
    }

    pub fn get(&self, row: usize) -> Option<u64> {
        let later = self.runs.partition_point(|&(first, ..)| first <= row);
        let &(first, start, step) = self.runs[..later].last().filter(|_| row < self.count)?;
        Some(start + (row - first) as u64 * step)
    }
}

/// Whether this rank keeps the rows of the atom of this id.
pub(super) fn keeps_atom(ranks: &Ranks, id: &str) -> bool {
    let mix = |sum: u64, byte: u8| granum_base::random::bits(sum, byte.into());
    id.bytes().fold(0, mix) % ranks.count() as u64 == ranks.rank() as u64
}
