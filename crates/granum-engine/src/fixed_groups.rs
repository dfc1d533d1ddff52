//! The loads on groups of fixed grains, on their way from a backend to a report.

use std::ops::Range;

use glam::DVec3;
use granum_base::Units;
use granum_model::Scene;

use super::surroundings::Surroundings;

/// Per group, the ids of the spheres that may be in it.
#[derive(Clone, Debug, Default)]
pub struct FixedGroups(pub Vec<Range<u32>>);

impl FixedGroups {
    /// A grain takes `stride` ids of spheres.
    pub(super) fn of(scene: &Scene, stride: u32) -> Self {
        let spheres = |ids: &Range<u32>| ids.start * stride..ids.end * stride;
        Self(scene.fixed_groups.iter().map(|g| spheres(&g.ids)).collect())
    }

    /// The group of a fixed sphere.
    pub fn find(&self, id: u32) -> Option<usize> {
        self.0.iter().position(|ids| ids.contains(&id))
    }
}

impl Surroundings {
    /// The groups' part of [`StepRecord::wall_impulses`](super::StepRecord::wall_impulses) as a
    /// report holds it: in SI, about their centres, and from the last to the first.
    pub(super) fn fixed_impulses(
        &self,
        impulses: &[[DVec3; 2]],
        units: Units,
    ) -> impl Iterator<Item = [DVec3; 2]> {
        let groups = impulses.iter().skip(self.tracks.len());
        let convert = move |(&[linear, angular], &center): (&[DVec3; 2], &DVec3)| {
            let about_center = angular - units.point(center).cross(linear);
            [linear, about_center * units.length].map(|impulse| impulse * units.impulse())
        };
        groups.zip(&self.fixed_centers).rev().map(convert)
    }
}
