//! Which columns of `series.csv` the report plots, with their units.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::Path;

use super::plot::{Curve, plot};
use super::series::Series;
use crate::scene_info::SceneInfo;

/// The most walls, and bodies, whose loads are plotted, and the most curves in a plot.
const MOST: usize = 8;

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
}

/// The columns, by name.
struct Columns<'a> {
    names: &'a [String],
    indices: HashMap<&'a str, usize>,
}

/// The plots of the series at `path`, under their headings.
pub(super) fn sections(path: &Path, info: &SceneInfo) -> io::Result<String> {
    let series = Series::open(path)?;
    let sections = choose(&series.names, info);
    let curves = (sections.iter().flat_map(|(_, charts)| charts)).flat_map(|chart| &chart.curves);
    let wanted = BTreeSet::from_iter(curves.map(|&(_, column)| column).chain([0]));
    let columns = series.columns(&wanted)?;
    let mut html = String::new();
    for (heading, charts) in sections {
        let has_values = |&(_, column): &(_, usize)| columns[&column].iter().any(|v| v.abs() > 0.0);
        let shown = (charts.iter()).filter(|c| c.is_kept || c.curves.iter().any(has_values));
        let plots = String::from_iter(shown.map(|chart| {
            let curves = chart.curves.iter().map(|(label, column)| {
                let rows = columns[&0].iter().zip(&columns[column]);
                let rows = rows.skip(usize::from(chart.is_since_row));
                let points = Vec::from_iter(rows.map(|(&time, v)| [time, v * chart.factor]));
                Curve { label, points }
            });
            let limit = chart.limit.map(|limit| limit * chart.factor);
            plot(&chart.title, chart.unit, &Vec::from_iter(curves), limit)
        }));
        if !plots.is_empty() {
            html += &format!("<h2>{heading}</h2>\n<div class=\"plots\">\n{plots}</div>\n");
        }
    }
    Ok(format!(
        "{html}<p class=\"note\">Loads and rates are means between rows. Those that are zero \
         throughout are left out, and at most {MOST} of a kind are shown; series.csv has all.</p>\n"
    ))
}

fn choose(names: &[String], info: &SceneInfo) -> [(&'static str, Vec<Chart>); 5] {
    let indices = names.iter().map(String::as_str).zip(0..).collect();
    let all = Columns { names, indices };
    // The header loses the spaces before a name.
    let joints = info.joints().map(|(name, kind)| (name.trim_start(), kind));
    let joints: HashMap<&str, &str> = joints.collect();
    let is_wall = |owner: &&str| all.find(owner, "qw").is_none() && !joints.contains_key(owner);
    let walls = all.owners("fx").filter(is_wall);
    let loads = |owner: &str| {
        let force = all.load("Force", "N", owner, "f");
        [force, all.load("Torque", "N m", owner, "t")]
    };
    let efforts = |title, unit, turns: bool| {
        let is_meant = |joint: &&str| (joints.get(joint) == Some(&"revolute")) == turns;
        let motors = all.owners("effort").filter(is_meant);
        all.of_owners(title, unit, motors, "effort").since_row()
    };
    let of_each = |title, unit, measure| all.of_owners(title, unit, all.owners(measure), measure);
    let since_row = |title, unit, name| all.single(title, unit, name).since_row();
    let state = vec![
        Chart {
            is_kept: true,
            ..all.single("Kinetic energy", "J", "kinetic_energy")
        },
        Chart {
            factor: 100.0,
            limit: info.number(&["solver", "max_overlap"]),
            is_kept: true,
            ..since_row("Peak overlap", "% of a radius", "peak_overlap")
        },
        since_row("Contacts with load", "count", "contacts"),
    ];
    let mut flow = vec![
        of_each("Mass flow", "kg/s", "mass_rate").since_row(),
        of_each("Mass passed", "kg", "mass"),
    ];
    if all.owners("mass").next().is_some() {
        flow.push(all.single("Grains present", "count", "grains"));
    }
    let regions = vec![
        of_each("Solid fraction", "", "solid_fraction"),
        of_each("Coordination number", "", "coordination_number").since_row(),
        of_each("Mixing index", "", "mixing_index"),
    ];
    let mut machines = vec![
        efforts("Motor torque", "N m", true),
        efforts("Motor force", "N", false),
        Chart {
            factor: 1e3,
            ..since_row("Peak joint error", "mm", "peak_joint_error")
        },
    ];
    let bodies = all.owners("qw").take(MOST);
    machines.extend(bodies.map(|body| all.load("Contact force", "N", body, "f")));
    [
        ("Energy and overlap", state),
        ("Flow", flow),
        ("Loads on walls", walls.take(MOST).flat_map(loads).collect()),
        ("Regions", regions),
        ("Machines", machines),
    ]
}

impl<'a> Columns<'a> {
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
        Chart::new(title.into(), unit, curves.take(MOST))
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
        }
    }

    fn since_row(mut self) -> Self {
        self.is_since_row = true;
        self
    }
}
