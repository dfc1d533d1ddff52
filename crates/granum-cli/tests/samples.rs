//! Files from other projects load as their sources describe them, and settle with no settings.
//!
//! They lie beside the checkout, in `../shared/samples`. `scripts/test` runs these if they do.

mod common;

use std::path::PathBuf;

use common::{BACKENDS, Pour, Study, assert_near, assert_parted_gently, checkout, number};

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
    for backend in BACKENDS {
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
    for backend in BACKENDS {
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
        let study = Study::new(&format!(
            "format = 1\nduration = 1\nmaterials.stuff = {{ density = 1000, friction = 0.4 }}\n\
             [[grains]]\nmaterial = 'stuff'\nfile = '{}'\n{keys}",
            sample(name).display()
        ));
        let found = study.granum("check scene.toml --json").json();
        assert_eq!(found["grains"], grains, "{name}");
        assert_near(number(&found, "radius_min"), smallest, 1e-5);
        assert_near(number(&found, "radius_max"), largest, 1e-5);
    }
}
