//! The area over which a plane that holds a pressure presses.

use std::f64::consts::TAU;

use glam::DVec3;
use granum_base::{Cell, Error, Result, Units};
use granum_geometry::{HalfSpace, Pose, Shape, area_vector, plane_patch};

use super::periodic_cell::first_cell;
use crate::{Scene, TimeWindow, Wall};

/// A patch that reaches this far, in m, counts as endless.
const FAR: f64 = 1e4;
/// The sides of the prism that stands in for a drum, with the same cross-section.
const DRUM_SIDES: u32 = 64;

/// The area in m² of the part of `plane` that `walls` and the `cell` enclose; none if they do not.
pub fn enclosed_area<'a>(
    plane: HalfSpace,
    walls: impl Iterator<Item = (&'a Shape, Pose)>,
    cell: &Cell,
) -> Option<f64> {
    let mut fences = Vec::from_iter(walls.flat_map(|(shape, pose)| sides_of(shape, pose)));
    let corners = [-0.5, 0.5].map(|side| cell.center + side * cell.size);
    let axes = (0..3).filter(|&axis| cell.periodic.test(axis));
    fences.extend(axes.flat_map(|axis| faces(corners, axis, Pose::default())));
    let patch = plane_patch(plane, [plane.point - FAR, plane.point + FAR], &fences);
    let area: f64 = patch
        .corners()
        .map(|t| area_vector(&t).length() / 2.0)
        .sum();
    let is_finite = (patch.points.iter()).all(|point| point.distance(plane.point) < FAR / 2.0);
    (is_finite && area > 0.0).then_some(area)
}

/// The two faces of a box that lie across `axis`, facing inwards.
fn faces([low, high]: [DVec3; 2], axis: usize, pose: Pose) -> [HalfSpace; 2] {
    [(low, 1.0), (high, -1.0)]
        .map(|(at, side)| HalfSpace::placed(at, side * DVec3::AXES[axis], pose))
}

fn sides_of(shape: &Shape, pose: Pose) -> Vec<HalfSpace> {
    match *shape {
        Shape::Bin { min, max, .. } => {
            let [floor, _] = faces([min, max], 2, pose);
            [
                &faces([min, max], 0, pose)[..],
                &faces([min, max], 1, pose),
                &[floor],
            ]
            .concat()
        }
        Shape::Drum {
            center,
            axis,
            radius,
            length,
            ..
        } => {
            let (axis, turn) = (axis.normalize(), TAU / f64::from(DRUM_SIDES));
            let (u, v) = axis.any_orthonormal_pair();
            let apothem = radius * (turn / 2.0 / (turn / 2.0).tan()).sqrt();
            let angles = (0..DRUM_SIDES).map(|side| f64::from(side) * turn);
            let around = angles.map(|angle| (u * angle.cos() + v * angle.sin(), apothem));
            let sides = around.chain([(axis, length / 2.0), (-axis, length / 2.0)]);
            Vec::from_iter(
                sides.map(|(out, far)| HalfSpace::placed(center + far * out, -out, pose)),
            )
        }
        _ => Vec::from_iter(HalfSpace::of(shape, pose)),
    }
}

/// Only a wall that always exists bounds such an area.
pub fn is_lasting(window: TimeWindow) -> bool {
    window == TimeWindow::default()
}

/// The force in N and the mass in kg of a piston, if `wall` is one, as `scene` starts.
pub fn first_piston(wall: &Wall, scene: &Scene) -> Result<Option<(DVec3, f64)>> {
    let plane = HalfSpace::of(wall.shape(), wall.pose()).filter(|_| wall.motion.pressure.is_some());
    let Some((plane, (force, mass))) = plane.zip(wall.piston()) else {
        return Ok(wall.piston());
    };
    let lasting = scene.walls().iter().filter(|wall| is_lasting(wall.window));
    let walls = lasting.map(|wall| (wall.shape(), wall.pose()));
    match enclosed_area(plane, walls, &first_cell(scene, &Units::SI)) {
        Some(area) => Ok(Some((force * area, mass))),
        None => Err(Error::input(
            format!(
                "the wall {:?} is to hold a pressure, but nothing encloses an area of it",
                wall.name()
            ),
            "surround it by planes, a bin or a drum that always exist, or by a periodic cell; or give the piston a force",
        )),
    }
}
