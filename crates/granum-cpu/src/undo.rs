//! Takes back a step of several passes, if one fails after another has moved something.

use granum_base::Result;

use crate::lanes::Real;
use crate::scheme::Pass;
use crate::step::Simulation;

impl<T: Real> Simulation<T> {
    /// Runs `passes`, and on an error restores all that can still be read of a failed world.
    pub fn all_or_nothing(&mut self, passes: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if !Pass::all_of(&self.params).any(Pass::is_extra) {
            return passes(self);
        }
        let grains = (
            self.spheres.clone(),
            self.places.clone(),
            self.index_of.clone(),
        );
        let (bodies, meters) = (self.machinery.bodies.clone(), self.meters.clone());
        passes(self).inspect_err(|_| {
            (self.spheres, self.places, self.index_of) = grains;
            (self.machinery.bodies, self.meters) = (bodies, meters);
        })
    }
}
