//! Placing new grains clear of each other, of earlier grains and of equipment.

pub mod fragments;
pub mod packing;
pub mod relaxation;
pub mod site;
pub mod vessel;
