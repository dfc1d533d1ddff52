//! `[solver]`.

use granum_model::{FrictionLaw, Method, Result, Scene, Solver};

use super::table::{Names, Table};

const KEYS: Names = Names::only(&[
    "max_overlap",
    "method",
    "friction_law",
    "time_step",
    "max_iterations",
    "tolerance",
    "omega",
    "lambda",
]);
const METHODS: Names = Names {
    known: &["auto", "pgj"],
    planned: &["pgs", "ssor", "apgd", "ipm", "ipm-direct", "lemke"],
};
const LAWS: Names = Names::only(&["coulomb", "relaxed"]);

pub(super) fn read(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(&KEYS)?;
    let mut solver = Solver::new();
    let max_overlap = table.or("max_overlap", solver.max_overlap())?;
    solver = solver.with_max_overlap(max_overlap);
    solver = solver.with_method(match table.word("method", &METHODS, Some("auto"))? {
        "pgj" => Method::Pgj,
        _ => Method::Auto,
    });
    let usual_law = match solver.friction_law() {
        FrictionLaw::Relaxed => "relaxed",
        _ => "coulomb",
    };
    solver =
        solver.with_friction_law(match table.word("friction_law", &LAWS, Some(usual_law))? {
            "relaxed" => FrictionLaw::Relaxed,
            _ => FrictionLaw::Coulomb,
        });
    solver = table.apply("time_step", solver, Solver::with_time_step)?;
    solver = table.apply("max_iterations", solver, Solver::with_max_iterations)?;
    solver = table.apply("tolerance", solver, Solver::with_tolerance)?;
    solver = table.apply("omega", solver, Solver::with_omega)?;
    solver = table.apply("lambda", solver, Solver::with_lambda)?;
    for (key, factor) in [("omega", solver.omega()), ("lambda", solver.lambda())] {
        if let Some(factor) = factor {
            table.resolve(key, &factor);
        }
    }
    scene.set_solver(solver).map_err(|e| table.locate(e))
}
