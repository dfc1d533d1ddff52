//! Surfaces made of triangles.

use std::fmt;
use std::sync::Arc;

use glam::DVec3;
use granum_base::checks::{require_finite, require_positive};
use granum_base::{Error, ErrorKind, Result};

use crate::corners;

/// A triangle takes about 256 bytes in the spatial index.
pub const MAX_TRIANGLES: usize = 1 << 23;

/// Triangles with two sides and no thickness. They need not be joined, closed or wound alike.
///
/// Clones share the triangles.
#[derive(Clone, PartialEq)]
pub struct Mesh(Arc<[[DVec3; 3]]>);

impl Mesh {
    /// A mesh of 1 to 2²³ triangles, each given by its corners in m.
    /// Slivers, duplicates and triangles of no area are accepted.
    pub fn new(triangles: impl IntoIterator<Item = [DVec3; 3]>) -> Result<Self> {
        let triangles: Arc<[_]> = triangles.into_iter().take(MAX_TRIANGLES + 1).collect();
        if triangles.is_empty() {
            let help = "give at least one; a CAD file must be exported as a surface of triangles";
            return Err(Error::input("the mesh has no triangles", help).for_key("file"));
        }
        if triangles.len() > MAX_TRIANGLES {
            let message = format!("the mesh has more than {MAX_TRIANGLES} triangles");
            let help = "export it with a coarser tolerance";
            return Err(Error::new(ErrorKind::TooLarge, message, help).for_key("file"));
        }
        for (number, corners) in triangles.iter().enumerate() {
            for &corner in corners {
                require_finite("a corner", corner, ", in metres").map_err(|error| {
                    let message = format!("in triangle {number}, {}", error.message());
                    Error::input(message, error.help()).for_key("file")
                })?;
            }
        }
        Ok(Self(triangles))
    }

    /// The same mesh with every coordinate multiplied by `scale`.
    pub fn scaled(&self, scale: f64) -> Result<Self> {
        require_positive("scale", scale, "0.001 turns millimetres into metres")?;
        let scaled = self.0.iter().map(|corners| corners.map(|c| c * scale));
        Self::new(scaled).map_err(|error| error.for_key("scale"))
    }

    /// The corners of each triangle in m, in the order given.
    pub fn triangles(&self) -> &[[DVec3; 3]] {
        &self.0
    }

    /// The faces of a box along the axes, two triangles each: the floor, four sides, the lid.
    pub(crate) fn cuboid(min: DVec3, max: DVec3, has_lid: bool) -> Self {
        const FACES: [[usize; 4]; 6] = [
            [0, 2, 3, 1],
            [0, 4, 6, 2],
            [1, 3, 7, 5],
            [0, 1, 5, 4],
            [2, 6, 7, 3],
            [4, 5, 7, 6],
        ];
        let corners = corners([min, max]);
        let faces = FACES[..5 + usize::from(has_lid)].iter();
        let triangles = faces.flat_map(|&[a, b, c, d]| [[a, b, c], [a, c, d]]);
        Self(triangles.map(|t| t.map(|corner| corners[corner])).collect())
    }

    /// The [`area_vector`] of each triangle.
    pub(crate) fn area_vectors(&self) -> impl Iterator<Item = DVec3> {
        self.0.iter().map(area_vector)
    }

    #[doc(hidden)]
    pub fn points(&self) -> impl Iterator<Item = DVec3> {
        self.0.iter().flatten().copied()
    }
}

/// A triangle's normal times twice its area.
pub fn area_vector([a, b, c]: &[DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

impl fmt::Debug for Mesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Mesh({} triangles)", self.0.len())
    }
}
