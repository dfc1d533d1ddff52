//! The keys, files and output of the models of real materials.

use glam::DVec3;

use crate::checkpoint::runs::{assert_same_results, run_briefly};
use crate::common::examples::example;
use crate::common::{WorkFolder, assert_near, number};
use crate::helpers::{assert_contains, run_on_cpu};

/// Spheres that are damp, cohesive and breakable, and convex grains that touch none of them.
const MIXED: &str = include_str!("../fixtures/materials.toml");

#[test]
fn every_model_goes_on_bit_for_bit_from_each_checkpoint() {
    let elastic = (MIXED.replace("shape = \"pellet\"", "radius = 0.008"))
        .replace("density = 1800", "density = 1800\nyoungs_modulus = 1e7");
    for scene in [MIXED, &elastic] {
        let work = WorkFolder::new(scene);
        run_on_cpu(&work, "--threads 1 --out straight").done();
        let is_stopped = |_: &u32| run_briefly(&work) == granum_run::Status::Interrupted;
        assert!((0..).take_while(is_stopped).count() > 3);
        assert_same_results(&work, "straight", "scene.out");
        assert!(number(&work.summary(), "grains") > 40.0);
    }
}

#[test]
fn a_value_that_cannot_be_meant_is_refused_by_name() {
    for (right, wrong, words) in [
        (
            "restitution = 0.5",
            "youngs_modulus = 70",
            ["youngs_modulus", "70"],
        ),
        (
            "restitution = 0.5",
            "poisson_ratio = 0.3",
            ["poisson_ratio", "youngs_modulus"],
        ),
        (
            "liquid_fraction = 0.01",
            "liquid_fraction = 5",
            ["liquid_fraction", "0.05"],
        ),
        (
            "cohesion = 0.2",
            "cohesion = 1",
            ["consolidation_cohesion", "0.9"],
        ),
        (
            "smallest_diameter = 0.008",
            "smallest_diameter = 1e-6",
            ["smallest_diameter", "metres"],
        ),
        (
            ", impact_threshold = 0",
            "",
            ["impact_threshold", "breakage"],
        ),
        (
            "smallest_diameter = 0.008",
            "smallest_diameter = 8",
            ["scene.toml:14:", "metres"],
        ),
        ("restitution = 0.5", "surface_tension = 72", ["72", "N/m"]),
        (
            "density = 600",
            "density = 600\ncontact_angle_deg = 120",
            ["is 120.0,", "wet"],
        ),
        (
            "viscosity = 1.8e-5",
            "viscosity = 1000",
            ["scene.toml:5:", "Pa s"],
        ),
        (
            "length = 0.01",
            "length = 10",
            ["as long as it is thick", "20"],
        ),
        (
            "shape = \"pellet\"",
            "shape = 'pelet'",
            ["pelet", "did you mean"],
        ),
        (
            "shape = \"pellet\"",
            "clump = 'pellet'",
            ["scene.toml:", "write shape = \"pellet\""],
        ),
        (
            "material = \"wood\"",
            "material = 'clay'",
            ["scene.toml:12:", "convex"],
        ),
        (
            "duration = 0.3",
            "duration = 1\nsolver.method = 'pgs'",
            ["pellet", "method"],
        ),
        (
            "restitution = 0.5",
            "tangential_restitution = 0.5",
            ["tangential_restitution", "liquid"],
        ),
    ] {
        assert!(MIXED.contains(right), "{right}");
        let work = WorkFolder::new(&MIXED.replace(right, wrong));
        run_on_cpu(&work, "").failed(2, &words);
        assert!(!work.path("scene.out").exists());
    }
}

#[test]
fn convex_grains_return_from_their_table_and_have_their_surfaces_in_the_frames() {
    let work = WorkFolder::new(MIXED);
    run_on_cpu(&work, "--out first").done();
    let again = "--set grains=[{file='first/final.csv'}] --set duration=1e-9";
    run_on_cpu(&work, again).done();
    let names = ["x", "y", "z", "radius", "qw", "qx", "qy", "qz"];
    let [before, after] = ["../first/final.csv", "final.csv"].map(|file| work.columns(file, names));
    assert_eq!(before.len(), after.len());
    for (before, after) in before.iter().flatten().zip(after.iter().flatten()) {
        assert!((before - after).abs() < 1e-5, "{before} {after}");
    }
    assert_eq!(
        work.read("scene.out/final.csv").matches("pellet").count(),
        10
    );

    assert_contains(
        &work.read("scene.out/frames/frame_000000.vtm"),
        &["solids_000000.vtp"],
    );
    let frame = "--set grains=[{file='first/frames/grains_000001.vtp'}] --out refused";
    run_on_cpu(&work, frame).failed(2, &["final.csv"]);
}

#[test]
fn a_grain_takes_on_the_wind_of_a_table_or_an_image() {
    let scene = "format = 1\nduration = 0.2\ngravity = [0, 0, 0]\nair.file = 'wind.csv'\n\
        materials.dust = { density = 100, friction = 0.3 }\n\
        grains = [{ material = 'dust', radius = 1e-4, positions = [[0, 0, 0.25]] }]\n\
        domain = { min = [-9, -9, -9], max = [9, 9, 9] }";
    let image = "# vtk DataFile Version 3.0\nwind\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 1 1 2\n\
        ORIGIN 0 0 0\nSPACING 1 1 1\nPOINT_DATA 2\nVECTORS U float\n0 0 0 0.4 0.8 0\n";
    let work = WorkFolder::new(scene);
    work.write("wind.csv", "x,y,z,vx,vy,vz\n0,0,1,0.4,0.8,0\n0,0,0,0,0,0\n");
    work.write("wind.vtk", image);
    for file in ["wind.csv", "wind.vtk"] {
        run_on_cpu(&work, &format!("--overwrite --set air.file='{file}'")).done();
        let velocity = DVec3::from(work.columns("final.csv", ["vx", "vy", "vz"])[0]);
        assert!(
            velocity.distance(DVec3::new(0.1, 0.2, 0.0)) < 1e-4,
            "{velocity}"
        );
    }
    work.write(
        "mm.csv",
        "x,y,z,vx,vy,vz,U:0,U:1,U:2\n0,0,1000,400,800,0,9,9,9\n0,0,0,0,0,0,9,9,9\n",
    );
    run_on_cpu(
        &work,
        "--overwrite --set air.file='mm.csv' --set air.scale=0.001",
    )
    .done();
    assert_near(work.columns("final.csv", ["vx"])[0][0], 0.1, 1e-3);
    for (table, words) in [
        ("x,y,z\n0,0,0\n0,0,1\n", "no velocities"),
        (
            "x,y,z,vx,vy,vz\n0,0,0,1,0,0\n0,0,1,1,0,0\n0,0,3,1,0,0\n",
            "evenly spaced",
        ),
    ] {
        work.write("wind.csv", table);
        run_on_cpu(&work, "--overwrite").failed(2, &["wind.csv", words]);
    }
}

#[test]
fn the_crusher_breaks_angular_rock_and_reports_its_power_and_product() {
    let work = example("crusher");
    run_on_cpu(
        &work,
        "--threads 1 --set duration=3 --set output.frame_interval=0",
    )
    .done();
    let summary = work.summary();
    assert_eq!(summary["accuracy_met"], true);
    let product = work.columns("product.grains.csv", ["radius"]);
    assert!(product.len() > 20 && product.iter().all(|[radius]| *radius < 0.025));
    let accounted = number(&summary, "mass_present") + number(&summary, "mass_removed");
    assert_near(accounted, number(&summary, "mass_inserted"), 1e-9);
    assert!(work.mean("drive.power") > 0.0);
    assert_contains(&work.read("scene.out/report.html"), &["Power", "product"]);
}
