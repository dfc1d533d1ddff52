//! The contact models: what a contact does besides keeping its gap under Coulomb friction.
//!
//! A model is one module, with its state for each pack of contacts and its part in each stage. To
//! add one, give it a list in [`ContactModels`] and a line in each hook that concerns it.

mod adhesion;
mod body_hooks;
mod bonds;
mod elastic;
mod hooks;
mod impact;
mod law;
mod nips;
mod rolling;

pub use body_hooks::BodyContactModels;
pub use hooks::{ContactModels, ModelsInUse, allows_collisions};
pub use impact::{BodyApproach, CollidingPair, Flight, bounce_speed2, bounces, expanded};
pub use law::ContactLaw;
pub use nips::{NipRows, is_capped, is_held, is_nipped, mark_wedge};
