//! The scene file. Each table has a module; `docs/scene-file.md` describes the keys.

mod fill;
mod grains;
mod grains_from_file;
mod materials;
mod origins;
mod output;
mod overrides;
mod resolved;
mod solver;
mod table;
mod tree;
mod walls;

use std::io::Read;
use std::path::{Path, PathBuf};

use granum_model::{Error, ErrorKind, Result, Scene, Survey};

use crate::text;
use origins::Origins;
use output::Output;
use table::{Names, Table};
use tree::{Node, Place};

const FORMAT: u32 = 1;
const MAX_MIB: u64 = 16;
const KEYS: Names = Names {
    known: &[
        "format",
        "duration",
        "gravity",
        "solver",
        "materials",
        "grains",
        "walls",
        "output",
    ],
    planned: &[
        "inserters",
        "sinks",
        "probes",
        "events",
        "material_pairs",
        "bodies",
        "joints",
        "periodic",
        "stop_at",
    ],
};

/// A scene file, read and checked, with the grains of the files that it names.
#[derive(Debug)]
pub struct SceneFile {
    draft: Draft,
    /// With overrides and defaults.
    tree: Node,
    duration: f64,
    output: Output,
    survey: Survey,
}

/// What the tables have given so far.
#[derive(Debug, Default)]
struct Draft {
    scene: Scene,
    /// The folder of the scene file.
    folder: PathBuf,
    origins: Origins,
    inputs: Vec<PathBuf>,
    warnings: Vec<String>,
}

impl SceneFile {
    /// Reads the scene at `path`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, [""; 0])
    }

    /// Reads the scene at `path`, changed by overrides such as `"solver.max_overlap=0.002"`.
    pub fn load_with(
        path: impl AsRef<Path>,
        overrides: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let path = path.as_ref();
        let mut tree = parse(path)?;
        for assignment in overrides {
            overrides::apply(&mut tree, assignment.as_ref())?;
        }
        let mut draft = Draft {
            folder: path.parent().map(Path::to_owned).unwrap_or_default(),
            ..Draft::default()
        };
        let (duration, output) = read(Table::open(&mut tree, "the scene")?, &mut draft)?;
        let mut file = Self {
            draft,
            tree,
            duration,
            output,
            survey: Survey::default(),
        };
        file.survey = file.scene().survey().map_err(|error| file.locate(error))?;
        Ok(file)
    }

    /// The scene, from which to make a world.
    pub fn scene(&self) -> &Scene {
        &self.draft.scene
    }

    /// The time to simulate, in s.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// What the reader assumed or left unused, each with its file and line.
    pub fn warnings(&self) -> &[String] {
        &self.draft.warnings
    }

    /// Adds to an error from a world of this scene the file and line of its cause, if it has one.
    pub fn locate(&self, error: Error) -> Error {
        if error.place().is_some() {
            return error;
        }
        let origins = &self.draft.origins;
        let of_key = |key| (self.tree.get(key)).or(self.tree.get("solver")?.get(key));
        let place = if !error.grains().is_empty() {
            origins.of_grains(error.grains())
        } else if let Some(node) = error.key().and_then(of_key) {
            Some(node.place.to_string())
        } else if error.kind() == ErrorKind::TooLarge {
            origins.largest_entry()
        } else {
            None
        };
        match place {
            Some(place) => error.at(place),
            None => error,
        }
    }
}

// For granum's own crates.
#[doc(hidden)]
impl SceneFile {
    pub fn survey(&self) -> &Survey {
        &self.survey
    }

    /// In s.
    pub fn series_interval(&self) -> f64 {
        self.output.series_interval
    }

    /// The canonical paths of the files that the scene names.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.draft.inputs
    }

    /// The text of `scene.resolved.toml`.
    pub fn resolved(&self) -> String {
        resolved::to_toml(&self.tree)
    }
}

fn parse(path: &Path) -> Result<Node> {
    let mut content = String::new();
    text::open(
        path,
        MAX_MIB,
        "move long lists of positions to a grain file",
    )?
    .read_to_string(&mut content)
    .map_err(|cause| text::unreadable(path, &cause))?;
    Node::parse(&Place::whole(path.display().to_string(), content))
}

/// Fills `draft`, and returns the duration and the output settings.
fn read(mut root: Table, draft: &mut Draft) -> Result<(f64, Output)> {
    // Another format has other keys, so its number is the better complaint.
    if let Some(format) = root.get::<u32>("format")?.filter(|&f| f != FORMAT) {
        return Err(root.place_of("format").refuse(
            format!("format is {format}, but this granum reads format {FORMAT}"),
            format!("write format = {FORMAT}, or use a newer granum"),
        ));
    }
    root.allow(&KEYS)?;
    if !root.has("format") {
        return Err(root.missing("format", &format!("the first line: format = {FORMAT}")));
    }
    let duration: f64 = root.need("duration")?;
    if duration < 0.0 {
        return Err(root.place_of("duration").refuse(
            format!("duration is {duration:?}, but it must be zero or more"),
            "give the time to simulate in seconds",
        ));
    }
    let scene = &mut draft.scene;
    let gravity = root.or("gravity", scene.gravity())?;
    scene.set_gravity(gravity).map_err(|e| root.locate(e))?;
    solver::read(root.section("solver")?, scene)?;
    materials::read(root.section("materials")?, scene)?;
    let output = output::read(root.section("output")?, duration)?;
    // Walls come first, so that a fill keeps clear of them.
    for table in root.sections("walls")? {
        walls::read(table, scene)?;
    }
    grains::read_all(root.sections("grains")?, draft)?;
    Ok((duration, output))
}
