use glam::{DMat3, DQuat, DVec2, DVec3};
use granum_base::random;

use super::*;
use crate::narrow_phase::ContactPoint;
use crate::{Geometry, Mesh, Moments, Shape, Tree};

const AT_REST: ExpectedMotion = ExpectedMotion {
    travel: DVec3::ZERO,
    turn: 0.03,
    margin: 0.06,
    tolerance: 5e-4,
};

fn hull_of(points: impl Iterator<Item = DVec3>) -> ConvexSolid {
    let mesh = Shape::hull(points).unwrap().to_mesh().unwrap();
    ConvexSolid::polytope(mesh.triangles().iter().copied()).unwrap()
}

fn cube() -> ConvexSolid {
    hull_of(crate::corners([-DVec3::ONE, DVec3::ONE]).into_iter())
}

fn rock(seed: u64) -> ConvexSolid {
    let axes = [DVec3::X, DVec3::Y, DVec3::Z]
        .into_iter()
        .flat_map(|axis| [0.7 * axis, -0.7 * axis]);
    hull_of(axes.chain((0..8).map(|n| random::rotation(random::bits(seed, n)) * DVec3::X * 1.2)))
}

fn placed(solid: &ConvexSolid, center: DVec3, rotation: DQuat) -> PlacedSolid<'_> {
    PlacedSolid {
        solid,
        center,
        axes: DMat3::from_quat(rotation),
        size: 1.0,
    }
}

/// The separating axis theorem: the best of all faces and all pairs of edges.
fn gap_by_all_axes([a, b]: [&PlacedSolid<'_>; 2]) -> f64 {
    let edges = |own: &PlacedSolid<'_>| {
        let along = |&[from, to]: &[u8; 2]| {
            own.axes * (own.solid.vertices[to as usize] - own.solid.vertices[from as usize])
        };
        Vec::from_iter(own.solid.edges.iter().map(along))
    };
    let mut axes = Vec::from_iter(
        [a, b]
            .iter()
            .flat_map(|own| own.solid.faces.iter().map(|face| own.axes * face.normal)),
    );
    axes.extend(edges(a).into_iter().flat_map(|own| {
        edges(b)
            .into_iter()
            .filter_map(move |other| own.cross(other).try_normalize())
    }));
    let gaps = axes
        .into_iter()
        .flat_map(|axis| [axis, -axis])
        .map(|axis| (a.support(-axis).0 - b.support(axis).0).dot(axis));
    gaps.fold(f64::MIN, f64::max)
}

#[test]
fn hulls_that_overlap_slightly_have_the_depth_of_the_separating_axis_theorem() {
    let mut patch = ContactPatch::default();
    for seed in 0..300 {
        let (own, other) = (rock(seed), rock(seed + 1000));
        let [turn, other_turn, way] =
            [1, 2, 3].map(|n| random::rotation(random::bits(seed, 100 + n)));
        let (way, second) = (way * DVec3::X, placed(&other, DVec3::ZERO, other_turn));
        let mut first = placed(&own, 3.0 * way, turn);
        for _ in 0..8 {
            first = first.moved(-(gap_by_all_axes([&first, &second]) + 0.005) * way);
        }
        let expected = gap_by_all_axes([&first, &second]);
        let found = patch.find_pair([&first, &second], &Separation::along(way), &AT_REST);
        assert!(
            (found.gap - expected).abs() < 1e-3,
            "{seed}: {found:?} {expected}"
        );
        let deepest = patch
            .points
            .iter()
            .map(|own| own.gap)
            .fold(f64::MAX, f64::min);
        assert!(
            (deepest - expected).abs() < 2e-3,
            "{seed}: {:?} {expected}",
            patch.points
        );
    }
}

#[test]
fn flat_and_straight_contacts_get_their_corners() {
    let (cube, cylinder, capsule) = (
        cube(),
        ConvexSolid::cylinder(1.0, 2.0),
        ConvexSolid::capsule(1.0, 2.0),
    );
    let (upright, lying) = (DQuat::IDENTITY, DQuat::from_rotation_y(90f64.to_radians()));
    // The upper solid, the lower, the number of points and their least distance from the vertical through both centres.
    let cases = [
        ((&cube, upright), (&cube, upright), 4, 2f64.sqrt()),
        (
            (&cube, DQuat::from_rotation_z(45f64.to_radians())),
            (&cube, upright),
            8,
            1.082,
        ),
        ((&cylinder, lying), (&cube, upright), 2, 1.0),
        ((&cylinder, lying), (&cylinder, lying), 2, 2.0),
        ((&capsule, lying), (&capsule, lying), 2, 2.0),
        ((&capsule, lying), (&cube, upright), 2, 1.0),
    ];
    let mut patch = ContactPatch::default();
    for (number, (upper, lower, count, distance)) in cases.into_iter().enumerate() {
        let solids = [
            &placed(upper.0, 2.0 * DVec3::Z, upper.1),
            &placed(lower.0, DVec3::ZERO, lower.1),
        ];
        patch.find_pair(
            solids,
            &Separation::along(DVec3::new(0.1, 0.2, 1.0).normalize()),
            &AT_REST,
        );
        assert_eq!(patch.points.len(), count, "{number}: {:?}", patch.points);
        for own in &patch.points {
            let errors = [
                own.gap,
                own.normal.distance(DVec3::Z),
                own.point.truncate().length() - distance,
            ];
            assert!(
                errors.iter().all(|error| error.abs() < 5e-3),
                "{number}: {own:?}"
            );
        }
    }
}

#[test]
fn a_grain_that_will_pass_a_corner_is_not_stopped_by_it() {
    let (cube, mut patch) = (cube(), ContactPatch::default());
    let (first, second) = (
        placed(&cube, DVec3::new(2.02, 0.0, 2.5), DQuat::IDENTITY),
        placed(&cube, DVec3::ZERO, DQuat::IDENTITY),
    );
    let expected = ExpectedMotion {
        travel: -DVec3::Z,
        margin: 1.1,
        ..AT_REST
    };
    let is_free = |patch: &ContactPatch| {
        patch
            .points
            .iter()
            .all(|own| own.gap + expected.travel.dot(own.normal) > -1e-3)
    };
    patch.find_pair([&first, &second], &Separation::along(DVec3::Z), &expected);
    assert!(
        !patch.points.is_empty() && is_free(&patch),
        "{:?}",
        patch.points
    );
    patch.find_on_wall(&first, &block(DVec3::splat(-1.0), DVec3::ONE), &expected);
    assert!(
        !patch.points.is_empty() && is_free(&patch),
        "{:?}",
        patch.points
    );
}

fn block(min: DVec3, max: DVec3) -> Geometry {
    Geometry::Mesh(Tree::new(
        Mesh::cuboid(min, max, true).triangles().iter().copied(),
    ))
}

#[test]
fn a_cube_meets_a_wall_where_they_touch() {
    let (cube, mut patch) = (cube(), ContactPatch::default());
    let revolved = |profile: &[[f64; 2]], rounding| Geometry::Revolved {
        profile: profile.iter().map(|&c| DVec2::from(c)).collect(),
        rounding,
    };
    let (up, far) = (DVec3::Z, DVec3::splat(9.0));
    let corner = Mesh::cuboid(DVec3::splat(-1.0).with_y(-9.0), far, true);
    let cases = [
        // It overhangs a table.
        (
            block(-far, DVec3::new(0.4, 9.0, -1.0)),
            [[-1.0, -1.0], [-1.0, 1.0], [0.4, -1.0], [0.4, 1.0]]
                .map(|[x, y]| ([x, y, -1.0], up))
                .to_vec(),
        ),
        // It stands in a corner.
        (
            Geometry::Mesh(Tree::new(corner.triangles().iter().copied())),
            [-1.0, 1.0]
                .into_iter()
                .flat_map(|y| {
                    [
                        ([-1.0, y, -1.0], up),
                        ([1.0, y, -1.0], up),
                        ([-1.0, y, -1.0], DVec3::X),
                        ([-1.0, y, 1.0], DVec3::X),
                    ]
                })
                .collect(),
        ),
        // It lies on a spike, and on a large ball.
        (
            revolved(&[[0.0, -1.0], [1.0, -5.0]], 0.0),
            vec![([0.0, 0.0, -1.0], up)],
        ),
        (
            revolved(&[[0.0, -4.0], [0.0, -4.0]], 3.0),
            vec![([0.0, 0.0, -1.0], up)],
        ),
    ];
    for (number, (wall, expected)) in cases.iter().enumerate() {
        let center = f64::from(expected.len() == 1) * DVec3::new(0.3, 0.2, 0.0);
        patch.find_on_wall(&placed(&cube, center, DQuat::IDENTITY), wall, &AT_REST);
        let touching = Vec::from_iter(patch.points.iter().filter(|own| own.gap < 2e-3));
        for &(point, normal) in expected {
            let is_it = |own: &&ContactPoint| {
                (center + own.point).distance(point.into()) < 0.05
                    && own.normal.distance(normal) < 5e-3
                    && own.gap > -2e-3
            };
            assert!(
                touching.iter().any(is_it),
                "{number}: no {point:?} in {touching:?}"
            );
        }
        let is_true = |own: &&ContactPoint| wall.nearest(center + own.point, 5e-3).is_some();
        assert!(touching.iter().all(is_true), "{number}: {touching:?}");
    }
}

#[test]
fn the_gap_to_a_block_is_that_between_two_hulls() {
    let (cube, mut patch) = (cube(), ContactPatch::default());
    let (wall, as_grain) = (
        block(-DVec3::ONE, DVec3::ONE),
        placed(&cube, DVec3::ZERO, DQuat::IDENTITY),
    );
    for seed in 0..900 {
        let solid = [
            rock(seed),
            ConvexSolid::capsule(0.6, 0.8),
            ConvexSolid::cylinder(0.7, 1.0),
        ][seed as usize % 3]
            .clone();
        let [turn, way] = [1, 2].map(|n| random::rotation(random::bits(seed, 100 + n)));
        let way = way * DVec3::X;
        let mut grain = placed(&solid, 4.0 * way, turn);
        for _ in 0..20 {
            grain = grain.moved(
                -separation([&grain, &as_grain], &Separation::along(way), f64::MAX).gap * way,
            );
        }
        patch.find_on_wall(&grain, &wall, &AT_REST);
        let deepest = patch
            .points
            .iter()
            .map(|own| own.gap)
            .fold(f64::MAX, f64::min);
        assert!(deepest.abs() < 0.01, "{seed}: {:?}", patch.points);
    }
}

#[test]
fn a_block_seldom_mistakes_an_overlap_and_never_makes_one_up() {
    let (cube, mut patch) = (cube(), ContactPatch::default());
    let (wall, as_grain) = (
        block(-DVec3::ONE, DVec3::ONE),
        placed(&cube, DVec3::ZERO, DQuat::IDENTITY),
    );
    for gap in [0.03_f64, 0.0, -0.01, -0.03, -0.1, -0.4] {
        let mut wrong = 0;
        for seed in 0..2000 {
            let solid = rock(seed % 50);
            let [turn, way] = [1, 2].map(|n| random::rotation(random::bits(seed, 100 + n)));
            let way = way * DVec3::X;
            let mut grain = placed(&solid, 4.0 * way, turn);
            for _ in 0..8 {
                let now = separation([&grain, &as_grain], &Separation::along(way), f64::MAX);
                grain = grain.moved((gap - now.gap) * way);
            }
            let margin = [0.06, 1.0][seed as usize % 2];
            patch.find_on_wall(&grain, &wall, &ExpectedMotion { margin, ..AT_REST });
            let deepest = patch
                .points
                .iter()
                .map(|own| own.gap)
                .fold(margin, f64::min);
            assert!(
                deepest > gap - 0.01 || gap < 0.0,
                "{seed}: {:?}",
                patch.points
            );
            let is_overstated = deepest < gap - 0.01 && gap >= -0.01;
            wrong += usize::from(is_overstated || deepest > gap.max(gap / 2.0) + 0.005);
        }
        assert!(wrong <= 10, "{wrong} at {gap}");
    }
}

#[test]
fn a_simplified_hull_keeps_its_volume_and_centre() {
    let points = Vec::from_iter(
        (0..500).map(|n| random::rotation(n) * DVec3::X * DVec3::new(1.0, 2.0, 3.0) + 5.0),
    );
    let [whole, few] = [
        Shape::hull(points.iter().copied()).unwrap(),
        Shape::simplified_hull(points, 12).unwrap(),
    ];
    let [expected, found] = [&whole, &few].map(|shape| Moments::of(shape).unwrap());
    assert!(
        (found.amount / expected.amount - 1.0).abs() < 1e-9
            && found.center.distance(expected.center) < 1e-9
    );
    assert_eq!(hull_of(few.to_mesh().unwrap().points()).vertices.len(), 12);
}
