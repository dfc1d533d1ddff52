//! The frames of a run: VTK XML in `frames/`, and their times in `frames.pvd`.
//!
//! A frame is a `.vtm` file that names a `.vtp` file for each of its parts, and for each rank's piece
//! of the grains and the contacts. The index is written last, so whatever a reader finds listed is whole.

mod blocks;
mod dump;
mod index;
mod names;

mod poly_data;
mod read_vtp;

mod write_vti;
mod write_vtp;
mod xml;

pub use blocks::{Blocks, WallBlock};
pub use dump::{DumpBox, write_dump};
pub use granum_geometry::{HalfSpace, Tessellation, plane_patch};
pub use index::{Entry, read_index, write_index};
pub use names::{FOLDER, FrameFile, INDEX, frame_files};
pub use poly_data::{Array, Cells, PolyData, Values};

pub use write_vti::write_grid;
pub(crate) use write_vtp::LABEL;
pub use xml::escaped;
pub(crate) use xml::{FormatError, Tag};
