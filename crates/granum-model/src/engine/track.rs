//! Where a wall is as time goes by, and the course that tells a backend so.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};

use super::form::{Form, Obstacle, extent};
use super::timeline::{NEVER, SLACK, Timeline};
use super::{Course, Piston, Turning, Units, Wave};
use crate::event::Window;
use crate::mesh::corners;
use crate::{Keyframe, Motion, Oscillation, Pose, Shape, Wall};

/// The fewest steps in a period of an oscillation.
const STEPS_PER_PERIOD: f64 = 32.0;
/// The most that a wall turns in a step, in rad.
const TURN_PER_STEP: f64 = 0.05;

/// A wall's pose and motion, in SI.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pose: Pose,
    center: DVec3,
    motion: Motion,
    /// In the shape's axes.
    belt: DVec3,
    /// The corners of a box around the wall at `pose`, unless it is endless.
    extent: Option<[DVec3; 8]>,
    /// Those of the box around the grains, which stands in for an endless wall's.
    grains: [DVec3; 8],
}

/// What a wall's motion asks of a step, in SI.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pace {
    pub speed: f64,
    pub step_rate: f64,
}

impl Pace {
    pub fn max(self, other: Self) -> Self {
        Self {
            speed: self.speed.max(other.speed),
            step_rate: self.step_rate.max(other.step_rate),
        }
    }
}

impl Plan {
    /// `grains` are the lowest and highest corner of where grains start.
    pub fn new(wall: &Wall, grains: [DVec3; 2]) -> Self {
        let (pose, mut motion) = (wall.pose().normalized(), wall.motion.clone());
        motion.window.from = motion.window.from.or(wall.window.from);
        for keyframe in &mut motion.keyframes {
            keyframe.rotation = keyframe.rotation.normalize();
        }
        let center = (motion.center).unwrap_or(pose.transform_point(wall.shape().center()));
        let mut plan = Self {
            pose,
            center,
            motion,
            belt: DVec3::ZERO,
            extent: extent(wall),
            grains: corners(grains),
        };
        let passed = (plan.motion.keyframes).partition_point(|keyframe| keyframe.time == 0.0);
        let start = plan.placed(&plan.movement(0.0, passed));
        plan.belt = start.rotation.inverse() * wall.surface_velocity;
        plan
    }

    /// The motion from its own `time` on, once `passed` keyframes are behind it. The pivot is the
    /// centre's displacement, and the rotation is that from `pose`.
    fn movement(&self, time: f64, passed: usize) -> Course {
        let motion = &self.motion;
        let wave = |oscillation: Option<Oscillation>| {
            oscillation.map_or(Wave::default(), |o| Wave {
                amplitude: o.amplitude,
                rate: TAU * o.frequency,
                phase: (o.phase + TAU * (o.frequency * time).fract()).rem_euclid(TAU),
            })
        };
        let at_pose = Keyframe::new(0.0, DVec3::ZERO, DQuat::IDENTITY);
        let last = passed
            .checked_sub(1)
            .map_or(at_pose, |n| motion.keyframes[n]);
        let next = motion
            .keyframes
            .get(passed)
            .filter(|next| next.time > last.time);
        let (velocity, spin) = next.map_or((DVec3::ZERO, DVec3::ZERO), |next| {
            let turn = rotation_vector(next.rotation * last.rotation.inverse());
            let seconds = next.time - last.time;
            (
                (next.displacement - last.displacement) / seconds,
                turn / seconds,
            )
        });
        let since = time - last.time;
        Course {
            present: true,
            pivot: motion.velocity * time + last.displacement + velocity * since,
            velocity: motion.velocity + velocity,
            sway: wave(motion.oscillation),
            keyed: Turning {
                start: DQuat::from_scaled_axis(spin * since) * last.rotation,
                spin,
            },
            rock: wave(motion.angular_oscillation),
            steady: Turning {
                start: DQuat::from_scaled_axis(motion.angular_velocity * time),
                spin: motion.angular_velocity,
            },
            ..Course::default()
        }
    }

    fn placed(&self, movement: &Course) -> Pose {
        let (turn, arm) = (movement.rotation_at(0.0), self.pose.position - self.center);
        let shift = movement.pivot_at(0.0) + (turn * arm - arm);
        Pose::new(self.pose.position + shift, turn * self.pose.rotation)
    }

    fn pace(&self, movement: &Course) -> Pace {
        let Course {
            sway,
            rock,
            keyed,
            steady,
            ..
        } = *movement;
        let arms = match self.extent {
            Some(extent) => extent.map(|corner| movement.rotation_at(0.0) * (corner - self.center)),
            None => self
                .grains
                .map(|corner| corner - self.center - movement.pivot),
        };
        let unsteady = rock.amplitude.length() * rock.rate + keyed.spin.length();
        let turning = unsteady + steady.spin.length();
        let rim = |arm: &DVec3| match unsteady > 0.0 {
            true => turning * arm.length(),
            false => steady.spin.cross(*arm).length(),
        };
        let sliding = movement.velocity.length() + sway.amplitude.length() * sway.rate;
        Pace {
            speed: sliding + self.belt.length() + arms.iter().map(rim).fold(0.0, f64::max),
            step_rate: (STEPS_PER_PERIOD * sway.rate.max(rock.rate) / TAU)
                .max(turning / TURN_PER_STEP),
        }
    }

    /// The most that any part of the motion asks.
    pub fn top_pace(&self) -> Pace {
        let keyframes = &self.motion.keyframes;
        let starts = std::iter::once(0.0).chain(keyframes.iter().map(|keyframe| keyframe.time));
        let paces = starts
            .enumerate()
            .map(|(passed, time)| self.pace(&self.movement(time, passed)));
        paces.fold(Pace::default(), Pace::max)
    }

    /// The corners of the box around the wall, unless it is endless.
    pub fn extent(&self) -> Option<[DVec3; 8]> {
        self.extent
    }

    /// The centre of rotation, if the wall ever moves.
    pub fn moving_center(&self) -> Option<DVec3> {
        let still = Motion {
            window: self.motion.window,
            ..Motion::default()
        };
        (self.motion != still).then_some(self.center)
    }
}

/// The shorter way. Unlike `to_scaled_axis`, it keeps the smallest angles.
fn rotation_vector(turn: DQuat) -> DVec3 {
    let turn = if turn.w < 0.0 { -turn } else { turn };
    turn.xyz().normalize_or_zero() * 2.0 * turn.xyz().length().atan2(turn.w)
}

/// A wall during a run.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub form: Form,
    pub shape: Shape,
    pub material: u32,
    pub is_mapped: bool,
    pub window: Window,
    pub(super) plan: Plan,
    /// In m.
    torque_center: Option<DVec3>,
    /// A piston's travel before the setting in force, in internal units.
    travel: f64,
    /// Its travel since, and its speed, in internal units.
    pub piston: [f64; 2],
    /// From the point about which torque is reported to that about which the backend sums it.
    pub lever: DVec3,
    /// Whether the wall exists in the setting in force.
    pub is_present: bool,
    /// The time over which impulses have acted on it, in internal units.
    pub exposure: f64,
}

impl Track {
    /// `grains` are the lowest and highest corner of where grains start, in m.
    pub fn new(wall: &Wall, units: &Units, grains: [DVec3; 2]) -> Self {
        Self {
            form: Form::new(wall, units),
            shape: wall.shape().clone(),
            material: wall.material().0,
            is_mapped: wall.has_map(),
            window: wall.window,
            plan: Plan::new(wall, grains),
            torque_center: wall.torque_center(),
            travel: 0.0,
            piston: [0.0; 2],
            lever: DVec3::ZERO,
            is_present: false,
            exposure: 0.0,
        }
    }

    /// The motion acts while both its own window and the wall's are open.
    fn is_moving(&self, timeline: &Timeline) -> bool {
        timeline.is_open(self.window) && timeline.is_open(self.plan.motion.window)
    }

    fn keyframes_passed(&self, timeline: &Timeline) -> usize {
        let elapsed = timeline.elapsed(self.plan.motion.window);
        (self.plan.motion.keyframes).partition_point(|k| timeline.ticks(k.time) <= elapsed + SLACK)
    }

    fn movement(&self, timeline: &Timeline, units: &Units) -> Course {
        let time = timeline.seconds(timeline.elapsed(self.plan.motion.window));
        let mut movement = self.plan.movement(time, self.keyframes_passed(timeline));
        if let Some((force, _)) = self.plan.motion.piston {
            movement.pivot += (self.travel + self.piston[0]) * units.length * force.normalize();
        }
        if self.is_moving(timeline) {
            return movement;
        }
        Course {
            present: timeline.is_open(self.window),
            pivot: movement.pivot_at(0.0),
            keyed: Turning {
                start: movement.rotation_at(0.0),
                spin: DVec3::ZERO,
            },
            ..Course::default()
        }
    }

    /// Of the shape, now, in SI.
    pub fn pose(&self, timeline: &Timeline, units: &Units) -> Pose {
        self.plan.placed(&self.movement(timeline, units))
    }

    pub fn obstacle(&self, wall: usize, timeline: &Timeline, units: &Units) -> Obstacle {
        let (pose, frame) = (self.pose(timeline, units), self.form.frame);
        let origin = units.point(pose.transform_point(frame.position));
        Obstacle {
            wall,
            form: self.form.clone(),
            pose: Pose::new(origin, pose.rotation * frame.rotation),
        }
    }

    /// The next tick at which the course changes abruptly.
    pub fn next_landing(&self, timeline: &Timeline) -> u64 {
        let motion = &self.plan.motion;
        let keyframe = (motion.keyframes.get(self.keyframes_passed(timeline)))
            .filter(|_| self.is_moving(timeline))
            .map_or(NEVER, |next| {
                timeline
                    .span(motion.window)
                    .start
                    .saturating_add(timeline.ticks(next.time))
            });
        timeline.first_ahead([
            timeline.next_edge(self.window),
            timeline.next_edge(motion.window),
            keyframe,
        ])
    }

    /// Begins a new course, now. `gravity` is in m/s².
    pub(super) fn restate(
        &mut self,
        timeline: &Timeline,
        units: &Units,
        gravity: DVec3,
    ) -> (Course, Pace) {
        self.travel += std::mem::take(&mut self.piston[0]);
        let (plan, frame, movement) = (&self.plan, self.form.frame, self.movement(timeline, units));
        let placement = plan.pose.rotation * frame.rotation;
        let arm = plan.pose.transform_point(frame.position) - plan.center;
        let wave = |wave: Wave, unit: f64| Wave {
            amplitude: wave.amplitude / unit,
            rate: wave.rate * units.time,
            ..wave
        };
        let turning = |turning: Turning, first: DQuat| Turning {
            start: turning.start * first,
            spin: turning.spin * units.time,
        };
        let piston = plan.motion.piston.filter(|_| self.is_moving(timeline));
        let mut course = Course {
            present: movement.present,
            pivot: units.point(plan.center + movement.pivot),
            arm: placement.inverse() * arm / units.length,
            velocity: movement.velocity / units.speed(),
            sway: wave(movement.sway, units.length),
            keyed: turning(movement.keyed, placement),
            rock: wave(movement.rock, 1.0),
            steady: turning(movement.steady, DQuat::IDENTITY),
            belt: frame.rotation.inverse() * plan.belt / units.speed(),
            torque_center: self.torque_center.map(|center| units.point(center)),
            piston: piston.map(|(force, mass)| Piston {
                direction: force.normalize(),
                acceleration: (force / mass + gravity).dot(force.normalize()) * units.time
                    / units.speed(),
                inverse_mass: units.mass / mass,
                speed: self.piston[1],
            }),
        };
        self.lever = DVec3::ZERO;
        // Without rotation the pivot can lie on the geometry, which spares an f32 two long vectors.
        if [course.keyed.spin, course.rock.amplitude, course.steady.spin] == [DVec3::ZERO; 3] {
            let lever = course.rotation_at(0.0) * std::mem::take(&mut course.arm);
            course.pivot += lever;
            self.lever = if self.torque_center.is_none() {
                lever
            } else {
                DVec3::ZERO
            };
        }
        self.is_present = course.present;
        (
            course,
            if course.present {
                plan.pace(&movement)
            } else {
                Pace::default()
            },
        )
    }

    /// The plan that replaces all motion by a sweep to `target`, or with no `seconds` by a jump.
    pub(super) fn plan_to(
        &self,
        target: Pose,
        seconds: Option<f64>,
        timeline: &Timeline,
        units: &Units,
    ) -> Plan {
        let (old, target) = (&self.plan, target.normalized());
        let pose = seconds.map_or(target, |_| self.pose(timeline, units).normalized());
        let carried = |point: DVec3, to: Pose| to.transform_point(old.pose.local(point));
        let center = carried(old.center, pose);
        let turn = (target.rotation * pose.rotation.inverse()).normalize();
        let keyframe =
            seconds.map(|time| Keyframe::new(time, carried(old.center, target) - center, turn));
        Plan {
            pose,
            center,
            motion: Motion::new()
                .with_keyframes(keyframe)
                .with_from(timeline.seconds(timeline.now)),
            extent: old
                .extent
                .map(|extent| extent.map(|corner| carried(corner, pose))),
            ..*old
        }
    }
}
