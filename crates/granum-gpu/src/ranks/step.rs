//! One step of one rank: the phases of `schedule.rs`, with the meetings between their kernels.

use granum_base::Result;
use granum_engine::params::GPU_TILE;
use granum_engine::{Profile, ProfileLevel, Stage, StepRecord};

use super::Peers;
use crate::machine::Machine;
use crate::protocol::Phase;
use crate::schedule::{Block, Launch, block_for};

pub struct Step<'a> {
    pub machine: &'a mut Machine,
    pub peers: &'a mut Peers,
    pub profile: &'a mut Profile,
    /// While the step is watched, that of the last kernel.
    stage: Option<Stage>,
    /// Submitted together before the next readback. What the host writes meanwhile lands before it.
    queued: Vec<Work>,
}

enum Work {
    Kernels(Phase, &'static [Launch]),
    /// A kernel, and its workgroups.
    Direct(&'static str, u32),
}

impl Peers {
    /// Collective, together with the `conclude` that must follow it: makes a step, unless it is time
    /// to pause. The wall loads and contact-updates of its record are those of this rank.
    pub fn step(
        &mut self,
        machine: &mut Machine,
        profile: &mut Profile,
    ) -> Result<Vec<StepRecord>> {
        let mut step = Step {
            machine,
            peers: self,
            profile,
            stage: None,
            queued: Vec::new(),
        };
        let mut records = Vec::new();
        loop {
            let phase = step.machine.status.phase();
            step.run_phase(phase)?;
            step.dispatch(block_for(phase).control, 1);
            step.flush();
            step.machine.read(&mut records)?;
            step.profile.readbacks += 1;
            step.machine.go_on()?;
            let is_between_passes = phase == Phase::Commit && records.is_empty();
            if step.machine.status.phase() == Phase::Ready && !is_between_passes {
                step.machine.leave(step.stage, step.profile)?;
                return Ok(records);
            }
        }
    }
}

impl Step<'_> {
    /// All that comes before the phase's control kernel.
    fn run_phase(&mut self, phase: Phase) -> Result<()> {
        let block = block_for(phase);
        if block.phase == Phase::Ready {
            self.machine.uniforms.added_speed = self.peers.added_speed.take().unwrap_or(-1.0);
        }
        self.machine.send_params()?;
        match phase {
            Phase::New | Phase::Ready | Phase::AwaitPairs | Phase::AwaitGhosts | Phase::Failed => {}
            Phase::Measure => {
                let (sizing, rest) = split_after(block.kernels, "size_envelopes");
                self.launch(block, sizing)?;
                self.trade()?;
                self.launch(block, rest)?;
            }
            Phase::Sort => {
                self.launch(block, block.kernels)?;
                self.dispatch("find_seats", self.machine.uniforms.present);
            }
            Phase::Count | Phase::List | Phase::Launch => self.launch(block, block.kernels)?,
            Phase::Impact => {
                for kernel in block.kernels.chunks(1) {
                    self.launch(block, kernel)?;
                    self.share_flights()?;
                }
            }
            Phase::Tile => {
                self.launch(block, block.kernels)?;
                self.count_copies()?;
            }
            Phase::Prepare => {
                let (warming, rest) = split_after(block.kernels, "warm_start");
                self.launch(block, warming)?;
                self.sum_changes()?;
                self.launch(block, rest)?;
                self.pool_sums()?;
            }
            Phase::Sweep => self.sweep(block)?,
            Phase::Check | Phase::Commit => {
                self.launch(block, block.kernels)?;
                self.pool_sums()?;
            }
        }
        Ok(())
    }

    /// Sweeps until the stopping rule holds. The host learns that from the next sweep, which then
    /// does nothing, and so saves a readback in each.
    fn sweep(&mut self, block: &Block) -> Result<()> {
        let (sweeping, rest) = split_after(block.kernels, "sweep");
        let (reconciling, line_search) = split_after(rest, "add_copies");
        loop {
            self.launch(block, sweeping)?;
            if !self.sum_changes()? {
                return Ok(());
            }
            self.launch(block, reconciling)?;
            if self.machine.room.features.jacobi {
                self.pool_sums()?;
                self.launch(block, line_search)?;
            }
        }
    }

    /// Runs some of a block's kernels.
    fn launch(&mut self, block: &Block, kernels: &'static [Launch]) -> Result<()> {
        if self.profile.level == ProfileLevel::Counts {
            self.queued.push(Work::Kernels(block.phase, kernels));
            return Ok(());
        }
        self.flush();
        for kernels in kernels.chunk_by(|a, b| a.2 == b.2) {
            let ended = self.stage.replace(kernels[0].2);
            (self.machine).leave(ended.filter(|&stage| stage != kernels[0].2), self.profile)?;
            (self.machine).run_timed(block.phase, kernels, self.profile)?;
        }
        Ok(())
    }

    /// Runs a kernel with a thread for each of `count` things.
    pub fn dispatch(&mut self, kernel: &'static str, count: u32) {
        if count > 0 {
            self.queued
                .push(Work::Direct(kernel, count.div_ceil(GPU_TILE)));
        }
    }

    pub fn flush(&mut self) {
        self.machine.submit(|recorder| {
            for work in self.queued.drain(..) {
                match work {
                    Work::Kernels(phase, kernels) => recorder.kernels(phase, kernels),
                    Work::Direct(kernel, groups) => recorder.direct(kernel, groups),
                }
            }
        });
    }

    /// See `set_grains` in `control.wgsl`.
    pub fn tiles(&self) -> u32 {
        self.machine.stored().div_ceil(GPU_TILE).max(1)
    }
}

fn split_after<'a>(kernels: &'a [Launch], name: &str) -> (&'a [Launch], &'a [Launch]) {
    let place = kernels.iter().position(|kernel| kernel.0 == name);
    kernels.split_at(place.map_or(0, |place| place + 1))
}
