//! Where ranks wait for each other within a step.
//!
//! Every meeting opens with the same collective, and nothing can fail from there to its end. So a
//! rank that fails anywhere else only has to come to the next one, whichever that is.

use std::ops::Range;

use bytemuck::Zeroable;
use granum_base::{Error, ErrorKind, Halo, NONE, Result, stored};

use super::Peers;
use super::step::Step;
use crate::arrays::{Array, decode};
use crate::layout::Plan;
use crate::machine::Status;
use crate::program::Fixed;
use crate::protocol::Tally::{self, *};

/// The words of `tally` of which all ranks take the largest. The bits of a positive float are
/// ordered as it is.
const MAXIMA: [Tally; 19] = [
    Fault,
    FreeSpeed,
    Change,
    Residual,
    Overlap,
    TooDeep,
    MissedPair,
    MissedWall,
    Overshot,
    TopSpeed,
    PaceSpeed,
    TurnRate,
    Urgency,
    Earliest,
    Nipped,
    WedgeTooDeep,
    Growth,
    GrowingPressure,
    Kick,
];

/// What a rank brings to a meeting.
#[derive(Clone, Copy, Default)]
struct Ballot {
    failed: bool,
    /// The phase, the sweep and the length of the step, on which all must agree.
    standing: [u32; 3],
    maxima: [u32; MAXIMA.len()],
    /// It is 0 at all meetings but the one of the guard.
    loaded: u32,
}

stored! { Ballot { failed, standing, maxima, loaded } }

impl Ballot {
    fn and(self, other: Self) -> Self {
        Self {
            maxima: std::array::from_fn(|word| self.maxima[word].max(other.maxima[word])),
            loaded: self.loaded.saturating_add(other.loaded),
            ..self
        }
    }
}

/// What a meeting has fetched from the device.
pub struct Fetched<const N: usize> {
    pub tally: Status,
    pub plan: Plan,
    /// The bytes of each range that was asked for.
    pub arrays: [Vec<u8>; N],
}

impl Peers {
    /// Collective: the pooled ballot, or the first rank's error.
    fn vote(&mut self, own: Result<Ballot>) -> Result<Ballot> {
        let failure = Ballot {
            failed: true,
            ..Ballot::default()
        };
        let ranks = self.halo.ranks();
        let all = ranks.each(*own.as_ref().unwrap_or(&failure));
        let pooled = if all.iter().any(|ballot| ballot.failed) {
            ranks.agree(own)
        } else if all.iter().any(|ballot| ballot.standing != all[0].standing) {
            Err(Error::new(
                ErrorKind::Device,
                "the devices of the ranks have taken different paths through a step",
                "use the CPU backend, and please report this",
            ))
        } else {
            Ok(all.into_iter().fold(Ballot::default(), Ballot::and))
        };
        self.all_know = pooled.is_err();
        pooled
    }

    /// Collective: the last meeting of a step, or the next one for a rank that has failed.
    pub fn conclude(&mut self, outcome: Result<()>) -> Result<()> {
        if std::mem::take(&mut self.all_know) {
            return outcome;
        }
        let done = Ballot {
            standing: [NONE; 3],
            ..Ballot::default()
        };
        let pooled = self.vote(outcome.map(|()| done));
        self.all_know = false;
        pooled.map(drop)
    }
}

impl Step<'_> {
    /// Collective: fetches what is `wanted` in one readback, and pools the tally. `business` may
    /// then hold further collectives, but must leave the device alone.
    pub fn meet<const N: usize, T>(
        &mut self,
        wanted: [(Array, Range<u64>); N],
        business: impl FnOnce(&mut Halo, &Fetched<N>) -> T,
    ) -> Result<T> {
        let fetched = self.fetch(wanted)?;
        let Fetched { tally, plan, .. } = &fetched;
        let pooled = self.peers.vote(Ok(Ballot {
            failed: false,
            standing: [tally.get(Phase), tally.get(Swept), plan.step.to_bits()],
            maxima: MAXIMA.map(|word| tally.get(word)),
            loaded: tally.get(Loaded),
        }))?;
        let result = business(&mut self.peers.halo, &fetched);

        let Status(mut words) = fetched.tally;
        for (word, value) in MAXIMA.into_iter().zip(pooled.maxima) {
            words[word as usize] = value;
        }
        words[Loaded as usize] = pooled.loaded;
        (self.machine).write(Fixed::Tally, bytemuck::cast_slice(&words));
        Ok(result)
    }

    /// Collective: a meeting that also leaves the sum over the tiles of all ranks, as the first.
    pub fn pool_sums(&mut self) -> Result<()> {
        let partials = (Array::Partial, 0..self.tiles().into());
        let sums = self.meet([partials], |halo, fetched| {
            let add = |sums: [f64; 4], tile: [f32; 4]| {
                std::array::from_fn(|part| sums[part] + f64::from(tile[part]))
            };
            let mut sums = decode(&fetched.arrays[0]).fold([0.0; 4], add);
            halo.ranks().sum_each(&mut sums);
            sums.map(|sum| sum as f32)
        })?;
        self.machine.arrays.upload(Array::Partial, 0, [sums])
    }

    fn fetch<const N: usize>(&mut self, wanted: [(Array, Range<u64>); N]) -> Result<Fetched<N>> {
        self.flush();
        let machine = &*self.machine;
        let sizes = [size_of::<u32>() * Tally::ALL.len(), size_of::<Plan>()];
        let fixed = [Fixed::Tally, Fixed::Plan].into_iter().zip(sizes);
        let fixed = fixed.map(|(fixed, size)| (&machine.fixed[fixed as usize], 0..size as u64));
        let arrays = (wanted.iter()).flat_map(|(array, range)| machine.arrays.spans(*array, range));
        let bytes = (machine.gpu).download(&fixed.chain(arrays).collect::<Vec<_>>())?;
        self.profile.readbacks += 1;

        let mut rest = &bytes[..];
        let mut next = |size: usize| rest.split_off(..size).unwrap_or_default();
        Ok(Fetched {
            tally: Status(decode(next(sizes[0])).collect()),
            plan: decode(next(sizes[1])).next().unwrap_or(Plan::zeroed()),
            arrays: wanted.map(|(array, range)| {
                next(((range.end - range.start) * array.element().1) as usize).to_vec()
            }),
        })
    }
}
