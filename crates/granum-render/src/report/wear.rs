//! Where the walls wear most.

use serde_json::Value;

use super::html::{self, note, row, table};
use crate::WallMap;
use crate::scale::{coordinate, short};
use crate::wall_maps::{MappedTriangle, WallMaps};

/// The triangles that are listed of each wall, and the most walls.
const LISTED: (usize, usize) = (5, 8);

/// `picture` is the address of one that shows the walls coloured by their wear.
pub(super) fn section(maps: &WallMaps, picture: Option<String>, summary: &Value) -> String {
    let worn = maps.0.iter().map(|(name, triangles)| rows(name, triangles));
    let rows = String::from_iter(worn.filter(|rows| !rows.is_empty()).take(LISTED.1));
    if rows.is_empty() {
        return String::new();
    }
    let headings = [
        "Triangle",
        "At x, y, z (m)",
        "Wear (N\u{a0}m/m²)",
        "Times the mean",
    ];
    let from = short(summary["average_from"].as_f64().unwrap_or(0.0), 3);
    let explained = note(&format!(
        "Normal force times sliding distance, per area, summed from {from} s to the end. Times \
         Archard's coefficient over the hardness, it is the depth worn away. The mean is that of \
         the whole wall, and places are those at the end of the run."
    ));
    let picture = picture.map_or_else(String::new, |address| {
        format!("<img alt=\"The walls, coloured by their wear\" src=\"{address}\">\n")
    });
    let table = table(&headings, &rows);
    let html = format!("<div class=\"halves\">\n{picture}<div>{table}{explained}</div>\n</div>\n");
    html::section("Where wear is highest", &html)
}

fn rows(wall: &str, triangles: &[MappedTriangle]) -> String {
    let wear = |triangle: &MappedTriangle| triangle.intensity(WallMap::Wear);
    let load: f64 = triangles.iter().map(|t| wear(t) * t.area).sum();
    let mean = load / triangles.iter().map(|t| t.area).sum::<f64>();
    let mut worn = Vec::from_iter(triangles.iter().enumerate().filter(|(_, t)| wear(t) > 0.0));
    worn.sort_by(|a, b| wear(b.1).total_cmp(&wear(a.1)));
    let rows = worn.iter().take(LISTED.0).map(|&(number, triangle)| {
        let place = triangle.centroid.to_array().map(coordinate).join(", ");
        let cells = [
            place,
            short(wear(triangle), 3),
            short(wear(triangle) / mean, 2),
        ];
        row(&format!("{wall}\u{a0}#{number}"), &cells)
    });
    rows.collect()
}
