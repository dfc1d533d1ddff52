//! The collective operations, which combine values in the order of the ranks.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::factorisation::Factoriser;
use super::transport::{FirstRanks, Transport};
use crate::{Error, Result, Stored, decoded, encoded};

/// The processes of a run. The default is one alone, for which every collective is free.
#[derive(Clone, Default)]
pub struct Ranks(Option<Arc<dyn Transport>>);

impl Ranks {
    /// The ranks that `transport` joins.
    pub fn new(transport: Arc<dyn Transport>) -> Self {
        Self((transport.count() > 1).then_some(transport))
    }

    /// The number of this process, from 0.
    pub fn rank(&self) -> usize {
        self.0.as_ref().map_or(0, |transport| transport.rank())
    }

    /// The number of ranks, at least 1.
    pub fn count(&self) -> usize {
        self.0.as_ref().map_or(1, |transport| transport.count())
    }

    /// Whether this is rank 0, which prints and writes files for all.
    pub fn is_first(&self) -> bool {
        self.rank() == 0
    }

    /// Whether there is more than one.
    #[inline]
    pub fn are_several(&self) -> bool {
        self.0.is_some()
    }

    /// The first `count` as ranks of their own, if this is one of them.
    pub fn first(&self, count: usize) -> Option<Self> {
        match &self.0 {
            _ if self.rank() >= count => None,
            Some(all) if count < all.count() => {
                Some(Self::new(Arc::new(FirstRanks(all.clone(), count))))
            }
            _ => Some(self.clone()),
        }
    }

    /// The bytes that this rank has sent to single others, and those that it has received from them.
    pub fn traffic(&self) -> [u64; 2] {
        (self.0.as_ref()).map_or([0; 2], |transport| transport.traffic().bytes())
    }

    /// Collective: every rank's `value`, by rank. All must be stored in equally many bytes.
    pub fn each<T: Stored>(&self, value: T) -> Vec<T> {
        let Some(transport) = &self.0 else {
            return vec![value];
        };
        let part = encoded(&value);
        let mut all = vec![0; part.len() * transport.count()];
        transport.all_gather(&part, &mut all);
        all.chunks(part.len()).map(from_rank).collect()
    }

    /// Collective: those values combined in the order of the ranks, so that all get the same bits.
    /// Runs of ranks are joined two by two, so a rank's work grows only as the logarithm of their count.
    pub fn fold<T: Stored>(&self, value: T, mut combine: impl FnMut(T, T) -> T) -> T {
        let Some(transport) = &self.0 else {
            return value;
        };
        let (rank, runs) = (transport.rank(), 1 << transport.count().ilog2());
        // To leave a power of two, the first runs have two ranks, of which the even one goes on.
        let doubled = transport.count() - runs;
        let mut own = encoded(&value);
        let mut theirs = vec![0; own.len()];
        if rank < 2 * doubled && rank % 2 == 1 {
            transport.swap(&[(rank - 1, &own)], &mut [(rank - 1, &mut theirs)]);
            return from_rank(&theirs);
        }
        let mut join = |low: &[u8], high: &[u8]| encoded(&combine(from_rank(low), from_rank(high)));
        if rank < 2 * doubled {
            transport.swap(&[], &mut [(rank + 1, &mut theirs)]);
            own = join(&own, &theirs);
        }
        let run = rank - doubled.min(rank / 2);
        for other in (0..runs.ilog2()).map(|bit| run ^ (1 << bit)) {
            let partner = other + doubled.min(other);
            transport.swap(&[(partner, &own)], &mut [(partner, &mut theirs)]);
            own = match run < other {
                true => join(&own, &theirs),
                false => join(&theirs, &own),
            };
        }
        if rank < 2 * doubled {
            transport.swap(&[(rank + 1, &own)], &mut []);
        }
        from_rank(&own)
    }

    /// Collective: the sum of every rank's value.
    pub fn sum(&self, value: f64) -> f64 {
        self.fold(value, |a, b| a + b)
    }

    /// Collective: replaces each value by its sum over the ranks.
    pub fn sum_each(&self, values: &mut [f64]) {
        /// Bounds what a rank holds at once.
        const BATCH: usize = 4096;
        for batch in values.chunks_mut(BATCH).filter(|_| self.are_several()) {
            let add = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
            let sums = self.fold(batch.to_vec(), add);
            batch.copy_from_slice(&sums);
        }
    }

    /// Collective: replaces each count by its sum over the ranks.
    pub fn add_up(&self, counts: &mut [u64]) {
        if let Some(transport) = &self.0 {
            transport.add_up(counts);
        }
    }

    /// Collective: the sum of one count.
    pub fn total(&self, count: usize) -> usize {
        self.fold(count, |a, b| a + b)
    }

    /// Collective: the sum of one count over the lower ranks, and over all.
    pub fn before_and_total(&self, count: usize) -> [usize; 2] {
        let counts = self.each(count);
        [&counts[..self.rank()], &counts].map(|some| some.iter().sum())
    }

    /// This rank's part of a `length` that all share evenly, in their order.
    pub fn stretch_of(&self, length: u64) -> Range<u64> {
        let cut = |rank: usize| (u128::from(length) * rank as u128 / self.count() as u128) as u64;
        cut(self.rank())..cut(self.rank() + 1)
    }

    /// Collective: cuts the keys of all ranks into equal shares, and returns the first key of each
    /// share but the first. The `keys` of this rank are rising.
    pub fn cuts(&self, keys: &[u64]) -> Vec<u64> {
        let (total, mut cuts) = (self.total(keys.len()), vec![0; self.count() - 1]);
        let highest = self.fold(keys.last().copied().unwrap_or(0), u64::max);
        // Each cut becomes, bit by bit, the highest key with no more than its share below it.
        for bit in (0..u64::BITS - highest.leading_zeros())
            .rev()
            .map(|n| 1 << n)
        {
            let below = |cut: &u64| keys.partition_point(|&key| key < cut | bit) as u64;
            let mut counts: Vec<u64> = cuts.iter().map(below).collect();
            self.add_up(&mut counts);
            for ((cut, count), shares) in cuts.iter_mut().zip(counts).zip(1..) {
                if count as usize <= total * shares / self.count() {
                    *cut |= bit;
                }
            }
        }
        cuts
    }

    /// The solver that factorises a matrix over all ranks, if this build has one.
    pub fn factoriser(&self) -> Option<&dyn Factoriser> {
        self.0.as_ref()?.factoriser()
    }

    /// Collective: the largest value, and NaN if any is.
    pub fn largest(&self, value: f64) -> f64 {
        self.fold(value, |a, b| if a > b || a.is_nan() { a } else { b })
    }

    /// Collective: whether any rank has set its flag.
    pub fn any(&self, flag: bool) -> bool {
        self.fold(flag, |a, b| a || b)
    }

    /// Collective: sends each value to its rank, which may be this one, and at most one to each.
    /// Returns what came, with the sender, by rank.
    pub fn deliver<T: Stored>(
        &self,
        messages: impl IntoIterator<Item = (usize, T)>,
    ) -> Vec<(usize, T)> {
        let (mut kept, mut sent) = (None, Vec::new());
        for (rank, value) in messages {
            match rank == self.rank() {
                true => kept = Some((rank, value)),
                false => sent.push((rank, encoded(&Some(value)))),
            }
        }
        let Some(transport) = &self.0 else {
            return kept.into_iter().collect();
        };
        let mut lengths = vec![0; transport.count()];
        for (rank, bytes) in &sent {
            lengths[*rank] = bytes.len() as u64;
        }
        let lengths = transport.all_to_all(&lengths).into_iter().enumerate();
        let mut received: Vec<_> = (lengths.filter(|&(_, length)| length > 0))
            .map(|(rank, length)| (rank, vec![0u8; length as usize]))
            .collect();
        self.swap(&sent, &mut received);
        drop(sent);
        // The `Option` keeps a message from being empty.
        let open = |(rank, bytes): (usize, Vec<u8>)| Some((rank, from_rank::<Option<T>>(&bytes)?));
        let mut all: Vec<_> = received.into_iter().filter_map(open).chain(kept).collect();
        all.sort_by_key(|&(rank, _)| rank);
        all
    }

    /// Collective: sends each item to the rank that `to` names, and returns those that came, by sender.
    pub fn route<T: Stored>(&self, items: Vec<T>, mut to: impl FnMut(&T) -> usize) -> Vec<T> {
        if !self.are_several() {
            return items;
        }
        let mut messages: Vec<Vec<T>> = (0..self.count()).map(|_| Vec::new()).collect();
        items
            .into_iter()
            .for_each(|item| messages[to(&item)].push(item));
        let messages = messages.into_iter().enumerate();
        joined(self.deliver(messages.filter(|(_, items)| !items.is_empty())))
    }

    /// Collective: the items of all ranks, by rank.
    pub fn gather<T: Stored + Clone>(&self, items: Vec<T>) -> Vec<T> {
        if !self.are_several() {
            return items;
        }
        let ranks = (0..self.count()).filter(|_| !items.is_empty());
        joined(self.deliver(ranks.map(|rank| (rank, items.clone()))))
    }

    /// Collective: if any rank has failed, all get the error of the first that has.
    pub fn agree<T>(&self, outcome: Result<T>) -> Result<T> {
        if !self.any(outcome.is_err()) {
            return outcome;
        }
        let own = outcome.as_ref().err().cloned();
        let errors = self.gather(own.into_iter().collect());
        errors.into_iter().next().map_or(outcome, Err)
    }

    /// Collective: the first rank does the `work`, and all get its error.
    pub fn on_first(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.agree(if self.is_first() { work() } else { Ok(()) })
    }

    /// Collective: as `agree`, but all get the error that comes first by `order`. That is the one
    /// which a single process would have met.
    pub fn agree_on_least<T>(
        &self,
        outcome: Result<T>,
        order: impl FnOnce(&Error) -> u64,
    ) -> Result<T> {
        let own = outcome.as_ref().err().map(order);
        let least = self.fold(own.unwrap_or(u64::MAX), u64::min);
        let first = outcome.as_ref().err().filter(|_| own == Some(least));
        self.agree(first.cloned().map_or(Ok(()), Err))?;
        outcome
    }

    /// Sends and fills lists of plain numbers: see [`Transport::swap`].
    pub(super) fn swap<N: bytemuck::Pod>(
        &self,
        sent: &[(usize, Vec<N>)],
        received: &mut [(usize, Vec<N>)],
    ) {
        let sent = (sent.iter()).map(|(rank, list)| (*rank, bytemuck::cast_slice(list)));
        let received =
            (received.iter_mut()).map(|(rank, list)| (*rank, bytemuck::cast_slice_mut(list)));
        if let Some(transport) = &self.0 {
            transport.swap(&sent.collect::<Vec<_>>(), &mut received.collect::<Vec<_>>());
        }
    }
}

fn from_rank<T: Stored>(bytes: &[u8]) -> T {
    decoded(bytes).expect("all ranks run the same build, and the same collective")
}

fn joined<T>(lists: Vec<(usize, Vec<T>)>) -> Vec<T> {
    let mut all = Vec::with_capacity(lists.iter().map(|(_, list)| list.len()).sum());
    lists.into_iter().for_each(|(_, list)| all.extend(list));
    all
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rank {} of {}", self.rank(), self.count())
    }
}

impl PartialEq for Ranks {
    fn eq(&self, other: &Self) -> bool {
        (self.rank(), self.count()) == (other.rank(), other.count())
    }
}

#[cfg(test)]
mod tests {
    use crate::ranks::on_threads;

    #[test]
    fn a_fold_takes_every_rank_once_and_in_order() {
        for count in 1..=11 {
            // A value is the first and the last rank of a run.
            let join = |[first, last]: [usize; 2], [next, end]: [usize; 2]| {
                assert_eq!(last + 1, next);
                [first, end]
            };
            let runs = on_threads(count, |ranks| ranks.fold([ranks.rank(); 2], join));
            assert_eq!(runs, vec![[0, count - 1]; count]);
        }
    }
}
