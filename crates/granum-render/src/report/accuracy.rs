//! What the report says of `summary.json`: how the run ended, and how accurate it was.

use serde_json::Value;

use super::html::{alert, row, section, table};
use crate::scale::short;
use crate::scene_info::SceneInfo;

/// What was simulated, in a line.
pub(super) fn extent(summary: &Value) -> String {
    let count = |key: &str| summary[key].as_u64().unwrap_or(0);
    let grains = ["grains", "grains_escaped", "grains_removed"].map(count);
    let grains = grains.into_iter().fold(0, u64::saturating_add);
    let time = short(summary["time"].as_f64().unwrap_or(0.0), 4);
    let version = summary["version"].as_str().unwrap_or_default();
    format!("{time} s of {grains} grains, simulated by granum {version}")
}

/// Nothing, if the run reached its end.
pub(super) fn ending(summary: &Value, info: &SceneInfo) -> String {
    let mut time = short(summary["time"].as_f64().unwrap_or(0.0), 4);
    if let Some(duration) = info.number(&["duration"]) {
        time += &format!(" of {}", short(duration, 4));
    }
    let partial = "What follows covers only the part that ran.";
    match summary["status"].as_str() {
        Some("done") => String::new(),
        Some("failed") => {
            let error = summary["error"].as_str().unwrap_or_default();
            let lead = format!("The run failed after {time} s.");
            alert("bad", &lead, &format!("{partial}\n{error}"))
        }
        _ => {
            let lead = format!("The run was interrupted after {time} s.");
            alert("doubtful", &lead, partial)
        }
    }
}

/// Whether the answers can be trusted as far as the solver can tell, and its warnings.
pub(super) fn verdict(summary: &Value, info: &SceneInfo) -> String {
    let percent = |share: f64| short(100.0 * share, 2);
    let overlaps = (summary["peak_overlap"].as_f64()).zip(info.number(&["solver", "max_overlap"]));
    let overlap = overlaps.map_or_else(String::new, |(reached, asked)| {
        let [reached, asked] = [reached, asked].map(percent);
        format!("The deepest overlap was {reached}% of a radius, against the {asked}% asked for. ")
    });
    let (mood, lead, advice) = match summary["accuracy_met"] == true {
        true => (
            "good",
            "Accuracy met.",
            "The command granum verify shows how far tighter settings move each mean.",
        ),
        false => (
            "bad",
            "Accuracy missed.",
            "Do not rely on the answers until the cause is mended.",
        ),
    };
    let warnings = summary["warnings"].as_array().into_iter().flatten();
    let warnings =
        (warnings.flat_map(Value::as_str)).map(|text| alert("doubtful", "Warning:", text));
    let html = alert(mood, lead, &(overlap + advice)) + &String::from_iter(warnings);
    section("Accuracy", &html)
}

pub(super) fn tables(summary: &Value, info: &SceneInfo) -> String {
    let text = |key: &str| summary[key].as_str().unwrap_or_default();
    let number = |key: &str| summary[key].as_f64();
    let has = |key: &str| number(key).is_some_and(|count| count > 0.0);
    let measure = |value: Option<f64>, factor: f64, unit: &str| match value {
        Some(value) => short(value * factor, 4) + unit,
        None => "–".into(),
    };
    let percent = |share| measure(share, 100.0, "%");
    let seconds = |key| measure(number(key), 1.0, " s");

    let asked = |key| info.number(&["solver", key]);
    let overlaps = [asked("max_overlap"), number("peak_overlap")];
    let mut accuracy = row("Overlap, of a radius", &overlaps.map(percent));
    if has("initial_overlap") {
        let overlaps = [None, number("initial_overlap")];
        accuracy += &row("Overlap in the input", &overlaps.map(percent));
    }
    let tolerance = asked("tolerance").map_or("automatic".into(), |asked| short(asked, 4));
    let residual = measure(number("residual"), 1.0, "");
    accuracy += &row("Residual", &[tolerance, residual]);
    if has("joints") {
        let errors = [None, number("peak_joint_error")];
        accuracy += &row("Joint error", &errors.map(|e| measure(e, 1e3, " mm")));
    }

    let mut run = row("Simulated", &[seconds("time")]);
    run += &row("Steps", &[summary["steps"].to_string()]);
    run += &row("Stepping time", &[seconds("stepping_seconds")]);
    run += &row("Device", &[text("adapter").into()]);
    let program = format!("granum {}, {} backend", text("version"), text("backend"));
    run += &row("Program", &[program]);
    for (label, count, mass) in [
        ("Grains present", "grains", "mass_present"),
        ("Grains removed", "grains_removed", "mass_removed"),
        ("Grains escaped", "grains_escaped", "mass_escaped"),
    ] {
        if has(count) {
            let mass = measure(number(mass), 1.0, " kg");
            run += &row(label, &[format!("{} ({mass})", summary[count])]);
        }
    }
    for (label, key) in [("Bodies", "bodies"), ("Joints", "joints"), ("Nips", "nips")] {
        if has(key) {
            run += &row(label, &[summary[key].to_string()]);
        }
    }
    for (name, time) in summary["events"].as_object().into_iter().flatten() {
        let when = time.as_f64().map(|time| format!("at {} s", short(time, 4)));
        let when = when.unwrap_or("never".into());
        run += &row(&format!("Event “{name}”"), &[when]);
    }
    let accuracy = table(&["Accuracy", "asked", "reached"], &accuracy);
    let run = table(&["Run", ""], &run);
    format!("<div class=\"halves\">\n{accuracy}{run}</div>\n")
}
