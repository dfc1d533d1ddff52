//! The host's twins of the structs in `shaders/common/types.wgsl`, which explains their fields,
//! and the way to them from the model's types and back.

use bytemuck::{Pod, Zeroable};
use encase::ShaderType;
use glam::{DVec3, IVec3, Quat, UVec2, Vec3};
use granum_model::engine::{self, Body, FaceShape, MAX_MATERIALS, NONE, Problem, StepRecord};

/// A struct's name, size, and each field's name and offset, to check against the WGSL.
#[cfg(test)]
pub type Layout = (&'static str, usize, Vec<(&'static str, usize)>);

macro_rules! element_structs {
    ($($name:ident { $($field:ident: $kind:ty),* $(,)? })*) => {
        $(
            #[derive(Clone, Copy, Debug, Pod, Zeroable)]
            #[repr(C)]
            pub struct $name { $(pub $field: $kind),* }
        )*

        #[cfg(test)]
        pub fn element_layouts() -> Vec<Layout> {
            vec![$((
                stringify!($name),
                size_of::<$name>(),
                vec![$((stringify!($field), std::mem::offset_of!($name, $field))),*],
            )),*]
        }
    };
}

element_structs! {
    Place { anchor: IVec3, radius: f32, offset: Vec3, envelope: f32 }
    Grain {
        velocity: Vec3, inverse_mass: f32, spin: Vec3, lag: f32, orientation: [f32; 4],
        moved: Vec3, id: u32, material: u32, first_memory: u32, memories: u32, ticket: u32,
    }
    Motion { velocity: Vec3, split_inverse_mass: f32, spin: Vec3, inverse_mass: f32 }
    Face {
        low_anchor: IVec3, wall: u32, low_offset: Vec3, material: u32,
        high_anchor: IVec3, is_panel: u32, high_offset: Vec3, unused: u32, normal: [f32; 4],
    }
    Supplied { normal: Vec3, gap: f32, grain: u32, other: u32, partner: u32, pair: u32 }
    Pair { other: u32, key: u32, partner: u32, entry: u32, colour: u32, row: u32 }
    Row { normal: Vec3, bias: f32, slots: u32, friction: f32, gap: f32, pair: u32 }
    Impulse { current: Vec3, rebound: f32, previous: Vec3, next_rebound: f32 }
    Record {
        ticks: u32, span: f32, sweeps: u32, contact_updates: f32, searches: u32, redos: u32,
        converged: u32, residual: f32, overlap: f32, contacts: u32, kinetic_energy: f32,
    }
    WallLoad { linear: [f32; 4], angular: [f32; 4] }
}

macro_rules! uniform_struct {
    ($name:ident { $($field:ident: $kind:ty),* $(,)? }) => {
        #[derive(Clone, Debug, Default, ShaderType)]
        pub struct $name { $(pub $field: $kind),* }

        #[cfg(test)]
        pub fn uniform_layout() -> Layout {
            let fields = [$(stringify!($field)),*].into_iter().enumerate();
            let offsets = fields.map(|(index, name)| (name, $name::METADATA.offset(index) as usize));
            (stringify!($name), $name::min_size().get() as usize, offsets.collect())
        }
    };
}

uniform_struct! {
    Params {
        gravity: Vec3, radius: f32, pause: UVec2, end: UVec2,
        rest_step: f32, rest_speed: f32, tick: f32, step_share: f32, overlap_limit: f32, slop: f32,
        omega: f32, lambda: f32, tolerance: f32, settled_change: f32, sweeps_per_depth: f32,
        top_speed: f32, min_sweeps: u32, max_sweeps: u32,
        fixed_step: u32, jacobi: u32, relaxed: u32, overlapping: u32,
        grains: u32, tiles: u32, bucket_bits: u32, faces: u32, walls: u32,
        supplied: u32, supplies: u32, pair_room: u32, ghost_room: u32, two: u32,
    }
}

impl Params {
    pub fn new(problem: &Problem) -> Self {
        let (recipe, grains) = (&problem.recipe, problem.bodies.len());
        Self {
            gravity: recipe.gravity.as_vec3(),
            radius: recipe.radius as f32,
            rest_step: recipe.rest_step as f32,
            rest_speed: recipe.rest_speed as f32,
            tick: recipe.tick as f32,
            step_share: recipe.step_share as f32,
            overlap_limit: recipe.overlap_limit as f32,
            slop: recipe.slop as f32,
            omega: recipe.omega as f32,
            lambda: recipe.lambda as f32,
            tolerance: recipe.tolerance as f32,
            settled_change: recipe.settled_change as f32,
            sweeps_per_depth: recipe.sweeps_per_depth as f32,
            top_speed: problem.top_speed as f32,
            min_sweeps: recipe.min_sweeps,
            max_sweeps: recipe.max_sweeps,
            fixed_step: recipe.fixed_step.into(),
            jacobi: recipe.jacobi.into(),
            relaxed: recipe.relaxed.into(),
            overlapping: problem.overlapping.into(),
            faces: problem.faces.len() as u32,
            walls: problem.walls as u32,
            ..Self::for_grains(grains)
        }
    }

    /// Only the counts that follow from the number of grains.
    pub fn for_grains(grains: usize) -> Self {
        Self {
            grains: grains as u32,
            tiles: (grains as u32).div_ceil(engine::recipe::GPU_TILE),
            bucket_bits: engine::recipe::bucket_bits(grains),
            two: 2,
            ..Self::default()
        }
    }

    /// Where the starts of the grains' pairs lie in `counter`.
    pub fn pair_starts(&self) -> u64 {
        (1 << self.bucket_bits) + 1
    }
}

/// A count of ticks, low word first.
pub fn words(ticks: u64) -> UVec2 {
    UVec2::new(ticks as u32, (ticks >> 32) as u32)
}

/// The whole part and the fraction.
fn split(point: DVec3) -> (IVec3, Vec3) {
    (point.floor().as_ivec3(), (point - point.floor()).as_vec3())
}

impl From<&Body> for Place {
    fn from(body: &Body) -> Self {
        let (anchor, offset) = split(body.position);
        Self {
            anchor,
            radius: body.radius as f32,
            offset,
            envelope: 0.0,
        }
    }
}

impl From<&Body> for Grain {
    fn from(body: &Body) -> Self {
        Self {
            velocity: body.velocity.as_vec3(),
            inverse_mass: body.inverse_mass as f32,
            spin: body.spin.as_vec3(),
            lag: body.lag as f32,
            orientation: body.orientation.as_quat().to_array(),
            id: body.id,
            material: body.material,
            ..Self::zeroed()
        }
    }
}

pub fn body(place: &Place, grain: &Grain) -> Body {
    Body {
        id: grain.id,
        material: grain.material,
        radius: place.radius.into(),
        inverse_mass: grain.inverse_mass.into(),
        position: place.anchor.as_dvec3() + place.offset.as_dvec3() + grain.moved.as_dvec3(),
        orientation: Quat::from_array(grain.orientation).as_dquat(),
        velocity: grain.velocity.as_dvec3(),
        spin: grain.spin.as_dvec3(),
        lag: grain.lag.into(),
    }
}

impl From<&engine::Face> for Face {
    fn from(face: &engine::Face) -> Self {
        let (low, high, is_panel) = match face.shape {
            FaceShape::Plane(point) => (point, point, 0),
            FaceShape::Panel(low, high) => (low, high, 1),
        };
        let ((low_anchor, low_offset), (high_anchor, high_offset)) = (split(low), split(high));
        let normal = face.normal.as_vec3().extend(0.0).to_array();
        let (wall, material) = (face.wall, face.material);
        Self {
            low_anchor,
            wall,
            low_offset,
            material,
            high_anchor,
            is_panel,
            high_offset,
            unused: 0,
            normal,
        }
    }
}

impl From<&engine::Supplied> for Supplied {
    fn from(contact: &engine::Supplied) -> Self {
        let wall = if contact.wall == NONE {
            0
        } else {
            contact.wall
        };
        Self {
            normal: contact.normal.as_vec3(),
            gap: contact.gap as f32,
            grain: contact.grain,
            other: contact.other,
            partner: wall * MAX_MATERIALS as u32 + contact.material,
            pair: NONE,
        }
    }
}

impl Record {
    pub fn with_loads(&self, loads: &[WallLoad]) -> StepRecord {
        let vector = |parts: &[f32; 4]| Vec3::from_slice(parts).as_dvec3();
        StepRecord {
            ticks: self.ticks,
            span: self.span.into(),
            sweeps: self.sweeps,
            contact_updates: self.contact_updates.into(),
            searches: self.searches,
            redos: self.redos,
            converged: self.converged != 0,
            residual: self.residual.into(),
            overlap: self.overlap.into(),
            contacts: self.contacts,
            kinetic_energy: self.kinetic_energy.into(),
            wall_impulses: loads
                .iter()
                .map(|load| [vector(&load.linear), vector(&load.angular)])
                .collect(),
        }
    }
}
