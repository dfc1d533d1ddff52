//! The processes that `mpirun` has started, if it has.

use std::sync::OnceLock;

use granum_base::Ranks;

/// Set once, when MPI has started.
pub(crate) static RANKS: OnceLock<(Ranks, Host)> = OnceLock::new();

/// How this rank shares its machine.
#[derive(Clone, Copy)]
pub(crate) struct Host {
    /// The lower ranks on it.
    pub place: usize,
    /// The ranks that may run on the same cores, this one included.
    pub on_same_cores: usize,
}

pub(crate) fn current() -> Ranks {
    RANKS
        .get()
        .map_or_else(Ranks::default, |(ranks, _)| ranks.clone())
}

pub(crate) fn host() -> Host {
    let alone = Host {
        place: 0,
        on_same_cores: 1,
    };
    RANKS.get().map_or(alone, |&(_, host)| host)
}
