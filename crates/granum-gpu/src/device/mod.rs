//! Finding and opening a GPU. Nothing here knows of grains.

mod adapter;
mod open;

pub use adapter::{Adapter, candidates, choose};
pub use open::{Device, STORAGE, decode, decode_first, whole};
