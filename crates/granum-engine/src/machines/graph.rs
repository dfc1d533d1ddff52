//! How joints connect bodies: into mechanisms, and into closed loops.

use std::collections::VecDeque;

use granum_model::Scene;

/// Disjoint sets, each known by one of its nodes.
pub(super) struct Sets(Vec<usize>);

impl Sets {
    pub fn new(nodes: usize) -> Self {
        Self((0..nodes).collect())
    }

    pub fn leader(&mut self, mut node: usize) -> usize {
        while self.0[node] != node {
            self.0[node] = self.0[self.0[node]];
            node = self.0[node];
        }
        node
    }

    /// The leader of `into` leads both. False if they were one already.
    pub fn join(&mut self, node: usize, into: usize) -> bool {
        let (node, into) = (self.leader(node), self.leader(into));
        self.0[node] = into;
        node != into
    }
}

/// Per joint, a number that it shares with all joints to which bodies, but not the world, connect it.
pub(super) fn mechanisms(scene: &Scene) -> Vec<u32> {
    let mut sets = Sets::new(scene.bodies().len());
    let ends = scene.joints().iter().map(|joint| joint.bodies());
    for (body, other) in ends.clone() {
        sets.join(body.index(), other.unwrap_or(body).index());
    }
    ends.map(|(body, _)| sets.leader(body.index()) as u32)
        .collect()
}

/// Per node, a number that it shares with all nodes that stay connected to it if any one edge is cut.
pub(super) fn loops(nodes: usize, edges: impl Iterator<Item = [usize; 2]>) -> Vec<usize> {
    let (mut connected, mut neighbours) = (Sets::new(nodes), vec![Vec::new(); nodes]);
    let mut chords = Vec::new();
    for [a, b] in edges {
        if connected.join(a, b) {
            neighbours[a].push(b);
            neighbours[b].push(a);
        } else {
            chords.push([a, b]);
        }
    }
    // A chord closes a loop with the forest's path between its ends. Each set is led by its node
    // nearest the root, so no edge of the forest is climbed twice.
    let (places, mut looped) = (root(&neighbours), Sets::new(nodes));
    for [mut a, mut b] in chords {
        loop {
            (a, b) = (looped.leader(a), looped.leader(b));
            if a == b {
                break;
            }
            let deeper = std::cmp::max_by_key(a, b, |&node| places[node].depth);
            looped.join(deeper, places[deeper].parent);
        }
    }
    (0..nodes).map(|node| looped.leader(node)).collect()
}

#[derive(Clone, Copy, Default)]
struct Place {
    parent: usize,
    /// 1 for a root.
    depth: usize,
}

/// Hangs each tree of a forest from its first node.
fn root(neighbours: &[Vec<usize>]) -> Vec<Place> {
    let (mut places, mut queue) = (vec![Place::default(); neighbours.len()], VecDeque::new());
    for first in 0..neighbours.len() {
        queue.push_back((first, first, 1));
        while let Some((node, parent, depth)) = queue.pop_front() {
            if places[node].depth == 0 {
                places[node] = Place { parent, depth };
                queue.extend(neighbours[node].iter().map(|&next| (next, node, depth + 1)));
            }
        }
    }
    places
}
