//! The links as general rows, for the methods of `granum-ccp`.

use glam::DVec3;

use super::{Crew, Machinery, Site};
use crate::general::{Assembly, Mover, Side};

impl Crew {
    fn sides(&self, site: &Site, bodies: &[Mover]) -> [Side; 2] {
        let mover = |slot: usize| self.bodies.get(slot).map(|&body| bodies[body]);
        [0, 1].map(|end| {
            mover(site.slots[end])
                .unwrap_or_default()
                .at(site.levers[end])
        })
    }
}

impl Machinery {
    /// Adds the rows that `build_links` made. `bodies` and `pistons` are by id.
    pub fn add_links(&self, assembly: &mut Assembly, bodies: &[Mover], pistons: &[Option<Mover>]) {
        for crew in &self.crews {
            for (site, joint) in &crew.joints {
                let sides = crew.sides(site, bodies);
                let [mut first, mut second] = site.slots.map(|slot| crew.copies[slot]);
                let ends = super::Ends {
                    ends: [&mut first, &mut second],
                    levers: site.levers,
                };
                for row in joint.scalars(&ends) {
                    assembly.scalar(sides, &row);
                }
            }
            for (site, contact) in &crew.contacts {
                let mut sides = crew.sides(site, bodies);
                if let Some(piston) = contact.piston.and_then(|piston| pistons[piston.wall]) {
                    sides[1] = piston.at(DVec3::ZERO);
                }
                let velocity = sides[0].free().linear - sides[1].free().linear;
                assembly.contact(sides, &contact.general(velocity));
            }
        }
    }

    /// Takes the solved impulses of those rows, in the same order.
    pub fn adopt_links(
        &mut self,
        contacts: &mut impl Iterator<Item = DVec3>,
        scalars: &mut impl Iterator<Item = f64>,
    ) {
        for crew in &mut self.crews {
            for (_, joint) in &mut crew.joints {
                joint.adopt(scalars);
            }
            for ((_, contact), impulse) in crew.contacts.iter_mut().zip(&mut *contacts) {
                contact.adopt(impulse);
            }
        }
    }
}
