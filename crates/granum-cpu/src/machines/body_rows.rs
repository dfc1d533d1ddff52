//! The contacts of grains with bodies. Twin of `shaders/machines/body_rows.wgsl`.
//!
//! To a grain a body is a wall, whose velocity changes from sweep to sweep. Each such contact has a
//! copy of the body to itself, so none waits for another.
//!
//! Every rank holds all bodies. They get the sum of all ranks' impulses, and so move alike on each.

use glam::DVec3;
use granum_base::Ranks;
use granum_engine::Sphere;
use granum_engine::params::ENVELOPE_MARGIN;

use super::state::{Estimate, Machines};
use super::wall_frame::WallFrame;
use crate::control::Attempt;
use crate::rigid::Twist;
use crate::rows::{BodyContactRow, split};
use crate::tile::Tile;
use granum_base::lanes::Real;

/// Makes the row of a `sphere` with a `body`. `drift` is that of the part's `frame`, which has the
/// body's expected motion.
pub fn body_row(
    row: u32,
    body: u32,
    frame: &WallFrame,
    sphere: &Sphere,
    [normal, drift]: [DVec3; 2],
) -> BodyContactRow {
    let lever = sphere.position - sphere.radius * normal - frame.pivot;
    BodyContactRow {
        row,
        body: body as usize,
        lever,
        bend: drift - frame.motion().at(lever).linear,
    }
}

impl Machines {
    /// Collective: counts each body's copies, and lowers the gains of their contacts by the
    /// mobility of one.
    pub fn add_body_mobility<T: Real>(
        &mut self,
        ranks: &Ranks,
        tiles: &mut [Tile<T>],
        attempt: &Attempt,
    ) {
        if self.parts.is_empty() {
            return;
        }
        let mut copies = vec![0.0; self.bodies.len()];
        for tile in &*tiles {
            for contact in &tile.body_rows {
                copies[contact.body] += tile.models.copies_of_partner();
            }
        }
        ranks.sum_each(&mut copies);
        for tile in tiles {
            for contact in &tile.body_rows {
                let ((pack, lane), body) = (split(contact.row), &self.bodies[contact.body]);
                let copy = body.mobility.split(copies[contact.body]);
                tile.rows.packs[pack].add_mobility(lane, copy.most_at(contact.lever));
                (tile.models).add_partner_mobility(contact.row, &copy, attempt);
            }
        }
    }

    /// The velocity of the body's surface as the step begins. A search that is repeated expects the
    /// solved one, which has already yielded to the blow, and would lower the rebound.
    pub fn first_drift(&self, contact: &BodyContactRow, attempt: &Attempt) -> DVec3 {
        let motion = self.bodies[contact.body].motion() * f64::from(!attempt.separating);
        motion.at(contact.lever).linear + contact.bend
    }

    /// Puts the bodies' motion into the drifts of a tile's contacts with them.
    pub fn load_body_motions<T: Real>(&self, tile: &mut Tile<T>, estimate: Estimate) {
        for contact in &tile.body_rows {
            let ((pack, lane), body) = (split(contact.row), &self.bodies[contact.body]);
            let motion = match estimate {
                Estimate::Solved => body.solved,
                Estimate::Predicted => body.predicted,
            };
            tile.rows.drifts[pack].set(lane, motion.at(contact.lever).linear + contact.bend);
            tile.models.set_partner_spin(contact.row, motion.angular);
        }
    }

    /// Collective: sums the grains' impulses on each body.
    pub fn push_bodies<T: Real>(&mut self, ranks: &Ranks, tiles: &[Tile<T>]) {
        if self.parts.is_empty() {
            return;
        }
        let mut pushes = vec![[DVec3::ZERO; 2]; self.bodies.len()];
        for tile in tiles {
            for contact in &tile.body_rows {
                let torque = tile.models.torque(contact.row);
                let on_grain = Twist::new(tile.net_impulse(contact.row), torque);
                let Twist { linear, angular } = on_grain.applied_at(contact.lever);
                pushes[contact.body][0] -= linear;
                pushes[contact.body][1] -= angular;
            }
        }
        ranks.sum_each(bytemuck::cast_slice_mut(&mut pushes));
        for (body, [linear, angular]) in self.bodies.iter_mut().zip(pushes) {
            body.push = Twist::new(linear, angular);
        }
    }

    /// How much faster than the search expected the body of a wall's `frame` moves at `point`.
    pub fn unexpected_motion(&self, frame: &WallFrame, point: DVec3) -> Twist {
        let solved = frame.body.map(|body| self.bodies[body as usize].solved);
        solved.map_or(Twist::default(), |solved| {
            (solved - frame.motion()).at(point - frame.pivot)
        })
    }

    /// Whether a part goes farther than the search allowed for.
    pub fn part_overran(&self, step: f64, radius: f64) -> bool {
        let mut parts = self.parts.iter().zip(self.walls.part_frames());
        parts.any(|(part, frame)| {
            let Twist { linear, angular } = self.unexpected_motion(frame, frame.origin());
            step * (linear.length() + part.reach * angular.length()) > ENVELOPE_MARGIN * radius
        })
    }
}
