//! The units of a joint's coordinate.

use granum_base::Units;

use super::body_properties::BodyProperties;
use crate::{Joint, JointKind};

/// What a joint's coordinate measures.
#[derive(Clone, Copy, Debug)]
pub struct Coordinate {
    pub is_angle: bool,
    /// Its internal unit, in rad or m.
    pub unit: f64,
    /// The internal unit of effort along it, in N m or N.
    pub effort: f64,
    /// About how far the lighter body's points move for a unit of it, in m.
    pub lever: f64,
}

impl Coordinate {
    pub fn of(joint: &Joint, bodies: &[BodyProperties], units: &Units) -> Self {
        let is_angle = joint.kind == JointKind::Revolute;
        let unit = if is_angle { 1.0 } else { units.length };
        let (body, other) = joint.bodies();
        let [own, other] = [body, other.unwrap_or(body)].map(|id| &bodies[id.index()]);
        let light = if other.mass < own.mass { other } else { own };
        let arm = (light.start.position - joint.points[0]).cross(joint.axis.normalize());
        let radius = arm.length() + light.reach.max(light.thickness);
        Self {
            is_angle,
            unit,
            effort: units.energy() / unit,
            lever: if is_angle { radius } else { 1.0 },
        }
    }

    /// A joint's stiffness and damping, in internal units.
    pub fn spring(&self, joint: &Joint, units: &Units) -> [f64; 2] {
        let given = joint
            .spring
            .map_or([0.0; 2], |s| [s.stiffness, s.damping / units.time]);
        given.map(|value| value * self.unit / self.effort)
    }
}
