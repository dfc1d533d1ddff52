//! Where a wall is as time goes by, and its motion as the backends take it.

use glam::{DQuat, DVec3};
use granum_base::{Cell, MaterialId, Units};
use granum_geometry::{Belt, CompiledShape, Mesh, Pose, Repetition, Shape};

use super::obstacle::{Obstacle, ObstacleOwner};
use super::periodic_cell::first_cell;
use super::timeline::{NEVER, SLACK, Timeline};
use super::wall_motion::{Piston, Turning, WallMotion, Wave};
use super::wall_path::{MotionBounds, WallPath};
use crate::{Motion, Scene, TimeWindow, Wall};

/// A wall during a run.
#[derive(Clone, Debug)]
pub struct WallState {
    pub compiled: CompiledShape,
    pub shape: Shape,
    pub material: u32,
    pub is_mapped: bool,
    pub window: TimeWindow,
    pub path: WallPath,
    /// In the geometry's axes and internal units.
    belt: Belt,
    /// When the belt runs: in the window of the wall's first motion, even if a program replaces
    /// that.
    belt_window: TimeWindow,
    repetition: Repetition,
    /// In m.
    torque_center: Option<DVec3>,
    /// A piston's travel before the boundary conditions in force, in internal units.
    travel: f64,
    /// A piston's travel since those began, and its speed, in internal units.
    pub piston: [f64; 2],
    /// From the point about which torque is reported to that about which the backend sums it.
    pub lever: DVec3,
    /// Whether the wall exists in the boundary conditions in force.
    pub is_present: bool,
    /// The time over which impulses have acted on it, in internal units.
    pub exposure: f64,
    /// If it holds a pressure, the area in m² over which it presses. The force of its path's piston is
    /// then that on a square metre.
    pub pressed_area: Option<f64>,
}

impl WallState {
    /// `grains` are the lowest and highest corner of where grains start, in m.
    pub fn new(wall: &Wall, scene: &Scene, units: &Units, grains: [DVec3; 2]) -> Self {
        let compiled = CompiledShape::of_wall(wall.shape(), wall.pose(), units);
        let path = WallPath::new(wall, grains);
        let start = path.start();
        let up = (-scene.gravity()).normalize_or(DVec3::Z);
        let [velocity, up] = [wall.surface_velocity / units.speed(), up]
            .map(|vector| start.rotation.inverse() * vector);
        let repetition = scene.periodic().map(|_| {
            let mesh = wall.shape().to_mesh();
            let corners = mesh.iter().flat_map(Mesh::points);
            Repetition::new(
                (wall.shape(), &compiled.geometry),
                corners.map(|corner| compiled.frame.local(corner) / units.length),
                start.carry(compiled.frame).rotation,
                &first_cell(scene, units),
            )
        });
        Self {
            belt: Belt::new(wall.shape(), velocity, up).turned(compiled.frame.rotation.inverse()),
            belt_window: path.motion.window,
            repetition: repetition.unwrap_or_default(),
            compiled,
            shape: wall.shape().clone(),
            material: wall.material().0,
            is_mapped: wall.has_map(),
            window: wall.window,
            path,
            torque_center: wall.torque_center(),
            travel: 0.0,
            piston: [0.0; 2],
            lever: DVec3::ZERO,
            is_present: false,
            exposure: 0.0,
            pressed_area: wall.motion.pressure.map(|_| 0.0),
        }
    }

    /// The motion acts while both its own window and the wall's are open.
    fn is_moving(&self, timeline: &Timeline) -> bool {
        timeline.is_open(self.window) && timeline.is_open(self.path.motion.window)
    }

    fn keyframes_passed(&self, timeline: &Timeline) -> usize {
        let elapsed = timeline.elapsed(self.path.motion.window);
        (self.path.motion.keyframes).partition_point(|k| timeline.ticks(k.time) <= elapsed + SLACK)
    }

    fn movement(&self, timeline: &Timeline, units: &Units) -> WallMotion {
        let time = timeline.seconds(timeline.elapsed(self.path.motion.window));
        let mut movement = self.path.movement(time, self.keyframes_passed(timeline));
        if let Some((force, _)) = self.path.motion.piston {
            movement.pivot += (self.travel + self.piston[0]) * units.length * force.normalize();
        }
        if self.is_moving(timeline) {
            return movement;
        }
        WallMotion {
            present: timeline.is_open(self.window),
            pivot: movement.pivot_at(0.0),
            keyed: Turning {
                start: movement.rotation_at(0.0),
                spin: DVec3::ZERO,
            },
            ..WallMotion::default()
        }
    }

    /// The pose of the shape now, in SI.
    pub fn pose(&self, timeline: &Timeline, units: &Units) -> Pose {
        self.path.placed(&self.movement(timeline, units))
    }

    /// While it exists: its pose now, and a bound on the speed of its surface in internal units.
    pub fn presence(&self, timeline: &Timeline, units: &Units) -> Option<(Pose, f64)> {
        let movement = self.movement(timeline, units);
        let speed = self.path.pace(&movement).speed / units.speed();
        movement
            .present
            .then(|| (self.path.placed(&movement), speed))
    }

    /// A piston's acceleration without contacts, along its force. It and `gravity` are in m/s².
    pub fn piston_acceleration(&self, gravity: DVec3) -> f64 {
        self.path
            .motion
            .piston
            .map_or(0.0, |(force, mass)| match self.pressed_area {
                Some(area) => force.length() * area / mass,
                None => (force / mass + gravity).dot(force.normalize()),
            })
    }

    /// If it moves now: the velocity of its point at the centre of torque, without a piston's, and its
    /// angular velocity. They are in SI.
    pub fn velocity(&self, timeline: &Timeline, units: &Units) -> Option<[DVec3; 2]> {
        if self.path.motion.is_still() || !self.is_moving(timeline) {
            return None;
        }
        let movement = self.movement(timeline, units);
        let ([linear, angular], pivot) = (
            movement.first_velocity(),
            self.path.center + movement.pivot_at(0.0),
        );
        let lever = self
            .torque_center
            .map_or(DVec3::ZERO, |center| center - pivot);
        Some([linear + angular.cross(lever), angular])
    }

    /// Its belt now, in world axes and internal units.
    pub fn belt(&self, timeline: &Timeline, units: &Units) -> Belt {
        match self.belt.velocity != DVec3::ZERO && timeline.is_open(self.belt_window) {
            true => (self.belt)
                .turned(self.pose(timeline, units).rotation * self.compiled.frame.rotation),
            false => Belt::default(),
        }
    }

    /// Has the wall follow `motion` from where it is now. New boundary conditions must follow.
    pub fn change_motion(&mut self, motion: &Motion, timeline: &Timeline, units: &Units) {
        let (pose, now) = (
            self.pose(timeline, units).normalized(),
            timeline.seconds(timeline.now),
        );
        let moved = Wall::new("", self.shape.clone(), MaterialId(self.material))
            .with_pose(pose)
            .with_motion(motion.clone().with_from(now));
        let own = WallPath::new(&moved, [DVec3::ZERO; 2]).motion;
        self.path = self.path.replaced(pose, None, now);
        self.path.center = own.center.unwrap_or(self.path.center);
        self.path.motion = own;
        (self.travel, self.piston) = (0.0, [0.0; 2]);
        self.pressed_area = motion.pressure.map(|_| self.pressed_area.unwrap_or(0.0));
    }

    /// The point about which torque is reported, now, in m.
    pub fn torque_center(&self, timeline: &Timeline, units: &Units) -> DVec3 {
        let pivot = || self.path.center + self.movement(timeline, units).pivot_at(0.0);
        self.torque_center.unwrap_or_else(pivot)
    }

    pub fn obstacle(
        &self,
        wall: usize,
        timeline: &Timeline,
        cell: &Cell,
        units: &Units,
    ) -> Obstacle {
        let (pose, frame) = (self.pose(timeline, units), self.compiled.frame);
        let origin = units.point(pose.transform_point(frame.position));
        let pose = Pose::new(origin, pose.rotation * frame.rotation);
        let mut compiled = self.compiled.clone();
        compiled.lattice = self.repetition.lattice(pose, cell);
        Obstacle {
            owner: ObstacleOwner::Wall(wall),
            reach: f64::INFINITY,
            compiled,
            pose,
        }
    }

    /// The next tick at which the motion changes abruptly.
    pub fn next_landing(&self, timeline: &Timeline) -> u64 {
        let motion = &self.path.motion;
        let keyframe = (motion.keyframes.get(self.keyframes_passed(timeline)))
            .filter(|_| self.is_moving(timeline))
            .map_or(NEVER, |next| {
                let start = timeline.span(motion.window).start;
                start.saturating_add(timeline.ticks(next.time))
            });
        timeline.first_ahead([
            timeline.next_edge(self.window),
            timeline.next_edge(motion.window),
            timeline.next_edge(self.belt_window),
            keyframe,
        ])
    }

    /// Begins a new motion, now. `gravity` is in m/s².
    pub fn set_boundaries(
        &mut self,
        timeline: &Timeline,
        units: &Units,
        gravity: DVec3,
    ) -> (WallMotion, MotionBounds) {
        self.travel += std::mem::take(&mut self.piston[0]);
        let (path, frame) = (&self.path, self.compiled.frame);
        let movement = self.movement(timeline, units);
        let placement = path.pose.rotation * frame.rotation;
        let arm = path.pose.transform_point(frame.position) - path.center;
        let wave = |wave: Wave, unit: f64| Wave {
            amplitude: wave.amplitude / unit,
            rate: wave.rate * units.time,
            ..wave
        };
        let turning = |turning: Turning, first: DQuat| Turning {
            start: turning.start * first,
            spin: turning.spin * units.time,
        };
        let piston = path.motion.piston.filter(|_| self.is_moving(timeline));
        let acceleration = self.piston_acceleration(gravity);
        let mut wall_motion = WallMotion {
            present: movement.present,
            pivot: units.point(path.center + movement.pivot),
            arm: placement.inverse() * arm / units.length,
            velocity: movement.velocity / units.speed(),
            sway: wave(movement.sway, units.length),
            keyed: turning(movement.keyed, placement),
            rock: wave(movement.rock, 1.0),
            steady: turning(movement.steady, DQuat::IDENTITY),
            belt: match timeline.is_open(self.belt_window) {
                true => self.belt,
                false => Belt::default(),
            },
            repetition: self.repetition,
            torque_center: self.torque_center.map(|center| units.point(center)),
            piston: piston.map(|(force, mass)| Piston {
                direction: force.normalize(),
                acceleration: acceleration * units.time / units.speed(),
                inverse_mass: units.mass / mass,
                speed: self.piston[1],
            }),
        };
        self.lever = DVec3::ZERO;
        // Without rotation the pivot can lie on the geometry. That avoids the difference of two
        // long vectors in f32.
        if !wall_motion.turns() {
            let lever = wall_motion.rotation_at(0.0) * std::mem::take(&mut wall_motion.arm);
            wall_motion.pivot += lever;
            if self.torque_center.is_none() {
                self.lever = lever;
            }
        }
        self.is_present = wall_motion.present;
        let pace = wall_motion.present.then(|| path.pace(&movement));
        (wall_motion, pace.unwrap_or_default())
    }

    /// The path that replaces all motion by a sweep to `target`, or with no `seconds` by a jump.
    pub fn plan_to(
        &self,
        target: Pose,
        seconds: Option<f64>,
        timeline: &Timeline,
        units: &Units,
    ) -> WallPath {
        let (target, now) = (target.normalized(), timeline.seconds(timeline.now));
        let pose = seconds.map_or(target, |_| self.pose(timeline, units).normalized());
        self.path
            .replaced(pose, seconds.map(|seconds| (target, seconds)), now)
    }
}

granum_base::carried!(WallState {
    values: travel, piston, lever, is_present, exposure;
    parts: path;
    rebuilt: compiled, shape, material, is_mapped, window, belt, belt_window, repetition, torque_center,
        pressed_area;
});

/// Those of `walls` that exist now.
pub fn wall_obstacles(
    walls: &[WallState],
    timeline: &Timeline,
    cell: &Cell,
    units: &Units,
) -> Vec<Obstacle> {
    let present = (walls.iter().enumerate()).filter(|(_, wall)| timeline.is_open(wall.window));
    present
        .map(|(number, wall)| wall.obstacle(number, timeline, cell, units))
        .collect()
}
