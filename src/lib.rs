//! granum.
