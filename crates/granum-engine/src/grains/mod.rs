//! What the host knows of the grains: which exist, what inserters owe, and which rank owns each.

mod entries;
mod inserter;
mod members;
mod rank_share;
mod table;

pub(crate) use entries::{EntryList, GrainEntries, GrainEntry};
pub(crate) use inserter::InserterState;
pub(crate) use rank_share::RankShare;
pub(crate) use table::{GrainTable, MassCount};
