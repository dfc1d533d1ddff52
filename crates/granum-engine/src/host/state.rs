//! All that the host keeps of a run, in parts that each have one job.

use std::sync::Arc;

use glam::DVec3;
use granum_base::{Cell, Ranks, Result, Units};
use granum_model::setup::{InitialEquipment, Scales, Timeline, WallState};
use granum_model::{InitialOverlap, Scene, SceneDigest};

use super::changes::Changes;
use super::notices::Notices;
use super::schedule::Schedule;
use crate::data::{
    BUILD, BoundaryConditions, Lookahead, MeterLayout, Profile, RigidContact, StepRecord, WallData,
};
use crate::equipment::Equipment;
use crate::grains::{GrainTable, InserterState, RankShare};
use crate::machines::{BodyContactFinder, CachedContact, Machines, ShapeLister};
use crate::measures::Measures;
use crate::params::{SolverParams, Surface};

/// What the host keeps for any backend.
#[derive(Clone, Debug)]
pub struct HostState {
    /// The internal units.
    pub units: Units,
    /// The work done so far.
    pub profile: Profile,
    pub(crate) params: SolverParams,
    /// In m/s².
    pub(crate) gravity: DVec3,
    /// The clock in ticks, and the events on it.
    pub(crate) timeline: Timeline,
    pub(crate) schedule: Schedule,
    /// What the caller allows. It never changes the motion.
    pub(crate) lookahead: Lookahead,
    pub(crate) last_step: LastStep,
    pub(crate) grain_table: GrainTable,
    pub(crate) inserters: Vec<InserterState>,
    pub(crate) share: RankShare,
    pub(crate) equipment: Equipment,
    pub(crate) machines: Machines,
    pub(crate) notices: Notices,
    pub(crate) measures: Measures,
    pub(crate) changes: Changes,
    /// By id, to name them in reports.
    pub(super) wall_names: Vec<String>,
    pub(super) body_names: Vec<String>,
    /// Identifies the scene and the build in a checkpoint.
    pub(crate) digest: Arc<SceneDigest>,
}

impl HostState {
    /// Collective. `overlap` is that of the input, if the first report is to mention it.
    pub(crate) fn new(
        scene: &Scene,
        scales: &Scales,
        params: SolverParams,
        start: InitialEquipment,
        overlap: Option<InitialOverlap>,
    ) -> Result<Self> {
        let inserter = |number| InserterState::new(scene, number, scales, &start.timeline);
        let equipment = Equipment::new(scene, scales, start.walls, start.sinks);
        let walls = &equipment.walls;
        let machines = Machines::new(scene, scales, &params, walls, start.parts, start.filter)?;
        let triangles = walls
            .iter()
            .map(|wall| WallData::of(wall).mapped_triangles());
        let layout = MeterLayout::new(scene, triangles, params.rest_speed, &scales.units);
        let grain_table = GrainTable::new(scene, scales.units.mass);
        let mut digest = SceneDigest::of(scene);
        digest.build += BUILD;
        digest.require_common(scene.ranks())?;
        Ok(Self {
            units: scales.units,
            profile: Profile::default(),
            params,
            gravity: scene.gravity(),
            schedule: Schedule::new(scales, &start.timeline),
            lookahead: Lookahead::default(),
            last_step: LastStep::default(),
            grain_table,
            inserters: (0..scene.inserters().len()).map(inserter).collect(),
            share: RankShare::new(scene.ranks().clone(), scales, &start.timeline),
            measures: Measures::new(scene, scales, layout, &start.timeline),
            changes: Changes::new(scene),
            timeline: start.timeline,
            equipment,
            machines,
            notices: Notices::new(overlap),
            wall_names: scene.walls().iter().map(|w| w.name().into()).collect(),
            body_names: scene.bodies().iter().map(|b| b.name().into()).collect(),
            digest: Arc::new(digest),
        })
    }

    /// The ticks of all steps so far.
    pub fn ticks(&self) -> u64 {
        self.timeline.now
    }

    /// The processes that share the run.
    pub fn ranks(&self) -> &Ranks {
        &self.share.ranks
    }

    /// Leaves the search for the contacts of bodies to the backend. That then counts their impulses
    /// in its step records, and hands them to [`HostState::set_found_contacts`].
    pub fn take_contact_finder(&mut self) -> BodyContactFinder {
        self.machines.contacts.take_finder()
    }

    /// Leaves it to the backend to find the contacts of bodies, in every step that gets no
    /// [linkage](crate::Backend::link). None if there are none to find, or only the host can.
    pub fn take_shape_lister(&mut self) -> Option<ShapeLister> {
        (self.machines.contacts).take_lister(&self.machines.joints.couplings)
    }

    /// What such a backend starts from, unless the next step gets a linkage.
    pub fn memories_to_continue(&self) -> Option<&[CachedContact]> {
        let contacts = &self.machines.contacts;
        (!contacts.are_due()).then(|| contacts.memories())
    }

    /// Takes the last step's contacts of bodies, with their impulses and points.
    pub fn set_found_contacts(&mut self, contacts: Vec<(RigidContact, DVec3)>) {
        self.machines.contacts.found_by_backend = contacts;
    }

    /// The tick from which something is to be measured.
    pub(crate) fn next_measure(&self) -> u64 {
        self.measures.due(&self.timeline)
    }

    /// The number of each wall that moves, with the velocity of its centre of torque and its angular
    /// velocity, in SI. The step of `record` is yet to be recorded.
    ///
    /// A step's impulses are centred on its start. With its mean velocity a shaken wall would seem to
    /// do work on a load that only rides on it.
    pub(crate) fn wall_velocities(&self, record: &StepRecord) -> Vec<(usize, [DVec3; 2])> {
        let velocity = |(number, wall): (usize, &WallState)| {
            let [linear, angular] = wall.velocity(&self.timeline, &self.units)?;
            let sliding = wall.path.motion.piston.map_or(DVec3::ZERO, |(force, _)| {
                force.normalize()
                    * wall.piston[1].midpoint(record.pistons[number][1])
                    * self.units.speed()
            });
            Some((number, [linear + sliding, angular]))
        };
        self.equipment
            .walls
            .iter()
            .enumerate()
            .filter_map(velocity)
            .collect()
    }

    /// Gives the host's contacts of bodies the frictions that changes have left. Returns the tables
    /// for the contacts of grains and of bodies.
    pub(crate) fn renew_surfaces(&mut self) -> Result<[Vec<Surface>; 2]> {
        let tables = self.changes.surfaces(&self.units)?;
        self.machines.contacts.set_surfaces(&tables[1]);
        Ok(tables)
    }

    /// The periodic cell as it is now.
    pub(crate) fn cell(&self) -> Cell {
        self.equipment.cell(&self.timeline, &self.units)
    }

    /// Puts new boundary conditions in force from now, and returns them.
    pub(crate) fn begin_boundaries(&mut self) -> BoundaryConditions {
        let (timeline, units) = (&self.timeline, &self.units);
        let mut boundaries = (self.equipment).begin_boundaries(timeline, units, self.gravity);
        let machines = &mut self.machines;
        machines.next_keyframe = machines.joints.set_drives(&mut boundaries, timeline, units);
        boundaries.loads = machines.bodies.apply_loads(units);
        (self.schedule).plan_renewal(&boundaries, &self.equipment, timeline.now);
        boundaries
    }
}

// The order is part of the checkpoint format.
granum_base::carried!(HostState {
    parts: schedule, last_step, notices, timeline, equipment, machines, grain_table, inserters;
    rebuilt: units, profile, params, gravity, lookahead, share, wall_names, body_names, digest,
        measures, changes;
});

/// What reading a world needs to know of its last step.
#[derive(Clone, Debug, Default)]
pub(crate) struct LastStep {
    /// The grains whose contacts in that step no longer count, since an inserter has returned them.
    /// Several ranks also list those that have left, of which their tables keep no entry.
    pub displaced: Vec<u32>,
    /// The time over which its impulses acted; 0 if they are not known.
    pub span: f64,
    /// When it ended, in s: the time of the ticks, or the time asked for if it landed on one.
    pub end: f64,
}

impl LastStep {
    /// The mean force in N of one of its impulses.
    pub fn force(&self, impulse: DVec3, units: &Units) -> DVec3 {
        impulse * units.impulse() / (self.span * units.time)
    }
}

granum_base::carried!(LastStep {
    values: displaced, span, end;
    rebuilt: ;
});
