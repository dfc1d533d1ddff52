//! The shapes and rotations of a frame's convex grains.

use std::collections::BTreeMap;

use glam::{Quat, Vec3};

/// The triangles of a shape, for a radius of 1.
pub(crate) type Surface = Vec<[Vec3; 3]>;

/// Empty in a frame without convex grains.
#[derive(Default)]
pub(crate) struct Solids {
    /// By the index of the shape.
    pub surfaces: BTreeMap<i32, Surface>,
    /// For each sphere of the frame its shape or −1, and its rotation.
    pub poses: Vec<(i32, Quat)>,
}

impl Solids {
    /// The surface and the rotation of the grain at this place in the frame, if it is convex.
    pub fn of(&self, place: usize) -> Option<(&Surface, Quat)> {
        let &(shape, rotation) = self.poses.get(place)?;
        Some((self.surfaces.get(&shape)?, rotation))
    }
}
