//! What the report says of `summary.json`: how the run ended, and how accurate it was.

use granum_io::frames::escaped;
use serde_json::Value;

use crate::scale::short;
use crate::scene_info::SceneInfo;

pub(super) fn badges(summary: &Value) -> String {
    let status = summary["status"].as_str().unwrap_or("unknown");
    let mood = match status {
        "done" => "good",
        "failed" => "bad",
        _ => "doubtful",
    };
    let accuracy = match summary["accuracy_met"] == true {
        true => ("good", "accuracy met"),
        false => ("bad", "accuracy missed"),
    };
    let badge = |(mood, text)| format!("<span class=\"badge {mood}\">{}</span>", escaped(text));
    badge((mood, status)) + &badge(accuracy)
}

pub(super) fn error(summary: &Value) -> String {
    (summary["error"].as_str()).map_or_else(String::new, |error| alert("bad", error))
}

pub(super) fn warnings(summary: &Value) -> String {
    let all = summary["warnings"].as_array().into_iter().flatten();
    let texts = all.flat_map(Value::as_str);
    let mut html = String::from_iter(texts.map(|text| alert("doubtful", text)));
    if html.is_empty() {
        html += "<p class=\"note\">None.</p>\n";
    }
    format!("<h2>Warnings</h2>\n{html}")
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
    let mut accuracy = row("", &["asked".into(), "reached".into()]);
    let overlaps = [asked("max_overlap"), number("peak_overlap")];
    accuracy += &row("Overlap, of a radius", &overlaps.map(percent));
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
    format!(
        "<h2>Accuracy</h2>\n<table>\n{accuracy}</table>\n<h2>Run</h2>\n<table>\n{run}</table>\n"
    )
}

fn row(label: &str, cells: &[String]) -> String {
    let cell = |text: &String| format!("<td>{}</td>", escaped(text));
    let cells: String = cells.iter().map(cell).collect();
    format!("<tr><th>{}</th>{cells}</tr>\n", escaped(label))
}

fn alert(mood: &str, text: &str) -> String {
    format!("<p class=\"alert {mood}\">{}</p>\n", escaped(text))
}
