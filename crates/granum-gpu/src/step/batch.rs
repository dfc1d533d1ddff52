//! Gives the device many steps at a time, so that it seldom waits for the host.

use granum_base::{Error, ErrorKind, Result};
use granum_engine::{crowded, diverged};

use super::recorder::submit;
use super::shape_pairs::list_shape_pairs;
use super::stages::{Repeats, record_search, record_step};
use crate::protocol::{Fault, Phase, Tally};
use crate::state::{DeviceState, with_grain_count};

/// With more, the device stops counting.
const MOST_PAIRS: u32 = 1 << 29;

/// What the host submits before it waits. A round is one recorded step, and one submission.
pub struct Batch {
    pub rounds: u32,
    /// Only one of so many rounds records the search for pairs.
    pub search_period: u32,
    pub repeats: Repeats,
}

/// Submits the round of this `number`, without waiting.
pub fn run_round(state: &mut DeviceState, batch: &Batch, number: u32) {
    submit(state, |recorder| {
        if number == 0 {
            recorder.end_phase(Phase::Ready);
        }
        if number.is_multiple_of(batch.search_period) {
            record_search(recorder);
        }
        record_step(recorder, batch.repeats);
    });
}

/// Lets the device go on from the status last read, or says why it cannot.
pub fn resume(state: &mut DeviceState) -> Result<()> {
    match (state.status.phase(), state.status.fault()) {
        (Phase::Failed, Fault::Diverged) => Err(diverged()),
        (Phase::Failed, Fault::Crowded) => Err(crowded()),
        (Phase::Failed, _) => Err(Error::new(
            ErrorKind::Device,
            format!(
                "the driver of {} cut a kernel's loop short, as Mesa 22 does after 65535 rounds",
                state.gpu.adapter().name()
            ),
            "use a newer driver or the CPU backend; the world stands at its last whole step",
        )),
        _ => grow_awaited(state)
            .map_err(|error| with_grain_count(error, state.stored_grains() as usize)),
    }
}

/// Grows the arrays for which the device waits, if any, and lists the pairs of shapes if it asks.
fn grow_awaited(state: &mut DeviceState) -> Result<()> {
    if !matches!(
        state.status.phase(),
        Phase::AwaitPairs | Phase::AwaitContacts
    ) {
        return Ok(());
    }
    if state.status.get(Tally::ShapesMoved) != 0 {
        list_shape_pairs(state)?;
    }
    let body_contacts = state.status.get(Tally::BodyContacts);
    let words = [
        Tally::Pairs,
        Tally::Contacts,
        Tally::WallContacts,
        Tally::ForeignCopies,
    ];
    let needed @ [pairs, contacts, wall_contacts, foreign_copies] =
        words.map(|word| state.status.get(word));
    if let Some(count) = needed.into_iter().find(|&count| count > MOST_PAIRS) {
        let why = format!("it has {count} or more pairs of grains");
        return Err(state.gpu.device().too_large(&why));
    }
    state.grow(|capacity, tuning| {
        capacity.pairs = tuning.enough(capacity.pairs, pairs);
        capacity.contacts = tuning.enough(capacity.contacts, contacts);
        capacity.wall_contacts = tuning.enough(capacity.wall_contacts, wall_contacts);
        capacity.foreign_copies = tuning.enough(capacity.foreign_copies, foreign_copies);
        capacity.body_contacts = tuning.enough(capacity.body_contacts, body_contacts);
    })
}
