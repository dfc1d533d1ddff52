//! The edges that are drawn to show a transparent surface.

use glam::DVec3;

/// Faces that meet at more than 18° have a crease between them.
const CREASE_COSINE: f64 = 0.95;

/// The rims and creases of a surface, and the edges where it turns away from a viewer who is in
/// the direction `toward`.
pub(crate) fn outline(points: &[DVec3], triangles: &[[u32; 3]], toward: DVec3) -> Vec<[u32; 2]> {
    // Each side of each triangle, with the corner across from it.
    let mut sides = Vec::with_capacity(3 * triangles.len());
    for &[a, b, c] in triangles {
        let turns = [[a, b, c], [b, c, a], [c, a, b]];
        sides.extend(turns.map(|[from, to, apex]| ([from.min(to), from.max(to)], apex)));
    }
    sides.sort_unstable();
    let is_seen = |shared: &&[([u32; 2], u32)]| {
        let &&[(edge, first), (_, second)] = shared else {
            return true;
        };
        let [from, to] = edge.map(|end| points[end as usize]);
        // Made from the shared edge, so that a mesh's winding does not matter.
        let normal = |apex: u32| (to - from).cross(points[apex as usize] - from).normalize();
        let (one, other) = (normal(first), -normal(second));
        let turns_away = (one.dot(toward) > 1e-9) != (other.dot(toward) > 1e-9);
        one.dot(other) < CREASE_COSINE || (turns_away && one.dot(other) < 1.0 - 1e-6)
    };
    let edges = sides.chunk_by(|a, b| a.0 == b.0).filter(is_seen);
    edges.map(|shared| shared[0].0).collect()
}
