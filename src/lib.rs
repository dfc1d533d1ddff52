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
pub use granum_cpu::CpuWorld;
pub use granum_gpu::{Adapter, Gpu, GpuWorld};
pub use granum_io::{SceneFile, read_checkpoint, write_checkpoint};
pub use granum_model::{
    Body, BodyContact, BodyId, BodyPart, BodyState, Bulk, Checkpoint, Clump, ClumpId, Contact,
    ContactForce, ContactProperties, Error, ErrorKind, Event, EventId, Fill, FixedGroupId,
    FrictionLaw, Grain, GrainId, Inserter, InserterId, Joint, JointId, JointState, Keyframe,
    LemkeVariant, Load, Location, MassBalance, MassProperties, Material, MaterialId, MaterialPair,
    Mesh, Method, Moment, Motion, Motor, Nip, Oscillation, Partner, Periodic, Pose, Probe, ProbeId,
    Region, Report, RestitutionLaw, Result, Scene, Scheme, Shape, Sink, SinkId, Sizes, Solver,
    Spring, Stabilisation, Survey, Tally, Target, TriangleLoad, Wall, WallId, Warning, When, World,
};
pub use granum_run::{Run, Status, Summary, save_step};
