//! What a granum simulation is: scenes, settings, reports and the [`World`] trait.
//!
//! This crate knows no device and no file. Programs use it through the `granum` crate, which
//! re-exports the public part; [`engine`] is the contract with the backends and is not API.

mod contact;
pub mod engine;
mod error;
mod fill;
mod grain;
#[doc(hidden)]
pub mod grid;
mod material;
#[doc(hidden)]
pub mod random;
mod report;
mod scene;
mod solver;
mod survey;
mod wall;
mod world;

pub use contact::Contact;
pub use error::{Error, ErrorKind, Result};
pub use fill::{Fill, Region, Sizes};
pub use grain::{Grain, GrainId};
pub use material::{Material, MaterialId};
pub use report::{Load, Report, Warning};
pub use scene::Scene;
pub use solver::{FrictionLaw, Method, Solver};
pub use survey::Survey;
pub use wall::{Shape, Wall, WallId};
pub use world::World;
