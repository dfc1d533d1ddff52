//! An inserter during a run: what it owes, when its next batch is due, and where that goes.

use std::collections::VecDeque;

use glam::DVec3;
use granum_base::{Units, random};
use granum_geometry::{BoundedRegion, Pose, sphere_volume};
use granum_model::setup::{NEVER, Scales, Timeline};
use granum_model::{Amount, Clump, Grain, Inserter, Packing, ResolvedSpec, Scene};

use super::entries::GrainEntry;
use super::table::GrainTable;

/// Batches are at most this many time scales apart: the time in which a grain falls its diameter.
const LONGEST_PERIOD: f64 = 16.0;
/// A batch has at most this share of the region's volume, which random tries cannot exceed.
const DENSEST: f64 = 0.35;
/// The most grains of a batch, which bounds its memory.
const LARGEST_BATCH: usize = 1 << 20;
/// The places that a grain tries in one batch.
const TRIES: u64 = 64;
/// A batch ends when this many grains in a row have found no place.
const MISSES: u32 = 16;
/// A backlog that outlasts this many batches is a shortfall. So is one larger than the batch that
/// went in, and than this many grains.
const PATIENCE: u32 = 8;

/// A grain that waits for a place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    /// If it has been in the run before.
    pub id: Option<u32>,
    pub entry: GrainEntry,
}

#[derive(Clone, Debug)]
pub(crate) struct InserterState {
    pub settings: Inserter,
    spec: ResolvedSpec,
    seed: u64,
    /// Whether a sink returns grains to it.
    takes_returns: bool,
    /// Between batches, in ticks.
    period: u64,
    next_batch: u64,
    batches: u64,
    /// The grains of its own that it has made, and their mass in kg.
    drawn: (u64, f64),
    /// Returned grains that no batch has had room for, and their mass in kg.
    queue: (VecDeque<u32>, f64),
    /// The batch in hand, the largest first; between batches, what found no place.
    pub waiting: Vec<Candidate>,
    /// The batches in a row that have left a backlog.
    late: u32,
    /// Whether its window has ended.
    is_closed: bool,
    /// The largest lasting backlog since the last report, in kg.
    pub shortfall: f64,
    /// When that began, in s.
    pub behind_since: f64,
}

impl InserterState {
    pub fn new(scene: &Scene, number: usize, scales: &Scales, timeline: &Timeline) -> Self {
        let (inserter, spec) = (&scene.inserters()[number], &scales.specs[number]);
        let clearing = clearing_time(&spec.region, inserter.spec.velocity, scene.gravity());
        let returns = scene.sinks().iter().filter_map(|sink| sink.return_to);
        Self {
            settings: inserter.clone(),
            spec: spec.clone(),
            seed: random::bits(inserter.spec.seed, number as u64),
            takes_returns: returns.into_iter().any(|id| id.index() == number),
            period: timeline
                .ticks((clearing / 2.0).min(LONGEST_PERIOD * scales.time_scale))
                .max(1),
            next_batch: 0,
            batches: 0,
            drawn: (0, 0.0),
            queue: (VecDeque::new(), 0.0),
            waiting: Vec::new(),
            late: 0,
            is_closed: false,
            shortfall: 0.0,
            behind_since: 0.0,
        }
    }

    /// Where it puts grains, in `units`.
    pub fn region(&self, units: &Units) -> BoundedRegion {
        self.spec.region.in_units(units)
    }

    /// The tick from which a batch is due.
    pub fn due(&self, timeline: &Timeline) -> u64 {
        let span = timeline.span(self.settings.window);
        let [has_begun, has_ended] = [span.start, span.stop].map(|tick| timeline.reached(tick));
        match (self.is_closed, has_begun, has_ended) {
            (false, _, true) => 0,
            (false, true, false) => self.next_batch,
            _ => NEVER,
        }
    }

    /// Whether it will bring no more grains of its own.
    pub fn is_spent(&self) -> bool {
        self.is_closed || !self.has_more() && self.waiting.iter().all(|c| c.id.is_some())
    }

    /// Whether it has brought its total, or reached its end.
    pub fn is_finished(&self) -> bool {
        self.is_closed || self.settings.total.is_some() && self.is_spent()
    }

    fn next_radius(&self) -> f64 {
        self.spec.sizes.radius(self.seed, self.drawn.0)
    }

    /// The share of `amount` that is used up halfway through the next grain. Bringing that grain
    /// while this is at most 1 comes nearest to the amount.
    fn used(&self, amount: Amount) -> f64 {
        let next_mass = || self.spec.density * sphere_volume(self.next_radius());
        match amount {
            Amount::Count(count) => (self.drawn.0 as f64 + 0.5) / count,
            Amount::Mass(mass) => (self.drawn.1 + next_mass() / 2.0) / mass,
        }
    }

    fn has_more(&self) -> bool {
        let Inserter { rate, total, .. } = self.settings;
        total.map_or(rate.is_some(), |total| self.used(total) <= 1.0)
    }

    /// The seconds of its rate that it should have brought. Leading by half a period keeps it
    /// on time on average.
    fn owed_seconds(&self, timeline: &Timeline) -> f64 {
        let (window, span) = (self.settings.window, timeline.span(self.settings.window));
        let led = timeline.elapsed(window).saturating_add(self.period / 2);
        timeline.seconds(led.min(span.stop.saturating_sub(span.start)))
    }

    fn owes(&self, seconds: f64) -> bool {
        let is_due = |rate| self.used(rate) <= seconds;
        seconds > 0.0 && self.has_more() && self.settings.rate.is_none_or(is_due)
    }

    /// Fills `waiting` with the batch that is due: what waits already, returned grains, then new.
    pub fn gather(&mut self, mut returned: Vec<u32>, table: &GrainTable, timeline: &Timeline) {
        let span = timeline.span(self.settings.window);
        if span.stop <= span.start {
            return;
        }
        returned.sort_unstable();
        let entry_of = |id: u32| table.entries.entry(id);
        let masses = returned.iter().map(|&id| table.mass(&entry_of(id)));
        self.queue.1 += masses.sum::<f64>();
        self.queue.0.extend(returned);
        let seconds = self.owed_seconds(timeline);
        let volumes = self.waiting.iter().map(|c| sphere_volume(c.entry.radius));
        let mut volume: f64 = volumes.sum();
        while volume < DENSEST * self.spec.region.volume() && self.waiting.len() < LARGEST_BATCH {
            let candidate = if let Some(id) = self.queue.0.pop_front() {
                let (id, entry) = (Some(id), entry_of(id));
                self.queue.1 -= table.mass(&entry);
                Candidate { id, entry }
            } else if self.owes(seconds) {
                let entry =
                    GrainEntry::from(&self.settings.spec.grain(DVec3::ZERO, self.next_radius()));
                self.drawn = (self.drawn.0 + 1, self.drawn.1 + table.mass(&entry));
                Candidate { id: None, entry }
            } else {
                break;
            };
            volume += sphere_volume(candidate.entry.radius);
            self.waiting.push(candidate);
        }
        self.waiting
            .sort_by(|a, b| b.entry.radius.total_cmp(&a.entry.radius));
    }

    /// The grains that wait, at the origin and unturned.
    pub fn batch(&self) -> impl Iterator<Item = Grain> + Clone {
        self.waiting.iter().map(|c| c.entry.grain(DVec3::ZERO))
    }

    /// For each of `waiting`, its place in internal units if it finds one.
    pub fn place(
        &self,
        packing: &mut Packing,
        clumps: &[Clump],
        units: &Units,
    ) -> Vec<Option<Pose>> {
        let mut members = Vec::new();
        let (batch, mut misses) = (random::bits(self.seed, self.batches), 0);
        let place = |(grain, number): (Grain, u64)| {
            if misses == MISSES {
                return None;
            }
            let stream = random::bits(batch, number);
            let grain = grain.turned_at_random(stream);
            members.clear();
            members.extend(
                (grain.members(clumps)).map(|(arm, r)| (arm / units.length, r / units.length)),
            );
            let center = packing.scatter(&members, stream, TRIES);
            misses = if center.is_some() { 0 } else { misses + 1 };
            Some(Pose::new(center?, grain.orientation()))
        };
        self.batch().zip(0..).map(place).collect()
    }

    /// The waiting grains that have one of these `places`, each with its place.
    pub fn placed(&self, places: &[Option<Pose>]) -> impl Iterator<Item = (Candidate, Pose)> {
        (self.waiting.iter().zip(places)).filter_map(|(&grain, &place)| Some((grain, place?)))
    }

    /// Ends a batch of which those with `places` have gone in, and plans the next.
    pub fn finish(&mut self, places: &[Option<Pose>], table: &GrainTable, timeline: &Timeline) {
        let mut unplaced = places.iter().map(Option::is_none);
        self.waiting.retain(|_| unplaced.next().unwrap_or(true));
        self.batches += 1;
        let span = timeline.span(self.settings.window);
        self.is_closed = timeline.reached(span.stop);

        let seconds = self.owed_seconds(timeline);
        let is_behind = self.owes(seconds) || !self.waiting.is_empty() || !self.queue.0.is_empty();
        // With a total and no rate there is no schedule to fall behind, as long as grains go in.
        let is_filling = self.settings.rate.is_none()
            && self.owes(seconds)
            && places.iter().any(Option::is_some);
        self.late = u32::from(is_behind && !is_filling) * self.late.saturating_add(1);
        let backlog = self.backlog(seconds, table);
        let placed = places.iter().flatten().count().max(PATIENCE as usize) as f64;
        let is_swamped = self.settings.rate.is_some()
            && backlog > placed * self.spec.density * self.spec.sizes.mean_volume;
        if self.late > PATIENCE || is_behind && (self.is_closed || is_swamped) {
            if self.shortfall == 0.0 {
                self.behind_since = timeline.seconds(timeline.now);
            }
            self.shortfall = self.shortfall.max(backlog);
        }

        let next_grain = match self.settings.rate {
            _ if is_behind || self.takes_returns => 0,
            Some(rate) if self.has_more() => {
                span.start.saturating_add(timeline.ticks(self.used(rate)))
            }
            _ => NEVER,
        };
        self.next_batch = next_grain.max(timeline.now.saturating_add(self.period));
    }

    /// The mass by which it is behind, in kg.
    fn backlog(&self, seconds: f64, table: &GrainTable) -> f64 {
        let mean = self.spec.density * self.spec.sizes.mean_volume;
        let left = |amount: Amount, times: f64| match amount {
            Amount::Count(count) => (count * times - self.drawn.0 as f64) * mean,
            Amount::Mass(mass) => mass * times - self.drawn.1,
        };
        let Inserter { rate, total, .. } = self.settings;
        let by_rate = rate.map(|rate| left(rate, seconds));
        let undrawn = (by_rate.into_iter()).chain(total.map(|total| left(total, 1.0)));
        let waiting: f64 = self.waiting.iter().map(|c| table.mass(&c.entry)).sum();
        undrawn.reduce(f64::min).unwrap_or(0.0).max(0.0) + waiting + self.queue.1
    }

    /// The ids of the returned grains that it has yet to place.
    pub fn returning(&self) -> impl Iterator<Item = u32> {
        let in_hand = self.waiting.iter().filter_map(|candidate| candidate.id);
        in_hand.chain(self.queue.0.iter().copied())
    }

    /// Whether what a checkpoint restored fits `table`.
    pub fn is_sound(&self, table: &GrainTable) -> bool {
        self.batches.max(self.drawn.0) < u64::MAX / 2
            && self.waiting.iter().all(|c| table.could_hold(&c.entry))
            && self.returning().all(|id| table.can_return(id))
    }
}

/// The seconds in which a new grain crosses the region; infinite if nothing moves it.
fn clearing_time(region: &BoundedRegion, velocity: DVec3, gravity: DVec3) -> f64 {
    let throw = |along| region.depth(along) / velocity.length();
    let fall = |down| (2.0 * region.depth(down) / gravity.length()).sqrt();
    let thrown = velocity.try_normalize().map(throw);
    let times = thrown.into_iter().chain(gravity.try_normalize().map(fall));
    times.fold(f64::INFINITY, f64::min)
}

granum_base::stored! { Candidate { id, entry } }
granum_base::carried!(InserterState {
    values: next_batch, batches, drawn, queue, waiting, late, is_closed, shortfall;
    rebuilt: behind_since, settings, spec, seed, takes_returns, period;
});
