//! When a profile or field is sampled, and the sums of its samples.

use granum_model::{ProbeKind, Scene};

use super::field::Grid;
use super::wall_profile::WallProfile;

/// The golden ratio's fraction of 2⁶⁴. Its multiples spread evenly, and follow no period.
const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// There is one sample in each interval, at a share of it that varies. Evenly spaced samples could
/// meet a shaken bed at the same phase each time.
#[derive(Clone, Debug)]
pub(crate) struct Sampler {
    /// The number of its probe.
    pub probe: usize,
    pub subject: Subject,
    /// In ticks.
    interval: u64,
    /// The number of the interval whose sample comes next.
    next: u64,
    /// The intervals that the samples so far stand for.
    pub weight: f64,
    /// Of this rank's grains. The subject says what they are.
    pub sums: Vec<f64>,
}

#[derive(Clone, Debug)]
pub(crate) enum Subject {
    Grains(Grid),
    Wall(WallProfile),
}

impl Sampler {
    /// None unless the `probe` of this number is a profile or field.
    pub fn of(scene: &Scene, probe: usize, interval: u64) -> Option<Self> {
        let subject = match scene.probes()[probe].target {
            ProbeKind::WallProfile(line, wall) => {
                let shape = scene.walls()[wall.index()].shape();
                Subject::Wall(WallProfile::new(line, wall, shape))
            }
            _ => Subject::Grains(Grid::of(&scene.probes()[probe])?),
        };
        let sums = match &subject {
            Subject::Grains(grid) => grid.sums(),
            Subject::Wall(profile) => profile.sums(),
        };
        Some(Self {
            probe,
            subject,
            interval,
            next: 0,
            weight: 0.0,
            sums: vec![0.0; sums],
        })
    }

    /// The tick of the next sample.
    pub fn due(&self) -> u64 {
        let share = u128::from(self.next.wrapping_add(1).wrapping_mul(GOLDEN));
        let within = ((share * u128::from(self.interval)) >> 64) as u64;
        (self.next.saturating_mul(self.interval)).saturating_add(within.max(1))
    }

    /// Moves on past the tick `now`, and returns how many samples were due.
    pub fn pass(&mut self, now: u64) -> f64 {
        let before = self.next;
        self.next = self.next.max((now / self.interval).saturating_sub(1));
        while self.due() <= now {
            self.next += 1;
        }
        (self.next - before) as f64
    }
}

granum_base::carried!(Sampler {
    values: next, weight;
    lists: sums;
    rebuilt: probe, subject, interval;
});
