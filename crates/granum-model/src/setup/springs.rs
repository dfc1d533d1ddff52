//! How fast a joint's spring swings the two bodies that it joins, in SI.

use glam::{DMat3, DVec3};
use granum_geometry::outer;

use super::body_properties::BodyProperties;
use crate::{Joint, JointKind};

/// Angular frequencies, in rad/s.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frequencies {
    /// Without the damper.
    pub natural: f64,
    /// With the damper; 0 if it is overdamped.
    pub damped: f64,
}

impl Frequencies {
    /// Other joints and contacts are left out. They add inertia, so the true ones are no higher.
    pub fn of(joint: &Joint, bodies: &[BodyProperties]) -> Self {
        let Some(spring) = joint.spring else {
            return Self::default();
        };
        let (body, other) = joint.bodies();
        let ends = [Some(body), other].into_iter().zip(joint.points);
        let ends = ends.filter_map(|(body, point)| {
            let properties = &bodies[body?.index()];
            Some((properties, point - properties.start.position))
        });
        let mobility = match joint.kind {
            JointKind::Revolute => hinge_mobility(ends, joint.axis.normalize()),
            JointKind::Prismatic => ends.map(|(properties, _)| properties.mass.recip()).sum(),
            _ => {
                let along = (joint.points[0] - joint.points[1]).normalize_or(DVec3::Z);
                ends.map(|end| point_mobility(end, along)).sum()
            }
        };
        let (natural2, decay) = (spring.stiffness * mobility, spring.damping * mobility / 2.0);
        Self {
            natural: natural2.sqrt(),
            damped: (natural2 - decay * decay).max(0.0).sqrt(),
        }
    }
}

/// The speed that a unit of impulse `along` gives the point at `lever` of a free body.
fn point_mobility((properties, lever): (&BodyProperties, DVec3), along: DVec3) -> f64 {
    let moment = properties.start.rotation.inverse() * lever.cross(along);
    properties.mass.recip() + moment.dot(moment / properties.moments)
}

/// The rate that a unit of angular impulse gives a hinge whose `axis` keeps its direction.
fn hinge_mobility<'a>(ends: impl Iterator<Item = (&'a BodyProperties, DVec3)>, axis: DVec3) -> f64 {
    // The response of the angle and of the gap at the pin to that impulse, and of the gap to an
    // impulse at the pin.
    let (mut turning, mut parting, mut pin) = (0.0, DVec3::ZERO, DMat3::ZERO);
    for (properties, lever) in ends {
        let own = properties.start.rotation.inverse() * axis;
        let swept = axis.cross(lever);
        let turns = properties.moments.dot(own * own).recip();

        turning += turns;
        parting += turns * swept;
        pin += DMat3::IDENTITY / properties.mass + turns * outer(swept, swept);
    }
    (turning - parting.dot(pin.inverse() * parting)).max(0.0)
}
