//! A motor during a run.

use granum_model::Motor;
use granum_model::setup::{NEVER, SLACK, TargetSegment, Timeline};

#[derive(Clone, Debug)]
pub(super) struct ActiveMotor {
    pub motor: Motor,
    /// The tick from which its times count.
    pub since: u64,
}

granum_base::stored! { ActiveMotor { motor, since } }

impl ActiveMotor {
    /// The segment of its target from now, and the tick at which it ends.
    pub fn segment(&self, timeline: &Timeline) -> (TargetSegment<'_>, u64) {
        let (target, elapsed) = (&self.motor.target, timeline.now - self.since);
        // A keyframe within the slack counts as passed, as everywhere on the timeline.
        let horizon = timeline.seconds(elapsed + SLACK);
        let passed_after = |lap: f64| {
            (target.keyframes).partition_point(|key| timeline.ticks(lap + key.0) <= elapsed + SLACK)
        };
        let lap = target.period().map_or(0.0, |period| {
            let lap = (horizon / period).floor() * period;
            // Rounding to ticks can put the end of that lap behind us too.
            if passed_after(lap) == target.keyframes.len() {
                lap + period
            } else {
                lap
            }
        });
        let passed = passed_after(lap);
        let end = target.keyframes.get(passed).map_or(NEVER, |next| {
            self.since.saturating_add(timeline.ticks(lap + next.0))
        });
        let time = timeline.seconds(elapsed) - lap;
        (TargetSegment::new(&self.motor, time, passed), end)
    }
}
