//! What stays the same for a whole run.

use fearless_simd::Level;
use granum_base::Ranks;
use granum_engine::params::GPU_TILE;
use granum_engine::{Airflow, CompiledScene, SolverParams, Surface};

use crate::control::{Attempt, Pass};
use crate::models::ModelsInUse;
use crate::rows::MAX_HOMES;

/// How contacts are split into tiles and colours. It never depends on the number of threads.
#[derive(Clone, Copy, PartialEq)]
pub enum Tiling {
    /// Tiles that fit a core's cache, coloured in the order in which the pairs were found.
    Cpu,
    /// The tiles and colours of the GPU.
    Gpu,
}

/// The contact properties of each two materials.
pub struct SurfaceTable {
    materials: usize,
    pub entries: Vec<Surface>,
}

impl SurfaceTable {
    pub fn of(compiled: &CompiledScene) -> Self {
        Self {
            materials: compiled.materials,
            entries: compiled.surfaces.clone(),
        }
    }

    /// The entry for a grain's material against that of another grain if `is_grain`, or else of a
    /// wall or a body.
    #[inline]
    pub fn between(&self, materials: [u32; 2], is_grain: bool) -> Surface {
        Surface::between(&self.entries, self.materials, materials, is_grain)
    }
}

/// The constants that every stage reads.
pub struct Setup {
    pub params: SolverParams,
    pub tiling: Tiling,
    /// The SIMD instruction set of this machine.
    pub level: Level,
    pub surfaces: SurfaceTable,
    pub models: ModelsInUse,
    pub ranks: Ranks,
    air: Option<Airflow>,
}

impl Setup {
    pub fn new(compiled: &CompiledScene, tiling: Tiling) -> Self {
        Self {
            params: compiled.params,
            tiling,
            level: Level::new(),
            surfaces: SurfaceTable::of(compiled),
            models: ModelsInUse::of(&compiled.surfaces),
            ranks: compiled.host.ranks().clone(),
            air: compiled.air.clone(),
        }
    }

    /// The air, if there is any and it acts in this `attempt`.
    pub fn air_in(&self, attempt: &Attempt) -> Option<&Airflow> {
        self.air.as_ref().filter(|_| attempt.pass == Pass::Main)
    }

    /// The number of grains in a full tile: a power of two.
    #[inline]
    pub fn tile_size(&self) -> usize {
        match self.tiling {
            Tiling::Cpu => MAX_HOMES,
            Tiling::Gpu => GPU_TILE as usize,
        }
    }
}
