//! What a world reports, and the contacts that a program exchanges with it.

pub mod bulk;
pub mod constructors;
pub mod contact;
pub mod location;
pub mod measures;
pub mod nip;
pub mod notes;
pub mod report;
pub mod tally;
pub mod warning;
