//! A wall's pose and motion as functions of the motion's own time, in SI.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3};
use granum_geometry::tolerances::MAX_TURN;
use granum_geometry::{Pose, corners, extent};

use super::wall_motion::{Turning, WallMotion, Wave};
use crate::{Keyframe, Moment, Motion, Oscillation, TimeWindow, Wall};

/// A moved wall travels at most this many mean radii in the longest step, so a tick stays short.
pub const FASTEST_SWEEP: f64 = 1e6;
/// The fewest steps in a period of an oscillation.
pub const STEPS_PER_PERIOD: f64 = 32.0;

/// A wall's prescribed motion, and the pose from which it starts.
#[derive(Clone, Debug)]
pub struct WallPath {
    pub pose: Pose,
    pub center: DVec3,
    pub motion: Motion,
    /// The speed of its belt.
    belt_speed: f64,
    /// The corners of a box around the wall at `pose`, unless it is endless.
    pub extent: Option<[DVec3; 8]>,
    /// The corners of the box around the grains, which stands in for an endless wall's.
    grains: [DVec3; 8],
}

/// The highest speed of a motion, and the steps in a second that it needs, in SI.
#[derive(Clone, Copy, Debug, Default)]
pub struct MotionBounds {
    pub speed: f64,
    pub step_rate: f64,
}

impl MotionBounds {
    pub fn max(self, other: Self) -> Self {
        Self {
            speed: self.speed.max(other.speed),
            step_rate: self.step_rate.max(other.step_rate),
        }
    }
}

impl WallPath {
    /// `grains` are the lowest and highest corner of where grains start.
    pub fn new(wall: &Wall, grains: [DVec3; 2]) -> Self {
        let (pose, mut motion) = (wall.pose().normalized(), wall.motion.clone());
        motion.window.from = motion.window.from.or(wall.window.from);
        (motion.piston, motion.pressure) = (wall.piston(), None);
        for keyframe in &mut motion.keyframes {
            keyframe.rotation = keyframe.rotation.normalize();
        }
        let center = (motion.center).unwrap_or(pose.transform_point(wall.shape().center()));
        Self {
            pose,
            center,
            motion,
            belt_speed: wall.surface_velocity.length(),
            extent: extent(wall.shape(), wall.pose()),
            grains: corners(grains),
        }
    }

    /// The pose at the motion's time 0.
    pub fn start(&self) -> Pose {
        let passed = (self.motion.keyframes).partition_point(|keyframe| keyframe.time == 0.0);
        self.placed(&self.movement(0.0, passed))
    }

    /// The motion from its own `time` on, once `passed` keyframes are behind it. The pivot is the
    /// centre's displacement, and the rotation is that from `pose`.
    pub fn movement(&self, time: f64, passed: usize) -> WallMotion {
        let motion = &self.motion;
        let wave = |oscillation: Option<Oscillation>| {
            oscillation.map_or(Wave::default(), |o| Wave {
                amplitude: o.amplitude,
                rate: TAU * o.frequency,
                phase: (o.phase + TAU * (o.frequency * time).fract()).rem_euclid(TAU),
            })
        };
        let at_pose = Keyframe::new(0.0, DVec3::ZERO, DQuat::IDENTITY);
        let last = motion.keyframes[..passed].last().unwrap_or(&at_pose);
        let next = (motion.keyframes.get(passed)).filter(|next| next.time > last.time);
        let [velocity, spin] = next.map_or([DVec3::ZERO; 2], |next| {
            let turn = rotation_vector(next.rotation * last.rotation.inverse());
            [next.displacement - last.displacement, turn]
                .map(|change| change / (next.time - last.time))
        });
        let since = time - last.time;
        WallMotion {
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
            ..WallMotion::default()
        }
    }

    pub fn placed(&self, movement: &WallMotion) -> Pose {
        let (turn, arm) = (movement.rotation_at(0.0), self.pose.position - self.center);
        let shift = movement.pivot_at(0.0) + (turn * arm - arm);
        Pose::new(self.pose.position + shift, turn * self.pose.rotation)
    }

    pub fn pace(&self, movement: &WallMotion) -> MotionBounds {
        let (sway, rock, spin) = (movement.sway, movement.rock, movement.steady.spin);
        let arms = match self.extent {
            Some(extent) => extent.map(|corner| movement.rotation_at(0.0) * (corner - self.center)),
            None => self
                .grains
                .map(|corner| corner - self.center - movement.pivot),
        };
        let unsteady = rock.amplitude.length() * rock.rate + movement.keyed.spin.length();
        let turning = unsteady + spin.length();
        let rim = |arm: &DVec3| match unsteady > 0.0 {
            true => turning * arm.length(),
            false => spin.cross(*arm).length(),
        };
        let sliding = movement.velocity.length() + sway.amplitude.length() * sway.rate;
        MotionBounds {
            speed: sliding + self.belt_speed + arms.iter().map(rim).fold(0.0, f64::max),
            step_rate: (STEPS_PER_PERIOD * sway.rate.max(rock.rate) / TAU).max(turning / MAX_TURN),
        }
    }

    /// The highest speed and step rate of any part of the motion.
    pub fn top_pace(&self) -> MotionBounds {
        let keyframes = &self.motion.keyframes;
        let starts = std::iter::once(0.0).chain(keyframes.iter().map(|keyframe| keyframe.time));
        let movements = (starts.enumerate()).map(|(passed, time)| self.movement(time, passed));
        let paces = movements.map(|movement| self.pace(&movement));
        paces.fold(MotionBounds::default(), MotionBounds::max)
    }

    /// Whether the wall ever moves whatever the force on it.
    pub fn is_driven(&self) -> bool {
        self.motion.piston.is_none() && self.top_pace().speed > 0.0
    }

    /// The path that, from the time `now`, sweeps the wall from `pose` to another in some seconds,
    /// or else holds it there.
    pub fn replaced(&self, pose: Pose, sweep: Option<(Pose, f64)>, now: f64) -> Self {
        let carried = |point: DVec3, to: Pose| to.transform_point(self.pose.local(point));
        let center = carried(self.center, pose);
        let keyframe = sweep.map(|(target, seconds)| {
            let turn = (target.rotation * pose.rotation.inverse()).normalize();
            Keyframe::new(seconds, carried(self.center, target) - center, turn)
        });
        Self {
            pose,
            center,
            motion: Motion::new().with_keyframes(keyframe).with_from(now),
            extent: self
                .extent
                .map(|extent| extent.map(|corner| carried(corner, pose))),
            ..*self
        }
    }

    /// Places to which the centre of rotation comes; none if the wall never moves.
    pub fn center_positions(&self) -> impl Iterator<Item = DVec3> {
        let motion = &self.motion;

        let keyed = motion.keyframes.iter().map(|key| key.displacement);
        keyed
            .chain(motion.oscillation.map(|oscillation| oscillation.amplitude))
            .chain((!motion.is_still() || motion.center.is_some()).then_some(DVec3::ZERO))
            .map(|displacement| self.center + displacement)
    }

    /// Whether what a checkpoint restored could be a wall's path in `scene`.
    pub fn is_sound(&self, scene: &crate::Scene) -> bool {
        let TimeWindow { from, until } = self.motion.window;
        let is_known = |moment| match moment {
            Moment::Event(event) => event.index() < scene.events().len(),
            Moment::Time(seconds) => seconds >= 0.0,
        };
        // The wall's own start may have put the window's edges in any order.
        let always = Motion {
            window: TimeWindow::default(),
            ..self.motion.clone()
        };
        from.into_iter().chain(until).all(is_known)
            && always.validate(&[]).is_ok()
            && self.pose.validate().is_ok()
            && self.center.is_finite()
    }
}

/// The rotation vector of the shorter way. Unlike `to_scaled_axis`, it keeps the smallest angles.
fn rotation_vector(turn: DQuat) -> DVec3 {
    let turn = if turn.w < 0.0 { -turn } else { turn };
    turn.xyz().normalize_or_zero() * 2.0 * turn.xyz().length().atan2(turn.w)
}

// A program may have replaced the motion.
granum_base::carried!(WallPath {
    values: pose, center, motion, extent;
    rebuilt: belt_speed, grains;
});
