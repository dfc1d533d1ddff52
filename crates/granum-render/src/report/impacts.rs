//! The spectra of collision energies, by pair of materials.

use std::collections::BTreeMap;
use std::path::Path;

use granum_model::Result;

use super::html::note;
use super::plot::{Axis, Curve, MOST_CURVES, Plot};
use crate::scale::short;
use granum_io::results::TableReader;

/// A class of energies.
struct Bin {
    /// Its ends, in J.
    energies: [f64; 2],
    /// The impacts a second, and the energy that they bring in W.
    rates: [f64; 2],
}

/// The figures of the probe `name`, whose results are at `path`.
pub(super) fn spectra(path: &Path, name: &str) -> Result<String> {
    let mut table = TableReader::open(path)?;
    let materials = table.find(["material", "other_material"])?;
    let energies = table.find(["energy_low", "energy_high"])?;
    let rates = table.find(["rate", "power"])?;
    let mut pairs = BTreeMap::<String, Vec<Bin>>::new();
    while table.next_row()? {
        let pair = materials.map(|column| table.text(column)).join(" on ");
        pairs.entry(pair).or_default().push(Bin {
            energies: energies.map(|column| table.number(column)),
            rates: rates.map(|column| table.number(column)),
        });
    }
    if pairs.is_empty() {
        return Ok(note(&format!("{name} counted no impacts.")));
    }
    let total = |bins: &[Bin], n: usize| bins.iter().map(|bin| bin.rates[n]).sum::<f64>();
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_by(|a, b| total(&b.1, 1).total_cmp(&total(&a.1, 1)));
    let charts = [
        (
            "Rate",
            Axis::logarithmic("impacts in the class (1/s)"),
            "/s",
        ),
        ("Power", Axis::from_zero("power in the class (W)"), " W"),
    ];
    let figures = charts
        .into_iter()
        .enumerate()
        .map(|(n, (what, axis, unit))| {
            let curves = pairs.iter().take(MOST_CURVES).map(|(pair, bins)| {
                let label = format!("{pair}: {}{unit}", short(total(bins, n), 3));
                Curve::dotted(&label, points(bins, n))
            });
            let axes = [Axis::logarithmic("energy of an impact (J)"), axis];
            Plot::new(&format!("{what} of impacts, {name}"), axes, curves).figure()
        });
    Ok(figures.collect())
}

/// One in the middle of each bin, with a gap where bins are empty.
fn points(bins: &[Bin], rate: usize) -> Vec<[f64; 2]> {
    let (mut points, mut reached) = (Vec::new(), f64::INFINITY);
    for bin in bins {
        let [low, high] = bin.energies;
        if low > 1.01 * reached {
            points.push([f64::NAN; 2]);
        }
        // The first and last bins may be open.
        let middle = Some((low * high).sqrt()).filter(|middle| middle.is_normal());
        points.push([
            middle.unwrap_or(if low > 0.0 { low } else { high }),
            bin.rates[rate],
        ]);
        reached = high;
    }
    points
}
