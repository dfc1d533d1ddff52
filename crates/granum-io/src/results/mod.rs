//! Writers for the files of an output folder. Numbers have the digits that read back exactly.

mod cells;
mod contacts;
mod final_state;
mod growing_file;
mod nips;
mod series;
mod table;
mod table_reader;
mod together;

mod whole_file;

pub use cells::text_cell;
pub(crate) use cells::unguard;
pub use contacts::ContactLists;
pub use final_state::{write_grains, write_shared_grains};
pub use growing_file::require_rows;
pub use nips::write_nips;
pub use series::{Series, SeriesRow};
pub use table::{Column, Table, TableLog, write_tables};
pub use table_reader::{TableReader, unreadable};
pub(crate) use together::{replace_file_together, write_by_id, write_file_together};
pub(crate) use whole_file::replace_file;
pub use whole_file::{unfinished, unwritable, write_file};
