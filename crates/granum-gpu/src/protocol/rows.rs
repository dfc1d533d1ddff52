//! The rows of the contacts as the host reads and writes them. Twin of `shaders/contacts/rows.wgsl`.

use glam::{DVec3, Vec3};
use granum_engine::ContactMemory;

use super::constants::ROW_BLOCK;

/// The pairs of words that a row takes, as does its impulse.
const WORD_PAIRS: u64 = 4;
/// Those of them that a sweep needs.
pub const SWEPT_WORD_PAIRS: u64 = 3;

/// A contact, with its impulse.
pub struct Row {
    pub normal: DVec3,
    pub bias: f64,
    pub gap: f64,
    pub impulse: DVec3,
    pub rebound: f32,
}

/// The pairs of words that hold so many rows.
pub fn word_pairs(rows: u64) -> u64 {
    WORD_PAIRS * rows.next_multiple_of(ROW_BLOCK.into())
}

/// The words of all rows of the last search, and those of their impulses.
pub struct Rows(pub [Vec<[f32; 2]>; 2]);

/// Where a row's pair of words lies.
fn word_pair(number: u32, pair: usize) -> usize {
    let (block, lane) = ((number / ROW_BLOCK) as usize, (number % ROW_BLOCK) as usize);
    (WORD_PAIRS as usize * block + pair) * ROW_BLOCK as usize + lane
}

impl Rows {
    /// Rows that hold only what a search remembers.
    pub fn of(memories: &[ContactMemory]) -> Self {
        let mut arrays =
            [(); 2].map(|()| vec![[0.0; 2]; word_pairs(memories.len() as u64) as usize]);
        for (memory, number) in memories.iter().zip(0..) {
            for (array, [x, y, z]) in arrays.iter_mut().zip([memory.normal, memory.impulse]) {
                (array[word_pair(number, 0)], array[word_pair(number, 1)]) = ([x, y], [z, 0.0]);
            }
            arrays[1][word_pair(number, 3)][0] = memory.rebound;
        }
        Self(arrays)
    }

    pub fn get(&self, number: u32) -> Option<Row> {
        let words = |array: usize, pair: usize| self.0[array].get(word_pair(number, pair)).copied();
        let vector = |array| Some(Vec3::from((words(array, 0)?.into(), words(array, 1)?[0])));
        Some(Row {
            normal: vector(0)?.as_dvec3(),
            bias: words(0, 1)?[1].into(),
            gap: words(0, 3)?[0].into(),
            impulse: vector(1)?.as_dvec3(),
            rebound: words(1, 3)?[0],
        })
    }
}
