//! Exchanges all of a rank's grains between steps, when they are dealt out anew.

use granum_base::Result;
use granum_engine::{LocalGrains, Sphere};

use crate::arrays::Array;
use crate::layout::{Grain, Place};
use crate::machine::Machine;
use crate::program::Fixed;
use crate::protocol::BORROWED;

impl Machine {
    pub fn move_out(&self) -> Result<LocalGrains> {
        Ok(LocalGrains {
            spheres: self.spheres()?,
            ghosts: Vec::new(),
            contacts: self.contact_memories()?,
        })
    }

    pub fn move_in(&mut self, local_grains: &LocalGrains) -> Result<()> {
        let spheres = &local_grains.spheres;
        let grain = |sphere: &Sphere| {
            let mut grain = Grain::from(sphere);
            if local_grains.ghosts.binary_search(&sphere.id).is_ok() {
                grain.traits |= BORROWED;
            }
            grain
        };
        self.reserve(spheres.len() as u32, 0)?;
        (self.arrays).upload(Array::Place, 0, spheres.iter().map(Place::from))?;
        (self.arrays).upload(Array::Grain, 0, spheres.iter().map(grain))?;
        let (control, plan) = (self.read_as(Fixed::Control)?, self.read_as(Fixed::Plan)?);
        self.recall_contacts(spheres, &local_grains.contacts, control, plan)
    }
}
