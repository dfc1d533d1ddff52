//! Refuses contact models that a method lacks, or that do not combine.

use granum_base::checks::too_large;
use granum_base::{Error, Result, UNLIMITED, Units};

use crate::{
    Clump, ContactProperties, FrictionLaw, Grain, Material, Method, RestitutionLaw, Scene, Scheme,
    Solver, Stabilisation,
};

/// Refuses properties for which `method` has no rows. `table` has those of all contacts.
pub(super) fn check_method(
    method: Method,
    table: &[ContactProperties],
    units: &Units,
) -> Result<()> {
    if method == Method::Auto {
        return Ok(());
    }
    let name = method.name();
    if table.iter().any(|pair| pair.strength(units) < UNLIMITED) {
        return Err(Error::input(
            format!(
                "a material has a crushing_strength, but no grain yields under the method {name:?}"
            ),
            "choose the method \"auto\", or remove crushing_strength",
        )
        .for_key("method"));
    }
    if !(method.is_interior() || method == Method::Lemke) {
        return Ok(());
    }
    let mut frictions = table.iter().flat_map(|pair| {
        [
            ("rolling_friction", pair.rolling_friction),
            ("twisting_friction", pair.twisting_friction),
        ]
    });
    let Some((key, value)) = frictions.find(|&(_, value)| value > 0.0) else {
        return Ok(());
    };
    Err(Error::input(
        format!("a {key} is {value:?}, but the method {name:?} has no such friction"),
        format!("choose the method \"auto\", \"apgd\" or \"pgs\", or set {key} to 0"),
    )
    .for_key("method"))
}

/// A property in `table` that the other published methods have, but `lemke` has not.
pub(super) fn lacking_in_lemke(table: &[ContactProperties], units: &Units) -> Option<&'static str> {
    (table.iter().any(|pair| pair.pull_off(units) > 0.0)).then_some("adhesion")
}

/// Refuses a force between two `materials` that exceeds `limit` in internal units.
pub(super) fn check_magnitudes(
    materials: &[Material],
    table: &[ContactProperties],
    units: &Units,
    limit: f64,
) -> Result<()> {
    let Some(index) = table
        .iter()
        .position(|pair| pair.pull_off(units).max(pair.capillary_pull(units)) > limit)
    else {
        return Ok(());
    };
    let [a, b] = [index / materials.len(), index % materials.len()].map(|n| materials[n].name());
    Err(too_large(
        format!(
            "the adhesion_energy or surface_tension between {a:?} and {b:?} is out of all proportion to the grains' mass"
        ),
        "give it in J/m² or N/m; dry powders and water have about 0.05",
    ))
}

/// Collective: refuses a model that only the default solver has, under another, and tangential
/// restitution where contacts bounce within the solve. `grains` are this rank's kinds of grain.
pub(super) fn check_combinations(
    scene: &Scene,
    table: &[ContactProperties],
    grains: impl Iterator<Item = Grain>,
) -> Result<()> {
    // A bit for each material of which grains are made, and the same for unions of spheres and convex solids.
    let bits = |grain: Grain| {
        let is_convex = grain.shape(scene.clumps()).map(Clump::is_convex);
        [true, is_convex == Some(false), is_convex == Some(true)]
            .map(|is| u64::from(is) << grain.material().index())
    };
    let join = |a: [u64; 3], b: [u64; 3]| std::array::from_fn(|n| a[n] | b[n]);
    let [of_grains, of_clumps, of_solids] = scene
        .ranks()
        .fold(grains.map(bits).fold([0; 3], join), join);
    let convex = scene.clumps().iter().find(|clump| clump.is_convex());
    if let Some((clump, setting)) = convex.zip(other_setting(scene.solver())) {
        return Err(Error::input(
            format!(
                "the shape {:?} is a convex grain, which does not work with this {setting}",
                clump.name()
            ),
            format!("leave {setting} at its default, or use a clump of spheres"),
        )
        .for_key(setting));
    }
    let pistons = scene
        .walls_with_changes()
        .filter(|wall| wall.is_piston())
        .map(|wall| wall.material());
    let parts = scene
        .bodies()
        .iter()
        .flat_map(|body| body.parts())
        .map(|part| part.material());
    let of_movers = pistons
        .chain(parts)
        .fold(0u64, |bits, material| bits | 1 << material.index());

    let materials = scene.materials();
    for (material, number) in materials
        .iter()
        .zip(0..)
        .filter(|(material, _)| material.breakage().is_some())
    {
        let setting = other_setting(scene.solver()).map(|setting| format!("this {setting}"));
        if let Some(what) = setting.or((of_clumps >> number & 1 == 1).then(|| "clumps".into())) {
            let message = format!(
                "the material {:?} has a breakage, which does not work with {what}",
                material.name()
            );
            return Err(Error::input(
                message,
                "break only spheres and convex grains, under the default solver",
            )
            .for_key("breakage"));
        }
    }
    for (index, pair) in table.iter().enumerate() {
        let sides @ [own, other] = [index / materials.len(), index % materials.len()];
        if of_grains >> own & 1 == 0 {
            continue;
        }
        let [a, b] = sides.map(|side| materials[side].name());
        if let Some((key, setting)) = default_only(pair).zip(other_setting(scene.solver())) {
            return Err(Error::input(
                format!("the contacts of {a:?} and {b:?} have a {key}, which does not work with this {setting}"),
                format!("leave {setting} at its default, or remove {key}"),
            ).for_key(setting));
        }
        if let Some(key) = spheres_only(pair).filter(|_| of_solids >> own & 1 == 1) {
            return Err(Error::input(
                format!(
                    "the contacts of {a:?} and {b:?} have a {key}, which does not work with convex grains"
                ),
                format!("remove {key}, or use spheres or clumps"),
            ).for_key(key));
        }
        let obstacles = [
            (of_clumps >> own & 1 == 1, "clumps"),
            (of_movers >> other & 1 == 1, "bodies or pistons"),
            (pair.attracts(), "adhesion, liquid or cohesion"),
            (pair.restitution == 0.0, "a restitution of 0"),
        ];
        if let Some((_, what)) = obstacles
            .iter()
            .find(|(holds, _)| *holds && pair.tangential_restitution > 0.0)
        {
            return Err(Error::input(
                format!(
                    "the contacts of {a:?} and {b:?} have a tangential_restitution, which does not work with {what}"
                ),
                "set it to 0 for that pair, in [[material_pairs]]",
            ).for_key("tangential_restitution"));
        }
    }
    Ok(())
}

/// The key of a model of `pair` that only the default solver has.
fn default_only(pair: &ContactProperties) -> Option<&'static str> {
    first_of([
        (pair.effective_moduli.is_some(), "youngs_modulus"),
        (pair.tangential_restitution > 0.0, "tangential_restitution"),
        (pair.liquid_fraction > 0.0, "liquid_fraction"),
        (pair.consolidation_cohesion > 0.0, "consolidation_cohesion"),
    ])
}

/// The key of a model of `pair` whose law is that of two spheres.
fn spheres_only(pair: &ContactProperties) -> Option<&'static str> {
    default_only(pair).or(pair.attracts().then_some("adhesion_energy"))
}

/// The key of a setting that makes `solver` another than that.
fn other_setting(solver: &Solver) -> Option<&'static str> {
    first_of([
        (solver.method() != Method::Auto, "method"),
        (
            solver.friction_law() != FrictionLaw::Coulomb,
            "friction_law",
        ),
        (solver.scheme() != Scheme::Shake, "scheme"),
        (
            solver.stabilisation() != Stabilisation::default(),
            "stabilisation",
        ),
        (
            solver.restitution_law() != RestitutionLaw::Automatic,
            "restitution_law",
        ),
    ])
}

fn first_of<const N: usize>(keys: [(bool, &'static str); N]) -> Option<&'static str> {
    keys.into_iter()
        .find_map(|(holds, key)| holds.then_some(key))
}
