//! What a world does as one of several ranks. CPU twin: `ranks.rs`.
//!
//! The host runs one phase at a time, and between kernels meets the other ranks. All that steers a
//! step is pooled at those meetings, so the control kernels of all ranks choose alike.

mod halo;
mod meeting;
mod moving;
mod step;

use granum_base::{Error, Halo, Ranks, Result};
use granum_engine::{SolverParams, Sphere};

use crate::adapter::Gpu;
use crate::upload::pace_speed;

/// What a rank keeps of the others between steps.
pub struct Peers {
    /// With seats for indices: see `halo.wgsl`.
    pub halo: Halo,
    /// If any rank has added grains since the last step, the pace speed of the fastest.
    added_speed: Option<f32>,
    /// Whether a meeting of the step in hand has told all ranks of a failure.
    all_know: bool,
}

impl Peers {
    /// Collective. Unlike devices round differently, and would choose different steps.
    pub fn join(ranks: &Ranks, gpu: &Gpu) -> Result<Self> {
        let adapter = gpu.adapter();
        let own = format!("{} ({})", adapter.name(), adapter.driver());
        let first = ranks.gather(Vec::from_iter(ranks.is_first().then(|| own.clone())));
        let unlike = first.iter().find(|&first| *first != own).map(|first| {
            Error::input(
                format!("rank 0 has {first}, but rank {} has {own}", ranks.rank()),
                "give all ranks the same kind of adapter and driver, or use the CPU backend",
            )
        });
        ranks.agree(unlike.map_or(Ok(()), Err))?;
        Ok(Self {
            halo: Halo::new(ranks.clone()),
            added_speed: None,
            all_know: false,
        })
    }

    /// Collective: notes the grains that each rank adds.
    pub fn admit(&mut self, spheres: &[Sphere], params: &SolverParams) {
        let own = pace_speed(spheres, params).max(self.added_speed.unwrap_or(0.0));
        self.added_speed = Some(self.halo.ranks().fold(own, f32::max));
    }
}
