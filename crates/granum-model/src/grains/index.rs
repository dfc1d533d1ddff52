//! Where a scene's grains lie, so that each of many fills need not go through all of them.

use std::ops::Range;

use glam::DVec3;
use granum_base::Cell;
use granum_geometry::bounds;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

use super::clump::Clump;
use super::grain::Grain;

/// The most successive grains that share a box.
const RUN: usize = 256;

/// Boxes around runs of successive grains. It is only a cache, so any two compare as equal.
#[derive(Clone, Debug, Default)]
pub(crate) struct GrainIndex {
    runs: RTree<GeomWithData<Rectangle<[f64; 3]>, Range<usize>>>,
    covered: usize,
}

impl PartialEq for GrainIndex {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl GrainIndex {
    /// Takes in those of `grains` that were added since the last call.
    pub fn update(&mut self, grains: &[Grain], clumps: &[Clump], cell: &Cell) {
        for run in grains[self.covered..].chunks(RUN) {
            let ends = |grain: &Grain| {
                [-1.0, 1.0].map(|side| cell.wrap(grain.position()) + side * grain.reach(clumps))
            };
            let [low, high] = bounds(run.iter().flat_map(ends)).map(within_range);
            let range = self.covered..self.covered + run.len();
            self.covered = range.end;
            self.runs
                .insert(GeomWithData::new(Rectangle::from_corners(low, high), range));
        }
    }

    /// The rising indices of all grains that reach into a box or its periodic images. It may list
    /// others too.
    pub fn near(&self, center: DVec3, half: DVec3, cell: &Cell) -> impl Iterator<Item = usize> {
        let period = DVec3::select(cell.periodic, cell.size, DVec3::ZERO);
        let images = if cell.periodic.any() { 27 } else { 1 };
        let runs = (0..images).flat_map(|image| {
            let shift = DVec3::from([1, 3, 9].map(|place| f64::from(image / place % 3 - 1)));
            let center = cell.wrap(center) + shift * period;
            let envelope =
                AABB::from_corners(within_range(center - half), within_range(center + half));
            self.runs.locate_in_envelope_intersecting(envelope)
        });
        let mut runs = Vec::from_iter(runs.map(|run| run.data.clone()));
        runs.sort_unstable_by_key(|run| run.start);
        runs.dedup();
        runs.into_iter().flatten()
    }
}

/// The tree compares volumes, which must be finite.
fn within_range(point: DVec3) -> [f64; 3] {
    let limit = DVec3::splat(1e50);
    point.clamp(-limit, limit).to_array()
}

#[cfg(test)]
mod tests {
    use granum_base::{MaterialId, Units};

    use super::*;
    use crate::setup::first_cell;
    use crate::{Periodic, Scene};

    #[test]
    fn only_near_runs_are_visited_also_across_a_periodic_face() {
        let mut scene = Scene::new();
        let periodic = Periodic::new([true, false, false], [0.0; 3], [1000.0; 3]);
        scene.set_periodic(periodic).unwrap();
        let (cell, mut index) = (first_cell(&scene, &Units::SI), GrainIndex::default());
        let mut grains = Vec::new();
        for x in 0..1000 {
            let center = [f64::from(x) + 0.5, 0.0, 0.0];
            grains.push(Grain::sphere(center, 0.25, MaterialId(0)));
            index.update(&grains, &[], &cell);
        }
        let near = |x: f64| Vec::from_iter(index.near(x * DVec3::X, DVec3::ONE, &cell));
        assert_eq!((near(500.0), near(0.0)), (vec![499, 500], vec![0, 999]));
    }
}
