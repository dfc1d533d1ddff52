//! Splits the links of a step into tiles and colours, in time linear in their number.
//!
//! A tile grows breadth first from one body, so it is compact and few bodies lie on its border,
//! where they need a copy in a second tile.

#[cfg(test)]
mod tests;

use granum_base::NONE;

use super::graph::Sets;
use crate::data::{Coupling, Link, LinkTile, Linkage, RigidContact};
use crate::params::{LINK_COLOURS, LINK_SLOTS};

const _: () = assert!(LINK_COLOURS < u32::BITS, "a copy's colours are a mask");

impl Linkage {
    /// Orders the joints and `contacts` of this many bodies.
    pub fn new(
        bodies: usize,
        couplings: &[Coupling],
        contacts: Vec<RigidContact>,
        leeways: Vec<f64>,
    ) -> Self {
        let order = Self::between(bodies, couplings, contacts.iter().map(|c| c.bodies));
        Self {
            contacts,
            leeways,
            ..order
        }
    }

    /// Only the order, of the joints and of further links between these `ends`.
    pub(crate) fn between(
        bodies: usize,
        couplings: &[Coupling],
        ends: impl Iterator<Item = [u32; 2]>,
    ) -> Self {
        let mut linkage = Tiler::new(&Graph::new(bodies, couplings, ends)).run();
        let copies = linkage.copies.iter().copied().zip(0..);
        (linkage.copy_starts, linkage.copies_by_body) = group(bodies, copies);
        linkage
    }
}

/// Sorts values stably by a key below `keys`. Returns where each key's start, and the values.
fn group(keys: usize, entries: impl Iterator<Item = (u32, u32)> + Clone) -> (Vec<u32>, Vec<u32>) {
    let mut starts = vec![0; keys + 1];
    entries
        .clone()
        .for_each(|(key, _)| starts[key as usize + 1] += 1);
    (0..keys).for_each(|key| starts[key + 1] += starts[key]);
    let (mut next, mut values) = (starts.clone(), vec![0; starts[keys] as usize]);
    entries.for_each(|(key, value)| {
        values[next[key as usize] as usize] = value;
        next[key as usize] += 1;
    });
    (starts, values)
}

/// Bodies and the links between them.
struct Graph {
    /// Per item, its bodies.
    ends: Vec<[u32; 2]>,
    /// The items below this are joints.
    joints: u32,
    /// Where each body's start in `items`.
    starts: Vec<u32>,
    /// Body by body and rising, so joints come first.
    items: Vec<u32>,
}

impl Graph {
    fn new(bodies: usize, couplings: &[Coupling], others: impl Iterator<Item = [u32; 2]>) -> Self {
        let joints = couplings.iter().map(|coupling| coupling.bodies);
        let ends: Vec<_> = joints.chain(others).collect();
        let entries = (ends.iter().zip(0..)).flat_map(|(ends, item)| ends.map(|body| (body, item)));
        let (starts, items) = group(bodies, entries.filter(|&(body, _)| body != NONE));
        Self {
            ends,
            joints: couplings.len() as u32,
            starts,
            items,
        }
    }

    fn bodies(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    fn items_of(&self, body: u32) -> &[u32] {
        &self.items[self.starts[body as usize] as usize..self.starts[body as usize + 1] as usize]
    }

    fn joints_of(&self, body: u32) -> &[u32] {
        let items = self.items_of(body);
        &items[..items.partition_point(|&item| item < self.joints)]
    }

    fn other(&self, item: u32, body: u32) -> u32 {
        let [first, second] = self.ends[item as usize];
        if first == body { second } else { first }
    }
}

/// Sets of connected bodies.
struct ConnectedSets {
    /// Per body, the next of its set, in a circle.
    next: Vec<u32>,
    /// Per body, the most copies that the links of its set can need in one tile.
    needs: Vec<u32>,
}

impl ConnectedSets {
    fn new(bodies: u32, ends: &[[u32; 2]], links_of: impl Fn(u32) -> usize) -> Self {
        let mut next: Vec<u32> = (0..bodies).collect();
        let mut sets = Sets::new(next.len());
        // A copy is given up only when it has used half the colours.
        let need = |body| (links_of(body) as u32).div_ceil(LINK_COLOURS / 2);
        let mut needs: Vec<u32> = (0..bodies).map(need).collect();
        for ends in ends.iter().filter(|ends| ends[1] != NONE) {
            let [a, b] = ends.map(|body| sets.leader(body as usize));
            if a != b {
                sets.join(a.max(b), a.min(b));
                needs[a.min(b)] += needs[a.max(b)];
                next.swap(a, b);
            }
        }
        (0..needs.len()).for_each(|body| needs[body] = needs[sets.leader(body)]);
        Self { next, needs }
    }

    fn members(&self, first: u32) -> impl Iterator<Item = u32> {
        let next = move |&body: &u32| Some(self.next[body as usize]).filter(|&next| next != first);
        std::iter::successors(Some(first), next)
    }
}

/// A linkage as it grows. Only its last tile is open.
struct Tiler<'a> {
    graph: &'a Graph,
    linkage: Linkage,
    /// The open tile's first copy.
    first_copy: u32,
    /// The open tile's links, by colour.
    coloured: [Vec<Link>; LINK_COLOURS as usize],
    /// Per slot of the open tile, a bit for each colour in use.
    colours: [u32; LINK_SLOTS as usize],
    /// Per body, its latest copy or `NONE`.
    latest: Vec<u32>,
    /// Per body, whether `meet` has seen it.
    is_met: Vec<bool>,
    /// Per body, whether all its links are placed.
    is_done: Vec<bool>,
    /// Per item.
    is_placed: Vec<bool>,
}

impl<'a> Tiler<'a> {
    fn new(graph: &'a Graph) -> Self {
        let bodies = graph.bodies() as usize;
        Self {
            graph,
            linkage: Linkage {
                links: Vec::with_capacity(graph.ends.len()),
                ..Linkage::default()
            },
            first_copy: 0,
            coloured: Default::default(),
            colours: [0; LINK_SLOTS as usize],
            latest: vec![NONE; bodies],
            is_met: vec![false; bodies],
            is_done: vec![false; bodies],
            is_placed: vec![false; graph.ends.len()],
        }
    }

    fn run(mut self) -> Linkage {
        let (graph, bodies) = (self.graph, self.graph.bodies());
        let joints = &graph.ends[..graph.joints as usize];
        let mechanisms = ConnectedSets::new(bodies, joints, |body| graph.joints_of(body).len());
        let islands = ConnectedSets::new(bodies, &graph.ends, |body| graph.items_of(body).len());
        // The copies are the queue of the search. Those of the open tile go first.
        let (mut near, mut far) = (0, 0);
        for seed in 0..bodies {
            if self.is_done[seed as usize] {
                continue;
            }
            self.reserve(islands.needs[seed as usize]);
            self.meet(seed, None, &mechanisms);
            self.finish(seed, &mechanisms);
            while far < self.linkage.copies.len() {
                near = near.max(self.first_copy as usize);
                let is_near = near < self.linkage.copies.len();
                let cursor = if is_near { &mut near } else { &mut far };
                let body = self.linkage.copies[*cursor];
                *cursor += 1;
                self.finish(body, &mechanisms);
            }
        }
        self.close_tile();
        self.linkage
    }

    /// Places all links of a body.
    fn finish(&mut self, body: u32, mechanisms: &ConnectedSets) {
        if std::mem::replace(&mut self.is_done[body as usize], true) {
            return;
        }
        for &item in self.graph.items_of(body) {
            match self.graph.other(item, body) {
                other if other == NONE || self.is_met[other as usize] => self.place(item),
                other => self.meet(other, Some(item), mechanisms),
            }
        }
    }

    /// Brings in a new body by the link `through`: first the joints of its mechanism, if a tile can
    /// hold them, and then those links of the newcomers that need no further body.
    fn meet(&mut self, body: u32, through: Option<u32>, mechanisms: &ConnectedSets) {
        let (graph, need) = (self.graph, mechanisms.needs[body as usize]);
        let is_whole = need <= LINK_SLOTS;
        let newcomers = || (mechanisms.members(body)).take(if is_whole { usize::MAX } else { 1 });
        if is_whole {
            self.reserve(need);
            let joints = newcomers().flat_map(|member| graph.joints_of(member));
            joints.for_each(|&joint| self.place(joint));
        }
        if let Some(item) = through {
            self.place(item);
        }
        for member in newcomers() {
            self.is_met[member as usize] = true;
            for &item in graph.items_of(member) {
                let is_here = |&body: &u32| body == NONE || self.slot(body).is_some();
                if graph.ends[item as usize].iter().all(is_here) {
                    self.place(item);
                }
            }
        }
    }

    /// A body's latest slot in the open tile.
    fn slot(&self, body: u32) -> Option<u32> {
        let copy = *self.latest.get(body as usize)?;
        (copy != NONE && copy >= self.first_copy).then(|| copy - self.first_copy)
    }

    fn used_slots(&self) -> u32 {
        self.linkage.copies.len() as u32 - self.first_copy
    }

    /// Puts a link into the open tile, or else the next, unless it has its place.
    fn place(&mut self, item: u32) {
        if std::mem::replace(&mut self.is_placed[item as usize], true) {
            return;
        }
        let bodies = self.graph.ends[item as usize];
        let mut slots = bodies.map(|body| self.slot(body));
        let colour = loop {
            let used = slots.map(|slot| slot.map_or(0, |slot| self.colours[slot as usize]));
            let colour = (used[0] | used[1]).trailing_ones();
            if colour >= LINK_COLOURS {
                slots[usize::from(used[1].count_ones() > used[0].count_ones())] = None;
                continue;
            }
            let fresh = (0..2).filter(|&end| bodies[end] != NONE && slots[end].is_none());
            if self.used_slots() + fresh.count() as u32 <= LINK_SLOTS {
                break colour;
            }
            self.close_tile();
            slots = [None; 2];
        };
        let slots = [0, 1].map(|end| {
            if bodies[end] == NONE {
                return NONE;
            }
            let slot = slots[end].unwrap_or_else(|| self.add_copy(bodies[end]));
            self.colours[slot as usize] |= 1 << colour;
            slot
        });
        self.coloured[colour as usize].push(Link { item, slots });
    }

    fn add_copy(&mut self, body: u32) -> u32 {
        self.latest[body as usize] = self.linkage.copies.len() as u32;
        self.linkage.copies.push(body);
        self.used_slots() - 1
    }

    /// Starts a new tile unless the open one has this many free slots.
    fn reserve(&mut self, slots: u32) {
        if self.used_slots() + slots > LINK_SLOTS {
            self.close_tile();
        }
    }

    fn close_tile(&mut self) {
        let copies = self.used_slots();
        if copies == 0 {
            return;
        }
        let links = &mut self.linkage.links;
        self.linkage.tiles.push(LinkTile {
            first_link: links.len() as u32,
            colour_ends: self.coloured.each_mut().map(|coloured| {
                links.append(coloured);
                links.len() as u32
            }),
            first_copy: self.first_copy,
            copies,
        });
        self.first_copy += copies;
        self.colours.fill(0);
    }
}
