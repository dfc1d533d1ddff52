//! `[solver]`.

use granum_model::{
    FrictionLaw, LemkeVariant, Method, RestitutionLaw, Result, Scene, Scheme, Solver, Stabilisation,
};

use super::keys::*;
use super::table::Table;

pub(super) const KEYS: Keys = keys! {
    "How contacts are solved. The defaults need no tuning.";
    max_overlap: NUMBER.at_least(1e-5).at_most(0.5).or("0.01") =>
        "The penetration accepted, as a share of the smaller radius, or between bodies of the \
         smaller half-thickness.";
    method: word(|| METHODS.map(Method::name).into()).or("auto") =>
        "The solver. auto, pgj and apgd run on a GPU too; the others need the CPU.";
    friction_law: word(|| words(&FRICTION_LAWS)) =>
        "relaxed is the convex cone, in which a sliding contact lifts slightly. By default coulomb \
         for auto and lemke, else relaxed.";
    time_step: POSITIVE =>
        "A fixed step in s, which cannot shrink to keep max_overlap. By default the solver chooses \
         each step.";
    max_iterations: COUNT.at_least(1.0) =>
        "The most iterations of one solve. The default depends on the method.";
    tolerance: POSITIVE =>
        "The dimensionless natural residual to reach in each step. The default depends on the \
         method.";
    omega: POSITIVE.at_most(2.0) =>
        "The step factor of pgj, pgs and ssor. By default 0.2 for pgj, else 1.";
    lambda: POSITIVE.at_most(1.0).or("1") => "The damping factor of pgj, pgs and ssor.";
    scheme: word(|| words(&SCHEMES)) =>
        "euler is of first order, shake is a leapfrog, and rattle puts an impact into one step. By \
         default shake for the method auto, else euler.";
    stabilisation: word(|| vec!["automatic", "scaling", "clamping", "post"]).or("automatic") =>
        "How overlaps and joint errors are removed. scaling takes kappa, clamping needs \
         recovery_speed, and post is a second solve on positions.";
    kappa: POSITIVE.at_most(1.0).or("1") =>
        "For the stabilisation scaling: the share of an overlap that one step removes.";
    recovery_speed: POSITIVE =>
        "For the stabilisation clamping: the top speed at which overlaps open, in m/s.";
    restitution_law: word(|| words(&RESTITUTION_LAWS)).or("automatic") =>
        "With automatic, spheres collide one by one before the solve.";
    friction_directions: COUNT.at_least(2.0).at_most(256.0).even().or("8") =>
        "For lemke: the edges of the friction pyramid.";
    friction_anisotropy: POSITIVE.or("1") =>
        "For lemke: the length of the second tangent over that of the first.";
    lemke_variant: word(|| words(&LEMKE_VARIANTS)).or("nonlinear") =>
        "For lemke: how a step is posed.";
};

const METHODS: [Method; 8] = [
    Method::Auto,
    Method::Pgj,
    Method::Pgs,
    Method::Ssor,
    Method::Apgd,
    Method::Ipm,
    Method::IpmDirect,
    Method::Lemke,
];
const FRICTION_LAWS: [(&str, FrictionLaw); 2] = [
    ("coulomb", FrictionLaw::Coulomb),
    ("relaxed", FrictionLaw::Relaxed),
];
const SCHEMES: [(&str, Scheme); 3] = [
    ("euler", Scheme::Euler),
    ("shake", Scheme::Shake),
    ("rattle", Scheme::Rattle),
];
const RESTITUTION_LAWS: [(&str, RestitutionLaw); 3] = [
    ("automatic", RestitutionLaw::Automatic),
    ("newton", RestitutionLaw::Newton),
    ("poisson", RestitutionLaw::Poisson),
];
const LEMKE_VARIANTS: [(&str, LemkeVariant); 3] = [
    ("nonlinear", LemkeVariant::Nonlinear),
    ("linear", LemkeVariant::Linear),
    ("anitescu-potra", LemkeVariant::AnitescuPotra),
];

pub(super) fn read(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(KEYS)?;
    let mut solver = Solver::new();
    let max_overlap = table.or("max_overlap", solver.max_overlap())?;
    solver = solver.with_max_overlap(max_overlap);
    let methods = METHODS.map(|method| (method.name(), method));
    solver = solver.with_method(choose(&mut table, "method", &methods, Method::Auto)?);
    // Each default may depend on the choices before it.
    let usual = solver.friction_law();
    solver = solver.with_friction_law(choose(&mut table, "friction_law", &FRICTION_LAWS, usual)?);
    let usual = solver.restitution_law();
    let law = choose(&mut table, "restitution_law", &RESTITUTION_LAWS, usual)?;
    solver = solver.with_restitution_law(law);
    let usual = solver.scheme();
    solver = solver.with_scheme(choose(&mut table, "scheme", &SCHEMES, usual)?);
    solver = solver.with_stabilisation(stabilisation(&mut table)?);
    solver = table.apply("time_step", solver, Solver::with_time_step)?;
    solver = table.apply("max_iterations", solver, Solver::with_max_iterations)?;
    solver = table.apply("tolerance", solver, Solver::with_tolerance)?;
    solver = method_settings(&mut table, solver)?;
    scene.set_solver(solver).map_err(|e| table.locate(e))
}

/// The keys that only some methods take. The resolved scene shows those in force.
fn method_settings(table: &mut Table, mut solver: Solver) -> Result<Solver> {
    solver = table.apply("omega", solver, Solver::with_omega)?;
    solver = table.apply("lambda", solver, Solver::with_lambda)?;
    if let Some(directions) = table.get("friction_directions")? {
        solver = solver.with_friction_directions(directions);
    }
    if let Some(anisotropy) = table.get("friction_anisotropy")? {
        solver = solver.with_friction_anisotropy(anisotropy);
    }
    if table.has("lemke_variant") || solver.lemke_variant().is_some() {
        let usual = LemkeVariant::default();
        solver = solver.with_lemke_variant(choose(table, "lemke_variant", &LEMKE_VARIANTS, usual)?);
    }
    let numbers = [
        ("omega", solver.omega()),
        ("lambda", solver.lambda()),
        ("friction_anisotropy", solver.friction_anisotropy()),
    ];
    for (key, number) in numbers {
        if let Some(number) = number {
            table.resolve(key, &number);
        }
    }
    if let Some(directions) = solver.friction_directions() {
        table.resolve("friction_directions", &directions);
    }
    Ok(solver)
}

fn stabilisation(table: &mut Table) -> Result<Stabilisation> {
    let word = table.word("stabilisation")?;
    for (key, owner) in [("kappa", "scaling"), ("recovery_speed", "clamping")] {
        if table.has(key) && word != owner {
            return Err(table.place_of(key).refuse(
                format!("the stabilisation {word:?} takes no {key}"),
                format!("set stabilisation = {owner:?}, or remove {key}"),
            ));
        }
    }
    Ok(match word {
        "scaling" => Stabilisation::Scaling(table.or_default::<f64>("kappa")?),
        "clamping" => Stabilisation::Clamping(table.need("recovery_speed")?),
        "post" => Stabilisation::Post,
        _ => Stabilisation::Automatic,
    })
}

/// The one of `choices` that `key` names, or else the `usual` one.
fn choose<T: Copy + PartialEq>(
    table: &mut Table,
    key: &str,
    choices: &[(&str, T)],
    usual: T,
) -> Result<T> {
    let default = choices.iter().find(|(_, choice)| *choice == usual);
    let index = table.index_among(key, &words(choices), default.map(|&(word, _)| word))?;
    Ok(choices[index].1)
}

fn words<'a, T>(choices: &[(&'a str, T)]) -> Vec<&'a str> {
    choices.iter().map(|&(word, _)| word).collect()
}
