//! The shape of a convex grain.

use std::f64::consts::TAU;
use std::sync::LazyLock;

use glam::{DMat3, DVec2, DVec3, Vec3, Vec4};

use crate::narrow_phase::Polytope;
use crate::narrow_phase::constants::{RING_CORNERS, UPRIGHT};

/// The most vertices of a hull. Two hulls cost about the product of their edges.
pub const MAX_VERTICES: usize = 64;
/// The points on a cylinder's rims meet a face only if its axis leans from that face's normal by at most this
/// sine. As it rolls they would otherwise seem to strike the face, and brake it.
pub const STANDING: f64 = 0.3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SolidKind {
    Polytope,
    /// Or a sphere, if it has no length.
    Capsule,
    Cylinder,
}

/// A flat face.
#[derive(Clone, Debug, PartialEq)]
pub struct SolidFace {
    /// Outwards.
    pub normal: DVec3,
    /// The distance of its plane from the origin.
    pub height: f64,
    pub middle: DVec3,
}

/// A convex solid whose centre of mass is the origin. A round one lies along z.
#[derive(Clone, Debug, PartialEq)]
pub struct ConvexSolid {
    pub kind: SolidKind,
    /// The first two of a round solid are the ends of its axis, and stand for its farthest points in
    /// any direction. A cylinder's others lie on its rims.
    pub vertices: Vec<DVec3>,
    pub edges: Vec<[u8; 2]>,
    pub faces: Vec<SolidFace>,
    /// Of a round solid.
    pub radius: f64,
    /// From the origin to the nearest point of the surface.
    pub inradius: f64,
    /// From the origin to the farthest.
    pub reach: f64,
    /// A polytope's vertices, and its faces with their heights. The last of each fills the spare lanes.
    pub(super) vertex_lanes: Vec<Four>,
    pub(super) face_lanes: Vec<(Four, Vec4)>,
}

/// Four vectors, coordinate by coordinate, for SIMD.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Four(pub [Vec4; 3]);

impl Four {
    /// Of one to four `vectors`.
    #[inline(always)]
    pub fn of(count: usize, vector: impl Fn(usize) -> Vec3) -> Self {
        let [a, b, c, d] = [0, 1, 2, 3].map(|lane| vector(lane.min(count - 1)));
        Self([0, 1, 2].map(|axis| Vec4::new(a[axis], b[axis], c[axis], d[axis])))
    }

    #[inline(always)]
    pub fn dot(&self, other: Vec3) -> Vec4 {
        self.0[0] * other.x + self.0[1] * other.y + self.0[2] * other.z
    }
}

static UNIT_BALL: LazyLock<ConvexSolid> = LazyLock::new(|| ConvexSolid::capsule(1.0, 0.0));

impl ConvexSolid {
    pub fn ball() -> &'static Self {
        &UNIT_BALL
    }

    /// Its axis reaches `half` to each side.
    pub fn capsule(radius: f64, half: f64) -> Self {
        Self {
            kind: SolidKind::Capsule,
            vertices: vec![-half * DVec3::Z, half * DVec3::Z],
            edges: vec![[0, 1]],
            faces: Vec::new(),
            radius,
            inradius: radius,
            reach: radius + half,
            vertex_lanes: Vec::new(),
            face_lanes: Vec::new(),
        }
    }

    pub fn cylinder(radius: f64, half: f64) -> Self {
        let mut solid = Self {
            kind: SolidKind::Cylinder,
            inradius: radius.min(half),
            reach: radius.hypot(half),
            ..Self::capsule(radius, half)
        };
        for normal in [DVec3::NEG_Z, DVec3::Z] {
            let (first, middle) = (solid.vertices.len(), half * normal);
            for corner in 0..RING_CORNERS {
                let spoke = DVec2::from_angle(TAU * corner as f64 / RING_CORNERS as f64);
                solid.vertices.push(middle + (radius * spoke).extend(0.0));
                solid
                    .edges
                    .push([corner, (corner + 1) % RING_CORNERS].map(|n| (first + n) as u8));
            }
            solid.faces.push(SolidFace {
                normal,
                height: half,
                middle,
            });
        }
        solid
    }

    /// From the triangles of a convex shell, wound anticlockwise. If it has more than
    /// [`MAX_VERTICES`], the error is their number.
    pub fn polytope(triangles: impl Iterator<Item = [DVec3; 3]>) -> Result<Self, usize> {
        let Polytope {
            vertices, faces, ..
        } = Polytope::new(triangles);
        if vertices.len() > MAX_VERTICES {
            return Err(vertices.len());
        }
        let number =
            |corner: &DVec3| vertices.iter().position(|own| own == corner).unwrap_or(0) as u8;
        let mut edges = Vec::new();
        for face in &faces {
            let ends = face.corners.iter().zip(face.corners.iter().cycle().skip(1));
            edges.extend(
                ends.map(|(from, to)| [number(from), number(to)])
                    .filter(|[from, to]| from < to),
            );
        }
        let faces = Vec::from_iter(faces.iter().map(|face| {
            let middle = face.corners.iter().sum::<DVec3>() / face.corners.len() as f64;
            SolidFace {
                normal: face.normal,
                height: middle.dot(face.normal),
                middle,
            }
        }));
        let four_faces = |own: &[SolidFace]| {
            let heights = Four::of(own.len(), |n| Vec3::splat(own[n].height as f32));
            (
                Four::of(own.len(), |n| own[n].normal.as_vec3()),
                heights.0[0],
            )
        };
        Ok(Self {
            vertex_lanes: vertices
                .chunks(4)
                .map(|own| Four::of(own.len(), |n| own[n].as_vec3()))
                .collect(),
            face_lanes: faces.chunks(4).map(four_faces).collect(),
            kind: SolidKind::Polytope,
            radius: 0.0,
            inradius: faces
                .iter()
                .map(|face| face.height)
                .fold(f64::MAX, f64::min),
            reach: vertices
                .iter()
                .map(|vertex| vertex.length())
                .fold(0.0, f64::max),
            vertices,
            edges,
            faces,
        })
    }

    /// How far the axis of a round solid reaches to each side.
    pub fn half_length(&self) -> f64 {
        self.vertices[1].z
    }

    pub(super) fn is_ball(&self) -> bool {
        self.kind == SolidKind::Capsule && self.half_length() == 0.0
    }

    /// How far the surface lies out from the core that [`PlacedSolid::support`] follows.
    pub(super) fn rounding(&self) -> f64 {
        f64::from(self.kind == SolidKind::Capsule) * self.radius
    }

    /// The point of the surface that a vertex stands for, towards the unit vector `direction`.
    #[inline(always)]
    pub(super) fn corner(&self, number: usize, direction: DVec3) -> DVec3 {
        let vertex = self.vertices[number];
        match self.kind {
            SolidKind::Capsule => vertex + self.radius * direction,
            SolidKind::Cylinder if number < 2 && direction.truncate().length() > UPRIGHT => {
                vertex + self.radius * direction.truncate().normalize().extend(0.0)
            }
            _ => vertex,
        }
    }
}

/// A solid with a size and a pose.
#[derive(Clone, Copy, Debug)]
pub struct PlacedSolid<'a> {
    pub solid: &'a ConvexSolid,
    pub center: DVec3,
    /// A rotation.
    pub axes: DMat3,
    /// The factor on the solid's lengths.
    pub size: f64,
}

impl PlacedSolid<'_> {
    #[must_use]
    pub fn moved(&self, by: DVec3) -> Self {
        Self {
            center: self.center + by,
            ..*self
        }
    }

    pub fn reach(&self) -> f64 {
        self.size * self.solid.reach
    }

    /// How far it reaches from its centre along a unit vector.
    pub fn extent(&self, direction: DVec3) -> f64 {
        (self.support(direction).0 - self.center).dot(direction) + self.size * self.solid.rounding()
    }

    #[inline(always)]
    pub(super) fn place(&self, point: DVec3) -> DVec3 {
        self.center + self.axes * (self.size * point)
    }

    #[inline(always)]
    pub(super) fn in_own_axes(&self, vector: DVec3) -> DVec3 {
        self.axes.transpose_mul_vec3(vector)
    }

    pub(super) fn corner(&self, number: usize, direction: DVec3) -> DVec3 {
        self.place(self.solid.corner(number, self.in_own_axes(direction)))
    }

    /// The vertex that meets a face with this unit `normal` in place of the one of this `number`. Unless a
    /// cylinder is [`STANDING`], that is the one which stands for the farthest point of the same rim.
    #[inline(always)]
    pub(super) fn facing_vertex(&self, number: usize, normal: DVec3) -> usize {
        let is_on_rim = self.solid.kind == SolidKind::Cylinder && number >= 2;
        match is_on_rim && self.axes.z_axis.cross(normal).length() > STANDING {
            true => (number - 2) / RING_CORNERS,
            false => number,
        }
    }

    /// Less than 0 by the depth of a `point` that lies in a polytope or a cylinder.
    pub(super) fn height_within(&self, point: DVec3) -> f64 {
        let (solid, own) = (
            self.solid,
            self.in_own_axes(point - self.center) / self.size,
        );
        let over_side = match solid.kind {
            SolidKind::Cylinder => own.truncate().length() - solid.radius,
            _ => f64::MIN,
        };
        let heights = solid
            .faces
            .iter()
            .map(|face| face.normal.dot(own) - face.height);
        self.size * heights.fold(over_side, f64::max)
    }

    /// Moves a point of an edge of a cylinder's polygon out to the rim. Other solids have true edges.
    pub(super) fn onto_rim(&self, point: DVec3) -> DVec3 {
        if self.solid.kind != SolidKind::Cylinder {
            return point;
        }
        let spoke = (point - self.center).reject_from_normalized(self.axes.z_axis);
        point - spoke + self.size * self.solid.radius * spoke.normalize_or_zero()
    }

    /// The core's farthest point along `direction`, and for a polytope the number of that vertex.
    #[inline(always)]
    pub(super) fn support(&self, direction: DVec3) -> (DVec3, u8) {
        let (solid, own) = (self.solid, self.in_own_axes(direction));
        if solid.kind == SolidKind::Polytope {
            let (own, mut most, mut best) = (own.as_vec3(), Vec4::MIN, Vec4::ZERO);
            let mut numbers = Vec4::new(0.0, 1.0, 2.0, 3.0);
            for four in &solid.vertex_lanes {
                let heights = four.dot(own);
                best = Vec4::select(heights.cmpgt(most), numbers, best);
                (most, numbers) = (most.max(heights), numbers + 4.0);
            }
            let best = Vec4::select(most.cmpeq(Vec4::splat(most.max_element())), best, Vec4::MAX)
                .min_element();
            let number = (best as usize).min(solid.vertices.len() - 1);
            return (self.place(solid.vertices[number]), number as u8);
        }
        let rim = (solid.radius - solid.rounding()) * own.truncate().normalize_or_zero();
        (
            self.place(rim.extend(solid.half_length().copysign(own.z))),
            0,
        )
    }
}
