//! What the page opens with: throughput, power, loads and wear, each with its uncertainty.

use granum_io::frames::escaped;
use serde_json::Value;

use super::html::{self, alert, note, row, table};
use super::means::{Mean, TONNES_AN_HOUR};
use super::products::Products;
use super::series::Series;
use crate::scale::short;
use crate::scene_info::SceneInfo;

/// The most answers on a card.
const MOST: usize = 6;
/// The most walls and bodies whose loads are listed by component.
const MOST_LOADS: usize = 40;

struct Answer {
    label: String,
    /// With its unit.
    value: String,
    remark: String,
    is_doubtful: bool,
}

/// The means and the scene that they belong to.
struct Results<'a> {
    summary: &'a Value,
    info: &'a SceneInfo,
}

pub(super) fn section(
    summary: &Value,
    info: &SceneInfo,
    series: &Series,
    products: &Products,
) -> String {
    let results = Results { summary, info };
    let wear = "Normal force times sliding speed. Times Archard's coefficient over the hardness, \
                it is the volume worn in a second.";
    let cards = [
        ("Throughput", results.throughputs(series), ""),
        ("Separation", separation(products), ""),
        ("Power", results.in_si("power", "W"), ""),
        ("Loads", results.loads(), ""),
        ("Wear", results.in_si("wear_rate", "N m/s"), wear),
        ("The bed", results.bed(), ""),
    ];
    let all = cards.iter().flat_map(|(_, answers, _)| answers);
    let (count, doubtful) = (all.clone().count(), all.filter(|a| a.is_doubtful).count());
    let mut html = String::from_iter(cards.iter().map(|(name, all, hint)| card(name, all, hint)));
    if count > 0 {
        html = format!("<div class=\"cards\">\n{html}</div>\n");
    }
    if doubtful > 0 {
        html += &alert(
            "doubtful",
            &format!("{doubtful} of these means never became steady."),
            "What is marked so was still changing, or the run was too short to tell. Its mean \
             describes only the end of this run. For a steady value, run for longer.",
        );
    }
    html += &note(match (summary["means"].is_object(), count) {
        (false, _) => "This run's summary.json holds no means. Run the scene again to get them.",
        (true, 0) => "This run measured no flow, power or load.",
        (true, _) => {
            "Each mean is given ± its standard error: how much it would scatter between runs."
        }
    });
    html::section("Answers", &html)
}

/// The section with every load's force and torque along the axes.
pub(super) fn components(summary: &Value, info: &SceneInfo) -> String {
    let loaded = Results { summary, info }.forces();
    let rows = loaded.iter().take(MOST_LOADS).flat_map(|(owner, _)| {
        [("f", "force (N)"), ("t", "torque (N m)")].map(|(letter, what)| {
            let means = Mean::components(summary, &format!("{owner}.{letter}"))?;
            let cells = means.map(|mean| mean.text() + if mean.is_steady { "" } else { " *" });
            Some(row(&format!("{owner}, {what}"), &cells))
        })
    });
    let mut html = table(&["On", "x", "y", "z"], &String::from_iter(rows.flatten()));
    if !html.is_empty() {
        html += &note("Means ± their standard errors. One with * never became steady.");
    }
    html::section("Loads by component", &html)
}

impl<'a> Results<'a> {
    fn columns(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let means = self.summary["means"].as_object().into_iter().flatten();
        means.map(|(column, _)| column.as_str())
    }

    /// The things that have this measure, each with its mean.
    fn owners(&self, measure: &str) -> Vec<(&'a str, Mean)> {
        let of = |column: &'a str| {
            let owner = column.strip_suffix(measure)?.strip_suffix('.')?;
            Some((owner, Mean::of(self.summary, column)?))
        };
        self.columns().filter_map(of).collect()
    }

    fn is_among(&self, list: &str, name: &str) -> bool {
        (self.info.entries(list)).any(|entry| entry.name() == name.trim_start())
    }

    /// What leaves comes first, and what is fed last.
    fn throughputs(&self, series: &Series) -> Vec<Answer> {
        let mut answers = Vec::new();
        for (list, way) in [
            ("sinks", "Into"),
            ("probes", "Through"),
            ("inserters", "From"),
        ] {
            let rates = self.owners("mass_rate").into_iter();
            for (owner, rate) in rates.filter(|(owner, _)| self.is_among(list, owner)) {
                let value = format!("{} t/h", rate.times(TONNES_AN_HOUR).text());
                let mut answer = Answer::new(format!("{way} {owner}"), value, rate);
                if let Some(mass) = series.masses.get(owner.trim_start()) {
                    answer.label += &format!(", {} kg in all", short(*mass, 3));
                }
                answers.push(answer);
            }
        }
        answers
    }

    /// The largest first.
    fn in_si(&self, measure: &str, unit: &str) -> Vec<Answer> {
        let mut means = self.owners(measure);
        means.sort_by(|a, b| b.1.value.abs().total_cmp(&a.1.value.abs()));
        let answer = |(owner, mean): (&str, Mean)| Answer::new(owner, mean.in_si(unit), mean);
        means.into_iter().map(answer).collect()
    }

    /// The resultants on walls, fixed grains and bodies that bear any, the largest first.
    fn forces(&self) -> Vec<(&'a str, Mean)> {
        let joints = Vec::from_iter(self.info.entries("joints").map(|joint| joint.name()));
        let resultant = |(owner, _): (&'a str, Mean)| {
            let components = Mean::components(self.summary, &format!("{owner}.f"))?;
            Some((owner, Mean::resultant(components)?))
        };
        let mut forces = Vec::from_iter(self.owners("fx").into_iter().filter_map(resultant));
        forces.retain(|(owner, _)| !joints.contains(&owner.trim_start()));
        forces.sort_by(|a, b| b.1.value.total_cmp(&a.1.value));
        forces
    }

    fn loads(&self) -> Vec<Answer> {
        let efforts = self.info.entries("joints").filter_map(|joint| {
            let effort = Mean::of(self.summary, &format!("{}.effort", joint.text("name")))?;
            let turns = joint.text("type") == "revolute";
            let value = effort.in_si(if turns { "N m" } else { "N" });
            Some(Answer::new(
                format!("Motor {}", joint.name()),
                value,
                effort,
            ))
        });
        let forces = (self.forces().into_iter()).map(|(owner, force)| {
            Answer::new(format!("Force on {owner}"), force.in_si("N"), force)
        });
        // Neither kind may push the other off the card.
        let mut answers = Vec::from_iter(efforts);
        let first_motors = answers.len().min(MOST / 2);
        answers.splice(first_motors..first_motors, forces);
        answers
    }

    fn bed(&self) -> Vec<Answer> {
        let mut answers = Vec::new();
        for column in self.columns() {
            let axes = column.strip_prefix("cell_stress_");
            if let Some((axes, stress)) = axes.zip(Mean::of(self.summary, column)) {
                let label = format!("Stress {axes} in the cell");
                answers.push(Answer::new(label, stress.in_si("Pa"), stress));
            }
        }
        for (measure, what) in [
            ("solid_fraction", "Solid fraction"),
            ("mixing_index", "Mixing index"),
        ] {
            let answer = |(owner, mean): (&str, Mean)| {
                Answer::new(format!("{what} in {owner}"), mean.text(), mean)
            };
            answers.extend(self.owners(measure).into_iter().map(answer));
        }
        answers
    }
}

impl Answer {
    fn new(label: impl Into<String>, value: String, mean: Mean) -> Self {
        Self {
            label: label.into(),
            value,
            remark: mean.window(),
            is_doubtful: !mean.is_steady,
        }
    }
}

fn separation(products: &Products) -> Vec<Answer> {
    let figures = products.partition.iter().flat_map(|p| p.figures());
    let answer = |(label, value, remark): (&str, _, _)| Answer {
        label: label.into(),
        value,
        remark,
        is_doubtful: false,
    };
    figures.map(answer).collect()
}

/// Nothing, if there are no answers.
fn card(heading: &str, answers: &[Answer], hint: &str) -> String {
    if answers.is_empty() {
        return String::new();
    }
    let mut html = format!("<div class=\"card\"><h3>{heading}</h3>\n<dl>\n");
    for answer in answers.iter().take(MOST) {
        let [label, value, remark] =
            [&answer.label, &answer.value, &answer.remark].map(|t| escaped(t));
        let mood = if answer.is_doubtful { "doubtful" } else { "" };
        html += &format!(
            "<div><dt>{label}</dt><dd class=\"value\">{value}</dd>\
             <dd class=\"note {mood}\">{remark}</dd></div>\n"
        );
    }
    html += "</dl>\n";
    if answers.len() > MOST {
        html += &note(&format!(
            "{} more are in summary.json.",
            answers.len() - MOST
        ));
    }
    if !hint.is_empty() {
        html += &note(hint);
    }
    html + "</div>\n"
}
