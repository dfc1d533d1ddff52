//! Puts boundary conditions on the device: the walls' motions, the sinks, the periodic cell, and
//! the loads and drives of machines.

use std::ops::Range;

use bytemuck::Zeroable;
use glam::{DMat3, DQuat, DVec3, UVec3, Vec4};
use granum_base::{NONE, POSITION_RANGE, Result};
use granum_engine::params::GPU_TILE;
use granum_engine::{BoundaryConditions, Gate, SolverParams, WallData};
use granum_model::setup::Wave;

use super::shapes::{StoredGeometry, take};
use crate::protocol::structs::{Drive, Twist, WallFrame, WallMotion, Zone, columns, split, vec4};
use crate::protocol::{Array, Capacity, Shape, ZoneKind};
use crate::state::DeviceState;

/// Where the parts of a wall that never change lie on the device.
pub struct WallShape {
    geometry: StoredGeometry,
    material: u32,
    /// Of its map, three for each triangle.
    pub sums: Range<u32>,
}

pub fn set_boundaries(
    state: &mut DeviceState,
    boundaries: &BoundaryConditions,
    params: &SolverParams,
    shapes: &[WallShape],
) -> Result<()> {
    let gates = state.uniforms.gates;
    state.grow(|capacity, _| reserve_boundaries(capacity, gates, boundaries, params))?;
    let (uniforms, cell) = (&mut state.uniforms, &boundaries.cell);
    uniforms.boundary_version = uniforms.boundary_version.wrapping_add(1);
    (uniforms.wall_speed, uniforms.step_rate) =
        (boundaries.top_speed as f32, boundaries.step_rate as f32);
    (uniforms.driven, uniforms.may_stall) =
        (boundaries.is_driven.into(), boundaries.may_stall().into());
    uniforms.has_escape = boundaries.has_escape.into();
    uniforms.sinks = boundaries.sinks.len() as u32;
    (uniforms.cell_anchor, uniforms.cell_offset) = split(cell.center);
    (uniforms.cell_whole, uniforms.cell_rest) = split(cell.size);
    (uniforms.cell_slide, uniforms.slide_speed) = (cell.slide as f32, cell.slide_speed as f32);
    (uniforms.cell_growth, uniforms.periodic) = (cell.growth.as_vec3(), UVec3::from(cell.periodic));
    let (buffers, motions) = (&state.buffers, boundaries.wall_motions.iter());
    let frames =
        (shapes.iter().zip(motions.clone())).map(|(shape, motion)| shape.first_frame(motion));
    buffers.fill(Array::WallMotion, motions.map(WallMotion::from))?;
    buffers.fill(Array::FirstFrame, frames)?;
    let (sinks, loads) = (boundaries.sinks.iter(), boundaries.loads.iter().copied());
    let sinks = sinks.zip(&boundaries.sink_logs).map(|(zone, &logs)| Zone {
        logs: logs.into(),
        ..zone.into()
    });
    buffers.upload(Array::Zone, gates.into(), sinks)?;
    buffers.fill(Array::Drive, boundaries.drives.iter().map(Drive::from))?;
    buffers.fill(Array::Applied, loads.map(Twist::from))
}

/// Adds the features and capacity that these boundary conditions need.
pub fn reserve_boundaries(
    capacity: &mut Capacity,
    gates: u32,
    boundaries: &BoundaryConditions,
    params: &SolverParams,
) {
    capacity.zones = capacity.zones.max(gates + boundaries.sinks.len() as u32);
    let has = &mut capacity.features;
    has.laws |= params.has_contact_laws(boundaries.is_driven);
    has.drift |= boundaries.drifts();
    has.pistons |= (boundaries.wall_motions.iter()).any(|motion| motion.piston.is_some());
    has.sums |= has.pistons;
    has.periodic |= boundaries.cell.periodic.any();
    // The first tile moves the pistons, which bodies may push in a scene without grains.
    if has.pistons && has.bodies {
        (capacity.grains, has.grains) = (capacity.grains.max(GPU_TILE), true);
    }
}

impl WallShape {
    pub fn reserve(wall: &WallData, capacity: &mut Capacity) -> Self {
        Self {
            geometry: StoredGeometry::reserve(&wall.geometry, capacity),
            material: wall.material,
            sums: take(&mut capacity.sums, 3 * wall.mapped_triangles()),
        }
    }

    fn first_frame(&self, motion: &granum_model::setup::WallMotion) -> WallFrame {
        let (pivot, rotation) = (motion.pivot_at(0.0), motion.rotation_at(0.0));
        let (anchor, offset) = split(in_range(pivot + rotation * motion.arm));
        let piston = motion.piston.unwrap_or_default();
        let (shape, inverse_mass) = match motion.present {
            true => (self.geometry.shape, piston.inverse_mass as f32),
            false => (Shape::Empty, 0.0),
        };
        let (belt, repetition) = (motion.belt.turned(rotation), motion.repetition);
        // A matrix keeps a wall along the axes exact however far it reaches; a quaternion would not.
        WallFrame {
            rotation: columns(DMat3::from_quat(rotation)),
            turn: Vec4::W.to_array(),
            anchor,
            shape: shape as u32,
            offset,
            first_node: self.geometry.nodes.start,
            arm: (rotation * motion.arm).as_vec3(),
            nodes: self.geometry.nodes.len() as u32,
            rounding: self.geometry.rounding,
            material: self.material,
            belt: belt.velocity.as_vec3(),
            belt_top: belt.top.as_vec3(),
            belt_bends: belt.bends.into(),
            middle: (rotation * repetition.middle).as_vec3(),
            repeats: repetition.axes.bitmask() | (repetition.outreaches.bitmask() << 3),
            first_sum: self.sums.clone().next().unwrap_or(NONE),
            torque_center: (motion.torque_center.unwrap_or(pivot) - pivot).as_vec3(),
            direction: piston.direction.as_vec3(),
            inverse_mass,
            body: NONE,
            ..WallFrame::zeroed()
        }
    }
}

/// Brings a point within the range of whole coordinates. No grain gets near those that this moves.
fn in_range(point: DVec3) -> DVec3 {
    let most = DVec3::splat(2.0 * POSITION_RANGE);
    point.clamp(-most, most)
}

impl From<&granum_model::setup::WallMotion> for WallMotion {
    fn from(motion: &granum_model::setup::WallMotion) -> Self {
        let wave = |wave: Wave| vec4(wave.amplitude, wave.rate);
        let quaternion = |rotation: DQuat| rotation.as_quat().to_array();
        let piston = motion.piston.filter(|_| motion.present).unwrap_or_default();
        let spins = [motion.keyed.spin, motion.rock.amplitude, motion.steady.spin];
        Self {
            sway: wave(motion.sway),
            rock: wave(motion.rock),
            keyed_start: quaternion(motion.keyed.start),
            steady_start: quaternion(motion.steady.start),
            velocity: motion.velocity.as_vec3(),
            sway_phase: motion.sway.phase as f32,
            keyed_spin: motion.keyed.spin.as_vec3(),
            rock_phase: motion.rock.phase as f32,
            steady_spin: motion.steady.spin.as_vec3(),
            turns: (spins != [DVec3::ZERO; 3]).into(),
            fixed_center: motion.torque_center.is_some().into(),
            piston_acceleration: piston.acceleration as f32,
            piston_travel: 0.0,
            piston_speed: piston.speed as f32,
        }
    }
}

impl Zone {
    fn new(kind: ZoneKind, first: DVec3, second: DVec3, radius: f64) -> Self {
        let (first_anchor, first_offset) = split(in_range(first));
        let (second_anchor, second_offset) = match kind {
            ZoneKind::HalfSpace => (Default::default(), second.as_vec3()),
            _ => split(in_range(second)),
        };
        let radius = radius.min(4.0 * POSITION_RANGE) as f32;
        Self {
            first_anchor,
            kind: kind as u32,
            first_offset,
            radius,
            second_anchor,
            second_offset,
            ..Self::zeroed()
        }
    }
}

impl From<&granum_geometry::Zone> for Zone {
    fn from(zone: &granum_geometry::Zone) -> Self {
        use granum_geometry::Zone::*;
        match *zone {
            Cuboid(low, high) => Self::new(ZoneKind::Cuboid, low, high, 0.0),
            Outside(low, high) => Self::new(ZoneKind::Outside, low, high, 0.0),
            Cylinder(from, to, radius) => Self::new(ZoneKind::Cylinder, from, to, radius),
            Sphere(center, radius) => Self::new(ZoneKind::Sphere, center, center, radius),
            HalfSpace(point, normal) => Self::new(ZoneKind::HalfSpace, point, normal, 0.0),
        }
    }
}

impl From<&Gate> for Zone {
    fn from(gate: &Gate) -> Self {
        Self {
            logs: gate.logs.into(),
            ..Self::new(ZoneKind::HalfSpace, gate.point, gate.normal, gate.radius)
        }
    }
}
