//! What joints and contacts share: two copies of bodies, and a point at which impulses act on both.
//! Twin of `shaders/machines/link_ends.wgsl`.

use glam::DVec3;

use super::twist::{Mobility, Twist};

/// A copy of a body in a batch of links. It has a part of the body's mass.
#[derive(Clone, Copy, Default)]
pub struct BodyCopy {
    pub motion: Twist,
    /// See `RigidBody::precession`.
    pub precession: DVec3,
    pub mobility: Mobility,
}

/// A link's two bodies.
pub struct BodyPair<'a> {
    pub ends: [&'a mut BodyCopy; 2],
    /// From their centres to the link.
    pub levers: [DVec3; 2],
}

impl BodyPair<'_> {
    /// The motion of the first body against the second, at the link.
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

    /// Applies an impulse to the first body, and its opposite to the second.
    pub fn apply(&mut self, impulse: Twist) {
        let [first, second] = &mut self.ends;
        first.motion += first.mobility.of(impulse.applied_at(self.levers[0]));
        second.motion += second.mobility.of(impulse.applied_at(self.levers[1])) * -1.0;
    }

    pub fn inverse_mass(&self) -> f64 {
        self.ends[0].mobility.linear + self.ends[1].mobility.linear
    }
}

/// The gains along the `normal` and across it, for what has this `response` to a unit of impulse.
/// Off a body's centre a push also makes the contact slip, so both are lowered until neither can
/// overshoot.
pub fn contact_gains(normal: DVec3, response: impl Fn(DVec3) -> DVec3) -> [f64; 2] {
    let (first, second) = normal.any_orthonormal_pair();
    let (pushed, dragged) = (response(normal), response(first));
    let (a, c) = (dragged.dot(first), dragged.dot(second));
    let b = response(second).dot(second);
    let (pushing, slipping) = (pushed.dot(normal), (a + b) / 2.0 + c.hypot((a - b) / 2.0));
    let coupling = pushed.reject_from_normalized(normal).length() / (pushing * slipping).sqrt();
    [pushing, slipping].map(|mobility| 1.0 / (mobility * (1.0 + coupling)))
}
