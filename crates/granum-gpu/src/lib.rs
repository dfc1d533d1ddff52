//! The GPU backend of granum.
