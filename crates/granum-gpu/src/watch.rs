//! Running one phase at a time, to time the stages or to look at what each left.

use granum_base::Result;
use granum_engine::{ContactState, Profile, ProfileLevel, Snapshot, Stage, StepRecord};

use crate::arrays::Array;
use crate::layout::{Motion, Shuffled};
use crate::machine::Machine;
use crate::protocol::Phase;
use crate::schedule::{Launch, block_for};

impl Machine {
    /// Runs the phase in hand, with this many sweeps if it has any, and waits after each stage.
    pub fn run_phase(
        &mut self,
        sweeps: u32,
        profile: &mut Profile,
        records: &mut Vec<StepRecord>,
    ) -> Result<()> {
        let block = block_for(self.status.phase());
        let repeats = if block.phase == Phase::Sweep {
            sweeps
        } else {
            1
        };
        let kernels = if block.phase == self.status.phase() {
            block.kernels
        } else {
            &[]
        };
        let mut ran = None;
        for stage_kernels in kernels.chunk_by(|a, b| a.2 == b.2) {
            let stage = stage_kernels[0].2;
            self.leave(ran.replace(stage), profile)?;
            let launches = stage_kernels.repeat(repeats as usize);
            self.run_timed(block.phase, &launches, profile)?;
        }
        self.submit(|recorder| recorder.direct(block.control, 1));
        self.read(records)?;
        let next = block_for(self.status.phase());
        let goes_on =
            next.phase != self.status.phase() || next.kernels.first().map(|kernel| kernel.2) == ran;
        self.leave(ran.filter(|_| !goes_on), profile)
    }

    /// Runs these kernels, waits, and books their times.
    pub fn run_timed(
        &mut self,
        phase: Phase,
        launches: &[Launch],
        profile: &mut Profile,
    ) -> Result<()> {
        for (&(kernel, _, stage), seconds) in launches.iter().zip(self.time(phase, launches)?) {
            profile.stage_seconds[stage as usize] += seconds;
            *profile.kernel_seconds.entry(kernel).or_default() += seconds;
        }
        Ok(())
    }

    /// Takes the snapshot of a stage that has ended, if those are wanted.
    pub fn leave(&self, stage: Option<Stage>, profile: &mut Profile) -> Result<()> {
        if let Some(stage) = stage.filter(|_| profile.level == ProfileLevel::Snapshots) {
            profile.snapshots.push(self.snapshot(stage)?);
        }
        Ok(())
    }

    fn snapshot(&self, stage: Stage) -> Result<Snapshot> {
        let grains = self.grains()?;
        let motions: Vec<Motion> = self
            .arrays
            .download(Array::Motion, 0..grains.len() as u64)?;
        let mut contacts = Vec::new();
        if stage >= Stage::TileContacts {
            self.visit_rows(|owner, pair, row, _| {
                contacts.push(ContactState {
                    owner: grains[owner].grain.id,
                    key: pair.key,
                    colour: pair.colour,
                    normal: row.normal,
                    gap: row.gap,
                    bias: row.bias,
                    impulse: row.impulse,
                });
            })?;
        }
        Ok(Snapshot {
            stage,
            spheres: grains.iter().map(Shuffled::sphere).collect(),
            skins: grains
                .iter()
                .map(|entry| entry.place.envelope.into())
                .collect(),
            velocities: motions
                .iter()
                .map(|motion| [motion.velocity.as_dvec3(), motion.spin.as_dvec3()])
                .collect(),
            contacts,
        })
    }
}
