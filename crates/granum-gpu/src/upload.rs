//! What the host puts on the device: the scene, each new setting, and new grains.

use std::collections::HashSet;
use std::ops::Range;

use bytemuck::Zeroable;
use glam::{DMat3, DQuat, DVec3, UVec3, Vec4};
use granum_model::Result;
use granum_model::engine::geometry::{self, Geometry};
use granum_model::engine::recipe::GPU_TILE;
use granum_model::engine::{
    self, Barrier, Gate, MAX_MATERIALS, NONE, POSITION_RANGE, Problem, Recipe, Setting, Sphere,
    Surface, Wave,
};

use crate::adapter::Gpu;
use crate::arrays::{Array, Features, Room};
use crate::layout::{Course, Frame, Grain, Node, Params, Place, Supplied, Zone, split};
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
        problem: &Problem,
        fixed_grains: bool,
        tuning: Tuning,
    ) -> Result<(Self, Vec<WallShape>)> {
        let (mut params, ranks) = (Params::new(problem), problem.ledger.ranks().are_several());
        // Even an empty rank has a tile.
        let grains = (problem.spheres.len() as u32).max(if ranks { GPU_TILE } else { 0 });
        let last = problem.spheres.last().filter(|_| !ranks);
        let mut room = Room {
            grains,
            ids: last.map_or(0, |sphere| sphere.id + 1),
            templates: problem.templates.len() as u32,
            bodies: params.bodies,
            parts: params.parts,
            joints: params.joints,
            walls: params.walls,
            fixed_groups: params.fixed_groups,
            sums: params.gates + 2 * params.walls,
            ..Room::default()
        };
        let shapes: Vec<WallShape> = problem
            .walls
            .iter()
            .map(|wall| WallShape::reserve(wall, &mut room))
            .collect();
        let (parts, geometries) = reserve_parts(&problem.machinery, &mut room);
        let grip_sums = params.bodies.min(params.parts) * STRIPES * GRIP_SUMS;
        params.first_grip_sum = take(&mut room.sums, grip_sums as usize).start;
        room.features = Features {
            grains: grains > 0,
            jacobi: problem.recipe.jacobi,
            extra_passes: params.rattles + params.projects > 0,
            clumps: room.templates > 0,
            bodies: room.bodies > 0,
            parts: room.parts > 0,
            drift: room.parts > 0,
            adhesion: problem.surfaces.iter().any(Surface::adheres),
            turning: problem.surfaces.iter().any(Surface::resists_turning),
            sums: room.sums > 2 * params.walls,
            fixed_grains,
            ranks,
            impacts: problem.recipe.has_impacts,
            ..Features::default()
        };
        let room = with_setting(
            tuning.with_pairs(room),
            params.gates,
            &problem.setting,
            &problem.recipe,
        );
        let mut machine = Self::empty(gpu, params, room, tuning)?;
        machine.write_surfaces(problem);
        let walls = problem.walls.iter().map(|wall| &*wall.geometry);
        machine
            .arrays
            .upload(Array::Node, 0, walls.chain(geometries).flat_map(nodes_of))?;
        machine.load_templates(&problem.templates)?;
        machine.load_machinery(&problem.machinery, parts, &problem.recipe)?;
        machine
            .arrays
            .upload(Array::Zone, 0, problem.gates.iter().map(Zone::from))?;
        machine.restate(&problem.setting, &problem.recipe, &shapes)?;
        machine.add(&problem.spheres, &problem.recipe)?;
        Ok((machine, shapes))
    }

    fn write_surfaces(&self, problem: &Problem) {
        let mut surfaces = vec![[0.0f32; 4]; MAX_MATERIALS * MAX_MATERIALS];
        let mut adhesions = vec![0.0f32; 2 * surfaces.len()];
        for (number, surface) in problem.surfaces.iter().enumerate() {
            let entry = number / problem.materials * MAX_MATERIALS + number % problem.materials;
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

    pub fn restate(
        &mut self,
        setting: &Setting,
        recipe: &Recipe,
        shapes: &[WallShape],
    ) -> Result<()> {
        self.resize(with_setting(self.room, self.params.gates, setting, recipe))?;
        self.restate_machinery(setting)?;
        let (params, cell) = (&mut self.params, &setting.cell);
        params.settings = params.settings.wrapping_add(1);
        (params.wall_speed, params.step_rate) =
            (setting.top_speed as f32, setting.step_rate as f32);
        params.moving = (setting.moves() || params.parts > 0).into();
        (params.driven, params.may_stall) = (setting.is_driven.into(), setting.may_stall().into());
        params.has_escape = setting.has_escape.into();
        params.sinks = setting.sinks.len() as u32;
        (params.cell_anchor, params.cell_offset) = split(cell.center);
        (params.cell_whole, params.cell_rest) = split(cell.size);
        (params.cell_growth, params.periodic) = (cell.growth.as_vec3(), UVec3::from(cell.periodic));
        self.arrays.upload(
            Array::Zone,
            params.gates.into(),
            setting.sinks.iter().map(Zone::from),
        )?;
        self.arrays
            .upload(Array::Course, 0, setting.courses.iter().map(Course::from))?;
        self.arrays.upload(
            Array::FirstFrame,
            0,
            shapes
                .iter()
                .zip(&setting.courses)
                .map(|(shape, course)| shape.first_frame(course)),
        )
    }

    /// Replaces the supplied contacts.
    pub fn supply(&mut self, contacts: Vec<Supplied>) -> Result<()> {
        let count = contacts.len() as u32;
        self.resize(Room {
            supplied: count.max(self.room.supplied),
            ..self.room
        })?;
        self.params.supplied = count;
        self.params.supplies = self.params.supplies.wrapping_add(1);
        self.arrays.upload(Array::Supplied, 0, contacts)
    }

    /// A grain that returns has lost the contacts that were supplied for it.
    pub fn drop_supplied_for(&mut self, spheres: &[Sphere]) -> Result<()> {
        let ids: HashSet<u32> = spheres.iter().map(|sphere| sphere.id).collect();
        let mut contacts: Vec<Supplied> = self
            .arrays
            .download(Array::Supplied, 0..self.params.supplied.into())?;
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
    pub fn add(&mut self, spheres: &[Sphere], recipe: &Recipe) -> Result<()> {
        let first = self.stored();
        let ids = spheres
            .iter()
            .map(|sphere| sphere.id + 1)
            .max()
            .unwrap_or(0);
        self.reserve(first + spheres.len() as u32, ids)?;
        if self.params.added == self.status.get(Tally::Added) {
            self.params.added_speed = 0.0;
        }
        self.params.added_speed = self.params.added_speed.max(pace_speed(spheres, recipe));
        self.params.added = self.params.added.wrapping_add(spheres.len() as u32);
        self.arrays
            .upload(Array::Place, first.into(), spheres.iter().map(Place::from))?;
        self.arrays
            .upload(Array::Grain, first.into(), spheres.iter().map(Grain::from))
    }
}

/// That of the fastest.
pub fn pace_speed(spheres: &[Sphere], recipe: &Recipe) -> f32 {
    let speed = |sphere: &Sphere| recipe.pace_speed(sphere.velocity.length(), sphere.radius) as f32;
    spheres.iter().map(speed).fold(0.0, f32::max)
}

fn with_setting(mut room: Room, gates: u32, setting: &Setting, recipe: &Recipe) -> Room {
    room.features.laws |= recipe.has_contact_laws(setting.is_driven);
    room.zones = room.zones.max(gates + setting.sinks.len() as u32);
    room.features.drift |= setting.drifts();
    room.features.pistons |= setting.courses.iter().any(|course| course.piston.is_some());
    room.features.sums |= room.features.pistons;
    // The first tile moves the pistons, which bodies may push in a scene without grains.
    if room.features.pistons && room.features.bodies {
        (room.grains, room.features.grains) = (room.grains.max(GPU_TILE), true);
    }
    room.features.periodic |= setting.cell.periodic.any();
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
    fn reserve(wall: &Barrier, room: &mut Room) -> Self {
        Self {
            outline: Outline::reserve(&wall.geometry, room),
            material: wall.material,
            sums: take(&mut room.sums, 3 * wall.mapped_triangles()),
        }
    }

    fn first_frame(&self, course: &engine::Course) -> Frame {
        let (pivot, rotation) = (course.pivot_at(0.0), course.rotation_at(0.0));
        let (anchor, offset) = split(in_range(pivot + rotation * course.arm));
        let piston = course.piston.unwrap_or_default();
        let (belt, repetition) = (course.belt.turned(rotation), course.repetition);
        // A matrix keeps a wall along the axes exact however far it reaches; a quaternion would not.
        let columns = DMat3::from_quat(rotation).to_cols_array_2d();
        Frame {
            rotation: columns.map(|[x, y, z]| [x as f32, y as f32, z as f32, 0.0]),
            turn: Vec4::W.to_array(),
            anchor,
            shape: if course.present {
                self.outline.shape
            } else {
                Shape::Empty
            } as u32,
            offset,
            first_node: self.outline.nodes.start,
            arm: (rotation * course.arm).as_vec3(),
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
            torque_center: (course.torque_center.unwrap_or(pivot) - pivot).as_vec3(),
            direction: piston.direction.as_vec3(),
            inverse_mass: if course.present {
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
        |&geometry::Node {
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

impl From<&engine::Course> for Course {
    fn from(course: &engine::Course) -> Self {
        let wave = |wave: Wave| beside(wave.amplitude, wave.rate);
        let quaternion = |rotation: DQuat| rotation.as_quat().to_array();
        let piston = course.piston.filter(|_| course.present).unwrap_or_default();
        Self {
            sway: wave(course.sway),
            rock: wave(course.rock),
            keyed_start: quaternion(course.keyed.start),
            steady_start: quaternion(course.steady.start),
            velocity: course.velocity.as_vec3(),
            sway_phase: course.sway.phase as f32,
            keyed_spin: course.keyed.spin.as_vec3(),
            rock_phase: course.rock.phase as f32,
            steady_spin: course.steady.spin.as_vec3(),
            turns: ([course.keyed.spin, course.rock.amplitude, course.steady.spin]
                != [DVec3::ZERO; 3])
                .into(),
            fixed_center: course.torque_center.is_some().into(),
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

impl From<&engine::Zone> for Zone {
    fn from(zone: &engine::Zone) -> Self {
        match *zone {
            engine::Zone::Cuboid(low, high) => Self::new(ZoneKind::Cuboid, low, high, 0.0),
            engine::Zone::Outside(low, high) => Self::new(ZoneKind::Outside, low, high, 0.0),
            engine::Zone::Cylinder(from, to, radius) => {
                Self::new(ZoneKind::Cylinder, from, to, radius)
            }
            engine::Zone::Sphere(center, radius) => {
                Self::new(ZoneKind::Sphere, center, center, radius)
            }
            engine::Zone::HalfSpace(point, normal) => {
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
