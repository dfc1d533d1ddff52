//! The commands, end to end.

mod bad_input;
mod checkpoint;
mod common;
mod costs;
mod equipment;
mod examples;
mod helpers;
mod machine_examples;
mod machines;
mod materials;
mod measures;
mod pictures;
mod report_page;
mod reports;
mod run;
mod samples;
mod solve;
mod studies;
mod validate;
