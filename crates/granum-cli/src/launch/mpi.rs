//! The ranks' messages over MPI, and their common end.

use std::process::ExitCode;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use granum_base::Ranks;
use granum_base::ranks::{Traffic, Transport};
use granum_model::{Error, Result};
use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::request::{StaticScope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::*;

use crate::console::{self, Outcome};
use crate::ranks::NodeShare;

/// MPI counts bytes in an i32, so a longer message goes in pieces.
const PIECE: usize = 1 << 30;
/// A rank that has failed waits this long for all others to fail too.
const WAIT_FOR_ALL: Duration = Duration::from_secs(3);
/// It then waits this long for notice that a lower rank has failed too.
const WAIT_FOR_LOWER: Duration = Duration::from_secs(1);
/// Rust's exit code after a panic.
const PANICKED: i32 = 101;
const POLL: Duration = Duration::from_millis(2);

/// All ranks. It keeps no handle, since those cannot pass between threads.
struct World {
    rank: usize,
    count: usize,
    traffic: Traffic,
}

impl Transport for World {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.count
    }

    fn swap(&self, sent: &[(usize, &[u8])], received: &mut [(usize, &mut [u8])]) {
        let world = SimpleCommunicator::world();
        let process = |rank: usize| world.process_at_rank(rank as i32);
        self.traffic.count(sent, received);
        scope(|scope| {
            let mut requests = Vec::new();
            for (from, bytes) in received {
                let receive = |piece| process(*from).immediate_receive_into(scope, piece);
                requests.extend(bytes.chunks_mut(PIECE).map(receive));
            }
            for &(to, bytes) in sent {
                let send = |piece| process(to).immediate_send(scope, piece);
                requests.extend(bytes.chunks(PIECE).map(send));
            }
            (requests.into_iter()).for_each(|request| request.wait_without_status());
        });
    }

    fn traffic(&self) -> &Traffic {
        &self.traffic
    }

    #[cfg(feature = "mumps")]
    fn factoriser(&self) -> Option<&dyn granum_base::ranks::Factoriser> {
        Some(&super::mumps::Mumps)
    }

    fn all_gather(&self, part: &[u8], all: &mut [u8]) {
        SimpleCommunicator::world().all_gather_into(part, all);
    }

    fn all_to_all(&self, numbers: &[u64]) -> Vec<u64> {
        let mut theirs = vec![0; self.count];
        SimpleCommunicator::world().all_to_all_into(numbers, &mut theirs[..]);
        theirs
    }

    fn add_up(&self, numbers: &mut [u64]) {
        let own = numbers.to_vec();
        SimpleCommunicator::world().all_reduce_into(&own[..], numbers, SystemOperation::sum());
    }
}

pub(super) struct Session {
    ranks: Ranks,
    /// For failures only, so that they never meet a collective of the run.
    alarm: SimpleCommunicator,
    /// Ends MPI when it is dropped, so it comes last.
    _universe: Universe,
}

impl Session {
    /// `launched` is the launcher's variable and the number of ranks in it.
    pub fn start(launched: Option<(&str, usize)>) -> Result<Self> {
        // A step runs on a thread of its pool, one call at a time.
        let started = mpi::initialize_with_threading(Threading::Serialized);
        let Some((universe, Threading::Serialized | Threading::Multiple)) = started else {
            return Err(Error::input(
                "this MPI library cannot be started for calls from several threads",
                "use one with MPI_THREAD_SERIALIZED, such as Open MPI or MPICH",
            ));
        };
        let world = universe.world();
        let (rank, count) = (world.rank() as usize, world.size() as usize);
        if let Some((name, size)) = launched.filter(|&(_, size)| size != count) {
            return Err(Error::input(
                format!("{name} is {size}, but MPI has joined {count} ranks"),
                "start granum with the mpirun of the MPI library that it was built with",
            ));
        }
        Ok(Self {
            ranks: Ranks::new(Arc::new(World {
                rank,
                count,
                traffic: Traffic::default(),
            })),
            alarm: world.duplicate(),
            _universe: universe,
        })
    }

    pub fn ranks(&self) -> Ranks {
        self.ranks.clone()
    }

    /// Collective.
    pub fn host(&self) -> NodeShare {
        // Only Linux tells which cores these are. Elsewhere ranks are taken to be unbound.
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let cores = status.lines().find(|line| line.starts_with("Cpus_allowed"));
        let own = (
            mpi::environment::processor_name().unwrap_or_default(),
            cores.unwrap_or_default().to_owned(),
        );
        let all = self.ranks.gather(vec![own.clone()]);
        let lower = all[..self.ranks.rank()].iter();
        NodeShare {
            place: lower.filter(|(name, _)| *name == own.0).count(),
            on_same_cores: all.iter().filter(|&other| *other == own).count(),
        }
    }

    /// Ends this rank. If it has failed all end, and one says why.
    ///
    /// Nearly every error is agreed on by all ranks. After any other, the rest are waiting for this
    /// one in some collective, and must be killed.
    pub fn end(self, outcome: Outcome) -> ExitCode {
        let Err(failure) = &outcome else {
            return ExitCode::SUCCESS;
        };
        let mut barrier = Some(self.alarm.immediate_barrier());
        let have_all_failed = happens_within(WAIT_FOR_ALL, || {
            barrier = barrier.take().and_then(|request| request.test().err());
            barrier.is_none()
        });
        if have_all_failed {
            return console::exit(outcome);
        }
        let (rank, count) = (self.ranks.rank(), self.ranks.count());
        let tell =
            |higher| (self.alarm.process_at_rank(higher as i32)).immediate_send(StaticScope, &1u8);
        let _notices: Vec<_> = (rank + 1..count).map(tell).collect();
        if happens_within(WAIT_FOR_LOWER, || {
            self.alarm.any_process().immediate_probe().is_some()
        }) {
            // The lower rank prints the error and aborts the job.
            sleep(WAIT_FOR_ALL + WAIT_FOR_LOWER);
        } else if let Some(error) = failure.error() {
            console::say_on_any_rank(format_args!("error: on rank {rank} of {count}: {error}"));
        }
        self.alarm.abort(failure.code().into())
    }
}

impl Drop for Session {
    /// After a panic, ending MPI would wait for ever for ranks that wait for this one.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.alarm.abort(PANICKED);
        }
    }
}

fn happens_within(time: Duration, mut has_happened: impl FnMut() -> bool) -> bool {
    let end = Instant::now() + time;
    while Instant::now() < end {
        if has_happened() {
            return true;
        }
        sleep(POLL);
    }
    false
}
