//! Keyframes whose rotations are given by axes and angles, which can tell 270° from −90°.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};
use granum_base::checks::{require, require_direction};
use granum_base::{Error, Result};

use super::motion::Keyframe;

/// The most that a wall turns about one axis between two inserted keyframes, in rad. It is under
/// half a turn, so the shorter way is the right one.
const STRIDE: f64 = 2.0;
/// The same limit where several angles change at once, since the shorter way then only approximates
/// their path.
const FINE_STRIDE: f64 = 0.05;
/// The most keyframes. Each takes 64 bytes, also in every checkpoint.
const MOST_KEYFRAMES: f64 = 1e6;
/// Unit vectors with a shorter cross product lie along one axis.
const SAME_AXIS: f64 = 1e-6;

/// A unit axis and an angle in rad.
type Turn = (DVec3, f64);

#[derive(Default)]
struct Waypoint {
    time: f64,
    displacement: DVec3,
    turns: Vec<Turn>,
}

impl Keyframe {
    /// The keyframes that take a wall through `stations`. Each has a time and a displacement as in
    /// [`new`](Self::new), and turns from the wall's pose: axes with angles in rad, applied in order.
    ///
    /// While the axes stay the same, the wall turns by the difference of the angles, which may be
    /// many revolutions. Where an axis changes, it turns the shorter way.
    ///
    /// ```
    /// # use glam::DVec3;
    /// # use granum_model::{Keyframe, Motion};
    /// let two_revolutions = [(DVec3::Z, 720f64.to_radians())];
    /// let keyframes = Keyframe::through([(3.0, DVec3::ZERO, two_revolutions)])?;
    /// let motion = Motion::new().with_keyframes(keyframes);
    /// # Ok::<(), granum_model::Error>(())
    /// ```
    pub fn through(
        stations: impl IntoIterator<Item = (f64, DVec3, impl IntoIterator<Item = (DVec3, f64)>)>,
    ) -> Result<Vec<Self>> {
        let (mut keyframes, mut last) = (Vec::new(), Waypoint::default());
        for (time, displacement, turns) in stations {
            let next = Waypoint {
                time,
                displacement,
                turns: merged(turns)?,
            };
            // Times that do not rise are left for the motion to refuse.
            if next.time > last.time && next.time.is_finite() {
                add_between(&last, &next, &mut keyframes)?;
            }
            let rotation = rotation_of(next.turns.iter().copied());
            keyframes.push(Self::new(time, displacement, rotation));
            last = next;
        }
        Ok(keyframes)
    }
}

fn rotation_of(turns: impl Iterator<Item = Turn>) -> DQuat {
    turns.fold(DQuat::IDENTITY, |so_far, (axis, angle)| {
        DQuat::from_axis_angle(axis, angle) * so_far
    })
}

/// The angle of a turn about `axis`, if that is its axis. An angle of 0 fits any axis.
fn angle_about(axis: DVec3, (own, angle): Turn) -> Option<f64> {
    (angle == 0.0 || axis.cross(own).length() < SAME_AXIS).then(|| angle * axis.dot(own).signum())
}

/// Checks the turns, and merges successive ones about the same axis.
fn merged(turns: impl IntoIterator<Item = Turn>) -> Result<Vec<Turn>> {
    let mut merged: Vec<Turn> = Vec::new();
    for (axis, angle) in turns {
        require_direction("axis", axis)?;
        require("angle", angle, true, "finite", "give it in radians")?;
        let axis = axis.normalize();
        match merged.last_mut() {
            Some((last, sum)) if last.cross(axis).length() < SAME_AXIS => {
                *sum += angle * last.dot(axis).signum();
            }
            _ => merged.push((axis, angle)),
        }
    }
    Ok(merged)
}

/// Each axis with its angle before and after, if the two lists have the same axes. The shorter may
/// leave out turns at its end or at its start.
fn paired(before: &[Turn], after: &[Turn]) -> Option<Vec<(DVec3, [f64; 2])>> {
    let count = before.len().max(after.len());
    [false, true].into_iter().find_map(|lacks_start| {
        let turn = |list: &[Turn], index: usize| {
            let index = index.checked_sub(usize::from(lacks_start) * (count - list.len()));
            *index.and_then(|n| list.get(n)).unwrap_or(&(DVec3::Z, 0.0))
        };
        let pair = |index| {
            let (from, to) = (turn(before, index), turn(after, index));
            let axis = if to.1 == 0.0 { from.0 } else { to.0 };
            Some((axis, [angle_about(axis, from)?, to.1]))
        };
        (0..count).map(pair).collect()
    })
}

/// Adds the keyframes that keep the wall from taking a shorter way between two waypoints.
fn add_between(last: &Waypoint, next: &Waypoint, keyframes: &mut Vec<Keyframe>) -> Result<()> {
    let angles = paired(&last.turns, &next.turns).unwrap_or_default();
    let changes = angles.iter().map(|(_, [from, to])| (to - from).abs());
    let largest = changes.clone().fold(0.0, f64::max);
    // Half a turn has no shorter way, whichever side of it rounding falls on.
    if largest < PI * (1.0 - 1e-9) {
        return Ok(());
    }
    let is_alone = changes.filter(|&change| change > 0.0).count() == 1;
    let pieces = (largest / if is_alone { STRIDE } else { FINE_STRIDE }).ceil();
    if keyframes.len() as f64 + pieces > MOST_KEYFRAMES {
        let time = next.time;
        return Err(Error::input(
            format!("the keyframe at {time:?} s turns by {largest:.3e} rad, too far to follow"),
            "check the angle's unit, or turn the wall with angular_velocity",
        )
        .for_key("keyframes"));
    }
    keyframes.extend((1..pieces as u32).map(|piece| {
        let share = f64::from(piece) / pieces;
        let blend = |[from, to]: [f64; 2]| from + share * (to - from);
        Keyframe::new(
            blend([last.time, next.time]),
            last.displacement.lerp(next.displacement, share),
            rotation_of(angles.iter().map(|&(axis, ends)| (axis, blend(ends)))),
        )
    }));
    Ok(())
}
