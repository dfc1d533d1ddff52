//! Seams, creases, hollows and round walls.

use super::*;

#[test]
fn nothing_catches_on_the_inner_edges_of_a_flat_mesh_from_either_side() {
    let wall = ground(9, |_| 0.0);
    for shape in standing() {
        for side in [1.0, -1.0] {
            let turn = DQuat::from_rotation_x(if side > 0.0 { 0.0 } else { TAU / 2.0 });
            let mut rig = Rig::on(&shape, Pose::default(), &wall);
            for (n, gap) in (0..12).zip([1e-3, 0.0, -2e-4].into_iter().cycle()) {
                let [x, y] = [0.037, 0.011].map(|stride| stride * f64::from(n));
                let place = DVec3::new(x, y, side * (0.5 + gap));
                rig.states[0] = state(Pose::new(place, turn));
                rig.states[0].velocity = 3.0 * X;
                let contacts = rig.find();
                let is_level = |c: &RigidContact| c.normal.distance(side * Z) < 1e-9;
                let has_gap = (deepest(&contacts).gap - gap).abs() < 1e-6;
                let is_seated = has_gap && contacts.len() <= 4 && contacts.iter().all(is_level);
                assert!(is_seated, "{shape:?} {n}: {contacts:?}");
            }
        }
    }
}

#[test]
fn a_box_slides_from_one_slab_onto_the_next_but_stops_at_a_kerb() {
    for (rise, is_stopped) in [(0.0, false), (0.05, true)] {
        let slab = Shape::cuboid([0.0, -2.0, -1.0], [2.0, 2.0, rise]);
        for wall in [Shape::mesh(slab.to_mesh().unwrap()), slab] {
            let contacts = Rig::on(&cube(), Pose::at([-0.51, 0.0, 0.499]), &wall).find();
            let stops =
                |c: &RigidContact| c.normal.distance(-X) < 1e-9 && (c.gap - 0.01).abs() < 1e-9;
            assert_eq!(!contacts.is_empty(), is_stopped, "{wall:?}: {contacts:?}");
            assert!(contacts.iter().all(stops), "{wall:?}: {contacts:?}");
        }
    }
}

#[test]
fn a_ramp_is_seen_before_it_is_reached() {
    let slope = 0.2f64;
    let ramp = ground(8, |x| slope * x.max(0.0));
    let normal = (Z - slope * X).normalize();
    let ball_gap = 0.6 * -normal.x + 0.5 * normal.z - 0.5;
    let ball = Shape::sphere(ORIGIN, 0.5);
    for (shape, gap) in [(cube(), 0.1 * -normal.x), (ball, ball_gap)] {
        let mut rig = Rig::on(&shape, Pose::at([-0.6, 0.1, 0.5]), &ramp);
        rig.states[0].velocity = 15.0 * X;
        let mut ahead = rig.find();
        ahead.retain(|c| c.normal.distance(Z) > 1e-9);
        let is_on_ramp = |c: &RigidContact| c.normal.distance(normal) < 1e-9;
        assert!(ahead.iter().all(is_on_ramp), "{ahead:?}");
        assert!((deepest(&ahead).gap - gap).abs() < 1e-9, "{gap}: {ahead:?}");
    }
}

#[test]
fn a_ball_lies_in_a_cup_and_in_the_corner_of_a_bin() {
    let ball = Shape::sphere(ORIGIN, 0.2);
    let bodies = [(&ball, Pose::at(-0.2 * Z)), (&cup(), Pose::default())];
    let contacts = Rig::new(&bodies, &[]).find();
    assert!(contacts.len() == 1 && contacts[0].gap.abs() < 1e-12 && contacts[0].normal == Z);

    let contacts = Rig::on(&ball, Pose::at([0.2; 3]), &Shape::bin(ORIGIN, [1.0; 3])).find();
    assert!(contacts.len() == 3 && contacts.iter().all(|c| c.gap.abs() < 1e-12));
    let normals: DVec3 = contacts.iter().map(|c| c.normal).sum();
    assert!(normals.distance(DVec3::ONE) < 1e-12);
}

#[test]
fn shapes_lie_in_a_drum_at_their_exact_heights() {
    let drum = Shape::drum(ORIGIN, Y, 3.0, 4.0);
    let on_chord = (9.0f64 - 0.25).sqrt() - 0.5;
    let cases = [
        (Shape::sphere(ORIGIN, 0.5), 2.5, 1),
        (Shape::cylinder(ORIGIN, Y, 0.5, 1.0), 2.5, 2),
        (Shape::drum(ORIGIN, Y, 0.5, 1.0), 2.5, 2),
        (Shape::capsule(ORIGIN, X, 0.5, 3.0), 2.0, 2),
        (Shape::cylinder(ORIGIN, Z, 0.5, 1.0), on_chord, 2),
        (cube(), on_chord, 4),
        (open_cube(), on_chord, 4),
    ];
    for (shape, depth, count) in cases {
        let turn = DQuat::from_rotation_y(uniform(count as u64, 0));
        let contacts = Rig::on(&shape, Pose::new(turn * Z * -depth, turn), &drum).find();
        let touch = contacts.iter().all(|c| c.gap.abs() < 1e-9);
        assert!(contacts.len() == count && touch, "{shape:?}: {contacts:?}");
    }
}

#[test]
fn a_ball_is_seated_all_round_in_a_funnel_and_in_a_hole() {
    let ball = Shape::sphere(ORIGIN, 0.5);
    let cone = Shape::funnel(0.1 * Z, Z, 0.2, 4.0, 1.9, 0.0);
    let hole = Shape::orifice(ORIGIN, Z, 0.6, None);
    for (wall, height) in [(cone, 0.5f64.sqrt()), (hole, 0.4)] {
        let contacts = Rig::on(&ball, Pose::at(height * Z), &wall).find();
        assert!(contacts.len() <= 32, "{}", contacts.len());
        assert!(deepest(&contacts).gap.abs() < 1e-3 * 0.5);
        for way in [X, -X, Y, -Y] {
            let holds = |c: &RigidContact| c.gap < 1e-3 && c.normal.dot(way) > 0.4;
            assert!(contacts.iter().any(holds), "{contacts:?}");
        }
    }
}

#[test]
fn every_shape_meets_the_inside_of_a_wide_funnel() {
    let tube = Shape::funnel(-3.0 * Z, Z, 1.0, 40.0, 1.0, 4.0);
    let turn = DQuat::from_rotation_y(-TAU / 4.0);
    for shape in standing() {
        let mut rig = Rig::on(&shape, Pose::new(19.49 * X, turn), &tube);
        rig.states[0].velocity = X;
        let contacts = rig.find();
        // A foot that is up to 1 m wide bridges up to 1/160 m of the curve.
        let found = deepest(&contacts);
        let bridges = (0.0032..0.0101).contains(&found.gap);
        assert!(bridges && found.normal.x < -0.999, "{shape:?}: {found:?}");
    }
}
