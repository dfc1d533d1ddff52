//! A scene's walls, bodies and sinks at time 0, checked against its scales.

use glam::DVec3;
use granum_base::{Cell, Error, Result, Units, is_in_range};
use granum_geometry::{Pose, Shape, Zone, corners};

use super::body_properties::BodyProperties;
use super::body_shapes::BodyShapes;
use super::filter::CollisionFilter;
use super::machine_checks::check_machines;
use super::obstacle::Obstacle;
use super::periodic_cell::{
    check_periods, check_planes, check_shear, check_stress, current_cell, first_cell, period_limits,
};
use super::ranges::out_of_reach;
use super::scales::Scales;
use super::timeline::Timeline;
use super::wall_path::WallPath;
use super::wall_state::{WallState, wall_obstacles};
use crate::{Method, ProbeKind, RestitutionLaw, Scene, Sink, Solver, Wall, measured_region};

/// A scene's equipment at time 0, in internal units.
pub struct InitialEquipment {
    pub timeline: Timeline,
    /// One for each wall.
    pub walls: Vec<WallState>,
    /// One for each sink.
    pub sinks: Vec<Zone>,
    pub parts: BodyShapes,
    pub filter: CollisionFilter,
    /// The poses of the bodies' principal axes.
    poses: Vec<Pose>,
    pub cell: Cell,
}

impl InitialEquipment {
    /// Refuses equipment that does not fit the scene's scales.
    pub fn new(scene: &Scene, scales: &Scales) -> Result<Self> {
        let (units, bodies) = (&scales.units, &scales.machines.bodies);
        let filter = CollisionFilter::new(scene)?;
        check_machines(scene, scales)?;
        (scene.walls_with_changes()).try_for_each(|wall| check_wall(&wall, scales))?;
        let zone = |sink: &Sink| {
            let refusal = || out_of_reach(&format!("sink {:?}", sink.name()), units);
            sink.region.zone(units).ok_or_else(refusal)
        };
        let sinks = scene.sinks().iter().map(zone).collect::<Result<_>>()?;
        check_periods(scene, period_limits(scales.largest_radius, units))?;
        check_planes(scene)?;
        check_shear(scene)?;
        check_stress(scene)?;
        check_probes(scene, units)?;
        let timeline = Timeline::new(scene.events(), scales.tick * units.time);
        let wall_state = |wall| WallState::new(wall, scene, units, scales.bounds);
        let pose = |body: &BodyProperties| body.start.in_units(units);
        Ok(Self {
            cell: current_cell(scene.periodic(), &timeline, units),
            timeline,
            walls: scene.walls().iter().map(wall_state).collect(),
            sinks,
            parts: BodyShapes::new(scene, bodies, units),
            filter,
            poses: bodies.iter().map(pose).collect(),
        })
    }

    pub(crate) fn obstacles(&self, units: &Units) -> Vec<Obstacle> {
        let mut obstacles = wall_obstacles(&self.walls, &self.timeline, &self.cell, units);
        obstacles.extend(self.parts.obstacles(|body| self.poses[body]));
        obstacles
    }
}

/// The walls and bodies that exist as a scene starts, in metres.
pub fn obstacles_at_start(scene: &Scene) -> Vec<Obstacle> {
    let timeline = Timeline::new(scene.events(), f64::MIN_POSITIVE);
    let present = (scene.walls().iter().enumerate()).filter(|(_, w)| timeline.is_open(w.window));
    let cell = first_cell(scene, &Units::SI);
    let obstacle = |(number, wall)| {
        let wall_state = WallState::new(wall, scene, &Units::SI, [DVec3::ZERO; 2]);
        wall_state.obstacle(number, &timeline, &cell, &Units::SI)
    };
    present
        .map(obstacle)
        .chain(BodyShapes::obstacles_at_start(scene))
        .collect()
}

fn check_wall(wall: &Wall, scales: &Scales) -> Result<()> {
    let path = WallPath::new(wall, scales.bounds);
    let outline = match *wall.shape() {
        // A bin of any size is accepted, since it is cut off where no grain can come.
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
        _ => path.extent,
    };
    let mut points = (outline.into_iter().flatten())
        .chain(path.center_positions())
        .chain(wall.torque_center());
    let units = &scales.units;
    match points.all(|point| is_in_range(units.point(point))) {
        true => Ok(()),
        false => Err(out_of_reach(&format!("wall {:?}", wall.name()), units)),
    }
}

fn check_probes(scene: &Scene, units: &Units) -> Result<()> {
    for probe in scene.probes() {
        let what = format!("probe {:?}", probe.name());
        if let ProbeKind::Flow { point, radius, .. } = probe.target
            && radius.is_some()
            && !is_in_range(units.point(point))
        {
            return Err(out_of_reach(&what, units));
        }
        if let ProbeKind::Impacts(region) = &probe.target {
            require_single_impacts(scene.solver(), &what)?;
            if region
                .as_ref()
                .is_some_and(|region| region.zone(units).is_none())
            {
                return Err(out_of_reach(&what, units));
            }
        }
        let cell = first_cell(scene, &Units::SI);
        if let Some([low, high]) = probe.sampled_region().map(|region| region.bounds())
            && (cell.periodic & (high - low).cmpgt(2.0 * cell.size)).any()
        {
            let message = format!(
                "the {what} is {} m wide, more than twice the periodic cell",
                high - low
            );
            return Err(Error::input(message, "shrink it"));
        }
        if let Some(region) = probe.region() {
            measured_region(region, &cell).map_err(|e| e.at(what))?;
        }
    }
    Ok(())
}

/// Refuses a `probe` of impacts where the solver does not tell them from other contacts.
fn require_single_impacts(solver: &Solver, probe: &str) -> Result<()> {
    let setting = match (solver.method(), solver.restitution_law()) {
        (Method::Lemke, _) => "the method \"lemke\"",
        (_, RestitutionLaw::Poisson) => "the restitution_law \"poisson\"",
        _ => return Ok(()),
    };
    let message = format!("the {probe} counts impacts, which {setting} does not tell apart");
    Err(Error::input(message, "remove that setting, or the probe"))
}
