//! What granum's backends share: a scene compiled for stepping, the tasks of the host between
//! steps, and the [`Backend`] and [`World`] traits.
//!
//! Only [`World`] is API. Everything else is in the scene's internal units unless it says otherwise.
//!
//! Each module imports only those above it in this table.
//!
//! | Module | Holds |
//! |---|---|
//! | `params` | The constants, the resolved settings, and the parameters of the contact models |
//! | `data` | The plain values that host and backend exchange |
//! | `grains`, `equipment`, `machines`, `measures` | The host's state of each of these |
//! | `host` | Those together, with the schedule of host tasks and the making of reports |
//! | `backend`, `compiled_scene` | What a backend does, and what it starts from |
//! | `tasks` | The loop over steps, and all else that needs both host and backend |
//! | `checkpoint`, `world` | Saving and resuming, and the public trait |

mod backend;
mod checkpoint;
mod compiled_scene;
mod data;
mod equipment;
mod grains;
mod host;
mod machines;
mod measures;
pub mod params;
mod tasks;
mod world;

pub use backend::Backend;
pub use checkpoint::{Resumption, State};
pub use compiled_scene::CompiledScene;
pub use data::*;
pub use host::HostState;
pub use machines::{
    BodyContactFinder, CachedContact, FoundContacts, OwnerMotion, Reach, ShapeList, ShapeLister,
    Size,
};
pub use params::{SolverParams, Surface, check_saving, check_saving_of};
pub use world::World;
