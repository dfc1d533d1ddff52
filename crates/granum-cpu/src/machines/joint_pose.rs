//! How a joint stands as a step begins. Twin of `shaders/machines/joint_pose.wgsl`.

use std::f64::consts::TAU;

use glam::{DMat3, DQuat, DVec3};
use granum_base::NONE;
use granum_engine::params::JOINT_PLAY;
use granum_engine::{Coupling, Freedom};

use super::bodies::RigidBody;
use crate::rigid::Twist;

/// The axes, levers, coordinate and error of a joint.
pub struct JointPose {
    /// The joint's axes, which turn with the second body. A rod or tether has only x.
    pub axes: DMat3,
    /// From each body's centre to where the impulses act on it.
    pub levers: [DVec3; 2],
    pub coordinate: f64,
    /// By how much it is apart, in the directions that it holds.
    pub error: Twist,
    /// The rate at which a rod or tether swings.
    pub swing: f64,
}

impl JointPose {
    /// An angle continues from the last `coordinate`, however many turns it has made.
    pub fn of(coupling: &Coupling, all_bodies: &[RigidBody], coordinate: f64) -> Self {
        let world = RigidBody::default();
        let bodies = (coupling.bodies).map(|body| all_bodies.get(body as usize).unwrap_or(&world));
        let (states, motions) = (bodies.map(|body| body.state), bodies.map(RigidBody::motion));
        let mut levers = [0, 1].map(|n| states[n].orientation * coupling.anchors[n]);
        let offset = (states[0].position + levers[0]) - (states[1].position + levers[1]);
        let spans = matches!(coupling.freedom, Freedom::Rod | Freedom::Tether);
        if coupling.bodies[1] == NONE {
            levers[1] = DVec3::ZERO;
        } else if !spans {
            levers[1] += offset;
        }
        if spans {
            let slip = motions[0].at(levers[0]) - motions[1].at(levers[1]);
            return Self::of_span(coupling, levers, offset, slip.linear);
        }

        let [own, frame] = [0, 1].map(|n| states[n].orientation * coupling.frames[n]);
        let (axes, turn) = (DMat3::from_quat(frame), frame.conjugate() * own);
        let (along, twisted) = (axes.x_axis, 2.0 * turn.w.signum() * (frame * turn.xyz()));
        let (coordinate, error) = match coupling.freedom {
            Freedom::Ball => (0.0, Twist::new(offset, DVec3::ZERO)),
            Freedom::Revolute => (
                angle_near(turn, coordinate),
                Twist::new(offset, along.cross(own * DVec3::X)),
            ),
            Freedom::Prismatic => (
                offset.dot(along),
                Twist::new(offset.reject_from_normalized(along), twisted),
            ),
            _ => (0.0, Twist::new(offset, twisted)),
        };
        Self {
            axes,
            levers,
            coordinate,
            error,
            swing: 0.0,
        }
    }

    fn of_span(coupling: &Coupling, levers: [DVec3; 2], offset: DVec3, slip: DVec3) -> Self {
        let (along, length) = (offset.normalize_or(DVec3::Z), offset.length());
        let across = slip.reject_from_normalized(along).length();
        // A slack tether's ends may pass each other, and that turns nothing.
        let swing = across / length.max(1.0);
        let stretch = f64::from(coupling.freedom == Freedom::Rod) * (length - coupling.rest);
        Self {
            axes: DMat3::from_cols(along, DVec3::ZERO, DVec3::ZERO),
            levers,
            coordinate: length,
            error: Twist::new(stretch * along, DVec3::ZERO),
            swing,
        }
    }

    /// The distance and the angle by which the joint is apart, or past a limit.
    pub fn apart(&self, coupling: &Coupling) -> [f64; 2] {
        let [low, high] = coupling.limits;
        let beyond = (low - self.coordinate).max(self.coordinate - high);
        let mut error = [self.error.linear.length(), self.error.angular.length()];
        if let Some(number) = directions_of(coupling.freedom).1 {
            error[number / 3] = error[number / 3].max(beyond);
        }
        error
    }

    /// The error without what rounding in f32 explains. Redundant rows would fight over that.
    pub fn error_beyond_play(&self) -> Twist {
        let beyond = |error: DVec3, play: f64| error - error.clamp_length_max(play);
        let size = self.levers[0].length() + self.levers[1].length();
        Twist::new(
            beyond(self.error.linear, JOINT_PLAY * size),
            beyond(self.error.angular, JOINT_PLAY),
        )
    }

    /// The direction of this number: travel along x, y and z, then rotation about them.
    pub fn direction(&self, number: usize) -> Twist {
        match self.axes.col(number % 3) {
            axis if number < 3 => Twist::new(axis, DVec3::ZERO),
            axis => Twist::new(DVec3::ZERO, axis),
        }
    }
}

/// The directions that a joint holds, and that of its coordinate.
pub fn directions_of(freedom: Freedom) -> (&'static [usize], Option<usize>) {
    match freedom {
        Freedom::Fixed => (&[3, 4, 5, 0, 1, 2], None),
        Freedom::Ball => (&[0, 1, 2], None),
        Freedom::Revolute => (&[4, 5, 0, 1, 2], Some(3)),
        Freedom::Prismatic => (&[3, 4, 5, 1, 2], Some(0)),
        Freedom::Rod => (&[0], None),
        Freedom::Tether => (&[], Some(0)),
    }
}

/// The angle of `turn` about x that is nearest to `near`.
fn angle_near(turn: DQuat, near: f64) -> f64 {
    let angle = 2.0 * turn.x.atan2(turn.w);
    angle + TAU * ((near - angle) / TAU).round()
}
