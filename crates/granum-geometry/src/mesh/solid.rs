//! The solid that a mesh encloses, however its faces are wound and however often they are given.

use std::cell::OnceCell;
use std::collections::HashMap;

use glam::DVec3;

use super::interior::Interior;
use super::triangles::Mesh;
use crate::bounds;

/// Corners nearer than this share of a mesh's extent are merged. STL files hold them as f32.
const WELD: f64 = 1e-6;
/// The most points of a shell that are tested for lying in another.
const SAMPLES: usize = 256;
/// Samples lie this share of the shell's extent under its surface, which may touch the other shell.
const SAMPLE_DEPTH: f64 = 1e-4;
/// A shell that fills this share of the one around it is the same surface, meshed twice.
const SAME_VOLUME: f64 = 1.0 - 1e-5;

type Triangle = [DVec3; 3];
/// The numbers of its two corners, the lower first.
type Edge = [u32; 2];

#[derive(Clone, Copy)]
struct Face {
    corners: Triangle,
    /// The numbers of the welded corners.
    vertices: [u32; 3],
    /// How often the mesh gives it.
    copies: usize,
}

/// Faces that hang together along edges which no third face has, all wound alike.
type Patch = Vec<Face>;

/// The triangles around the solid, each once and wound anticlockwise from outside. A closed surface
/// within another bounds a cavity. None if the mesh is open.
pub(crate) fn boundary(mesh: &Mesh) -> Option<Vec<Triangle>> {
    let faces = distinct_faces(mesh);
    let (closed, open): (Vec<_>, Vec<_>) =
        (patches(faces).into_iter()).partition(|patch| is_closed(patch));
    // Patches stay open where solids meet along a ring of edges. Together they may still close.
    let rest = open.concat();
    if !is_closed(&rest) {
        return None;
    }
    let surfaces = closed.into_iter().chain((!rest.is_empty()).then_some(rest));
    let mut shells: Vec<Shell> = surfaces.map(|faces| Shell::new(&faces)).collect();
    shells.sort_by(|a, b| b.volume.total_cmp(&a.volume));

    let (mut kept, mut triangles) = (Vec::<&Shell>::new(), Vec::new());
    for shell in &shells {
        let around: Vec<_> = kept.iter().filter(|outer| outer.holds(shell)).collect();
        if (around.last()).is_some_and(|outer| shell.volume > SAME_VOLUME * outer.volume) {
            continue;
        }
        let is_cavity = around.len() % 2 == 1;
        triangles.extend(shell.triangles.iter().map(|&t| flipped_if(is_cavity, t)));
        kept.push(shell);
    }
    (!triangles.is_empty()).then_some(triangles)
}

fn flipped_if<T>(flips: bool, [a, b, c]: [T; 3]) -> [T; 3] {
    if flips { [a, c, b] } else { [a, b, c] }
}

impl Face {
    /// Its edges, each with whether the face runs along it from the lower number to the higher.
    fn edges(&self) -> [(Edge, bool); 3] {
        let [a, b, c] = self.vertices;
        [(a, b), (b, c), (c, a)].map(|(from, to)| ([from.min(to), from.max(to)], from < to))
    }
}

/// The faces, without those that repeat others or that divide one solid from the next.
fn distinct_faces(mesh: &Mesh) -> Vec<Face> {
    let triangles = welded(mesh).into_iter().map(|face| [face]);
    // A polygon that is given twice may be cut into other triangles the second time.
    let patches = without_repeats(patches(without_repeats(triangles).concat()));
    let mut valences = HashMap::new();
    for (edge, _) in patches.iter().flatten().flat_map(Face::edges) {
        *valences.entry(edge).or_insert(0) += 1;
    }
    // Both solids give the face between them, which leaves three faces on each edge of its rim.
    let least = patches.iter().map(|patch| patch[0].copies).min();
    let is_partition = |patch: &Patch| {
        let mut edges = patch.iter().flat_map(Face::edges);
        Some(patch[0].copies / 2) >= least && edges.any(|(edge, _)| valences[&edge] % 2 == 1)
    };
    let kept = patches.iter().filter(|patch| !is_partition(patch));
    kept.flatten().copied().collect()
}

/// The faces that still have three corners after near corners are merged.
fn welded(mesh: &Mesh) -> Vec<Face> {
    let [low, high] = bounds(mesh.points());
    let (spacing, mut numbers) = (WELD * (high - low).max_element(), HashMap::new());
    let mut number = |corner: DVec3| {
        let (cell, next) = (((corner - low) / spacing).round(), numbers.len() as u32);
        *numbers.entry(cell.as_ivec3()).or_insert(next)
    };
    let faces = mesh.triangles().iter().map(|&corners| Face {
        corners,
        vertices: corners.map(&mut number),
        copies: 1,
    });
    (faces.filter(|face| face.edges().iter().all(|([a, b], _)| a != b))).collect()
}

/// Keeps the first of the sets of faces that have the same corners. Its first face counts the
/// copies.
fn without_repeats<S: AsMut<[Face]>>(sets: impl IntoIterator<Item = S>) -> Vec<S> {
    let (mut kept, mut places) = (Vec::<S>::new(), HashMap::new());
    for mut set in sets {
        let faces = set.as_mut();
        let mut vertices: Vec<u32> = faces.iter().flat_map(|face| face.vertices).collect();
        vertices.sort_unstable();
        vertices.dedup();
        let copies = faces.iter().map(|face| face.copies).min().unwrap_or(1);
        let place = *places.entry(vertices).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(first) => first.as_mut()[0].copies += copies,
            None => {
                faces[0].copies = copies;
                kept.push(set);
            }
        }
    }
    kept
}

/// Groups faces into patches. Each patch takes the winding of its first face.
fn patches(faces: Vec<Face>) -> Vec<Patch> {
    // Per edge, the number of its faces and the first two.
    let mut sharers: HashMap<Edge, (usize, [usize; 2])> = HashMap::new();
    for (number, face) in faces.iter().enumerate() {
        for (edge, _) in face.edges() {
            let (count, pair) = sharers.entry(edge).or_default();
            pair[(*count).min(1)] = number;
            *count += 1;
        }
    }
    let mut left: Vec<_> = faces.into_iter().map(Some).collect();
    let mut patches = Vec::new();
    for first in 0..left.len() {
        let (mut patch, mut done) = (Vec::from_iter(left[first].take()), 0);
        while let Some(face) = patch.get(done) {
            for edge in face.edges() {
                let (count, pair) = sharers[&edge.0];
                let neighbours = pair.into_iter().filter(|_| count == 2);
                patch.extend(neighbours.filter_map(|n| left[n].take()).map(|next| {
                    // Faces that are wound alike run through their edge in opposite directions.
                    let flips = next.edges().contains(&edge);
                    Face {
                        corners: flipped_if(flips, next.corners),
                        vertices: flipped_if(flips, next.vertices),
                        ..next
                    }
                }));
            }
            done += 1;
        }
        patches.extend((done > 0).then_some(patch));
    }
    patches
}

/// Whether each edge is run through as often one way as the other.
fn is_closed(faces: &[Face]) -> bool {
    let mut balances = HashMap::new();
    for (edge, rises) in faces.iter().flat_map(Face::edges) {
        *balances.entry(edge).or_insert(0) += if rises { 1 } else { -1 };
    }
    balances.values().all(|&balance| balance == 0)
}

/// A closed surface, wound anticlockwise from outside.
struct Shell {
    triangles: Vec<Triangle>,
    volume: f64,
    bounds: [DVec3; 2],
    interior: OnceCell<Interior>,
}

impl Shell {
    fn new(faces: &[Face]) -> Self {
        let bounds @ [low, _] = bounds(faces.iter().flat_map(|face| face.corners));
        let tetrahedra = faces.iter().map(|face| {
            let [a, b, c] = face.corners.map(|corner| corner - low);
            a.dot(b.cross(c)) / 6.0
        });
        let volume: f64 = tetrahedra.sum();
        let outward = |face: &Face| flipped_if(volume < 0.0, face.corners);
        Self {
            triangles: faces.iter().map(outward).collect(),
            volume: volume.abs(),
            bounds,
            interior: OnceCell::new(),
        }
    }

    /// Whether all of `inner` lies in it. Shells that cut through each other are two solids.
    fn holds(&self, inner: &Self) -> bool {
        let ([low, high], [from, to]) = (self.bounds, inner.bounds);
        let depth = SAMPLE_DEPTH * (to - from).max_element();
        if (from + depth).cmplt(low).any() || (to - depth).cmpgt(high).any() {
            return false;
        }
        let interior =
            (self.interior).get_or_init(|| Interior::new(self.triangles.iter().copied()));
        let stride = inner.triangles.len().div_ceil(SAMPLES);
        inner.triangles.iter().step_by(stride).all(|&[a, b, c]| {
            let (area, middle) = ((b - a).cross(c - a), (a + b + c) / 3.0);
            // A sliver has no inside to sample.
            area.length() < depth * a.distance(b).max(a.distance(c))
                || interior.contains(middle - depth * area.normalize())
        })
    }
}
