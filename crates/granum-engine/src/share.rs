//! Which grains a rank owns, and the host task of dealing them out anew.
//!
//! A grain keeps its rank until then, wherever it flows. So a contact keeps its rank too, and a
//! backend never has to hand over its history in the middle of a step.

use granum_base::ranks::{Ball, Partition};
use granum_base::{Halo, Ranks, Result};

use crate::grain_table::Entry;
use crate::params::{FINEST_REACH, SKIN_MARGIN};
use crate::{Backend, ContactMemory, HostState, Sphere, WALL_KEY};

/// The shares are looked at after this many beats.
const BALANCE_BEATS: f64 = 16.0;
/// They are dealt anew when the largest exceeds the mean by this factor.
const IMBALANCE: f64 = 1.05;
/// Or when flow has mixed the ranks so far that the ghosts have grown by this factor.
const GHOST_GROWTH: f64 = 1.25;

/// The grains that a backend holds for a rank, and their history.
#[derive(Clone, Debug, Default)]
pub struct LocalGrains {
    /// By id, when they move in.
    pub spheres: Vec<Sphere>,
    /// The ids of those that are ghosts, rising. None move out.
    pub ghosts: Vec<u32>,
    /// By rising owner, when they move in. A ghost may be an owner.
    pub contacts: Vec<ContactMemory>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Share {
    pub ranks: Ranks,
    /// As last dealt. It also gives new grains their ranks.
    pub partition: Partition,
    /// The tick of the next look.
    pub due: u64,
    /// Those of all ranks after the last deal; none before the first.
    ghosts: Option<usize>,
}

impl Share {
    pub fn new(ranks: Ranks) -> Self {
        Self {
            due: if ranks.are_several() { 0 } else { u64::MAX },
            ranks,
            ..Self::default()
        }
    }
}

/// Collective: deals the grains out anew, if the shares have become uneven or mixed.
pub(crate) fn rebalance(engine: &mut impl Backend) -> Result<()> {
    let ghosts = engine.halo().map_or(0, Halo::ghosts);
    let host = engine.host_mut();
    let (ranks, wait) = (host.ranks().clone(), BALANCE_BEATS * host.beat);
    host.share.due = (host.ticks()).saturating_add(host.timeline.ticks(wait).max(1));
    let (counts, ghosts) = (ranks.each(host.grain_table.held()), ranks.total(ghosts));
    let mean = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
    let is_even = |&count: &usize| count as f64 <= IMBALANCE * mean + 1.0;
    let is_tidy = |before: usize| ghosts as f64 <= GHOST_GROWTH * before as f64;
    if counts.iter().all(is_even) && host.share.ghosts.is_some_and(is_tidy) {
        return Ok(());
    }
    let leaving = ranks.agree(engine.move_out())?;
    let arriving = engine.host_mut().deal(leaving);
    ranks.agree(engine.move_in(arriving))
}

impl LocalGrains {
    /// Sorts what has moved out, and gives each contact that a ghost owned to its other grain.
    pub(crate) fn tidy(&mut self) {
        self.spheres.sort_unstable_by_key(|sphere| sphere.id);
        let is_here = |id: u32| self.spheres.binary_search_by_key(&id, |s| s.id).is_ok();
        self.contacts.retain_mut(|contact| {
            if !is_here(contact.owner) && contact.key < WALL_KEY {
                *contact = contact.turned();
            }
            is_here(contact.owner)
        });
        self.contacts.sort_by_key(|contact| contact.owner);
    }
}

impl ContactMemory {
    /// As the other grain would keep it.
    fn turned(&self) -> Self {
        let opposite = |vector: [f32; 3]| vector.map(|part| -part);
        Self {
            owner: self.key,
            key: self.owner,
            normal: opposite(self.normal),
            impulse: opposite(self.impulse),
            torque: opposite(self.torque),
            rebound: self.rebound,
        }
    }
}

fn contacts_of(contacts: &[ContactMemory], id: u32) -> &[ContactMemory] {
    let later = &contacts[contacts.partition_point(|contact| contact.owner < id)..];
    &later[..later
        .iter()
        .take_while(|contact| contact.owner == id)
        .count()]
}

impl HostState {
    /// Collective: sends each grain to its rank in a new partition, and borrows the ghosts that
    /// the history of its contacts needs.
    fn deal(&mut self, mut held: LocalGrains) -> LocalGrains {
        let (ranks, cell) = (self.ranks().clone(), self.cell());
        held.tidy();
        let center = |sphere: &Sphere| cell.wrap(sphere.position);
        let partition = Partition::balanced(&ranks, held.spheres.iter().map(center));

        let mut emigrants: Vec<((Sphere, Entry), Vec<ContactMemory>)> = Vec::new();
        held.spheres.retain(|sphere| {
            let stays = partition.rank_of(center(sphere)) == ranks.rank();
            if !stays {
                let history = contacts_of(&held.contacts, sphere.id).to_vec();
                emigrants.push(((*sphere, self.grain_table.release(sphere.id)), history));
            }
            stays
        });
        (held.contacts).retain(|contact| self.grain_table.holds(contact.owner));
        let rank_of = |((sphere, _), _): &((Sphere, _), _)| partition.rank_of(center(sphere));
        for ((sphere, entry), history) in ranks.route(emigrants, rank_of) {
            self.grain_table.hold(sphere.id, entry);
            held.spheres.push(sphere);
            held.contacts.extend(history);
        }
        held.contacts.sort_by_key(|contact| contact.owner);

        (held.spheres).sort_by_cached_key(|sphere| partition.key(center(sphere)));
        let step = self.params.rest_step.min(self.span.max(0.0) * 2.0);
        let ball = |sphere: &Sphere| Ball {
            center: center(sphere),
            reach: (1.0 + SKIN_MARGIN) * sphere.radius + step * sphere.velocity.length(),
        };
        let (mut halo, mut ghosts) = (Halo::new(ranks.clone()), Vec::new());
        let (spheres, finest) = (&held.spheres, FINEST_REACH * self.params.radius);
        halo.lend(spheres.len(), |n| Some(ball(&spheres[n])), finest, &cell);
        let describe = |index: usize| {
            let sphere = spheres[index];
            let history = contacts_of(&held.contacts, sphere.id).to_vec();
            (sphere.id, (sphere, history))
        };
        halo.trade(describe, |_, ghost| {
            ghosts.push(ghost);
            ghosts.len()
        });
        for (sphere, history) in ghosts {
            held.ghosts.push(sphere.id);
            held.spheres.push(sphere);
            held.contacts.extend(history);
        }
        held.ghosts.sort_unstable();
        held.spheres.sort_unstable_by_key(|sphere| sphere.id);
        held.contacts.sort_by_key(|contact| contact.owner);
        self.share.ghosts = Some(ranks.total(halo.ghosts()));
        self.share.partition = partition;
        self.profile.rebalances += 1;
        held
    }
}
