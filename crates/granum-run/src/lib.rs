//! The run loop of granum.
