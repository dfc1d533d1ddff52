//! Physics, and the GPU against the CPU. One program, so that the kernels compile once.
//!
//! The adapter comes from the `WGPU_*` variables. Without one, the tests fail.

mod air;
mod backends;
mod balance;
mod beds;
mod belts;
mod bodies;
mod body_contacts;
mod body_energy;
mod bonds;
mod bounces;
mod breakage;
mod clumps;
mod common;
mod control;
mod convex;
mod elastic;
mod embedding;
mod feeding;
mod fixed_loads;
mod flow_probes;
mod impacts;
mod input;
mod joints;
mod machines;
mod materials;
mod measures;
mod meshes;
mod methods;
mod motion;
mod narrow_phase;
mod nips;
mod omitted_properties;
mod pairs;
mod periodic;
mod periodic_walls;
mod power;
mod ranks;
mod repeatability;
mod schemes;
mod shapes;
mod sizes;
mod spheres;
mod stages;
mod supplied;
