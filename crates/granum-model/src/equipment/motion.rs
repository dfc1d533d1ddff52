//! How a wall moves.

use glam::{DQuat, DVec3};
use granum_base::checks::{
    require, require_direction, require_finite, require_positive, require_rotation, require_seconds,
};
use granum_base::{Result, stored};

use crate::{Event, Moment, TimeWindow};

/// `amplitude × sin(2π × frequency × t + phase)`, at the motion's own time `t`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Oscillation {
    pub(crate) amplitude: DVec3,
    pub(crate) frequency: f64,
    pub(crate) phase: f64,
}

impl Oscillation {
    /// The amplitude is a displacement in m, or an axis whose length is an angle in rad.
    /// The frequency is in Hz.
    pub fn new(amplitude: impl Into<DVec3>, frequency: f64) -> Self {
        Self {
            amplitude: amplitude.into(),
            frequency,
            phase: 0.0,
        }
    }

    /// Sets the phase in rad. The wall then starts `amplitude × sin(phase)` from its pose.
    #[must_use]
    pub fn with_phase(mut self, phase: f64) -> Self {
        self.phase = phase;
        self
    }

    fn validate(&self, unit: &str) -> Result<()> {
        require_finite("amplitude", self.amplitude, unit)?;
        require_positive("frequency", self.frequency, "give it in Hz")?;
        require("phase", self.phase, true, "finite", "give it in radians")
    }
}

/// How far a wall has moved from its pose at one time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keyframe {
    pub(crate) time: f64,
    pub(crate) displacement: DVec3,
    pub(crate) rotation: DQuat,
}

impl Keyframe {
    /// At `time`, in s of the motion's own clock, the wall is displaced by this much, in m, and
    /// turned by `rotation` about the motion's centre. A quaternion cannot count revolutions: for
    /// half a turn or more, use [`through`](Self::through).
    pub fn new(time: f64, displacement: impl Into<DVec3>, rotation: DQuat) -> Self {
        Self {
            time,
            displacement: displacement.into(),
            rotation,
        }
    }
}

/// A wall's motion, in world axes. All parts combine.
///
/// Displacements add up and carry the centre along. About the centre the wall is turned first by
/// the keyframes, then by the angular oscillation, then by the angular velocity.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Motion {
    pub(crate) velocity: DVec3,
    pub(crate) angular_velocity: DVec3,
    pub(crate) center: Option<DVec3>,
    pub(crate) oscillation: Option<Oscillation>,
    pub(crate) angular_oscillation: Option<Oscillation>,
    pub(crate) keyframes: Vec<Keyframe>,
    /// The force and the mass.
    #[doc(hidden)]
    pub piston: Option<(DVec3, f64)>,
    /// The pressure and the mass.
    pub(crate) pressure: Option<(f64, f64)>,
    pub(crate) window: TimeWindow,
}

impl Motion {
    /// Standing still.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets a steady velocity in m/s.
    #[must_use]
    pub fn with_velocity(mut self, velocity: impl Into<DVec3>) -> Self {
        self.velocity = velocity.into();
        self
    }

    /// Sets a steady rotation in rad/s.
    #[must_use]
    pub fn with_angular_velocity(mut self, angular_velocity: impl Into<DVec3>) -> Self {
        self.angular_velocity = angular_velocity.into();
        self
    }

    /// Sets the centre of rotation before any displacement, in m and world coordinates.
    /// The default is the shape's centre if it has one, and otherwise the pose's position.
    #[must_use]
    pub fn with_center(mut self, center: impl Into<DVec3>) -> Self {
        self.center = Some(center.into());
        self
    }

    /// Shakes the wall to and fro.
    #[must_use]
    pub fn with_oscillation(mut self, oscillation: Oscillation) -> Self {
        self.oscillation = Some(oscillation);
        self
    }

    /// Rocks the wall about the centre.
    #[must_use]
    pub fn with_angular_oscillation(mut self, oscillation: Oscillation) -> Self {
        self.angular_oscillation = Some(oscillation);
        self
    }

    /// Moves the wall evenly from keyframe to keyframe, turning the shorter way, and holds it at
    /// the last. Their times must rise. Unless the first is at time 0, the wall starts at its pose.
    #[must_use]
    pub fn with_keyframes(mut self, keyframes: impl IntoIterator<Item = Keyframe>) -> Self {
        self.keyframes = keyframes.into_iter().collect();
        self
    }

    /// Lets the wall, of `mass` in kg, slide along the line of `force`, in N. That force,
    /// grains, bodies and gravity's part along the line drive it.
    #[must_use]
    pub fn with_piston(mut self, force: impl Into<DVec3>, mass: f64) -> Self {
        (self.piston, self.pressure) = (Some((force.into(), mass)), None);
        self
    }

    /// Makes a plane a piston, of `mass` in kg, that presses with `pressure`, in Pa, whatever it
    /// weighs. Its force follows the area that other planes, bins, drums and the periodic cell enclose.
    #[must_use]
    pub fn with_pressure(mut self, pressure: f64, mass: f64) -> Self {
        (self.piston, self.pressure) = (None, Some((pressure, mass)));
        self
    }

    /// Starts the motion, its own clock and the wall's belt, at a time in s or at an event.
    /// By default it starts when the wall appears.
    #[must_use]
    pub fn with_from(mut self, moment: impl Into<Moment>) -> Self {
        self.window.from = Some(moment.into());
        self
    }

    /// Stops the wall where it is, and its belt, at a time in s or at an event.
    #[must_use]
    pub fn with_until(mut self, moment: impl Into<Moment>) -> Self {
        self.window.until = Some(moment.into());
        self
    }

    /// In kg, if a force or a pressure drives it.
    pub(crate) fn piston_mass(&self) -> Option<f64> {
        (self.piston.map(|(_, mass)| mass)).or(self.pressure.map(|(_, mass)| mass))
    }

    /// Whether it leaves a wall where it is.
    pub(crate) fn is_still(&self) -> bool {
        let still = Self {
            window: self.window,
            center: self.center,
            ..Self::default()
        };
        *self == still
    }

    pub(crate) fn validate(&self, events: &[Event]) -> Result<()> {
        require_finite("velocity", self.velocity, ", in m/s")?;
        require_finite("angular_velocity", self.angular_velocity, ", in rad/s")?;
        require_finite("center", self.center.unwrap_or_default(), ", in metres")?;
        if let Some(oscillation) = self.oscillation {
            oscillation.validate(", in metres")?;
        }
        if let Some(oscillation) = self.angular_oscillation {
            oscillation.validate(", in radians")?;
            let (angle, help) = (oscillation.amplitude.length(), "give it in radians");
            require("amplitude", angle, angle <= 1000.0, "at most 1000", help)?;
        }
        for keyframe in &self.keyframes {
            require_seconds("time", keyframe.time)?;
            require_finite("displacement", keyframe.displacement, ", in metres")?;
            require_rotation("rotation", keyframe.rotation)?;
        }
        for [before, after] in self.keyframes.array_windows() {
            let rule = format!("later than that of the keyframe before, {:?}", before.time);
            let help = "list the keyframes in the order of their times";
            require("time", after.time, after.time > before.time, &rule, help)?;
        }
        if let Some((force, _)) = self.piston {
            require_direction("force", force)?;
        }
        if let Some((pressure, _)) = self.pressure {
            require_positive("pressure", pressure, "give it in Pa")?;
        }
        if let Some(mass) = self.piston_mass() {
            require_positive("mass", mass, "give the piston's mass in kg")?;
        }
        self.window.validate(events)
    }
}

// This is part of the checkpoint format.
stored! {
    Oscillation { amplitude, frequency, phase }
    Keyframe { time, displacement, rotation }
    Motion {
        velocity, angular_velocity, center, oscillation, angular_oscillation, keyframes, piston,
        window; pressure
    }
}
