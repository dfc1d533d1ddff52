//! The velocity of a belt's surface. Twin of `belt_velocity` in `shaders/walls/frames.wgsl`.

use glam::{DQuat, DVec3};
use granum_base::stored;

use crate::{Mesh, Shape};

/// The sine of the angle within which a normal counts as along the belt, or as level.
pub const BELT_PLAY: f64 = 1e-3;
/// A mesh has a pulley if, along the belt, one facet's normal has a component between these two
/// values and another's exceeds both.
const PULLEY_SLANT: [f64; 2] = [0.3, 0.9];

/// A surface that runs while its wall's geometry stays.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Belt {
    /// The velocity where the surface is parallel to it.
    pub velocity: DVec3,
    /// Whether it keeps its speed where the surface bends away from `velocity`.
    pub bends: bool,
    /// If it goes round a pulley, the unit normal of its upper run; the lower one runs back.
    /// Otherwise zero.
    pub top: DVec3,
}

impl Belt {
    /// The belt of a shape. `velocity` and `up` are in the shape's axes.
    pub fn new(shape: &Shape, velocity: DVec3, up: DVec3) -> Self {
        let Some(forward) = velocity.try_normalize() else {
            return Self::default();
        };
        let upright = up.reject_from_normalized(forward);
        let (bends, top) = match *shape {
            Shape::Cylinder { axis, .. }
            | Shape::Capsule { axis, .. }
            | Shape::Drum { axis, .. } => {
                let across = axis.normalize().cross(forward);
                (true, across * across.dot(up))
            }
            Shape::Sphere { .. } => (true, upright),
            Shape::Funnel { .. } => (true, DVec3::ZERO),
            Shape::Mesh { ref mesh } | Shape::Hull { ref mesh } => (
                !is_flat(mesh),
                upright * f64::from(has_pulley(mesh, forward)),
            ),
            _ => (false, DVec3::ZERO),
        };
        Self {
            velocity,
            bends,
            top: match top.length() > BELT_PLAY {
                true => top.normalize(),
                false => DVec3::ZERO,
            },
        }
    }

    /// The same belt in other axes.
    pub fn turned(self, rotation: DQuat) -> Self {
        Self {
            velocity: rotation * self.velocity,
            top: rotation * self.top,
            ..self
        }
    }

    /// The surface's velocity where it has this normal.
    #[inline]
    pub fn velocity_at(&self, normal: DVec3) -> DVec3 {
        let along = self.velocity.reject_from_normalized(normal);
        if !self.bends {
            return along;
        }
        let speed = self.velocity.length();
        // At its ends the belt runs straight down or up.
        if along.length() <= 2.0 * BELT_PLAY * speed {
            return -self.velocity.dot(normal) * self.top;
        }
        let returns = normal.dot(self.top) < -BELT_PLAY;
        along * (if returns { -speed } else { speed } / along.length())
    }
}

fn normals(mesh: &Mesh) -> impl Iterator<Item = DVec3> {
    mesh.area_vectors().filter_map(DVec3::try_normalize)
}

fn is_flat(mesh: &Mesh) -> bool {
    let first = normals(mesh).next().unwrap_or_default();
    normals(mesh).all(|normal| normal.cross(first).length() < BELT_PLAY)
}

fn has_pulley(mesh: &Mesh, forward: DVec3) -> bool {
    let [slanted, steep] = PULLEY_SLANT;
    let slants = || normals(mesh).map(|normal| normal.dot(forward).abs());
    slants().any(|slant| slant >= steep) && slants().any(|slant| (slanted..steep).contains(&slant))
}

stored! { Belt { velocity, bends, top } }
