//! A wall's motion during one stretch of time, as the backends take it.

use glam::{DQuat, DVec3};
use granum_base::stored;
use granum_geometry::{Belt, Pose, Repetition};

/// `amplitude × sin(phase + rate × time)`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wave {
    /// A displacement, or a rotation vector.
    pub amplitude: DVec3,
    /// In radians for a unit of time.
    pub rate: f64,
    /// From 0 to 2π.
    pub phase: f64,
}

impl Wave {
    #[inline]
    fn at(&self, time: f64) -> DVec3 {
        self.amplitude * (self.phase + self.rate * time).sin()
    }

    fn first_rate(&self) -> DVec3 {
        self.amplitude * self.rate * self.phase.cos()
    }
}

/// A steady rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Turning {
    /// At time 0.
    pub start: DQuat,
    /// The angular velocity, applied after `start`.
    pub spin: DVec3,
}

impl Turning {
    #[inline]
    fn at(&self, time: f64) -> DQuat {
        DQuat::from_scaled_axis(self.spin * time) * self.start
    }
}

/// A wall that slides along one direction under a force and the grains' push, in the same solve.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Piston {
    /// A unit vector.
    pub direction: DVec3,
    /// Along `direction`, without the grains.
    pub acceleration: f64,
    /// One over its mass.
    pub inverse_mass: f64,
    /// Along `direction`, at time 0.
    pub speed: f64,
}

/// Where a wall is at each time. A point `p` of its geometry lies at
/// `pivot_at(time) + rotation_at(time) * (arm + p)`, plus a piston's travel.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct WallMotion {
    /// Whether the wall exists.
    pub present: bool,
    /// The centre of rotation at time 0, without `sway`.
    pub pivot: DVec3,
    /// From the pivot to the geometry's origin, in the geometry's axes.
    pub arm: DVec3,
    /// The velocity of the pivot.
    pub velocity: DVec3,
    /// Displaces the pivot.
    pub sway: Wave,
    /// The innermost rotation: the geometry's placement, and keyframes.
    pub keyed: Turning,
    /// An oscillating rotation, applied after `keyed`.
    pub rock: Wave,
    /// The outermost rotation.
    pub steady: Turning,
    /// In the geometry's axes.
    pub belt: Belt,
    /// How the wall repeats in a periodic cell.
    pub repetition: Repetition,
    /// The point about which moments are summed, if not the moving pivot.
    pub torque_center: Option<DVec3>,
    /// Adds its travel since time 0 to the pivot.
    pub piston: Option<Piston>,
}

impl WallMotion {
    /// The centre of rotation, without a piston's travel.
    #[inline]
    pub fn pivot_at(&self, time: f64) -> DVec3 {
        self.pivot + self.velocity * time + self.sway.at(time)
    }

    /// From the geometry's axes to the world's.
    #[inline]
    pub fn rotation_at(&self, time: f64) -> DQuat {
        self.steady.at(time) * DQuat::from_scaled_axis(self.rock.at(time)) * self.keyed.at(time)
    }

    /// The pose of the geometry, without a piston's travel.
    #[inline]
    pub fn pose_at(&self, time: f64) -> Pose {
        let rotation = self.rotation_at(time);
        Pose::new(self.pivot_at(time) + rotation * self.arm, rotation)
    }

    /// The velocity of the pivot, without a piston's, and the angular velocity, at time 0.
    pub(super) fn first_velocity(&self) -> [DVec3; 2] {
        let keyed = DQuat::from_scaled_axis(self.rock.at(0.0)) * self.keyed.spin;
        let angular = self.steady.spin + self.steady.start * (self.rock.first_rate() + keyed);
        [self.velocity + self.sway.first_rate(), angular]
    }

    /// The acceleration of the pivot, and the angular one, that the oscillations give at `time`.
    pub fn shaking_at(&self, time: f64) -> [DVec3; 2] {
        let [sway, rock] =
            [self.sway, self.rock].map(|wave| -wave.rate * wave.rate * wave.at(time));
        [sway, self.steady.at(time) * rock]
    }

    /// Whether the wall exists and its geometry moves.
    #[inline]
    pub fn moves(&self) -> bool {
        let slides = [self.velocity, self.sway.amplitude] != [DVec3::ZERO; 2];
        self.present && (self.piston.is_some() || slides || self.turns())
    }

    #[inline]
    pub(super) fn turns(&self) -> bool {
        [self.keyed.spin, self.rock.amplitude, self.steady.spin] != [DVec3::ZERO; 3]
    }
}

// These are only in exact sections, and may change freely.
stored! {
    WallMotion {
        present, pivot, arm, velocity, sway, keyed, rock, steady, belt, repetition, torque_center,
        piston
    }
    Wave { amplitude, rate, phase }
    Turning { start, spin }
    Piston { direction, acceleration, inverse_mass, speed }
}
