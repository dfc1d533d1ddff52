//! Counts the mass that passes the gates, from where the grains are before and after they move.

use glam::DVec3;
use granum_base::Cell;

use super::meters::Meters;
use crate::contacts::MassCenter;
use crate::grains::Grains;
use crate::lanes::Real;
use crate::rows::GrainMotion;

/// The cell, and each free grain's index and centre, before a move.
pub struct Origins(Cell, Vec<(usize, DVec3)>);

impl Origins {
    pub fn new<T: Real>(grains: &Grains, solved: &[GrainMotion<T>], cell: Cell) -> Self {
        let free = (grains.spheres.iter().enumerate())
            .filter(|&(index, sphere)| grains.is_present(index) && sphere.inverse_mass > 0.0);
        let centers = free.filter_map(|(index, sphere)| {
            Some((
                index,
                MassCenter::solved(grains, sphere, &solved[index], &cell)?.position,
            ))
        });
        Self(cell, centers.collect())
    }

    /// Counts the passages, once the grains and the `cell` have moved, and before the next sort.
    pub fn count_passages<T: Real>(
        self,
        grains: &Grains,
        solved: &[GrainMotion<T>],
        cell: Cell,
        meters: &mut Meters,
    ) {
        let cells = [self.0, cell];
        for (index, from) in self.1 {
            if let Some(to) =
                MassCenter::solved(grains, &grains.spheres[index], &solved[index], &cells[1])
            {
                meters.count_passage([from, to.position], &cells, to.inverse_mass);
            }
        }
    }
}
