//! The replay: some frames, packed into the page for the viewer in `viewer/`, and a still picture
//! that shows until the viewer has started.
//!
//! `three.min.js` is the library that the viewer draws with. `scripts/three/build` makes it.

mod budget;
mod grains;
mod packing;
mod surfaces;

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use granum_io::frames::INDEX;
use granum_model::Result;
use serde_json::{Value, json};

use self::budget::{Budget, Selection};
use self::grains::Grains;
use self::packing::Packed;
use self::surfaces::Surfaces;
use super::html::{note, section};
use crate::extent::{Extent, Survey};
use crate::files::frames_of;
use crate::frame::Frame;
use crate::layout::{LEAST_MARKED, Layout};
use crate::legend::Coloring;
use crate::scale::{labels, short, ticks};
use crate::scene_info::SceneInfo;
use crate::sequence::evenly;
use crate::wall_maps::WallMaps;
use crate::{Style, WallMap, colors};

/// Of the still picture, and of the picture of wear, in pixels.
const SIZES: [[usize; 2]; 2] = [[960, 600], [640, 480]];
/// The frames from which the camera and the colour scales are set.
const SURVEYED: usize = 8;
const LIBRARY: &str = include_str!("three.min.js");
/// One module, in which each file may use what those before it declare.
const VIEWER: &str = concat!(
    include_str!("viewer/recording.js"),
    include_str!("viewer/grains.js"),
    include_str!("viewer/surfaces.js"),
    include_str!("viewer/marks.js"),
    include_str!("viewer/view.js"),
    include_str!("viewer/controls.js"),
);

/// Its parts of the page.
#[derive(Default)]
pub(super) struct Replay {
    pub section: String,
    pub scripts: String,
    /// The address of a picture of the last frame's walls, coloured by their wear.
    pub wear_picture: Option<String>,
}

/// The frames that have been packed.
struct Recording {
    packed: Packed,
    grains: Grains,
    surfaces: Surfaces,
}

impl Replay {
    pub fn record(
        folder: &Path,
        summary: &Value,
        info: &SceneInfo,
        maps: &WallMaps,
    ) -> Result<Self> {
        if !folder.join(INDEX).exists() {
            return Ok(Self::absent(
                "The run wrote no frames, so there is no picture.",
            ));
        }
        let all = frames_of(folder)?;
        let selection = match Budget::of(summary).select(&all)? {
            Ok(selection) => selection,
            Err(bytes) => {
                return Ok(Self::absent(&format!(
                    "There is no picture, since one of the ranks would have had to hold a whole \
                     frame of {:.1} MB. The command granum render draws the frames.",
                    bytes as f64 / 1e6
                )));
            }
        };
        let style = Style {
            size: SIZES[0],
            ..Style::default()
        };
        let mut recording = Recording {
            packed: Packed::default(),
            grains: Grains::new(selection.one_in),
            surfaces: Surfaces::default(),
        };
        let (count, end) = (selection.entries.len(), all[all.len() - 1].time);
        let surveyed = Vec::from_iter(evenly(count, SURVEYED).chain([selection.opening]));
        let (mut survey, mut opening, mut wear_picture) = (Survey::default(), None, None);
        for (place, entry) in selection.entries.iter().enumerate() {
            let mut frame = Frame::read(entry, &style, maps)?;
            recording.grains.add(&frame, &mut recording.packed);
            recording.surfaces.add(&frame);
            if surveyed.contains(&place) {
                survey.add(&frame, &style);
            }
            if place + 1 == count {
                wear_picture = draw_wear(&frame, info);
            }
            if place == selection.opening {
                frame.arrays = Default::default();
                opening = Some(frame);
            }
        }
        let extent = survey.extent(&style);
        let layout = Layout::new(&extent, &style, info);
        let still = opening.map(|frame| layout.draw(&frame, end).data_url());
        let (scripts, remark) = recording.finish(&selection, &extent, &layout, info);
        let caption = format!(
            "The page holds {count} of the run's {} frames{remark}",
            all.len()
        );
        let figure = format!(
            include_str!("figure.html"),
            still = still.unwrap_or_default(),
            caption = caption
        );
        Ok(Self {
            section: section("Replay", &figure),
            scripts,
            wear_picture,
        })
    }

    fn absent(why: &str) -> Self {
        Self {
            section: section("Replay", &note(why)),
            ..Self::default()
        }
    }
}

impl Recording {
    /// The script elements, and the end of the caption, which says what was left out.
    fn finish(
        mut self,
        selection: &Selection,
        extent: &Extent,
        layout: &Layout,
        info: &SceneInfo,
    ) -> (String, String) {
        let solids = std::mem::take(&mut self.grains.surfaces);
        let (grains, colorings) = self.grains.finish(info);
        let surfaces = self.surfaces.finish(layout, &mut self.packed);
        let legends = |colorings: Vec<(&str, Coloring)>| {
            Value::from_iter(
                colorings
                    .iter()
                    .map(|(name, coloring)| (*name, legend(coloring))),
            )
        };
        let camera = &layout.camera;
        let description = json!({
            "times": Vec::from_iter(selection.entries.iter().map(|entry| entry.time)),
            "opening": selection.opening,
            "bounds": extent.bounds.map(|corner| corner.to_array()),
            "middle": extent.middle.to_array(),
            "level": camera.level.map(|axis| axis.to_array()),
            "toward": camera.toward().to_array(),
            "grains": grains,
            "solids": solids,
            "shapes": surfaces.shapes,
            "poses": surfaces.poses,
            "colorings": legends(colorings),
            "maps": legends(surfaces.maps),
            "leastMarked": LEAST_MARKED,
            "ramp": colors::RAMP.map(colors::css),
            "colors": {
                "grey": colors::css(colors::FAINT),
                "glass": colors::css(colors::GLASS),
                "steel": colors::css(colors::STEEL),
                "rim": colors::css(colors::RIM),
                "floor": colors::css(colors::FLOOR[0]),
            },
        });
        // Only a `<` could end a script element early, and in JSON it stands only within strings.
        let description = description.to_string().replace('<', "\\u003c");
        let mut scripts = format!(
            "<script type=\"application/json\" id=\"description\">{description}</script>\n\
             <script>{LIBRARY}</script>\n<script type=\"module\">\n{VIEWER}</script>\n\
             <script type=\"application/octet-stream\" id=\"packed\">"
        );
        BASE64_STANDARD.encode_string(self.packed.bytes(), &mut scripts);
        scripts += "</script>\n";

        let megabytes = self.packed.bytes().len() as f64 * 4.0 / 3.0 / 1e6;
        let mut remark = format!(", in {} MB.", short(megabytes.max(0.01), 2));
        if selection.one_in > 1 {
            remark += &format!(
                " It shows one grain in {}, with {} times its diameter so that the bed keeps its \
                 volume.",
                selection.one_in,
                short(f64::from(selection.one_in).cbrt(), 2)
            );
        }
        if surfaces.is_coarsened {
            remark += " Large meshes are coarsened.";
        }
        (scripts, remark)
    }
}

/// None if no wall is worn.
fn draw_wear(frame: &Frame, info: &SceneInfo) -> Option<String> {
    let style = Style {
        size: SIZES[1],
        map: Some(WallMap::Wear),
        grains: false,
        ..Style::default()
    };
    let mut triangles = frame.walls.iter().flat_map(|wall| &wall.map);
    triangles.any(|t| t[WallMap::Wear as usize] > 0.0).then(|| {
        let mut survey = Survey::default();
        survey.add(frame, &style);
        let layout = Layout::new(&survey.extent(&style), &style, info);
        layout.draw(frame, frame.time).data_url()
    })
}

/// A scale with the share and label of each tick, or the index, name and colour of each material.
fn legend(coloring: &Coloring) -> Value {
    match coloring {
        Coloring::Absent => Value::Null,
        Coloring::Scale {
            title,
            range,
            factor,
        } => {
            let ticks = ticks(range.map(|end| end * factor), 4);
            let shares = ticks
                .iter()
                .map(|tick| coloring.share((tick / factor) as f32));
            let ticks = Vec::from_iter(shares.zip(labels(&ticks)));
            json!({ "title": title, "range": range, "ticks": ticks })
        }
        Coloring::Materials(all) => {
            let kinds =
                (all.iter()).map(|(index, (name, color))| (index, name, colors::css(*color)));
            json!({ "title": "material", "kinds": Vec::from_iter(kinds) })
        }
    }
}
