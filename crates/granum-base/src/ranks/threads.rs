//! Ranks that are threads of one process, so that tests of shared runs need no MPI.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use super::collectives::Ranks;
use super::transport::{Traffic, Transport};

const RANK_LOST: &str = "another rank has ended, or is in another collective";

struct Channels {
    rank: usize,
    /// Senders and receivers are both indexed by the other rank.
    senders: Vec<Sender<Vec<u8>>>,
    receivers: Mutex<Vec<Receiver<Vec<u8>>>>,
    traffic: Traffic,
}

/// Runs `work` as each of `count` ranks, and returns their results.
///
/// # Panics
///
/// If one of them does, or ends while another waits for it.
pub fn on_threads<R: Send>(count: usize, work: impl Fn(Ranks) -> R + Sync) -> Vec<R> {
    let mut senders: Vec<Vec<_>> = vec![Vec::new(); count];
    let mut receivers: Vec<Vec<_>> = (0..count).map(|_| Vec::new()).collect();
    for from in &mut senders {
        for to in &mut receivers {
            let (sender, receiver) = channel();
            from.push(sender);
            to.push(receiver);
        }
    }
    std::thread::scope(|scope| {
        let ends = senders.into_iter().zip(receivers).enumerate();
        let start = |(rank, (senders, receivers))| {
            let (receivers, work) = (Mutex::new(receivers), &work);
            let channels = Channels {
                rank,
                senders,
                receivers,
                traffic: Traffic::default(),
            };
            scope.spawn(move || work(Ranks::new(Arc::new(channels))))
        };
        let threads: Vec<_> = ends.map(start).collect();
        let results = threads.into_iter().map(|thread| thread.join());
        (results.map(|result| result.unwrap_or_else(|cause| std::panic::resume_unwind(cause))))
            .collect()
    })
}

impl Transport for Channels {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.senders.len()
    }

    fn swap(&self, sent: &[(usize, &[u8])], received: &mut [(usize, &mut [u8])]) {
        self.traffic.count(sent, received);
        for &(to, bytes) in sent {
            self.senders[to].send(bytes.to_vec()).expect(RANK_LOST);
        }
        for (from, bytes) in received {
            let message = self.receivers.lock().expect(RANK_LOST)[*from]
                .recv()
                .expect(RANK_LOST);
            assert_eq!(message.len(), bytes.len(), "{RANK_LOST}");
            bytes.copy_from_slice(&message);
        }
    }

    fn traffic(&self) -> &Traffic {
        &self.traffic
    }
}
