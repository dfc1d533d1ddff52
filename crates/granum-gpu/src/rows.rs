//! The rows of the contacts as the host reads them, and what a sweep over them moves.
//! Twin of `shaders/common/rows.wgsl`.

use glam::{DVec3, Vec3};
use granum_base::Result;
use granum_engine::ContactMemory;

use crate::arrays::Array;
use crate::machine::Machine;
use crate::protocol::{ROW_BLOCK, Tally};

/// The pairs of words that a row takes, as does its impulse.
const WORD_PAIRS: u64 = 4;
/// Those of them that a sweep needs.
const SWEPT_PAIRS: u64 = 3;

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

/// All rows of the last search.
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

impl Machine {
    pub fn rows(&self) -> Result<Rows> {
        let all = 0..word_pairs(self.status.get(Tally::Pairs).into());
        let download = |array| self.arrays.download(array, all.clone());
        Ok(Rows([
            download(Array::RowWords)?,
            download(Array::ImpulseWords)?,
        ]))
    }

    /// The bytes that `sweep` and `reconcile` read and write in one sweep over plain spheres.
    /// Only the impulses of the `loaded` contacts are written.
    pub fn sweep_bytes(&self, pairs: f64, loaded: f64) -> f64 {
        let size = |array: Array| array.element().1 as f64;
        let [grains, ghosts] =
            [Tally::Grains, Tally::Ghosts].map(|word| f64::from(self.status.get(word)));
        let rows = SWEPT_PAIRS as f64
            * (pairs * size(Array::RowWords) + (pairs + loaded) * size(Array::ImpulseWords));
        // A copy is loaded from the prediction, stored, and loaded again to be averaged.
        let copy = size(Array::Predicted) + 2.0 * size(Array::Copy);
        let settling = size(Array::Share) + 2.0 * size(Array::Motion) + size(Array::Predicted);
        rows + grains * (copy + settling) + ghosts * (copy + 2.0 * size(Array::Ghost))
    }
}
