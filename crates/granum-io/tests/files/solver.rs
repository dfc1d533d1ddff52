//! The keys of `[solver]` reach the solver, show in the resolved scene, and are refused by name.

use crate::common::load_text;
use granum_io::SceneFile;
use granum_model::{LemkeVariant, Method, RestitutionLaw, Result, Scheme, Stabilisation};

/// The `keys` are on line 3.
fn with_solver(keys: &str) -> Result<SceneFile> {
    let scene = format!("format = 1\nduration = 1\nsolver = {{ {keys} }}\n");
    load_text(scene, &[])
}

#[test]
fn the_keys_and_their_defaults_survive_resolving() {
    let file = with_solver(
        "method = 'ipm-direct', restitution_law = 'poisson', stabilisation = 'scaling'",
    );
    let file = load_text(file.unwrap().resolved(), &[]).unwrap();
    let solver = file.scene().solver();
    assert_eq!(solver.method(), Method::IpmDirect);
    assert_eq!(solver.scheme(), Scheme::Euler);
    assert_eq!(solver.restitution_law(), RestitutionLaw::Poisson);
    assert_eq!(solver.stabilisation(), Stabilisation::Scaling(1.0));

    let file =
        with_solver("method = 'lemke', lemke_variant = 'anitescu-potra', friction_anisotropy = 2");
    let resolved = file.unwrap().resolved();
    assert!(resolved.contains("friction_directions = 8"), "{resolved}");
    let file = load_text(resolved, &[]).unwrap();
    let solver = file.scene().solver();
    assert_eq!(solver.lemke_variant(), Some(LemkeVariant::AnitescuPotra));
    assert_eq!(solver.friction_anisotropy(), Some(2.0));
}

#[test]
fn a_setting_that_cannot_be_honoured_is_refused_with_its_line() {
    for (keys, words) in [
        (
            "method = 'apgd', friction_law = 'coulomb'",
            "only the friction_law",
        ),
        ("method = 'ipm', omega = 1", "no such factor"),
        ("method = 'lemke', scheme = 'shake'", "only the scheme"),
        ("method = 'lemke', friction_directions = 5", "even"),
        ("lemke_variant = 'linear'", "takes no lemke_variant"),
        ("stabilisation = 'clamping'", "no recovery_speed"),
        ("stabilisation = 'scaling', kappa = 1.5", "kappa is 1.5"),
        ("kappa = 0.5", "takes no kappa"),
    ] {
        let error = with_solver(keys).unwrap_err();
        assert!(error.message().contains(words), "{error}");
        assert!(error.place().unwrap().ends_with(":3"), "{error}");
    }
}

#[test]
fn a_file_knows_whether_the_gpu_can_run_it() {
    let runs = |keys| with_solver(keys).unwrap().runs_on_gpu();
    runs("method = 'apgd', scheme = 'rattle', stabilisation = 'post'").unwrap();
    runs("restitution_law = 'poisson'").unwrap();
    let error = runs("method = 'pgs'").unwrap_err();
    assert!(error.message().contains("only on the CPU"));
    let scene = "format = 1\nduration = 1\noutput.problem_times = [0]\n";
    let saving = load_text(scene, &[]);
    assert!(saving.unwrap().runs_on_gpu().is_err());
}
