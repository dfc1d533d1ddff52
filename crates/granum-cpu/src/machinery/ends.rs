//! What joints and contacts share: two copies of bodies, and a point at which impulses act on both.
//! Twin of `shaders/common/ends.wgsl`.

use glam::DVec3;

use crate::twist::{Mobility, Twist};

/// A body in a tile of links, with a part of its mass.
#[derive(Clone, Copy, Default)]
pub struct End {
    pub motion: Twist,
    /// See [`Rigid::precession`](super::Rigid::precession).
    pub precession: DVec3,
    pub mobility: Mobility,
}

/// A link's two bodies.
pub struct Ends<'a> {
    pub ends: [&'a mut End; 2],
    /// From their centres to the link.
    pub levers: [DVec3; 2],
}

impl Ends<'_> {
    /// Of the first against the second.
    pub fn motion(&self) -> Twist {
        self.ends[0].motion.at(self.levers[0]) - self.ends[1].motion.at(self.levers[1])
    }

    /// The part of that velocity which the bodies gain only as they turn, after the impulses.
    pub fn precession(&self) -> DVec3 {
        let [first, second] = [0, 1].map(|n| self.ends[n].precession.cross(self.levers[n]));
        first - second
    }

    /// The change of their motion for an impulse on the first, and its opposite on the second.
    pub fn response(&self, impulse: Twist) -> Twist {
        let sides = self.ends.iter().zip(self.levers);
        sides
            .map(|(end, lever)| end.mobility.of(impulse.applied_at(lever)).at(lever))
            .sum()
    }

    /// Applies the two.
    pub fn apply(&mut self, impulse: Twist) {
        let [first, second] = &mut self.ends;
        first.motion += first.mobility.of(impulse.applied_at(self.levers[0]));
        second.motion += second.mobility.of(impulse.applied_at(self.levers[1])) * -1.0;
    }

    pub fn inverse_mass(&self) -> f64 {
        self.ends[0].mobility.linear + self.ends[1].mobility.linear
    }
}
