//! One timed run of the `settle` scene.

use std::time::Instant;

use granum_model::engine::Profile;
use granum_model::{Report, Result, Scene};
use granum_run::settle::DURATION;

use crate::backend::Profiled;

/// The wall force is averaged over this final stretch, in s.
const FORCE_WINDOW: f64 = 0.1;

pub(super) struct Measurement {
    /// Wall time of the steps alone, in s.
    pub seconds: f64,
    pub whole: Report,
    /// Of the final stretch, or of the last step.
    ending: Report,
    /// Of the steps alone.
    pub profile: Profile,
}

/// Runs the whole scene, or only its first `steps`.
pub(super) fn measure(world: &mut dyn Profiled, steps: Option<u64>) -> Result<Measurement> {
    let before = world.profile().clone();
    let start = Instant::now();
    let (mut whole, mut ending) = (Report::default(), Report::default());
    match steps {
        Some(steps) => {
            for _ in 0..steps {
                ending = world.step()?;
                whole.merge(&ending);
            }
        }
        None => {
            for pause in [DURATION - FORCE_WINDOW, DURATION] {
                ending = world.advance_toward(DURATION, pause)?;
                whole.merge(&ending);
            }
        }
    }
    let seconds = start.elapsed().as_secs_f64();
    let mut profile = world.profile().clone();
    profile.dispatches -= before.dispatches;
    profile.readbacks -= before.readbacks;
    Ok(Measurement {
        seconds,
        whole,
        ending,
        profile,
    })
}

impl Measurement {
    /// The force on all walls along gravity at the end, over the weight of the grains.
    pub fn support(&self, scene: &Scene) -> f64 {
        let mass: f64 = scene.grains().iter().map(|grain| scene.mass(grain)).sum();
        let walls = scene.walls().iter().filter_map(|w| scene.wall_id(w.name()));
        let along = walls.map(|wall| self.ending.wall_load(wall).force.dot(scene.gravity()));
        along.sum::<f64>() / (mass * scene.gravity().length_squared())
    }
}
