//! A run's progress: a bar on a terminal, and a line now and then in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::console::{self, brief};

/// The positions of the bar.
const LENGTH: u64 = 1_000_000;
const LOG_INTERVAL: Duration = Duration::from_secs(10);
const TEMPLATE: &str = "{bar:24} {percent:>3}%  {eta} left  {wide_msg}";

pub(crate) struct Progress {
    bar: ProgressBar,
    device: String,
    /// Where this part of the run starts and ends, in s.
    start: f64,
    duration: f64,
    last_line: Instant,
}

impl Progress {
    pub fn new(device: String, start: f64, duration: f64) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE);
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = match crate::ranks::current().is_first() {
            true => ProgressBar::new(LENGTH),
            false => ProgressBar::hidden(),
        };
        Self {
            bar: bar.with_style(style),
            device,
            start,
            duration,
            last_line: Instant::now(),
        }
    }

    /// Shows that the simulated `time`, in s, is reached.
    pub fn show(&mut self, time: f64) {
        let share = (time - self.start) / (self.duration - self.start);
        let state = format!("t = {} s on {}", brief(time), self.device);
        self.bar.set_position((share * LENGTH as f64) as u64);
        if !self.bar.is_hidden() {
            self.bar.set_message(state);
        } else if self.last_line.elapsed() >= LOG_INTERVAL {
            self.last_line = Instant::now();
            let left = HumanDuration(self.bar.eta());
            console::say(format_args!("{:3.0}%  {left} left  {state}", 100.0 * share));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
