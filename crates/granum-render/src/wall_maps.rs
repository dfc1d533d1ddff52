//! The maps of the walls, from `wall_maps.csv` or from a frame. They are taken per area, so that a
//! large triangle does not seem more worn than a small one.

use std::path::Path;

use glam::DVec3;
use granum_io::frames::{Cells, PolyData};
use granum_model::Result;

use crate::WallMap;
use granum_io::results::TableReader;

/// In the order of [`WallMap::ALL`].
const COLUMNS: [&str; 3] = ["pressure", "impact_energy", "wear_load"];

/// Of one triangle, in the order of [`WallMap::ALL`]: in Pa, J/m² and N m/m².
pub(crate) type Intensities = [f32; 3];

/// What `wall_maps.csv` holds, wall by wall.
#[derive(Default)]
pub(crate) struct WallMaps(pub Vec<(String, Vec<MappedTriangle>)>);

pub(crate) struct MappedTriangle {
    /// At the end of the run, in m.
    pub centroid: DVec3,
    /// In m².
    pub area: f64,
    pub intensities: Intensities,
}

impl WallMaps {
    /// Empty if the run wrote none.
    pub fn read(folder: &Path) -> Result<Self> {
        let (path, mut walls) = (folder.join("wall_maps.csv"), Vec::<(String, Vec<_>)>::new());
        if !path.exists() {
            return Ok(Self(walls));
        }
        let mut table = TableReader::open(&path)?;
        let [wall, area] = table.find(["wall", "area"])?;
        let (centroid, values) = (table.find(["x", "y", "z"])?, table.find(COLUMNS)?);
        while table.next_row()? {
            let area = table.number(area);
            let triangle = MappedTriangle {
                centroid: centroid.map(|column| table.number(column)).into(),
                area,
                intensities: per_area(values.map(|column| table.number(column)), area),
            };
            match walls.last_mut() {
                Some((name, triangles)) if name == table.text(wall) => triangles.push(triangle),
                _ => walls.push((table.text(wall).into(), vec![triangle])),
            }
        }
        Ok(Self(walls))
    }

    /// For each triangle of the wall `name` in a frame: the frame's own map, or else that of the
    /// whole run. Empty if there is neither.
    pub fn of(&self, name: &str, surface: &PolyData) -> Vec<Intensities> {
        let Cells::Triangles(triangles) = &surface.cells else {
            return Vec::new();
        };
        let own = COLUMNS.map(|column| surface.scalars(column).unwrap_or_default());
        if own.iter().all(|values| values.len() == triangles.len()) {
            let of_triangle = |(n, triangle): (usize, &[u32; 3])| {
                let [a, b, c] = triangle.map(|corner| surface.points[corner as usize]);
                let area = (b - a).cross(c - a).length() / 2.0;
                per_area(own.map(|values| values[n].into()), area)
            };
            return triangles.iter().enumerate().map(of_triangle).collect();
        }
        let found = (self.0.iter())
            .find(|(wall, rows)| wall == name.trim_start() && rows.len() == triangles.len());
        let rows = found.into_iter().flat_map(|(_, rows)| rows);
        rows.map(|row| row.intensities).collect()
    }
}

impl MappedTriangle {
    pub fn intensity(&self, map: WallMap) -> f64 {
        self.intensities[map as usize].into()
    }
}

fn per_area([pressure, impact_energy, wear_load]: [f64; 3], area: f64) -> Intensities {
    let intensities = [pressure, impact_energy / area, wear_load / area].map(|v| v as f32);
    intensities.map(|value| if value.is_finite() { value } else { 0.0 })
}
