//! The host's copy of the buffer `tally`.

use super::constants::{Fault, Phase, Tally};

/// Where the device stands: a word for each [`Tally`].
#[derive(Clone)]
pub struct Status(pub [u32; Tally::ALL.len()]);

impl Status {
    pub const BYTES: usize = 4 * Tally::ALL.len();

    /// From the start of `bytes`. Missing words are 0.
    pub fn decode(bytes: &[u8]) -> Self {
        let mut words = bytes.chunks_exact(4).map(bytemuck::pod_read_unaligned);
        Self(std::array::from_fn(|_| words.next().unwrap_or(0)))
    }

    pub fn get(&self, word: Tally) -> u32 {
        self.0[word as usize]
    }

    pub fn set(&mut self, word: Tally, value: u32) {
        self.0[word as usize] = value;
    }

    pub fn phase(&self) -> Phase {
        let phase = Phase::ALL.get(self.get(Tally::Phase) as usize);
        phase.copied().unwrap_or(Phase::Failed)
    }

    pub fn fault(&self) -> Fault {
        let fault = Fault::ALL.get(self.get(Tally::Fault) as usize);
        fault.copied().unwrap_or(Fault::None)
    }
}
