//! Counts the mass that passes the gates, from where the grains are before and after they move.

use glam::DVec3;
use granum_base::Cell;

use super::meters::{Meters, Track};
use crate::contacts::MassCenter;
use crate::control::Attempt;
use crate::grains::Grains;

/// The cell, and each free grain's index and centre, before a move.
pub struct Origins(Cell, Vec<(usize, DVec3)>);

impl Origins {
    pub fn new(grains: &Grains, cell: Cell) -> Self {
        let free = (0..grains.spheres.len())
            .filter(|&index| grains.is_present(index) && grains.spheres[index].inverse_mass > 0.0);
        let origin = |index| Some((index, center_of(grains, index, &cell)?.position));
        Self(cell, free.filter_map(origin).collect())
    }

    /// Counts the passages, once the grains and the `cell` have moved, and before the next sort.
    pub fn count_passages(
        self,
        grains: &Grains,
        cell: Cell,
        attempt: &Attempt,
        meters: &mut Meters,
    ) {
        let cells = [self.0, cell];
        for (index, from) in self.1 {
            if let Some(grain) = Track::of(grains, index, &cell, attempt) {
                meters.count_passage(from, &grain, &cells);
            }
        }
    }
}

fn center_of(grains: &Grains, index: usize, cell: &Cell) -> Option<MassCenter> {
    let sphere = &grains.spheres[index];
    MassCenter::of(grains, sphere, (sphere.velocity, sphere.spin), cell)
}
