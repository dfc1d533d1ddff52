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
    "common/machine_types.wgsl",
    "common/threads.wgsl",
    "common/rows.wgsl",
    "common/grid.wgsl",
    "common/geometry.wgsl",
    "common/rotation.wgsl",
    "common/sums.wgsl",
    "common/shapes.wgsl",
    "common/images.wgsl",
    "common/surfaces.wgsl",
    "common/contact.wgsl",
    "common/contact_law.wgsl",
    "common/bias.wgsl",
    "common/turning.wgsl",
    "common/twist.wgsl",
    "common/ends.wgsl",
    "control.wgsl",
    "attempt.wgsl",
    "walls.wgsl",
    "scan.wgsl",
    "sort_grains.wgsl",
    "find_pairs.wgsl",
    "find_touches.wgsl",
    "tile_contacts.wgsl",
    "recall_contacts.wgsl",
    "impacts.wgsl",
    "build_contacts.wgsl",
    "sweep.wgsl",
    "reconcile.wgsl",
    "line_search.wgsl",
    "scheme.wgsl",
    "halo.wgsl",
    "guard.wgsl",
    "nips.wgsl",
    "incidents.wgsl",
    "measure.wgsl",
    "fixed_loads.wgsl",
    "passages.wgsl",
    "integrate.wgsl",
    "clumps.wgsl",
    "bodies.wgsl",
    "parts.wgsl",
    "grips.wgsl",
    "posture.wgsl",
    "actuator.wgsl",
    "curve.wgsl",
    "joints.wgsl",
    "body_impacts.wgsl",
    "body_contacts.wgsl",
    "links.wgsl",
}
