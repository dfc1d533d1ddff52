//! Large problems: memory is linear in the contacts, and threads change no bit.

use granum_ccp::{BodyProblem, Method, Settings, solve};
use rayon::ThreadPoolBuilder;

use crate::common::{random_rows, solve_with, tray};

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(work)
}

fn tray_problem(grains: usize) -> BodyProblem {
    let (bodies, rows) = tray(grains);
    BodyProblem::new(&bodies, rows).unwrap()
}

#[test]
fn the_matrix_free_methods_need_memory_linear_in_the_contacts() {
    for method in Method::ALL.into_iter().filter(|&m| m != Method::IpmDirect) {
        let [small, large] = [1 << 10, 1 << 14].map(|contacts| {
            let briefly = |settings: &mut Settings| settings.max_iterations = 3;
            let work = || drop(solve_with(&tray_problem(contacts), method, briefly));
            on_threads(1, || allocation_counter::measure(work).bytes_max as usize) / contacts
        });
        assert!(
            large <= small && (100..2000).contains(&large),
            "{method:?}: {small} and {large} bytes a contact"
        );
    }
}

/// All 4000 contacts share the tray, so the Delassus matrix is dense.
#[test]
fn the_direct_method_never_forms_the_matrix_of_a_body_with_many_contacts() {
    let problem = tray_problem(4000);
    let work = || {
        let outcome = solve(&problem, &Settings::new(Method::IpmDirect), None).unwrap();
        // An inelastic collision of 4000 kg at 1 m/s with 10 kg.
        let total: f64 = outcome
            .impulses
            .unwrap()
            .iter()
            .map(|impulse| impulse.x)
            .sum();
        assert!((total * 4010.0 / 40_000.0 - 1.0).abs() < 1e-3, "{total}");
    };
    let bytes = on_threads(1, || allocation_counter::measure(work).bytes_max);
    assert!(bytes < 4000 * 5000, "{bytes}");
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let (bodies, rows) = random_rows(1, 4000, 3000);
    let problem = BodyProblem::new(&bodies, rows).unwrap();
    for method in Method::ALL {
        let [one, three] = [1, 3].map(|threads| {
            let outcome = on_threads(threads, || {
                solve_with(&problem, method, |settings| settings.max_iterations = 4)
            });
            let residuals: Vec<_> = outcome.history.iter().map(|p| p.residual).collect();
            (outcome.impulses, outcome.objective, residuals)
        });
        assert_eq!(one.2.len(), 4);
        assert!(one == three, "{method:?}");
    }
}
