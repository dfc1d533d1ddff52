//! The keys of a study file.

use std::path::Path;

use granum_io::{suggest, text_of};
use granum_model::Result;
use toml_edit::Document;

use super::content::{Key, Rig, Study, Target};
use super::section::{Form, NUMBER, POINT, POSITIVE, Section, TEXT, TEXTS, Text};
use crate::studies::calibrate::fit::Surface;
use crate::studies::calibrate::measure::{Measure, Transect};

const MOST_KEYS: usize = 8;
const MOST_TARGETS: usize = 32;
/// Over all rounds. The cost of a response surface grows with the cube of this.
const MOST_POINTS: usize = 400;
const MEASURES: [&str; 4] = ["mean", "last", "surface_angle_deg", "bulk_density"];

pub fn read(path: &Path) -> Result<Study> {
    let content = &text_of(path)?;
    let text = Text { path, content };
    let document = Document::parse(content.as_str()).map_err(|error| text.syntax_error(&error))?;
    let root = Section::root(text, document.as_table());
    if root.has("duration") {
        let help = "give a study file; `granum new calibration` writes one";
        return Err(root.refuse("duration", "this is a scene, not a study", help));
    }
    root.allow(&[
        "format",
        "rounds",
        "points_per_round",
        "confirming_runs",
        "seed",
        "keys",
        "targets",
    ])?;
    root.need(
        "format",
        ("1, without quotes", |value| {
            value.as_integer().filter(|&format| format == 1)
        }),
    )?;

    let (mut rigs, mut targets) = (Vec::new(), Vec::<Target>::new());
    for section in root.sections("targets", MOST_TARGETS)? {
        let target = target(&section, &mut rigs)?;
        if targets.iter().any(|other| other.name == target.name) {
            let message = format!("two targets have the name {:?}", target.name);
            return Err(section.refuse("name", message, "give each its own"));
        }
        targets.push(target);
    }
    let mut keys: Vec<Key> = Vec::new();
    for section in root.sections("keys", MOST_KEYS)? {
        let key = key(&section, &rigs)?;
        if keys.iter().any(|other| other.name == key.name) {
            let message = format!("{} is fitted twice", key.name);
            return Err(section.refuse("key", message, "remove one of the entries"));
        }
        keys.push(key);
    }
    let least = Surface::least_runs(keys.len());
    let points = root.count("points_per_round", least..=MOST_POINTS / 3, 8 * keys.len())?;
    Ok(Study {
        rounds: root.count("rounds", 1..=MOST_POINTS / points, 3)?,
        points_per_round: points,
        confirming_runs: root.count("confirming_runs", 1..=100, 4)?,
        seed: root.count("seed", 1..=1_000_000, 1)? as u32,
        keys,
        rigs,
        targets,
    })
}

fn key(section: &Section, rigs: &[Rig]) -> Result<Key> {
    section.allow(&["key", "min", "max", "scenes"])?;
    let name = section.need("key", TEXT)?;
    let (min, max) = (section.need("min", NUMBER)?, section.need("max", NUMBER)?);
    // The values that are tried have six digits.
    if !(max - min).is_normal() || max - min < 1e-3 * min.abs().max(max.abs()) {
        let message = format!("max is {max:?}, but it must be clearly above min, which is {min:?}");
        let help = "widen the range, or give a value that is known in the scenes";
        return Err(section.refuse("max", message, help));
    }
    let known = Vec::from_iter(rigs.iter().map(|rig| rig.scene.as_str()));
    let scenes = section.get("scenes", TEXTS)?;
    if scenes.as_ref().is_some_and(Vec::is_empty) {
        return Err(section.misshapen("scenes", "a list of one scene or more, or leave it out"));
    }
    if let Some(scene) = scenes
        .iter()
        .flatten()
        .find(|s| !known.contains(&s.as_str()))
    {
        let message = format!("no target has the scene {scene:?}");
        return Err(section.refuse("scenes", message, suggest(scene, &known, "scenes")));
    }
    Ok(Key {
        name,
        bounds: [min, max],
        scenes,
        places: ["min", "max"].map(|key| section.place_of(key)),
        place: section.place_of("key"),
    })
}

/// Adds its rig to `rigs`, unless an earlier target has the same.
fn target(section: &Section, rigs: &mut Vec<Rig>) -> Result<Target> {
    let others = [
        "name",
        "scene",
        "set",
        "value",
        "uncertainty",
        "over",
        "scale",
    ];
    section.allow(&[&others[..], &MEASURES].concat())?;
    let scene = section.need("scene", TEXT)?;
    let set = section.get("set", TEXTS)?.unwrap_or_default();
    let known = rigs
        .iter()
        .position(|rig| rig.scene == scene && rig.set == set);
    let rig = known.unwrap_or_else(|| {
        let (place, set_place) = (section.place_of("scene"), section.place_of("set"));
        rigs.push(Rig {
            scene,
            set,
            place,
            set_place,
        });
        rigs.len() - 1
    });
    let over = section.has("over").then(|| {
        let inner = section.section("over", "{ mean = \"lid.fz\" }")?;
        inner.allow(&MEASURES).and_then(|()| measure(&inner))
    });
    let factor: Form<f64> = ("a number other than zero", |v| {
        NUMBER.1(v).filter(|&n| n != 0.0)
    });
    Ok(Target {
        name: section.need("name", TEXT)?,
        rig,
        measure: measure(section)?,
        over: over.transpose()?,
        scale: section.get("scale", factor)?.unwrap_or(1.0),
        value: section.need("value", NUMBER)?,
        uncertainty: section.need("uncertainty", POSITIVE)?,
    })
}

/// The measure of a table, and its place.
fn measure(section: &Section) -> Result<(Measure, String)> {
    let key = match Vec::from_iter(MEASURES.into_iter().filter(|key| section.has(key)))[..] {
        [] => return Err(section.missing("measure", &format!("one of: {}", MEASURES.join(", ")))),
        [key] => key,
        [first, second, ..] => {
            let message = format!("both {first} and {second} are given");
            return Err(section.refuse(second, message, "make a target of each"));
        }
    };
    let measure = match key {
        "mean" => Measure::Mean(section.need(key, TEXT)?),
        "last" => Measure::Last(section.need(key, TEXT)?),
        "bulk_density" => Measure::BulkDensity(section.need(key, TEXT)?),
        _ => {
            let line = section.section(key, "{ start = [0, 0, 0], end = [0.2, 0, 0] }")?;
            line.allow(&["start", "end", "width"])?;
            Measure::SurfaceAngle(Transect {
                start: line.need("start", POINT)?,
                end: line.need("end", POINT)?,
                width: line.get("width", POSITIVE)?.unwrap_or(f64::INFINITY),
            })
        }
    };
    Ok((measure, section.place_of(key)))
}
