//! The kinds of row, and the sets in which their impulses lie.

use glam::{DVec3, Vec3Swizzles};

use crate::{Error, Result};

/// One scalar row, one contact, or a contact's resistance to turning.
///
/// A compliance (velocity over impulse, at least 0) is added to the row's diagonal entry of N.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Block {
    /// Any impulse that makes the velocity zero.
    Bilateral {
        /// Zero for a rigid row.
        compliance: f64,
    },
    /// An impulse that only pushes.
    Unilateral {
        /// Zero for a rigid row.
        compliance: f64,
    },
    /// An impulse between two bounds, as of a motor. A bound may be infinite, or equal the other.
    Bounded {
        /// The least impulse.
        low: f64,
        /// The greatest impulse.
        high: f64,
        /// Zero for a rigid row.
        compliance: f64,
    },
    /// Three rows whose impulse lies in the cone ‖γ_t‖ ≤ μγ_n.
    Frictional {
        /// The coefficient μ, which may be zero.
        friction: f64,
    },
    /// Three rows whose impulse lies in a cylinder about the first, as a torque of rolling and
    /// twisting friction does at a given normal impulse. Only the first-order methods take it.
    Rolling {
        /// The most of the first row's impulse, either way.
        twisting: f64,
        /// The most of ‖γ_t‖.
        rolling: f64,
    },
}

/// The set of a block's impulses.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Set {
    Interval {
        low: f64,
        high: f64,
    },
    Cone {
        friction: f64,
    },
    /// About the first row, and to each side of zero.
    Cylinder {
        half_length: f64,
        radius: f64,
    },
}

impl Block {
    /// How many rows the block has: 3 or 1.
    pub fn rows(&self) -> usize {
        match self {
            Self::Frictional { .. } | Self::Rolling { .. } => 3,
            _ => 1,
        }
    }

    /// What the block adds to the diagonal of N.
    pub fn compliance(&self) -> f64 {
        match *self {
            Self::Bilateral { compliance }
            | Self::Unilateral { compliance }
            | Self::Bounded { compliance, .. } => compliance,
            Self::Frictional { .. } | Self::Rolling { .. } => 0.0,
        }
    }

    /// The least and the greatest impulse of the first row; `None` for a contact.
    pub fn bounds(&self) -> Option<(f64, f64)> {
        match self.set() {
            Set::Interval { low, high } => Some((low, high)),
            Set::Cylinder { half_length, .. } => Some((-half_length, half_length)),
            Set::Cone { .. } => None,
        }
    }

    /// The allowed impulse that is nearest to `impulse`.
    pub fn project(&self, impulse: DVec3) -> DVec3 {
        self.set().project(impulse)
    }

    pub(crate) fn set(&self) -> Set {
        let (low, high) = match *self {
            Self::Bilateral { .. } => (f64::NEG_INFINITY, f64::INFINITY),
            Self::Unilateral { .. } => (0.0, f64::INFINITY),
            Self::Bounded { low, high, .. } => (low, high),
            Self::Rolling {
                twisting: half_length,
                rolling: radius,
            } => {
                return Set::Cylinder {
                    half_length,
                    radius,
                };
            }
            Self::Frictional { friction } => return Set::Cone { friction },
        };
        Set::Interval { low, high }
    }

    /// One in each of the block's rows, zero in its padding.
    pub(crate) fn mask(&self) -> DVec3 {
        match self.rows() {
            3 => DVec3::ONE,
            _ => DVec3::X,
        }
    }

    /// De Saxcé's shift. With it, a solution of the convex problem obeys Coulomb's law.
    pub(crate) fn shifted(&self, velocity: DVec3) -> DVec3 {
        match self {
            Self::Frictional { friction } => {
                velocity + DVec3::X * friction * velocity.yz().length()
            }
            _ => velocity,
        }
    }

    pub(crate) fn check(&self, index: usize) -> Result<()> {
        let is_size = |value: f64| value >= 0.0 && value.is_finite();
        let (sound, help) = match self.set() {
            Set::Cone { friction } => (is_size(friction), "friction must be finite and at least 0"),
            Set::Cylinder {
                half_length,
                radius,
            } => (
                half_length >= 0.0 && is_size(radius),
                "the limits must be at least 0, and that of rolling finite",
            ),
            Set::Interval { low, high } => (
                low <= high
                    && low < f64::INFINITY
                    && high > f64::NEG_INFINITY
                    && is_size(self.compliance()),
                "the bounds must enclose a finite impulse, and the compliance be finite and at least 0",
            ),
        };
        if sound {
            Ok(())
        } else {
            Err(Error::new(format!("block {index} is {self:?}"), help))
        }
    }
}

impl Set {
    pub fn project(self, impulse: DVec3) -> DVec3 {
        match self {
            Self::Interval { low, high } => {
                // Unlike `max` and `min`, this lets a NaN through to be noticed.
                let x = match impulse.x {
                    x if x < low => low,
                    x if x > high => high,
                    x => x,
                };
                DVec3::new(x, 0.0, 0.0)
            }
            Self::Cylinder {
                half_length,
                radius,
            } => {
                let (low, high) = (-half_length, half_length);
                let across = impulse.with_x(0.0).clamp_length_max(radius);
                Self::Interval { low, high }.project(impulse) + across
            }
            Self::Cone { friction } => {
                // In this order the cases cover μ = 0 and never divide by zero.
                let tangential = impulse.yz().length();
                if friction * tangential <= -impulse.x {
                    DVec3::ZERO
                } else if tangential <= friction * impulse.x {
                    impulse
                } else {
                    let normal = (impulse.x + friction * tangential) / (1.0 + friction * friction);
                    (impulse * (friction * normal / tangential)).with_x(normal)
                }
            }
        }
    }
}
