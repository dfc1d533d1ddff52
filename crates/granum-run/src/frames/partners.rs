//! Looking up the second grain of a contact between two ranks.

use glam::DVec3;
use granum_base::Ranks;
use granum_model::{Grain, GrainId};

/// A contact whose second grain this rank does not hold.
pub(super) struct RemoteContact {
    /// The number of its line.
    pub link: usize,
    pub other: GrainId,
    /// In N.
    pub load: f64,
}

/// Collective: adds the load of each of those contacts to its second grain, on the rank that has
/// it among its `grains`. Returns the number of each line with that grain's centre.
pub(super) fn visit(
    ranks: &Ranks,
    contacts: &[RemoteContact],
    grains: &[Grain],
    loads: &mut [f64],
) -> Vec<(usize, DVec3)> {
    // No rank knows where a grain is, so holder and asker send to a rank chosen by its id.
    let meeting_rank = |id: GrainId| id.index() % ranks.count();
    let held = grains.iter().enumerate();
    let held = held.filter_map(|(index, grain)| Some((grain.id()?, (ranks.rank(), index))));
    let mut holders = ranks.route(held.collect(), |&(id, _)| meeting_rank(id));
    holders.sort_unstable();
    let asked = (contacts.iter()).map(|c| (c.other, ((ranks.rank(), c.link), c.load)));
    let questions = ranks.route(asked.collect(), |&(id, _)| meeting_rank(id));
    let forward = |(id, question)| {
        let place = holders.binary_search_by_key(&id, |&(id, _)| id).ok()?;
        Some((holders[place].1, question))
    };
    let questions = questions.into_iter().filter_map(forward).collect();
    let answer = |((_, index), ((asker, link), load)): ((usize, usize), ((usize, usize), f64))| {
        loads[index] += load;
        (asker, (link, grains[index].position()))
    };
    let questions = ranks.route(questions, |&((holder, _), _)| holder);
    let answers = ranks.route(questions.into_iter().map(answer).collect(), |a| a.0);
    answers.into_iter().map(|(_, answer)| answer).collect()
}
