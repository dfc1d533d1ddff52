//! What probes, logs and maps have gathered over a run. All is in SI and world axes.

use glam::{DMat3, DVec3};
use granum_base::{GrainId, MaterialId, ProbeId, SinkId};

/// The mean over time in one bin of a profile or one cell of a field, from `World::field`.
/// All but the centre is NaN before the first sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldCell {
    /// In m.
    pub center: DVec3,
    /// The grains' volume over the cell's.
    pub solid_fraction: f64,
    /// The mean by mass of the free grains, in m/s; NaN if there never was one.
    pub velocity: DVec3,
    /// Symmetric, from contacts and the fluctuation of velocities, in Pa. Compression is positive.
    pub stress: DMat3,
}

/// The grains' mean traction on one band of a wall, from `World::wall_profile`. It is NaN where the
/// band has no area.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WallBand {
    /// The middle of its bin on the profile's line, in m.
    pub center: DVec3,
    /// Of the wall as seen from the line, in m².
    pub area: f64,
    /// In Pa.
    pub pressure: f64,
    /// Along the wall, in Pa; positive towards the line's end.
    pub shear: f64,
    /// Around the line, in Pa; positive by the right-hand rule.
    pub hoop_shear: f64,
}

/// The collisions between two materials within a range of energy, from `World::impacts`.
///
/// A collision's energy is ½ m v², for the speed of approach along the normal and the reduced mass.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ImpactBin {
    /// The lower id first.
    pub materials: [MaterialId; 2],
    /// The least and the most energy of a collision, in J.
    pub range: [f64; 2],
    /// Their number.
    pub count: u64,
    /// Their energy together, in J.
    pub energy: f64,
}

/// What logs a grain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Logger {
    /// A flow probe.
    Probe(ProbeId),
    /// A sink.
    Sink(SinkId),
}

/// A grain that crossed a flow probe or entered a sink, from `World::take_passages`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Passage {
    /// Where.
    pub logger: Logger,
    /// The end of the step in which it did so, in s.
    pub time: f64,
    /// Which grain.
    pub grain: GrainId,
    /// What it is made of.
    pub material: MaterialId,
    /// In m. A clump's is that of the sphere of equal volume.
    pub radius: f64,
    /// In kg; negative if it crossed a probe backwards.
    pub mass: f64,
    /// The time since an inserter last brought it, or else since the start, in s.
    pub age: f64,
    /// Of its centre at that time, in m.
    pub position: DVec3,
    /// In m/s.
    pub velocity: DVec3,
}

/// The grains' loads on a mapped wall, as a finite element model takes them, from
/// `World::wall_tractions`.
///
/// They are averaged in the wall's own axes, and given as the wall stands now. So the nodal forces
/// of a wall that does not turn sum to the grains' mean force on it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WallTractions {
    /// The corners that the triangles share, in m.
    pub nodes: Vec<DVec3>,
    /// The mean force on each node, in N.
    pub forces: Vec<DVec3>,
    /// The nodes of each triangle, in the order of [`Shape::to_mesh`](crate::Shape::to_mesh).
    pub triangles: Vec<[u32; 3]>,
    /// The mean force on each triangle over its area, in Pa.
    pub means: Vec<DVec3>,
    /// The same over the [window](crate::Scene::set_peak_window) in which it was largest.
    pub peaks: Vec<DVec3>,
}

// This only passes between ranks, and may change freely.
impl granum_base::Stored for Logger {
    fn put(&self, out: &mut impl granum_base::Output) {
        match *self {
            Self::Probe(probe) => (false, probe.0).put(out),
            Self::Sink(sink) => (true, sink.0).put(out),
        }
    }

    fn get(input: &mut &[u8]) -> Option<Self> {
        Some(match <(bool, u32)>::get(input)? {
            (false, number) => Self::Probe(ProbeId(number)),
            (true, number) => Self::Sink(SinkId(number)),
        })
    }
}

granum_base::stored! {
    Passage { logger, time, grain, material, radius, mass, age, position, velocity }
}
