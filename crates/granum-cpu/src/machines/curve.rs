//! What the curved paths of two bodies add to their motion at a joint. Twin of
//! `shaders/machines/curve.wgsl`.
//!
//! The sweeps take this from the motion as solved, so that a joint holds at the end of the step as
//! in SHAKE. Any error that is left to recovery does work against the joint's load.

use glam::DVec3;
use granum_engine::params::MAX_FOLLOWED_TURN;

use crate::rigid::{BodyPair, Twist};

/// From the second anchor of a rod or tether to the first.
#[derive(Clone, Copy)]
pub struct Span {
    /// A unit vector.
    pub along: DVec3,
    pub length: f64,
}

/// By how much the mean motion of the first end against the second during `step` differs from
/// [`BodyPair::motion`]. That is in the second's axes, or along the `span`. A negative step looks
/// back.
pub fn curve(ends: &BodyPair<'_>, span: Option<Span>, step: f64) -> Twist {
    let fastest = MAX_FOLLOWED_TURN / step.abs();
    let [first, second] = [0, 1].map(|n| ends.ends[n].motion.angular.clamp_length_max(fastest));
    let arcs = arc(first, ends.levers[0], step) - arc(second, ends.levers[1], step);
    let slip = ends.motion().linear + arcs;
    if let Some(Span { along, length }) = span {
        let across2 = slip.reject_from_normalized(along).length_squared();
        // A slack tether's ends may pass each other.
        let reached = (length + step * slip.dot(along)).max(1.0);
        return Twist::new(arcs + step * across2 / (2.0 * reached) * along, DVec3::ZERO);
    }
    let commutator = step * first.cross(second);
    Twist::new(
        arcs + step * (slip.cross(second) + arc(-second, slip, step)),
        commutator / 2.0 - step / 12.0 * (first + second).cross(commutator),
    )
}

/// The mean velocity during `step` of the point at `lever`, less that with which it starts.
fn arc(spin: DVec3, lever: DVec3, step: f64) -> DVec3 {
    let (turn2, velocity) = (step * step * spin.length_squared(), spin.cross(lever));
    step * (0.5 - turn2 * (1.0 / 24.0)) * spin.cross(velocity)
        - turn2 * (1.0 / 6.0 - turn2 * (1.0 / 120.0)) * velocity
}
