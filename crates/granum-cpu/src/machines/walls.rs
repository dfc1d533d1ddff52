//! The walls, sinks and periodic cell as they stand in the current step. Twin of
//! `shaders/walls/frames.wgsl`.

use std::sync::Arc;

use glam::DVec3;
use granum_base::{Cell, StrainRate};
use granum_engine::{BoundaryConditions, CompiledScene, FixedGroups, Resumption, WallData};
use granum_geometry::{Geometry, Pose};
use granum_model::setup::Part;

use super::bodies::RigidBody;
use super::wall_frame::WallFrame;
use crate::control::Attempt;

/// The boundaries of the grains: walls, and with them the sinks and the periodic cell.
pub struct Walls {
    /// The shape and material of each wall, and then of each part of a body.
    pub data: Vec<WallData>,
    /// The motion of each of those in the current attempt.
    pub frames: Vec<WallFrame>,
    pub boundaries: BoundaryConditions,
    /// The time since those boundary conditions began.
    pub time: f64,
    /// For each wall, a piston's travel since then, and its speed.
    pistons: Vec<[f64; 2]>,
    /// For each wall that repeats, its geometry with its images.
    repeated: Vec<Option<Geometry>>,
    pub fixed_groups: FixedGroups,
}

granum_base::carried!(Walls {
    values: boundaries, time;
    lists: pistons;
    rebuilt: data, frames, repeated, fixed_groups;
});

impl Walls {
    /// Takes the walls out of `compiled`, and adds the parts of its bodies.
    pub fn new(compiled: &mut CompiledScene) -> Self {
        let mut data = std::mem::take(&mut compiled.walls);
        data.extend(compiled.machinery.parts.iter().map(|part| WallData {
            material: part.material,
            geometry: part.geometry.clone(),
            mapped: false,
        }));
        let mut walls = Self {
            frames: vec![WallFrame::default(); data.len()],
            data,
            boundaries: BoundaryConditions::default(),
            time: 0.0,
            pistons: Vec::new(),
            repeated: vec![None; compiled.boundaries.wall_motions.len()],
            fixed_groups: compiled.fixed_groups.clone(),
        };
        walls.set_boundaries(compiled.boundaries.clone());
        walls
    }

    pub fn set_boundaries(&mut self, boundaries: BoundaryConditions) {
        let pistons = boundaries.wall_motions.iter().map(|motion| motion.piston);
        let starts = pistons.map(|piston| [0.0, piston.unwrap_or_default().speed]);
        self.pistons = starts.collect();
        (self.boundaries, self.time) = (boundaries, 0.0);
    }

    pub fn cell(&self) -> Cell {
        self.boundaries.cell.after(self.time)
    }

    /// Whether the periodic cell changes, and with it the offsets of the pairs.
    pub fn strains(&self) -> bool {
        self.boundaries.cell.strains()
    }

    /// Whether any surface has a velocity that is not a grain's.
    pub fn drifts(&self) -> bool {
        self.boundaries.drifts() || !self.part_frames().is_empty()
    }

    pub fn part_frames(&self) -> &[WallFrame] {
        &self.frames[self.boundaries.wall_motions.len()..]
    }

    /// The sink that removes a grain whose centre ends `attempt` at `point`.
    #[inline(always)]
    pub fn sink_at(&self, point: DVec3, attempt: &Attempt) -> Option<u32> {
        if self.boundaries.sinks.is_empty() || attempt.separating {
            return None;
        }
        let cell = self.boundaries.cell.after(self.time + attempt.travel);
        let inside = cell.wrap(point);
        for (sink, number) in self.boundaries.sinks.iter().zip(0..) {
            if sink.contains(inside) {
                return Some(number);
            }
        }
        None
    }

    pub fn top_speed(&self) -> f64 {
        let speeds = self.pistons.iter().map(|[_, speed]| speed.abs());
        speeds.fold(0.0, f64::max) + self.boundaries.top_speed
    }

    /// The walls that exist, and the parts that may come within `radius` of `point`.
    pub fn near(&self, point: DVec3, radius: f64) -> impl Iterator<Item = usize> {
        (0..self.data.len()).filter(move |&wall| match self.boundaries.wall_motions.get(wall) {
            Some(motion) => motion.present,
            None => self.frames[wall].may_meet(point, radius),
        })
    }

    #[inline(always)]
    pub fn wall(&self, wall: usize) -> (&Geometry, &WallFrame) {
        let repeated = self.repeated.get(wall).and_then(Option::as_ref);
        let geometry = repeated.unwrap_or(&self.data[wall].geometry);
        (geometry, &self.frames[wall])
    }

    pub fn has_pistons(&self) -> bool {
        (self.boundaries.wall_motions.iter()).any(|motion| motion.piston.is_some())
    }

    /// The cell's rate of strain. While grains are moved apart, nothing else moves.
    pub fn strain_rate(&self, attempt: &Attempt) -> StrainRate {
        match attempt.separating {
            true => StrainRate::default(),
            false => self.cell().strain_rate(),
        }
    }

    fn flow(&self, attempt: &Attempt) -> (DVec3, StrainRate) {
        (self.boundaries.cell.center, self.strain_rate(attempt))
    }

    /// Works out the motion of each of the `parts` of `bodies` during `attempt`.
    pub fn place_parts(&mut self, parts: &[Part], bodies: &[RigidBody], attempt: &Attempt) {
        let (flow, first) = (self.flow(attempt), self.boundaries.wall_motions.len());
        for (frame, part) in self.frames[first..].iter_mut().zip(parts) {
            *frame = WallFrame::of_part(part, &bodies[part.body as usize], flow, attempt);
        }
    }

    /// Works out each wall's motion during `attempt`.
    pub fn place_walls(&mut self, attempt: &Attempt) {
        let (flow, cell) = (self.flow(attempt), self.cell());
        for (wall, motion) in self.boundaries.wall_motions.iter().enumerate() {
            let (frame, [travel, speed]) = (&mut self.frames[wall], self.pistons[wall]);
            let piston = [travel, speed, frame.piston.speed];
            *frame = WallFrame::of_wall(motion, self.time, piston, flow, attempt);
            let pose = Pose::new(frame.origin(), frame.rotation);
            if let Some(lattice) = motion.repetition.lattice(pose, &cell) {
                let one = Arc::clone(&self.data[wall].geometry);
                frame.period = lattice.period;
                self.repeated[wall] = Some(Geometry::Repeated(one, lattice));
            }
        }
    }

    /// Ends a step, and returns each piston's travel and speed.
    pub fn advance(&mut self, attempt: &Attempt) -> Vec<[f64; 2]> {
        if !attempt.separating {
            self.time += attempt.travel;
            for ([travel, speed], frame) in self.pistons.iter_mut().zip(&self.frames) {
                *speed = frame.piston.speed;
                *travel += attempt.travel * *speed;
            }
        }
        self.pistons.clone()
    }

    /// Whether the boundary conditions that a checkpoint restored belong to its scene.
    pub fn is_sound(&self, resumption: &Resumption<'_>) -> bool {
        let (boundaries, state) = (&self.boundaries, &resumption.state);
        boundaries.wall_motions.len() == self.pistons.len()
            && boundaries.drives.len() == state.history.joints.len()
            && boundaries.loads.len() == state.bodies.len()
            && boundaries.sinks.len() == resumption.sinks
            && boundaries.sink_logs.len() == resumption.sinks
    }
}
