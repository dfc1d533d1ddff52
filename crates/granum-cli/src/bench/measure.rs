//! One run of a benchmark, with its work counted.

use granum_engine::Profile;
use granum_model::{Report, Result};

use super::cases::{CaseFigures, Plan};
use crate::backend::Profiled;

pub(super) struct Measurement {
    /// Wall time of the steps alone, in s.
    pub seconds: f64,
    pub whole: Report,
    pub verdict: CaseFigures,
    /// Of the steps, and of the downloads that judge them.
    pub profile: Profile,
}

pub(super) fn measure(world: &mut dyn Profiled, plan: &Plan) -> Result<Measurement> {
    let before = world.profile().clone();
    let trial = plan.run(world)?;
    let mut profile = world.profile().clone();
    profile.dispatches -= before.dispatches;
    profile.readbacks -= before.readbacks;
    let ranks = plan.scene.ranks();
    profile.contact_updates = ranks.sum(profile.contact_updates);
    profile.sweep_bytes = ranks.sum(profile.sweep_bytes);
    profile.peak_bytes = ranks.fold(profile.peak_bytes, |a, b| a + b);
    Ok(Measurement {
        seconds: trial.seconds,
        whole: trial.report,
        verdict: trial.verdict,
        profile,
    })
}
