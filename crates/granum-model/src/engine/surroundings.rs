//! The walls, sinks and cell of a run, from which each [`BoundaryConditions`] is made.

use glam::DVec3;

use super::escape::{domain, pit};
use super::form::Obstacle;
use super::mechanics::Mechanics;
use super::plan::{Pace, Plan};
use super::repetition::check_planes;
use super::scales::too_large;
use super::timeline::{NEVER, Timeline};
use super::track::Track;
use super::{BoundaryConditions, Cell, POSITION_RANGE, Scales, Units, Zone};
use crate::event::Window;
use crate::mesh::corners;
use crate::probe::Target;
use crate::region::{FAR, is_near};
use crate::{Error, Periodic, Pose, Result, Scene, Shape, Wall};

/// The most strain of a step.
const STRAIN_PER_STEP: f64 = 0.002;
/// A period holds this many of the largest diameters, so that two grains touch only once.
const LEAST_PERIOD: f64 = 3.0;

/// A scene's equipment at time 0.
pub(crate) struct Start {
    pub(super) surroundings: Surroundings,
    pub(super) timeline: Timeline,
    pub(super) mechanics: Mechanics,
    /// Of the bodies' principal axes, in internal units.
    poses: Vec<Pose>,
    pub cell: Cell,
}

impl Start {
    /// Refuses equipment that does not fit the scene's scales.
    pub fn new(scene: &Scene, scales: &Scales) -> Result<Self> {
        let timeline = Timeline::new(scene.events(), scales.params.tick * scales.units.time);
        let mechanics = Mechanics::new(scene, scales)?;
        let surroundings = Surroundings::new(scene, scales)?;
        let poses = scales
            .bodies
            .rigids
            .iter()
            .map(|rigid| scales.units.pose(rigid.start));
        Ok(Self {
            cell: surroundings.cell(&timeline, &scales.units),
            surroundings,
            timeline,
            mechanics,
            poses: poses.collect(),
        })
    }

    pub fn obstacles(&self, units: &Units) -> Vec<Obstacle> {
        let mut obstacles = self.surroundings.obstacles(&self.timeline, units);
        obstacles.extend(self.mechanics.parts.obstacles(|body| self.poses[body]));
        obstacles
    }
}

#[derive(Clone, Debug)]
pub(super) struct Surroundings {
    pub tracks: Vec<Track>,
    /// Per group of fixed grains, the point about which torque is reported, in m.
    pub fixed_centers: Vec<DVec3>,
    sinks: Vec<(Zone, Window)>,
    /// Where grains count as escaped.
    escape: Option<Zone>,
    /// Per zone of the boundary conditions in force, the number of its sink; none for `escape`.
    pub zone_sinks: Vec<Option<usize>>,
    pub periodic: Option<Periodic>,
    /// The shortest and the longest that a period may be, in m.
    periods: [f64; 2],
}

impl Surroundings {
    fn new(scene: &Scene, scales: &Scales) -> Result<Self> {
        let units = &scales.units;
        let (fixed_centers, mut tracks) = (scene.fixed_centers(), Vec::new());
        for wall in scene.walls() {
            check_wall(wall, scales)?;
            tracks.push(Track::new(wall, scene, units, scales.bounds));
        }
        let sinks = scene
            .sinks()
            .iter()
            .map(|sink| match sink.region.zone(units) {
                Some(zone) => Ok((zone, sink.window)),
                None => Err(out_of_reach(&format!("sink {:?}", sink.name()), units)),
            });
        let surroundings = Self {
            sinks: sinks.collect::<Result<_>>()?,
            escape: domain(scene, units).or_else(|| pit(scene, &tracks, scales)),
            tracks,
            fixed_centers,
            zone_sinks: Vec::new(),
            periodic: scene.periodic().cloned(),
            periods: [
                2.0 * LEAST_PERIOD * scales.largest_radius,
                POSITION_RANGE / 2.0 * units.length,
            ],
        };
        surroundings.check_periods()?;
        check_planes(scene)?;
        check_probes(scene, units)?;
        Ok(surroundings)
    }

    fn check_periods(&self) -> Result<()> {
        let (Some(periodic), [least, most]) = (&self.periodic, self.periods) else {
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
        self.periodic.as_ref().map_or(Cell::default(), |periodic| {
            let first = unstrained(periodic, units);
            let seconds = timeline.seconds(timeline.elapsed(periodic.window));
            let growth = first.size * periodic.strain_rate;
            Cell {
                size: first.size + growth * seconds,
                growth: if timeline.is_open(periodic.window) {
                    growth * units.time
                } else {
                    DVec3::ZERO
                },
                ..first
            }
        })
    }

    /// The walls that exist now.
    pub fn obstacles(&self, timeline: &Timeline, units: &Units) -> Vec<Obstacle> {
        let present = (self.tracks.iter().enumerate()).filter(|(_, t)| timeline.is_open(t.window));
        let cell = self.cell(timeline, units);
        present
            .map(|(wall, track)| track.obstacle(wall, timeline, &cell, units))
            .collect()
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
        let pace = paces.into_iter().fold(Pace::default(), Pace::max);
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
            is_driven: self.tracks.iter().any(|track| track.plan.is_driven())
                || (self.periodic.iter()).any(|periodic| periodic.strain_rate != DVec3::ZERO),
            cell,
            top_speed: pace.speed / units.speed(),
            step_rate: (pace.step_rate * units.time)
                .max(strain_pace(cell.strain_rate(), cell.size).step_rate),
        }
    }
}

fn unstrained(periodic: &Periodic, units: &Units) -> Cell {
    let center = units.point(periodic.min.midpoint(periodic.max));
    Cell {
        periodic: periodic.axes,
        center: DVec3::select(periodic.axes, center, DVec3::ZERO),
        size: periodic.size() / units.length,
        growth: DVec3::ZERO,
    }
}

/// The cell at time 0 in `units`, without its growth.
pub(crate) fn first_cell(scene: &Scene, units: &Units) -> Cell {
    scene
        .periodic()
        .map_or(Cell::default(), |periodic| unstrained(periodic, units))
}

pub(super) fn strain_pace(rate: DVec3, size: DVec3) -> Pace {
    Pace {
        speed: (rate * size).length() / 2.0,
        step_rate: rate.abs().max_element() / STRAIN_PER_STEP,
    }
}

pub(super) fn out_of_reach(what: &str, units: &Units) -> Error {
    let reach = FAR * units.length;
    too_large(
        format!("the {what} reaches more than {reach:.3e} m from the middle of the grains"),
        "check its size, its position and their units",
    )
}

fn check_wall(wall: &Wall, scales: &Scales) -> Result<()> {
    let plan = Plan::new(wall, scales.bounds);
    let outline = match *wall.shape() {
        // It is cut off where no grain can come.
        Shape::Bin { .. } => None,
        Shape::Orifice {
            center,
            hole_diameter,
            outer_diameter: None,
            ..
        } => {
            let center = wall.pose().transform_point(center);
            Some(corners([center - hole_diameter, center + hole_diameter]))
        }
        _ => plan.extent,
    };
    let mut points = (outline.into_iter().flatten())
        .chain(plan.stations())
        .chain(wall.torque_center());
    match points.all(|point| is_near(scales.units.point(point))) {
        true => Ok(()),
        false => Err(out_of_reach(
            &format!("wall {:?}", wall.name()),
            &scales.units,
        )),
    }
}

fn check_probes(scene: &Scene, units: &Units) -> Result<()> {
    for probe in scene.probes() {
        match &probe.target {
            Target::Flow {
                point,
                radius: Some(_),
                ..
            } if !is_near(units.point(*point)) => {
                return Err(out_of_reach(&format!("probe {:?}", probe.name()), units));
            }
            Target::Region(region) => {
                let room = crate::bulk::room_of(region, &first_cell(scene, &Units::SI));
                room.map_err(|error| error.at(format!("probe {:?}", probe.name())))?;
            }
            Target::Flow { .. } => {}
        }
    }
    Ok(())
}

crate::carried!(Surroundings {
    values: zone_sinks;
    parts: tracks;
    rebuilt: fixed_centers, sinks, escape, periodic, periods;
});
