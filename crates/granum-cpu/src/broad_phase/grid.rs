//! The spatial hash. Twin of `shaders/broad_phase/grid.wgsl`.
//!
//! A cell's bucket is the low bits of its Morton code, so one order serves both the search and
//! the tiles. Each level doubles the cell, and a grain lives on the finest level that it fits.

use std::ops::Range;

use glam::{BVec3, DVec3, IVec3, UVec3};
use granum_base::Cell;
use granum_engine::params::{FINEST_REACH, bucket_bits};
use rayon::prelude::*;

use crate::grains::Proxy;

/// The cells of the spatial hash, and where each bucket's grains lie.
#[derive(Default)]
pub struct Grid {
    /// The whole part of the lowest coordinates.
    low: IVec3,
    /// From `low` to the whole part of the highest.
    extent: UVec3,
    /// The side of a cell on level 0.
    cell: u32,
    /// One over that: multiplying is quicker than dividing.
    inverse_cell: f64,
    pub top_level: u32,
    /// For each axis, each cell's share of the bucket number. It repeats beyond its length.
    codes: [Vec<u32>; 3],
    /// Where each bucket starts in the sorted grains; one more entry ends the last.
    pub starts: Vec<u32>,
}

impl Grid {
    /// Fits the cells to `proxies` and empties the buckets.
    pub fn plan(&mut self, proxies: &[Proxy], mean_radius: f64) {
        let (mut low, mut high, mut reach) = (DVec3::MAX, DVec3::MIN, 0.0f64);
        for proxy in proxies {
            low = low.min(proxy.center);
            high = high.max(proxy.center);
            reach = reach.max(proxy.reach());
        }
        self.low = low.min(high).floor().as_ivec3();
        self.extent = high.floor().as_ivec3().saturating_sub(self.low).as_uvec3();
        self.cell = ((2.0 * reach.min(FINEST_REACH * mean_radius)).ceil() as u32).max(1);
        self.inverse_cell = f64::from(self.cell).recip();
        self.top_level = self.level(reach);

        // The axes take bits in turn until each has what it needs, so that a flat bed spends few
        // on its height and one far grain cannot starve the other axes.
        let bits = bucket_bits(proxies.len());
        let last_cell = (self.extent / self.cell).to_array();
        self.codes = [vec![0], vec![0], vec![0]];
        let mut bit = 0;
        for _ in 0..bits {
            for (codes, last) in self.codes.iter_mut().zip(last_cell) {
                if bit < bits && codes.len() <= last as usize {
                    let upper: Vec<u32> = codes.iter().map(|code| code | 1 << bit).collect();
                    codes.extend(upper);
                    bit += 1;
                }
            }
        }
        self.starts.clear();
        self.starts.resize((1 << bit) + 1, 0);
    }

    /// Fills the buckets by a counting sort, and returns the indices of `proxies` in the sorted
    /// order. Ids break ties, so the order depends only on the state.
    pub fn order_by_bucket(&mut self, proxies: &mut [Proxy]) -> Vec<u32> {
        let all = proxies.par_iter_mut().with_min_len(1024);
        let buckets: Vec<u32> = all.map(|proxy| self.locate(proxy)).collect();
        let starts = &mut self.starts;
        for &bucket in &buckets {
            starts[bucket as usize] += 1;
        }
        let mut end = 0;
        for start in starts.iter_mut() {
            end += *start;
            *start = end;
        }
        // Each entry has the id in its high word and the number in its low.
        let mut order = vec![0; proxies.len()];
        for (number, (proxy, &bucket)) in proxies.iter().zip(&buckets).enumerate().rev() {
            let start = &mut starts[bucket as usize];
            *start -= 1;
            order[*start as usize] = u64::from(proxy.id) << 32 | number as u64;
        }
        // Only a bucket that a grain has just entered is out of order.
        let bucket_of = |entry: u64| buckets[entry as u32 as usize] as usize;
        for index in 1..order.len() {
            let bucket = bucket_of(order[index]);
            if (order[index - 1] > order[index]) & (bucket_of(order[index - 1]) == bucket) {
                order[starts[bucket] as usize..starts[bucket + 1] as usize].sort_unstable();
            }
        }
        order.iter().map(|&entry| entry as u32).collect()
    }

    /// The side of a cell.
    pub fn size(&self, level: u32) -> u32 {
        self.cell << level
    }

    fn level(&self, reach: f64) -> u32 {
        let mut level = 0;
        while 2.0 * reach > f64::from(self.size(level)) {
            level += 1;
        }
        level
    }

    /// The cell of `level` that holds `point`, or the nearest to it.
    #[inline(always)]
    fn cell_of(&self, point: DVec3, level: u32) -> UVec3 {
        // Subtracting first makes the number positive, so that truncation rounds it down.
        let whole = (point - self.low.as_dvec3()).as_uvec3().min(self.extent);
        ((whole.as_dvec3() + 0.5) * self.inverse_cell).as_uvec3() >> level
    }

    fn code(&self, axis: usize, cell: u32, level: u32) -> u32 {
        let codes = &self.codes[axis];
        codes[(cell << level) as usize & (codes.len() - 1)]
    }

    /// Sets a proxy's level, and returns its bucket.
    fn locate(&self, proxy: &mut Proxy) -> u32 {
        let level = self.level(proxy.reach());
        let cell = self.cell_of(proxy.center, level);
        proxy.level = level as u8;
        self.code(0, cell.x, level) | self.code(1, cell.y, level) | self.code(2, cell.z, level)
    }

    /// A proxy's level, and its block of 2 × 2 × 2 cells there.
    #[inline]
    pub fn block_of(&self, proxy: &Proxy) -> (u8, UVec3) {
        (
            proxy.level,
            self.cell_of(proxy.center, proxy.level.into()) / 2,
        )
    }

    /// The shifts that carry the box from `low` to `high` onto grains of `level` that reach it.
    pub fn images(
        &self,
        [low, high]: [DVec3; 2],
        level: u32,
        cell: &Cell,
    ) -> impl Iterator<Item = DVec3> + use<> {
        let (reach, size) = (f64::from(self.size(level)) / 2.0, cell.size);
        let bottom = self.low.as_dvec3();
        let top = bottom + self.extent.as_dvec3() + 1.0;
        // The images that have slid along x may reach any of the three.
        let (slid, cell) = (BVec3::new(cell.slide != 0.0, false, false), *cell);
        let first = -IVec3::from(slid | cell.periodic & (high + reach - size).cmpge(bottom));
        let last = IVec3::from(slid | cell.periodic & (low - reach + size).cmple(top));
        let counts = last - first + 1;
        (0..counts.element_product()).map(move |n| {
            let image = if n == 0 {
                first
            } else {
                first + IVec3::new(n, n / counts.x, n / counts.x / counts.y) % counts
            };
            image.as_dvec3() * size
                + DVec3::X * cell.slide_near(image.z.into(), low.x.midpoint(high.x), cell.center.x)
        })
    }

    /// Calls `visit` once with the grains of each bucket in which one of `level` could reach the
    /// box from `low` to `high`. Grains of other levels and far cells may be among them.
    #[inline(always)]
    pub fn visit(&self, [low, high]: [DVec3; 2], level: u32, mut visit: impl FnMut(Range<u32>)) {
        let reach = f64::from(self.size(level)) / 2.0;
        let first = self.cell_of(low - reach, level);
        let period = |codes: &Vec<u32>| (codes.len() as u32 >> level).max(1);
        let periods = UVec3::from(self.codes.each_ref().map(period));
        let end = (self.cell_of(high + reach, level) + 1).min(first + periods);
        for z in first.z..end.z {
            let plane = self.code(2, z, level);
            for y in first.y..end.y {
                let line = plane | self.code(1, y, level);
                for x in first.x..end.x {
                    let bucket = (line | self.code(0, x, level)) as usize;
                    visit(self.starts[bucket]..self.starts[bucket + 1]);
                }
            }
        }
    }
}
