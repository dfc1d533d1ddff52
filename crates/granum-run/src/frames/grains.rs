//! The grains of a frame. A clump is its member spheres, which share its id. A convex grain is the
//! sphere of its volume, with its shape and its rotation.

use glam::{DVec3, Vec3};
use granum_engine::World;
use granum_io::frames::{Array, PolyData};
use granum_model::{Clump, Grain, Result, Scene};

/// The values of the spheres, in the order in which the world shows them. They are sorted where they
/// lie, so that a frame takes little more memory than it keeps.
struct Columns {
    /// The id of each sphere's grain, and its first place in these lists.
    order: Vec<(i32, u32)>,
    centers: Vec<DVec3>,
    radii: Vec<f32>,
    velocities: Vec<Vec3>,
    spins: Vec<Vec3>,
    materials: Vec<i32>,
    /// Whether it is fixed, and whether its rotation is locked.
    flags: Vec<[bool; 2]>,
    /// Its shape or −1, and its rotation vector. Empty in a scene without convex shapes.
    poses: Vec<(i32, Vec3)>,
}

impl Columns {
    fn with_capacity(spheres: usize) -> Self {
        Self {
            order: Vec::with_capacity(spheres),
            centers: Vec::with_capacity(spheres),
            radii: Vec::with_capacity(spheres),
            velocities: Vec::with_capacity(spheres),
            spins: Vec::with_capacity(spheres),
            materials: Vec::with_capacity(spheres),
            flags: Vec::with_capacity(spheres),
            poses: Vec::new(),
        }
    }

    fn add(&mut self, scene: &Scene, grain: &Grain, has_solids: bool) {
        let shape = grain
            .clump_id()
            .filter(|id| scene.clumps()[id.index()].is_convex());
        let spin = grain.angular_velocity();
        for (center, radius) in scene.spheres_of(grain) {
            let velocity = grain.velocity() + spin.cross(center - grain.position());
            self.order.push((id_of(grain), self.order.len() as u32));
            self.centers.push(center);
            self.radii
                .push(shape.map_or(radius, |_| grain.radius()) as f32);
            if has_solids {
                let rotation = grain.orientation().normalize().to_scaled_axis().as_vec3();
                self.poses
                    .push((shape.map_or(-1, |id| id.index() as i32), rotation));
            }
            self.velocities.push(velocity.as_vec3());
            self.spins.push(spin.as_vec3());
            self.materials.push(grain.material().index() as i32);
            (self.flags).push([grain.is_fixed(), grain.has_locked_rotation()]);
        }
    }

    fn sort_by_id(&mut self) {
        self.order.sort_unstable();
        for first in 0..self.order.len() {
            // Follows one cycle of the permutation, and marks each of its places as settled.
            let mut place = first;
            loop {
                let from = std::mem::replace(&mut self.order[place].1, place as u32) as usize;
                if from == first {
                    break;
                }
                self.swap(place, from);
                place = from;
            }
        }
    }

    fn swap(&mut self, a: usize, b: usize) {
        self.centers.swap(a, b);
        self.radii.swap(a, b);
        self.velocities.swap(a, b);
        self.spins.swap(a, b);
        self.materials.swap(a, b);
        self.flags.swap(a, b);
        if !self.poses.is_empty() {
            self.poses.swap(a, b);
        }
    }
}

/// Collective: the spheres of `world`, by id.
pub(super) fn spheres(scene: &Scene, world: &dyn World) -> Result<PolyData> {
    let grains = world.mass_balance().present.grains as usize;
    let mut all = Columns::with_capacity(grains / scene.ranks().count());
    let has_solids = scene.clumps().iter().any(Clump::is_convex);
    world.visit_grains(0..u32::MAX, &mut |grain| all.add(scene, grain, has_solids))?;
    all.sort_by_id();
    let vectors =
        |name, values: Vec<_>| Array::vectors(name, values.into_iter().map(Vec3::as_dvec3));
    let mut materials = Array::whole("material", all.materials.into_iter());
    materials.labels = (scene.materials().iter().map(|m| m.name().into())).collect();
    let mut spheres = PolyData {
        points: all.centers,
        point_data: vec![
            Array::whole("id", all.order.iter().map(|&(id, _)| id)),
            Array::scalars("radius", all.radii.into_iter().map(f64::from)),
            vectors("velocity", all.velocities),
            vectors("spin", all.spins),
            materials,
        ],
        ..PolyData::default()
    };
    if has_solids {
        let (shapes, rotations): (Vec<_>, _) = all.poses.into_iter().unzip();
        spheres.point_data.extend([
            Array::whole("shape", shapes.into_iter()),
            vectors("rotation", rotations),
        ]);
    }
    // With these a scene can start from the frame.
    let flags = all.flags;
    for (flag, name) in ["fixed", "locked_rotation"].into_iter().enumerate() {
        if scene.ranks().any(flags.iter().any(|flags| flags[flag])) {
            let values = flags.iter().map(|flags| flags[flag].into());
            spheres.point_data.push(Array::whole(name, values));
        }
    }
    Ok(spheres)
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
