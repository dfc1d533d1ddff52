//! From a shape to the form in which it collides, and how thick it is.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec2, DVec3};

use super::Solid;
use super::bounds::Bounds;
use super::polytope::Polytope;
use super::sheet::Sheet;
use crate::engine::form::{Turned, turn_z_to};
use crate::mesh::bounds;
use crate::{Mesh, Pose, Shape};

/// How far the facets of a funnel or an orifice may stray, in half-thicknesses of the thinnest body.
const FACETING: f64 = 1e-3;
/// A sheet counts as no thinner than this share of its width.
const THINNEST_SHEET: f64 = 0.05;
/// A hull's thickness is measured across this many of its largest triangles.
const MEASURED_FACES: usize = 64;

/// Round shapes lie along z about the origin, `half` to each side.
#[derive(Clone, Debug)]
pub(super) enum Kind {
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
    Sheet(Arc<Sheet>),
}

/// A wall or one shape of a body, in internal units.
#[derive(Clone, Debug)]
pub(super) struct Figure {
    /// The number of its body, or that of all bodies plus that of its wall.
    pub owner: usize,
    pub kind: Kind,
    /// From its own axes to its owner's.
    pub frame: DAffine3,
    /// In its own axes. A plane's has no meaning.
    pub bounds: Bounds,
    /// Its half-thickness. Infinite for a wall that is a plane or a sheet.
    pub thickness: f64,
    pub material: usize,
}

impl Figure {
    /// From its middle to its farthest point.
    pub fn extent(&self) -> f64 {
        match self.kind {
            Kind::Plane => f64::INFINITY,
            _ => self.bounds.half.length(),
        }
    }

    pub fn is_faceted(&self) -> bool {
        matches!(self.kind, Kind::Plane | Kind::Polytope(_) | Kind::Sheet(_))
    }
}

/// Makes figures. Those of one mesh or cuboid share what is built from it.
pub(super) struct Workshop {
    /// The internal unit, in m.
    length: f64,
    /// Of facets, in internal units.
    tolerance: f64,
    /// By the address of the triangles, and whether they are a hull.
    built: HashMap<(*const [DVec3; 3], bool), Kind>,
    /// By the bits of their corners.
    cuboids: HashMap<[[u64; 3]; 2], Kind>,
}

impl Workshop {
    pub fn new(bodies: &[Vec<Solid>], length: f64) -> Self {
        let thicknesses = bodies
            .iter()
            .flatten()
            .filter_map(|solid| half_thickness(&solid.shape));
        Self {
            length,
            tolerance: FACETING * thicknesses.fold(f64::INFINITY, f64::min) / length,
            built: HashMap::new(),
            cuboids: HashMap::new(),
        }
    }

    /// None for a shape without geometry.
    pub fn figure(&mut self, solid: &Solid, owner: usize, is_wall: bool) -> Option<Figure> {
        let (kind, own) = self.kind(&solid.shape)?;
        let around = |half: DVec3| [-half, half];
        let corners = match &kind {
            Kind::Plane => around(DVec3::ZERO),
            Kind::Round { radius, half } => around(DVec3::Z * *half + *radius),
            Kind::Cylinder { radius, half } | Kind::Drum { radius, half } => {
                around(DVec3::new(*radius, *radius, *half))
            }
            Kind::Polytope(polytope) => bounds(polytope.vertices.iter().copied()),
            Kind::Sheet(sheet) if sheet.vertices.is_empty() => return None,
            Kind::Sheet(sheet) => bounds(sheet.vertices.iter().copied()),
        };
        let is_counted = !(is_wall && matches!(kind, Kind::Sheet(_) | Kind::Drum { .. }));
        let thickness = is_counted.then(|| half_thickness(&solid.shape)).flatten();
        Some(Figure {
            owner,
            kind,
            frame: DAffine3::from_rotation_translation(
                (solid.pose.rotation * own.rotation).normalize(),
                solid.pose.transform_point(own.position) / self.length,
            ),
            bounds: Bounds::between(corners),
            thickness: thickness.map_or(f64::INFINITY, |metres| metres / self.length),
            material: solid.material as usize,
        })
    }

    /// With the pose, in m, of its axes among the shape's.
    fn kind(&mut self, shape: &Shape) -> Option<(Kind, Pose)> {
        let unit = self.length;
        if let Some(turned) = Turned::of(shape) {
            let profile: Vec<DVec2> = turned.profile.iter().map(|corner| corner / unit).collect();
            let (radius, half) = (profile[1].x, profile[1].y.abs());
            let kind = match shape {
                Shape::Sphere { .. } | Shape::Capsule { .. } => Kind::Round {
                    radius: turned.rounding / unit,
                    half,
                },
                Shape::Cylinder { .. } => Kind::Cylinder { radius, half },
                Shape::Drum { .. } => Kind::Drum { radius, half },
                _ => Kind::Sheet(Arc::new(Sheet::turned(&profile, self.tolerance))),
            };
            return Some((kind, turned.frame));
        }
        let build = |mesh: &Mesh, is_convex: bool| {
            let triangles = mesh
                .triangles()
                .iter()
                .map(|corners| corners.map(|c| c / unit));
            if is_convex {
                Kind::Polytope(Arc::new(Polytope::new(triangles)))
            } else {
                Kind::Sheet(Arc::new(Sheet::new(triangles)))
            }
        };

        let kind = match shape {
            Shape::Plane { point, normal } => {
                return Some((
                    Kind::Plane,
                    Pose::new(*point, turn_z_to(normal.normalize())),
                ));
            }
            Shape::Mesh { mesh } | Shape::Hull { mesh } => {
                let is_convex = matches!(shape, Shape::Hull { .. });
                let entry = self.built.entry((mesh.triangles().as_ptr(), is_convex));
                entry.or_insert_with(|| build(mesh, is_convex)).clone()
            }
            Shape::Cuboid { min, max } => {
                let entry = self
                    .cuboids
                    .entry([min, max].map(|corner| corner.to_array().map(f64::to_bits)));
                entry
                    .or_insert_with(|| build(&Mesh::cuboid(*min, *max, true), true))
                    .clone()
            }
            _ => build(&shape.to_mesh()?, false),
        };
        Some((kind, Pose::default()))
    }
}

/// Half a solid's least width, in m. A sheet or mesh counts as the box around it, and as no thinner
/// than a twentieth of that box's length. None if the shape is endless or has no geometry.
pub(crate) fn half_thickness(shape: &Shape) -> Option<f64> {
    let of_sheet = |size: DVec3| size.min_element().max(THINNEST_SHEET * size.max_element());
    let width = match *shape {
        Shape::Sphere { radius, .. } | Shape::Capsule { radius, .. } => 2.0 * radius,
        Shape::Cylinder { radius, length, .. } => length.min(2.0 * radius),
        Shape::Cuboid { min, max } => (max - min).min_element(),
        Shape::Hull { ref mesh } => least_width(mesh),
        Shape::Drum { radius, length, .. } => of_sheet(DVec2::splat(2.0 * radius).extend(length)),
        Shape::Orifice { outer_diameter, .. } => THINNEST_SHEET * outer_diameter?,
        Shape::Funnel {
            outlet_diameter,
            top_diameter,
            height,
            straight_height,
            ..
        } => of_sheet(
            DVec2::splat(outlet_diameter.max(top_diameter)).extend(height + straight_height),
        ),
        _ => {
            let [low, high] = bounds(shape.to_mesh()?.points());
            of_sheet(high - low)
        }
    };
    (width > 0.0).then_some(width / 2.0)
}

fn least_width(hull: &Mesh) -> f64 {
    let mut areas: Vec<DVec3> = (hull.triangles().iter())
        .map(|[a, b, c]| (b - a).cross(c - a))
        .collect();
    areas.sort_by(|a, b| b.length_squared().total_cmp(&a.length_squared()));
    let width = |normal: DVec3| {
        let [low, high] = bounds(hull.points().map(|point| DVec3::splat(point.dot(normal))));
        high.x - low.x
    };
    let normals = areas
        .iter()
        .take(MEASURED_FACES)
        .filter_map(|area| area.try_normalize());
    normals.map(width).fold(f64::INFINITY, f64::min)
}
