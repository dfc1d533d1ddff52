//! A spatial hash for the host's own searches: surveying, filling, breaking and scoring.

use glam::{DVec3, I64Vec3};
use granum_base::{Cell, NONE, random};

use super::grain::Grain;

/// Numbered spheres, sorted into grids whose cells double in width from level to level.
#[doc(hidden)]
pub struct Grid {
    /// Level `l` takes radii up to this times 2^l, in cells twice as wide.
    finest: f64,
    /// Spheres are filed under their image in this cell.
    periodic: Cell,
    /// The levels that have held a sphere.
    levels: Vec<i32>,
    /// Per bucket, the first sphere of its chain. The length is a power of two.
    heads: Vec<u32>,
    /// Indexed by the sphere's number.
    nodes: Vec<Node>,
}

/// A sphere and the next of its chain, together so that a visit costs one cache miss.
#[derive(Clone, Copy, Default)]
struct Node {
    center: DVec3,
    radius: f64,
    next: u32,
}

impl Grid {
    /// Room for the spheres numbered below `capacity`. The finest level takes radii up to once
    /// or twice `typical`, so that `largest` just fits its own: that keeps a narrow mix tight.
    pub fn new([typical, largest]: [f64; 2], capacity: usize, periodic: Cell) -> Self {
        Self {
            finest: largest / (largest / typical).log2().floor().max(0.0).exp2(),
            periodic,
            levels: Vec::new(),
            heads: vec![NONE; (2 * capacity).max(1024).next_power_of_two()],
            nodes: vec![Node::default(); capacity],
        }
    }

    /// The centre and radius of an inserted sphere.
    pub(crate) fn sphere(&self, index: u32) -> (DVec3, f64) {
        let node = &self.nodes[index as usize];
        (node.center, node.radius)
    }

    pub fn insert(&mut self, index: u32, center: DVec3, radius: f64) {
        let level = self.level(radius);
        if !self.levels.contains(&level) {
            self.levels.push(level);
        }
        let bucket = self.bucket(level, self.cell(level, self.periodic.wrap(center)));
        let next = std::mem::replace(&mut self.heads[bucket], index);
        self.nodes[index as usize] = Node {
            center,
            radius,
            next,
        };
    }

    /// Gives an inserted sphere a new centre.
    pub(crate) fn relocate(&mut self, index: u32, to: DVec3) {
        let node = self.nodes[index as usize];
        let level = self.level(node.radius);
        let bucket = self.bucket(level, self.cell(level, self.periodic.wrap(node.center)));
        let is_before = |&other: &u32| self.nodes[other as usize].next == index;
        let before = self.chain(bucket).find(is_before);
        match before {
            Some(before) => self.nodes[before as usize].next = node.next,
            None => self.heads[bucket] = node.next,
        }
        self.insert(index, to, node.radius);
    }

    /// Lists in rising order the spheres that overlap the given one or an image of it. The search
    /// is slow if the grid holds levels much finer than `radius`.
    pub fn search(&self, center: DVec3, radius: f64, found: &mut Vec<u32>) {
        let overlaps = |&index: &u32| {
            let (other_center, other_radius) = self.sphere(index);
            let offset = self.periodic.shortest(center - other_center);
            offset.length_squared() < (radius + other_radius).powi(2)
        };
        found.clear();
        for &level in &self.levels {
            let reach = radius + self.largest(level);
            let mut visit = |center: DVec3| {
                let low = self.cell(level, center - reach);
                let high = self.cell(level, center + reach);
                for z in low.z..=high.z {
                    for y in low.y..=high.y {
                        for x in low.x..=high.x {
                            let bucket = self.bucket(level, I64Vec3::new(x, y, z));
                            found.extend(self.chain(bucket).filter(overlaps));
                        }
                    }
                }
            };
            let (cell, half) = (&self.periodic, self.periodic.size / 2.0 + reach);
            if cell.periodic.any() {
                (cell.images(cell.wrap(center), cell.center - half, cell.center + half))
                    .for_each(visit);
            } else {
                visit(center);
            }
        }
        // Two cells may share a bucket.
        found.sort_unstable();
        found.dedup();
    }

    fn level(&self, radius: f64) -> i32 {
        (radius / self.finest).log2().ceil().max(0.0) as i32
    }

    fn largest(&self, level: i32) -> f64 {
        self.finest * 2f64.powi(level)
    }

    fn cell(&self, level: i32, point: DVec3) -> I64Vec3 {
        (point / (2.0 * self.largest(level))).floor().as_i64vec3()
    }

    /// Blocks of 4 × 4 × 4 cells are hashed whole, so that neighbours share cache lines.
    fn bucket(&self, level: i32, cell: I64Vec3) -> usize {
        let block = (cell >> 2i64).as_u64vec3();
        let key = block.x ^ block.y.rotate_left(21) ^ block.z.rotate_left(42);
        let within = (cell.x & 3) | (cell.y & 3) << 2 | (cell.z & 3) << 4;
        let start = random::bits(key, level as u64) as usize;
        start.wrapping_add(within as usize) & (self.heads.len() - 1)
    }

    fn chain(&self, bucket: usize) -> impl Iterator<Item = u32> {
        let link = |index: u32| (index != NONE).then_some(index);
        std::iter::successors(link(self.heads[bucket]), move |&index| {
            link(self.nodes[index as usize].next)
        })
    }
}

/// Gives `visit` each grain's number and those of grains that overlap it, each pair once and
/// under the smaller grain unless the sizes are alike. It stops at the first error.
pub fn visit_overlaps<E>(
    grains: &[Grain],
    visit: impl FnMut(u32, &[u32]) -> Result<(), E>,
) -> Result<(), E> {
    visit_periodic_overlaps(grains, Cell::default(), visit)
}

/// As [`visit_overlaps`], in a periodic cell given in metres.
pub(crate) fn visit_periodic_overlaps<E>(
    grains: &[Grain],
    periodic: Cell,
    mut visit: impl FnMut(u32, &[u32]) -> Result<(), E>,
) -> Result<(), E> {
    let radii = || grains.iter().map(Grain::radius);
    let (Some(smallest), Some(largest)) = (radii().reduce(f64::min), radii().reduce(f64::max))
    else {
        return Ok(());
    };
    let mut grid = Grid::new([smallest, largest], grains.len(), periodic);
    // Coarse levels go in first, so that no grain searches cells much smaller than itself.
    let levels: Vec<i16> = radii().map(|radius| grid.level(radius) as i16).collect();
    let mut found = Vec::new();
    for level in (0..=grid.level(largest) as i16).rev() {
        for (index, _) in (0..).zip(&levels).filter(|&(_, &own)| own == level) {
            let grain = &grains[index as usize];
            let (center, radius) = (grain.position(), grain.radius());
            grid.search(center, radius, &mut found);
            visit(index, &found)?;
            grid.insert(index, center, radius);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use granum_base::MaterialId;

    use super::*;

    #[test]
    fn overlaps_equal_brute_force_over_wide_size_ratios() {
        for seed in 0..20 {
            let grains: Vec<Grain> = (0..600u64)
                .map(|index| {
                    let draw = |k: u64| random::uniform(seed, 4 * index + k);
                    let center = 200.0 * DVec3::new(draw(0), draw(1), draw(2)) - 100.0;
                    Grain::sphere(center, 50f64.powf(draw(3).powi(3)), MaterialId(0))
                })
                .collect();
            let mut found = Vec::new();
            let Ok(()) = visit_overlaps::<std::convert::Infallible>(&grains, |a, others| {
                found.extend(others.iter().map(|&b| (a.max(b), a.min(b))));
                Ok(())
            });
            found.sort_unstable();
            let expected: Vec<(u32, u32)> = (0..600)
                .flat_map(|a| (0..a).map(move |b| (a, b)))
                .filter(|&(a, b)| {
                    let (a, b) = (&grains[a as usize], &grains[b as usize]);
                    a.position().distance(b.position()) < a.radius() + b.radius()
                })
                .collect();
            assert!(expected.len() > 100);
            assert_eq!(found, expected, "seed {seed}");
        }
    }
}
