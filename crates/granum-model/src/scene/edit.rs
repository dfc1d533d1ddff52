//! The methods that add to a scene or change it. Each checks what it is given.

use std::ops::{Range, RangeInclusive};

use glam::DVec3;
use granum_base::checks::{require_box, require_finite, require_positive};
use granum_base::{
    BodyId, Cell, ClumpId, Error, EventId, FixedGroupId, GrainId, InserterId, JointId, MaterialId,
    ProbeId, Ranks, Result, SinkId, WallId,
};

use super::{FixedGroup, Scene};
use crate::grains::index::GrainIndex;
use crate::grains::spec::check_grain;
use crate::limits::{MAX_BODIES, MAX_EVENTS, MAX_INSERTERS, MAX_JOINTS, push, require_room};
use crate::{
    Air, Body, Change, Clump, Event, Grain, Inserter, Joint, MAX_FIXED_GROUPS, MAX_MATERIALS,
    MAX_PROBES, MAX_SINKS, MAX_TEMPLATES, MAX_WALLS, MassProperties, Material, MaterialPair,
    Moment, Periodic, Probe, Sink, Solver, Wall, most_spheres,
};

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

    /// Fills the scene with air. Without it grains fly as in a vacuum.
    pub fn set_air(&mut self, air: Air) -> Result<()> {
        air.validate()?;
        self.air = Some(air);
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
        if self.pairs.contains_key(&pair.materials) {
            let [first, second] = pair.materials.map(|id| self.materials[id.index()].name());
            let message = format!("the pair of {first:?} and {second:?} is given twice");
            return Err(Error::input(message, "merge the two entries").for_key("materials"));
        }
        self.pairs.insert(pair.materials, pair);
        Ok(())
    }

    /// Adds a grain, whose material must have a density.
    pub fn add_grain(&mut self, grain: Grain) -> Result<GrainId> {
        check_grain(&grain, &self.materials, &self.clumps)?;
        require_room(self.grain_count, most_spheres(&self.ranks), "grains")?;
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
        let holder = holder.or(self.assembly.holder(wall.name()));
        check_name("wall", wall.name(), holder)?;
        wall.validate(&self.events)?;
        wall.material().among(&self.materials)?;
        push(&mut self.walls, wall, MAX_WALLS, "walls").map(WallId)
    }

    /// Adds an inserter.
    pub fn add_inserter(&mut self, inserter: Inserter) -> Result<InserterId> {
        self.check_column("inserter", inserter.name())?;
        inserter.validate(&self.materials, &self.clumps, &self.events)?;
        push(&mut self.inserters, inserter, MAX_INSERTERS, "inserters").map(InserterId)
    }

    /// Adds a sink.
    pub fn add_sink(&mut self, sink: Sink) -> Result<SinkId> {
        self.check_column("sink", sink.name())?;
        sink.validate(&self.inserters, &self.events)?;
        push(&mut self.sinks, sink, MAX_SINKS, "sinks").map(SinkId)
    }

    /// Adds a probe.
    pub fn add_probe(&mut self, probe: Probe) -> Result<ProbeId> {
        self.check_column("probe", probe.name())?;
        probe.validate(&self.walls)?;
        push(&mut self.probes, probe, MAX_PROBES, "probes").map(ProbeId)
    }

    /// Adds an event, whose name must be new.
    pub fn add_event(&mut self, event: Event) -> Result<EventId> {
        self.check_event(&event, None)?;
        push(&mut self.events, event, MAX_EVENTS, "events").map(EventId)
    }

    /// Replaces an event, so that it can watch something that needed the event's id to be made:
    /// a sink that closes once it has removed some mass, say.
    pub fn replace_event(&mut self, id: EventId, event: Event) -> Result<()> {
        id.among(&self.events)?;
        self.check_event(&event, Some(id))?;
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

    /// Adds a change of a material's friction or of a wall's motion.
    pub fn add_change(&mut self, change: Change) -> Result<()> {
        change.validate(&self.materials, &self.walls, &self.events)?;
        push(&mut self.changes, change, MAX_EVENTS, "changes").map(drop)
    }

    /// Has wall maps, profiles, fields and spectra of impacts count only from a time in s, or from
    /// an event. No step is shortened for it.
    pub fn set_average_from(&mut self, moment: impl Into<Moment>) -> Result<()> {
        let moment = moment.into();
        moment.validate("average_from", &self.events)?;
        self.averaging.from = Some(moment);
        Ok(())
    }

    /// Sets the time in s over which a triangle's traction is averaged before its peak is taken. The
    /// default is 16 steps of a bed at rest.
    pub fn set_peak_window(&mut self, seconds: f64) -> Result<()> {
        require_positive("peak_window", seconds, "give it in seconds")?;
        self.averaging.peak_window = Some(seconds);
        Ok(())
    }

    /// Adds a shape for grains, whose name must be new.
    pub fn add_clump(&mut self, clump: Clump) -> Result<ClumpId> {
        let namesake = self.clump_id(clump.name());
        check_name("clump", clump.name(), namesake.map(|_| "clump"))?;
        push(&mut self.clumps, clump, MAX_TEMPLATES as usize, "clumps").map(ClumpId)
    }

    /// Adds a rigid body, and works out its mass properties.
    pub fn add_body(&mut self, body: Body) -> Result<BodyId> {
        self.check_unique("body", body.name())?;
        body.validate(self.materials())?;
        let mass = MassProperties::of(&body, self.materials())?;
        let (assembly, name) = (&mut self.assembly, body.name().to_owned());
        let id = BodyId(push(&mut assembly.bodies, body, MAX_BODIES, "bodies")?);
        assembly.masses.push(mass);
        assembly.body_ids.insert(name, id);
        Ok(id)
    }

    /// Adds a joint between bodies that the scene has.
    pub fn add_joint(&mut self, joint: Joint) -> Result<JointId> {
        self.check_unique("joint", joint.name())?;
        joint.validate(self.bodies())?;
        let (assembly, name) = (&mut self.assembly, joint.name().to_owned());
        let id = JointId(push(&mut assembly.joints, joint, MAX_JOINTS, "joints")?);
        assembly.joint_ids.insert(name, id);
        Ok(id)
    }

    /// Has the load on the fixed grains among `grains` summed, for
    /// [`Report::fixed_load`](crate::Report::fixed_load). A grain counts only for the first group
    /// that has it.
    ///
    /// The name has no dots, and no wall, body, joint or other group has it. A scene holds up to
    /// 32 groups, and [`take_grains_from`](Self::take_grains_from) removes them.
    pub fn add_fixed_group(
        &mut self,
        name: impl Into<String>,
        grains: RangeInclusive<GrainId>,
    ) -> Result<FixedGroupId> {
        let (first, last) = (grains.start().index(), grains.end().index());
        if first > last || last >= self.grain_count() {
            return Err(Error::input(
                format!("the grains {first} to {last} are not a range of this scene's"),
                "give the first and the last id that `add_grain` or `fill` returned",
            ));
        }
        self.group_fixed_grains(name.into(), first..last + 1)
    }

    /// Checks an event, which may keep the name of the one that it `replaces`.
    fn check_event(&self, event: &Event, replaces: Option<EventId>) -> Result<()> {
        let namesake = (self.event_id(event.name())).filter(|&id| Some(id) != replaces);
        check_name("event", event.name(), namesake.map(|_| "event"))?;
        event.validate(&self.events, &self.inserters, &self.sinks)
    }

    /// Refuses a name that an inserter, sink, probe, body or joint has, since all head columns of
    /// `series.csv`.
    fn check_column(&self, what: &str, name: &str) -> Result<()> {
        let holder = (self.inserter_id(name).map(|_| "inserter"))
            .or(self.sink_id(name).map(|_| "sink"))
            .or(self.probe_id(name).map(|_| "probe"));
        check_name(what, name, holder.or(self.assembly.holder(name)))
    }

    /// Also refuses a wall's name, since bodies and joints have the same kinds of column as walls.
    fn check_unique(&self, what: &str, name: &str) -> Result<()> {
        self.check_column(what, name)?;
        check_name(what, name, self.wall_id(name).map(|_| "wall"))
    }

    /// Replaces all grains by `grains`, which are this rank's share. Collective.
    pub(crate) fn replace_grains(&mut self, grains: Vec<Grain>) {
        (self.grain_count, self.grains) = (self.ranks.total(grains.len()), grains);
        self.grain_index = GrainIndex::default();
        self.fixed_groups.clear();
    }

    /// Brings the index of the grains up to date.
    pub(crate) fn index_grains(&mut self, cell: &Cell) {
        self.grain_index.update(&self.grains, &self.clumps, cell);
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

    /// A scene of nothing but these materials, with other `frictions`, and their pairs.
    #[must_use]
    pub fn with_frictions(&self, frictions: &[f64]) -> Self {
        let materials = self.materials.iter().cloned().zip(frictions);
        Self {
            materials: materials
                .map(|(material, &friction)| material.with_friction(friction))
                .collect(),
            pairs: self.pairs.clone(),
            ..Self::default()
        }
    }

    /// Frees the grains, once a world has its own. The scene then describes that world's equipment,
    /// but can start no other.
    pub fn release_grains(&mut self) {
        (self.grains, self.grain_index) = Default::default();
    }

    /// Gives out the ids of `count` more grains, and returns the first. Each must then be given
    /// to `hold_grain` on one rank.
    pub fn reserve_grains(&mut self, count: usize) -> Result<usize> {
        let first = self.grain_count;
        require_room(
            (first + count).saturating_sub(1),
            most_spheres(&self.ranks),
            "grains",
        )?;
        self.grains.reserve(count.div_ceil(self.ranks.count()));
        self.grain_count += count;
        Ok(first)
    }

    /// Adds to this rank's share a grain whose id is reserved, and higher than those before.
    pub fn hold_grain(&mut self, id: usize, grain: Grain) -> Result<GrainId> {
        check_grain(&grain, &self.materials, &self.clumps)?;
        self.grains.push(grain.with_id(GrainId(id as u32)));
        Ok(GrainId(id as u32))
    }

    /// [`add_fixed_group`](Self::add_fixed_group) by the grains' numbers.
    pub fn group_fixed_grains(&mut self, name: String, ids: Range<usize>) -> Result<FixedGroupId> {
        self.check_group_name(&name)?;
        let ids = ids.start as u32..ids.end as u32;
        let (group, what) = (FixedGroup { name, ids }, "groups of fixed grains");
        push(&mut self.fixed_groups, group, MAX_FIXED_GROUPS, what).map(FixedGroupId)
    }

    /// Refuses a name under which `series.csv` has a load already.
    pub fn check_group_name(&self, name: &str) -> Result<()> {
        let holder = (self.fixed_group_id(name).map(|_| "group of fixed grains"))
            .or(self.wall_id(name).map(|_| "wall"))
            .or(self.assembly.holder(name));
        check_name("group", name, holder)
    }
}

/// `holder` is the kind of thing that has the name already.
fn check_name(what: &str, name: &str, holder: Option<&str>) -> Result<()> {
    if name.is_empty() || name.contains('.') {
        let message = format!("the {what} name {name:?} is empty or has a dot");
        let help = "use a plain word; a dot separates the name from a column or key";
        return Err(Error::input(message, help).for_key("name"));
    }
    holder.map_or(Ok(()), |holder| Err(name_taken(what, name, holder)))
}

fn name_taken(what: &str, name: &str, holder: &str) -> Error {
    let has_vowel = holder.starts_with(['e', 'i']);
    let article = if has_vowel { "an" } else { "a" };
    let message = format!("{article} {holder} named {name:?} exists already");
    Error::input(message, format!("give each {what} a name of its own")).for_key("name")
}
