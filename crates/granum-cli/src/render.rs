//! `granum render`.

use std::path::PathBuf;
use std::str::FromStr;

use clap::Args;
use glam::DVec3;
use granum_render::{ColorBy, Cut, Destination, Frames, Style, View, WallLook, WallMap};
use indicatif::ProgressBar;

use crate::console::{self, Outcome};

#[derive(Args)]
#[group(skip)]
pub(crate) struct Options {
    /// The output folder of a run
    dir: PathBuf,
    /// The folder for the pictures [default: DIR/pictures]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace files there that granum did not draw, too
    #[arg(long)]
    overwrite: bool,
    /// all, last, a frame's number from 0, or a span such as 10-20
    #[arg(long, default_value = "all")]
    frames: Frames,
    /// Colour the grains by speed, size, material or force
    #[arg(long, alias = "colour", value_name = "BY", default_value = "speed")]
    color: ColorBy,
    /// The ends of the colour scale, in SI units [default: those of the run]
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true, value_parser = numbers::<f64, 2, ','>)]
    range: Option<[f64; 2]>,
    /// Show force chains in place of the grains
    #[arg(long, conflicts_with = "color")]
    chains: bool,
    /// Draw the walls as glass or solid
    #[arg(long, value_name = "LOOK", default_value = "glass")]
    walls: WallLook,
    /// Colour the walls that have a map by pressure, impact or wear
    #[arg(long, value_name = "BY", conflicts_with_all = ["color", "chains"])]
    map: Option<WallMap>,
    /// Leave out the grains
    #[arg(long, conflicts_with = "color")]
    no_grains: bool,
    /// front, back, left, right, top, bottom, or degrees around and up, as in 30,20
    #[arg(long, allow_hyphen_values = true)]
    view: Option<View>,
    /// Make things this many times as large
    #[arg(long, default_value_t = 1.0, allow_negative_numbers = true)]
    zoom: f64,
    /// The point in the middle of the picture, in metres
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = numbers::<f64, 3, ','>)]
    look_at: Option<[f64; 3]>,
    /// Hide what is in front of a plane: y through the middle of the grains, or y=0.1
    #[arg(long, value_name = "AXIS[=METRES]")]
    cut: Option<Cut>,
    /// Leave out this wall; may be repeated
    #[arg(long, value_name = "WALL")]
    hide: Vec<String>,
    /// In pixels
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "960x720", value_parser = numbers::<usize, 2, 'x'>)]
    size: [usize; 2],
    /// The pictures a second of the animation
    #[arg(long, default_value_t = 10.0, allow_negative_numbers = true)]
    fps: f64,
}

pub(crate) fn render(options: &Options) -> Outcome {
    let style = Style {
        size: options.size,
        color: options.color,
        range: options.range,
        view: options.view,
        zoom: options.zoom,
        look_at: options.look_at.map(DVec3::from_array),
        cut: options.cut,
        chains: options.chains,
        hidden: options.hide.clone(),
        walls: options.walls,
        map: options.map,
        grains: !options.no_grains,
    };
    let destination = Destination {
        folder: (options.out.clone()).unwrap_or_else(|| options.dir.join("pictures")),
        frames: options.frames,
        fps: options.fps,
        may_overwrite: options.overwrite,
    };
    let bar = ProgressBar::no_length();
    let rendered = granum_render::render(&options.dir, &style, &destination, |done, all| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    let rendered = rendered?;
    let folder = destination.folder.display();
    let mut rows = vec![match &rendered.pictures[..] {
        [only] => ("picture", only.display().to_string()),
        all => ("pictures", format!("{} in {folder}", all.len())),
    }];
    rows.extend((rendered.animation).map(|path| ("animation", path.display().to_string())));
    console::print_rows(&rows)
}

/// Parses `N` numbers with `BETWEEN` between them.
fn numbers<T: FromStr, const N: usize, const BETWEEN: char>(text: &str) -> Result<[T; N], String> {
    let numbers: Option<Vec<T>> = text.split(BETWEEN).map(|n| n.trim().parse().ok()).collect();
    (numbers.and_then(|numbers| numbers.try_into().ok()))
        .ok_or_else(|| format!("give {N} numbers with {BETWEEN:?} between them"))
}
