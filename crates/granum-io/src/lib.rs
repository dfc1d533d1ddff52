//! The file formats of granum.
