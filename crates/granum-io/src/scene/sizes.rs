//! `radius` or `diameter`: one size, or a distribution.

use granum_model::{Result, Sizes};

use super::keys::*;
use super::table::Table;
use super::tree::Node;

pub(super) const SIZE: Rule = either(&[POSITIVE, typed(DISTRIBUTIONS)])
    .described("One size, or a distribution.")
    .named("size");
const DISTRIBUTIONS: &[Keys] = types! {
    tag("uniform") => "Sizes spread evenly from min to max." { RANGE; }
    tag("normal") => "A normal distribution, cut off at min and max." {
        RANGE;
        mean: POSITIVE.required() => "The mean size, in m.";
        deviation: POSITIVE.required() => "The standard deviation, in m.";
    }
    tag("log-normal") => "A log-normal distribution, cut off at min and max." {
        RANGE;
        median: POSITIVE.required() => "The median size, in m.";
        sigma: NUMBER.required() => "The standard deviation of the size's natural logarithm.";
    }
    tag("sieve") => "A sieve curve, straight between its openings on a logarithmic axis." {
        by: word(|| vec!["mass"]).or("mass") => "A sieve curve is always by mass.";
        diameters: list(&NUMBER).required() => "The openings in m, rising.";
        passing: list(&NUMBER).required() =>
            "The share of the mass that passes each opening, rising to 1.";
    }
};
const RANGE: Keys = keys! {
    by: word(|| vec!["mass", "count"]).required() => "What the curve shares out among the sizes.";
    min: POSITIVE.required() => "The smallest size, in m.";
    max: POSITIVE.required() => "The largest size, in m.";
};

/// The key that gives the size, if there is one, and the radius that its unit value means.
pub(super) fn key(table: &Table) -> Result<Option<(&'static str, f64)>> {
    let key = table.one_of(&["radius", "diameter"])?;
    Ok(key.map(|key| (key, if key == "radius" { 1.0 } else { 0.5 })))
}

/// The one radius of an entry's grains, in m, if it gives one.
pub(super) fn radius(table: &Table) -> Result<Option<f64>> {
    let radius = |(key, factor): (&str, f64)| Ok(factor * table.length(key)?);
    key(table)?.map(radius).transpose()
}

/// The same, or else the `own` radius of the entry's clump.
pub(super) fn need_radius(table: &Table, own: Option<f64>) -> Result<f64> {
    (radius(table)?.or(own)).ok_or_else(|| table.missing("radius", "a number of metres"))
}

/// The sizes of a fill or an inserter, and the largest radius among them in m.
pub(super) fn read(entry: &mut Table, own: Option<f64>) -> Result<(Sizes, f64)> {
    let is_table = |key| entry.node(key).and_then(Node::entries).is_some();
    match key(entry)?.filter(|&(key, _)| is_table(key)) {
        Some((key, factor)) => distribution(entry.table(key)?, factor),
        None => need_radius(entry, own).map(|radius| (Sizes::radius(radius), radius)),
    }
}

fn distribution(mut table: Table, factor: f64) -> Result<(Sizes, f64)> {
    let kind = table.allow_typed(DISTRIBUTIONS)?;
    if kind == "sieve" {
        table.word("by")?;
        let diameters: Vec<f64> = table.values("diameters", "a diameter")?;
        let largest = diameters.iter().copied().fold(0.0, f64::max) / 2.0;
        let passing = table.values("passing", "a share")?;
        return Ok((Sizes::sieve(diameters, passing), largest));
    }
    // Checked here, since the model would quote radii to a user who gave diameters.
    let (min, max) = (table.length("min")?, table.length("max")?);
    let within = |key, low: f64, high: f64| match table.length(key)? {
        size if (low..=high).contains(&size) => Ok(factor * size),
        size => Err(table.place_of(key).refuse(
            format!("{key} is {size:?}, but the sizes run from {min:?} to {max:?}"),
            "give the smallest size as min and the largest as max, with any middle between them",
        )),
    };
    let (smallest, largest) = (factor * min, within("max", min, f64::INFINITY)?);
    let sizes = match kind {
        "uniform" => Sizes::uniform_radius(smallest, largest),
        "normal" => {
            let (mean, deviation) = (within("mean", min, max)?, table.length("deviation")?);
            Sizes::normal_radius(mean, factor * deviation, smallest, largest)
        }
        _ => {
            let (median, sigma) = (within("median", min, max)?, table.need("sigma")?);
            Sizes::log_normal_radius(median, sigma, smallest, largest)
        }
    };
    Ok(match table.word("by")? {
        "mass" => (sizes.by_mass(), largest),
        _ => (sizes, largest),
    })
}
