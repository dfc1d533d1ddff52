//! From a shape to the geometry that backends search, and what is inside a solid.

use std::sync::Arc;

use glam::DVec3;
use granum_base::{FAR, POSITION_RANGE, Units, plane_foot};

use super::bin::Bin;
use super::geometry::Geometry;
use super::lattice::Lattice;
use super::tree::Tree;
use crate::mesh::interior::Interior;
use crate::mesh::solid;
use crate::revolution::Revolution;
use crate::{Mesh, Pose, Shape, bounds, turn_z_to};

/// What is inside a body's closed meshes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filling {
    /// Solid material, from which the body's mass follows.
    Solid,
    /// The mass was given, so the mesh may be a solid or a vessel.
    Unknown,
    /// Nothing: the mesh is a vessel.
    Hollow,
}

/// A shape in internal units, with the geometry that backends search and a test for its inside.
#[derive(Clone, Debug)]
pub struct CompiledShape {
    /// What the backends search.
    pub geometry: Arc<Geometry>,
    /// From the geometry's coordinates, in m, to the shape's.
    pub frame: Pose,
    /// For a convex solid whose geometry is only its shell: a point inside, and the distance from
    /// there beyond which all is outside.
    core: Option<(DVec3, f64)>,
    /// For a solid mesh, which may be concave.
    interior: Option<Arc<Interior>>,
    /// Whether that mesh may just as well be a vessel.
    pub may_be_hollow: bool,
    /// For a wall in its place, its images in a periodic cell.
    pub lattice: Option<Lattice>,
}

impl CompiledShape {
    /// A wall whose shape has this pose, in m.
    pub fn of_wall(shape: &Shape, pose: Pose, units: &Units) -> Self {
        // Coordinates are smallest near the grains, which serves f32 when a wall reaches far.
        Self::around(shape, pose.normalized().local(units.origin), units)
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

    /// Lets grains into a mesh that may be a vessel.
    pub fn open(&mut self) {
        self.interior.take_if(|_| self.may_be_hollow);
    }

    /// The distance of `point` from the surface, negative in a solid, and the way out, in the
    /// geometry's coordinates and without its images. None if it is not less than `within`.
    /// `size` is the distance from the origin to the shape's farthest point.
    pub fn distance(&self, point: DVec3, within: f64, size: f64) -> Option<(f64, DVec3)> {
        let is_enclosed = (self.interior.as_ref()).is_some_and(|solid| solid.contains(point));
        let core = (self.core).filter(|&(inside, reach)| point.distance(inside) < reach);
        let depth = if is_enclosed { size } else { 0.0 };
        let search = within + core.map_or(depth, |(_, reach)| reach);
        let nearest = self.geometry.nearest(point, search)?;
        // Seen from inside a convex shell, the nearest point's normal faces the core.
        let surface = point - nearest.distance * nearest.normal;
        let is_inside = is_enclosed
            || core.is_some_and(|(inside, _)| (surface - inside).dot(nearest.normal) < 0.0);
        let side = if is_inside { -1.0 } else { 1.0 };
        let distance = side * nearest.distance;
        (distance < within).then(|| (distance, side * nearest.normal))
    }

    fn new(geometry: Geometry, frame: Pose, core: Option<(DVec3, f64)>) -> Self {
        Self {
            geometry: Arc::new(geometry),
            frame,
            core,
            interior: None,
            may_be_hollow: false,
            lattice: None,
        }
    }

    /// The geometry's origin is put near `middle`, a point in the shape's coordinates.
    fn around(shape: &Shape, middle: DVec3, units: &Units) -> Self {
        if let Some(revolution) = Revolution::of(shape) {
            let mut profile = revolution.profile_in(units.length);
            if profile[1].x == f64::INFINITY {
                profile[1].x = POSITION_RANGE.max(2.0 * profile[0].x);
            }
            let core =
                matches!(shape, Shape::Cylinder { .. }).then(|| (DVec3::ZERO, profile[1].length()));
            let rounding = revolution.rounding / units.length;
            let geometry = Geometry::Revolved { profile, rounding };
            Self::new(geometry, revolution.frame, core)
        } else if let Shape::Plane { point, normal } = *shape {
            let normal = normal.normalize();
            let origin =
                middle + plane_foot((point - middle) / units.length, normal) * units.length;
            Self::new(Geometry::Plane, Pose::new(origin, turn_z_to(normal)), None)
        } else if let Shape::Bin { min, max } = *shape {
            let far = FAR * units.length;
            let [min, max] = [min, max].map(|corner| corner.max(middle - far).min(middle + far));
            Self::of_mesh(&Mesh::cuboid(min, max, false), shape, middle, units)
        } else if let Some(mesh) = shape.to_mesh() {
            Self::of_mesh(&mesh, shape, middle, units)
        } else {
            Self::new(Geometry::Empty, Pose::default(), None)
        }
    }

    fn of_mesh(mesh: &Mesh, shape: &Shape, middle: DVec3, units: &Units) -> Self {
        let [low, high] = bounds(mesh.points());
        let origin = middle.clamp(low, high);
        let local = |point: DVec3| (point - origin) / units.length;
        let triangles = mesh.triangles().iter().map(|corners| corners.map(local));
        let mut tree = Tree::new(triangles.clone());
        if let Shape::Bin { .. } = shape {
            let bin = Bin::new(&Vec::from_iter(triangles), [low, high].map(local));
            tree.bin = Some(Box::new(bin));
        }
        let is_solid = !matches!(shape, Shape::Mesh { .. } | Shape::Bin { .. });
        let core = is_solid.then(|| {
            let mean = mesh.points().map(local).sum::<DVec3>() / (3 * tree.triangles()) as f64;
            (mean, (high - low).length() / units.length)
        });
        Self::new(Geometry::Mesh(tree), Pose::at(origin), core)
    }
}
