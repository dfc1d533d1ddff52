//! `granum new`: a bundled example, as a start for one's own scene.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use granum_assets::{EXAMPLES, Example};
use granum_io::results::unwritable;
use granum_io::{scene_schema, suggest};
use granum_model::{Error, MAX_GRAINS, Result};

use crate::console::{self, Outcome};
use crate::schema;

#[derive(Args)]
pub(crate) struct Options {
    /// The example to write; without one, they are listed
    example: Option<String>,
    /// The folder for its files [default: EXAMPLE]
    dir: Option<PathBuf>,
    /// The size of a published experiment: a number of grains, or "published" for the paper's
    #[arg(long, value_name = "N", requires = "example")]
    grains: Option<String>,
}

pub(crate) fn new(options: &Options) -> Outcome {
    let Some(name) = &options.example else {
        let rows = EXAMPLES.iter().map(|e| (e.name, e.about.to_owned()));
        return console::print_rows(&rows.collect::<Vec<_>>());
    };
    let folder = options.dir.as_deref().unwrap_or(Path::new(name));
    let example = find(name)?;
    let scene = scene_of(example, options.grains.as_deref())?;
    let paths = write(example, &scene, folder)?;
    (paths.iter()).try_for_each(|path| console::print(path.display()))?;
    console::say(
        match paths.iter().find(|path| path.ends_with("study.toml")) {
            Some(study) => format!("next: granum calibrate {}", study.display()),
            None => format!("next: granum run {}", paths[0].display()),
        },
    );
    Ok(())
}

pub(crate) fn find(name: &str) -> Result<&'static Example> {
    let found = EXAMPLES.iter().find(|example| example.name == name);
    found.ok_or_else(|| {
        let names: Vec<&str> = EXAMPLES.iter().map(|example| example.name).collect();
        let help = suggest(name, &names, "examples");
        Error::input(format!("unknown example {name:?}"), help)
    })
}

/// The text of an example's scene, at the size that `--grains` asks for.
fn scene_of(example: &Example, grains: Option<&str>) -> Result<String> {
    let (name, text) = (example.name, example.files[0].1);
    match (&example.sizing, grains) {
        (None, None) => Ok(text.to_owned()),
        (None, Some(_)) => {
            let sized = EXAMPLES.iter().filter(|example| example.sizing.is_some());
            let names: Vec<&str> = sized.map(|example| example.name).collect();
            Err(Error::input(
                format!("the example {name:?} has one size, so it takes no --grains"),
                format!("edit its scene, or choose one of: {}", names.join(", ")),
            ))
        }
        (Some(sizing), None) => Ok(sizing.scene(text, sizing.usual)),
        (Some(sizing), Some("published")) => Ok(sizing.scene(text, sizing.published)),
        (Some(sizing), Some(asked)) => match asked.parse() {
            Ok(count) if (sizing.least..=MAX_GRAINS).contains(&count) => {
                Ok(sizing.scene(text, count))
            }
            _ => Err(Error::input(
                format!("--grains is {asked:?}, which is no size of {name:?}"),
                format!(
                    "give a whole number from {} to {MAX_GRAINS}, or \"published\" for {}",
                    sizing.least, sizing.published
                ),
            )),
        },
    }
}

/// Writes all of the files, or none if one of them is there already. Examples share the schema.
fn write(example: &Example, scene: &str, folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = example.files.to_vec();
    let (scene, schema) = (schema::linked(scene), scene_schema());
    files[0].1 = &scene;
    if !schema::is_in(folder)? {
        files.push((schema::FILE_NAME, &schema));
    }
    let paths = Vec::from_iter(files.iter().map(|(name, _)| folder.join(name)));
    let is_file = Some(folder).filter(|folder| folder.is_file());
    let mut taken = paths.iter().filter(|path| path.symlink_metadata().is_ok());
    if let Some(path) = is_file.or(taken.next().map(PathBuf::as_path)) {
        return Err(Error::input(
            format!("{} exists already", path.display()),
            format!("name another folder: granum new {} DIR", example.name),
        ));
    }
    fs::create_dir_all(folder).map_err(|cause| unwritable(folder, &cause))?;
    for (path, (_, text)) in paths.iter().zip(files) {
        (File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())))
            .map_err(|cause| unwritable(path, &cause))?;
    }
    Ok(paths)
}
