//! Grains that come and go during a run.

use glam::DVec3;
use granum_base::checks::require_positive;
use granum_base::{ClumpId, InserterId, MaterialId, Result};

use super::clump::Clump;
use super::sizes::Sizes;
use super::spec::{Amount, GrainSpec};
use crate::{Event, Material, Moment, Region, TimeWindow};

/// Brings grains into a region during a run, in batches, each grain wholly inside and
/// overlapping nothing.
///
/// Grains that find no room wait for a later batch. If that lasts, the report has a
/// [`Warning::Shortfall`](crate::Warning::Shortfall).
#[derive(Clone, Debug, PartialEq)]
pub struct Inserter {
    name: String,
    #[doc(hidden)]
    pub spec: GrainSpec,
    #[doc(hidden)]
    pub rate: Option<Amount>,
    #[doc(hidden)]
    pub total: Option<Amount>,
    #[doc(hidden)]
    pub window: TimeWindow,
}

impl Inserter {
    /// An inserter that brings nothing of its own until it is given a rate or a total. With a
    /// total alone it is as fast as room allows. Grains that a [`Sink`] returns come on top.
    pub fn new(
        name: impl Into<String>,
        region: Region,
        sizes: Sizes,
        material: MaterialId,
    ) -> Self {
        Self {
            name: name.into(),
            spec: GrainSpec::new(region, sizes, material),
            rate: None,
            total: None,
            window: TimeWindow::default(),
        }
    }

    /// Sets the rate in kg/s, in place of any other rate.
    #[must_use]
    pub fn with_mass_rate(mut self, rate: f64) -> Self {
        self.rate = Some(Amount::Mass(rate));
        self
    }

    /// Sets the rate in grains a second, in place of any other rate.
    #[must_use]
    pub fn with_count_rate(mut self, rate: f64) -> Self {
        self.rate = Some(Amount::Count(rate));
        self
    }

    /// Stops at the grain that comes nearest to this mass in kg, in place of any other total.
    #[must_use]
    pub fn with_total_mass(mut self, mass: f64) -> Self {
        self.total = Some(Amount::Mass(mass));
        self
    }

    /// Stops after this many grains, in place of any other total.
    #[must_use]
    pub fn with_total_count(mut self, count: usize) -> Self {
        self.total = Some(Amount::Count(count as f64));
        self
    }

    /// Brings clumps of this shape in place of spheres, each turned at random. The sizes are
    /// those of the spheres of equal volume.
    #[must_use]
    pub fn with_clump(mut self, clump: ClumpId) -> Self {
        self.spec.clump = Some(clump);
        self
    }

    /// Sets every grain's velocity in m/s.
    #[must_use]
    pub fn with_velocity(mut self, velocity: impl Into<DVec3>) -> Self {
        self.spec.velocity = velocity.into();
        self
    }

    /// Sets every grain's spin in rad/s.
    #[must_use]
    pub fn with_angular_velocity(mut self, angular_velocity: impl Into<DVec3>) -> Self {
        self.spec.angular_velocity = angular_velocity.into();
        self
    }

    /// Keeps the new grains from turning.
    #[must_use]
    pub fn with_locked_rotation(mut self, locked: bool) -> Self {
        self.spec.locked_rotation = locked;
        self
    }

    /// Chooses other sizes and places. The default is 1.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.spec.seed = seed;
        self
    }

    /// Starts at a time in s, or at an event.
    #[must_use]
    pub fn with_from(mut self, moment: impl Into<Moment>) -> Self {
        self.window.from = Some(moment.into());
        self
    }

    /// Stops at a time in s, or at an event, with a last batch.
    #[must_use]
    pub fn with_until(mut self, moment: impl Into<Moment>) -> Self {
        self.window.until = Some(moment.into());
        self
    }

    /// The name, which heads the inserter's columns in `series.csv`. It has no dots, and no
    /// sink, probe or other inserter has it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The lowest and highest corner around its region, in m. For granum's own crates.
    #[doc(hidden)]
    pub fn bounds(&self) -> [DVec3; 2] {
        self.spec.region.bounds()
    }

    /// The largest radius of its grains, in m. For granum's own crates.
    #[doc(hidden)]
    pub fn largest_radius(&self) -> f64 {
        (self.spec.sizes.table()).map_or(0.0, |sizes| sizes.largest)
    }

    pub(crate) fn validate(
        &self,
        materials: &[Material],
        clumps: &[Clump],
        events: &[Event],
    ) -> Result<()> {
        self.spec.resolve(materials, clumps)?;
        match self.rate {
            Some(Amount::Mass(rate)) => require_positive("mass_rate", rate, "give it in kg/s")?,
            Some(Amount::Count(rate)) => {
                require_positive("count_rate", rate, "give it in grains a second")?
            }
            None => {}
        }
        match self.total {
            Some(Amount::Mass(mass)) => require_positive("total_mass", mass, "give it in kg")?,
            Some(Amount::Count(count)) => {
                require_positive("total_count", count, "insert at least one grain")?
            }
            None => {}
        }
        self.window.validate(events)
    }
}

/// Removes, and counts, each free grain whose centre ends a step in a region.
#[derive(Clone, Debug, PartialEq)]
pub struct Sink {
    name: String,
    #[doc(hidden)]
    pub region: Region,
    #[doc(hidden)]
    pub return_to: Option<InserterId>,
    #[doc(hidden)]
    pub window: TimeWindow,
    logs: bool,
}

impl Sink {
    /// A sink. Where sinks overlap, the one added first takes the grain.
    pub fn new(name: impl Into<String>, region: Region) -> Self {
        Self {
            name: name.into(),
            region,
            return_to: None,
            logs: false,
            window: TimeWindow::default(),
        }
    }

    /// Logs each grain that it removes, for `World::take_passages`.
    #[must_use]
    pub fn with_log(mut self, logs: bool) -> Self {
        self.logs = logs;
        self
    }

    /// Whether it logs each grain.
    pub fn has_log(&self) -> bool {
        self.logs
    }

    /// Hands each grain to an inserter, which brings it back with its id, size, shape and material.
    /// It then counts as removed and as inserted again.
    #[must_use]
    pub fn with_return_to(mut self, inserter: InserterId) -> Self {
        self.return_to = Some(inserter);
        self
    }

    /// Starts at a time in s, or at an event.
    #[must_use]
    pub fn with_from(mut self, moment: impl Into<Moment>) -> Self {
        self.window.from = Some(moment.into());
        self
    }

    /// Stops at a time in s, or at an event.
    #[must_use]
    pub fn with_until(mut self, moment: impl Into<Moment>) -> Self {
        self.window.until = Some(moment.into());
        self
    }

    /// The name, which heads the sink's columns in `series.csv`. It has no dots, and no
    /// inserter, probe or other sink has it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn validate(&self, inserters: &[Inserter], events: &[Event]) -> Result<()> {
        self.region.validate()?;
        if let Some(inserter) = self.return_to {
            inserter
                .among(inserters)
                .map_err(|error| error.for_key("return_to"))?;
        }
        self.window.validate(events)
    }
}
