//! `granum check`: what a scene holds, without running it.

use clap::Args;
use granum_io::SceneFile;
use granum_model::{Material, Scene, Shape, Wall};
use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::command::SceneOptions;
use crate::console::{self, Outcome, brief, percent};

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    scene: SceneOptions,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

/// Two materials that can touch, and the properties of their contacts.
struct Pair<'a> {
    names: [&'a str; 2],
    friction: f64,
    restitution: f64,
}

pub(crate) fn check(options: &Options) -> Outcome {
    let file = options.scene.load()?;
    let (overlap, limit) = (
        file.survey().initial_overlap,
        file.scene().solver().max_overlap(),
    );
    let mut warnings = file.warnings().to_vec();
    if overlap > limit {
        let warning = format!(
            "the initial overlap of {} of a radius exceeds max_overlap; a run first moves the \
             grains apart",
            percent(overlap)
        );
        console::warn(&warning);
        warnings.push(warning);
    }
    match options.json {
        true => console::print(format_args!("{:#}", as_json(&file, &warnings))),
        false => console::print_rows(&as_rows(&file)),
    }
}

fn as_json(file: &SceneFile, warnings: &[String]) -> Value {
    let (scene, survey) = (file.scene(), file.survey());
    let grains = scene.grains().len();
    let wall = |wall: &Wall| json!({ "name": wall.name(), "type": shape_name(wall) });
    let pair = |p: Pair| json!({ "materials": p.names, "friction": p.friction, "restitution": p.restitution });
    json!({
        "grains": grains,
        "radius_min": survey.radius_min,
        "radius_max": survey.radius_max,
        "mass": survey.mass,
        "bounds": { "min": survey.bounds[0].to_array(), "max": survey.bounds[1].to_array() },
        "initial_overlap": survey.initial_overlap,
        "walls": scene.walls().iter().map(wall).collect::<Value>(),
        "material_pairs": pairs(scene).into_iter().map(pair).collect::<Value>(),
        "memory_bytes": {
            "cpu": granum_cpu::estimate_bytes(grains),
            "gpu": granum_gpu::estimate_bytes(grains),
        },
        "warnings": warnings,
    })
}

fn as_rows(file: &SceneFile) -> Vec<(&'static str, String)> {
    let (scene, survey) = (file.scene(), file.survey());
    let grains = scene.grains().len();
    let [low, high] = survey.bounds.map(|c| c.to_array().map(brief).join(", "));
    let mut rows = vec![
        ("grains", format!("{grains}, of {} kg", brief(survey.mass))),
        (
            "radius",
            format!(
                "{} to {} m",
                brief(survey.radius_min),
                brief(survey.radius_max)
            ),
        ),
        ("bounds", format!("[{low}] to [{high}] m")),
        (
            "initial overlap",
            format!("{} of a radius", percent(survey.initial_overlap)),
        ),
        ("duration", format!("{} s", brief(file.duration()))),
    ];
    for wall in scene.walls() {
        rows.push(("wall", format!("{} ({})", wall.name(), shape_name(wall))));
    }
    for Pair {
        names: [first, second],
        friction,
        restitution,
    } in pairs(scene)
    {
        let text = format!("{first} on {second}: friction {friction}, restitution {restitution}");
        rows.push(("material pair", text));
    }
    let [cpu, gpu] = [
        granum_cpu::estimate_bytes(grains),
        granum_gpu::estimate_bytes(grains),
    ]
    .map(HumanBytes);
    rows.push((
        "memory needed",
        format!("about {cpu} on the CPU, {gpu} on a GPU"),
    ));
    rows
}

fn shape_name(wall: &Wall) -> &'static str {
    match wall.shape() {
        Shape::Plane { .. } => "plane",
        Shape::Bin { .. } => "bin",
        _ => "other",
    }
}

fn pairs(scene: &Scene) -> Vec<Pair<'_>> {
    let materials: &[Material] = scene.materials();
    let (mut in_grains, mut in_walls) =
        (vec![false; materials.len()], vec![false; materials.len()]);
    (scene.grains().iter()).for_each(|grain| in_grains[grain.material().index()] = true);
    (scene.walls().iter()).for_each(|wall| in_walls[wall.material().index()] = true);
    let meets =
        |grain: usize, other: usize| in_grains[grain] && (in_grains[other] || in_walls[other]);
    let all = (0..materials.len()).flat_map(|a| (a..materials.len()).map(move |b| (a, b)));
    let touching = all.filter(|&(a, b)| meets(a, b) || meets(b, a));
    let pair = |(a, b): (usize, usize)| {
        let (a, b) = (&materials[a], &materials[b]);
        Pair {
            names: [a.name(), b.name()],
            friction: a.friction().min(b.friction()),
            restitution: a.restitution().min(b.restitution()),
        }
    };
    touching.map(pair).collect()
}
