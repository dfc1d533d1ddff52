//! Where grains count as escaped: outside the scene's domain, or else in a pit far below it.
//! A body in that pit stays in the run, but no longer bounds the step.

use glam::DVec3;
use granum_base::{FAR, POSITION_RANGE, Units, clamp_to_range};
use granum_geometry::{Shape, Zone, bounds, corners};
use granum_model::setup::{CollisionFilter, Scales, WallState, first_cell};
use granum_model::{Grain, ProbeKind, Region, Scene, Wall};

/// The pit begins at least this many diagonals of the equipment below it,
const PIT_DIAGONALS: f64 = 4.0;
/// and at least this many mean radii, so that no grain gets there that could still matter.
const PIT_RADII: f64 = 512.0;

/// All that lies outside the scene's domain, if it has one.
pub(super) fn domain(scene: &Scene, units: &Units) -> Option<Zone> {
    let [low, high] = (scene.domain()?).map(|corner| clamp_to_range(units.point(corner)));
    let (endless, far) = (first_cell(scene, units).periodic, DVec3::splat(FAR));
    Some(Zone::Outside(
        DVec3::select(endless, -far, low),
        DVec3::select(endless, far, high),
    ))
}

/// A half-space far below equipment that grains can miss. Grains that fell for ever would
/// shorten the step for ever.
pub(super) fn pit(scene: &Scene, walls: &[WallState], scales: &Scales) -> Option<Zone> {
    let periodic = first_cell(scene, &scales.units).periodic;
    let down = DVec3::select(periodic, DVec3::ZERO, scene.gravity()).try_normalize()?;
    if scene.walls().iter().any(|wall| is_floor(wall, down)) {
        return None;
    }
    let depth = pit_depth(scene, walls, scales, down)?;
    Some(Zone::HalfSpace(depth * down, down))
}

/// Per body, see [`Mass::pit`](crate::Mass::pit). `gravity` is in internal units.
pub(crate) fn body_pits(
    scene: &Scene,
    walls: &[WallState],
    scales: &Scales,
    gravity: DVec3,
    filter: &CollisionFilter,
) -> Vec<Option<f64>> {
    let (bodies, (down, gravity)) = (scene.bodies().len(), gravity.normalize_and_length());
    if bodies == 0 || gravity == 0.0 {
        return vec![None; bodies];
    }
    let depth = pit_depth(scene, walls, scales, down);
    let pit = |body| {
        let mut walls = scene.walls().iter().zip(bodies..);
        let is_caught = walls.any(|(wall, n)| is_floor(wall, down) && filter.may_touch(body, n));
        depth.filter(|_| !is_caught).map(|depth| depth * gravity)
    };
    (0..bodies).map(pit).collect()
}

/// Whether nothing that falls along `down` gets past a wall, while that exists.
fn catches(wall: &Wall, down: DVec3) -> bool {
    match *wall.shape() {
        Shape::Plane { normal, .. } => {
            (wall.pose().rotation * normal.normalize()).dot(down) < -1e-9
        }
        _ => false,
    }
}

/// Whether a wall catches all that falls along `down`, and stays to the end.
fn is_floor(wall: &Wall, down: DVec3) -> bool {
    catches(wall, down) && wall.window.until.is_none()
}

/// Collective: where the pit begins along `down`. None if there is nothing to miss, so that all
/// falls alike.
fn pit_depth(scene: &Scene, states: &[WallState], scales: &Scales, down: DVec3) -> Option<f64> {
    let can_be_missed = |wall: &Wall| {
        catches(wall, down) || !matches!(wall.shape(), Shape::Plane { .. } | Shape::External)
    };
    let is_anchored = (scene.joints().iter()).any(|joint| joint.bodies().1.is_none());
    if !(scene.walls().iter().any(can_be_missed)
        || is_anchored
        || (scene.ranks()).any(scene.grains().iter().any(Grain::is_fixed)))
    {
        return None;
    }
    let missed = (scene.walls().iter().zip(states)).filter(|(wall, _)| can_be_missed(wall));
    let origins =
        missed.map(|(wall, state)| wall.pose().transform_point(state.compiled.frame.position));
    let probes = scene
        .probes()
        .iter()
        .filter_map(|probe| match &probe.target {
            ProbeKind::Flow { point, .. } => Some([*point; 2]),
            _ => probe.region().map(Region::bounds),
        });
    let points = (states.iter().filter_map(|wall| wall.path.extent).flatten())
        .chain(origins)
        .chain(scene.sinks().iter().flat_map(|sink| sink.region.bounds()))
        .chain(probes.flatten())
        .chain(scales.bounds);
    let [low, high] = bounds(points.map(|point| clamp_to_range(scales.units.point(point))));
    let depths = corners([low, high]).map(|corner| corner.dot(down));
    let lowest = depths.into_iter().fold(f64::MIN, f64::max);
    let depth = lowest + (PIT_DIAGONALS * low.distance(high)).max(PIT_RADII * scales.mean_radius());
    Some(depth.min(0.9 * POSITION_RANGE))
}
