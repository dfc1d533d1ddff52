//! Convex grains: closed forms of single ones, what collisions keep, and beds.

use granum::{
    Body, Breakage, Clump, ClumpId, DMat3, DQuat, DVec3, Fill, Grain, Material, MaterialId, Motion,
    Region, Scene, Shape, Solver, Wall,
};

use crate::clumps::add_pebble;
use crate::common::*;

fn cube() -> Shape {
    Shape::cuboid(DVec3::splat(-R), DVec3::splat(R))
}

fn cylinder(axis: DVec3, length: f64) -> Shape {
    Shape::cylinder(DVec3::ZERO, axis, R, length)
}

fn rock() -> Shape {
    let mut draws = Draws(3, 0);
    Shape::hull((0..12).map(|_| R * draws.vector().normalize())).unwrap()
}

fn add_shape(scene: &mut Scene, shape: Shape) -> ClumpId {
    scene
        .add_clump(Clump::convex(format!("shape{}", scene.clumps().len()), shape).unwrap())
        .unwrap()
}

/// A grain of the `shape`'s own size.
fn grain_of(scene: &mut Scene, shape: Shape, center: DVec3, material: MaterialId) -> Grain {
    let shape = add_shape(scene, shape);
    Grain::clump(
        center,
        scene.clumps()[shape.index()].radius(),
        shape,
        material,
    )
}

/// A grain whose centre is at this `height` over a floor of this `slope`, and the acceleration of a free one along it.
fn on_slope(shape: Shape, height: f64, friction: f64, slope: f64) -> (Scene, f64) {
    let (mut scene, glass, _) = scene_with_floor(friction, 0.0);
    let gravity = G * DVec3::new(slope, 0.0, -1.0).normalize();
    scene.set_gravity(gravity).unwrap();
    let grain = grain_of(&mut scene, shape, height * DVec3::Z, glass);
    scene.add(grain);
    (scene, gravity.x)
}

#[test]
fn a_cylinder_rolls_on_without_loss_over_a_plane_a_mesh_and_a_convex_grain() {
    let (mut scene, glass, _) = scene_with_floor(0.5, 0.0);
    let slab = |y: f64| {
        Shape::cuboid(
            [-2.0 * R, y - 2.0 * R, 0.0],
            [18.0 * R, y + 2.0 * R, 2.0 * R],
        )
    };
    scene.add(Wall::new("slab", slab(10.0 * R), glass));
    let under = grain_of(
        &mut scene,
        slab(20.0 * R),
        R * DVec3::new(8.0, 20.0, 1.0),
        glass,
    );
    let speed = 0.5;
    for center in [[0.0, 0.0, 1.0], [0.0, 10.0, 3.0], [0.0, 20.0, 3.0]] {
        let grain = grain_of(
            &mut scene,
            cylinder(DVec3::Y, 2.0 * R),
            R * DVec3::from(center),
            glass,
        );
        scene.add(
            grain
                .with_velocity(speed * DVec3::X)
                .with_angular_velocity(speed / R * DVec3::Y),
        );
    }
    scene.add(under.with_fixed(true));
    for mut world in both(&scene) {
        world.advance_without_warnings(15.0 * R / speed);
        (0..3).for_each(|id| assert_near(world.grain(id).velocity().x, speed, 0.005));
    }
}

#[test]
fn the_share_of_cubes_that_a_flat_landing_breaks_is_that_of_vogel_and_peukert() {
    let (selectivity, threshold, speed, count) = (4.0, 0.15, 5.0, 225);
    let breakage = Breakage::new(1.3 * R).with_impacts(selectivity, threshold);
    let (mut scene, rock) = scene_with(Material::new("rock", 0.3).with_breakage(breakage));
    scene.set_gravity(DVec3::ZERO).unwrap();
    add_floor(&mut scene, rock);
    let cube = grain_of(&mut scene, cube(), DVec3::ZERO, rock).with_velocity(-speed * DVec3::Z);
    for number in 0..count {
        let [x, y] = [number % 15, number / 15].map(|n| 12.0 * R * f64::from(n));
        scene.add(cube.with_position(DVec3::new(x, y, 2.3 * R)));
    }
    let expected = 1.0 - (-selectivity * (cube.radius() * speed * speed - threshold)).exp();
    let scatter = (expected * (1.0 - expected) / f64::from(count)).sqrt();
    for mut world in both(&scene) {
        world.advance(0.005).unwrap();
        let grains = world.grains().unwrap();
        let whole = grains
            .iter()
            .filter(|own| own.radius() == cube.radius())
            .count();
        assert_within(
            1.0 - whole as f64 / f64::from(count),
            expected,
            3.0 * scatter,
        );
    }
}

#[test]
fn cubes_and_cylinders_slide_and_topple_at_their_thresholds() {
    // The cylinder leans between two of the 16 points on which its end stands, which are 2% nearer.
    let upright = cylinder(DVec3::new(0.0, 1e-9, 1.0), 4.0 * R);
    for (shape, height) in [(cube(), R), (upright, 2.0 * R)] {
        for (friction, threshold) in [(0.3, 0.3), (2.0, R / height)] {
            for share in [0.97, 1.02] {
                let (mut scene, pull) =
                    on_slope(shape.clone(), height, friction, share * threshold);
                let turned = scene.grains()[0]
                    .with_orientation(DQuat::from_rotation_z(f64::from(height > R) * 0.2));
                scene = with_grains(&scene, &[turned]);
                for mut world in both(&scene) {
                    world.advance(0.5).unwrap();
                    let grain = world.grain(0);
                    let lean = (grain.orientation() * DVec3::Z).angle_between(DVec3::Z);
                    match (share > 1.0, friction > 1.0) {
                        (false, _) => assert!(
                            grain.position().x.abs() < 0.01 * R && lean < 0.005,
                            "{friction} {grain:?}"
                        ),
                        (true, false) => {
                            // The first solves have no warm start, and leave a speed of their own.
                            world.advance(0.5).unwrap();
                            let gain = world.grain(0).velocity().x - grain.velocity().x;
                            assert_near(gain, 0.5 * pull * (1.0 - 1.0 / share), 0.01);
                        }
                        (true, true) => assert!(grain.position().x > R, "{grain:?}"),
                    }
                }
            }
        }
    }
}

/// The shapes, the first material and the walls of a `scene`, with other grains.
fn with_grains(scene: &Scene, grains: &[Grain]) -> Scene {
    let mut other = Scene::new();
    other.set_gravity(scene.gravity()).unwrap();
    other.add(scene.materials()[0].clone());
    scene
        .clumps()
        .iter()
        .for_each(|shape| _ = other.add_clump(shape.clone()).unwrap());
    scene
        .walls()
        .iter()
        .for_each(|wall| _ = other.add(wall.clone()));
    grains.iter().for_each(|&grain| _ = other.add(grain));
    other
}

#[test]
fn a_cylinder_and_a_capsule_roll_with_their_inertia() {
    // The capsule's two half balls have 2/5 of its volume.
    let capsule = Shape::capsule(DVec3::ZERO, DVec3::Y, R, 2.0 * R);
    for (shape, inertia) in [
        (cylinder(DVec3::Y, 3.0 * R), 0.5),
        (capsule, 0.6 * 0.5 + 0.4 * 0.4),
    ] {
        let (scene, pull) = on_slope(shape, R, 0.5, 0.05);
        for mut world in both(&scene) {
            world.advance(0.4).unwrap();
            let expected = DVec3::new(pull / (1.0 + inertia) * 0.08, 0.0, R);
            assert_close(world.grain(0).position(), expected, 0.01 * R);
        }
    }
}

#[test]
fn a_cube_falls_off_a_table_once_its_centre_is_past_the_edge() {
    for overhang in [-0.03 * R, 0.03 * R] {
        let (mut scene, glass) = scene_of(1.0, 0.0);
        let top = Shape::cuboid([-0.1, -0.1, -0.1], [0.0, 0.1, 0.0]);
        let table = scene.add(Wall::new("table", top, glass).with_torque_center(DVec3::ZERO));
        let center = DVec3::new(overhang, 3.0 * R, R);
        let grain = grain_of(&mut scene, cube(), center, glass);
        scene.add(grain.with_orientation(DQuat::from_rotation_z(0.3)));
        for mut world in both(&scene) {
            world.advance(0.3).unwrap();
            let load = world.advance(0.1).unwrap().wall_load(table);
            assert_eq!(
                world.grain(0).position().z < 0.0,
                overhang > 0.0,
                "{:?}",
                world.grain(0)
            );
            if overhang < 0.0 {
                let force = weight(&scene) * DVec3::NEG_Z;
                assert_close(load.force, force, 0.002 * force.length());
                assert_close(load.torque, center.cross(force), 0.005 * R * force.length());
                let contacts = world.contacts().unwrap();
                let moments = contacts
                    .iter()
                    .map(|own| (own.point - center).cross(own.force));
                assert_close(moments.sum(), DVec3::ZERO, 0.01 * R * force.length());
            }
        }
    }
}

/// The momentum, the angular momentum about the origin, and the kinetic energy.
fn totals(scene: &Scene, grains: &[Grain]) -> (DVec3, DVec3, f64) {
    let of_grain = |grain: &Grain| {
        let (mass, shape) = (
            scene.mass(grain),
            &scene.clumps()[grain.clump_id().unwrap().index()],
        );
        let (axes, spin) = (
            DMat3::from_quat(grain.orientation()),
            grain.angular_velocity(),
        );
        let turning = axes
            * shape.inertia(mass)
            * axes.transpose()
            * spin
            * (grain.radius() / shape.radius()).powi(2);
        let momentum = mass * grain.velocity();
        (
            momentum,
            grain.position().cross(momentum) + turning,
            (momentum.dot(grain.velocity()) + turning.dot(spin)) / 2.0,
        )
    };
    (grains.iter().map(of_grain)).fold(Default::default(), |sum, own| {
        (sum.0 + own.0, sum.1 + own.1, sum.2 + own.2)
    })
}

#[test]
fn collisions_keep_momentum_and_gain_no_energy() {
    let shapes = [
        rock(),
        cube(),
        cylinder(DVec3::Z, 3.0 * R),
        Shape::capsule(DVec3::ZERO, DVec3::X, R, 2.0 * R),
    ];
    let mut draws = Draws(5, 0);
    for number in 0..8 {
        let (mut scene, glass) = weightless(0.3, 0.0);
        for (shape, side) in [(number % 4, -1.0), (number / 2, 1.0)] {
            let center = R * (2.5 * side * DVec3::X + 0.4 * draws.vector());
            let grain = grain_of(&mut scene, shapes[shape].clone(), center, glass)
                .with_velocity(-side * DVec3::X);
            scene.add(
                grain
                    .with_orientation(DQuat::from_scaled_axis(3.0 * draws.vector()))
                    .with_angular_velocity(20.0 * draws.vector()),
            );
        }
        let (before, mass) = (
            totals(&scene, scene.grains()),
            scene
                .mass(&scene.grains()[0])
                .max(scene.mass(&scene.grains()[1])),
        );
        for mut world in both(&scene) {
            let report = world.advance(0.04).unwrap();
            let after = totals(&scene, &world.grains().unwrap());
            assert_close(after.0, before.0, 1e-5 * mass);

            assert!(
                after.2 < 0.98 * before.2 && report.accuracy_met(),
                "{number}: {before:?} {after:?} {report:?}"
            );
        }
        // An impulse acts from where the grains began its step, so this is kept only to first order.
        let step = 2e-4;
        for mut world in both(&with_solver(
            scene.clone(),
            Solver::new().with_time_step(step),
        )) {
            world.advance(0.04).unwrap();
            let after = totals(&scene, &world.grains().unwrap());
            assert_close(after.1, before.1, 0.01 * R * mass);
        }
    }
}

/// Grains of every kind above a funnel, which stands on a floor.
pub fn mixed_bed() -> Scene {
    let (mut scene, glass, _) = scene_with_floor(0.5, 0.0);
    scene.add(Wall::new(
        "funnel",
        Shape::funnel(DVec3::ZERO, DVec3::Z, 7.0 * R, 12.0 * R, 4.0 * R, 30.0 * R),
        glass,
    ));
    let shapes = [
        rock(),
        cube(),
        cylinder(DVec3::Z, 3.0 * R),
        Shape::capsule(DVec3::ZERO, DVec3::X, R, 2.0 * R),
    ];
    let mut kinds = shapes
        .map(|shape| Some(add_shape(&mut scene, shape)))
        .to_vec();
    kinds.extend([Some(add_pebble(&mut scene)), None]);
    let region = Region::cylinder(14.0 * R * DVec3::Z, DVec3::Z, 5.9 * R, 20.0 * R);
    for (kind, seed) in kinds.into_iter().zip(1..) {
        let fill = Fill::count(10, region.clone(), similar_sizes(), glass).with_seed(seed);
        scene
            .fill(&kind.into_iter().fold(fill, Fill::with_clump))
            .unwrap();
    }
    scene
}

/// Asserts that the `grains` lie still without too much overlap, and that the walls carry them.
#[track_caller]
pub fn assert_settled(scene: &Scene, grains: &[Grain], ending: &granum::Report) {
    let loads =
        ["floor", "funnel"].map(|name| ending.wall_load(scene.wall_id(name).unwrap()).force);
    assert_close(
        loads[0] + loads[1],
        weight(scene) * DVec3::NEG_Z,
        0.01 * weight(scene),
    );
    assert_slower_than(grains, 0.02);
    let overlap = with_grains(scene, grains).survey().unwrap().initial_overlap;
    assert!(overlap < 0.01, "{overlap}");
}

#[test]
fn a_bed_of_all_kinds_of_grain_comes_to_rest() {
    let mut scene = mixed_bed();
    for mut world in Backends::GpuInLongRuns("a thousand steps").worlds(&scene) {
        let report = world.advance(0.8).unwrap();
        assert!(report.accuracy_met(), "{:?}", report.warnings());
        scene.resume_from(&world.checkpoint().unwrap()).unwrap();
    }
    for mut world in both(&scene) {
        let ending = world.advance(0.1).unwrap();
        assert_settled(&scene, &world.grains().unwrap(), &ending);
    }
}

/// The three tests below share a set of kernels, since each has a body, a restitution and a breakage.
fn with_machine(material: Material) -> (Scene, MaterialId) {
    let (mut scene, rock) = scene_with(
        material
            .with_restitution(0.5)
            .with_breakage(Breakage::new(R)),
    );
    let block = Shape::cuboid([1.0, -2.0 * R, 0.0], [1.0 + 4.0 * R, 2.0 * R, R]);
    scene.add(Body::new("block", block, rock));
    add_floor(&mut scene, rock);
    (scene, rock)
}

fn strong() -> Material {
    Material::new("rock", 0.3).with_crushing_strength(1e8)
}

#[test]
fn a_cube_that_lands_flat_rebounds_by_its_restitution() {
    let (mut scene, rock) = with_machine(strong());
    let grain = grain_of(&mut scene, cube(), 11.0 * R * DVec3::Z, rock);
    scene.add(grain);
    for mut world in both(&scene) {
        world.advance(0.18).unwrap();
        let grain = world.grain(0);
        assert_near(
            grain.position().z - R + grain.velocity().z.powi(2) / (2.0 * G),
            2.5 * R,
            0.05,
        );
    }
}

#[test]
fn a_body_passes_the_weight_of_a_cube_on_it_to_the_floor() {
    let (mut scene, rock) = with_machine(strong());
    let grain = grain_of(
        &mut scene,
        cube(),
        DVec3::new(1.0 + 0.5 * R, 0.0, 2.0 * R),
        rock,
    );
    scene.add(grain);
    for mut world in Backends::GpuInLongRuns("a further set of kernels").worlds(&scene) {
        world.advance(0.2).unwrap();
        let load = world
            .advance(0.1)
            .unwrap()
            .wall_load(scene.wall_id("floor").unwrap());
        assert_near(
            -load.force.z,
            G * (scene.mass(&grain) + body_mass(&scene, "block")),
            0.005,
        );
        assert_close(world.grain(0).position(), grain.position(), 0.02 * R);
    }
}

#[test]
fn a_cube_between_platens_breaks_at_its_crushing_force_into_cubes() {
    let (mut scene, rock) = with_machine(Material::new("rock", 0.3).with_crushing_strength(1e4));
    let platen = Wall::new(
        "platen",
        Shape::plane(2.0 * R * DVec3::Z, DVec3::NEG_Z),
        rock,
    );
    let platen = scene.add(platen.with_motion(Motion::new().with_velocity([0.0, 0.0, -0.002])));
    let grain = grain_of(&mut scene, cube(), R * DVec3::Z, rock);
    scene.add(grain);
    for mut world in both(&scene) {
        let mut peak = 0.0f64;
        while world.grains().unwrap().len() == 1 && world.time() < 0.5 {
            peak = peak.max(world.step().unwrap().wall_load(platen).force.z);
        }
        assert_near(peak, 1e4 * (2.0 * grain.radius()).powi(2) / 0.9, 0.05);
        let fragments = world.grains().unwrap();
        assert!(
            fragments.len() > 1
                && fragments
                    .iter()
                    .all(|own| own.clump_id() == grain.clump_id())
        );
        assert_near(
            fragments.iter().map(|own| scene.mass(own)).sum(),
            scene.mass(&grain),
            1e-12,
        );
    }
}
