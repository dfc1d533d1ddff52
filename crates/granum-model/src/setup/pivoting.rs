//! What the pivoting stepper of the method `lemke` refuses. Each error names a method that can do
//! it.

use granum_base::{Error, ErrorKind, Result, Units};

use super::contact_checks::lacking_in_lemke;
use crate::{ContactProperties, Scene};

/// The most free grains and bodies. A step's work grows with the cube of the connected contacts.
const MAX_MOVERS: usize = 128;

/// Refuses a scene with features that the stepper lacks. `table` has the properties of all contacts.
pub(super) fn check_scene(scene: &Scene, table: &[ContactProperties], units: &Units) -> Result<()> {
    if !scene.clumps().is_empty() {
        return Err(lacks("clumps"));
    }
    if scene.air().is_some() {
        return Err(lacks("air"));
    }
    if scene.periodic().is_some() {
        return Err(lacks("a periodic cell"));
    }
    for wall in scene.walls_with_changes() {
        let name = wall.name();
        if wall.is_piston() {
            return Err(lacks(&format!("the piston {name:?}")));
        }
        if wall.has_map() {
            return Err(lacks(&format!("the map of the wall {name:?}")));
        }
    }
    if let Some(property) = lacking_in_lemke(table, units) {
        return Err(lacks(property));
    }
    let free = scene.grains().iter().filter(|grain| !grain.is_fixed());
    check_size(free.count() + scene.bodies().len())
}

/// Refuses too many free grains and bodies.
pub fn check_size(movers: usize) -> Result<()> {
    if movers <= MAX_MOVERS {
        return Ok(());
    }
    let message = format!(
        "there are {movers} free grains and bodies, but the method \"lemke\" takes at most {MAX_MOVERS}"
    );
    Err(too_large(message))
}

/// The error of a problem that is too large to pivot on.
pub fn too_large(message: String) -> Error {
    let help = "choose the method \"ipm\" for tight solves at any size, or \"auto\" for speed";
    Error::new(ErrorKind::TooLarge, message, help).for_key("method")
}

/// The error of a feature that the stepper does not have.
pub fn lacks(feature: &str) -> Error {
    let message = format!("the method \"lemke\" cannot simulate {feature}");
    Error::input(message, "choose the method \"auto\", which can").for_key("method")
}
