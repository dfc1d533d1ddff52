//! One step of one rank: the stages of `step/stages.rs`, with the exchanges between their kernels.

use granum_base::Result;
use granum_engine::{Profile, StepRecord};

use super::exchange::RankStep;
use super::halo::{count_copies, renew_ghosts, share_flights, sum_changes, sum_partials};
use super::rank_state::RankState;
use crate::download;
use crate::protocol::{Kernel, Phase};
use crate::state::DeviceState;
use crate::step::stages::launches_in;
use crate::step::{resume, take_snapshot};

/// Collective, together with the [`RankState::conclude`] that must follow it: makes a step, unless it
/// is time to pause. The wall loads and contact-updates of its record are those of this rank.
pub fn step(
    state: &mut DeviceState,
    rank: &mut RankState,
    profile: &mut Profile,
) -> Result<Vec<StepRecord>> {
    let (mut step, mut records) = (RankStep::new(state, rank, profile), Vec::new());
    step.state.uniforms.stepwise = 1;
    loop {
        let phase = step.state.status.phase();
        if matches!(phase, Phase::New | Phase::Ready) {
            step.state.uniforms.added_speed = step.rank.added_speed.take().unwrap_or(-1.0);
        }
        step.state.send_uniforms()?;
        run_kernels(&mut step, phase)?;
        step.dispatch(phase.control_kernel(), 1);
        step.flush();
        download::read_log(step.state, &mut records)?;
        resume(step.state)?;
        step.profile.readbacks += 1 + std::mem::take(&mut step.state.uncounted_readbacks);
        let is_between_passes = phase == Phase::Integrate && records.is_empty();
        if step.state.status.phase() == Phase::Ready && !is_between_passes {
            take_snapshot(step.state, step.stage, step.profile)?;
            return Ok(records);
        }
    }
}

/// What a rank must do after a kernel, before the next one runs.
enum Exchange {
    Ghosts,
    Flights,
    /// How many copies the shared grains have.
    Copies,
    /// What the warm start or a sweep has done to the shared grains and the machines.
    Changes,
    /// The sums that the line search needs.
    LineSearchSums,
}

fn exchange_after(kernel: Kernel) -> Option<Exchange> {
    use Kernel::*;
    match kernel {
        SizeSkins => Some(Exchange::Ghosts),
        PredictCollisions | ChooseCollisions | Collide => Some(Exchange::Flights),
        BuildContacts => Some(Exchange::Copies),
        // It follows the warm start and each sweep.
        PushBodies => Some(Exchange::Changes),
        AddCopies => Some(Exchange::LineSearchSums),
        _ => None,
    }
}

/// Runs all that comes before the phase's control kernel.
///
/// The sweeps repeat until the stopping rule holds. The host learns that from the next sweep, which
/// then does nothing, and so saves a readback in each.
fn run_kernels(step: &mut RankStep<'_>, phase: Phase) -> Result<()> {
    let launches = launches_in(phase);
    let has_line_search = step.state.buffers.capacity.features.jacobi;
    loop {
        for run in launches.split_inclusive(|launch| exchange_after(launch.kernel).is_some()) {
            step.launch(run)?;
            match run.last().and_then(|launch| exchange_after(launch.kernel)) {
                Some(Exchange::Ghosts) => renew_ghosts(step)?,
                Some(Exchange::Flights) => share_flights(step)?,
                Some(Exchange::Copies) => count_copies(step)?,
                Some(Exchange::Changes) if !sum_changes(step)? => return Ok(()),
                Some(Exchange::LineSearchSums) if !has_line_search => break,
                Some(Exchange::LineSearchSums) => sum_partials(step)?,
                Some(Exchange::Changes) | None => {}
            }
        }
        match phase {
            Phase::Sweep => continue,
            Phase::BuildContacts | Phase::Guard | Phase::Integrate => sum_partials(step)?,
            _ => {}
        }
        return Ok(());
    }
}
