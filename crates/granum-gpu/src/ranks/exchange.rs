//! Runs a rank's kernels, and exchanges what they leave with the other ranks.

use std::ops::Range;

use granum_base::{Halo, Result};
use granum_engine::params::GPU_TILE;
use granum_engine::{Profile, ProfileLevel, Stage};

use super::rank_state::{MAXIMA, RankState, Vote};
use crate::device::decode_first;
use crate::protocol::structs::StepPlan;
use crate::protocol::{Array, Kernel, Launch, SmallBuffer, Status, Tally};
use crate::state::DeviceState;
use crate::step::{run_watched, submit};

/// One rank during one step.
pub struct RankStep<'a> {
    pub state: &'a mut DeviceState,
    pub rank: &'a mut RankState,
    pub profile: &'a mut Profile,
    /// While the step is watched, the stage of the last kernel.
    pub stage: Option<Stage>,
    /// Submitted together before the next readback. What the host writes meanwhile lands before it.
    queued: Vec<Work>,
}

enum Work {
    Indirect(Launch),
    /// A kernel, and its workgroups.
    Direct(Kernel, u32),
}

/// What an exchange has fetched from the device.
pub struct Fetched<const N: usize> {
    pub status: Status,
    pub plan: StepPlan,
    /// The bytes of each range that was asked for.
    pub arrays: [Vec<u8>; N],
}

impl<'a> RankStep<'a> {
    pub fn new(
        state: &'a mut DeviceState,
        rank: &'a mut RankState,
        profile: &'a mut Profile,
    ) -> Self {
        Self {
            state,
            rank,
            profile,
            stage: None,
            queued: Vec::new(),
        }
    }

    pub fn launch(&mut self, launches: &[Launch]) -> Result<()> {
        if self.profile.level == ProfileLevel::Counts {
            (self.queued).extend(launches.iter().copied().map(Work::Indirect));
            return Ok(());
        }
        self.flush();
        run_watched(self.state, launches, &mut self.stage, self.profile)
    }

    /// Runs a kernel with a thread for each of `count` things.
    pub fn dispatch(&mut self, kernel: Kernel, count: u32) {
        if count > 0 {
            (self.queued).push(Work::Direct(kernel, count.div_ceil(GPU_TILE)));
        }
    }

    pub fn flush(&mut self) {
        submit(self.state, |recorder| {
            for work in self.queued.drain(..) {
                match work {
                    Work::Indirect(launch) => recorder.launch(launch),
                    Work::Direct(kernel, groups) => recorder.dispatch(kernel, groups),
                }
            }
        });
    }

    /// Collective: fetches what is `wanted` in one readback, and pools the tally. `combine` may then
    /// run further collectives, but must leave the device alone.
    pub fn exchange<const N: usize, T>(
        &mut self,
        wanted: [(Array, Range<u64>); N],
        combine: impl FnOnce(&mut Halo, &Fetched<N>) -> T,
    ) -> Result<T> {
        let fetched = self.fetch(wanted)?;
        let Fetched { status, plan, .. } = &fetched;
        let [phase, swept] = [Tally::Phase, Tally::Swept].map(|word| status.get(word));
        let pooled = self.rank.vote(Ok(Vote {
            progress: [phase, swept, plan.step.to_bits()],
            maxima: MAXIMA.map(|word| status.get(word)),
            loaded: status.get(Tally::Loaded),
            ..Vote::default()
        }))?;
        let result = combine(&mut self.rank.halo, &fetched);

        let mut status = fetched.status;
        for (word, value) in MAXIMA.into_iter().zip(pooled.maxima) {
            status.set(word, value);
        }
        status.set(Tally::Loaded, pooled.loaded);
        (self.state.buffers).write_small(SmallBuffer::Tally, &status.0);
        Ok(result)
    }

    /// One word of the tally, once all that is queued has run.
    pub fn read(&mut self, word: Tally) -> Result<u32> {
        self.fetch([]).map(|fetched| fetched.status.get(word))
    }

    fn fetch<const N: usize>(&mut self, wanted: [(Array, Range<u64>); N]) -> Result<Fetched<N>> {
        self.flush();
        let buffers = &self.state.buffers;
        let small = [
            (SmallBuffer::Tally, Status::BYTES),
            (SmallBuffer::Plan, size_of::<StepPlan>()),
        ];
        let mut parts = Vec::from(small.map(|(name, size)| (buffers.small(name), 0..size as u64)));
        for (array, range) in &wanted {
            parts.extend(buffers.spans(*array, range));
        }
        let bytes = buffers.device.download(&parts)?;
        self.profile.readbacks += 1;
        self.profile.exchanged_bytes += bytes.len() as u64;

        let mut rest = &bytes[..];
        let mut next = |size: usize| rest.split_off(..size).unwrap_or_default();
        Ok(Fetched {
            status: Status::decode(next(Status::BYTES)),
            plan: decode_first(next(size_of::<StepPlan>())),
            arrays: wanted.map(|(array, range)| {
                next(((range.end - range.start) * array.stride()) as usize).to_vec()
            }),
        })
    }
}
