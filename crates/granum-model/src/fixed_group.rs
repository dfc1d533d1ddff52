//! Fixed grains whose load is reported together, as that of a wall is.

use std::ops::{Range, RangeInclusive};

use glam::DVec3;
use granum_base::{Error, FixedGroupId, GrainId, Result};
use granum_geometry::bounds;

use crate::scene::{check_name, find, push};
use crate::{Grain, Load, Report, Scene};

/// A GPU marks the groups that a tile touches in one word.
pub const MAX_FIXED_GROUPS: usize = 32;

/// The fixed grains with ids in a range, less those of earlier groups.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub struct FixedGroup {
    name: String,
    pub ids: Range<u32>,
}

impl Scene {
    /// Has the load on the fixed grains among `grains` summed, for
    /// [`Report::fixed_load`]. A grain counts only for the first group that has it.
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

    /// The names of the groups of fixed grains, in the order of their ids.
    pub fn fixed_groups(&self) -> impl Iterator<Item = &str> {
        self.fixed_groups.iter().map(|group| group.name.as_str())
    }

    /// The group of fixed grains of this name.
    pub fn fixed_group_id(&self, name: &str) -> Option<FixedGroupId> {
        find(&self.fixed_groups, |group| &group.name, name).map(FixedGroupId)
    }

    /// Collective: per group, the point about which its torque is reported, in m.
    #[doc(hidden)]
    pub fn fixed_centers(&self) -> Vec<DVec3> {
        let center = |number| {
            let own = self
                .grains()
                .iter()
                .filter(|grain| grain.is_fixed() && self.fixed_group_of(grain) == Some(number));
            let join = |[a, b]: [DVec3; 2], [c, d]: [DVec3; 2]| [a.min(c), b.max(d)];
            let [low, high] = self.ranks().fold(bounds(own.map(Grain::position)), join);
            DVec3::select(low.cmple(high), low.midpoint(high), DVec3::ZERO)
        };
        (0..self.fixed_groups.len()).map(center).collect()
    }

    fn fixed_group_of(&self, grain: &Grain) -> Option<usize> {
        (self.fixed_groups.iter()).position(|group| group.ids.contains(&grain.number()))
    }
}

// For granum's own crates.
#[doc(hidden)]
impl Scene {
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

    /// Collective: whether a grain is fixed, but in no group.
    pub fn has_ungrouped_fixed_grains(&self) -> bool {
        let mut fixed = self.grains().iter().filter(|grain| grain.is_fixed());
        (self.ranks()).any(fixed.any(|grain| self.fixed_group_of(grain).is_none()))
    }
}

impl Report {
    /// The mean load of grains and bodies on a group of fixed grains, about the middle of the box
    /// around their centres at the start. It is zero if no step was taken.
    pub fn fixed_load(&self, group: FixedGroupId) -> Load {
        // The groups follow the walls from the last to the first, so no count of walls is needed.
        self.mean_load(self.wall_impulses.iter().nth_back(group.index()))
    }
}
