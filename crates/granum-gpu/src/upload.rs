//! What the host puts on the device: the scene, each new boundary conditions, and new grains.

use std::collections::HashSet;
use std::ops::Range;

use bytemuck::Zeroable;
use glam::{DMat3, DQuat, DVec3, UVec3, Vec4};
use granum_base::{NONE, POSITION_RANGE, Result};
use granum_engine::params::GPU_TILE;
use granum_engine::{
    BoundaryConditions, CompiledScene, Gate, SolverParams, Sphere, Surface, WallData,
};
use granum_geometry::Geometry;
use granum_model::MAX_MATERIALS;

use granum_model::setup::Wave;

use crate::adapter::Gpu;
use crate::arrays::{Array, Features, Room};
use crate::layout::{Frame, Grain, Node, Params, Place, Supplied, WallMotion, Zone, split};
use crate::machine::Machine;
use crate::machinery::reserve_parts;
use crate::program::Fixed;
use crate::protocol::{GRIP_SUMS, STRIPES, Shape, Tally, ZoneKind};
use crate::world::Tuning;

/// Where a geometry lies on the device.
pub struct Outline {
    pub shape: Shape,
    pub nodes: Range<u32>,
    pub rounding: f32,
}

/// Where a wall's unchanging parts lie.
pub struct WallShape {
    outline: Outline,
    material: u32,
    /// Of its map, three for each triangle.
    pub sums: Range<u32>,
}

impl Machine {
    /// `fixed_grains` says whether any rank has such.
    pub fn load(
        gpu: &Gpu,
        compiled: &CompiledScene,
        fixed_grains: bool,
        tuning: Tuning,
    ) -> Result<(Self, Vec<WallShape>)> {
        let (mut uniforms, ranks) = (Params::new(compiled), compiled.host.ranks().are_several());
        // Even an empty rank has a tile.
        let grains = (compiled.spheres.len() as u32).max(if ranks { GPU_TILE } else { 0 });
        let last = compiled.spheres.last().filter(|_| !ranks);
        let mut room = Room {
            grains,
            ids: last.map_or(0, |sphere| sphere.id + 1),
            templates: compiled.templates.len() as u32,
            bodies: uniforms.bodies,
            parts: uniforms.parts,
            joints: uniforms.joints,
            walls: uniforms.walls,
            fixed_groups: uniforms.fixed_groups,
            sums: uniforms.gates + 2 * uniforms.walls,
            ..Room::default()
        };
        let shapes: Vec<WallShape> = compiled
            .walls
            .iter()
            .map(|wall| WallShape::reserve(wall, &mut room))
            .collect();
        let (parts, geometries) = reserve_parts(&compiled.machinery, &mut room);
        let grip_sums = uniforms.bodies.min(uniforms.parts) * STRIPES * GRIP_SUMS;
        uniforms.first_grip_sum = take(&mut room.sums, grip_sums as usize).start;
        room.features = Features {
            grains: grains > 0,
            jacobi: compiled.params.jacobi,
            extra_passes: uniforms.rattles + uniforms.projects > 0,
            clumps: room.templates > 0,
            bodies: room.bodies > 0,
            parts: room.parts > 0,
            drift: room.parts > 0,
            adhesion: compiled.surfaces.iter().any(Surface::adheres),
            turning: compiled.surfaces.iter().any(Surface::resists_rolling),
            sums: room.sums > 2 * uniforms.walls,
            fixed_grains,
            ranks,
            impacts: compiled.params.has_impacts,
            ..Features::default()
        };
        let room = with_boundaries(
            tuning.with_pairs(room),
            uniforms.gates,
            &compiled.boundaries,
            &compiled.params,
        );
        let mut machine = Self::empty(gpu, uniforms, room, tuning)?;
        machine.write_surfaces(compiled);
        let walls = compiled.walls.iter().map(|wall| &*wall.geometry);
        machine
            .arrays
            .upload(Array::Node, 0, walls.chain(geometries).flat_map(nodes_of))?;
        machine.load_templates(&compiled.templates)?;
        machine.load_machinery(&compiled.machinery, parts, &compiled.params)?;
        machine
            .arrays
            .upload(Array::Zone, 0, compiled.gates.iter().map(Zone::from))?;
        machine.set_boundaries(&compiled.boundaries, &compiled.params, &shapes)?;
        machine.add(&compiled.spheres, &compiled.params)?;
        Ok((machine, shapes))
    }

    fn write_surfaces(&self, compiled: &CompiledScene) {
        let mut surfaces = vec![[0.0f32; 4]; MAX_MATERIALS * MAX_MATERIALS];
        let mut adhesions = vec![0.0f32; 2 * surfaces.len()];
        for (number, surface) in compiled.surfaces.iter().enumerate() {
            let entry = number / compiled.materials * MAX_MATERIALS + number % compiled.materials;
            let Surface {
                friction,
                restitution,
                rolling_friction,
                twisting_friction,
                adhesion,
                crushing_strength,
            } = *surface;
            surfaces[entry] = [friction, restitution, rolling_friction, twisting_friction]
                .map(|value| value as f32);
            adhesions[entry] = adhesion as f32;
            adhesions[surfaces.len() + entry] = crushing_strength as f32;
        }
        self.write(Fixed::Surfaces, bytemuck::cast_slice(&surfaces));
        self.write(Fixed::Adhesions, bytemuck::cast_slice(&adhesions));
    }

    pub fn set_boundaries(
        &mut self,
        boundaries: &BoundaryConditions,
        params: &SolverParams,
        shapes: &[WallShape],
    ) -> Result<()> {
        self.resize(with_boundaries(
            self.room,
            self.uniforms.gates,
            boundaries,
            params,
        ))?;
        self.restate_machinery(boundaries)?;
        let (uniforms, cell) = (&mut self.uniforms, &boundaries.cell);
        uniforms.settings = uniforms.settings.wrapping_add(1);
        (uniforms.wall_speed, uniforms.step_rate) =
            (boundaries.top_speed as f32, boundaries.step_rate as f32);
        uniforms.moving = (boundaries.moves() || uniforms.parts > 0).into();
        (uniforms.driven, uniforms.may_stall) =
            (boundaries.is_driven.into(), boundaries.may_stall().into());
        uniforms.has_escape = boundaries.has_escape.into();
        uniforms.sinks = boundaries.sinks.len() as u32;
        (uniforms.cell_anchor, uniforms.cell_offset) = split(cell.center);
        (uniforms.cell_whole, uniforms.cell_rest) = split(cell.size);
        (uniforms.cell_growth, uniforms.periodic) =
            (cell.growth.as_vec3(), UVec3::from(cell.periodic));
        self.arrays.upload(
            Array::Zone,
            uniforms.gates.into(),
            boundaries.sinks.iter().map(Zone::from),
        )?;
        self.arrays.upload(
            Array::WallMotion,
            0,
            boundaries.wall_motions.iter().map(WallMotion::from),
        )?;
        self.arrays.upload(
            Array::FirstFrame,
            0,
            shapes
                .iter()
                .zip(&boundaries.wall_motions)
                .map(|(shape, wall_motion)| shape.first_frame(wall_motion)),
        )
    }

    /// Replaces the supplied contacts.
    pub fn supply(&mut self, contacts: Vec<Supplied>) -> Result<()> {
        let count = contacts.len() as u32;
        self.resize(Room {
            supplied: count.max(self.room.supplied),
            ..self.room
        })?;
        self.uniforms.supplied = count;
        self.uniforms.supplies = self.uniforms.supplies.wrapping_add(1);
        self.arrays.upload(Array::Supplied, 0, contacts)
    }

    /// A grain that returns has lost the contacts that were supplied for it.
    pub fn drop_supplied_for(&mut self, spheres: &[Sphere]) -> Result<()> {
        let ids: HashSet<u32> = spheres.iter().map(|sphere| sphere.id).collect();
        let mut contacts: Vec<Supplied> = self
            .arrays
            .download(Array::Supplied, 0..self.uniforms.supplied.into())?;
        contacts.retain(|contact| !ids.contains(&contact.grain) && !ids.contains(&contact.other));
        self.supply(contacts)
    }

    /// Makes room for so many grains, with ids below `ids`. On ranks no array goes by the ids.
    pub fn reserve(&mut self, grains: u32, ids: u32) -> Result<()> {
        let mut room = self.room;
        room.grains = self.tuning.enough(room.grains, grains);
        if !room.features.ranks {
            room.ids = self.tuning.enough(room.ids, ids);
        }
        room.features.grains |= room.grains > 0;
        self.resize(self.tuning.with_pairs(room))
    }

    /// Appends grains, which the next step takes in.
    pub fn add(&mut self, spheres: &[Sphere], params: &SolverParams) -> Result<()> {
        let first = self.stored();
        let ids = spheres
            .iter()
            .map(|sphere| sphere.id + 1)
            .max()
            .unwrap_or(0);
        self.reserve(first + spheres.len() as u32, ids)?;
        if self.uniforms.added == self.status.get(Tally::Added) {
            self.uniforms.added_speed = 0.0;
        }
        self.uniforms.added_speed = self.uniforms.added_speed.max(pace_speed(spheres, params));
        self.uniforms.added = self.uniforms.added.wrapping_add(spheres.len() as u32);
        self.arrays
            .upload(Array::Place, first.into(), spheres.iter().map(Place::from))?;
        self.arrays
            .upload(Array::Grain, first.into(), spheres.iter().map(Grain::from))
    }
}

/// That of the fastest.
pub fn pace_speed(spheres: &[Sphere], params: &SolverParams) -> f32 {
    let speed = |sphere: &Sphere| params.pace_speed(sphere.velocity.length(), sphere.radius) as f32;
    spheres.iter().map(speed).fold(0.0, f32::max)
}

fn with_boundaries(
    mut room: Room,
    gates: u32,
    boundaries: &BoundaryConditions,
    params: &SolverParams,
) -> Room {
    room.features.laws |= params.has_contact_laws(boundaries.is_driven);
    room.zones = room.zones.max(gates + boundaries.sinks.len() as u32);
    room.features.drift |= boundaries.drifts();
    room.features.pistons |= boundaries
        .wall_motions
        .iter()
        .any(|wall_motion| wall_motion.piston.is_some());
    room.features.sums |= room.features.pistons;
    // The first tile moves the pistons, which bodies may push in a scene without grains.
    if room.features.pistons && room.features.bodies {
        (room.grains, room.features.grains) = (room.grains.max(GPU_TILE), true);
    }
    room.features.periodic |= boundaries.cell.periodic.any();
    room
}

/// The next `count` numbers.
fn take(next: &mut u32, count: usize) -> Range<u32> {
    std::mem::replace(next, *next + count as u32)..*next
}

impl Outline {
    pub fn reserve(geometry: &Geometry, room: &mut Room) -> Self {
        let (shape, nodes) = match geometry {
            Geometry::Plane => (Shape::Plane, 0),
            Geometry::Revolved { profile, .. } => (Shape::Revolved, profile.len()),
            Geometry::Mesh(tree) if geometry.bin().is_some() => {
                (Shape::Bin, tree.nodes().len() + 1)
            }
            Geometry::Mesh(tree) if tree.triangles() > 0 => (Shape::Mesh, tree.nodes().len()),
            _ => (Shape::Empty, 0),
        };
        Self {
            shape,
            nodes: take(&mut room.nodes, nodes),
            rounding: geometry.rounding() as f32,
        }
    }
}

impl WallShape {
    fn reserve(wall: &WallData, room: &mut Room) -> Self {
        Self {
            outline: Outline::reserve(&wall.geometry, room),
            material: wall.material,
            sums: take(&mut room.sums, 3 * wall.mapped_triangles()),
        }
    }

    fn first_frame(&self, wall_motion: &granum_model::setup::WallMotion) -> Frame {
        let (pivot, rotation) = (wall_motion.pivot_at(0.0), wall_motion.rotation_at(0.0));
        let (anchor, offset) = split(in_range(pivot + rotation * wall_motion.arm));
        let piston = wall_motion.piston.unwrap_or_default();
        let (belt, repetition) = (wall_motion.belt.turned(rotation), wall_motion.repetition);
        // A matrix keeps a wall along the axes exact however far it reaches; a quaternion would not.
        let columns = DMat3::from_quat(rotation).to_cols_array_2d();
        Frame {
            rotation: columns.map(|[x, y, z]| [x as f32, y as f32, z as f32, 0.0]),
            turn: Vec4::W.to_array(),
            anchor,
            shape: if wall_motion.present {
                self.outline.shape
            } else {
                Shape::Empty
            } as u32,
            offset,
            first_node: self.outline.nodes.start,
            arm: (rotation * wall_motion.arm).as_vec3(),
            nodes: self.outline.nodes.len() as u32,
            rounding: self.outline.rounding,
            material: self.material,
            belt: belt.velocity.as_vec3(),
            belt_top: belt.top.as_vec3(),
            belt_bends: belt.bends.into(),
            middle: (rotation * repetition.middle).as_vec3(),
            repeats: repetition.axes.bitmask() | (repetition.outreaches.bitmask() << 3),
            first_sum: if self.sums.is_empty() {
                NONE
            } else {
                self.sums.start
            },
            torque_center: (wall_motion.torque_center.unwrap_or(pivot) - pivot).as_vec3(),
            direction: piston.direction.as_vec3(),
            inverse_mass: if wall_motion.present {
                piston.inverse_mass as f32
            } else {
                0.0
            },
            body: NONE,
            ..Frame::zeroed()
        }
    }
}

/// What lies beyond the reach of any grain may as well lie just beyond it.
fn in_range(point: DVec3) -> DVec3 {
    point.clamp(
        DVec3::splat(-2.0 * POSITION_RANGE),
        DVec3::splat(2.0 * POSITION_RANGE),
    )
}

fn nodes_of(geometry: &Geometry) -> impl Iterator<Item = Node> {
    let (corners, nodes) = match geometry {
        Geometry::Revolved { profile, .. } => (profile.as_slice(), [].as_slice()),
        Geometry::Mesh(tree) => ([].as_slice(), tree.nodes()),
        _ => Default::default(),
    };
    let corners = corners.iter().map(|corner| Node {
        origin: corner.as_vec2().extend(0.0),
        ..Node::zeroed()
    });
    let bin = geometry.bin().map(|bin| Node {
        origin: bin.low.as_vec3(),
        along: beside(bin.high, 0.0),
        ..Node::zeroed()
    });
    let nodes = corners.chain(nodes.iter().map(
        |&granum_geometry::Node {
             origin,
             axes,
             size,
             link,
         }| {
            let [along, inward, across] = [0, 1, 2].map(|axis| beside(axes[axis], size[axis]));
            Node {
                origin: origin.as_vec3(),
                link,
                along,
                inward,
                across,
            }
        },
    ));
    nodes.chain(bin)
}

fn beside(vector: DVec3, number: f64) -> [f32; 4] {
    vector.extend(number).as_vec4().to_array()
}

impl From<&granum_model::setup::WallMotion> for WallMotion {
    fn from(wall_motion: &granum_model::setup::WallMotion) -> Self {
        let wave = |wave: Wave| beside(wave.amplitude, wave.rate);
        let quaternion = |rotation: DQuat| rotation.as_quat().to_array();
        let piston = wall_motion
            .piston
            .filter(|_| wall_motion.present)
            .unwrap_or_default();
        Self {
            sway: wave(wall_motion.sway),
            rock: wave(wall_motion.rock),
            keyed_start: quaternion(wall_motion.keyed.start),
            steady_start: quaternion(wall_motion.steady.start),
            velocity: wall_motion.velocity.as_vec3(),
            sway_phase: wall_motion.sway.phase as f32,
            keyed_spin: wall_motion.keyed.spin.as_vec3(),
            rock_phase: wall_motion.rock.phase as f32,
            steady_spin: wall_motion.steady.spin.as_vec3(),
            turns: ([
                wall_motion.keyed.spin,
                wall_motion.rock.amplitude,
                wall_motion.steady.spin,
            ] != [DVec3::ZERO; 3])
                .into(),
            fixed_center: wall_motion.torque_center.is_some().into(),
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
        match *zone {
            granum_geometry::Zone::Cuboid(low, high) => Self::new(ZoneKind::Cuboid, low, high, 0.0),
            granum_geometry::Zone::Outside(low, high) => {
                Self::new(ZoneKind::Outside, low, high, 0.0)
            }
            granum_geometry::Zone::Cylinder(from, to, radius) => {
                Self::new(ZoneKind::Cylinder, from, to, radius)
            }
            granum_geometry::Zone::Sphere(center, radius) => {
                Self::new(ZoneKind::Sphere, center, center, radius)
            }
            granum_geometry::Zone::HalfSpace(point, normal) => {
                Self::new(ZoneKind::HalfSpace, point, normal, 0.0)
            }
        }
    }
}

impl From<&Gate> for Zone {
    fn from(gate: &Gate) -> Self {
        Self::new(ZoneKind::HalfSpace, gate.point, gate.normal, gate.radius)
    }
}
