//! One run of a study: its scene, overrides, seed and folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use granum_io::{SceneFile, text_of};
use granum_model::Result;
use toml_edit::{DocumentMut, Item};

/// A prime, so that entries with nearby seeds do not meet each other's in a later run.
const SEED_STRIDE: u32 = 1_000_003;
/// The most characters that a key or a value adds to a folder's name, and all of them together.
const LONGEST_WORD: usize = 24;
const LONGEST_NAME: usize = 120;

/// A scene file as it was when the study began, so that it can be edited meanwhile.
#[derive(Clone)]
pub struct Source {
    pub path: PathBuf,
    text: Arc<str>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let (path, text) = (path.to_owned(), text_of(path)?.into());
        Ok(Self { path, text })
    }

    pub fn load(&self, overrides: &[String]) -> Result<SceneFile> {
        SceneFile::read(&self.path, self.text.to_string(), overrides)
    }
}

#[derive(Clone)]
pub struct Job {
    pub source: Source,
    pub overrides: Vec<String>,
    pub folder: PathBuf,
}

impl Job {
    pub fn load(&self) -> Result<SceneFile> {
        self.source.load(&self.overrides)
    }
}

/// The key and value of the seed of each fill and inserter of a scene.
pub struct Seeds(Vec<(String, u32)>);

impl Seeds {
    pub fn of(file: &SceneFile) -> Self {
        let scene = file.resolved().parse::<DocumentMut>().unwrap_or_default();
        let has_own_grains = !scene.contains_key("grains_from");
        let lists = has_own_grains.then_some("grains").into_iter();
        let seeds = lists.chain(["inserters"]).flat_map(|list| {
            let entries = scene.get(list).and_then(Item::as_array_of_tables);
            (entries.into_iter().flatten().enumerate()).filter_map(move |(index, entry)| {
                let seed = entry.get("seed")?.as_integer()?.try_into().ok()?;
                Some((format!("{list}.{index}.seed"), seed))
            })
        });
        Self(seeds.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Those that move every seed on. The seed 1 is the scene as it is written.
    pub fn overrides(&self, seed: u32) -> impl Iterator<Item = String> {
        let shift = seed.wrapping_sub(1).wrapping_mul(SEED_STRIDE);
        (self.0.iter()).map(move |(key, own)| format!("{key}={}", own.wrapping_add(shift)))
    }
}

/// Such as `friction=0.3_rpm.1=20_seed=2`, in characters that every disk and link takes.
pub fn folder_name<'a>(values: impl Iterator<Item = (&'a str, &'a str)>, seed: u32) -> String {
    let words = values.map(|(key, value)| format!("{}={}_", plain(last_name(key)), plain(value)));
    let words = String::from_iter(words);
    format!("{}seed={seed}", &words[..words.len().min(LONGEST_NAME)])
}

/// A key from its last part that is no index.
fn last_name(key: &str) -> &str {
    let name = key.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    &key[name.rfind('.').map_or(0, |dot| dot + 1)..]
}

fn plain(text: &str) -> String {
    let is_kept = |letter: &char| letter.is_ascii_alphanumeric() || "+-._,".contains(*letter);
    text.chars().filter(is_kept).take(LONGEST_WORD).collect()
}
