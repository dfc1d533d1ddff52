//! Fits spheres to a solid mesh.
//!
//! The solid is sampled on a grid. Spheres inscribed about those samples are chosen one by one, each
//! to cover the most that is still bare. All then swell alike until their union has the solid's volume.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::DVec3;
use granum_base::Units;
use granum_geometry::{CompiledShape, Filling, Moments, Shape, bounds};

use super::sphere_union::union_moments;

/// The grid has about this many points within the solid, and at most this many in all.
const SAMPLES: [f64; 2] = [4000.0, 400_000.0];
/// A sphere counts as covering this much beyond the inscribed one, in spacings, since it will swell.
const OVERHANG: f64 = 0.5;
const BISECTIONS: u32 = 16;

/// Up to `count` spheres for the `solid`, whose volume has these `moments` and which lies within the
/// `points`. There are fewer if those leave nothing bare, and none if the solid is too thin to sample.
pub(super) fn fit_spheres(
    solid: &Shape,
    points: impl Iterator<Item = DVec3>,
    moments: &Moments,
    count: usize,
) -> Vec<(DVec3, f64)> {
    let [low, high] = bounds(points);
    let volumes = [
        moments.amount / SAMPLES[0],
        (high - low).element_product() / SAMPLES[1],
    ];
    let spacing = volumes[0].max(volumes[1]).cbrt();
    let chosen = cover(
        &inscribed(solid, [low, high], spacing),
        OVERHANG * spacing,
        count,
    );
    // Moments hold fifth powers of lengths, so they are taken in spacings.
    let volume = |swell: f64| {
        let scaled = chosen
            .iter()
            .map(|&(center, radius)| ((center - low) / spacing, (radius + swell) / spacing));
        union_moments(&Vec::from_iter(scaled)).amount * spacing.powi(3)
    };
    let (mut least, mut most) = (0.0_f64, moments.amount.cbrt());
    let rounds = if chosen.is_empty() { 0 } else { BISECTIONS };
    for _ in 0..rounds {
        let swell = least.midpoint(most);
        *(if volume(swell) < moments.amount {
            &mut least
        } else {
            &mut most
        }) = swell;
    }
    chosen
        .iter()
        .map(|&(center, radius)| (center, radius + most))
        .collect()
}

/// Each point of the grid that is within the solid, and its distance from the surface.
fn inscribed(solid: &Shape, [low, high]: [DVec3; 2], spacing: f64) -> Vec<(DVec3, f64)> {
    let compiled = CompiledShape::of_part(
        solid,
        Filling::Solid,
        &Units {
            length: spacing,
            ..Units::SI
        },
    );
    // An odd number along each axis puts a point in the middle.
    let half = ((high - low) / (2.0 * spacing)).as_ivec3();
    let line = move |y, z| (-half.x..=half.x).map(move |x| DVec3::from([x, y, z].map(f64::from)));
    let grid = (-half.z..=half.z).flat_map(|z| (-half.y..=half.y).flat_map(move |y| line(y, z)));
    let sample = |step: DVec3| {
        let point = low.midpoint(high) + spacing * step;
        let local = compiled.frame.local(point) / spacing;
        let (distance, _) = compiled.distance(local, 0.0, low.distance(high) / spacing)?;
        Some((point, -distance * spacing))
    };
    grid.filter_map(sample).collect()
}

/// Up to `count` of the `samples`, whose spheres with an `overhang` cover the most of them.
fn cover(samples: &[(DVec3, f64)], overhang: f64, count: usize) -> Vec<(DVec3, f64)> {
    let (mut bare, mut chosen) = (
        Vec::from_iter(samples.iter().map(|sample| sample.0)),
        Vec::new(),
    );
    // A gain only falls, so one that is still the best when it is counted anew is the best of all.
    let mut gains =
        BinaryHeap::from_iter((0..samples.len()).map(|number| (usize::MAX, Reverse(number))));
    while let Some((_, Reverse(number))) = gains
        .pop()
        .filter(|_| chosen.len() < count && !bare.is_empty())
    {
        let (center, radius) = samples[number];
        let covers = |point: &DVec3| point.distance_squared(center) < (radius + overhang).powi(2);
        let gain = bare.iter().filter(|point| covers(point)).count();
        if gains.peek().is_some_and(|next| next.0 > gain) {
            gains.push((gain, Reverse(number)));
        } else {
            bare.retain(|point| !covers(point));
            chosen.push((center, radius));
        }
    }
    chosen
}
