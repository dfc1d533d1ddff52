//! The checks on numbers and ids that produce most errors.

use glam::{DQuat, DVec3};

use crate::{
    BodyId, ClumpId, Error, ErrorKind, EventId, FixedGroupId, InserterId, JointId, MaterialId,
    ProbeId, Result, SinkId, WallId,
};

/// Refuses `value` unless it is finite and `acceptable`; `rule` completes "it must be".
pub fn require(
    key: &'static str,
    value: f64,
    acceptable: bool,
    rule: &str,
    help: &str,
) -> Result<()> {
    if value.is_finite() && acceptable {
        return Ok(());
    }
    Err(Error::input(format!("{key} is {value:?}, but it must be {rule}"), help).for_key(key))
}

/// Refuses a value that is not positive and finite.
pub fn require_positive(key: &'static str, value: f64, help: &str) -> Result<()> {
    require(key, value, value > 0.0, "positive and finite", help)
}

/// Refuses a value that is negative or not finite.
pub fn require_not_negative(key: &'static str, value: f64, help: &str) -> Result<()> {
    require(key, value, value >= 0.0, "zero or more", help)
}

/// Refuses a vector with a component, or a length, that is not finite.
pub fn require_finite(key: &'static str, value: DVec3, unit: &str) -> Result<()> {
    if value.length_squared().is_finite() {
        return Ok(());
    }
    Err(Error::input(
        format!("{key} is {:?}, but it must be finite", value.to_array()),
        format!("give three finite numbers{unit}"),
    )
    .for_key(key))
}

/// Refuses a vector that gives no direction.
pub fn require_direction(key: &'static str, value: DVec3) -> Result<()> {
    require_finite(key, value, "")?;
    if value.try_normalize().is_some() {
        return Ok(());
    }
    Err(Error::input(
        format!("{key} is {value}, which has no direction"),
        "give a vector that is not zero, such as [0, 0, 1]",
    )
    .for_key(key))
}

/// Refuses a length whose cube would not be a usable number.
pub fn require_length(key: &'static str, value: f64) -> Result<()> {
    let help = "give it in metres";
    require_positive(key, value, help)?;
    let usable = (1e-60..=1e60).contains(&value);
    require(key, value, usable, "from 1e-60 to 1e60", help)
}

/// Refuses a negative time.
pub fn require_seconds(key: &'static str, value: f64) -> Result<()> {
    require_not_negative(key, value, "give it in seconds")
}

/// Refuses a quaternion whose length is not close to 1.
pub fn require_rotation(key: &'static str, value: DQuat) -> Result<()> {
    if (value.length() - 1.0).abs() < 1e-3 {
        return Ok(());
    }
    let message = format!("{key} is {value}, which is not a unit quaternion");
    Err(Error::input(message, "normalise it, or leave it out").for_key(key))
}

/// Refuses corners that enclose no volume.
pub fn require_box(min: DVec3, max: DVec3) -> Result<()> {
    require_finite("min", min, ", in metres")?;
    require_finite("max", max, ", in metres")?;
    if max.cmpgt(min).all() {
        return Ok(());
    }
    Err(Error::input(
        format!("max is {max}, but it must exceed min, {min}, on every axis"),
        "give the lowest corner as min and the highest as max",
    )
    .for_key("max"))
}

/// Refuses the measures of a plane.
pub fn require_plane(point: DVec3, normal: DVec3) -> Result<()> {
    require_finite("point", point, ", in metres")?;
    require_direction("normal", normal)
}

/// Refuses the measures of a sphere.
pub fn require_sphere(center: DVec3, radius: f64) -> Result<()> {
    require_finite("center", center, ", in metres")?;
    require_length("radius", radius)
}

/// Refuses the measures of a cylinder, or of a shape like one.
pub fn require_cylinder(center: DVec3, axis: DVec3, radius: f64, length: f64) -> Result<()> {
    require_finite("center", center, ", in metres")?;
    require_direction("axis", axis)?;
    require_length("radius", radius)?;
    require_length("length", length)
}

/// The error for a scene that exceeds one of granum's limits.
pub fn too_large(message: String, help: &str) -> Error {
    Error::new(ErrorKind::TooLarge, message, help)
}

/// The error for an id that the scene did not give out. `what` is its kind.
pub fn unknown(what: &'static str, number: u32) -> Error {
    Error::input(
        format!("{what} {number} is not in this scene"),
        format!("use an id that this scene's `add_{what}` returned"),
    )
    .for_key(what)
}

macro_rules! lookups {
    ($($name:ident: $what:literal),*) => {$(
        impl $name {
            /// This id's entry in a list that has one for each. For granum's own crates.
            #[doc(hidden)]
            pub fn among<T>(self, list: &[T]) -> Result<&T> {
                list.get(self.index()).ok_or_else(|| unknown($what, self.0))
            }
        }
    )*};
}

lookups! {
    MaterialId: "material", ClumpId: "clump", WallId: "wall", FixedGroupId: "fixed_group",
    BodyId: "body", JointId: "joint", InserterId: "inserter", SinkId: "sink",
    ProbeId: "probe", EventId: "event"
}
