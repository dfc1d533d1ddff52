//! Files from other projects load as their sources describe them. With no solver settings their
//! grains settle, and their meshes let no grain through.
//!
//! They lie beside the checkout, in `../shared/samples`. `scripts/test` runs these if they do.

use std::path::PathBuf;

use crate::common::crossing::run_beside_mesh;
use crate::common::{
    Pour, WorkFolder, assert_near, assert_parted_gently, checkout, gpu_in_long_runs, number,
};
use glam::{DAffine3, DVec3};

fn sample(name: &str) -> PathBuf {
    checkout().join("../shared/samples").join(name)
}

#[test]
#[ignore = "needs ../shared/samples"]
fn squeezed_hydrogel_beads_settle() {
    let pour = Pour {
        file: sample("hydrogel.data"),
        grains: 514,
        density: 11.5,
        bin: [[-0.0101, -0.0101, -0.0101], [0.1701, 0.1701, 0.4101]],
        duration: 1.0,
    };
    for backend in gpu_in_long_runs("thousands of grains") {
        // The centre of mass starts 0.09 m above the floor, and a bed is over 0.1 m deep.
        assert_parted_gently(&pour.settle(backend), "5.5%", 0.04);
    }
}

#[test]
#[ignore = "needs ../shared/samples"]
fn a_falling_powder_settles() {
    let pour = Pour {
        file: sample("liggghts_particles.dump"),
        grains: 571,
        density: 1000.0,
        bin: [[-0.001, -0.001, 0.0], [0.001, 0.001, 0.004]],
        duration: 0.3,
    };
    for backend in gpu_in_long_runs("thousands of grains") {
        pour.settle(backend);
    }
}

#[test]
#[ignore = "needs ../shared/samples"]
fn every_grain_file_has_its_count_and_sizes() {
    for (name, keys, grains, smallest, largest) in [
        ("hydrogel.data", "", 514, 0.018167 / 2.0, 0.0245606 / 2.0),
        ("liggghts_particles.dump", "", 571, 5e-5, 5e-5),
        ("liggghts_empty.dump", "", 0, 0.0, 0.0),
        ("clump_3.csv", "", 3, 0.8, 0.8),
        ("wheel_points.csv", "radius = 0.001", 32540, 0.001, 0.001),
    ] {
        let work = WorkFolder::new(&format!(
            "format = 1\nduration = 1\nmaterials.stuff = {{ density = 1000, friction = 0.4 }}\n\
             [[grains]]\nmaterial = 'stuff'\nfile = '{}'\n{keys}",
            sample(name).display()
        ));
        let found = work.granum("check scene.toml --json").json();
        assert_eq!(found["grains"], grains, "{name}");
        assert_near(number(&found, "radius_min"), smallest, 1e-5);
        assert_near(number(&found, "radius_max"), largest, 1e-5);
    }
}

/// A scene of steel beads with the wall `part`, made of the sample `mesh`.
fn equipment(mesh: &str, scale: f64, rest: &str) -> WorkFolder {
    WorkFolder::new(&format!(
        "format = 1
         materials.steel = {{ density = 7800, friction = 0.3, restitution = 0.3 }}
         {rest}
         [[walls]]
         name = 'part'
         material = 'steel'
         shape = {{ type = 'mesh', file = '{}', scale = {scale} }}
         ",
        sample(mesh).display()
    ))
}

#[test]
#[ignore = "needs ../shared/samples"]
fn every_mesh_has_its_count_and_area() {
    for (name, triangles, area) in [
        ("chute.stl", 1616, 0.146323),
        ("drum_binary.stl", 144, 450.981),
        ("silo.stl", 224, 12.4558),
        ("rotary_valve_housing.stl", 670, 0.407357),
        ("funnel.obj", 532, 378898.0),
        ("pebble_bed_vessel.obj", 4472, 167.913),
    ] {
        let work = equipment(name, 1.0, "duration = 1");
        let found = work.granum("check scene.toml --json").json();
        assert_eq!(found["walls"][0]["triangles_read"], triangles, "{name}");
        assert_near(number(&found["walls"][0], "area"), area, 1e-5);
        assert_eq!(found["warnings"].to_string(), "[]");
    }
}

/// Pours 120 beads over a mesh at rest, and checks that most touch it and all reach the sink.
fn pour_through(mesh: &str, scale: f64, rest: &str) {
    let work = equipment(mesh, scale, rest);
    for backend in gpu_in_long_runs("thousands of grains") {
        let place = |_| DAffine3::from_scale(DVec3::splat(scale));
        let touched = run_beside_mesh(&work, backend, &sample(mesh), place);
        assert!(touched >= 60, "{backend}: {touched}");
        let summary = work.summary();
        assert_eq!(summary["grains_removed"], 120, "{summary}");
    }
}

#[test]
#[ignore = "needs ../shared/samples"]
fn grains_pour_through_the_silo() {
    let rest = "duration = 0.8
        [[grains]]
        material = 'steel'
        count = 120
        radius = 0.005
        velocity = [0.5, 0, -1]
        region = { type = 'cylinder', center = [0, 0, 0.24], axis = [0, 0, 1], radius = 0.07, length = 0.08 }
        [[sinks]]
        name = 'below'
        region = { min = [-0.05, -0.05, -0.05], max = [0.05, 0.05, -0.01] }";
    pour_through("silo.stl", 0.1, rest);
}

#[test]
#[ignore = "needs ../shared/samples"]
fn grains_pour_through_the_funnel() {
    let rest = "duration = 1.5
        [[grains]]
        material = 'steel'
        count = 120
        radius = 0.0015
        region = { min = [-0.03, -0.03, 0.06], max = [0.03, 0.03, 0.08] }
        [[sinks]]
        name = 'below'
        region = { min = [-0.03, -0.03, -0.03], max = [0.03, 0.03, -0.005] }";
    pour_through("funnel.obj", 0.001, rest);
}

#[test]
#[ignore = "needs ../shared/samples"]
fn grains_run_down_the_chute() {
    let rest = "duration = 1
        [[inserters]]
        name = 'feed'
        material = 'steel'
        total_count = 120
        count_rate = 600
        radius = 0.005
        velocity = [0, 0, -2]
        region = { min = [-0.08, -0.06, 0], max = [0, 0.06, 0.05] }
        [[sinks]]
        name = 'beyond'
        region = { type = 'half-space', point = [-0.38, 0, 0], normal = [-1, 0, 0] }";
    pour_through("chute.stl", 1.0, rest);
}

#[test]
#[ignore = "needs ../shared/samples"]
fn grains_tumble_in_the_drum() {
    let rest = "duration = 1.5
        gravity = [0, -9.81, 0]
        [[grains]]
        material = 'steel'
        count = 120
        radius = 0.008
        region = { min = [-0.055, -0.055, -0.07], max = [0.055, 0.055, 0.07] }";
    let work = equipment("drum_binary.stl", 0.02, rest);
    let turning = work.read("scene.toml") + "motion = { angular_velocity = [0, 0, 6] }";
    work.write("scene.toml", &turning);
    for backend in gpu_in_long_runs("thousands of grains") {
        let place =
            |t| DAffine3::from_rotation_z(6.0 * t) * DAffine3::from_scale(DVec3::splat(0.02));
        let touched = run_beside_mesh(&work, backend, &sample("drum_binary.stl"), place);
        assert!(touched >= 100, "{backend}: {touched}");
        assert_eq!(work.summary()["grains"], 120);
        // The grains resist the turn.
        let torques = work.columns("series.csv", ["part.tz"]);
        assert!(torques.iter().map(|[torque]| torque).sum::<f64>() < 0.0);
    }
}
