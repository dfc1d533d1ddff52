//! The results that a run writes as it stops, from the state of its world. All of it is collective.

use std::ops::Range;
use std::path::Path;

use granum_engine::World;
use granum_io::frames::{Array, write_grid};
use granum_io::results::{Table, write_shared_grains, write_tables};
use granum_model::{FieldCell, Grain, ProbeId, ProbeKind, Result, Scene, WallId};

use crate::file_names::{self, FINAL, WALL_TABLES};
use crate::tables::{STRESS, probe_table, wall_tables};

/// Writes the grains as they are now, the wall maps, and the tables of the probes.
pub(crate) fn save_state(scene: &Scene, world: &mut dyn World, folder: &Path) -> Result<()> {
    let parts = (world.id_ranges().into_iter()).map(|ids| sorted_grains(world, ids));
    write_shared_grains(&folder.join(FINAL), parts, scene, scene.ranks())?;
    save_maps(scene, world, folder)?;
    save_probes(scene, world, folder)
}

/// The grains whose ids are among `ids`, by id.
fn sorted_grains(world: &dyn World, ids: Range<u32>) -> Result<Vec<Grain>> {
    let mut grains = Vec::new();
    world.visit_grains(ids, &mut |grain| grains.push(*grain))?;
    grains.sort_unstable_by_key(Grain::id);
    Ok(grains)
}

/// Writes the tables of the walls that have a map.
pub fn save_maps(scene: &Scene, world: &mut dyn World, folder: &Path) -> Result<()> {
    let mut files: [Vec<Table>; 3] = Default::default();
    for (number, _) in (0..).zip(scene.walls()).filter(|(_, wall)| wall.has_map()) {
        let tables = wall_tables(scene, world, WallId(number))?;
        (files.iter_mut().zip(tables)).for_each(|(file, table)| file.push(table));
    }
    let mut filled = WALL_TABLES
        .into_iter()
        .zip(&files)
        .filter(|(_, tables)| !tables.is_empty());
    filled.try_for_each(|(name, tables)| {
        scene
            .ranks()
            .on_first(|| write_tables(&folder.join(name), tables))
    })
}

fn save_probes(scene: &Scene, world: &mut dyn World, folder: &Path) -> Result<()> {
    for (number, probe) in (0..)
        .zip(scene.probes())
        .filter(|(_, probe)| probe.has_table())
    {
        let [table_path, grid_path] = file_names::of_probe(probe).map(|name| folder.join(name));
        let table = probe_table(scene, world, ProbeId(number))?;
        scene
            .ranks()
            .on_first(|| write_tables(&table_path, &[table]))?;
        if let ProbeKind::Field { corners, cells } = probe.target {
            let field = world.field(ProbeId(number))?;
            scene
                .ranks()
                .on_first(|| write_grid(&grid_path, corners, cells, &arrays_of(&field)))?;
        }
    }
    Ok(())
}

fn arrays_of(cells: &[FieldCell]) -> Vec<Array> {
    let stress = |(name, i, j): (_, usize, _)| {
        Array::scalars(name, cells.iter().map(|cell| cell.stress.col(j)[i]))
    };
    let others = [
        Array::scalars(
            "solid_fraction",
            cells.iter().map(|cell| cell.solid_fraction),
        ),
        Array::vectors("velocity", cells.iter().map(|cell| cell.velocity)),
    ];
    others.into_iter().chain(STRESS.map(stress)).collect()
}
