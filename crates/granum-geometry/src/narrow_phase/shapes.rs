//! Converts shapes to the form in which they collide.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3};

use super::boxes::OrientedBox;
use super::facet_mesh::FacetMesh;
use super::polytope::Polytope;
use crate::revolution::Revolution;
use crate::{Mesh, Pose, Shape, bounds, half_thickness, turn_z_to};

/// How far the facets of a funnel or an orifice may stray, in half-thicknesses of the thinnest body.
const FACETING: f64 = 1e-3;

/// One shape of a body, or a wall.
#[derive(Clone, Debug)]
pub struct PosedShape {
    /// In m.
    pub shape: Shape,
    /// In m, from the shape's coordinates to its body's principal axes. The identity for a wall.
    pub pose: Pose,
    pub material: u32,
}

/// Round shapes lie along z about the origin, `half` to each side.
#[derive(Clone, Debug)]
pub enum ShapeKind {
    /// Solid below z = 0.
    Plane,
    /// A capsule, or a sphere.
    Round {
        radius: f64,
        half: f64,
    },
    Cylinder {
        radius: f64,
        half: f64,
    },
    Drum {
        radius: f64,
        half: f64,
    },
    Polytope(Arc<Polytope>),
    Sheet(Arc<FacetMesh>),
}

/// A wall or one shape of a body, in internal units.
#[derive(Clone, Debug)]
pub struct CollisionShape {
    /// The number of its body, or that of all bodies plus that of its wall.
    pub owner: usize,
    pub kind: ShapeKind,
    /// From its own axes to its owner's.
    pub frame: DAffine3,
    /// In its own axes. A plane's has no meaning.
    pub bounds: OrientedBox,
    /// Its half-thickness. Infinite for a wall that is a plane or a sheet.
    pub thickness: f64,
    pub material: usize,
}

impl CollisionShape {
    /// From its middle to its farthest point.
    pub fn extent(&self) -> f64 {
        match self.kind {
            ShapeKind::Plane => f64::INFINITY,
            _ => self.bounds.half.length(),
        }
    }

    pub fn is_faceted(&self) -> bool {
        matches!(
            self.kind,
            ShapeKind::Plane | ShapeKind::Polytope(_) | ShapeKind::Sheet(_)
        )
    }
}

/// Makes collision shapes. Those of the same mesh or cuboid share what is built from it.
pub struct ShapeCache {
    /// The internal unit, in m.
    length: f64,
    /// How far facets may stray from a round surface, in internal units.
    tolerance: f64,
    /// By the address of the triangles, and whether they are a hull.
    built: HashMap<(*const [DVec3; 3], bool), ShapeKind>,
    /// By the bits of their corners.
    cuboids: HashMap<[[u64; 3]; 2], ShapeKind>,
}

impl ShapeCache {
    pub fn new(bodies: &[Vec<PosedShape>], length: f64) -> Self {
        let solids = bodies.iter().flatten();
        let thicknesses = solids.filter_map(|solid| half_thickness(&solid.shape));
        Self {
            length,
            tolerance: FACETING * thicknesses.fold(f64::INFINITY, f64::min) / length,
            built: HashMap::new(),
            cuboids: HashMap::new(),
        }
    }

    /// The collision shape; none for a shape without geometry.
    pub fn figure(
        &mut self,
        solid: &PosedShape,
        owner: usize,
        is_wall: bool,
    ) -> Option<CollisionShape> {
        let (kind, own) = self.kind(&solid.shape)?;
        let around = |half: DVec3| [-half, half];
        let corners = match &kind {
            ShapeKind::Plane => around(DVec3::ZERO),
            ShapeKind::Round { radius, half } => around(DVec3::Z * *half + *radius),
            ShapeKind::Cylinder { radius, half } | ShapeKind::Drum { radius, half } => {
                around(DVec3::new(*radius, *radius, *half))
            }
            ShapeKind::Polytope(polytope) => bounds(polytope.vertices.iter().copied()),
            ShapeKind::Sheet(sheet) if sheet.vertices.is_empty() => return None,
            ShapeKind::Sheet(sheet) => bounds(sheet.vertices.iter().copied()),
        };
        let is_counted = !(is_wall && matches!(kind, ShapeKind::Sheet(_) | ShapeKind::Drum { .. }));
        let thickness = is_counted.then(|| half_thickness(&solid.shape)).flatten();
        Some(CollisionShape {
            owner,
            kind,
            frame: DAffine3::from_rotation_translation(
                (solid.pose.rotation * own.rotation).normalize(),
                solid.pose.transform_point(own.position) / self.length,
            ),
            bounds: OrientedBox::between(corners),
            thickness: thickness.map_or(f64::INFINITY, |metres| metres / self.length),
            material: solid.material as usize,
        })
    }

    /// The kind of a shape, and the pose in m of that kind's axes in the shape's coordinates.
    fn kind(&mut self, shape: &Shape) -> Option<(ShapeKind, Pose)> {
        let unit = self.length;
        if let Some(revolution) = Revolution::of(shape) {
            let profile = revolution.profile_in(unit);
            let (radius, half) = (profile[1].x, profile[1].y.abs());
            let kind = match shape {
                Shape::Sphere { .. } | Shape::Capsule { .. } => ShapeKind::Round {
                    radius: revolution.rounding / unit,
                    half,
                },
                Shape::Cylinder { .. } => ShapeKind::Cylinder { radius, half },
                Shape::Drum { .. } => ShapeKind::Drum { radius, half },
                _ => ShapeKind::Sheet(Arc::new(FacetMesh::revolved(&profile, self.tolerance))),
            };
            return Some((kind, revolution.frame));
        }
        let build = |mesh: &Mesh, is_convex: bool| {
            let scaled = |corners: &[DVec3; 3]| corners.map(|c| c / unit);
            let triangles = mesh.triangles().iter().map(scaled);
            if is_convex {
                ShapeKind::Polytope(Arc::new(Polytope::new(triangles)))
            } else {
                ShapeKind::Sheet(Arc::new(FacetMesh::new(triangles)))
            }
        };

        let kind = match shape {
            Shape::Plane { point, normal } => {
                let pose = Pose::new(*point, turn_z_to(normal.normalize()));
                return Some((ShapeKind::Plane, pose));
            }
            Shape::Mesh { mesh } | Shape::Hull { mesh } => {
                let is_convex = matches!(shape, Shape::Hull { .. });
                let entry = self.built.entry((mesh.triangles().as_ptr(), is_convex));
                entry.or_insert_with(|| build(mesh, is_convex)).clone()
            }
            Shape::Cuboid { min, max } => {
                let key = [min, max].map(|corner| corner.to_array().map(f64::to_bits));
                let cuboid = || build(&Mesh::cuboid(*min, *max, true), true);
                self.cuboids.entry(key).or_insert_with(cuboid).clone()
            }
            _ => build(&shape.to_mesh()?, false),
        };
        Some((kind, Pose::default()))
    }
}
