//! Cutting a face into triangles that cover it and nothing else.

use earcut::Earcut;
use glam::DVec3;

/// Adds the triangles of a face with three or more `corners`.
pub(super) fn triangulate(corners: &[DVec3], triangles: &mut Vec<[DVec3; 3]>) {
    let Some((&hub, rim)) = corners.split_first() else {
        return;
    };
    let fan = rim.array_windows().map(|&[b, c]| [hub, b, c]);
    let area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a);
    let normal = fan.clone().map(area).sum::<DVec3>().try_normalize();
    // A fan folds over only where the face has a notch, which it would then cover.
    let is_folded = |&normal: &DVec3| fan.clone().any(|part| area(part).dot(normal) < 0.0);
    let Some(normal) = normal.filter(is_folded) else {
        triangles.extend(fan);
        return;
    };
    let (u, v) = normal.any_orthonormal_pair();
    let flat = (corners.iter()).map(|corner| [u, v].map(|axis| axis.dot(corner - hub)));
    let mut indices: Vec<usize> = Vec::new();
    Earcut::new().earcut(flat, &[], &mut indices);
    let (parts, _) = indices.as_chunks();
    triangles.extend(parts.iter().map(|part| part.map(|index| corners[index])));
}
