//! Gaps, normals and points of each kind of pair.

use super::*;

/// Shapes that offer a wide, level seat at z = 0 around the origin. The last two are endless.
fn seats() -> Vec<Shape> {
    let (low, high) = (DVec3::new(-2.0, -2.0, -1.0), DVec3::new(2.0, 2.0, 0.0));
    let (left, right) = (2.0 * (Y - X), 2.0 * (X - Y));
    vec![
        Shape::cuboid(low, high),
        Shape::hull([low.with_z(0.0), high, right, left, -2.0 * Z]).unwrap(),
        Shape::cylinder(-Z, Z, 2.0, 2.0),
        Shape::drum(-Z, Z, 2.0, 2.0),
        Shape::drum(Z, Z, 2.0, 2.0),
        Shape::bin(low + Z, high + 2.0 * Z),
        ground(5, |_| 0.0),
        Shape::orifice(2.0 * X, Z, 1.0, Some(8.0)),
        Shape::orifice(2.0 * X, Z, 1.0, None),
        floor(),
    ]
}

/// Checks the deepest contact of `upper`, whose origin is `height` over that of `lower`.
fn check(upper: &Shape, lower: &Shape, height: f64, gap: f64, seed: u64) {
    let turn = if seed.is_multiple_of(2) {
        DQuat::IDENTITY
    } else {
        any_rotation(seed, 0)
    };
    let below = Pose::new([300.0, -200.0, 100.0], turn);
    let twist = DQuat::from_rotation_z((seed % 3) as f64);
    let above = Pose::new(below.transform_point((height + gap) * Z), turn * twist);
    let mut rigs = vec![(Rig::new(&[(upper, above)], &[(lower, below)]), 1.0)];
    if half_thickness(lower).is_some() {
        rigs.push((Rig::new(&[(lower, below), (upper, above)], &[]), -1.0));
    }
    for (mut rig, side) in rigs {
        // The shapes arrive from a small gap, which tells sheets their sides.
        let number = rig.states.len() - 1;
        rig.states[number].position += turn * Z * (7e-4 - gap);
        rig.states[number].velocity = X;
        rig.find();
        rig.states[number].position = above.position;
        let contacts = rig.find();
        let what = format!("{upper:?} on {lower:?}, gap {gap}, seed {seed}, side {side}");
        assert!(!contacts.is_empty(), "{what}");
        let found = deepest(&contacts);
        assert!((found.gap - gap).abs() < 2e-5, "{what}: {found:?}");
        let normal = side * (turn * Z);
        assert!(found.normal.distance(normal) < 2e-3, "{what}: {found:?}");
        let point = below.local(rig.states[0].position + found.levers[0]);
        assert!(point.z.abs() < gap.abs() + 2e-5, "{what}: {point}");
    }
}

#[test]
fn every_shape_stands_on_every_seat() {
    let mut seed = 0;
    for upper in standing() {
        for lower in seats() {
            for gap in [5e-3, 0.0, -2e-4] {
                seed += 1;
                check(&upper, &lower, 0.5, gap, seed);
            }
        }
    }
}

#[test]
fn solids_and_flat_bottoms_stand_on_round_and_pointed_tops() {
    let tops = [
        Shape::sphere(-Z, 1.0),
        Shape::capsule(-0.5 * Z, X, 0.5, 2.0),
        Shape::cylinder(-0.5 * Z, Y, 0.5, 2.0),
        Shape::drum(-0.5 * Z, X, 0.5, 2.0),
    ];
    let is_open = |shape: &Shape| matches!(shape, Shape::Funnel { .. } | Shape::Orifice { .. });
    let seeded = (0..).step_by(5).zip(standing());
    for (seed, upper) in seeded.filter(|(_, shape)| !is_open(shape)) {
        for (lower, seed) in tops.iter().zip(seed..) {
            for gap in [5e-3, 0.0, -2e-4] {
                check(&upper, lower, 0.5, gap, seed);
            }
        }
    }
}

/// The farthest point of a convex shape about the origin along `direction`.
fn farthest_along(shape: &Shape, direction: DVec3) -> DVec3 {
    let end = |axis: DVec3, length: f64| axis * (length / 2.0).copysign(axis.dot(direction));
    match *shape {
        Shape::Sphere { radius, .. } => radius * direction,
        Shape::Capsule {
            axis,
            radius,
            length,
            ..
        } => end(axis, length) + radius * direction,
        Shape::Cylinder {
            axis,
            radius,
            length,
            ..
        } => end(axis, length) + radius * direction.reject_from(axis).normalize(),
        _ => highest(shape.to_mesh().unwrap().points(), |p| p.dot(direction)).unwrap(),
    }
}

#[test]
fn convex_shapes_at_any_angle_have_the_gap_of_their_extreme_points() {
    let shapes = [
        Shape::sphere(ORIGIN, 0.5),
        Shape::capsule(ORIGIN, X, 0.3, 0.8),
        Shape::cylinder(ORIGIN, Y, 0.5, 0.6),
        cube(),
        rock(1),
    ];
    for seed in 0..1000 {
        let pair = [seed % 5, seed / 5 % 5].map(|n| &shapes[n as usize]);
        let [upper, lower, up] = [0, 1, 2].map(|n| any_rotation(seed, n));
        let (normal, gap) = (up * Z, 0.02);
        let top = lower * farthest_along(pair[1], lower.inverse() * normal);
        let foot = upper * farthest_along(pair[0], upper.inverse() * -normal);
        let poses = [
            Pose::new(top + gap * normal - foot, upper),
            Pose::new(ORIGIN, lower),
        ];
        let contacts = Rig::new(&[(pair[0], poses[0]), (pair[1], poses[1])], &[]).find();
        assert!(!contacts.is_empty(), "seed {seed}");
        let found = deepest(&contacts);
        assert!((found.gap - gap).abs() < 3e-4, "seed {seed}: {found:?}");
        assert!(found.normal.dot(normal) > 0.94, "seed {seed}: {found:?}");
    }
}

#[test]
fn a_leaning_wheel_touches_at_the_lowest_point_of_its_rim() {
    let (radius, half) = (0.5, 0.1);
    let wheel = Shape::cylinder(ORIGIN, Z, radius, 2.0 * half);
    for wall in seats() {
        for (n, lean) in [0.1f64, 0.6, 1.0, 1.5].into_iter().enumerate() {
            let rotation = DQuat::from_rotation_x(lean) * DQuat::from_rotation_z(0.3 * n as f64);
            let height = radius * lean.sin() + half * lean.cos();
            let found = deepest(&Rig::on(&wheel, Pose::new(height * Z, rotation), &wall).find());
            let lever = DVec3::new(0.0, half * lean.sin() - radius * lean.cos(), -height);
            let miss = found.levers[0].distance(lever);
            assert!(miss < 1e-9, "{wall:?} {lean}: {found:?}");
            assert!(found.gap.abs() < 1e-9, "{wall:?} {lean}: {found:?}");
        }
    }
}

#[test]
fn flat_bottoms_get_four_points_that_span_them() {
    let post = Shape::cylinder(ORIGIN, Z, 0.4, 1.0);
    for (shape, reach) in [(cube(), 0.5f64.sqrt()), (post, 0.4), (cup(), 0.5)] {
        for wall in seats() {
            let contacts = Rig::on(&shape, Pose::at(0.5 * Z), &wall).find();
            let feet: Vec<_> = contacts.iter().map(|c| c.levers[0].truncate()).collect();
            assert_eq!(feet.len(), 4, "{shape:?} on {wall:?}: {feet:?}");
            let is_spread = feet.iter().all(|foot| foot.length() > 0.96 * reach);
            let is_centred = feet.iter().sum::<glam::DVec2>().length() < 0.4 * reach;
            assert!(is_spread && is_centred, "{shape:?} on {wall:?}: {feet:?}");
        }
    }
}

#[test]
fn parallel_rollers_touch_at_both_ends_of_their_common_length() {
    let rollers = [
        Shape::cylinder(ORIGIN, X, 0.5, 2.0),
        Shape::capsule(ORIGIN, X, 0.5, 2.0),
    ];
    for (upper, lower) in [(0, 0), (0, 1), (1, 1)] {
        let contacts = Rig::on(&rollers[upper], Pose::at([0.5, 0.6, 0.8]), &rollers[lower]).find();
        let mut ends: Vec<f64> = contacts.iter().map(|c| c.levers[0].x).collect();
        ends.sort_by(f64::total_cmp);
        assert_eq!(ends.len(), 2, "{ends:?}");
        let miss = (ends[0] + 1.0).abs() + (ends[1] - 0.5).abs();
        assert!(miss < 1e-9, "{ends:?}");
    }
}

#[test]
fn a_falling_box_about_to_tip_has_the_corners_of_its_face() {
    let tilt = 0.05f64;
    for shape in [cube(), open_cube()] {
        for wall in seats() {
            let mut rig = Rig::on(&shape, on_edge(tilt), &wall);
            rig.states[0].spin = -3.0 * Y;
            let contacts = rig.find();
            let counts = [0.0, tilt.sin()].map(|gap| {
                let has_gap = |c: &&RigidContact| (c.gap - gap).abs() < 1e-9;
                contacts.iter().filter(has_gap).count()
            });
            assert_eq!(counts, [2, 2], "{shape:?} on {wall:?}: {contacts:?}");
        }
    }
}

#[test]
fn a_tumbling_prism_keeps_all_corners_of_its_face() {
    let corner =
        |n: u32| DQuat::from_rotation_z(TAU * f64::from(n) / 6.0) * X + Z * f64::from(n / 6);
    let prism = Shape::hull((0..12).map(corner)).unwrap();
    let mut rig = Rig::on(&prism, Pose::default(), &floor());
    assert_eq!(rig.find().len(), 4);
    rig.states[0].spin = 3.0 * Y;
    assert_eq!(rig.find().len(), 6);
}

#[test]
fn a_box_that_rocks_on_a_low_roof_has_corners_over_both_slopes() {
    let eaves =
        [-1.0, 1.0].map(|y| [-1.0, 0.0, 1.0].map(|x: f64| DVec3::new(x, y, -0.04 * x.abs())));
    let roof = Shape::hull(eaves.into_iter().flatten().chain([-Z])).unwrap();
    let mut rig = Rig::on(&cube(), Pose::at(0.5 * Z), &roof);
    rig.states[0].spin = 3.0 * Y;
    let contacts = rig.find();
    for x in [-0.5, 0.5] {
        let is_corner = |c: &RigidContact| (c.levers[0].x - x).abs() + (c.gap - 0.02).abs() < 1e-9;
        assert!(contacts.iter().any(is_corner), "{contacts:?}");
    }
}

#[test]
fn a_ring_that_slaps_down_has_a_point_on_its_far_side() {
    let (ring, tilt) = (Shape::orifice(ORIGIN, Z, 0.2, Some(1.0)), 0.03f64);
    let pose = Pose::new(0.5 * tilt.sin() * Z, DQuat::from_rotation_y(tilt));
    let mut rig = Rig::on(&ring, pose, &floor());
    rig.states[0].spin = -4.0 * Y;
    assert!(rig.find().iter().any(|c| c.levers[0].x < -0.3));
}

#[test]
fn deep_overlaps_give_finite_contacts() {
    let shapes = standing();
    let is_solid = |n: usize| n < 7;
    for (a, b) in (0..shapes.len()).flat_map(|a| (0..shapes.len()).map(move |b| (a, b))) {
        let mut rig = Rig::new(&[a, b].map(|n| (&shapes[n], Pose::default())), &[]);
        for seed in 0..3 {
            let contacts = rig.find();
            for found in &contacts {
                assert!(found.normal.is_normalized() && (found.levers[0] * found.gap).is_finite());
            }
            if is_solid(a) && is_solid(b) {
                assert!(deepest(&contacts).gap < -0.1, "{a} {b} {seed}");
            }
            rig.states[0] = state(Pose::new(0.1 * in_cube(seed, 9), any_rotation(seed, 0)));
        }
        rig.states[0].position.x = f64::NAN;
        assert_eq!(rig.find(), []);
    }
}

#[test]
fn half_thicknesses_do_not_depend_on_how_a_solid_lies() {
    let plank = Shape::cuboid(ORIGIN, [3.0, 2.0, 0.2]);
    let mesh = plank.to_mesh().unwrap();
    let turned = Shape::hull(mesh.points().map(|p| any_rotation(1, 0) * p)).unwrap();
    let disc = Shape::cylinder(X, Y, 1.0, 0.2);
    for shape in [plank, turned, disc, ground(1, |_| 0.0)] {
        let found = half_thickness(&shape).unwrap();
        assert!((found - 0.1).abs() < 1e-12, "{shape:?}");
    }
    assert_eq!(half_thickness(&floor()), None);
    assert_eq!(half_thickness(&Shape::External), None);
}
