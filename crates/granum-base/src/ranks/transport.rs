//! How bytes travel between ranks.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{cast_slice, cast_slice_mut};

use super::factorisation::Factoriser;

/// Counts the bytes of a rank's messages.
#[derive(Default)]
pub struct Traffic([AtomicU64; 2]);

impl Traffic {
    /// Adds those of one [`Transport::swap`].
    pub fn count(&self, sent: &[(usize, &[u8])], received: &[(usize, &mut [u8])]) {
        let sent = sent.iter().map(|(_, bytes)| bytes.len() as u64).sum();
        let received = received.iter().map(|(_, bytes)| bytes.len() as u64).sum();
        self.0[0].fetch_add(sent, Ordering::Relaxed);
        self.0[1].fetch_add(received, Ordering::Relaxed);
    }

    /// Sent, and received.
    pub(super) fn bytes(&self) -> [u64; 2] {
        self.0.each_ref().map(|sum| sum.load(Ordering::Relaxed))
    }
}

/// Sends messages between ranks. A transport that fails must end all their processes, as MPI does.
///
/// The default collectives send a message between every two ranks.
pub trait Transport: Send + Sync {
    /// The number of this process, from 0.
    fn rank(&self) -> usize;

    /// The number of ranks.
    fn count(&self) -> usize;

    /// Sends and receives messages of known lengths, at most one from a rank to another.
    /// Only the ranks named take part.
    fn swap(&self, sent: &[(usize, &[u8])], received: &mut [(usize, &mut [u8])]);

    /// What has gone through `swap`.
    fn traffic(&self) -> &Traffic;

    /// The solver that factorises a matrix over these ranks, if there is one.
    fn factoriser(&self) -> Option<&dyn Factoriser> {
        None
    }

    /// Fills `all` with every rank's `part`, by rank. The parts are equally long, and not empty.
    fn all_gather(&self, part: &[u8], all: &mut [u8]) {
        let sent: Vec<_> = (0..self.count()).map(|rank| (rank, part)).collect();
        let mut received: Vec<_> = all.chunks_mut(part.len()).enumerate().collect();
        self.swap(&sent, &mut received);
    }

    /// Gives each rank its one of `numbers`, and returns those that they had for this one.
    fn all_to_all(&self, numbers: &[u64]) -> Vec<u64> {
        let mut theirs = vec![0; self.count()];
        let sent: Vec<_> = numbers.chunks(1).map(cast_slice).enumerate().collect();
        let received = theirs.chunks_mut(1).map(cast_slice_mut).enumerate();
        self.swap(&sent, &mut received.collect::<Vec<_>>());
        theirs
    }

    /// Replaces each number by its sum over the ranks.
    fn add_up(&self, numbers: &mut [u64]) {
        let (length, mut all) = (numbers.len(), vec![0; numbers.len() * self.count()]);
        self.all_gather(cast_slice(numbers), cast_slice_mut(&mut all));
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = all[index..].iter().step_by(length).sum();
        }
    }
}

/// A transport that joins only the given number of the first ranks of another.
pub(super) struct FirstRanks(pub Arc<dyn Transport>, pub usize);

impl Transport for FirstRanks {
    fn rank(&self) -> usize {
        self.0.rank()
    }

    fn count(&self) -> usize {
        self.1
    }

    fn swap(&self, sent: &[(usize, &[u8])], received: &mut [(usize, &mut [u8])]) {
        self.0.swap(sent, received);
    }

    fn traffic(&self) -> &Traffic {
        self.0.traffic()
    }
}
