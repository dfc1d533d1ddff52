//! The contacts of the last step, and which new ones continue them.

use granum_base::{Carried, Stored};
use granum_geometry::narrow_phase::{ContactPoint, highest};

use super::Collider;
use crate::{ContactHistory, RigidContact};

/// A contact is not continued by one whose normal has a lower cosine with its own.
const SAME_SIDE: f64 = 0.7;

/// A contact, in its first body's axes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trace {
    /// The numbers of its figures. Traces are sorted by them.
    pub figures: [u32; 2],
    pub spot: ContactPoint,
    pub history: ContactHistory,
}

/// Removes the traces up to those of these figures, and returns the latter.
pub(super) fn take<'a>(traces: &mut &'a [Trace], figures: [u32; 2]) -> &'a [Trace] {
    let start = traces
        .iter()
        .take_while(|trace| trace.figures < figures)
        .count();
    let count = traces[start..]
        .iter()
        .take_while(|trace| trace.figures == figures)
        .count();
    let own;
    (own, *traces) = traces[start..].split_at(count);
    own
}

impl Collider {
    /// Gives each old contact's history to the nearest new one, so that the impulses and the stored
    /// energies keep their sums.
    pub(super) fn hand_down(&self, old: &[Trace], new: &[Trace], contacts: &mut [RigidContact]) {
        for Trace { spot, history, .. } in old {
            let nearness = |&n: &usize| {
                let turn = contacts[n].thickness * new[n].spot.normal.distance(spot.normal);
                -(new[n].spot.point.distance(spot.point) + turn)
            };
            let heirs = (0..new.len()).filter(|&n| new[n].spot.normal.dot(spot.normal) > SAME_SIDE);
            if let Some(heir) = highest(heirs, nearness) {
                let kept = &mut contacts[heir].history;
                kept.impulse += history.impulse;
                kept.rebound = (kept.rebound.into_iter().chain(history.rebound))
                    .reduce(|a, b| self.joint_rebound(a, b));
            }
        }
    }

    /// Per body, about the speed that its contacts which have just landed will give it.
    pub fn rebounds(&self) -> Vec<f64> {
        let mut speeds = vec![0.0; self.sizes.len()];
        for trace in &self.traces {
            let Some(rebound) = trace.history.rebound else {
                continue;
            };
            let figures = (trace.figures.iter()).filter_map(|&n| self.figures.get(n as usize));
            for figure in figures {
                if let Some(speed) = speeds.get_mut(figure.owner) {
                    *speed = self.joint_rebound(*speed, rebound);
                }
            }
        }
        speeds
    }

    /// That of two contacts together. Energies add, and parting speeds do not.
    fn joint_rebound(&self, first: f64, second: f64) -> f64 {
        match self.stores_impacts {
            true => (first * first + second * second).sqrt(),
            false => first.max(second),
        }
    }
}

granum_base::stored! {

    Trace { figures, spot, history }
}

/// None if no body can collide.
#[derive(Clone, Debug, Default)]
pub(crate) struct OptionalCollider(pub Option<Collider>);

/// The traces are stored whether or not there is a collider, since a backend may have taken it.
impl Carried for OptionalCollider {
    fn save(&self, out: &mut Vec<u8>) {
        let traces = self.0.as_ref().map(|collider| &collider.traces);
        traces.unwrap_or(&Vec::new()).put(out);
    }

    fn restore(&mut self, input: &mut &[u8]) -> Option<()> {
        let traces = Stored::get(input)?;
        if let Some(collider) = &mut self.0 {
            collider.traces = traces;
        }
        Some(())
    }
}
