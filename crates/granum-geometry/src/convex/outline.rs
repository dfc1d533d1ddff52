//! The corners of a solid, as they are seen along the normal of a contact.

use glam::{DMat3, DVec3, Vec3, Vec4};

use super::solid::{Four, MAX_VERTICES, PlacedSolid};

/// The corners of a solid, coordinate by coordinate.
#[derive(Debug)]
pub(super) struct Outline([[f32; MAX_VERTICES]; 3]);

impl Default for Outline {
    fn default() -> Self {
        Self([[0.0; MAX_VERTICES]; 3])
    }
}

impl Outline {
    #[inline(always)]
    pub fn corner(&self, number: u8) -> Vec3 {
        let number = usize::from(number) % MAX_VERTICES;
        Vec3::new(self.0[0][number], self.0[1][number], self.0[2][number])
    }
}

impl PlacedSolid<'_> {
    /// Puts its corners towards `direction` into `outline`, from an `origin` and in the axes of the columns of
    /// `frame`. Returns a bit for each that lies less than `depth` short of the origin.
    #[inline(always)]
    pub(super) fn draw(
        &self,
        direction: DVec3,
        (origin, frame): (DVec3, &DMat3),
        depth: f64,
        outline: &mut Outline,
    ) -> u64 {
        let turn = (self.axes.transpose() * *frame * self.size).as_mat3();
        let (center, solid) = (
            frame.transpose_mul_vec3(self.center - origin).as_vec3(),
            self.solid,
        );
        let (side, mut near) = (direction.dot(frame.z_axis) as f32, 0);
        let mut add = |first: usize, four: &Four| {
            for (axis, column) in outline.0.iter_mut().enumerate() {
                (four.dot(turn.col(axis)) + center[axis]).write_to_slice(&mut column[first..]);
            }
            let heights = side * Vec4::from_slice(&outline.0[2][first..]);
            near |= u64::from(heights.cmpge(Vec4::splat(-depth as f32)).bitmask()) << first;
        };
        let count = solid.vertices.len();
        for first in (0..count).step_by(4) {
            match solid.vertex_lanes.get(first / 4) {
                Some(four) => add(first, four),
                None => add(
                    first,
                    &Four::of(count - first, |n| {
                        solid
                            .corner(first + n, self.in_own_axes(direction))
                            .as_vec3()
                    }),
                ),
            }
        }
        near & (u64::MAX >> (64 - count))
    }
}
