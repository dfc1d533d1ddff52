//! `report.html`: one page that needs no other file and no network. It opens with the answers, and
//! ends with the solver's details.

mod accuracy;
mod answers;
mod distribution;
mod field;
mod html;
mod impacts;
mod means;
mod partition;
mod plot;
mod products;
mod profiles;
mod replay;
mod series;
mod wear;

use std::fs;
use std::io::Write;
use std::path::Path;

use granum_io::frames::escaped;
use granum_io::results::write_file;
use granum_model::{Error, Result};
use serde_json::Value;

use self::html::{note, section};
use self::products::Products;
use self::replay::Replay;
use self::series::Series;
use crate::scene_info::{SceneEntry, SceneInfo};
use crate::wall_maps::WallMaps;
use granum_io::results::unreadable;

/// The name of the report in an output folder.
pub const REPORT: &str = "report.html";
/// A scene that lists its grains one by one is cut off after this many bytes.
const MOST_SCENE_TEXT: usize = 200_000;
/// The browser itself then refuses to fetch anything.
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// Writes the report of an output folder from its other files. Where one of them but the summary
/// cannot be read, the page says so.
pub fn write_report(folder: &Path) -> Result<()> {
    let (summary, info) = (summary(folder)?, SceneInfo::read(folder));
    let mut unread = Unread {
        folder,
        alerts: String::new(),
    };
    let maps = unread.or_default(WallMaps::read(folder));
    let series = unread.or_default(Series::read(&folder.join("series.csv"), &summary, &info));
    let products = unread.or_default(Products::read(folder, &summary, &info));
    let replay = unread.or_default(Replay::record(folder, &summary, &info, &maps));
    let mut probes =
        |heading, kind, charts: fn(&Path, SceneEntry, &SceneInfo) -> Result<String>| {
            let probes = info.entries("probes").filter(|p| p.text("type") == kind);
            let charts =
                probes.map(|p| unread.or_default(charts(&p.file(folder, "csv"), p, &info)));
            section(heading, &html::plots(&String::from_iter(charts)))
        };
    let probes = [
        probes("Profiles", "profile", profiles::charts),
        probes("Fields", "field", field::slices),
        probes("Impacts", "impacts", |path, probe, _| {
            impacts::spectra(path, probe.name())
        }),
    ];

    let parts = [
        head(&title(folder, &summary), &summary),
        accuracy::ending(&summary, &info),
        unread.alerts,
        answers::section(&summary, &info, &series, &products),
        accuracy::verdict(&summary, &info),
        replay.section,
        products.section(),
        probes.concat(),
        wear::section(&maps, replay.wear_picture, &summary),
        answers::components(&summary, &info),
        series.measures,
        section(
            "The solver",
            &(accuracy::tables(&summary, &info) + &series.solver),
        ),
        section("Scene", &scene(&info.text)),
        // Last, so that a browser shows the rest while it reads them.
        replay.scripts,
        "</body>\n</html>\n".into(),
    ];
    write_file(&folder.join(REPORT), |out| {
        (parts.iter()).try_for_each(|part| out.write_all(part.as_bytes()))
    })
}

/// What the page says of the files that could not be read.
struct Unread<'a> {
    folder: &'a Path,
    alerts: String,
}

impl Unread<'_> {
    fn or_default<T: Default>(&mut self, read: Result<T, Error>) -> T {
        read.unwrap_or_else(|error| {
            // The page may be sent on, where this machine's folders mean nothing.
            let message = match self.folder.is_absolute() {
                true => &(error.message()).replace(&*self.folder.to_string_lossy(), "the folder"),
                false => error.message(),
            };
            self.alerts += &html::alert("doubtful", "A part of this page is missing:", message);
            T::default()
        })
    }
}

fn summary(folder: &Path) -> Result<Value> {
    let path = folder.join("summary.json");
    let text = fs::read_to_string(&path).map_err(|cause| unreadable(&path, cause))?;
    serde_json::from_str(&text).map_err(|cause| unreadable(&path, cause))
}

/// The scene's, or else the folder's name.
fn title(folder: &Path, summary: &Value) -> String {
    let whole = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let name = whole.file_name().unwrap_or_default().to_string_lossy();
    let title = summary["title"].as_str().filter(|t| !t.trim().is_empty());
    escaped(title.or(name.strip_suffix(".out")).unwrap_or(&name))
}

fn head(title: &str, summary: &Value) -> String {
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{title} – granum report</title>
<style>
{style}</style>
</head>
<body>
<header><h1>{title}</h1>{extent}</header>
"#,
        style = include_str!("page.css"),
        extent = note(&accuracy::extent(summary)),
    )
}

fn scene(text: &str) -> String {
    let shown = &text[..text.floor_char_boundary(MOST_SCENE_TEXT)];
    let rest = match shown.len() < text.len() {
        true => note("The rest is in scene.resolved.toml."),
        false => String::new(),
    };
    format!("<pre>{}</pre>\n{rest}", escaped(shown))
}
