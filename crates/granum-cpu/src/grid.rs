//! The spatial hash. Twin of `shaders/common/grid.wgsl`.
//!
//! A cell's bucket is the low bits of its Morton code, so one order serves both the search and
//! the tiles. Each level doubles the cell, and a grain lives on the finest level that it fits.

use glam::{DVec3, IVec3, UVec3};
use granum_model::engine::recipe::{FINEST_REACH, bucket_bits};

/// Where a grain was at the last search, and how far it may go before the next.
#[derive(Clone, Copy)]
pub struct Place {
    pub center: DVec3,
    /// The radius plus the envelope.
    pub reach: f64,
}

#[derive(Default)]
pub struct Grid {
    /// The whole part of the lowest coordinates.
    low: IVec3,
    /// From `low` to the whole part of the highest.
    extent: UVec3,
    /// The side of a cell on level 0.
    cell: u32,
    pub top_level: u32,
    /// Per axis, each cell's share of the bucket number. It repeats beyond its length.
    codes: [Vec<u32>; 3],
    /// Where each bucket starts in the sorted grains; one more entry ends the last.
    pub starts: Vec<u32>,
}

impl Grid {
    /// Fits the cells to `places` and empties the buckets.
    pub fn plan(&mut self, places: &[Place], mean_radius: f64) {
        let (mut low, mut high, mut reach) = (DVec3::MAX, DVec3::MIN, 0.0f64);
        for place in places {
            low = low.min(place.center);
            high = high.max(place.center);
            reach = reach.max(place.reach);
        }
        self.low = low.min(high).floor().as_ivec3();
        self.extent = high.floor().as_ivec3().saturating_sub(self.low).as_uvec3();
        self.cell = ((2.0 * reach.min(FINEST_REACH * mean_radius)).ceil() as u32).max(1);
        self.top_level = self.level(reach);

        // The axes take bits in turn until each has what it needs, so that a flat bed spends few
        // on its height and one far grain cannot starve the other axes.
        let bits = bucket_bits(places.len());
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

    /// The side of a cell.
    pub fn size(&self, level: u32) -> u32 {
        self.cell << level
    }

    pub fn level(&self, reach: f64) -> u32 {
        let mut level = 0;
        while 2.0 * reach > f64::from(self.size(level)) {
            level += 1;
        }
        level
    }

    fn whole(&self, point: DVec3) -> UVec3 {
        // Subtracting first makes the number positive, so that truncation rounds it down.
        (point - self.low.as_dvec3()).as_uvec3()
    }

    fn code(&self, axis: usize, cell: u32, level: u32) -> u32 {
        let codes = &self.codes[axis];
        codes[(cell << level) as usize & (codes.len() - 1)]
    }

    pub fn bucket(&self, place: &Place) -> u32 {
        let level = self.level(place.reach);
        let cell = self.whole(place.center) / self.size(level);
        self.code(0, cell.x, level) | self.code(1, cell.y, level) | self.code(2, cell.z, level)
    }

    /// Whether a grain in a cell's bucket belongs to that cell, not to another that shares it.
    pub fn holds(&self, cell: UVec3, level: u32, place: &Place) -> bool {
        let size = self.size(level);
        let inside = self.whole(place.center).wrapping_sub(cell * size);
        inside.max_element() < size && self.level(place.reach) == level
    }

    /// Calls `visit` with each cell of `level` whose grains could come within `reach` of the
    /// sorted grain at `center`, and with the grains of its bucket.
    #[inline(always)]
    pub fn visit(
        &self,
        center: DVec3,
        reach: f64,
        level: u32,
        mut visit: impl FnMut(UVec3, std::ops::Range<usize>),
    ) {
        let size = self.size(level);
        let span = UVec3::splat((reach + f64::from(size) / 2.0) as u32 + 1);
        let whole = self.whole(center);
        let first = whole.saturating_sub(span) / size;
        let end = (whole + span).min(self.extent) / size + 1;
        for z in first.z..end.z {
            let plane = self.code(2, z, level);
            for y in first.y..end.y {
                let line = plane | self.code(1, y, level);
                for x in first.x..end.x {
                    let bucket = (line | self.code(0, x, level)) as usize;
                    let grains = self.starts[bucket] as usize..self.starts[bucket + 1] as usize;
                    visit(UVec3::new(x, y, z), grains);
                }
            }
        }
    }
}
