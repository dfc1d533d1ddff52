//! What the collider passes to a step, and keeps from one to the next.

use super::*;

fn load(contacts: &[RigidContact]) -> Vec<ContactHistory> {
    let history = |n| ContactHistory {
        impulse: DVec3::new(0.0, 1.0, n as f64),
        rebound: Some(n as f64),
        torque: DVec3::ZERO,
    };
    (1..=contacts.len()).map(history).collect()
}

#[test]
fn histories_stay_with_their_points_while_a_twisted_stack_trembles() {
    let pose = |n: u32| {
        let twist = DQuat::from_rotation_z(f64::from(n) * TAU / 8.0);
        Pose::new(Z * (0.5 + f64::from(n)), twist)
    };
    let (shape, wall) = (cube(), ground(7, |_| 0.0));
    let stack = [0, 1, 2].map(|n| (&shape, pose(n)));
    let mut rig = Rig::new(&stack, &[(&wall, Pose::default())]);
    let first = rig.find();
    assert_eq!(first.len(), 12);
    rig.collider.remember(&load(&first));
    for step in 0..30 {
        for (n, body) in (0..).zip(&mut rig.states) {
            let noise = 1e-4 * (in_cube(step, n.into()) - 0.5);
            let rotation = DQuat::from_scaled_axis(noise) * pose(n).rotation;
            *body = state(Pose::new(pose(n).position + noise, rotation));
        }
        let contacts = rig.find();
        assert_eq!(contacts.len(), 12);
        for (old, history) in first.iter().zip(load(&first)) {
            let is_same = |c: &&RigidContact| {
                c.bodies == old.bodies && c.levers[0].distance(old.levers[0]) < 1e-3
            };
            let kept = contacts.iter().find(is_same).map(|c| c.history);
            assert_eq!(kept, Some(history), "step {step}");
        }
    }
}

#[test]
fn impulses_keep_their_sum_as_points_come_and_go() {
    let mut rig = Rig::on(&cube(), Pose::at(0.5 * Z), &floor());
    let flat = rig.find();
    rig.collider.remember(&load(&flat));
    for (pose, count) in [(on_edge(0.3), 2), (Pose::at(0.5 * Z), 4)] {
        rig.states[0] = state(pose);
        let contacts = rig.find();
        let sum: DVec3 = contacts.iter().map(|c| c.history.impulse).sum();
        assert_eq!((contacts.len(), sum), (count, DVec3::new(0.0, 4.0, 10.0)));
    }
    rig.states[0].position.z = 2.0;
    assert_eq!(rig.find(), []);
    rig.states[0].position.z = 0.5;
    assert_eq!(rig.find(), flat);
}

#[test]
fn a_compound_meets_a_moved_wall_in_internal_units() {
    let units = Units {
        origin: DVec3::new(8.0, 0.0, 4.0),
        length: 0.25,
        time: 1.0,
        mass: 1.0,
    };
    let ball = |x: f64, material| PosedShape {
        shape: Shape::sphere(Y, 0.5),
        pose: Pose::new((x + 1.0) * X, DQuat::from_rotation_z(TAU / 4.0)),
        material,
    };
    let surfaces = [0.1, 0.2, 0.2, 0.3].map(|friction| Surface {
        friction,
        ..Surface::default()
    });
    let bodies = [
        vec![solid(&Shape::External)],
        vec![ball(-1.0, 0), ball(2.0, 1)],
    ];
    let build = |bodies: &[_], walls: &[_]| Collider::new(bodies, walls, &units, 2, &surfaces);
    let mut collider = build(&bodies, &[solid(&cube()), solid(&floor())]).unwrap();
    let mut states = [state(Pose::at(units.point(1.6 * Z))); 2];
    (states[1].velocity, states[1].spin) = (3.0 * Y, 0.1 * Z);
    let walls = [None, Some((Pose::at(Z), 0.0))];

    let (contacts, leeways) = collider.find(&states, &walls, 10.0, 0.1, &|_, _| true);
    assert_eq!(leeways[0], f64::INFINITY);
    assert!((leeways[1] - (2.0 * 0.1 * (3.0 + 0.1 * 10.0 + 1.0) + 0.04 * 2.0)).abs() < 1e-12);
    assert_eq!(contacts.len(), 2);
    for (found, (x, friction)) in contacts.iter().zip([(-4.0, 0.1), (8.0, 0.2)]) {
        assert_eq!((found.bodies, found.wall), ([1, NONE], 1));
        assert_eq!((found.friction, found.thickness), (friction, 2.0));
        assert!(found.levers[0].distance(x * X - 2.0 * Z) + (found.gap - 0.4).abs() < 1e-12);
    }
    let (filtered, _) = collider.find(&states, &walls, 10.0, 0.1, &|a, b| (a, b) != (1, 3));
    assert_eq!(filtered, []);
    assert!(build(&[vec![solid(&floor())]], &[]).is_err());
}

#[test]
fn a_crowd_of_balls_has_the_pairs_that_trying_all_finds() {
    let ball = Shape::sphere(ORIGIN, 0.5);
    // The first sixty coincide.
    let place = |n: u64| Pose::at(12.0 * in_cube(3, n.max(59)));
    let bodies: Vec<_> = (0..400).map(|n| (&ball, place(n))).collect();
    let pairs = (0..400).flat_map(|a| (a + 1..400).map(move |b| [a, b]));
    let near = pairs.filter(|&[a, b]| place(a).position.distance(place(b).position) < 1.04);
    let found = Rig::new(&bodies, &[]).find();
    assert!(found.iter().map(|c| c.bodies.map(u64::from)).eq(near));
}

#[test]
fn two_colliders_agree_bit_for_bit() {
    let shapes: Vec<_> = standing().into_iter().chain((0..50).map(rock)).collect();
    let pose = |n| Pose::new(5.0 * in_cube(7, n), any_rotation(8, n));
    let bodies: Vec<_> = shapes.iter().zip((0..).map(pose)).collect();
    let [first, second] =
        [(); 2].map(|()| Rig::new(&bodies, &[(&floor(), Pose::default())]).find());
    assert!(first.len() > 50 && first == second);
}
