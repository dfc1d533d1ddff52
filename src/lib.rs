//! Granular dynamics with rigid contacts, on any GPU or on the CPU.
//!
//! Describe a [`Scene`], or read a [`SceneFile`]. Start it as a [`GpuWorld`] or a [`CpuWorld`], and
//! step either through [`World`]. Units are SI.
//!
//! ```
//! use granum::{Fill, GpuWorld, Material, Region, Scene, Shape, Sizes, Wall, World};
//!
//! let mut scene = Scene::new();
//! let glass = scene.add_material(Material::new("glass", 0.4).with_density(2500.0))?;
//! let bin = scene.add_wall(Wall::new("bin", Shape::bin([0.0; 3], [0.1, 0.1, 0.3]), glass))?;
//! let region = Region::cuboid([0.0; 3], [0.1, 0.1, 0.15]);
//! scene.fill(&Fill::count(100, region, Sizes::radius(0.01), glass))?;
//!
//! let mut world = GpuWorld::new(&scene)?;
//! assert!(world.advance(0.5)?.accuracy_met());
//! let load = world.advance(0.1)?.wall_load(bin);
//! let weight = 9.81 * world.mass_balance().present.mass;
//! assert!((load.force.z + weight).abs() < 0.01 * weight);
//! # Ok::<(), granum::Error>(())
//! ```

pub use glam::{DMat3, DQuat, DVec3};
pub use granum_base::{
    BodyId, ClumpId, Error, ErrorKind, EventId, FixedGroupId, GrainId, InserterId, JointId,
    MaterialId, ProbeId, Result, SinkId, WallId,
};
pub use granum_cpu::CpuWorld;
pub use granum_engine::World;
pub use granum_geometry::{Mesh, Pose, Shape};
pub use granum_gpu::{Adapter, Gpu, GpuWorld, Positions, wgpu};
pub use granum_io::{SceneFile, read_checkpoint, write_checkpoint};
pub use granum_model::{
    Air, Body, BodyContact, BodyPart, BodyState, Breakage, Bulk, Change, Checkpoint, Clump,
    Contact, ContactForce, ContactProperties, Event, FieldCell, Fill, FrictionLaw, Grain,
    ImpactBin, Inserter, Joint, JointState, Keyframe, LemkeVariant, Load, Location, Logger,
    MassBalance, MassProperties, Material, MaterialPair, Method, Moment, Motion, Motor, Nip,
    Oscillation, Partner, Passage, Periodic, Probe, Region, Report, RestitutionLaw, Scene, Scheme,
    Sink, Sizes, Solver, Spring, Stabilisation, Survey, Tally, Target, TriangleLoad, VelocityField,
    Wall, WallBand, WallTractions, Warning, When,
};
pub use granum_run::{Mean, Run, Status, Summary, save_step};
