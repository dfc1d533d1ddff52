//! What the host keeps of the measures that gather over a run. None of it acts on the motion.

mod arrivals;
mod field;
mod sampler;
mod tractions;
mod wall_profile;

use granum_base::Ranks;
use granum_model::setup::{NEVER, SLACK, Scales, Timeline};
use granum_model::{Moment, Passage, Probe, ProbeKind, Scene};

use crate::data::MeterLayout;
use crate::params::SAMPLE_STEPS;

pub(crate) use arrivals::Arrivals;
pub(crate) use sampler::{Sampler, Subject};
pub(crate) use tractions::TractionHistory;

#[derive(Clone, Debug)]
pub(crate) struct Measures {
    pub layout: MeterLayout,
    average_from: Option<Moment>,
    /// When the averages began, in s.
    pub since: Option<f64>,
    /// One for each profile and field.
    pub samplers: Vec<Sampler>,
    /// Per probe, the number of its spectrum, if it counts impacts.
    pub spectra: Vec<Option<usize>>,
    /// One for each wall.
    pub tractions: Vec<TractionHistory>,
    /// In ticks: the length of a window of the peaks, and the end of the present one.
    peak_window: u64,
    next_peak: u64,
    /// The time over which impulses have acted in that window.
    pub peak_span: f64,
    pub arrivals: Arrivals,
    /// Those that the program has yet to take.
    pub passages: Vec<Passage>,
}

impl Measures {
    pub fn new(scene: &Scene, scales: &Scales, layout: MeterLayout, timeline: &Timeline) -> Self {
        let ticks = |set: Option<f64>| {
            timeline
                .ticks(set.unwrap_or(SAMPLE_STEPS * scales.rest_step))
                .max(1)
        };
        let probes = scene.probes().iter().enumerate();
        let sampler =
            |(number, probe): (_, &Probe)| Sampler::of(scene, number, ticks(probe.interval));
        let mut numbers = 0..;
        let spectrum = |probe: &Probe| match probe.target {
            ProbeKind::Impacts(_) => numbers.next(),
            _ => None,
        };
        let peak_window = ticks(scene.averaging.peak_window);
        Self {
            average_from: scene.averaging.from,
            since: scene.averaging.from.is_none().then_some(0.0),
            samplers: probes.filter_map(sampler).collect(),
            spectra: scene.probes().iter().map(spectrum).collect(),
            tractions: (layout
                .triangles
                .iter()
                .map(|own| TractionHistory::new(own.len())))
            .collect(),
            peak_window,
            next_peak: peak_window,
            peak_span: 0.0,
            arrivals: Arrivals::new(layout.crossings_per_grain > 0),
            passages: Vec::new(),
            layout,
        }
    }

    /// Whether a checkpoint has anything to hold of them.
    pub fn are_used(&self) -> bool {
        self.layout.sums() + self.layout.crossings_per_grain + self.samplers.len() > 0
            || self.average_from.is_some()
    }

    /// The tick from which something is to be measured, after whichever step ends then or next.
    pub fn due(&self, timeline: &Timeline) -> u64 {
        if let Some(start) = self.average_from.filter(|_| self.since.is_none()) {
            return timeline.ticks_of(start).saturating_sub(SLACK);
        }
        let samples = self.samplers.iter().map(Sampler::due);
        samples.fold(self.peak_due(), u64::min)
    }

    pub fn peak_due(&self) -> u64 {
        match self.layout.mapped_triangles() {
            0 => NEVER,
            _ => self.next_peak,
        }
    }

    /// Begins a window of the peaks at the tick `now`.
    pub fn begin_window(&mut self, now: u64) {
        (self.next_peak, self.peak_span) = (now.saturating_add(self.peak_window), 0.0);
    }

    /// Begins the averages now.
    pub fn begin(&mut self, timeline: &Timeline) {
        self.since = Some(timeline.seconds(timeline.now));
        self.begin_window(timeline.now);
        (self.samplers.iter_mut()).for_each(|sampler| _ = sampler.pass(timeline.now));
    }

    /// Collective: a copy that holds the samples of all ranks.
    pub fn of_all(&self, ranks: &Ranks) -> Self {
        let mut all = self.clone();
        (all.samplers.iter_mut()).for_each(|sampler| ranks.sum_each(&mut sampler.sums));
        all
    }
}

// The order is part of the checkpoint format.
granum_base::carried!(Measures {
    values: since, next_peak, peak_span;
    parts: samplers, tractions, arrivals;
    rebuilt: layout, average_from, spectra, peak_window, passages;
});
