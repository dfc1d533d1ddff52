//! The volume and moments of a union of spheres.
//!
//! Each sphere counts whole, in closed form, less the part that larger ones cover. That part is
//! summed over exact chords through the sphere itself, so the error does not grow with the spread
//! of sizes or places, as it would on one grid over all.

use std::f64::consts::PI;

use glam::{DMat3, DVec2, DVec3};
use granum_geometry::Moments;

/// The chords through one sphere.
const CHORDS: u32 = 1 << 14;
/// Turning by this from one chord to the next spreads them evenly over a disc.
const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;

/// The moments of the union of one or more spheres.
pub(super) fn union_moments(spheres: &[(DVec3, f64)]) -> Moments {
    let mut spheres = spheres.to_vec();
    spheres.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut sum = Moments::ball(spheres[0].0, spheres[0].1);
    for (number, &(center, radius)) in spheres.iter().enumerate().skip(1) {
        let covers: Vec<_> = (spheres[..number].iter().copied())
            .filter(|other| center.distance(other.0) < radius + other.1)
            .collect();
        let mut pieces = vec![sum, Moments::ball(center, radius)];
        if !covers.is_empty() {
            subtract_covered(&mut pieces, (center, radius), &covers);
        }
        sum = Moments::sum(&pieces);
    }
    sum
}

/// Appends the covered stretches of each chord, with negative volumes.
fn subtract_covered(
    pieces: &mut Vec<Moments>,
    sphere @ (center, radius): (DVec3, f64),
    covers: &[(DVec3, f64)],
) {
    let area = PI * radius * radius / f64::from(CHORDS);
    let mut stretches = Vec::with_capacity(covers.len());
    for number in (0..CHORDS).map(f64::from) {
        let aside = radius * ((number + 0.5) / f64::from(CHORDS)).sqrt();
        let foot = center.truncate() + aside * DVec2::from_angle(GOLDEN_ANGLE * number);
        let Some([mut reached, end]) = chord(sphere, foot) else {
            continue;
        };
        stretches.clear();
        stretches.extend(covers.iter().filter_map(|&cover| chord(cover, foot)));
        stretches.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
        for &[from, to] in &stretches {
            let (from, to) = (from.max(reached), to.min(end));
            if from < to {
                pieces.push(Moments {
                    amount: area * (from - to),
                    center: foot.extend(from.midpoint(to)),
                    spread: DMat3::from_diagonal(DVec3::Z * (to - from).powi(2) / 12.0),
                });
                reached = to;
            }
        }
    }
}

/// The heights at which the line along z through `foot` enters and leaves a sphere.
fn chord((center, radius): (DVec3, f64), foot: DVec2) -> Option<[f64; 2]> {
    let square = radius * radius - foot.distance_squared(center.truncate());
    (square > 0.0).then(|| [center.z - square.sqrt(), center.z + square.sqrt()])
}
