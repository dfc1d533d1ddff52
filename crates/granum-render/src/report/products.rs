//! What left: the sizes and residence times of the grains that sinks and flow probes logged.

use std::path::Path;

use granum_model::Result;
use serde_json::Value;

use super::distribution::Distribution;
use super::html::{self, note, row, table};
use super::means::Mean;
use super::partition::Partition;
use super::plot::{Axis, Curve, MOST_CURVES, Plot, thinned};
use crate::scale::{length, length_unit, rounded, short};
use crate::scene_info::{SceneEntry, SceneInfo};
use granum_io::results::TableReader;

/// The classes of the histogram of residence times, and the share of the mass that it spans.
const HISTOGRAM: (usize, f64) = (25, 0.995);

#[derive(Default)]
pub(super) struct Products<'a> {
    all: Vec<Product<'a>>,
    /// The time from which grains count, in s.
    from: f64,
    pub partition: Option<Partition>,
}

struct Product<'a> {
    entry: SceneEntry<'a>,
    grains: u64,
    /// In m.
    diameters: Distribution,
    /// In s.
    ages: Distribution,
}

impl<'a> Products<'a> {
    pub fn read(folder: &Path, summary: &Value, info: &'a SceneInfo) -> Result<Self> {
        let logged = |list| info.entries(list).filter(|entry| entry.is_set("log"));
        let entries = Vec::from_iter(logged("sinks").chain(logged("probes")));
        let from = start(&entries, summary);
        let read = |&entry| Product::read(entry, folder, from);
        let all: Vec<Product> = entries.iter().map(read).collect::<Result<_>>()?;
        Ok(Self {
            partition: partition(&all[..logged("sinks").count()]),
            all,
            from,
        })
    }

    pub fn section(&self) -> String {
        let mut html = table(
            &[
                "Product",
                "Grains",
                "Mass",
                "d10",
                "d50",
                "d80",
                "Mean residence",
                "10% to 90%",
            ],
            &String::from_iter(self.all.iter().map(Product::row)),
        );
        let filled = Vec::from_iter(self.all.iter().filter(|p| p.has_mass()).take(MOST_CURVES));
        if !filled.is_empty() {
            let partition = self.partition.as_ref().map(Partition::plot);
            let plots = [sizes(&filled), residence_times(&filled)].into_iter();
            html += &html::plots(&String::from_iter(partition.into_iter().chain(plots)));
        }
        if !html.is_empty() {
            html += &note(&format!(
                "Of the grains that passed from {} s on, weighted by mass. A residence time counts \
                 from the grain's insertion, or from time 0.",
                short(self.from, 3)
            ));
        }
        html::section("What left", &html)
    }
}

impl<'a> Product<'a> {
    fn read(entry: SceneEntry<'a>, folder: &Path, from: f64) -> Result<Self> {
        let mut product = Self {
            entry,
            grains: 0,
            diameters: Distribution::default(),
            ages: Distribution::default(),
        };
        let mut log = TableReader::open(&entry.file(folder, "grains.csv"))?;
        let columns = log.find(["time", "radius", "mass", "age"])?;
        let mut net_count = 0_i64;
        while log.next_row()? {
            let cells @ [time, radius, mass, age] = columns.map(|column| log.number(column));
            if time >= from && cells.iter().all(|cell| cell.is_finite()) {
                net_count += mass.signum() as i64;
                product.diameters.add(2.0 * radius, mass);
                product.ages.add(age, mass);
            }
        }
        product.grains = net_count.unsigned_abs();
        Ok(product)
    }

    fn has_mass(&self) -> bool {
        self.grains > 0 && self.diameters.mass() != 0.0
    }

    fn row(&self) -> String {
        let mass = short(self.diameters.mass(), 3) + " kg";
        let mut cells = vec![self.grains.to_string(), mass];
        if self.has_mass() {
            cells.extend([0.1, 0.5, 0.8].map(|share| length(self.diameters.quantile(share))));
            let [early, late] = [0.1, 0.9].map(|share| short(self.ages.quantile(share), 3));
            cells.push(short(self.ages.mean(), 3) + " s");
            cells.push(format!("{early} to {late} s"));
        }
        cells.resize(7, "–".into());
        row(self.entry.name(), &cells)
    }
}

/// When all the flows have become steady, if they do: before that the fast grains are too many.
/// A batch that runs out is counted whole, or from `average_from`.
fn start(entries: &[SceneEntry], summary: &Value) -> f64 {
    let earliest = summary["average_from"].as_f64().unwrap_or(0.0);
    let latest = entries.iter().try_fold(earliest, |latest, entry| {
        let rate = Mean::of(summary, &format!("{}.mass_rate", entry.text("name")))?;
        let flows = rate.value.abs() > 3.0 * rate.standard_error?;
        (rate.is_steady && flows).then_some(latest.max(rate.from))
    });
    latest.unwrap_or(earliest)
}

/// Between the sinks that are marked as products, or else between exactly two.
fn partition(sinks: &[Product]) -> Option<Partition> {
    let marked =
        |product| Vec::from_iter(sinks.iter().filter(|s| s.entry.text("product") == product));
    let (mut oversize, mut undersize) = (marked("oversize"), marked("undersize"));
    if let ([], [], [first, second]) = (&oversize[..], &undersize[..], sinks) {
        (oversize, undersize) = match first.diameters.mean() > second.diameters.mean() {
            true => (vec![first], vec![second]),
            false => (vec![second], vec![first]),
        };
    }
    let sides = [oversize, undersize];
    let grains = sides.iter().flatten().map(|sink| sink.grains).sum();
    let [oversize, undersize] = sides.map(|side| Vec::from_iter(side.iter().map(|s| &s.diameters)));
    (grains > 0 && !oversize.is_empty() && !undersize.is_empty())
        .then(|| Partition::new(&oversize, &undersize, grains))
}

fn sizes(products: &[&Product]) -> String {
    let largest = products.iter().map(|p| p.diameters.quantile(1.0));
    let (unit, factor) = length_unit(largest.fold(0.0, f64::max));
    let curves = products.iter().map(|product| {
        let (mut points, mut before) = (Vec::new(), 0.0);
        // Steps, so that a few distinct sizes do not look like a range.
        for [size, share] in product.diameters.passing() {
            points.extend([before, share].map(|share| [size * factor, 100.0 * share]));
            before = share;
        }
        Curve::new(product.entry.name(), thinned(&points))
    });
    let axes = [
        Axis::fitted(format!("diameter ({unit})")),
        Axis::spanning("passing (% of the mass)", [0.0, 100.0]),
    ];
    Plot::new("Size distribution", axes, curves).figure()
}

fn residence_times(products: &[&Product]) -> String {
    let (count, share) = HISTOGRAM;
    let longest = products.iter().map(|p| p.ages.quantile(share));
    let [_, end] = rounded([0.0, longest.fold(0.0, f64::max)], 5);
    let width = end / count as f64;
    let curves = products.iter().map(|product| {
        let classes = (0..).zip(product.ages.histogram(end, count));
        let tops = classes
            .flat_map(|(n, share)| [n, n + 1].map(|edge| [f64::from(edge) * width, share / width]));
        Curve::new(product.entry.name(), tops.collect())
    });
    let axes = ["residence time (s)", "share of the mass per second (1/s)"].map(Axis::from_zero);
    Plot::new("Residence times", axes, curves).figure()
}
