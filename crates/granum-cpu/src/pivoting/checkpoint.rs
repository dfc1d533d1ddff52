//! The stepper's part of a checkpoint. It has no warm start, only the pairs that were active.

use granum_base::{Result, Stored, carried, stored};
use granum_engine::{JointMemory, Resumption, SolverHistory};

use super::Stepper;
use super::contacts::{Contact, Side};
use super::movers::Movers;
use super::system::Site;

carried!(Stepper {
    values: loaded, residual_history;
    parts: control, surroundings, contact_finder, movers;
    rebuilt: meters, params, materials, surfaces, parts, couplings, coordinates, overlapping;
});

// The spheres' order is that of the rows.
carried!(Movers {
    values: spheres;
    rebuilt: bodies;
});

stored! {
    Contact { pair, site, point, normal, gap, thickness, friction, restitution }
    Site { movers, levers }
}

impl Stored for Side {
    fn put(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Grain(id) => (0u8, id),
            Self::Body(number) => (1, number),
            Self::Wall(number) => (2, number),
        }
        .put(out);
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        let (kind, number) = <(u8, u32)>::get(input)?;
        let sides = [Self::Grain(number), Self::Body(number), Self::Wall(number)];
        sides.get(usize::from(kind)).copied()
    }
}

impl Stepper {
    pub fn recollection(&self) -> SolverHistory {
        let joints = self.coordinates.iter().map(|&coordinate| JointMemory {
            coordinate,
            ..JointMemory::default()
        });
        SolverHistory {
            joints: joints.collect(),
            step: self.control.pacing(),
            ..SolverHistory::default()
        }
    }

    /// Takes over a checkpoint, from whose spheres and bodies it has just started.
    pub fn resume(&mut self, resumption: &Resumption<'_>) -> Result<()> {
        let kept = &resumption.state.history;
        self.meters.recall(&resumption.state);
        self.coordinates = kept.joints.iter().map(|joint| joint.coordinate).collect();
        let Some(exact) = resumption.exact else {
            self.control.recall(&kept.step);
            return Ok(());
        };
        resumption.carry(exact, self, |stepper| {
            let mut sides = stepper.loaded.iter().flat_map(|(contact, _)| contact.pair);
            sides.all(|side| !matches!(side, Side::Wall(n) if n as usize >= stepper.surroundings.walls.len()))
                && resumption.agrees(stepper.movers.spheres.clone())
                && stepper.control.is_sound()
                && stepper.surroundings.is_sound(resumption)
        })
    }
}
