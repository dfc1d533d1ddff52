//! `[[changes]]`.

use granum_model::{Change, Result, Scene};

use super::keys::*;
use super::table::Table;
use super::{materials, motion, references};

pub(super) const KEYS: Keys = keys! {
    "A new friction for a material, or a new motion for a wall.";
    at: MOMENT.required() => "When: a time in s, or the name of an event.";
    material: TEXT => "The name of one of [materials].";
    friction: NON_NEGATIVE.at_most(1000.0) => "With material: its new Coulomb coefficient.";
    wall: TEXT => "In place of material: the name of one of [[walls]].";
    motion: table(motion::CHANGED_KEYS) => "With wall: its new motion, from where it then is. An empty table stops it.";
};

pub(super) fn read(mut table: Table, scene: &mut Scene) -> Result<()> {
    table.allow(KEYS)?;
    let at = references::moment(&table, "at", scene)?;
    let at = at.ok_or_else(|| table.missing("at", "a time in s or the name of an event"))?;
    let change = match table
        .need_one_of(&["material", "wall"], "the change has nothing to change")?
    {
        "material" => {
            table.allow_only(&["at", "material", "friction"])?;
            Change::friction(at, materials::of(&table, scene)?, table.need("friction")?)
        }
        _ => {
            table.allow_only(&["at", "wall", "motion"])?;
            if !table.has("motion") {
                return Err(table.missing("motion", "a table such as { velocity = [0, 0, -0.1] }"));
            }
            let wall = references::wall(&table, scene)?;
            let mut keys = table.table("motion")?;
            keys.allow(motion::CHANGED_KEYS)?;
            Change::motion(at, wall, motion::read(keys, scene)?)
        }
    };
    scene.add_change(change).map_err(|e| table.locate(e))
}
