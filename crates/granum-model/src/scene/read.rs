//! The methods that read a scene.

use glam::DVec3;
use granum_base::{
    BodyId, ClumpId, EventId, FixedGroupId, InserterId, JointId, MaterialId, ProbeId, Ranks,
    Result, SinkId, WallId,
};
use granum_geometry::{bounds, enclosing};

use super::Scene;
use crate::{
    Air, Body, Change, ChangeKind, Clump, ContactProperties, Event, Grain, Inserter, Joint,
    MassProperties, Material, MaterialPair, Periodic, Probe, Sides, Sink, Solver, Wall,
};

impl Scene {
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

    /// The changes, in the order in which they were added.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The lowest and highest corner of the domain in m, if set.
    pub fn domain(&self) -> Option<[DVec3; 2]> {
        self.domain
    }

    /// The air, if set.
    pub fn air(&self) -> Option<&Air> {
        self.air.as_ref()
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

    /// The mass in kg of a grain made of one of this scene's materials; otherwise NaN.
    pub fn mass(&self, grain: &Grain) -> f64 {
        let material = self.materials.get(grain.material().index());
        material.and_then(Material::density).unwrap_or(f64::NAN) * grain.volume()
    }

    /// The clumps, in the order of their ids.
    pub fn clumps(&self) -> &[Clump] {
        &self.clumps
    }

    /// The clump of this name.
    pub fn clump_id(&self, name: &str) -> Option<ClumpId> {
        find(&self.clumps, Clump::name, name).map(ClumpId)
    }

    /// The centres and radii in m of the spheres that make up a grain of this scene or its world,
    /// where it stands: a clump's in the order given, or else the grain itself.
    pub fn spheres_of(&self, grain: &Grain) -> impl Iterator<Item = (DVec3, f64)> + use<'_> {
        let center = grain.position();
        (grain.members(&self.clumps)).map(move |(arm, radius)| (center + arm, radius))
    }

    /// The bodies as they start, in the order of their ids.
    pub fn bodies(&self) -> &[Body] {
        &self.assembly.bodies
    }

    /// The joints, in the order of their ids.
    pub fn joints(&self) -> &[Joint] {
        &self.assembly.joints
    }

    /// The body of this name.
    pub fn body_id(&self, name: &str) -> Option<BodyId> {
        self.assembly.body_ids.get(name).copied()
    }

    /// The joint of this name.
    pub fn joint_id(&self, name: &str) -> Option<JointId> {
        self.assembly.joint_ids.get(name).copied()
    }

    /// A body's mass, centre of mass and inertia, as given or computed.
    pub fn mass_properties(&self, body: BodyId) -> Result<MassProperties> {
        body.among(&self.assembly.masses).copied()
    }

    /// The names of the groups of fixed grains, in the order of their ids.
    pub fn fixed_groups(&self) -> impl Iterator<Item = &str> {
        self.fixed_groups.iter().map(|group| group.name.as_str())
    }

    /// The group of fixed grains of this name.
    pub fn fixed_group_id(&self, name: &str) -> Option<FixedGroupId> {
        find(&self.fixed_groups, |group| &group.name, name).map(FixedGroupId)
    }

    fn properties_between(
        &self,
        [first, second]: [MaterialId; 2],
        sides: Sides,
    ) -> Result<ContactProperties> {
        let materials = [
            first.among(&self.materials)?,
            second.among(&self.materials)?,
        ];
        let blank = MaterialPair::new(first, second);
        let pair = self.pairs.get(&blank.materials).unwrap_or(&blank);
        Ok(pair.resolve(materials, sides))
    }

    fn fixed_group_of(&self, grain: &Grain) -> Option<usize> {
        (self.fixed_groups.iter()).position(|group| group.ids.contains(&grain.number()))
    }
}

// For granum's own crates.
#[doc(hidden)]
impl Scene {
    /// The number of spheres in this rank's grains as they start.
    pub fn sphere_count(&self) -> usize {
        let members = self.grains().iter().map(|g| g.members(&self.clumps).len());
        members.sum()
    }

    /// A wall as it starts, and then with the motion that each of its changes gives it.
    pub fn stages_of(&self, id: WallId) -> impl Iterator<Item = Wall> {
        let wall = &self.walls[id.index()];
        let changed = self
            .changes
            .iter()
            .filter_map(move |change| match &change.kind {
                ChangeKind::Motion(of, motion) if *of == id => {
                    Some(wall.clone().with_motion(*motion.clone()))
                }
                _ => None,
            });
        std::iter::once(wall.clone()).chain(changed)
    }

    /// The same for all walls.
    pub fn walls_with_changes(&self) -> impl Iterator<Item = Wall> {
        (0..self.walls.len() as u32).flat_map(|number| self.stages_of(WallId(number)))
    }

    /// The frictions that changes give to materials.
    pub fn changed_frictions(&self) -> impl Iterator<Item = f64> {
        self.changes.iter().filter_map(|change| match change.kind {
            ChangeKind::Friction(_, friction) => Some(friction),
            ChangeKind::Motion(..) => None,
        })
    }

    /// The mass properties of all bodies, in the order of their ids.
    pub fn body_masses(&self) -> &[MassProperties] {
        &self.assembly.masses
    }

    /// Collective: per group, the point about which its torque is reported, in m.
    pub fn fixed_centers(&self) -> Vec<DVec3> {
        let center = |number| {
            let fixed = self.grains.iter().filter(|grain| grain.is_fixed());
            let own = fixed.filter(|grain| self.fixed_group_of(grain) == Some(number));
            let [low, high] = self.ranks.fold(bounds(own.map(Grain::position)), enclosing);
            DVec3::select(low.cmple(high), low.midpoint(high), DVec3::ZERO)
        };
        (0..self.fixed_groups.len()).map(center).collect()
    }

    pub fn ranks(&self) -> &Ranks {
        &self.ranks
    }

    /// What holds between every two materials, with a row for each as the first of `sides`.
    pub fn contact_table(&self, sides: Sides) -> Result<Vec<ContactProperties>> {
        let count = self.materials.len() as u32;
        let entry = |n| self.properties_between([n / count, n % count].map(MaterialId), sides);
        (0..count * count).map(entry).collect()
    }

    /// The number of grains on all ranks.
    pub fn grain_count(&self) -> usize {
        self.grain_count
    }

    /// Collective: whether a grain is fixed, but in no group.
    pub fn has_ungrouped_fixed_grains(&self) -> bool {
        let mut fixed = self.grains().iter().filter(|grain| grain.is_fixed());
        (self.ranks()).any(fixed.any(|grain| self.fixed_group_of(grain).is_none()))
    }
}

fn find<T>(list: &[T], name_of: fn(&T) -> &str, name: &str) -> Option<u32> {
    let index = list.iter().position(|item| name_of(item) == name)?;
    Some(index as u32)
}
