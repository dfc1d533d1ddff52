//! `report.html`: one page that needs no other file, no network and no script.

mod accuracy;
mod charts;
mod plot;
mod series;
mod view;

use std::fs;
use std::io::Write;
use std::path::Path;

use granum_io::frames::escaped;
use granum_io::results::write_file;
use granum_model::{Error, Result};
use serde_json::Value;

use crate::scene_info::SceneInfo;

/// The name of the report in an output folder.
pub const REPORT: &str = "report.html";
/// A scene that lists its grains one by one is cut off after this many bytes.
const MOST_SCENE_TEXT: usize = 200_000;

/// Writes the report of an output folder from its other files. Where the frames or the series
/// cannot be read, the page says so.
pub fn write_report(folder: &Path) -> Result<()> {
    let (summary, info) = (summary(folder)?, SceneInfo::read(folder));
    let whole = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let name = whole.file_name().unwrap_or_default().to_string_lossy();
    let name = escaped(name.strip_suffix(".out").unwrap_or(&name));
    let (path, series) = (folder.join(REPORT), folder.join("series.csv"));
    let as_note = |error: Error| {
        // The page may be sent on, where this machine's folders mean nothing.
        let (message, shown) = (error.message(), folder.display().to_string());
        let message = if folder.is_absolute() {
            &message.replace(&shown, "the folder")
        } else {
            message
        };
        format!("<p class=\"note\">{}</p>", escaped(message))
    };
    let charts = charts::sections(&series, &info).map_err(|cause| unreadable(&series, cause));
    let page = format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{name} – granum report</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{name}</h1>{badges}</header>
{error}<div class="top">
<div>{view}</div>
<div>{tables}</div>
</div>
{warnings}{charts}<h2>Scene</h2>
{scene}
</body>
</html>
"#,
        style = include_str!("page.css"),
        badges = accuracy::badges(&summary),
        error = accuracy::error(&summary),
        view = view::figure(folder, &path, &info, &summary).unwrap_or_else(as_note),
        tables = accuracy::tables(&summary, &info),
        warnings = accuracy::warnings(&summary),
        charts = charts.unwrap_or_else(as_note),
        scene = scene(&info.text),
    );
    write_file(&path, |out| out.write_all(page.as_bytes()))
}

fn summary(folder: &Path) -> Result<Value> {
    let path = folder.join("summary.json");
    let text = fs::read_to_string(&path).map_err(|cause| unreadable(&path, cause))?;
    serde_json::from_str(&text).map_err(|cause| unreadable(&path, cause))
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::input(
        format!("cannot read {}: {cause}", path.display()),
        "restore the file as granum wrote it, or run the scene again",
    )
}

fn scene(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(MOST_SCENE_TEXT)];
    let rest = match shown.len() < text.len() {
        true => "<p class=\"note\">The rest is in scene.resolved.toml.</p>",
        false => "",
    };
    format!("<pre>{}</pre>{rest}", escaped(shown))
}
