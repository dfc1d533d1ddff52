//! The clock, and the way back from a backend's numbers to SI.

use std::sync::Arc;

use glam::DVec3;
use granum_base::checks::{require, require_direction};
use granum_base::{Cell, Error, GrainId, NONE, Ranks, Result, Units};
use granum_model::setup::{InitialEquipment, Scales, Timeline};
use granum_model::{
    Contact, ContactOwner, InitialOverlap, Location, Partner, Report, Scene, SceneDigest,
};

use super::direction::Agenda;
use super::feeder::Feeder;
use super::grain_table::{Count, GrainTable};
use super::locating::Names;
use super::mechanics::Mechanics;
use super::register::Register;
use super::surroundings::Surroundings;
use super::{BoundaryConditions, Goal, Profile, SolverParams, StepRecord, SuppliedContact};
use crate::checkpoint::digest_of;
use crate::share::Share;

/// Grains are at rest below this share of the least scale of speeds.
const REST_SPEED: f64 = 0.1;

/// What the host keeps for any backend.
#[derive(Clone, Debug)]
pub struct HostState {
    /// The internal units.
    pub units: Units,
    /// The work done so far.
    pub profile: Profile,
    pub(super) params: SolverParams,
    pub(super) timeline: Timeline,
    pub(super) agenda: Agenda,
    pub(super) surroundings: Surroundings,
    pub(super) mechanics: Mechanics,
    pub(super) grain_table: GrainTable,
    pub(super) share: Share,
    /// One for each inserter.
    pub(super) feeders: Vec<Feeder>,
    /// Per probe, the number of its gate.
    pub(super) gates: Vec<Option<usize>>,
    /// The grains returned since the last step, whose contacts in it were elsewhere. Several ranks
    /// also list those that have left, of which their rosters keep no record.
    pub(super) newcomers: Vec<u32>,
    /// That of the last step; 0 before the first.
    pub(super) span: f64,
    /// In s: see [`Scales::time_scale`].
    pub(super) beat: f64,
    /// In m/s².
    pub(super) gravity: DVec3,
    /// In s: that of the ticks, or the time asked for if a step landed on it.
    time: f64,
    max_overlap: f64,
    /// Overlap of the input that the next step's report is to mention.
    initial_overlap: Option<f64>,
    initial_location: Option<Location>,
    pub(super) names: Names,
    /// The escaped grains that reports have mentioned.
    reported: Count,
    /// Of the scene, for checkpoints.
    pub(super) identity: Arc<SceneDigest>,
    /// What the next report is to say of the checkpoint that this world continues.
    inexact_resume: Option<String>,
}

impl HostState {
    pub(super) fn new(
        scene: &Scene,
        scales: &Scales,
        params: SolverParams,
        start: InitialEquipment,
        initial_overlap: Option<InitialOverlap>,
    ) -> Self {
        let feeder = |number| Feeder::new(scene, number, scales, &start.timeline);
        let mut gates = 0..;
        let gates = (scene.probes().iter()).map(|p| {
            if p.region().is_none() {
                gates.next()
            } else {
                None
            }
        });
        Self {
            units: scales.units,
            profile: Profile::default(),
            params,
            feeders: (0..scene.inserters().len()).map(feeder).collect(),
            timeline: start.timeline,
            agenda: Agenda::START,
            surroundings: Surroundings::new(scene, scales, start.walls, start.sinks),
            mechanics: Mechanics::new(scene, scales, start.parts, start.filter),
            grain_table: GrainTable::new(scene, scales.units.mass),
            share: Share::new(scene.ranks().clone()),
            gates: gates.collect(),
            newcomers: Vec::new(),
            span: 0.0,
            beat: scales.time_scale,
            gravity: scene.gravity(),
            time: 0.0,
            max_overlap: scene.solver().max_overlap(),
            initial_overlap: initial_overlap.as_ref().map(|deepest| deepest.overlap),
            initial_location: initial_overlap.map(|deepest| deepest.location),
            names: Names::of(scene),
            reported: Count::default(),
            identity: Arc::new(digest_of(scene)),
            inexact_resume: None,
        }
    }

    /// The ticks of all steps entered.
    pub fn ticks(&self) -> u64 {
        self.timeline.now
    }

    /// Those that share the run.
    pub fn ranks(&self) -> &Ranks {
        &self.share.ranks
    }

    /// As it is now.
    pub(super) fn cell(&self) -> Cell {
        self.surroundings.cell(&self.timeline, &self.units)
    }

    pub(crate) fn time(&self) -> f64 {
        self.time
    }

    pub(crate) fn goal(&self, end: f64, pause: f64) -> Result<Goal> {
        let latest = self.timeline.seconds(u64::MAX / 2);
        require(
            "duration",
            end,
            (self.time..=latest).contains(&end),
            &format!("a time from now, {} s, to {latest:.1e} s", self.time),
            "give a time in seconds that is ahead and takes fewer than 1e12 steps",
        )?;
        require(
            "pause",
            pause.min(end),
            !pause.is_nan(),
            "a time",
            "give it in seconds",
        )?;
        let end = self.timeline.ticks(end).max(self.ticks());
        Ok(Goal {
            pause: self.timeline.ticks(pause).max(self.ticks() + 1).min(end),
            end,
        })
    }

    pub(crate) fn land_on(&mut self, time: f64) {
        self.time = time;
    }

    pub(crate) fn empty_report(&self) -> Report {
        Report {
            max_overlap: self.max_overlap,
            ..Report::default()
        }
    }

    /// Moves the clock by one step and reports that step.
    pub(crate) fn enter(&mut self, record: &StepRecord) -> Report {
        self.timeline.now += u64::from(record.ticks);
        self.time = self.timeline.seconds(self.timeline.now);
        self.span = record.span;
        self.newcomers.clear();
        self.profile.searches += u64::from(record.searches);
        self.profile.redos += u64::from(record.redos);
        self.profile.contact_updates += record.contact_updates;

        let units = self.units;
        let slow = REST_SPEED * self.params.rest_speed * units.speed();
        self.timeline
            .note_speed(record.top_speed * units.speed(), slow);
        let tracks = &mut self.surroundings.tracks;
        for (track, &piston) in tracks.iter_mut().zip(&record.pistons) {
            track.piston = piston;
        }
        for track in tracks.iter_mut().filter(|track| track.is_present) {
            track.exposure += record.span;
        }
        let impulses = record.wall_impulses.iter().zip(&self.surroundings.tracks);
        let impulses = impulses.map(|([linear, angular], track)| {
            let about_center = angular + track.lever.cross(*linear);
            [
                linear * units.impulse(),
                about_center * units.impulse() * units.length,
            ]
        });
        let fixed = (self.surroundings).fixed_impulses(&record.wall_impulses, units);
        let mut report = Report {
            seconds: self.timeline.seconds(record.ticks.into()),
            steps: 1,
            iterations: record.sweeps.into(),
            residual: record.residual,
            peak_overlap: record.overlap,
            contacts: record.contacts as usize,
            kinetic_energy: record.kinetic_energy * units.impulse() * units.speed(),
            max_overlap: self.max_overlap,
            initial_overlap: self.initial_overlap.take(),
            overlapping_steps: (record.overlap > self.max_overlap).into(),
            unconverged_steps: (!record.converged).into(),
            impulse_seconds: record.span * units.time,
            wall_impulses: impulses.chain(fixed).collect(),
            ..Report::default()
        };
        self.mechanics
            .enter(record, self.params.rest_step, &units, &mut report);
        report.notes.initial = report.initial_overlap.and(self.initial_location.take());
        self.locate_incidents(record, &mut report);
        report
    }

    /// Gives `report` the escapes and shortfalls since the last one.
    pub(super) fn add_notices(&mut self, report: &mut Report) {
        report.escaped = self
            .grain_table
            .tally(self.grain_table.escaped.minus(self.reported));
        self.reported = self.grain_table.escaped;
        report.inexact_resume = self.inexact_resume.take();
        for feeder in self
            .feeders
            .iter_mut()
            .filter(|feeder| feeder.shortfall > 0.0)
        {
            let name = feeder.inserter.name().to_owned();
            let center = feeder.room(&Units::SI).center();
            let location = Location::new(feeder.behind_since, Some(center), Vec::new());
            report.notes.shortfalls.push((name.clone(), location));
            report
                .shortfalls
                .insert(name, std::mem::take(&mut feeder.shortfall));
        }
    }

    /// Checks and converts a program's contacts of grains, and sorts them by grain.
    pub(crate) fn supplied(&self, contacts: &[Contact]) -> Result<Vec<SuppliedContact>> {
        let convert = |(index, contact): (usize, &Contact)| {
            let ContactOwner::Grain(grain) = contact.owner else {
                return None;
            };
            Some(
                self.convert(grain, contact)
                    .map_err(|error| error.at(format!("contact {index}"))),
            )
        };
        let mut supplied = contacts
            .iter()
            .enumerate()
            .filter_map(convert)
            .collect::<Result<Vec<_>>>()?;
        supplied.sort_by_key(|contact| contact.grain);
        Ok(supplied)
    }

    fn convert(&self, owner: GrainId, contact: &Contact) -> Result<SuppliedContact> {
        let register @ Register::Whole { .. } = &self.grain_table.register else {
            return Err(Error::input(
                "several ranks cannot share the contacts that a program supplies",
                "run the scene in one process",
            ));
        };
        let known = |id: GrainId| match register.holds(id.0) {
            true => Ok(id.0),
            false if id.0 >= register.ids() => Err(granum_base::checks::unknown("grain", id.0)),
            false => Err(Error::input(
                format!("grain {} has left this world", id.0),
                "use the ids of the grains that `grains` now returns",
            )),
        };

        let grain = known(owner)?;
        let (other, wall, material) = match contact.partner {
            Partner::Grain(other) if other != owner => (known(other)?, NONE, 0),
            Partner::Body(body) => {
                let (part, material) = self.as_wall(body)?;
                (NONE, part, material)
            }
            Partner::Wall(wall) => (
                NONE,
                wall.0,
                wall.among(&self.surroundings.tracks)?.material,
            ),
            _ => {
                return Err(Error::input(
                    format!("grain {grain} is in contact with itself"),
                    "name two different grains",
                ));
            }
        };
        let (normal, gap) = self.normal_and_gap(contact)?;
        Ok(SuppliedContact {
            grain,
            other,
            wall,
            material,
            normal,
            gap,
        })
    }

    /// A supplied contact's unit normal, and its gap in internal units.
    pub(super) fn normal_and_gap(&self, contact: &Contact) -> Result<(DVec3, f64)> {
        require_direction("normal", contact.normal)?;
        let gap = contact.gap / self.units.length;
        let in_range = gap.abs() <= granum_base::POSITION_RANGE;
        require(
            "gap",
            contact.gap,
            in_range,
            "finite and within the scene",
            "give it in metres",
        )?;
        Ok((contact.normal.normalize(), gap))
    }
}

granum_base::carried!(HostState {
    values: agenda, newcomers, span, time, initial_overlap, reported, inexact_resume;
    parts: timeline, surroundings, mechanics, grain_table, feeders;
    rebuilt: units, profile, share, params, gates, beat, gravity, max_overlap, identity,
        initial_location, names;
});

impl HostState {
    /// Collective: whether what a checkpoint restored could be the state of a world of `scene`.
    pub(super) fn is_sound(&self, scene: &Scene) -> bool {
        let (now, tracks) = (self.ticks(), &self.surroundings.tracks);
        let mut sinks = self.surroundings.zone_sinks.iter().flatten();
        let present = self.ranks().total(self.grain_table.register.held().len());
        now <= u64::MAX / 2
            && self.timeline.ticks(self.time).abs_diff(now) <= 1 + (now >> 50)
            && self.agenda.is_sound()
            && self.grain_table.is_sound(present)
            && self.reported.grains <= self.grain_table.escaped.grains
            && sinks.all(|&sink| sink < scene.sinks().len())
            && tracks.iter().all(|track| track.path.is_sound(scene))
            && self.feeders.iter().all(|f| f.is_sound(&self.grain_table))
            && self.mechanics.is_sound(now, tracks.len())
    }

    /// Goes on without the backend's own arrays, and returns the boundary conditions to start from. The last
    /// step's contacts cannot be listed then.
    pub(super) fn resume_inexactly(&mut self, written: String) -> BoundaryConditions {
        (self.inexact_resume, self.span) = (Some(written), 0.0);
        self.mechanics.pairs.forget_last();
        let boundaries = self.next_boundaries();
        self.agenda.restate_soon();
        boundaries
    }
}
