//! A world as `granum render` draws a frame.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use glam::DVec3;
use granum_engine::World;
use granum_io::SceneFile;

use granum_model::{Error, Result};
use granum_render::{ColorBy, Destination, Frames, Style, render};
use granum_run::{save_maps, write_single_frame};
use pyo3::prelude::*;

/// The flags of `granum render`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Flags {
    size: [usize; 2],
    color: String,
    range: Option<[f64; 2]>,
    view: Option<String>,
    zoom: f64,
    look_at: Option<[f64; 3]>,
    cut: Option<String>,
    chains: bool,
    hide: Vec<String>,
    walls: String,
    map: Option<String>,
    grains: bool,
}

/// Draws `world` into the empty `folder`, and returns the path of the one PNG file.
pub fn draw(
    file: &SceneFile,
    world: &mut dyn World,
    flags: Flags,
    folder: &Path,
) -> Result<Vec<PathBuf>> {
    let style = Style {
        size: flags.size,
        color: parse("color", flags.color)?,
        range: flags.range,
        view: flags.view.map(|text| parse("view", text)).transpose()?,
        zoom: flags.zoom,
        look_at: flags.look_at.map(DVec3::from_array),
        cut: flags.cut.map(|text| parse("cut", text)).transpose()?,
        chains: flags.chains,
        hidden: flags.hide,
        walls: parse("walls", flags.walls)?,
        map: flags.map.map(|text| parse("map", text)).transpose()?,
        grains: flags.grains,
    };
    let needs_forces = style.chains || style.color == ColorBy::Force;
    write_single_frame(file, world, needs_forces, folder)?;
    if style.map.is_some() {
        save_maps(file.scene(), world, folder)?;
    }
    let destination = Destination {
        folder: folder.to_owned(),
        frames: Frames::Last,
        fps: 1.0,
        may_overwrite: false,
    };
    Ok(render(folder, &style, &destination, |_, _| ())?.pictures)
}

fn parse<T: FromStr<Err = &'static str>>(key: &str, text: String) -> Result<T> {
    (text.parse()).map_err(|help| Error::input(format!("{key} cannot be {text:?}"), help))
}
