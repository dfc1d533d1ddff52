//! Space that repeats.

use glam::{BVec3, DVec3};
use granum_base::checks::{require, require_box, require_finite, require_not_negative};
use granum_base::{Error, Result};

use crate::{Event, Moment, TimeWindow};

/// A cell along the axes, which a grain leaves on one side to enter on the other.
///
/// On each axis that repeats it must stay at least three of the largest diameters long. A clump's
/// diameter is here twice the distance from its centre of mass to its farthest point.
#[derive(Clone, Debug, PartialEq)]
pub struct Periodic {
    pub(crate) axes: BVec3,
    #[doc(hidden)]
    pub min: DVec3,
    #[doc(hidden)]
    pub max: DVec3,
    #[doc(hidden)]
    pub strain_rate: DVec3,
    #[doc(hidden)]
    pub shear_rate: f64,
    #[doc(hidden)]
    pub stress: DVec3,
    #[doc(hidden)]
    pub window: TimeWindow,
}

impl Periodic {
    /// Repeats those of x, y and z that `axes` marks, between two corners in m.
    /// The corners' other coordinates have no effect.
    pub fn new(axes: [bool; 3], min: impl Into<DVec3>, max: impl Into<DVec3>) -> Self {
        Self {
            axes: axes.into(),
            min: min.into(),
            max: max.into(),
            strain_rate: DVec3::ZERO,
            shear_rate: 0.0,
            stress: DVec3::ZERO,
            window: TimeWindow::default(),
        }
    }

    /// Grows the cell about its centre by this share of its first length each second, per axis;
    /// a negative rate shrinks it.
    ///
    /// The cell carries the grains along. Velocities given to grains and inserters come on top
    /// of that even flow, and those read from a world include it.
    #[must_use]
    pub fn with_strain_rate(mut self, rate: impl Into<DVec3>) -> Self {
        self.strain_rate = rate.into();
        self
    }

    /// Shears the cell: the velocity along x grows with z by this rate, in 1/s. All three axes must
    /// repeat, and the scene can have no walls, bodies, inserters or flow probes.
    #[must_use]
    pub fn with_shear_rate(mut self, rate: f64) -> Self {
        self.shear_rate = rate;
        self
    }

    /// Has the cell shrink and grow to hold this normal stress along each axis, in Pa; 0 leaves an
    /// axis as it is. An axis that has a strain rate holds its stress only while it does not strain.
    /// All three axes must repeat.
    #[must_use]
    pub fn with_stress(mut self, stress: impl Into<DVec3>) -> Self {
        self.stress = stress.into();
        self
    }

    /// Whether it shears or holds a stress.
    #[doc(hidden)]
    pub fn is_controlled(&self) -> bool {
        self.shear_rate != 0.0 || self.stress != DVec3::ZERO
    }

    /// Starts the strain at a time in s, or at an event.
    #[must_use]
    pub fn with_from(mut self, moment: impl Into<Moment>) -> Self {
        self.window.from = Some(moment.into());
        self
    }

    /// Stops the strain at a time in s, or at an event.
    #[must_use]
    pub fn with_until(mut self, moment: impl Into<Moment>) -> Self {
        self.window.until = Some(moment.into());
        self
    }

    /// Which of x, y and z repeat.
    pub fn axes(&self) -> [bool; 3] {
        self.axes.into()
    }

    /// The first lengths in m, and 0 on the axes that do not repeat.
    #[doc(hidden)]
    pub fn size(&self) -> DVec3 {
        DVec3::select(self.axes, self.max - self.min, DVec3::ZERO)
    }

    pub(crate) fn validate(&self, events: &[Event]) -> Result<()> {
        if !self.axes.any() {
            let help = "name at least one of x, y and z, or leave the periodic cell out";
            return Err(Error::input("no axis is periodic", help).for_key("axes"));
        }
        require_finite("min", self.min, ", in metres")?;
        require_finite("max", self.max, ", in metres")?;
        if (self.axes & self.max.cmple(self.min)).any() {
            require_box(self.min, self.max)?;
        }
        let rate = self.strain_rate;
        require_finite("strain_rate", rate, ", in 1/s")?;
        if (!self.axes & rate.cmpne(DVec3::ZERO)).any() {
            return Err(Error::input(
                format!("strain_rate is {rate}, which strains an axis that is not periodic"),
                "give 0 for that axis, or make it periodic",
            )
            .for_key("strain_rate"));
        }
        self.validate_control()?;
        self.window.validate(events)
    }

    fn validate_control(&self) -> Result<()> {
        require(
            "shear_rate",
            self.shear_rate,
            true,
            "finite",
            "give it in 1/s",
        )?;
        for stress in self.stress.to_array() {
            let help = "give compression as positive, in Pa, and 0 for an axis that holds none";
            require_not_negative("stress", stress, help)?;
        }
        if self.axes.all() || !self.is_controlled() {
            return Ok(());
        }
        let key = if self.shear_rate == 0.0 {
            "stress"
        } else {
            "shear_rate"
        };
        Err(Error::input(
            format!("the cell has a {key}, but does not repeat along all three axes"),
            "make all axes periodic, or use walls that hold a pressure or move",
        )
        .for_key(key))
    }
}
