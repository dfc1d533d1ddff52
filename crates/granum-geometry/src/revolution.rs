//! Shapes that are a line turned about an axis.

use glam::{DQuat, DVec2, DVec3};

use crate::{Pose, Shape};

/// A shape that is a line turned about an axis, in m. An endless plate ends at infinity.
pub struct Revolution {
    pub frame: Pose,
    pub profile: Vec<DVec2>,
    pub rounding: f64,
}

impl Revolution {
    pub fn of(shape: &Shape) -> Option<Self> {
        let (axis, profile, rounding) = match *shape {
            Shape::Drum {
                axis,
                radius,
                length,
                ..
            }
            | Shape::Cylinder {
                axis,
                radius,
                length,
                ..
            } => {
                let half = length / 2.0;
                let profile = vec![[0.0, -half], [radius, -half], [radius, half], [0.0, half]];
                (axis, profile, 0.0)
            }
            Shape::Orifice {
                normal,
                hole_diameter,
                outer_diameter,
                ..
            } => {
                let diameters = [hole_diameter, outer_diameter.unwrap_or(f64::INFINITY)];
                (normal, diameters.map(|d| [d / 2.0, 0.0]).to_vec(), 0.0)
            }
            Shape::Funnel {
                axis,
                outlet_diameter,
                top_diameter,
                height,
                straight_height,
                ..
            } => {
                let mut profile = vec![[outlet_diameter / 2.0, 0.0], [top_diameter / 2.0, height]];
                if straight_height > 0.0 {
                    profile.push([top_diameter / 2.0, height + straight_height]);
                }
                (axis, profile, 0.0)
            }
            Shape::Sphere { radius, .. } => (DVec3::Z, vec![[0.0; 2]; 2], radius),
            Shape::Capsule {
                axis,
                radius,
                length,
                ..
            } => (
                axis,
                vec![[0.0, -length / 2.0], [0.0, length / 2.0]],
                radius,
            ),
            _ => return None,
        };
        Some(Self {
            frame: Pose::new(shape.center(), turn_z_to(axis.normalize())),
            profile: profile.into_iter().map(DVec2::from).collect(),
            rounding,
        })
    }

    /// The profile in a unit of this `length`, which is in m.
    pub fn profile_in(&self, length: f64) -> Vec<DVec2> {
        self.profile.iter().map(|corner| corner / length).collect()
    }
}

/// The shortest rotation from z to `axis`. Unlike `from_rotation_arc`, it is accurate near ±z.
pub fn turn_z_to(axis: DVec3) -> DQuat {
    let about = DVec3::Z.cross(axis);
    DQuat::from_axis_angle(about.normalize_or(DVec3::X), about.length().atan2(axis.z))
}
