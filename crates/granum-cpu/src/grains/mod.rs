//! The grains: their state, and where the last search for pairs saw them.

mod arrays;
mod indices;

pub use arrays::{Grains, Proxy, Role, free_motion};
