//! The named values of one row.

use crate::tables::STRESS;
use glam::DVec3;
use granum_model::{Bulk, Load};

pub(super) const AXES: [&str; 3] = ["x", "y", "z"];

#[derive(Default)]
pub(super) struct Columns(pub Vec<(String, f64)>);

impl Columns {
    pub(super) fn add(&mut self, owner: &str, measure: &str, value: f64) {
        self.0.push((format!("{owner}.{measure}"), value));
    }

    pub(super) fn add_vector(&mut self, owner: &str, letter: &str, vector: DVec3) {
        for (axis, value) in AXES.iter().zip(vector.to_array()) {
            self.add(owner, &format!("{letter}{axis}"), value);
        }
    }

    pub(super) fn add_load(&mut self, owner: &str, load: Load) {
        self.add_vector(owner, "f", load.force);
        self.add_vector(owner, "t", load.torque);
    }

    pub(super) fn add_bulk(&mut self, owner: &str, bulk: &Bulk) {
        self.add(owner, "solid_fraction", bulk.solid_fraction);
        self.add(owner, "coordination_number", bulk.coordination_number);
        self.add_vector(owner, "v", bulk.velocity);
        // Contact torques leave a small skew part, which continuum theory has no use for.
        let stress = (bulk.stress + bulk.stress.transpose()) * 0.5;
        for (name, i, j) in STRESS {
            self.add(owner, name, stress.col(j)[i]);
        }
    }
}
