//! What the host does with a backend: the loop over steps, the tasks between them, and a
//! program's commands and readings.

mod breaking;
mod insertion;
pub(crate) mod measuring;
pub(crate) mod readings;
mod stepping;
mod supplied;

pub(crate) use stepping::{advance, fetch_body_contacts, goal, move_wall, run_to};
pub(crate) use supplied::set_contacts;
