//! A hierarchy of oriented boxes over triangles.
//!
//! Oriented boxes hug a smooth surface ever closer, so one contact shields whole branches, and the
//! cost of a query grows only with the logarithm of the triangles. No adjacency or winding is used.

use glam::DVec3;

use super::bin::Bin;
use super::known_planes::KnownPlanes;
use super::nearest::Nearest;
use super::node::{LEAF, Node, NumberedTriangle};
use crate::mesh::area_vector;

/// Triangles, ordered for searches.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    nodes: Vec<Node>,
    /// The closed form, if the triangles are those of a bin.
    pub(super) bin: Option<Box<Bin>>,
}

/// The greatest depth of a leaf. The stacks of the searches, here and in WGSL, have this size.
const DEPTH: u32 = 32;

impl Tree {
    /// Triangles are numbered in the order given. They may be slivers, or have no area at all.
    pub fn new(triangles: impl IntoIterator<Item = [DVec3; 3]>) -> Self {
        let mut triangles: Vec<NumberedTriangle> = triangles.into_iter().zip(0..).collect();
        let mut tree = Self {
            nodes: Vec::with_capacity(2 * triangles.len()),
            bin: None,
        };
        if !triangles.is_empty() {
            let root = Node::around(&triangles);
            tree.grow(&mut triangles, root, DEPTH - 1);
        }
        tree
    }

    /// The nodes, depth first.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// How many triangles it holds.
    pub fn triangles(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// Adds `node`, the box around `triangles`, and at most `levels` below it.
    fn grow(&mut self, triangles: &mut [NumberedTriangle], node: Node, levels: u32) {
        if let [(corners, number)] = *triangles {
            return self.nodes.push(Node::triangle(corners, number));
        }
        let index = self.nodes.len();
        self.nodes.push(node);
        let (cut, boxes) = divide(triangles, &node, levels);
        let (first, second) = triangles.split_at_mut(cut);
        self.grow(first, boxes[0], levels - 1);
        self.nodes[index].link = self.nodes.len() as u32;
        self.grow(second, boxes[1], levels - 1);
    }

    /// Calls `visit` with each node closer than the root of `within2`, nearer ones first, and with
    /// its squared distance. It may lower `within2`, and says whether to go on below a box.
    #[inline(always)]
    fn descend(
        &self,
        point: DVec3,
        mut within2: f64,
        mut visit: impl FnMut(&Node, f64, &mut f64) -> bool,
    ) {
        let Some(root) = self.nodes.first() else {
            return;
        };
        let (mut stack, mut depth) = ([(0, 0.0); DEPTH as usize], 0);
        let (mut index, mut distance2) = (0, root.away(point).length_squared());
        loop {
            let node = &self.nodes[index as usize];
            if distance2 < within2 && visit(node, distance2, &mut within2) && node.link < LEAF {
                let first = (
                    index + 1,
                    self.nodes[index as usize + 1].away(point).length_squared(),
                );
                let second = (
                    node.link,
                    self.nodes[node.link as usize].away(point).length_squared(),
                );
                let farther;
                ((index, distance2), farther) = if first.1 <= second.1 {
                    (first, second)
                } else {
                    (second, first)
                };
                stack[depth] = farther;
                depth += usize::from(farther.1 < within2);
            } else if depth > 0 {
                depth -= 1;
                (index, distance2) = stack[depth];
            } else {
                return;
            }
        }
    }

    pub(super) fn nearest_exposed(
        &self,
        point: DVec3,
        within: f64,
        known: &KnownPlanes<'_>,
    ) -> Option<Nearest> {
        let mut best = None;
        self.descend(point, within * within, |node, distance2, within2| {
            if node.link < LEAF {
                return !known.hide_box(point - node.origin, node, distance2);
            }
            if known.hide_triangle(point - node.origin, node, distance2) {
                return false;
            }
            let nearest = node.nearest(point);
            if !known.hide_in_part(&nearest) {
                // The triangles of one plane tie, and rounding must not send the search through all.
                (best, *within2) = (Some(nearest), distance2 * (1.0 - 1e-12));
            }
            false
        });
        best
    }

    /// False only if no triangle is within this distance. Small boxes are not opened.
    pub(super) fn may_reach(&self, point: DVec3, within: f64) -> bool {
        let mut found = false;
        self.descend(point, within * within, |node, _, within2| {
            if node.link >= LEAF || node.size.y.min(node.size.x) + node.size.z < within / 4.0 {
                (found, *within2) = (true, 0.0);
            }
            true
        });
        found
    }
}

/// Orders the triangles into two parts, and returns the length of the first and the box of each.
///
/// A smooth patch is halved. Where sheets meet at an angle, as a drum's shell and ends do, other
/// cuts are tried too, since a box that holds parts of two is mostly empty.
fn divide(triangles: &mut [NumberedTriangle], node: &Node, levels: u32) -> (usize, [Node; 2]) {
    let height = |(corners, _): &NumberedTriangle, axis: DVec3| {
        corners.iter().sum::<DVec3>().dot(axis) / 3.0
    };
    let facing = |(corners, _): &NumberedTriangle| {
        let normal = area_vector(corners).normalize_or(node.axes[2]);
        normal.dot(node.axes[2]).abs()
    };
    let spreads = node.axes.map(|axis| {
        let heights = triangles.iter().map(|triangle| height(triangle, axis));
        heights.clone().fold(f64::MIN, f64::max) - heights.fold(f64::MAX, f64::min)
    });
    let axis = node.axes[DVec3::from(spreads).max_position()];
    let middle = triangles.len() / 2;
    triangles.select_nth_unstable_by(middle, |a, b| height(a, axis).total_cmp(&height(b, axis)));
    let boxes = |first: &[NumberedTriangle], second: &[NumberedTriangle]| {
        [Node::around(first), Node::around(second)]
    };
    let mut best = (middle, boxes(&triangles[..middle], &triangles[middle..]));
    let is_smooth = node.size.z < 0.05 * node.size.x.min(node.size.y);
    if is_smooth || triangles.len().next_power_of_two().ilog2() >= levels {
        return best;
    }

    let (margin, count) = (0.01 * node.size.max_element(), triangles.len());
    let cost = |(cut, [first, second]): &(usize, [Node; 2])| {
        (first.size + margin).element_product() * *cut as f64
            + (second.size + margin).element_product() * (count - cut) as f64
    };
    for rule in 0..4 {
        let is_first = |triangle: &&NumberedTriangle| match node.axes.get(rule) {
            Some(&axis) => height(triangle, axis) < node.origin.dot(axis),
            None => facing(triangle) > 0.5,
        };
        let (first, second): (Vec<_>, Vec<_>) = triangles.iter().partition(is_first);
        if !first.is_empty() && !second.is_empty() {
            let rival = (first.len(), boxes(&first, &second));
            if cost(&rival) < cost(&best) {
                triangles.copy_from_slice(&[first, second].concat());
                best = rival;
            }
        }
    }
    best
}
