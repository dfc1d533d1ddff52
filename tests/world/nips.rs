//! Grains between driven walls, and the verdict on a run.

use granum::{
    Body, DVec3, Fill, Grain, Joint, Material, MaterialId, Method, Motion, Motor, Pose, Region,
    Scene, Shape, Sizes, Solver, Wall, WallId, Warning,
};

use crate::common::*;

/// An empty scene whose material has this crushing `strength` in Pa, or is rigid.
fn crushable(strength: Option<f64>) -> (Scene, MaterialId) {
    let glass = Material::new("glass", 0.4);
    scene_with(match strength {
        Some(strength) => glass.with_crushing_strength(strength),
        None => glass,
    })
}

/// A platen that starts 0.1 R above a floor's `stack` of grains, and has this `motion`.
pub fn press(strength: Option<f64>, stack: u32, motion: Motion) -> (Scene, [WallId; 2]) {
    let (mut scene, glass) = crushable(strength);
    let floor = add_floor(&mut scene, glass);
    let platen = Shape::plane((f64::from(2 * stack) + 0.1) * R * DVec3::Z, -DVec3::Z);
    let platen = scene.add(Wall::new("platen", platen, glass).with_motion(motion));
    for n in 0..stack {
        // A stack of grains that can roll buckles under the load.
        let grain = Grain::sphere(f64::from(2 * n + 1) * R * DVec3::Z, R, glass);
        scene.add(grain.with_locked_rotation(stack > 2));
    }
    (scene, [floor, platen])
}

pub fn lowering(speed: f64) -> Motion {
    Motion::new().with_velocity([0.0, 0.0, -speed])
}

#[test]
fn a_rigid_grain_gives_way_and_loads_no_wall() {
    for (stack, speed) in [(1, 0.002), (1, 0.05), (1, 2.0), (3, 0.05), (8, 0.01)] {
        let (scene, walls) = press(None, stack, lowering(speed));
        for mut world in both(&scene) {
            println!("{stack} at {speed} m/s");
            // Each contact may take up `max_overlap` before it is a nip.
            let room = 0.01 * f64::from(stack + 1) * R;
            let mut report = world.advance((0.13 * R + room) / speed).unwrap();
            let later = world.advance(0.15 * R / speed).unwrap();
            for wall in walls {
                assert!(
                    later.wall_load(wall).force.length() <= weight(&scene),
                    "{later:?}"
                );
            }
            report.merge(&later);
            // The step of a bed at rest is 4 ms.
            assert!(
                (report.steps() as f64) < 30.0 + 1.2 * world.time() / 0.004,
                "{report:?}"
            );
            assert_slower_than(&world.grains().unwrap(), 2.0 * speed + 0.02);

            let ([warning], nips) = (&report.warnings()[..], report.nips()) else {
                panic!("{report:?}");
            };
            assert_eq!(nips.len(), stack as usize);
            assert!(warning.to_string().contains("crushing_strength") && !report.accuracy_met());
            for wall in ["floor", "platen"] {
                assert!(
                    nips.iter()
                        .any(|nip| nip.walls.iter().any(|name| name == wall))
                );
            }
            assert_within(nips[0].time, 0.1 * R / speed, room / speed + 0.004);
            assert_within(nips[0].time + nips[0].duration, world.time(), 1e-6);
        }
    }
}

#[test]
fn a_grain_with_a_strength_carries_its_crushing_force() {
    for (strength, stack) in [(5e7, 1), (2e4, 1), (5e6, 2)] {
        let (scene, [floor, platen]) = press(Some(strength), stack, lowering(0.05));
        let crushing = strength * 4.0 * R * R / 0.9;
        for mut world in both(&scene) {
            assert!(world.load_over(0.05, platen).force.z < crushing);
            let report = world.advance(0.03).unwrap();
            assert_near(report.wall_load(platen).force.z, crushing, 0.025);
            assert_near(-report.wall_load(floor).force.z, crushing, 0.025);
            assert!(
                report.accuracy_met() && report.nips()[0].is_crushed,
                "{report:?}"
            );
            assert!(world.grain(0).velocity().length() < 0.1);
        }
    }
}

#[test]
fn a_bed_that_a_platen_squeezes_gives_way_under_a_bounded_load() {
    for strength in [None, Some(1e6)] {
        let (mut scene, glass) = crushable(strength);
        let corner = DVec3::splat(10.0 * R);
        add_bin(&mut scene, glass, corner.with_z(1.0));
        let platen = Wall::new("platen", Shape::plane(corner, -DVec3::Z), glass);
        let platen = scene.add(platen.with_motion(lowering(0.1)));
        let region = Region::cuboid(DVec3::ZERO, corner);
        let sizes = Sizes::uniform_radius(0.9 * R, R);
        scene.add(Fill::count(100, region, sizes, glass));
        for mut world in Backends::GpuInLongRuns("a jammed bed").worlds(&scene) {
            // The solid fraction is then 0.7, past any packing, and it ends at 0.8.
            world.advance(0.48).unwrap();
            let report = world.advance(0.07).unwrap();
            let load = report.wall_load(platen).force.z;
            assert!(
                report.nips().len() > 50 && report.steps() < 200,
                "{report:?}"
            );
            assert_eq!(
                report.accuracy_met(),
                strength.is_some(),
                "{:?}",
                report.warnings()
            );
            // Up to 35 grains touch the platen, and each rests on about three.
            match strength {
                Some(strength) => {
                    let crushing = strength * (1.9 * R).powi(2) / 0.9;
                    assert!((10.0..105.0).contains(&(load / crushing)), "{load}");
                }
                None => assert!(load < 100.0 * weight(&scene), "{load}"),
            }
            let grains = world.grains().unwrap();
            assert_slower_than(&grains, 0.5);
            assert!(grains.iter().all(|grain| grain.position().z > 0.25 * R));
        }
    }
}

#[test]
fn a_nip_that_opens_leaves_the_grain_on_the_floor() {
    for strength in [None, Some(5e7)] {
        let (scene, [floor, platen]) = press(strength, 1, lowering(0.05));
        for mut world in both(&scene) {
            world.advance(0.06).unwrap();
            world
                .move_wall_to(platen, Pose::at(R * DVec3::Z), 0.1)
                .unwrap();
            world.advance(0.4).unwrap();
            let report = world.advance_without_warnings(0.05);
            assert_near(-report.wall_load(floor).force.z, MASS * G, 0.01);
            assert_within(world.grain(0).position().z, R, 0.01 * R);
        }
    }
}

/// Adds a distant wall that moves, without which no solve is examined for nips.
fn add_mover(scene: &mut Scene) {
    let glass = scene.material_id("glass").unwrap();
    let far = Wall::new("far", Shape::plane(DVec3::X, -DVec3::X), glass);
    scene.add(far.with_motion(lowering(0.01)));
}

#[test]
fn a_heavy_piston_is_no_nip() {
    let force = 1e5 * MASS * G;
    let (mut scene, [_, platen]) =
        press(None, 2, Motion::new().with_piston(-force * DVec3::Z, 50.0));
    add_mover(&mut scene);
    for mut world in both(&scene) {
        assert_eq!(world.advance(0.1).unwrap().nips(), []);
        let report = world.advance(0.05).unwrap();
        assert_near(report.wall_load(platen).force.z, force + 50.0 * G, 0.01);
    }
}

#[test]
fn a_motor_with_a_limit_stalls_on_a_grain_and_one_without_nips_it() {
    for limit in [Some(300.0), None] {
        let (mut scene, glass, floor) = scene_with_floor(0.4, 0.0);
        add_ball(&mut scene, glass, R * DVec3::Z, DVec3::ZERO);
        add_mover(&mut scene);
        let ram = Shape::cuboid([-0.02, -0.02, 2.1 * R], [0.02, 0.02, 0.04]);
        let ram = scene.add(Body::new("ram", ram, glass).with_mass(1.0));
        let motor = limit
            .into_iter()
            .fold(Motor::speed(-0.05), Motor::with_max_effort);
        let slide = Joint::prismatic("slide", ram, None, DVec3::ZERO, DVec3::Z);
        scene.add(slide.with_motor(motor));
        for mut world in both(&scene) {
            let nips = world.advance(0.06).unwrap().nips().to_vec();
            let load = -world.load_over(0.02, floor).force.z;
            match limit {
                Some(effort) => {
                    assert_eq!(nips, []);
                    assert_near(load, effort + (1.0 + MASS) * G, 0.01);
                }
                None => {
                    assert!(nips[0].walls.contains(&"ram".to_owned()), "{nips:?}");
                    assert!(load <= MASS * G);
                }
            }
        }
    }
}

#[test]
fn only_the_automatic_method_takes_a_crushing_strength() {
    let (scene, _) = press(Some(1e6), 1, lowering(0.05));
    let scene = with_solver(scene, Solver::new().with_method(Method::Pgs));
    assert!(
        scene
            .survey()
            .unwrap_err()
            .message()
            .contains("crushing_strength")
    );
}

/// Recovery of overlap once locked more than the bed's weight into the floor of such a tube.
#[test]
fn the_walls_of_a_silo_at_rest_carry_a_part_of_its_weight() {
    for seed in 1..=3 {
        let (mut scene, glass, floor) = scene_with_floor(0.4, 0.0);
        let tube = Shape::drum(0.4 * DVec3::Z, DVec3::Z, 6.0 * R, 1.0);
        scene.add(Wall::new("tube", tube, glass));
        let region = Region::cylinder(0.45 * DVec3::Z, DVec3::Z, 6.0 * R, 0.8);
        let sizes = Sizes::uniform_radius(0.85 * R, 1.1 * R);
        scene.add(Fill::count(600, region, sizes, glass).with_seed(seed));
        for mut world in Backends::GpuInLongRuns("three beds of 600 grains").worlds(&scene) {
            world.advance(0.8).unwrap();
            let share = -world.load_over(0.1, floor).force.z / weight(&scene);
            // Janssen gives 0.17 for this height with the friction fully used, and none used gives 1.
            assert!((0.17..0.9).contains(&share), "{share}");
        }
    }
}

#[test]
fn warnings_say_when_and_where_and_rare_ones_are_harmless() {
    let (mut scene, glass, _) = scene_with_floor(0.4, 0.0);
    let place = DVec3::new(0.3, 0.2, R);
    add_ball(&mut scene, glass, place, DVec3::ZERO);
    add_ball(&mut scene, glass, [0.0, 0.0, R], DVec3::ZERO);
    let step = Shape::cuboid([0.2, 0.1, -0.1], [0.4, 0.3, 0.013 * R]);
    scene.add(Wall::new("step", step, glass).with_from(0.1));
    for mut world in both(&scene) {
        let mut report = world.advance(0.12).unwrap();
        let [
            Warning::OverlapExceeded {
                location: Some(location),
                steps,
                ..
            },
        ] = &report.warnings()[..]
        else {
            panic!("{report:?}");
        };
        assert_within(location.time, 0.1, 1e-6);
        assert!(
            location.position.unwrap().distance(place) < R
                && location.equipment.contains(&"step".to_owned())
        );
        assert!(!report.accuracy_met());

        // Only the CPU goes on, since this takes a software GPU long.
        if world.backend() == "cpu" {
            report.merge(&world.advance(4.1 * *steps as f64).unwrap());
            assert!(
                report.accuracy_met() && report.warnings().len() == 1,
                "{report:?}"
            );
        }
    }
}
