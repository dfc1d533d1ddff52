//! The description from which a world starts.

use std::collections::BTreeMap;

use glam::DVec3;
use granum_base::checks::{require, require_box, require_finite};
use granum_base::{
    Error, ErrorKind, EventId, GrainId, InserterId, MaterialId, ProbeId, Ranks, Result, SinkId,
    WallId,
};

use crate::assembly::Assembly;
use crate::fixed_group::FixedGroup;
use crate::grain_index::GrainIndex;
use crate::{
    Clump, ContactProperties, Event, Grain, Inserter, Material, MaterialPair, Periodic, Probe,
    Sides, Sink, Solver, Wall,
};

/// The backends keep a table with an entry for every two materials.
pub const MAX_MATERIALS: usize = 64;
/// Every grain is tested against every wall.
pub const MAX_WALLS: usize = 256;
/// Grains and their contacts are numbered in 32 bits.
pub const MAX_GRAINS: usize = 1 << 28;
/// Every grain is tested against every sink and flow probe.
pub const MAX_SINKS: usize = 64;
/// See [`MAX_SINKS`].
pub const MAX_PROBES: usize = 64;
const MAX_INSERTERS: usize = 256;
const MAX_EVENTS: usize = 1024;

/// Materials, grains, equipment, gravity and solver settings. Each is checked as it is added.
#[derive(Clone, Debug, PartialEq)]
pub struct Scene {
    gravity: DVec3,
    solver: Solver,
    materials: Vec<Material>,
    pub(crate) clumps: Vec<Clump>,
    /// By id. One of several ranks holds only its share.
    pub(crate) grains: Vec<Grain>,
    pub(crate) grain_index: GrainIndex,
    /// Those of all ranks.
    pub(crate) grain_count: usize,
    ranks: Ranks,
    walls: Vec<Wall>,
    #[doc(hidden)]
    pub fixed_groups: Vec<FixedGroup>,
    pub(crate) assembly: Assembly,
    /// By the two materials, the lower id first.
    pub(crate) pairs: BTreeMap<[MaterialId; 2], MaterialPair>,
    inserters: Vec<Inserter>,
    sinks: Vec<Sink>,
    probes: Vec<Probe>,
    events: Vec<Event>,
    domain: Option<[DVec3; 2]>,
    periodic: Option<Periodic>,
    /// Where its worlds start, if not at time 0.
    #[doc(hidden)]
    pub checkpoint: Option<crate::Checkpoint>,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            gravity: DVec3::new(0.0, 0.0, -9.81),
            solver: Solver::default(),
            materials: Vec::new(),
            clumps: Vec::new(),
            grains: Vec::new(),
            grain_index: GrainIndex::default(),
            grain_count: 0,
            ranks: Ranks::default(),
            walls: Vec::new(),
            fixed_groups: Vec::new(),
            assembly: Assembly::default(),
            pairs: BTreeMap::new(),
            inserters: Vec::new(),
            sinks: Vec::new(),
            probes: Vec::new(),
            events: Vec::new(),
            domain: None,
            periodic: None,
            checkpoint: None,
        }
    }
}

impl Scene {
    /// An empty scene with gravity of 9.81 m/s² along −z.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets gravity in m/s².
    pub fn set_gravity(&mut self, gravity: impl Into<DVec3>) -> Result<()> {
        let gravity = gravity.into();
        require_finite("gravity", gravity, ", in m/s²")?;
        self.gravity = gravity;
        Ok(())
    }

    /// Replaces the solver settings.
    pub fn set_solver(&mut self, solver: Solver) -> Result<()> {
        solver.validate()?;
        self.solver = solver;
        Ok(())
    }

    /// Sets the box, by its corners in m, outside which a grain's centre counts as escaped: the
    /// grain is removed and reported. It sets no limit along periodic axes.
    ///
    /// Without one, grains escape only if they miss the equipment and fall far below it: by
    /// four times the scene's diagonal, and at least 512 mean radii.
    pub fn set_domain(&mut self, min: impl Into<DVec3>, max: impl Into<DVec3>) -> Result<()> {
        let (min, max) = (min.into(), max.into());
        require_box(min, max)?;
        self.domain = Some([min, max]);
        Ok(())
    }

    /// Makes space repeat. Set it before a [`fill`](Self::fill), which then heeds it.
    pub fn set_periodic(&mut self, periodic: Periodic) -> Result<()> {
        periodic.validate(&self.events)?;
        (self.periodic, self.grain_index) = (Some(periodic), GrainIndex::default());
        Ok(())
    }

    /// Adds a material, whose name must be new.
    pub fn add_material(&mut self, material: Material) -> Result<MaterialId> {
        material.validate()?;
        if self.material_id(material.name()).is_some() {
            return Err(name_taken("material", material.name(), "material"));
        }
        push(&mut self.materials, material, MAX_MATERIALS, "materials").map(MaterialId)
    }

    /// Gives two materials properties of their own, once for each pair.
    pub fn add_material_pair(&mut self, pair: MaterialPair) -> Result<()> {
        pair.validate(&self.materials)?;
        if self.pairs.contains_key(&pair.materials()) {
            let [first, second] = pair.materials().map(|id| self.materials[id.index()].name());
            let message = format!("the pair of {first:?} and {second:?} is given twice");
            return Err(Error::input(message, "merge the two entries").for_key("materials"));
        }
        self.pairs.insert(pair.materials(), pair);
        Ok(())
    }

    /// Adds a grain, whose material must have a density.
    pub fn add_grain(&mut self, grain: Grain) -> Result<GrainId> {
        self.check_grain(&grain)?;
        require_room(self.grain_count, MAX_GRAINS, "grains")?;
        let id = GrainId(self.grain_count as u32);
        if self.grain_count % self.ranks.count() == self.ranks.rank() {
            self.grains.push(grain.with_id(id));
        }
        self.grain_count += 1;
        Ok(id)
    }

    /// Adds a wall, whose name must be new.
    pub fn add_wall(&mut self, wall: Wall) -> Result<WallId> {
        let holder = self.wall_id(wall.name()).map(|_| "wall");
        check_name(
            "wall",
            wall.name(),
            holder.or(self.assembly.holder(wall.name())),
        )?;
        wall.validate(&self.events)?;
        wall.material().among(&self.materials)?;
        push(&mut self.walls, wall, MAX_WALLS, "walls").map(WallId)
    }

    /// Adds an inserter.
    pub fn add_inserter(&mut self, inserter: Inserter) -> Result<InserterId> {
        self.check_column("inserter", inserter.name())?;
        inserter.validate(self)?;
        push(&mut self.inserters, inserter, MAX_INSERTERS, "inserters").map(InserterId)
    }

    /// Adds a sink.
    pub fn add_sink(&mut self, sink: Sink) -> Result<SinkId> {
        self.check_column("sink", sink.name())?;
        sink.validate(self)?;
        push(&mut self.sinks, sink, MAX_SINKS, "sinks").map(SinkId)
    }

    /// Adds a probe.
    pub fn add_probe(&mut self, probe: Probe) -> Result<ProbeId> {
        self.check_column("probe", probe.name())?;
        probe.validate()?;
        push(&mut self.probes, probe, MAX_PROBES, "probes").map(ProbeId)
    }

    /// Adds an event, whose name must be new.
    pub fn add_event(&mut self, event: Event) -> Result<EventId> {
        check_name(
            "event",
            event.name(),
            self.event_id(event.name()).map(|_| "event"),
        )?;
        event.validate(self)?;
        push(&mut self.events, event, MAX_EVENTS, "events").map(EventId)
    }

    /// Replaces an event, so that it can watch something that needed the event's id to be made:
    /// a sink that closes once it has removed some mass, say.
    pub fn replace_event(&mut self, id: EventId, event: Event) -> Result<()> {
        id.among(&self.events)?;
        let namesake = self.event_id(event.name()).filter(|&other| other != id);
        check_name("event", event.name(), namesake.map(|_| "event"))?;
        event.validate(self)?;
        let mut earlier = std::iter::successors(event.after, |e| self.events[e.index()].after);
        if earlier.any(|other| other == id) {
            return Err(Error::input(
                format!("the event {:?} waits for itself", event.name()),
                "remove `after` from one of the events in the circle",
            )
            .for_key("after"));
        }
        self.events[id.index()] = event;
        Ok(())
    }

    /// Gravity in m/s².
    pub fn gravity(&self) -> DVec3 {
        self.gravity
    }

    /// The solver settings.
    pub fn solver(&self) -> &Solver {
        &self.solver
    }

    /// The materials, in the order of their ids.
    pub fn materials(&self) -> &[Material] {
        &self.materials
    }

    /// The grains as they start, in the order of their ids.
    pub fn grains(&self) -> &[Grain] {
        &self.grains
    }

    /// The walls, in the order of their ids.
    pub fn walls(&self) -> &[Wall] {
        &self.walls
    }

    /// The inserters, in the order of their ids.
    pub fn inserters(&self) -> &[Inserter] {
        &self.inserters
    }

    /// The sinks, in the order of their ids.
    pub fn sinks(&self) -> &[Sink] {
        &self.sinks
    }

    /// The probes, in the order of their ids.
    pub fn probes(&self) -> &[Probe] {
        &self.probes
    }

    /// The events, in the order of their ids.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The lowest and highest corner of the domain in m, if set.
    pub fn domain(&self) -> Option<[DVec3; 2]> {
        self.domain
    }

    /// The periodic cell, if set.
    pub fn periodic(&self) -> Option<&Periodic> {
        self.periodic.as_ref()
    }

    /// The material of this name.
    pub fn material_id(&self, name: &str) -> Option<MaterialId> {
        find(&self.materials, Material::name, name).map(MaterialId)
    }

    /// The wall of this name.
    pub fn wall_id(&self, name: &str) -> Option<WallId> {
        find(&self.walls, Wall::name, name).map(WallId)
    }

    /// The inserter of this name.
    pub fn inserter_id(&self, name: &str) -> Option<InserterId> {
        find(&self.inserters, Inserter::name, name).map(InserterId)
    }

    /// The sink of this name.
    pub fn sink_id(&self, name: &str) -> Option<SinkId> {
        find(&self.sinks, Sink::name, name).map(SinkId)
    }

    /// The probe of this name.
    pub fn probe_id(&self, name: &str) -> Option<ProbeId> {
        find(&self.probes, Probe::name, name).map(ProbeId)
    }

    /// The event of this name.
    pub fn event_id(&self, name: &str) -> Option<EventId> {
        find(&self.events, Event::name, name).map(EventId)
    }

    /// What holds where grains of these two materials meet.
    pub fn contact_properties(
        &self,
        first: MaterialId,
        second: MaterialId,
    ) -> Result<ContactProperties> {
        self.properties_between([first, second], Sides::Grains)
    }

    /// What holds where a grain meets a wall or body. Where `wall` omits a property, the grain's holds.
    pub fn wall_contact_properties(
        &self,
        grain: MaterialId,
        wall: MaterialId,
    ) -> Result<ContactProperties> {
        self.properties_between([grain, wall], Sides::GrainAndWall)
    }

    /// What holds where a body meets a wall or another body. Where one material omits a property,
    /// the other's holds.
    pub fn body_contact_properties(
        &self,
        first: MaterialId,
        second: MaterialId,
    ) -> Result<ContactProperties> {
        self.properties_between([first, second], Sides::BodyAndWall)
    }

    pub(crate) fn properties_between(
        &self,
        [first, second]: [MaterialId; 2],
        sides: Sides,
    ) -> Result<ContactProperties> {
        let materials = [
            first.among(&self.materials)?,
            second.among(&self.materials)?,
        ];
        let blank = MaterialPair::new(first, second);
        let pair = self.pairs.get(&blank.materials()).unwrap_or(&blank);
        Ok(pair.resolve(materials, sides))
    }

    /// The mass in kg of a grain made of one of this scene's materials; otherwise NaN.
    pub fn mass(&self, grain: &Grain) -> f64 {
        let material = self.materials.get(grain.material().index());
        material.and_then(Material::density).unwrap_or(f64::NAN) * grain.volume()
    }

    pub(crate) fn density(&self, id: MaterialId) -> Result<f64> {
        let material = id.among(&self.materials)?;
        material.density().ok_or_else(|| {
            let name = material.name();
            Error::input(
                format!("the material {name:?} has no density, which a grain needs"),
                "give the material a density in kg/m³",
            )
            .for_key("material")
        })
    }

    pub(crate) fn check_grain(&self, grain: &Grain) -> Result<()> {
        grain.validate()?;
        if let Some(clump) = grain.clump_id() {
            clump.among(&self.clumps)?;
        }
        let mass = self.density(grain.material())? * grain.volume();
        require(
            "radius",
            grain.radius(),
            (1e-100..1e100).contains(&mass),
            "of a size that gives a usable mass",
            "give the radius in metres and the density in kg/m³",
        )
    }

    /// Inserters, sinks and probes head columns of the same names, so they must all differ.
    fn check_column(&self, what: &str, name: &str) -> Result<()> {
        let holder = (self.inserter_id(name).map(|_| "inserter"))
            .or(self.sink_id(name).map(|_| "sink"))
            .or(self.probe_id(name).map(|_| "probe"));
        check_name(what, name, holder.or(self.assembly.holder(name)))
    }

    /// Bodies and joints share column names with walls too.
    pub(crate) fn check_unique(&self, what: &str, name: &str) -> Result<()> {
        self.check_column(what, name)?;
        check_name(what, name, self.wall_id(name).map(|_| "wall"))
    }
}

// For granum's own crates.
#[doc(hidden)]
impl Scene {
    /// An empty scene that every one of `ranks` builds by the same calls. Each keeps only a share
    /// of the grains, and the worlds that they start from it are one.
    pub fn shared_by(ranks: Ranks) -> Self {
        Self {
            ranks,
            ..Self::default()
        }
    }

    /// One rank's share of a scene that each has built whole.
    #[must_use]
    pub fn share_of(&self, ranks: Ranks) -> Self {
        let own = self.grains.iter().skip(ranks.rank()).step_by(ranks.count());
        Self {
            grains: own.copied().collect(),
            grain_index: GrainIndex::default(),
            ranks,
            ..self.clone()
        }
    }

    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// Gives out the ids of `count` more grains, and returns the first. Each must then be given
    /// to `hold_grain` on one rank.
    pub fn reserve_grains(&mut self, count: usize) -> Result<usize> {
        let first = self.grain_count;
        require_room((first + count).saturating_sub(1), MAX_GRAINS, "grains")?;
        self.grains.reserve(count.div_ceil(self.ranks.count()));
        self.grain_count += count;
        Ok(first)
    }

    /// Adds to this rank's share a grain whose id is reserved, and higher than those before.
    pub fn hold_grain(&mut self, id: usize, grain: Grain) -> Result<GrainId> {
        self.check_grain(&grain)?;
        self.grains.push(grain.with_id(GrainId(id as u32)));
        Ok(GrainId(id as u32))
    }

    /// What holds between every two materials, with a row for each as the first of `sides`.
    pub fn contact_table(&self, sides: Sides) -> Result<Vec<ContactProperties>> {
        let count = self.materials.len() as u32;
        let entry = |n| self.properties_between([n / count, n % count].map(MaterialId), sides);
        (0..count * count).map(entry).collect()
    }

    /// The grains of all ranks.
    pub fn grain_count(&self) -> usize {
        self.grain_count
    }
}

pub(crate) fn find<T>(list: &[T], name_of: fn(&T) -> &str, name: &str) -> Option<u32> {
    let index = list.iter().position(|item| name_of(item) == name)?;
    Some(index as u32)
}

fn require_room(count: usize, most: usize, what: &str) -> Result<()> {
    if count >= most {
        return Err(Error::new(
            ErrorKind::TooLarge,
            format!("a scene holds at most {most} {what}"),
            format!("use fewer {what}"),
        ));
    }
    Ok(())
}

pub(crate) fn push<T>(list: &mut Vec<T>, item: T, most: usize, what: &str) -> Result<u32> {
    require_room(list.len(), most, what)?;
    list.push(item);
    Ok(list.len() as u32 - 1)
}

/// `holder` is the kind of thing that has the name already.
pub(crate) fn check_name(what: &str, name: &str, holder: Option<&str>) -> Result<()> {
    if name.is_empty() || name.contains('.') {
        return Err(Error::input(
            format!("the {what} name {name:?} is empty or has a dot"),
            "use a plain word; a dot separates the name from a column or key",
        )
        .for_key("name"));
    }
    holder.map_or(Ok(()), |holder| Err(name_taken(what, name, holder)))
}

fn name_taken(what: &str, name: &str, holder: &str) -> Error {
    let article = if holder.starts_with(['e', 'i']) {
        "an"
    } else {
        "a"
    };
    Error::input(
        format!("{article} {holder} named {name:?} exists already"),
        format!("give each {what} a name of its own"),
    )
    .for_key("name")
}
