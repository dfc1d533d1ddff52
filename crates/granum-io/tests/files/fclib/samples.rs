//! The six problems in `../shared/fclib`, against the optima and iteration counts of its README.

use std::path::Path;

use granum_ccp::{Method, Settings, Status, solve};
use granum_io::fclib;

/// What the prototype of a method reached.
#[derive(Clone, Copy)]
enum Reached {
    /// A residual of 1e-6 in this many iterations.
    In(usize),
    /// This relative error of the objective after 20,000 iterations.
    Only(f64),
}
use Reached::{In, Only};

/// The file, its optimum, and the reference for each of `Method::ALL`.
#[rustfmt::skip]
const PROBLEMS: [(&str, f64, [Reached; 6]); 6] = [
    ("Rover4609-converted", -3.182_231_10e2, [In(450), In(120), In(120), In(50), In(16), In(16)]),
    ("local_problem_test", -1.443_542_01e-6, [Only(4e-4), Only(2e-4), Only(1e-4), In(3090), In(23), In(23)]),
    ("LMGC_100_PR_PerioBox-i00361-60-03000", -1.168_364_22e5, [In(5290), In(700), In(1730), In(300), In(13), In(13)]),
    ("Box_Stacks-i0122-82-5", -2.320_918_20e-5, [In(410), In(60), In(160), In(70), In(14), In(14)]),
    ("spheres-in-a-box-98-i10000-256-10", -2.524_643_73e-7, [Only(6e-5), Only(8e-6), Only(6e-6), Only(1e-7), In(32), In(31)]),
    ("Capsules-i125-1213", -9.790_289_27e-1, [In(6950), In(880), In(1940), In(240), In(27), In(27)]),
];

#[test]
#[ignore = "needs ../shared/fclib"]
fn every_method_does_as_well_as_the_reference() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/fclib");
    for (name, optimum, references) in PROBLEMS {
        let problem = fclib::read(&folder.join(format!("{name}.hdf5"))).unwrap();
        for (method, reference) in Method::ALL.into_iter().zip(references) {
            let outcome = solve(&*problem, &Settings::new(method), None).unwrap();
            let (status, iterations) = (outcome.status, outcome.iterations);
            let error = (outcome.objective / optimum - 1.0).abs();
            println!(
                "{name} {method:?}: {status:?} in {iterations} ({} inner), error {error:.1e}",
                outcome.inner_iterations
            );
            assert_eq!(status == Status::Converged, outcome.residual <= 1e-6);
            match reference {
                In(count) => assert!(
                    status == Status::Converged && iterations <= count * 3 / 2 && error < 1e-6
                ),
                Only(reached) => assert!(
                    matches!(status, Status::Converged | Status::OutOfIterations)
                        && error < 2.0 * reached
                ),
            }
        }
    }
}
