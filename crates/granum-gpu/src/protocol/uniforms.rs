//! The host's twin of `shaders/common/uniforms.wgsl`, which explains the fields.

use encase::ShaderType;
use glam::{BVec3, IVec3, UVec2, UVec3, UVec4, Vec3};
use granum_base::{Cell, POSITION_RANGE};
use granum_engine::{Airflow, CompiledScene};
use granum_model::{MAX_FIXED_GROUPS, Method, RestitutionLaw, Scheme, Stabilisation};

use super::constants::Pass;

macro_rules! uniform_struct {
    ($name:ident { $($field:ident: $kind:ty),* $(,)? }) => {
        #[derive(Clone, Debug, Default, ShaderType)]
        pub struct $name { $(pub $field: $kind),* }

        #[cfg(test)]
        pub fn uniform_layout() -> super::structs::StructLayout {
            let fields = [$(stringify!($field)),*].into_iter().enumerate();
            let offsets = fields.map(|(index, name)| (name, $name::METADATA.offset(index) as usize));
            (stringify!($name), $name::min_size().get() as usize, offsets.collect())
        }
    };
}

uniform_struct! {
    Uniforms {
        gravity: Vec3, radius: f32, pause: UVec2, end: UVec2, cell_anchor: IVec3, wall_speed: f32,
        cell_offset: Vec3, step_rate: f32, cell_whole: IVec3, stepwise: u32, cell_rest: Vec3,
        boundary_version: u32, cell_growth: Vec3, sinks: u32, periodic: UVec3, gates: u32,
        box_center: IVec3, stored: u32, box_reach: Vec3, wall_tolerance: f32, rest_step: f32,
        rest_speed: f32, tick: f32, step_share: f32, overlap_limit: f32, slop: f32, omega: f32,
        lambda: f32, tolerance: f32, settled_change: f32, sweeps_per_depth: f32,
        sweeps_per_root_depth: f32, gives_relief: u32, bed_mass: f32,
        shortest_retry: f32, added_speed: f32, min_sweeps: u32, thorough_sweeps: u32,
        max_sweeps: u32, fixed_step: u32,
        accelerated: u32, euler: u32, rattles: u32, projects: u32, newton: u32, poisson: u32, kappa: f32,
        recovery_speed: f32, relaxed: u32, rescales: u32, long_solve: u32, overlapping: u32,
        added: u32, walls: u32, supplied: u32,
        supplied_version: u32, pair_capacity: u32, contact_capacity: u32,
        wall_contact_capacity: u32, foreign_capacity: u32, history_length: u32, stride: u32, bodies: u32,
        parts: u32, joints: u32, body_contacts: u32, finds_body_contacts: u32,
        body_contact_capacity: u32, shapes: u32, shape_pairs: u32, link_tiles: u32, first_body_sum: u32,
        steps_read: u32, two: u32, rank: u32, sent: u32, ghosts: u32, present: u32, all_grains: f32,
        all_contacts: f32, max_overlap: f32, rest_overlap: f32, nip_release: f32, wedge_force: f32,
        driven: u32, may_stall: u32, has_escape: u32, incident_capacity: u32,
        cell_slide: f32, slide_speed: f32, first_meter: u32, has_virial: u32, spectra: u32,
        materials: u32, lowest_energy: f32, crossing_limit: u32, crossing_capacity: u32,
        origin: Vec3, length_unit: f32, wind: Vec3, air_density: f32, air_origin: Vec3, viscosity: f32,
        air_fineness: Vec3, envelope_margin: f32, air_counts: UVec3, fixed_groups: u32,
        fixed_ids: [UVec4; MAX_FIXED_GROUPS],
    }
}

impl Uniforms {
    /// With the fields that never change.
    pub fn new(compiled: &CompiledScene) -> Self {
        let params = compiled.params.for_gpu_tiles();
        let (kappa, recovery_speed) = match params.stabilisation {
            Stabilisation::Scaling(kappa) => (kappa, POSITION_RANGE),
            Stabilisation::Clamping(speed) => (1.0, speed.min(POSITION_RANGE)),
            _ => (0.0, POSITION_RANGE),
        };
        let no_air = Airflow::default();
        let air = compiled.air.as_ref().unwrap_or(&no_air);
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
            sweeps_per_root_depth: params.sweeps_per_root_depth.min(POSITION_RANGE) as f32,
            gives_relief: params.gives_relief.into(),
            bed_mass: params.bed_mass as f32,
            shortest_retry: params.shortest_retry as f32,
            min_sweeps: params.min_sweeps,
            thorough_sweeps: params.thorough_sweeps,
            max_sweeps: params.max_sweeps,
            fixed_step: params.fixed_step.into(),
            accelerated: (params.method == Method::Apgd).into(),
            euler: (params.scheme == Scheme::Euler).into(),
            rattles: (params.scheme == Scheme::Rattle).into(),
            projects: (params.stabilisation == Stabilisation::Post).into(),
            newton: (params.restitution_law == RestitutionLaw::Newton).into(),
            poisson: (params.restitution_law == RestitutionLaw::Poisson).into(),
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
            has_virial: compiled.meters.has_virial.into(),
            spectra: compiled.meters.spectra.len() as u32,
            materials: compiled.materials as u32,
            lowest_energy: compiled.meters.lowest_energy as f32,
            origin: compiled.host.units.origin.as_vec3(),
            length_unit: compiled.host.units.length as f32,
            wind: air.wind.as_vec3(),
            air_density: air.density as f32,
            air_origin: air.origin.as_vec3(),
            viscosity: air.viscosity as f32,
            air_fineness: air.fineness.as_vec3(),
            air_counts: air.counts,
            envelope_margin: params.envelope_margin as f32,
            bodies: compiled.machinery.masses.len() as u32,
            parts: compiled.machinery.parts.len() as u32,
            joints: compiled.machinery.couplings.len() as u32,
            two: 2,
            rank: compiled.host.ranks().rank() as u32,
            ..Self::default()
        }
    }

    /// The sums of the wall maps follow one for each gate and two for each wall.
    pub fn first_map_sum(&self) -> u32 {
        self.gates + 2 * self.walls
    }

    /// The solves of a step.
    pub fn passes(&self) -> u32 {
        1 + 2 * self.poisson + self.projects + self.rattles
    }

    /// Twin of `first_pass` in `control/scheme.wgsl`.
    pub fn first_pass(&self) -> Pass {
        match self.poisson {
            0 => Pass::Main,
            _ => Pass::Compression,
        }
    }

    pub fn halo_slots(&self) -> u32 {
        self.sent + self.ghosts
    }

    /// The periodic cell at the time when the boundary conditions were set.
    pub fn cell(&self) -> Cell {
        Cell {
            periodic: BVec3::from(self.periodic.to_array().map(|axis| axis != 0)),
            center: self.cell_anchor.as_dvec3() + self.cell_offset.as_dvec3(),
            size: self.cell_whole.as_dvec3() + self.cell_rest.as_dvec3(),
            growth: self.cell_growth.as_dvec3(),
            slide: self.cell_slide.into(),
            slide_speed: self.slide_speed.into(),
        }
    }
}
