//! The host's side of the contact models in `shaders/models/`: which of them a scene uses, and
//! their parameters.

use glam::Vec3;
use granum_engine::{CompiledScene, RigidContact, Surface};
use granum_model::MAX_MATERIALS;

use super::constants::numbered;
use super::structs::element_structs;

numbered! {
    /// The models that a scene may do without. Each has a constant `HAS_NAME` in the WGSL.
    Model {
        Adhesion,
        Rolling,
        Bonds,
        Springs,
    }
}

impl Model {
    fn acts_on(self, surface: &Surface) -> bool {
        match self {
            Self::Adhesion => surface.adheres(),
            Self::Rolling => surface.resists_rolling(),
            Self::Bonds => surface.bonds(),
            Self::Springs => surface.is_elastic(),
        }
    }
}

/// A name in the WGSL, and the value that two materials give it.
type Parameter = (&'static str, fn(&Surface) -> f64);

/// Kernels read each with `NAME_between`. The [`SURFACE_TABLES`] have room for 16.
pub const PARAMETERS: &[Parameter] = &[
    ("friction", |surface| surface.friction),
    ("restitution", |surface| surface.restitution),
    ("rolling_friction", |surface| surface.rolling_friction),
    ("twisting_friction", |surface| surface.twisting_friction),
    ("adhesion", |surface| surface.adhesion),
    ("crushing_strength", |surface| surface.crushing_strength),
    ("tangential_restitution", |surface| {
        surface.tangential_restitution
    }),
    ("cohesion", |surface| surface.cohesion),
    ("capillarity", |surface| surface.capillarity),
    ("bridge_volume", |surface| surface.bridge_volume),
    ("rupture", |surface| surface.rupture),
    ("compliance", |surface| surface.compliance),
    ("shear_compliance", |surface| surface.shear_compliance),
    ("breaking_radius", |surface| surface.breaking_radius),
    ("breaking_impact", |surface| surface.breaking_impact),
];

/// Four parameters of all pairs of materials fill a uniform buffer.
pub const SURFACE_TABLES: usize = 4;
const _: () = assert!(PARAMETERS.len() <= 4 * SURFACE_TABLES);

/// A bit for each [`Model`] that the scene uses.
pub fn used_in(scene: &CompiledScene) -> u32 {
    let is_used = |model: &&Model| scene.surfaces.iter().any(|surface| model.acts_on(surface));
    let used = Model::ALL.iter().filter(is_used);
    used.map(|&model| 1 << model as u32).sum()
}

/// The four [`PARAMETERS`] of a table, for each pair of materials.
pub fn surface_table(surfaces: &[Surface], materials: usize, table: usize) -> Vec<[f32; 4]> {
    let mut entries = vec![[0.0; 4]; MAX_MATERIALS * MAX_MATERIALS];
    for (number, surface) in surfaces.iter().enumerate() {
        let entry = number / materials * MAX_MATERIALS + number % materials;
        for (value, (_, of)) in entries[entry].iter_mut().zip(&PARAMETERS[4 * table..]) {
            *value = of(surface) as f32;
        }
    }
    entries
}

/// The `model_parameters` of a contact between bodies.
pub fn body_contact_parameters(contact: &RigidContact) -> Vec3 {
    let shape = &contact.shape;
    Vec3::from([contact.restitution, shape.rolling, shape.twisting].map(|value| value as f32))
}

/// The `surface` of a `ShapePair`.
pub fn pair_surface(surface: &Surface) -> [f32; 4] {
    let Surface {
        friction,
        restitution,
        rolling_friction,
        twisting_friction,
        ..
    } = *surface;
    [friction, restitution, rolling_friction, twisting_friction].map(|value| value as f32)
}

element_structs! {
    Rolling {
        torque: Vec3, rolling: f32, previous: Vec3, twisting: f32, wall_spin: Vec3, gain: f32,
        curvatures: [f32; 4],
    }
}

/// The state of a row that holds its `torque`, which a checkpoint keeps.
pub type TorqueState = Rolling;
