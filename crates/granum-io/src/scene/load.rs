//! Making a [`SceneFile`] from a file, a text or a program.

use granum_base::Ranks;
use granum_engine::check_saving_of;
use granum_model::{Error, Motor, Result, Scene, Survey};
use std::path::Path;

use super::draft::Draft;
use super::file::SceneFile;
use super::motors::{self, Coordinate};
use super::program::{GrainArrays, parse};
use super::table::Table;
use super::tree::{Node, Place};
use super::{continuing, mesh_scale, overrides, root};
use crate::text;

/// Far more than any scene that is written by hand.
const MAX_MIB: u64 = 16;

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
        let (duration, output) = root::read(Table::open(&mut tree, "the scene")?, &mut draft)?;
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
}

// For granum's own crates.
#[doc(hidden)]
impl SceneFile {
    /// Reads TOML that a program made. Errors name the path of a key, and files are relative to the
    /// working folder.
    pub fn from_program(text: String, arrays: Vec<GrainArrays>) -> Result<Self> {
        let draft = Draft {
            arrays,
            ..Draft::default()
        };
        Self::from_tree(parse(text, "")?, draft)
    }

    /// Reads the keys of a `motor` for the joint of this name.
    pub fn motor_from_program(&self, joint: &str, text: String) -> Result<Motor> {
        let joints = self.tree.get("joints").map_or(&[][..], Node::items);
        let entry = joints.iter().find(|entry| entry.name() == Some(joint));
        let coordinate = match entry.and_then(|entry| entry.get("type")?.value.text()) {
            Some("revolute") => Coordinate::Angle,
            _ => Coordinate::Length,
        };
        let mut tree = parse(text, &format!("joints.{joint}.motor"))?;
        motors::read(Table::open(&mut tree, "motor")?, coordinate)
    }
}

/// The text of a scene or study file, in UTF-8 or UTF-16.
pub fn text_of(path: &Path) -> Result<String> {
    let help = "move long lists of positions to a grain file";
    let (file, _) = text::open_bytes(path, MAX_MIB, help)?;
    std::io::read_to_string(text::decoded(file)).map_err(|cause| text::unreadable(path, &cause))
}
