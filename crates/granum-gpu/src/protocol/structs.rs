//! The host's twins of the WGSL structs that it reads or writes. The WGSL explains their fields,
//! and a test holds the layouts to it.

use glam::{DMat3, DVec3, IVec3, Quat, UVec2, UVec3, Vec3};
use granum_engine::{self as engine, Sphere};
use granum_model::MAX_MATERIALS;

use super::constants::{GHOST, GONE, LOCKED};

/// A struct's name, size, and each field's name and offset, to check against the WGSL.
#[cfg(test)]
pub type StructLayout = (&'static str, usize, Vec<(&'static str, usize)>);

macro_rules! element_structs {
    ($($name:ident { $($field:ident: $kind:ty),* $(,)? })*) => {
        $(
            #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
            #[repr(C)]
            pub struct $name { $(pub $field: $kind),* }
        )*

        #[cfg(test)]
        pub fn element_layouts() -> Vec<$crate::protocol::structs::StructLayout> {
            vec![$((
                stringify!($name),
                size_of::<$name>(),
                vec![$((stringify!($field), std::mem::offset_of!($name, $field))),*],
            )),*]
        }
    };
}

pub(super) use element_structs;

element_structs! {
    Place { anchor: IVec3, radius: f32, offset: Vec3, skin: f32 }
    Grain {
        velocity: Vec3, inverse_mass: f32, spin: Vec3, lag: f32, orientation: [f32; 4],
        moved: Vec3, envelope: f32, id: u32, flags: u32, memories: [u32; 2],
    }
    GrainRecord { place: Place, grain: Grain }
    TileBounds { low: IVec3, grains: u32, high: IVec3, reach: f32 }
    BorderSphere { anchor: IVec3, reach: f32, id: u32, index: u32, members: u32, spare: u32 }
    Motion { velocity: Vec3, inverse_mass: f32, spin: Vec3, spin_mobility: f32 }
    Node {
        origin: Vec3, link: u32, along: [f32; 4], inward: [f32; 4], across: [f32; 4],
        parent: u32, sibling: u32, spare: [u32; 2],
    }
    WallMotion {
        sway: [f32; 4], rock: [f32; 4], keyed_start: [f32; 4], steady_start: [f32; 4],
        velocity: Vec3, sway_phase: f32, keyed_spin: Vec3, rock_phase: f32,
        steady_spin: Vec3, turns: u32,
        fixed_center: u32, piston_acceleration: f32, piston_travel: f32, piston_speed: f32,
    }
    WallFrame {
        rotation: [[f32; 4]; 3], turn: [f32; 4], anchor: IVec3, shape: u32,
        offset: Vec3, first_node: u32, arm: Vec3, nodes: u32, shift: Vec3, rounding: f32,
        angular_velocity: Vec3, material: u32, belt: Vec3, first_sum: u32,
        belt_top: Vec3, belt_bends: u32, middle: Vec3, repeats: u32,
        torque_center: Vec3, copy_mobility: f32, direction: Vec3, inverse_mass: f32,
        free_speed: f32, expected_speed: f32, speed: f32, predicted_speed: f32,
        body: u32, reach: f32, spare: [u32; 2],
    }
    Zone {
        first_anchor: IVec3, kind: u32, first_offset: Vec3, radius: f32,
        second_anchor: IVec3, logs: u32, second_offset: Vec3, spare: u32,
    }
    SuppliedContact { normal: Vec3, gap: f32, grain: u32, other: u32, wall: u32, material: u32 }
    Tile { first_row: u32, end_row: u32, first_foreign: u32, foreign_copies: u32 }
    ForeignCopy { grain: u32, tile: u32, next: u32 }
    ContactLaw { release: [f32; 4], limit: f32, inverse_mass: f32, radius: f32, crushes: u32 }
    Flight { velocity: Vec3, time: f32, spin: Vec3, round: u32, shift: Vec3, spare: u32 }
    HaloFlight { flight: Flight, choice: [u32; 4] }
    CollisionSum { impulse: Vec3, energy: f32, torque: Vec3, wear: f32 }
    Incident { anchor: IVec3, kind: u32, offset: Vec3, id: u32, walls: [u32; 2], size: u32, step: u32 }
    Crossing { anchor: IVec3, zone: u32, offset: Vec3, id: u32, velocity: Vec3, step: u32 }
    LoggedStep {
        ticks: u32, span: f32, sweeps: u32, contact_updates: f32, searches: u32, redos: u32,
        converged: u32, residual: f32, overlap: f32, contacts: u32, kinetic_energy: f32,
        top_speed: f32, checks: u32, first_sweeps: u32, slots_read: f32, copies_moved: f32,
    }
    WallLoad { linear: [f32; 4], angular: [f32; 4] }
    Twist { linear: [f32; 4], angular: [f32; 4] }
    Body {
        anchor: IVec3, inverse_mass: f32, offset: Vec3, reach: f32, orientation: [f32; 4],
        velocity: Vec3, lag: f32, spin: Vec3, pit: f32, inertia: Vec3, spare: u32,
    }
    BodyCopies { first: u32, end: u32, leeway: f32, used: u32 }
    Part {
        origin: Vec3, body: u32, rotation: [f32; 4], shape: u32, first_node: u32, nodes: u32,
        rounding: f32, material: u32, reach: f32, spare: [u32; 2],
    }
    Coupling {
        first_anchor: Vec3, first_body: u32, second_anchor: Vec3, second_body: u32,
        first_frame: [f32; 4], second_frame: [f32; 4], world_anchor: IVec3, freedom: u32,
        limits: [f32; 2], stiffness: f32, damping: f32, rest: f32, in_loop: u32, spare: [u32; 2],
    }
    Drive {
        command: u32, value: f32, slope: f32, amplitude: f32, phase: f32, rate: f32,
        max_effort: f32,
    }
    JointRecord {
        impulse: Vec3, effort: f32, moment: Vec3, position: f32, error: [f32; 2], speed: f32,
        slip: f32,
    }
    BodyContact {
        first_lever: Vec3, first_body: u32, second_lever: Vec3, second_body: u32,
        normal: Vec3, gap: f32, first_rim: Vec3, thickness: f32, second_rim: Vec3, friction: f32,
        rim_roll: Vec3, wall: u32, model_parameters: Vec3, recoil: f32,
        tangent: Vec3, orbit_radius: f32, centers: [f32; 2], gains: [f32; 2],
        drift: Vec3, bias: f32, wall_spin: Vec3, torque_gain: f32,
        axis_speed: f32, first_sag: f32, first_parting: f32, inverse_mass: f32,
    }
    BodyImpulse {
        current: Vec3, rebound: f32, previous: Vec3, next_rebound: f32,
        torque: Vec3, piston_speed: f32, previous_torque: Vec3, first_gap: f32,
    }
    Joint {
        recovery: Twist, bias: Twist, axes: [[f32; 4]; 3], first_lever: Vec3, held: u32,
        second_lever: Vec3, rows: u32, actuator: [f32; 8], softness: [f32; 2], error: [f32; 2],
        coordinate: f32, swing: [f32; 3],
    }
    JointImpulse { current: Twist, previous: Twist, actuation: [f32; 4], previous_actuation: [f32; 4] }
    StepControl {
        now: UVec2, boundaries_start: UVec2, supplied_version: u32, boundary_version: u32,
        added: u32, present: u32, separation_passes: u32, kind: u32, stale: u32, ticks: u32,
        halvings: u32, jammed: u32, extra_searches: u32, wanted: f32, previous_step: f32,
        impulse_span: f32, load_depth: f32, flow_speed: f32, next_flow_speed: f32, free_speed: f32,
        copies_moved: f32, pace_speed: f32, piston_speed: f32, turn_rate: f32, step_factor: f32,
        theta: f32, speed_sum: f32, skin_sum: f32, urgency: f32, nipped: u32, nip_redos: u32,
        usual_force: f32, nip_test: [u32; 5], latest: [u32; 4], record: LoggedStep, is_calm: u32,
    }
    StepPlan {
        gravity: Vec3, separating: u32, step: f32, span: f32, lag: f32, horizon: f32, widening: u32,
        carry: f32, recovery_rate: f32, recovery_depth: f32, recovery_speed: f32, closed: f32,
        clearance: f32, slop: f32, follow_rate: f32, travel: f32, kind: u32, free_speed: f32,
        speed_scale: f32, sweep_floor: u32, sweep_cap: u32, threshold: f32, grid_low: IVec3,
        cell: u32, grid_extent: UVec3, top_level: u32, axis_bits: UVec3, log_entry: u32,
        is_prepared: u32, scan_length: u32, time: f32, grains: u32, tiles: u32, listed: u32,
        bucket_bits: u32, link_carry: f32, warm_scale: f32, tolerated: f32, acceleration_scale: f32,
        usual_force: f32, least_bounce: f32, collision_round: u32, laws_act: u32, nip_test_due: u32,
        last_growth: f32, nip_growth: f32, nipped: u32, wedge_breaks: u32, deepest: u32,
        unsettled: u32, weighing: u32, newest: u32, compressed_turn: u32, body_contacts: u32,
        seeks_body_contacts: u32, contact_step: f32, pace_speed: f32, is_rescaled: u32, is_faulty: [u32; 2],
    }
    Link { item: u32, end_item: u32, first_slot: u32, second_slot: u32 }
    LinkTile { first_link: u32, first_copy: u32, copies: u32, colours: u32 }
    CollisionShape {
        axes: [[f32; 4]; 3], origin: Vec3, owner: u32, half: Vec3, kind: u32,
        center: Vec3, thickness: f32, first: u32, count: u32, first_face: u32, faces: u32,
    }
    ShapeVertex { position: Vec3, neighbours: u32 }
    ShapeFace { normal: Vec3, first: u32, middle: Vec3, corners: u32 }
    Facet { vertices: UVec3, unused: u32, opposites: UVec3, spare: u32 }
    FacetNode {
        center: Vec3, end: u32, along: Vec3, facet: u32, inward: Vec3, unused: u32, half: Vec3, spare: u32,
    }
    Owner { links: [u32; 2], reach: f32, thickness: f32 }
    OwnerLink { item: u32, end_item: u32, copy: u32, spare: u32 }
    Placement {
        axes: [[f32; 4]; 3], anchor: IVec3, leeway: f32, offset: Vec3, sway: f32,
        travel: Vec3, is_present: u32,
    }
    ListedBox { anchor: IVec3, reach: f32, offset: Vec3, height: f32, half: Vec3, spare: u32 }
    ShapePair {
        surface: [f32; 4], first: u32, second: u32, contacts: [u32; 2], memories: [u32; 2], spare: [u32; 2],
    }
    BodyMemory { point: Vec3, gap: f32, normal: Vec3, rebound: f32, impulse: Vec3, spare: u32 }
    ClumpTemplate { inertia: Vec3, members: u32, shape: u32, first_edge: u32, edges: u32, spin_factor: f32 }
    ContactShifts {
        own: Vec3, own_easing: f32, other: Vec3, other_easing: f32, sizes: [f32; 2], sharers: f32, unused: u32,
    }
    ClumpMember { center: Vec3, radius: f32, mass_share: f32, unused: u32, spare: [u32; 2] }
}

/// A count of ticks, low word first.
pub fn tick_words(ticks: u64) -> UVec2 {
    UVec2::new(ticks as u32, (ticks >> 32) as u32)
}

/// The three words that hold a whole number of `common/sums.wgsl`.
pub fn sum_words(sum: i128) -> [u32; 3] {
    [0, 32, 64].map(|shift| (sum >> shift) as u32)
}

/// The inverse of [`sum_words`].
pub fn sum_of([low, middle, high]: [u32; 3]) -> i128 {
    i128::from(high as i32) << 64 | i128::from(middle) << 32 | i128::from(low)
}

/// The whole number that stands for 1 in such a sum.
pub const SUM_UNIT: f64 = (1u64 << 32) as f64;

/// A `vec4f` of a vector and a further number.
pub fn vec4(vector: DVec3, number: f64) -> [f32; 4] {
    vector.extend(number).as_vec4().to_array()
}

/// A `mat3x3f`, whose columns are padded.
pub fn columns(matrix: DMat3) -> [[f32; 4]; 3] {
    [0, 1, 2].map(|column| vec4(matrix.col(column), 0.0))
}

/// The vector in a `vec4f`, or in a `vec3f` with its padding.
pub fn xyz(parts: [f32; 4]) -> DVec3 {
    Vec3::from_slice(&parts).as_dvec3()
}

impl From<[DVec3; 2]> for Twist {
    fn from([linear, angular]: [DVec3; 2]) -> Self {
        Self {
            linear: vec4(linear, 0.0),
            angular: vec4(angular, 0.0),
        }
    }
}

/// The whole part and the fraction.
pub fn split(point: DVec3) -> (IVec3, Vec3) {
    (point.floor().as_ivec3(), (point - point.floor()).as_vec3())
}

impl From<&Sphere> for Place {
    fn from(sphere: &Sphere) -> Self {
        let (anchor, offset) = split(sphere.position);
        Self {
            anchor,
            radius: sphere.radius as f32,
            offset,
            skin: 0.0,
        }
    }
}

impl From<&Sphere> for Grain {
    fn from(sphere: &Sphere) -> Self {
        Self {
            velocity: sphere.velocity.as_vec3(),
            inverse_mass: sphere.inverse_mass as f32,
            spin: sphere.spin.as_vec3(),
            lag: sphere.lag as f32,
            orientation: sphere.orientation.as_quat().to_array(),
            id: sphere.id,
            flags: sphere.material
                | (sphere.template.wrapping_add(1) * MAX_MATERIALS as u32)
                | if sphere.turns { 0 } else { LOCKED },
            ..bytemuck::Zeroable::zeroed()
        }
    }
}

impl GrainRecord {
    pub fn sphere(&self) -> Sphere {
        let Self { place, grain } = self;
        Sphere {
            id: grain.id,
            template: (grain.flags % LOCKED / MAX_MATERIALS as u32).wrapping_sub(1),
            material: grain.flags % MAX_MATERIALS as u32,
            radius: place.radius.into(),
            inverse_mass: grain.inverse_mass.into(),
            turns: grain.flags & LOCKED == 0,
            position: place.anchor.as_dvec3() + place.offset.as_dvec3() + grain.moved.as_dvec3(),
            orientation: Quat::from_array(grain.orientation).as_dquat(),
            velocity: grain.velocity.as_dvec3(),
            spin: grain.spin.as_dvec3(),
            lag: grain.lag.into(),
        }
    }
}

impl Grain {
    pub fn is_gone(&self) -> bool {
        self.flags & GONE != 0
    }

    /// Whether it has not left, and is no ghost.
    pub fn is_own(&self) -> bool {
        self.flags & (GONE | GHOST) == 0
    }
}

impl From<&engine::SuppliedContact> for SuppliedContact {
    fn from(contact: &engine::SuppliedContact) -> Self {
        Self {
            normal: contact.normal.as_vec3(),
            gap: contact.gap as f32,
            grain: contact.grain,
            other: contact.other,
            wall: contact.wall,
            material: contact.material,
        }
    }
}

impl From<&SuppliedContact> for engine::SuppliedContact {
    fn from(contact: &SuppliedContact) -> Self {
        Self {
            grain: contact.grain,
            other: contact.other,
            wall: contact.wall,
            material: contact.material,
            normal: contact.normal.as_dvec3(),
            gap: contact.gap.into(),
        }
    }
}
