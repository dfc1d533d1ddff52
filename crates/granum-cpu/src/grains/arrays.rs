//! The arrays over all spheres. A clump has one entry for each of its members.

use std::ops::Range;

use glam::DVec3;
use granum_base::{Cell, Halo, NONE};
use granum_engine::{CompiledScene, Sphere};
use granum_geometry::convex::{ConvexSolid, PlacedSolid};
use granum_model::Template;

use super::balls::TileBalls;
use super::indices::IndexById;
use super::proxy::{Proxy, Role};
use crate::control::Attempt;
use crate::lists::bytes;

/// The spheres. `sort_grains` reorders them, and only `integrate` moves them.
pub struct Grains {
    /// In the order of the last search, like every array over grains; then those added since.
    /// Those that have left stay until the next search.
    pub spheres: Vec<Sphere>,
    /// One for each sphere of the last search.
    pub proxies: Vec<Proxy>,
    /// One for each tile.
    pub balls: Vec<TileBalls>,
    /// Each sphere's index before the last sort.
    pub former: Vec<u32>,
    /// Whether any sphere has left since the last search.
    pub has_gaps: bool,
    /// Empty on several ranks, where it would grow with the whole bed.
    pub index_of: IndexById,
    /// The indices of the clumps' members, by id, as of the last search.
    pub members: Vec<u32>,
    /// The shapes of the clumps.
    pub templates: Vec<Template>,
    /// Whether any of those is a convex solid.
    pub has_convex_shapes: bool,
    /// The number of sphere ids that one grain takes.
    pub stride: u32,
    /// Which spheres other ranks hold too.
    pub halo: Halo,
}

granum_base::carried!(Grains {
    values: spheres, proxies, has_gaps, index_of;
    rebuilt: balls, former, members, templates, has_convex_shapes, stride, halo;
});

impl Grains {
    /// From the centre of its grain's mass to the sphere at `index`, and the whole grain's inverse mass.
    pub fn membership(&self, index: usize) -> (DVec3, f64) {
        let sphere = &self.spheres[index];
        let Some(template) = self.templates.get(sphere.template as usize) else {
            return (DVec3::ZERO, sphere.inverse_mass);
        };
        let member = template.members[(sphere.id % self.stride) as usize];
        let arm = sphere.orientation * member.center * (sphere.radius / member.radius);
        (arm, sphere.inverse_mass * member.mass_share)
    }

    pub fn new(compiled: CompiledScene) -> Self {
        Self {
            halo: Halo::new(compiled.host.ranks().clone()),
            spheres: compiled.spheres,
            proxies: Vec::new(),
            balls: Vec::new(),
            former: Vec::new(),
            has_gaps: false,
            index_of: IndexById::new(),
            members: Vec::new(),
            has_convex_shapes: compiled
                .templates
                .iter()
                .any(|template| template.solid.is_some()),
            templates: compiled.templates,
            stride: compiled.stride,
        }
    }

    /// The solid within a sphere, if that stands for a convex grain.
    #[inline(always)]
    pub fn solid_of(&self, sphere: &Sphere) -> Option<&ConvexSolid> {
        self.templates
            .get(sphere.template as usize)?
            .solid
            .as_deref()
    }

    /// A sphere's radius, or that of a convex grain's volume.
    #[inline(always)]
    pub fn size_of(&self, sphere: &Sphere) -> f64 {
        self.solid_of(sphere)
            .map_or(sphere.radius, |solid| sphere.radius / solid.reach)
    }

    /// The true surface of a sphere, with its centre at the origin.
    #[inline]
    pub fn surface_of(&self, sphere: &Sphere) -> PlacedSolid<'_> {
        sphere.surface(self.solid_of(sphere))
    }

    /// See [`Template::spin_factor`].
    #[inline(always)]
    pub fn spin_factor(&self, sphere: &Sphere) -> f64 {
        (self.templates.get(sphere.template as usize)).map_or(1.0, Template::spin_factor)
    }

    /// Marks a sphere as having left. The next search closes its gap.
    pub fn remove(&mut self, index: usize) {
        self.index_of.set(self.spheres[index].id, NONE);
        self.proxies[index].role = Role::Gone;
        self.has_gaps = true;
    }

    /// Whether the sphere at this index has not left, and is no ghost.
    pub fn is_present(&self, index: usize) -> bool {
        (self.proxies.get(index)).is_none_or(|proxy| proxy.role == Role::Own)
    }

    pub fn present(&self) -> impl Iterator<Item = &Sphere> {
        (0..self.spheres.len())
            .filter(|&index| self.is_present(index))
            .map(|index| &self.spheres[index])
    }

    /// The spheres that reach into the box with these corners.
    pub fn within(&self, [low, high]: [DVec3; 2], cell: &Cell) -> Vec<Sphere> {
        let (center, half) = ((low + high) / 2.0, (high - low) / 2.0);
        let reaches = |sphere: &&Sphere| {
            let offset = cell.shortest(sphere.position - center);
            offset.abs().cmple(half + sphere.radius).all()
        };
        self.present().filter(reaches).copied().collect()
    }

    /// From the centre of the second sphere's skin to that of the first's.
    #[inline(always)]
    pub fn searched_offset(&self, [first, second]: [usize; 2], cell: &Cell) -> DVec3 {
        cell.shortest(self.proxies[first].center - self.proxies[second].center)
    }

    #[inline(always)]
    pub fn envelopes_touch(&self, pair: [usize; 2], cell: &Cell) -> bool {
        let [first, second] = pair.map(|index| &self.spheres[index]);
        let [own, theirs] = pair.map(|index| f64::from(self.proxies[index].envelope));
        let reach = first.radius + own + second.radius + theirs;
        (cell.shortest(first.position - second.position)).length_squared() < reach * reach
    }

    /// From the centre of a sphere's skin to its own.
    #[inline]
    pub fn displacement(&self, index: usize) -> DVec3 {
        self.spheres[index].position - self.proxies[index].center
    }

    /// Whether a sphere is a grain of its own, or the first member of a clump.
    pub fn is_lead(&self, sphere: &Sphere) -> bool {
        sphere.id.is_multiple_of(self.stride)
    }

    /// Lists the `members` anew, once the spheres have their order.
    pub fn list_members(&mut self) {
        self.members.clear();
        if self.templates.is_empty() {
            return;
        }
        let all = self.proxies.iter().zip(&self.spheres).zip(0..);
        let members =
            all.filter(|((p, sphere), _)| p.role != Role::Gone && sphere.template != NONE);
        self.members.extend(members.map(|(_, index)| index));
        (self.members).sort_unstable_by_key(|&index| self.proxies[index as usize].id);
    }

    /// Where in `members` lie those of the clump whose first member is `lead`.
    pub fn members_of(&self, lead: &Sphere) -> Range<usize> {
        let first = (self.members).partition_point(|&n| self.proxies[n as usize].id < lead.id);
        first..first + self.templates[lead.template as usize].members.len()
    }

    pub fn bytes(&self) -> usize {
        let balls: usize = self.balls.iter().map(TileBalls::bytes).sum();
        balls
            + bytes(&self.spheres)
            + bytes(&self.proxies)
            + bytes(&self.former)
            + bytes(&self.members)
            + self.index_of.bytes()
    }
}

/// The velocity and spin that a grain would have without contacts.
#[inline]
pub fn free_motion(sphere: &Sphere, attempt: &Attempt) -> (DVec3, DVec3) {
    if attempt.separating || sphere.inverse_mass == 0.0 {
        return (DVec3::ZERO, DVec3::ZERO);
    }
    let fall = attempt.span * attempt.gravity;
    (sphere.velocity + fall, sphere.spin)
}
