//! Granular dynamics with rigid contacts, on any GPU or on the CPU.

pub use glam::{DQuat, DVec3};
pub use granum_cpu::CpuWorld;
pub use granum_gpu::{Adapter, Gpu, GpuWorld};
pub use granum_io::SceneFile;
pub use granum_model::{
    Contact, Error, ErrorKind, Fill, FrictionLaw, Grain, GrainId, Load, Material, MaterialId,
    Method, Region, Report, Result, Scene, Shape, Sizes, Solver, Survey, Wall, WallId, Warning,
    World,
};
pub use granum_run::{Run, Status, Summary};
