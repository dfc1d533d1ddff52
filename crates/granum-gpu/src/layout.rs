//! The host's twins of the structs in `shaders/common`, which explains their fields,
//! and the way to them from the model's types and back.

use bytemuck::{Pod, Zeroable};
use encase::ShaderType;
use glam::{DVec3, IVec3, Quat, UVec2, UVec3, UVec4, Vec3};
use granum_base::{NONE, POSITION_RANGE};
use granum_engine as engine;
use granum_engine::{CompiledScene, Sphere, StepRecord};
use granum_model::{MAX_FIXED_GROUPS, MAX_MATERIALS};

use granum_model::{Method, RestitutionLaw, Scheme, Stabilisation};

use crate::protocol::{BORROWED, GONE, LOCKED};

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
        moved: Vec3, id: u32, traits: u32, first_memory: u32, memories: u32, ticket: u32,
    }
    Shuffled { place: Place, grain: Grain }
    Sighting { anchor: IVec3, reach: f32 }
    Motion { velocity: Vec3, inverse_mass: f32, spin: Vec3, spin_mobility: f32 }
    Node { origin: Vec3, link: u32, along: [f32; 4], inward: [f32; 4], across: [f32; 4] }
    WallMotion {
        sway: [f32; 4], rock: [f32; 4], keyed_start: [f32; 4], steady_start: [f32; 4],
        velocity: Vec3, sway_phase: f32, keyed_spin: Vec3, rock_phase: f32,
        steady_spin: Vec3, turns: u32,
        fixed_center: u32, piston_acceleration: f32, piston_travel: f32, piston_speed: f32,
    }
    Frame {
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
        second_anchor: IVec3, unused: u32, second_offset: Vec3, spare: u32,
    }
    Supplied { normal: Vec3, gap: f32, grain: u32, other: u32, partner: u32, pair: u32 }
    Pair { other: u32, key: u32, partner: u32, entry: u32, colour: u32, row: u32 }
    Law {
        stored: f32, recoil: f32, restitution: f32, limit: f32, inverse_mass: f32, radius: f32,
        crushes: u32, closing: f32,
    }
    Flight { velocity: Vec3, time: f32, spin: Vec3, round: u32, shift: Vec3, spare: u32 }
    SharedFlight { flight: Flight, choice: [u32; 4] }
    Impact { impulse: Vec3, energy: f32, torque: Vec3, wear: f32 }
    Incident { anchor: IVec3, kind: u32, offset: Vec3, id: u32, walls: [u32; 2], size: u32, step: u32 }
    Record {
        ticks: u32, span: f32, sweeps: u32, contact_updates: f32, searches: u32, redos: u32,
        converged: u32, residual: f32, overlap: f32, contacts: u32, kinetic_energy: f32,
        top_speed: f32,
    }
    WallLoad { linear: [f32; 4], angular: [f32; 4] }
    Twist { linear: [f32; 4], angular: [f32; 4] }
    Body {
        anchor: IVec3, inverse_mass: f32, offset: Vec3, reach: f32, orientation: [f32; 4],
        velocity: Vec3, lag: f32, spin: Vec3, pit: f32, inertia: Vec3, spare: u32,
    }
    Berth { first: u32, end: u32, leeway: f32 }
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
        command: u32, value: f32, slope: f32, amplitude: f32, phase: f32, rate: f32, max_effort: f32,
    }
    JointRecord {
        impulse: Vec3, effort: f32, moment: Vec3, position: f32, error: [f32; 2], speed: f32,
        slip: f32,
    }
    BodyContact {
        first_lever: Vec3, first_body: u32, second_lever: Vec3, second_body: u32,
        normal: Vec3, gap: f32, thickness: f32, friction: f32, restitution: f32, wall: u32,
        first_rim: Vec3, rolling: f32, second_rim: Vec3, twisting: f32,
        rim_roll: Vec3, offset: f32,
        tangent: Vec3, orbit_radius: f32, centers: [f32; 2], gains: [f32; 2],
        drift: Vec3, bias: f32, wall_spin: Vec3, turning_gain: f32,
        axis_speed: f32, first_sag: f32, first_parting: f32, inverse_mass: f32,
    }
    BodyImpulse {
        current: Vec3, rebound: f32, previous: Vec3, next_rebound: f32,
        torque: Vec3, piston_speed: f32, previous_torque: Vec3, spare: u32,
    }
    Joint {
        recovery: Twist,
        bias: Twist, axes: [[f32; 4]; 3], first_lever: Vec3, held: u32, second_lever: Vec3, rows: u32,
        actuator: [f32; 8], softness: [f32; 2], error: [f32; 2], coordinate: f32, swing: [f32; 3],
    }
    JointImpulse { current: Twist, previous: Twist, actuation: [f32; 4], previous_actuation: [f32; 4] }
    Turning {
        torque: Vec3, rolling: f32, previous: Vec3, twisting: f32, wall_spin: Vec3, gain: f32,
        curvatures: [f32; 4],
    }
    Control {
        now: UVec2, boundaries_start: UVec2, supplies: u32, settings: u32, added: u32, present: u32,
        separation_passes: u32, kind: u32, stale: u32, ticks: u32, halvings: u32, jammed: u32,
        researches: u32, wanted: f32, previous_step: f32, impulse_span: f32, load_depth: f32,
        flow_speed: f32, next_flow_speed: f32, free_speed: f32, pace_speed: f32, piston_speed: f32,
        turn_rate: f32, step_factor: f32, theta: f32, speed_sum: f32, envelope_sum: f32,
        urgency: f32, nipped: u32, nip_redos: u32, usual_force: f32, nip_test: [u32; 5],
        latest: [u32; 4], record: Record,
    }
    Plan {
        gravity: Vec3, separating: u32, step: f32, span: f32, lag: f32, horizon: f32, widening: u32,
        carry: f32, recovery_rate: f32, recovery_depth: f32, recovery_speed: f32, closed: f32,
        clearance: f32, slop: f32, follow_rate: f32, travel: f32, kind: u32, free_speed: f32,
        speed_scale: f32, sweep_floor: u32, sweep_cap: u32, threshold: f32,
        grid_low: IVec3, cell: u32, grid_extent: UVec3, top_level: u32, axis_bits: UVec3,
        log_entry: u32, scan_first: u32, scan_length: u32, time: f32, grains: u32, tiles: u32,
        listed: u32, bucket_bits: u32, link_carry: f32, runner_speed: f32, tolerated: f32,
        acceleration_scale: f32, usual_force: f32, least_bounce: f32, impact_round: u32, laws_act: u32,
        nip_test_due: u32, last_growth: f32, nip_growth: f32, nipped: u32, wedge_breaks: u32, deepest: u32, unsettled: u32,
        weighing: [u32; 2],
    }
    Link { item: u32, first_slot: u32, second_slot: u32 }
    LinkTile { first_link: u32, first_copy: u32, copies: u32, colours: u32 }
    Template { inertia: Vec3, members: u32 }
    Member { center: Vec3, radius: f32, mass_share: f32, unused: u32, spare: [u32; 2] }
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
        cell_anchor: IVec3, wall_speed: f32, cell_offset: Vec3, step_rate: f32,
        cell_whole: IVec3, moving: u32, cell_rest: Vec3, settings: u32,
        cell_growth: Vec3, sinks: u32, periodic: UVec3, gates: u32,
        box_center: IVec3, stored: u32, box_reach: Vec3, wall_tolerance: f32,
        rest_step: f32, rest_speed: f32, tick: f32, step_share: f32, overlap_limit: f32, slop: f32,
        omega: f32, lambda: f32, tolerance: f32, settled_change: f32, sweeps_per_depth: f32,
        bed_mass: f32, shortest_retry: f32,
        added_speed: f32, min_sweeps: u32, max_sweeps: u32,
        fixed_step: u32, accelerated: u32, euler: u32, rattles: u32, projects: u32, newton: u32,
        kappa: f32, recovery_speed: f32, relaxed: u32, rescales: u32, long_solve: u32,
        overlapping: u32,
        added: u32, first_bucket: u32, first_block_sum: u32, walls: u32,
        supplied: u32, supplies: u32, pair_room: u32, ghost_room: u32, stride: u32,
        bodies: u32, parts: u32, joints: u32, body_contacts: u32, link_tiles: u32,
        first_grip_sum: u32, steps_read: u32, two: u32,
        rank: u32, lent: u32, borrowed: u32, present: u32, all_grains: f32,
        max_overlap: f32, rest_overlap: f32, nip_release: f32, wedge_force: f32, driven: u32, may_stall: u32, has_escape: u32,
        incident_room: u32,
        fixed_groups: u32, fixed_ids: [UVec4; MAX_FIXED_GROUPS],
    }
}

impl Params {
    /// What never changes.
    pub fn new(compiled: &CompiledScene) -> Self {
        let params = compiled.params.for_gpu_tiles();
        let (kappa, recovery_speed) = match params.stabilisation {
            Stabilisation::Scaling(kappa) => (kappa, POSITION_RANGE),
            Stabilisation::Clamping(speed) => (1.0, speed.min(POSITION_RANGE)),
            _ => (0.0, POSITION_RANGE),
        };
        Self {
            gravity: params.gravity.as_vec3(),
            radius: params.radius as f32,
            wall_tolerance: params.wall_tolerance() as f32,
            rest_step: params.rest_step as f32,
            rest_speed: params.rest_speed as f32,
            tick: params.tick as f32,
            step_share: params.step_share as f32,
            overlap_limit: params.overlap_limit as f32,
            max_overlap: params.max_overlap as f32,
            rest_overlap: params.rest_overlap as f32,
            nip_release: params.nip_release() as f32,
            wedge_force: params.wedge_force() as f32,
            slop: params.slop as f32,
            omega: params.omega as f32,
            lambda: params.lambda as f32,
            tolerance: params.tolerance as f32,
            settled_change: params.settled_change as f32,
            sweeps_per_depth: params.sweeps_per_depth as f32,
            bed_mass: params.bed_mass as f32,
            shortest_retry: params.shortest_retry as f32,
            min_sweeps: params.min_sweeps,
            max_sweeps: params.max_sweeps,
            fixed_step: params.fixed_step.into(),
            accelerated: (params.method == Method::Apgd).into(),
            euler: (params.scheme == Scheme::Euler).into(),
            rattles: (params.scheme == Scheme::Rattle).into(),
            projects: (params.stabilisation == Stabilisation::Post).into(),
            newton: (params.restitution_law == RestitutionLaw::Newton).into(),
            kappa: kappa as f32,
            recovery_speed: recovery_speed as f32,
            relaxed: params.relaxed.into(),
            rescales: params.rescales.into(),
            long_solve: params.long_solve,
            overlapping: compiled.overlapping.into(),
            walls: compiled.walls.len() as u32,
            gates: compiled.gates.len() as u32,
            fixed_groups: compiled.fixed_groups.0.len() as u32,
            fixed_ids: std::array::from_fn(|group| {
                let ids = compiled.fixed_groups.0.get(group).unwrap_or(&(0..0));
                UVec4::new(ids.start, ids.end, 0, 0)
            }),
            stride: compiled.stride,
            bodies: compiled.machinery.masses.len() as u32,
            parts: compiled.machinery.parts.len() as u32,
            joints: compiled.machinery.couplings.len() as u32,
            two: 2,
            rank: compiled.host.ranks().rank() as u32,
            ..Self::default()
        }
    }
}

/// A count of ticks, low word first.
pub fn words(ticks: u64) -> UVec2 {
    UVec2::new(ticks as u32, (ticks >> 32) as u32)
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
            envelope: 0.0,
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
            traits: sphere.material
                | (sphere.template.wrapping_add(1) * MAX_MATERIALS as u32)
                | if sphere.turns { 0 } else { LOCKED },
            ..Self::zeroed()
        }
    }
}

impl Shuffled {
    pub fn sphere(&self) -> Sphere {
        let Self { place, grain } = self;
        Sphere {
            id: grain.id,
            template: (grain.traits % LOCKED / MAX_MATERIALS as u32).wrapping_sub(1),
            material: grain.traits % MAX_MATERIALS as u32,
            radius: place.radius.into(),
            inverse_mass: grain.inverse_mass.into(),
            turns: grain.traits & LOCKED == 0,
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
        self.traits & GONE != 0
    }

    /// Whether it has not left, and is not another rank's.
    pub fn is_own(&self) -> bool {
        self.traits & (GONE | BORROWED) == 0
    }
}

impl From<&engine::SuppliedContact> for Supplied {
    fn from(contact: &engine::SuppliedContact) -> Self {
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

impl WallLoad {
    pub fn impulses(&self) -> [DVec3; 2] {
        [self.linear, self.angular].map(|parts| Vec3::from_slice(&parts).as_dvec3())
    }
}

impl Record {
    pub fn with_loads(&self, loads: &[WallLoad]) -> StepRecord {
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
            top_speed: self.top_speed.into(),
            pistons: loads
                .iter()
                .map(|load| [load.linear[3].into(), load.angular[3].into()])
                .collect(),
            body_impulses: Vec::new(),
            joints: Vec::new(),
            incidents: Vec::new(),
            wall_impulses: loads.iter().map(WallLoad::impulses).collect(),
        }
    }
}
