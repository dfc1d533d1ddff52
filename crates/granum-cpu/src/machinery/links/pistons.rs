//! What passes between the links and the pistons that bodies touch.

use super::Machinery;
use crate::surroundings::Frame;

impl Machinery {
    /// For each contact of a body with this piston, the impulse on the body along its direction.
    pub fn piston_pushes(&self, wall: usize) -> impl Iterator<Item = f64> {
        let crews = self.crews.iter();
        let rows = crews.flat_map(|crew| crew.on_pistons.iter().map(|&n| &crew.contacts[n].1));
        rows.filter_map(move |rows| {
            let piston = rows.piston.filter(|piston| piston.wall == wall)?;
            Some(rows.impulse().linear.dot(piston.direction))
        })
    }

    /// Gives those contacts' copies the speeds of the whole pistons.
    pub fn follow_pistons(&mut self, frames: &[Frame]) {
        for crew in &mut self.crews {
            for &n in &crew.on_pistons {
                if let Some(piston) = &mut crew.contacts[n].1.piston {
                    piston.follow(&frames[piston.wall]);
                }
            }
        }
    }
}
