//! How the model's plain values are stored. A type with private fields says so in its own file.

use granum_base::stored;

use crate::{
    BoundaryConditions, ContactHistory, ContactLoad, RigidContact, RigidState, Sphere,
    SuppliedContact,
};

// These are part of the format.
stored! {
    Sphere {
        id, template, material, radius, inverse_mass, turns, position, orientation, velocity, spin,
        lag
    }
    RigidState { position, orientation, velocity, spin, lag }
    SuppliedContact { grain, other, wall, material, normal, gap }
    ContactHistory { impulse, rebound; torque }
    RigidContact {
        bodies, wall, levers, normal, gap, thickness, friction, restitution, history; shape
    }
}

// These are only in exact sections or between ranks, and may change freely.
stored! {
    BoundaryConditions { wall_motions, drives, loads, sinks, has_escape, is_driven, cell, top_speed, step_rate }
    ContactLoad { grain, key, normal, gap, impulse }
}
