//! Granular dynamics with rigid contacts, on any GPU or on the CPU.

pub use glam::{DMat3, DQuat, DVec3};
pub use granum_cpu::CpuWorld;
pub use granum_gpu::{Adapter, Gpu, GpuWorld};
pub use granum_io::SceneFile;
pub use granum_model::{
    Bulk, Contact, ContactForce, ContactProperties, Error, ErrorKind, Event, EventId, Fill,
    FrictionLaw, Grain, GrainId, Inserter, InserterId, Keyframe, Load, MassBalance, Material,
    MaterialId, MaterialPair, Mesh, Method, Moment, Motion, Oscillation, Partner, Periodic, Pose,
    Probe, ProbeId, Region, Report, Result, Scene, Shape, Sink, SinkId, Sizes, Solver, Survey,
    Tally, TriangleLoad, Wall, WallId, Warning, When, World,
};
pub use granum_run::{Run, Status, Summary};
