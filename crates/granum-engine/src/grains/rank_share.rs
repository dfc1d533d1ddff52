//! Which grains a rank owns, and how they are dealt out anew.
//!
//! A grain keeps its rank until the next deal, wherever it flows. So a contact keeps its rank too,
//! and a backend never has to hand over its history in the middle of a step. A clump has one rank
//! for all its members.

use glam::DVec3;
use granum_base::ranks::{Ball, Partition};
use granum_base::{Cell, Halo, NONE, Ranks};
use granum_model::setup::{NEVER, Scales, Timeline};

use super::entries::GrainEntry;
use super::table::GrainTable;
use crate::data::{ContactMemory, LocalGrains, Sphere};
use crate::params::FINEST_REACH;

/// The balance is checked after this many of the scene's time scales.
const BALANCE_INTERVAL: f64 = 16.0;
/// Grains are dealt anew when the largest share exceeds the mean by this factor.
const IMBALANCE: f64 = 1.05;
/// They are also dealt anew when flow has mixed the shares so that the ghosts grew by this factor.
const GHOST_GROWTH: f64 = 1.25;

/// A grain on its way to another rank.
struct Migrant {
    members: Vec<Sphere>,
    entry: GrainEntry,
    /// Those that its members own.
    contacts: Vec<ContactMemory>,
}

granum_base::stored! { Migrant { members, entry, contacts } }

/// One rank's part in the division of the grains.
#[derive(Clone, Debug)]
pub(crate) struct RankShare {
    pub ranks: Ranks,
    /// That of the last deal. It also gives new grains their ranks.
    partition: Partition,
    /// The tick of the next check of the balance.
    pub due: u64,
    /// The ticks between two checks.
    interval: u64,
    /// The ghosts of all ranks after the last deal; none before the first.
    ghosts: Option<usize>,
}

impl RankShare {
    pub fn new(ranks: Ranks, scales: &Scales, timeline: &Timeline) -> Self {
        Self {
            due: if ranks.are_several() { 0 } else { NEVER },
            interval: timeline.ticks(BALANCE_INTERVAL * scales.time_scale).max(1),
            ranks,
            partition: Partition::default(),
            ghosts: None,
        }
    }

    /// Whether a new grain at `position` belongs to this rank.
    pub fn owns(&self, position: DVec3) -> bool {
        self.partition.rank_of(position) == self.ranks.rank()
    }

    /// Collective: whether the shares can stay as they are, if this rank has so many `spheres` and
    /// `ghosts`. It plans the next check from the tick `now`.
    pub fn check_balance(&mut self, spheres: usize, ghosts: usize, now: u64) -> bool {
        self.due = now.saturating_add(self.interval);
        let (counts, ghosts) = (self.ranks.each(spheres), self.ranks.total(ghosts));
        let mean = counts.iter().sum::<usize>() as f64 / counts.len() as f64;
        let is_even = |&count: &usize| count as f64 <= IMBALANCE * mean + 1.0;
        let is_unmixed = |before: usize| ghosts as f64 <= GHOST_GROWTH * before as f64;
        counts.iter().all(is_even) && self.ghosts.is_some_and(is_unmixed)
    }

    /// Collective: sends each grain, with its contacts, to its rank in a new partition. Returns the
    /// grains that this rank then owns, with neighbours near each other.
    pub fn migrate(
        &mut self,
        mut held: LocalGrains,
        table: &mut GrainTable,
        cell: &Cell,
    ) -> LocalGrains {
        held.tidy(table.has_convex_shapes());
        let stride = table.stride;
        let are_one = move |a: &Sphere, b: &Sphere| (a.id ^ b.id) < stride;
        let place = |members: &[Sphere]| cell.wrap(members[0].position);
        // A clump weighs as much in the balance as its members.
        let places = (held.spheres.chunk_by(are_one))
            .flat_map(|members| std::iter::repeat_n(place(members), members.len()));
        self.partition = Partition::balanced(&self.ranks, places);

        let mut leaving: Vec<Migrant> = Vec::new();
        for members in held.spheres.chunk_by(are_one) {
            if !self.owns(place(members)) {
                let id = table.owner(members[0].id);
                let entry = table.entries.entry(id);
                table.entries.depart(id, entry, false);
                let owned = |member: &Sphere| contacts_of(&held.contacts, member.id);
                leaving.push(Migrant {
                    members: members.to_vec(),
                    entry,
                    contacts: members.iter().flat_map(owned).collect(),
                });
            }
        }
        held.spheres.retain(|sphere| table.holds_sphere(sphere.id));
        (held.contacts).retain(|contact| table.holds_sphere(contact.owner));
        let rank_of = |grain: &Migrant| self.partition.rank_of(place(&grain.members));
        for grain in self.ranks.route(leaving, rank_of) {
            let id = table.owner(grain.members[0].id);
            table.entries.arrive(id, grain.entry, true);
            held.spheres.extend(grain.members);
            held.contacts.extend(grain.contacts);
        }
        held.contacts.sort_by_key(|contact| contact.owner);
        (held.spheres).sort_by_cached_key(|sphere| self.partition.key(cell.wrap(sphere.position)));
        held
    }

    /// Collective: adds the ghosts that the history of the contacts needs, and sorts all by id.
    /// An envelope covers the travel in `step`, and a `margin` in radii. `radius` is the mean.
    pub fn add_ghosts(
        &mut self,
        held: &mut LocalGrains,
        table: &GrainTable,
        cell: &Cell,
        [step, margin, radius]: [f64; 3],
    ) {
        let ball = |sphere: &Sphere| Ball {
            center: cell.wrap(sphere.position),
            reach: (1.0 + margin) * sphere.radius + step * sphere.velocity.length(),
        };
        let (mut halo, mut ghosts) = (Halo::new(self.ranks.clone()), Vec::new());
        let (spheres, finest) = (&held.spheres, FINEST_REACH * radius);
        halo.lend(spheres.len(), |n| Some(ball(&spheres[n])), finest, cell);
        halo.export_whole_clumps(spheres.len(), |n| {
            (spheres[n].template != NONE).then(|| table.owner(spheres[n].id))
        });
        let describe = |index: usize| {
            let sphere = spheres[index];
            (sphere.id, (sphere, contacts_of(&held.contacts, sphere.id)))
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
        self.ghosts = Some(self.ranks.total(halo.ghosts()));
    }
}

/// Those of `contacts`, which are sorted by owner, that the sphere `id` owns.
fn contacts_of(contacts: &[ContactMemory], id: u32) -> Vec<ContactMemory> {
    let later = &contacts[contacts.partition_point(|contact| contact.owner < id)..];
    let own = later.iter().take_while(|contact| contact.owner == id);
    own.copied().collect()
}
