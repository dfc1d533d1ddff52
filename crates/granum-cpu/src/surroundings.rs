//! The walls, sinks and cell as they stand in the step in hand. Twin of `shaders/walls.wgsl`.
//!
//! A piston takes part in the solve as a body with one copy for each of its contacts.

use std::sync::Arc;

use glam::{DQuat, DVec3};
use granum_base::{Cell, Ranks};
use granum_engine::params::SKIN_MARGIN;
use granum_engine::{BoundaryConditions, FixedGroups, RigidState, Sphere, WallData};
use granum_geometry::{Belt, Geometry, Pose};
use granum_model::setup::{Part, Piston, WallMotion};

use crate::control::Attempt;
use crate::lanes::Real;
use crate::machinery::Machinery;
use crate::tile::{Special, Tile, split};
use crate::twist::{Twist, rotation};

/// One wall's motion during a step.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    step: f64,
    /// At the start of the step, as is `rotation`.
    pub pivot: DVec3,
    pub rotation: DQuat,
    arm: DVec3,
    /// The pivot's displacement, without a piston's.
    shift: DVec3,
    /// The rotation that the step adds.
    turn: DQuat,
    pub angular_velocity: DVec3,
    /// In world axes.
    belt: Belt,
    /// The part of the world that repeats with the wall, if any.
    period: Cell,
    /// The cell's centre and its rate of strain, whose even flow carries the grains.
    flow: [DVec3; 2],
    piston: Piston,
    /// The piston's speed without contacts, and what its acceleration has added to that.
    free_speed: f64,
    gained_speed: f64,
    /// Its speed as the search for contacts takes it.
    pub expected_speed: f64,
    /// As solved so far.
    speed: f64,
    /// The same with momentum added.
    predicted_speed: f64,
    /// What the drifts of its contacts hold of it.
    felt_speed: f64,
    contacts: f64,
    /// For a part, the number of its body.
    pub body: Option<u32>,
    /// For a part, the distance from its origin beyond which it has nothing.
    reach: f64,
}

impl Frame {
    /// That of a part, whose body is expected to keep this `motion`.
    fn of_part(part: &Part, state: &RigidState, motion: Twist, step: f64) -> Self {
        Self {
            step,
            pivot: state.position,
            rotation: state.orientation * part.rotation,
            arm: part.rotation.conjugate() * part.origin,
            shift: step * motion.linear,
            turn: rotation(step * motion.angular),
            angular_velocity: motion.angular,
            body: Some(part.body),
            reach: part.reach,
            ..Self::default()
        }
    }

    /// Of the geometry, at the start of the step.
    pub fn origin(&self) -> DVec3 {
        self.pivot + self.rotation * self.arm
    }

    /// Of the pivot, without a piston's.
    pub fn motion(&self) -> Twist {
        Twist::new(self.shift / self.step, self.angular_velocity)
    }

    /// False only for a part that stays farther than `radius` from `point` in this step.
    fn may_meet(&self, point: DVec3, radius: f64) -> bool {
        self.body.is_none()
            || self.origin().distance(point)
                < self.reach + radius + self.travel_within(point, radius)
    }

    /// The mean velocity of the surface at `point`, where it has this `normal`.
    pub fn velocity_at(&self, point: DVec3, normal: DVec3) -> DVec3 {
        self.carried(point) / self.step + self.flow_at(point) + self.belt.velocity_at(normal)
    }

    /// The image of a sphere's centre by which it meets the wall along `normal`.
    pub fn center_of(&self, sphere: &Sphere, normal: DVec3) -> DVec3 {
        let met = sphere.position - sphere.radius * normal;
        sphere.position + (self.period.wrap(met) - met)
    }

    /// A point's nearest image, in the geometry's axes at the start of the step.
    pub fn local(&self, point: DVec3) -> DVec3 {
        self.seen(self.period.wrap(point))
    }

    fn seen(&self, point: DVec3) -> DVec3 {
        self.rotation.conjugate() * (point - self.pivot) - self.arm
    }

    /// The same at the end, for a grain that moves by `travel` and a piston at this `speed`.
    pub fn local_after(&self, point: DVec3, travel: DVec3, speed: f64) -> DVec3 {
        let point = self.period.wrap(point);
        let relative =
            travel + self.step * (self.flow_at(point) - speed * self.piston.direction) - self.shift;
        self.seen(self.pivot + self.turn.conjugate() * (point - self.pivot + relative))
    }

    fn flow_at(&self, point: DVec3) -> DVec3 {
        self.flow[1] * (point - self.flow[0])
    }

    /// How far the wall's material at `point` is carried, against the even flow and without a piston.
    fn carried(&self, point: DVec3) -> DVec3 {
        let lever = point - self.pivot;
        self.shift + (self.turn * lever - lever) - self.step * self.flow_at(point)
    }

    /// The farthest that the wall's material moves within `radius` of `point`.
    pub fn travel_within(&self, point: DVec3, radius: f64) -> f64 {
        let rates = self.angular_velocity.length() + self.flow[1].length();
        self.carried(self.period.wrap(point)).length()
            + self.step * (self.expected_speed.abs() + rates * radius)
    }

    /// The velocity of the wall's surface under a grain whose own is expected to be `velocity`.
    pub fn drift(&self, sphere: &Sphere, normal: DVec3, velocity: DVec3) -> DVec3 {
        let carried = self.carried(self.center_of(sphere, normal)) / self.step
            + self.free_speed * self.piston.direction;
        let surface =
            self.belt.velocity_at(normal) - sphere.radius * self.angular_velocity.cross(normal);
        // The impulse acts along the normal of the step's start, but the gap ends along the last.
        carried + surface - (self.turn * normal - normal).dot(velocity - carried) * normal
    }

    /// The piston, which has no mobility if there is none, and its speed without contacts.
    pub fn free_piston(&self) -> (Piston, f64) {
        (self.piston, self.free_speed)
    }

    /// What a piston's drift has beyond its velocity at the step's start.
    pub fn piston_lead(&self) -> DVec3 {
        self.gained_speed * self.piston.direction
    }

    /// Whether the grains' impulses move it: a piston, or a part of a body.
    pub fn yields(&self) -> bool {
        self.body.is_some() || self.piston.inverse_mass > 0.0
    }

    /// The inverse mass of one contact's copy of a piston, and its speed in the next sweep.
    pub fn piston_copy(&self) -> (f64, f64) {
        (
            self.contacts * self.piston.inverse_mass,
            self.predicted_speed,
        )
    }

    /// A piston's speed; 0 for another wall.
    pub fn solved_speed(&self) -> f64 {
        self.speed
    }
}

pub struct Surroundings {
    /// The walls, then the parts of bodies.
    pub walls: Vec<WallData>,
    pub boundaries: BoundaryConditions,
    /// Since the boundary conditions began.
    pub time: f64,
    /// Per wall, a piston's travel since then, and its speed.
    pistons: Vec<[f64; 2]>,
    pub frames: Vec<Frame>,
    /// Per wall that repeats, its geometry with its images.
    repeated: Vec<Option<Geometry>>,
    pub fixed_groups: FixedGroups,
    /// Each holds some of a piston's contacts.
    ranks: Ranks,
}

impl Surroundings {
    pub fn new(
        mut walls: Vec<WallData>,
        fixed_groups: FixedGroups,
        parts: &[Part],
        boundaries: BoundaryConditions,
        ranks: Ranks,
    ) -> Self {
        walls.extend(parts.iter().map(|part| WallData {
            material: part.material,
            geometry: part.geometry.clone(),
            mapped: false,
        }));
        let frames = vec![Frame::default(); walls.len()];
        let mut surroundings = Self {
            walls,
            boundaries: BoundaryConditions::default(),
            time: 0.0,
            pistons: Vec::new(),
            frames,
            repeated: vec![None; boundaries.wall_motions.len()],
            fixed_groups,
            ranks,
        };
        surroundings.set_boundaries(boundaries);
        surroundings
    }

    pub fn set_boundaries(&mut self, boundaries: BoundaryConditions) {
        self.pistons = boundaries
            .wall_motions
            .iter()
            .map(|wall_motion| [0.0, wall_motion.piston.unwrap_or_default().speed])
            .collect();
        (self.boundaries, self.time) = (boundaries, 0.0);
    }

    pub fn cell(&self) -> Cell {
        self.boundaries.cell.after(self.time)
    }

    /// Whether contacts must be searched anew in every step.
    pub fn moves(&self) -> bool {
        self.boundaries.moves() || !self.part_frames().is_empty()
    }

    /// Whether any surface has a velocity that is not a grain's.
    pub fn drifts(&self) -> bool {
        self.boundaries.drifts() || self.moves()
    }

    pub fn part_frames(&self) -> &[Frame] {
        &self.frames[self.boundaries.wall_motions.len()..]
    }

    /// The sink that removes a grain whose centre ends `attempt` at `point`.
    pub fn sink_at(&self, point: DVec3, attempt: &Attempt) -> Option<u32> {
        if self.boundaries.sinks.is_empty() || attempt.separating {
            return None;
        }
        let inside = self
            .boundaries
            .cell
            .after(self.time + attempt.travel)
            .wrap(point);
        let sink = self
            .boundaries
            .sinks
            .iter()
            .position(|sink| sink.contains(inside));
        sink.map(|sink| sink as u32)
    }

    pub fn top_speed(&self) -> f64 {
        self.pistons
            .iter()
            .map(|[_, speed]| speed.abs())
            .fold(0.0, f64::max)
            + self.boundaries.top_speed
    }

    /// The walls that exist, and the parts that may come within `radius` of `point`.
    pub fn near(&self, point: DVec3, radius: f64) -> impl Iterator<Item = usize> {
        (0..self.walls.len()).filter(move |&wall| match self.boundaries.wall_motions.get(wall) {
            Some(wall_motion) => wall_motion.present,
            None => self.frames[wall].may_meet(point, radius),
        })
    }

    pub fn wall(&self, wall: usize) -> (&Geometry, &Frame) {
        let repeated = self.repeated.get(wall).and_then(Option::as_ref);
        (
            repeated.unwrap_or(&self.walls[wall].geometry),
            &self.frames[wall],
        )
    }

    /// Works out each wall's motion during `attempt`. While grains are moved apart, nothing else moves.
    pub fn frame(&mut self, machinery: &Machinery, attempt: &Attempt) {
        let flow = self.flow(attempt);
        let part_frames = &mut self.frames[self.boundaries.wall_motions.len()..];
        for (frame, part) in part_frames.iter_mut().zip(&machinery.parts) {
            let body = &machinery.bodies[part.body as usize];
            *frame = Frame::of_part(part, &body.state, body.expected(attempt), attempt.step);
            frame.flow = flow;
        }
        self.frame_walls(attempt);
    }

    fn flow(&self, attempt: &Attempt) -> [DVec3; 2] {
        let cell = self.cell();
        let rate = f64::from(!attempt.separating) * cell.strain_rate();
        [cell.center, rate]
    }

    /// The same as `frame`, without the parts of bodies.
    pub fn frame_walls(&mut self, attempt: &Attempt) {
        let (start, flow) = (self.time, self.flow(attempt));
        for ((frame, wall_motion), &[travel, speed]) in self
            .frames
            .iter_mut()
            .zip(&self.boundaries.wall_motions)
            .zip(&self.pistons)
        {
            let piston = wall_motion.piston.unwrap_or_default();
            let (rotation, solved) = (wall_motion.rotation_at(start), frame.speed);
            let pivot = wall_motion.pivot_at(start) + travel * piston.direction;
            *frame = Frame {
                step: attempt.step,
                pivot,
                rotation,
                arm: wall_motion.arm,
                ..Frame::default()
            };
            if attempt.separating {
                continue;
            }
            (frame.belt, frame.flow) = (wall_motion.belt.turned(rotation), flow);
            if wall_motion.moves() {
                frame.follow(wall_motion, start);
                (frame.piston, frame.free_speed) =
                    (piston, speed + attempt.span * piston.acceleration);
                frame.gained_speed = attempt.span * piston.acceleration;
                let overran = attempt.widening && solved.abs() > frame.free_speed.abs();
                frame.expected_speed = if overran { solved } else { frame.free_speed };
            }
        }
        self.repeat_walls();
    }

    fn repeat_walls(&mut self) {
        let cell = self.cell();
        for (wall, wall_motion) in self.boundaries.wall_motions.iter().enumerate() {
            let frame = &mut self.frames[wall];
            let pose = Pose::new(frame.origin(), frame.rotation);
            if let Some(lattice) = wall_motion.repetition.lattice(pose, &cell) {
                let one = Arc::clone(&self.walls[wall].geometry);
                frame.period = lattice.period;
                self.repeated[wall] = Some(Geometry::Repeated(one, lattice));
            }
        }
    }

    /// Ends a step, and returns each piston's travel and speed.
    pub fn advance(&mut self, attempt: &Attempt) -> Vec<[f64; 2]> {
        if !attempt.separating {
            self.time += attempt.travel;
            for (piston, frame) in self.pistons.iter_mut().zip(&self.frames) {
                *piston = [piston[0] + attempt.travel * frame.speed, frame.speed];
            }
        }
        self.pistons.clone()
    }

    fn has_pistons(&self) -> bool {
        self.boundaries
            .wall_motions
            .iter()
            .any(|wall_motion| wall_motion.piston.is_some())
    }

    /// A tile's contacts with pistons, each with the number of its wall.
    fn on_pistons<'a>(&'a self, specials: &'a [Special]) -> impl Iterator<Item = (usize, u32)> {
        let rows = specials
            .iter()
            .map(|special| (special.wall as usize, special.row));
        rows.filter(|&(wall, _)| {
            self.frames
                .get(wall)
                .is_some_and(|frame| frame.piston.inverse_mass > 0.0)
        })
    }

    /// Per wall, the sum of `value` over a piston's rows.
    fn sum_over_pistons<T>(
        &self,
        tiles: &[Tile<T>],
        value: impl Fn(&Tile<T>, u32, &Frame) -> f64,
    ) -> Vec<f64> {
        let mut sums = vec![0.0; self.frames.len()];
        for tile in tiles {
            self.on_pistons(&tile.specials)
                .for_each(|(wall, row)| sums[wall] += value(tile, row, &self.frames[wall]));
        }
        self.ranks.sum_each(&mut sums);
        sums
    }

    pub fn start_pistons<T>(&mut self, tiles: &[Tile<T>], machinery: &Machinery) {
        if self.has_pistons() {
            for (wall, contacts) in self
                .sum_over_pistons(tiles, |_, _, _| 1.0)
                .into_iter()
                .enumerate()
            {
                let contacts = contacts + machinery.piston_pushes(wall).count() as f64;
                let frame = &mut self.frames[wall];
                (frame.contacts, frame.speed, frame.felt_speed) =
                    (contacts, frame.free_speed, frame.free_speed);
            }
        }
    }

    /// Lowers the gains of contacts with a piston by the mobility of its copy.
    pub fn soften_pistons<T: Real>(&self, tile: &mut Tile<T>) {
        for (wall, row) in self.on_pistons(&tile.specials) {
            let ((pack, lane), frame) = (split(row), &self.frames[wall]);
            tile.packs[pack].soften(lane, frame.contacts * frame.piston.inverse_mass);
        }
    }

    /// Gives each piston the speed that all impulses leave it, and predicts the next with momentum `beta`.
    pub fn reconcile_pistons<T: Real>(
        &mut self,
        tiles: &[Tile<T>],
        machinery: &Machinery,
        beta: f64,
    ) {
        if self.has_pistons() {
            let pushes = self.sum_over_pistons(tiles, |tile, row, frame| {
                tile.net_impulse(row).dot(frame.piston.direction)
            });
            for (wall, (frame, push)) in self.frames.iter_mut().zip(pushes).enumerate() {
                let push = push + machinery.piston_pushes(wall).sum::<f64>();
                let before = std::mem::replace(
                    &mut frame.speed,
                    frame.free_speed - frame.piston.inverse_mass * push,
                );
                frame.predicted_speed = frame.speed + beta * (frame.speed - before);
            }
        }
    }

    /// Puts the pistons' speeds into the drifts: as solved, or as the next sweep is to take them.
    pub fn show_pistons<T: Real>(&mut self, tiles: &mut [Tile<T>], predicted: bool) {
        if !self.has_pistons() {
            return;
        }
        let shown = |frame: &Frame| {
            if predicted {
                frame.predicted_speed
            } else {
                frame.speed
            }
        };
        for tile in tiles {
            for (wall, row) in self.on_pistons(&tile.specials) {
                let ((pack, lane), frame) = (split(row), &self.frames[wall]);
                let drift = tile.drifts[pack].get(lane)
                    + (shown(frame) - frame.felt_speed) * frame.piston.direction;
                tile.drifts[pack].set(lane, drift);
            }
        }
        self.frames
            .iter_mut()
            .for_each(|frame| frame.felt_speed = shown(frame));
    }

    /// Per piston, twice the kinetic energy of the change that the impulses make, and its inverse mass.
    pub fn piston_energies(&self) -> impl Iterator<Item = (f64, f64)> {
        let pistons = self
            .frames
            .iter()
            .filter(|frame| frame.piston.inverse_mass > 0.0);
        pistons.map(|frame| {
            let (change, inverse_mass) =
                (frame.speed - frame.free_speed, frame.piston.inverse_mass);
            (change * change / inverse_mass, inverse_mass)
        })
    }

    /// Whether a piston goes farther than the search allowed for.
    pub fn piston_overran(&self, step: f64, radius: f64) -> bool {
        self.frames.iter().any(|frame| {
            step * (frame.speed.abs() - frame.expected_speed.abs()) > SKIN_MARGIN * radius
        })
    }
}

impl Frame {
    fn follow(&mut self, wall_motion: &WallMotion, start: f64) {
        let end = start + self.step;
        self.shift = wall_motion.pivot_at(end) - wall_motion.pivot_at(start);
        self.turn = wall_motion.rotation_at(end) * self.rotation.conjugate();
        // `to_scaled_axis` would round a slow turn to none.
        let sine = self.turn.xyz().length();
        self.angular_velocity =
            2.0 * sine.atan2(self.turn.w) / self.step * self.turn.xyz().normalize_or_zero();
    }
}

granum_base::carried!(Surroundings {
    values: boundaries, time;
    lists: pistons;
    rebuilt: walls, frames, repeated, fixed_groups, ranks;
});

impl Surroundings {
    /// Whether the boundary conditions that a checkpoint restored is of the right scene.
    pub fn is_sound(&self, resumption: &granum_engine::Resumption<'_>) -> bool {
        let (boundaries, state) = (&self.boundaries, &resumption.state);
        boundaries.wall_motions.len() == self.pistons.len()
            && boundaries.drives.len() == state.history.joints.len()
            && boundaries.loads.len() == state.bodies.len()
            && boundaries.sinks.len() == resumption.sinks
    }
}
