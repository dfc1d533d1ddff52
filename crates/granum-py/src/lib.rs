//! `granum._native`, the compiled part of the Python package. Not API.
//!
//! The package in `python/granum` checks arguments, and holds the public names and their docstrings.
//! `_native.pyi` there gives the types of this module.

// Its tests are in Python: a test program has no interpreter to link to.
#![cfg(not(test))]

mod arrays;
mod boundary;
mod device;
mod gpus;
mod names;
mod picture;
mod readings;
mod report;
mod run;
mod scene;
mod tables;
mod world;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<device::Device>()?;
    module.add_class::<report::Report>()?;
    module.add_class::<scene::Scene>()?;
    module.add_class::<world::World>()?;
    module.add_function(wrap_pyfunction!(run::command, module)?)?;
    module.add_function(wrap_pyfunction!(run::run, module)?)
}
