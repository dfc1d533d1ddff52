//! The grains of a run, and the mass that has come and gone.

use granum_base::NONE;
use granum_geometry::sphere_volume;
use granum_model::{Breakage, Clump, MassBalance, Scene, Tally};

use super::entries::{GrainEntries, GrainEntry};

/// A number of grains and their mass. That is in whole quanta, so that its sum does not depend on
/// the order in which grains are reported.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MassCount {
    pub grains: u64,
    quanta: u128,
}

impl MassCount {
    fn add(&mut self, quanta: u128) {
        self.grains += 1;
        self.quanta = self.quanta.saturating_add(quanta);
    }

    fn plus(self, other: Self) -> Self {
        Self {
            grains: self.grains + other.grains,
            quanta: self.quanta.saturating_add(other.quanta),
        }
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            grains: self.grains - other.grains,
            quanta: self.quanta.saturating_sub(other.quanta),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct GrainTable {
    pub entries: GrainEntries,
    pub clumps: Vec<Clump>,
    /// See [`CompiledScene::stride`](crate::CompiledScene::stride).
    pub stride: u32,
    /// Per material, in kg/m³.
    densities: Vec<f64>,
    material_names: Vec<String>,
    /// Per material.
    pub breakages: Vec<Option<Breakage>>,
    /// The unit of a [`MassCount`], in kg.
    quantum: f64,
    /// The number of fixed grains.
    fixed: u64,
    /// The most free grains that there have been.
    pub peak: u64,
    inserted: MassCount,
    removed: MassCount,
    pub escaped: MassCount,
    pub by_inserter: Vec<MassCount>,
    pub by_sink: Vec<MassCount>,
    /// Per sink, the number of the inserter to which it returns grains.
    returns_to: Vec<Option<usize>>,
    /// Per inserter, the ids returned to it since its last batch, in any order.
    pub returned: Vec<Vec<u32>>,
}

impl GrainTable {
    /// `mass` is the internal unit, in kg.
    pub fn new(scene: &Scene, mass: f64) -> Self {
        let (ranks, grains) = (scene.ranks(), scene.grains());
        let (materials, sinks) = (scene.materials(), scene.sinks());
        let mut grain_table = Self {
            entries: GrainEntries::new(ranks.are_several(), scene.grain_count() as u32),
            clumps: scene.clumps().to_vec(),
            stride: granum_model::stride(scene.clumps()),
            densities: (materials.iter().map(|m| m.density().unwrap_or(0.0))).collect(),
            material_names: materials.iter().map(|m| m.name().to_owned()).collect(),
            breakages: materials.iter().map(|m| m.breakage()).collect(),
            quantum: mass / (1u128 << 64) as f64,
            fixed: ranks.total(grains.iter().filter(|grain| grain.is_fixed()).count()) as u64,
            peak: 0,
            inserted: MassCount::default(),
            removed: MassCount::default(),
            escaped: MassCount::default(),
            by_inserter: vec![MassCount::default(); scene.inserters().len()],
            by_sink: vec![MassCount::default(); sinks.len()],
            returns_to: (sinks.iter().map(|s| Some(s.return_to?.index()))).collect(),
            returned: vec![Vec::new(); scene.inserters().len()],
        };
        for grain in grains {
            grain_table.arrive((grain.number(), grain.into()), None, true);
        }
        grain_table.inserted = ranks.fold(grain_table.inserted, MassCount::plus);
        grain_table.peak = grain_table.free();
        grain_table
    }

    /// In kg.
    pub fn mass(&self, entry: &GrainEntry) -> f64 {
        self.densities[entry.material.index()] * sphere_volume(entry.radius)
    }

    fn quanta(&self, entry: &GrainEntry) -> u128 {
        (self.mass(entry) / self.quantum) as u128
    }

    /// `id` is the next new one, or that of a grain that has left. Every rank counts it, and one
    /// `owns` it.
    pub fn arrive(&mut self, (id, entry): (u32, GrainEntry), inserter: Option<usize>, owns: bool) {
        self.entries.arrive(id, entry, owns);
        let quanta = self.quanta(&entry);
        self.inserted.add(quanta);
        if let Some(inserter) = inserter {
            self.by_inserter[inserter].add(quanta);
        }
        self.peak = self.peak.max(self.free());
    }

    /// Counts a grain that left, on every rank. One that no `sink` took has escaped.
    pub fn depart(&mut self, (id, entry): (u32, GrainEntry), sink: Option<usize>) {
        let inserter = sink.and_then(|sink| self.returns_to[sink]);
        self.entries.depart(id, entry, inserter.is_some());
        let quanta = self.quanta(&entry);
        let Some(sink) = sink else {
            return self.escaped.add(quanta);
        };
        self.removed.add(quanta);
        self.by_sink[sink].add(quanta);
        if let Some(inserter) = inserter {
            self.returned[inserter].push(id);
        }
    }

    /// Puts `fragments` with the next ids in the place of a grain, on every rank. One `owns` them all.
    pub fn fragment(
        &mut self,
        (id, parent): (u32, GrainEntry),
        fragments: &[GrainEntry],
        owns: bool,
    ) {
        self.entries.depart(id, parent, false);
        self.inserted = self.inserted.minus(MassCount {
            grains: 1,
            quanta: self.quanta(&parent),
        });
        (fragments.iter()).for_each(|&entry| self.arrive((self.entries.ids, entry), None, owns));
    }

    pub fn present(&self) -> MassCount {
        self.inserted.minus(self.removed).minus(self.escaped)
    }

    /// The grains present that are not fixed.
    pub fn free(&self) -> u64 {
        self.present().grains.saturating_sub(self.fixed)
    }

    pub fn tally(&self, count: MassCount) -> Tally {
        Tally::new(count.grains, count.quanta as f64 * self.quantum)
    }

    pub fn balance(&self) -> MassBalance {
        MassBalance::new(
            self.tally(self.inserted),
            self.tally(self.removed),
            self.tally(self.escaped),
            self.tally(self.present()),
        )
    }

    /// The names of the materials, and those of the clumps.
    pub fn names(&self) -> [Vec<String>; 2] {
        let clumps = self.clumps.iter().map(|clump| clump.name().to_owned());
        [self.material_names.clone(), clumps.collect()]
    }

    pub fn could_hold(&self, entry: &GrainEntry) -> bool {
        entry.material.index() < self.densities.len()
            && (1e-100..1e100).contains(&self.mass(entry))
            && (entry.clump).is_none_or(|clump| usize::from(clump) < self.clumps.len())
    }

    pub fn can_return(&self, id: u32) -> bool {
        self.entries.has_left(id) && self.could_hold(&self.entries.entry(id))
    }

    /// Whether the run could have given out this many ids. A grain that breaks leaves at least two.
    pub fn could_have_given(&self, ids: u32) -> bool {
        ids as usize <= granum_model::most_ids(&self.clumps)
            && u64::from(ids) <= 2 * self.inserted.grains
    }

    /// Whether its lists and counts agree, if all ranks together hold this many grains.
    pub fn is_sound(&self, present: usize) -> bool {
        let totals = [&self.inserted, &self.removed, &self.escaped].into_iter();
        let mut counts = totals.chain(&self.by_inserter).chain(&self.by_sink);
        let fits = |id: u32| self.could_hold(&self.entries.entry(id));
        self.could_have_given(self.entries.ids)
            && self.entries.held().into_iter().all(fits)
            && (self.returned.iter().flatten()).all(|&id| self.can_return(id))
            && counts.all(|count| count.grains < u64::MAX / 4)
            && self.inserted.grains == self.removed.grains + self.escaped.grains + present as u64
    }

    fn member_count(&self, entry: &GrainEntry) -> usize {
        let clump = entry.clump.map(|number| &self.clumps[usize::from(number)]);
        clump.map_or(1, |clump| clump.template().members.len())
    }

    /// The number of spheres that it holds, if it is one of several ranks.
    pub fn spheres_in_share(&self) -> usize {
        (self.entries.share().map(|entry| self.member_count(entry))).sum()
    }

    /// The id, template and material of each sphere that this rank's backend must hold, by id.
    pub fn present_spheres(&self) -> impl Iterator<Item = [u32; 3]> {
        let present = self.entries.held().into_iter();
        present.flat_map(|id| {
            let entry = self.entries.entry(id);
            let members = self.member_count(&entry) as u32;
            let (first, template) = (id * self.stride, entry.clump.map_or(NONE, u32::from));
            (first..first + members).map(move |id| [id, template, entry.material.0])
        })
    }
}

granum_base::stored! { MassCount { grains, quanta } }
granum_base::carried!(GrainTable {
    values: entries, peak, inserted, removed, escaped;
    lists: by_inserter, by_sink, returned;
    rebuilt: clumps, stride, densities, material_names, breakages, quantum, fixed, returns_to;
});
