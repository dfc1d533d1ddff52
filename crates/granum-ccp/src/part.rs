//! A problem whose blocks are spread over several processes, which share some of its bodies.
//!
//! A product with N sums the impulses' effect on each shared body over all who hold it, and sums
//! and maxima are over all blocks. Every process then takes the same path through a solver.

use glam::{DMat3, DVec3};

use crate::{Block, BlockMatrix, BodyProblem, Order, Peers, Problem, Update};

/// One process's blocks. It serves PGJ, APGD and the interior point methods, without a time limit.
pub struct Part<'a> {
    /// With every body that its blocks act on.
    pub own: &'a BodyProblem,
    /// Who holds the rest.
    pub peers: &'a dyn Peers,
}

impl Problem for Part<'_> {
    fn blocks(&self) -> &[Block] {
        self.own.blocks()
    }

    fn free_velocities(&self) -> &[DVec3] {
        self.own.free_velocities()
    }

    fn diagonal(&self, block: usize) -> DMat3 {
        self.own.diagonal(block)
    }

    fn apply(&self, impulses: &[DVec3], carry: &mut Vec<DVec3>, product: &mut [DVec3]) {
        let factored = &self.own.factored;
        factored.push_nodes(impulses, carry);
        self.peers.sum_bodies(carry.as_chunks_mut().0);
        factored.read_nodes(impulses, carry, product);
    }

    /// The blocks of others keep their impulses during it.
    fn sweep(
        &self,
        order: Order,
        impulses: &mut [DVec3],
        carry: &mut [DVec3],
        update: &mut Update,
    ) {
        self.own.sweep(order, impulses, carry, update);
        let mut pushes = Vec::new();
        self.own.factored.push_nodes(impulses, &mut pushes);
        self.peers.sum_bodies(pushes.as_chunks_mut().0);
        carry.copy_from_slice(&pushes);
    }

    fn assemble(&self, _limit: usize) -> Option<BlockMatrix> {
        None
    }

    fn factor(&self) -> Option<&BlockMatrix> {
        self.own.factor()
    }

    fn peers(&self) -> &dyn Peers {
        self.peers
    }
}
