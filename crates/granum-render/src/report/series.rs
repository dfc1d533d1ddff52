//! Which columns of `series.csv` the report plots, with their units and their means.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use granum_model::Result;
use serde_json::Value;

use super::html::{note, plots, section};
use super::means::{Mean, TONNES_AN_HOUR};
use super::plot::{Axis, Curve, MOST_CURVES, Plot, thinned};
use crate::scene_info::SceneInfo;
use granum_io::results::TableReader;

/// The most walls, and bodies, whose loads are plotted.
const MOST: usize = 8;

/// What the page shows of the file.
#[derive(Default)]
pub(super) struct Series {
    /// The section with the plots of what was measured.
    pub measures: String,
    /// The plots of how the solver fared.
    pub solver: String,
    /// The kg that each inserter, sink and flow probe has counted by the last row.
    pub masses: HashMap<String, f64>,
}

struct Chart {
    title: String,
    unit: &'static str,
    /// How many of `unit` make the column's.
    factor: f64,
    /// In the column's unit.
    limit: Option<f64>,
    /// The label and column of each.
    curves: Vec<(String, usize)>,
    /// Whether its values are of the time since the row before, so that the first row has none.
    is_since_row: bool,
    /// Whether it is shown even if it is zero throughout.
    is_kept: bool,
    /// Whether its mean is marked, which a running total or a peak has no use for.
    shows_mean: bool,
}

/// The columns, by name.
struct Columns<'a> {
    names: &'a [String],
    indices: HashMap<&'a str, usize>,
}

impl Series {
    pub fn read(path: &Path, summary: &Value, info: &SceneInfo) -> Result<Self> {
        let mut table = TableReader::open(path)?;
        let names = std::mem::take(&mut table.names);
        let indices = names.iter().map(String::as_str).zip(0..).collect();
        let all = Columns {
            names: &names,
            indices,
        };
        let charts = [all.of_measures(info), all.of_the_solver(info)];
        let masses = Vec::from_iter(
            all.owners("mass")
                .flat_map(|o| Some((o, all.find(o, "mass")?))),
        );
        let curves = charts.iter().flatten().flat_map(|chart| &chart.curves);
        let wanted = (curves.map(|curve| curve.1)).chain(masses.iter().map(|mass| mass.1));
        let mut values = BTreeMap::from_iter(wanted.chain([0]).map(|column| (column, Vec::new())));
        while table.next_row()? {
            for (&column, values) in &mut values {
                values.push(table.number(column));
            }
        }

        // The header has lost the spaces before a name, which the summary's keys may have.
        let keys = summary["means"]
            .as_object()
            .into_iter()
            .flat_map(|means| means.keys());
        let means = keys
            .filter_map(|key| Some((*all.indices.get(key.trim_start())?, Mean::of(summary, key)?)));
        let means = means.collect();
        let [mut measures, solver] = charts.map(|charts| {
            let figures = charts
                .iter()
                .filter_map(|chart| chart.figure(&values, &means));
            plots(&String::from_iter(figures))
        });
        if !measures.is_empty() {
            measures += &note(&format!(
                "A thick line marks a mean over its window, and is dashed if that was not steady. \
                 Loads and rates are means between rows. Those that are zero throughout are left \
                 out, and at most {MOST} of a kind are shown; series.csv has all."
            ));
        }
        let last = |(owner, column): (&str, usize)| Some((owner.into(), *values[&column].last()?));
        Ok(Self {
            measures: section("Over time", &measures),
            solver,
            masses: masses.into_iter().filter_map(last).collect(),
        })
    }
}

impl<'a> Columns<'a> {
    fn of_measures(&self, info: &SceneInfo) -> Vec<Chart> {
        let joints = info.entries("joints").map(|j| (j.name(), j.text("type")));
        let joints: HashMap<&str, &str> = joints.collect();
        let efforts = |title, unit, turns: bool| {
            let is_meant = |joint: &&str| (joints.get(joint) == Some(&"revolute")) == turns;
            let motors = self.owners("effort").filter(is_meant);
            self.of_owners(title, unit, motors, "effort").since_row()
        };
        let of_each =
            |title, unit, measure| self.of_owners(title, unit, self.owners(measure), measure);
        let stresses = (self.names.iter().zip(0..))
            .filter_map(|(name, column)| Some((name.strip_prefix("cell_stress_")?.into(), column)));
        let mut charts = vec![
            Chart {
                factor: TONNES_AN_HOUR,
                ..of_each("Throughput", "t/h", "mass_rate").since_row()
            },
            of_each("Mass passed", "kg", "mass").without_mean(),
            of_each("Power", "W", "power").since_row(),
            of_each("Wear rate", "N m/s", "wear_rate").since_row(),
            efforts("Motor torque", "N m", true),
            efforts("Motor force", "N", false),
            Chart::new("Stress in the cell".into(), "Pa", stresses).since_row(),
            self.single("Shear strain", "", "cell_shear_strain")
                .without_mean(),
        ];
        let is_wall =
            |owner: &&str| self.find(owner, "qw").is_none() && !joints.contains_key(owner);
        for wall in self.owners("fx").filter(is_wall).take(MOST) {
            charts.push(self.load("Force", "N", wall, "f"));
            charts.push(self.load("Torque", "N m", wall, "t"));
        }
        let bodies = self.owners("qw").take(MOST);
        charts.extend(bodies.map(|body| self.load("Contact force", "N", body, "f")));
        charts.extend([
            of_each("Solid fraction", "", "solid_fraction"),
            of_each("Coordination number", "", "coordination_number").since_row(),
            of_each("Mixing index", "", "mixing_index"),
        ]);
        charts
    }

    fn of_the_solver(&self, info: &SceneInfo) -> Vec<Chart> {
        let peak = |title, unit, name| self.single(title, unit, name).since_row().without_mean();
        let mut charts = vec![
            Chart {
                is_kept: true,
                ..self.single("Kinetic energy", "J", "kinetic_energy")
            },
            Chart {
                factor: 100.0,
                limit: info.number(&["solver", "max_overlap"]),
                is_kept: true,
                ..peak("Peak overlap", "% of a radius", "peak_overlap")
            },
            self.single("Contacts with load", "", "contacts")
                .since_row(),
            Chart {
                factor: 1e3,
                ..peak("Peak joint error", "mm", "peak_joint_error")
            },
        ];
        if self.owners("mass").next().is_some() {
            charts.push(self.single("Grains present", "", "grains"));
        }
        charts
    }

    fn find(&self, owner: &str, measure: &str) -> Option<usize> {
        self.indices.get(&*format!("{owner}.{measure}")).copied()
    }

    /// The things that have this measure.
    fn owners(&self, measure: &'static str) -> impl Iterator<Item = &'a str> + use<'a> {
        (self.names.iter()).filter_map(move |name| name.strip_suffix(measure)?.strip_suffix('.'))
    }

    fn single(&self, title: &str, unit: &'static str, name: &str) -> Chart {
        let column = self.indices.get(name);
        Chart::new(title.into(), unit, column.map(|&c| (String::new(), c)))
    }

    /// The three components of a force or torque on `owner`.
    fn load(&self, what: &str, unit: &'static str, owner: &str, letter: &str) -> Chart {
        let curve = |axis: &str| Some((axis.into(), self.find(owner, &format!("{letter}{axis}"))?));
        let curves = ["x", "y", "z"].into_iter().filter_map(curve);
        Chart::new(format!("{what} on {owner}"), unit, curves).since_row()
    }

    fn of_owners(
        &self,
        title: &str,
        unit: &'static str,
        owners: impl Iterator<Item = &'a str>,
        measure: &str,
    ) -> Chart {
        let curves = owners.filter_map(|owner| Some((owner.into(), self.find(owner, measure)?)));
        Chart::new(title.into(), unit, curves.take(MOST_CURVES))
    }
}

impl Chart {
    fn new(
        title: String,
        unit: &'static str,
        curves: impl IntoIterator<Item = (String, usize)>,
    ) -> Self {
        Self {
            title,
            unit,
            factor: 1.0,
            limit: None,
            curves: curves.into_iter().collect(),
            is_since_row: false,
            is_kept: false,
            shows_mean: true,
        }
    }

    fn since_row(mut self) -> Self {
        self.is_since_row = true;
        self
    }

    fn without_mean(mut self) -> Self {
        self.shows_mean = false;
        self
    }

    /// `values` and `means` are by column, and column 0 is the time.
    fn figure(
        &self,
        values: &BTreeMap<usize, Vec<f64>>,
        means: &HashMap<usize, Mean>,
    ) -> Option<String> {
        let has_values = |(_, column): &(_, usize)| values[column].iter().any(|v| v.abs() > 0.0);
        if !self.is_kept && !self.curves.iter().any(has_values) {
            return None;
        }
        let is_large = |(_, column): &(_, usize)| values[column].iter().any(|v| v.abs() >= 1e3);
        let (factor, unit) = match self.unit {
            "W" | "N" | "N m" | "Pa" if self.curves.iter().any(is_large) => {
                (1e-3, format!("k{}", self.unit))
            }
            _ => (self.factor, self.unit.into()),
        };
        let curves = self.curves.iter().map(|(label, column)| {
            let rows = values[&0].iter().zip(&values[column]);
            let rows = rows.skip(usize::from(self.is_since_row));
            let points = Vec::from_iter(rows.map(|(&time, v)| [time, v * factor]));
            let mut curve = Curve::new(label, thinned(&points));
            let mean = means.get(column).filter(|_| self.shows_mean);
            curve.mean = mean.map(|mean| mean.times(factor));
            curve
        });
        let end = values[&0].iter().copied().fold(0.0, f64::max);
        let axes = [
            Axis::spanning("time (s)", [0.0, end]),
            Axis::from_zero(unit),
        ];
        let mut plot = Plot::new(&self.title, axes, curves);
        plot.guide = (self.limit).map(|limit| (1, limit * factor, "asked".into()));
        Some(plot.figure())
    }
}
