//! The walls and bodies of the replay. Frames hold them as placed triangles, but they are rigid, so
//! each is packed once as a shape, and then as a pose in every frame.

use std::collections::{BTreeSet, HashMap};

use glam::{DAffine3, DMat3, DQuat, DVec3};
use granum_io::frames::HalfSpace;
use serde_json::{Value, json};

use super::packing::Packed;
use crate::extent::{sample, usual_range};
use crate::frame::{Frame, triangles};
use crate::layout::Layout;
use crate::legend::Coloring;
use crate::scale::rounded;
use crate::wall_maps::Intensities;
use crate::{WallMap, colors};

/// Of all shapes together. Each takes 21 bytes at most.
const MOST_TRIANGLES: usize = 60_000;
/// No shape is coarsened below this many, which still make a box.
const FEWEST_TRIANGLES: usize = 12;
/// A surface is its shape in another pose if no point is off by more than this share of its size.
const RIGID: f64 = 1e-4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Wall(usize),
    Body(usize),
    /// By its place among the planes of a frame, and whether it is a floor.
    Plane(usize, bool),
}

/// Triangles as they stood when they were first seen.
struct Shape {
    owner: Owner,
    triangles: Vec<[DVec3; 3]>,
    /// The last that was seen; empty without one.
    map: Vec<Intensities>,
    /// The places, among all corners, of three that lie far apart and so fix a pose.
    anchors: [usize; 3],
}

#[derive(Default)]
pub(super) struct Surfaces {
    shapes: Vec<Shape>,
    /// The index of the shape that each had last.
    latest: HashMap<Owner, usize>,
    /// For each frame and each shape in it: its index, where its first corner is from where that
    /// was first, and the quaternion that turns it about that corner.
    poses: Vec<Vec<f32>>,
    /// Of each frame. How much of them is shown is known only at the end.
    planes: Vec<Vec<HalfSpace>>,
}

/// What the viewer is told.
pub(super) struct PackedSurfaces {
    pub shapes: Vec<Value>,
    /// Of each frame.
    pub poses: Vec<Value>,
    pub maps: Vec<(&'static str, Coloring)>,
    pub is_coarsened: bool,
}

impl Surfaces {
    pub fn add(&mut self, frame: &Frame) {
        let number = self.poses.len();
        self.poses.push(Vec::new());
        self.planes.push(frame.planes.clone());
        for wall in &frame.walls {
            let triangles = corners(&wall.surface.points, triangles(&wall.surface));
            self.place(number, Owner::Wall(wall.index), triangles, &wall.map);
        }
        let mut rest = triangles(&frame.bodies);
        for run in (frame.bodies.whole("body").unwrap_or_default()).chunk_by(i32::eq) {
            if let Some(own) = rest.split_off(..run.len()) {
                let triangles = corners(&frame.bodies.points, own);
                self.place(number, Owner::Body(run[0] as usize), triangles, &[]);
            }
        }
    }

    fn place(
        &mut self,
        frame: usize,
        owner: Owner,
        triangles: Vec<[DVec3; 3]>,
        map: &[Intensities],
    ) {
        if triangles.is_empty() {
            return;
        }
        let known = (self.latest.get(&owner))
            .and_then(|&index| Some((index, self.shapes[index].pose_in(&triangles)?)));
        let (index, (shift, turn)) = known.unwrap_or_else(|| {
            self.latest.insert(owner, self.shapes.len());
            self.shapes.push(Shape::new(owner, triangles));
            (self.shapes.len() - 1, (DVec3::ZERO, DQuat::IDENTITY))
        });
        map.clone_into(&mut self.shapes[index].map);
        let pose = [&[index as f64][..], &shift.to_array(), &turn.to_array()].concat();
        self.poses[frame].extend(pose.iter().map(|&number| number as f32));
    }

    pub fn finish(mut self, layout: &Layout, packed: &mut Packed) -> PackedSurfaces {
        for (frame, planes) in std::mem::take(&mut self.planes).iter().enumerate() {
            for (n, &plane) in planes.iter().enumerate() {
                let (patch, is_floor) = layout.patch(plane, planes);
                let triangles = corners(&patch.points, &patch.triangles);
                self.place(frame, Owner::Plane(n, is_floor), triangles, &[]);
            }
        }
        let mapped = self.shapes.iter().flat_map(|shape| sample(&shape.map));
        let mapped = Vec::from_iter(mapped);
        let maps = WallMap::ALL.into_iter().filter_map(|map| {
            let values = mapped.iter().map(|all| f64::from(all[map as usize]));
            let mut values = Vec::from_iter(values.filter(|&value| value > 0.0));
            let range = rounded(usual_range(&mut values), 8);
            (!values.is_empty()).then(|| (map.quantity().0, Coloring::of_map(map, range)))
        });
        let counts = Vec::from_iter(self.shapes.iter().map(|shape| shape.triangles.len()));
        let most = fair_share(counts.clone(), MOST_TRIANGLES).max(FEWEST_TRIANGLES);
        PackedSurfaces {
            maps: maps.collect(),
            shapes: self.shapes.iter().map(|s| s.pack(most, packed)).collect(),
            poses: self.poses.iter().map(|all| packed.floats(all)).collect(),
            is_coarsened: counts.iter().any(|&count| count > most),
        }
    }
}

impl Shape {
    /// `triangles` are not empty.
    fn new(owner: Owner, triangles: Vec<[DVec3; 3]>) -> Self {
        let all = triangles.as_flattened();
        let farthest = |distance: &dyn Fn(DVec3) -> f64| {
            let distances = all.iter().map(|&corner| distance(corner - all[0]));
            let found = distances.enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
            found.map_or(0, |(place, _)| place)
        };
        let second = farthest(&DVec3::length_squared);
        let third = farthest(&|way| way.cross(all[second] - all[0]).length_squared());
        Self {
            owner,
            anchors: [0, second, third],
            triangles,
            map: Vec::new(),
        }
    }

    /// How its first corner must be shifted, and the rest turned about it, to give `placed`.
    fn pose_in(&self, placed: &[[DVec3; 3]]) -> Option<(DVec3, DQuat)> {
        let (own, placed) = (self.triangles.as_flattened(), placed.as_flattened());
        if own.len() != placed.len() {
            return None;
        }
        let [from, to] = [own, placed].map(|corners| {
            let [a, b, c] = self.anchors.map(|place| corners[place]);
            let (x, z) = ((b - a).normalize(), (b - a).cross(c - a).normalize());
            DAffine3::from_mat3_translation(DMat3::from_cols(x, z.cross(x), z), a)
        });
        let (motion, slack) = (
            to * from.inverse(),
            RIGID * own[0].distance(own[self.anchors[1]]),
        );
        let fits = |(&own, &placed): (&DVec3, &DVec3)| {
            motion.transform_point3(own).distance(placed) <= slack
        };
        (own.iter().zip(placed).all(fits))
            .then(|| (placed[0] - own[0], DQuat::from_mat3(&motion.matrix3)))
    }

    fn pack(&self, most: usize, packed: &mut Packed) -> Value {
        let (sources, triangles): (Vec<_>, Vec<_>) = self.coarsened(most).into_iter().unzip();
        let (kind, color) = match self.owner {
            Owner::Wall(_) => ("wall", None),
            Owner::Body(index) => ("body", Some(colors::css(colors::body(index)))),
            Owner::Plane(_, false) => ("plane", None),
            Owner::Plane(_, true) => ("floor", None),
        };
        let mut shape = json!({
            "kind": kind,
            "color": color,
            "pivot": self.triangles[0][0].to_array(),
            "corners": packed.points(triangles.as_flattened()),
        });
        for map in WallMap::ALL.into_iter().filter(|_| !self.map.is_empty()) {
            let values = Vec::from_iter(sources.iter().map(|&n| self.map[n][map as usize]));
            shape[map.quantity().0] = packed.magnitudes(&values);
        }
        shape
    }

    /// At most `most` triangles, each with the index of one that it stands for. The corners in each
    /// cell of a grid are merged, and the grid is widened until few enough triangles are left.
    fn coarsened(&self, most: usize) -> Vec<(usize, [DVec3; 3])> {
        let mut kept = Vec::from_iter(self.triangles.iter().copied().enumerate());
        let area = |[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).length() / 2.0;
        let area: f64 = self.triangles.iter().map(area).sum();
        // A cell that a surface passes through holds about two triangles.
        let mut side = (area / most as f64).sqrt().max(f64::MIN_POSITIVE);
        let all = self.triangles.as_flattened();
        let middle = all.iter().sum::<DVec3>() / all.len() as f64;
        while kept.len() > most {
            let cell = |corner: DVec3| (corner / side).floor().as_i64vec3().to_array();
            let (mut merged, mut seen) = (HashMap::new(), BTreeSet::new());
            for corner in kept.iter().flat_map(|(_, triangle)| *triangle) {
                // The outermost stands for its cell, so that a rim does not shrink.
                let chosen = merged.entry(cell(corner)).or_insert(corner);
                if corner.distance_squared(middle) > chosen.distance_squared(middle) {
                    *chosen = corner;
                }
            }
            kept.retain_mut(|(_, triangle)| {
                let mut cells = triangle.map(cell);
                *triangle = cells.map(|cell| merged[&cell]);
                cells.sort_unstable();
                cells[0] != cells[1] && cells[1] != cells[2] && seen.insert(cells)
            });
            side *= 1.3;
        }
        kept
    }
}

fn corners(points: &[DVec3], triangles: &[[u32; 3]]) -> Vec<[DVec3; 3]> {
    let placed = |triangle: &[u32; 3]| triangle.map(|corner| points[corner as usize]);
    triangles.iter().map(placed).collect()
}

/// The most that any of these `counts` may keep if all are to sum to `total`.
fn fair_share(mut counts: Vec<usize>, mut total: usize) -> usize {
    counts.sort_unstable();
    for (n, &count) in counts.iter().enumerate() {
        let share = total / (counts.len() - n);
        if count > share {
            return share;
        }
        total -= count;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The unit square, in `2 n²` triangles.
    fn square(n: u32) -> Vec<[DVec3; 3]> {
        let point = |x: u32, y: u32| DVec3::new(x.into(), y.into(), 0.0) / f64::from(n);
        let halves = |(x, y)| {
            let diagonal = [point(x, y), point(x + 1, y + 1)];
            [point(x + 1, y), point(x, y + 1)].map(|apex| [diagonal[0], diagonal[1], apex])
        };
        (0..n * n)
            .map(|k| (k % n, k / n))
            .flat_map(halves)
            .collect()
    }

    #[test]
    fn a_turned_surface_is_a_pose_and_a_stretched_one_is_not() {
        let shape = Shape::new(Owner::Wall(0), square(3));
        let moved = |by: DAffine3| {
            let all = shape.triangles.iter();
            Vec::from_iter(all.map(|triangle| triangle.map(|corner| by.transform_point3(corner))))
        };
        let (turn, shift) = (DQuat::from_scaled_axis(DVec3::new(1.0, 2.0, 0.5)), DVec3::X);
        let found = shape.pose_in(&moved(DAffine3::from_rotation_translation(turn, shift)));
        let found = found.unwrap();
        assert!(found.0.distance(shift) < 1e-12 && found.1.dot(turn).abs() > 1.0 - 1e-12);
        let stretched = moved(DAffine3::from_scale(DVec3::new(1.01, 1.0, 1.0)));
        assert_eq!(shape.pose_in(&stretched), None);
    }

    #[test]
    fn a_coarsened_surface_keeps_its_area() {
        let kept = Shape::new(Owner::Wall(0), square(150)).coarsened(5000);
        let area = |(_, [a, b, c]): &(usize, [DVec3; 3])| (b - a).cross(c - a).length() / 2.0;
        let area: f64 = kept.iter().map(area).sum();
        assert!((2000..=5000).contains(&kept.len()), "{}", kept.len());
        assert!((area - 1.0).abs() < 1e-9, "{area}");
        assert_eq!(fair_share(vec![900, 10, 500], 610), 300);
    }
}
