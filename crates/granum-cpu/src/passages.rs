//! Counts the mass that passes the gates, from where the grains are before and after they move.

use glam::DVec3;
use granum_base::Cell;

use crate::control::Attempt;
use crate::lanes::Real;
use crate::step::Simulation;

/// The cell, and each free grain's index and centre, before a move.
#[derive(Default)]
pub struct Origins(Cell, Vec<(usize, DVec3)>);

impl<T: Real> Simulation<T> {
    /// Empty if there is nothing to count.
    pub fn origins(&self, attempt: &Attempt) -> Origins {
        if attempt.separating || self.meters.gates.is_empty() {
            return Origins::default();
        }
        let cell = self.surroundings.cell();
        let free = (0..self.spheres.len())
            .filter(|&index| self.is_present(index) && self.spheres[index].inverse_mass > 0.0);
        let centers =
            free.filter_map(|index| Some((index, self.center_of(index, &cell)?.position)));
        Origins(cell, centers.collect())
    }

    /// The grains and the cell have moved since `origins`, but have not been sorted.
    pub fn count_passages(&mut self, Origins(cell, origins): Origins) {
        let cells = [cell, self.surroundings.cell()];
        for (index, from) in origins {
            let Some(to) = self.center_of(index, &cells[1]) else {
                continue;
            };
            for (gate, passed) in self.meters.gates.iter().zip(&mut self.meters.passed) {
                *passed += gate.passage([from, to.position], &cells) / to.inverse_mass;
            }
        }
    }
}
