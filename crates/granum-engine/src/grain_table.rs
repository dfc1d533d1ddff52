//! The grains of a run, and the mass that has come and gone.

use std::collections::HashMap;

use glam::DVec3;
use granum_base::{ClumpId, MaterialId};
use granum_geometry::sphere_volume;
use granum_model::{Clump, Grain, MassBalance, Scene, Tally};

use super::register::Register;

/// What stays the same of a grain.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    /// In m, so that radii come back exactly as given.
    pub radius: f64,
    pub material: MaterialId,
    /// As in a [`Grain`].
    clump: Option<u8>,
    pub locked_rotation: bool,
}

impl Entry {
    /// For a grain that has left for good, of which no record is kept.
    pub const FORGOTTEN: Self = Self {
        radius: 0.0,
        material: MaterialId(0),
        clump: None,
        locked_rotation: false,
    };

    /// At rest, with its centre at `position` in m.
    pub fn grain(&self, position: DVec3) -> Grain {
        Grain::sphere(position, self.radius, self.material)
            .with_clump(self.clump.map(|number| ClumpId(number.into())))
            .with_locked_rotation(self.locked_rotation)
    }
}

impl From<&Grain> for Entry {
    fn from(grain: &Grain) -> Self {
        Self {
            radius: grain.radius(),
            material: grain.material(),
            clump: grain.clump_id().map(|id| id.0 as u8),
            locked_rotation: grain.has_locked_rotation(),
        }
    }
}

/// Mass in whole quanta, whose sum does not depend on the order in which grains are reported.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Count {
    pub grains: u64,
    quanta: u128,
}

impl Count {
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
pub(super) struct GrainTable {
    pub register: Register,
    pub clumps: Vec<Clump>,
    /// See [`CompiledScene::stride`](super::CompiledScene::stride).
    pub stride: u32,
    /// Per material, in kg/m³.
    densities: Vec<f64>,
    material_names: Vec<String>,
    /// In kg.
    quantum: f64,
    fixed: u64,
    /// The most free grains that there have been.
    pub peak: u64,
    inserted: Count,
    removed: Count,
    pub escaped: Count,
    pub by_inserter: Vec<Count>,
    pub by_sink: Vec<Count>,
    /// Per sink, the number of the inserter to which it returns grains.
    returns_to: Vec<Option<usize>>,
    /// Per inserter, the ids returned to it since its last batch, in any order.
    pub returned: Vec<Vec<u32>>,
}

impl GrainTable {
    /// `mass` is the internal unit, in kg.
    pub fn new(scene: &Scene, mass: f64) -> Self {
        let (ranks, grains) = (scene.ranks(), scene.grains());
        let mut grain_table = Self {
            register: match ranks.are_several() {
                false => Register::default(),
                true => Register::Part {
                    ids: scene.grain_count() as u32,
                    own: HashMap::with_capacity(grains.len()),
                    waiting: HashMap::new(),
                },
            },
            clumps: scene.clumps().to_vec(),
            stride: granum_model::stride(scene.clumps()),
            densities: scene
                .materials()
                .iter()
                .map(|m| m.density().unwrap_or(0.0))
                .collect(),
            material_names: (scene.materials().iter().map(|m| m.name().to_owned())).collect(),
            quantum: mass / (1u128 << 64) as f64,
            fixed: ranks.total(grains.iter().filter(|grain| grain.is_fixed()).count()) as u64,
            peak: 0,
            inserted: Count::default(),
            removed: Count::default(),
            escaped: Count::default(),
            by_inserter: vec![Count::default(); scene.inserters().len()],
            by_sink: vec![Count::default(); scene.sinks().len()],
            returns_to: scene
                .sinks()
                .iter()
                .map(|s| s.return_to.map(|id| id.index()))
                .collect(),
            returned: vec![Vec::new(); scene.inserters().len()],
        };
        for grain in grains {
            grain_table.arrive((grain.number(), grain.into()), None, true);
        }
        grain_table.inserted = ranks.fold(grain_table.inserted, Count::plus);
        grain_table.peak = grain_table.free();
        grain_table
    }

    /// In kg.
    pub fn mass(&self, entry: &Entry) -> f64 {
        self.densities[entry.material.index()] * sphere_volume(entry.radius)
    }

    fn quanta(&self, entry: &Entry) -> u128 {
        (self.mass(entry) / self.quantum) as u128
    }

    /// `id` is the next new one, or that of a grain that has left. Every rank books it, and one
    /// `owns` it.
    pub fn arrive(&mut self, (id, entry): (u32, Entry), inserter: Option<usize>, owns: bool) {
        self.register.arrive(id, entry, owns);
        let quanta = self.quanta(&entry);
        self.inserted.add(quanta);
        if let Some(inserter) = inserter {
            self.by_inserter[inserter].add(quanta);
        }
        self.peak = self.peak.max(self.free());
    }

    /// A grain that no sink took has escaped. Every rank books it.
    pub fn depart(&mut self, (id, entry): (u32, Entry), sink: Option<usize>) {
        let inserter = sink.and_then(|sink| self.returns_to[sink]);
        self.register.depart(id, entry, inserter.is_some());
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

    /// Whether the grain is present, and owned by this rank.
    pub fn holds(&self, id: u32) -> bool {
        self.register.holds(id)
    }

    /// The grains that this rank owns.
    pub fn held(&self) -> usize {
        match &self.register {
            Register::Whole { .. } => self.present().grains as usize,
            Register::Part { own, .. } => own.len(),
        }
    }

    /// Takes over a grain from another rank.
    pub fn hold(&mut self, id: u32, entry: Entry) {
        self.register.arrive(id, entry, true);
    }

    /// Gives one up to another.
    pub fn release(&mut self, id: u32) -> Entry {
        let entry = self.register.entry(id);
        self.register.depart(id, entry, false);
        entry
    }

    fn present(&self) -> Count {
        self.inserted.minus(self.removed).minus(self.escaped)
    }

    /// The grains present that are not fixed.
    pub fn free(&self) -> u64 {
        self.present().grains.saturating_sub(self.fixed)
    }

    pub fn tally(&self, count: Count) -> Tally {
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
}

granum_base::stored! {
    Entry { radius, material, clump, locked_rotation }
    Count { grains, quanta }
}
granum_base::carried!(GrainTable {
    values: register, peak, inserted, removed, escaped;
    lists: by_inserter, by_sink, returned;
    rebuilt: clumps, stride, densities, material_names, quantum, fixed, returns_to;
});

// For checkpoints.
impl GrainTable {
    /// Those of the materials, and those of the clumps.
    pub fn names(&self) -> [Vec<String>; 2] {
        let clumps = self.clumps.iter().map(|clump| clump.name().to_owned());
        [self.material_names.clone(), clumps.collect()]
    }

    pub fn has_left(&self, id: u32) -> bool {
        self.register.has_left(id)
    }

    pub fn could_hold(&self, entry: &Entry) -> bool {
        entry.material.index() < self.densities.len()
            && (1e-100..1e100).contains(&self.mass(entry))
            && (entry.clump).is_none_or(|clump| usize::from(clump) < self.clumps.len())
    }

    pub fn can_return(&self, id: u32) -> bool {
        self.has_left(id) && self.could_hold(&self.register.entry(id))
    }

    /// Whether the run could have given out this many ids.
    pub fn could_have_given(&self, ids: u32) -> bool {
        ids as usize <= granum_model::most_grains(&self.clumps)
            && u64::from(ids) <= self.inserted.grains
    }

    /// Whether its lists and counts agree, if all ranks together hold this many grains.
    pub fn is_sound(&self, present: usize) -> bool {
        let totals = [&self.inserted, &self.removed, &self.escaped].into_iter();
        let mut counts = totals.chain(&self.by_inserter).chain(&self.by_sink);
        let fits = |id: u32| self.could_hold(&self.register.entry(id));
        self.could_have_given(self.register.ids())
            && self.register.held().into_iter().all(fits)
            && self
                .returned
                .iter()
                .flatten()
                .all(|&id| self.can_return(id))
            && counts.all(|count| count.grains < u64::MAX / 4)
            && self.inserted.grains == self.removed.grains + self.escaped.grains + present as u64
    }

    /// The id, template and material of each sphere that this rank's backend must hold, by id.
    pub fn present_spheres(&self) -> impl Iterator<Item = [u32; 3]> {
        let present = self.register.held().into_iter();
        present.flat_map(|id| {
            let entry = self.register.entry(id);
            let clump = entry.clump.map(|number| &self.clumps[usize::from(number)]);
            let members = clump.map_or(1, |clump| clump.template().members.len() as u32);
            let (first, template) = (
                id * self.stride,
                entry.clump.map_or(granum_base::NONE, u32::from),
            );
            (first..first + members).map(move |id| [id, template, entry.material.0])
        })
    }
}
