//! `sweep.html`: one page that needs no other file, no network and no script.

use granum_io::frames::escaped;

use super::plot::{Abscissa, Curve, color, plot};
use super::table::Table;
use crate::studies::columns::{Kind, with_unit};
use crate::studies::figures::{ROUNDING, with_error};
use crate::studies::runs::RunOutcome;

/// A scene with many walls or bodies has thousands of columns.
const MOST_COLUMNS: usize = 36;

pub(super) fn page(title: &str, table: &Table) -> String {
    let (title, style) = (escaped(title), include_str!("page.css"));
    let mut columns = table.columns();
    columns.retain(|column| is_worth_showing(table, column));
    columns.sort_by_key(|column| Kind::of(column));
    columns.truncate(MOST_COLUMNS);
    let is_doubtful = |outcome: &RunOutcome| outcome.results().is_none_or(|r| !r.accuracy_met);
    let alert = match table.rows.iter().filter(|(_, o)| is_doubtful(o)).count() {
        0 => String::new(),
        count => format!(
            "<p class=\"alert\">{count} of {} runs did not finish or missed their accuracy. The \
             list of runs says which.</p>\n",
            table.rows.len()
        ),
    };
    let (plots, means, runs) = (plots(table, &columns), means(table, &columns), runs(table));
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>{title} – granum sweep</title>\n<style>\n{style}</style>\n<h1>{title}</h1>\n{alert}\
         <p>Each value is a mean over time and over the seeds, with one standard error. A hollow \
         point or a * marks one that was not steady in every run. sweep.csv has every column of \
         every run.</p>\n{plots}<h2>Means</h2>\n{means}<h2>Runs</h2>\n{runs}</html>\n"
    )
}

/// An answer that is not zero, or another column that differs between the runs.
fn is_worth_showing(table: &Table, column: &str) -> bool {
    let mut means = table.runs().filter_map(|run| Some(run.mean(column)?.mean));
    match Kind::of(column).is_answer() {
        true => means.any(|mean| mean != 0.0),
        false => (means.next())
            .is_some_and(|first| means.any(|m| (m - first).abs() > ROUNDING * m.abs())),
    }
}

/// Against the first key, with a curve for each combination of the others, or else against the seed.
fn plots(table: &Table, columns: &[&str]) -> String {
    let (key, values, points) = match table.grid.axes.first() {
        Some(axis) => (
            &*axis.key,
            axis.values.clone(),
            Vec::from_iter(table.combinations()),
        ),
        None => {
            let seeds = (1..=table.grid.seeds).map(|seed| seed.to_string());
            ("seed", seeds.collect(), table.runs().collect())
        }
    };
    let (count, abscissa) = (points.len() / values.len(), Abscissa { key, values });
    let legend = points.iter().take(count).enumerate().map(|(rank, point)| {
        let others = table.grid.keys().zip(&point.first().values).skip(1);
        let words = Vec::from_iter(others.map(|(key, value)| format!("{key} = {value}")));
        let (color, words) = (color(rank), escaped(&words.join(", ")));
        format!("<span class=\"key\" style=\"color:{color}\">● {words}</span>")
    });
    let legend = String::from_iter(legend.filter(|_| table.grid.axes.len() > 1));
    let figures = columns.iter().map(|column| {
        let curve =
            |rank| Curve::from_iter(points[rank..].iter().step_by(count).map(|p| p.mean(column)));
        plot(
            &with_unit(column),
            &abscissa,
            &Vec::from_iter((0..count).map(curve)),
        )
    });
    let figures = String::from_iter(figures);
    format!("<p>{legend}</p>\n<div class=\"plots\">\n{figures}</div>\n")
}

fn means(table: &Table, columns: &[&str]) -> String {
    let keys = table.grid.keys().map(String::from);
    let rows = table.combinations().map(|combination| {
        let values = combination
            .first()
            .values
            .iter()
            .map(|value| escaped(value));
        let means = columns.iter().map(|column| match combination.mean(column) {
            Some(e) => with_error(e.mean, e.standard_error) + if e.steady { "" } else { " *" },
            None => "-".into(),
        });
        values.chain(means).collect()
    });
    html_table(
        keys.chain(columns.iter().map(|column| with_unit(column))),
        rows,
    )
}

fn runs(table: &Table) -> String {
    let header = table.grid.keys().chain(["seed", "status", "folder"]);
    let rows = table.rows.iter().map(|(point, outcome)| {
        let status = match outcome {
            RunOutcome::Done(results) if !results.accuracy_met => "done; accuracy missed",
            _ => outcome.status(),
        };
        let values = point.values.iter().map(|value| escaped(value));
        (values.chain([
            point.seed.to_string(),
            status.into(),
            escaped(&point.folder),
        ]))
        .collect()
    });
    html_table(header.map(String::from), rows)
}

/// The `header` is plain text, and the cells of the `rows` are HTML.
fn html_table(
    header: impl Iterator<Item = String>,
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let header = String::from_iter(header.map(|text| format!("<th>{}</th>", escaped(&text))));
    let rows = rows.map(|cells| format!("<tr><td>{}</td></tr>\n", cells.join("</td><td>")));
    let rows = String::from_iter(rows);
    format!("<div class=\"wide\"><table>\n<tr>{header}</tr>\n{rows}</table></div>\n")
}
