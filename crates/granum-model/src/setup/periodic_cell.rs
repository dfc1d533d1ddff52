//! The periodic cell of a scene, and the limits on its size.

use glam::DVec3;
use granum_base::{Cell, Error, POSITION_RANGE, Result, StrainRate, Units};
use granum_geometry::Shape;

use super::timeline::Timeline;
use super::wall_path::MotionBounds;
use crate::{Method, Periodic, Scene, Wall};

/// The most strain of a step.
const STRAIN_PER_STEP: f64 = 0.002;
/// A period holds this many of the largest diameters, so that two grains touch only once.
const LEAST_PERIOD: f64 = 3.0;
/// A plane lies across a periodic axis if its normal has more than this along it.
const ACROSS: f64 = 1e-6;

fn unstrained(periodic: &Periodic, units: &Units) -> Cell {
    let center = units.point(periodic.min.midpoint(periodic.max));
    Cell {
        periodic: periodic.axes,
        center: DVec3::select(periodic.axes, center, DVec3::ZERO),
        size: periodic.size() / units.length,
        ..Cell::default()
    }
}

/// The cell at time 0 in `units`, without its growth.
pub fn first_cell(scene: &Scene, units: &Units) -> Cell {
    scene
        .periodic()
        .map_or(Cell::default(), |periodic| unstrained(periodic, units))
}

pub fn strain_pace(rate: StrainRate, size: DVec3) -> MotionBounds {
    MotionBounds {
        speed: ((rate.stretch * size).length() + (rate.shear * size.z).abs()) / 2.0,
        step_rate: rate.stretch.abs().max_element().max(rate.shear.abs()) / STRAIN_PER_STEP,
    }
}

/// The cell at the present time of `timeline`, in `units`.
pub fn current_cell(periodic: Option<&Periodic>, timeline: &Timeline, units: &Units) -> Cell {
    periodic.map_or(Cell::default(), |periodic| {
        let mut cell = unstrained(periodic, units);
        let growth = cell.size * periodic.strain_rate;
        cell.size += growth * timeline.seconds(timeline.elapsed(periodic.window));
        if timeline.is_open(periodic.window) {
            cell.growth = growth * units.time;
        }
        cell
    })
}

/// The shortest and the longest that a period may be, in m.
pub fn period_limits(largest_radius: f64, units: &Units) -> [f64; 2] {
    [
        2.0 * LEAST_PERIOD * largest_radius,
        POSITION_RANGE / 2.0 * units.length,
    ]
}

pub(super) fn check_periods(scene: &Scene, [least, most]: [f64; 2]) -> Result<()> {
    let Some(periodic) = scene.periodic() else {
        return Ok(());
    };
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let length = periodic.size()[axis];
        // A cell of exactly three diameters must not fail by rounding.
        if periodic.axes.test(axis) && !(least * (1.0 - 1e-9)..=most).contains(&length) {
            return Err(Error::input(
                format!(
                    "the periodic cell is {length:?} m long along {name}, but it must be from \
                         {least:.3e} m, three of the largest diameters, to {most:.3e} m"
                ),
                "change the cell's min and max, or the grains' sizes",
            ));
        }
    }
    Ok(())
}

/// Refuses a plane behind which the cell would put grains: one across a periodic axis, if neither
/// gravity nor another wall can keep them from the opposite face.
pub(super) fn check_planes(scene: &Scene) -> Result<()> {
    let Some(periodic) = scene.periodic() else {
        return Ok(());
    };
    let normal_of = |wall: &Wall| match *wall.shape() {
        Shape::Plane { normal, .. } => Some(wall.pose().rotation * normal.normalize()),
        _ => None,
    };
    for wall in scene.walls() {
        let normal = normal_of(wall).unwrap_or_default();
        let across = DVec3::select(periodic.axes, normal, DVec3::ZERO);
        let is_opposed = |other: &Wall| normal_of(other).is_none_or(|n| n.dot(across) < -ACROSS);
        if across.length() > ACROSS
            && scene.gravity().dot(across) >= 0.0
            && !scene.walls().iter().any(is_opposed)
        {
            let name = wall.name();
            return Err(Error::input(
                format!(
                    "the wall {name:?} is a plane across a periodic axis, so a grain that leaves \
                     the cell would come back behind it"
                ),
                "make it a box, which repeats with the cell, or do not repeat that axis",
            ));
        }
    }
    Ok(())
}

/// Refuses a held stress under a method that its feedback is not made for.
pub(super) fn check_stress(scene: &Scene) -> Result<()> {
    let method = scene.solver().method();
    if method == Method::Auto
        || scene
            .periodic()
            .is_none_or(|cell| cell.stress == DVec3::ZERO)
    {
        return Ok(());
    }
    let message = format!(
        "the periodic cell has a stress, which the method {:?} cannot hold",
        method.name()
    );
    let help = "choose the method \"auto\", or use walls that hold a pressure";
    Err(Error::input(message, help).for_key("method"))
}

/// Refuses what cannot follow the sliding images of a cell that shears.
pub(super) fn check_shear(scene: &Scene) -> Result<()> {
    if scene.periodic().is_none_or(|cell| cell.shear_rate == 0.0) {
        return Ok(());
    }
    let named = |kind: &str, name: &str| format!("the {kind} {name:?}");
    let gate = scene.probes().iter().find(|probe| probe.is_flow());
    let unfit = (scene.walls().first().map(|wall| named("wall", wall.name())))
        .or(scene
            .bodies()
            .first()
            .map(|body| named("body", body.name())))
        .or(scene
            .inserters()
            .first()
            .map(|feed| named("inserter", feed.name())))
        .or(gate.map(|probe| named("flow probe", probe.name())));
    unfit.map_or(Ok(()), |what| {
        let message = format!("the periodic cell has a shear_rate, so it cannot hold {what}");
        Err(Error::input(
            message,
            "remove that, or shear the grains between walls that move",
        ))
    })
}
