//! `granum check`: what a scene holds, without running it.

mod machines;
mod materials;

use clap::Args;
use glam::DVec3;
use granum_io::{SceneFile, equipment_bytes, shape_name};
use granum_model::{Scene, Shape, Wall};
use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::console::{self, Outcome, brief, percent, triple};
use crate::scene_options::SceneOptions;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    scene: SceneOptions,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(crate) fn check(options: &Options) -> Outcome {
    let file = options.scene.load()?;
    let overlap = file.survey().initial_overlap;
    let mut warnings = file.warnings().to_vec();
    if overlap > file.scene().solver().max_overlap() {
        let warning = format!(
            "the initial overlap of {} of a radius exceeds max_overlap; a run first moves the \
             grains apart, unless they are elastic and soft",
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
    let (grains, [cpu, gpu]) = (scene.grain_count(), memory_bytes(scene));
    json!({
        "grains": grains,
        "radius_min": survey.radius_min,
        "radius_max": survey.radius_max,
        "mass": survey.mass,
        "bounds": bounds_as_json(survey.bounds),
        "initial_overlap": survey.initial_overlap,
        "walls": scene.walls().iter().map(wall_as_json).collect::<Value>(),
        "bodies": machines::bodies_as_json(scene),
        "joints": machines::joints_as_json(scene),
        "host_pairs": scene.has_host_pairs(),
        "material_pairs": materials::as_json(file),
        "memory_bytes": { "cpu": cpu, "gpu": gpu },
        "warnings": warnings,
    })
}

fn as_rows(file: &SceneFile) -> Vec<(&'static str, String)> {
    let (scene, survey) = (file.scene(), file.survey());
    let (grains, [cpu, gpu]) = (scene.grain_count(), memory_bytes(scene));
    let mut rows = vec![("grains", format!("{grains}, of {} kg", brief(survey.mass)))];
    if grains > 0 {
        let [least, most] = [survey.radius_min, survey.radius_max].map(brief);
        let overlap = percent(survey.initial_overlap);
        rows.push(("radius", format!("{least} to {most} m")));
        rows.push(("bounds", span(survey.bounds)));
        rows.push(("initial overlap", format!("{overlap} of a radius")));
    }
    rows.push(("duration", format!("{} s", brief(file.duration()))));
    rows.extend(scene.walls().iter().map(|w| ("wall", wall_as_text(w))));
    rows.extend(machines::as_rows(scene));
    let inserters = scene.inserters();
    rows.extend(inserters.iter().map(|i| ("inserter", i.name().into())));
    rows.extend(scene.sinks().iter().map(|s| ("sink", s.name().into())));
    rows.extend(scene.probes().iter().map(|p| ("probe", p.name().into())));
    rows.extend(scene.events().iter().map(|e| ("event", e.name().into())));
    rows.extend(materials::as_rows(file));
    let [cpu, gpu] = [cpu, gpu].map(HumanBytes);
    let caveat = match inserters {
        [] => "",
        _ => ", and more for the grains that are inserted",
    };
    let memory = format!("about {cpu} on the CPU, {gpu} on a GPU{caveat}");
    rows.push(("memory needed", memory));
    rows
}

/// About what the first grains, the meshes and the bodies need on the CPU and on a GPU.
fn memory_bytes(scene: &Scene) -> [u64; 2] {
    let spheres = scene.ranks().total(scene.sphere_count());
    [granum_cpu::estimate_bytes, granum_gpu::estimate_bytes]
        .map(|of| of(spheres) + equipment_bytes(scene))
}

fn span(corners: [DVec3; 2]) -> String {
    let [low, high] = corners.map(triple);
    format!("{low} to {high} m")
}

/// A mesh as it is placed, which shows a forgotten `scale` at a glance.
struct PlacedMesh {
    triangles: usize,
    area: f64,
    bounds: [DVec3; 2],
}

fn placed(wall: &Wall) -> Option<PlacedMesh> {
    let Shape::Mesh { mesh, .. } = wall.shape() else {
        return None;
    };
    let (triangles, pose) = (mesh.triangles(), wall.pose());
    let corners = triangles.iter().flatten().map(|&c| pose.transform_point(c));
    let area = |[a, b, c]: &[DVec3; 3]| (b - a).cross(c - a).length() / 2.0;
    let nothing = [DVec3::INFINITY, DVec3::NEG_INFINITY];
    Some(PlacedMesh {
        triangles: triangles.len(),
        area: triangles.iter().map(area).sum(),
        bounds: corners.fold(nothing, |[low, high], c| [low.min(c), high.max(c)]),
    })
}

fn wall_as_json(wall: &Wall) -> Value {
    let mut object = json!({ "name": wall.name(), "type": shape_name(wall.shape()) });
    if let Some(mesh) = placed(wall) {
        object["triangles_read"] = mesh.triangles.into();
        object["area"] = mesh.area.into();
        object["bounds"] = bounds_as_json(mesh.bounds);
    }
    object
}

fn bounds_as_json([min, max]: [DVec3; 2]) -> Value {
    json!({ "min": min.to_array(), "max": max.to_array() })
}

fn wall_as_text(wall: &Wall) -> String {
    let detail = placed(wall).map_or(String::new(), |mesh| {
        format!(" of {} triangles, {}", mesh.triangles, span(mesh.bounds))
    });
    format!("{} ({}{detail})", wall.name(), shape_name(wall.shape()))
}
