//! What a contact needs to know of how its two shapes are curved around it.

use glam::DVec3;
use granum_geometry::narrow_phase::{ContactPoint, PlacedShape, SNAP_COSINE, ShapeKind};

use crate::data::{ContactShape, Orbit};
use crate::params::{
    BULGE, LEAST_ORBIT, LOWEST, ON_RIM, PARALLEL, ROLLING_LEAN, Surface, UNLISTED_SHARE,
};

/// One shape at a contact.
struct Side<'a> {
    shape: PlacedShape<'a>,
    /// On its surface.
    point: DVec3,
    /// The normal, as it leaves the shape.
    outward: DVec3,
}

impl Side<'_> {
    fn axis(&self) -> DVec3 {
        self.shape.frame.z_axis
    }

    /// From its axis to `point`.
    fn radial(&self, point: DVec3) -> DVec3 {
        (point - self.shape.frame.translation).reject_from_normalized(self.axis())
    }

    /// The cosine between the normal and the way out from its axis.
    fn lean(&self) -> f64 {
        self.radial(self.point)
            .normalize_or_zero()
            .dot(self.outward)
    }

    /// The radius on which it rolls; none on a face, an edge, a corner or the inside of a drum.
    fn rolling_radius(&self) -> Option<f64> {
        match self.shape.figure.kind {
            ShapeKind::Round { radius, .. } => Some(radius),
            ShapeKind::Cylinder { radius, .. } | ShapeKind::Drum { radius, .. } => {
                (self.lean() > ROLLING_LEAN).then_some(radius)
            }
            _ => None,
        }
    }

    /// If it is a drum on whose shell `inner` lies from within: the radius of the orbit, and the
    /// centres of curvature of itself and of the guest.
    fn orbit_of(&self, inner: &Self) -> Option<(f64, [DVec3; 2])> {
        let ShapeKind::Drum { radius, .. } = self.shape.figure.kind else {
            return None;
        };
        let is_round = matches!(inner.shape.figure.kind, ShapeKind::Round { .. })
            || inner.axis().dot(self.axis()).abs() > PARALLEL;
        let own = inner.rolling_radius().filter(|_| is_round).unwrap_or(0.0);
        let centers = [
            self.point - self.radial(self.point),
            inner.point - own * inner.outward,
        ];
        (self.lean() < -PARALLEL && radius - own > LEAST_ORBIT * own)
            .then_some((radius - own, centers))
    }

    /// Whether it offers the contact a flat face. A sheet's cannot be told from its edges.
    fn is_face(&self) -> bool {
        let seen = self.shape.frame.matrix3.transpose() * self.outward;
        match &self.shape.figure.kind {
            ShapeKind::Plane => true,
            ShapeKind::Cylinder { .. } | ShapeKind::Drum { .. } => seen.z.abs() > SNAP_COSINE,
            ShapeKind::Polytope(polytope) => (polytope.face_towards(seen))
                .is_some_and(|face| face.normal.dot(seen) > SNAP_COSINE),
            ShapeKind::Round { .. } | ShapeKind::Sheet(_) => false,
        }
    }

    /// How far a cylinder's rim sinks as its axis tips by θ, over θ²; none if the contact is on no rim.
    ///
    /// The first is for its lowest point, which runs round it: r / (2 sin tilt). The second holds if
    /// it lies nearly flat. Other points of the rim then have contacts, and only the bulge between
    /// them sinks. That one is right at a depth of `tolerance`.
    fn rim_sinking(&self, other: &Self, tolerance: f64) -> Option<[f64; 2]> {
        let (ShapeKind::Cylinder { radius, half } | ShapeKind::Drum { radius, half }) =
            self.shape.figure.kind
        else {
            return None;
        };
        let height = (self.point - self.shape.frame.translation).dot(self.axis());
        let is_on_rim = self.radial(self.point).length() >= ON_RIM * radius
            && height.abs() >= half - other.shape.figure.extent()
            && self.lean() >= -PARALLEL;
        is_on_rim.then(|| {
            [
                radius / (2.0 * self.axis().cross(self.outward).length()),
                (BULGE * radius.min(other.shape.figure.extent())).powi(2) / tolerance,
            ]
        })
    }

    /// See [`ContactShape::rims`].
    fn rim(&self, other: &Self, tolerance: f64) -> DVec3 {
        let sinking = self.rim_sinking(other, tolerance);
        sinking.map_or(0.0, |[running, bulging]| running.min(bulging).sqrt()) * self.axis()
    }

    /// See [`ContactShape::rim_roll`].
    fn rim_roll(&self, other: &Self, tolerance: f64) -> Option<DVec3> {
        let [running, bulging] = self.rim_sinking(other, tolerance)?;
        let spoke = self.radial(self.point).normalize();
        let slope = self.axis().cross(spoke).dot(self.outward);
        let is_lowest = slope.abs() < LOWEST * self.lean();
        (running < bulging && is_lowest && other.is_face())
            .then(|| running.sqrt() * self.axis().dot(self.outward) * spoke)
    }
}

/// Two shapes that may touch.
pub(super) struct ShapePair<'a> {
    pub shapes: [PlacedShape<'a>; 2],
    pub is_on_wall: bool,
    pub surface: Surface,
    /// The depth that the guard allows.
    pub overlap_limit: f64,
    /// The angle by which the two may tip before a point that was not chosen sinks by its share of that.
    pub tipping: f64,
}

impl ShapePair<'_> {
    /// For the contact of this point, whose impulse acts at `point`.
    pub fn shape_at(&self, spot: &ContactPoint, point: DVec3) -> ContactShape {
        let side = |shape, spot: ContactPoint| Side {
            shape,
            point: spot.point,
            outward: -spot.normal,
        };
        let first = side(self.shapes[0], *spot);
        let second = side(self.shapes[1], spot.flipped());

        // To a body, as to a grain, a wall is flat.
        let radii = [
            first.rolling_radius(),
            second.rolling_radius().filter(|_| !self.is_on_wall),
        ];
        let radii = radii.into_iter().flatten();
        let reduced = radii.reduce(|a, b| a * b / (a + b)).unwrap_or(0.0);
        let orbit = |drum: &Side<'_>, radius: f64, centers: [DVec3; 2]| Orbit {
            tangent: drum.axis().cross(spot.normal).normalize(),
            radius,
            centers: centers.map(|center| (center - point).dot(spot.normal)),
        };
        let in_first = (first.orbit_of(&second)).map(|(r, centers)| orbit(&first, r, centers));
        let in_second = (second.orbit_of(&first)).map(|(r, [a, b])| orbit(&second, r, [b, a]));

        let tolerance = UNLISTED_SHARE * self.overlap_limit;
        let rims = match self.tipping.is_finite() {
            // Beyond that angle a point sinks fast, so it takes all the room that the guard gives.
            true => [
                self.overlap_limit.sqrt() / self.tipping * spot.normal,
                DVec3::ZERO,
            ],
            false => [first.rim(&second, tolerance), second.rim(&first, tolerance)],
        };
        let orbit = in_first.or(in_second);
        let rounding = |side: &Side<'_>| match side.shape.figure.kind {
            ShapeKind::Round { radius, .. } if orbit.is_none() => radius,
            _ => 0.0,
        };
        ContactShape {
            centers: [rounding(&first), -rounding(&second)],
            rolling: self.surface.rolling_friction * reduced,
            twisting: self.surface.twisting_friction * reduced,
            orbit,
            rims,
            rim_roll: (first.rim_roll(&second, tolerance))
                .or_else(|| second.rim_roll(&first, tolerance))
                .unwrap_or_default(),
        }
    }
}
