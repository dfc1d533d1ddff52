//! When a run pauses: for a row of the series, or only to report progress.
//!
//! Pauses follow from the work done and never from the wall clock. They group the sums behind a
//! row's mean loads, and the rows must repeat bit for bit.

use granum_model::Report;

/// Grains times steps between two reports of progress: a fraction of a second on a CPU.
const WORK_PER_PAUSE: f64 = 1e6;
/// The fewest and most steps between them. A pause makes the GPU wait for the host.
const STEPS_PER_PAUSE: (f64, f64) = (4.0, 256.0);
/// A time within this share of the longest step counts as reached, since the clock rounds to its ticks.
const CLOCK_SLACK: f64 = 1e-5;

#[derive(Debug)]
pub(crate) struct Schedule {
    /// Between rows, in s.
    interval: f64,
    /// The time of the next row, in s.
    row_time: f64,
    steps_per_pause: f64,
    /// The recent mean, in s. Zero at first, which makes the first pause come after one step.
    step: f64,
    /// The largest of those means, in s.
    longest_step: f64,
}

impl Schedule {
    pub fn new(interval: f64, grains: usize) -> Self {
        let (fewest, most) = STEPS_PER_PAUSE;
        Self {
            interval,
            row_time: interval,
            steps_per_pause: (WORK_PER_PAUSE / grains as f64).clamp(fewest, most),
            step: 0.0,
            longest_step: 0.0,
        }
    }

    /// The next pause of a world that is at the time `now`.
    pub fn next_pause(&self, now: f64) -> f64 {
        self.row_time.min(now + self.steps_per_pause * self.step)
    }

    /// Takes note of the steps that led to `now`, and tells whether a row is due.
    pub fn enter(&mut self, now: f64, report: &Report) -> bool {
        self.step = report.seconds() / report.steps().max(1) as f64;
        self.longest_step = self.longest_step.max(self.step);
        let reached = now + CLOCK_SLACK * self.longest_step;
        let is_due = reached >= self.row_time;
        if is_due {
            let next = ((reached / self.interval).floor() + 1.0) * self.interval;
            // The count of rows overflows for an absurdly short interval.
            self.row_time = next.min(reached + self.interval);
        }
        is_due
    }
}
