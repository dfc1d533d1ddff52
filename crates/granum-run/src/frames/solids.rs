//! The true surfaces of a frame's convex grains.

use glam::{DQuat, DVec3, Vec3};
use granum_geometry::{Pose, Tessellation};
use granum_io::frames::{Array, PolyData};
use granum_model::Clump;

/// The surface of each of the `clumps` that is convex, for a radius of 1. Its triangles have its index.
pub(super) fn shapes(clumps: &[Clump]) -> PolyData {
    let (mut surface, mut owners) = (Tessellation::default(), Vec::new());
    for (clump, index) in clumps.iter().zip(0..) {
        surface.add(clump.surface(), Pose::default());
        owners.resize(surface.triangles.len(), index);
    }
    PolyData {
        cell_data: vec![Array::whole("shape", owners.into_iter())],
        ..surface.into()
    }
}

/// The surfaces of those of a frame's `grains` that are convex, with the values of each at its points.
pub(super) fn solids(grains: &PolyData, clumps: &[Clump]) -> PolyData {
    let (shapes, radii) = (
        grains.whole("shape").unwrap_or_default(),
        grains.scalars("radius").unwrap_or_default(),
    );
    let rotations = grains.vectors("rotation").unwrap_or_default();
    let (mut all, mut owners) = (Tessellation::default(), Vec::new());
    for (number, ((&shape, &radius), &rotation)) in
        shapes.iter().zip(radii).zip(rotations).enumerate()
    {
        let Some(clump) = clumps.get(shape as usize) else {
            continue;
        };
        let rotation = DQuat::from_scaled_axis(Vec3::from(rotation).as_dvec3());
        all.add(clump.surface(), Pose::new(DVec3::ZERO, rotation));
        for point in &mut all.points[owners.len()..] {
            *point = grains.points[number] + f64::from(radius) * *point;
        }
        owners.resize(all.points.len(), number);
    }
    let whole = |name| {
        Array::whole(
            name,
            owners
                .iter()
                .filter_map(|&n| grains.whole(name)?.get(n).copied()),
        )
    };
    let velocities = grains.vectors("velocity").unwrap_or_default();
    let speeds = owners
        .iter()
        .map(|&n| Vec3::from(velocities[n]).length().into());
    PolyData {
        point_data: vec![
            whole("id"),
            whole("material"),
            Array::scalars("speed", speeds),
        ],
        ..all.into()
    }
}
