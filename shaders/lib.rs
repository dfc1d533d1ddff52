//! The WGSL kernels of granum.
