//! The scene file. Each table has a module; `docs/scene-file.md` and the
//! pages that it links describe the keys.

mod bodies;
mod clumps;
mod continuing;
mod events;
mod feeding;
mod fill;
mod fixed_groups;
mod grains;
mod grains_from_file;
mod inputs;
mod joints;
mod materials;
mod mesh_scale;
mod motion;
mod motors;
mod origins;
mod output;
mod overrides;
mod probes;
mod program;
mod resolved;
mod setting;
mod shapes;
mod sizes;
mod solver;
mod space;
mod table;
mod tree;
mod types;
mod walls;

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use glam::DVec3;
use granum_base::Ranks;
use granum_engine::check_saving_of;
use granum_model::setup::require_shareable;
use granum_model::{
    Checkpoint, Error, ErrorKind, EventId, Grain, MaterialId, Result, Scene, Survey, WallId,
};

use crate::text;
use inputs::Inputs;
pub use inputs::{COPIES, RESOLVED};
use mesh_scale::Unscaled;
use origins::Origins;
use output::Output;
pub use program::GrainArrays;
pub use shapes::shape_name;
use table::{Names, Table};
use tree::{Node, Place, Value};

const FORMAT: u32 = 1;
const MAX_MIB: u64 = 16;
const KEYS: Names = Names::only(&[
    "format",
    "duration",
    "gravity",
    "solver",
    "materials",
    "clumps",
    "grains",
    "grains_from",
    "walls",
    "output",
    "material_pairs",
    "inserters",
    "sinks",
    "probes",
    "events",
    "stop_at",
    "periodic",
    "domain",
    "bodies",
    "joints",
]);

/// A scene file, read and checked, with the grains and meshes of the files that it names.
#[derive(Clone, Debug)]
pub struct SceneFile {
    draft: Draft,
    /// With overrides and defaults.
    tree: Node,
    duration: f64,
    output: Output,
    survey: Survey,
    /// Those of the first grains and of the inserters.
    materials: BTreeSet<MaterialId>,
}

/// What the tables have given so far.
#[derive(Clone, Debug, Default)]
struct Draft {
    scene: Scene,
    /// The folder of the scene file.
    folder: PathBuf,
    stop_at: Option<EventId>,
    /// The material of each inserter.
    fed: Vec<MaterialId>,
    pistons: Vec<(WallId, DVec3)>,
    origins: Origins,
    /// The grains of the checkpoint that replaced the file's.
    origin: Option<Checkpoint>,
    inputs: Inputs,
    unscaled: Vec<Unscaled>,
    warnings: Vec<String>,
    /// What a program gave for the entries of `[[grains]]` that are still to be read.
    arrays: Vec<GrainArrays>,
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
        Self::load_shared(path.as_ref(), overrides, &Ranks::default())
    }

    /// Collective: the same for one of `ranks`, which keeps only a share of the grains. For
    /// granum's own crates.
    #[doc(hidden)]
    pub fn load_shared(
        path: &Path,
        overrides: impl IntoIterator<Item = impl AsRef<str>>,
        ranks: &Ranks,
    ) -> Result<Self> {
        Self::read_shared(path, ranks.agree(text_of(path))?, overrides, ranks)
    }

    /// Reads `text` as if it were the file at `path`. For granum's own crates.
    #[doc(hidden)]
    pub fn read(
        path: &Path,
        text: String,
        overrides: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        Self::read_shared(path, text, overrides, &Ranks::default())
    }

    fn read_shared(
        path: &Path,
        text: String,
        overrides: impl IntoIterator<Item = impl AsRef<str>>,
        ranks: &Ranks,
    ) -> Result<Self> {
        let overrides = Vec::from_iter(overrides.into_iter().map(|o| o.as_ref().to_owned()));
        // From here on, an error in the text is that of every rank.
        let digests = ranks.each(crate::digest((&text, &overrides)));
        if let Some(rank) = digests.iter().position(|&digest| digest != digests[0]) {
            return Err(Error::input(
                format!("rank {rank} has another scene than rank 0, or other overrides"),
                "give every machine the same scene file, and every rank the same arguments",
            ));
        }
        let mut tree = Node::parse(&Place::whole(path.display().to_string(), text))?;
        for assignment in &overrides {
            overrides::apply(&mut tree, assignment)?;
        }
        let mut draft = Draft {
            scene: Scene::shared_by(ranks.clone()),
            folder: path.parent().map(Path::to_owned).unwrap_or_default(),
            ..Draft::default()
        };
        draft.inputs.folders.insert(draft.folder.clone());
        Self::from_tree(tree, draft)
    }

    fn from_tree(mut tree: Node, mut draft: Draft) -> Result<Self> {
        let (duration, output) = read(Table::open(&mut tree, "the scene")?, &mut draft)?;
        let mut file = Self {
            materials: draft.grain_materials(),
            draft,
            tree,
            duration,
            output,
            survey: Survey::default(),
        };
        file.survey = file.scene().survey().map_err(|error| file.locate(error))?;
        match file.tree.get(continuing::FROM).cloned() {
            Some(node) => file.take_grains_named_by(&node)?,
            None => mesh_scale::check(&file.draft.unscaled, file.scene(), &file.survey)?,
        }
        if !file.problem_times().is_empty() {
            check_saving_of(file.scene()).map_err(|error| file.locate(error))?;
        }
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

    /// The event that ends a run before its duration, if there is one.
    pub fn stop_at(&self) -> Option<EventId> {
        self.draft.stop_at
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
        let of_key = |key| {
            let within = |table| self.tree.get(table)?.get(key);
            self.tree.get(key).or(within("solver")).or(within("output"))
        };
        let place = if !error.grains().is_empty() {
            origins.of_grains(error.grains())
        } else if let Some(entry) = self.body_named_in(error.message()) {
            let node = error.key().and_then(|key| entry.get(key));
            Some(node.unwrap_or(entry).place.to_string())
        } else if let Some(entry) = self.entry_named_in(error.message()) {
            Some(entry.place.to_string())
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

    fn body_named_in(&self, message: &str) -> Option<&Node> {
        let Value::List(entries) = &self.tree.get("bodies")?.value else {
            return None;
        };
        entries.get(self.draft.origins.of_body_named_in(message)?)
    }

    /// The equipment that a message calls, say, `the wall "bin"`.
    fn entry_named_in(&self, message: &str) -> Option<&Node> {
        ["wall", "inserter", "sink", "probe", "joint"]
            .into_iter()
            .find_map(|kind| {
                let is_called = |name| message.contains(&format!("{kind} {name:?}"));
                let Value::List(entries) = &self.tree.get(&format!("{kind}s"))?.value else {
                    return None;
                };
                entries
                    .iter()
                    .find(|entry| entry.name().is_some_and(is_called))
            })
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

    /// In s, if contacts are to be listed.
    pub fn contact_interval(&self) -> Option<f64> {
        self.output.contact_interval
    }

    /// In s, if frames are to be written.
    pub fn frame_interval(&self) -> Option<f64> {
        self.output.frame_interval
    }

    /// Whether frames hold the contacts.
    pub fn frame_contacts(&self) -> bool {
        self.output.frame_contacts
    }

    /// Whether frames hold the maps of the walls that have one.
    pub fn frame_wall_maps(&self) -> bool {
        self.output.frame_wall_maps
    }

    /// Whether each frame is also written as a LAMMPS dump.
    pub fn frame_dump(&self) -> bool {
        self.output.frame_dump
    }

    /// Whether `report.html` is to be written.
    pub fn has_report(&self) -> bool {
        self.output.report
    }

    /// In s, if the scene sets it. Zero asks for one only at the end and on a signal.
    pub fn checkpoint_interval(&self) -> Option<f64> {
        self.output.checkpoint_interval
    }

    /// The times at which a step's contact problem is to be saved, in s and rising.
    pub fn problem_times(&self) -> &[f64] {
        &self.output.problem_times
    }

    /// Refuses a file that asks for what only the CPU backend has.
    #[doc(hidden)]
    pub fn runs_on_gpu(&self) -> Result<()> {
        self.scene().solver().runs_on_gpu()?;
        match self.problem_times() {
            [] => Ok(()),
            _ => Err(granum_engine::problems_need_cpu()),
        }
    }

    /// Those of the first grains and of the inserters.
    pub fn grain_materials(&self) -> BTreeSet<MaterialId> {
        self.materials.clone()
    }

    /// The walls that a force drives, and its direction.
    pub fn pistons(&self) -> &[(WallId, DVec3)] {
        &self.draft.pistons
    }

    /// The text of `scene.resolved.toml`.
    pub fn resolved(&self) -> String {
        resolved::to_toml(&self.tree)
    }
}

fn text_of(path: &Path) -> Result<String> {
    let mut content = String::new();
    text::open(
        path,
        MAX_MIB,
        "move long lists of positions to a grain file",
    )?
    .read_to_string(&mut content)
    .map_err(|cause| text::unreadable(path, &cause))?;
    Ok(content)
}

/// Collective: fills `draft`, and returns the duration and the output settings.
fn read(mut root: Table, draft: &mut Draft) -> Result<(f64, Output)> {
    // One machine may lack a mesh file.
    let duration = read_equipment(&mut root, draft);
    let duration = draft.scene.ranks().agree(duration)?;
    require_shareable(&draft.scene).map_err(|error| root.locate(error))?;
    grains::read_all(root.sections("grains")?, draft)?;
    let output = output::read(root.section("output")?, duration, &draft.scene)?;
    Ok((duration, output))
}

/// Reads all but the grains and the output settings, and returns the duration.
fn read_equipment(root: &mut Table, draft: &mut Draft) -> Result<f64> {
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
    for table in root.sections("material_pairs")? {
        materials::read_pair(table, scene)?;
    }
    if root.has("clumps") {
        clumps::read(root.section("clumps")?, draft)?;
    }
    let scene = &mut draft.scene;

    // Events and the equipment name each other, so events first get only their names.
    let events = root.sections("events")?;
    let ids = events.iter().map(|table| events::declare(table, scene));
    let ids: Vec<EventId> = ids.collect::<Result<_>>()?;
    root.optional("periodic", |table| space::periodic(table, scene))?;
    root.optional("domain", |table| space::domain(table, scene))?;
    for table in root.sections("inserters")? {
        draft.fed.push(feeding::inserter(table, scene)?);
    }
    for table in root.sections("sinks")? {
        feeding::sink(table, scene)?;
    }
    feeding::require_supply(root)?;
    for table in root.sections("probes")? {
        probes::read(table, scene)?;
    }
    for (table, id) in root.sections("events")?.into_iter().zip(ids) {
        events::define(table, id, scene)?;
    }
    if root.has("stop_at") {
        draft.stop_at = Some(events::named(root, "stop_at", scene)?);
    }
    // Walls and bodies come before grains, so that a fill keeps clear of them.
    for table in root.sections("walls")? {
        walls::read(table, draft)?;
    }
    for (entry, table) in root.sections("bodies")?.into_iter().enumerate() {
        bodies::read(table, entry, draft)?;
    }
    for table in root.sections("joints")? {
        joints::read(table, &mut draft.scene)?;
    }
    Ok(duration)
}

impl Draft {
    /// Collective: those of the first grains and of the inserters.
    fn grain_materials(&self) -> BTreeSet<MaterialId> {
        let mut own = BTreeSet::from_iter(self.fed.iter().copied());
        own.extend(self.scene.grains().iter().map(Grain::material));
        BTreeSet::from_iter(self.scene.ranks().gather(own.into_iter().collect()))
    }

    /// The path that the table's `file` key gives, which is noted as an input.
    fn input(&mut self, table: &mut Table) -> Result<PathBuf> {
        let path = self.folder.join(table.need::<String>("file")?);
        let copy = (self.inputs.add(&path))
            .map_err(|cause| table.locate(text::unreadable(&path, &cause).for_key("file")))?;
        table.resolve("file", &copy);
        Ok(path)
    }
}
