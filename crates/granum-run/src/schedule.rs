//! When a run pauses: for a row of the series, a list of contacts or a frame, or only to report progress.
//!
//! Pauses follow from the work done and never from the wall clock. They group the sums behind a
//! row's mean loads, and the rows must repeat bit for bit. A GPU steps past most of them.

use granum_engine::World;
use granum_io::SceneFile;
use granum_model::{Report, Scene};

/// Grains times steps between two reports of progress: a fraction of a second on a CPU.
const WORK_PER_PAUSE: f64 = 1e6;
/// A body, with its joints and contacts, takes about as long as this many grains.
const GRAINS_PER_BODY: f64 = 20.0;
/// The fewest and most steps between two reports.
const STEPS_PER_PAUSE: (f64, f64) = (4.0, 256.0);
/// A time within this share of the longest step counts as reached, since the clock rounds to its ticks.
const CLOCK_SLACK: f64 = 1e-5;
/// The coming frames of which a world is told.
const FRAMES_AHEAD: u32 = 32;

#[derive(Clone, Debug)]
pub(crate) struct Schedule {
    rows: Timer,
    contacts: Timer,
    frames: Timer,
    /// The recent mean, in s. Zero at first, which makes the first pause come after one step.
    step: f64,
    /// The largest of those means, in s.
    longest_step: f64,
}

/// What is to be written after a pause.
#[derive(Clone, Copy)]
pub(crate) struct Due {
    pub row: bool,
    pub contacts: bool,
    pub frame: bool,
}

impl Due {
    /// A row and a frame.
    pub const LAST_ROW: Self = Self {
        row: true,
        contacts: false,
        frame: true,
    };

    /// The other outputs, which a run adds as it stops.
    pub fn rest(self) -> Self {
        Self {
            row: !self.row,
            contacts: !self.contacts,
            frame: !self.frame,
        }
    }
}

granum_base::stored! {
    Timer { interval, next }
    Schedule { rows, contacts, frames, step, longest_step }
}

impl Schedule {
    pub fn new(file: &SceneFile) -> Self {
        Self {
            rows: Timer::new(file.series_interval()),
            contacts: Timer::new(file.contact_interval().unwrap_or(f64::INFINITY)),
            frames: Timer::new(file.frame_interval().unwrap_or(f64::INFINITY)),
            step: 0.0,
            longest_step: 0.0,
        }
    }

    /// The time of the next pause of a `world` of `scene`, in s.
    pub fn next_pause(&self, world: &dyn World, scene: &Scene) -> f64 {
        let (fewest, most) = STEPS_PER_PAUSE;
        let grains = world.mass_balance().present.grains;
        let work = grains as f64 + GRAINS_PER_BODY * scene.bodies().len() as f64;
        let steps = (WORK_PER_PAUSE / work).clamp(fewest, most);
        let due = self.rows.next.min(self.contacts.next).min(self.frames.next);
        due.min(world.time() + steps * self.step)
    }

    /// Lets a `world` of `file` step past its pauses, up to the time `until` in s, or to the next
    /// output that needs more of its backend than the grains.
    pub fn look_ahead(&self, world: &mut dyn World, file: &SceneFile, until: f64) {
        let has_bodies = !file.scene().bodies().is_empty();
        let mut until = until.min(self.contacts.next);
        if has_bodies || reads_backend(file.scene()) {
            until = until.min(self.rows.next);
        }
        let frames = match has_bodies || file.frame_contacts() || file.frame_wall_maps() {
            true => 0,
            false => FRAMES_AHEAD,
        };
        let readings = Vec::from_iter((0..frames).map(|skipped| self.frames.later(skipped)));
        world.look_ahead(until.min(self.frames.later(frames)), &readings);
    }

    /// The latest time that counts as reached at `now`.
    pub fn reached(&self, now: f64) -> f64 {
        now + CLOCK_SLACK * self.longest_step
    }

    /// Takes note of the steps that `world` has just made.
    pub fn enter(&mut self, world: &dyn World, report: &Report) -> Due {
        self.step = report.seconds() / report.steps().max(1) as f64;
        self.longest_step = self.longest_step.max(self.step);
        let reached = self.reached(world.time());
        // Output is due where a pause for it would fall, so that its step is known ahead.
        let pass = |timer: &mut Timer| world.has_reached(timer.next) && timer.pass(reached);
        Due {
            row: pass(&mut self.rows),
            contacts: pass(&mut self.contacts),
            frame: pass(&mut self.frames),
        }
    }
}

/// Whether a row needs sums or contacts that only the backend has.
fn reads_backend(scene: &Scene) -> bool {
    scene.probes().iter().any(|probe| !probe.has_table())
        || scene.walls().iter().any(|wall| wall.has_map())
        || scene.periodic().is_some_and(|cell| cell.is_controlled())
}

/// The multiples of an interval, in s.
#[derive(Clone, Debug)]
struct Timer {
    interval: f64,
    next: f64,
}

impl Timer {
    fn new(interval: f64) -> Self {
        Self {
            interval,
            next: interval,
        }
    }

    /// The multiple that comes so many after the next.
    fn later(&self, skipped: u32) -> f64 {
        if skipped == 0 {
            return self.next;
        }
        let skipped = f64::from(skipped);
        let multiple = ((self.next / self.interval).round() + skipped) * self.interval;
        // The count overflows for an absurdly short interval, and is NaN for an infinite one.
        multiple.min(self.next + (skipped + 1.0) * self.interval)
    }

    /// Whether a multiple has been reached since the last call.
    fn pass(&mut self, reached: f64) -> bool {
        let is_due = reached >= self.next;
        if is_due {
            let next = ((reached / self.interval).floor() + 1.0) * self.interval;
            // The count overflows for an absurdly short interval.
            self.next = next.min(reached + self.interval);
        }
        is_due
    }
}
