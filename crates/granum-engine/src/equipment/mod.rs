//! The walls, sinks and cell of a run, from which the [`BoundaryConditions`] are made.

mod deformation;
mod escape;

use glam::DVec3;
use granum_base::checks::too_large;
use granum_base::{
    Carried, Cell, Error, ProbeId, Result, SinkId, Stored, Units, WallId, is_in_range,
};
use granum_geometry::{HalfSpace, Pose, Zone};
use granum_model::setup::{
    FASTEST_SWEEP, MotionBounds, NEVER, Obstacle, Scales, TICKS_PER_STEP, Timeline, WallState,
    current_cell, enclosed_area, first_cell, is_lasting, out_of_reach, period_limits, strain_pace,
    wall_obstacles,
};
use granum_model::{Logger, Periodic, Probe, Scene, TimeWindow};

use crate::data::{BOUNDARIES_STEPS, BoundaryConditions, StepRecord, impulse_in_si};
use crate::params::SolverParams;
use deformation::Deformation;
use escape::{domain, pit};

pub(crate) use escape::body_pits;

/// The area of a wall that holds a pressure is found anew after this many longest steps.
const PRESSURE_STEPS: u32 = 8;

#[derive(Clone, Debug)]
pub(crate) struct Equipment {
    pub walls: Vec<WallState>,
    /// Per group of fixed grains, the point about which torque is reported, in m.
    fixed_centers: Vec<DVec3>,
    /// Per probe, the number of its gate; none unless it is a flow probe.
    pub gates: Vec<Option<usize>>,
    /// Each with whether it logs the grains.
    sinks: Vec<(Zone, TimeWindow, bool)>,
    /// Where grains count as escaped.
    escape: Option<Zone>,
    /// Per zone of the boundary conditions in force, the number of its sink; none for `escape`.
    pub zone_sinks: Vec<Option<usize>>,
    periodic: Option<Periodic>,
    /// If the cell shears or holds a stress.
    deformation: Option<Deformation>,
    /// The shortest and the longest that a period may be, in m.
    periods: [f64; 2],
}

impl Equipment {
    /// Collective. `sinks` has the zone of each of the scene's sinks.
    pub fn new(scene: &Scene, scales: &Scales, walls: Vec<WallState>, sinks: Vec<Zone>) -> Self {
        let (units, sinks) = (&scales.units, sinks.into_iter().zip(scene.sinks()));
        let controlled = scene.periodic().filter(|cell| cell.is_controlled());
        let mut numbers = 0..;
        let gate = |probe: &Probe| probe.is_flow().then(|| numbers.next()).flatten();
        Self {
            gates: scene.probes().iter().map(gate).collect(),
            fixed_centers: scene.fixed_centers(),
            sinks: sinks
                .map(|(zone, sink)| (zone, sink.window, sink.has_log()))
                .collect(),
            deformation: controlled
                .map(|_| Deformation::new(first_cell(scene, &Units::SI), scales)),
            escape: domain(scene, units).or_else(|| pit(scene, &walls, scales)),
            walls,
            zone_sinks: Vec::new(),
            periodic: scene.periodic().cloned(),
            periods: period_limits(scales.largest_radius, units),
        }
    }

    /// The tick at which strain takes a period to a limit.
    fn strain_limit(&self, timeline: &Timeline) -> u64 {
        let is_straining =
            |periodic: &&Periodic| self.deformation.is_none() && timeline.is_open(periodic.window);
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
        let (size, [least, most]) = (self.cell(timeline, &Units::SI).size, self.periods);
        let is_beyond = size.min_element() < least * (1.0 - 1e-9) || size.max_element() > most;
        if !(timeline.reached(self.strain_limit(timeline))
            || self.deformation.is_some() && is_beyond)
        {
            return Ok(());
        }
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
        match &self.deformation {
            Some(deformation) => deformation.cell(timeline, units),
            None => current_cell(self.periodic.as_ref(), timeline, units),
        }
    }

    /// The shear strain of the cell so far, if it shears or holds a stress.
    pub fn shear_strain(&self, timeline: &Timeline) -> Option<f64> {
        Some(self.deformation.as_ref()?.shear_strain(timeline))
    }

    pub fn holds_stress(&self) -> bool {
        (self.periodic.iter()).any(|periodic| periodic.stress != DVec3::ZERO)
    }

    /// Gives the cell's feedback the integral of the stress times the volume so far, in J s.
    pub fn steer_cell(&mut self, virial: [f64; 4], timeline: &Timeline) {
        if let Some((deformation, periodic)) = self.deformation.as_mut().zip(self.periodic.as_ref())
        {
            deformation.steer(periodic, DVec3::from_slice(&virial), timeline);
        }
    }

    /// The ticks after which boundary conditions that move must be renewed.
    pub fn most_boundary_ticks(&self) -> u64 {
        let steps = match self.walls.iter().any(|wall| wall.pressed_area.is_some()) {
            _ if self.holds_stress() => return 1,
            true => PRESSURE_STEPS,
            false => BOUNDARIES_STEPS,
        };
        u64::from(steps) * u64::from(TICKS_PER_STEP)
    }

    /// What logs the grains that cross a [zone](crate::Crossing::zone).
    pub fn logger(&self, zone: u32) -> Option<Logger> {
        let mut probes = (0..).zip(&self.gates).filter(|(_, gate)| gate.is_some());
        match (zone as usize).checked_sub(probes.clone().count()) {
            Some(sink) => Some(Logger::Sink(SinkId((*self.zone_sinks.get(sink)?)? as u32))),
            None => Some(Logger::Probe(ProbeId(probes.nth(zone as usize)?.0))),
        }
    }

    /// Finds anew the area of each wall that holds a pressure. One that is no longer enclosed keeps its last.
    fn measure_pressed_areas(&mut self, timeline: &Timeline, units: &Units) {
        for number in 0..self.walls.len() {
            let wall = &self.walls[number];
            let plane = wall
                .pressed_area
                .and_then(|_| HalfSpace::of(&wall.shape, wall.pose(timeline, units)));
            let lasting = self.walls.iter().filter(|wall| is_lasting(wall.window));
            let fences = lasting.map(|wall| (&wall.shape, wall.pose(timeline, units)));
            let area = plane
                .and_then(|plane| enclosed_area(plane, fences, &self.cell(timeline, &Units::SI)));
            self.walls[number].pressed_area = area.or(wall.pressed_area);
        }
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
        if let Some((deformation, periodic)) = self.deformation.as_mut().zip(self.periodic.as_ref())
        {
            deformation.begin(periodic, timeline);
        }
        self.measure_pressed_areas(timeline, units);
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
            sink_logs: (self.zone_sinks.iter())
                .map(|sink| sink.is_some_and(|n| self.sinks[n].2))
                .collect(),
            has_escape: self.escape.is_some(),
            is_driven: self.walls.iter().any(|wall| wall.path.is_driven())
                || !self.holds_stress()
                    && (self.periodic.iter()).any(|periodic| {
                        periodic.strain_rate != DVec3::ZERO || periodic.shear_rate != 0.0
                    }),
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
        let wall = &mut self.walls[id.index()];
        (wall.path, wall.pressed_area) = (path, None);
        Ok(())
    }

    /// Takes the pistons' travel in a step, and the time for which each wall was loaded.
    pub fn record_step(&mut self, record: &StepRecord, units: &Units) {
        (self.deformation.iter_mut())
            .for_each(|cell| cell.record_step(record.span * units.time, record.sweeps));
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

    /// Whether the cell or a wall holds a stress, or the cell shears.
    pub fn is_controlled(&self) -> bool {
        self.deformation.is_some() || self.walls.iter().any(|wall| wall.pressed_area.is_some())
    }

    /// Appends the state of that control, for a section of a checkpoint.
    pub fn save_control(&self, out: &mut Vec<u8>) {
        self.deformation
            .iter()
            .for_each(|deformation| deformation.save(out));
        self.walls
            .iter()
            .for_each(|wall| wall.pressed_area.put(out));
    }

    /// The inverse, at the tick `now`.
    pub fn restore_control(&mut self, input: &mut &[u8], now: u64) -> Option<()> {
        if let Some(deformation) = &mut self.deformation {
            deformation
                .restore(input)
                .filter(|()| deformation.is_sound(now, self.periods))?;
        }
        for wall in &mut self.walls {
            wall.pressed_area = Stored::get(input)?;
        }
        Some(())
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
    rebuilt: fixed_centers, gates, sinks, escape, periodic, periods, deformation;
});
