//! A hierarchy of oriented boxes over triangles.
//!
//! Oriented boxes hug a smooth surface ever closer, so one contact shields whole branches, and the
//! cost of a query grows only with the logarithm of the triangles. No adjacency or winding is used.

use glam::{DVec2, DVec3};

use super::touches::Shields;
use super::{Nearest, from_segment};

/// Marks a [`Node::link`] that is a triangle's number.
pub const LEAF: u32 = 1 << 31;

/// A box or a triangle, in axes of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node {
    /// A box's centre, or the start of a triangle's longest edge.
    pub origin: DVec3,
    /// A triangle's are along that edge, towards its apex, and across it.
    pub axes: [DVec3; 3],
    /// A box's half extents; or that edge's length and the apex's two coordinates.
    pub size: DVec3,
    /// A box's second child, the first being the next node; or `LEAF` plus a triangle's number.
    pub link: u32,
}

/// The nodes, depth first.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree(Vec<Node>);

type Numbered = ([DVec3; 3], u32);

impl Tree {
    /// Triangles are numbered in the order given. They may be slivers, or have no area at all.
    pub fn new(triangles: impl IntoIterator<Item = [DVec3; 3]>) -> Self {
        let mut triangles: Vec<Numbered> = triangles.into_iter().zip(0..).collect();
        let mut tree = Self(Vec::with_capacity(2 * triangles.len()));
        if !triangles.is_empty() {
            tree.grow(&mut triangles);
        }
        tree
    }

    /// The nodes, depth first.
    pub fn nodes(&self) -> &[Node] {
        &self.0
    }

    /// How many triangles it holds.
    pub fn triangles(&self) -> usize {
        self.0.len().div_ceil(2)
    }

    fn grow(&mut self, triangles: &mut [Numbered]) {
        if let [(corners, number)] = *triangles {
            return self.0.push(Node::triangle(corners, number));
        }
        let (index, node) = (self.0.len(), Node::around(triangles));
        self.0.push(node);
        let (first, second) = halve(triangles, node.axes);
        self.grow(first);
        self.0[index].link = self.0.len() as u32;
        self.grow(second);
    }

    pub(super) fn nearest_exposed(
        &self,
        point: DVec3,
        within: f64,
        shields: &Shields<'_>,
    ) -> Option<Nearest> {
        let (mut best, mut within2) = (None, within * within);
        // Halving keeps the depth under 32. The nearer child is on top.
        let mut stack = [(0, self.0.first()?.away(point).length_squared()); 32];
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let (index, distance2) = stack[depth];
            let node = &self.0[index as usize];
            if distance2 >= within2 {
                continue;
            }
            if node.link >= LEAF {
                let nearest = node.nearest(point);
                if !shields.hide_triangle(point - node.origin, node, &nearest) {
                    (best, within2) = (Some(nearest), distance2);
                }
            } else if !shields.hide_box(point - node.origin, node, distance2) {
                let [a, b] = [index + 1, node.link]
                    .map(|child| (child, self.0[child as usize].away(point).length_squared()));
                stack[depth..depth + 2].copy_from_slice(&if a.1 <= b.1 { [b, a] } else { [a, b] });
                depth += 2;
            }
        }
        best
    }
}

/// Splits at the median of the centres, along the axis on which they spread most.
/// A few triangles are split where the parts have the least surface, which keeps a box's sides apart.
fn halve(triangles: &mut [Numbered], axes: [DVec3; 3]) -> (&mut [Numbered], &mut [Numbered]) {
    let height = |(corners, _): &Numbered, axis: DVec3| corners.iter().sum::<DVec3>().dot(axis);
    let sort = |triangles: &mut [Numbered], axis| {
        triangles.sort_by(|a, b| height(a, axis).total_cmp(&height(b, axis)))
    };
    if triangles.len() <= 12
        && triangles
            .iter()
            .any(|(corners, _)| area_vector(corners).normalize_or_zero().dot(axes[2]).abs() < 0.5)
    {
        let cuts = axes.into_iter().flat_map(|axis| {
            sort(triangles, axis);
            let cost = |part: &[Numbered]| {
                (Node::around(part).size.element_product() + f64::MIN_POSITIVE) * part.len() as f64
            };
            let costs = (1..triangles.len())
                .map(|cut| (cost(&triangles[..cut]) + cost(&triangles[cut..]), axis, cut));
            costs.collect::<Vec<_>>()
        });
        if let Some((_, axis, cut)) = cuts.min_by(|a, b| a.0.total_cmp(&b.0)) {
            sort(triangles, axis);
            return triangles.split_at_mut(cut);
        }
    }
    let spread = |axis| {
        let heights = triangles.iter().map(|triangle| height(triangle, axis));
        heights.clone().fold(f64::MIN, f64::max) - heights.fold(f64::MAX, f64::min)
    };
    let axis = axes[DVec3::from(axes.map(spread)).max_position()];
    let middle = triangles.len() / 2;
    triangles.select_nth_unstable_by(middle, |a, b| height(a, axis).total_cmp(&height(b, axis)));
    triangles.split_at_mut(middle)
}

fn area_vector([a, b, c]: &[DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

impl Node {
    fn triangle(mut corners: [DVec3; 3], number: u32) -> Self {
        let lengths = [0, 1, 2].map(|i| corners[i].distance_squared(corners[(i + 1) % 3]));
        corners.rotate_left(DVec3::from(lengths).max_position());
        let (edge, apex) = (corners[1] - corners[0], corners[2] - corners[0]);
        let along = edge.normalize_or(DVec3::X);
        // The second rejection mends the rounding that a sliver magnifies.
        let inward = apex
            .reject_from_normalized(along)
            .normalize_or_zero()
            .reject_from_normalized(along);
        let inward = if inward.length() > 0.5 {
            inward.normalize()
        } else {
            along.any_orthonormal_vector()
        };
        Self {
            origin: corners[0],
            axes: [along, inward, along.cross(inward)],
            size: DVec3::new(edge.length(), apex.dot(along), apex.dot(inward).max(0.0)),
            link: LEAF + number,
        }
    }

    /// A box that is thin along the triangles' mean normal, and long where they are.
    fn around(triangles: &[Numbered]) -> Self {
        let areas = triangles.iter().map(|(corners, _)| area_vector(corners));
        let largest = areas
            .clone()
            .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let largest = largest.unwrap_or_default().normalize_or(DVec3::Z);
        let aligned = areas.filter(|area| area.dot(largest).abs() > 0.5 * area.length());
        let across = aligned
            .map(|area| area * area.dot(largest).signum())
            .sum::<DVec3>()
            .normalize_or(largest);

        let (u, v) = across.any_orthonormal_pair();
        let origin = triangles[0].0[0];
        let corners = || {
            triangles
                .iter()
                .flat_map(|(corners, _)| corners)
                .map(|corner| corner - origin)
        };
        let mean = corners().sum::<DVec3>() / (3 * triangles.len()) as f64;
        let flat =
            corners().map(|corner| DVec2::new((corner - mean).dot(u), (corner - mean).dot(v)));
        // Squaring as complex numbers doubles each angle, so that opposite directions agree.
        let principal =
            DVec2::from_angle(flat.map(|p| p.rotate(p)).sum::<DVec2>().to_angle() / 2.0);

        let boxes = [u, principal.x * u + principal.y * v].map(|along| {
            let axes = [along, across.cross(along), across];
            let seen = corners().map(|corner| DVec3::from(axes.map(|axis| axis.dot(corner))));
            let (low, high) = seen.fold((DVec3::MAX, DVec3::MIN), |(low, high), p| {
                (low.min(p), high.max(p))
            });
            let middle = (low + high) / 2.0;
            let origin = origin + middle.x * axes[0] + middle.y * axes[1] + middle.z * axes[2];
            Self {
                origin,
                axes,
                size: (high - low) / 2.0,
                link: 0,
            }
        });
        boxes[usize::from(boxes[1].size.x * boxes[1].size.y < boxes[0].size.x * boxes[0].size.y)]
    }

    /// From the node's nearest point to `point`, in the node's axes.
    #[inline]
    fn away(&self, point: DVec3) -> DVec3 {
        let seen = DVec3::from(self.axes.map(|axis| axis.dot(point - self.origin)));
        if self.link < LEAF {
            return (seen.abs() - self.size).max(DVec3::ZERO);
        }
        let (flat, end, apex) = (
            seen.truncate(),
            DVec2::new(self.size.x, 0.0),
            DVec2::new(self.size.y, self.size.z),
        );
        // The angles at the longest edge are acute, so one edge is always the nearest.
        let beyond = if flat.y <= 0.0 {
            from_segment(flat, DVec2::ZERO, end)
        } else if apex.perp_dot(flat) <= 0.0
            && (apex - end).perp_dot(flat - end) >= 0.0
            && flat.y <= apex.y
        {
            DVec2::ZERO
        } else if flat.x < apex.x {
            from_segment(flat, DVec2::ZERO, apex)
        } else {
            from_segment(flat, end, apex)
        };
        beyond.extend(seen.z)
    }

    fn nearest(&self, point: DVec3) -> Nearest {
        let away = self.away(point);
        let normal = away.normalize_or(DVec3::Z);
        Nearest {
            normal: normal.x * self.axes[0] + normal.y * self.axes[1] + normal.z * self.axes[2],
            distance: away.length(),
            triangle: self.link - LEAF,
        }
    }
}
