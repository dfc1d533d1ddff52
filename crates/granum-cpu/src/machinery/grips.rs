//! The contacts of grains with bodies. Twin of `shaders/grips.wgsl`.
//!
//! To a grain a body is a wall, whose velocity changes from sweep to sweep. Each such contact has a
//! copy of the body to itself, so none waits for another.

use glam::DVec3;
use granum_engine::Sphere;
use granum_engine::params::SKIN_MARGIN;

use super::Machinery;
use crate::control::Attempt;
use crate::lanes::Real;
use crate::surroundings::{Frame, Surroundings};
use crate::tile::{Tile, split};
use crate::twist::Twist;

/// A row whose other side is a body.
pub struct Grip {
    pub row: u32,
    pub body: usize,
    /// From the body's centre to the point of contact.
    pub lever: DVec3,
    /// What the body's rotation during the step adds to the velocity of that point.
    pub bend: DVec3,
}

impl Grip {
    /// `drift` is that of the part's `frame`, which has the body's expected motion.
    pub fn new(
        row: u32,
        body: u32,
        frame: &Frame,
        sphere: &Sphere,
        [normal, drift]: [DVec3; 2],
    ) -> Self {
        let lever = sphere.position - sphere.radius * normal - frame.pivot;
        Self {
            row,
            body: body as usize,
            lever,
            bend: drift - frame.motion().at(lever).linear,
        }
    }
}

impl Machinery {
    /// Counts each body's copies, and lowers the gains of their contacts by the mobility of one.
    pub fn soften_grips<T: Real>(&mut self, tiles: &mut [Tile<T>], attempt: &Attempt) {
        self.bodies.iter_mut().for_each(|body| body.grips = 0.0);
        for tile in &*tiles {
            // A torque against rolling needs a copy of its own.
            let copies = if tile.turnings.is_empty() { 1.0 } else { 2.0 };
            for grip in &tile.grips {
                self.bodies[grip.body].grips += copies;
            }
        }
        for tile in tiles {
            for grip in &tile.grips {
                let ((pack, lane), body) = (split(grip.row), &self.bodies[grip.body]);
                let copy = body.mobility.split(body.grips);
                tile.packs[pack].soften(lane, copy.most_at(grip.lever));
                if let Some(turning) = tile.turnings.get_mut(pack).filter(|_| !attempt.separating) {
                    turning.soften(lane, copy.most_turning());
                }
            }
        }
    }

    /// The velocity of the body's surface as the step begins. A search that is repeated expects the
    /// solved one, which has already yielded to the blow, and would lower the rebound.
    pub fn first_drift(&self, grip: &Grip, attempt: &Attempt) -> DVec3 {
        let motion = self.bodies[grip.body].motion() * f64::from(!attempt.separating);
        motion.at(grip.lever).linear + grip.bend
    }

    /// Puts the bodies' motion into the drifts: as solved, or as the next sweep is to take it.
    pub fn show_bodies<T: Real>(&self, tile: &mut Tile<T>, predicted: bool) {
        for grip in &tile.grips {
            let ((pack, lane), body) = (split(grip.row), &self.bodies[grip.body]);
            let motion = if predicted {
                body.predicted
            } else {
                body.solved
            };
            tile.drifts[pack].set(lane, motion.at(grip.lever).linear + grip.bend);
            if let Some(turning) = tile.turnings.get_mut(pack) {
                turning.wall_spin.set(lane, motion.angular);
            }
        }
    }

    /// Sums the grains' impulses on each body.
    pub fn push_bodies<T: Real>(&mut self, tiles: &[Tile<T>]) {
        if self.parts.is_empty() {
            return;
        }
        self.bodies
            .iter_mut()
            .for_each(|body| body.push = Twist::default());
        for tile in tiles {
            for grip in &tile.grips {
                let on_grain = Twist::new(tile.net_impulse(grip.row), tile.torque(grip.row));
                self.bodies[grip.body].push += on_grain.applied_at(grip.lever) * -1.0;
            }
        }
    }

    /// How much faster than the search expected the body of a wall's `frame` moves at `point`.
    pub fn surprise(&self, frame: &Frame, point: DVec3) -> Twist {
        let solved = frame.body.map(|body| self.bodies[body as usize].solved);
        solved.map_or(Twist::default(), |solved| {
            (solved - frame.motion()).at(point - frame.pivot)
        })
    }

    /// Whether a part goes farther than the search allowed for.
    pub fn part_overran(&self, surroundings: &Surroundings, step: f64, radius: f64) -> bool {
        let mut parts = self.parts.iter().zip(surroundings.part_frames());
        parts.any(|(part, frame)| {
            let Twist { linear, angular } = self.surprise(frame, frame.origin());
            step * (linear.length() + part.reach * angular.length()) > SKIN_MARGIN * radius
        })
    }
}
