//! What a `.vtp` file holds: points, cells of one kind, and values on either.

use glam::DVec3;
use granum_geometry::Tessellation;

/// Spheres, lines or a surface.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PolyData {
    /// In m.
    pub points: Vec<DVec3>,
    /// What the points make.
    pub cells: Cells,
    /// With a value for each point.
    pub point_data: Vec<Array>,
    /// With a value for each cell.
    pub cell_data: Vec<Array>,
}

/// Cells, by the indices of their points.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Cells {
    /// Each point is one.
    #[default]
    Vertices,
    /// Straight segments.
    Lines(Vec<[u32; 2]>),
    /// A surface.
    Triangles(Vec<[u32; 3]>),
}

/// Named values.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// As a viewer shows it.
    pub name: String,
    /// One for each point or cell.
    pub values: Values,
    /// What the values from 0 stand for, if they are indices. Viewers pass over them.
    pub labels: Vec<String>,
}

/// The values of an [`Array`].
#[derive(Clone, Debug, PartialEq)]
pub enum Values {
    /// Ids and indices.
    Whole(Vec<i32>),
    /// In SI units.
    Scalars(Vec<f32>),
    /// In SI units and world axes.
    Vectors(Vec<[f32; 3]>),
}

impl Array {
    /// Of ids or indices.
    pub fn whole(name: &str, values: impl Iterator<Item = i32>) -> Self {
        Self::new(name, Values::Whole(values.collect()))
    }

    /// Of numbers, which are rounded to f32.
    pub fn scalars(name: &str, values: impl Iterator<Item = f64>) -> Self {
        Self::new(name, Values::Scalars(values.map(|v| v as f32).collect()))
    }

    /// Of vectors, which are rounded to f32.
    pub fn vectors(name: &str, values: impl Iterator<Item = DVec3>) -> Self {
        let rounded = values.map(|v| [v.x as f32, v.y as f32, v.z as f32]);
        Self::new(name, Values::Vectors(rounded.collect()))
    }

    pub(super) fn new(name: &str, values: Values) -> Self {
        let (name, labels) = (name.into(), Vec::new());
        Self {
            name,
            values,
            labels,
        }
    }
}

impl Values {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Whole(values) => values.len(),
            Self::Scalars(values) => values.len(),
            Self::Vectors(values) => values.len(),
        }
    }
}

impl PolyData {
    /// The ids or indices of this name, on points or cells.
    pub fn whole(&self, name: &str) -> Option<&[i32]> {
        match self.values(name)? {
            Values::Whole(values) => Some(values),
            _ => None,
        }
    }

    /// The numbers of this name, on points or cells.
    pub fn scalars(&self, name: &str) -> Option<&[f32]> {
        match self.values(name)? {
            Values::Scalars(values) => Some(values),
            _ => None,
        }
    }

    /// The vectors of this name, on points or cells.
    pub fn vectors(&self, name: &str) -> Option<&[[f32; 3]]> {
        match self.values(name)? {
            Values::Vectors(values) => Some(values),
            _ => None,
        }
    }

    fn values(&self, name: &str) -> Option<&Values> {
        let mut arrays = self.point_data.iter().chain(&self.cell_data);
        arrays.find(|a| a.name == name).map(|array| &array.values)
    }

    pub(super) fn cell_count(&self) -> usize {
        match &self.cells {
            Cells::Vertices => self.points.len(),
            Cells::Lines(lines) => lines.len(),
            Cells::Triangles(triangles) => triangles.len(),
        }
    }
}

impl From<Tessellation> for PolyData {
    fn from(surface: Tessellation) -> Self {
        Self {
            points: surface.points,
            cells: Cells::Triangles(surface.triangles),
            ..Self::default()
        }
    }
}
