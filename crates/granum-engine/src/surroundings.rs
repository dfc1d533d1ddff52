//! The walls, sinks and cell of a run, from which each [`BoundaryConditions`] is made.

use glam::DVec3;
use granum_base::checks::too_large;
use granum_base::{Cell, Result, Units};
use granum_geometry::Zone;
use granum_model::setup::{
    MotionBounds, NEVER, Obstacle, Scales, Timeline, WallState, current_cell, period_limits,
    strain_pace, wall_obstacles,
};
use granum_model::{Periodic, Scene, TimeWindow};

use super::BoundaryConditions;
use super::escape::{domain, pit};

#[derive(Clone, Debug)]
pub(super) struct Surroundings {
    pub tracks: Vec<WallState>,
    /// Per group of fixed grains, the point about which torque is reported, in m.
    pub fixed_centers: Vec<DVec3>,
    sinks: Vec<(Zone, TimeWindow)>,
    /// Where grains count as escaped.
    escape: Option<Zone>,
    /// Per zone of the boundary conditions in force, the number of its sink; none for `escape`.
    pub zone_sinks: Vec<Option<usize>>,
    pub periodic: Option<Periodic>,
    /// The shortest and the longest that a period may be, in m.
    periods: [f64; 2],
}

impl Surroundings {
    /// Collective. `sinks` has the zone of each of the scene's.
    pub fn new(scene: &Scene, scales: &Scales, tracks: Vec<WallState>, sinks: Vec<Zone>) -> Self {
        let (units, windows) = (&scales.units, scene.sinks().iter().map(|sink| sink.window));
        Self {
            fixed_centers: scene.fixed_centers(),
            sinks: sinks.into_iter().zip(windows).collect(),
            escape: domain(scene, units).or_else(|| pit(scene, &tracks, scales)),
            tracks,
            zone_sinks: Vec::new(),
            periodic: scene.periodic().cloned(),
            periods: period_limits(scales.largest_radius, units),
        }
    }

    /// The tick at which strain takes a period to a limit.
    fn strain_limit(&self, timeline: &Timeline) -> u64 {
        let Some(periodic) = self
            .periodic
            .as_ref()
            .filter(|p| timeline.is_open(p.window))
        else {
            return NEVER;
        };
        let (size, rate) = (periodic.size(), periodic.strain_rate);
        let seconds = (0..3).filter(|&axis| rate[axis] != 0.0).map(|axis| {
            (self.periods[usize::from(rate[axis] > 0.0)] / size[axis] - 1.0) / rate[axis]
        });
        let ticks = timeline.ticks(seconds.fold(f64::INFINITY, f64::min));
        timeline.span(periodic.window).start.saturating_add(ticks)
    }

    /// Refuses to strain the cell beyond its limits.
    pub fn check_strain(&self, timeline: &Timeline) -> Result<()> {
        if !timeline.reached(self.strain_limit(timeline)) {
            return Ok(());
        }
        let (size, [least, most]) = (self.cell(timeline, &Units::SI).size, self.periods);
        Err(too_large(
            format!(
                "at {:.4e} s the periodic cell has strained to {size} m, but a period must stay \
                 from {least:.3e} m, three of the largest diameters, to {most:.3e} m",
                timeline.seconds(timeline.now)
            ),
            "end the strain sooner with `until`, or start from another cell",
        ))
    }

    /// The cell now, in `units`.
    pub fn cell(&self, timeline: &Timeline, units: &Units) -> Cell {
        current_cell(self.periodic.as_ref(), timeline, units)
    }

    /// The walls that exist now.
    pub fn obstacles(&self, timeline: &Timeline, units: &Units) -> Vec<Obstacle> {
        wall_obstacles(&self.tracks, timeline, &self.cell(timeline, units), units)
    }

    /// The next tick at which the boundary conditions changes abruptly.
    pub fn next_landing(&self, timeline: &Timeline) -> u64 {
        let windows =
            (self.sinks.iter().map(|sink| sink.1)).chain(self.periodic.iter().map(|p| p.window));
        let edges = windows.map(|window| timeline.next_edge(window));
        let walls = self.tracks.iter().map(|track| track.next_landing(timeline));
        timeline.first_ahead(edges.chain(walls).chain([self.strain_limit(timeline)]))
    }

    /// Begins a new boundary conditions, now. `gravity` is in m/s².
    pub fn set_boundaries(
        &mut self,
        timeline: &Timeline,
        units: &Units,
        gravity: DVec3,
    ) -> BoundaryConditions {
        let cell = self.cell(timeline, units);
        let (wall_motions, paces): (Vec<_>, Vec<_>) = (self
            .tracks
            .iter_mut()
            .map(|track| track.set_boundaries(timeline, units, gravity)))
        .unzip();
        let pace = paces
            .into_iter()
            .fold(MotionBounds::default(), MotionBounds::max);
        let open = (self.sinks.iter().enumerate()).filter(|(_, sink)| timeline.is_open(sink.1));
        let zones = open.map(|(number, sink)| (Some(number), sink.0));
        let sinks;
        (self.zone_sinks, sinks) = zones.chain(self.escape.map(|zone| (None, zone))).unzip();
        BoundaryConditions {
            wall_motions,
            drives: Vec::new(),
            loads: Vec::new(),
            sinks,
            has_escape: self.escape.is_some(),
            is_driven: self.tracks.iter().any(|track| track.path.is_driven())
                || (self.periodic.iter()).any(|periodic| periodic.strain_rate != DVec3::ZERO),
            cell,
            top_speed: pace.speed / units.speed(),
            step_rate: (pace.step_rate * units.time)
                .max(strain_pace(cell.strain_rate(), cell.size).step_rate),
        }
    }
}

granum_base::carried!(Surroundings {
    values: zone_sinks;
    parts: tracks;
    rebuilt: fixed_centers, sinks, escape, periodic, periods;
});
