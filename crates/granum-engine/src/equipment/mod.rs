//! The walls, sinks and cell of a run, from which the [`BoundaryConditions`] are made.

mod escape;

use glam::DVec3;
use granum_base::checks::too_large;
use granum_base::{Cell, Error, Result, Units, WallId, is_in_range};
use granum_geometry::{Pose, Zone};
use granum_model::setup::{
    FASTEST_SWEEP, MotionBounds, NEVER, Obstacle, Scales, Timeline, WallState, current_cell,
    out_of_reach, period_limits, strain_pace, wall_obstacles,
};
use granum_model::{Periodic, Probe, Scene, TimeWindow};

use crate::data::{BoundaryConditions, StepRecord, impulse_in_si};
use crate::params::SolverParams;
use escape::{domain, pit};

pub(crate) use escape::body_pits;

#[derive(Clone, Debug)]
pub(crate) struct Equipment {
    pub walls: Vec<WallState>,
    /// Per group of fixed grains, the point about which torque is reported, in m.
    fixed_centers: Vec<DVec3>,
    /// Per probe, the number of its gate; none for a probe of a region.
    pub gates: Vec<Option<usize>>,
    sinks: Vec<(Zone, TimeWindow)>,
    /// Where grains count as escaped.
    escape: Option<Zone>,
    /// Per zone of the boundary conditions in force, the number of its sink; none for `escape`.
    pub zone_sinks: Vec<Option<usize>>,
    periodic: Option<Periodic>,
    /// The shortest and the longest that a period may be, in m.
    periods: [f64; 2],
}

impl Equipment {
    /// Collective. `sinks` has the zone of each of the scene's sinks.
    pub fn new(scene: &Scene, scales: &Scales, walls: Vec<WallState>, sinks: Vec<Zone>) -> Self {
        let (units, windows) = (&scales.units, scene.sinks().iter().map(|sink| sink.window));
        let mut numbers = 0..;
        let gate = |probe: &Probe| probe.region().map_or_else(|| numbers.next(), |_| None);
        Self {
            gates: scene.probes().iter().map(gate).collect(),
            fixed_centers: scene.fixed_centers(),
            sinks: sinks.into_iter().zip(windows).collect(),
            escape: domain(scene, units).or_else(|| pit(scene, &walls, scales)),
            walls,
            zone_sinks: Vec::new(),
            periodic: scene.periodic().cloned(),
            periods: period_limits(scales.largest_radius, units),
        }
    }

    /// The tick at which strain takes a period to a limit.
    fn strain_limit(&self, timeline: &Timeline) -> u64 {
        let is_straining = |periodic: &&Periodic| timeline.is_open(periodic.window);
        let Some(periodic) = self.periodic.as_ref().filter(is_straining) else {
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

    /// The lowest and highest corner of the cell now, in m, if there is one.
    pub fn cell_corners(&self, timeline: &Timeline) -> Option<[DVec3; 2]> {
        let periodic = self.periodic.as_ref()?;
        let grown = (self.cell(timeline, &Units::SI).size - periodic.size()) / 2.0;
        Some([periodic.min - grown, periodic.max + grown])
    }

    /// The walls that exist now.
    pub fn obstacles(&self, timeline: &Timeline, units: &Units) -> Vec<Obstacle> {
        wall_obstacles(&self.walls, timeline, &self.cell(timeline, units), units)
    }

    /// The next tick at which the boundary conditions change abruptly.
    pub fn next_landing(&self, timeline: &Timeline) -> u64 {
        let windows =
            (self.sinks.iter().map(|sink| sink.1)).chain(self.periodic.iter().map(|p| p.window));
        let edges = windows.map(|window| timeline.next_edge(window));
        let walls = self.walls.iter().map(|wall| wall.next_landing(timeline));
        timeline.first_ahead(edges.chain(walls).chain([self.strain_limit(timeline)]))
    }

    /// Puts new boundary conditions in force from now. `gravity` is in m/s².
    pub fn begin_boundaries(
        &mut self,
        timeline: &Timeline,
        units: &Units,
        gravity: DVec3,
    ) -> BoundaryConditions {
        let cell = self.cell(timeline, units);
        let motions = (self.walls.iter_mut()).map(|w| w.set_boundaries(timeline, units, gravity));
        let (wall_motions, paces): (Vec<_>, Vec<_>) = motions.unzip();
        let pace = (paces.into_iter()).fold(MotionBounds::default(), MotionBounds::max);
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
            is_driven: self.walls.iter().any(|wall| wall.path.is_driven())
                || (self.periodic.iter()).any(|periodic| periodic.strain_rate != DVec3::ZERO),
            cell,
            top_speed: pace.speed / units.speed(),
            step_rate: (pace.step_rate * units.time)
                .max(strain_pace(cell.strain_rate(), cell.size).step_rate),
        }
    }

    /// Replaces a wall's motion by a sweep to `pose`, or with no `seconds` by a jump.
    pub fn move_wall(
        &mut self,
        id: WallId,
        pose: Pose,
        seconds: Option<f64>,
        timeline: &Timeline,
        units: &Units,
        params: &SolverParams,
    ) -> Result<()> {
        let (wall, number) = (id.among(&self.walls)?, id.0);
        if !is_in_range(units.point(pose.transform_point(wall.compiled.frame.position)) / 2.0) {
            return Err(out_of_reach(&format!("pose of wall {number}"), units));
        }
        let path = wall.plan_to(pose, seconds, timeline, units);
        let speed = path.top_pace().speed;
        if speed / units.speed() * params.longest_step() > FASTEST_SWEEP * params.radius {
            return Err(Error::input(
                format!("wall {number} would move at {speed:.1e} m/s, which no step can follow"),
                "allow more seconds, or use `teleport_wall`",
            ));
        }
        self.walls[id.index()].path = path;
        Ok(())
    }

    /// Takes the pistons' travel in a step, and the time for which each wall was loaded.
    pub fn record_step(&mut self, record: &StepRecord) {
        for (wall, &piston) in self.walls.iter_mut().zip(&record.pistons) {
            wall.piston = piston;
        }
        for wall in self.walls.iter_mut().filter(|wall| wall.is_present) {
            wall.exposure += record.span;
        }
    }

    /// [`StepRecord::wall_impulses`] as a report holds them: in SI, about the centres of torque, and
    /// with the groups of fixed grains from the last to the first.
    pub fn reported_impulses(&self, impulses: &[[DVec3; 2]], units: &Units) -> Vec<[DVec3; 2]> {
        let walls = impulses.iter().zip(&self.walls);
        let walls = walls.map(|(&[linear, angular], wall)| {
            impulse_in_si([linear, angular + wall.lever.cross(linear)], units)
        });
        let groups = (impulses.iter().skip(self.walls.len())).zip(&self.fixed_centers);
        let groups = groups.rev().map(|(&[linear, angular], &center)| {
            let about_center = angular - units.point(center).cross(linear);
            [linear, about_center * units.length].map(|impulse| impulse * units.impulse())
        });
        walls.chain(groups).collect()
    }

    /// Whether what a checkpoint restored could be the equipment of `scene`.
    pub fn is_sound(&self, scene: &Scene) -> bool {
        (self.zone_sinks.iter().flatten()).all(|&sink| sink < scene.sinks().len())
            && self.walls.iter().all(|wall| wall.path.is_sound(scene))
    }
}

granum_base::carried!(Equipment {
    values: zone_sinks;
    parts: walls;
    rebuilt: fixed_centers, gates, sinks, escape, periodic, periods;
});
