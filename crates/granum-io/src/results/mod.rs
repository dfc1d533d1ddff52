//! Writers for the files of an output folder. Numbers have the digits that read back exactly.

mod cells;
mod contacts;
mod final_state;
mod growing_file;
mod nips;
mod series;
mod series_reader;
mod together;
mod wall_maps;
mod whole_file;

pub use cells::unguard;
pub use contacts::ContactLists;
pub use final_state::{write_grains, write_shared_grains};
pub use growing_file::require_rows;
pub use nips::write_nips;
pub use series::{Series, SeriesRow};
pub use series_reader::SeriesReader;
pub(crate) use together::{replace_file_together, write_by_id, write_file_together};
pub use wall_maps::write_wall_maps;
pub(crate) use whole_file::replace_file;
pub use whole_file::{unfinished, unwritable, write_file};
