//! Pictures of a run, drawn on the CPU from its output folder, and `report.html`.
//!
//! [`render`] samples some frames to fix the camera and the colour scale. It then turns each frame
//! into shapes on the screen (`layout`), fills their pixels (`raster`) and adds the `legend`.

mod animation;
mod camera;
mod colors;
mod extent;
mod files;
mod frame;
mod layout;
mod legend;
mod outline;
mod palette;
mod picture;
mod raster;
mod report;
mod scale;
mod scene_info;
mod sequence;
mod solids;
mod style;
mod wall_maps;

pub use files::{Destination, Frames, Rendered, render};
pub use report::{REPORT, write_report};
pub use style::{ColorBy, Cut, Style, View, WallLook, WallMap};
