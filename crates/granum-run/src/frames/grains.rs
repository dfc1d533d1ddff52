//! The grains of a frame. A clump is its member spheres, which share its id.

use glam::DVec3;
use granum_io::frames::{Array, PolyData};
use granum_model::{Grain, Scene};

/// Collective.
pub(super) fn spheres(scene: &Scene, grains: &[Grain]) -> PolyData {
    let mut members: Vec<(&Grain, DVec3, f64)> = Vec::with_capacity(grains.len());
    for grain in grains {
        members.extend((scene.spheres_of(grain)).map(|(center, radius)| (grain, center, radius)));
    }
    let owners = || members.iter().map(|&(grain, ..)| grain);
    let velocities = members.iter().map(|&(grain, center, _)| {
        grain.velocity() + grain.angular_velocity().cross(center - grain.position())
    });
    let mut materials = Array::whole("material", owners().map(|g| g.material().index() as i32));
    materials.labels = (scene.materials().iter().map(|m| m.name().into())).collect();
    let mut spheres = PolyData {
        points: members.iter().map(|&(_, center, _)| center).collect(),
        point_data: vec![
            Array::whole("id", owners().map(id_of)),
            Array::scalars("radius", members.iter().map(|&(.., radius)| radius)),
            Array::vectors("velocity", velocities),
            Array::vectors("spin", owners().map(Grain::angular_velocity)),
            materials,
        ],
        ..PolyData::default()
    };
    // With these a scene can start from the frame.
    let flags = [
        ("fixed", Grain::is_fixed as fn(&Grain) -> bool),
        ("locked_rotation", Grain::has_locked_rotation),
    ];
    for (name, is_set) in flags {
        if scene.ranks().any(grains.iter().any(is_set)) {
            let flags = owners().map(|grain| is_set(grain).into());
            spheres.point_data.push(Array::whole(name, flags));
        }
    }
    spheres
}

/// Gives each sphere the load of its grain. `loads` are in N and in the order of the grains.
pub(super) fn add_loads(spheres: &mut PolyData, loads: &[f64]) {
    let ids = spheres.whole("id").unwrap_or_default();
    let of_grains = ids.chunk_by(i32::eq).zip(loads);
    let of_spheres = of_grains.flat_map(|(members, &load)| members.iter().map(move |_| load));
    let array = Array::scalars("contact_force", of_spheres);
    spheres.point_data.push(array);
}

fn id_of(grain: &Grain) -> i32 {
    grain.id().map_or(-1, |id| id.index() as i32)
}
