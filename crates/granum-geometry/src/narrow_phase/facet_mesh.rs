//! Triangles with two sides, which know their neighbours.

use std::f64::consts::{PI, TAU};

use glam::{DAffine3, DMat3, DVec2, DVec3};
use granum_base::{NONE, POSITION_RANGE};

use super::boxes::OrientedBox;
use super::points::{highest, weld};
use crate::{LEAF, Tree};

/// The fewest and the most segments of a circle.
const SEGMENTS: [f64; 2] = [64.0, 4096.0];
/// The most by which a ring of a flat plate exceeds the one within it, which limits slivers.
const RING_GROWTH: f64 = 16.0;

#[derive(Debug)]
pub struct FacetMesh {
    pub vertices: Vec<DVec3>,
    pub facets: Vec<[u32; 3]>,
    /// Per facet and edge, the far vertex of a facet across that edge, or `NONE` at a rim.
    pub opposite_vertices: Vec<[u32; 3]>,
    /// Every edge in both directions, sorted.
    pub half_edges: Vec<[u32; 2]>,
    tree: Tree,
}

impl FacetMesh {
    /// Triangles are neighbours where they share corners exactly. Those of no area are left out.
    pub fn new(triangles: impl Iterator<Item = [DVec3; 3]>) -> Self {
        let has_area = |[a, b, c]: &[DVec3; 3]| {
            (b - a).cross(c - a).length() > 1e-12 * (b - a).length() * (c - a).length()
        };
        let (vertices, mut facets) = weld(triangles.filter(has_area));
        facets.iter_mut().for_each(|facet| facet.sort_unstable());
        facets.sort_unstable();
        facets.dedup();

        let mut edges = Vec::with_capacity(3 * facets.len());
        for (&[a, b, c], facet) in facets.iter().zip(0u32..) {
            edges.extend([
                ([a, b], facet, 0, c),
                ([b, c], facet, 1, a),
                ([a, c], facet, 2, b),
            ]);
        }
        edges.sort_unstable();
        let (mut opposite_vertices, mut half_edges) = (vec![[NONE; 3]; facets.len()], Vec::new());
        for shared in edges.chunk_by(|a, b| a.0 == b.0) {
            let [from, to] = shared[0].0;
            half_edges.extend([[from, to], [to, from]]);
            if shared.len() > 1 {
                for (&(_, facet, edge, _), next) in shared.iter().zip(shared.iter().cycle().skip(1))
                {
                    opposite_vertices[facet as usize][edge] = next.3;
                }
            }
        }
        half_edges.sort_unstable();
        Self {
            tree: Tree::new(facets.iter().map(|f| f.map(|v| vertices[v as usize]))),
            vertices,
            facets,
            opposite_vertices,
            half_edges,
        }
    }

    /// A line turned about z, whose facets stray from it by about `tolerance`.
    /// An endless plate ends at infinity.
    pub fn revolved(profile: &[DVec2], tolerance: f64) -> Self {
        let radii = profile.iter().map(|corner| corner.x);
        let widest = radii.filter(|x| x.is_finite()).fold(0.0, f64::max);
        let segments = (PI * (widest / (2.0 * tolerance)).sqrt()).clamp(SEGMENTS[0], SEGMENTS[1]);
        let segments = (segments as usize).next_multiple_of(4);
        let mut rings: Vec<DVec2> = Vec::new();
        for &corner in profile {
            let radius = corner.x.min(POSITION_RANGE.max(2.0 * widest));
            while let Some(&last) = rings.last()
                && last.y == corner.y
                && last.x * RING_GROWTH < radius / 2.0
            {
                rings.push(last.with_x(last.x * RING_GROWTH));
            }
            rings.push(corner.with_x(radius));
        }
        let point = |ring: DVec2, segment: usize| {
            let angle = TAU * (segment % segments) as f64 / segments as f64;
            (ring.x * DVec2::from_angle(angle)).extend(ring.y)
        };
        let quads = rings.windows(2).flat_map(|pair| {
            (0..segments)
                .map(|n| [(0, n), (0, n + 1), (1, n + 1), (1, n)].map(|(r, n)| point(pair[r], n)))
        });
        Self::new(quads.flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]))
    }

    pub fn corners(&self, facet: u32) -> [DVec3; 3] {
        self.facets[facet as usize].map(|vertex| self.vertices[vertex as usize])
    }

    /// The direction in which the sheet rises most steeply along `up`, from a point of a facet.
    /// A point within `near` of a corner or an edge counts as on it.
    pub fn steepest(&self, facet: u32, point: DVec3, up: DVec3, near: f64) -> Option<DVec3> {
        let (numbers, corners) = (self.facets[facet as usize], self.corners(facet));
        let rise = |direction: &DVec3| direction.dot(up);
        if let Some(corner) = (0..3).find(|&n| corners[n].distance_squared(point) < near * near) {
            let vertex = numbers[corner];
            let first = self.half_edges.partition_point(|&[from, _]| from < vertex);
            let edges = (self.half_edges[first..].iter()).take_while(|&&[from, _]| from == vertex);
            let ways = edges.map(|&[_, to]| self.vertices[to as usize] - corners[corner]);
            return highest(ways.map(DVec3::normalize_or_zero), rise);
        }
        let across = (0..3).filter_map(|edge| {
            let opposite = self.opposite_vertices[facet as usize][edge];
            let opposite = self.vertices.get(opposite as usize)?;
            let (start, end) = (corners[edge], corners[(edge + 1) % 3]);
            let aside = |point: DVec3| (point - start).reject_from(end - start);
            (aside(point).length_squared() < near * near).then(|| aside(*opposite))
        });
        let own = corners.into_iter().map(|corner| corner - point);
        highest(own.chain(across).map(DVec3::normalize_or_zero), rise)
    }

    /// Visits the facets all of whose enclosing boxes pass `is_near`.
    pub fn search(&self, is_near: &impl Fn(&OrientedBox) -> bool, visit: &mut impl FnMut(u32)) {
        if !self.facets.is_empty() {
            self.search_from(0, is_near, visit);
        }
    }

    fn search_from(
        &self,
        node: usize,
        is_near: &impl Fn(&OrientedBox) -> bool,
        visit: &mut impl FnMut(u32),
    ) {
        if !is_near(&self.bounds(node)) {
            return;
        }
        let Some([first, second]) = self.children(node) else {
            return visit(self.facet(node));
        };
        self.search_from(first, is_near, visit);
        self.search_from(second, is_near, visit);
    }

    /// The pairs of facets that may be within `margin`. `frame` leads from the other's axes here.
    pub fn near_facets(&self, other: &Self, frame: &DAffine3, margin: f64) -> Vec<[u32; 2]> {
        let (mut pairs, mut open) = (Vec::new(), Vec::new());
        if !self.facets.is_empty() && !other.facets.is_empty() {
            open.push([0, 0]);
        }
        while let Some([here, there]) = open.pop() {
            let boxes = [self.bounds(here), other.bounds(there).placed(frame)];
            if !boxes[0].is_near(&boxes[1], margin) {
                continue;
            }
            let is_larger = boxes[0].half.max_element() > boxes[1].half.max_element();
            match (self.children(here), other.children(there)) {
                (None, None) => pairs.push([self.facet(here), other.facet(there)]),
                (Some(own), others) if is_larger || others.is_none() => {
                    open.extend(own.map(|n| [n, there]))
                }
                (_, others) => open.extend(others.into_iter().flatten().map(|n| [here, n])),
            }
        }
        pairs
    }

    /// The boxes of its tree, each followed by those within it. There are none without facets.
    pub fn nodes(&self) -> usize {
        (2 * self.facets.len()).saturating_sub(1)
    }

    /// None for a leaf.
    pub fn children(&self, node: usize) -> Option<[usize; 2]> {
        let link = self.tree.nodes()[node].link;
        (link < LEAF).then_some([node + 1, link as usize])
    }

    pub fn facet(&self, leaf: usize) -> u32 {
        self.tree.nodes()[leaf].link - LEAF
    }

    pub fn bounds(&self, node: usize) -> OrientedBox {
        let node = &self.tree.nodes()[node];
        let axes = DMat3::from_cols(node.axes[0], node.axes[1], node.axes[2]);
        let (mut center, mut half) = (node.origin, node.size);
        if node.link >= LEAF {
            half = DVec3::new(node.size.x, node.size.z, 0.0) / 2.0;
            center += axes * half;
        }
        OrientedBox { center, axes, half }
    }
}
