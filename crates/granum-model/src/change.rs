//! What changes at a given moment of a run.

use granum_base::{Error, MaterialId, Result, WallId};

use crate::{Event, Material, Moment, Motion, TimeWindow, Wall};

/// A new friction of a material, or a new motion of a wall. Changes that are due together take
/// place in the order in which they were added.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    #[doc(hidden)]
    pub at: Moment,
    #[doc(hidden)]
    pub kind: ChangeKind,
}

#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub enum ChangeKind {
    Friction(MaterialId, f64),
    Motion(WallId, Box<Motion>),
}

impl Change {
    /// Gives `material` another Coulomb coefficient, at a time in s or at an event. A contact still
    /// takes the smaller of its two materials' values, and a [`MaterialPair`](crate::MaterialPair)
    /// still wins.
    pub fn friction(at: impl Into<Moment>, material: MaterialId, friction: f64) -> Self {
        Self {
            at: at.into(),
            kind: ChangeKind::Friction(material, friction),
        }
    }

    /// Replaces the motion of `wall`, at a time in s or at an event. The new motion starts from where
    /// the wall then is, and its times count from then. A belt runs on.
    pub fn motion(at: impl Into<Moment>, wall: WallId, motion: Motion) -> Self {
        Self {
            at: at.into(),
            kind: ChangeKind::Motion(wall, Box::new(motion)),
        }
    }

    pub(crate) fn validate(
        &self,
        materials: &[Material],
        walls: &[Wall],
        events: &[Event],
    ) -> Result<()> {
        self.at.validate("at", events)?;
        match &self.kind {
            ChangeKind::Friction(material, friction) => material
                .among(materials)?
                .clone()
                .with_friction(*friction)
                .validate(),
            ChangeKind::Motion(wall, motion) => {
                let wall = wall.among(walls)?.clone();
                wall.with_motion(Motion::clone(motion)).validate(events)?;
                require_smooth_start(motion)
            }
        }
    }
}

fn require_smooth_start(motion: &Motion) -> Result<()> {
    if let TimeWindow { from: Some(_), .. } = motion.window {
        let message = "the motion of a change has a from, but it starts with the change";
        return Err(
            Error::input(message, "remove from, and give that moment as at").for_key("from"),
        );
    }
    let mut waves = motion.oscillation.iter().chain(&motion.angular_oscillation);
    let is_off = waves.any(|wave| wave.phase.sin().abs() > 1e-9);
    if is_off
        || motion
            .keyframes
            .first()
            .is_some_and(|first| first.time == 0.0)
    {
        let message =
            "the motion of a change has a phase or a keyframe at time 0, so the wall would jump";
        return Err(Error::input(message, "remove it").for_key("motion"));
    }
    Ok(())
}
