//! When things happen: at a time, or once the grains have reached some state.

use granum_base::checks::{require, require_positive, require_seconds};
use granum_base::{EventId, InserterId, Result, SinkId, Stored, stored};

/// When something starts or ends. A number of seconds and an [`EventId`] both convert into it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Moment {
    /// A time in s. A step ends exactly on it.
    Time(f64),
    /// When this event fires.
    Event(EventId),
}

impl Moment {
    /// `key` names it in an error.
    pub(crate) fn validate(self, key: &'static str, events: &[Event]) -> Result<()> {
        match self {
            Self::Time(seconds) => require_seconds(key, seconds),
            Self::Event(id) => id.among(events).map(drop).map_err(|e| e.for_key(key)),
        }
    }
}

impl From<f64> for Moment {
    fn from(seconds: f64) -> Self {
        Self::Time(seconds)
    }
}

impl From<EventId> for Moment {
    fn from(event: EventId) -> Self {
        Self::Event(event)
    }
}

/// When something exists or acts: by default from time 0, for ever.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[doc(hidden)]
pub struct TimeWindow {
    pub from: Option<Moment>,
    pub until: Option<Moment>,
}

impl TimeWindow {
    pub fn validate(&self, events: &[Event]) -> Result<()> {
        for (key, moment) in [("from", self.from), ("until", self.until)] {
            moment.map_or(Ok(()), |moment| moment.validate(key, events))?;
        }
        if let (Some(Moment::Time(from)), Some(Moment::Time(until))) = (self.from, self.until) {
            let rule = format!("later than from, {from:?}");
            let help = "give the start as from and the end as until";
            require("until", until, until > from, &rule, help)?;
        }
        Ok(())
    }
}

/// What makes an [`Event`] fire.
///
/// The state of the grains is looked at every √(R/g) seconds, for the mean radius R, and more
/// often in a fast scene. So an event that waits for a state fires up to that much later.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct When(pub(crate) Condition);

#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum Condition {
    Time(f64),
    AtRest { seconds: f64, speed: Option<f64> },
    Finished(InserterId),
    Removed(SinkId, f64),
    GrainsLeft(usize),
}

impl When {
    /// The clock has reached this time in s.
    pub fn time(seconds: f64) -> Self {
        Self(Condition::Time(seconds))
    }

    /// For this many seconds there have been free grains, none new and none faster than a tenth
    /// of √(gR), for the mean radius R. The wait is never so short that a grain could not fall.
    /// Bodies must be as slow, and in a scene of bodies alone no grains are needed.
    pub fn at_rest(seconds: f64) -> Self {
        Self(Condition::AtRest {
            seconds,
            speed: None,
        })
    }

    /// As [`at_rest`](Self::at_rest), with a speed of your own in m/s.
    pub fn slower_than(speed: f64, seconds: f64) -> Self {
        Self(Condition::AtRest {
            seconds,
            speed: Some(speed),
        })
    }

    /// The inserter has brought its total, or reached its `until`.
    pub fn finished(inserter: InserterId) -> Self {
        Self(Condition::Finished(inserter))
    }

    /// The sink has removed at least this mass in kg.
    pub fn removed(sink: SinkId, mass: f64) -> Self {
        Self(Condition::Removed(sink, mass))
    }

    /// At most this many free grains are left. A scene that inserters are still to fill does not
    /// count until it has held more.
    pub fn grains_left(count: usize) -> Self {
        Self(Condition::GrainsLeft(count))
    }
}

/// Something that happens once, and by which walls, motions, inserters and sinks start and stop.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    name: String,
    pub(crate) condition: Condition,
    pub(crate) after: Option<EventId>,
    pub(crate) delay: f64,
}

impl Event {
    /// An event. Its name is its own among events and has no dots.
    pub fn new(name: impl Into<String>, when: When) -> Self {
        Self {
            name: name.into(),
            condition: when.0,
            after: None,
            delay: 0.0,
        }
    }

    /// Watches for the condition only once this other event has fired.
    #[must_use]
    pub fn with_after(mut self, event: EventId) -> Self {
        self.after = Some(event);
        self
    }

    /// Fires this many seconds after the condition is met.
    #[must_use]
    pub fn with_delay(mut self, seconds: f64) -> Self {
        self.delay = seconds;
        self
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The lists are those of the scene. Only their lengths matter.
    pub(crate) fn validate<I, S>(
        &self,
        events: &[Self],
        inserters: &[I],
        sinks: &[S],
    ) -> Result<()> {
        require_seconds("delay", self.delay)?;
        if let Some(after) = self.after {
            after.among(events).map_err(|e| e.for_key("after"))?;
        }
        match self.condition {
            Condition::Time(seconds) => require_seconds("time", seconds),
            Condition::AtRest { seconds, speed } => {
                require_seconds("at_rest", seconds)?;
                speed.map_or(Ok(()), |speed| {
                    require_positive("speed", speed, "give it in m/s")
                })
            }
            Condition::Finished(inserter) => inserter.among(inserters).map(drop),
            Condition::Removed(sink, mass) => {
                sink.among(sinks)?;
                require_positive("mass", mass, "give it in kg")
            }
            Condition::GrainsLeft(_) => Ok(()),
        }
    }
}

// This is part of the checkpoint format.
stored! { TimeWindow { from, until } }

impl Stored for Moment {
    fn put(&self, out: &mut impl granum_base::Output) {
        match *self {
            Self::Time(seconds) => (false, seconds).put(out),
            Self::Event(event) => (true, event).put(out),
        }
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        match bool::get(input)? {
            false => f64::get(input).map(Self::Time),
            true => EventId::get(input).map(Self::Event),
        }
    }
}
