//! The WGSL kernels of granum. With the declarations that `granum-gpu` generates they form one
//! module. `control/` steers a step, and each stage has a file of its name. All quantities are in
//! the scene's internal units.
//!
//! The generated part has the shared constants, a constant for each feature of the scene, and for
//! each array NAME the functions `load_NAME(i)` and `store_NAME(i, value)`. Those hide an array's
//! split over several bindings. If a scene has no use for the array, they give zeros and do nothing.

/// The path and text of each WGSL file, in the order of the paths.
pub const SOURCES: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/sources.rs"));
