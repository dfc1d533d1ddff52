//! The clock, and the way back from a backend's numbers to SI.

use glam::DVec3;

use super::{Body, Goal, NONE, Profile, Recipe, StepRecord, Supplied, Units};
use crate::contact::Partner;
use crate::error::{Result, require, require_direction};
use crate::{Contact, Error, Grain, MaterialId, Report, Scene};

/// What the host keeps for any backend.
#[derive(Clone, Debug)]
pub struct Ledger {
    /// The internal units.
    pub units: Units,
    /// The work done so far.
    pub profile: Profile,
    ticks: u64,
    /// In s.
    tick: f64,
    /// In s: `ticks` times `tick`, or the time asked for if a step landed on it.
    time: f64,
    /// In m/s².
    gravity: DVec3,
    max_overlap: f64,
    /// Overlap of the input that the next step's report is to mention.
    initial_overlap: Option<f64>,
    /// In m, by id, so that radii come back exactly as given.
    radii: Vec<f64>,
    /// Per wall, its material and its torque centre in m.
    walls: Vec<(MaterialId, DVec3)>,
}

impl Ledger {
    pub(super) fn new(
        scene: &Scene,
        units: Units,
        recipe: &Recipe,
        initial_overlap: Option<f64>,
    ) -> Self {
        Self {
            units,
            profile: Profile::default(),
            ticks: 0,
            tick: recipe.tick * units.time,
            time: 0.0,
            gravity: scene.gravity(),
            max_overlap: scene.solver().max_overlap(),
            initial_overlap,
            radii: scene.grains().iter().map(Grain::radius).collect(),
            walls: scene
                .walls()
                .iter()
                .map(|w| (w.material(), w.torque_center()))
                .collect(),
        }
    }

    /// The ticks of all steps entered.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    pub(crate) fn time(&self) -> f64 {
        self.time
    }

    pub(crate) fn goal(&self, end: f64, pause: f64) -> Result<Goal> {
        let latest = self.tick * (u64::MAX / 2) as f64;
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
        let ticks = |seconds: f64| (seconds / self.tick).round() as u64;
        let end = ticks(end).max(self.ticks);
        Ok(Goal {
            pause: ticks(pause).max(self.ticks + 1).min(end),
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
        self.ticks += u64::from(record.ticks);
        self.time = self.ticks as f64 * self.tick;
        self.profile.searches += u64::from(record.searches);
        self.profile.redos += u64::from(record.redos);
        self.profile.contact_updates += record.contact_updates;

        let units = self.units;
        let impulses = record.wall_impulses.iter().zip(&self.walls);
        let impulses = impulses.map(|([linear, angular], (_, center))| {
            let about_center = angular - units.point(*center).cross(*linear);
            [
                linear * units.impulse(),
                about_center * units.impulse() * units.length,
            ]
        });
        Report {
            seconds: f64::from(record.ticks) * self.tick,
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
            wall_impulses: impulses.collect(),
        }
    }

    pub(crate) fn grain(&self, body: &Body) -> Grain {
        let units = &self.units;
        let radius = self.radii[body.id as usize];
        let position = units.origin + body.position * units.length;
        Grain::sphere(position, radius, MaterialId(body.material))
            .with_orientation(body.orientation)
            .with_velocity(body.velocity * units.speed() + self.gravity * body.lag * units.time)
            .with_angular_velocity(body.spin * units.speed() / radius)
    }

    /// Checks and converts a program's contacts, and sorts them by grain.
    pub(crate) fn supplied(&self, contacts: &[Contact]) -> Result<Vec<Supplied>> {
        let convert = |(index, contact)| {
            self.convert(contact)
                .map_err(|error| error.at(format!("contact {index}")))
        };
        let mut supplied = contacts
            .iter()
            .enumerate()
            .map(convert)
            .collect::<Result<Vec<_>>>()?;
        supplied.sort_by_key(|contact| contact.grain);
        Ok(supplied)
    }

    fn convert(&self, contact: &Contact) -> Result<Supplied> {
        let unknown = |what: &str, index: usize| {
            Error::input(
                format!("{what} {index} is not in this world"),
                "use ids of the scene from which the world was made",
            )
        };
        let known = |id: crate::GrainId| match self.radii.get(id.index()) {
            Some(_) => Ok(id.0),
            None => Err(unknown("grain", id.index())),
        };
        let grain = known(contact.grain)?;
        let (other, wall, material) = match contact.partner {
            Partner::Grain(other) if other == contact.grain => {
                return Err(Error::input(
                    format!("grain {grain} is in contact with itself"),
                    "name two different grains",
                ));
            }
            Partner::Grain(other) => (known(other)?, NONE, 0),
            Partner::Wall(wall) => match self.walls.get(wall.index()) {
                Some((material, _)) => (NONE, wall.0, material.0),
                None => return Err(unknown("wall", wall.index())),
            },
        };
        require_direction("normal", contact.normal)?;
        let gap = contact.gap / self.units.length;
        let in_range = gap.abs() <= super::POSITION_RANGE;
        require(
            "gap",
            contact.gap,
            in_range,
            "finite and within the scene",
            "give it in metres",
        )?;
        Ok(Supplied {
            grain,
            other,
            wall,
            material,
            normal: contact.normal.normalize(),
            gap,
        })
    }
}
