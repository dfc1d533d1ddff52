//! Cuts space along the Morton curve into a part for each rank, as De, Corona, Jayakumar and
//! Veerapaneni do.

use glam::DVec3;

use super::boxes::{EMPTY, around};
use super::collectives::Ranks;

/// The bits of a Morton key for each axis.
const BITS: u32 = 21;

/// Gives every point of space a rank. The default gives all to rank 0.
#[derive(Clone, Debug, Default)]
pub struct Partition {
    /// The corner of the cube that the keys resolve, and their steps in a unit of length.
    low: DVec3,
    scale: f64,
    /// The first key of each rank but the first.
    cuts: Vec<u64>,
}

impl Partition {
    /// Collective: gives each rank an equal share of the `points` of all.
    pub fn balanced(ranks: &Ranks, points: impl Iterator<Item = DVec3> + Clone) -> Self {
        let own = points.clone().map(|point| [point; 2]).fold(EMPTY, around);
        let [low, high] = ranks.fold(own, around);
        let side = (high - low).max_element().max(f64::MIN_POSITIVE.sqrt());
        let mut partition = Self {
            low,
            scale: f64::from(1u32 << BITS) / side,
            cuts: Vec::new(),
        };
        let mut keys: Vec<u64> = points.map(|point| partition.key(point)).collect();
        keys.sort_unstable();
        partition.cuts = ranks.cuts(&keys);
        partition
    }

    /// A point outside the cube goes with the nearest inside.
    pub fn rank_of(&self, point: DVec3) -> usize {
        let key = self.key(point);
        self.cuts.partition_point(|&cut| cut <= key)
    }

    /// The point's place along the curve.
    pub fn key(&self, point: DVec3) -> u64 {
        let cell = ((point - self.low) * self.scale).as_u64vec3();
        let [x, y, z] = cell.to_array().map(|n| spread(n.min((1 << BITS) - 1)));
        z << 2 | y << 1 | x
    }
}

/// Puts two zeros above each bit.
fn spread(bits: u64) -> u64 {
    let rounds = [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    (rounds.into_iter()).fold(bits, |bits, (shift, mask)| (bits | bits << shift) & mask)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ranks::on_threads;

    #[test]
    fn bits_are_spread_three_apart() {
        (0..BITS).for_each(|bit| assert_eq!(spread(1 << bit), 1 << (3 * bit)));
    }

    #[test]
    fn eight_ranks_get_the_octants_of_a_cube_that_one_of_them_held() {
        let point = |n: u32| DVec3::new((n % 8).into(), (n / 8 % 8).into(), (n / 64).into());
        on_threads(8, |ranks| {
            let held = (0..512).filter(|_| ranks.rank() == 5).map(point);
            let partition = Partition::balanced(&ranks, held);
            for point in (0..512).map(point) {
                let octant = point.cmpgt(DVec3::splat(3.5)).bitmask();
                assert_eq!(partition.rank_of(point), octant as usize);
            }
        });
    }
}
