//! Chooses the few contact points that carry a pair of shapes, for each direction in which they
//! touch.

use glam::DVec3;

use super::contact_point::ContactPoint;
use super::manifold::Manifold;
use super::points::{highest, mean};
use crate::tolerances::MAX_TURN;

/// The points kept of a patch. Four carry a face.
pub const PATCH_POINTS: usize = 4;
/// A tumbling body may come down on any corner of a patch, so more are kept for it.
pub const TUMBLING_POINTS: usize = 8;
/// A thin tumbling body gets more points still.
pub const THIN_POINTS: usize = 16;
/// Contacts whose normals are within this angle, in radians, form a patch.
pub const PATCH_ANGLE: f64 = 0.02;
/// So many angles are tried, each twice the last, for shapes that would else have more than
/// `FEW_PATCHES`, as a ball in a funnel does.
pub const PATCH_WIDENINGS: u32 = 6;
pub const FEW_PATCHES: usize = 8;
/// A contact that was chosen in the last step yields only to one this many times as good.
pub const PERSISTENCE: f64 = 1.5;
/// This share of a contact's distance from those chosen makes an edge's ends better than its middle.
pub const CORNER_BONUS: f64 = 0.01;

// The rest are in half-thicknesses.

/// A contact within this of the deepest is as deep.
pub const AS_DEEP: f64 = 5e-4;
/// At rest, a contact this much higher than the deepest must be twice as far out to be chosen.
pub const RISE: f64 = 5e-3;
/// A contact must lie this far outside those chosen.
pub const DISTINCT: f64 = 5e-3;
/// A contact within this of one of the last step is the same.
pub const UNMOVED: f64 = 0.02;

/// Replaces `chosen` by the best of a manifold's contacts. `last` are those of the step before.
/// Returns the angle by which thin shapes may tip before one of the others sinks by `tolerance`. It is
/// infinite for stocky ones, which the chosen contacts hold well enough.
pub fn reduce(
    manifold: &mut Manifold,
    last: &[ContactPoint],
    tolerance: f64,
    chosen: &mut Vec<ContactPoint>,
) -> f64 {
    chosen.clear();
    manifold.points.sort_by(|a, b| a.gap.total_cmp(&b.gap));
    let contacts = &manifold.points;
    let is_enough = |&angle: &f64| {
        contacts.len() <= FEW_PATCHES || patches(contacts, angle).nth(FEW_PATCHES).is_none()
    };
    let widened = |times: u32| PATCH_ANGLE * f64::from(1 << times);
    let angle = (0..PATCH_WIDENINGS).map(widened).find(is_enough);
    let angle = angle.unwrap_or(widened(PATCH_WIDENINGS - 1));
    patches(contacts, angle)
        .map(|patch| choose(&patch, last, manifold, tolerance, chosen))
        .fold(f64::INFINITY, f64::min)
}

/// Groups contacts around the normals of the earliest, and keeps their order.
fn patches(contacts: &[ContactPoint], angle: f64) -> impl Iterator<Item = Vec<ContactPoint>> {
    let mut rest = contacts.to_vec();
    std::iter::from_fn(move || {
        let seed = rest.first()?.normal;
        let is_apart =
            |contact: &ContactPoint| contact.normal.distance_squared(seed) > angle * angle;
        Some(rest.extract_if(.., |contact| !is_apart(contact)).collect())
    })
}

/// Takes a deepest contact of a patch that is sorted by gap, and then each time the one that most
/// widens the support for its height: that on which the body would come down first if it tipped.
/// Returns the same angle as `reduce`.
fn choose(
    patch: &[ContactPoint],
    last: &[ContactPoint],
    manifold: &Manifold,
    tolerance: f64,
    chosen: &mut Vec<ContactPoint>,
) -> f64 {
    let thickness = manifold.thickness;
    // On a turning body, a point that is far out and high may still come down first.
    let rise = RISE * thickness + manifold.sway / 2.0;
    let (deepest, first) = (patch[0], chosen.len());
    // Points are mapped to two coordinates across the normal, and their gap.
    let (u, v) = deepest.normal.any_orthonormal_pair();
    let chart = |contact: &ContactPoint| {
        DVec3::new(contact.point.dot(u), contact.point.dot(v), contact.gap)
    };
    let points: Vec<DVec3> = patch.iter().map(chart).collect();
    let weight = |contact: &ContactPoint| {
        let is_same = |old: &ContactPoint| {
            old.point.distance_squared(contact.point) < (UNMOVED * thickness).powi(2)
        };
        let persistence = if last.iter().any(is_same) {
            PERSISTENCE
        } else {
            1.0
        };
        persistence / (rise + contact.gap - deepest.gap)
    };
    let weights: Vec<f64> = patch.iter().map(weight).collect();

    let deep = patch.partition_point(|contact| contact.gap <= deepest.gap + AS_DEEP * thickness);
    let middle = mean(&points[..deep]);
    let mut next = highest(0..deep, |&n| {
        weights[n] * (points[n].distance(middle) + DISTINCT * thickness)
    });

    let most = match (manifold.is_tumbling(), manifold.is_thin) {
        (false, _) => PATCH_POINTS,
        (true, false) => TUMBLING_POINTS,
        (true, true) => THIN_POINTS,
    };
    let mut outline = Vec::with_capacity(most);
    while let Some(n) = next {
        chosen.push(patch[n]);
        if outline.is_empty() || against(&outline, points[n]).0 > 0.0 {
            widen(&mut outline, points[n]);
        }
        if chosen.len() - first == most {
            return match manifold.is_thin && patch.len() > most {
                true => tipping_angle(&points, &outline, tolerance),
                false => f64::INFINITY,
            };
        }
        let gain = |n: usize| {
            let (outside, sag) = against(&outline, points[n]);
            let (mut apart2, mut turned2) = (f64::MAX, f64::MAX);
            for old in &chosen[first..] {
                apart2 = apart2.min(old.point.distance_squared(patch[n].point));
                turned2 = turned2.min(old.normal.distance_squared(patch[n].normal));
            }
            // A contact below its neighbours lands before them, and a corner in a crease has two normals.
            (outside + sag.max(0.0) / MAX_TURN)
                .min(apart2.sqrt())
                .max(thickness * turned2.sqrt())
        };
        let gains = (0..patch.len()).map(|n| (n, gain(n)));
        let distinct = gains.filter(|&(_, gain)| gain > DISTINCT * thickness);
        let middle = mean(&outline);
        let merit = |&(n, gain): &(usize, f64)| {
            weights[n] * (gain + CORNER_BONUS * points[n].distance(middle))
        };
        next = highest(distinct, merit).map(|(n, _)| n);
    }
    f64::INFINITY
}

/// The least angle at which one of `points`, of which the first is the deepest, sinks by `tolerance`
/// below both that one and the `outline`.
fn tipping_angle(points: &[DVec3], outline: &[DVec3], tolerance: f64) -> f64 {
    let angle = |&point: &DVec3| {
        let ((outside, sag), from_deepest) = (against(outline, point), point - points[0]);
        let below_deepest = (tolerance + from_deepest.z) / from_deepest.truncate().length();
        below_deepest.max((tolerance - sag) / outside)
    };
    points.iter().map(angle).fold(f64::INFINITY, f64::min)
}

fn edges(corners: &[DVec3]) -> impl Iterator<Item = (DVec3, DVec3)> {
    let ends = corners.iter().skip(1).chain(corners.first());
    corners.iter().copied().zip(ends.copied())
}

/// Adds a corner to a polygon, where that lengthens its outline least.
fn widen(corners: &mut Vec<DVec3>, point: DVec3) {
    let saving = |(_, (from, to)): &(usize, (DVec3, DVec3))| {
        from.distance(*to) - point.distance(*from) - point.distance(*to)
    };
    let place = highest(edges(corners).enumerate(), saving).map_or(0, |(edge, _)| edge + 1);
    corners.insert(place, point);
}

/// How far a point lies outside a point, line or polygon in x and y, and how far below it in z.
fn against(corners: &[DVec3], point: DVec3) -> (f64, f64) {
    let area = |a: DVec3, b: DVec3| (a - point).truncate().perp_dot((b - point).truncate());
    for pair in corners[1..].windows(2) {
        let [a, b, c] = [corners[0], pair[0], pair[1]];
        let areas = DVec3::new(area(b, c), area(c, a), area(a, b));
        let shares = areas / areas.element_sum();
        if shares.cmpge(DVec3::ZERO).all() && shares.is_finite() {
            return (0.0, shares.dot(DVec3::new(a.z, b.z, c.z)) - point.z);
        }
    }
    let to_edge = |(from, to): (DVec3, DVec3)| {
        let (along, offset) = ((to - from).truncate(), (point - from).truncate());
        let share = offset.dot(along) / along.length_squared().max(f64::MIN_POSITIVE);
        from.lerp(to, share.clamp(0.0, 1.0)) - point
    };
    let nearest = highest(edges(corners).map(to_edge), |way| {
        -way.truncate().length_squared()
    });
    nearest.map_or((0.0, 0.0), |way| (way.truncate().length(), way.z))
}
