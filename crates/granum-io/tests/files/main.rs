//! The readers of scene, grain, mesh and FCLIB files, on sound and on damaged input.

mod clumps;
mod common;
mod equipment;
mod fclib;
mod lammps;
mod machines;
mod meshes;
mod properties;
mod scene;
mod solver;
mod tables;
