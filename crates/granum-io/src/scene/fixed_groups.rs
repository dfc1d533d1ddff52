//! Which fixed grains of a scene file have their load in which columns.

use std::ops::Range;

use granum_model::{Grain, MAX_FIXED_GROUPS, Result, Scene};

/// The group of the fixed grains that have no other.
const REST: &str = "fixed_grains";

/// Collective: makes a group of the latest entry's grains, if they are fixed and its name is free
/// to head a column.
pub(super) fn add_entry(scene: &mut Scene, name: String, ids: Range<usize>) -> Result<()> {
    let is_new = |grain: &&Grain| grain.id().is_some_and(|id| id.index() >= ids.start);
    let latest = scene.grains().last().filter(is_new);
    if scene.ranks().any(latest.is_some_and(Grain::is_fixed))
        && scene.check_group_name(&name).is_ok()
        && scene.fixed_groups().count() + 1 < MAX_FIXED_GROUPS
    {
        scene.group_fixed_grains(name, ids)?;
    }
    Ok(())
}

/// Collective: makes a group of the fixed grains that are in none.
pub(super) fn add_rest(scene: &mut Scene) -> Result<()> {
    if !scene.has_ungrouped_fixed_grains() {
        return Ok(());
    }
    let mut name = REST.to_owned();
    while scene.check_group_name(&name).is_err() {
        name.push('_');
    }
    let all = 0..scene.grain_count();
    scene.group_fixed_grains(name, all).map(drop)
}
