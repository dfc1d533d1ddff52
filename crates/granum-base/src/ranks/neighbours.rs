//! Finding neighbours among things that any rank may hold, before there is a world.

use super::collectives::Ranks;
use super::halo::{Ball, Halo};
use super::partition::Partition;
use crate::{Cell, Stored};

impl Ranks {
    /// Collective: distributes `items` by position, and returns this rank's in Morton order.
    pub fn distribute_by_position<T: Stored>(
        &self,
        items: Vec<T>,
        ball: impl Fn(&T) -> Ball,
    ) -> Vec<T> {
        let partition = Partition::balanced(self, items.iter().map(|item| ball(item).center));
        let mut own = self.route(items, |item| partition.rank_of(ball(item).center));
        own.sort_by_cached_key(|item| partition.key(ball(item).center));
        own
    }

    /// Collective: appends to distributed `items` the ghosts whose balls may meet theirs. Two balls
    /// that meet are then on exactly one rank that owns either.
    pub fn append_ghosts<T: Stored + Copy>(
        &self,
        items: &mut Vec<T>,
        ball: impl Fn(&T) -> Ball,
        cell: &Cell,
    ) -> Halo {
        let (mut halo, mut ghosts, own) = (Halo::new(self.clone()), Vec::new(), items.len());
        if self.are_several() {
            halo.lend(own, |index| Some(ball(&items[index])), 0.0, cell);
            let insert = |_, ghost| {
                ghosts.push(ghost);
                own + ghosts.len() - 1
            };
            halo.trade(|index| (index as u32, items[index]), insert);
        }
        items.reserve_exact(ghosts.len());
        items.extend(ghosts);
        halo
    }
}
