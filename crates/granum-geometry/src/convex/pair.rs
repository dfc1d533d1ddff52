//! The contacts of two convex grains. Twin of `shaders/convex/pair.wgsl`.
//!
//! All have the normal along which the two are farthest apart. Seen along it, the height of one grain
//! over the other is convex, and has its corners where a vertex lies over a face or two edges cross.

use glam::{DMat3, DVec3, Vec3, Vec4};

use super::distance::{Separation, separation};
use super::selection::{
    ADVANCES, ContactPatch, ExpectedMotion, MAX_PAIR_POINTS, SHORT_ADVANCE, SIDE_PLAY,
};
use super::solid::{Four, PlacedSolid, SolidKind};
use crate::narrow_phase::ContactPoint;

/// A face whose normal has a lower cosine with a direction lies along it, and nothing is over it.
pub const FACING: f64 = 0.1;
/// A point lies over a round side if the side's normal under it has at least this cosine with the contact's.
pub const ON_RIDGE: f64 = 0.99;

impl PlacedSolid<'_> {
    /// The height of a `point` over the surface, along the unit vector `up`. None if it lies beside it.
    pub(super) fn height_of(&self, point: DVec3, up: DVec3) -> Option<f64> {
        let (solid, up) = (self.solid, self.in_own_axes(up));
        let point = self.in_own_axes(point - self.center) * self.size.recip();
        if solid.kind == SolidKind::Polytope {
            let (point, up, facing) = (point.as_vec3(), up.as_vec3(), Vec4::splat(FACING as f32));
            let heights = solid.face_lanes.iter().map(|(normals, heights)| {
                let cosines = normals.dot(up);
                Vec4::select(
                    cosines.cmpgt(facing),
                    (normals.dot(point) - heights) / cosines,
                    Vec4::MIN,
                )
            });
            let height = heights.fold(Vec4::MIN, Vec4::max).max_element();
            let excesses = solid
                .face_lanes
                .iter()
                .map(|(normals, heights)| normals.dot(point - height * up) - heights);
            let is_inside = excesses.fold(Vec4::MIN, Vec4::max).max_element() <= SIDE_PLAY as f32;
            return is_inside.then_some(f64::from(height) * self.size);
        }
        let half = solid.half_length();
        if solid.kind == SolidKind::Cylinder && 2.0 * up.z * up.z > 1.0 {
            let height = (point.z - half.copysign(up.z)) / up.z;
            let is_inside = (point - height * up).truncate().length() <= solid.radius + SIDE_PLAY;
            return is_inside.then_some(height * self.size);
        }
        let (away, distance) =
            (point - point.z.clamp(-half, half) * DVec3::Z).normalize_and_length();
        let is_inside = solid.kind == SolidKind::Capsule || point.z.abs() <= half + SIDE_PLAY;
        (is_inside && away.dot(up) > ON_RIDGE).then_some((distance - solid.radius) * self.size)
    }
}

/// The places of the set bits.
fn ones(mut bits: u64) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as u8);
        bits &= bits.wrapping_sub(1);
        place
    })
}

/// Writes into `list` those of the `edges` that end at one of the `near` vertices.
#[inline(always)]
fn list_near(edges: &[[u8; 2]], near: u64, list: &mut Vec<[u8; 2]>) {
    list.resize(edges.len(), [0; 2]);
    let mut count = 0;
    // About a third are near, so no branch depends on that.
    for &ends in edges {
        list[count] = ends;
        count += ((near >> ends[0] | near >> ends[1]) & 1) as usize;
    }
    list.truncate(count);
}

impl ContactPatch {
    /// Finds the contacts of the first of two solids with the second, from a `guess` at their separation.
    /// Returns the one at the start of the step.
    pub fn find_pair(
        &mut self,
        [first, second]: [&PlacedSolid<'_>; 2],
        guess: &Separation,
        expected: &ExpectedMotion,
    ) -> Separation {
        self.points.clear();
        self.advance = DVec3::ZERO;
        let start = separation([first, second], guess, expected.margin);
        if start.gap > expected.margin {
            return start;
        }
        // The normal is that of the first touch, or a grain that would miss a corner is deflected by it.
        let (size, mut near) = (first.size.min(second.size), start);
        for _ in 0..ADVANCES {
            let share = expected.until_touch(near.normal, near.gap - self.advance.dot(near.normal));
            if share == 1.0
                || (share * expected.travel).distance(self.advance) < SHORT_ADVANCE * size
            {
                break;
            }
            self.advance = share * expected.travel;
            near = separation([&first.moved(self.advance), second], &near, f64::MAX);
        }
        let first = first.moved(self.advance);
        let turn =
            expected.turn_with_blow(near.normal, near.gap - self.advance.dot(near.normal), size);
        if !first.solid.is_ball() && !second.solid.is_ball() {
            let band =
                (2.0 * turn * first.reach().min(second.reach())).min(expected.margin - near.gap);
            self.add_corners([&first, second], &near, band);
        }
        // Between parallel faces the nearest point is arbitrary, so it serves only if needed.
        if self
            .points
            .iter()
            .all(|own| own.gap > near.gap + expected.tolerance / 2.0 * size)
        {
            self.points.push(ContactPoint {
                point: near.point,
                normal: near.normal,
                gap: near.gap,
            });
        }
        self.select(
            &ExpectedMotion { turn, ..*expected },
            first.center,
            size,
            MAX_PAIR_POINTS,
        );
        start
    }

    /// Adds the corners of the height of one solid over the other that lie within a `band` above the least.
    fn add_corners(
        &mut self,
        [first, second]: [&PlacedSolid<'_>; 2],
        near: &Separation,
        band: f64,
    ) {
        let (normal, (across, aside)) = (near.normal, near.normal.any_orthonormal_pair());
        let (frame, [upper, lower]) = (DMat3::from_cols(across, aside, normal), &mut self.outlines);
        let own = first.draw(-normal, (near.point, &frame), band, upper);
        let others = second.draw(normal, (near.point, &frame), near.gap + band, lower);
        let place = |corner: Vec3| near.point + frame * corner.as_dvec3();
        let mut add = |point: DVec3, gap: f64| {
            if gap <= near.gap + band {
                self.points.push(ContactPoint { point, normal, gap });
            }
        };
        let facing = |solid: PlacedSolid<'_>, near: u64| match solid.facing_vertex(2, normal) == 2 {
            true => ones(near),
            // Only the first two, which are a cylinder's farthest points.
            false => ones(near & 0b11),
        };
        for point in facing(*first, own).map(|number| place(upper.corner(number))) {
            second
                .height_of(point, normal)
                .into_iter()
                .for_each(|gap| add(point, gap));
        }
        for point in facing(*second, others).map(|number| place(lower.corner(number))) {
            first
                .height_of(point, -normal)
                .into_iter()
                .for_each(|gap| add(point + gap * normal, gap));
        }

        let [own_edges, other_edges] = &mut self.near_edges;
        list_near(&first.solid.edges, own, own_edges);
        list_near(&second.solid.edges, others, other_edges);
        for four in other_edges.chunks(4) {
            let [Four([x, y, z]), Four(ends)] =
                [0, 1].map(|end| Four::of(four.len(), |n| lower.corner(four[n][end])));
            let (along_x, along_y, along_z) = (ends[0] - x, ends[1] - y, ends[2] - z);
            for &[from, to] in &*own_edges {
                let (start, along) = (upper.corner(from), upper.corner(to) - upper.corner(from));
                let (offset_x, offset_y) = (x - start.x, y - start.y);
                // Parallel edges give no number, and fail the comparisons.
                let scale = (along.x * along_y - along.y * along_x).recip();
                let share = (offset_x * along_y - offset_y * along_x) * scale;
                let other_share = (offset_x * along.y - offset_y * along.x) * scale;
                let gaps = start.z + share * along.z - z - other_share * along_z;
                let is_within = |share: Vec4| share.cmpgt(Vec4::ZERO) & share.cmplt(Vec4::ONE);
                let crosses = is_within(share)
                    & is_within(other_share)
                    & gaps.cmple(Vec4::splat((near.gap + band) as f32));
                for lane in
                    ones((crosses.bitmask() & ((1 << four.len()) - 1)).into()).map(usize::from)
                {
                    // Of nearly parallel edges, rounding may put the crossing anywhere.
                    add(
                        place(start + share[lane] * along),
                        f64::from(gaps[lane]).max(near.gap),
                    );
                }
            }
        }
    }
}
