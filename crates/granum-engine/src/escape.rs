//! Where grains count as escaped: outside the scene's domain, or else in a pit far below it.
//! A body in that pit stays in the run, but no longer bounds the step.

use glam::DVec3;
use granum_base::{FAR, POSITION_RANGE, Units, clamp_to_range};
use granum_geometry::{Shape, Zone, bounds, corners};
use granum_model::setup::{Scales, WallState, first_cell};
use granum_model::{Grain, ProbeKind, Scene, Wall};

pub(super) fn domain(scene: &Scene, units: &Units) -> Option<Zone> {
    let [low, high] = scene
        .domain()?
        .map(|corner| clamp_to_range(units.point(corner)));
    let (endless, far) = (first_cell(scene, units).periodic, DVec3::splat(FAR));
    Some(Zone::Outside(
        DVec3::select(endless, -far, low),
        DVec3::select(endless, far, high),
    ))
}

/// A half-space far below equipment that grains can miss. Grains that fell for ever would
/// shorten the step for ever.
pub(super) fn pit(scene: &Scene, tracks: &[WallState], scales: &Scales) -> Option<Zone> {
    let periodic = first_cell(scene, &scales.units).periodic;
    let down = DVec3::select(periodic, DVec3::ZERO, scene.gravity()).try_normalize()?;
    if scene.walls().iter().any(|wall| is_floor(wall, down)) {
        return None;
    }
    let depth = Fall::new(scales).depth(scene, tracks, down)?;
    Some(Zone::HalfSpace(depth * down, down))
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

/// The same for a wall that stays to the end.
pub(super) fn is_floor(wall: &Wall, down: DVec3) -> bool {
    catches(wall, down) && wall.window.until.is_none()
}

/// The scales that say how far a fall must go to be far.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fall {
    units: Units,
    /// See [`Scales::bounds`].
    bounds: [DVec3; 2],
    /// The mean, in internal units.
    radius: f64,
}

impl Fall {
    pub fn new(scales: &Scales) -> Self {
        Self {
            units: scales.units,
            bounds: scales.bounds,
            radius: scales.mean_radius(),
        }
    }

    /// Where the pit begins along `down`. None if there is nothing to miss, so that all falls alike.
    pub fn depth(&self, scene: &Scene, tracks: &[WallState], down: DVec3) -> Option<f64> {
        let can_be_missed = |wall: &Wall| {
            catches(wall, down) || !matches!(wall.shape(), Shape::Plane { .. } | Shape::External)
        };
        let walls = scene.walls();
        let is_anchored = scene
            .joints()
            .iter()
            .any(|joint| joint.bodies().1.is_none());
        if !(walls.iter().any(can_be_missed)
            || is_anchored
            || (scene.ranks()).any(scene.grains().iter().any(Grain::is_fixed)))
        {
            return None;
        }
        let anchor = |(wall, track): (&Wall, &WallState)| {
            wall.pose().transform_point(track.compiled.frame.position)
        };
        let probes = scene.probes().iter().flat_map(|probe| match &probe.target {
            ProbeKind::Flow { point, .. } => [*point; 2],
            ProbeKind::Region(region) => region.bounds(),
        });
        let points = (tracks
            .iter()
            .filter_map(|track| track.path.extent)
            .flatten())
        .chain(
            walls
                .iter()
                .zip(tracks)
                .filter(|(wall, _)| can_be_missed(wall))
                .map(anchor),
        )
        .chain(scene.sinks().iter().flat_map(|sink| sink.region.bounds()))
        .chain(probes)
        .chain(self.bounds);
        let [low, high] = bounds(points.map(|point| clamp_to_range(self.units.point(point))));
        let lowest = corners([low, high])
            .map(|c| c.dot(down))
            .into_iter()
            .fold(f64::MIN, f64::max);
        let depth = lowest + (4.0 * low.distance(high)).max(512.0 * self.radius);
        Some(depth.min(0.9 * POSITION_RANGE))
    }
}
