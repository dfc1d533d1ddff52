//! The arguments of `granum-bench`.

use clap::builder::RangedU64ValueParser;
use clap::{Parser, ValueEnum};
use granum_model::MAX_GRAINS;
use std::path::PathBuf;

use crate::backend;

const FLEETS: [usize; 6] = [1, 100, 400, 800, 1200, 1600];
/// A fleet of this size needs some gigabytes.
const MAX_TRUCKS: u64 = 100_000;

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Choice {
    /// A lattice of spheres falls into a bin and comes to rest, in 1 s
    Settle,
    /// The same with rocks of 12 vertices
    Hulls,
    /// Spheres tumble in a drum for 10 s: torque and angle of the bed
    Drum,
    /// Spheres drain from a silo for 3 s: rate of discharge
    Silo,
    /// The same from a silo four times as deep, for 3.6 s
    DeepSilo,
    /// A column of 250 layers comes to rest in 2.5 s: steadiness of the floor's load, and sweeps
    Column,
    /// A driven wheel rolls into a bed for 1 s
    Wheel,
    /// Up to 1600 forklifts at work for 100 steps: time a truck
    Forklifts,
    /// A robot walks on six legs for 10 s: speed against real time
    Walker,
    /// Every solver on one step of resting piles: residual against iterations and time
    Solvers,
    /// Spheres fall into a box, on more and more of mpirun's ranks: strong and weak scaling
    Sedimentation,
    /// The GPU against the CPU on every feature, in small scenes: a verdict
    Compare,
    /// That comparison, and the cases of grains at sizes that suit the device: a report to send back
    Report,
}

/// Time granum on its benchmark scenes, and score the result.
#[derive(Parser)]
#[command(name = "granum-bench", version)]
pub(super) struct Options {
    /// The scenes to run
    #[arg(value_name = "CASE", default_value = "settle")]
    pub cases: Vec<Choice>,
    /// About this many grains [default: 10000 for settle and hulls, 2048 for drum, 5880 for silo,
    /// 23520 for deep-silo, 9000 for column, 100000 for sedimentation].
    /// In report, the most
    #[arg(long, value_name = "N")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_GRAINS as u64))]
    pub grains: Option<usize>,
    /// The numbers of trucks in forklifts, with commas between them
    #[arg(long, value_name = "N", value_delimiter = ',', default_values_t = FLEETS)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_TRUCKS))]
    pub trucks: Vec<usize>,
    #[command(flatten)]
    pub backend: backend::Options,
    /// Make only this many steps instead of the whole scene
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub steps: Option<u64>,
    /// Leave out the time per stage, which takes a second run on the GPU
    #[arg(long)]
    pub no_stages: bool,
    /// Write the final grains here, as in final.csv
    #[arg(long = "final", value_name = "FILE")]
    pub final_state: Option<PathBuf>,
    /// The seconds that each method gets on each pile of solvers
    #[arg(long, value_name = "S", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    pub budget: u64,
    /// In solvers, the sediment of De and others with this many spheres, in place of the piles
    #[arg(long, value_name = "N", conflicts_with = "grains")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_GRAINS as u64))]
    pub sediment: Option<usize>,
    /// The residual at which a solve of solvers ends
    #[arg(long, value_name = "T")]
    pub tolerance: Option<f64>,
    /// In solvers, also measure the optimality error, which slows the methods
    #[arg(long)]
    pub optimality: bool,
    /// The methods in solvers and sedimentation, with commas between them
    /// [default: all but lemke, and auto]
    #[arg(long, value_name = "M", value_delimiter = ',')]
    pub methods: Vec<String>,
    /// The features in compare and report, with commas between them [default: all]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub features: Vec<String>,
    /// Write the residual of every iteration of solvers here, as CSV
    #[arg(long, value_name = "FILE")]
    pub history: Option<PathBuf>,
    /// Print one line of JSON for each case, number of trucks, or pile and method
    #[arg(long)]
    pub json: bool,
}
