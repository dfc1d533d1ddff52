//! Constructors for `granum-engine`, which cannot write out a struct that is `non_exhaustive`.

use glam::{DMat3, DVec3};
use granum_base::{BodyId, GrainId, MaterialId};
use granum_geometry::Pose;

use super::contact::{BodyContact, ContactForce, Partner};
use super::location::Location;
use super::measures::{FieldCell, ImpactBin, Logger, Passage, WallBand, WallTractions};
use super::nip::Nip;
use super::tally::{MassBalance, Tally, TriangleLoad};
use crate::{BodyState, JointState};

macro_rules! constructors {
    ($($name:ident { $($field:ident: $kind:ty),* })*) => {$(
        #[doc(hidden)]
        impl $name {
            #[inline]
            #[allow(clippy::too_many_arguments, reason = "there is one for each field")]
            pub fn new($($field: $kind),*) -> Self {
                Self { $($field),* }
            }
        }
    )*};
}

constructors! {
    BodyState {
        pose: Pose, center_of_mass: DVec3, velocity: DVec3, angular_velocity: DVec3,
        angular_momentum: DVec3
    }
    JointState { position: f64, speed: f64 }
    ContactForce {
        grain: GrainId, partner: Partner, point: DVec3, normal: DVec3, gap: f64, force: DVec3
    }
    BodyContact {
        body: BodyId, partner: Partner, point: DVec3, normal: DVec3, gap: f64, force: DVec3
    }
    Location { time: f64, position: Option<DVec3>, equipment: Vec<String> }
    Nip {
        time: f64, duration: f64, grain: GrainId, position: DVec3, walls: Vec<String>,
        is_crushed: bool
    }
    Tally { grains: u64, mass: f64 }
    FieldCell { center: DVec3, solid_fraction: f64, velocity: DVec3, stress: DMat3 }
    WallBand { center: DVec3, area: f64, pressure: f64, shear: f64, hoop_shear: f64 }
    ImpactBin { materials: [MaterialId; 2], range: [f64; 2], count: u64, energy: f64 }
    Passage {
        logger: Logger, time: f64, grain: GrainId, material: MaterialId, radius: f64, mass: f64,
        age: f64, position: DVec3, velocity: DVec3
    }
    WallTractions {
        nodes: Vec<DVec3>, forces: Vec<DVec3>, triangles: Vec<[u32; 3]>, means: Vec<DVec3>,
        peaks: Vec<DVec3>
    }
    MassBalance { inserted: Tally, removed: Tally, escaped: Tally, present: Tally }
    TriangleLoad {
        corners: [DVec3; 3], area: f64, pressure: f64, impact_energy: f64, wear_load: f64
    }
}
