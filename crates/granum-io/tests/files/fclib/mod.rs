//! FCLIB files are read in every layout, written so that they read back, and refused when damaged.

mod damage;
mod files;
mod layouts;
mod samples;
