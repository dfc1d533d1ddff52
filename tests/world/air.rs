//! Drag, against the standard curve and closed forms.

use granum::{Air, DVec3, Event, Grain, Material, Scene, VelocityField, When};

use crate::common::*;

/// The standard drag curve of a sphere: Clift, Grace and Weber (1978), table 5.2.
fn standard_drag(reynolds: f64) -> f64 {
    let w = reynolds.log10();
    match reynolds {
        ..20.0 => 24.0 / reynolds * (1.0 + 0.1315 * reynolds.powf(0.82 - 0.05 * w)),
        ..260.0 => 24.0 / reynolds * (1.0 + 0.1935 * reynolds.powf(0.6305)),
        ..1500.0 => 10f64.powf(1.6435 - 1.1242 * w + 0.1558 * w * w),
        _ => 10f64.powf(-2.4571 + 2.5558 * w - 0.9295 * w * w + 0.1049 * w * w * w),
    }
}

/// The radius of a grain that falls through air at this Reynolds number, and its speed.
fn falling_at(reynolds: f64, density: f64) -> (f64, f64) {
    let archimedes = 0.75 * standard_drag(reynolds) * reynolds * reynolds;
    let diameter = (archimedes * 1.8e-5_f64.powi(2) / (1.2 * (density - 1.2) * G)).cbrt();
    (diameter / 2.0, reynolds * 1.8e-5 / (1.2 * diameter))
}

#[test]
fn a_light_grain_hovers_in_an_updraught_of_its_terminal_speed() {
    for reynolds in [1.0, 10.0, 100.0, 1000.0, 1e4] {
        let (radius, speed) = falling_at(reynolds, 30.0);
        let mut scene = Scene::new();
        let foam = scene.add(Material::new("foam", 0.4).with_density(30.0));
        scene.add(Grain::sphere(DVec3::ZERO, radius, foam));
        scene
            .set_air(Air::new().with_velocity(speed * DVec3::Z))
            .unwrap();
        for mut world in both(&scene) {
            world.advance(3.0 * speed / G).unwrap();
            assert_within(world.grain(0).velocity().z, 0.0, 0.03 * speed);
        }
    }
}

#[test]
fn a_clump_falls_as_the_sphere_of_its_volume() {
    let (mut scene, glass) = scene_of(0.4, 0.0);
    let (radius, speed) = falling_at(1.0, DENSITY);
    let pair = add_clump(
        &mut scene,
        "pair",
        &[([-1.0, 0.0, 0.0], 2.0), ([1.0, 0.0, 0.0], 2.0)],
    );
    scene.add(Grain::sphere(DVec3::ZERO, radius, glass).with_velocity(-speed * DVec3::Z));
    scene.add(
        Grain::clump(20.0 * radius * DVec3::X, radius, pair, glass)
            .with_velocity(-speed * DVec3::Z),
    );
    scene.set_air(Air::new()).unwrap();
    for mut world in Backends::GpuInLongRuns("kernels of its own").worlds(&scene) {
        world.advance(4.0 * speed / G).unwrap();
        let [sphere, clump] = [0, 1].map(|id| -world.grain(id).velocity().z);
        assert_near(sphere, speed, 0.03);
        assert_near(clump, sphere, 1e-3);
    }
}

#[test]
fn grains_take_up_the_wind_of_their_place_in_a_field_and_outside_it() {
    let (mut scene, glass) = weightless(0.4, 0.0);
    // It blows along x, where it has one point, and is linear in y and in z.
    let wind = |y: f64, z: f64| DVec3::X * (0.01 + y - 2.0 * z + 100.0 * y * z);
    let grid = [0.02, 0.0, 0.01]
        .into_iter()
        .flat_map(|y| [0.0, 0.004].map(|z| (DVec3::new(0.0, y, z), wind(y, z))));
    let field = VelocityField::new(&Vec::from_iter(grid)).unwrap();
    scene
        .set_air(
            Air::new()
                .with_field(field)
                .with_velocity([-0.01, 0.0, 0.0]),
        )
        .unwrap();
    for y in [0.013, 0.03] {
        scene.add(Grain::sphere([0.0, y, 0.001], 2e-5, glass));
    }
    for mut world in both(&scene) {
        world.advance(0.15).unwrap();
        assert_close(world.grain(0).velocity(), wind(0.013, 0.001), 1e-5);
        assert_close(world.grain(1).velocity(), -0.01 * DVec3::X, 1e-5);
    }
}

#[test]
fn wind_on_a_grain_at_rest_loads_the_floor() {
    let (mut scene, glass, floor) = scene_with_floor(0.5, 0.0);
    scene.add(Grain::sphere(R * DVec3::Z, R, glass).with_locked_rotation(true));
    scene
        .set_air(Air::new().with_velocity([7.5, 0.0, 0.0]))
        .unwrap();
    let drag = standard_drag(1e4) * 0.6 * 7.5 * 7.5 * std::f64::consts::PI * R * R;
    for mut world in both(&scene) {
        world.advance(0.1).unwrap();
        let force = world.load_over(0.2, floor).force;
        assert_near(force.x, drag, 0.03);
        assert_near(-force.z, MASS * G * (1.0 - 1.2 / DENSITY), 1e-4);
        assert_within(world.grain(0).position().x, 0.0, 1e-4 * R);
    }
}

#[test]
fn a_grain_that_lies_under_water_has_no_speed() {
    let (mut scene, glass, _) = scene_with_floor(0.5, 0.0);
    add_stack(&mut scene, glass, 0.0, 1);
    scene
        .set_air(Air::new().with_density(1000.0).with_viscosity(1e-3))
        .unwrap();
    let rest = scene
        .add_event(Event::new("rest", When::slower_than(1e-3, 0.1)))
        .unwrap();
    for mut world in both(&scene) {
        let report = world.advance(0.3).unwrap();
        assert_slower_than(&world.grains().unwrap(), 1e-5);
        assert!(report.kinetic_energy() < MASS * 1e-10);
        assert!(world.event_time(rest).is_some());
    }
}
