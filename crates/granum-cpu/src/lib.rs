//! The CPU backend of granum.
