//! Other ranks, as the solvers of `granum-ccp` see them.

use glam::DVec3;
use granum_base::Halo;
use granum_ccp::Peers;

/// The bodies of a problem that other ranks hold too.
pub struct SharedBodies {
    /// With the numbers of bodies for indices.
    pub halo: Halo,
    /// All ranks hold these.
    pub pistons: Vec<usize>,
}

impl Peers for SharedBodies {
    fn sum(&self, value: f64) -> f64 {
        self.halo.ranks().sum(value)
    }

    fn largest(&self, value: f64) -> f64 {
        self.halo.ranks().largest(value)
    }

    fn sum_bodies(&self, bodies: &mut [[DVec3; 2]]) {
        self.halo.sum(bodies, |vectors| vectors);
        for &piston in &self.pistons {
            let numbers = bytemuck::cast_slice_mut(&mut bodies[piston]);
            self.halo.ranks().sum_each(numbers);
        }
    }
}
