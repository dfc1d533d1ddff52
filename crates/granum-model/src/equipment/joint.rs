//! Joints between two bodies, or between a body and the world.

use glam::DVec3;
use granum_base::checks::{require, require_direction, require_finite, require_not_negative};
use granum_base::{BodyId, Error, Result, stored};

use super::body::Body;
use super::motor::Motor;

/// A linear spring and damper on a joint's coordinate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spring {
    pub(crate) stiffness: f64,
    pub(crate) damping: f64,
    #[doc(hidden)]
    pub rest: Option<f64>,
}

impl Spring {
    /// A spring that is slack at the start. On a length, `stiffness` is in N/m and `damping` in
    /// N s/m; on an angle they are in N m/rad and N m s/rad.
    pub fn new(stiffness: f64, damping: f64) -> Self {
        Self {
            stiffness,
            damping,
            rest: None,
        }
    }

    /// Sets the coordinate at which it is slack, in m or rad.
    #[must_use]
    pub fn with_rest(mut self, rest: f64) -> Self {
        self.rest = Some(rest);
        self
    }

    fn validate(&self) -> Result<()> {
        let help = "give it in SI units";
        require_not_negative("stiffness", self.stiffness, help)?;
        require_not_negative("damping", self.damping, help)?;
        require("rest", self.rest.unwrap_or(0.0), true, "finite", help)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum JointKind {
    Ball,
    Revolute,
    Prismatic,
    Fixed,
    Distance,
    Spring,
}

/// Ties a body to another, or with `None` to the world.
///
/// Points, in m, and axes are given in the world as the scene starts. All joints but ball and
/// fixed ones have a coordinate, on which limits, a motor and a spring can act: the first body's
/// angle or travel against the second, from 0 at the start, or the distance between two points.
#[derive(Clone, Debug, PartialEq)]
pub struct Joint {
    name: String,
    #[doc(hidden)]
    pub kind: JointKind,
    body: BodyId,
    other: Option<BodyId>,
    /// The anchor on each body.
    #[doc(hidden)]
    pub points: [DVec3; 2],
    #[doc(hidden)]
    pub axis: DVec3,
    #[doc(hidden)]
    pub limits: Option<[f64; 2]>,
    motor: Option<Motor>,
    #[doc(hidden)]
    pub spring: Option<Spring>,
}

impl Joint {
    /// Keeps a point of the two together, and lets them turn freely about it.
    pub fn ball(
        name: impl Into<String>,
        body: BodyId,
        other: Option<BodyId>,
        point: impl Into<DVec3>,
    ) -> Self {
        Self {
            name: name.into(),
            kind: JointKind::Ball,
            body,
            other,
            points: [point.into(); 2],
            axis: DVec3::X,
            limits: None,
            motor: None,
            spring: None,
        }
    }

    /// A hinge along `axis` through `point`. Its angle grows by the right-hand rule.
    pub fn revolute(
        name: impl Into<String>,
        body: BodyId,
        other: Option<BodyId>,
        point: impl Into<DVec3>,
        axis: impl Into<DVec3>,
    ) -> Self {
        Self {
            kind: JointKind::Revolute,
            axis: axis.into(),
            ..Self::ball(name, body, other, point)
        }
    }

    /// A slide along `axis` that cannot turn. Its torque is reported about `point`.
    pub fn prismatic(
        name: impl Into<String>,
        body: BodyId,
        other: Option<BodyId>,
        point: impl Into<DVec3>,
        axis: impl Into<DVec3>,
    ) -> Self {
        Self {
            kind: JointKind::Prismatic,
            ..Self::revolute(name, body, other, point, axis)
        }
    }

    /// A weld. Its torque is reported about `point`.
    pub fn fixed(
        name: impl Into<String>,
        body: BodyId,
        other: Option<BodyId>,
        point: impl Into<DVec3>,
    ) -> Self {
        Self {
            kind: JointKind::Fixed,
            ..Self::ball(name, body, other, point)
        }
    }

    /// A rod without mass from `point` of `body` to `other_point`. With limits it is a rope, with
    /// a motor a cylinder and with a spring a strut: its length is then free but for those.
    pub fn distance(
        name: impl Into<String>,
        body: BodyId,
        other: Option<BodyId>,
        point: impl Into<DVec3>,
        other_point: impl Into<DVec3>,
    ) -> Self {
        let point = point.into();
        Self {
            kind: JointKind::Distance,
            points: [point, other_point.into()],
            ..Self::ball(name, body, other, point)
        }
    }

    /// A spring from `point` of `body` to `other_point`. Unlike other joints, it lets the two collide.
    pub fn spring(
        name: impl Into<String>,
        body: BodyId,
        other: Option<BodyId>,
        point: impl Into<DVec3>,
        other_point: impl Into<DVec3>,
        spring: Spring,
    ) -> Self {
        Self {
            kind: JointKind::Spring,
            ..Self::distance(name, body, other, point, other_point).with_spring(spring)
        }
    }

    /// Stops the coordinate at these values, in rad or m. Either may be infinite.
    #[must_use]
    pub fn with_limits(mut self, min: f64, max: f64) -> Self {
        self.limits = Some([min, max]);
        self
    }

    /// Drives the coordinate.
    #[must_use]
    pub fn with_motor(mut self, motor: Motor) -> Self {
        self.motor = Some(motor);
        self
    }

    /// Puts a spring and damper on the coordinate.
    #[must_use]
    pub fn with_spring(mut self, spring: Spring) -> Self {
        self.spring = Some(spring);
        self
    }

    /// The name, which heads the joint's columns in `series.csv`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first body, and the second unless that is the world.
    pub fn bodies(&self) -> (BodyId, Option<BodyId>) {
        (self.body, self.other)
    }

    /// The motor with which it starts.
    pub fn motor(&self) -> Option<&Motor> {
        self.motor.as_ref()
    }

    /// False for ball and fixed joints.
    pub fn has_coordinate(&self) -> bool {
        !matches!(self.kind, JointKind::Ball | JointKind::Fixed)
    }

    pub(crate) fn validate(&self, bodies: &[Body]) -> Result<()> {
        for id in [self.body].into_iter().chain(self.other) {
            id.among(bodies).map_err(|error| error.for_key("bodies"))?;
        }
        if self.other == Some(self.body) {
            let body = bodies[self.body.index()].name();
            let message = format!("the joint {:?} joins {body:?} to itself", self.name);
            let help = "name two different bodies, or one to join it to the world";
            return Err(Error::input(message, help).for_key("bodies"));
        }
        self.check_geometry()?;
        let extras = [
            ("limits", "limits", self.limits.is_some()),
            ("motor", "a motor", self.motor.is_some()),
            ("stiffness", "a spring", self.spring.is_some()),
        ];
        if let Some((key, what, _)) = extras.into_iter().find(|extra| extra.2) {
            self.require_coordinate(what)
                .map_err(|error| error.for_key(key))?;
        }
        self.check_limits()?;
        self.motor.as_ref().map_or(Ok(()), Motor::validate)?;
        self.spring.as_ref().map_or(Ok(()), Spring::validate)
    }

    fn check_geometry(&self) -> Result<()> {
        require_direction("axis", self.axis)?;
        if !matches!(self.kind, JointKind::Distance | JointKind::Spring) {
            return require_finite("point", self.points[0], ", in metres");
        }
        for point in self.points {
            require_finite("points", point, ", in metres")?;
        }
        if self.start() > 0.0 {
            return Ok(());
        }
        Err(Error::input(
            format!(
                "both points of the joint {:?} are at {}, so it has no direction",
                self.name, self.points[0]
            ),
            "move them apart, or use a ball joint to keep two points together",
        )
        .for_key("points"))
    }

    fn check_limits(&self) -> Result<()> {
        let start = self.start();
        // A taut rope's length is typed, while the distance between its points is computed.
        let rounding = 1e-9 * start;
        match self.limits {
            Some([min, max]) if !(min <= max && min <= start + rounding && start - rounding <= max) => Err(Error::input(
                format!("the joint {:?} starts at {start:?}, outside its limits of {min:?} to {max:?}", self.name),
                "give the lower limit first; angles and travel count from 0 at the start, and a \
                 distance joint's limits are lengths",
            )
            .for_key("limits")),
            _ => Ok(()),
        }
    }
}

// For granum's own crates.
#[doc(hidden)]
impl Joint {
    /// Its `type` in a scene file.
    pub fn type_name(&self) -> &'static str {
        match self.kind {
            JointKind::Ball => "ball",
            JointKind::Revolute => "revolute",
            JointKind::Prismatic => "prismatic",
            JointKind::Fixed => "fixed",
            JointKind::Distance => "distance",
            JointKind::Spring => "spring",
        }
    }

    /// The same joint between other bodies, moved by `offset`.
    #[must_use]
    pub fn copy(&self, name: String, bodies: (BodyId, Option<BodyId>), offset: DVec3) -> Self {
        Self {
            name,
            body: bodies.0,
            other: bodies.1,
            points: self.points.map(|point| point + offset),
            ..self.clone()
        }
    }

    /// The coordinate at the start.
    pub fn start(&self) -> f64 {
        self.points[0].distance(self.points[1])
    }

    /// Refuses a joint without a coordinate. `what` names the thing that needs one.
    pub fn require_coordinate(&self, what: &str) -> Result<()> {
        if self.has_coordinate() {
            return Ok(());
        }
        Err(Error::input(
            format!(
                "the joint {:?} is a ball or fixed joint, which has no coordinate for {what}",
                self.name
            ),
            "use a revolute, prismatic or distance joint",
        ))
    }
}

/// A joint's coordinate, from `World::joint_state`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct JointState {
    /// In rad or m. An angle counts whole turns.
    pub position: f64,
    /// Its mean rate in the last step, in rad/s or m/s; 0 before the first.
    pub speed: f64,
}

// This is part of the checkpoint format.
stored! { JointState { position, speed } }
