//! From a shape to the geometry that backends search, and what is inside a solid.

use std::sync::Arc;

use glam::{DQuat, DVec2, DVec3};

use super::geometry::{Bin, Geometry, Lattice, Tree};
use super::mechanics::Parts;
use super::timeline::Timeline;
use super::track::Track;
use super::{POSITION_RANGE, Units, first_cell};
use crate::body::Filling;
use crate::interior::Interior;
use crate::mesh::{bounds, corners};
use crate::region::{FAR, foot};
use crate::room::Room;
use crate::{Mesh, Pose, Scene, Shape, Wall, random, solid};

/// The points of a region that tell whether most of it lies in a mesh.
const SAMPLES: u64 = 64;

/// A shape in internal units.
#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub geometry: Arc<Geometry>,
    /// From the geometry's coordinates, in m, to the shape's.
    pub frame: Pose,
    /// For a convex solid whose geometry is only its shell: a point inside, and the distance from
    /// there beyond which all is outside.
    core: Option<(DVec3, f64)>,
    /// For a solid mesh, which may be concave.
    interior: Option<Arc<Interior>>,
    /// Whether that mesh may just as well be a vessel.
    may_be_hollow: bool,
    /// For a wall in its place, its images in a periodic cell.
    pub lattice: Option<Lattice>,
}

/// A shape that is a line turned about an axis, in m. An endless plate ends at infinity.
pub(super) struct Turned {
    pub frame: Pose,
    pub profile: Vec<DVec2>,
    pub rounding: f64,
}

impl Turned {
    pub fn of(shape: &Shape) -> Option<Self> {
        let (axis, profile, rounding) = match *shape {
            Shape::Drum {
                axis,
                radius,
                length,
                ..
            }
            | Shape::Cylinder {
                axis,
                radius,
                length,
                ..
            } => {
                let half = length / 2.0;
                (
                    axis,
                    vec![[0.0, -half], [radius, -half], [radius, half], [0.0, half]],
                    0.0,
                )
            }
            Shape::Orifice {
                normal,
                hole_diameter,
                outer_diameter,
                ..
            } => {
                let diameters = [hole_diameter, outer_diameter.unwrap_or(f64::INFINITY)];
                (normal, diameters.map(|d| [d / 2.0, 0.0]).to_vec(), 0.0)
            }
            Shape::Funnel {
                axis,
                outlet_diameter,
                top_diameter,
                height,
                straight_height,
                ..
            } => {
                let mut profile = vec![[outlet_diameter / 2.0, 0.0], [top_diameter / 2.0, height]];
                if straight_height > 0.0 {
                    profile.push([top_diameter / 2.0, height + straight_height]);
                }
                (axis, profile, 0.0)
            }
            Shape::Sphere { radius, .. } => (DVec3::Z, vec![[0.0; 2]; 2], radius),
            Shape::Capsule {
                axis,
                radius,
                length,
                ..
            } => (
                axis,
                vec![[0.0, -length / 2.0], [0.0, length / 2.0]],
                radius,
            ),
            _ => return None,
        };
        Some(Self {
            frame: Pose::new(shape.center(), turn_z_to(axis.normalize())),
            profile: profile.into_iter().map(DVec2::from).collect(),
            rounding,
        })
    }
}

/// Unlike `from_rotation_arc`, this stays accurate when `axis` is near ±z.
pub(super) fn turn_z_to(axis: DVec3) -> DQuat {
    let about = DVec3::Z.cross(axis);
    DQuat::from_axis_angle(about.normalize_or(DVec3::X), about.length().atan2(axis.z))
}

/// The corners of a box around a placed wall, in m. None if it is endless or has no geometry.
pub(crate) fn extent(wall: &Wall) -> Option<[DVec3; 8]> {
    let own = match Turned::of(wall.shape()) {
        Some(Turned {
            frame,
            profile,
            rounding,
        }) => {
            let points = profile
                .iter()
                .flat_map(|p| [-p.x, p.x].map(|x| DVec3::new(x, x, p.y)));
            let [low, high] = bounds(points);
            let corners = corners([low - rounding, high + rounding]);
            high.is_finite()
                .then(|| corners.map(|c| frame.transform_point(c)))?
        }
        None => corners(bounds(wall.shape().to_mesh()?.points())),
    };
    Some(own.map(|corner| wall.pose().normalized().transform_point(corner)))
}

/// The distance from a point to the farthest of a finite shape; 0 if it has no geometry.
pub(super) fn farthest(shape: &Shape, from: DVec3) -> f64 {
    if let Some(turned) = Turned::of(shape) {
        let from = turned.frame.local(from);
        let opposite = DVec2::new(-from.truncate().length(), from.z);
        let distances = turned
            .profile
            .iter()
            .map(|corner| corner.distance(opposite));
        return distances.fold(0.0, f64::max) + turned.rounding;
    }
    let distances = |mesh: Mesh| mesh.points().map(|p| p.distance(from)).fold(0.0, f64::max);
    shape.to_mesh().map_or(0.0, distances)
}

impl Form {
    pub fn new(wall: &Wall, units: &Units) -> Self {
        // Coordinates are smallest near the grains, which serves f32 when a wall reaches far.
        Self::around(
            wall.shape(),
            wall.pose().normalized().local(units.origin),
            units,
        )
    }

    /// A part of a body.
    pub fn of_part(shape: &Shape, filling: Filling, units: &Units) -> Self {
        let middle = shape.to_mesh().map_or(DVec3::ZERO, |mesh| {
            let [low, high] = bounds(mesh.points());
            low.midpoint(high)
        });
        let mut form = Self::around(shape, middle, units);
        if let Shape::Mesh { mesh } = shape
            && filling != Filling::Hollow
            && let Some(boundary) = solid::boundary(mesh)
        {
            let local = |point: DVec3| form.frame.local(point) / units.length;
            let triangles = boundary.into_iter().map(|corners| corners.map(local));
            form.interior = Some(Arc::new(Interior::new(triangles)));
            form.may_be_hollow = filling == Filling::Unknown;
        }
        form
    }

    /// The geometry's origin is put near `middle`, a point in the shape's coordinates.
    fn around(shape: &Shape, middle: DVec3, units: &Units) -> Self {
        let (geometry, frame, core) = if let Some(turned) = Turned::of(shape) {
            let mut profile: Vec<DVec2> = turned.profile.iter().map(|p| p / units.length).collect();
            if profile[1].x == f64::INFINITY {
                profile[1].x = POSITION_RANGE.max(2.0 * profile[0].x);
            }
            let core =
                matches!(shape, Shape::Cylinder { .. }).then(|| (DVec3::ZERO, profile[1].length()));
            let rounding = turned.rounding / units.length;
            (Geometry::Revolved { profile, rounding }, turned.frame, core)
        } else if let Shape::Plane { point, normal } = *shape {
            let normal = normal.normalize();
            let origin = middle + foot((point - middle) / units.length, normal) * units.length;
            (Geometry::Plane, Pose::new(origin, turn_z_to(normal)), None)
        } else if let Shape::Bin { min, max } = *shape {
            let far = FAR * units.length;
            let [min, max] = [min, max].map(|corner| corner.max(middle - far).min(middle + far));
            return Self::of_mesh(&Mesh::cuboid(min, max, false), shape, middle, units);
        } else if let Some(mesh) = shape.to_mesh() {
            return Self::of_mesh(&mesh, shape, middle, units);
        } else {
            (Geometry::Empty, Pose::default(), None)
        };
        Self {
            geometry: Arc::new(geometry),
            frame,
            core,
            interior: None,
            may_be_hollow: false,
            lattice: None,
        }
    }

    fn of_mesh(mesh: &Mesh, shape: &Shape, middle: DVec3, units: &Units) -> Self {
        let [low, high] = bounds(mesh.points());
        let origin = middle.clamp(low, high);
        let local = |point: DVec3| (point - origin) / units.length;
        let triangles = mesh.triangles().iter().map(|corners| corners.map(local));
        let mut tree = Tree::new(triangles.clone());
        if let Shape::Bin { .. } = shape {
            tree = tree.with_bin(Bin::new(&Vec::from_iter(triangles), [low, high].map(local)));
        }
        let is_solid = !matches!(shape, Shape::Mesh { .. } | Shape::Bin { .. });
        let core = is_solid.then(|| {
            let mean = mesh.points().map(local).sum::<DVec3>() / (3 * tree.triangles()) as f64;
            (mean, (high - low).length() / units.length)
        });
        Self {
            geometry: Arc::new(Geometry::Mesh(tree)),
            frame: Pose::at(origin),
            core,
            interior: None,
            may_be_hollow: false,
            lattice: None,
        }
    }
}

/// The number of a wall or body.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Blocker {
    Wall(usize),
    Body(usize),
}

/// A wall, or a part of a body, where it stands at one time, in internal units.
#[derive(Clone)]
pub(crate) struct Obstacle {
    pub owner: Blocker,
    pub form: Form,
    /// Of the geometry.
    pub pose: Pose,
    /// From the geometry's origin to its farthest point. It may be infinite.
    pub reach: f64,
}

impl Obstacle {
    /// The walls and bodies that exist as a scene starts, in metres.
    pub fn at_start(scene: &Scene) -> Vec<Self> {
        let timeline = Timeline::new(scene.events(), f64::MIN_POSITIVE);
        let present =
            (scene.walls().iter().enumerate()).filter(|(_, w)| timeline.is_open(w.window));
        let cell = first_cell(scene, &Units::SI);
        let obstacle = |(number, wall)| {
            let track = Track::new(wall, scene, &Units::SI, [DVec3::ZERO; 2]);
            track.obstacle(number, &timeline, &cell, &Units::SI)
        };
        present
            .map(obstacle)
            .chain(Parts::obstacles_at_start(scene))
            .collect()
    }

    /// Lets grains into a mesh that may be a vessel.
    pub fn open(&mut self) {
        self.form.interior.take_if(|_| self.form.may_be_hollow);
    }

    /// Does so for each of `obstacles` that holds most of `room`, which is then meant to fill it.
    pub fn open_around(obstacles: &mut [Self], room: &Room) {
        for obstacle in obstacles.iter_mut().filter(|o| o.form.may_be_hollow) {
            if obstacle.holds_most_of(room) {
                obstacle.open();
            }
        }
    }

    /// Whether more than half of `room` lies in the solid.
    pub fn holds_most_of(&self, room: &Room) -> bool {
        let shares = |sample| DVec3::from([0, 1, 2].map(|axis| random::uniform(sample, axis)));
        let points = (0..SAMPLES).map(|sample| room.point(shares(sample)));
        let inside = points.filter(|&point| self.distance(point, 0.0).is_some());
        2 * inside.count() as u64 > SAMPLES
    }

    /// The distance of `point` from the surface, negative in a solid, and the way out.
    /// None if it is not less than `within`.
    pub fn distance(&self, point: DVec3, within: f64) -> Option<(f64, DVec3)> {
        if point.distance_squared(self.pose.position) >= (self.reach + within).powi(2) {
            return None;
        }
        let (point, lattice) = (self.pose.local(point), self.form.lattice.as_ref());
        let (distance, away) = match lattice {
            None => self.own_distance(point, within)?,
            Some(lattice) => {
                let seen = |(number, image): (usize, DVec3)| {
                    let (distance, away) = self.own_distance(image, within)?;
                    (number == 0 || lattice.repeats(image - distance * away))
                        .then_some((distance, away))
                };
                let images = lattice.images(point, within).enumerate();
                images.filter_map(seen).min_by(|a, b| a.0.total_cmp(&b.0))?
            }
        };
        Some((distance, self.pose.rotation * away))
    }

    /// That distance alone, to the wall itself and not to its periodic images.
    pub fn distance_without_images(&self, point: DVec3, within: f64) -> Option<f64> {
        Some(self.own_distance(self.pose.local(point), within)?.0)
    }

    /// As `distance`, in the geometry's coordinates and without its images.
    fn own_distance(&self, point: DVec3, within: f64) -> Option<(f64, DVec3)> {
        let is_enclosed = (self.form.interior.as_ref()).is_some_and(|solid| solid.contains(point));
        let core = (self.form.core).filter(|&(inside, reach)| point.distance(inside) < reach);
        let depth = if is_enclosed { self.reach } else { 0.0 };
        let search = within + core.map_or(depth, |(_, reach)| reach);
        let nearest = self.form.geometry.nearest(point, search)?;
        // Seen from inside a convex shell, the nearest point's normal faces the core.
        let surface = point - nearest.distance * nearest.normal;
        let is_inside = is_enclosed
            || core.is_some_and(|(inside, _)| (surface - inside).dot(nearest.normal) < 0.0);
        let side = if is_inside { -1.0 } else { 1.0 };
        let distance = side * nearest.distance;
        (distance < within).then(|| (distance, side * nearest.normal))
    }
}
