//! The WGSL kernels of granum. Together with the declarations that `granum-gpu` generates they
//! form one module. `control.wgsl` steers a step, and each stage has a file of its name.

macro_rules! sources {
    ($($path:literal,)*) => {
        /// The path and text of each file.
        pub const SOURCES: &[(&str, &str)] = &[$(($path, include_str!($path))),*];
    };
}

sources! {
    "common/types.wgsl",
    "common/threads.wgsl",
    "common/grid.wgsl",
    "common/geometry.wgsl",
    "common/contact.wgsl",
    "control.wgsl",
    "scan.wgsl",
    "sort_grains.wgsl",
    "find_pairs.wgsl",
    "tile_contacts.wgsl",
    "build_contacts.wgsl",
    "sweep.wgsl",
    "guard.wgsl",
    "integrate.wgsl",
}
